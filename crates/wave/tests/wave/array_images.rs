//! Whole inspections: a simulated array's capture, its images and its exports.

use std::path::Path;

use fieldsmith_study::CaseFile;
use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::verify::misfit;

use crate::imaging::{SAME_IMAGE, distance, image, imaging, shared_folder};
use crate::{new_folder, refusal};

/// A hole whose top is at (2, 6.5) mm, in a plate that is 10 mm thick.
const BLOCK: &str = r#"
    duration = "4.5 us"
    signal.frequency = "3 MHz"
    grid = { x = ["-6 mm", "6 mm"], z = [0, "10 mm"], spacing = "0.1 mm" }
    boundaries = { z_min = "free", z_max = "free" }
    geometry.background = "aluminium"
    geometry.shapes = [{ shape = "circle", center = ["2 mm", "7 mm"], radius = "0.5 mm", material = "vacuum" }]
    array = { position = [0, 0], elements = 10, pitch = "0.8 mm", capture = "full_matrix" }
    imaging = { x = ["-4 mm", "5 mm"], z = ["4 mm", "8.5 mm"] }
"#;

/// A fifth of a wavelength. The hole's brightest part faces the array, and a wave that creeps round it follows
/// close behind its echo.
const ON_THE_HOLE: f64 = 0.4e-3;

#[test]
fn a_simulated_capture_shows_its_hole_and_its_exports_give_the_same_image() {
    let folder = new_folder();
    let simulated = folder.run(BLOCK, &["output.capture=['mfmc', 'mat']"]);
    assert_within("hole", distance(&imaging(&simulated)["peak"], [2e-3, 6.5e-3]), ON_THE_HOLE);
    assert!(simulated.text("case.toml").contains("thickness = 0.01"), "{}", simulated.text("case.toml"));
    for name in ["capture.mfmc", "capture.mat"] {
        let file = format!("imaging.file={}", simulated.folder.join(name).display());
        let read = folder.run(BLOCK.trim_end().lines().last().unwrap(), &[&file]);
        assert_within(name, misfit(&image(&read, "L-L"), &image(&simulated, "L-L")), SAME_IMAGE);
    }
}

#[test]
#[ignore = "takes five seconds; .ci/run includes it"]
fn an_array_in_water_finds_the_hole_through_the_surface() {
    let folder = new_folder();
    let water = "{ shape = 'box', z = [-inf, 0], material = 'water' }";
    let hole = "{ shape = 'circle', center = ['1 mm', '7 mm'], radius = '0.5 mm', material = 'vacuum' }";
    let assignments = [
        "duration=9 us",
        "signal.frequency=2 MHz",
        "grid={ x = ['-5 mm', '5 mm'], z = ['-4 mm', '12 mm'], spacing = '0.1 mm', order = 4 }",
        "boundaries.z_min=absorbing",
        &format!("geometry.shapes=[{water}, {hole}]"),
        "array={ position = [0, '-3 mm'], elements = 10, pitch = '0.6 mm', capture = 'full_matrix' }",
        "imaging.z=['5 mm', '9 mm']",
    ];
    let run = folder.run(BLOCK, &assignments);
    // A fifth of this longer wavelength. Most of the error is dispersion in the water, at 7 cells a wavelength.
    // Rays that ignored the water would put the hole 10 mm deeper.
    assert_within("hole", distance(&imaging(&run)["peak"], [1e-3, 6.5e-3]), 1.5 * ON_THE_HOLE);
    assert!(
        run.text("case.toml").contains("thickness = 0.012")
            || run.text("case.toml").contains("thickness = 0.01199")
    );
}

#[test]
fn imaging_what_a_case_cannot_give_is_refused() {
    for (assignment, place, cause) in [
        ("array.capture=phased", "imaging", "needs a full matrix capture"),
        ("imaging.y=0", "imaging.y", "2-D"),
        ("imaging.coupling={speed=1480, height=0.01}", "imaging.coupling", "does not apply"),
        ("imaging.file=capture.mat", "does not apply", "simulates nothing"),
        ("imaging={views=['LL-L'], z=['11 mm', '14 mm']}", "imaging.z", "outside the specimen"),
    ] {
        let message = refusal(BLOCK, &[assignment]);
        assert!(message.contains(place) && message.contains(cause), "{assignment}: {message}");
    }
}

#[test]
#[ignore = "32 shots of 330,000 cells take about a minute"]
fn the_shared_array_case_finds_its_hole_as_written() {
    let Some(shared) = shared_folder() else { return };
    let folder = new_folder();
    let run = folder.run_case(&CaseFile::load(&shared.join("cases/wave_array.toml")).unwrap());
    // The case states both figures.
    assert_within("hole", distance(&imaging(&run)["peak"], [4e-3, 17.5e-3]), 0.4e-3);
}

#[test]
#[ignore = "ten shots at fourth order take about half a minute"]
fn the_weld_of_the_tutorial_shows_its_unfused_face_and_its_pore() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/weld.toml");
    // Fewer shots and steps blur the spots a little, in a third of the time.
    let cheaper = ["array.elements=10", "array.pitch=1 mm", "time_step=8.5 ns"].map(String::from);
    let folder = new_folder();
    let run = folder.run_case(&CaseFile::load_with(&path, &cheaper).unwrap());
    let [face, pore] = [0, 1].map(|rank| &imaging(&run)["views"][0]["indications"][rank]["position"]);
    let [x, z] = [(0, -3.875e-3), (1, 4.5e-3)].map(|(axis, middle)| face[axis].as_f64().unwrap() - middle);
    let (sine, cosine) = 37.5_f64.to_radians().sin_cos();
    // The beam crosses the face, so it is found to an eighth of a wavelength that way, but anywhere along it.
    assert_within("off the face", (x * cosine - z * sine).abs(), 0.2e-3);
    assert_within("along the face", (x * sine + z * cosine).abs(), 1.5e-3);
    // The side that faces the beam, to half a wavelength: the spot is three wavelengths long.
    assert_within("pore", distance(pore, [1e-3, 4.4e-3]), 0.8e-3);
}
