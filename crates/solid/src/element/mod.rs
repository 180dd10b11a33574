//! The element routines of a total Lagrangian formulation, as maps over the cells of one shape and kind of material.
//!
//! `physics` holds the small functions of a quadrature point, and `chain` makes a stage of each, which the compiler
//! fuses. The tangent action is the forward derivative of the same stages, and `stiffness` their Jacobian.
//! `brick` has faster sums for hex8.

mod brick;
mod chain;
mod physics;
mod stiffness;

use fieldsmith_device::{Call, DeviceArray, DeviceError, Maps};
use fieldsmith_formats::mesh::Shape;
use fieldsmith_kernel::map::{Order, item};
use fieldsmith_kernel::{Type, Value, constant};

use self::chain::Chain;
use crate::interpolation::{Sample, cell_samples, extrapolation};
use crate::material::{Kind, Material};

/// The columns that [`Routines::stresses`] stores for each place: Cauchy's stress, and J.
pub const STRESS_COLUMNS: usize = 7;

/// Cells of one shape, whose materials are of one kind.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    /// Their shape.
    pub shape: Shape,
    /// The nodes of one cell after another.
    pub connectivity: &'a [u32],
    /// One or more.
    pub materials: &'a [&'a Material],
    /// Which of those each cell has. It may be empty if there is one.
    pub material_of: &'a [u32],
}

/// Makes the calls for some cells. Node vectors have three columns; arrays of cells are `Order::Interleaved`.
pub struct Routines {
    maps: Maps,
    shape: Shape,
    kind: Kind,
    samples: Vec<Sample<3>>,
    positions: DeviceArray,
    displacement: DeviceArray,
    connectivity: DeviceArray,
    /// For each quadrature point, the three slopes of each node's function, and then the weight.
    parent: DeviceArray,
    /// A row for each material.
    numbers: DeviceArray,
    material_of: Option<DeviceArray>,
}

impl Routines {
    /// Puts the cells on the device. Every call reads the two node vectors as they are when it runs.
    pub fn new(
        maps: &Maps,
        cells: Cells,
        positions: &DeviceArray,
        displacement: &DeviceArray,
    ) -> Result<Self, DeviceError> {
        let Cells { shape, connectivity, materials, material_of } = cells;
        let (nodes, samples) = (shape.nodes(), cell_samples(shape));
        let indices = |name, columns, entries: &[u32]| {
            let array = maps.array(name, Type::I32, entries.len() / columns, columns, Order::Interleaved)?;
            array.write(&entries.iter().map(|&entry| entry as i32).collect::<Vec<_>>()).map(|()| array)
        };
        let row = |sample: &Sample<3>| {
            let slopes = (0..3 * nodes).map(|column| sample.slopes[column % 3][column / 3]);
            slopes.chain([sample.weight]).collect::<Vec<_>>()
        };
        let numbers: Vec<f64> = materials.iter().flat_map(|material| material.numbers.clone()).collect();
        let mut kind = materials[0].kind.clone();
        kind.mean_dilatation &= shape == Shape::Hex8;
        Ok(Self {
            maps: maps.clone(),
            shape,
            kind,
            positions: positions.clone(),
            displacement: displacement.clone(),
            connectivity: indices("connectivity", nodes, connectivity)?,
            parent: table(maps, "parent", samples.len(), &samples.iter().flat_map(row).collect::<Vec<_>>())?,
            numbers: table(maps, "materials", materials.len(), &numbers)?,
            material_of: (materials.len() > 1).then(|| indices("material_of", 1, material_of)).transpose()?,
            samples,
        })
    }

    /// The number of cells.
    pub fn count(&self) -> usize {
        self.connectivity.rows()
    }

    /// A new array with a row for each cell.
    pub fn buffer(&self, name: &str, columns: usize) -> Result<DeviceArray, DeviceError> {
        self.maps.reals(name, self.count(), columns, Order::Interleaved)
    }

    /// Stores the internal forces on each cell's nodes. `health` takes each cell's energy and its least J.
    pub fn force(&self, forces: &DeviceArray, health: Option<&DeviceArray>) -> Result<Call, DeviceError> {
        self.maps.call("force", self.count(), || Chain::new(self, item(), None).force(forces, health))
    }

    /// Stores the rates of those forces, when the displacement changes at the rates of a node vector.
    pub fn tangent_action(&self, rates: &DeviceArray, forces: &DeviceArray) -> Result<Call, DeviceError> {
        self.maps.call("action", self.count(), || Chain::new(self, item(), Some(rates)).force(forces, None))
    }

    /// Stores the upper blocks of stiffness matrices, as `fieldsmith_sparse` lays them out. The first item is the
    /// cell whose number `first` holds, or cell 0. With the node vector `last_step`, they leave out the stress
    /// that is of second order in that step, which helps Newton's method; a step of zero gives the exact ones.
    pub fn stiffness(
        &self,
        matrices: &DeviceArray,
        first: Option<&DeviceArray>,
        last_step: Option<&DeviceArray>,
    ) -> Result<Call, DeviceError> {
        self.maps.call("stiffness", self.count().min(matrices.rows()), || {
            let cell = first.map_or(item(), |first| first.at(0, 0) + item());
            stiffness::trace(&Chain::new(self, cell, last_step), matrices);
        })
    }

    /// A new array, and the call that fills it with [`STRESS_COLUMNS`] for each node of a cell, and then for their
    /// mean over the cell.
    pub fn stresses(&self) -> Result<(DeviceArray, Call), DeviceError> {
        let (places, mut weights) = (self.shape.nodes() + 1, extrapolation(self.shape));
        let volume: f64 = self.samples.iter().map(|sample| sample.weight).sum();
        weights.extend(self.samples.iter().map(|sample| sample.weight / volume));
        let weights = table(&self.maps, "extrapolation", places, &weights)?;
        let stresses = self.buffer("stresses", places * STRESS_COLUMNS)?;
        let trace = || Chain::new(self, item(), None).stresses(&weights, &stresses);
        self.maps.call("stresses", self.count(), trace).map(|call| (stresses, call))
    }

    /// The slope of a node's function at a traced point. It is none if it vanishes at every point.
    fn slope_at(&self, point: Value, node: usize, direction: usize) -> Option<Value> {
        let slope = self.samples[0].slopes[direction][node];
        if self.samples.iter().any(|sample| sample.slopes[direction][node] != slope) {
            return Some(self.parent.at(point, 3 * node + direction));
        }
        (slope != 0.0).then(|| constant(slope))
    }

    fn weight_at(&self, point: Value) -> Value {
        let weight = self.samples[0].weight;
        let is_even = self.samples.iter().all(|sample| sample.weight == weight);
        if is_even { constant(weight) } else { self.parent.at(point, 3 * self.shape.nodes()) }
    }
}

fn table(maps: &Maps, name: &str, rows: usize, entries: &[f64]) -> Result<DeviceArray, DeviceError> {
    let array = maps.reals(name, rows, entries.len() / rows, Order::Rows)?;
    array.write(entries).map(|()| array)
}
