//! Restriction and interpolation between two levels, one axis after another.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Axis, ChainTracer, Sample, Table, Tracer, Type, Value, index};

use super::taps::{Interpolation, Taps};
use crate::discrete::{Equation, Line};

/// A filter along each halved axis. It is traced on the finer grid, whose chains reach the coarser one.
pub struct Transfer(Vec<(Axis, Taps, Table)>);

impl Transfer {
    /// The transpose of [`Transfer::linear`], which conserves what is integrated over volumes.
    pub fn restriction(t: &mut Tracer, levels: [&Equation; 2], conductivity: [f64; 3]) -> Self {
        Self::declare(t, levels, |axis, [fine, coarse], _| {
            Interpolation::linear(fine, coarse, conductivity[axis.index()]).downwards()
        })
    }

    pub fn linear(t: &mut Tracer, levels: [&Equation; 2], conductivity: [f64; 3]) -> Self {
        Self::declare(t, levels, |axis, [fine, coarse], is_first| {
            Interpolation::linear(fine, coarse, conductivity[axis.index()]).upwards(is_first)
        })
    }

    pub fn cubic(t: &mut Tracer, levels: [&Equation; 2]) -> Self {
        Self::declare(t, levels, |_, [fine, coarse], is_first| {
            Interpolation::cubic(fine, coarse).upwards(is_first)
        })
    }

    fn declare(t: &mut Tracer, levels: [&Equation; 2], taps: impl Fn(Axis, [Line; 2], bool) -> Taps) -> Self {
        let mut filters = Vec::new();
        for axis in Axis::ALL {
            let lines = levels.map(|equation| equation.lines[axis.index()]);
            if lines[0].cells != lines[1].cells {
                let taps = taps(axis, lines, filters.is_empty());
                let table = t.table_of(&format!("taps_{axis}"), Type::F32, lines[0].unknowns(), taps.0.len());
                filters.push((axis, taps, table));
            }
        }
        Self(filters)
    }

    pub fn apply(&self, c: &mut ChainTracer, source: impl Sample) -> Value {
        let [first, rest @ ..] = &self.0[..] else { return source.here() };
        rest.iter().fold(filter(first, source), |value, next| filter(next, c.stage("filtered", value)))
    }

    pub fn load(&self, machine: &mut Machine) -> Result<(), DeviceError> {
        self.0.iter().try_for_each(|(_, Taps(columns), table)| {
            let rows = 0..machine.program()[*table].rows;
            let entries: Vec<f64> =
                rows.flat_map(|row| columns.values().map(move |column| column[row])).collect();
            machine.write_table(*table, &entries)
        })
    }
}

fn filter((axis, Taps(columns), table): &(Axis, Taps, Table), source: impl Sample) -> Value {
    let offsets = columns.keys().enumerate();
    offsets.map(|(column, &offset)| table.at(index(*axis), column) * source.along(*axis, offset)).sum()
}
