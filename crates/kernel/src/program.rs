//! A traced program: what it stores, and the chains of stages that act on it.

use std::ops::Index;

use crate::arithmetic::BinaryOp;
use crate::graph::{Graph, NodeId, Op, Source};
use crate::grid::{Cell, CellBox, Grid};
use crate::space::SpaceDefinition;
use crate::types::{Element, Scalar, Type};

/// No schedule fuses more steps than this into one pass over memory.
pub const MAX_STEPS_PER_PASS: usize = 16;

/// A reduction runs serially along z through chunks of this many cells. The chunks, in the order
/// `[chunk, y, x]`, are then joined in neighbouring pairs, level by level. Nothing else affects the order.
pub const REDUCTION_CHUNK: usize = 32;

macro_rules! handles {
    ($($(#[$doc:meta])* $handle:ident => $list:ident: $declaration:ty),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $handle(pub(crate) usize);

        impl $handle {
            /// Its place in the order of declaration.
            pub fn index(self) -> usize {
                self.0
            }
        }

        impl Index<$handle> for Program {
            type Output = $declaration;

            fn index(&self, handle: $handle) -> &Self::Output {
                &self.$list[handle.0]
            }
        }

        impl Program {
            /// All that were declared, in order.
            pub fn $list(&self) -> impl ExactSizeIterator<Item = $handle> + use<> {
                (0..self.$list.len()).map($handle)
            }
        }
    )*};
}

handles! {
    /// One of the program's grids. A grid with one axis also serves as a list of items.
    Space => spaces: SpaceDefinition,
    /// A stored value for each cell. It starts at zero.
    Field => fields: FieldDeclaration,
    /// Rows and columns of numbers: coefficients, signals, recordings and the results of reductions.
    Table => tables: TableDeclaration,
    /// A fixed set of cells.
    Region => regions: RegionDeclaration,
    /// A list of stages that is run as a whole, such as one time step.
    Chain => chains: ChainDefinition,
    /// A list of chains that is queued as a whole, such as one multigrid cycle.
    Routine => routines: RoutineDefinition
}

/// Everything that [`Program::trace`] recorded. Index it with a handle to get the declaration.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) spaces: Vec<SpaceDefinition>,
    pub(crate) fields: Vec<FieldDeclaration>,
    pub(crate) tables: Vec<TableDeclaration>,
    pub(crate) regions: Vec<RegionDeclaration>,
    pub(crate) chains: Vec<ChainDefinition>,
    pub(crate) routines: Vec<RoutineDefinition>,
}

impl Program {
    /// The grid that it was traced on, which is that of its first space.
    pub fn grid(&self) -> &Grid {
        &self.spaces[0].grid
    }

    /// The grid of a field.
    pub fn grid_of(&self, field: Field) -> &Grid {
        &self[self[field].space].grid
    }
}

/// How a field is stored.
#[derive(Clone, Debug)]
pub struct FieldDeclaration {
    /// Its name in generated source.
    pub name: String,
    /// What each cell holds.
    pub element: Element,
    /// Its grid.
    pub space: Space,
    /// The region outside which it is zero and takes no memory, if there is one.
    pub region: Option<Region>,
}

/// The shape of a table.
#[derive(Clone, Debug)]
pub struct TableDeclaration {
    /// Its name in generated source.
    pub name: String,
    /// The type of every entry.
    pub ty: Type,
    /// The number of rows. It never appears in generated source.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
}

/// Where a region lies.
#[derive(Clone, Debug)]
pub struct RegionDeclaration {
    /// Its grid.
    pub space: Space,
    /// Its cells.
    pub shape: RegionShape,
}

/// The cells of a region.
#[derive(Clone, Debug)]
pub enum RegionShape {
    /// A union of boxes.
    Boxes(Vec<CellBox>),
    /// Distinct cells.
    Points {
        /// The cells, in the order of their numbers.
        cells: Vec<Cell>,
        /// The confined field that holds each cell's number.
        numbers: Field,
    },
}

