//! A traced number of any kind, in terms of the kernel language.

use fieldsmith_kernel::{Complex, Precision, Type, Value as Ir, constant, select};

use crate::number::{Kind, Number};

#[derive(Clone, Copy)]
pub(crate) enum Term {
    Truth(Ir),
    /// An `I64`, and the `I32` that it was widened from. Compilers see through that one, and vectorise it better.
    Whole(Ir, Option<Ir>),
    Real(Ir),
    Complex(Complex<Ir>),
}

impl Term {
    pub fn constant(number: Number) -> Self {
        match number {
            Number::Truth(truth) => Self::Truth(constant(i32::from(truth)).equals(1)),
            Number::Whole(number) => match i32::try_from(number) {
                Ok(narrow) => Self::narrow(constant(narrow)),
                Err(_) => Self::Whole(constant(number), None),
            },
            Number::Real(number) => Self::Real(constant(number)),
            Number::Complex(re, im) => Self::Complex(Complex::new(constant(re), constant(im))),
        }
    }

    pub fn zero(kind: Kind, precision: Precision) -> Self {
        Self::constant(Number::Truth(false)).promoted(kind, precision)
    }

    /// The integer that an `I32` is.
    pub fn narrow(value: Ir) -> Self {
        Self::Whole(value.convert(Type::I64), Some(value))
    }

    /// What was stored as [`parts`](Self::parts).
    pub fn of_parts(kind: Kind, parts: &[Ir]) -> Self {
        match kind {
            Kind::Truth => Self::Truth(parts[0].gt(0.0)),
            Kind::Whole => Self::Whole(parts[0], None),
            Kind::Real => Self::Real(parts[0]),
            Kind::Complex => Self::Complex(Complex::new(parts[0], parts[1])),
        }
    }

    /// As [`Format`](crate::Format) stores it.
    pub fn parts(self) -> Vec<Ir> {
        match self {
            Self::Truth(truth) => vec![select(truth, constant(1).convert(Type::F32), 0.0)],
            Self::Whole(value, _) | Self::Real(value) => vec![value],
            Self::Complex(Complex { re, im }) => vec![re, im],
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Truth(_) => Kind::Truth,
            Self::Whole(..) => Kind::Whole,
            Self::Real(_) => Kind::Real,
            Self::Complex(_) => Kind::Complex,
        }
    }

    /// The same number as one of at least some kind.
    pub fn promoted(self, kind: Kind, precision: Precision) -> Self {
        let next = match self {
            _ if self.kind() >= kind => return self,
            Self::Truth(truth) => Self::narrow(select(truth, 1, 0)),
            Self::Whole(wide, narrow) => Self::Real(narrow.unwrap_or(wide).convert(precision.real())),
            Self::Real(re) | Self::Complex(Complex { re, .. }) => Self::Complex(Complex::real(re)),
        };
        next.promoted(kind, precision)
    }

    /// Whether it is not zero.
    pub fn truth(self) -> Ir {
        match self {
            Self::Truth(truth) => truth,
            Self::Whole(value, _) | Self::Real(value) => !value.equals(0),
            Self::Complex(Complex { re, im }) => !(re.equals(0) & im.equals(0)),
        }
    }

    /// An integer as an `I32`, with those out of range at its ends.
    pub fn counter(self) -> Option<Ir> {
        match self {
            Self::Truth(truth) => Some(select(truth, 1, 0)),
            Self::Whole(wide, narrow) => {
                Some(narrow.unwrap_or_else(|| wide.max(i32::MIN).min(i32::MAX).convert(Type::I32)))
            }
            _ => None,
        }
    }

    pub fn select(condition: Ir, then: Self, otherwise: Self, precision: Precision) -> Self {
        let kind = then.kind().max(otherwise.kind());
        match [then, otherwise].map(|term| term.promoted(kind, precision)) {
            [Self::Truth(then), Self::Truth(otherwise)] => {
                Self::Truth(condition & then | !condition & otherwise)
            }
            [then, otherwise] => {
                let pairs = then.parts().into_iter().zip(otherwise.parts());
                Self::of_parts(
                    kind,
                    &pairs.map(|(then, otherwise)| select(condition, then, otherwise)).collect::<Vec<_>>(),
                )
            }
        }
    }
}
