//! Linear theory, and Nusselt numbers from Chebyshev collocation and Fourier series. Each tolerance is the error of
//! a second-order scheme on its grid, with a margin.

use std::f64::consts::PI;

use fieldsmith_kernel::Precision;
use fieldsmith_poisson::convection::{Convection, verify};
use fieldsmith_study::testing::{self, assert_close, assert_verified, double};

use crate::settled;

const FINE: &str = "grid.cells=[128, 128]";

/// A unit cube, disturbed by its first three-dimensional mode.
fn cube(cells: usize, amplitude: f64) -> [String; 2] {
    [
        format!("grid={{ x = [0, 1], y = [0, 1], z = [0, 1], cells = {:?} }}", [cells; 3]),
        format!("initial_temperature='1 - z + {amplitude} * cos(pi*x) * cos(pi*y) * sin(pi*z)'"),
    ]
}

/// A mode with a horizontal wave number a grows at Ra a² / (a² + π²) − (a² + π²).
fn assert_growth(assignments: &[&str], a_squared: f64, tolerance: f64) {
    let rate = |rayleigh: f64| {
        verify::growth_rate(&[assignments, &[&format!("rayleigh={rayleigh}")]].concat(), &double()).unwrap()
    };
    let ([slow, fast], total) = ([rate(50.0), rate(100.0)], a_squared + PI * PI);
    assert_close("growth", fast, 100.0 * a_squared / total - total, tolerance);
    assert_close("onset", 50.0 - 50.0 * slow / (fast - slow), total * total / a_squared, tolerance);
}

#[test]
fn disturbances_of_a_square_grow_as_linear_theory_says() {
    assert_growth(&["initial_temperature='1 - z + 1e-4 * cos(pi*x) * sin(pi*z)'"], PI * PI, 2e-3);
}

#[test]
fn disturbances_of_a_cube_grow_as_linear_theory_says() {
    assert_growth(&cube(32, 1e-4).each_ref().map(String::as_str), 2.0 * PI * PI, 6e-3);
}

fn assert_rolls(cells: &str, rayleighs: &[i32], tolerance: f64) {
    let exact = [(30, 1.0), (50, 1.452229), (100, 2.645923), (200, 3.809802), (300, 4.516352)];
    for (rayleigh, exact) in exact.into_iter().filter(|(rayleigh, _)| rayleighs.contains(rayleigh)) {
        let nusselt = settled(&[cells, &format!("rayleigh={rayleigh}")]).sample().nusselt;
        assert_close(&format!("Ra = {rayleigh}, {cells}"), nusselt.hot, exact, tolerance);
        // In a steady state the scheme makes all three equal.
        assert!(
            (nusselt.cold - nusselt.hot).abs().max((nusselt.dissipation - nusselt.hot).abs()) < 1e-5,
            "{nusselt:?}"
        );
    }
}

#[test]
fn rolls_carry_the_heat_that_collocation_finds() {
    assert_rolls("grid.cells=[64, 64]", &[30, 50, 100], 2e-3);
}

#[test]
#[ignore = "takes minutes"]
fn strong_rolls_and_fine_ones_do_too() {
    assert_rolls("grid.cells=[64, 64]", &[200, 300], 2e-3);
    assert_rolls(FINE, &[30, 50, 100, 200, 300], 5e-4);
}

#[test]
fn a_growing_roll_follows_the_fourier_series() {
    // A first-order step of this length is off by 1.5 %.
    let start = ["initial_temperature='1 - z + 0.01 * cos(pi*x) * sin(pi*z)'", "time_step=2.5e-4"];
    let simulation = &mut verify::start(&start, &double()).unwrap();
    for (time, exact) in [(0.1, 1.19419), (0.125, 1.68844), (0.15, 2.49814)] {
        let sample = verify::run_to(simulation, time, &double()).unwrap();
        assert_eq!(sample.time, time);
        assert_close(&format!("t = {time}"), sample.nusselt.hot, exact, 4e-3);
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_cube_settles_in_its_three_dimensional_state() {
    for (cells, rayleigh, exact, tolerance) in
        [(32, 100, 2.67723, 6e-3), (64, 100, 2.67723, 2e-3), (64, 150, 3.721, 6e-3)]
    {
        let [grid, start] = cube(cells, 0.1);
        let nusselt = settled(&[&grid, &start, &format!("rayleigh={rayleigh}")]).sample().nusselt;
        assert_close(&format!("Ra = {rayleigh}, {cells}³"), nusselt.hot, exact, tolerance);
    }
}

#[test]
#[ignore = "takes minutes"]
fn a_square_heated_from_the_side_matches_collocation() {
    for (rayleigh, exact, stream, tolerance) in
        [(25, 1.38088, 1.642, 5e-4), (100, 3.11135, 4.708, 1e-3), (1000, 13.64, 20.49, 1.2e-2)]
    {
        let mut simulation =
            settled(&[&verify::SIDE_HEATED[..], &[FINE, &format!("rayleigh={rayleigh}")]].concat());
        assert_close(&format!("Ra = {rayleigh}"), simulation.sample().nusselt.hot, exact, tolerance);
        // The roll turns clockwise, where ψ is negative. Its reference has four digits.
        let least =
            simulation.flow().unwrap().stream_function().unwrap().unwrap().into_iter().fold(0.0, f64::min);
        assert_close("its stream function", -least, stream, tolerance + 3e-4);
    }
}

#[test]
fn verify_passes_in_single_precision() {
    assert_verified(&Convection, &testing::context(Precision::F32));
}
