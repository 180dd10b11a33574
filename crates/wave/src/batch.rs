//! Several shots in one grid, so that small models fill a device.
//!
//! Copies of the mesh lie one after another along z, which is the axis that kernels march along. Every
//! coefficient is zero in the rows between them, so displacement and stress are zero there, just as they are
//! beyond a grid. A shot therefore has the same bits in any batch.

use fieldsmith_kernel::{Axis, Cell, CellBox, Element, Grid};
use fieldsmith_study::Diagnostic;
use rayon::prelude::*;

use crate::medium::Medium;
use crate::mesh::Mesh;
use crate::model::Model;
use crate::transducers::{Drive, Recording};

/// More than any difference reaches.
const GAP_ROWS: usize = 4;

/// For each row of a copy, the length and index of each run of its medium.
type Runs = Vec<Vec<(usize, i32)>>;

#[derive(Debug)]
pub struct Batch {
    /// The shot in each copy.
    pub shots: Vec<usize>,
    one_copy: Grid,
    /// For each copy, if the medium differs between shots.
    media: Vec<Runs>,
}

impl Batch {
    pub fn new(mesh: &Mesh, shots: &[usize]) -> Self {
        Self { shots: shots.to_vec(), one_copy: mesh.grid, media: Vec::new() }
    }

    /// The rows from the start of one copy to that of the next.
    fn pitch(&self) -> usize {
        self.one_copy.extents()[2] + GAP_ROWS
    }

    fn rows(&self) -> usize {
        self.shots.len() * self.pitch() - GAP_ROWS
    }

    pub fn grid(&self) -> Grid {
        let (mut extents, axes) = (self.one_copy.extents(), self.one_copy.axes());
        extents[2] = self.rows();
        let grid = Grid::new(&Vec::from_iter(axes.iter().map(|axis| extents[axis.index()])));
        axes.iter()
            .filter(|&&axis| self.one_copy.is_periodic(axis))
            .fold(grid, |grid, &axis| grid.periodic(axis))
    }

    pub fn cell(&self, copy: usize, [x, y, z]: Cell) -> Cell {
        [x, y, z + copy * self.pitch()]
    }

    /// Some boxes of the mesh, in every copy.
    pub fn boxes(&self, boxes: &[CellBox]) -> Vec<CellBox> {
        let starts = (0..self.shots.len()).map(|copy| copy * self.pitch());
        let moved = |start: usize, CellBox([x, y, z]): &CellBox| {
            CellBox([x.clone(), y.clone(), start + z.start..start + z.end])
        };
        starts.flat_map(|start| boxes.iter().map(move |cells| moved(start, cells))).collect()
    }

    /// A table with a row for each cell of the mesh along an axis, for the whole grid.
    pub fn profile(&self, axis: Axis, mut profile: Vec<f64>) -> Vec<f64> {
        if axis != Axis::Z {
            return profile;
        }
        let columns = profile.len() / self.one_copy.extents()[2];
        profile.resize(self.pitch() * columns, 0.0);
        profile.into_iter().cycle().take(self.rows() * columns).collect()
    }

    /// The gaps name the row after the table's last, which reads as zeros.
    pub fn index_element(&self, medium: &Medium) -> Element {
        match medium.row_count() {
            0x100 if self.shots.len() > 1 => Element::U16,
            0x1_0000 if self.shots.len() > 1 => Element::I32,
            _ => medium.index_element(),
        }
    }

    /// Where a row of the grid lies in its copy.
    pub fn row_in_copy(&self, z: usize) -> usize {
        z % self.pitch()
    }
}

impl Model {
    /// Makes the drive and the recording those of some shots. The mesh and the couplings become the first's.
    pub fn load_shots(&mut self, shots: &[usize]) -> Result<(), Diagnostic> {
        let (mut batch, mut drives, mut recordings) = (Batch::new(&self.mesh, shots), Vec::new(), Vec::new());
        let Self { mesh, couplings, medium, time_step, steps, .. } = self;
        for &shot in shots.iter().rev() {
            self.shots.aim(shot, mesh, couplings)?;
            let drive = Drive::new(mesh, couplings, *time_step, *steps)?;
            recordings.push(Recording::new(mesh, couplings, drive.velocity_unit, *time_step, *steps)?);
            drives.push(drive);
            batch.media.extend(self.shots.moves_a_holder().then(|| runs(mesh, medium)));
        }
        batch.media.reverse();
        self.drive = Drive::stacked(drives.into_iter().rev(), &batch, self.steps)?;
        self.recording = Recording::stacked(recordings.into_iter().rev(), &batch, self.time_step);
        self.batch = batch;
        Ok(())
    }

    /// Writes the row of the table of coefficients for each cell along x of the batch's grid.
    pub fn index_row<T: Copy>(&self, [y, z]: [usize; 2], indices: &mut [T], narrow: impl Fn(i32) -> T) {
        let [_, height, depth] = self.mesh.grid.extents();
        let (copy, z) = (z / self.batch.pitch(), self.batch.row_in_copy(z));
        if z >= depth {
            return indices.fill(narrow(self.medium.row_count() as i32));
        }
        let Some(runs) = self.batch.media.get(copy) else {
            return self.medium.index_row(&self.mesh, [y, z], indices, narrow);
        };
        let mut start = 0;
        for &(length, index) in &runs[z * height + y] {
            indices[start..start + length].fill(narrow(index));
            start += length;
        }
    }
}

fn runs(mesh: &Mesh, medium: &Medium) -> Runs {
    let [width, height, depth] = mesh.grid.extents();
    let of_row = |indices: &mut Vec<i32>, row: usize| {
        medium.index_row(mesh, [row % height, row / height], indices, |index| index);
        indices.chunk_by(i32::eq).map(|run| (run.len(), run[0])).collect()
    };
    (0..height * depth).into_par_iter().map_init(|| vec![0; width], of_row).collect()
}
