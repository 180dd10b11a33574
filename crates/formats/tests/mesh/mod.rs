//! Meshes: their readers, topology, VTU files and pictures.
//!
//! Gmsh 4.15 wrote the `mixed` files: a unit cube as one hex27, and another at x = 2 as 24 tet10.

mod abaqus;
mod cuboid;
mod gmsh;
mod output;
mod reference;

use std::path::{Path, PathBuf};

use fieldsmith_formats::mesh::{Face, Mesh};

pub fn path_of(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mesh/files").join(name)
}

fn sample(name: &str) -> Mesh {
    Mesh::read(&path_of(name)).unwrap()
}

pub fn text_of(name: &str) -> String {
    std::fs::read_to_string(path_of(name)).unwrap()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Mesh, String> {
    crate::read(Mesh::read, bytes)
}

/// Each fault is a text to replace, its replacement, and words of the error.
fn assert_refused(clean: &str, faults: &[(&str, &str, &str)]) {
    for (old, new, words) in faults {
        assert!(clean.contains(old), "{old}");
        let error = read(clean.replacen(old, new, 1)).map(drop).expect_err(new);
        assert!(error.contains(words), "{new}: {error}");
    }
}

/// The cells, faces and nodes of a group.
fn sizes(mesh: &Mesh, name: &str) -> [usize; 3] {
    let group = mesh.group(name).unwrap();
    [group.cells.len(), mesh.group_faces(group).len(), mesh.group_nodes(group).len()]
}

/// The sum of area times normal over the polygons that the faces' corners make.
fn vector_area(mesh: &Mesh, faces: &[Face]) -> [f64; 3] {
    let mut sum = [0.0; 3];
    for &face in faces {
        let corners = mesh.face_nodes(face).take(mesh.face_shape(face).corners());
        for (from, to) in corners.clone().zip(corners.cycle().skip(1)) {
            let [a, b] = [from, to].map(|node| mesh.points[node as usize]);
            (0..3).for_each(|i| {
                sum[i] += (a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]) / 2.0
            });
        }
    }
    sum
}

/// Coordinates are of order one to a hundred, and decks round them to 14 digits.
fn assert_near(found: [f64; 3], expected: [f64; 3]) {
    assert!((0..3).all(|i| (found[i] - expected[i]).abs() < 1e-10), "{found:?} is not {expected:?}");
}

/// In cells with straight edges, this pins down the order of the nodes.
fn assert_nodes_are_means_of_their_parents(mesh: &Mesh) {
    for cell in mesh.cells() {
        let point = |local: usize| mesh.points[cell.nodes[local] as usize];
        for local in 0..cell.shape.nodes() {
            let parents = cell.shape.parents(local);
            let mean =
                |i: usize| parents.iter().map(|&parent| point(parent)[i]).sum::<f64>() / parents.len() as f64;
            assert_near(point(local), [0, 1, 2].map(mean));
        }
    }
}