/// A value for each cell of the grid. Outside the grid, or its region, it reads as zero.
#[derive(Clone, Debug)]
pub struct StageDefinition {
    /// Its name in generated source.
    pub name: String,
    /// Its value.
    pub value: NodeId,
    /// The region of the confined field that it is a version of.
    pub region: Option<Region>,
}

/// Each cell of a region writes one entry of a table.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// The table written.
    pub table: Table,
    /// The column written.
    pub column: usize,
    /// The cells that write.
    pub region: Region,
    /// The stage that gives the row.
    pub row: usize,
    /// The stage that gives the value.
    pub value: usize,
}

/// How the values of all cells become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// `a + b`
    Sum,
    /// `a < b ? a : b`
    Min,
    /// `b < a ? a : b`
    Max,
}

impl Reduction {
    pub(crate) fn join(self, a: Scalar, b: Scalar) -> Scalar {
        let first = match self {
            Self::Sum => return BinaryOp::Add.apply(a, b),
            Self::Min => BinaryOp::Less.apply(a, b),
            Self::Max => BinaryOp::Less.apply(b, a),
        };
        if first == Scalar::Bool(true) { a } else { b }
    }
}

/// A stage is reduced into the first row of a table.
#[derive(Clone, Copy, Debug)]
pub struct Reduce {
    /// The table written.
    pub table: Table,
    /// The column written.
    pub column: usize,
    /// How values are joined.
    pub reduction: Reduction,
    /// The stage reduced.
    pub value: usize,
}

/// A double-double reduction in a [`Split`](crate::double::Split) program, from two fields that the chain updates.
#[derive(Clone, Copy, Debug)]
pub struct PairReduce {
    /// The table written.
    pub table: Table,
    /// The column of the high word. The low one follows it.
    pub column: usize,
    /// How values are joined.
    pub reduction: Reduction,
    /// The high and low words of the values.
    pub words: [Field; 2],
}

/// Stages in order, and what is kept of them.
#[derive(Clone, Debug)]
pub struct ChainDefinition {
    /// Its name in generated source.
    pub name: String,
    /// The grid of its stages.
    pub space: Space,
    /// The expressions of all stages.
    pub graph: Graph,
    /// Each reads only fields and earlier stages.
    pub stages: Vec<StageDefinition>,
    /// The stage that each changed field holds at the end.
    pub updates: Vec<(Field, usize)>,
    /// Writes to tables.
    pub scatters: Vec<Scatter>,
    /// Reductions into tables.
    pub reductions: Vec<Reduce>,
    /// Empty, unless the program was split.
    pub pair_reductions: Vec<PairReduce>,
    /// Whether it was split from a chain that computes in double-double.
    pub has_pairs: bool,
}

impl ChainDefinition {
    pub(crate) fn empty(name: String, space: Space) -> Self {
        let graph = Graph::default();
        Self {
            name,
            space,
            graph,
            stages: vec![],
            updates: vec![],
            scatters: vec![],
            reductions: vec![],
            pair_reductions: vec![],
            has_pairs: false,
        }
    }

    /// The fields whose values from before the chain it uses, some perhaps twice.
    pub fn inputs(&self) -> impl Iterator<Item = Field> + '_ {
        self.graph.nodes().filter_map(|(_, node)| match node.op {
            Op::Read(Source::Field(field), _) | Op::Gather(field, _) => Some(field),
            _ => None,
        })
    }

    /// The stage that a field holds at the end, if the chain changes it.
    pub fn update_of(&self, field: Field) -> Option<usize> {
        self.updates.iter().find(|(updated, _)| *updated == field).map(|&(_, stage)| stage)
    }

    /// The tables that it writes, some perhaps twice.
    pub fn written_tables(&self) -> impl Iterator<Item = Table> + '_ {
        let scattered = self.scatters.iter().map(|scatter| scatter.table);
        let paired = self.pair_reductions.iter().map(|reduce| reduce.table);
        scattered.chain(self.reductions.iter().map(|reduce| reduce.table)).chain(paired)
    }
}

/// Chains in the order in which they run. They may be of any grids, and may recur.
#[derive(Clone, Debug)]
pub struct RoutineDefinition {
    /// Its name in generated source.
    pub name: String,
    /// The chains.
    pub chains: Vec<Chain>,
}
