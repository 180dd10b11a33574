//! One time step of the elastodynamic finite integration technique (EFIT), in two or three dimensions.
//!
//! With D the staggered difference, the state is displacement u and velocity v:
//!
//! ```text
//! stress(n) = C : D u(n) + eta : D v(n - 1/2)
//! v(n + 1/2) = v(n - 1/2) + dt (div stress(n) + f(n)) / density
//! u(n + 1) = u(n) + dt v(n + 1/2)
//! ```
//!
//! This is the usual velocity-stress scheme with the stress left unstored. The time step and the spacing are
//! folded into the coefficients, and u is stored divided by dt, so neither appears below.
//!
//! At fourth order, D and div each gain a third difference; see `stencil`.

mod storage;

use std::collections::BTreeMap;

use fieldsmith_kernel::{
    Axis, Chain, ChainTracer, Field, Reduction, Sample, Stage, Tracer, Value, index, select, step,
};

use crate::absorber::Profile;
use crate::medium::Coefficient::{self, Buoyancy, Correction, Lambda, Mu, Normal, TwoMu};
use crate::medium::Response::{self, Elastic, Viscous};
use crate::medium::axis_pairs;
use crate::model::Model;
use storage::{Scheme, Size};
pub use storage::{Storage, Vector, sizes};

/// Where along one axis a quantity sits in its cell.
#[derive(Clone, Copy)]
enum Site {
    LowFace,
    Centre,
}

pub struct Equations {
    pub storage: Storage,
    /// Takes one time step.
    pub step: Chain,
    /// Finds the largest velocity, which is infinite if any is not a number.
    pub watch: Chain,
}

/// A difference of displacement, and the same of velocity.
#[derive(Clone, Copy)]
struct Gradient {
    strain: Value,
    rate: Value,
}

/// One component of stress, as one derivative sees it.
#[derive(Clone, Copy)]
struct Stress {
    plain: Stage,
    /// At fourth order, the same times that derivative's correction.
    corrected: Option<Stage>,
}

impl Gradient {
    fn sum(terms: &[Self]) -> Self {
        Self {
            strain: terms.iter().map(|term| term.strain).sum(),
            rate: terms.iter().map(|term| term.rate).sum(),
        }
    }
}

impl Equations {
    pub fn trace(t: &mut Tracer, model: &Model) -> Self {
        let scheme = Scheme::declare(t, model);
        let step = t.chain("step", |c| scheme.step(c));
        let watch = t.chain("watch", |c| {
            let size: Value = scheme.storage.velocity.values().map(|v| v.here().abs()).sum();
            let size = select(size.is_finite(), size, f64::INFINITY);
            c.reduce(scheme.storage.largest_velocity, 0, Reduction::Max, size);
        });
        Self { storage: scheme.storage, step, watch }
    }
}

/// The difference along an axis of a quantity, centred on the site that the quantity does not occupy.
fn difference(quantity: impl Sample, axis: Axis, result: Site) -> Value {
    match result {
        Site::Centre => quantity.along(axis, 1) - quantity.here(),
        Site::LowFace => quantity.here() - quantity.along(axis, -1),
    }
}

/// 2 d - d- - d+, where d is that difference and d- and d+ are its neighbours.
fn third_difference(quantity: impl Sample, axis: Axis, result: Site) -> Value {
    let across_three = match result {
        Site::Centre => quantity.along(axis, 2) - quantity.along(axis, -1),
        Site::LowFace => quantity.along(axis, 1) - quantity.along(axis, -2),
    };
    difference(quantity, axis, result) * 3.0 - across_three
}

