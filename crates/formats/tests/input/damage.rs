//! Seeded damage to files of each format. A reader refuses them or gives something sound, with little memory.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use fieldsmith_formats::coils::*;
use fieldsmith_formats::mesh::Mesh;
use fieldsmith_formats::mgrid::Mgrid;
use fieldsmith_formats::wall::Wall;
use fieldsmith_formats::{Labels, read_series, segy};
use fieldsmith_fuzz::Fuzzer;

use super::images;
use super::tables::*;
use crate::coil_files::{coils, mgrid, simsopt, wall};
use crate::traces::captures::{files_of, small_capture};
use crate::traces::read_capture;

const TABLE_WORDS: [&str; 12] = [
    "#N/A",
    "1.200",
    "1,200",
    "\"\"",
    "time",
    "amplitude",
    "(ns)",
    "name",
    "r",
    "sep=;\n",
    " ! ",
    "2024-12-25",
];

/// `check` asserts what must hold of all that `reader` accepts.
pub fn survive<T, E: ToString>(fuzzer: Fuzzer, reader: impl Fn(&Path) -> Result<T, E>, check: impl Fn(T)) {
    fuzzer.run_on_file(|path| match reader(path).map(&check).map_err(|error| error.to_string()) {
        Ok(()) => true,
        Err(message) => {
            assert!(message.len() < 2000 && !message.contains(char::is_control), "{message}");
            false
        }
    });
}

/// With spaces, with commas and quotes, and with semicolons and decimal commas.
fn table(name: &str, text: &str) -> Fuzzer {
    let quoted = format!("\"{}\"", text.trim_end().replace(' ', "\",\"").replace('\n', "\"\r\n\""));
    let european = format!("\u{feff}Title\n{}", text.replace(' ', ";").replace('.', ","));
    Fuzzer::new(name, &[text, &quoted, &european]).words(&TABLE_WORDS)
}

fn assert_finite(numbers: &[f64]) {
    assert!(numbers.iter().all(|number| number.is_finite()));
}

#[test]
fn columns() {
    survive(
        table("columns", WORLDLINE),
        |path| read_inputs(path).and_then(|inputs| Ok((inputs, read_worldline(path)?))),
        |(inputs, rows)| {
            assert_finite(&inputs);
            assert_finite(rows.as_flattened());
        },
    );
}

#[test]
fn records() {
    survive(table("records", MATERIALS), read_materials, |rows| {
        rows.iter().for_each(|row| assert_finite(&row.1))
    });
}

#[test]
fn series() {
    survive(table("series", PULSE), read_series, |series| {
        assert_finite(&series.values);
        assert!(series.times.len() == series.values.len() && series.times.is_sorted_by(|a, b| a < b));
    });
}

fn assert_sound(set: CoilSet) {
    assert!(!set.coils.is_empty());
    for coil in &set.coils {
        let points = coil.shape.points(7);
        assert_finite(points.as_flattened());
        assert!(coil.current.is_finite() && coil.group < set.groups.len() && points.len() > 1);
        assert!(
            !matches!(coil.shape, Shape::Polyline(_)) || points.windows(2).all(|ends| ends[0] != ends[1])
        );
    }
}

#[test]
fn makegrid() {
    let fuzzer = Fuzzer::new("makegrid", &[coils::MAKEGRID]).words(&["periods", "end\n", " 3 PF\n"]);
    survive(fuzzer, |path| Format::of(path).and(read_makegrid(path)), assert_sound);
}

#[test]
fn fourier() {
    survive(
        table("fourier", &coils::FOURIER.replace(',', " ")),
        |path| Format::of(path).and(read_fourier(path)),
        assert_sound,
    );
}

#[test]
fn simsopt() {
    let words = [
        "Ring",
        "Image",
        "Minus",
        "RotatedCurve",
        "CurrentSum",
        "Current",
        "Coil",
        "null",
        "[]",
        "NaN",
        "x0",
    ];
    let samples = [simsopt::GRAPH, &simsopt::doubling(3, "1")];
    survive(Fuzzer::new("simsopt", &samples).words(&words), read_simsopt, assert_sound);
}

/// Start points have the same rows.
#[test]
fn solctra() {
    let fuzzer = table("Bobina0m.txt", &format!("x y z\n{}", coils::SQUARE.replace('\t', " ")));
    survive(fuzzer, |path| read_solctra(path.parent().unwrap(), 1.0), assert_sound);
}

