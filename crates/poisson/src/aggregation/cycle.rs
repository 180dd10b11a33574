//! The cycle on the device, and its finest level.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Chain, ChainTracer, Element, Field, Sample, Stage, Tracer, Type, select};

use super::coarse::CoarseLevels;
use super::{Hierarchy, SWEEP};
use crate::network::Network;
use crate::solve::{Cycle, LinkFields};

/// Beyond this, rounding a correction to f32 disturbs the good conductors by more than it mends in the poor.
const WIDE_CONTRAST: f32 = 2e7;

/// One K-cycle of a [`Hierarchy`]. It computes in f32, unless the contrast needs f64 and the trace has it.
pub struct KCycle<N> {
    network: N,
    hierarchy: Hierarchy,
    links: LinkFields,
    aggregate: Field,
    residual: Field,
    correction: Field,
    coarse: CoarseLevels,
    chains: Vec<Chain>,
}

impl<N: Network> KCycle<N> {
    /// Declares the cycle of a network's hierarchy. The tracer's present grid must be the network's.
    pub fn trace(t: &mut Tracer, network: N, hierarchy: Hierarchy) -> Self {
        let ty = if hierarchy.levels[0].0.contrast > WIDE_CONTRAST { t.real() } else { Type::F32 };
        let links = LinkFields::declare(t, "scaled", network.offsets(), ty);
        let aggregate = t.field_of("aggregate", Element::I32);
        let [residual, smoothed, defect, correction] =
            ["residual", "smoothed", "defect", "correction"].map(|name| t.field_of(name, ty.element()));
        let coarse = CoarseLevels::trace(t, &hierarchy, defect, ty);

        let weight = |c: &mut ChainTracer| {
            let diagonal = links.positive_diagonal();
            c.stage("weight", select(diagonal.ge(f64::from(f32::MIN_POSITIVE)), 1.0 / diagonal, 0.0))
        };
        let jacobi = |guess: Stage, weight: Stage, factor: f64| {
            guess.here() + factor * weight.here() * (residual.here() - links.apply(guess))
        };
        let descend = t.chain("descend", |c| {
            let weight = weight(c);
            let first = c.stage("first", SWEEP[0] * weight.here() * residual.here());
            c.update(smoothed, jacobi(first, weight, SWEEP[1]));
            c.update(defect, residual.here() - links.apply(smoothed));
        });
        let ascend = t.chain("ascend", |c| {
            let weight = weight(c);
            let corrected =
                c.stage("corrected", smoothed.here() + coarse.solution().gather(aggregate.here()));
            let first = c.stage("first", jacobi(corrected, weight, SWEEP[1]));
            c.update(correction, jacobi(first, weight, SWEEP[0]));
        });
        let chains = [&[descend], coarse.chains(), &[ascend]].concat();
        Self { network, hierarchy, links, aggregate, residual, correction, coarse, chains }
    }
}

impl<N: Network> Cycle for KCycle<N> {
    fn residual(&self) -> Field {
        self.residual
    }

    fn correction(&self) -> Field {
        self.correction
    }

    fn chains(&self) -> &[Chain] {
        &self.chains
    }

    fn number_type(&self) -> Type {
        self.links.number_type()
    }

    fn load(&self, machine: &mut Machine) -> Result<(), DeviceError> {
        self.links.load(machine, &self.network, self.hierarchy.scale)?;
        let ([width, height, _], of_cell) =
            (self.network.grid().extents(), &self.hierarchy.levels[0].0.of_node);
        machine.fill_field(self.aggregate, |[y, z], row: &mut [i32]| {
            let aggregates = &of_cell[(z * height + y) * width..];
            row.iter_mut().zip(aggregates).for_each(|(cell, &aggregate)| *cell = aggregate as i32);
        })?;
        self.coarse.load(machine, &self.hierarchy)
    }
}
