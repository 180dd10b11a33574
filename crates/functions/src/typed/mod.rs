//! Kernels and stencils as Rust closures, and arrays of Rust's numbers.

mod element;
mod value;

use std::fmt;

use fieldsmith_kernel::Precision;
pub use num_complex::Complex;

pub use self::element::{Element, Input};
pub use self::value::{constant, gradient, index, repeat, repeat_until, select, step, sum_over};
use crate::{Array, Boundary, Form, Function, Operand, Parameter, Result, Settings, Value};

type Closure<const N: usize, const M: usize> = Box<dyn Fn([Value; N]) -> [Value; M] + Send + Sync>;

/// What a kernel and a stencil have in common.
struct Typed<const N: usize, const M: usize> {
    function: Function,
    closure: Closure<N, M>,
}

impl<const N: usize, const M: usize> Typed<N, M> {
    fn new(name: &str, form: Form, closure: Closure<N, M>) -> Self {
        let parameters = (0..N).map(|place| Parameter { name: format!("argument {place}"), is_table: false });
        Self { function: Function::new(name, form, parameters.collect(), None), closure }
    }

    fn call(&self, arguments: [&dyn Input; N], settings: &Settings) -> Result<[Array; M]> {
        let body = &mut |values: &[Value]| {
            Ok((self.closure)(std::array::from_fn(|place| values[place])).map(Operand::from).into())
        };
        let results = self.function.call(&arguments.map(Input::argument), settings, body)?;
        Ok(std::array::from_fn(|place| results[place].clone()))
    }
}

/// A function of `N` numbers with `M` results, which is applied to each entry of some arrays.
pub struct Kernel<const N: usize, const M: usize> {
    typed: Typed<N, M>,
}

/// A function with `M` results that also reads the neighbours of each entry of `N` arrays, through [`Value::at`].
pub struct Stencil<const N: usize, const M: usize> {
    typed: Typed<N, M>,
    boundary: Vec<Boundary>,
    feeds: Option<usize>,
}

macro_rules! options {
    ($name:ident) => {
        impl<const N: usize, const M: usize> $name<N, M> {
            /// Computes at a precision, instead of that of the widest array.
            #[must_use]
            pub fn precision(mut self, precision: Precision) -> Self {
                self.typed.function.redefine().precision = Some(precision);
                self
            }

            /// Makes the argument at some place a table, whose entries are taken with [`Value::at`].
            ///
            /// # Panics
            ///
            /// If there is no such argument.
            #[must_use]
            pub fn table(mut self, place: usize) -> Self {
                self.typed.function.redefine().parameters[place].is_table = true;
                self
            }
        }

        impl<const N: usize, const M: usize> fmt::Debug for $name<N, M> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.debug_tuple(stringify!($name)).field(&self.typed.function.name).finish()
            }
        }
    };
}

options!(Kernel);
options!(Stencil);

impl<const N: usize, const M: usize> Kernel<N, M> {
    /// The closure is traced once for each combination of types and shapes. Ordinary functions that it calls are fused into it.
    pub fn new(name: &str, closure: impl Fn([Value; N]) -> [Value; M] + Send + Sync + 'static) -> Self {
        Self { typed: Typed::new(name, Form::Kernel, Box::new(closure)) }
    }

    /// Queues it on the device of its arrays, which broadcast as NumPy's do.
    pub fn call(&self, arguments: [&dyn Input; N]) -> Result<[Array; M]> {
        self.typed.call(arguments, &Settings::default())
    }
}

impl<const N: usize, const M: usize> Stencil<N, M> {
    /// As [`Kernel::new`]. Its arrays have one to three axes.
    pub fn new(name: &str, closure: impl Fn([Value; N]) -> [Value; M] + Send + Sync + 'static) -> Self {
        Self { typed: Typed::new(name, Form::Stencil, Box::new(closure)), boundary: Vec::new(), feeds: None }
    }

    /// Sets what lies beyond the arrays: one boundary for all axes, or one for each.
    #[must_use]
    pub fn boundary(self, boundary: &[Boundary]) -> Self {
        Self { boundary: boundary.to_vec(), ..self }
    }

    /// Makes [`repeat`](Self::repeat) feed back only so many of its first arrays. The others are those of the last step.
    #[must_use]
    pub fn feeds(self, count: usize) -> Self {
        Self { feeds: Some(count), ..self }
    }

    /// As [`Kernel::call`].
    pub fn call(&self, arguments: [&dyn Input; N]) -> Result<[Array; M]> {
        self.typed.call(arguments, &Settings { boundary: &self.boundary, ..Settings::default() })
    }

    /// Takes some steps, several to a pass over memory. Each feeds its arrays to the first arguments of the next.
    pub fn repeat(&self, steps: usize, arguments: [&dyn Input; N]) -> Result<[Array; M]> {
        self.typed.call(
            arguments,
            &Settings {
                boundary: &self.boundary,
                steps: Some(steps),
                feeds: self.feeds,
                ..Settings::default()
            },
        )
    }
}
