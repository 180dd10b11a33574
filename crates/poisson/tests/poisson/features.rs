//! Each key of a case, on a problem whose discrete solution is known exactly or converges to a closed form.

use fieldsmith_poisson::poisson::{Solution, verify};
use fieldsmith_study::testing::{assert_within, double};

use crate::{SCHEMES, SQUARE, errors, new_folder, solve};

/// With a tolerance of 1e-12, only the condition number of these small grids stands between.
const EXACT: f64 = 1e-9;

#[track_caller]
fn assert_exact(schemes: &[&str], keys: &str) {
    for scheme in schemes {
        let solution =
            solve(&format!("{SQUARE}\ntolerance = 1e-12\n{keys}"), &[&format!("grid.scheme={scheme}")]);
        assert_within(scheme, errors(&solution)[1], EXACT);
    }
}

#[test]
fn a_plane_is_exact_with_a_tensor_a_shift_and_every_kind_of_wall() {
    assert_exact(
        &SCHEMES,
        "conductivity = [2, 5]
        shift = 7
        source = '7 * u'
        exact = 'u'
        definitions.u = '1 + 3*x - 2*z'
        [boundaries]
        x_min = { kind = 'robin', a = 4, b = 0, value = '4*u' }
        x_max = { kind = 'robin', a = 3, b = 0.5, value = '3*u + 3' }
        z_min = { kind = 'neumann', value = 10 }
        z_max = { kind = 'dirichlet', value = 'u' }",
    );
}

#[test]
fn layers_in_series_carry_one_flux_at_the_magnitudes_of_permeability() {
    assert_exact(
        &SCHEMES,
        "conductivity = 'x < 1/4 ? 1e-15 : 3e-15'
        exact = 'min(2*x, 1/3 + 2*x/3)'
        boundaries = { default = 'periodic', x_min = 'dirichlet', x_max = { kind = 'dirichlet', value = 1 } }",
    );
}

#[test]
fn fixed_regions_hold_their_values_and_later_ones_cover_earlier_ones() {
    assert_exact(
        &SCHEMES,
        "exact = 'x'
        boundaries.default = 'neumann'
        fixed = [{ mask = 'x < 0.2 or x > 0.7', value = 'x < 0.5 ? 9 : x' }, { mask = 'x < 0.3', value = 'x' }]",
    );
}

#[test]
fn each_part_that_floats_has_its_own_zero_mean() {
    // A wall of no conductivity parts the left, which is held, from two boxes that a flux crosses.
    let keys = "conductivity = '1/4 < x < 3/8 or 5/8 < x < 3/4 ? 0 : 1'
        initial_guess = '5 + x'
        [boundaries]
        default = 'neumann'
        x_min = { kind = 'dirichlet', value = 2 }
        z_min = { kind = 'neumann', value = '-flux' }
        z_max = { kind = 'neumann', value = 'flux' }
        [definitions]
        flux = '(3/8 < x < 5/8) + 3 * (x > 3/4)'";
    let solution = solve(&format!("{SQUARE}\ntolerance = 1e-12\n{keys}"), &[]);
    let row = solution.plane(1).unwrap();
    for (x, exact) in [(2, 2.0), (4, 0.0), (7, -0.375), (11, 0.0), (15, -1.125)] {
        assert_within("parts", row[x] - exact, EXACT);
    }
}

#[test]
fn a_source_that_balances_only_in_the_continuum_is_taken_with_a_warning() {
    let keys = "source = '-diff(u, x, 2) - diff(u, z, 2)'
        exact = 'u'
        definitions.u = 'exp(x + z/2)'
        [boundaries]
        x_min = { kind = 'neumann', value = '-u' }
        x_max = { kind = 'neumann', value = 'u' }
        z_min = { kind = 'neumann', value = '-u/2' }
        z_max = { kind = 'neumann', value = 'u/2' }";
    for scheme in SCHEMES.map(|scheme| format!("grid.scheme={scheme}")) {
        let [coarse, fine] = ["grid.cells=[16, 12]", "grid.cells=[32, 24]"].map(|cells| {
            let context = double();
            let solution = verify::solve(&format!("{SQUARE}\n{keys}"), &[&scheme, cells], &context).unwrap();
            assert!(context.warnings()[0].message().contains("does not quite balance"));
            assert_within("mean", solution.statistics().unwrap().mean, 1e-13);
            errors(&solution)[0]
        });
        // Terms of higher order are still a few percent on the coarse grid.
        assert_within("order less 2", (coarse / fine).log2() - 2.0, 0.1);
    }
}

#[test]
fn balancing_takes_the_mean_off_a_source() {
    // What is left is cos(2πx), an eigenvector.
    assert_exact(
        &["cell", "vertex"],
        "source = '3 + cos(2*pi*x)'
        exact = 'cos(2*pi*x) / (32 * sin(pi/16))^2'
        balance_source = true
        boundaries = { default = 'neumann', x_min = 'periodic', x_max = 'periodic' }",
    );
}

#[test]
fn files_serve_for_labels_masks_and_walls() {
    let labels: Vec<f64> = (0..12 * 16).map(|cell| f64::from(cell % 16 / 4)).collect();
    let heights: Vec<f64> = (0..12).map(|z| (f64::from(z) + 0.5) / 12.0).collect();
    let folder = new_folder().with_npy("labels.npy", &[12, 16], &labels).with_npy("z.npy", &[12], &heights);
    // Along layers, the conductivity does not matter.
    let keys = "tolerance = 1e-12
        exact = 'z'
        conductivity = { file = 'labels.npy', labels = { 0 = 1, 1 = 20, 2 = 0.1, 3 = 4 } }
        fixed = [{ mask = { file = 'labels.npy', labels = { 0 = 0, 1 = 0, 2 = 1, 3 = 0 } }, value = 'z' }]
        boundaries = { default = { kind = 'dirichlet', value = 'z' }, x_max = { kind = 'dirichlet', value = 'z.npy' } }";
    let solution = Solution::of_case(&folder.case(&format!("{SQUARE}\n{keys}"), &[]), &double()).unwrap();
    assert_within("files", errors(&solution)[1], EXACT);
}

#[test]
fn nothing_to_solve_takes_no_iteration() {
    for assignments in [
        &["exact=0", "initial_guess=1"][..],
        &["exact=0", "boundaries.default=periodic", "grid.cells=[1, 1]"],
        &["exact=x", "fixed=[{ mask = 1, value = 'x' }]"],
    ] {
        let solution = solve(SQUARE, assignments);
        assert_eq!((solution.convergence().iterations(), errors(&solution)[1]), (0, 0.0), "{assignments:?}");
    }
}
