//! What is measured: a conductivity in every voxel.

use fieldsmith_kernel::{Cell, Grid};
use fieldsmith_study::units::{bytes, significant};
use fieldsmith_study::words::by;
use fieldsmith_study::{Context, Diagnostic};
use rayon::prelude::*;

use crate::aggregation::Hierarchy;
use crate::network::Row;

/// Beyond this, what poor conductors carry is less than the rounding of f64 in good ones.
const MOST_CONTRAST: f64 = 1e15;

/// A picture or volume of conductivities.
#[derive(Clone, Debug)]
pub struct Specimen {
    pub(super) grid: Grid,
    /// The size of a voxel along x, y and z.
    pub(super) spacing: [f64; 3],
    pub(super) voxels: Voxels,
    /// The least conductivity above zero, and the greatest. Infinity and zero if nothing conducts.
    pub(super) range: [f64; 2],
    pub(super) pores: Pores,
}

#[derive(Clone, Debug)]
pub enum Voxels {
    /// Each voxel's place in a list of phases, all of which occur.
    Segmented {
        indices: Vec<u16>,
        phases: Vec<Phase>,
    },
    Values(Vec<f64>),
}

#[derive(Clone, Debug)]
pub struct Phase {
    pub name: String,
    pub conductivity: f64,
    pub is_pore: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Pores {
    /// Their share of the voxels.
    pub porosity: f64,
    /// None unless they all have the same.
    pub conductivity: Option<f64>,
}

impl Specimen {
    /// A specimen of cubic voxels, from the conductivity of each: finite, and not negative.
    pub fn from_fn(cells: &[usize], conductivity: impl Fn(Cell) -> f64 + Sync) -> Self {
        let grid = Grid::new(cells);
        let [width, height, _] = grid.extents();
        let at = |voxel| conductivity([voxel % width, voxel / width % height, voxel / width / height]);
        Self::of_values(grid, [1.0; 3], (0..grid.cells()).into_par_iter().map(at).collect(), |value| {
            value > 0.0
        })
    }

    pub(super) fn of_values(
        grid: Grid,
        spacing: [f64; 3],
        values: Vec<f64>,
        is_pore: impl Fn(f64) -> bool,
    ) -> Self {
        let (range, pores) = survey(grid, values.iter().map(|&value| (value, is_pore(value), 1)));
        Self { grid, spacing, voxels: Voxels::Values(values), range, pores }
    }

    pub(super) fn of_phases(
        grid: Grid,
        spacing: [f64; 3],
        mut indices: Vec<u16>,
        mut phases: Vec<Phase>,
    ) -> Self {
        let mut counts = vec![0; phases.len()];
        indices.iter().for_each(|&index| counts[usize::from(index)] += 1);
        if counts.contains(&0) {
            let kept: Vec<usize> = (0..phases.len()).filter(|&phase| counts[phase] > 0).collect();
            let mut places = vec![0; phases.len()];
            kept.iter().enumerate().for_each(|(place, &phase)| places[phase] = place as u16);
            indices.par_iter_mut().for_each(|index| *index = places[usize::from(*index)]);
            (phases, counts) = kept.iter().map(|&phase| (phases[phase].clone(), counts[phase])).unzip();
        }
        let kinds =
            phases.iter().zip(counts).map(|(phase, count)| (phase.conductivity, phase.is_pore, count));
        let (range, pores) = survey(grid, kinds);
        Self { grid, spacing, voxels: Voxels::Segmented { indices, phases }, range, pores }
    }

    /// Where a row lies among all voxels.
    pub(super) fn span(&self, [y, z]: Row) -> std::ops::Range<usize> {
        let [width, height, _] = self.grid.extents();
        (z * height + y) * width..(z * height + y + 1) * width
    }

