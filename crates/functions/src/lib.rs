//! Users' own kernels and stencils: what the `fieldsmith` crate and the Python package have in common.
//!
//! A [`Function`] is traced once for each combination of types and shapes that it is called with. Its [`Value`]s
//! promote as NumPy's do, and record the same graphs as the solvers' kernels: a map for a kernel, and a chain for a
//! stencil. [`Array`]s never change. Each keeps the arrangement in memory that its last use needed.
//!
//! [`typed`] is the face of all this in Rust.

mod array;
mod call;
mod device;
mod error;
mod number;
pub mod trace;
pub mod typed;

pub use array::{Array, Foreign};
pub use call::{Argument, Body, Form, Function, Parameter, Settings};
pub use device::{Device, on_fresh_threads};
pub use error::{Error, ErrorKind, Result};
pub use fieldsmith_compiler::Word;
pub use fieldsmith_kernel::{DoubleDouble, Precision, Reduction};
pub use number::{Format, Kind, Number};
pub use trace::{Boundary, Operand, Value};
