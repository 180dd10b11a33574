//! What each operation means where an operand is complex. Constants and printed functions both ask here.
//!
//! On a branch cut, a function has the value that Maple, SymPy and mpmath give it, whatever the sign of a zero.

use super::Domain;
use crate::algebra::Algebra;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::complex::Complex;
use crate::double::DoubleDouble;
use crate::function::Function;
use crate::graph::{Graph, NodeId, Op};
use crate::real::Real;
use crate::types::Type;

/// The operations that only complex numbers need. The graph holds them as the marks of [`Op::Marked`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::formula) enum Part {
    Re,
    Im,
    Conjugate,
    Argument,
    /// A real as a complex number.
    Widen,
    TimesI,
    /// exp(i a), of a real.
    Cis,
    /// z/|z|, or zero.
    Sign,
    /// A real that stays one, whatever it goes into.
    Narrow,
}

impl Part {
    const ALL: [Self; 9] = [
        Self::Re,
        Self::Im,
        Self::Conjugate,
        Self::Argument,
        Self::Widen,
        Self::TimesI,
        Self::Cis,
        Self::Sign,
        Self::Narrow,
    ];

    pub(super) fn of(self, operand: NodeId) -> Op {
        Op::Marked(self as u32, operand)
    }

    pub(super) fn in_op(op: Op) -> Option<(Self, NodeId)> {
        match op {
            Op::Marked(mark, operand) => Some((Self::ALL[mark as usize], operand)),
            _ => None,
        }
    }

