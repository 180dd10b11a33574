//! Formulas: text as SymPy, Maple and C print it, parsed into the graph.
//!
//! 1. A [`Scope`] names the variables and parses the definitions, each after those that it uses.
//! 2. [`Scope::parse`] gives a [`Formula`], with definitions and derivatives expanded and shared.
//! 3. A formula is evaluated on the host, at a point or by [`Rows`], or traced into a kernel.
//!
//! A whole file of formulas, with complex numbers and exact constants, is a [`sheet`].
//!
//! ```
//! use fieldsmith_kernel::formula::Scope;
//!
//! let mut scope = Scope::new(&["x", "z"], &[("u", "a * x^3 * z"), ("a", "1/2")])?;
//! assert_eq!(scope.parse("diff(u, x, 2)")?.evaluate(&[2.0, 5.0]), 30.0);
//! # Ok::<(), fieldsmith_kernel::formula::FormulaError>(())
//! ```

mod builtins;
mod calls;
mod error;
mod parser;
mod rows;
mod scope;
pub mod sheet;
mod tokens;

pub use error::FormulaError;
pub use rows::Rows;
pub use scope::Scope;

use crate::graph::{Graph, NodeId, Op};
use crate::trace::record_value;
use crate::types::{Number, Type};
use crate::value::Value;

/// The most bytes in the text of one formula.
pub const LONGEST_FORMULA: usize = 1_000_000;
/// How deep brackets, signs and powers may nest.
pub const DEEPEST_NESTING: usize = 200;
/// The most distinct operations in all the formulas of a scope, with derivatives expanded.
pub const MOST_OPERATIONS: usize = 500_000;
/// The highest order of one `diff`.
pub const HIGHEST_ORDER: usize = 16;

/// A real function of the variables of its scope, in f64.
#[derive(Clone, Debug)]
pub struct Formula {
    graph: Graph,
    root: NodeId,
}

impl Formula {
    /// Its operations, and the one that gives its value. [`Op::Variable`] counts the scope's variables.
    pub fn expression(&self) -> (&Graph, NodeId) {
        (&self.graph, self.root)
    }

    /// Its value, if that depends on no variable.
    pub fn as_constant(&self) -> Option<f64> {
        self.graph.as_constant(self.root).map(f64::from_scalar)
    }

    /// Whether it uses a variable, given by its place in the scope.
    pub fn depends_on(&self, variable: usize) -> bool {
        self.graph.nodes().any(|(_, node)| node.op == Op::Variable(variable as u32))
    }

    /// Its value at one point, which has an entry for each variable. For many points, use [`Rows`].
    pub fn evaluate(&self, point: &[f64]) -> f64 {
        let mut value = [0.0];
        Rows::new(self, point.len(), &[0.0]).evaluate(point, &mut value);
        value[0]
    }

    /// Records it in the chain being traced, in that chain's precision, with a value for each variable.
    /// Its numbers become part of the kernel's source.
    pub fn trace(&self, inputs: &[Value]) -> Value {
        record_value(|recording| {
            let real = recording.real;
            if real == Type::Dd {
                return Err("the numbers of a formula are f64, so it cannot be traced in dd".into());
            }
            let inputs: Vec<NodeId> =
                inputs.iter().map(|&input| recording.typed(input.into(), real)).collect::<Result<_, _>>()?;
            if self
                .graph
                .nodes()
                .any(|(_, node)| matches!(node.op, Op::Variable(i) if i as usize >= inputs.len()))
            {
                return Err(format!("the formula has more variables than the {} given", inputs.len()));
            }
            Ok(recording.chain.graph.import(&self.graph, self.root, |graph, node| match node.op {
                _ if node.ty == Type::Bool => None,
                Op::Variable(variable) => Some(inputs[variable as usize]),
                Op::Constant(value) => Some(graph.constant(value.convert(real))),
                op => Some(graph.add(op, real)),
            }))
        })
    }
}
