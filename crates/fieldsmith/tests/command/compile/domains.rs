//! Where a value is real, and where complex. The expected values are SymPy's.

use std::f64::consts::FRAC_PI_2;

use crate::Workspace;

/// A formula, with one part if its output is real and two if it is complex.
type Case<'a> = (&'a str, &'a [f64]);

/// Evaluates the cases as the outputs of one file, at x = -4, y = 0 and z = 0.
#[track_caller]
fn assert_values(cases: &[Case], precision: &str) {
    let mut formulas = "input real x, y\ninput complex z\n".to_owned();
    for (number, (formula, parts)) in cases.iter().enumerate() {
        let domain = if parts.len() == 1 { "real" } else { "complex" };
        formulas += &format!("output {domain} f{number}\nf{number} = {formula}\n");
    }
    let workspace = Workspace::with_formulas(&formulas, "x,y,z.re,z.im\n-4,0,0,0");
    let printed = workspace.evaluate("cpu", precision).succeeds().stdout;
    let mut fields = printed.lines().nth(1).unwrap().split(',');
    for &(formula, parts) in cases {
        let found: Vec<f64> = fields.by_ref().take(parts.len()).map(|field| field.parse().unwrap()).collect();
        // A few roundings of numbers near 1.
        let agrees = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-14 || a.is_nan() && b.is_nan();
        assert!(found.len() == parts.len() && found.iter().zip(parts).all(agrees), "{formula} is {found:?}");
    }
}

#[test]
fn an_output_does_not_depend_on_the_others() {
    let cases: [Case; 9] = [
        ("Piecewise((sqrt(x), x > 0), (0, True))", &[0.0]),
        ("sqrt(x)", &[f64::NAN]),
        ("I*sqrt(x)", &[-2.0, 0.0]),
        ("Piecewise((1, re(sqrt(x)) >= 0), (2, True))", &[1.0]),
        ("abs(sqrt(x))", &[2.0]),
        ("sign(sqrt(x))", &[0.0, 1.0]),
        ("sign(log(-x/8))", &[-1.0]),
        ("csgn(sqrt(x))", &[1.0]),
        ("re(Max(sqrt(x), 1) + I)", &[f64::NAN]),
    ];
    assert_values(&cases, "f64");
    cases.into_iter().for_each(|case| assert_values(&[case], "f64"));
}

#[test]
fn derivatives_follow_the_branch_of_their_function() {
    let slope = 1.0 / 15.0_f64.sqrt();
    let cases: [Case; 5] = [
        ("diff(acosh(x), x)", &[-slope, 0.0]),
        ("diff(acosh(z - 4), z)", &[-slope, 0.0]),
        ("diff(acosh(-x), x)", &[-slope]),
        ("diff(Max(sqrt(-x), 1), x)", &[-0.25, 0.0]),
        ("diff(Piecewise((x^2, abs(log(x)) > 1), (0, True)), x)", &[-8.0]),
    ];
    assert_values(&cases, "f64");
}

#[test]
fn a_condition_counts_as_a_number_in_any_function() {
    let formulas = [
        "abs(y > x)",
        "sqrt(y > x)",
        "cos(x > y)",
        "re(y > x)",
        "sign(y > x)",
        "Heaviside(y > x)",
        "Max(y > x, x)",
        "(y >= x)^(1/2)",
        "1 + diff(y <= x, x)",
    ];
    // Each is alone in its file, so that no other has converted the condition before.
    formulas.into_iter().for_each(|formula| assert_values(&[(formula, &[1.0])], "f64"));
}

#[test]
fn inverse_cotangents_have_values_at_zero() {
    let cases: [Case; 10] = [
        ("acot(y)", &[FRAC_PI_2]),
        ("acot(0)", &[FRAC_PI_2]),
        ("acot(z)", &[FRAC_PI_2, 0.0]),
        ("acot(x)", &[(-0.25_f64).atan()]),
        ("diff(acot(y), y)", &[-1.0]),
        ("acoth(y)", &[0.0, FRAC_PI_2]),
        ("acoth(0)", &[0.0, FRAC_PI_2]),
        ("acoth(z)", &[0.0, FRAC_PI_2]),
        ("acoth(x)", &[(-0.25_f64).atanh()]),
        ("diff(acoth(z), z)", &[1.0, 0.0]),
    ];
    ["f64", "dd"].into_iter().for_each(|precision| assert_values(&cases, precision));
}

#[test]
fn maple_s_bases_and_floats_are_read() {
    assert_values(&[("log[10](-25*x)", &[2.0]), ("log[4](x^2)", &[2.0]), ("Float(15, -1)", &[1.5])], "f64");
}
