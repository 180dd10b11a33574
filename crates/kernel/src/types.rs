//! The types of values, of stored elements and of host data.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::double::DoubleDouble;

/// What "real" means in a trace. It is chosen at run time, so solvers need no generics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
    /// Double-double: about 31 digits.
    Dd,
}

impl Precision {
    /// The type of real values.
    pub fn real(self) -> Type {
        match self {
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::Dd => Type::Dd,
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real().fmt(formatter)
    }
}

/// The type of a traced value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// The result of a comparison.
    Bool,
    /// A 32-bit integer that wraps.
    I32,
    /// A 64-bit integer that wraps.
    I64,
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
    /// A [`DoubleDouble`].
    Dd,
}

impl Type {
    /// Whether this is a floating-point type.
    pub fn is_real(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::Dd)
    }

    /// Whether this is an integer type.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// How it is stored; a truth value takes a whole word.
    pub fn element(self) -> Element {
        match self {
            Self::Bool | Self::I32 => Element::I32,
            Self::I64 => Element::I64,
            Self::F32 => Element::F32,
            Self::F64 => Element::F64,
            Self::Dd => Element::Dd,
        }
    }

    /// The size of a stored value.
    pub fn bytes(self) -> usize {
        self.element().bytes()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// How a field is stored. `U8` and `U16` are for indices that the host fills; they read as `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are Rust's own types")]
pub enum Element {
    U8,
    U16,
    I32,
    I64,
    F32,
    F64,
    /// A [`DoubleDouble`]: the high word, then the low one.
    Dd,
}

impl Element {
    /// The size of one element.
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
            Self::Dd => 16,
        }
    }

    /// The type that reading it gives.
    pub fn value_type(self) -> Type {
        match self {
            Self::U8 | Self::U16 | Self::I32 => Type::I32,
            Self::I64 => Type::I64,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::Dd => Type::Dd,
        }
    }
}

/// One value. Two are equal when their bits are, so `0.0` and `-0.0` differ.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants are Rust's own types")]
pub enum Scalar {
    Bool(bool),
    I32(i32),
    I64(i64),
    F32(f32),
    F64(f64),
    Dd(DoubleDouble),
}

impl Scalar {
    /// Zero, or false.
    pub fn zero(ty: Type) -> Self {
        Self::I32(0).convert(ty)
    }

    /// Its type.
    pub fn ty(self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::I32(_) => Type::I32,
            Self::I64(_) => Type::I64,
            Self::F32(_) => Type::F32,
            Self::F64(_) => Type::F64,
            Self::Dd(_) => Type::Dd,
        }
    }

    /// Its bit pattern, widened with zeros.
    pub fn bits(self) -> u128 {
        match self {
            Self::Bool(value) => value.into(),
            Self::I32(value) => (value as u32).into(),
            Self::I64(value) => (value as u64).into(),
            Self::F32(value) => value.to_bits().into(),
            Self::F64(value) => value.to_bits().into(),
            Self::Dd(value) => u128::from(value.lo.to_bits()) << 64 | u128::from(value.hi.to_bits()),
        }
    }

    /// The nearest value of another type, by the rules of Rust's `as`.
    pub fn convert(self, ty: Type) -> Self {
        match ty {
            Type::Bool => Self::Bool(f64::from_scalar(self) != 0.0),
            Type::I32 => Self::I32(Number::from_scalar(self)),
            Type::I64 => Self::I64(Number::from_scalar(self)),
            Type::F32 => Self::F32(Number::from_scalar(self)),
            Type::F64 => Self::F64(Number::from_scalar(self)),
            Type::Dd => Self::Dd(Number::from_scalar(self)),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        (self.ty(), self.bits()) == (other.ty(), other.bits())
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.ty(), self.bits()).hash(state);
    }
}

/// Host data. It is converted to and from whatever element a field or table stores.
pub trait Number: bytemuck::Pod + Default + Send + Sync {
    /// The element that stores it unchanged.
    const ELEMENT: Element;

    /// The same number as a value of the language.
    fn to_scalar(self) -> Scalar;

    /// The nearest number, by the rules of Rust's `as`.
    fn from_scalar(scalar: Scalar) -> Self;
}

macro_rules! numbers {
    ($($host:ty: $element:ident as $scalar:ident),*) => {$(
        impl Number for $host {
            const ELEMENT: Element = Element::$element;

            #[inline]
            fn to_scalar(self) -> Scalar {
                Scalar::$scalar(self.into())
            }

            #[inline]
            fn from_scalar(scalar: Scalar) -> Self {
                match scalar {
                    Scalar::Bool(value) => u8::from(value) as Self,
                    Scalar::I32(value) => value as Self,
                    Scalar::I64(value) => value as Self,
                    Scalar::F32(value) => value as Self,
                    Scalar::F64(value) => value as Self,
                    Scalar::Dd(value) => match Self::ELEMENT {
                        Element::F32 | Element::F64 => value.hi as Self,
                        Element::I64 => value.to_i64() as Self,
                        _ => value.trunc().hi as Self,
                    },
                }
            }
        }
    )*};
}

numbers!(u8: U8 as I32, u16: U16 as I32, i32: I32 as I32, i64: I64 as I64, f32: F32 as F32, f64: F64 as F64);
