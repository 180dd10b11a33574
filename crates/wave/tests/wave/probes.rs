//! Probes of every kind, against plane waves and rays.

use std::f64::consts::{PI, TAU};
use std::fs;

use fieldsmith_formats::signal::envelope;
use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::Traces;
use fieldsmith_wave::verify::misfit;

use crate::{ricker, run};

const STEEL: [f64; 3] = [7850.0, 5900.0, 3230.0];

/// A wall of 6 mm that a probe covers wholly.
const WALL: &str = r#"
    duration = "7 us"
    signal.frequency = "1 MHz"
    grid = { x = ["-0.2 mm", "0.2 mm"], z = [0, "6 mm"], spacing = "0.05 mm" }
    geometry.background = "steel"
    boundaries = { default = "free", x_min = "periodic", x_max = "periodic" }
    probes = [{ position = [0, 0], width = "0.4 mm" }]
"#;

/// The height and the time of the peak of a trace's envelope.
pub fn crest(traces: &Traces, column: usize) -> (f64, f64) {
    let heights = envelope(&traces.columns[column].values).into_iter().zip(traces.times.iter().copied());
    heights.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// The misfit to a pulse and its echoes in the wall, each of which keeps `kept` of its velocity at the probe.
fn misfit_to_echoes(traces: &Traces, from: f64, speed: f64, scale: f64, kept: f64) -> f64 {
    let echo = |time: f64, number: i32| {
        (1.0 + kept) * kept.powi(number - 1) * ricker(1e6, time - f64::from(number) * 12e-3 / speed)
    };
    let exact =
        |&time: &f64| scale * (ricker(1e6, time) + (1..5).map(|number| echo(time, number)).sum::<f64>());
    let first = traces.times.partition_point(|&time| time < from);
    misfit(&traces.columns[0].values[first..], &Vec::from_iter(traces.times[first..].iter().map(exact)))
}

#[test]
fn both_kinds_of_probe_and_of_drive_send_plane_waves_from_any_face() {
    let on_its_side = [
        r#"grid={ z = ["-0.2 mm", "0.2 mm"], x = [0, "6 mm"], spacing = "0.05 mm" }"#,
        r#"boundaries={ default = "free", z_min = "periodic", z_max = "periodic" }"#,
    ];
    for (wall, position) in
        [(&[][..], "[0, 0]"), (&[], "[0, 6e-3]"), (&on_its_side, "[0, 0]"), (&on_its_side, "[6e-3, 0]")]
    {
        for (wave, drive, speed) in [("shear", "stress", STEEL[2]), ("longitudinal", "velocity", STEEL[1])] {
            let probe = format!(
                "probes=[{{ position = {position}, width = 4e-4, wave = '{wave}', drive = '{drive}' }}]"
            );
            let scale = if drive == "stress" { 1.0 / (STEEL[0] * speed) } else { 1.0 };
            // What a shear probe hears of its own pulse is of first order only.
            let from = if wave == "shear" { 3e-6 } else { 0.0 };
            // Dispersion costs the shear echo 2 % at 65 cells a wavelength.
            assert_within(
                &probe,
                misfit_to_echoes(&run(WALL, &[wall, &[&probe]].concat()), from, speed, scale, 1.0),
                0.03,
            );
        }
    }
}

#[test]
fn a_backing_takes_its_share_of_every_echo() {
    let [steel, aluminium] = [STEEL[0] * STEEL[1], 2700.0 * 6320.0];
    let traces = run(WALL, &["probes[0].backing=aluminium"]);
    let error =
        misfit_to_echoes(&traces, 0.0, STEEL[1], 1.0 / steel, (steel - aluminium) / (steel + aluminium));
    // Dispersion at 118 cells a wavelength.
    assert_within("misfit", error, 0.01);
}

#[test]
fn an_apodised_probe_sends_the_mean_of_its_window() {
    let deep = |window: &str| {
        let window = format!("probes[0].apodisation={window}");
        run(WALL, &[&window, "duration=2.6e-6", "receivers=[{ field = 'vz', position = [0, 3e-3] }]"])
            .columns
            .remove(1)
            .values
    };
    let uniform = deep("none");
    for (window, mean) in [("hann", 0.5), ("hamming", 0.54)] {
        // The window's ripple is far shorter than a wave, and dies out within a millimetre.
        assert_within(
            window,
            misfit(&deep(window), &Vec::from_iter(uniform.iter().map(|value| mean * value))),
            1e-4,
        );
    }
}

#[test]
fn a_wedge_refracts_by_snells_law() {
    const BLOCK: &str = r#"
        duration = "14 us"
        signal = { shape = "gaussian_burst", frequency = "1.5 MHz" }
        grid = { x = ["-20 mm", "20 mm"], z = [0, "6 mm"], spacing = "0.1 mm" }
        geometry.background = "steel"
        boundaries.z_min = "free"
        probes = [{ position = [0, 0], width = "20 mm", apodisation = "hann" }]
    "#;
    let by_snell =
        |degrees: f64, speed: f64| (degrees.to_radians().sin() * speed / 2730.0).asin().to_degrees();
    for (wedge, wave, field, expected) in [
        ("refracted_angle='45 deg'", "shear", "vx", 45.0),
        ("angle='-47 deg'", "shear", "vx", by_snell(-47.0, STEEL[2])),
        ("angle='15 deg'", "longitudinal", "pressure", by_snell(15.0, STEEL[1])),
    ] {
        // Within the near field the fronts are flat, and the slope of their phase is the direction of the beam.
        // Diffraction turns it by half a degree at 60°, and by twice that for a probe of 14 mm.
        let x = 4.0 * f64::tan(expected.to_radians());
        let places = [[x - 0.4, 4.0], [x + 0.4, 4.0], [x, 3.6], [x, 4.4]];
        let receivers =
            places.map(|[x, z]| format!("{{ field = '{field}', position = [{x}e-3, {z}e-3] }}")).join(",");
        let keys = [
            format!("probes[0].wedge.{wedge}"),
            format!("probes[0].wave={wave}"),
            format!("receivers=[{receivers}]"),
        ];
        let traces = run(BLOCK, &keys.each_ref().map(String::as_str));
        let phase = |column: usize| {
            let terms = traces.times.iter().zip(&traces.columns[column].values);
            let part = |wave: fn(f64) -> f64| {
                terms.clone().map(|(time, value)| value * wave(TAU * 1.5e6 * time)).sum::<f64>()
            };
            part(f64::sin).atan2(part(f64::cos))
        };
        let [across, down] =
            [1, 3].map(|column| (phase(column + 1) - phase(column) + PI).rem_euclid(TAU) - PI);
        assert_within(wedge, (across.atan2(down).to_degrees() - expected).abs(), 1.0);
    }
}

const TANK: &str = r#"
    duration = "9 us"
    signal = { shape = "gaussian_burst", frequency = "1 MHz" }
    grid = { x = ["-7 mm", "7 mm"], z = ["-7 mm", "7 mm"], spacing = "0.07 mm" }
    geometry.background = "water"
    probes = [{ position = [0, 0], width = "10 mm" }]
"#;

#[test]
fn an_immersion_probe_sends_its_signal_in_any_direction() {
    for degrees in [0.0_f64, 30.0, -115.0] {
        let (x, z) = degrees.to_radians().sin_cos();
        let receiver =
            format!("receivers=[{{ field = 'pressure', position = [{}, {}] }}]", 2e-3 * x, 2e-3 * z);
        let traces =
            run(TANK, &[&format!("probes[0].angle={degrees} deg"), "probes[0].apodisation=hann", &receiver]);
        let (height, time) = crest(&traces, 1);
        // Linear interpolation at 21 cells a wavelength loses about 1 % at each end. A step is 30 ns.
        assert_within("pressure", (height - 1.0).abs(), 0.03);
        assert_within("time", (time - 4e-6 - 2e-3 / 1480.0).abs(), 3e-8);
    }
}

#[test]
fn a_focused_probe_has_the_gain_of_its_arc_at_its_focus() {
    let probe =
        "probes=[{ position = [-3e-3, -4e-3], width = 7e-3, direction = [3, 4], focal_length = 10e-3 }]";
    let traces =
        run(TANK, &[probe, "duration=15e-6", "receivers=[{ field = 'pressure', position = [3e-3, 4e-3] }]"]);
    let (height, time) = crest(&traces, 1);
    // Rayleigh's integral in 2-D, with the same losses as above. The pulse's envelope lags by 1 % of its path.
    let gain = 2.0 * 10e-3 * f64::asin(0.35) / f64::sqrt(1.48e-3 * 10e-3);
    assert_within("gain", (height / gain - 1.0).abs(), 0.04);
    assert_within("time", (time - 4e-6 - 10e-3 / 1480.0).abs(), 1e-7);
}

#[test]
fn a_measured_signal_drives_as_its_formula_does_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let samples =
        (0..=60).map(|sample| f64::from(sample) * 0.05).map(|time| (time, ricker(1e6, time * 1e-6)));
    let table = |row: fn(f64, f64) -> String| {
        samples.clone().map(|(time, value)| row(time, value)).collect::<String>()
    };
    let with = |text: String, keys: &str| {
        let path = folder.path().join("pulse.csv");
        fs::write(&path, text).unwrap();
        let signal = if keys.is_empty() {
            format!("signal={path:?}")
        } else {
            format!("signal={{ file = {path:?}, {keys} }}")
        };
        run(WALL, &[&signal]).columns.remove(0).values
    };
    let clean = with(format!("time,amplitude\n{}", table(|time, value| format!("{time}e-6,{value}\n"))), "");
    // The error of a cubic spline at 20 samples a period.
    assert_within("spline", misfit(&clean, &run(WALL, &[]).columns[0].values), 5e-4);
    let german = table(|time, value| format!("{time};{value};\r\n").replace('.', ","));
    for (text, keys) in [
        (format!("\u{feff}Probe 7;;\r\n\"Zeit (µs)\";\"Spannung (V)\";\r\n{german};;\r\n"), ""),
        (
            format!(
                "Time,Channel A\n(ns),(V)\n\n{}",
                table(|time, value| format!("{},{value}\n", 1e3 * time - 700.0))
            ),
            "",
        ),
        (format!(",amplitude,time_us\n{}", table(|time, value| format!("0,{value},{time}\n"))), ""),
        (table(|time, value| format!("{time}\t{value}\n")), "time_unit = '1 us'"),
    ] {
        // The times round differently, which f32 then shows.
        assert_within("saved otherwise", misfit(&with(text, keys), &clean), 1e-5);
    }
}

#[test]
fn a_wedge_is_the_same_on_every_face() {
    let trace = |[along, down]: [&str; 2], side: &str, position: &str| {
        let keys = [
            format!("grid={{ {along} = [-6e-3, 6e-3], {down} = [0, 4e-3], spacing = 2e-4 }}"),
            format!("boundaries={{ {down}_{side} = 'free' }}"),
            format!("probes=[{{ position = {position}, width = 3e-3, wedge.refracted_angle = '50 deg' }}]"),
        ];
        run(WALL, &keys.each_ref().map(String::as_str)).columns.remove(0).values
    };
    let top = trace(["x", "z"], "min", "[0, 0]");
    for (axes, side, position) in
        [(["x", "z"], "max", "[0, 4e-3]"), (["z", "x"], "min", "[0, 0]"), (["z", "x"], "max", "[4e-3, 0]")]
    {
        // They are mirror images, so only the rounding of f32 may differ.
        assert_within(position, misfit(&trace(axes, side, position), &top), 1e-5);
    }
}
