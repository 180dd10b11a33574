//! The staggered grid, and the specimen as its cells see it.
//!
//! Materials and normal stresses sit at cell centres, velocities on faces, and shear stresses on corners
//! (in 3-D, edges). A cell owns its low faces and the edges between them, so a free high side takes one more
//! layer of cells, all vacuum, to own the surface.

use std::ops::Range;

use fieldsmith_kernel::{Axis, Cell, Grid};

use crate::case::Side;
use crate::domain::{Domain, Point};
use crate::geometry::{Line, Specimen};
use crate::material::{Label, Material, Palette, VACUUM, WALL};

/// The position of a cell that may lie beyond the grid.
pub type Place = [i64; 3];

/// Cells are sampled this fraction of their size past their centres, so that a face through a centre falls on
/// the same side of it however the numbers round.
const NUDGE: f64 = 1e-6;

pub fn place_of(cell: Cell) -> Place {
    cell.map(|position| position as i64)
}

pub fn shifted(mut place: Place, axis: Axis, distance: i64) -> Place {
    place[axis.index()] += distance;
    place
}

#[derive(Debug)]
pub struct Mesh {
    pub domain: Domain,
    pub specimen: Specimen,
    pub palette: Palette,
    pub spacing: f64,
    /// All cells, absorbers included.
    pub grid: Grid,
    /// The cells of the extent.
    pub interior: [Range<usize>; 3],
    /// The low corner of the first of those.
    corner: Point,
}

impl Mesh {
    /// Cuts the extent into the nearest whole number of cells, starting from a free side if there is one.
    pub fn new(domain: Domain, specimen: Specimen, palette: Palette, spacing: f64) -> Self {
        let counts = Axis::ALL.map(|axis| ((domain.size(axis) / spacing).round() as usize).max(1));
        let corner = Axis::ALL.map(|axis| {
            let is_anchored_high = domain.anchor(axis) > domain.extent[axis.index()][0];
            domain.anchor(axis) - if is_anchored_high { counts[axis.index()] as f64 * spacing } else { 0.0 }
        });
        let (grid, interior) = (Grid::new(&counts), counts.map(|count| 0..count));
        Self { domain, specimen, palette, spacing, grid, interior, corner }.with_margins([[0; 2]; 3])
    }

    /// Surrounds the extent with room for absorbers, into which its edge materials continue.
    pub fn with_margins(mut self, margins: [[usize; 2]; 3]) -> Self {
        let mut counts = Vec::new();
        for axis in self.domain.axes.iter().map(|axis| axis.index()) {
            let ([below, above], inside) = (margins[axis], self.interior[axis].len());
            self.interior[axis] = below..below + inside;
            counts.push(below + inside + above + usize::from(self.domain.sides[axis][1] == Side::Free));
        }
        let periodic =
            self.domain.axes.iter().filter(|axis| self.domain.sides[axis.index()][0] == Side::Periodic);
        self.grid = periodic.fold(Grid::new(&counts), |grid, &axis| grid.periodic(axis));
        self
    }

    pub fn axes(&self) -> &'static [Axis] {
        self.domain.axes
    }

    /// The axes other than one.
    pub fn axes_across(&self, normal: Axis) -> Vec<Axis> {
        self.axes().iter().copied().filter(|&axis| axis != normal).collect()
    }

    /// The area of a cell in 2-D, or its volume in 3-D.
    pub fn cell_volume(&self) -> f64 {
        self.spacing.powi(self.axes().len() as i32)
    }

    /// A position in cells from the low face of the grid. Centres lie at whole numbers plus a half.
    pub fn to_cells(&self, axis: Axis, position: f64) -> f64 {
        (position - self.corner[axis.index()]) / self.spacing + self.interior[axis.index()].start as f64
    }

    pub fn to_metres(&self, axis: Axis, cells: f64) -> f64 {
        self.corner[axis.index()] + (cells - self.interior[axis.index()].start as f64) * self.spacing
    }

    /// The cell that a place stands for, across periodic sides.
    pub fn resolve(&self, place: Place) -> Option<Cell> {
        let [x, y, z] = Axis::ALL.map(|axis| self.grid.resolve(axis, place[axis.index()]));
        Some([x?, y?, z?])
    }

    /// The centres of the cells along x from one onward.
    pub fn centres_from(&self, cell: Cell) -> Line {
        let start = Axis::ALL.map(|axis| self.to_metres(axis, cell[axis.index()] as f64 + 0.5 + NUDGE));
        Line { start, spacing: self.spacing }
    }

    /// The position in the extent whose material a position takes, or else what stands there instead.
    fn source_of(&self, axis: Axis, position: i64) -> Result<usize, Label> {
        let inside = &self.interior[axis.index()];
        let side = self.domain.sides[axis.index()][usize::from(position >= inside.start as i64)];
        match self.grid.resolve(axis, position) {
            Some(position) if inside.contains(&position) => Ok(position),
            _ if side == Side::Free => Err(VACUUM),
            Some(position) => Ok(position.clamp(inside.start, inside.end - 1)),
            None => Err(WALL),
        }
    }

    pub fn label(&self, place: Place) -> Label {
        let paint = || {
            let [x, y, z] = Axis::ALL.map(|axis| self.source_of(axis, place[axis.index()]));
            let mut label = [VACUUM];
            self.specimen.paint(self.centres_from([x?, y?, z?]), &mut label);
            Ok(label[0])
        };
        paint().unwrap_or_else(|beyond| beyond)
    }

    pub fn material(&self, place: Place) -> &Material {
        &self.palette[self.label(place)]
    }

    /// The labels of a whole row, after that of the place just before it.
    pub fn row(&self, y: i64, z: i64) -> Vec<Label> {
        self.row_with_margin(y, z, 0)
    }

    /// The same, with some more places at each end.
    pub fn row_with_margin(&self, y: i64, z: i64, margin: usize) -> Vec<Label> {
        let (before, inside) = (margin + 1, self.interior[0].clone());
        let length = before + self.grid.extents()[0] + margin;
        let (y, z) = match (self.source_of(Axis::Y, y), self.source_of(Axis::Z, z)) {
            (Ok(y), Ok(z)) => (y, z),
            (Err(beyond), _) | (_, Err(beyond)) => return vec![beyond; length],
        };
        let mut labels = vec![VACUUM; length];
        self.specimen.paint(self.centres_from([inside.start, y, z]), &mut labels[before..][inside.clone()]);
        for slot in (0..before + inside.start).chain(before + inside.end..length) {
            let source = self.source_of(Axis::X, slot as i64 - before as i64);
            labels[slot] = source.map_or_else(|beyond| beyond, |x| labels[before + x]);
        }
        labels
    }
}
