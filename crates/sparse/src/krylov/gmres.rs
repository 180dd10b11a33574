//! Restarted GMRES, preconditioned on the right, with modified Gram-Schmidt and Givens rotations.

use super::{Guide, Krylov, Outcome, Stop};
use crate::error::Result;
use crate::vector::{Axpby, Dot, node_vector};

/// Vectors kept before a restart. They are allocated as they are needed.
const RESTART: usize = 80;

/// The calls between one vector of the basis and the residual's vector, which holds the next as it is formed.
pub struct BasisVector {
    save: Axpby,
    overlap: Dot,
    add: Axpby,
}

impl Krylov {
    /// For any matrix.
    pub fn gmres(&mut self, mut guide: Guide) -> Result<Outcome> {
        let mut iterations = 0;
        loop {
            if let Some(stop) = self.gmres_round(&mut guide, &mut iterations)? {
                return Ok(Outcome { stop, iterations });
            }
        }
    }

    fn grow_basis(&mut self) -> Result<()> {
        let (maps, residual) = (&self.maps, &self.residual);
        let vector = node_vector(maps, "basis", self.image.rows())?;
        self.basis.push(BasisVector {
            save: Axpby::new(maps, residual, &vector)?,
            overlap: Dot::new(maps, residual, &vector)?,
            add: Axpby::new(maps, &vector, residual)?,
        });
        Ok(())
    }

    /// Iterates up to a restart, and updates the solution and the residual.
    fn gmres_round(&mut self, guide: &mut Guide, iterations: &mut usize) -> Result<Option<Stop>> {
        let first_norm = self.remaining()?;
        if first_norm <= guide.target {
            return Ok(Some(Stop::Converged));
        }
        let mut problem =
            LeastSquares { columns: Vec::new(), rotations: Vec::new(), right: vec![first_norm] };
        let (mut norm, mut stop) = (first_norm, None);
        while stop.is_none() && problem.columns.len() < RESTART {
            let last = problem.columns.len();
            if self.basis.len() == last {
                self.grow_basis()?;
            }
            self.basis[last].save.run(1.0 / norm, 0.0)?;
            self.basis[last].add.run(1.0, 0.0)?;
            if !(guide.proceed)(*iterations)? {
                stop = Some(Stop::GaveUp);
                break;
            }
            self.precondition_and_multiply(guide)?;
            self.reduce.run(1.0, 0.0)?;
            let mut column = Vec::new();
            for vector in &self.basis[..=last] {
                let overlap = vector.overlap.value()?;
                vector.add.run(-overlap, 1.0)?;
                column.push(overlap);
            }
            norm = self.remaining()?;
            *iterations += 1;
            stop = match problem.append(column, norm) {
                None => Some(Stop::Breakdown),
                Some(remaining) => (remaining <= guide.target).then_some(Stop::Converged),
            };
        }

        let weights = problem.solve();
        for (index, (vector, &weight)) in self.basis.iter().zip(&weights).enumerate() {
            vector.add.run(weight, if index == 0 { 0.0 } else { 1.0 })?;
        }
        if !weights.is_empty() {
            self.precondition_and_multiply(guide)?;
            self.advance.run(1.0, 1.0)?;
        }
        self.basis[0].add.run(first_norm, 0.0)?;
        if !weights.is_empty() {
            self.reduce.run(-1.0, 1.0)?;
        }
        Ok(stop)
    }

    fn precondition_and_multiply(&self, guide: &Guide) -> Result<()> {
        (guide.precondition)()?;
        self.turn.run(1.0, 0.0)?;
        self.multiply()
    }
}

/// The small problem of GMRES, kept triangular.
struct LeastSquares {
    columns: Vec<Vec<f64>>,
    /// Cosines and sines.
    rotations: Vec<(f64, f64)>,
    right: Vec<f64>,
}

impl LeastSquares {
    /// Adds a column with the entry `below` its diagonal, and returns the residual; `None` if it adds nothing.
    fn append(&mut self, mut column: Vec<f64>, below: f64) -> Option<f64> {
        for (row, &(cosine, sine)) in self.rotations.iter().enumerate() {
            let (upper, lower) = (column[row], column[row + 1]);
            (column[row], column[row + 1]) = (cosine * upper + sine * lower, cosine * lower - sine * upper);
        }
        let last = self.columns.len();
        let length = Some(column[last].hypot(below)).filter(|length| length.is_normal())?;
        let (cosine, sine) = (column[last] / length, below / length);
        column[last] = length;
        self.columns.push(column);
        self.rotations.push((cosine, sine));
        self.right.push(-sine * self.right[last]);
        self.right[last] *= cosine;
        Some(self.right[last + 1].abs())
    }

    fn solve(mut self) -> Vec<f64> {
        self.right.pop();
        for (index, column) in self.columns.iter().enumerate().rev() {
            let weight = self.right[index] / column[index];
            self.right[index] = weight;
            self.right[..index].iter_mut().zip(column).for_each(|(right, entry)| *right -= weight * entry);
        }
        self.right
    }
}
