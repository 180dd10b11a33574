//! The stages of the element routine: gather, geometry, gradient, strain, stress, piola and force.
//!
//! In a differentiated chain, each stage that depends on the displacement holds its values and then their rates.

use fieldsmith_device::DeviceArray;
use fieldsmith_formats::mesh::Shape;
use fieldsmith_kernel::map::{Staged, item, stage};
use fieldsmith_kernel::{Matrix3, Value, Vector3, tangent};

use super::physics::{self, Geometry, Medium};
use super::{Routines, STRESS_COLUMNS, brick};

/// The node vectors in a row of the stage `gather`.
const POSITION: usize = 0;
pub const DISPLACEMENT: usize = 1;
pub const RATE: usize = 2;

pub struct Chain<'a> {
    pub routines: &'a Routines,
    pub nodes: usize,
    pub points: usize,
    cell: Value,
    /// Whether a third vector was gathered. The stages of the force are then differentiated along it.
    pub has_rates: bool,
    gathered: Staged,
    geometry: Staged,
}

/// The stages up to the stress.
struct Stressed {
    gradient: Staged,
    strain: Staged,
    /// Under mean dilatation, each point's change of volume.
    swelling: Option<Staged>,
    stress: Staged,
}

impl<'a> Chain<'a> {
    /// Traces the stages `gather` and `geometry`.
    pub fn new(routines: &'a Routines, cell: Value, rates: Option<&DeviceArray>) -> Self {
        let (nodes, points) = (routines.shape.nodes(), routines.samples.len());
        let vectors = [&routines.positions, &routines.displacement].into_iter().chain(rates);
        let gathered = match routines.shape {
            Shape::Hex8 => stage("gather", 3, |axis| {
                let modes = |vector: &DeviceArray| {
                    brick::modes(|local| vector.at(routines.connectivity.at(cell, local), axis))
                };
                vectors.flat_map(modes).collect()
            }),
            _ => stage("gather", nodes, |local| {
                let node = routines.connectivity.at(cell, local);
                vectors.flat_map(|vector| (0..3_usize).map(move |axis| vector.at(node, axis))).collect()
            }),
        };
        let geometry = stage("geometry", points, |point| {
            Geometry::new(slopes(routines, gathered, POSITION, point), routines.weight_at(point)).to_vec()
        });
        Self { routines, nodes, points, cell, has_rates: rates.is_some(), gathered, geometry }
    }

    /// Stores f = Σ w P G, or its rate.
    pub fn force(&self, forces: &DeviceArray, health: Option<&DeviceArray>) {
        let stressed = self.stressed();
        let flux = stage("piola", self.points, |point| {
            let inputs = [stressed.gradient.row(point), stressed.stress.row(point)];
            let flux = self.carry(&inputs, |x| {
                self.geometry(point).flux(physics::piola(Matrix3::from_slice(x), &x[9..])).to_vec()
            });
            flux[flux.len() - 9..].to_vec()
        });
        if let Some(health) = health {
            self.survey(&stressed, health);
        }
        match self.routines.shape {
            Shape::Hex8 => stage("force", 3, |axis| {
                let force = brick::integrate(|point, direction| flux.at(point, 3 * axis + direction as i32));
                (0..).zip(force).for_each(|(node, force)| forces.store(item(), axis + 3 * node, force));
                vec![]
            }),
            _ => stage("force", self.nodes, |node| {
                let force = self.integrate(node, |point, entry| flux.at(point, entry));
                (0..3).for_each(|axis| forces.store(item(), 3 * node + axis as i32, force[axis]));
                vec![]
            }),
        };
    }

    /// Stores Cauchy's stress and J at each place that has a row of `weights` for the quadrature points.
    pub fn stresses(&self, weights: &DeviceArray, stresses: &DeviceArray) {
        let Stressed { gradient, stress, .. } = self.stressed();
        let cauchy = stage("cauchy", self.points, |point| {
            physics::cauchy(Matrix3::from_slice(&gradient.row(point)), &stress.row(point))
        });
        stage("extrapolate", weights.rows(), |place| {
            for column in 0..STRESS_COLUMNS {
                let terms = (0..self.points).map(|k| weights.at(place, k) * cauchy.at(k as i32, column));
                stresses.store(item(), STRESS_COLUMNS as i32 * place + column as i32, terms.sum::<Value>());
            }
            vec![]
        });
    }

