use std::fs;

use super::*;

#[test]
fn instances_are_translated_and_then_rotated() {
    let mesh = sample("assembly.inp");
    assert_eq!((mesh.points.len(), &mesh.blocks[0].ids[..]), (16, &[7, 7][..]));
    // (1, 1, 1) moves to (3, 1, 1), and a quarter turn about the vertical at x = 2 brings it back.
    let corner = mesh.group_nodes(mesh.group("corner").unwrap())[0] as usize;
    assert_near(mesh.points[corner], [1.0, 1.0, 1.0]);
    assert!(corner >= 8 && mesh.node_ids[corner] == 17);
    assert_near(vector_area(&mesh, &mesh.group("side").unwrap().faces), [0.0, 1.0, 0.0]);
}

#[test]
fn sets_and_surfaces_become_groups() {
    let mesh = sample("assembly.inp");
    let expected = [
        ("Cube-2", [1, 0, 8]),
        ("cube-1.steel", [1, 0, 8]),
        // The set of nodes decides, though the cell beneath has the same name.
        ("Floor", [1, 1, 4]),
        ("Lids, both", [0, 2, 8]),
        ("Second", [0, 6, 8]),
        ("Side", [0, 1, 4]),
        ("Skin", [0, 6, 8]),
        ("Points", [0, 0, 1]),
        ("Reference", [0, 0, 0]),
    ];
    for (name, counts) in expected {
        assert_eq!(sizes(&mesh, name), counts, "{name}");
    }
    assert!(mesh.group("_Side_S4").is_err());
    assert!(mesh.group("Steel").is_err(), "two instances have a set of this name");
    let notices = mesh.notices.join(" ");
    for words in ["C3D8R elements are read as plain C3D8", "*ELASTIC, *MATERIAL", "*STEP", "groups Reference"]
    {
        assert!(notices.contains(words), "{notices}");
    }
}

#[test]
fn includes_may_nest_and_stand_for_data_lines() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("sub dir")).unwrap();
    write("main.inp", "*PART, NAME=P\n*INCLUDE, INPUT=\"sub dir\\mesh.inp\"\n*END PART\n");
    write(
        "sub dir/mesh.inp",
        "*NODE\n*INCLUDE,INPUT=nodes.txt\n*ELEMENT,TYPE=C3D4,ELSET=Body,INPUT=cells.txt\n",
    );
    write("sub dir/nodes.txt", "1\n2,1\n3,,1\n4,0,0,1\n");
    write("cells.txt", "1,1,2,3,4\n");
    let read = || Mesh::read(&folder.path().join("main.inp"));
    assert_eq!(sizes(&read().unwrap(), "body"), [1, 0, 4]);
    write("cells.txt", "\n1,1,2,3,5\n");
    assert!(read().unwrap_err().to_string().contains("cells.txt: line 2: element 1 uses node 5"));
    write("cells.txt", "*INCLUDE, INPUT=cells.txt\n");
    assert!(read().unwrap_err().to_string().contains("include itself"));
}

#[test]
fn faults_are_named_with_their_line() {
    let swelling = "*Nset, nset=Lid\nLid, Lid\n".repeat(1000) + "*End Part";
    let faults = [
        ("C3D8R", "C3D8I", "line 11: element type `C3D8I` is not supported"),
        ("C3D8R", "T3D2", "`T3D2` is not supported"),
        ("17, 18\n", "17\n", "line 13: element 7 has 7 nodes where its type has 8"),
        ("17, 18\n", "17, 19\n", "line 13: element 7 uses node 19"),
        ("     16,", "     15,", "line 16: node 15 is defined twice"),
        ("      2,           1.,", "2, 1e999,", "line 8: node 2 has a coordinate that is not finite"),
        ("      2,           1.,", "2, 1,5,", "line 8: node 2 has more than three coordinates"),
        ("nset=Lid", "system=C", "line 14: only rectangular"),
        ("*Solid Section", "*NGEN", "line 21: *NGEN is not supported"),
        ("*End Part", "*Element, type=S3\n8, 1, 2, 17\n*End Part", "element 8 is a shell"),
        ("*End Part", &swelling, "past the limit"),
        ("part=CUBE", "part=Ball", "line 27: there is no part `Ball`"),
        ("instance=Cube-1", &format!("instance={}", "x".repeat(99)), "xx…`"),
        ("5.,          90.", "0., 90.", "line 29: the axis"),
        ("1, 14", "1, 14, 0", "line 36: GENERATE"),
        ("cube-1.LID", "Roof", "line 40: no set of nodes named `Roof`"),
        ("Cube-2.17", "Cube-2.99", "line 42: node 99 is not defined"),
        ("S4, S4", "S4, E1", "line 48: expected a face"),
        ("*End Assembly", "", "before *END ASSEMBLY"),
    ];
    assert_refused(&text_of("assembly.inp"), &faults);
}

#[test]
fn a_huge_range_takes_only_the_ids_that_exist() {
    let mesh = read(text_of("assembly.inp").replace("1, 14", "2, 18446744073709551615, 2")).unwrap();
    let nodes = mesh.group_nodes(mesh.group("floor").unwrap());
    assert_eq!(nodes.iter().map(|&node| mesh.node_ids[node as usize]).collect::<Vec<_>>(), [2, 4, 16, 18]);
}

#[test]
fn a_name_in_an_unknown_encoding_is_refused() {
    let deck = [text_of("mixed.inp").as_bytes(), b"** \xe9t\xe9\n*NSET, NSET=Fl\xe4che\n"].concat();
    crate::assert_refused(read(deck), "the name `Fl\u{fffd}che` is not UTF-8");
}
