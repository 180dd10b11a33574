//! The resident schedule: chains of small grids, one after another, as a single launch.

use std::collections::{BTreeSet, HashMap};

use fieldsmith_kernel::Chain;

use crate::launch::{Array, Plan};
use crate::pass::{Pass, Slot};
use crate::plan::{Planner, aftermath};
use crate::print::{Resident, pointwise};
use crate::schedule::{Schedule, ScheduleError};
use crate::target::Dialect;

/// Up to here a GPU's workgroup passes over a grid in less time than a launch takes.
const RESIDENT_CELLS: usize = 2048;

impl Planner<'_> {
    /// Whether a routine should run a chain in a resident kernel. A CPU calls kernels for next to nothing.
    pub fn is_small(&self, chain: Chain) -> bool {
        self.target.dialect != Dialect::C && self.context(chain).layout.grid.cells() <= RESIDENT_CELLS
    }

    /// One launch that runs each of some chains once.
    pub fn plan_resident(&self, name: &str, chains: &[Chain]) -> Result<Plan, ScheduleError> {
        let mut plan = Plan::new(Schedule::Resident, 1);
        let (mut resident, mut flipped) = (Resident::default(), BTreeSet::new());
        let (mut work, mut temporaries) = (HashMap::new(), HashMap::new());
        for &chain in chains {
            let context = self.context(chain);
            let all_items = work.entry(chain).or_insert_with(|| {
                let (mut own, mut all_items) = (Vec::new(), Vec::new());
                for pass in Pass::fuse(self.program, chain, 1).cut() {
                    all_items.push(pointwise(context, &pass));
                    all_items.extend(aftermath(context, &pass, &mut own).into_iter().flatten());
                }
                for (array, element, size) in own {
                    let shared = Array::Cells(Slot::Scratch(plan.temporaries.len()));
                    temporaries.insert((chain, array), shared);
                    plan.temporaries.push((shared, element, size));
                }
                all_items
            });
            for items in all_items {
                resident.push(items, |array| match array {
                    Array::Cells(Slot::Current(field)) if flipped.contains(&field) => {
                        Array::Cells(Slot::Next(field))
                    }
                    Array::Cells(Slot::Next(field)) if flipped.contains(&field) => {
                        Array::Cells(Slot::Current(field))
                    }
                    _ => temporaries.get(&(chain, array)).copied().unwrap_or(array),
                });
            }
            for &(field, _) in &self.program[chain].updates {
                if !flipped.remove(&field) {
                    flipped.insert(field);
                }
            }
        }
        if let Some(&first) = chains.first() {
            plan.phases.push(vec![resident.print(self.context(first), &format!("{name}_resident"))?]);
        }
        plan.swapped = flipped.into_iter().collect();
        Ok(plan)
    }
}
