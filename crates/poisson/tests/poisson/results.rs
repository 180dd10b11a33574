//! What a run leaves in its folder.

use std::fs;

use fieldsmith_formats::Raster;
use fieldsmith_kernel::Precision;
use fieldsmith_poisson::poisson::Poisson;
use fieldsmith_poisson::poisson::verify::MANUFACTURED;
use fieldsmith_study::{CaseFile, ErrorKind, Solver};

use crate::{Folder, SQUARE, assert_within, context, double};

#[test]
fn examples_are_valid_and_draw_no_warning() {
    for example in Poisson.examples() {
        let (case, context) = (CaseFile::from_text(example.text, "case.toml").unwrap(), double());
        Poisson.prepare(&case, &context).unwrap_or_else(|error| panic!("{error}"));
        assert!(context.warnings().is_empty());
    }
}

#[test]
fn verify_passes_in_both_precisions() {
    for precision in [Precision::F32, Precision::F64] {
        for check in Poisson.verify(&context(precision)).unwrap() {
            assert_within(&format!("{} in {precision}", check.name), check.error, check.limit);
        }
    }
}

#[test]
fn a_vertex_scheme_writes_its_walls_and_repeats_its_periodic_vertices() {
    let assignments = ["grid.cells=[21, 19, 13]", "grid.scheme=vertex"];
    let folder = Folder::new();
    let outcome = folder.run(MANUFACTURED, &assignments, &double()).unwrap();
    let mut solution = Raster::open(&outcome.folder.join("solution.npy")).unwrap();
    assert_eq!(solution.shape(), [14, 20, 22]);
    let plane = solution.read_plane(13).unwrap();
    assert_within("the corner", plane[0] - 1_f64.sin() * 1.7_f64.cos(), 1e-15);
    assert_eq!(plane[..22], plane[19 * 22..]);

    let vti = fs::read(outcome.folder.join("solution.vti")).unwrap();
    assert!(String::from_utf8_lossy(&vti).contains("<Piece Extent=\"0 21 0 19 0 13\">\n<PointData>"));
    let last: Vec<u8> = plane.iter().flat_map(|value| value.to_le_bytes()).collect();
    assert!(vti.ends_with(&[&last[..], b"\n</AppendedData>\n</VTKFile>\n"].concat()));
}

#[test]
fn the_filled_case_starts_again_from_the_solution_that_it_wrote() {
    let folder = Folder::new();
    let first = folder.run(SQUARE, &["source=1", "boundaries.x_min=neumann"], &double()).unwrap();
    assert!(first.summary["results"]["iterations"].as_u64() > Some(0));
    let filled = fs::read_to_string(first.folder.join("case.toml")).unwrap();
    let guess = format!("initial_guess={}", first.folder.join("solution.npy").display());
    let second = folder.run(&filled, &[&guess], &double()).unwrap();
    assert_eq!(second.summary["results"]["iterations"], 0);
    assert_eq!(second.summary["results"]["mean"], first.summary["results"]["mean"]);
}

#[test]
fn a_solve_that_does_not_converge_fails_with_its_history_and_no_answer() {
    let folder = Folder::new();
    let error = folder.run(SQUARE, &["source=1", "max_iterations=2"], &double()).unwrap_err();
    assert!(error.kind() == ErrorKind::Failed && error.to_string().contains("history is 1, "), "{error}");
    let read = |file: &str| fs::read_to_string(error.folder().unwrap().join(file));
    assert_eq!(read("residuals.csv").unwrap().lines().count(), 4);
    assert!(
        !read("summary.json").unwrap().contains("\"mean\"")
            && !error.folder().unwrap().join("solution.npy").exists()
    );
}

#[test]
fn a_tolerance_below_rounding_is_a_warning() {
    let (folder, context) = (Folder::new(), context(Precision::F32));
    let outcome = folder.run(SQUARE, &["source=1", "tolerance=1e-10"], &context).unwrap();
    assert!(context.warnings()[0].message().starts_with("rounding stopped"));
    assert!(String::from_utf8_lossy(&fs::read(outcome.folder.join("solution.npy")).unwrap()).contains("<f4"));
}
