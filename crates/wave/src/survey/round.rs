//! The shots that are under way together: a batch on each rank, or one shot in slabs. All are at the same step.

use std::ops::Range;

use fieldsmith_device::Ranks;
use fieldsmith_study::Error;

use crate::simulation::Simulation;
use crate::transducers::Traces;

/// Every method is collective.
pub struct Round<'a> {
    pub ranks: &'a Ranks,
    pub shots: &'a [usize],
    /// None on a rank for which no shot is left. Rank 0 always has one.
    pub simulation: Option<Simulation>,
    pub step: usize,
}

/// Which of so many shots a rank runs, unless they are in slabs.
pub fn share_of(shots: usize, rank: usize, ranks: usize) -> Range<usize> {
    let each = shots.div_ceil(ranks);
    (rank * each).min(shots)..((rank + 1) * each).min(shots)
}

impl Round<'_> {
    /// Takes as many steps as last about so many seconds, but none beyond `end`. Returns how many.
    pub fn take_chunk(&mut self, end: usize, seconds: f64) -> Result<usize, Error> {
        let proposed = self.simulation.as_ref().map_or(usize::MAX, |own| own.chunk_for(seconds));
        let count = self.ranks.reduce(proposed.min(end - self.step), usize::min)?;
        self.simulation.as_mut().map_or(Ok(()), |own| own.take_chunk(count))?;
        self.step += count;
        Ok(count)
    }

    /// On rank 0, `keep` gets the numbers and the traces of each rank's shots in turn.
    pub fn finish(
        self,
        mut keep: impl FnMut(&[usize], Vec<Traces>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { ranks, shots, simulation: Some(simulation), .. } = self else { return Ok(()) };
        if !ranks.is_first() {
            if simulation.slabs.is_none() {
                let own = simulation.into_shots();
                let columns = own.iter().flat_map(|shot| &shot.columns);
                let samples = Vec::from_iter(columns.flat_map(|trace| trace.values.iter().copied()));
                ranks.relay([ranks.rank(), 0], || Ok::<_, Error>(samples))?;
            }
            return Ok(());
        }
        let own = simulation.into_shots();
        // All shots have the same receivers and times.
        let pattern = (own.len() < shots.len()).then(|| own[0].clone());
        keep(&shots[..own.len()], own)?;
        let Some(pattern) = pattern else { return Ok(()) };
        for rank in 1..ranks.count() {
            let shots = &shots[share_of(shots.len(), rank, ranks.count())];
            if shots.is_empty() {
                break;
            }
            let samples: Option<Vec<f64>> = ranks.relay([rank, 0], || Ok::<_, Error>(Vec::new()))?;
            let mut traces = vec![pattern.clone(); shots.len()];
            let places =
                traces.iter_mut().flat_map(|shot| &mut shot.columns).flat_map(|trace| &mut trace.values);
            places.zip(samples.unwrap_or_default()).for_each(|(place, sample)| *place = sample);
            keep(shots, traces)?;
        }
        Ok(())
    }
}
