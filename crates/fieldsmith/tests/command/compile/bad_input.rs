//! Mistakes in formulas, tables and flags.

use crate::Workspace;

const DECLARATIONS: &str = "input real x, mass\ninput complex z\noutput real f\n";

#[test]
fn a_mistake_in_a_formula_is_shown_at_its_line_and_column() {
    for (formulas, place, cause) in [
        ("f = x + mas", "4:9", "did you mean `mass`?"),
        ("f = x + \\\n  2 x", "5:5", "a product needs its `*`"),
        ("# θ\nf = sin(x", "5:8", "never closed"),
        ("f = x)", "4:6", "closes nothing"),
        ("f = x +", "4:8", "the end of the formula"),
        ("f = BesselJ(0, x)", "4:5", "no function `BesselJ`"),
        ("f = x*z", "4:1", "declared real"),
        ("f = z < 1", "4:7", "cannot be put in order"),
        ("f = erf(z)", "4:5", "takes no complex value"),
        ("f = diff(abs(z), z)", "4:5", "cannot pass through `abs`"),
        ("f = x + 1/0", "4:10", "divides by zero"),
        ("f = 1e999*x", "4:5", "too large"),
        ("f = diff(abs(log(x)), x)", "4:5", "cannot pass through `abs`"),
        ("f = 1e-999*x", "4:5", "too small"),
        ("g = x", "3:13", "`f` has no formula"),
        ("g = x\n-mass", "3:13", "continues the one above"),
        ("x + mass\nf = 2*x", "4:1", "assigned again"),
        ("g=1,5*x", "4:4", "decimals with a point"),
        ("output real g\n1,5*x", "5:2", "decimals with a point"),
        ("f = sin(1,5*x)", "4:5", "decimals with a point"),
        ("f = (1,5*x)", "4:7", "decimals with a point"),
        ("Matrix(2, 2, [x])", "4:7", "should have 4 entries, but has 1"),
        ("Vector(2, [x])", "4:7", "should have 2 entries, but has 1"),
        ("Matrix(2, [[x]])", "4:12", "row should have 2 entries"),
        ("output real g, h\nMatrix([[x, x], [x]])", "5:17", "row should have 2 entries, but has 1"),
        ("x = 1", "4:1", "is an input"),
        ("x\nmass", "5:1", "no output is left"),
        ("input real x", "4:12", "already in use"),
        ("input y", "4:7", "`real` or `complex`"),
        ("u(x) = x^2\nf = u(mass)", "5:5", "other arguments"),
        ("f = x \u{1b}[2J", "4:7", "has no meaning"),
    ] {
        let workspace = Workspace::with_formulas(&format!("{DECLARATIONS}{formulas}"), "");
        let finished = workspace.compile(&["--to", "c"]).exits(2, &[&format!("sheet.txt:{place}\n"), cause]);
        assert!(finished.stdout.is_empty() && !finished.stderr.contains('\u{1b}'));
    }
}

#[test]
fn a_mistake_in_a_very_long_line_gets_a_short_message() {
    let formulas = format!("{DECLARATIONS}f = {}y{}", "x − ".repeat(50_000), " + x".repeat(50_000));
    let finished =
        Workspace::with_formulas(&formulas, "").compile(&[]).exits(2, &["4:200005", "`y` is not defined"]);
    assert!(finished.stderr.len() < 1000, "{}", finished.stderr.len());
}

#[test]
fn what_a_precision_lacks_is_refused() {
    let workspace = Workspace::with_formulas(&format!("{DECLARATIONS}f = erf(x)*1e40"), "");
    workspace.compile(&["--precision", "f32"]).exits(2, &["too large for f32"]);
    workspace.compile(&["--precision", "dd"]).exits(2, &["`erf` does not exist in dd"]);
}

