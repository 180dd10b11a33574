//! Arithmetic on traced numbers. Operations have NumPy's names, and promote as NumPy's do.

use fieldsmith_kernel::{Complex, Function, Precision, Real, Type, UnaryOp, Value as Ir, constant, select};

use super::{Entry, Known, Operand, Term, Value, with};
use crate::error::{ErrorKind, Result};
use crate::number::{Kind, Number};

/// Whole powers of reals up to this one are formed by multiplying.
const HIGHEST_PRODUCT: i64 = 64;

/// The names of those with one, two and three operands.
pub const OPERATIONS: [&str; 3] = [
    "positive negative absolute sign square reciprocal sqrt cbrt exp expm1 log log1p log2 log10 sin cos tan arcsin \
     arccos arctan sinh cosh tanh arcsinh arccosh arctanh erf erfc floor ceil trunc rint integer real imag conjugate \
     angle isnan isinf isfinite invert logical_not",
    "add subtract multiply divide floor_divide remainder power minimum maximum arctan2 hypot less less_equal greater \
     greater_equal equal not_equal bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor",
    "where",
];

/// One of the [`OPERATIONS`].
pub fn apply(name: &str, operands: &[Operand]) -> Result<Value> {
    with(|trace| {
        let (terms, precision) = (trace.terms(operands)?, trace.precision);
        let term = match (name, operands) {
            ("power", &[_, Operand::Plain(exponent)]) => plain_power(terms[0], exponent, precision),
            _ => None,
        };
        let term = term.map_or_else(|| operate(name, &terms, precision), Ok)?;
        let known: Vec<_> = operands.iter().map(|&operand| trace.entry(operand)).collect::<Result<_>>()?;
        trace.add(Entry::Term(term, fold(name, &known)))
    })
}

pub(crate) fn operate(name: &str, terms: &[Term], precision: Precision) -> Result<Term> {
    let names = OPERATIONS.get(terms.len().wrapping_sub(1)).copied().unwrap_or_default();
    if !names.split(' ').any(|known| known == name) {
        return Err(
            ErrorKind::Type.because(format!("`{name}` of {} traced value(s) is not defined", terms.len()))
        );
    }
    if library_function(name).is_some_and(|function| !UnaryOp::Function(function).accepts(precision.real())) {
        return Err(ErrorKind::Type.because(format!("`{name}` is not defined in double-double")));
    }
    let term = match *terms {
        [a] => unary(name, a, precision),
        [a, b] => binary(name, a, b, precision),
        _ => Some(Term::select(terms[0].truth(), terms[1], terms[2], precision)),
    };
    let kind = terms.iter().map(|term| term.kind()).fold(Kind::Truth, Kind::max);
    term.ok_or_else(|| ErrorKind::Type.because(format!("`{name}` is not defined for {kind}")))
}

/// Keeps track of the integers that offsets and counts are made of.
fn fold(name: &str, operands: &[Entry]) -> Option<Known> {
    let known = |entry: &Entry| if let Entry::Term(_, known) = entry { *known } else { None };
    let operands: Vec<Known> = operands.iter().map(known).collect::<Option<_>>()?;
    let value = match (name, operands[0].value, operands.get(1).map(|known| known.value)) {
        ("negative", a, _) => a.checked_neg(),
        ("absolute", a, _) => a.checked_abs(),
        ("add", a, Some(b)) => a.checked_add(b),
        ("subtract", a, Some(b)) => a.checked_sub(b),
        ("multiply", a, Some(b)) => a.checked_mul(b),
        ("floor_divide", a, Some(b @ 1..)) => Some(a.div_euclid(b)),
        ("remainder", a, Some(b @ 1..)) => Some(a.rem_euclid(b)),
        ("less", a, Some(b)) => Some((a < b).into()),
        ("less_equal", a, Some(b)) => Some((a <= b).into()),
        ("equal", a, Some(b)) => Some((a == b).into()),
        ("not_equal", a, Some(b)) => Some((a != b).into()),
        ("positive", a, _) => Some(a),
        _ => None,
    };
    Some(Known { value: value?, arguments: operands.iter().fold(0, |all, known| all | known.arguments) })
}

fn library_function(name: &str) -> Option<Function> {
    let name = name.strip_prefix("arc").map_or(name.to_owned(), |rest| format!("a{rest}"));
    Function::ALL.iter().copied().find(|function| function.name() == name)
}

