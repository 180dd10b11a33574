//! Double-double numbers: the unevaluated sum of two f64, which holds about 31 digits.
//!
//! Each algorithm is written once, without branches, on a `Word` that is either an f64 of the host or a node
//! of a graph. The first gives [`DoubleDouble`], and through it the interpreter; the second gives the
//! [`expansion`] that devices run. No algorithm calls a mathematical library, so all give the same bits.

mod decimal;
mod dispatch;
mod expansion;
mod exponential;
mod host;
mod pair;
mod scaling;
mod series;
mod split;
mod trigonometric;
mod word;

pub use decimal::ParseDoubleDoubleError;
pub(crate) use dispatch::has_function;
pub use expansion::{Expansion, binary_expansion, expansion};
pub use host::DoubleDouble;
pub use split::Split;
