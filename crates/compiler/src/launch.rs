//! What the compiler asks a device to run.

use fieldsmith_kernel::{Element, Field, Region, Table};

use crate::pass::Slot;
use crate::schedule::Schedule;
use crate::target::KernelSource;

/// An array in a device's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Array {
    /// A field in its grid's [`crate::Layout`], or in the pages of its region.
    Cells(Slot),
    /// The entries of a region's [`crate::Directory`].
    Directory(Region),
    /// A table, in its [`crate::TableLayout`].
    Table(Table),
    /// One level of the tree of a reduction; level 0 is its chunks.
    Partial {
        /// The table that receives the result.
        table: Table,
        /// The column that receives it.
        column: usize,
        /// How many kernels have joined values so far.
        level: usize,
    },
}

/// What a kernel's parameter is bound to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A 32-bit integer.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// An array that other launches may share.
    Array(Array),
    /// An array that describes this launch's tiles, or its calls if it is resident. It comes first.
    Tiles(Vec<i32>),
    /// An array of one `i32`: the steps that the chain had taken when a sequence of plans began.
    StepCounter,
    /// The steps taken by the plans before this one in that sequence.
    StepsSinceCounter,
}

/// One kernel, run over a range of workgroups.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The kernel.
    pub source: KernelSource,
    /// How many workgroups.
    pub groups: usize,
    /// In the order of the kernel's parameters.
    pub parameters: Vec<Parameter>,
}

/// An array, its element, and either their number or the region whose pages they fill.
pub type Temporary = (Array, Element, Result<usize, Region>);

/// Some steps of a chain. They read [`Slot::Current`] and write [`Slot::Next`], which the caller then swaps.
/// The two may be one buffer for a field that no chain both reads and updates.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The schedule, with every knob that matters to the target.
    pub schedule: Schedule,
    /// How many times it runs the chain.
    pub steps: usize,
    /// Phases run in order. The launches of one are independent, and the slowest tiles come first.
    pub phases: Vec<Vec<Launch>>,
    /// For a slab that it computes in two parts, the phase with which the second begins.
    pub second_part: Option<usize>,
    /// The fields that it leaves in [`Slot::Next`].
    pub swapped: Vec<Field>,
    /// Arrays of zeros that it needs to itself.
    pub temporaries: Vec<Temporary>,
    /// The bytes that its tiles load and store, counting their halos and whole memory transactions.
    pub traffic_bytes: u64,
    /// Floating-point operations for each cell and step, away from regions and without halos.
    pub operations: f64,
}

impl Plan {
    pub(crate) fn new(schedule: Schedule, steps: usize) -> Self {
        Self {
            schedule,
            steps,
            phases: Vec::new(),
            second_part: None,
            swapped: Vec::new(),
            temporaries: Vec::new(),
            traffic_bytes: 0,
            operations: 0.0,
        }
    }
}
