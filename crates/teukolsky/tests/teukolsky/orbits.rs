//! Particles, against frequency-domain answers and 45-digit arithmetic.

use fieldsmith_device::testing;
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::Run;
use fieldsmith_study::{Context, Silent};
use fieldsmith_teukolsky::verify;

use crate::{Row, Score, context, new_folder, table, written};

fn orbits() -> Vec<Row> {
    table(include_str!("../../reference/orbits.csv"))
}

fn case_of(orbit: &Row) -> String {
    let [a, p, e, x] = ["a", "p", "e", "x"].map(|column| orbit.text(column));
    format!("spin = {a}\norbit = {{ p = {p}, e = {e}, x = {x} }}\noutput.polarisations = false")
}

fn rows_of(name: &str, text: &str) -> Vec<Row> {
    table(text).into_iter().filter(|row| row.text("case") == name).collect()
}

#[test]
fn every_orbit_has_its_constants_and_frequencies() {
    let list = |column: &str| orbits().iter().map(|orbit| orbit.number(column)).collect::<Vec<_>>();
    let [a, p, e, x] = ["a", "p", "e", "x"].map(list);
    let text = format!("spin = {a:?}\norbit = {{ p = {p:?}, e = {e:?}, x = {x:?} }}\nm = 2\nduration = 0.1");
    let (summary, mut score) = (new_folder().run(&text, &[]).summary, Score::default());
    let keys = ["energy", "angular_momentum", "carter_constant", "omega_r", "omega_theta", "omega_phi"];
    for (case, orbit) in orbits().iter().enumerate() {
        let found = &summary["results"]["cases"][case]["orbit"];
        for (key, column) in keys.into_iter().zip(["E", "Lz", "Q", "Omega_r", "Omega_theta", "Omega_phi"]) {
            let error = found[key].as_f64().unwrap() - orbit.number(column);
            score.add(format!("{} {column}", orbit.text("case")), error, 1e-10);
        }
    }
    score.finish();
}

#[test]
fn the_innermost_stable_orbit_has_its_published_flux() {
    let text = "spin = 0\norbit.p = 6\nm = 2\nduration = 700\ngrid = { l_max = 2, intervals = 159 }";
    let outcome = new_folder().run(text, &[]);
    let (case, mut score) = (&outcome.summary["results"]["cases"][0], Score::default());
    score.add("frequency", case["orbit"]["omega_phi"].as_f64().unwrap() * 6f64.powf(1.5) - 1.0, 1e-12);
    // l = m = 2 with its mirror image (Fujita and Tagoshi 2004), to the accuracy of so coarse a grid.
    score.add("flux", case["flux"]["energy"].as_f64().unwrap() / 7.3475639e-4 - 1.0, 1e-4);
    score.finish();
    assert!(outcome.summary["warnings"].to_string().contains("the highest harmonic still matters"));
}

#[test]
fn the_source_keeps_thirty_digits() {
    let mut score = Score::default();
    for (precision, tolerance) in [(Precision::F64, 1e-12), (Precision::Dd, 1e-28)] {
        let error = verify::source_digits(&context(precision)).unwrap();
        score.add(format!("source in {precision}"), error, tolerance);
    }
    score.finish();
}

#[test]
#[ignore = "compiles six kernels for each device"]
fn every_device_passes_verify() {
    use fieldsmith_study::Solver;
    let mut score = Score::default();
    for device in testing::devices() {
        let context = Context::new(&device, Precision::Dd, &Silent);
        for check in fieldsmith_teukolsky::Teukolsky.verify(&context).unwrap() {
            score.add(format!("{}: {}", device.info().backend, check.name), check.error, check.limit);
        }
    }
    score.finish();
}

fn is_circular(name: &str) -> bool {
    name.starts_with("circ")
}

