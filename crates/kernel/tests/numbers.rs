//! Double-double and complex numbers: text, special values, and what tracing makes of them.
//! Their accuracy is tested against mpmath in the `device` crate, on the host and on devices.

use fieldsmith_kernel::double::{binary_expansion, expansion};
use fieldsmith_kernel::{
    BinaryOp, Complex, DoubleDouble, Function, Graph, Grid, Interpreter, Number, Op, Precision, Program,
    Real, Sample, Scalar, Type, UnaryOp,
};

fn number(text: &str) -> DoubleDouble {
    text.parse().unwrap()
}

#[test]
fn decimals_are_read_to_the_nearest_words() {
    // The low words are from exact rational arithmetic.
    assert_eq!(number("0.9"), DoubleDouble { hi: 0.9, lo: -2.2204460492503132e-17 });
    assert_eq!(number("-.1E+0"), DoubleDouble { hi: -0.1, lo: 5.551115123125783e-18 });
    assert_eq!(number("9007199254740993"), DoubleDouble { hi: 9007199254740992.0, lo: 1.0 });
    assert_eq!(number("3.14159265358979323846264338327950288419716939937510"), DoubleDouble::PI);
    assert_eq!(number("0.69314718055994530941723212145817656807550013436025"), DoubleDouble::LN_2);
    assert_eq!(number("1e99999999999999999999"), f64::INFINITY);
    assert_eq!(number("1e-99999999999999999999"), 0.0);
    for text in ["", "1e", "0x10", "1 ", "1.2.3"] {
        assert!(text.parse::<DoubleDouble>().is_err(), "{text}");
    }
}

#[test]
fn decimals_are_printed_exactly() {
    for text in ["0.9", "-12.5", "0", "1000", "0.000123", "1.234567890123456789012345678901"] {
        assert_eq!(number(text).to_string(), text);
    }
    assert_eq!(format!("{:.31}", DoubleDouble::PI), "3.1415926535897932384626433832795");
    assert_eq!(format!("{:.30}", DoubleDouble::from(0.1)), format!("{:.30}", 0.1));
    assert_eq!(
        format!("{:e} {:?} {:?}", number("-2.5e-40"), number("1e20"), number("3")),
        "-2.5e-40 1e20 3.0"
    );
    assert_eq!(
        format!("{:.2e}|{:>+7.1}|{:.0}", number("9.996"), number("0.96"), number("2.5")),
        "1.00e1|   +1.0|2"
    );
    assert_eq!(
        format!("{:.2} {:.2} {}", number("0.006"), number("0.0006"), number("-inf")),
        "0.01 0.00 -inf"
    );
    for power in -200..200 {
        let value = (DoubleDouble::PI * f64::from(power)).exp();
        assert!(((number(&format!("{value:?}")) - value) / value).abs() < 1e-34, "{value:?}");
    }
}

