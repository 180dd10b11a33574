//! Vectors and matrices of three dimensions, on traced values.

use std::array::from_fn;
use std::ops::{Add, Div, Index, Mul, Neg, Sub};

use crate::value::{Value, constant};

/// Three values.
#[derive(Clone, Copy, Debug)]
pub struct Vector3(pub [Value; 3]);

/// Three rows of three values.
#[derive(Clone, Copy, Debug)]
pub struct Matrix3(pub [[Value; 3]; 3]);

impl Vector3 {
    /// The vector with a value for each axis.
    pub fn from_fn(component: impl FnMut(usize) -> Value) -> Self {
        Self(from_fn(component))
    }

    /// The vector of the first three values.
    pub fn from_slice(values: &[Value]) -> Self {
        Self::from_fn(|axis| values[axis])
    }

    /// The scalar product.
    pub fn dot(self, other: Self) -> Value {
        (0..3).map(|axis| self[axis] * other[axis]).sum()
    }

    /// The vector product.
    pub fn cross(self, other: Self) -> Self {
        Self::from_fn(|axis| {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            self[next] * other[last] - self[last] * other[next]
        })
    }

    /// The length.
    pub fn norm(self) -> Value {
        self.dot(self).sqrt()
    }

    /// The matrix of all products, with a row for each component of this vector.
    pub fn outer(self, other: Self) -> Matrix3 {
        Matrix3::from_fn(|row, column| self[row] * other[column])
    }

    fn map(self, function: impl Fn(Value) -> Value) -> Self {
        Self(self.0.map(function))
    }

    fn zip(self, other: Self, function: impl Fn(Value, Value) -> Value) -> Self {
        Self::from_fn(|axis| function(self[axis], other[axis]))
    }
}

impl Matrix3 {
    /// The matrix with a value for each row and column.
    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> Value) -> Self {
        Self(from_fn(|row| from_fn(|column| entry(row, column))))
    }

    /// The matrix of the first nine values, row by row.
    pub fn from_slice(values: &[Value]) -> Self {
        Self::from_fn(|row, column| values[3 * row + column])
    }

    /// Ones on the diagonal and zeros elsewhere.
    pub fn identity() -> Self {
        Self::from_fn(|row, column| constant(f64::from(row == column)))
    }

    /// The nine values, row by row.
    pub fn to_vec(self) -> Vec<Value> {
        self.0.concat()
    }

    /// One row.
    pub fn row(self, row: usize) -> Vector3 {
        Vector3(self.0[row])
    }

    /// Rows for columns.
    pub fn transpose(self) -> Self {
        Self::from_fn(|row, column| self[column][row])
    }

    /// The sum of the diagonal.
    pub fn trace(self) -> Value {
        (0..3).map(|axis| self[axis][axis]).sum()
    }

    /// The sum of the products of like entries.
    pub fn dot(self, other: Self) -> Value {
        self.to_vec().into_iter().zip(other.to_vec()).map(|(a, b)| a * b).sum()
    }

    /// The determinant times the transposed inverse.
    pub fn cofactor(self) -> Self {
        Self(from_fn(|row| self.row((row + 1) % 3).cross(self.row((row + 2) % 3)).0))
    }

    /// The determinant.
    pub fn determinant(self) -> Value {
        self.row(0).dot(self.cofactor().row(0))
    }

    /// The inverse, by cofactors.
    pub fn inverse(self) -> Self {
        self.cofactor().transpose() / self.determinant()
    }

    fn map(self, function: impl Fn(Value) -> Value) -> Self {
        Self::from_fn(|row, column| function(self[row][column]))
    }

    fn zip(self, other: Self, function: impl Fn(Value, Value) -> Value) -> Self {
        Self::from_fn(|row, column| function(self[row][column], other[row][column]))
    }
}

macro_rules! linear {
    ($($name:ident of $part:ty),*) => {$(
        impl Index<usize> for $name {
            type Output = $part;

            fn index(&self, index: usize) -> &$part {
                &self.0[index]
            }
        }

        impl Add for $name {
            type Output = Self;

            fn add(self, other: Self) -> Self {
                self.zip(other, Add::add)
            }
        }

        impl Sub for $name {
            type Output = Self;

            fn sub(self, other: Self) -> Self {
                self.zip(other, Sub::sub)
            }
        }

        impl Neg for $name {
            type Output = Self;

            fn neg(self) -> Self {
                self.map(Neg::neg)
            }
        }

        impl std::iter::Sum for $name {
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                terms.reduce(Add::add).unwrap_or_else(|| Self::from_slice(&[constant(0.0); 9]))
            }
        }

        /// Multiplies by the reciprocal, which takes one division.
        impl Div<Value> for $name {
            type Output = Self;

            fn div(self, divisor: Value) -> Self {
                self * (1.0 / divisor)
            }
        }
        linear!(@scaled $name Value);
        linear!(@scaled $name f64);
    )*};
    (@scaled $name:ident $factor:ty) => {
        impl Mul<$factor> for $name {
            type Output = Self;

            fn mul(self, factor: $factor) -> Self {
                self.map(|value| value * factor)
            }
        }

        impl Mul<$name> for $factor {
            type Output = $name;

            fn mul(self, values: $name) -> $name {
                values * self
            }
        }
    };
}

linear!(Vector3 of Value, Matrix3 of [Value; 3]);

impl Mul<Vector3> for Matrix3 {
    type Output = Vector3;

    fn mul(self, vector: Vector3) -> Vector3 {
        Vector3::from_fn(|row| self.row(row).dot(vector))
    }
}

impl Mul for Matrix3 {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::from_fn(|row, column| self.row(row).dot(other.transpose().row(column)))
    }
}
