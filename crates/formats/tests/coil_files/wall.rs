use std::f64::consts::PI;

use fieldsmith_formats::wall::Wall;

use super::{assert_near, assert_refused, read};

/// A square in the plane x = 2.
pub const DAT: &str = "MACHINE: test\n2024 12 25\n004 002\n2 -1 0\n2 1 0\n2.D0 1 1\n2 -1 1\n1 2 3\n1 3 4\n";

fn square() -> Wall {
    let vertices = vec![[2.0, -1.0, 0.0], [2.0, 1.0, 0.0], [2.0, 1.0, 1.0], [2.0, -1.0, 1.0]];
    Wall { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] }
}

pub fn text_stl() -> String {
    as_text_stl(&square())
}

pub fn binary_stl() -> Vec<u8> {
    as_binary_stl(&square())
}

pub fn as_text_stl(wall: &Wall) -> String {
    let facet = |triangle| {
        let corners = wall.corners(triangle).map(|[x, y, z]| format!("  vertex {x:e} {y} {z}\n")).concat();
        format!("facet normal nan 0 0\n outer loop\n{corners} endloop\nendfacet\n")
    };
    format!("solid wall\n{}endsolid wall\n", (0..wall.triangles.len()).map(facet).collect::<String>())
}

pub fn as_binary_stl(wall: &Wall) -> Vec<u8> {
    let count = wall.triangles.len();
    let mut file =
        [format!("{:80}", "solid, though binary").as_bytes(), &(count as u32).to_le_bytes()].concat();
    for triangle in 0..count {
        file.extend([0; 12]);
        file.extend(wall.corners(triangle).as_flattened().iter().flat_map(|&x| (x as f32).to_le_bytes()));
        file.extend([0; 2]);
    }
    file
}

#[test]
fn every_format_gives_the_same_wall() {
    let untitled = DAT.splitn(3, '\n').last().unwrap();
    for bytes in [DAT.into(), text_stl().into(), binary_stl(), Vec::from(untitled)] {
        assert_eq!(read(Wall::read, bytes), Ok(square()));
    }
}

#[test]
fn a_malformed_wall_names_its_place() {
    for (from, to, expected) in [
        ("1 3 4\n", "", "line 8: the file ends after 1 of 2 triangles"),
        ("1 3 4", "1 3 5", "line 9, field 3: `5` is not a vertex from 1 to 4"),
        ("1 2 3", "0 1 2", "line 8, field 1"),
        ("2 1 0", "2 inf 0", "line 5, field 2"),
        ("004 002", "4 1", "line 9: more rows than line 3 announces"),
        ("004 002", "30000000 2", "after 6 of 30000000 vertices"),
        ("004 002", "4 99999999999", "line 3: a wall has from 1 to"),
    ] {
        assert_refused(read(Wall::read, DAT.replace(from, to)), expected);
    }
    assert_refused(read(Wall::read, text_stl().replace("endsolid wall\n", "")), "line 15: the file ends");
    assert_refused(read(Wall::read, text_stl().replace(" endloop", "vertex 1 1 1")), "line 7, field 1");
    let mut binary = binary_stl();
    assert_refused(read(Wall::read, &binary[..150]), "2 triangles need 184 bytes, but it has 150");
    binary[146..150].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_refused(read(Wall::read, binary), "triangle 2 has a corner");
}

#[test]
fn copies_are_turned_and_cut_by_half_planes() {
    let wall = square().repeated(4).unwrap();
    assert_near(wall.corners(3)[1], [-1.0, 2.0, 1.0], 1e-15);
    assert_eq!(square().outline(0.0), [[[2.0, 0.0], [2.0, 0.5]], [[2.0, 0.5], [2.0, 1.0]]]);
    assert!(square().outline(PI).is_empty());
    let outline = wall.outline(PI + 0.3);
    assert_eq!(outline.len(), 2);
    assert!(outline.as_flattened().iter().all(|[r, _]| (r - 2.0 / 0.3f64.cos()).abs() < 1e-14));
    assert_refused(square().repeated(usize::MAX), "from 1 to 5000000 copies");
}
