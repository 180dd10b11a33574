//! Rust's numbers, in arrays and as arguments.

use fieldsmith_kernel::{DoubleDouble, Precision};
use num_complex::Complex;

use crate::array::checked;
use crate::error::shown;
use crate::{Argument, Array, Device, ErrorKind, Foreign, Format, Kind, Number, Operand, Result};

mod sealed {
    pub trait Sealed {}
}

/// What an array can hold: `bool`, `i64`, `f32`, `f64`, [`DoubleDouble`], or a `num_complex::Complex` of those reals.
pub trait Element: sealed::Sealed + Copy {
    #[doc(hidden)]
    const FORMAT: Format;
}

/// An [`Array`] or a plain number. A number can change from call to call without anything being compiled.
pub trait Input: sealed::Sealed {
    #[doc(hidden)]
    fn argument(&self) -> Argument<'_>;
}

impl sealed::Sealed for Array {}

impl Input for Array {
    fn argument(&self) -> Argument<'_> {
        Argument::Array(self)
    }
}

macro_rules! numbers {
    ($($host:ty, $number:expr $(, $kind:ident $precision:ident)?;)*) => {$(
        impl sealed::Sealed for $host {}

        impl Input for $host {
            fn argument(&self) -> Argument<'_> {
                Argument::Number($number(*self))
            }
        }

        impl From<$host> for Operand {
            fn from(number: $host) -> Self {
                Self::Plain($number(number))
            }
        }

        $(impl Element for $host {
            const FORMAT: Format = Format::new(Kind::$kind, Precision::$precision);
        })?
    )*};
}

numbers! {
    bool, Number::Truth, Truth F32;
    i32, |number: i32| Number::Whole(number.into());
    i64, Number::Whole, Whole F64;
    f32, |number| Number::Real(widened(number)), Real F32;
    f64, |number: f64| Number::Real(number.into()), Real F64;
    DoubleDouble, Number::Real, Real Dd;
    Complex<f32>, |z: Complex<f32>| Number::Complex(widened(z.re), widened(z.im)), Complex F32;
    Complex<f64>, |z: Complex<f64>| Number::Complex(z.re.into(), z.im.into()), Complex F64;
    Complex<DoubleDouble>, |z: Complex<DoubleDouble>| Number::Complex(z.re, z.im), Complex Dd;
}

fn widened(number: f32) -> DoubleDouble {
    f64::from(number).into()
}

impl Array {
    /// Copies entries to a device. The last axis of the shape is the fastest.
    pub fn new<T: Element>(device: Device, shape: &[usize], entries: &[T]) -> Result<Self> {
        if checked(shape)?.iter().product::<usize>() != entries.len() {
            return Err(ErrorKind::Value.because(format!(
                "{} entries do not have the shape {}",
                entries.len(),
                shown(shape)
            )));
        }
        // SAFETY: the slice holds the entries, and each element is the words of its format.
        let foreign = unsafe {
            Foreign::new(entries.as_ptr() as usize, T::FORMAT.exported_word(), T::FORMAT, shape, None)
        };
        Self::copy_of(&foreign, device, None)
    }

    /// Waits for its entries, and copies them to the host. They can be read at any precision, and as a wider kind of number.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let (mut entries, count) = (Vec::<T>::new(), self.shape().iter().product());
        entries.try_reserve_exact(count).map_err(|error| ErrorKind::Memory.because(error.to_string()))?;
        // SAFETY: the vector has room, and every word of it is written. Truth is stored only as 0 and 1.
        unsafe {
            self.read(T::FORMAT, entries.as_mut_ptr() as usize)?;
            entries.set_len(count);
        }
        Ok(entries)
    }
}
