//! The coefficients of the scheme. Each cell stores only an index into one table, whose rows hold the
//! properties at a centre with those already averaged onto the cell's faces and edges.

mod census;
mod coefficient;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use fieldsmith_kernel::Element;
use rayon::prelude::*;

pub use self::census::Census;
use self::census::{Neighbourhood, for_each_run};
pub use self::coefficient::{Coefficient, Response, axis_pairs, buoyancy, face_buoyancies};
use crate::mesh::Mesh;

/// The table of coefficients, and the way to each cell's row.
///
/// Displacement is stored divided by the time step, and stress divided by a typical impedance. That leaves
/// each coefficient of the order of the Courant number, whatever the units.
#[derive(Debug)]
pub struct Medium {
    pub columns: Vec<Coefficient>,
    /// The factor on each.
    scales: Vec<f64>,
    rows: Rows,
}

#[derive(Debug)]
enum Rows {
    /// Cells with equal coefficients share one. The table is `[row, column]`.
    Shared { table: Vec<f64>, numbers: HashMap<Neighbourhood, i32> },
    /// Each cell of some planes, which rise, has its own. They are formed only to be loaded.
    OfCells { planes: Vec<usize>, cells_in_a_plane: usize },
}

impl Medium {
    pub fn new(mesh: &Mesh, census: Census, time_step: f64) -> Self {
        let materials = census.materials();
        let columns = Coefficient::needed(mesh, &materials);
        let impedance = materials.iter().map(|&label| mesh.palette[label].impedance()).fold(0.0, f64::max);
        let scale = |column: Coefficient| match column {
            Coefficient::Buoyancy(_) => time_step * impedance / mesh.spacing,
            Coefficient::Lambda(response)
            | Coefficient::TwoMu(response)
            | Coefficient::Normal(response, ..)
            | Coefficient::Mu(response, ..) => {
                (if response == Response::Elastic { time_step } else { 1.0 }) / (impedance * mesh.spacing)
            }
            Coefficient::Correction(..) => 1.0,
        };
        let scales = columns.iter().copied().map(scale).collect();
        let [width, height, depth] = mesh.grid.extents();
        let rows = Rows::OfCells { planes: (0..depth).collect(), cells_in_a_plane: width * height };
        let mut medium = Self { columns, scales, rows };
        if let Some(neighbourhoods) = census.neighbourhoods {
            medium.rows = medium.shared_rows(mesh, &neighbourhoods);
        }
        medium
    }

    fn row_of(&self, mesh: &Mesh, cells: &Neighbourhood) -> Vec<f64> {
        let columns = self.columns.iter().zip(&self.scales);
        columns.map(|(column, scale)| scale * column.of(cells, &mesh.palette)).collect()
    }

    fn shared_rows(&self, mesh: &Mesh, neighbourhoods: &[Neighbourhood]) -> Rows {
        let (mut table, mut numbers, mut distinct) = (Vec::new(), HashMap::new(), HashMap::new());
        let averaged = neighbourhoods.chunks(1 << 14).flat_map(|batch| {
            batch.par_iter().map(|&cells| (cells, self.row_of(mesh, &cells))).collect::<Vec<_>>()
        });
        for (cells, row) in averaged {
            let (bits, next) = (row.iter().map(|value| value.to_bits()).collect::<Vec<_>>(), distinct.len());
            let number = *distinct.entry(bits).or_insert_with(|| {
                table.extend(row);
                next as i32
            });
            numbers.insert(cells, number);
        }
        Rows::Shared { table, numbers }
    }

    /// Drops the rows that belong to cells of other planes.
    pub fn keep_planes(&mut self, kept: &[usize]) {
        if let Rows::OfCells { planes, .. } = &mut self.rows {
            *planes = Vec::from_iter(BTreeSet::from_iter(kept.iter().copied()));
        }
    }

    /// As `[row, column]`.
    pub fn table(&self, mesh: &Mesh) -> Cow<'_, [f64]> {
        let planes = match &self.rows {
            Rows::Shared { table, .. } => return table.into(),
            Rows::OfCells { planes, .. } => planes,
        };
        let ([width, height, _], length) = (mesh.grid.extents(), self.columns.len());
        let mut table = vec![0.0; self.row_count() * length];
        table.par_chunks_mut(width * length).enumerate().for_each(|(line, table)| {
            for_each_run(mesh, [line % height, planes[line / height]], |run, cells| {
                let row = self.row_of(mesh, &cells);
                run.for_each(|x| table[x * length..][..length].copy_from_slice(&row));
            });
        });
        table.into()
    }

    pub fn row_count(&self) -> usize {
        match &self.rows {
            Rows::Shared { table, .. } => table.len() / self.columns.len(),
            Rows::OfCells { planes, cells_in_a_plane } => planes.len() * cells_in_a_plane,
        }
    }

    /// The narrowest integer that can name every row, and the same on every rank.
    pub fn index_element(&self) -> Element {
        match (&self.rows, self.row_count()) {
            (Rows::Shared { .. }, ..=0x100) => Element::U8,
            (Rows::Shared { .. }, ..=0x1_0000) => Element::U16,
            _ => Element::I32,
        }
    }

    /// Writes the row of the table for each cell along x.
    pub fn index_row<T: Copy>(
        &self,
        mesh: &Mesh,
        y_z @ [y, z]: [usize; 2],
        indices: &mut [T],
        narrow: impl Fn(i32) -> T,
    ) {
        match &self.rows {
            Rows::Shared { numbers, .. } => {
                for_each_run(mesh, y_z, |run, cells| indices[run].fill(narrow(numbers[&cells])));
            }
            Rows::OfCells { planes, cells_in_a_plane } => {
                let (width, place) = (mesh.grid.extents()[0], planes.partition_point(|&plane| plane < z));
                let numbers = (place * cells_in_a_plane + y * width) as i32..;
                indices[..width].iter_mut().zip(numbers).for_each(|(index, number)| *index = narrow(number));
            }
        }
    }
}
