//! Formulas of cases, and sheets of them.

use std::path::Path;

use fieldsmith_compiler::{Language, RoutineName, export};
use fieldsmith_fuzz::{Fuzzer, Random};
use fieldsmith_kernel::Precision;
use fieldsmith_kernel::formula::sheet::Sheet;
use fieldsmith_kernel::formula::{FormulaError, Scope};
use fieldsmith_study::Diagnostic;

use crate::assert_fit_to_show;

const WORDS: &str = "x z u I E pi oo True 0 1/0 ^ ^1024 ^0.5 ^-1 % ? : < = & ~ not $ -> := ( ) [ ] (x) (0) (-1) (x<0) j \
    diff( Piecewise( piecewise( if( And( log[2]( log[x]( Float( Complex( Re( arg( abs( sqrt( csgn( acot( acoth( asech( \
    erf( floor( Max( Heaviside( copysign( mod( atan2( sinc( Matrix( Vector( Eq( np. ,x ,2 input output real complex";

/// Derivatives may rightly expand up to the limit on operations.
const EXPANSION_BYTES: usize = 1 << 30;

fn assert_points_into(text: &str, error: FormulaError) {
    let span = error.span.unwrap_or_default();
    assert!(text.get(span.clone()).is_some(), "{span:?}");
    assert_fit_to_show(&Diagnostic::error(error.message).render_in_text(
        Path::new("formulas"),
        text,
        span,
        false,
    ));
}

#[test]
fn damaged_formulas_get_a_message() {
    let samples = [
        "-diff(u*diff(u(x, z), x), x) - Derivative(u, (z, 2))\nexp(x) * cos(2*z + 1/2)",
        "Piecewise((0, (x > 0) & ~(z < 0)), (u**(3/2), True))\nx < 0.25 ? 1 : 1d3 % z",
        "piecewise(0 < x <= 1, log(x, 2), Max(u, 0.5f))\n(double) fabs(math.pi*x);",
    ];
    let words = Vec::from_iter(WORDS.split(' '));
    Fuzzer::new("formula", &samples).words(&words).rounds(2000).memory(EXPANSION_BYTES).run(|bytes| {
        let text = String::from_utf8_lossy(bytes);
        let (formula, definition) = text.split_once('\n').unwrap_or((&text, "1"));
        let parsed = Scope::new(&["x", "z"], &[("u", definition)]).and_then(|mut scope| scope.parse(formula));
        let explain = |error: FormulaError| {
            assert_points_into(if error.definition.is_some() { definition } else { formula }, error);
        };
        parsed.map(|formula| formula.evaluate(&[0.3, -0.7])).map_err(explain).is_ok()
    });
}

#[test]
fn damaged_sheets_get_a_message_or_a_routine() {
    let samples = [
        "f := (x~+z)^2\n+1/2*I: # θ\ng := 12\\\n50*x+Float(15, -1)*log[10](x);",
        "([(x0, sqrt(x) + 2j)], [Matrix(2, 1, [[x0**z], [abs(x0)/3]])])",
        "> u := (x, z) -> x+z;\n> f := acosh(u(x, z)); g := diff(atan(x^2), x$2);",
        "a[1, 2] = Max(x, 1), Eq(f, Piecewise((z, x > 0), (a[1,2], True)))\nRe(z) - E",
    ];
    let samples =
        samples.map(|text| format!("input real x\ninput complex z\noutput complex f\noutput real g\n{text}"));
    let (words, mut random) = (Vec::from_iter(WORDS.split(' ')), Random::new(1));
    Fuzzer::new("sheet", &samples).words(&words).rounds(1000).memory(EXPANSION_BYTES).run(|bytes| {
        let text = String::from_utf8_lossy(bytes);
        let precision = [Precision::F32, Precision::F64, Precision::Dd][bytes.len() % 3];
        let language = *random.pick(&[Language::C, Language::Cuda, Language::OpenCl, Language::OpenMp]);
        let printed =
            Sheet::parse(&text, precision).map(|sheet| export(&sheet, language, &RoutineName::default()));
        let Ok(source) = printed.map_err(|error| assert_points_into(&text, error)) else { return false };
        // Only comments hold names as they were written, and none runs on into the next line.
        let is_sound = |line: &str| {
            if line.starts_with("//") { !line.contains(['\\', '?', '\r']) } else { line.is_ascii() }
        };
        assert!(source.lines().all(is_sound), "{source}");
        true
    });
}

/// A random formula with only the brackets that it needs, how tightly it binds, and its value at x = 0.3.
fn random_formula(random: &mut Random, depth: usize) -> (String, u8, f64) {
    let operand = |random: &mut Random, least: u8| {
        let (text, level, value) = random_formula(random, depth - 1);
        (if level < least { format!("({text})") } else { text }, value)
    };
    type Operation = fn(f64, f64) -> f64;
    let (spellings, level, operation): (&[&str], u8, Operation) = match random.below(depth.min(1) * 9) {
        0 if random.chance(0.5) => return ("x".to_owned(), 9, 0.3),
        0 => {
            let number = random.between(0.1, 3.0);
            return (format!("{number:e}").replace('e', random.pick::<&str>(&["e", "E", "d"])), 9, number);
        }
        1 => {
            let (text, value) = operand(random, 3);
            return (format!("-{text}"), 3, -value);
        }
        2 => {
            let (text, value) = operand(random, 0);
            return (format!("{}({text})", random.pick(&["abs", "Abs", "np.fabs"])), 9, value.abs());
        }
        3 => {
            let (text, value) = operand(random, 9);
            return (format!("{text}{}2", random.pick(&["^", "**"])), 4, value * value);
        }
        4 => (&["+", " + "], 1, |a, b| a + b),
        5 => (&["-", " − "], 1, |a, b| a - b),
        6 => (&["*", "×"], 2, |a, b| a * b),
        7 => (&["/"], 2, |a, b| a / b),
        _ => (&["<"], 0, |a, b| f64::from(a < b)),
    };
    let ((left, a), (right, b)) = (operand(random, level.max(1)), operand(random, level + 1));
    (format!("{left}{}{right}", random.pick(spellings)), level, operation(a, b))
}

#[test]
fn a_random_formula_reads_back_to_its_value() {
    let mut random = Random::new(1);
    for _ in 0..3000 {
        let (text, _, expected) = random_formula(&mut random, 4);
        let found = Scope::new(&["x"], &[]).unwrap().parse(&text).unwrap().evaluate(&[0.3]);
        // The same operations round alike. A zero factor or a division by zero may be simplified away.
        assert!(found == expected || !expected.is_finite(), "{text} is {found}, not {expected}");
    }
}