    fn stressed(&self) -> Stressed {
        let gradient = stage("gradient", self.points, |point| {
            let vectors = [DISPLACEMENT].into_iter().chain(self.has_rates.then_some(RATE));
            let slopes: Vec<Value> = vectors.flat_map(|vector| self.slopes(vector, point).to_vec()).collect();
            self.carry(&[slopes], |x| self.geometry(point).gradient(Matrix3::from_slice(x)).to_vec())
        });
        let strain = stage("strain", self.points, |point| {
            self.carry(&[gradient.row(point)], |x| physics::strain(Matrix3::from_slice(x)))
        });
        let swelling = self.routines.kind.mean_dilatation.then(|| {
            stage("dilatation", self.points, |point| {
                self.carry(&[strain.row(point)], |x| {
                    vec![self.geometry(point).volume * physics::dilatation(x)]
                })
            })
        });
        let stress = stage("stress", self.points, |point| {
            let mean = |swelling| {
                (0..=usize::from(self.has_rates)).map(|column| self.mean(swelling, column)).collect()
            };
            let inputs = [strain.row(point), swelling.map_or(vec![], mean)];
            self.carry(&inputs, |x| self.medium().stress(&x[..6], x.get(6).copied(), None))
        });
        Stressed { gradient, strain, swelling, stress }
    }

    /// Stores the cell's energy and its least J.
    fn survey(&self, stressed: &Stressed, health: &DeviceArray) {
        let at_points = stage("energy", self.points, |point| {
            let mean = stressed.swelling.map(|swelling| self.mean(swelling, 0));
            let energy = self.medium().energy(&stressed.strain.row(point), mean);
            let deformation = physics::deformation(Matrix3::from_slice(&stressed.gradient.row(point)));
            vec![self.geometry(point).volume * energy, deformation.determinant()]
        });
        stage("health", 1, |_| {
            let column =
                |column: usize| (0..self.points as i32).map(move |point| at_points.at(point, column));
            health.store(item(), 0, column(0).sum::<Value>());
            health.store(item(), 1, column(1).reduce(Value::min).expect("a cell has quadrature points"));
            vec![]
        });
    }

    /// Applies a function to the values of some rows, and its derivative to their rates.
    fn carry(&self, rows: &[Vec<Value>], function: impl FnOnce(&[Value]) -> Vec<Value>) -> Vec<Value> {
        if !self.has_rates {
            return function(&rows.concat());
        }
        let (values, rates): (Vec<_>, Vec<_>) = rows.iter().map(|row| row.split_at(row.len() / 2)).unzip();
        let (values, rates) = tangent(&values.concat(), &rates.concat(), function);
        [values, rates].concat()
    }

    pub fn geometry(&self, point: Value) -> Geometry {
        Geometry::from_slice(&self.geometry.row(point))
    }

    pub fn medium(&self) -> Medium<'a> {
        let Routines { kind, numbers, material_of, .. } = self.routines;
        let row =
            material_of.as_ref().map_or_else(|| fieldsmith_kernel::constant(0), |of| of.at(self.cell, 0));
        Medium { kind, numbers: (0..numbers.columns()).map(|column| numbers.at(row, column)).collect() }
    }

    /// ∂v/∂ξ of a gathered vector.
    pub fn slopes(&self, vector: usize, point: Value) -> Matrix3 {
        slopes(self.routines, self.gathered, vector, point)
    }

    /// The undeformed volume of the cell.
    pub fn volume(&self) -> Value {
        (0..self.points as i32).map(|point| self.geometry.at(point, 9)).sum()
    }

    /// The mean over the cell of a quantity that each point has multiplied by its volume.
    pub fn mean(&self, weighted: Staged, column: usize) -> Value {
        (0..self.points as i32).map(|point| weighted.at(point, column)).sum::<Value>() / self.volume()
    }

    /// The sum over all points of a flux, given by point and entry, times the slopes of a node's function.
    pub fn integrate(&self, node: Value, flux: impl Fn(i32, usize) -> Value) -> Vector3 {
        Vector3::from_fn(|axis| {
            let term = |k: usize| {
                let (point, direction) = ((k / 3) as i32, k % 3);
                flux(point, 3 * axis + direction)
                    * self.routines.parent.at(point, 3 * node + direction as i32)
            };
            (0..3 * self.points).map(term).sum()
        })
    }
}

fn slopes(routines: &Routines, gathered: Staged, vector: usize, point: Value) -> Matrix3 {
    Matrix3::from_fn(|axis, direction| {
        if routines.shape == Shape::Hex8 {
            return brick::slope(&gathered.row(axis as i32)[7 * vector..], direction, point);
        }
        let term = |node: usize| {
            Some(gathered.at(node as i32, 3 * vector + axis) * routines.slope_at(point, node, direction)?)
        };
        (0..routines.shape.nodes()).filter_map(term).sum()
    })
}
