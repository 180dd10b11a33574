//! VTU files and pictures.

use std::io::{self, Cursor};

use fieldsmith_formats::mesh::{Mesh, Shape, VtuArray, write_vtu};
use fieldsmith_formats::plot::{Axis, ColourScale, SurfacePlot};

use super::sample;

#[test]
fn each_array_of_a_vtu_lies_at_its_announced_offset() {
    let (mesh, mut file) = (sample("mixed_4.1.msh"), Vec::new());
    let moved = VtuArray::new("<u>", 3, mesh.points.as_flattened());
    write_vtu(&mut file, &mesh, &[moved], &[VtuArray::new("label", 1, &[7u8; 25])]).unwrap();
    let start = file.windows(2).position(|pair| pair == b"\n_").unwrap() + 2;
    let header = str::from_utf8(&file[..start]).unwrap();
    let array = |name: &str| {
        let tag = header.split_once(&format!("Name=\"{name}\"")).unwrap().1;
        let offset: usize =
            tag.split_once("offset=\"").unwrap().1.split('"').next().unwrap().parse().unwrap();
        let (length, rest) = file[start + offset..].split_first_chunk().unwrap();
        &rest[..u64::from_le_bytes(*length) as usize]
    };
    assert!(header.contains(r#"NumberOfPoints="90" NumberOfCells="25""#));
    assert_eq!(array("&#60;u&#62;"), array("Points"));
    assert_eq!(array("node_id"), bytemuck::cast_slice::<_, u8>(&mesh.node_ids));
    assert_eq!(array("label"), [7; 25]);
    assert_eq!(array("types"), [&[24; 24][..], &[29]].concat());
    assert_eq!(array("offsets")[23 * 8..], [240u64, 267].map(u64::to_le_bytes).concat());
    assert!(write_vtu(io::sink(), &mesh, &[], &[moved]).is_err());
}

const LEFT_OF_THE_BAR: usize = 1380;

/// How many pixels in the first `columns` are red, and how many blue.
fn reds_and_blues(png: Vec<u8>, columns: usize) -> [usize; 2] {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    let data = pixels.as_chunks::<4>().0.chunks(1600).flat_map(|row| &row[..columns]);
    [(0, 2), (2, 0)].map(|(more, less)| data.clone().filter(|pixel| pixel[more] / 2 > pixel[less]).count())
}

#[test]
fn a_picture_shows_only_the_near_side() {
    for shape in Shape::ALL {
        let mesh = Mesh::cuboid(shape, [2, 2, 1], [[0.0, 1.0], [0.0, 1.0], [0.0, 0.01]]).unwrap();
        let values: Vec<f64> = mesh.points.iter().map(|point| 200.0 * point[2] - 1.0).collect();
        let scale = ColourScale::diverging(Axis::plain("Height", ""), 1.0);
        let [top, bottom] =
            reds_and_blues(SurfacePlot::new(&mesh).field_png("", &values, &scale), LEFT_OF_THE_BAR);
        // The plate is about 900 pixels square, and its rim 3 pixels thick.
        assert!(top > 700_000 && bottom < 5_000, "{shape:?}: {top}, {bottom}");
    }
}

#[test]
fn a_set_up_shows_groups_on_opposite_sides_equally() {
    let mesh = Mesh::cuboid(Shape::Hex8, [2; 3], [[0.0, 1.0]; 3]).unwrap();
    let groups = ["x_min", "x_max"].map(|name| ("", mesh.group(name).unwrap()));
    let [red, blue] = reds_and_blues(SurfacePlot::new(&mesh).groups_png("", &groups), 1600);
    // Edges and the triads make up the difference.
    assert!(red > 20_000 && red.abs_diff(blue) < red / 20, "{red}, {blue}");
}

#[test]
fn displacements_that_are_not_finite_leave_the_rest_of_the_picture() {
    let mesh = Mesh::cuboid(Shape::Hex20, [3; 3], [[0.0, 1.0]; 3]).unwrap();
    let mut displacements = vec![[0.1; 3]; mesh.points.len()];
    (displacements[0], displacements[5]) = ([f64::NAN; 3], [f64::INFINITY; 3]);
    let scale = ColourScale::diverging(Axis::plain("", ""), 1.0);
    let png = SurfacePlot::new(&mesh).displaced(&displacements, 2.0).field_png(
        "",
        &vec![1.0; mesh.points.len()],
        &scale,
    );
    assert!(reds_and_blues(png, LEFT_OF_THE_BAR)[0] > 200_000);
}
