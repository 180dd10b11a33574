//! Seeded random contents, written in each format and read back.

use std::fmt::Write;

use fieldsmith_formats::capture::Capture;
use fieldsmith_formats::coils::*;
use fieldsmith_formats::mesh::Mesh;
use fieldsmith_formats::mgrid::Mgrid;
use fieldsmith_formats::segy::{self, Layout, TraceHeader};
use fieldsmith_formats::wall::Wall;
use fieldsmith_formats::{Raster, RawLayout, read_series, write_npy};
use fieldsmith_fuzz::Random;

use super::images;
use super::tables::*;
use crate::coil_files::mgrid;
use crate::read;
use crate::traces::captures::{assert_same, files_of, small_capture};
use crate::traces::read_capture;

fn for_each_seed(check: impl Fn(&mut Random)) {
    for seed in 0..40 {
        println!("seed {seed}");
        check(&mut Random::new(seed));
    }
}

/// Of any size from 10⁻¹² to 10¹², with all its digits.
fn number(random: &mut Random) -> f64 {
    random.between(-1.0, 1.0) * 10_f64.powi(random.below(25) as i32 - 12)
}

fn points(random: &mut Random, fewest: usize) -> Vec<[f64; 3]> {
    (0..fewest + random.below(20)).map(|_| [(); 3].map(|()| number(random))).collect()
}

/// Rows in a style that `random` picks: what parts the fields, the decimal mark, the exponent and the line's end.
fn spelled(rows: impl IntoIterator<Item = Vec<String>>, random: &mut Random) -> String {
    let styles = [(" ", "."), ("\t", "."), (",", "."), (", ", "."), (";", "."), (";", ","), ("\t", ",")];
    let ((separator, mark), end) = (*random.pick(&styles), *random.pick(&["\n", "\r\n", "\r", "\n\n"]));
    rows.into_iter()
        .map(|row| row.iter().map(|field| field.replace('.', mark)).collect::<Vec<_>>().join(separator) + end)
        .collect()
}

fn fields(numbers: &[f64], random: &mut Random) -> Vec<String> {
    let field = |number: &f64| match random.below(3) {
        0 => format!("{number}"),
        1 => format!("{number:E}"),
        _ => format!("{number:+e}").replace('e', "d"),
    };
    numbers.iter().map(field).collect()
}

fn table(titles: &str, rows: &[Vec<f64>], random: &mut Random) -> String {
    let rows: Vec<_> = rows.iter().map(|row| fields(row, random)).collect();
    spelled([titles.split(' ').map(str::to_owned).collect()].into_iter().chain(rows), random)
}

fn rows_of(points: &[[f64; 3]]) -> Vec<Vec<f64>> {
    points.iter().map(|point| point.to_vec()).collect()
}

#[test]
fn tables() {
    for_each_seed(|random| {
        let mut points = points(random, 4);
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut file = |titles| table(titles, &rows_of(&points), random);
        let column = |axis: usize| points.iter().map(|point| point[axis]).collect::<Vec<_>>();
        assert_eq!(read(read_starts, file("x y z")).unwrap(), points);
        assert_eq!(read(read_worldline, file("t r theta")).unwrap(), points);
        let inputs: Vec<_> = points.iter().flat_map(|&[t, _, r]| [r, t]).collect();
        assert_eq!(read(read_inputs, file("t w r")).unwrap(), inputs);
        let materials = read(read_materials, file("name a b")).unwrap();
        assert!(materials.iter().map(|(_, numbers)| &numbers[..]).eq(points.iter().map(|point| &point[1..])));
        let series = read(read_series, file("time trigger amplitude")).unwrap();
        assert_eq!((series.times, series.values), (column(0), column(2)));
    });
}

