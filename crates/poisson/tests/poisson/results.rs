//! What a run leaves in its folder.

use fieldsmith_formats::Raster;
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::poisson::Poisson;
use fieldsmith_poisson::poisson::verify::MANUFACTURED;
use fieldsmith_study::ErrorKind;
use fieldsmith_study::testing::{
    Run, assert_examples_are_sound, assert_verified, assert_within, context, double,
};

use crate::{SQUARE, new_folder};

#[test]
fn examples_are_valid_and_draw_no_warning() {
    assert_examples_are_sound(&Poisson);
}

#[test]
fn verify_passes_in_both_precisions() {
    for precision in [Precision::F32, Precision::F64] {
        assert_verified(&Poisson, &context(precision));
    }
}

#[test]
fn a_vertex_scheme_writes_its_walls_and_repeats_its_periodic_vertices() {
    let assignments = ["grid.cells=[21, 19, 13]", "grid.scheme=vertex"];
    let folder = new_folder();
    let outcome = folder.run(MANUFACTURED, &assignments);
    let mut solution = Raster::open(&outcome.folder.join("solution.npy")).unwrap();
    assert_eq!(solution.shape(), [14, 20, 22]);
    let plane = solution.read_plane(13).unwrap();
    assert_within("the corner", plane[0] - 1_f64.sin() * 1.7_f64.cos(), 1e-15);
    assert_eq!(plane[..22], plane[19 * 22..]);

    let vti = outcome.bytes("solution.vti");
    assert!(String::from_utf8_lossy(&vti).contains("<Piece Extent=\"0 21 0 19 0 13\">\n<PointData>"));
    let last: Vec<u8> = plane.iter().flat_map(|value| value.to_le_bytes()).collect();
    assert!(vti.ends_with(&[&last[..], b"\n</AppendedData>\n</VTKFile>\n"].concat()));
}

#[test]
fn the_filled_case_starts_again_from_the_solution_that_it_wrote() {
    let folder = new_folder();
    let first = folder.run(SQUARE, &["source=1", "boundaries.x_min=neumann"]);
    assert!(first.summary["results"]["iterations"].as_u64() > Some(0));
    let filled = first.text("case.toml");
    let guess = format!("initial_guess={}", first.folder.join("solution.npy").display());
    let second = folder.run(&filled, &[&guess]);
    assert_eq!(second.summary["results"]["iterations"], 0);
    assert_eq!(second.summary["results"]["mean"], first.summary["results"]["mean"]);
}

#[test]
fn a_solve_that_does_not_converge_fails_with_its_history_and_no_answer() {
    let folder = new_folder();
    let error = folder.try_run(SQUARE, &["source=1", "max_iterations=2"], &double()).unwrap_err();
    assert!(error.kind() == ErrorKind::Failed && error.to_string().contains("history is 1, "), "{error}");
    let run = Run::stopped_by(&error);
    assert_eq!(run.column("residuals.csv", "residual").len(), 3);
    assert!(run.results().get("mean").is_none() && !run.folder.join("solution.npy").exists());
}

#[test]
fn a_tolerance_below_rounding_is_a_warning() {
    let (folder, context) = (new_folder(), context(Precision::F32));
    let outcome = folder.try_run(SQUARE, &["source=1", "tolerance=1e-10"], &context).unwrap();
    assert!(context.warnings()[0].message().starts_with("rounding stopped"));
    assert!(String::from_utf8_lossy(&outcome.bytes("solution.npy")).contains("<f4"));
}
