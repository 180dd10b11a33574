//! The coefficients of the scheme. Each cell stores only an index into one table, whose rows hold the
//! properties at a centre with those already averaged onto the cell's faces and edges.

mod census;
mod coefficient;

use std::collections::HashMap;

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
    /// As `[row, column]`.
    pub table: Vec<f64>,
    /// Without these, each cell has a row of its own.
    rows: Option<HashMap<Neighbourhood, i32>>,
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
        let row_of = |cells: &Neighbourhood| -> Vec<f64> {
            columns.iter().map(|&column| scale(column) * column.of(cells, &mesh.palette)).collect()
        };
        let Some(neighbourhoods) = census.neighbourhoods else {
            let ([width, height, _], length) = (mesh.grid.extents(), columns.len());
            let mut table = vec![0.0; mesh.grid.cells() * length];
            table.par_chunks_mut(width * length).enumerate().for_each(|(line, table)| {
                for_each_run(mesh, [line % height, line / height], |run, cells| {
                    let row = row_of(&cells);
                    run.for_each(|x| table[x * length..][..length].copy_from_slice(&row));
                });
            });
            return Self { columns, table, rows: None };
        };
        let (mut table, mut rows, mut distinct) = (Vec::new(), HashMap::new(), HashMap::new());
        let batches = neighbourhoods.chunks(1 << 14);
        let averaged = batches
            .flat_map(|batch| batch.par_iter().map(|&cells| (cells, row_of(&cells))).collect::<Vec<_>>());
        for (cells, row) in averaged {
            let (bits, next) = (row.iter().map(|value| value.to_bits()).collect::<Vec<_>>(), distinct.len());
            let number = *distinct.entry(bits).or_insert_with(|| {
                table.extend(row);
                next as i32
            });
            rows.insert(cells, number);
        }
        Self { columns, table, rows: Some(rows) }
    }

    pub fn row_count(&self) -> usize {
        self.table.len() / self.columns.len()
    }

    /// The narrowest integer that can name every row.
    pub fn index_element(&self) -> Element {
        match self.row_count() {
            ..=0x100 => Element::U8,
            0x101..=0x1_0000 => Element::U16,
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
        let Some(rows) = &self.rows else {
            let [width, height, _] = mesh.grid.extents();
            let numbers = ((z * height + y) * width) as i32..;
            return indices[..width]
                .iter_mut()
                .zip(numbers)
                .for_each(|(index, number)| *index = narrow(number));
        };
        for_each_run(mesh, y_z, |run, cells| indices[run].fill(narrow(rows[&cells])));
    }
}
