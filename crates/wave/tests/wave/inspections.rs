//! What scans, captures, gates and comparisons leave in their folders.

use std::f64::consts::PI;

use fieldsmith_study::testing::{Impatient, Run, assert_within};
use fieldsmith_wave::verify::misfit;

use crate::shots::shoot;
use crate::{new_folder, peak, ricker, single};

const BLOCK: &str = r#"
    solver = "wave"
    duration = "6 us"
    signal.frequency = "2 MHz"
    grid = { x = ["-8 mm", "8 mm"], z = [0, "12 mm"], spacing = "0.125 mm" }
    boundaries.z_min = "free"
    geometry.background = "steel"
    geometry.shapes = [{ shape = "circle", center = ["3 mm", "9 mm"], radius = "0.5 mm", material = "vacuum" }]
"#;
const CAPTURE: &str = "array={ position = [0, 0], elements = 5, pitch = 1e-3, capture = 'full_matrix' }";

/// A probe that covers a wall of 9 mm.
const WALL: &str = r#"
    duration = "5 us"
    signal.frequency = "1.5 MHz"
    grid = { x = ["-0.2 mm", "0.2 mm"], z = [0, "9 mm"], spacing = "0.05 mm" }
    geometry.background = "steel"
    boundaries = { default = "free", x_min = "periodic", x_max = "periodic" }
    probes = [{ position = [0, 0], width = "0.4 mm", drive = "velocity" }]
"#;
const ECHO_TIME: f64 = 18e-3 / 5900.0;

fn wall_trace(time: f64) -> f64 {
    ricker(1.5e6, time) + 2.0 * ricker(1.5e6, time - ECHO_TIME)
}

/// The values of an array, which must have this shape.
#[track_caller]
fn npy(run: &Run, file: &str, shape: &[usize]) -> Vec<f64> {
    let bytes = run.bytes(file);
    let (header, data) = (String::from_utf8_lossy(&bytes[..128]), &bytes[128..]);
    assert!(
        header.contains(&format!("({})", String::from_iter(shape.iter().map(|size| format!("{size}, "))))),
        "{header}"
    );
    let values: Vec<f64> = match header.contains("<f4") {
        true => data.chunks(4).map(|value| f32::from_le_bytes(value.try_into().unwrap()).into()).collect(),
        false => data.chunks(8).map(|value| f64::from_le_bytes(value.try_into().unwrap())).collect(),
    };
    assert_eq!(values.len(), shape.iter().product::<usize>());
    values
}

#[test]
fn a_capture_is_saved_by_shot_and_an_interrupted_one_keeps_those_that_finished() {
    let (folder, keys) = (new_folder(), [CAPTURE, "shots_per_batch=2", "duration=2e-6"]);
    let more = ["output={ snapshots = 2, shot = 3, traces = ['npz', 'mat', 'segy'] }"];
    let whole = folder.run(BLOCK, &[&keys[..], &more].concat());
    let steps = whole.number("steps") as usize;
    let shots = shoot(BLOCK, &keys, &[0, 1, 2, 3, 4], &single());
    let expected = shots.iter().flat_map(|shot| &shot.columns).flat_map(|trace| &trace.values);
    let expected: Vec<f64> = expected.map(|&value| (value as f32).into()).collect();
    assert!(npy(&whole, "traces.npy", &[5, 5, steps]) == expected);
    assert_eq!(npy(&whole, "time.npy", &[steps]), shots[0].times);
    assert_eq!(whole.column("shots.csv", "x"), [-2e-3, -1e-3, 0.0, 1e-3, 2e-3]);
    assert_eq!(whole.results()["receivers"][4], "element5");
    whole.assert_wrote(&[
        "b_scan.png",
        "spectrum.png",
        "envelope.png",
        "animation.gif",
        "traces.npz",
        "traces.mat",
    ]);
    let section = fieldsmith_formats::segy::read(&whole.folder.join("traces.sgy")).unwrap();
    assert!(section.traces == 25 && section.values == expected);

    // At the second batch of shots.
    let observer = Impatient::after(1, |_, done, total| 3 * done > total);
    let error = folder.try_run(BLOCK, &keys, &observer.watching(single())).unwrap_err();
    assert_eq!(error.exit_code(), 130);
    let stopped = Run::stopped_by(&error);
    assert!(npy(&stopped, "traces.npy", &[2, 5, steps]) == expected[..10 * steps]);
}

#[test]
fn a_sector_scan_puts_a_hole_in_its_place() {
    let array = "array={ position = [0, 0], elements = 12, pitch = 0.75e-3, apodisation = 'hamming', focal_distance = 9e-3 }";
    let sector = "array.sector={ from = '6 deg', to = '30 deg', step = '3 deg' }";
    let folder = new_folder();
    let run = folder.run(BLOCK, &[array, sector]);
    let [x, z] = [0, 1].map(|axis| run.results()["sector"]["peak"][axis].as_f64().unwrap());
    // The nearest point of the hole. Beams are 0.5 mm apart there, and a wavelength is 3 mm.
    assert_within("distance", (x - 2.84e-3).hypot(z - 8.53e-3), 0.6e-3);
    run.assert_wrote(&["sector_scan.png"]);
}

