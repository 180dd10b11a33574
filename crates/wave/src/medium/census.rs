//! The ways in which materials meet on a mesh.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use fieldsmith_device::{DeviceError, Ranks};
use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use rayon::prelude::*;

use super::Coefficient;
use crate::material::Label;
use crate::mesh::Mesh;
use crate::stencil::{Roughness, Rows};

/// Past this, looking for equal neighbourhoods takes longer than it saves.
const MOST_NEIGHBOURHOODS: usize = 1 << 22;
/// In a table with a row for each cell: 4 GB on the host.
const MOST_COEFFICIENTS: usize = 1 << 29;

/// A cell and those below it. Bit 0, 1 or 2 of an index steps back along x, y or z. No average needs the far corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Neighbourhood {
    labels: [Label; 7],
    roughness: [Roughness; 7],
}

impl Neighbourhood {
    /// The cell that lies one step back along each of some axes.
    pub fn behind(&self, axes: &[Axis]) -> (Label, Roughness) {
        let index = axes.iter().map(|axis| 1 << axis.index()).sum::<usize>();
        (self.labels[index], self.roughness[index])
    }
}

pub struct Census {
    materials: BTreeSet<Label>,
    /// Every one that occurs, in order; or none, if so many differ that each cell may as well have its own row.
    pub(super) neighbourhoods: Option<Vec<Neighbourhood>>,
}

impl Census {
    /// Collective.
    pub fn take(mesh: &Mesh, ranks: &Ranks) -> Result<Self, Diagnostic> {
        let ([_, height, depth], cells) = (mesh.grid.extents(), mesh.grid.cells());
        // Shots with fixtures in different places share one table, so its rows cannot belong to cells.
        let is_fixed = mesh.specimen.fixtures.is_empty();
        let most =
            if is_fixed { (cells / 4).clamp(1 << 16, MOST_NEIGHBOURHOODS) } else { MOST_NEIGHBOURHOODS };
        let within_limit = |found: HashSet<_>| (found.len() <= most).then_some(found);
        let rows = (0..height * depth).into_par_iter().map(|row| [row % height, row / height]);
        let found = (rows.clone().skip(ranks.rank()).step_by(ranks.count()))
            .try_fold(HashSet::new, |mut found, y_z| {
                for_each_run(mesh, y_z, |_, cells| _ = found.insert(cells));
                within_limit(found)
            })
            .try_reduce(HashSet::new, |mut all, more| {
                all.extend(more);
                within_limit(all)
            });
        let found = pool(found, ranks).map_err(|cause| Diagnostic::error(cause.to_string()))?;
        if let Some(found) = found.filter(|found| found.len() <= most) {
            let materials = found.iter().map(|cells| cells.labels[0]).collect();
            return Ok(Self { materials, neighbourhoods: Some(found) });
        }
        let none = || vec![false; usize::from(Label::MAX) + 1];
        let is_present = rows
            .fold(none, |mut is_present, [y, z]| {
                mesh.row(y as i64, z as i64)[1..]
                    .iter()
                    .for_each(|&label| is_present[usize::from(label)] = true);
                is_present
            })
            .reduce(none, |all, more| all.into_iter().zip(more).map(|(a, b)| a | b).collect());
        let materials = (0..=Label::MAX).filter(|&label| is_present[usize::from(label)]).collect();
        let most_cells =
            if is_fixed { MOST_COEFFICIENTS / Coefficient::needed(mesh, &materials).len() } else { most };
        if cells > most_cells {
            return Err(Diagnostic::error(format!("materials meet in more than {most} different ways"))
                .at_key(
                    "geometry",
                    format!("such a mixture may have {most_cells} cells, and this has {cells}"),
                )
                .help("merge similar materials, or use fewer cells"));
        }
        Ok(Self { materials, neighbourhoods: None })
    }

    /// Adds that of the same mesh with its fixtures elsewhere.
    pub fn absorb(&mut self, other: Self) {
        self.materials.extend(other.materials);
        if let (Some(all), Some(more)) = (&mut self.neighbourhoods, other.neighbourhoods) {
            all.extend(more);
            all.sort();
            all.dedup();
        }
    }

    /// The materials that fill at least one cell.
    pub fn materials(&self) -> BTreeSet<Label> {
        self.materials.clone()
    }
}

/// Collective: what all ranks have found, in order; or none if any found too many.
fn pool(
    own: Option<HashSet<Neighbourhood>>,
    ranks: &Ranks,
) -> Result<Option<Vec<Neighbourhood>>, DeviceError> {
    let [are_too_many] = ranks.any([own.is_none()])?;
    let Some(own) = own.filter(|_| !are_too_many) else { return Ok(None) };
    let words = own.into_iter().map(|cells| [cells.labels, cells.roughness.map(|Roughness(bits)| bits)]);
    let mut all = ranks.gather(&Vec::from_iter(words))?.concat();
    all.par_sort_unstable();
    all.dedup();
    let cells = |[labels, bits]: [[u16; 7]; 2]| Neighbourhood { labels, roughness: bits.map(Roughness) };
    Ok(Some(ranks.broadcast(&all)?.into_iter().map(cells).collect()))
}

/// Visits each stretch of a row along which the neighbourhood stays the same.
pub fn for_each_run(mesh: &Mesh, y_z: [usize; 2], mut visit: impl FnMut(Range<usize>, Neighbourhood)) {
    let ([y, z], mut painter) = (y_z.map(|position| position as i64), Rows::new(mesh));
    let (own, above) = (painter.get(y, z), painter.get(y, z - 1));
    let beside = (mesh.axes().len() == 3).then(|| [painter.get(y - 1, z), painter.get(y - 1, z - 1)]);
    let [beside, diagonal] = beside.as_ref().map_or([&own, &above], |rows| rows.each_ref());
    let rows = [&own, beside, &above, diagonal];
    let watched: Vec<&Vec<u16>> =
        rows.iter().flat_map(|(labels, bits)| bits.iter().chain([labels])).collect();

    // Cell x is at x + 1 of each row, and shares its neighbourhood while no row changes from x onward.
    let mut changes = vec![0; watched.len()];
    let mut x = 0;
    while x + 1 < own.0.len() {
        for (change, row) in changes.iter_mut().zip(&watched).filter(|(change, _)| **change <= x) {
            *change = x + leading_equals(&row[x..]);
        }
        let end = (changes.iter().copied().fold(usize::MAX, usize::min) - 1).max(x + 1);
        let labels = std::array::from_fn(|corner| rows[corner / 2].0[x + 1 - corner % 2]);
        let roughness = std::array::from_fn(|corner| {
            Roughness(rows[corner / 2].1.as_ref().map_or(0, |bits| bits[x + 1 - corner % 2]))
        });
        visit(x..end, Neighbourhood { labels, roughness });
        x = end;
    }
}

/// How many entries at the start equal the first.
fn leading_equals(entries: &[u16]) -> usize {
    // Comparing whole blocks runs at the speed of memory.
    let block = [entries[0]; 32];
    let skipped = block.len() * entries.chunks(block.len()).take_while(|chunk| *chunk == block).count();
    skipped + entries[skipped..].iter().take_while(|&&entry| entry == entries[0]).count()
}
