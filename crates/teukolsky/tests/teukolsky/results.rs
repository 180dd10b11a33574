//! The files, and the signs and factors that no table of fluxes would notice.

use std::f64::consts::PI;

use fieldsmith_kernel::{Complex, DoubleDouble, Precision};
use fieldsmith_study::testing::Impatient;
use fieldsmith_teukolsky::verify;

use crate::{Score, context, new_folder, table, written};

const CIRCLE: &str = "spin = 0\nm = 2\nduration = 700\norbit.p = 10\ngrid = { intervals = 255, l_max = 2 }";

#[test]
fn a_circular_orbit_has_the_strain_and_polarisations_of_the_quadrupole_formula() {
    let (folder, mut score) = (new_folder(), Score::default());
    let outcome = folder.run(CIRCLE, &["observer.theta='60 deg'"]);
    let (strain, seen) = (written(&outcome, "strain.csv"), written(&outcome, "polarisations.csv"));
    let [h22, last] = [&strain, &seen].map(|rows| rows.last().unwrap());

    // The post-Newtonian series of a test mass (Blanchet 2014), in v² = 1/p. It leaves out v⁵ = 0.003 times about 16.
    let (v, frequency) = (0.1f64.sqrt(), 10f64.powf(-1.5));
    let series = 1.0 - 107.0 / 42.0 * v.powi(2) + 2.0 * PI * v.powi(3) - 2173.0 / 1512.0 * v.powi(4);
    let found = h22.complex("re", "im") / (-8.0 * (PI / 5.0).sqrt() / 10.0 * series);
    score.add("size of h22", found.abs() - 1.0, 0.05);
    // The wave left the particle less than a radian of phase from where it is at the same T. A wrong sign would be π.
    score.add("phase of h22", (found * Complex::cis(2.0 * frequency * 700.0)).arg(), 1.0);

    let (plus, cross) = ((1.0 + 0.25) / 2.0, 0.5);
    let wave = h22.complex("re", "im") * (5.0 / (4.0 * PI)).sqrt();
    score.add("h+", last.number("plus") - plus * wave.re, 1e-14);
    score.add("h×", last.number("cross") + cross * wave.im, 1e-14);

    // 51 nodes lie outside the orbit. Totals are twice the rows of the reference.
    let flux = &outcome.summary["results"]["cases"][0]["flux"];
    score.add("flux", flux["energy"].as_f64().unwrap() / (2.0 * 2.684397739551e-5) - 1.0, 1e-5);
    score.add(
        "horizon flux",
        flux["horizon_energy"].as_f64().unwrap() / (2.0 * 5.654138734537e-9) - 1.0,
        1e-5,
    );
    score.finish();
}

#[test]
fn a_slightly_inclined_orbit_has_the_polarisations_of_an_equatorial_one() {
    let folder = new_folder();
    let coarse =
        ["duration=2400", "m=[1, 2]", "orbit.p=7", "grid={intervals=63, l_max=3}", "observer.phi='1 rad'"];
    let [flat, tilted] = ["orbit.x=1", "orbit.x=0.999999999999"]
        .map(|tilt| written(&folder.run(CIRCLE, &[&coarse[..], &[tilt]].concat()), "polarisations.csv"));
    let errors = flat
        .iter()
        .zip(&tilted)
        .map(|(a, b)| (a.complex("plus", "cross") - b.complex("plus", "cross")).abs());
    let mut score = Score::default();
    // One mirrors m and divides by ω²; the other evolves −m and integrates twice. The strain is about 0.4.
    score.add("polarisations", errors.fold(0.0, f64::max), 1e-4);
    score.finish();
}

#[test]
fn files_hold_thirty_digits_and_the_filled_case_runs_again() {
    let folder = new_folder();
    let first = folder.try_run(verify::DIGITS, &[], &context(Precision::Dd)).unwrap();
    let exact = table(include_str!("../../reference/dd_digits.csv")).remove(0);
    let found = written(&first, "psi.csv").remove(10);
    let [found, exact] =
        [found.text("re"), exact.text("re_psi")].map(|text| text.parse::<DoubleDouble>().unwrap());
    assert!((found / exact - 1.0).abs() < 1e-28, "{found}");

    for (precision, first) in
        [(Precision::Dd, first), (Precision::F64, folder.run(CIRCLE, &["duration=10.3"]))]
    {
        let filled = first.text("case.toml");
        let again = folder.try_run(&filled, &[], &context(precision)).unwrap();
        assert!(first.text("psi.csv") == again.text("psi.csv"), "{filled}");
    }
}

#[test]
fn coarse_grids_and_short_spans_warn_with_their_numbers() {
    let assignments = ["orbit.e=0.3", "grid.intervals=[100, 400]", "duration=5"];
    let warnings = new_folder().run(CIRCLE, &assignments).warnings();
    for words in [
        "13 nodes lie between the particle and null infinity, and 50",
        "in case 0",
        "too short",
        "a span of 3",
    ] {
        assert!(warnings.contains(words), "{warnings}");
    }
}

#[test]
fn an_interrupted_run_keeps_its_waves_and_a_growing_one_fails() {
    let (folder, observer) = (new_folder(), Impatient::after(3, |task, _, _| task == "evolving"));
    let mut hurried = observer.watching(context(Precision::F64));
    // Reports then follow each launch. By default they come by the clock, and a fast machine finishes before the third.
    hurried.checkpoint_interval = Some(std::time::Duration::ZERO);
    let error = folder.try_run(CIRCLE, &[], &hurried).unwrap_err();
    assert!(error.exit_code() == 130 && error.folder().unwrap().join("psi.csv").exists());

    let unresolved = "spin = 0.9999\npulse.l = 20\nduration = 2000\ngrid = { intervals = 16, l_max = 20 }";
    let error = folder.try_run(unresolved, &[], &context(Precision::F64)).unwrap_err();
    assert!(error.exit_code() == 1 && error.to_string().contains("diverged"), "{error}");
}