#[test]
fn no_constant_vanishes_in_f32() {
    let tiny = Workspace::with_formulas(&format!("{DECLARATIONS}f = 1e-50*exp(40*x)"), "");
    tiny.compile(&["--precision", "f32"]).exits(2, &["4:5", "too small for f32"]);
    let apart = Workspace::with_formulas("input real x\noutput real f\nf = 1e-30*x*1e-20", "x\n1e30");
    let printed = apart.evaluate("cpu", "f32").succeeds().stdout;
    let found: f64 = printed.lines().nth(1).unwrap().parse().unwrap();
    // Three numbers and two products are rounded.
    assert!((found / 1e-20 - 1.0).abs() < 5.0 * 6e-8, "{found}");
}

#[test]
fn an_undeclared_e_gets_a_warning() {
    let compile = |formulas| Workspace::with_formulas(&format!("{DECLARATIONS}{formulas}"), "").compile(&[]);
    compile("# energy\nf = x*E + E").exits(0, &["warning", "sheet.txt:5:7\n", "`input real E`", "`exp(1)`"]);
    assert_eq!(compile("input real E\nf = x*E").succeeds().stderr, "");
}

#[test]
fn a_routine_is_not_named_as_a_function_of_c() {
    let workspace = Workspace::new();
    for name in ["scalbn", "sinl", "nearbyint", "conj", "cexp", "cexpf", "hypotl", "sqrtl"] {
        let file = format!("{name}.txt");
        std::fs::write(workspace.path(&file), format!("{DECLARATIONS}f = x")).unwrap();
        let source = workspace.fieldsmith(&["compile", &file, "--to", "c"]).succeeds().stdout;
        assert!(source.contains(&format!("void formulas_{name}(")), "{source}");
    }
}

#[test]
fn files_past_the_limits_are_refused() {
    for (formulas, cause) in [
        (String::new(), "empty"),
        ("# nothing".to_owned(), "no output is declared"),
        ((0..5001).map(|number| format!("input real x{number}\n")).collect(), "outputs is 5000"),
        (" ".repeat(17 << 20), "limit of 16 MiB"),
        (format!("{DECLARATIONS}f = {}x", "(".repeat(40_000)), "limit of 30000"),
    ] {
        Workspace::with_formulas(&formulas, "").compile(&[]).exits(2, &[cause]);
    }
}

#[test]
fn a_mistake_in_a_table_is_named_with_its_line() {
    for (table, cause) in [
        ("x,Mass,z.re,z.im\n1,2,3,4", "no header names the column `mass`"),
        ("x,mass,z\n1,2,3", "no header names the column `z.re`"),
        ("x,mass,z.re,z.im,x\n1,2,3,4,5", "`x` names two columns"),
        ("x,mass,z.re,z.im\n1,2,3,4\n1,2,3", "line 3: expected 4 fields"),
        ("x,mass,z.re,z.im\n1,nan,3,4", "line 2, field 2"),
        ("x,mass,z.re,z.im\n0e9,-0.0,1e-40,4", "line 2: `z.re` is too small for f32"),
        ("x,mass,z.re,z.im\n1,1e-400,3,4", "line 2: `mass` is too small for f32"),
        ("x,mass,z.re,z.im\n1,1e39,3,4", "line 2: `mass` is too large for f32"),
    ] {
        Workspace::with_formulas(&format!("{DECLARATIONS}f = x"), table)
            .evaluate("cpu", "f32")
            .exits(2, &[cause]);
    }
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let workspace = Workspace::with_formulas(&format!("{DECLARATIONS}f = x"), "");
    workspace.compile(&["--to", "fortran"]).exits(2, &["cuda, opencl, c or openmp"]);
    workspace.compile(&["--to", "c", "--table", "table.csv"]).exits(2, &["cannot be used with"]);
    workspace.compile(&["--to", "c", "--name", "f(); g"]).exits(2, &["ASCII letters"]);
    workspace.compile(&["--to", "c", "--name", "sin"]).exits(2, &["another meaning"]);
    workspace.fieldsmith(&["compile", "absent.txt"]).exits(2, &["absent.txt"]);
}
