use fieldsmith_formats::mesh::{Mesh, Shape};

use super::{assert_near, assert_nodes_are_means_of_their_parents, sizes, vector_area};

const EXTENT: [[f64; 2]; 3] = [[-1.0, 1.0], [0.0, 3.0], [0.1, 5.1]];

#[test]
fn the_sides_of_a_box_face_outwards_and_make_up_its_boundary() {
    for (shape, nodes) in Shape::ALL.into_iter().zip([24, 105, 24, 70, 105]) {
        let mesh = Mesh::cuboid(shape, [3, 1, 2], EXTENT).unwrap();
        assert_eq!(sizes(&mesh, "body"), [mesh.cell_count(), 0, nodes]);
        assert_nodes_are_means_of_their_parents(&mesh);
        let mut all = Vec::new();
        for (wall, name) in ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"].into_iter().enumerate() {
            let (group, axis) = (mesh.group(name).unwrap(), wall / 2);
            let mut area = [0.0; 3];
            area[axis] = [-15.0, 15.0, -10.0, 10.0, -6.0, 6.0][wall];
            assert_near(vector_area(&mesh, &group.faces), area);
            let on_wall =
                (0..nodes as u32).filter(|&node| mesh.points[node as usize][axis] == EXTENT[axis][wall % 2]);
            assert_eq!(mesh.group_nodes(group), on_wall.collect::<Vec<_>>());
            all.extend(mesh.group_faces(group));
        }
        all.sort();
        assert_eq!(all, mesh.boundary_faces());
    }
}

#[test]
fn the_middle_nodes_of_a_face_follow_its_edges() {
    for shape in Shape::ALL {
        let corners = shape.face_shape().corners();
        for face in shape.faces() {
            for (place, &node) in face[corners..].iter().enumerate() {
                let ends = [face[place % corners], face[(place + 1) % corners]];
                let expected = if place < corners { &ends[..] } else { &face[..corners] };
                let parents = shape.parents(node);
                assert!(
                    parents.len() == expected.len() && parents.iter().all(|parent| expected.contains(parent))
                );
            }
        }
    }
}

#[test]
fn boxes_that_are_empty_or_huge_are_refused() {
    let error = |counts, extent| Mesh::cuboid(Shape::Tet10, counts, extent).unwrap_err().to_string();
    assert!(error([1, 0, 1], EXTENT).contains("at least one cell"));
    assert!(error([usize::MAX; 3], EXTENT).contains("limit"));
    assert!(error([1; 3], [[0.0, f64::NAN]; 3]).contains("finite length"));
}
