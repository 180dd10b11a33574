//! Sources, probes and receivers against plane waves, symmetry and superposition.

use std::f64::consts::PI;

use fieldsmith_study::testing::assert_within;
use fieldsmith_study::worst;
use fieldsmith_wave::verify::{ROUNDING_LIMIT, misfit};

use crate::{ricker, run};

/// Over a wavelength of 60 cells or more, dispersion and interpolation each stay below 0.5 %.
const PLANE_WAVE_LIMIT: f64 = 0.01;
const STEEL_IMPEDANCE: f64 = 7850.0 * 5900.0;

fn sampled(times: &[f64], exact: impl Fn(f64) -> f64) -> Vec<f64> {
    times.iter().map(|&time| exact(time)).collect()
}

const COLUMN: &str = r#"
    duration = "5 us"
    signal.frequency = "1 MHz"
    grid = { x = [0, "0.2 mm"], z = [0, "2 mm"], spacing = "0.025 mm" }
    geometry.background = "steel"
    boundaries = { x_min = "periodic", x_max = "periodic" }
"#;

#[test]
fn a_probe_sees_the_impedance_of_the_specimen() {
    let probe = "probes=[{ position = [0, 0], width = 2e-4, amplitude = 3e6, delay = 4e-7 }]";
    let traces = run(COLUMN, &["boundaries.z_min=free", probe]);
    let exact = sampled(&traces.times, |time| 3e6 * ricker(1e6, time - 4e-7) / STEEL_IMPEDANCE);
    assert_within("probe", misfit(&traces.columns[0].values, &exact), PLANE_WAVE_LIMIT);
}

#[test]
fn pressure_is_right_on_an_exploding_plane_and_at_a_free_surface() {
    let traces = run(
        COLUMN,
        &[
            "geometry.background=water",
            "boundaries.z_min=free",
            "signal.frequency=5e5",
            "duration=8e-6",
            "sources=[{ kind = 'explosion_plane', position = [0, 1e-3] }]",
            "receivers=[{ field = 'pressure', position = [0, 1e-3] }, { field = 'pressure', position = [0, 0] }]",
        ],
    );
    // The surface returns the pulse upside down. On the plane the field has a kink, which costs k h / 2.
    let exact =
        sampled(&traces.times, |time| (ricker(5e5, time) - ricker(5e5, time - 2e-3 / 1480.0)) / 2960.0);
    assert_within("on the plane", misfit(&traces.columns[0].values, &exact), PI * 0.025 / 2.96);
    assert_within("at the surface", crate::peak(&traces.columns[1].values) * 2960.0, PLANE_WAVE_LIMIT);
}

#[test]
fn the_mean_over_a_periodic_surface_is_a_plane_wave_of_the_probes_whole_force() {
    for (aperture, area) in
        [("diameter = 0.63e-3", PI * 0.315e-3 * 0.315e-3), ("width = 0.33e-3, length = 0.7e-3", 0.231e-6)]
    {
        let traces = run(
            COLUMN,
            &[
                "grid={ x = [0, 1e-3], y = [0, 1e-3], z = [0, 1e-3], spacing = 5e-5 }",
                "boundaries={ default = 'periodic', z_min = 'free', z_max = 'absorbing' }",
                &format!("sources=[{{ kind = 'pressure', position = [4e-4, 1e-4, 0], {aperture} }}]"),
                "receivers=[{ field = 'vz', position = [0, 0, 0], width = 1e-3, length = 1e-3 }]",
            ],
        );
        let exact = sampled(&traces.times, |time| area / 1e-6 * ricker(1e6, time) / STEEL_IMPEDANCE);
        assert_within(aperture, misfit(&traces.columns[0].values, &exact), PLANE_WAVE_LIMIT);
    }
}

const BLOCK: &str = r#"
    duration = "6 us"
    signal.frequency = "1 MHz"
    grid = { x = ["-3 mm", "3 mm"], z = ["-3 mm", "3 mm"], spacing = "0.2 mm" }
    geometry.background = "steel"
    boundaries.default = "free"
"#;

