//! The box, and the walls that pass heat.

use fieldsmith_kernel::Axis;
use fieldsmith_study::field::{Allowed, Fields, Sampler};
use fieldsmith_study::units::Length;
use fieldsmith_study::{Diagnostic, Sides};
use rayon::prelude::*;

use super::case::{Boundaries, Condition, Grid};
use crate::discrete::{Coefficient, Equation, Scheme};
use crate::poisson::problem::coefficient;
use crate::poisson::{case as general, domain};

/// Within these, a cell's volume and conductances stay inside the range of f32.
const SPACINGS: std::ops::RangeInclusive<f64> = 1e-8..=1e8;

/// The Laplacian of temperature on a case's grid, between its walls.
pub fn read_box(grid: &Grid, boundaries: &Boundaries) -> Result<Equation, Diagnostic> {
    let side = |condition: &Condition| {
        let kind = match condition {
            Condition::Periodic => general::Kind::Periodic,
            Condition::Temperature(_) => general::Kind::Dirichlet,
            Condition::Insulated | Condition::HeatFlux(_) => general::Kind::Neumann,
        };
        general::Side(general::Condition { kind, ..general::Condition::default() })
    };
    let [[x_min, x_max], [y_min, y_max], [z_min, z_max]] =
        boundaries.named().map(|ends| ends.map(|condition| condition.as_ref().map(side)));
    let default = side(&boundaries.default);
    let equation = domain::read(
        &general::Grid {
            x: grid.x.map(Length),
            y: grid.y.map(|ends| ends.map(Length)),
            z: grid.z.map(Length),
            cells: grid.cells.clone(),
            scheme: Scheme::Cell,
        },
        &mut general::Boundaries { default, x_min, x_max, y_min, y_max, z_min, z_max },
    )?;
    if equation.lines[Axis::Z.index()].is_periodic() {
        return Err(Diagnostic::error("the bottom and top cannot be periodic")
            .at(boundaries.on(Axis::Z, 0).1, "nothing would bear the weight of the fluid")
            .help("give `z_min` and `z_max` a temperature or a heat flux"));
    }
    let spacing = |axis: &Axis| equation.lines[axis.index()].spacing();
    if let Some(axis) = equation.axes.iter().find(|axis| !SPACINGS.contains(&spacing(axis))) {
        return Err(Diagnostic::error("a cell must measure between 1e-8 and 1e8 along each axis")
            .at(format!("grid.{axis}"), format!("these measure {:e}", spacing(axis)))
            .help("convection cases are dimensionless, usually with a height of 1"));
    }
    Ok(equation)
}

/// A wall that is neither insulated nor periodic.
#[derive(Clone, Debug)]
pub struct ThermalWall {
    pub axis: Axis,
    /// 0 at the low end of the axis, and 1 at the high end.
    pub side: usize,
    /// Whether its values are temperatures, rather than fluxes into the box.
    pub is_held: bool,
    pub values: Coefficient,
    /// Of its values.
    pub summary: Summary,
    pub area: f64,
}

pub fn read_walls(
    boundaries: &Boundaries,
    equation: &Equation,
    fields: &mut Fields,
) -> Result<Vec<ThermalWall>, Diagnostic> {
    let mut walls = Vec::new();
    for (&axis, side) in equation.axes.iter().flat_map(|axis| [(axis, 0), (axis, 1)]) {
        let (value, is_held, path) = match boundaries.on(axis, side) {
            (Condition::Temperature(value), path) => (value, true, format!("{path}.temperature")),
            (Condition::HeatFlux(value), path) => (value, false, format!("{path}.heat_flux")),
            _ => continue,
        };
        let sampler = fields.sample(value, &path, &domain::wall(equation, axis, side), Allowed::Finite)?;
        let (summary, area) = (Summary::of(&sampler), volume(equation) / equation.lines[axis.index()].length);
        if is_held || summary.magnitude() > 0.0 {
            walls.push(ThermalWall { axis, side, is_held, values: coefficient(&sampler), summary, area });
        }
    }
    Ok(walls)
}

/// Of the whole box.
pub fn volume(equation: &Equation) -> f64 {
    equation.lines.iter().map(|line| line.length).product()
}

/// The extremes and mean of a field.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    pub least: f64,
    pub most: f64,
    pub mean: f64,
}

impl Summary {
    /// Planes are added in one order, so that nothing depends on the threads.
    pub fn of(sampler: &Sampler) -> Self {
        if let Some(value) = sampler.uniform() {
            return Self { least: value, most: value, mean: value };
        }
        let [width, height, depth] = sampler.shape();
        let share = 1.0 / (width * height * depth) as f64;
        let empty = Self { least: f64::INFINITY, most: f64::NEG_INFINITY, mean: 0.0 };
        let of_plane = |z| {
            let mut row = vec![0.0; width];
            (0..height).fold(empty, |so_far, y| {
                sampler.row([y, z], &mut row);
                let cells = row.iter().map(|&value| Self { least: value, most: value, mean: share * value });
                cells.fold(so_far, Self::join)
            })
        };
        (0..depth).into_par_iter().map(of_plane).collect::<Vec<_>>().into_iter().fold(empty, Self::join)
    }

    fn join(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            mean: self.mean + other.mean,
        }
    }

    pub fn magnitude(self) -> f64 {
        self.least.abs().max(self.most.abs())
    }
}
