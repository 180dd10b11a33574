//! Staggered finite volumes: what crosses the faces of a cell. Temperature and pressure stand in cells.
//!
//! Face `n` along an axis lies between the cells `n` and `n + 1` away, so a cell's own faces are -1 and 0.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Axis, Field, Sample, Table, Tracer, Type, Value, constant, index, select};

use super::problem::Problem;
use super::walls::ThermalWall;
use crate::discrete::{Coefficient, Line};
use crate::network::Network;
use crate::solve::LinkFields;

const LOW: i32 = -1;
pub const HIGH: i32 = 0;

/// The columns of the one row that each axis has.
#[derive(Clone, Copy)]
pub enum Metric {
    /// 1 / h²
    Diffusion,
    /// Times a flow, the velocity.
    InverseArea,
    /// Times a flow, the share of a cell that it replaces in unit time.
    InverseVolume,
    /// Of a face, if the permeability is uniform.
    Conductance,
    /// Ra h
    Lift,
}

/// A wall's temperatures, or the rise towards it that its flux makes over one cell.
struct WallValues {
    wall: ThermalWall,
    table: Table,
}

pub struct Faces {
    pub axes: &'static [Axis],
    lines: [Line; 3],
    metrics: [Table; 3],
    /// The cells along each axis.
    extents: Table,
    walls: Vec<WallValues>,
    /// Those of the pressure solver, so that the flow that it balances is the flow that carries heat.
    links: Option<LinkFields>,
    has_limiter: bool,
}

impl Faces {
    pub fn declare(t: &mut Tracer, problem: &Problem, links: Option<LinkFields>) -> Self {
        let declare = |wall: &ThermalWall| {
            let rows = if let Coefficient::Varying(values) = &wall.values { values.len() } else { 1 };
            WallValues { wall: wall.clone(), table: t.table("wall", rows, 1) }
        };
        Self {
            axes: problem.laplacian.axes,
            lines: problem.laplacian.lines,
            walls: problem.walls.iter().map(declare).collect(),
            metrics: Axis::ALL.map(|axis| t.table(&format!("metrics_{axis}"), 1, 5)),
            extents: t.table_of("extents", Type::I32, 1, 3),
            links,
            has_limiter: problem.case.limiter,
        }
    }

    pub fn load(&self, machine: &mut Machine, problem: &Problem) -> Result<(), DeviceError> {
        let volume: f64 = self.lines.iter().map(Line::spacing).product();
        let permeability = problem.permeability.uniform().unwrap_or(0.0);
        for (&table, h) in self.metrics.iter().zip(self.lines.map(|line| line.spacing())) {
            let conductance = permeability * volume / (h * h);
            machine.write_table(
                table,
                &[h.powi(-2), h / volume, volume.recip(), conductance, problem.case.rayleigh * h],
            )?;
        }
        for WallValues { wall, table } in &self.walls {
            let spacing = self.lines[wall.axis.index()].spacing();
            let stored = |face| match wall.is_held {
                true => wall.values.at(face) - problem.scales.middle,
                false => wall.values.at(face) * spacing,
            };
            let entries: Vec<f64> = (0..machine.program()[*table].rows).map(stored).collect();
            machine.write_table(*table, &entries)?;
        }
        machine.write_table(self.extents, &problem.laplacian.grid().extents().map(|cells| cells as i32))
    }

    pub fn metric(&self, axis: Axis, metric: Metric) -> Value {
        self.metrics[axis.index()].at(0, metric as usize)
    }

    /// ∇²T
    pub fn diffusion(&self, temperature: Field) -> Value {
        self.laplacian(|axis, face| self.rise(temperature, axis, face, true))
    }

    /// ∇² of a change of temperature, which no wall shares.
    pub fn diffusion_of_change(&self, change: impl Sample) -> Value {
        self.laplacian(|axis, face| self.rise(change, axis, face, false))
    }

    /// |∇T|², with half of each face's.
    pub fn dissipation(&self, temperature: Field) -> Value {
        let along = |&axis: &Axis| {
            let [low, high] = [LOW, HIGH].map(|face| self.rise(temperature, axis, face, true));
            self.metric(axis, Metric::Diffusion) * (low * low + high * high)
        };
        0.5 * self.axes.iter().map(along).sum::<Value>()
    }

    /// What each wall is not given, and zero in cells that do not touch it. That is h times the flux into the box
    /// at a held wall, and otherwise the temperature.
    pub fn wall_responses(&self, temperature: Field) -> impl Iterator<Item = Value> {
        self.walls.iter().map(move |values| {
            let (ThermalWall { axis, side, is_held, .. }, own) = (&values.wall, temperature.here());
            let given = self.wall_value(values);
            let response = if *is_held { 2.0 * (given - own) } else { own + 0.5 * given };
            select(self.is_wall(*axis, LOW + *side as i32, *side), response, 0.0)
        })
    }

    /// The volume that crosses a face in unit time, towards the high end: area × k (−∂p + Ra T e_z).
    pub fn flow(&self, pressure: Field, temperature: Field, axis: Axis, face: i32) -> Value {
        let fall = pressure.along(axis, face) - pressure.along(axis, face + 1);
        let drive = if axis == Axis::Z { fall + self.lift(temperature, face) } else { fall };
        self.conductance(axis, face) * drive
    }

