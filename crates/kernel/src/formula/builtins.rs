//! The built-in constants and functions, under the names that SymPy, NumPy, Maple and C give them.

use std::ops::RangeInclusive;

use super::sheet::Part;
use crate::algebra::Algebra;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::double::DoubleDouble;
use crate::function::Function;
use crate::graph::NodeId;
use crate::types::Scalar;

/// A truth value, or a double-double number.
pub(super) fn constant(name: &str) -> Option<Scalar> {
    Some(Scalar::Dd(match name {
        "True" | "true" => return Some(Scalar::Bool(true)),
        "False" | "false" => return Some(Scalar::Bool(false)),
        "pi" | "Pi" | "PI" | "π" | "M_PI" => DoubleDouble::PI,
        "e" | "E" | "M_E" => DoubleDouble::E,
        "M_PI_2" => DoubleDouble::FRAC_PI_2,
        "M_PI_4" => DoubleDouble::FRAC_PI_4,
        "M_1_PI" => 1.0 / DoubleDouble::PI,
        "M_2_PI" => 2.0 / DoubleDouble::PI,
        "M_2_SQRTPI" => 2.0 / DoubleDouble::PI.sqrt(),
        "M_SQRT2" => DoubleDouble::SQRT_2,
        "M_SQRT1_2" => 0.5 * DoubleDouble::SQRT_2,
        "M_LN2" => DoubleDouble::LN_2,
        "M_LN10" => DoubleDouble::LN_10,
        "M_LOG2E" => DoubleDouble::LOG2_E,
        "M_LOG10E" => DoubleDouble::LOG10_E,
        "EulerGamma" => "0.57721566490153286060651209008240243104".parse().ok()?,
        "Catalan" => "0.91596559417721901505460351493238411077".parse().ok()?,
        "GoldenRatio" => "1.61803398874989484820458683436563811772".parse().ok()?,
        "oo" | "inf" | "infinity" | "INFINITY" | "HUGE_VAL" => f64::INFINITY.into(),
        _ => return None,
    }))
}

/// A function of reals.
#[derive(Clone, Copy)]
pub(super) enum Builtin {
    Library(Function),
    /// One over a function: the secant, say.
    OneOver(Function),
    /// A function of one over the argument: the inverse secant, say.
    OfReciprocal(Function),
    Unary(UnaryOp),
    Binary(&'static str),
    Same,
    Part(Part),
    /// A complex number from its parts.
    Complex,
    Log,
    Atan,
    Atan2,
    Exp2,
    Hypot,
    Sinc,
    Min,
    Max,
    Sign,
    CopySign,
    Heaviside,
    /// What is left after taking away the multiple that this function rounds to.
    Remainder(Function),
}

use Builtin::*;

/// Every name but those of [`Function`], which are C's.
const NAMES: &[(&[&str], Builtin)] = &[
    (&["sqrt"], Unary(UnaryOp::Sqrt)),
    (&["abs", "Abs", "fabs"], Unary(UnaryOp::Abs)),
    (&["log", "ln"], Log),
    (&["atan", "arctan"], Atan),
    (&["atan2", "arctan2"], Atan2),
    (&["arcsin"], Library(Function::Asin)),
    (&["arccos"], Library(Function::Acos)),
    (&["arcsinh"], Library(Function::Asinh)),
    (&["arccosh"], Library(Function::Acosh)),
    (&["arctanh"], Library(Function::Atanh)),
    (&["ceiling"], Library(Function::Ceil)),
    (&["sec"], OneOver(Function::Cos)),
    (&["csc"], OneOver(Function::Sin)),
    (&["cot"], OneOver(Function::Tan)),
    (&["sech"], OneOver(Function::Cosh)),
    (&["csch"], OneOver(Function::Sinh)),
    (&["coth"], OneOver(Function::Tanh)),
    (&["asec", "arcsec"], OfReciprocal(Function::Acos)),
    (&["acsc", "arccsc"], OfReciprocal(Function::Asin)),
    // Maple's `arccot` is another branch, and is left out.
    (&["acot"], OfReciprocal(Function::Atan)),
    (&["asech", "arcsech"], OfReciprocal(Function::Acosh)),
    (&["acsch", "arccsch"], OfReciprocal(Function::Asinh)),
    (&["acoth", "arccoth"], OfReciprocal(Function::Atanh)),
    (&["pow", "Pow", "power"], Binary("^")),
    (&["Rational"], Binary("/")),
    (&["Eq"], Binary("=")),
    (&["Ne"], Binary("!=")),
    (&["S", "Integer", "HFloat", "Float", "evalf"], Same),
    (&["re", "Re"], Builtin::Part(Part::Re)),
    (&["im", "Im"], Builtin::Part(Part::Im)),
    (&["conjugate", "conj"], Builtin::Part(Part::Conjugate)),
    (&["arg", "argument"], Builtin::Part(Part::Argument)),
    (&["Complex", "complex"], Complex),
    (&["exp2"], Exp2),
    (&["hypot"], Hypot),
    (&["sinc"], Sinc),
    (&["min", "Min", "fmin", "minimum"], Min),
    (&["max", "Max", "fmax", "maximum"], Max),
    (&["sign", "signum", "csgn"], Sign),
    (&["copysign"], CopySign),
    (&["Heaviside", "heaviside"], Heaviside),
    (&["mod", "Mod"], Remainder(Function::Floor)),
    (&["fmod"], Remainder(Function::Trunc)),
];

fn all() -> impl Iterator<Item = (&'static str, Builtin)> {
    let listed = NAMES.iter().flat_map(|&(names, builtin)| names.iter().map(move |&name| (name, builtin)));
    listed.chain(Function::ALL.iter().map(|&function| (function.name(), Library(function))))
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    all().map(|(name, _)| name)
}

impl Builtin {
    /// Also knows C's `sinf` and `sinl`.
    pub fn named(name: &str) -> Option<Self> {
        let find = |name: &str| all().find(|entry| entry.0 == name).map(|entry| entry.1);
        find(name).or_else(|| find(name.strip_suffix(['f', 'l']).filter(|stem| stem.len() > 2)?))
    }