#[test]
fn coils() {
    for_each_seed(|random| {
        let coil = |group| {
            let mut points = points(random, 3);
            points.push(points[0]);
            Coil { group, current: number(random), shape: Shape::Polyline(points) }
        };
        let coils = [0, 0, 1].map(coil).into();
        let groups = vec!["TF".to_owned(), "PF".to_owned()];
        let set = CoilSet { groups, coils, periods: Some(1 + random.below(9)), warnings: Vec::new() };
        let mut file = format!("periods {}\nbegin filament\nmirror NIL\n", set.periods.unwrap());
        for Coil { group, current, shape } in &set.coils {
            let points = shape.points(0);
            let ([x, y, z], rest) = points.split_last().unwrap();
            rest.iter().for_each(|[x, y, z]| writeln!(file, "{x:E} {y:E} {z:E} {current:E}").unwrap());
            writeln!(file, "{x:E} {y:E} {z:E} 0 {} {}", group + 1, set.groups[*group]).unwrap();
        }
        assert_eq!(read(read_makegrid, file + "end\n").unwrap(), set);

        let cos = points(random, 2);
        let mut sin: Vec<_> = cos.iter().map(|_| [(); 3].map(|()| number(random))).collect();
        sin[0] = [0.0; 3];
        let row =
            |(sin, cos): (&[f64; 3], &[f64; 3])| (0..3).flat_map(|axis| [sin[axis], cos[axis]]).collect();
        let file = table("Modes", &sin.iter().zip(&cos).map(row).collect::<Vec<_>>(), random);
        let terms = |axis: usize| {
            let terms = sin.iter().zip(&cos).flat_map(move |(sin, cos)| [sin[axis], cos[axis]]);
            terms.skip(1)
        };
        let graph = format!(
            r#"{{"graph": [{{"$type": "ref", "value": "A"}}], "simsopt_objs": {{
            "A": {{"@class": "Coil", "curve": {{"$type": "ref", "value": "B"}}, "current": {{"$type": "ref", "value": "C"}}}},
            "B": {{"@class": "CurveXYZFourier", "order": {}, "quadpoints": [0], "x0": {:?}}},
            "C": {{"@class": "Current", "current": 1}}}}}}"#,
            cos.len() - 1,
            (0..3).flat_map(terms).collect::<Vec<_>>()
        );
        for set in [read(read_fourier, file), read(read_simsopt, graph)] {
            let Shape::Fourier(curve) = set.unwrap().coils.remove(0).shape else {
                panic!("it is not smooth")
            };
            assert_eq!((&curve.sin, &curve.cos), (&sin, &cos));
        }
    });
}

#[test]
fn mgrid() {
    for_each_seed(|random| {
        let mut mgrid = mgrid::small();
        let grid = &mut mgrid.grid;
        [grid.r_nodes, grid.z_nodes, grid.planes] = [2, 2, 1].map(|fewest| fewest + random.below(4));
        for group in &mut mgrid.groups {
            for table in group.field.iter_mut().chain(group.potential.iter_mut().flatten()) {
                *table = (0..grid.nodes()).map(|_| number(random)).collect();
            }
        }
        assert_eq!(read(Mgrid::read, mgrid::bytes(&mgrid)).unwrap(), mgrid);
    });
}

#[test]
fn walls() {
    for_each_seed(|random| {
        let vertices: Vec<_> =
            points(random, 3).iter().map(|point| point.map(|x| f64::from(x as f32))).collect();
        let triangles: Vec<_> =
            (0..9).map(|_| [(); 3].map(|()| random.below(vertices.len()) as u32)).collect();
        let wall = Wall { vertices, triangles };
        let mut rows = vec![vec![wall.vertices.len().to_string(), "9".to_owned()]];
        rows.extend(wall.vertices.iter().map(|vertex| fields(vertex, random)));
        rows.extend(
            wall.triangles.iter().map(|corners| corners.map(|corner| (corner + 1).to_string()).into()),
        );
        let dat = spelled(rows, random).into();
        let corners = |wall: &Wall| (0..9).map(|triangle| wall.corners(triangle)).collect::<Vec<_>>();
        let (text, binary) =
            (crate::coil_files::wall::as_text_stl(&wall), crate::coil_files::wall::as_binary_stl(&wall));
        for file in [dat, text.into(), binary] {
            assert_eq!(corners(&read(Wall::read, file).unwrap()), corners(&wall));
        }
    });
}

