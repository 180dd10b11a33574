//! A network on the device: a field for each kind of link, and one for the ground.

use fieldsmith_device::{DeviceError, Machine};
use fieldsmith_kernel::{Field, Offset, Sample, Tracer, Type, Value};

use super::Operator;
use crate::network::Network;

/// The fields that hold a network's conductances.
#[derive(Clone, Debug)]
pub struct LinkFields {
    ty: Type,
    /// Where each kind of link leads, and its conductance from each cell.
    pub links: Vec<(Offset, Field)>,
    /// The conductance from each cell to a potential of zero.
    pub ground: Field,
}

impl LinkFields {
    pub(crate) fn declare(t: &mut Tracer, name: &str, offsets: &[Offset], ty: Type) -> Self {
        let declare = |(link, &offset)| (offset, t.field_of(&format!("{name}_link_{link}"), ty.element()));
        let links = offsets.iter().enumerate().map(declare).collect();
        Self { ty, links, ground: t.field_of(&format!("{name}_ground"), ty.element()) }
    }

    pub(crate) fn number_type(&self) -> Type {
        self.ty
    }

    /// The offset and conductance of each link that touches the cell.
    fn touching(&self) -> impl Iterator<Item = (Offset, Value)> {
        self.links.iter().flat_map(|&(ahead, field)| {
            let behind = ahead.map(|distance| -distance);
            [(behind, field.at(behind)), (ahead, field.here())]
        })
    }

    /// A u, in differences: a diagonal minus neighbours would lose weak links beside strong ones.
    pub(crate) fn apply(&self, u: impl Sample) -> Value {
        let add = |total: Value, (offset, conductance): (Offset, Value)| {
            total + conductance * (u.here() - u.at(offset))
        };
        self.touching().fold(self.ground.here() * u.here(), add)
    }

    /// The diagonal without its negative terms. No eigenvalue of A exceeds twice this.
    pub(crate) fn positive_diagonal(&self) -> Value {
        self.touching()
            .map(|(_, conductance)| conductance)
            .chain([self.ground.here()])
            .map(|term| term.max(0.0))
            .sum()
    }

    pub(crate) fn load(
        &self,
        machine: &mut Machine,
        network: &impl Network,
        scale: f64,
    ) -> Result<(), DeviceError> {
        let rescale = |values: &mut [f64]| values.iter_mut().for_each(|value| *value *= scale);
        for (link, &(_, field)) in self.links.iter().enumerate() {
            machine.fill_field(field, |row, values| {
                network.conductances(link, row, values);
                rescale(values);
            })?;
        }
        machine.fill_field(self.ground, |row, values| {
            network.ground(row, values);
            rescale(values);
        })
    }
}

/// The operator of any network, in the trace's precision.
pub struct LinkOperator<N> {
    network: N,
    fields: LinkFields,
}

impl<N: Network> LinkOperator<N> {
    /// Declares its fields on the tracer's present grid, which must be the network's.
    pub fn trace(t: &mut Tracer, network: N) -> Self {
        let real = t.real();
        Self { fields: LinkFields::declare(t, "network", network.offsets(), real), network }
    }

    /// Its conductances, for chains that need currents.
    pub fn fields(&self) -> &LinkFields {
        &self.fields
    }
}

impl<N: Network> Operator for LinkOperator<N> {
    fn apply(&self, u: impl Sample) -> Value {
        self.fields.apply(u)
    }

    fn diagonal(&self) -> Value {
        self.fields.positive_diagonal()
    }

    fn load(&self, machine: &mut Machine) -> Result<(), DeviceError> {
        self.fields.load(machine, &self.network, 1.0)
    }
}