    pub fn arguments(self) -> RangeInclusive<usize> {
        match self {
            Log | Atan | Heaviside => 1..=2,
            Binary(_) | Complex | Atan2 | Hypot | CopySign | Remainder(_) => 2..=2,
            Min | Max => 1..=usize::MAX,
            _ => 1..=1,
        }
    }

    /// Its value for a number of real arguments that it takes. [`Binary`] ones are the parser's operators.
    pub fn apply(self, algebra: &mut Algebra<'_>, arguments: &[NodeId]) -> NodeId {
        let (zero, one) = (algebra.number(0.0), algebra.number(1.0));
        match (self, arguments) {
            (Library(function), &[a]) => algebra.call(function, a),
            (OneOver(function), &[a]) => {
                let value = algebra.call(function, a);
                algebra.reciprocal(value)
            }
            (OfReciprocal(function), &[a]) => {
                let reciprocal = algebra.reciprocal(a);
                algebra.call(function, reciprocal)
            }
            (Unary(op), &[a]) => algebra.unary(op, a),
            (Same, &[a]) => a,
            (Builtin::Part(part), &[a]) => part.of_real(algebra, a),
            (Log, &[a]) => algebra.call(Function::Log, a),
            (Log, &[a, base]) => {
                let [a, base] = [a, base].map(|argument| algebra.call(Function::Log, argument));
                algebra.divide(a, base)
            }
            (Atan, &[a]) => algebra.call(Function::Atan, a),
            (Atan | Atan2, &[y, x]) => algebra.binary(BinaryOp::Atan2, y, x),
            (Exp2, &[a]) => {
                let two = algebra.number(2.0);
                algebra.power(two, a)
            }
            (Hypot, &[a, b]) => {
                let squares = algebra.sum_of_squares(a, b);
                algebra.unary(UnaryOp::Sqrt, squares)
            }
            // At zero, the series to second order gives the value and the first three derivatives.
            (Sinc, &[a]) => {
                let (sine, square) = (algebra.call(Function::Sin, a), algebra.multiply(a, a));
                let factor = algebra.number(-DoubleDouble::ONE / 6.0);
                let (ratio, bend) = (algebra.divide(sine, a), algebra.multiply(factor, square));
                let (series, is_zero) = (algebra.add(one, bend), algebra.binary(BinaryOp::Equal, a, zero));
                algebra.select(is_zero, series, ratio)
            }
            (Min, &[first, ref rest @ ..]) => {
                rest.iter().fold(first, |a, &b| algebra.compare(a, b, [a, a, b]))
            }
            (Max, &[first, ref rest @ ..]) => {
                rest.iter().fold(first, |a, &b| algebra.compare(a, b, [b, a, a]))
            }
            (Sign, &[a]) => algebra.sign(a),
            (CopySign, &[a, sign]) => {
                let size = algebra.unary(UnaryOp::Abs, a);
                let negative = algebra.negate(size);
                algebra.compare(sign, zero, [negative, size, size])
            }
            (Heaviside, &[a, ref at_zero @ ..]) => {
                let at_zero = at_zero.first().copied().unwrap_or_else(|| algebra.number(0.5));
                algebra.compare(a, zero, [zero, at_zero, one])
            }
            (Remainder(rounding), &[a, b]) => remainder(algebra, rounding, a, b),
            _ => unreachable!("the parser counts the arguments"),
        }
    }
}

pub(super) fn remainder(algebra: &mut Algebra<'_>, rounding: Function, a: NodeId, b: NodeId) -> NodeId {
    let quotient = algebra.divide(a, b);
    let whole = algebra.call(rounding, quotient);
    let multiple = algebra.multiply(whole, b);
    algebra.subtract(a, multiple)
}
