//! Reciprocity, energy, symmetry and stability.

use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::assert_within;
use fieldsmith_study::{ErrorKind, worst};
use fieldsmith_wave::verify::{self, ROUNDING_LIMIT, load, misfit};

use crate::{context, peak, run, single};

/// Rounding in f64 is 2^29 times finer than in f32.
const PRECISIONS: [(Precision, f64); 2] = [(Precision::F32, ROUNDING_LIMIT), (Precision::F64, 1e-12)];

#[test]
fn source_and_receiver_can_change_places() {
    for (dimensions, (precision, limit)) in [(2, PRECISIONS[0]), (2, PRECISIONS[1]), (3, PRECISIONS[0])] {
        let error = verify::reciprocity_error(dimensions, 2, &context(precision)).unwrap();
        assert_within(&format!("reciprocity, {dimensions}-D, {precision}"), error, limit);
    }
}

#[test]
fn a_lossless_closed_box_keeps_the_work_done_on_it() {
    for (dimensions, (precision, limit)) in [(2, PRECISIONS[0]), (2, PRECISIONS[1]), (3, PRECISIONS[0])] {
        let energy = verify::energy(dimensions, 2, &context(precision)).unwrap();
        assert_within(&format!("energy against work, {dimensions}-D, {precision}"), energy.imbalance, limit);
        assert_within(&format!("energy drift, {dimensions}-D, {precision}"), energy.drift, limit);
    }
}

const LOSSY_TORUS: &str = r#"
    duration = "100 us"
    signal.frequency = "500 kHz"
    grid = { x = [0, "6.4 mm"], z = [0, "6.4 mm"], spacing = "0.1 mm" }
    materials.lossy = { density = 2000, vp = 1800, vs = 1040, eta_lambda = 6.8358, eta_mu = 13.7672 }
    geometry.background = "lossy"
    boundaries.default = "periodic"
    sources = [{ kind = "force", position = ["2.05 mm", "4 mm"], direction = [0, 1] }]
    receivers = [{ field = "vz", position = ["2.05 mm", "4 mm"] }]
"#;

/// Viscosity leaves 0.874 of the elastic limit h / (vp sqrt 2).
const STABLE_STEP: f64 = 0.874 * 1e-4 / (1800.0 * std::f64::consts::SQRT_2);

#[test]
fn the_default_step_respects_viscosity() {
    let time_step = load(LOSSY_TORUS, &[], &single()).unwrap().time_step();
    assert_within("default step", (time_step / (0.9 * STABLE_STEP) - 1.0).abs(), 1e-3);
}

#[test]
fn waves_decay_just_below_the_stability_limit() {
    let trace = &run(LOSSY_TORUS, &[&format!("time_step={:e}", 0.99 * STABLE_STEP)]).columns[0].values;
    assert!(peak(&trace[trace.len() - 100..]) < 0.1 * peak(trace));
}

#[test]
fn a_run_just_above_the_limit_stops_and_names_the_step_and_place() {
    let step = format!("time_step={:e}", 1.01 * STABLE_STEP);
    let mut simulation = load(LOSSY_TORUS, &[&step, "check_stability=false"], &single()).unwrap();
    let error = simulation.finish(&single()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Failed);
    assert!(simulation.steps_taken() < simulation.steps());
    // The unstable mode spreads from the source.
    let (message, step) = (error.to_string(), format!("step {}", simulation.steps_taken()));
    assert!([&step, "x = 2.", "z = 4"].iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn periodic_sides_leave_no_seam() {
    let shifted = |x: f64, z: f64| {
        let place = |dx: f64, dz: f64| format!("[{:e}, {:e}]", (x + dx) % 6.4e-3, (z + dz) % 6.4e-3);
        let source = format!("sources=[{{ kind = 'explosion', position = {} }}]", place(0.02e-3, 0.0));
        let receivers = format!(
            "receivers=[{{ field = 'vx', position = {}, width = 1e-3 }}, {{ field = 'pressure', position = {} }}]",
            place(0.3e-3, 1e-3),
            place(6.37e-3, 3e-3),
        );
        run(LOSSY_TORUS, &["duration=2e-5", &source, &receivers]).columns
    };
    let (across_the_seam, inside) = (shifted(0.0, 0.0), shifted(3e-3, 2e-3));
    let errors = across_the_seam.iter().zip(&inside).map(|(a, b)| misfit(&a.values, &b.values));
    assert_within("periodic shift", worst(errors), ROUNDING_LIMIT);
}

#[test]
fn a_3d_case_that_is_uniform_along_y_is_the_2d_case() {
    const BLOCK: &str = r#"
        duration = "6 us"
        signal.frequency = "1 MHz"
        time_step = "8 ns"
        grid = { x = ["-4 mm", "4 mm"], z = [0, "6 mm"], spacing = "0.1 mm" }
        boundaries.z_min = "free"
        geometry.background = "steel"
        geometry.shapes = [{ shape = "circle", center = ["1 mm", "3 mm"], radius = "1 mm", material = "water" }]
        probes = [{ position = [0, 0], width = "3.05 mm" }]
    "#;
    let solid = [
        "grid.y=[0, 4e-4]",
        "boundaries={ z_min = 'free', y_min = 'periodic', y_max = 'periodic' }",
        "geometry.shapes=[{ shape = 'cylinder', center = [1e-3, 0, 3e-3], axis = [0, 2, 0], radius = 1e-3, material = 'water' }]",
        "probes=[{ position = [0, 0, 0], width = 3.05e-3, length = 4e-4 }]",
    ];
    let error = misfit(&run(BLOCK, &solid).columns[0].values, &run(BLOCK, &[]).columns[0].values);
    assert_within("3-D against 2-D", error, ROUNDING_LIMIT);
}

#[test]
fn the_way_that_steps_are_split_never_changes_a_trace() {
    let whole = run(LOSSY_TORUS, &[]);
    let mut simulation = load(LOSSY_TORUS, &[], &single()).unwrap();
    for steps in [1, 47, 1100, 0, 3] {
        simulation.advance(steps, &single()).unwrap();
    }
    assert_eq!(simulation.finish(&single()).unwrap(), whole);
}
