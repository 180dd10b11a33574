//! Files of real machines and their reference fields, which are kept beside the repository.

use std::fs;
use std::path::{Path, PathBuf};

use fieldsmith_formats::coils::*;
use fieldsmith_formats::mgrid::{Mgrid, Mode};
use fieldsmith_formats::wall::Wall;
use serde_json::Value;

use super::{assert_near, field, mgrid};

fn scaled(mut set: CoilSet, factors: &[f64]) -> CoilSet {
    assert_eq!(factors.len(), set.groups.len());
    set.coils.iter_mut().for_each(|coil| coil.current *= factors[coil.group]);
    set
}

fn samples_folder() -> Option<PathBuf> {
    fieldsmith_device::testing::shared("samples/fieldlines")
}

fn reference(samples: &Path, name: &str) -> Value {
    serde_json::from_slice(
        &fs::read(samples.join(format!("../../reference/fieldlines/{name}.json"))).unwrap(),
    )
    .unwrap()
}

fn coils(samples: &Path, name: &str) -> CoilSet {
    let path = samples.join(name);
    let set = match Format::of(&path).unwrap() {
        Format::Solctra => read_solctra(&path, SOLCTRA_CURRENT),
        Format::Makegrid => read_makegrid(&path),
        Format::Fourier => read_fourier(&path),
        Format::Simsopt => read_simsopt(&path),
        Format::Mgrid => panic!("{name} holds coils"),
    };
    let set = set.unwrap();
    assert!(set.warnings.is_empty(), "{name}: {:?}", set.warnings);
    set
}

/// The tolerances are the reference's own: 1e-11 for polylines and 1e-9 for smooth coils.
#[track_caller]
fn assert_field(set: &CoilSet, expected: &Value, relative: f64) {
    let [points, fields] =
        ["xyz", "B"].map(|key| serde_json::from_value::<Vec<[f64; 3]>>(expected[key].clone()).unwrap());
    assert!(!points.is_empty());
    points.into_iter().zip(fields).for_each(|(at, expected)| assert_near(field(set, at), expected, relative));
}

#[test]
fn polyline_machines_have_their_reference_fields() {
    let Some(samples) = samples_folder() else { return };
    assert_field(&coils(&samples, "scr1"), &reference(&samples, "scr1")["field"], 1e-11);
    let ncsx = coils(&samples, "coils.NCSX");
    assert_eq!((ncsx.coils.len(), ncsx.groups.len(), ncsx.periods), (78, 10, Some(3)));
    assert_field(&ncsx, &reference(&samples, "ncsx_polyline")["field_all_groups"], 1e-11);
    let w7x = scaled(coils(&samples, "coils.w7x"), &[15e3, 15e3, 15e3, 15e3, 15e3, 0.0, 0.0]);
    assert_field(&w7x, &reference(&samples, "w7x_polyline")["field"], 1e-11);
    for name in ["coils.cth_like", "coils.solovev"] {
        let (set, expected) = (coils(&samples, name), &reference(&samples, "makegrid_quirks")[name]);
        assert!(expected["coils"] == set.coils.len() && expected["groups"] == set.groups.len());
        assert_field(&set, expected, 1e-11);
    }
}

#[test]
fn smooth_machines_have_their_reference_fields() {
    let Some(samples) = samples_folder() else { return };
    for (name, answers, periods) in [("NCSX.dat", "ncsx_fourier", 3), ("W7-X.dat", "w7x_fourier", 5)] {
        let expected = reference(&samples, answers);
        let currents: Vec<f64> = serde_json::from_value(expected["currents"].clone()).unwrap();
        let set = scaled(coils(&samples, name), &currents).repeated(periods, true).unwrap();
        assert_field(&set, &expected["field"], 1e-9);
    }
    let set = coils(&samples, "biot_savart_opt.json");
    assert_eq!((set.coils.len(), set.groups.len()), (16, 4));
    assert!(set.coils.iter().all(|coil| coil.current == set.largest_current(coil.group)));
    assert_field(&set, &reference(&samples, "qa_json")["field"], 1e-9);
}

#[test]
fn makegrid_s_own_files_hold_the_field_of_their_coils_and_are_rewritten_byte_for_byte() {
    let Some(samples) = samples_folder() else { return };
    let set = coils(&samples, "coils.test_symmetric_even");
    for (suffix, mode) in [("", Mode::Raw), ("_scaled", Mode::Scaled)] {
        let path = samples.join(format!("mgrid_test_symmetric_even{suffix}.nc"));
        let table = Mgrid::read(&path).unwrap();
        assert!(table.mode == mode && mgrid::bytes(&table) == fs::read(&path).unwrap());
        for (index, group) in table.groups.iter().enumerate() {
            assert_eq!((&group.name, group.raw_current), (&set.groups[index], set.largest_current(index)));
            let mut factors = [0.0; 2];
            factors[index] = if mode == Mode::Scaled { 1.0 / group.raw_current } else { 1.0 };
            // R = 1.7, Z = −0.3 on plane 2, where MAKEGRID's values are good to 1e-10.
            let node = 7 + 11 * (3 + 13 * 2);
            let [r, phi, z] = table.grid.position(node);
            let (sin, cos) = phi.sin_cos();
            let [x, y, z] = field(&scaled(set.clone(), &factors), [r * cos, r * sin, z]);
            let stored = group.field.each_ref().map(|table| table[node]);
            assert_near(stored, [x * cos + y * sin, y * cos - x * sin, z], 1e-10);
        }
    }
    let table = Mgrid::read(&samples.join("mgrid_ncsx_lowres_test.nc")).unwrap();
    assert_eq!((table.mode, table.grid.nodes(), table.groups.len()), (Mode::Unspecified, 480, 1));
    assert!(table.groups[0].name.contains("simsopt_coils") && table.groups[0].potential.is_some());
}

#[test]
fn the_wall_and_the_start_points_are_whole() {
    let Some(samples) = samples_folder() else { return };
    let starts = |name| read_starts(&samples.join("scr1").join(name)).unwrap();
    assert_eq!((starts("input_1000.txt").len(), starts("Surface_1.txt").len()), (8712, 324));
    let wall = Wall::read(&samples.join("NCSX_wall_trimesh.dat")).unwrap();
    assert_eq!(
        (wall.vertices.len(), wall.triangles.len(), wall.triangles[11999]),
        (6100, 12000, [5900, 6099, 6000])
    );
    // Both planes are seams between copies, with the same ring of 100 edges.
    let whole = wall.repeated(3).unwrap();
    assert_eq!([0.0, 120f64].map(|degrees| whole.outline(degrees.to_radians()).len()), [100; 2]);
}