#[test]
fn meshes() {
    for_each_seed(|random| {
        // A strip of tetrahedra, whose nodes have ids that are dense or sparse.
        let (points, gap) = (points(random, 4), *random.pick(&[1, 7, 1 << 33]));
        let ids: Vec<u64> = (1..=points.len() as u64).map(|node| node * gap).rev().collect();
        let (nodes, cells) = (points.len(), points.len() - 3);
        let node_rows = |separator: &str, has_ids: bool, random: &mut Random| -> String {
            let row = |(id, point): (&u64, &[f64; 3])| {
                let id = if has_ids { format!("{id}{separator}") } else { String::new() };
                format!("{id}{}\n", fields(point, random).join(separator))
            };
            ids.iter().zip(&points).map(row).collect()
        };
        let cell_rows = |separator: &str, tags: &str| {
            ids.windows(4).zip(1..).fold(String::new(), |mut rows, (nodes, id)| {
                let nodes: Vec<_> = nodes.iter().map(u64::to_string).collect();
                writeln!(rows, "{id}{tags}{separator}{}", nodes.join(separator)).unwrap();
                rows
            })
        };
        let gmsh = |version: &str, nodes: String, cells: String| {
            format!(
                "$MeshFormat\n{version} 0 8\n$EndMeshFormat\n$Nodes\n{nodes}$EndNodes\n$Elements\n{cells}$EndElements\n"
            )
        };
        let id_rows: String = ids.iter().map(|id| format!("{id}\n")).collect();
        for file in [
            gmsh(
                "2.2",
                format!("{nodes}\n{}", node_rows(" ", true, random)),
                format!("{cells}\n{}", cell_rows(" ", " 4 0")),
            ),
            gmsh(
                "4.1",
                format!("1 {nodes} 1 1\n3 1 0 {nodes}\n{id_rows}{}", node_rows(" ", false, random)),
                format!("1 {cells} 1 1\n3 1 4 {cells}\n{}", cell_rows(" ", "")),
            ),
            format!("*Node\n{}*Element, type=C3D4\n{}", node_rows(", ", true, random), cell_rows(",", "")),
        ] {
            let mesh = read(Mesh::read, file).unwrap();
            assert_eq!((&mesh.points, &mesh.node_ids), (&points, &ids));
            assert!(
                mesh.blocks[0].nodes.iter().copied().eq((0..cells as u32).flat_map(|first| first..first + 4))
            );
        }
    });
}

#[test]
fn arrays() {
    for_each_seed(|random| {
        let shape = [(); 3].map(|()| 1 + random.below(5));
        let [planes, rows, columns] = shape;
        let values: Vec<u16> = (0..planes * rows * columns).map(|_| random.bits() as u16).collect();
        let assert_holds_values = |mut raster: Raster| {
            let found = (0..raster.planes()).flat_map(|plane| raster.read_plane(plane).unwrap());
            assert!(found.eq(values.iter().map(|&value| f64::from(value))));
        };
        let mut plain = Vec::new();
        write_npy(&mut plain, &shape, &values).unwrap();
        let transposed = (0..values.len())
            .map(|at| values[(at % planes * rows + at / planes % rows) * columns + at / planes / rows]);
        let data: Vec<u8> = transposed.flat_map(|value| f32::from(value).to_be_bytes()).collect();
        let fortran = images::npy("'>f4'", "True", &format!("({planes}, {rows}, {columns})"), &data);
        let mut tiff = std::io::Cursor::new(Vec::new());
        let mut encoder = tiff::encoder::TiffEncoder::new(&mut tiff)
            .unwrap()
            .with_compression(*random.pick(&images::COMPRESSIONS));
        for plane in values.chunks(rows * columns) {
            encoder
                .write_image::<tiff::encoder::colortype::Gray16>(columns as u32, rows as u32, plane)
                .unwrap();
        }
        let big_endian: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, columns as u32, (planes * rows) as u32);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.write_header().unwrap().write_image_data(&big_endian).unwrap();
        for file in [plain, fortran, tiff.into_inner(), png] {
            read(|path| Raster::open(path).map(assert_holds_values), file).unwrap();
        }
        let layout = RawLayout { shape: shape.into(), dtype: ">u2".into(), header: 0 };
        read(|path| Raster::open_raw(path, &layout).map(assert_holds_values), big_endian).unwrap();
    });
}

#[test]
fn captures_and_traces() {
    for_each_seed(|random| {
        let (traces, length) = (1 + random.below(9), 2 + random.below(9));
        let pairs = (0..traces).map(|_| [random.below(3), random.below(3)]).collect();
        let samples = (0..traces * length).map(|_| number(random) as f32).collect();
        let capture = Capture { pairs, samples, ..small_capture() };
        for file in files_of(&capture) {
            assert_same(&read(read_capture, file).unwrap(), &capture);
        }
        let mut file = Vec::new();
        let layout = Layout { shots: 1, receivers: traces, samples: length, start_time: 0.0, interval: 1e-3 };
        let mut writer = segy::Writer::new(&mut file, layout).unwrap();
        for trace in 0..traces {
            writer
                .write(&TraceHeader { source: [0.0; 3], receiver: [0.0; 3] }, capture.trace(trace))
                .unwrap();
        }
        writer.finish().unwrap();
        assert!(
            read(segy::read, file)
                .unwrap()
                .values
                .into_iter()
                .eq(capture.samples.iter().map(|&sample| f64::from(sample)))
        );
    });
}
