//! The kernel language: physics is written as ordinary Rust on traced values, and becomes a graph.
//!
//! 1. [`Program::trace`] declares fields, tables and regions on a [`Grid`], and traces chains of stages.
//! 2. The operators of [`Value`] record nodes in a [`Graph`], which shares and simplifies them exactly.
//! 3. Each finished chain has its fused multiply-adds placed, which fixes its answer to the bit.
//! 4. The [`Interpreter`] says what that answer is. Every device and schedule must match it.
//!
//! Work on lists of items, with loops and stores, is a [`map`].
//!
//! ```
//! use fieldsmith_kernel::{Axis, Grid, Interpreter, Precision, Program, Sample};
//!
//! let grid = Grid::new(&[4]).periodic(Axis::X);
//! let (program, (heat, diffuse)) = Program::trace(grid, Precision::F64, |t| {
//!     let heat = t.field("heat");
//!     let diffuse = t.chain("diffuse", |c| {
//!         let flux = c.stage("flux", heat.along(Axis::X, -1) - heat.here());
//!         c.update(heat, heat.here() + 0.25 * (flux.here() - flux.along(Axis::X, 1)));
//!     });
//!     (heat, diffuse)
//! })?;
//!
//! let mut interpreter = Interpreter::new(&program);
//! interpreter.fill_field(heat, |_, row| row[0] = 1.0);
//! interpreter.run(diffuse, 1);
//! assert_eq!(interpreter.read_plane::<f64>(heat, 0), [0.5, 0.25, 0.0, 0.25]);
//! # Ok::<(), fieldsmith_kernel::TraceError>(())
//! ```

mod algebra;
mod arithmetic;
mod complex;
mod contract;
mod declare;
mod derivative;
mod differentiate;
pub mod double;
pub mod formula;
mod function;
mod graph;
mod grid;
mod indirect;
mod interpreter;
pub mod map;
mod program;
mod real;
mod simplify;
mod slab;
mod small;
mod space;
mod trace;
mod types;
mod value;

pub use arithmetic::{BinaryOp, UnaryOp};
pub use complex::Complex;
pub use declare::{Points, Tracer};
pub use derivative::derivative;
pub use differentiate::{gradient, jacobian, tangent};
pub use double::DoubleDouble;
pub use function::Function;
pub use graph::{Graph, Node, NodeId, Op, Source};
pub use grid::{Axis, Cell, CellBox, Grid, Offset};
pub use indirect::{MAX_LOOP_DEPTH, sum};
pub use interpreter::Interpreter;
pub use program::{
    Chain, ChainDefinition, Field, FieldDeclaration, MAX_STEPS_PER_PASS, PairReduce, Program,
    REDUCTION_CHUNK, Reduce, Reduction, Region, RegionDeclaration, RegionShape, Routine, RoutineDefinition,
    Scatter, Space, StageDefinition, Table, TableDeclaration,
};
pub use real::Real;
pub use slab::Slab;
pub use small::{Matrix3, Vector3};
pub use space::{SpaceDefinition, parity};
pub use trace::{ChainTracer, MAX_OFFSET, Stage, TraceError};
pub use types::{Element, Number, Precision, Scalar, Type};
pub use value::{Operand, Sample, Value, constant, index, select, step};
