//! The ways in which Maple, SymPy and people write the same formulas.

use std::fs;

use super::Table;
use crate::Workspace;

const DECLARATIONS: &str = "input real x\ninput complex z\noutput complex f, g\n";
const TABLE: &str = "x,z.re,z.im\n2,3,4\n";
/// f = (x + z)² + i/2 and g = 1250 (x + z), in which nothing is rounded.
const EXPECTED: &str = "f.re,f.im,g.re,g.im\n9.0,40.5,6250.0,5000.0\n";

#[test]
fn each_printer_s_text_reads_alike() {
    for formulas in [
        // SymPy: `print`, `Eq`, `cse`, a matrix and `pycode`.
        "(x + z)**2 + I/2\n1250*x + 1250*z",
        "Eq(g, 1250*(x + z))\nEq(f(x, z), (x + z)**2 + Rational(1, 2)*I)",
        "([(x0, x + z)], [x0**2 + I/2, 1250*x0])",
        "Matrix([[(x + z)**2 + I/2], [1250*x + 1250*z]])",
        "f = (x + z)**2 + (1/2)*1j  # a comment\ng = 1250*cmath.sqrt(1)*(x + z)",
        // Maple: `lprint` with broken lines and assumptions, `optimize`, and arrows after a prompt.
        "f := (x~+z)^2\n+1/2*I:\ng := 12\\\n50*x~+.1250e4*z;",
        "t1 = x+z, t2 = t1^2, f = t2+1/2*I, g = 1250*t1",
        "> u := (x, z) -> x+z;\n> f := u(x, z)^2+Complex(0, 1/2); g := diff(625*u(x, z)^2, z);",
        "> f := (x+z\n> )^2+I/2\n> g := 1250*x\n> +1250*z",
        "f := piecewise(x\n> -2, (x+z)^2+I/2)\ng := piecewise(x\n> 2, 0, 1250*(x+z))",
        "Matrix(2, 1, [[(x+z)^2+I/2], [1250*(x+z)]])",
        "Vector[row](2, [(x+z)^2+I/2, 1250*(x+z)])",
        "a[1, 2] := x: a[1,2] := a[1, 2]+z: [a[1,2]^2+I/2, 1250*a[1,2]]",
    ] {
        let workspace = Workspace::with_formulas(&format!("{DECLARATIONS}{formulas}"), TABLE);
        assert_eq!(workspace.evaluate("cpu", "f64").succeeds().stdout, EXPECTED, "{formulas}");
    }
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let declarations = DECLARATIONS.replace("input real", "Input REAL");
    let text = format!("# Été\n{declarations}f = (x + z)^2 + I/2\ng = 12\\\n50*(x + z)\n");
    let utf_16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = text.chars().map(|letter| letter as u8).collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    for bytes in [utf_16, latin_1, windows, text.replace('\n', "\r").into_bytes()] {
        let workspace =
            Workspace::with_formulas("", "\u{feff}A title\r\nz.im;\"x\";z.re\r\n4,0;2;3\r\n;;\r\n");
        fs::write(workspace.path("sheet.txt"), bytes).unwrap();
        assert_eq!(workspace.evaluate("cpu", "f64").succeeds().stdout, EXPECTED);
    }
}

#[test]
fn decimals_of_formulas_and_tables_keep_their_digits() {
    let formulas = "input real x\noutput real f\nf = x + 0.1 + 12345678901234567890123456789/10^29";
    let found = Workspace::with_formulas(formulas, "x\n0.7").evaluate("cpu", "dd").succeeds().stdout;
    // Three numbers and two sums are each rounded to 2⁻¹⁰⁶ or a little more.
    Table::parse(&found).assert_near(&Table::parse("f\n0.92345678901234567890123456789"), 1e-31, "dd");
}
