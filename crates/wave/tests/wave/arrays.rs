//! Delay laws, rings and radial scans, against rays.

use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::verify::misfit;

use crate::probes::crest;
use crate::shots::shoot;
use crate::{run, single};

const BLOCK: &str = r#"
    duration = "9 us"
    signal.frequency = "1.5 MHz"
    grid = { x = ["-13 mm", "13 mm"], z = [0, "14 mm"], spacing = "0.125 mm" }
    geometry.background = "steel"
    boundaries.z_min = "free"
    array = { position = [0, 0], elements = 24, pitch = "0.75 mm" }
"#;

#[test]
fn a_focal_law_peaks_at_its_focus_in_contact_on_a_wedge_and_in_water() {
    let wedge = ["array.wedge.angle=10 deg", "array.wave=longitudinal"];
    let water = [
        "grid.z=[-3e-3, 14e-3]",
        "boundaries.z_min=absorbing",
        "geometry.shapes=[{ shape = 'box', z = [-inf, 0], material = 'water' }]",
        "array.position=[0, -2.5e-3]",
    ];
    // An eighth of a wavelength to each side. Along the beam a focus is longer, so there it is a whole one.
    let offsets = [[0.0, 0.0], [-0.5, 0.1], [0.5, -0.1], [-0.8, -3.9], [0.8, 3.9]];
    let receivers = offsets
        .map(|[x, z]| format!("{{ field = 'pressure', position = [{}e-3, {}e-3] }}", 2.0 + x, 9.0 + z));
    let receivers = format!("receivers=[{}]", receivers.join(","));
    for mounting in [&[][..], &wedge, &water] {
        let traces = run(BLOCK, &[mounting, &["array.focus=[2e-3, 9e-3]", &receivers]].concat());
        let heights: Vec<f64> = (25..30).map(|column| crest(&traces, column).0).collect();
        println!("{heights:.3?}");
        assert!(heights[1..].iter().all(|&height| height < heights[0]), "{mounting:?}: {heights:?}");
    }
}

#[test]
fn steering_is_a_ramp_of_delays_and_the_sum_undoes_it() {
    let short = ["duration=5e-6", "array.elements=3", "array.pitch=1e-3"];
    let steered = run(BLOCK, &[&short[..], &["array.steering=30 deg"]].concat());
    let ramp = 0.5 * 1e-3 / 5900.0;
    let typed =
        run(BLOCK, &[&short[..], &[&format!("array.delays=[0, {ramp:e}, {:e}]", 2.0 * ramp)]].concat());
    for element in 0..3 {
        // Only the rounding of f32 differs.
        assert_within(
            "element",
            misfit(&steered.columns[element].values, &typed.columns[element].values),
            1e-5,
        );
    }
    let at = |element: usize, time: f64| {
        let (values, place) = (&steered.columns[element].values, (time / steered.times[0] - 1.0) / 2.0);
        let [before, after] = [0, 1].map(|next| values.get(place as usize + next).copied().unwrap_or(0.0));
        before + place.fract() * (after - before)
    };
    let times = &steered.times[..steered.times.len() - 20];
    let sum = Vec::from_iter(
        times.iter().map(|&time| (at(0, time + ramp) + at(1, time) + at(2, time - ramp)) / 3.0),
    );
    assert_eq!(steered.columns[3].name, "array");
    // The error of this test's straight lines, at 50 samples a period.
    assert_within("sum", misfit(&steered.columns[3].values[..times.len()], &sum), 5e-3);
}

#[test]
fn a_probe_in_contact_follows_a_round_bar_and_hears_its_far_side_from_everywhere() {
    const BAR: &str = r#"
        duration = "3.6 us"
        signal.frequency = "2 MHz"
        grid = { x = ["-7 mm", "7 mm"], z = ["-7 mm", "7 mm"], spacing = "0.1 mm" }
        boundaries.default = "free"
        geometry = { background = "vacuum", shapes = [{ shape = "circle", center = [0, 0], radius = "6 mm", material = "steel" }] }
        probes = [{ position = [0, "-6 mm"], width = "3 mm" }, { position = [0, "6 mm"], width = "3 mm", amplitude = 0 }]
        scan = { kind = "radial", center = [0, 0], shots = 7 }
    "#;
    let shots = shoot(BAR, &[], &[0, 1, 2, 5], &single());
    for traces in &shots {
        let (height, time) = crest(traces, 1);
        // The edges of the probes are up to 0.4 mm nearer each other than their middles. A staircase is of first order.
        assert_within("time", (time - 0.75e-6 - 12e-3 / 5900.0).abs(), 0.4e-3 / 5900.0);
        assert_within("height", (height / crest(&shots[0], 1).0 - 1.0).abs(), 0.1);
    }
}