#[test]
fn mgrid() {
    // The writer refuses tables of the wrong size and values that are not finite.
    let fuzzer = Fuzzer::new("mgrid", &[mgrid::bytes(&mgrid::small())]);
    survive(fuzzer, Mgrid::read, |mgrid| mgrid.write(Vec::new()).unwrap());
}

#[test]
fn walls() {
    let samples = [wall::DAT.into(), wall::text_stl().into(), wall::binary_stl()];
    survive(
        Fuzzer::new("walls", &samples).words(&["solid", "facet", "vertex", "endsolid"]),
        Wall::read,
        |wall| {
            (0..wall.triangles.len())
                .for_each(|triangle| assert_finite(wall.corners(triangle).as_flattened()));
        },
    );
}

fn survive_as_meshes(names: &[&str], words: &[&str]) {
    let samples: Vec<_> = names.iter().map(|name| fs::read(crate::mesh::path_of(name)).unwrap()).collect();
    // A deck's sets may hold two million members, however small it is.
    let fuzzer = Fuzzer::new(names[0], &samples).words(words).rounds(1000).memory(64 << 20);
    survive(fuzzer, Mesh::read, |mesh| {
        assert_finite(mesh.points.as_flattened());
        let used: BTreeSet<u32> = mesh.cells().flat_map(|cell| cell.nodes).copied().collect();
        assert!(used.iter().copied().eq(0..mesh.points.len() as u32));
        for group in &mesh.groups {
            let of_faces = mesh.group_faces(group).into_iter().flat_map(|face| mesh.face_nodes(face));
            assert!(of_faces.chain(mesh.group_nodes(group)).all(|node| used.contains(&node)));
        }
    });
}

const GMSH_WORDS: [&str; 5] = ["$Nodes\n", "$Elements\n", "$EndNodes\n", "Entities", "ParametricNodes"];

#[test]
fn gmsh_text() {
    survive_as_meshes(&["mixed_4.1.msh", "mixed_2.2.msh", "mixed_partitioned.msh"], &GMSH_WORDS);
}

#[test]
fn gmsh_binary() {
    survive_as_meshes(&["mixed_4.1_binary.msh", "mixed_2.2_binary.msh"], &GMSH_WORDS);
}

#[test]
fn abaqus() {
    let words = [
        "Nset",
        "Elset",
        "Surface",
        "Instance",
        ", generate",
        "Lid",
        "Steel",
        "C3D4",
        "S4",
        "S6",
        "*End Part\n",
    ];
    survive_as_meshes(&["assembly.inp", "mixed.inp"], &words);
}

/// Of the samples that start with these bytes.
fn survive_as_images(name: &str, start: &[u8], memory: usize) {
    let mut samples = images::one_picture_in_every_form();
    samples.extend(images::volumes());
    samples.retain(|file| file.starts_with(start));
    let words = ["True", "<f8", ">u2", "|b1", "(1,)", "(2, 1, 3)"];
    survive(Fuzzer::new(name, &samples).words(&words).rounds(1000).memory(memory), Labels::read, |labels| {
        assert_eq!(labels.indices.len(), labels.shape.iter().product::<usize>());
    });
}

#[test]
fn png() {
    survive_as_images("png", b"\x89PNG", 16 << 20);
}

#[test]
fn bmp() {
    survive_as_images("bmp", b"BM", 16 << 20);
}

#[test]
fn tiff() {
    // The library reserves up to 256 MiB for a tag of the first page, before any limit can be set. It fills only
    // what the file holds.
    survive_as_images("tiff", b"II", 272 << 20);
}

/// Raw voxels have no header to damage, and share the rest.
#[test]
fn npy() {
    survive_as_images("npy", b"\x93NUMPY", 16 << 20);
}

#[test]
fn mfmc() {
    survive(Fuzzer::new("mfmc", &files_of(&small_capture())[..1]).rounds(150), read_capture, |capture| {
        capture.validate().unwrap()
    });
}

#[test]
fn mat() {
    survive(Fuzzer::new("mat", &files_of(&small_capture())[1..]), read_capture, |capture| {
        capture.validate().unwrap()
    });
}

#[test]
fn segy() {
    survive(Fuzzer::new("segy", &[crate::traces::segy::written(4)]), segy::read, |section| {
        assert_finite(&section.values);
        assert_eq!(section.by_depth().len(), section.traces * section.samples);
    });
}
