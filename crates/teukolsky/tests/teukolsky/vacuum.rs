//! Pulses: thirty digits, ringdown and tails.

use fieldsmith_device::testing;
use fieldsmith_kernel::{Complex, Precision};
use fieldsmith_study::{Context, Silent};
use fieldsmith_teukolsky::verify;

use crate::{Row, Score, context, new_folder, table, written};

#[test]
fn eighty_steps_keep_thirty_digits_on_every_device() {
    let mut score = Score::default();
    for device in testing::devices() {
        for (precision, tolerance) in [(Precision::F64, 1e-12), (Precision::Dd, 1e-28)] {
            let error = verify::digits(&Context::new(&device, precision, &Silent)).unwrap();
            score.add(format!("digits in {precision} on {}", device.info().backend), error, tolerance);
        }
    }
    score.finish();
}

/// With the default grid and step. Each batch holds the spins of one s, l and m.
fn ringdown(is_wanted: impl Fn(&Row) -> bool) {
    let (folder, mut score) = (new_folder(), Score::default());
    let mut rows = table(include_str!("../../reference/qnm.csv"));
    rows.retain(is_wanted);
    for rows in rows.chunk_by(|a, b| a.agrees(b, &["s", "l", "m"])) {
        let [s, l, m] = ["s", "l", "m"].map(|column| rows[0].number(column));
        let mut spins: Vec<f64> = rows.iter().map(|row| row.number("a")).collect();
        spins.sort_by(f64::total_cmp);
        spins.dedup();
        let text = format!("spin = {spins:?}\nspin_weight = {s}\nm = {m}\npulse.l = {l}\nringdown.from = 50");
        let summary = folder.run(&text, &[]).summary;
        for row in rows {
            let case = spins.iter().position(|&spin| spin == row.number("a")).unwrap();
            let exact = row.complex("re_omega", "im_omega");
            let errors =
                summary["results"]["cases"][case]["ringdown"].as_array().unwrap().iter().map(|mode| {
                    let found = Complex::new("omega_re", "omega_im").map(|key| mode[key].as_f64().unwrap());
                    (found - exact).abs() / exact.abs()
                });
            let is_overtone = row.number("n") > 0.0;
            // Where the waves turn with the hole, only its mirror image or first overtone can outdo the fundamental.
            let error =
                errors.take(if is_overtone || l != m { usize::MAX } else { 2 }).fold(f64::INFINITY, f64::min);
            let name = format!("s = {s}, a = {}, l = {l}, m = {m}, n = {}", row.text("a"), row.text("n"));
            score.add(name, error, if is_overtone { 1e-3 } else { 1e-5 });
        }
    }
    score.finish();
}

#[test]
fn each_spin_weight_rings_at_its_frequencies() {
    ringdown(|row| {
        let [s, a, l, m] = ["s", "a", "l", "m"].map(|column| row.number(column));
        a == 0.0 && l == m || [s, a, l, m] == [-2.0, 0.7, 2.0, 2.0]
    });
}

#[test]
#[ignore = "takes a minute"]
fn every_quasinormal_frequency_holds() {
    ringdown(|_| true);
}

fn tail_case(row: &Row, intervals: f64) -> String {
    let [s, a, l, m, l_max] = ["s", "a", "l", "m", "lmax"].map(|column| row.number(column));
    format!(
        "spin = {a}\nspin_weight = {s}\nm = {m}\nduration = 602\ntail.from = 598
        pulse = {{ l = {l}, width = 0.025 }}
        grid = {{ intervals = {intervals}, l_max = {l_max} }}"
    )
}

fn tails(precision: Precision, intervals: Option<f64>, is_wanted: impl Fn(&Row) -> bool) {
    let (folder, mut score) = (new_folder(), Score::default());
    for row in table(include_str!("../../reference/tails.csv")).into_iter().filter(is_wanted) {
        let text = tail_case(&row, intervals.unwrap_or(row.number("N")));
        let outcome = folder.try_run(&text, &[], &context(precision)).unwrap();
        let name = ["s", "a", "l", "m"].map(|column| format!("{column} = {}", row.text(column))).join(", ");
        let slope =
            |key: &str| outcome.summary["results"]["cases"][0]["tails"][0][key].as_f64().unwrap_or(f64::NAN);
        score.add(format!("{name}, slope at infinity"), slope("slope") - row.number("slope_scri"), 0.2);
        if !row.text("measured_slope_horizon").is_empty() {
            let error = slope("horizon_slope") - row.number("slope_horizon");
            score.add(format!("{name}, slope on the horizon"), error, 0.4);
        }
        let psi = written(&outcome, "psi.csv").into_iter().find(|psi| psi.number("time") == 600.0).unwrap();
        score.add(format!("{name}, value"), psi.number("re") / row.number("re_psi_scri") - 1.0, 0.03);
    }
    score.finish();
}

#[test]
fn a_scalar_monopole_decays_by_prices_law() {
    tails(Precision::F64, Some(255.0), |row| row.number("l") == 0.0);
}

#[test]
#[ignore = "takes a minute"]
fn every_tail_of_f64_holds() {
    tails(Precision::F64, None, |row| row.number("needs_dd") == 0.0);
}

#[test]
#[ignore = "takes a minute or two"]
fn the_tail_of_l_4_needs_double_double() {
    let needs_dd = |row: &Row| row.number("needs_dd") == 1.0;
    tails(Precision::Dd, Some(800.0), needs_dd);
    let row = table(include_str!("../../reference/tails.csv")).into_iter().find(needs_dd).unwrap();
    let summary = new_folder().run(&tail_case(&row, 800.0), &["tail.from=540"]).summary;
    println!("in f64: {}", summary["results"]["cases"][0]["tails"][0]);
    assert!(summary["warnings"].to_string().contains("no power law"), "{summary}");
}
