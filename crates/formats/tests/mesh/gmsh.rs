use fieldsmith_formats::mesh::Shape;

use super::*;

const TETRAHEDRON: &str = "$MeshFormat\n2.2 0 8\n$EndMeshFormat
$Nodes\n5\n10 0 0 0\n20 1.5 0 0\n25 7 7 7\n30 0 1 0\n9000000000 0 0 1\n$EndNodes
$Elements\n4\n1 2 2 5 1 10 20 30\n2 2 2 6 1 30 20 10\n3 2 2 7 1 10 20 25\n4 4 2 0 1 10 20 30 9000000000\n$EndElements\n";

#[test]
fn every_format_that_gmsh_writes_gives_the_same_mixed_mesh() {
    for name in ["_4.1.msh", "_4.1_binary.msh", "_2.2.msh", "_2.2_binary.msh", "_partitioned.msh", ".inp"] {
        let mesh = sample(&format!("mixed{name}"));
        let blocks: Vec<_> = mesh.blocks.iter().map(|block| (block.shape, block.ids.len())).collect();
        assert_eq!(blocks, [(Shape::Tet10, 24), (Shape::Hex27, 1)], "{name}");
        assert_nodes_are_means_of_their_parents(&mesh);
        let found = ["all", "bricks", "ends", "edge", "corner"].map(|group| sizes(&mesh, group));
        assert_eq!(found, [[25, 0, 90], [1, 0, 27], [0, 5, 22], [0, 0, 3], [0, 0, 1]], "{name}");
        let unnamed = mesh.group(if name == ".inp" { "PhysicalSurface7" } else { "surface_7" }).unwrap();
        assert_near(vector_area(&mesh, &unnamed.faces), [1.0, 0.0, 0.0]);
    }
}

#[test]
fn faces_point_out_of_their_cell_whatever_their_order_in_the_file() {
    let mesh = read(TETRAHEDRON).unwrap();
    for name in ["surface_5", "surface_6"] {
        assert_near(vector_area(&mesh, &mesh.group(name).unwrap().faces), [0.0, 0.0, -0.75]);
    }
}

#[test]
fn what_belongs_to_no_cell_is_left_out_with_a_notice() {
    let mesh = read(TETRAHEDRON).unwrap();
    assert_eq!(mesh.node_ids, [10, 20, 30, 9_000_000_000]);
    assert_eq!(mesh.blocks[0].nodes, [0, 1, 2, 3]);
    assert_eq!(sizes(&mesh, "surface_7"), [0; 3]);
    assert!(
        mesh.notices[0].contains("surface_7") && mesh.notices[1].contains("node 25"),
        "{:?}",
        mesh.notices
    );
    let error = mesh.group("top").unwrap_err().to_string();
    assert_eq!(error, "the mesh has no group `top`; it has surface_5, surface_6, surface_7");
}

#[test]
fn a_big_endian_file_is_read() {
    let words = |words: &[i32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let points = [[0.0, 0.0, 0.0], [1.5, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let mut file = [&b"$MeshFormat\n2.2 1 8\n"[..], &words(&[1]), b"\n$EndMeshFormat\n$Nodes\n4\n"].concat();
    for (id, point) in (1..).zip(points) {
        file.extend(words(&[id]).into_iter().chain(point.into_iter().flat_map(f64::to_be_bytes)));
    }
    file.extend(
        [&b"\n$EndNodes\n$Elements\n1\n"[..], &words(&[4, 1, 0, 1, 1, 2, 3, 4]), b"\n$EndElements"].concat(),
    );
    assert_eq!(read(file).unwrap().points, points);
}

#[test]
fn faults_are_named_with_their_line() {
    let faults = [
        ("2.2 0", "4 0", "line 2: version `4` is not supported"),
        ("$Nodes\n5", "$Nodes\n99999999999", "line 5: 99999999999 nodes are promised"),
        ("$Nodes\n5", "$Nodes\n6", "line 11: found `$EndNodes` before"),
        ("$Nodes\n5", "$Nodes\n4", "line 10: expected $EndNodes"),
        ("1.5", "nan", "line 7: node 20 has a coordinate that is not finite"),
        ("1.5", "1,5", "line 7: expected a number, found `1,5`"),
        ("1.5 0", "1.5", "line 7: the line has too few numbers"),
        ("1.5", "1 5", "line 7: expected the line to end"),
        ("25 7", "20 7", "line 8: node 20 is defined twice"),
        ("30 9000000000", "30 31", "line 17: element 4 uses node 31, which is not defined"),
        ("3 2 2 7 1 10", "4 4 2 7 1 30 10", "line 17: element 4 is defined twice"),
        ("4 4 2", "4 6 2", "line 17: element type 6 (prism) is not supported"),
        ("4 4 2", "4 3 2", "no volume cells"),
    ];
    assert_refused(TETRAHEDRON, &faults);
}

#[test]
fn a_binary_header_that_promises_too_much_is_named_with_its_byte() {
    let mut bytes = std::fs::read(path_of("mixed_4.1_binary.msh")).unwrap();
    let count = bytes.windows(7).position(|word| word == b"$Nodes\n").unwrap() + 7 + 8;
    bytes[count..][..8].copy_from_slice(&(1u64 << 60).to_le_bytes());
    assert!(read(bytes).unwrap_err().contains(&format!("byte {count}: {} nodes are promised", 1u64 << 60)));
}

#[test]
fn a_file_that_is_cut_before_the_end_of_its_elements_is_refused() {
    for name in ["4.1", "2.2", "partitioned", "4.1_binary", "2.2_binary"] {
        let bytes = std::fs::read(path_of(&format!("mixed_{name}.msh"))).unwrap();
        let end = bytes.windows(12).position(|word| word == b"$EndElements").unwrap() + 11;
        for length in (1..=end).rev().step_by(37) {
            let error = read(&bytes[..length]).map(drop).unwrap_err();
            assert!(error.contains(": line ") || error.contains(": byte "), "{error}");
        }
    }
}
