//! Thinned views of the extent, read from the device one plane at a time.

use std::ops::Deref;

use fieldsmith_device::DeviceError;
use fieldsmith_formats::Thinning;
use fieldsmith_kernel::{Axis, Field};

use crate::case::Shown;
use crate::equations::Vector;
use crate::material::Label;
use crate::mesh::Mesh;
use crate::simulation::Simulation;

/// Evenly spaced cells of the extent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lattice(Thinning);

impl Deref for Lattice {
    type Target = Thinning;

    fn deref(&self) -> &Thinning {
        &self.0
    }
}

impl Lattice {
    /// `stride` gets the cells along an axis, and says how many of them a sample stands for.
    pub fn new(mesh: &Mesh, stride: impl Fn(usize) -> usize) -> Self {
        Self(Thinning::new(&mesh.interior, stride))
    }

    /// Only one layer of cells across an axis.
    pub fn sliced(self, normal: Axis, layer: usize) -> Self {
        Self(self.0.sliced(normal.index(), layer))
    }

    pub fn positions(&self, axis: Axis) -> impl Iterator<Item = usize> + use<> {
        self.0.positions(axis.index())
    }

    /// In metres, the outer edges of the boxes that its samples stand for.
    pub fn extent(&self, mesh: &Mesh, axis: Axis) -> [f64; 2] {
        self.edges(axis.index()).map(|cells| mesh.to_metres(axis, cells))
    }

    /// The material of each sample, as `[z, y, x]`.
    pub fn labels(&self, mesh: &Mesh) -> Vec<Label> {
        let rows = self.positions(Axis::Z).flat_map(|z| self.positions(Axis::Y).map(move |y| (y, z)));
        let rows = rows.map(|(y, z)| mesh.row(y as i64, z as i64));
        rows.flat_map(|row| self.positions(Axis::X).map(move |x| mesh.palette.shown_as(row[x + 1]))).collect()
    }

    /// A quantity at the centres of its cells at one z, as `[y, x]` in SI units. Vacuum reads zero.
    pub fn read(&self, simulation: &Simulation, shown: Shown, z: usize) -> Result<Vec<f32>, DeviceError> {
        let (model, storage) = (&simulation.model, &simulation.equations.storage);
        let mesh = &model.mesh;
        let faces = |vector: &Vector<Field>, is_needed: &dyn Fn(Axis) -> bool| {
            let components = vector.iter().filter(|&(&axis, _)| is_needed(axis));
            components
                .map(|(&axis, &field)| Faces::read(simulation, field, axis, z))
                .collect::<Result<Vec<_>, _>>()
        };
        let velocity = faces(&storage.velocity, &|axis| shown.component().is_none_or(|only| only == axis))?;
        let displacement = faces(&storage.displacement, &|_| shown == Shown::Pressure)?;

        let mut values = Vec::with_capacity(self.counts[0] * self.counts[1]);
        for y in self.positions(Axis::Y) {
            let labels = mesh.row(y as i64, z as i64);
            values.extend(self.positions(Axis::X).map(|x| {
                let material = &mesh.palette[labels[x + 1]];
                let means = velocity
                    .iter()
                    .map(|faces| faces.around(mesh, x, y))
                    .map(|[low, high]| 0.5 * (low + high));
                let value = match shown {
                    _ if !material.is_matter() => 0.0,
                    Shown::Speed => means.map(|mean| mean * mean).sum::<f64>().sqrt(),
                    Shown::Vx | Shown::Vy | Shown::Vz => means.sum(),
                    Shown::Pressure => {
                        let stresses = displacement.iter().zip(&velocity).map(|(u, v)| {
                            let (modulus, viscosity) = material.bulk(mesh.axes(), u.axis);
                            let [strain, rate] =
                                [u, v].map(|faces| faces.around(mesh, x, y)).map(|[low, high]| high - low);
                            modulus * model.time_step * strain + viscosity * rate
                        });
                        -stresses.sum::<f64>() / mesh.spacing
                    }
                };
                (value * model.drive.velocity_unit) as f32
            }));
        }
        Ok(values)
    }
}

impl Shown {
    /// The one component of velocity that it is, if it is one.
    pub fn component(self) -> Option<Axis> {
        match self {
            Self::Vx => Some(Axis::X),
            Self::Vy => Some(Axis::Y),
            Self::Vz => Some(Axis::Z),
            Self::Speed | Self::Pressure => None,
        }
    }
}

/// One component on the faces of a plane of cells.
struct Faces {
    axis: Axis,
    plane: Vec<f32>,
    /// The next plane, which owns the high faces along z.
    below: Vec<f32>,
}

impl Faces {
    fn read(simulation: &Simulation, field: Field, axis: Axis, z: usize) -> Result<Self, DeviceError> {
        let below = simulation.model.mesh.grid.resolve(Axis::Z, z as i64 + 1).filter(|_| axis == Axis::Z);
        let below = below.map(|z| simulation.machine.read_plane(field, z)).transpose()?;
        Ok(Self { axis, plane: simulation.machine.read_plane(field, z)?, below: below.unwrap_or_default() })
    }

    /// On the low and high face of a cell.
    fn around(&self, mesh: &Mesh, x: usize, y: usize) -> [f64; 2] {
        let width = mesh.grid.extents()[0];
        let next = |position: usize| mesh.grid.resolve(self.axis, position as i64 + 1);
        let high = match self.axis {
            Axis::X => next(x).map(|x| self.plane[y * width + x]),
            Axis::Y => next(y).map(|y| self.plane[y * width + x]),
            Axis::Z => self.below.get(y * width + x).copied(),
        };
        [self.plane[y * width + x], high.unwrap_or(0.0)].map(f64::from)
    }
}