#[test]
fn functions_meet_special_values_as_f64_does() {
    let specials = [
        0.0,
        1.0,
        -1.0,
        2.0,
        -2.0,
        0.5,
        710.0,
        800.0,
        -800.0,
        1e-310,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let assert_alike = |found: DoubleDouble, expected: f64, what: String| {
        let is_close = (found.hi - expected).abs() <= 1e-13 * expected.abs() && expected.is_finite();
        let is_alike = is_close || found == expected || found.is_nan() && expected.is_nan();
        assert!(is_alike, "{what} is {found:?}, not {expected:?}");
    };
    for a in specials {
        assert_alike(DoubleDouble::from(a).sqrt(), a.sqrt(), format!("sqrt {a}"));
        for &function in
            Function::ALL.iter().filter(|&&function| UnaryOp::Function(function).accepts(Type::Dd))
        {
            assert_alike(
                DoubleDouble::from(a).apply(function),
                function.evaluate(a),
                format!("{function:?} {a:?}"),
            );
        }
        for b in specials.into_iter().chain([-0.0]) {
            assert_alike(DoubleDouble::from(a).atan2(b), a.atan2(b), format!("atan2 {a:?} {b:?}"));
            if a.is_finite() && b.is_finite() {
                assert_alike(DoubleDouble::from(a).powf(b), a.powf(b), format!("pow {a:?} {b:?}"));
            }
        }
    }
}

/// The result of an expansion, by folding its graph.
fn expanded(op: Op, operands: &[Scalar], result: Type) -> Scalar {
    let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
    let expansion = expansion(op, &types, result).unwrap();
    let words = operands.iter().flat_map(|&operand| match operand {
        Scalar::Dd(number) => vec![Scalar::F64(number.hi), Scalar::F64(number.lo)],
        other => vec![other],
    });
    let (words, mut graph): (Vec<_>, _) = (words.collect(), Graph::default());
    let mut fold = |root| {
        let folded = graph.import(&expansion.graph, root, |graph, node| match node.op {
            Op::Variable(word) => Some(graph.constant(words[word as usize])),
            _ => None,
        });
        graph.as_constant(folded).unwrap()
    };
    match expansion.results[..] {
        [hi, lo] => {
            Scalar::Dd(DoubleDouble { hi: f64::from_scalar(fold(hi)), lo: f64::from_scalar(fold(lo)) })
        }
        _ => fold(expansion.results[0]),
    }
}

#[test]
fn conversions_cut_and_saturate_alike_on_the_host_and_in_expansions() {
    let convert = Op::Convert(Graph::default().constant(Scalar::I32(0)));
    let assert_converts = |from: Scalar, to: Scalar| {
        assert_eq!((from.convert(to.ty()), expanded(convert, &[from], to.ty())), (to, to), "{from:?}");
    };
    for whole in [0, -7, (1 << 53) + 1, i64::MAX, i64::MIN, i64::MIN + 1, -(1 << 60) - 3] {
        let wide = Scalar::Dd(number(&whole.to_string()));
        assert_converts(Scalar::I64(whole), wide);
        assert_converts(wide, Scalar::I64(whole));
    }
    for (text, short, long) in [
        ("2.9999999999999999999999", 2, 2),
        ("-2.9999999999999999999999", -2, -2),
        ("1e30", i32::MAX, i64::MAX),
        ("-inf", i32::MIN, i64::MIN),
        ("nan", 0, 0),
    ] {
        assert_converts(Scalar::Dd(number(text)), Scalar::I32(short));
        assert_converts(Scalar::Dd(number(text)), Scalar::I64(long));
    }
    assert_converts(Scalar::Dd(number("0.1")), Scalar::F32(0.1));
    assert_converts(Scalar::F64(0.1), Scalar::Dd(0.1.into()));
}

#[test]
fn comparisons_see_the_low_word() {
    let node = Graph::default().constant(Scalar::I32(0));
    let ordered = [
        DoubleDouble::new(1.0, -1e-30),
        DoubleDouble::ONE,
        DoubleDouble::new(1.0, 1e-30),
        DoubleDouble::new(2.0, -1e-20),
    ];
    for (i, j) in (0..4).flat_map(|i| (0..4).map(move |j| (i, j))) {
        assert_eq!(ordered[i].partial_cmp(&ordered[j]), Some(i.cmp(&j)));
        for (op, truth) in
            [(BinaryOp::Less, i < j), (BinaryOp::LessOrEqual, i <= j), (BinaryOp::Equal, i == j)]
        {
            let operands = [ordered[i], ordered[j]].map(Scalar::Dd);
            assert_eq!(expanded(Op::Binary(op, node, node), &operands, Type::Bool), Scalar::Bool(truth));
        }
    }
}

#[test]
fn arithmetic_expands_to_few_instructions() {
    for (op, instructions) in
        [(BinaryOp::Add, 20), (BinaryOp::Subtract, 20), (BinaryOp::Multiply, 9), (BinaryOp::Divide, 8)]
    {
        let graph = binary_expansion(op).graph;
        // A negation is part of the instruction that uses it.
        let counted =
            graph.nodes().filter(|(_, node)| matches!(node.op, Op::Binary(..) | Op::MultiplyAdd(..)));
        assert_eq!(counted.count(), instructions, "{op:?}");
    }
}

#[test]
fn a_function_that_double_double_lacks_is_refused_by_name() {
    let traced = Program::trace(Grid::new(&[1]), Precision::Dd, |t| {
        let field = t.field("x");
        t.chain("bell", |c| c.update(field, field.here().erfc()));
    });
    assert!(traced.unwrap_err().to_string().contains("`erfc` is not defined for dd"));
}

#[test]
fn a_product_with_the_conjugate_is_exactly_real() {
    for precision in [Precision::F32, Precision::F64, Precision::Dd] {
        let (program, (fields, chain)) = Program::trace(Grid::new(&[50]), precision, |t| {
            let fields @ [re, im] = ["re", "im"].map(|name| t.field(name));
            let chain = t.chain("square", |c| {
                let z = Complex::new(re.here(), im.here());
                c.update(im, (z * z.conj()).im);
            });
            (fields, chain)
        })
        .unwrap();
        let mut interpreter = Interpreter::new(&program);
        for (field, base) in fields.into_iter().zip([DoubleDouble::LN_2, DoubleDouble::LOG2_E]) {
            interpreter.fill_field(field, |_, row| {
                (1..).zip(row).for_each(|(power, cell)| *cell = base.powi(power))
            });
        }
        interpreter.run(chain, 1);
        assert_eq!(interpreter.read_plane::<f64>(fields[1], 0), [0.0; 50], "{precision}");
    }
}

#[test]
fn complex_functions_hold_at_zero_on_the_cut_and_far_out() {
    fn check<R: Real + PartialEq>() {
        let z = |re: f64, im: f64| Complex::new(R::number(re), R::number(im));
        assert_eq!(
            [z(-4.0, 0.0), z(-4.0, -0.0), z(0.0, 0.0)].map(Complex::sqrt),
            [z(0.0, 2.0), z(0.0, -2.0), z(0.0, 0.0)]
        );
        assert_eq!(z(-1.0, 0.0).conj().arg(), -R::number(DoubleDouble::PI));
        assert_eq!(z(0.0, 0.0).abs(), R::number(0.0));
        assert_eq!(
            [z(2.0, 1.0), z(0.0, 0.0)].map(|power| z(0.0, 0.0).powc(power)),
            [z(0.0, 0.0), z(1.0, 0.0)]
        );
        assert_eq!(z(1000.0, 0.0).tanh(), z(1.0, 0.0));
        assert_eq!(1.0 - 2.0 / z(0.0, 1.0) * 3.0 + R::number(0.5), z(1.5, 6.0));
    }
    check::<f64>();
    check::<DoubleDouble>();
}
