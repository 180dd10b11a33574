//! Saving and restoring what a chain changes.

use std::ops::Range;

use fieldsmith_kernel::{Chain, Field};

use super::Machine;
use crate::error::{DeviceError, Result};

impl Machine {
    /// The fields that a chain changes, with the low words of those in double-double.
    pub fn changed_fields(&self, chain: Chain) -> Vec<Field> {
        self.loaded.program[chain].updates.iter().map(|&(field, _)| field).collect()
    }

    /// For each of some planes, the bytes of the cells that a field stores there, as `[y, x]`. They do not depend on the
    /// device's layout or on the number of ranks. It waits for the steps that are queued.
    pub fn save_planes(&self, field: Field, planes: Range<usize>) -> Result<Vec<Vec<u8>>> {
        self.loaded.save_planes(field, self.checked_planes(field, planes)?)
    }

    /// Puts back what [`Machine::save_planes`] gave of a field that a chain changes, from plane `first` on.
    /// [`Machine::resume`] must follow.
    pub fn restore_planes(&mut self, field: Field, first: usize, planes: &[Vec<u8>]) -> Result<()> {
        let program = &self.loaded.program;
        if program.chains().all(|chain| program[chain].update_of(field).is_none()) {
            return Err(DeviceError::Invalid(format!("no chain changes field `{}`", program[field].name)));
        }
        self.loaded.restore_planes(
            field,
            self.checked_planes(field, first..first + planes.len())?.start,
            planes,
        )
    }

    /// Collective: goes on as if a chain had run so many times, once each rank has restored its own planes.
    pub fn resume(&mut self, chain: Chain, steps: usize) -> Result<()> {
        self.steps_taken[chain.index()] = steps;
        self.loaded.read_ahead.forget();
        self.share
            .as_ref()
            .map_or(Ok(()), |share| share.borders.exchange(&self.loaded, &self.changed_fields(chain)))
    }

    fn checked_planes(&self, field: Field, planes: Range<usize>) -> Result<Range<usize>> {
        let held = self.held_planes(field, planes.clone())?;
        if held.is_empty() || held.end > self.loaded.program.grid_of(field).extents()[2] {
            return Err(DeviceError::Invalid(format!("the grid has no planes {planes:?}")));
        }
        Ok(held)
    }
}