    /// The conductivities of a row, as shares of the greatest.
    pub(super) fn relative_row(&self, row: Row, out: &mut [f64]) {
        match &self.voxels {
            Voxels::Values(values) => out.copy_from_slice(&values[self.span(row)]),
            Voxels::Segmented { indices, phases } => {
                let conductivities =
                    indices[self.span(row)].iter().map(|&index| phases[usize::from(index)].conductivity);
                out.iter_mut().zip(conductivities).for_each(|(out, conductivity)| *out = conductivity);
            }
        }
        if self.range[1] > 0.0 {
            out.iter_mut().for_each(|conductivity| *conductivity /= self.range[1]);
        }
    }

    /// The ratio of the greatest conductivity to the least that is not zero.
    pub(super) fn contrast(&self) -> f64 {
        self.range[1] / self.range[0]
    }

    pub(super) fn admit_contrast(&self, path: &str) -> Result<(), Diagnostic> {
        // The slack lets in 1e-15 beside 1, whose quotient may round upwards.
        if self.contrast() <= 1.001 * MOST_CONTRAST {
            return Ok(());
        }
        let [least, greatest] = self.range.map(|conductivity| significant(conductivity, 3));
        Err(Diagnostic::error(format!("the contrast is past the limit of {MOST_CONTRAST:e}"))
            .at(path, format!("conductivities range from {least} to {greatest}"))
            .help("give an insulator a conductivity of exactly 0"))
    }
}

/// Sums up kinds of voxel, each given as its conductivity, whether it is a pore, and how many there are.
fn survey(grid: Grid, kinds: impl Iterator<Item = (f64, bool, usize)>) -> ([f64; 2], Pores) {
    let widen = |[least, greatest]: [f64; 2], value: f64| [least.min(value), greatest.max(value)];
    let (mut range, mut pore_range, mut pores) = ([f64::INFINITY, 0.0], [f64::INFINITY, 0.0], 0);
    for (conductivity, is_pore, count) in kinds {
        if conductivity > 0.0 {
            range = widen(range, conductivity);
        }
        if is_pore {
            (pore_range, pores) = (widen(pore_range, conductivity), pores + count);
        }
    }
    let conductivity = Some(pore_range[0]).filter(|&least| least > 0.0 && least == pore_range[1]);
    (range, Pores { porosity: pores as f64 / grid.cells() as f64, conductivity })
}

/// The device's memory for a solve, with the coarse levels of a specimen that conducts everywhere.
pub fn memory_needed(grid: &Grid, context: &Context) -> f64 {
    const COARSE_LEVELS: usize = 22;
    let (links_and_ground, real) = (grid.axes().len() + 1, context.precision.real().bytes());
    grid.cells() as f64 * ((links_and_ground + 3) * real + (links_and_ground + 7) * 4 + COARSE_LEVELS) as f64
}

/// Refuses a grid that is too large, before any work that grows with it.
pub fn admit_size(grid: &Grid, context: &Context, path: &str, help: &str) -> Result<(), Diagnostic> {
    let place = |error: Diagnostic| error.at(path, format!("{} voxels", describe_size(grid))).help(help);
    Hierarchy::admit(grid.cells()).map_err(place)?;
    let (needed, free) = (memory_needed(grid, context), context.device.free_memory() as f64);
    if needed <= free {
        return Ok(());
    }
    let error =
        Diagnostic::error(format!("the specimen does not fit: it needs about {} of memory", bytes(needed)));
    Err(place(error.note(format!("{} has {} free", context.device.info().name, bytes(free)))))
}

pub fn describe_size(grid: &Grid) -> String {
    by(grid.axes().iter().map(|axis| grid.extents()[axis.index()]))
}

/// The value, if it can be a conductivity.
pub fn conductivity(value: f64, path: &str) -> Result<f64, Diagnostic> {
    match value {
        0.0..f64::INFINITY => Ok(value),
        _ => Err(Diagnostic::error("a conductivity must be zero or positive, and finite")
            .at(path, format!("this is {value}"))),
    }
}