fn unary(name: &str, term: Term, precision: Precision) -> Option<Term> {
    let whole = |value| Term::Whole(value, None);
    Some(match (name, term) {
        ("positive", _) => term,
        ("logical_not", _) | ("invert", Term::Truth(_)) => Term::Truth(!term.truth()),
        ("square", _) => binary("multiply", term, term, precision)?,
        (_, Term::Truth(_)) => unary(name, term.promoted(Kind::Whole, precision), precision)?,
        ("invert", Term::Whole(a, _)) => whole(!a),
        ("negative", Term::Whole(a, _)) => whole(-a),
        ("absolute", Term::Whole(a, _)) => whole(magnitude(a)),
        ("sign", Term::Whole(a, _)) => whole(a.max(-1).min(1)),
        ("integer" | "floor" | "ceil" | "trunc" | "real" | "conjugate", Term::Whole(..)) => term,
        (_, Term::Whole(..)) => unary(name, term.promoted(Kind::Real, precision), precision)?,
        (_, Term::Real(a)) => of_real(name, a)?,
        (_, Term::Complex(z)) => of_complex(name, z)?,
    })
}

fn of_real(name: &str, a: Ir) -> Option<Term> {
    Some(Term::Real(match name {
        "isnan" => return Some(Term::Truth(is_nan(a))),
        "isinf" => return Some(Term::Truth(!a.is_finite() & !is_nan(a))),
        "isfinite" => return Some(Term::Truth(a.is_finite())),
        "integer" => return Some(Term::narrow(a.to_integer())),
        "negative" => -a,
        "absolute" => a.abs(),
        "sign" => select(a.gt(0.0), 1.0, select(a.lt(0.0), -1.0, a)),
        "reciprocal" => 1.0 / a,
        "sqrt" => a.sqrt(),
        "rint" => select((a - a.trunc()).abs().equals(0.5), 2.0 * (0.5 * a).round(), a.round()),
        "real" | "conjugate" => a,
        "imag" => constant(0.0),
        "angle" => constant(0.0).atan2(a),
        _ => a.apply(library_function(name)?),
    }))
}

fn of_complex(name: &str, z: Complex<Ir>) -> Option<Term> {
    let is_infinite = |part: Ir| !part.is_finite() & !is_nan(part);
    Some(Term::Complex(match name {
        "isnan" => return Some(Term::Truth(is_nan(z.re) | is_nan(z.im))),
        "isinf" => return Some(Term::Truth(is_infinite(z.re) | is_infinite(z.im))),
        "isfinite" => return Some(Term::Truth(z.re.is_finite() & z.im.is_finite())),
        "absolute" => return Some(Term::Real(z.abs())),
        "real" => return Some(Term::Real(z.re)),
        "imag" => return Some(Term::Real(z.im)),
        "angle" => return Some(Term::Real(z.arg())),
        "negative" => -z,
        "conjugate" => z.conj(),
        "reciprocal" => z.recip(),
        "sqrt" => z.sqrt(),
        "exp" => z.exp(),
        "log" => z.ln(),
        "log2" => z.ln() / constant(2.0).ln(),
        "log10" => z.ln() / constant(10.0).ln(),
        "sin" => z.sin(),
        "cos" => z.cos(),
        "tan" => z.tan(),
        "sinh" => z.sinh(),
        "cosh" => z.cosh(),
        "tanh" => z.tanh(),
        _ => return None,
    }))
}

fn binary(name: &str, a: Term, b: Term, precision: Precision) -> Option<Term> {
    let least = match name {
        "greater" => return binary("less", b, a, precision),
        "greater_equal" => return binary("less_equal", b, a, precision),
        "not_equal" => return Some(Term::Truth(!binary("equal", a, b, precision)?.truth())),
        "logical_and" => return Some(Term::Truth(a.truth() & b.truth())),
        "logical_or" => return Some(Term::Truth(a.truth() | b.truth())),
        "logical_xor" => return Some(Term::Truth(a.truth() ^ b.truth())),
        "bitwise_and" | "bitwise_or" | "bitwise_xor" | "minimum" | "maximum" => Kind::Truth,
        "divide" | "power" | "arctan2" | "hypot" => Kind::Real,
        _ => Kind::Whole,
    };
    // A real beside a complex number stays real, which saves operations.
    let kind = least.max(a.kind()).max(b.kind()).min(Kind::Real);
    let (a, b) = (a.promoted(kind, precision), b.promoted(kind, precision));
    match (a, b) {
        (Term::Truth(a), Term::Truth(b)) => Some(Term::Truth(match name {
            "bitwise_and" | "minimum" => a & b,
            "bitwise_or" | "maximum" => a | b,
            _ => a ^ b,
        })),
        (Term::Whole(a, _), Term::Whole(b, _)) => compared(name, a, b).or_else(|| of_wholes(name, a, b)),
        (Term::Real(a), Term::Real(b)) => compared(name, a, b).or_else(|| of_reals(name, a, b)),
        (Term::Complex(z), Term::Real(x)) if name == "power" => Some(Term::Complex(z.powf(x))),
        (Term::Complex(z), Term::Real(x)) if name != "equal" => arithmetic(name, z, x).map(Term::Complex),
        (Term::Real(x), Term::Complex(z)) if name != "equal" && name != "power" => {
            arithmetic(name, x, z).map(Term::Complex)
        }
        _ => match [a, b].map(|term| term.promoted(Kind::Complex, precision)) {
            [Term::Complex(z), Term::Complex(w)] => match name {
                "equal" => Some(Term::Truth(z.re.equals(w.re) & z.im.equals(w.im))),
                "power" => Some(Term::Complex(z.powc(w))),
                _ => arithmetic(name, z, w).map(Term::Complex),
            },
            _ => None,
        },
    }
}

