//! One shot's grid, shared among the ranks.

use std::ops::Range;

use fieldsmith_device::{Decomposition, DeviceError, Machine};
use fieldsmith_kernel::Table;

use crate::model::Model;

pub struct Slabs {
    pub decomposition: Decomposition,
    /// For each rank, the numbers of the recorded cells that it owns.
    recorded: Vec<Vec<usize>>,
}

impl Slabs {
    pub fn new(model: &Model, decomposition: &Decomposition) -> Self {
        let mut recorded = vec![Vec::new(); decomposition.ranks().count()];
        for (number, &[.., z]) in model.recording.cells.iter().enumerate() {
            recorded[decomposition.owner(z)].push(number);
        }
        Self { decomposition: decomposition.clone(), recorded }
    }

    /// Collective: on rank 0, the ring with some steps of every rank. Single velocities travel and no partial sums,
    /// so a receiver that lies across a border adds its terms in the usual order.
    pub fn gather_ring(
        &self,
        model: &Model,
        machine: &Machine,
        table: Table,
        steps: Range<usize>,
    ) -> Result<Option<Vec<f64>>, DeviceError> {
        let (ranks, recording, axes) =
            (self.decomposition.ranks(), &model.recording, model.mesh.axes().len());
        let entries = |rank: usize| {
            let rows = steps.clone().map(|step| step % recording.ring_steps * recording.cells.len());
            let rows = rows.flat_map(move |first| self.recorded[rank].iter().map(move |cell| first + cell));
            rows.flat_map(move |row| row * axes..(row + 1) * axes)
        };
        let is_needed = ranks.is_first() || !self.recorded[ranks.rank()].is_empty();
        let mut ring: Vec<f64> = if is_needed { machine.read_table(table)? } else { Vec::new() };
        let own = Vec::from_iter(entries(ranks.rank()).map(|entry| ring[entry]));
        for (rank, velocities) in ranks.gather(&own)?.into_iter().enumerate() {
            entries(rank).zip(velocities).for_each(|(entry, velocity)| ring[entry] = velocity);
        }
        Ok(ranks.is_first().then_some(ring))
    }
}