    /// What buoyancy alone brings into the cell, and pressure must drive out.
    pub fn buoyant_inflow(&self, temperature: Field) -> Value {
        let [low, high] =
            [LOW, HIGH].map(|face| self.conductance(Axis::Z, face) * self.lift(temperature, face));
        low - high
    }

    /// ∇·(u T) − T ∇·u, times the volume. The second term is what an inexact pressure would add to the first, and
    /// with it a uniform temperature stays so exactly.
    pub fn advection(&self, pressure: Field, temperature: Field) -> Value {
        let carried = |axis: Axis, face: i32| {
            let flow = self.flow(pressure, temperature, axis, face);
            let [behind, across, ahead] =
                [-1, 0, 1].map(|next| self.rise(temperature, axis, face + next, true));
            // Twice the rise between the cell and the face, towards the high end.
            let rise = match (self.has_limiter, face) {
                (false, _) => across,
                (true, HIGH) => {
                    select(flow.gt(0.0), limited(behind, across), 2.0 * across - limited(ahead, across))
                }
                (true, _) => {
                    select(flow.gt(0.0), 2.0 * across - limited(behind, across), limited(ahead, across))
                }
            };
            flow * rise
        };
        0.5 * self.axes.iter().map(|&axis| carried(axis, LOW) + carried(axis, HIGH)).sum::<Value>()
    }

    /// The fastest rate that is taken explicitly: Σ |u| / h, or Ra k |∂T| at which buoyancy answers a displacement.
    pub fn pace(&self, pressure: Field, temperature: Field) -> Value {
        let through =
            |&axis: &Axis| [LOW, HIGH].map(|face| self.flow(pressure, temperature, axis, face).abs());
        let crossing = 0.5 * self.axes.iter().flat_map(through).sum::<Value>();
        let response = |&axis: &Axis| {
            let rise = self.rise(temperature, axis, HIGH, true);
            (self.conductance(axis, HIGH) * self.metric(axis, Metric::Lift) * rise).abs()
        };
        self.axes.iter().map(response).fold(crossing, Value::max)
            * self.metric(Axis::Z, Metric::InverseVolume)
    }

    fn lift(&self, temperature: Field, face: i32) -> Value {
        let mean = 0.5 * (temperature.along(Axis::Z, face) + temperature.along(Axis::Z, face + 1));
        self.metric(Axis::Z, Metric::Lift) * mean
    }

    fn conductance(&self, axis: Axis, face: i32) -> Value {
        let link =
            self.links.iter().flat_map(|fields| &fields.links).find(|(offset, _)| offset[axis.index()] == 1);
        match link {
            Some((_, field)) => field.along(axis, face),
            None => self.unless_wall(axis, face, self.metric(axis, Metric::Conductance), |_| constant(0.0)),
        }
    }

    fn laplacian(&self, rise: impl Fn(Axis, i32) -> Value) -> Value {
        let along =
            |&axis: &Axis| self.metric(axis, Metric::Diffusion) * (rise(axis, HIGH) - rise(axis, LOW));
        self.axes.iter().map(along).sum()
    }

    /// h ∂T on a face. A wall lies half a cell from the centre beside it.
    fn rise(&self, temperature: impl Sample, axis: Axis, face: i32, has_wall_values: bool) -> Value {
        let ends = [0, 1].map(|next| temperature.along(axis, face + next));
        self.unless_wall(axis, face, ends[1] - ends[0], |side| {
            let Some(values) =
                self.walls.iter().find(|values| (values.wall.axis, values.wall.side) == (axis, side))
            else {
                return constant(0.0);
            };
            let given = if has_wall_values { self.wall_value(values) } else { constant(0.0) };
            let outward = if values.wall.is_held { 2.0 * (given - ends[1 - side]) } else { given };
            if side == 0 { -outward } else { outward }
        })
    }

    /// Faces below the cell can only be the low wall, and those above it the high one.
    fn unless_wall(
        &self,
        axis: Axis,
        face: i32,
        inner: Value,
        on_wall: impl FnOnce(usize) -> Value,
    ) -> Value {
        let side = usize::from(face >= HIGH);
        match self.lines[axis.index()].is_periodic() {
            true => inner,
            false => select(self.is_wall(axis, face, side), on_wall(side), inner),
        }
    }

    fn is_wall(&self, axis: Axis, face: i32, side: usize) -> Value {
        let wall = if side == 0 { constant(0) } else { self.extents.at(0, axis.index()) };
        index(axis).equals(wall - (face + 1))
    }

    fn wall_value(&self, WallValues { wall, table }: &WallValues) -> Value {
        let along =
            self.axes.iter().rev().filter(|&&axis| axis != wall.axis && wall.values.uniform().is_none());
        table
            .at(along.fold(constant(0), |row, &axis| row * self.extents.at(0, axis.index()) + index(axis)), 0)
    }
}

/// The centred rise across a face, but at most twice that upstream of it, and zero at an extremum.
fn limited(upstream: Value, across: Value) -> Value {
    let bound = 2.0 * upstream;
    across.min(bound.max(0.0)).max(bound.min(0.0))
}
