//! What must hold on any grid: orders of accuracy, symmetries, balances and bounds.

use std::f64::consts::PI;

use fieldsmith_poisson::convection::verify;
use fieldsmith_study::testing::{assert_close, double};

use crate::{at_time, largest_difference, settled, temperatures};

const SMALL: &str = "grid.cells=[24, 19]";

#[test]
fn long_and_short_steps_are_both_of_second_order() {
    // These steps are all explicit on the first grid, and all implicit on the second.
    for (cells, depth) in [(SMALL, 19), ("grid.cells=[96, 75]", 75)] {
        let run = |step: f64, tolerance: f64| {
            let start = "initial_temperature='1 - z + 0.01 * cos(pi*x) * sin(pi*z)'";
            let (step, tolerance) = (format!("time_step={step}"), format!("tolerance={tolerance:e}"));
            temperatures(&at_time(0.06, &[cells, start, &step, &tolerance]), depth)
        };
        let [coarse, middle, fine] = [4e-4, 2e-4, 1e-4].map(|step| run(step, 1e-8));
        let (step_error, solve_error) =
            (largest_difference(&coarse, &middle), largest_difference(&coarse, &run(4e-4, 1e-3)));
        let order = (step_error / largest_difference(&middle, &fine)).log2();
        println!("{cells}: order {order}, errors {step_error:e} and {solve_error:e}");
        assert!((1.8..2.2).contains(&order), "{cells}: {order}");
        assert!(solve_error < step_error, "the default tolerance costs less than the step does");
    }
}

#[test]
fn a_periodic_pair_of_rolls_is_two_closed_ones_wherever_it_lies() {
    let closed = settled(&[SMALL]).sample().nusselt.hot;
    let shifted = "initial_temperature='1 - z + 0.1 * cos(pi*(x - 5/24)) * sin(pi*z)'";
    let periodic =
        settled(&["grid.x=[0, 2]", "grid.cells=[48, 19]", "boundaries.default='periodic'", shifted]);
    // Both are the same discrete state, each steady to about 1e-7.
    assert_close("periodic", periodic.sample().nusselt.hot, closed, 1e-6);
}

#[test]
fn impermeable_cells_stay_still_and_the_rest_balance() {
    for outside in ["0", "1e-6"] {
        let permeability = format!(
            "relative_permeability='1 + (abs(x - 0.5) < 0.15 and abs(z - 0.5) < 0.15) * ({outside} - 1)'"
        );
        let mut simulation = settled(&[SMALL, &permeability]);
        let (sample, flow) = (simulation.sample(), simulation.flow().unwrap());
        assert!(sample.nusselt.hot > 2.0, "{sample:?}");
        assert_close("cold wall", sample.nusselt.cold, sample.nusselt.hot, 1e-6);
        assert_close("dissipation", sample.nusselt.dissipation, sample.nusselt.hot, 1e-6);
        // At most k Ra, and with no divergence the top is a streamline as the bottom is.
        assert!(
            flow.velocity(9).unwrap()[12]
                .iter()
                .all(|part| part.abs() <= 100.0 * outside.parse::<f64>().unwrap())
        );
        assert!(flow.stream_function().unwrap().unwrap()[19 * 25..].iter().all(|value| value.abs() < 1e-6));
    }
}

#[test]
fn a_thin_slot_with_varying_permeability_has_the_parallel_flow() {
    // Far from the ends of a tall slot, T = 1 − x and w = Ra k (c − x), where c makes the net flow zero.
    let slot = ["grid.z=[0, 12]", "grid.cells=[20, 96]", "rayleigh=0.01", "relative_permeability='1 + 3*x'"];
    let mut simulation = at_time(0.01, &[&verify::SIDE_HEATED[..], &slot].concat());
    let found: Vec<f64> =
        simulation.flow().unwrap().velocity(48).unwrap().iter().map(|velocity| velocity[2]).collect();
    let exact: Vec<f64> = (0..20)
        .map(|cell| (f64::from(cell) + 0.5) / 20.0)
        .map(|x| 0.01 * (1.0 + 3.0 * x) * (0.6 - x))
        .collect();
    // The midpoint rule moves c by h² / 10, which changes w by 1e-5.
    assert!(largest_difference(&found, &exact) < 1.2e-5, "{found:?}");
}