    /// Its value for an operand that is known to be real.
    pub fn of_real(self, algebra: &mut Algebra<'_>, operand: NodeId) -> NodeId {
        let zero = algebra.number(0.0);
        match self {
            Self::Re | Self::Conjugate | Self::Narrow => operand,
            Self::Sign => algebra.sign(operand),
            Self::Im => zero,
            Self::Argument => {
                let (is_negative, pi) =
                    (algebra.binary(BinaryOp::Less, operand, zero), algebra.number(DoubleDouble::PI));
                algebra.select(is_negative, pi, zero)
            }
            Self::Widen | Self::TimesI | Self::Cis => algebra.graph.add(self.of(operand), algebra.real),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Quantity<T: Real> {
    Truth(T::Truth),
    Real(T),
    Complex(Complex<T>),
}

impl<T: Real> Quantity<T> {
    pub fn domain(self) -> Domain {
        match self {
            Self::Truth(_) => Domain::Truth,
            Self::Real(_) => Domain::Real,
            Self::Complex(_) => Domain::Complex,
        }
    }

    pub fn widened(self) -> Option<Complex<T>> {
        match self {
            Self::Truth(_) => None,
            Self::Real(real) => Some(Complex::real(real)),
            Self::Complex(number) => Some(number),
        }
    }
}

/// The result, if complex numbers have the operation. The nodes named in `op` are ignored.
pub(super) fn apply<T: Real>(op: Op, operands: &[Quantity<T>]) -> Option<Quantity<T>> {
    use Quantity::{Complex as Both, Real as One, Truth};
    Some(match (op, operands) {
        (Op::Marked(..), &[a]) => {
            let z = a.widened()?;
            match Part::in_op(op)?.0 {
                Part::Re => One(z.re),
                Part::Im => One(z.im),
                Part::Argument => One(from_above(z).arg()),
                Part::Conjugate => Both(z.conj()),
                Part::Widen => Both(z),
                Part::TimesI if matches!(a, One(_)) => Both(Complex::imaginary(z.re)),
                Part::TimesI => Both(z.times_i()),
                Part::Cis => Both(Complex::cis(z.re)),
                Part::Sign if matches!(a, One(_)) => One(direction(z).re),
                Part::Sign => Both(direction(z)),
                Part::Narrow if matches!(a, One(_)) => One(z.re),
                Part::Narrow => return None,
            }
        }
        (Op::Unary(UnaryOp::Negate, _), &[Both(z)]) => Both(-z),
        (Op::Unary(UnaryOp::Abs, _), &[Both(z)]) => One(z.abs()),
        (Op::Unary(UnaryOp::Sqrt, _), &[Both(z)]) => Both(root(z)),
        (Op::Unary(UnaryOp::Function(function), _), &[Both(z)]) => Both(call(function, z)?),
        (Op::Binary(BinaryOp::Equal, ..), &[a, b]) => {
            let (a, b) = (a.widened()?, b.widened()?);
            Truth(a.re.equals(b.re) & a.im.equals(b.im))
        }
        (Op::Binary(op, ..), &[a, b]) => Both(match (op, a, b) {
            (BinaryOp::Add, Both(z), One(x)) | (BinaryOp::Add, One(x), Both(z)) => {
                Complex::new(z.re + x, z.im)
            }
            (BinaryOp::Add, Both(z), Both(w)) => z + w,
            (BinaryOp::Subtract, Both(z), One(x)) => Complex::new(z.re - x, z.im),
            (BinaryOp::Subtract, One(x), Both(z)) => Complex::new(x - z.re, -z.im),
            (BinaryOp::Subtract, Both(z), Both(w)) => z - w,
            (BinaryOp::Multiply, Both(z), One(x)) | (BinaryOp::Multiply, One(x), Both(z)) => {
                z.map(|part| part * x)
            }
            (BinaryOp::Multiply, Both(z), Both(w)) => z * w,
            (BinaryOp::Divide, Both(z), One(x)) => z.map(|part| part / x),
            (BinaryOp::Divide, _, Both(w)) => a.widened()? / w,
            (BinaryOp::Power, Both(z), One(x)) => from_above(z).powf(x),
            (BinaryOp::Power, _, Both(w)) => from_above(a.widened()?).powc(w),
            _ => return None,
        }),
        (Op::Select(..), &[Truth(condition), a, b]) => {
            Both(Complex::select(condition, a.widened()?, b.widened()?))
        }
        _ => return None,
    })
}

/// The domain of a node if all its numbers were complex; none if it takes only reals.
pub(super) fn domain_if_complex(graph: &Graph, node: NodeId) -> Option<Domain> {
    let stand_in = |operand: NodeId| match graph[operand].ty {
        Type::Bool => Quantity::Truth(true),
        _ => Quantity::Complex(1.0.into()),
    };
    let op = graph[node].op;
    apply::<f64>(op, &op.operands().map(stand_in).collect::<Vec<_>>()).map(Quantity::domain)
}

/// The rate of change of an operation from that of its operand, where the rule of reals would not do.
pub(in crate::formula) fn rate(algebra: &mut Algebra<'_>, op: Op, of_operand: NodeId) -> Option<NodeId> {
    match (op, Part::in_op(op)) {
        // √(a² - 1) has the other sign in the left half-plane.
        (Op::Unary(UnaryOp::Function(Function::Acosh), a), _) => {
            let [below, above] = [-1.0, 1.0].map(|term| {
                let shifted = algebra.shift(term, a);
                algebra.unary(UnaryOp::Sqrt, shifted)
            });
            let product = algebra.multiply(below, above);
            Some(algebra.divide(of_operand, product))
        }
        (_, Some((Part::Narrow, _))) => Some(algebra.graph.add(Part::Narrow.of(of_operand), algebra.real)),
        _ => None,
    }
}

fn direction<T: Real>(z: Complex<T>) -> Complex<T> {
    let size = z.abs();
    Complex::select(size.equals(size.like(0.0)), z, z.map(|part| part / size))
}

/// The same number, on the upper side of the negative real axis if it lies on that.
fn from_above<T: Real>(z: Complex<T>) -> Complex<T> {
    let zero = z.im.like(0.0);
    Complex::new(z.re, T::select(z.im.equals(zero), zero, z.im))
}

fn root<T: Real>(z: Complex<T>) -> Complex<T> {
    from_above(z).sqrt()
}

/// The inverse functions follow Kahan's "Branch cuts for complex elementary functions": nothing cancels near a
/// branch point.
fn call<T: Real>(function: Function, z: Complex<T>) -> Option<Complex<T>> {
    let one = z.re.like(1.0);
    let (above, below) = (Complex::new(one + z.re, z.im), Complex::new(one - z.re, -z.im));
    Some(match function {
        Function::Exp => z.exp(),
        Function::Log => from_above(z).ln(),
        Function::Log2 => from_above(z).ln().map(|part| part * one.like(DoubleDouble::LOG2_E)),
        Function::Log10 => from_above(z).ln().map(|part| part * one.like(DoubleDouble::LOG10_E)),
        Function::Sin => z.sin(),
        Function::Cos => z.cos(),
        Function::Tan => z.tan(),
        Function::Sinh => z.sinh(),
        Function::Cosh => z.cosh(),
        Function::Tanh => z.tanh(),
        Function::Asin | Function::Acos => {
            let (a, b) = (root(below), root(above));
            let height = (a.re * b.im - a.im * b.re).apply(Function::Asinh);
            match function {
                Function::Asin => Complex::new(z.re.atan2(a.re * b.re - a.im * b.im), height),
                _ => Complex::new(a.re.atan2(b.re) * 2.0, -height),
            }
        }
        Function::Acosh => {
            let (a, b) = (root(-below), root(above));
            Complex::new((a.re * b.re + a.im * b.im).apply(Function::Asinh), a.im.atan2(b.re) * 2.0)
        }
        Function::Atanh => {
            let size = (z.re.abs() * 4.0 / Complex::new(one - z.re.abs(), z.im).norm_sqr()).ln_1p() * 0.25;
            let turn = from_above(above).arg() - from_above(below).arg();
            Complex::new(T::select(z.re.less(one.like(0.0)), -size, size), turn * 0.5)
        }
        Function::Asinh => call(Function::Asin, -z.times_i())?.times_i(),
        Function::Atan => -call(Function::Atanh, z.times_i())?.times_i(),
        _ => return None,
    })
}
