//! The reference meshes, which are kept beside the repository.

use super::*;

fn reference_folder() -> Option<PathBuf> {
    fieldsmith_device::testing::shared("reference/solid")
}

#[test]
fn the_four_files_of_the_bracket_agree_with_each_other_and_with_their_table() {
    let Some(folder) = reference_folder() else { return };
    let table: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("bracket.json")).unwrap()).unwrap();
    let first = Mesh::read(&folder.join("bracket_v41.msh")).unwrap();
    for name in ["bracket_v41.msh", "bracket_v41_binary.msh", "bracket_v22.msh", "bracket.inp"] {
        let mesh = Mesh::read(&folder.join(name)).unwrap();
        assert_eq!((mesh.points.len(), mesh.cell_count(), mesh.notices.len()), (4214, 2058, 0), "{name}");
        assert!(mesh.blocks[0].nodes == first.blocks[0].nodes, "{name}");
        mesh.points.iter().zip(&first.points).for_each(|(&found, &expected)| assert_near(found, expected));
        for (group, row) in table["groups"].as_object().unwrap() {
            let count = |dimension| {
                if row["dimension"] == dimension { &row["elements"] } else { &serde_json::Value::Null }
            };
            let expected =
                [count(3), count(2), &row["nodes"]].map(|count| count.as_u64().unwrap_or(0) as usize);
            assert_eq!(sizes(&mesh, group), expected, "{name}: {group}");
            assert!(mesh.group(group).unwrap() == first.group(group).unwrap(), "{name}: {group}");
        }
        assert_near(vector_area(&mesh, &mesh.group("pad").unwrap().faces), [0.0, 0.0, 450.0]);
    }
}

#[test]
fn every_patch_is_a_unit_cube() {
    let Some(folder) = reference_folder() else { return };
    for name in ["tet4.msh", "tet10.msh", "hex8.msh", "hex20.msh", "hex27.msh", "hex20.inp"] {
        let mesh = Mesh::read(&folder.join(format!("patch_{name}"))).unwrap();
        let area = |group| vector_area(&mesh, &mesh.group(group).unwrap().faces);
        assert_near(area("x0"), [-1.0, 0.0, 0.0]);
        assert_near(area("z1"), [0.0, 0.0, 1.0]);
    }
}