#[test]
fn a_gate_follows_a_hole_along_a_scan_on_a_wedge_and_the_filled_case_runs_again() {
    let keys = [
        "probes=[{ position = [-7e-3, 0], width = 4e-3, wedge = { refracted_angle = '45 deg', height = 2.5e-3 } }]",
        "scan={ step = [1e-3, 0], shots = 3 }",
        "grid={ x = [-13e-3, 7e-3], z = [0, 10e-3], spacing = 1.25e-4 }",
        "signal.frequency=1.5e6",
        "duration=12.5e-6",
        "gates=[{ name = 'hole', window = [9e-6, 12.5e-6] }]",
    ];
    let folder = new_folder();
    let first = folder.run(BLOCK, &keys);
    let in_wedge = 2.5e-3 / f64::asin(0.5_f64.sqrt() * 2730.0 / 3230.0).cos() / 2730.0;
    for (shot, flight) in first.column("gates.csv", "hole_time_of_flight").into_iter().enumerate() {
        let path = (19e-3 - shot as f64 * 1e-3) * 0.5_f64.sqrt() - 0.5e-3;
        // At 17 cells a wavelength the envelope of a shear pulse lags by 2 to 3 % of its 7 us in the steel.
        assert_within("time of flight", (flight - 2.0 * (in_wedge + path / 3230.0)).abs(), 0.22e-6);
    }
    assert!(folder.run_again(&first).bytes("traces.npy") == first.bytes("traces.npy"));
}

#[test]
fn a_ring_times_the_chords_between_its_elements() {
    const TANK: &str = r#"
        duration = "9 us"
        signal.frequency = "1 MHz"
        grid = { x = ["-5 mm", "5 mm"], z = ["-5 mm", "5 mm"], spacing = "0.07 mm" }
        geometry.background = "water"
        array = { position = [0, 0], elements = 6, radius = "4 mm", element_width = "0.3 mm", capture = "full_matrix" }
    "#;
    let folder = new_folder();
    let run = folder.run(TANK, &[]);
    let flights = npy(&run, "sinogram.npy", &[6, 6]);
    let error =
        |pair: usize| flights[pair] - 8e-3 * ((pair / 6).abs_diff(pair % 6) as f64 * PI / 6.0).sin() / 1480.0;
    // At 21 cells a wavelength the envelope of so short a pulse lags by up to 1.5 % of 5.4 us.
    assert_within(
        "time of flight",
        peak(&Vec::from_iter((0..36).filter(|pair| pair % 7 != 0).map(error))),
        8e-8,
    );
}

#[test]
fn a_gate_gives_the_height_and_the_times_of_an_echo() {
    let folder = new_folder();
    let keys = [
        "gates=[{ window = [2.5e-6, 9e-6] }]",
        "duration=6e-6",
        "signal={ shape = 'gaussian_burst', frequency = 3e6 }",
    ];
    let run = folder.run(WALL, &[&keys[..], &["grid.spacing=2.5e-5"]].concat());
    // The burst peaks after 4 periods, and is at half its height one before. Dispersion delays it by 0.05 %.
    let peak_time = 4.0 / 3e6 + ECHO_TIME;
    let expected = [
        ("amplitude", 2.0),
        ("time", peak_time),
        ("time_of_flight", ECHO_TIME),
        ("arrival_time", peak_time - 1.0 / 3e6),
    ];
    for (key, expected) in expected {
        let found = run.results()["gates"]["gate1"][key][0][0].as_f64().unwrap();
        assert_within(key, (found / expected - 1.0).abs(), 1e-3);
        assert_eq!(run.column("gates.csv", &format!("gate1_{key}")), [found]);
    }
}

#[test]
fn a_second_grid_shows_three_quarters_of_the_error() {
    let folder = new_folder();
    let run = folder.run(WALL, &["comparison={}", "grid.spacing=1e-4"]);
    let [times, values] = ["time", "probe1"].map(|name| run.column("traces.csv", name));
    let error = misfit(&values, &Vec::from_iter(times.into_iter().map(wall_trace)));
    let difference = run.results()["comparison"]["difference"][0][0].as_f64().unwrap();
    // Halving the cells of a scheme of second order leaves a quarter; the next order is a few per cent of that.
    assert_within("share", (difference / error - 0.75).abs(), 0.02);
}

#[test]
fn the_filled_case_of_a_lossy_comparison_repeats_it() {
    let folder = new_folder();
    let lossy = "materials.steel={ density = 7850, vp = 5900, vs = 3230, qp = 5, qs = 5 }";
    let first = folder.run(WALL, &["comparison={}", "grid.spacing=1e-4", lossy]);
    assert_eq!(folder.run_again(&first).text("comparison.csv"), first.text("comparison.csv"));
}

#[test]
fn a_lower_sample_rate_keeps_the_pulse_and_drops_what_would_alias() {
    let folder = new_folder();
    let whine = "{ shape = 'gaussian_burst', frequency = 13e6, cycles = 4, amplitude = 1e8 }";
    let source =
        format!("sources=[{{ kind = 'pressure', position = [0, 0], width = 4e-4, signal = {whine} }}]");
    let run =
        folder.run(WALL, &["output.sample_rate=15 MHz", &source, "grid.spacing=2.5e-5", "duration=6e-6"]);
    let [times, values] = ["time", "probe1"].map(|name| run.column("traces.csv", name));
    assert!(times.len() == 91 && times[0] == 0.0 && (times[90] - 6e-6).abs() < 1e-15);
    // The whine is as strong as the pulse, and would fold to 2 MHz. Dispersion leaves 0.2 %.
    assert_within(
        "misfit",
        misfit(&values[..75], &Vec::from_iter(times[..75].iter().copied().map(wall_trace))),
        5e-3,
    );
}
