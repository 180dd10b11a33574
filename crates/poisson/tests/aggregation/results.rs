//! What a run leaves in its folder.

use std::fs;
use std::path::Path;

use fieldsmith_kernel::Precision;
use fieldsmith_poisson::conductivity::Conductivity;
use fieldsmith_study::testing::{Run, assert_close, assert_examples_are_sound, context};

use crate::new_folder;

/// The header and the values of an array of f32.
fn read_npy(path: &Path) -> (String, Vec<f64>) {
    let bytes = fs::read(path).unwrap();
    let (header, data) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
    let values = data.chunks(4).map(|value| f32::from_le_bytes(value.try_into().unwrap()).into());
    (String::from_utf8_lossy(header).into_owned(), values.collect())
}

#[test]
fn examples_are_valid_and_draw_no_warning() {
    assert_examples_are_sound(&Conductivity);
}

#[test]
fn fields_follow_a_flip_and_mark_what_carries_no_current() {
    #[rustfmt::skip]
    let picture = [
        0.0, 0.0, 2.0, 2.0,
        0.0, 2.0, 0.0, 0.0,
        0.0, 0.0, 0.0, 0.0,
        3.0, 3.0, 1.0, 1.0_f32,
    ];
    let folder = new_folder().with_npy("k.npy", &[4, 4], &picture);
    let outcome =
        folder.run("image = { file = 'k.npy', flip = ['x', 'z'], spacing = ['1 mm', '7 mm'] }", &[]);
    let (_, potential) = read_npy(&outcome.folder.join("potential_x.npy"));
    let (header, flux) = read_npy(&outcome.folder.join("flux_x.npy"));
    assert!(header.contains("(4, 4, 2, )"), "{header}");
    for (x, exact) in [13.0, 7.0, 3.0, 1.0].into_iter().enumerate() {
        // Currents are held to the square root of the tolerance.
        assert_close("potential", potential[x], exact / 16.0, 1e-5);
        assert_close("flux", flux[2 * x], 1.5 / 4e-3, 1e-5);
        assert_eq!(flux[2 * x + 1], 0.0);
    }
    assert!(potential[4..12].iter().all(|value| value.is_nan()) && potential[12..14] == [1.0; 2]);
    assert!(flux[8..].iter().all(|&value| value == 0.0));

    let across = &outcome.summary["results"]["z"];
    assert!(across["percolates"] == false && across["conductivity"] == 0.0 && across["iterations"] == 0);
    assert!(across["formation_factor"].is_null() && across["tortuosity_factor"].is_null());
    assert!(outcome.summary["warnings"][0].as_str().unwrap().contains("does not percolate along z"));
}

const GRAINS: &str =
    "spheres = { cells = [24, 20, 22], radius = 3, porosity = 0.5, inside = 0.01, outside = 4 }";

#[test]
fn every_cross_section_carries_the_current_and_the_filled_case_runs_again() {
    let folder = new_folder();
    let outcome = folder.run(&format!("axes = ['y']\n{GRAINS}"), &[]);
    let (_, flux) = read_npy(&outcome.folder.join("flux_y.npy"));
    for y in 0..20 {
        let section = (0..22 * 24).map(|voxel| flux[3 * ((voxel / 24 * 20 + y) * 24 + voxel % 24) + 1]);
        assert_close(
            "current",
            section.sum::<f64>() * 20.0 / (22.0 * 24.0),
            outcome.number("y.conductivity"),
            1e-4,
        );
    }
    outcome.assert_wrote(&[
        "setup.png",
        "potential_y.png",
        "flux_y.png",
        "residuals.png",
        "fields_y.vti",
        "residuals_y.csv",
    ]);
    assert_eq!(folder.run_again(&outcome).results(), outcome.results());
}

#[test]
fn a_solve_that_does_not_converge_leaves_its_history_and_no_number() {
    let folder = new_folder();
    let error =
        folder.try_run(&format!("max_iterations = 2\n{GRAINS}"), &[], &context(Precision::F64)).unwrap_err();
    assert!(error.exit_code() == 1 && error.to_string().contains("residual history"), "{error}");
    let run = Run::stopped_by(&error);
    assert_eq!(run.column("residuals_x.csv", "residual").len(), 3);
    assert!(!run.text("summary.json").contains("\"conductivity\":"));
}

#[test]
fn single_precision_warns_of_its_rounding_and_fails_where_that_hides_the_answer() {
    let layers = [0_u8, 0, 0, 1, 1, 1].repeat(80);
    let folder = new_folder().with_npy("layers.npy", &[8, 60], &layers);
    let run = |contrast: f64| {
        let keys =
            format!("axes = 'x'\nimage = {{ file = 'layers.npy', labels = {{ 0 = 1, 1 = {contrast:e} }} }}");
        folder.try_run(&keys, &[], &context(Precision::F32))
    };
    let outcome = run(1e6).unwrap_or_else(|error| panic!("{error}"));
    assert!(outcome.summary["warnings"][0].as_str().unwrap().contains("rounding in f32"));
    assert_close("f32", outcome.number("x.conductivity"), 2.0, 1e-4);
    let error = run(1e13).unwrap_err();
    assert!(error.exit_code() == 1 && error.to_string().contains("--precision f64"), "{error}");
}
