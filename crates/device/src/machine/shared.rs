//! A machine that holds one rank's slab of the grid.

use std::ops::Range;

use fieldsmith_compiler::{Knob, Schedule};
use fieldsmith_kernel::{Chain, Field, Program};

use super::borders::Borders;
use super::{Decomposition, EngineOptions, Loaded, Machine};
use crate::Device;
use crate::error::{DeviceError, Result};

pub(super) struct Share {
    pub borders: Borders,
    /// For each plane that is held, its position in the whole grid.
    pub positions: Vec<usize>,
    /// The first plane that is no ghost.
    first_owned: usize,
    /// The cells of the whole grid.
    pub cells: usize,
}

impl Share {
    /// Collective. All ranks must take the same steps between exchanges; the other knobs are each one's own.
    pub fn agree_on_steps(&self, loaded: &Loaded, chain: Chain, schedule: &Schedule) -> Result<Schedule> {
        let steps = loaded.planner().complete(chain, schedule)?.knob(Knob::Steps).unwrap_or(1);
        let steps = self.borders.ranks.reduce(steps, usize::min)?;
        Ok(if matches!(schedule, Schedule::Streamed(_)) {
            schedule.with(Knob::Steps, steps)
        } else {
            schedule.clone()
        })
    }
}

impl Machine {
    /// Loads this rank's slab of a program. Its own planes get the bits that they would have in the whole grid.
    ///
    /// - Preparing and running a chain are collective.
    /// - Positions are those of the whole grid. A rank fills and reads its own planes and their ghosts.
    /// - Each rank has whole tables and further grids of its own. Scatters and reductions take in only its own planes.
    /// - A program with coarser grids or routines, or that gathers from its first grid, is refused.
    pub fn decomposed(
        device: &Device,
        program: &Program,
        options: &EngineOptions,
        decomposition: &Decomposition,
    ) -> Result<Self> {
        let slab = decomposition.slab(program)?;
        let mut machine = Self::load(device, slab.program.clone(), Some((&slab, decomposition)), options)?;
        machine.write_table(slab.planes, &slab.plane_entries())?;
        let borders = Borders::new(&machine.loaded, &slab, decomposition)?;
        let (first_owned, cells) = (slab.owned.start, program.grid().cells());
        machine.share = Some(Share { borders, positions: slab.positions, first_owned, cells });
        Ok(machine)
    }

    /// The bytes that this rank sends its neighbours after each pass of a chain.
    pub fn halo_bytes(&self, chain: Chain) -> usize {
        self.share.as_ref().map_or(0, |share| share.borders.bytes_sent(&self.changed_fields(chain)))
    }

    /// Where some planes of the whole grid lie in the one that is loaded.
    pub(super) fn held_planes(&self, field: Field, planes: Range<usize>) -> Result<Range<usize>> {
        let Some(Share { positions, first_owned, .. }) =
            self.share.as_ref().filter(|_| self.loaded.is_on_grid(field))
        else {
            return Ok(planes);
        };
        // Most often they are its own. On a periodic axis, ghosts may repeat those.
        let likely = (planes.start + first_owned).checked_sub(positions[*first_owned]);
        let holds = |&first: &usize| {
            positions
                .get(first..first + planes.len())
                .is_some_and(|held| held.iter().copied().eq(planes.clone()))
        };
        let first = likely.into_iter().chain(0..positions.len()).find(holds);
        first
            .map(|first| first..first + planes.len())
            .ok_or_else(|| DeviceError::Invalid(format!("planes {planes:?} are not held by this rank")))
    }
}
