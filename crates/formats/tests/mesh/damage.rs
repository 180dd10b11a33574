//! Files that were saved differently, cut short or damaged.

use crate::*;

const GMSH: [&str; 5] = [
    "mixed_4.1.msh",
    "mixed_2.2.msh",
    "mixed_partitioned.msh",
    "mixed_4.1_binary.msh",
    "mixed_2.2_binary.msh",
];

#[test]
fn the_way_a_text_was_saved_does_not_matter() {
    for name in ["mixed_4.1.msh", "mixed_2.2.msh", "mixed.inp", "assembly.inp"] {
        let (text, clean) = (text_of(name), sample(name));
        let marked = format!("\u{feff}{text}");
        let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let changes = [("\n", "\r\n"), ("\n", "\r"), ("\n", " \t\n\n"), (" 0.5", " 5.0D-1")];
        let changed = changes.map(|(old, new)| text.replace(old, new).into_bytes());
        for bytes in changed.into_iter().chain([wide, marked.into_bytes()]) {
            assert!(read(bytes).unwrap() == clean, "{name}");
        }
    }
}

#[test]
fn a_gmsh_file_that_is_cut_before_the_end_of_its_elements_is_refused() {
    for name in GMSH {
        let bytes = std::fs::read(path_of(name)).unwrap();
        let end = bytes.windows(12).position(|word| word == b"$EndElements").unwrap() + 11;
        for length in (1..=end).rev().step_by(37) {
            let error = read(&bytes[..length]).map(drop).unwrap_err();
            assert!(error.contains(": line ") || error.contains(": byte "), "{error}");
        }
    }
}

fn mutate(rounds: usize) {
    const WORDS: [&str; 12] =
        ["0", "-1", "4294967296", "18446744073709551615", "nan", ",", "\n", "\"", ".", "*", "$", "é"];
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    for name in GMSH.into_iter().chain(["mixed.inp", "assembly.inp"]) {
        let (clean, mut accepted) = (std::fs::read(path_of(name)).unwrap(), 0);
        for _ in 0..rounds {
            let mut bytes = clean.clone();
            for _ in 0..=below(3) {
                let (at, length, source) = (below(bytes.len()), below(40), below(clean.len() - 40));
                let (removed, inserted) = match below(5) {
                    0 => (1, vec![below(256) as u8]),
                    1 => (1, vec![b'0' + below(10) as u8]),
                    2 => (below(2), WORDS[below(WORDS.len())].into()),
                    3 => (length, Vec::new()),
                    _ => (0, clean[source..][..length].to_vec()),
                };
                bytes.splice(at..bytes.len().min(at + removed), inserted);
            }
            if let Ok(mesh) = read(&bytes) {
                assert_is_whole(&mesh);
                accepted += 1;
            }
        }
        assert!(0 < accepted && accepted < rounds, "{name}: {accepted} of {rounds} were accepted");
    }
}

fn assert_is_whole(mesh: &Mesh) {
    assert!(mesh.points.as_flattened().iter().all(|coordinate| coordinate.is_finite()));
    let used: std::collections::BTreeSet<u32> = mesh.cells().flat_map(|cell| cell.nodes).copied().collect();
    assert!(used.iter().copied().eq(0..mesh.points.len() as u32));
    for group in &mesh.groups {
        let of_faces = mesh.group_faces(group).into_iter().flat_map(|face| mesh.face_nodes(face));
        assert!(of_faces.chain(mesh.group_nodes(group)).all(|node| used.contains(&node)));
    }
}

#[test]
fn a_damaged_file_gives_an_error_or_a_whole_mesh() {
    mutate(400);
}

#[test]
#[ignore = "takes a minute"]
fn many_damaged_files_give_an_error_or_a_whole_mesh() {
    mutate(40_000);
}
