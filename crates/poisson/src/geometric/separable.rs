//! The 5- or 7-point operator with uniform coefficients. Walls change it along one axis each, so it needs only
//! a short table for each axis:
//!
//! (A u) = vx vy vz [ σ u + Σ w (d u − u₋ − u₊) ]
//!
//! Inside, v = 1 and d = 2 exactly, so rounding adds no shift to an operator that has none.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Axis, Sample, Table, Tracer, Type, Value, index};

use crate::discrete::{Equation, Line, Scheme};
use crate::network::Network;

/// What the table of an axis holds for each unknown.
#[derive(Clone, Copy)]
enum Column {
    Weight,
    Count,
    Volume,
    /// The factor by which this axis changes the reciprocal of the diagonal.
    Relief,
}

/// The columns of the one row of numbers that hold everywhere.
#[derive(Clone, Copy)]
enum Number {
    Shift,
    Diagonal,
    InverseDiagonal,
}

#[derive(Clone, Debug)]
struct Profile {
    axis: Axis,
    table: Table,
    /// Whether the first or last unknown differs from the others, and whether it has half a cell.
    has_walls: bool,
    has_halves: bool,
}

/// The operator of an [`Equation`] for which [`Separable::fits`] holds.
#[derive(Clone, Debug)]
pub struct Separable {
    profiles: Vec<Profile>,
    numbers: Table,
    has_shift: bool,
}

impl Profile {
    fn at(&self, column: Column) -> Value {
        match column {
            Column::Weight if !self.has_halves => self.table.at(0, column as usize),
            _ => self.table.at(index(self.axis), column as usize),
        }
    }
}

impl Separable {
    /// Whether an equation has this form.
    pub fn fits(equation: &Equation) -> bool {
        equation.is_uniform() && equation.scheme() != Scheme::Trilinear
    }

    /// Declares its tables. An equation without a shift cannot be given one later.
    pub fn declare(t: &mut Tracer, equation: &Equation, ty: Type) -> Self {
        let profile = |&axis: &Axis| {
            let line = equation.lines[axis.index()];
            let is_open = |side| line.wall(side).is_some_and(|wall| !wall.is_dirichlet());
            let has_halves = line.scheme != Scheme::Cell && (is_open(0) || is_open(1));
            let has_walls = has_halves || (line.scheme == Scheme::Cell && !line.is_periodic());
            let table = t.table_of(&format!("profile_{axis}"), ty, line.unknowns(), 4);
            Profile { axis, table, has_walls, has_halves }
        };
        let profiles = equation.axes.iter().map(profile).collect();
        let has_shift = equation.shift.uniform() != Some(0.0);
        Self { profiles, numbers: t.table_of("numbers", ty, 1, 3), has_shift }
    }

    /// b − A u
    pub fn residual(&self, b: Value, u: impl Sample) -> Value {
        match self.volume() {
            Some(volume) => b - volume * self.terms(u).map(|(weight, term)| weight * term).sum::<Value>(),
            None => self.terms(u).fold(b, |rest, (weight, term)| rest - weight * term),
        }
    }

    /// A u
    pub fn apply(&self, u: impl Sample) -> Value {
        let sum: Value = self.terms(u).map(|(weight, term)| weight * term).sum();
        self.volume().map_or(sum, |volume| volume * sum)
    }

    /// The diagonal away from walls.
    pub fn diagonal(&self) -> Value {
        self.numbers.at(0, Number::Diagonal as usize)
    }

    /// `factor` over the diagonal. As a product of one number for each axis it takes no division. That is exact
    /// but where two walls meet, and there at most 7 % too large.
    pub fn inverse_diagonal(&self, factor: f64) -> Value {
        let walled = self.profiles.iter().filter(|profile| profile.has_walls);
        let inner = self.numbers.at(0, Number::InverseDiagonal as usize) * factor;
        // Along x last, so that a CPU forms the rest once for a row.
        walled.rev().fold(inner, |product, profile| product * profile.at(Column::Relief))
    }

    fn terms(&self, u: impl Sample) -> impl Iterator<Item = (Value, Value)> {
        let along = move |profile: &Profile| {
            let neighbours = u.along(profile.axis, -1) + u.along(profile.axis, 1);
            let own = if profile.has_walls { profile.at(Column::Count) * u.here() } else { 2.0 * u.here() };
            (profile.at(Column::Weight), own - neighbours)
        };
        let shift = self.has_shift.then(|| (self.numbers.at(0, Number::Shift as usize), u.here()));
        self.profiles.iter().map(along).chain(shift)
    }

    fn volume(&self) -> Option<Value> {
        let halved = self.profiles.iter().filter(|profile| profile.has_halves);
        halved.map(|profile| profile.at(Column::Volume)).reduce(|a, b| a * b)
    }

    /// Writes the tables of an equation, times `scale`.
    pub fn load(&self, machine: &mut Machine, equation: &Equation, scale: f64) -> Result<(), DeviceError> {
        let volume = scale * equation.lines.iter().map(Line::spacing).product::<f64>();
        let shift = volume * equation.shift.at(0);
        let rows_of = |profile: &Profile| {
            let axis = profile.axis.index();
            let (line, conductivity) = (equation.lines[axis], equation.conductivity[axis].at(0));
            (0..equation.grid().extents()[axis])
                .map(|unknown| row(&line, conductivity, volume, unknown))
                .collect()
        };
        let rows: Vec<Vec<[f64; 3]>> = self.profiles.iter().map(rows_of).collect();
        let share = |[weight, count, _]: [f64; 3]| weight * count;
        let typical = |rows: &[[f64; 3]]| share(rows[rows.len() / 2]);
        let diagonal = shift + rows.iter().map(|rows| typical(rows)).sum::<f64>();
        for (profile, rows) in self.profiles.iter().zip(&rows) {
            let relief = |row: [f64; 3]| diagonal / (diagonal + share(row) - typical(rows)) / row[2];
            let entries: Vec<f64> =
                rows.iter().flat_map(|&row| [row[0], row[1], row[2], relief(row)]).collect();
            machine.write_table(profile.table, &entries)?;
        }
        machine.write_table(self.numbers, &[shift, diagonal, diagonal.recip()])
    }
}

/// w, d and v of one unknown, given the volume of a cell.
fn row(line: &Line, conductivity: f64, volume: f64, unknown: usize) -> [f64; 3] {
    let (spacing, part) = (line.spacing(), line.control_length(unknown) / line.spacing());
    if line.is_periodic() && line.unknowns() == 1 {
        return [0.0, 2.0, 1.0];
    }
    // The conductance through a wall, in units of that between two cells.
    let link = conductivity / spacing;
    let towards = |side: usize| match line.wall(side).filter(|_| unknown == side * (line.unknowns() - 1)) {
        Some(wall) if line.scheme == Scheme::Cell => 2.0 * wall.a / (wall.a + 2.0 * wall.b * link),
        Some(wall) if !wall.is_dirichlet() => wall.a / (wall.b * link),
        _ => 1.0,
    };
    [volume * link / spacing / part, towards(0) + towards(1), part]
}
