//! Prints kernels. Expressions are spelled in one place for all dialects; the loops around them are
//! those of a GPU workgroup or of a CPU core.

mod auxiliary;
mod cpu;
pub(crate) mod export;
mod expression;
mod gpu;
mod items;
pub(crate) mod map;
mod pairs;
mod places;
mod pointwise;
mod resident;
mod signature;
mod writer;

use fieldsmith_kernel::{Axis, Program, Space};

pub(crate) use auxiliary::{reduce_tree, refill_halo};
pub(crate) use items::Items;
pub(crate) use pairs::reduce_pairs;
pub(crate) use pointwise::pointwise;
pub(crate) use resident::Resident;

use crate::launch::{Launch, Parameter};
use crate::layout::{Layout, Layouts};
use crate::pass::{Pass, Slot};
use crate::schedule::ScheduleError;
use crate::shape::Shape;
use crate::target::{Dialect, Target};
use crate::windows::Windows;
use signature::Signature;
use writer::{Writer, emit};

/// Integers that describe one tile: the start and end along x, y and z, and padding.
pub(crate) const TILE_WORDS: usize = 8;

/// What every kernel of a plan is printed for.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub program: &'a Program,
    pub layouts: &'a Layouts,
    /// The grid of the chain, and its layout.
    pub space: Space,
    pub layout: &'a Layout,
    pub target: &'a Target,
}

impl Context<'_> {
    pub fn space_of(&self, slot: Slot) -> Space {
        match slot {
            Slot::Current(field) | Slot::Next(field) => self.program[field].space,
            Slot::Scratch(_) => self.space,
        }
    }
}

/// A pass, specialised for one class of tiles.
#[derive(Clone, Copy)]
pub(crate) struct Sweep<'a> {
    pub context: Context<'a>,
    pub pass: &'a Pass,
    pub windows: &'a Windows,
    pub shape: &'a Shape,
}

impl Sweep<'_> {
    /// The kernel that sweeps `tiles`, one workgroup each.
    pub fn print(self, name: &str, summary: &str, tiles: Vec<i32>) -> Result<Launch, ScheduleError> {
        let groups = tiles.len() / TILE_WORDS;
        let mut signature = Signature::new(self.context, name, summary);
        signature.pointer("tiles", "int", false, Parameter::Tiles(tiles));
        match self.context.target.dialect {
            Dialect::C => Ok(cpu::print(self, signature, groups)),
            Dialect::Cuda | Dialect::OpenCl => gpu::print(self, signature, groups),
        }
    }

    fn is_volume(&self) -> bool {
        self.context.layout.grid.axes().contains(&Axis::Y)
    }

    /// A name for a stage that no other has.
    fn name(&self, stage: usize) -> String {
        format!("{}_{stage}", self.pass.stages[stage].name)
    }

    /// Reads the tile's bounds, and defines `PLANE`, the offset of a plane kept within what the tile reads.
    fn print_tile(&self, signature: &mut Signature<'_>, out: &mut Writer) {
        let (global, reach) = (signature.global(), self.windows.reach());
        signature.strides();
        emit!(out, "{global}const int* const tile = tiles + {TILE_WORDS} * group;");
        emit!(
            out,
            "const int x0 = tile[0], x1 = tile[1], y0 = tile[2], y1 = tile[3], z0 = tile[4], z1 = tile[5];"
        );
        let (low, high) = (shifted("z0", -reach.low[2]), shifted("z1", reach.high[2] - 1));
        emit!(out, "#define WITHIN_REACH(z) min(max(z, {low}), {high})");
        out.push("#define PLANE(z) (WITHIN_REACH(z) * plane)");
    }

    /// The cell's position along an axis, given the unwrapped one.
    fn index(&self, signature: &mut Signature<'_>, axis: Axis, position: &str) -> String {
        if !self.context.layout.grid.is_periodic(axis) {
            return position.to_owned();
        }
        let extent = signature.extent(axis);
        format!("(({position}) % {extent} + {extent}) % {extent}")
    }

    /// Whether positions in the halo of an axis are odd where the cells that they stand for are even.
    fn wraps_oddly(&self, axis: Axis) -> bool {
        let grid = &self.context.layout.grid;
        grid.is_periodic(axis) && grid.extents()[axis.index()] % 2 == 1
    }
}

/// `base + distance`, as a person would write it.
fn shifted(base: &str, distance: i32) -> String {
    match distance {
        0 => base.to_owned(),
        1.. => format!("{base} + {distance}"),
        _ => format!("{base} - {}", -distance),
    }
}

/// A number that may be negative, for use in a name.
fn signed(number: i32) -> String {
    if number < 0 { format!("m{}", -number) } else { number.to_string() }
}
