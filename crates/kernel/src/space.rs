//! The grids of a program, and how a coarser one lies on a finer one.

use crate::graph::Op;
use crate::grid::{Axis, Grid};
use crate::program::Space;
use crate::trace::record_value;
use crate::types::Type;
use crate::value::Value;

/// One of a program's grids.
///
/// Chains of a finer grid may use the dense fields of a coarser one, at half the rate along its halved axes:
///
/// - A read at an offset, in fine cells, finds coarse cell `floor((cell + offset) / 2)`.
/// - An update gives coarse cell `j` the value of fine cell `2 j`. The chain cannot read the new version.
#[derive(Clone, Copy, Debug)]
pub struct SpaceDefinition {
    /// Its cells.
    pub grid: Grid,
    /// The grid that it coarsens, if any.
    pub finer: Option<Space>,
    /// The axes along which it has half the rate of that grid.
    pub halved: [bool; 3],
}

impl SpaceDefinition {
    pub(crate) fn independent(grid: Grid) -> Self {
        Self { grid, finer: None, halved: [false; 3] }
    }

    /// Each axis keeps the extent of the finer grid or has half of it, rounded either way.
    pub(crate) fn coarser(grid: Grid, finer: Space, fine: &Grid) -> Option<Self> {
        let (extents, fine_extents) = (grid.extents(), fine.extents());
        let fits = |axis: Axis| {
            let (coarse, whole) = (extents[axis.index()], fine_extents[axis.index()]);
            [whole, whole / 2, whole.div_ceil(2)].contains(&coarse)
                && grid.is_periodic(axis) == fine.is_periodic(axis)
        };
        let halved = [0, 1, 2].map(|axis| extents[axis] != fine_extents[axis]);
        (grid.axes() == fine.axes() && Axis::ALL.into_iter().all(fits)).then_some(Self {
            grid,
            finer: Some(finer),
            halved,
        })
    }
}

/// `index(axis) & 1`. A GPU thread usually knows this of each of its cells, and then computes only one side of
/// a selection by it.
pub fn parity(axis: Axis) -> Value {
    record_value(|recording| {
        recording.check_axis(axis)?;
        Ok(recording.chain.graph.add(Op::Parity(axis), Type::I32))
    })
}