fn assert_alike(what: &str, cases: impl IntoIterator<Item = Vec<String>>) {
    let traces =
        cases.into_iter().map(|keys| run(BLOCK, &keys.iter().map(String::as_str).collect::<Vec<_>>()));
    let traces: Vec<Vec<f64>> = traces.map(|traces| traces.columns[0].values.clone()).collect();
    assert_within(what, worst(traces[1..].iter().map(|trace| misfit(trace, &traces[0]))), ROUNDING_LIMIT);
}

#[test]
fn a_probe_reads_the_same_on_every_side_and_on_the_face_of_a_void() {
    let probe = |position: &str| format!("probes=[{{ position = [{position}], width = 2.1e-3 }}]");
    let sides =
        ["1e-3, -3e-3", "1e-3, 3e-3", "-3e-3, 1e-3", "3e-3, -1e-3"].map(|position| vec![probe(position)]);
    let in_vacuum = [
        "grid={ x = [-4e-3, 4e-3], z = [-4e-3, 4e-3], spacing = 2e-4 }",
        "boundaries.default=absorbing",
        "geometry={ background = 'vacuum', shapes = [{ shape = 'box', x = [-3e-3, 3e-3], z = [-3e-3, 3e-3], material = 'steel' }] }",
        &probe("3e-3, 1e-3"),
    ];
    assert_alike("sides", sides.into_iter().chain([in_vacuum.map(String::from).to_vec()]));
}

#[test]
fn a_circular_probe_reads_the_same_on_every_face_of_a_cube() {
    let faces = [
        "0, 1e-3, -3e-3",
        "1e-3, 0, 3e-3",
        "-3e-3, 0, 1e-3",
        "3e-3, 1e-3, 0",
        "0, -3e-3, 1e-3",
        "1e-3, 3e-3, 0",
    ];
    let case = |position| {
        vec![
            "grid.y=[-3e-3, 3e-3]".into(),
            format!("probes=[{{ position = [{position}], diameter = 2.5e-3 }}]"),
        ]
    };
    assert_alike("faces", faces.map(case));
}

#[test]
fn overlapping_sources_with_their_own_signals_add_up() {
    let sources = [
        "{ kind = 'force', position = [0.05e-3, 0], direction = [3, -4], amplitude = 2 }",
        "{ kind = 'force', position = [0, 0.03e-3], direction = [0, 1], delay = 1e-6 }",
        "{ kind = 'explosion', position = [0, 0], amplitude = 2e4, signal = { shape = 'raised_cosine', frequency = 7e5 } }",
    ];
    let trace = |sources: &str| {
        let silent = "{ kind = 'explosion', position = [0, 0], amplitude = 0 }";
        let receiver = "receivers=[{ field = 'pressure', position = [1e-3, 2e-3] }]";
        run(BLOCK, &[&format!("sources=[{sources}, {silent}]"), receiver]).columns.remove(0).values
    };
    let [a, b, c] = sources.map(trace);
    let sum: Vec<f64> = (0..a.len()).map(|step| a[step] + b[step] + c[step]).collect();
    assert_within("superposition", misfit(&trace(&sources.join(", ")), &sum), ROUNDING_LIMIT);
}

#[test]
fn tangential_velocity_at_a_free_surface_converges_at_second_order() {
    let trace = |spacing: f64| {
        run(
            BLOCK,
            &[
                &format!("grid={{ x = [-3e-3, 3e-3], z = [-3e-3, 3e-3], spacing = {spacing:e} }}"),
                "time_step=2e-9",
                "boundaries={ z_min = 'free' }",
                "sources=[{ kind = 'explosion', position = [0, -1e-3] }]",
                "receivers=[{ field = 'vx', position = [1e-3, -3e-3] }]",
            ],
        )
        .columns
        .remove(0)
        .values
    };
    let [coarse, middle, fine] = [1e-4, 5e-5, 2.5e-5].map(trace);
    // Taking the value half a cell down would give 2.
    assert!(misfit(&coarse, &middle) / misfit(&middle, &fine) > 3.5);
}