fn compare_waveforms(name: &str, outcome: &Run, is_wanted: impl Fn(&Row) -> bool, score: &mut Score) {
    let mut psi = written(outcome, "psi.csv");
    psi.retain(|row| (500.0..=600.0).contains(&row.number("time")));
    let mut samples = rows_of(name, include_str!("../../reference/psi4_samples.csv"));
    samples.retain(is_wanted);
    for series in samples.chunk_by(|a, b| a.agrees(b, &["l", "m"])) {
        let (mut error, mut size) = (0.0, 0.0);
        for sample in series {
            let is_same =
                |row: &&Row| row.agrees(sample, &["l", "m"]) && row.number("time") == sample.number("T");
            let (found, exact) = (psi.iter().find(is_same).unwrap(), sample.complex("re_psi", "im_psi"));
            (error, size) = ((found.complex("re", "im") - exact).abs().max(error), exact.abs().max(size));
        }
        let what = format!("{name} waveform l = {}, m = {}", series[0].text("l"), series[0].text("m"));
        score.add(what, error / size, if is_circular(name) { 1e-4 } else { 3e-4 });
    }
}

fn compare_fluxes(name: &str, outcome: &Run, score: &mut Score) {
    let (found, tolerance) = (written(outcome, "fluxes.csv"), if is_circular(name) { 1e-6 } else { 1e-4 });
    let multipoles = rows_of(name, include_str!("../../reference/flux_lm.csv"));
    for total in rows_of(name, include_str!("../../reference/flux_m.csv")) {
        let is_summed =
            |row: &&Row| row.agrees(&total, &["m"]) && row.number("l") <= total.number("l_sum_max");
        for (column, exact) in [("energy", "Edot_scri"), ("angular_momentum", "Ldot_scri")] {
            let sum: f64 = found.iter().filter(is_summed).map(|row| row.number(column)).sum();
            let error = if total.number(exact) == 0.0 { sum } else { sum / total.number(exact) - 1.0 };
            score.add(format!("{name} {column} m = {}", total.text("m")), error, tolerance);
        }
        let mut columns = vec![("energy", "Edot_scri"), ("angular_momentum", "Ldot_scri")];
        if is_circular(name) {
            columns.push(("spheroidal_energy", "Edot_scri_spheroidal"));
            columns.push(("spheroidal_horizon_energy", "Edot_horizon_spheroidal"));
        }
        for (column, exact) in columns {
            let rows = || multipoles.iter().filter(|row| row.agrees(&total, &["m"]));
            let floor = 1e-6 * rows().map(|row| row.number(exact).abs()).sum::<f64>();
            for row in rows().filter(|row| row.number(exact).abs() > floor) {
                let value = found.iter().find(|found| found.agrees(row, &["l", "m"])).unwrap().number(column);
                let what = format!("{name} {column} l = {}, m = {}", row.text("l"), row.text("m"));
                score.add(what, value / row.number(exact) - 1.0, tolerance);
            }
        }
    }
}

#[test]
fn a_generic_orbit_has_its_waveform() {
    let (folder, orbit, mut score) = (new_folder(), orbits().pop().unwrap(), Score::default());
    let outcome = folder.run(&case_of(&orbit), &["m=2", "duration=600", "grid={intervals=159, l_max=8}"]);
    compare_waveforms(
        "generic",
        &outcome,
        |row| row.number("l") == 2.0 && row.number("m") == 2.0,
        &mut score,
    );
    score.finish();
}

/// Every row of one orbit. Only the modes are given: the grid and the duration are the defaults.
fn all_tables(name: &str) {
    let orbit = orbits().into_iter().find(|orbit| orbit.text("case") == name).unwrap();
    let tables =
        [include_str!("../../reference/flux_m.csv"), include_str!("../../reference/psi4_samples.csv")];
    let mut orders: Vec<i32> =
        tables.iter().flat_map(|text| rows_of(name, text)).map(|row| row.number("m") as i32).collect();
    orders.sort_unstable();
    orders.dedup();
    let (folder, mut score) = (new_folder(), Score::default());
    let outcome = folder.run(&case_of(&orbit), &[&format!("m={orders:?}")]);
    outcome.rows.iter().for_each(|row| println!("{name} {}: {}", row.label, row.value));
    compare_waveforms(name, &outcome, |_| true, &mut score);
    compare_fluxes(name, &outcome, &mut score);
    score.finish();
    assert_eq!(outcome.summary["warnings"], serde_json::json!([]));
}

macro_rules! reference_orbits {
    ($($name:ident),*) => {$(
        #[test]
        #[ignore = "takes minutes on one core"]
        fn $name() {
            all_tables(stringify!($name));
        }
    )*};
}

reference_orbits!(circ_schw, circ_pro, circ_retro, circ_fast, ecc, ecc_retro, incl, generic);
