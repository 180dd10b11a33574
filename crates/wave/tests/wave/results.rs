//! The examples, and what a run leaves in its folder.

use fieldsmith_study::Solver;
use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::Wave;
use fieldsmith_wave::verify::misfit;

use crate::{case, new_folder, peak, ricker, single, warnings};

fn example(name: &str) -> &'static str {
    Wave.examples().iter().find(|example| example.name == name).unwrap().text
}

#[test]
fn examples_are_valid_and_draw_no_warning() {
    for example in Wave.examples() {
        // At full size the speed cases need gigabytes, and they are too coarse at any size.
        let is_large = example.name.starts_with("large");
        let found = warnings(example.text, if is_large { &["grid.spacing=4e-4"] } else { &[] });
        assert!(is_large || found.is_empty(), "{}: {found}", example.name);
    }
}

#[test]
fn pulse_echo_finds_the_hole_and_its_filled_case_runs_again_to_the_same_bits() {
    let folder = new_folder();
    let first = folder.run(example("pulse_echo"), &["grid.spacing=1e-4", "output.snapshots=5"]);
    let echoes = &first.rows.iter().find(|row| row.label == "Echoes at probe").unwrap().value;
    assert!(echoes.starts_with("6.5") && echoes.contains(", 10.9 µs"), "{echoes}");
    assert_eq!(first.results()["cells"], (400 + 2 * 12) * (300 + 1));
    first.assert_wrote(&[
        "a_scan.png",
        "animation.gif",
        "setup.png",
        "report.html",
        "snapshots.pvd",
        "snapshots/0005.vti",
    ]);

    let table = first.text("traces.csv");
    assert!(table.starts_with("time,probe\n"));
    let rows: Vec<(f64, f64)> =
        first.table("traces.csv", "time,probe").iter().map(|row| (row[0], row[1])).collect();
    assert_eq!(first.results()["steps"], rows.len());
    for (depth, window) in [(17e-3, 5e-6..9e-6), (30e-3, 9e-6..13e-6)] {
        let inside = rows.iter().filter(|(time, _)| window.contains(time));
        let (time, _) = inside.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap();
        // Diffraction turns the phase, which moves the largest lobe by up to a quarter of a period.
        assert_within("echo time", (time - 0.75e-6 - 2.0 * depth / 5900.0).abs(), 0.125e-6);
    }

    assert_eq!(folder.run_again(&first).text("traces.csv"), table);
}

#[test]
fn automatic_spacing_keeps_walls_and_notches_exact() {
    let spacing =
        fieldsmith_wave::Simulation::new(&case(example("plate_waves"), &[]), &single()).unwrap().spacing();
    for length in [3e-3, 1.5e-3, 1e-3, 50e-3] {
        assert_within("fraction of a cell", (length / spacing - (length / spacing).round()).abs(), 1e-9);
    }
}

/// The one array of a VTI file.
fn read_vti(bytes: &[u8]) -> Vec<f64> {
    let data = &bytes[bytes.windows(2).position(|pair| pair == b"\n_").unwrap() + 2..];
    let size = u64::from_le_bytes(data[..8].try_into().unwrap()) as usize;
    data[8..8 + size].chunks(4).map(|word| f32::from_le_bytes(word.try_into().unwrap()).into()).collect()
}

#[test]
fn volumes_and_slices_hold_the_field_in_si_units() {
    // Water, with a wave of 1 Pa along y. The last snapshot comes at step 500, or 3.5 us.
    const DUCT: &str = r#"
        solver = "wave"
        duration = "3.495 us"
        signal = { frequency = "0.5 MHz", amplitude = 2960 }
        time_step = "7 ns"
        grid = { x = [0, "0.12 mm"], y = [0, "2.4 mm"], z = [0, "0.18 mm"], spacing = "0.02 mm" }
        geometry.background = "water"
        boundaries = { default = "periodic", y_min = "absorbing", y_max = "absorbing" }
        sources = [{ kind = "explosion_plane", normal = "y", position = [0, 0, 0] }]
    "#;
    let (velocity, slice) = (1.0 / 1.48e6, "slice = { normal = 'x', position = 0 }, volume = false");
    for (keys, [columns, rows, planes], unit, time) in [
        ("field = 'pressure', stride = 3".to_owned(), [2, 40, 3], 1.0, 3.5e-6),
        (format!("field = 'vy', stride = 1, {slice}"), [1, 120, 9], velocity, 3.4965e-6),
    ] {
        let folder = new_folder();
        let run = folder.run(DUCT, &[&format!("output={{ snapshots = 2, {keys} }}")]);
        let y = |at: usize| ((at / columns % rows) as f64 + 0.5) * 2.4e-3 / rows as f64;
        let exact: Vec<f64> =
            (0..columns * rows * planes).map(|at| unit * ricker(5e5, time - y(at) / 1480.0)).collect();
        assert!(peak(&exact) > 0.9 * unit);
        // At 148 cells to a wavelength, errors of second order are a few times (pi / 148)².
        // Velocity jumps at the source, so the cells that touch it are left out.
        let clear_of_source = |values: Vec<f64>| -> Vec<f64> {
            values.into_iter().enumerate().filter(|&(at, _)| y(at) > 2e-5).map(|(_, value)| value).collect()
        };
        let saved = read_vti(&run.bytes("snapshots/0002.vti"));
        assert_within(&keys, misfit(&clear_of_source(saved), &clear_of_source(exact)), 2e-3);
    }
}
