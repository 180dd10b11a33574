//! Conductivities with closed forms, or with the same scheme's values from SuperLU and PyAMG.

use fieldsmith_kernel::{Axis, Precision};
use fieldsmith_poisson::conductivity::verify::{checkerboard, laminate, maze, sphere, square};
use fieldsmith_poisson::conductivity::{Conductivity, Measurement, Specimen, measure};
use fieldsmith_study::Solver;
use fieldsmith_study::testing::{assert_close, context};

use crate::assert_iterations;

#[track_caller]
fn along(axis: Axis, specimen: &Specimen) -> Measurement {
    measure(specimen, axis, &context(Precision::F64)).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_conductivity(what: &str, axis: Axis, specimen: &Specimen, exact: f64, tolerance: f64) {
    let measurement = along(axis, specimen);
    assert_close(what, measurement.conductivity, exact, tolerance);
    assert_iterations(what, measurement.iterations(), 30);
}

#[test]
fn layers_add_in_series_and_in_parallel() {
    for contrast in [1e6, 1e12] {
        let specimen = laminate(contrast);
        assert_conductivity("series", Axis::X, &specimen, 2.0 / (1.0 + 1.0 / contrast), 1e-9);
        assert_conductivity("parallel", Axis::Y, &specimen, (1.0 + contrast) / 2.0, 1e-9);
    }
}

#[test]
fn only_the_path_through_a_maze_conducts() {
    assert_conductivity("maze", Axis::X, &maze(), 33.0 / (155.0 * 483.0), 1e-9);
    assert_eq!(along(Axis::X, &maze()).spanning_voxels, 483 + 2);
    let across = along(Axis::Z, &maze());
    assert_eq!((across.conductivity, across.spanning_voxels, across.iterations()), (0.0, 0, 0));
}

#[test]
fn uniform_specimens_of_any_shape_have_their_own_conductivity() {
    for cells in [&[1, 1, 1][..], &[1, 9, 2], &[300, 1], &[7, 5, 3]] {
        for axis in [Axis::X, Axis::Z] {
            assert_conductivity(
                &format!("{cells:?}"),
                axis,
                &Specimen::from_fn(cells, |_| 3e-15),
                3e-15,
                1e-12,
            );
        }
    }
}

/// The values have seven digits.
fn assert_plane_figures(side: usize, exact: [f64; 4]) {
    let specimens =
        [square(side, 1e6), square(side, 1e-6), checkerboard(side, 10.0), checkerboard(side, 1e6)];
    for (figure, (specimen, exact)) in specimens.iter().zip(exact).enumerate() {
        assert_conductivity(&format!("figure {figure} at {side}²"), Axis::X, specimen, exact, 1e-6);
    }
}

#[test]
fn squares_and_checkerboards_match_a_direct_solver() {
    assert_plane_figures(64, [1.728_039_6, 0.576_014_7, 3.081_674_5, 7.009_141_8]);
    assert_plane_figures(128, [1.730_454_1, 0.576_819_5, 3.115_082_3, 7.891_586_2]);
    assert_plane_figures(256, [1.731_415_8, 0.577_139_9, 3.134_705_2, 8.774_054_7]);
}

fn assert_spheres(side: usize, exact: [f64; 3]) {
    for (conductivity, exact) in [0.0, 10.0, 1e6].into_iter().zip(exact) {
        assert_conductivity(
            &format!("sphere of {conductivity} at {side}³"),
            Axis::X,
            &sphere(side, conductivity),
            exact,
            1e-6,
        );
    }
}

#[test]
fn a_cubic_array_of_spheres_matches_classical_multigrid() {
    assert_spheres(64, [0.598_362_4, 1.887_419_8, 2.345_543_1]);
}

#[test]
#[ignore = "three grids of two million voxels"]
fn finer_spheres_match_too() {
    assert_spheres(128, [0.601_821_7, 1.888_221_7, 2.340_922_7]);
}

#[test]
fn random_voxels_give_the_same_answer_along_exchanged_axes() {
    let noise = |[x, y, z]: [usize; 3]| fastrand::Rng::with_seed(((z * 40 + y) * 40 + x) as u64).f64();
    let conductivity = |voxel| if noise(voxel) < 0.3 { 1e6 } else { 1.0 };
    let first = along(Axis::X, &Specimen::from_fn(&[40, 33, 29], conductivity));
    let turned = Specimen::from_fn(&[33, 29, 40], |[y, z, x]| conductivity([x, y, z]));
    // Each is within the default tolerance of 1e-10.
    assert_conductivity("random voxels", Axis::Z, &turned, first.conductivity, 1e-9);
    assert!(first.mismatch <= 1e-5);
}

#[test]
fn a_winding_wire_and_a_long_rod_need_few_iterations() {
    let is_wire = |[x, _, z]: [usize; 3]| x % 2 == 1 || z == if x % 4 == 0 { 0 } else { 100 };
    let wire = Specimen::from_fn(&[101; 2], |voxel| f64::from(is_wire(voxel)));
    assert_conductivity("wire", Axis::X, &wire, 1.0 / (50.0 * 101.0 + 51.0), 1e-9);
    let rod = Specimen::from_fn(&[30_000, 2], |[x, ..]| [1.0, 2.0, 4.0][x % 3]);
    assert_conductivity("rod", Axis::X, &rod, 3.0 / 1.75, 1e-9);
}

#[test]
fn verify_passes_in_both_precisions() {
    for precision in [Precision::F32, Precision::F64] {
        let checks = Conductivity.verify(&context(precision)).unwrap_or_else(|error| panic!("{error}"));
        assert!(!checks.is_empty() && checks.iter().all(|check| check.passed()), "{precision}: {checks:#?}");
    }
}