fn arithmetic<A, B, C>(name: &str, a: A, b: B) -> Option<C>
where
    A: std::ops::Add<B, Output = C>
        + std::ops::Sub<B, Output = C>
        + std::ops::Mul<B, Output = C>
        + std::ops::Div<B, Output = C>,
{
    match name {
        "add" => Some(a + b),
        "subtract" => Some(a - b),
        "multiply" => Some(a * b),
        "divide" => Some(a / b),
        _ => None,
    }
}

fn compared(name: &str, a: Ir, b: Ir) -> Option<Term> {
    match name {
        "less" => Some(a.lt(b)),
        "less_equal" => Some(a.le(b)),
        "equal" => Some(a.equals(b)),
        _ => None,
    }
    .map(Term::Truth)
}

fn of_wholes(name: &str, a: Ir, b: Ir) -> Option<Term> {
    let floored = || {
        let quotient = magnitude(a).quotient(magnitude(b));
        let rounded_up = select((quotient * magnitude(b)).equals(magnitude(a)), quotient, quotient + 1);
        select(a.lt(0) ^ b.lt(0), -rounded_up, quotient)
    };
    let value = match name {
        "bitwise_and" => a & b,
        "bitwise_or" => a | b,
        "bitwise_xor" => a ^ b,
        "minimum" => a.min(b),
        "maximum" => a.max(b),
        "floor_divide" => select(b.equals(0), b, floored()),
        "remainder" => select(b.equals(0), b, a - floored() * b),
        _ => arithmetic(name, a, b)?,
    };
    Some(Term::Whole(value, None))
}

fn of_reals(name: &str, a: Ir, b: Ir) -> Option<Term> {
    // Each reduction is exact. The second takes what a quotient with too many digits has left.
    let reduced = |rest: Ir| select(rest.abs().lt(b.abs()), rest, rest - (rest / b).trunc() * b);
    let rest = || reduced(reduced(a));
    let is_short = || !rest().equals(0.0) & (rest().lt(0.0) ^ b.lt(0.0));
    Some(Term::Real(match name {
        "minimum" => select(a.lt(b) | is_nan(a), a, b),
        "maximum" => select(a.gt(b) | is_nan(a), a, b),
        "floor_divide" => {
            select(b.equals(0.0), a / b, ((a - rest()) / b).round() - select(is_short(), 1.0, 0.0))
        }
        "remainder" => select(is_short(), rest() + b, rest()),
        "power" => a.powf(b),
        "arctan2" => a.atan2(b),
        "hypot" => Complex::new(a, b).abs(),
        _ => arithmetic(name, a, b)?,
    }))
}

/// A power that needs no library function.
fn plain_power(base: Term, exponent: Number, precision: Precision) -> Option<Term> {
    let whole = match exponent {
        Number::Real(real) if real == 0.5 => return unary("sqrt", base, precision),
        Number::Real(real) if real == real.hi.trunc() => real.hi as i64,
        _ => exponent.whole()?,
    };
    let stays_whole = exponent.kind() <= Kind::Whole && whole >= 0;
    let power = i32::try_from(whole).ok()?;
    match base.promoted(if stays_whole { Kind::Whole } else { Kind::Real }, precision) {
        Term::Whole(base, _) => {
            let bits = (0..i32::BITS - power.leading_zeros()).rev();
            let step = |all: Ir, bit: u32| if power >> bit & 1 == 1 { all * all * base } else { all * all };
            Some(Term::Whole(bits.fold(constant(1).convert(Type::I64), step), None))
        }
        Term::Real(base) if whole.abs() <= HIGHEST_PRODUCT => Some(Term::Real(Real::powi(base, power))),
        Term::Complex(base) => Some(Term::Complex(base.powi(power))),
        _ => None,
    }
}

fn magnitude(whole: Ir) -> Ir {
    select(whole.lt(0), -whole, whole)
}

fn is_nan(real: Ir) -> Ir {
    !real.equals(real)
}
