//! The ways to describe a specimen.

use fieldsmith_study::testing::assert_close;

use crate::new_folder;

/// Two planes of three rows of four voxels. Grey levels depend on x alone, but for one bright voxel at the end.
fn greys() -> Vec<u16> {
    (0..24).map(|voxel| if voxel == 23 { 60_000 } else { [300, 300, 1000, 2000][voxel % 4] }).collect()
}

/// Layers in series.
fn harmonic_mean(layers: &[f64]) -> f64 {
    layers.len() as f64 / layers.iter().map(|layer| layer.recip()).sum::<f64>()
}

#[test]
fn values_labels_and_thresholds_give_conductivities_in_npy_and_raw_files() {
    let raw: Vec<u8> = [7; 5].into_iter().chain(greys().into_iter().flat_map(u16::to_be_bytes)).collect();
    let folder = new_folder().with_npy("grey.npy", &[2, 3, 4], &greys()).with_file("grey.raw", &raw);
    let files = [
        "file = 'grey.npy'",
        "file = 'grey.raw'\nraw = { x = 4, y = 3, z = 2, type = 'uint16', byte_order = 'big', header = 5 }",
    ];
    for file in files {
        for (keys, layers) in [
            ("", [300.0, 300.0, 1000.0, 2000.0]),
            ("labels = { 300 = 1, 1000 = 4, 2000 = 0.5, 17 = 0 }", [1.0, 1.0, 4.0, 0.5]),
            ("threshold = 1000\nlabels = { 0 = 2, 1 = 3 }", [2.0, 2.0, 3.0, 3.0]),
            ("threshold = [500.5, 1500]\nlabels = { 0 = 2, 1 = 3, 2 = 7 }", [2.0, 2.0, 3.0, 7.0]),
        ] {
            let outcome = folder
                .run(&format!("[image]\n{file}\ncrop.y = [0, 2]\nspacing = [1, 2, '3 m']\n{keys}"), &[]);
            assert_close(keys, outcome.number("x.conductivity"), harmonic_mean(&layers), 1e-9);
            assert_close(keys, outcome.number("z.conductivity"), layers.iter().sum::<f64>() / 4.0, 1e-9);
        }
    }
}

#[test]
fn a_bent_wire_has_the_resistance_of_its_oblong_voxels() {
    let folder = new_folder().with_npy::<u8>("bend.npy", &[3, 3], &[1, 1, 0, 0, 1, 0, 0, 1, 1]);
    let outcome = folder.run("axes = 'x'\nimage = { file = 'bend.npy', spacing = ['2 um', '5 um'] }", &[]);
    // Three lengths along x and two along z, each over its cross-section.
    let resistance = 3.0 * 2.0 / 5.0 + 2.0 * 5.0 / 2.0;
    assert_close("bend", outcome.number("x.conductivity"), 6.0 / 15.0 / resistance, 1e-9);
}

#[test]
fn pore_labels_decide_porosity_and_whether_there_is_a_formation_factor() {
    let folder = new_folder().with_npy::<u8>("rows.npy", &[4, 2], &[0, 0, 1, 1, 2, 2, 0, 0]);
    let run = |keys: &str| folder.run(&format!("axes = 'x'\n[image]\nfile = 'rows.npy'\n{keys}"), &[]);
    // Straight channels are not tortuous.
    let straight = run("labels = { 0 = 0, 1 = 5, 2 = 5 }");
    assert_eq!(straight.number("porosity"), 0.5);
    assert_close("formation factor", straight.number("x.formation_factor"), 2.0, 1e-12);
    assert_close("tortuosity factor", straight.number("x.tortuosity_factor"), 1.0, 1e-12);

    let mixed = &run("labels = { 0 = 0, 1 = 5, 2 = 1 }").summary["results"]["x"];
    assert!(mixed["formation_factor"].is_null() && mixed["tortuosity_factor"].is_null());

    let named = run("labels = { 0 = 0, 1 = 5, 2 = 1 }\npore_labels = [1]");
    assert_eq!(named.number("porosity"), 0.25);
    assert_close("formation factor", named.number("x.formation_factor"), 5.0 / 1.5, 1e-12);
    assert_close("formation factor", run("pore_labels = 2").number("x.formation_factor"), 2.0 / 0.75, 1e-12);
}

#[test]
fn spheres_follow_their_seed_and_reach_their_porosity() {
    let folder = new_folder();
    let run = |seed| {
        folder.run(&format!(
            "axes = 'z'\nspheres = {{ cells = [30, 20, 25], radius = 2.5, porosity = 0.6, seed = {seed} }}"
        ), &[])
    };
    let [first, again, other] = [1, 1, 2].map(run);
    assert_eq!(first.summary["results"], again.summary["results"]);
    assert_ne!(first.summary["results"], other.summary["results"]);
    // The last sphere covers at most 81 voxels, and no isotropic medium passes the Hashin-Shtrikman bound.
    assert!((0.6 - 81.0 / 15_000.0..=0.6).contains(&first.number("porosity")));
    assert!((0.2..2.0 * 0.6 / (3.0 - 0.6)).contains(&first.number("z.conductivity")));
}
