//! Closed forms, and the answers of other solvers.

use fieldsmith_poisson::poisson::Solution;
use fieldsmith_poisson::poisson::verify::{self, CUBE, MANUFACTURED};
use fieldsmith_study::testing::{assert_within, double};

use crate::{SCHEMES, errors, new_folder, solve};

#[track_caller]
fn assert_iterations(what: &str, solution: &Solution, limit: usize) {
    let iterations = solution.convergence().iterations();
    println!("{what}: {iterations} iterations, to {:.1e}", solution.convergence().residual());
    assert!(iterations <= limit, "{what}: {iterations} iterations exceed {limit}");
}

#[test]
fn one_sine_is_scaled_by_the_factor_of_each_scheme() {
    for scheme in SCHEMES {
        // Ten times the tolerance of the solve.
        assert_within(scheme, verify::one_sine(scheme, 64, &[], &double()).unwrap(), 1e-9);
    }
}

#[test]
fn a_manufactured_solution_has_the_errors_that_pyamg_finds() {
    for grid in 0..3 {
        let differences = verify::manufactured(grid, &[], &double()).unwrap();
        // The reference has five digits.
        differences.into_iter().for_each(|difference| assert_within("manufactured", difference, 1e-4));
    }
}

#[test]
fn every_method_finds_the_same_manufactured_solution() {
    for method in ["v_cycles", "full_multigrid", "multigrid_cg", "aggregation"] {
        let [rms, largest] = verify::manufactured(0, &[&format!("method={method}")], &double()).unwrap();
        // The reference has five digits.
        assert_within(method, rms.max(largest), 1e-4);
    }
}

#[test]
fn vertex_schemes_converge_at_second_order_with_every_kind_of_wall() {
    for scheme in ["vertex", "trilinear"].map(|scheme| format!("grid.scheme={scheme}")) {
        let [coarse, fine] = ["grid.cells=[21, 19, 13]", "grid.cells=[42, 38, 26]"]
            .map(|cells| errors(&solve(MANUFACTURED, &[cells, &scheme])));
        for kind in 0..2 {
            // Terms of higher order are still a few percent on the coarse grid.
            assert_within(&format!("{scheme}, order less 2"), (coarse[kind] / fine[kind]).log2() - 2.0, 0.1);
        }
    }
}

/// The benchmark of hypre and PyAMG, with conductivity `contrast` in a quarter of its blocks of 4³ cells.
fn assert_cube(cells: usize, contrast: f64, mean: f64, most_iterations: usize) {
    let conductivity = |place: usize| {
        let [x, y, z] = [place % cells, place / cells % cells, place / cells / cells].map(|i| i as u32 / 4);
        let hash = z.wrapping_mul(73_856_093) ^ y.wrapping_mul(19_349_663) ^ x.wrapping_mul(83_492_791);
        let hash = (hash ^ (hash >> 16)).wrapping_mul(0x45D_9F3B);
        if (hash ^ (hash >> 16)) & 3 == 0 { contrast } else { 1.0 }
    };
    let (mut folder, mut text) = (new_folder(), CUBE.to_owned());
    if contrast != 1.0 {
        folder =
            folder.with_npy("k.npy", &[cells; 3], &(0..cells.pow(3)).map(conductivity).collect::<Vec<_>>());
        text += "\nconductivity = { file = 'k.npy' }";
    }
    let case = folder.case(&text, &[&format!("grid.cells={:?}", [cells; 3])]);
    let (solution, what) =
        (Solution::of_case(&case, &double()).unwrap(), format!("{cells}³ at contrast {contrast}"));
    // Ten times the tolerance of the solve.
    assert_within(&what, solution.statistics().unwrap().mean / mean - 1.0, 1e-7);
    // Rounding the exact solution leaves 1.7e-8 at 96³ with contrast.
    assert_within("residual", solution.convergence().residual(), 5e-8);
    assert_iterations(&what, &solution, most_iterations);
}

#[test]
fn the_cube_has_the_mean_that_sine_transforms_give() {
    assert_cube(96, 1.0, 0.020_182_461_023, 12);
}

#[test]
fn the_cube_with_contrast_has_the_mean_that_hypre_and_pyamg_find() {
    assert_cube(48, 1e6, 0.003_044_996_595, 30);
}