impl Scheme<'_> {
    fn step(&self, c: &mut ChainTracer) {
        let stress = self.stress(c);
        for (column, &a) in self.axes.iter().enumerate() {
            let (u, v) = (self.storage.displacement[&a], self.storage.velocity[&a]);
            let divergence: Value = self.axes.iter().map(|&b| self.stress_gradient(c, &stress, a, b)).sum();
            let velocity = v.here() + self.coefficient(Buoyancy(a)) * divergence;
            let velocity = self.driven.region.select(velocity + self.kick(column), velocity);
            let displacement = u.here() + velocity;
            c.update(v, self.sponged(velocity, a));
            c.update(u, self.sponged(displacement, a));
            self.record(c, column, v.here());
        }
    }

    /// ```text
    /// s_aa = lambda div u + 2 mu D_a u_a + eta_lambda div v + 2 eta_mu D_a v_a
    /// s_ab = mu (D_b u_a + D_a u_b) + eta_mu (D_b v_a + D_a v_b)
    /// ```
    ///
    /// With orthotropic materials, s_aa is the sum over b of c_ab D_b u_b + eta_ab D_b v_b.
    fn stress(&self, c: &mut ChainTracer) -> BTreeMap<(Axis, Axis), Stress> {
        let mut stress = BTreeMap::new();
        let stretches: Vec<Gradient> = self.axes.iter().map(|&a| self.gradient(c, a, a)).collect();
        let isotropic = self
            .columns
            .contains(&Lambda(Elastic))
            .then(|| self.add_response(None, Lambda, Gradient::sum(&stretches)));
        for (&a, &stretch) in self.axes.iter().zip(&stretches) {
            let normal = match isotropic {
                Some(_) => self.add_response(isotropic, TwoMu, stretch),
                None => (self.axes.iter().zip(&stretches))
                    .map(|(&b, &stretch)| {
                        self.add_response(None, |kind| Normal(kind, a.min(b), a.max(b)), stretch)
                    })
                    .sum(),
            };
            stress.insert((a, a), c.stage(&format!("s{a}{a}"), normal));
        }
        for (a, b) in axis_pairs(self.axes) {
            let shear = Gradient::sum(&[self.gradient(c, a, b), self.gradient(c, b, a)]);
            let shear = c.stage(&format!("s{a}{b}"), self.add_response(None, |kind| Mu(kind, a, b), shear));
            stress.extend([((a, b), shear), ((b, a), shear)]);
        }
        let with_correction = |((a, b), plain): ((Axis, Axis), Stage)| {
            let corrected = self.correction(a, b).map(|k| c.stage(&format!("ks{a}{b}"), k * plain.here()));
            ((a, b), Stress { plain, corrected })
        };
        stress.into_iter().map(with_correction).collect()
    }

    /// At fourth order, the factor on the third difference in D_b u_a.
    fn correction(&self, a: Axis, b: Axis) -> Option<Value> {
        self.columns.contains(&Correction(a, b)).then(|| self.coefficient(Correction(a, b)))
    }

    /// stress + modulus strain + viscosity rate. The last term is left out if no material has loss.
    fn add_response(
        &self,
        stress: Option<Value>,
        modulus: impl Fn(Response) -> Coefficient,
        of: Gradient,
    ) -> Value {
        let terms = [(modulus(Elastic), of.strain), (modulus(Viscous), of.rate)];
        let present = terms.into_iter().filter(|(column, _)| self.columns.contains(column));
        stress.into_iter().chain(present.map(|(column, factor)| self.coefficient(column) * factor)).sum()
    }

    /// D_b u_a and D_b v_a. Since v is the latest change of u, the CPML's memory of D v is the latest change
    /// of its memory of D u, and needs no field of its own.
    fn gradient(&self, c: &mut ChainTracer, a: Axis, b: Axis) -> Gradient {
        let site = if a == b { Site::Centre } else { Site::LowFace };
        let [strain, rate] = [self.storage.displacement[&a], self.storage.velocity[&a]].map(|field| {
            let plain = difference(field, b, site);
            self.correction(a, b).map_or(plain, |k| plain + k * third_difference(field, b, site))
        });
        let Some(layers) = self.matched.get(&b) else { return Gradient { strain, rate } };
        let memory = layers.strain_memory[&a];
        let (before, after) = (memory.here(), self.remember(c, memory, strain, b, site));
        Gradient {
            strain: layers.region.select(strain + after, strain),
            rate: layers.region.select(rate + (after - before), rate),
        }
    }

    /// D_b s_ab, on the face normal to a: minus the transpose of D_b u_a.
    fn stress_gradient(
        &self,
        c: &mut ChainTracer,
        stress: &BTreeMap<(Axis, Axis), Stress>,
        a: Axis,
        b: Axis,
    ) -> Value {
        let site = if a == b { Site::LowFace } else { Site::Centre };
        let Stress { plain, corrected } = stress[&(a, b)];
        let plain = difference(plain, b, site);
        let plain = corrected.map_or(plain, |corrected| plain + third_difference(corrected, b, site));
        self.matched.get(&b).map_or(plain, |layers| {
            layers.region.select(plain + self.remember(c, layers.stress_memory[&a], plain, b, site), plain)
        })
    }

    /// psi <- b psi + a D
    fn remember(
        &self,
        c: &mut ChainTracer,
        memory: Field,
        difference: Value,
        axis: Axis,
        site: Site,
    ) -> Value {
        let [decay, gain] = [Profile::Decay, Profile::Gain].map(|column| self.profile(column, axis, site));
        c.update(memory, decay * memory.here() + gain * difference);
        memory.here()
    }

    /// What the sponges leave of a component along `a`.
    fn sponged(&self, value: Value, a: Axis) -> Value {
        self.sponges.iter().fold(value, |value, (&b, region)| {
            let site = if a == b { Site::LowFace } else { Site::Centre };
            region.select(self.profile(Profile::Survival, b, site) * value, value)
        })
    }

    /// dt f / density, for one component of a driven cell.
    fn kick(&self, column: usize) -> Value {
        let (Storage { channels, weights, signals, .. }, cell) = (&self.storage, self.driven.number());
        weights.at(cell, column)
            * signals.at(step() * self.size(Size::Channels) + channels.at(cell, column), 0)
    }

    fn record(&self, c: &mut ChainTracer, column: usize, velocity: Value) {
        if let Some(recorded) = self.recorded {
            let row =
                (step() & self.size(Size::RingMask)) * self.size(Size::RecordedCells) + recorded.number();
            c.scatter(self.storage.ring, column, recorded.region, row, velocity);
        }
    }

    fn coefficient(&self, wanted: Coefficient) -> Value {
        let column = self.columns.iter().take_while(|&&column| column != wanted).count();
        self.storage.coefficients.at(self.storage.medium.here(), column)
    }

    fn profile(&self, column: Profile, axis: Axis, site: Site) -> Value {
        self.storage.profiles[&axis].at(index(axis), column as usize + site as usize)
    }

    fn size(&self, size: Size) -> Value {
        self.storage.sizes.at(0, size as usize)
    }
}
