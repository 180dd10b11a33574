//! The formula language: what it accepts, what it refuses and where it points, and its derivatives.

use std::f64::consts::{E, PI};

use fieldsmith_kernel::formula::{DEEPEST_NESTING, Formula, FormulaError, LONGEST_FORMULA, Rows, Scope};
use fieldsmith_kernel::{Function, Grid, Interpreter, Precision, Program, Sample, Type, sum};

const POINT: [f64; 3] = [0.3, -0.7, 1.9];

fn parse_with(definitions: &[(&str, &str)], text: &str) -> Result<Formula, FormulaError> {
    Scope::new(&["x", "y", "z"], definitions)?.parse(text)
}

fn parse(text: &str) -> Formula {
    parse_with(&[], text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// A few roundings separate the two ways of writing each value.
fn assert_values(cases: &[(&str, f64)]) {
    for &(text, expected) in cases {
        let value = parse(text).evaluate(&POINT);
        assert!((value - expected).abs() <= 1e-14 * expected.abs(), "{text} is {value}, not {expected}");
    }
}

#[test]
fn operators_bind_as_in_mathematics() {
    let [x, y, z] = POINT;
    assert_values(&[
        ("1/2", 0.5),
        ("-x^2", -x * x),
        ("2^3^2", 512.0),
        ("2**-x*3", 3.0 * 2_f64.powf(-x)),
        ("x - y - z", x - y - z),
        ("x / y / z * 2", x / y / z * 2.0),
        ("y^-3 + y^5 + x^0", y.powi(-3) + y.powi(5) + 1.0),
        ("x * -y + +z", -x * y + z),
        ("y % 0.5", 0.3),
        ("0 < z < 1", 0.0),
        ("-1 < y <= x < 1", 1.0),
        ("x > 0 or y > 0 and z < 0", 1.0),
        ("not x > 1 and y > 0", 0.0),
        ("x < 0 ? 1 : y < 0 ? 2 : 3", 2.0),
        ("3 * (x != y) + (x == y)", 3.0),
        ("2 × x − π", 2.0 * x - PI),
        ("2⋅x\u{a0}– 1 ÷ 4", 2.0 * x - 0.25),
    ]);
}

#[test]
fn what_sympy_maple_and_c_print_is_understood() {
    let [x, y, z] = POINT;
    assert_values(&[
        ("sqrt(2)*E**x*Abs(y)/2 + Rational(1, 3)", 0.5_f64.sqrt() * E.powf(x) * -y + 1.0 / 3.0),
        ("Piecewise((0, (x > 0) & ~(y < 0)), (x**(3/2), Eq(z, 1.9) | (x < 0)), (1, True))", x.powf(1.5)),
        ("Max(x, y, z) + 10*Min(x, y) + Heaviside(x - x) + sign(y)", z + 10.0 * y - 0.5),
        ("Derivative(x**3*z**2, (x, 2), z)", 12.0 * x * z),
        ("log(8, 2) + Mod(-1, 3) + sec(x) + acot(z)", 5.0 + 1.0 / x.cos() + (1.0 / z).atan()),
        ("math.sin(numpy.pi*x)", (PI * x).sin()),
        (".5e-3*Pi*ln(z)+arctan(y,x)-arcsinh(1.);", 0.5e-3 * PI * z.ln() + y.atan2(x) - 1_f64.asinh()),
        ("piecewise(x < 0, 1, x <> 0.3, 2, 3) + piecewise(y > 0, 7)", 3.0),
        ("diff(x^4*y, x$2) + diff(x*y*z, [x, y]) + diff(z^3, z, 2)", 12.0 * x * x * y + z + 6.0 * z),
        ("pow(x, 0.2e1) * M_PI_2 + fabs(y) * (double) (2 * z)", x * x * PI / 2.0 - y * 2.0 * z),
        ("((x > 0 && !(y >= 0)) ? (\n fmaxf(x, 1.0F)\n)\n: (\n 0\n)) + fmod(-1.0L, 3)", 0.0),
        ("erf(0.5) + erfc(2)", 0.520_499_877_813_046_5 + 0.004_677_734_981_047_266),
    ]);
}

#[test]
fn what_is_undefined_stays_so() {
    for text in
        ["Piecewise((1, x < 0))", "max(sqrt(y), 1)", "min(1, log(y))", "Heaviside(sqrt(y))", "y^(1/3)"]
    {
        assert!(parse(text).evaluate(&POINT).is_nan(), "{text}");
    }
}

#[test]
fn definitions_come_in_any_order_and_shadow_constants() {
    let definitions = [("u", "E * inside * x^2"), ("inside", "y < max"), ("E", "7"), ("max", "max(1, 2)")];
    let formula = parse_with(&definitions, "diff(u(x, y), x)").unwrap();
    assert_eq!(formula.evaluate(&[2.0, 0.0, 0.0]), 28.0);
    assert!(formula.depends_on(1) && !formula.depends_on(2));
    assert_eq!(parse_with(&definitions, "cos(E - 7)").unwrap().as_constant(), Some(1.0));
    for text in ["u(y, x)", "u(x)", "u(2*x, y)", "E(x)", "x(x)"] {
        assert!(parse_with(&definitions, text).unwrap_err().message.contains("not a function"), "{text}");
    }
}

#[test]
fn errors_point_at_their_cause() {
    for (marked, cause) in [
        ("2 * «w» + 1", "not defined"),
        ("2«x»", "expected an operator"),
        ("sin«(»x + (1)", "never closed"),
        ("x«)»", "closes nothing"),
        ("x +«»", "the end of the formula"),
        ("x + «*» y", "expected a number"),
        ("«sine»(x)", "no function"),
        ("«sin» x", "needs its argument"),
        ("«atan2»(x)", "takes 2 arguments, not 1"),
        ("π * x«²»", "no meaning"),
        ("diff(x, «pi»)", "a variable to differentiate by (x, y, z)"),
        ("diff(x«)»", "the variable"),
        ("diff(x, x, «1e9»)", "order"),
        ("diff(x, x, 2, «2»)", "a variable"),
        ("«1e999»", "too large"),
        ("x * «1d-999»", "too small"),
        ("x ? 1 «,» 2", "expected `:`"),
        ("«»", "empty"),
    ] {
        let text = marked.replace(['«', '»'], "");
        let span = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
        let error = parse_with(&[], &text).unwrap_err();
        assert!(error.message.contains(cause) && error.span == Some(span), "{marked}: {error:?}");
    }
}

#[test]
fn faults_in_definitions_name_the_definition() {
    let error = parse_with(&[("a", "b"), ("b", "1 + c"), ("c", "2 * b")], "1").unwrap_err();
    assert!(error.message.ends_with("b → c → b"), "{error}");
    assert_eq!((error.definition.as_deref(), error.span), (Some("c"), Some(4..5)));
    for name in ["x", "2a", "f(x)", "and", ""] {
        let error = parse_with(&[(name, "1")], "1").unwrap_err();
        assert_eq!((error.definition.as_deref(), error.span), (Some(name), None));
    }
}

#[test]
fn long_formulas_are_taken_and_those_past_a_limit_refused() {
    let refusal = |text: String| parse_with(&[], &text).unwrap_err().message;
    assert_eq!(parse(&["x"; 50_000].join("+")).evaluate(&[1.0; 3]), 50_000.0);
    let nested = |depth: usize| format!("{}x{}", "abs(".repeat(depth), ")".repeat(depth));
    assert_eq!(parse(&nested(DEEPEST_NESTING)).evaluate(&[-2.0; 3]), 2.0);
    assert!(refusal(nested(DEEPEST_NESTING + 1)).contains("nests deeper"));
    for opener in ["(", "-", "x^", "x?1:", "not ", "diff(", "Piecewise(("] {
        assert!(refusal(opener.repeat(50_000)).contains("nests deeper"), "{opener}");
    }
    assert!(refusal("1".repeat(LONGEST_FORMULA + 1)).contains("limit"));
    let growing = "tan(x*y*z + tan(x/y + tan(z*x)))";
    assert!(refusal(format!("diff(diff({growing}, x, 8, y, 8), z, 16)")).contains("operations"));

    // Written out, the last would have 2^20000 terms.
    let chain: Vec<_> = (0..20_000).map(|i| (format!("a{i}"), format!("(a{0} + a{0}) / 2", i + 1))).collect();
    let mut definitions: Vec<_> = chain.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    definitions.push(("a20000", "x^2"));
    assert_eq!(parse_with(&definitions, "diff(a0, x)").unwrap().evaluate(&[3.0; 3]), 6.0);
}

#[test]
fn every_rule_agrees_with_finite_differences() {
    let library = Function::ALL.iter().map(|function| match function {
        Function::Acosh => "acosh(1.2 + x*z)".to_owned(),
        _ => format!("{}(x*z + 0.1*x^2)", function.name()),
    });
    let others = [
        "-x + y - z*x",
        "x*y/(z + x)",
        "sqrt(x + z)",
        "abs(x*y)",
        "z^x",
        "x^z",
        "(x*z)^(x + y)",
        "x^2.5",
        "x^-3",
        "atan2(x*y, z + x)",
        "x > 0 ? x*z^2 : y",
        "max(x*z, y)",
        "min(x*z, y*x)",
        "mod(z, x)",
        "sinc(x)",
    ];
    for text in library.chain(others.map(String::from)) {
        // Each order is checked against differences of the one before.
        for (variable, name) in ["x", "y", "z"].into_iter().enumerate() {
            for lower in [text.clone(), format!("diff({text}, x)")] {
                let (function, step) = (parse(&lower), 1e-4);
                let at = |steps: f64| {
                    let mut point = POINT;
                    point[variable] += steps * step;
                    function.evaluate(&point)
                };
                let estimate = (8.0 * (at(1.0) - at(-1.0)) - (at(2.0) - at(-2.0))) / (12.0 * step);
                let exact = parse(&format!("diff({lower}, {name})")).evaluate(&POINT);
                // Rounding in the differences is about 1e-12 of the function, and their truncation is less.
                assert!(
                    (exact - estimate).abs() < 1e-9 * (1.0 + exact.abs()),
                    "{lower} by {name}: {exact}, {estimate}"
                );
            }
        }
    }
}

#[test]
fn derivatives_are_finite_where_the_function_is_smooth() {
    for (text, expected) in [
        ("diff(x * sqrt(y) + x, x)", 1.0),
        ("diff(x^2.5, x, 2)", 0.0),
        ("diff(y^(2 + x), x)", 0.0),
        ("diff(tanh(1000 + x), x, 3)", 0.0),
        ("diff(x > 0 ? sqrt(x) : 2*x, x)", 2.0),
        ("diff(sinc(x), x, 2)", -1.0 / 3.0),
    ] {
        assert_eq!(parse(text).evaluate(&[0.0; 3]), expected, "{text}");
    }
}

#[test]
fn rows_along_any_variable_have_the_bits_of_single_points() {
    let positions: Vec<f64> = (0..600).map(|i| f64::from(i) / 300.0 - 1.0).collect();
    for text in
        ["2", "x", "y*z", "sin(x)^2", "diff(exp(sin(3*x)*cos(y) + z) * (x < y | z > 0.5), x, y) + x*x/z"]
    {
        let formula = parse(text);
        for along in 0..3 {
            let mut row = vec![0.0; positions.len()];
            Rows::new(&formula, along, &positions).evaluate(&POINT, &mut row);
            for (&position, value) in positions.iter().zip(row) {
                let mut point = POINT;
                point[along] = position;
                assert_eq!(value.to_bits(), formula.evaluate(&point).to_bits(), "{text} at {point:?}");
            }
        }
    }
}

#[test]
fn formulas_and_derivatives_can_be_traced_into_kernels() {
    let formula = parse("x > 0 ? x^3 * exp(y) : 0");
    let (program, (u, chain)) = Program::trace(Grid::new(&[2]), Precision::F32, |t| {
        let u = t.field("u");
        let chain = t.chain("slope", |c| {
            let x = u.here();
            let wide = formula.trace(&[x, 0.5 * x]).convert(Type::F64);
            let value = sum(0, 3, |k| k.convert(Type::F32) * (wide * wide).convert(Type::F32) + x);
            c.update(u, (value.derivative(x) - 3.0) / 3.0);
        });
        (u, chain)
    })
    .unwrap();
    let mut interpreter = Interpreter::new(&program);
    interpreter.fill_field(u, |_, row| row.copy_from_slice(&[-1.0, 2.0]));
    interpreter.run(chain, 1);
    // The derivative of x^6 e^x, to a few roundings of f32.
    let (slopes, expected) = (interpreter.read_plane::<f64>(u, 0), (6.0 * 32.0 + 64.0) * E * E);
    assert!(slopes[0] == 0.0 && (slopes[1] / expected - 1.0).abs() < 1e-6, "{slopes:?}");
}