#[test]
#[ignore = "up to 17 million unknowns"]
fn larger_cubes_take_no_more_iterations() {
    assert_cube(96, 1e6, 0.003_445_081_234, 30);
    for (cells, mean) in [(127, 0.020_176_480_204), (128, 0.020_176_356_066), (256, 0.020_170_465_014)] {
        assert_cube(cells, 1.0, mean, 12);
    }
}

#[test]
fn a_periodic_network_has_its_known_resistance() {
    // Ten times the tolerance of the solve.
    assert_within("resistance", verify::periodic_resistance(37, &[], &double()).unwrap(), 1e-7);
}

pub const CLOSED_BOX: &str = "solver = 'poisson'
    source = '10 * (inlet - outlet)'
    grid = { x = [0, 67], y = [0, 90], z = [0, 1.55], cells = [67, 45, 31] }
    boundaries.default = 'neumann'
    definitions.inlet = '3 < x < 4 and 4 < y/2 < 5 and 5 < 20*z < 6'
    definitions.outlet = '60 < x < 61 and 40 < y/2 < 41 and 27 < 20*z < 28'";

#[test]
#[ignore = "compiles thirty kernels of its own; .ci/run includes it"]
fn a_closed_box_of_flat_cells_has_the_solution_that_cosine_transforms_give() {
    let solution = solve(CLOSED_BOX, &[]);
    for ([x, y, z], exact) in [([3, 4, 5], 1.122_676_102_9), ([60, 40, 27], -1.071_135_603)] {
        // Ten times the tolerance of the solve.
        assert_within("closed box", solution.plane(z).unwrap()[y * 67 + x] / exact - 1.0, 1e-7);
    }
    assert_within("mean", solution.statistics().unwrap().mean, 1e-13);
    assert_iterations("closed box", &solution, 20);
}

#[test]
fn one_pass_of_full_multigrid_reaches_the_error_of_the_grid() {
    let keys = "source = '3 * pi^2 * s'\nexact = 's'\nmethod = 'full_multigrid'\ntolerance = 0.1\n\
                definitions.s = 'sin(pi*x) * sin(pi*y) * sin(pi*z)'\n\
                grid = { x = [0, 1], y = [0, 1], z = [0, 1], cells = [64, 64, 64] }";
    for scheme in ["cell", "vertex"] {
        let solution = solve(&format!("solver = 'poisson'\n{keys}"), &[&format!("grid.scheme={scheme}")]);
        assert_iterations(scheme, &solution, 1);
        // Twice the error of the exact discrete solution.
        assert_within(scheme, errors(&solution)[1], 4e-4);
    }
}

#[test]
fn a_wall_that_dominates_the_right_hand_side_does_not_end_the_solve() {
    let copper_and_air = "solver = 'poisson'\nconductivity = 'x < 0.25 ? 400 : 0.026'\nsource = 'x < 0.25 ? 0 : 1'\n\
        exact = '300 + (x < 0.25 ? 0 : (0.75^2 - (1 - x)^2) / 0.052)'\ninitial_guess = 300\n\
        grid = { x = [0, 1], z = [0, 1], cells = [400, 31] }\n\
        boundaries = { x_min = { kind = 'dirichlet', value = 300 }, default = 'neumann' }";
    // Of a rise of 10.8 K, `exact` leaves out the 0.5 mK across the copper.
    assert_within("copper and air", errors(&solve(copper_and_air, &[]))[1], 1e-3);
    let stiff_wall = "solver = 'poisson'\nsource = '2 * pi^2 * s'\nexact = '300 + s'\nconductivity = '1 + 1e-6 * x'\n\
        definitions.s = 'sin(pi*x) * sin(pi*z)'\n\
        grid = { x = [0, 1], z = [0, 1], cells = [40, 40], scheme = 'vertex' }\n\
        boundaries.default = { kind = 'robin', a = 1, b = 1e-9, value = 300 }";
    // The error of the grid is (π h)² / 12 = 5.1e-4.
    assert_within("stiff wall", errors(&solve(stiff_wall, &[]))[1], 5.3e-4);
}

#[test]
fn a_thin_box_ends_at_its_rounding_floor() {
    let thin = "solver = 'poisson'\nsource = 'pi^2 * sin(pi*x)'\nexact = 'sin(pi*x)'\n\
        grid = { x = [0, 1], z = [0, 1e-4], cells = [40, 8], scheme = 'vertex' }\n\
        boundaries = { z_min = 'neumann', z_max = 'neumann' }";
    // The error of the grid is (π h)² / 12 = 5.1e-4.
    assert_within("thin box", errors(&solve(thin, &[]))[1], 5.3e-4);
}
