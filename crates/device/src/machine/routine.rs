//! A routine's chains, compiled and recorded as one replay.

use std::collections::{BTreeSet, HashMap};

use fieldsmith_compiler::{Knob, Schedule};
use fieldsmith_kernel::{Chain, Field, Routine};
use rayon::prelude::*;

use super::executable::Executable;
use super::{EngineOptions, Loaded, Tuning, tuner};
use crate::Replay;
use crate::error::Result;

pub(super) struct RoutineRunner {
    /// Each chain of a large grid, and each stretch of chains of small ones.
    parts: Vec<Executable>,
    order: Vec<usize>,
    /// The fields that it uses, and a recording for each state of their buffers that it has met.
    fields: BTreeSet<Field>,
    replays: HashMap<Vec<usize>, Replay>,
}

impl RoutineRunner {
    pub fn new(
        loaded: &Loaded,
        routine: Routine,
        expected_runs: usize,
        options: &EngineOptions,
    ) -> Result<Self> {
        let (definition, planner) = (&loaded.program[routine], loaded.planner());
        let is_resident = |chain: Chain| match options.schedule {
            Some(Schedule::Direct) => false,
            Some(Schedule::Resident) => true,
            _ => planner.is_small(chain),
        };
        let mut stretches: Vec<&[Chain]> = Vec::new();
        let mut order = Vec::new();
        for stretch in definition.chains.chunk_by(|&one, &next| is_resident(one) && is_resident(next)) {
            for stretch in fitting(loaded, stretch) {
                order.push(stretches.iter().position(|&known| known == stretch).unwrap_or_else(|| {
                    stretches.push(stretch);
                    stretches.len() - 1
                }));
            }
        }

        let asked = match &options.schedule {
            Some(Schedule::Direct) => Schedule::Direct,
            other => other.clone().unwrap_or_default().with(Knob::Steps, 1),
        };
        let build = |stretch: &&[Chain]| match **stretch {
            [chain] if !is_resident(chain) && options.schedule.is_some() => {
                Executable::new(loaded, chain, &asked)
            }
            [chain] if !is_resident(chain) => Ok(loaded.first_that_builds(chain, &asked)?.1),
            _ => Executable::of(loaded, planner.plan_resident(&definition.name, stretch)?),
        };
        let mut parts: Vec<_> = stretches.par_iter().with_max_len(1).map(build).collect::<Result<_>>()?;
        // Trials run one at a time, so that they do not disturb each other.
        let is_tuned =
            options.tuning == Tuning::Full || (options.tuning == Tuning::Auto && options.schedule.is_none());
        for (part, &stretch) in parts.iter_mut().zip(&stretches).filter(|_| is_tuned) {
            let (&[chain], Schedule::Streamed(_)) = (stretch, &part.plan().schedule) else { continue };
            let runs = expected_runs * definition.chains.iter().filter(|&&other| other == chain).count();
            if let Ok((tuned, _)) = tuner::choose(loaded, chain, &asked, runs, options.tuning)
                && tuned != asked
            {
                *part = loaded.first_that_builds(chain, &tuned)?.1;
            }
        }
        if let Some(folder) = &options.source_folder {
            parts.iter().try_for_each(|part| part.write_sources(loaded, folder))?;
        }
        let fields = definition.chains.iter().flat_map(|&chain| {
            let chain = &loaded.program[chain];
            chain.inputs().chain(chain.updates.iter().map(|&(field, _)| field))
        });
        Ok(Self { parts, order, fields: fields.collect(), replays: HashMap::new() })
    }

    pub fn parts(&self) -> impl Iterator<Item = &Executable> {
        self.order.iter().map(|&part| &self.parts[part])
    }

    pub fn run(&mut self, loaded: &mut Loaded) -> Result<()> {
        let key: Vec<usize> = self.fields.iter().map(|field| loaded.memory.current[field.index()]).collect();
        if !self.replays.contains_key(&key) {
            let replay = Executable::record(loaded, self.parts(), true)?;
            self.replays.insert(key.clone(), replay);
        }
        loaded.device.replay(&self.replays[&key])?;
        self.parts().for_each(|part| loaded.memory.swap(&part.plan().swapped));
        Ok(())
    }
}

/// Halves a stretch until each piece is one chain, or has few enough arrays for one kernel.
fn fitting<'a>(loaded: &Loaded, stretch: &'a [Chain]) -> Vec<&'a [Chain]> {
    if stretch.len() == 1 || loaded.planner().plan_resident("trial", stretch).is_ok() {
        return vec![stretch];
    }
    let (first, second) = stretch.split_at(stretch.len() / 2);
    [fitting(loaded, first), fitting(loaded, second)].concat()
}
