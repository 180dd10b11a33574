//! The values of a field on a lattice, a row at a time.

use std::sync::Arc;

use fieldsmith_kernel::Axis;
use fieldsmith_kernel::formula::Rows;
use rayon::prelude::*;

use crate::Diagnostic;
use crate::units::significant;

/// Points in rows, columns and planes: the centres of cells, say, or the vertices on a wall.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    /// The coordinates along x, y and z. An axis that the grid lacks, or that crosses a wall, has one.
    pub positions: [Vec<f64>; 3],
    /// The axes that an array of its values has, x first.
    pub axes: Vec<Axis>,
    /// What messages call a point: "cell", say.
    pub noun: &'static str,
}

impl Lattice {
    /// How many points there are along x, y and z.
    pub fn shape(&self) -> [usize; 3] {
        self.positions.each_ref().map(Vec::len)
    }
}

/// The values that a field may take. None may be NaN or infinite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowed {
    /// Any other.
    Finite,
    /// Zero or more.
    NotNegative,
}

impl Allowed {
    fn admits(self, value: f64) -> bool {
        value.is_finite() && (self == Self::Finite || value >= 0.0)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Uniform(f64),
    Formula(Arc<Rows>),
    Array(Arc<Vec<f64>>),
}

/// A field on a lattice. It is cheap to clone, many threads may use it at once, and only that of a file
/// holds a value for every point.
#[derive(Clone, Debug)]
pub struct Sampler {
    pub(super) source: Source,
    pub(super) lattice: Lattice,
    /// The variables of its formula.
    pub(super) coordinates: Vec<Axis>,
}

impl Sampler {
    /// How many points there are along x, y and z.
    pub fn shape(&self) -> [usize; 3] {
        self.lattice.shape()
    }

    /// Its value, if the case gives the same everywhere.
    pub fn uniform(&self) -> Option<f64> {
        match self.source {
            Source::Uniform(value) => Some(value),
            _ => None,
        }
    }

    /// Other values on the same lattice, as `[z, y, x]`, if there is one for each point.
    pub fn with_values(&self, values: Vec<f64>) -> Option<Self> {
        let fits = values.len() == self.shape().iter().product::<usize>();
        fits.then(|| Self { source: Source::Array(Arc::new(values)), ..self.clone() })
    }

    /// Fills the row at `[y, z]`.
    pub fn row(&self, [y, z]: [usize; 2], row: &mut [f64]) {
        let [xs, ys, zs] = &self.lattice.positions;
        match &self.source {
            Source::Uniform(value) => row.fill(*value),
            Source::Formula(rows) if self.coordinates.contains(&Axis::Y) => {
                rows.evaluate(&[0.0, ys[y], zs[z]], row)
            }
            Source::Formula(rows) => rows.evaluate(&[0.0, zs[z]], row),
            Source::Array(values) => {
                row.copy_from_slice(&values[(z * ys.len() + y) * xs.len()..][..xs.len()])
            }
        }
    }

    /// All values, as `[z, y, x]`. Those of a file are shared, not copied.
    pub fn values(&self) -> Arc<Vec<f64>> {
        if let Source::Array(values) = &self.source {
            return Arc::clone(values);
        }
        let [width, height, depth] = self.shape();
        let mut values = vec![0.0; width * height * depth];
        values
            .par_chunks_mut(width)
            .enumerate()
            .for_each(|(index, row)| self.row([index % height, index / height], row));
        Arc::new(values)
    }

    /// Refuses the first value that is not allowed, among the points `[x, y, z]` that matter.
    pub fn check(
        &self,
        path: &str,
        allowed: Allowed,
        matters: impl Fn([usize; 3]) -> bool + Sync,
    ) -> Result<(), Diagnostic> {
        let [width, height, depth] = self.shape();
        if self.uniform().is_some_and(|value| allowed.admits(value)) {
            return Ok(());
        }
        let first_fault = |row: &mut Vec<f64>, index: usize| {
            let (y, z) = (index % height, index / height);
            self.row([y, z], row);
            let x = (0..width).find(|&x| !allowed.admits(row[x]) && matters([x, y, z]))?;
            Some(([x, y, z], row[x]))
        };
        let faults = (0..height * depth).into_par_iter().map_init(|| vec![0.0; width], first_fault);
        let Some((point, value)) = faults.find_map_first(|fault| fault) else { return Ok(()) };

        let fault = match value {
            _ if value.is_nan() => "not a number",
            _ if value.is_infinite() => "infinite",
            _ => "negative",
        };
        let shown = if value.is_finite() { significant(value, 4) } else { value.to_string() };
        let position = |axis: &Axis| self.lattice.positions[axis.index()][point[axis.index()]];
        let coordinates =
            self.coordinates.iter().map(|axis| format!("{axis} = {}", significant(position(axis), 6)));
        let coordinates = coordinates.collect::<Vec<_>>().join(", ");
        let label = match self.source {
            Source::Uniform(_) => format!("it is {shown}"),
            Source::Formula(_) => format!("it is {shown} at {coordinates}"),
            Source::Array(_) => {
                let entry: Vec<_> = self.lattice.axes.iter().rev().map(|axis| point[axis.index()]).collect();
                format!("entry {entry:?} is {shown}, at {coordinates}")
            }
        };
        Err(Diagnostic::error(format!("`{path}` is {fault}")).at(path, label))
    }
}
