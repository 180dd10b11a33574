//! Sheets: files of formulas as Maple and SymPy print them, with declared real or complex inputs and outputs.
//!
//! 1. `text`: comments go, and lines that a backslash broke are joined.
//! 2. `statements`, `lists`, `words`: the parser of single formulas builds one graph for the file. A complex operation is one
//!    node, which `ledger` tells from a real one, and constants are folded in double-double.
//! 3. `finish`: the graph is rounded to the precision, and roots that may leave the real line become complex.
//! 4. `lower`: `complex` turns each kind of complex operation into a function of reals, to be printed.
//!
//! ```
//! use fieldsmith_kernel::Precision;
//! use fieldsmith_kernel::formula::sheet::Sheet;
//!
//! let sheet = Sheet::parse("input complex z \n output real size \n size := abs(z^2 + I/3);", Precision::Dd)?;
//! assert_eq!(sheet.inputs[0].columns(), ["z.re", "z.im"]);
//! # Ok::<(), fieldsmith_kernel::formula::FormulaError>(())
//! ```

mod complex;
mod counts;
mod finish;
mod ledger;
mod lists;
mod lower;
mod statements;
mod text;
mod words;

use std::collections::HashMap;

pub(super) use complex::{Part, rate};
pub use counts::Counts;
pub(super) use ledger::Ledger;

use super::parser::Parser;
use super::tokens::tokenise_sheet;
use super::{FormulaError, Scope};
use crate::complex::Complex;
use crate::double::{DoubleDouble, Expansion};
use crate::graph::{Graph, NodeId};
use crate::types::Precision;
use text::CleanText;

/// The most bytes in a sheet.
pub const LONGEST_SHEET: usize = 16 << 20;
/// The most numbers, names and signs, each of which takes 40 bytes while the sheet is read.
pub const MOST_TOKENS: usize = 8_000_000;
/// How deep brackets, signs and operators may nest. A degree of a Horner form takes three levels.
pub const DEEPEST_NESTING: usize = 30_000;
/// The most distinct numbers and operations, counting those that simplify away.
pub const MOST_OPERATIONS: usize = 2_000_000;
/// The most real operations, with the complex ones written out.
pub const MOST_REAL_OPERATIONS: usize = 2_000_000;

/// The most inputs and outputs together. Each is a parameter of a routine.
pub const MOST_PORTS: usize = 5000;

/// Address space for the deepest nesting; only what is used takes memory.
const STACK_BYTES: usize = 512 << 20;

/// What a node stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Domain {
    /// The result of a comparison.
    Truth,
    /// A real number.
    Real,
    /// A complex number, although its node has the type of a real.
    Complex,
}

/// An input or an output.
#[derive(Clone, Debug)]
pub struct Port {
    /// As the user wrote it.
    pub name: String,
    /// Real or complex.
    pub domain: Domain,
    /// Its value.
    pub node: NodeId,
}

impl Port {
    /// The names of the real numbers that it consists of. They have no commas: `g[0,1]` is `g[0][1]`.
    pub fn columns(&self) -> Vec<String> {
        let endings: &[&str] = if self.domain == Domain::Complex { &[".re", ".im"] } else { &[""] };
        endings.iter().map(|ending| format!("{}{ending}", self.name.replace(',', "]["))).collect()
    }
}

/// How many [`columns`](Port::columns) some ports have.
pub fn width(ports: &[Port]) -> usize {
    ports.iter().map(|port| 1 + usize::from(port.domain == Domain::Complex)).sum()
}

/// The formulas of a file, in one precision.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// In the order of their declaration.
    pub inputs: Vec<Port>,
    /// In the order of their declaration.
    pub outputs: Vec<Port>,
    /// The user's names of values that are not outputs, in the order of the file.
    pub names: Vec<(String, NodeId)>,
    /// What is allowed, but may not be meant.
    pub warnings: Vec<FormulaError>,
    /// The operations that the outputs need, operands first, without inputs and constants.
    pub operations: Vec<NodeId>,
    /// That of every real.
    pub precision: Precision,
    graph: Graph,
    ledger: Ledger,
    expansions: HashMap<lower::Signature, Expansion>,
}

impl Sheet {
    /// Reads the text of a file. The span of an error counts its bytes.
    pub fn parse(text: &str, precision: Precision) -> Result<Self, FormulaError> {
        if text.len() > LONGEST_SHEET {
            let message = format!("the file is past the limit of {} MiB", LONGEST_SHEET >> 20);
            return Err(FormulaError::without_place(message));
        }
        let clean = CleanText::new(text);
        let parse = || {
            let mut scope = Scope { ledger: Some(Box::new(Ledger::new(precision))), ..Scope::default() };
            let statements =
                Parser::new(&mut scope, &clean.text, tokenise_sheet(&clean.text)?).statements()?;
            finish::finish(&scope.graph, *scope.ledger.expect("given above"), statements)
        };
        let parsed = std::thread::scope(|threads| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, parse);
            let thread = thread
                .map_err(|cause| FormulaError::without_place(format!("cannot start a thread: {cause}")))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let located =
            |error: FormulaError| FormulaError { span: error.span.map(|span| clean.original(span)), ..error };
        let sheet = parsed.map_err(located)?;
        Ok(Self { warnings: sheet.warnings.into_iter().map(located).collect(), ..sheet })
    }

    /// The nodes. Those with an [`expansion`](Self::expansion) mean what that says.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// What a node stands for.
    pub fn domain(&self, node: NodeId) -> Domain {
        self.ledger.domain(node)
    }

    /// The value of a node that is a real or a complex constant.
    pub fn constant(&self, node: NodeId) -> Option<Complex<DoubleDouble>> {
        self.ledger.constant(&self.graph, node)
    }
}