#[test]
fn a_heat_flux_has_its_own_onset() {
    // With a flux below and a held top, Nield (1968) finds Ra = 27.10 at a wave number of 2.33.
    let width = PI / 2.33;
    let rate = |rayleigh: f64| {
        let (grid, rayleigh) = (format!("grid.x=[0, {width}]"), format!("rayleigh={rayleigh}"));
        let start = "initial_temperature='1 - z + 1e-4 * cos(2.33*x) * cos(pi*z/2)'";
        let mut simulation = at_time(
            0.4,
            &["grid.cells=[48, 38]", "boundaries.z_min={ heat_flux = 1 }", &grid, &rayleigh, start],
        );
        let early = simulation.sample().rms_velocity;
        (verify::run_to(&mut simulation, 0.5, &double()).unwrap().rms_velocity / early).ln()
    };
    let (below, above) = (rate(26.0), rate(28.0));
    assert_close("onset", 26.0 - 2.0 * below / (above - below), 27.10, 2e-3);

    let nusselt = settled(&[SMALL, "boundaries.z_min={ heat_flux = 1 }"]).sample().nusselt;
    assert!(nusselt.hot > 1.5, "{nusselt:?}");
    assert_close("dissipation", nusselt.dissipation, nusselt.hot, 1e-6);
}

#[test]
fn walls_that_vary_conduct_as_the_series_says() {
    // Each wall holds or feeds the harmonic function T = cos(x + y) exp(√2 z).
    let simulation = settled(&[
        "rayleigh=0",
        "grid={ x = [0, 1], y = [0, 0.7], z = [0, 0.5], cells = [20, 13, 11] }",
        "definitions.exact='cos(x + y) * exp(sqrt(2) * z)'",
        "initial_temperature=0",
        "boundaries={ default.temperature = 'exact', y_min.heat_flux = '-diff(exact, y)', x_max.heat_flux = 'diff(exact, x)' }",
    ]);
    let centre = |cell: usize, cells: usize, length: f64| {
        (cell % cells) as f64 * length / cells as f64 + 0.5 * length / cells as f64
    };
    let exact = |cell| {
        (centre(cell, 20, 1.0) + centre(cell / 20, 13, 0.7)).cos()
            * (2_f64.sqrt() * centre(cell / 260, 11, 0.5)).exp()
    };
    // A held wall is off by h² T'' / 8, which is 1e-3.
    assert!(
        largest_difference(&temperatures(&simulation, 11), &(0..2860).map(exact).collect::<Vec<_>>())
            < 1.5e-3
    );
}

#[test]
fn a_box_gains_the_heat_that_its_walls_let_in() {
    let simulation = at_time(
        0.1,
        &[SMALL, "duration=0.1", "boundaries={ z_min.heat_flux = '2*x', x_max.heat_flux = -0.25 }"],
    );
    let mean = temperatures(&simulation, 19).iter().sum::<f64>() / (24.0 * 19.0);
    // The divergence that each step leaves moves heat by far less than its tolerance of 1e-3.
    assert_close("gain", mean - 0.5, 0.075, 1e-4);
}

#[test]
fn the_limiter_keeps_an_unresolved_flow_within_its_bounds() {
    let extreme = |limiter: &str| {
        let mut simulation = verify::start(&[SMALL, "rayleigh=3000", limiter], &double()).unwrap();
        (0..1500).map(|_| simulation.step_towards(1.0, &double()).unwrap().extreme).fold(0.0, f64::max)
    };
    assert!(extreme("limiter=false") > 0.55 && extreme("limiter=true") <= 0.5);
    // Where the flow is smooth it leaves the centred scheme alone, but for the cells at extrema.
    assert_close("limited roll", settled(&["limiter=true"]).sample().nusselt.hot, 2.645923, 2e-3);
}

#[test]
fn a_slow_start_is_not_taken_for_a_steady_state() {
    let usual = settled(&[SMALL, "rayleigh=50"]).sample().nusselt.hot;
    let faint = "initial_temperature='1 - z + 1e-10 * cos(pi*x) * sin(pi*z) + 1e-7 * sin(2*pi*z)'";
    assert_close(
        "from a faint start",
        settled(&[SMALL, "rayleigh=50", faint]).sample().nusselt.hot,
        usual,
        1e-5,
    );
}
