//! Formulas that are cut into parts, or become a loop.

use std::path::Path;
use std::process::Command;

use fieldsmith_device::testing::{available, devices};
use fieldsmith_device::{Device, DeviceError};
use fieldsmith_kernel::{Complex, DoubleDouble};

use super::exports::Trial;
use super::{PRECISIONS, TOLERANCE, Table};
use crate::Workspace;

/// Reals, complex numbers and a condition are all kept from first to last.
fn double_series(side: i32) -> Trial {
    let powers = (0..side).flat_map(|a| (0..side).map(move |b| (a, b)));
    let terms: Vec<_> =
        powers.clone().map(|(a, b)| format!("(1/{} + I/{})*z^{a}*x^{b}", a + 2, b + 3)).collect();
    let formulas = format!(
        "input complex z\ninput real x\noutput complex f\noutput real first, half, same\nhalf = 1/2\nsame = x\nfirst = x > 0 ? x^2 : 1\n\
         total = {}\nf = x > 0 ? total : -total",
        terms.join(" + ")
    );
    let row = |[re, im, x]: [DoubleDouble; 3]| {
        let coefficient =
            |a: i32, b: i32| Complex::new(a + 2, b + 3).map(|divisor| DoubleDouble::ONE / f64::from(divisor));
        let terms = powers.clone().map(|(a, b)| coefficient(a, b) * Complex::new(re, im).powi(a) * x.powi(b));
        let total: Complex<DoubleDouble> = terms.sum();
        let (f, first) = if x > 0.0 { (total, x * x) } else { (-total, DoubleDouble::ONE) };
        format!("{re},{im},{x},{},{},{first},0.5,{x}\n", f.re, f.im)
    };
    let rows = [[0.75, 0.125, 0.625], [0.5, -0.5, -0.625]].map(|point| row(point.map(DoubleDouble::from)));
    Trial::new(&formulas, &format!("z.re,z.im,x,f.re,f.im,first,half,same\n{}", rows.concat()), 3)
}

fn assert_works_everywhere(trial: &Trial, (precision, unit): (&str, f64), form: &str) {
    let source = trial.workspace.compile(&["--to", "c", "--precision", precision]).succeeds().stdout;
    assert!(source.contains(form) && source.contains("truths["), "no {form} in {precision}");
    trial.assert_every_language_works((precision, unit));
    let evaluate =
        |device: &Device| trial.workspace.evaluate(device.info().backend, precision).succeeds().stdout;
    let printed: Vec<_> = devices().iter().map(evaluate).collect();
    Table::parse(&printed[0]).assert_near(&trial.expected, TOLERANCE * unit, precision);
    assert!(printed.iter().all(|text| *text == printed[0]), "devices differ: {printed:?}");
}

#[test]
fn a_routine_in_parts_agrees_with_the_host_everywhere() {
    assert_works_everywhere(&double_series(15), PRECISIONS[1], "sheet_part3");
    assert_works_everywhere(&double_series(8), PRECISIONS[2], "sheet_part3");
}

#[test]
fn a_routine_of_steps_agrees_with_the_host_everywhere() {
    let trial = double_series(44);
    PRECISIONS.into_iter().for_each(|precision| assert_works_everywhere(&trial, precision, "sheet_steps"));
}

#[test]
fn a_long_sum_does_not_lose_its_small_terms() {
    // Each is half a unit in the last place of 1, so only the 31 that join it directly are lost.
    let formulas = format!("input real x\noutput real f\n1{}", " - x".repeat(4095));
    let workspace = Workspace::with_formulas(&formulas, &format!("x\n{}", -f64::EPSILON / 2.0));
    let expected = format!("f\n{}\n", 1.0 + 2032.0 * f64::EPSILON);
    assert_eq!(workspace.evaluate("cpu", "f64").succeeds().stdout, expected);
}

#[test]
fn a_horner_form_may_have_thousands_of_brackets() {
    let formulas = format!("input real x\noutput real f\n{}1{}", "1 + x*(".repeat(5000), ")".repeat(5000));
    let counts = Workspace::with_formulas(&formulas, "").compile(&[]).succeeds().stdout;
    assert!(counts.contains("5000 additions, 4999 multiplications"), "{counts}");
}

#[test]
#[ignore = "runs a benchmark from empty caches"]
fn four_thousand_terms_agree_with_mpmath() {
    let imports = Command::new("python3").args(["-c", "import mpmath, numpy"]).output();
    let missing = DeviceError::Unavailable("`python3` must have mpmath and NumPy".to_owned());
    if available("python", imports.ok().filter(|output| output.status.success()).ok_or(missing)).is_none() {
        return;
    }
    let (workspace, script) = (Workspace::new(), "../../benches/formulas_mpmath.py");
    for device in devices() {
        let mut command = Command::new("python3");
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(script)).arg("--keep").arg(workspace.path(""));
        command.args([
            "--rows",
            "2",
            "--fieldsmith",
            env!("CARGO_BIN_EXE_fieldsmith"),
            "--device",
            device.info().backend,
        ]);
        assert!(command.status().unwrap().success(), "{device:?}");
    }
    let trial = Trial::new(&workspace.text("long.txt"), &workspace.text("points.csv"), 7);
    ["f64", "dd"].into_iter().for_each(|precision| trial.assert_builds_with_nvrtc(precision));
}
