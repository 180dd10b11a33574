//! Maps: one body, run for each item of a list. Elements, field lines, matrix rows and whole small simulations
//! are items.
//!
//! A body has statements as well as expressions: variables, loops that end early, loads and stores. It names no
//! thread. A schedule runs SIMD lanes or GPU threads across the items, or gives an item a *team* of them, which
//! splits its [`sum`], [`each`] and [`stage`]. All give the bits of the [`Interpreter`].
//!
//! ```
//! use fieldsmith_kernel::map::{Array, Interpreter, Map, Order, item, leave, repeat, variable};
//! use fieldsmith_kernel::{Precision, Type};
//!
//! let numbers = Array::new("numbers", Type::F64, [3, 1], Order::Rows, ());
//! let halve = Map::trace("halve", Precision::F64, || {
//!     let rest = variable(numbers.load(item(), 0));
//!     repeat(0, 100, |_| {
//!         leave(rest.get().lt(2.0));
//!         rest.set(0.5 * rest.get());
//!     });
//!     numbers.store(item(), 0, rest.get());
//! })?;
//!
//! let mut interpreter = Interpreter::default();
//! interpreter.write(&numbers, &[1.0, 3.0, 40.0]);
//! interpreter.run(&halve, 3);
//! assert_eq!(interpreter.read::<f64>(&numbers), [1.0, 1.5, 1.25]);
//! # Ok::<(), fieldsmith_kernel::TraceError>(())
//! ```

mod array;
mod body;
mod interpreter;
mod statement;
mod words;

pub use array::{Array, Column, Order};
pub(crate) use body::Body;
pub use interpreter::Interpreter;
pub use statement::{Access, Loop, Place, Statement};
pub use words::{
    LONGEST_PRIVATE, Private, Staged, Variable, argument, each, item, leave, private, repeat, stage, sum,
    variable, when,
};

use crate::graph::Graph;
use crate::trace::{TraceError, trace_body};
use crate::types::Precision;

/// The number of the [`crate::Op::Variable`] that is the item.
pub const ITEM: u32 = 0;

/// A traced body. Each [`crate::Op::Variable`] of its graph is the item, an argument, or given by one statement.
#[derive(Clone, Debug)]
pub struct Map {
    /// Its name in generated source.
    pub name: String,
    /// The expressions, in the order in which they were traced.
    pub graph: Graph,
    /// The statements.
    pub body: Vec<Statement>,
    /// What it loads from and stores to.
    pub places: Vec<Place>,
    /// The variables that are passed at launch, with their values.
    pub arguments: Vec<(u32, i32)>,
}

impl Map {
    /// Runs `describe` once, and returns what it recorded or its first mistake.
    pub fn trace(name: &str, precision: Precision, describe: impl FnOnce()) -> Result<Self, TraceError> {
        trace_body(name, precision, describe).map_err(|error| TraceError(format!("in map `{name}`: {error}")))
    }
}
