//! Takes the compiled passes out of a machine, to run them on buffers that the caller keeps.

use fieldsmith_compiler::{Dialect, Knob, Layout, Schedule};
use fieldsmith_kernel::{Chain, Field, Table};

use super::executable::Executable;
use super::{Machine, tuner};
use crate::error::Result;
use crate::{Buffer, Template};

/// Fewer cell updates than this take a CPU less time, a step to a pass, than longer passes take to compile.
const SHORT_CALL: usize = 1 << 24;

/// What a slot of a [`Template`] stands for.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    /// A word of a field as a pass finds it: 0, or 1 for the low word of a double-double.
    Before(Field, usize),
    /// The same as a pass leaves it.
    After(Field, usize),
    /// A table.
    Table(Table),
    /// The number of the pass's first step, as an `i32`.
    Counter,
}

/// A pass, and how many times it is run.
#[derive(Debug)]
pub struct Passes {
    /// Its launches.
    pub template: Template,
    /// The steps that it takes.
    pub steps: usize,
    /// How many times.
    pub count: usize,
}

impl Machine {
    /// Where the cells of a field lie in its buffers.
    pub fn layout(&self, field: Field) -> &Layout {
        &self.loaded.layouts[self.loaded.program[field].space]
    }

    /// The machine's own buffer for a part, if it has one.
    pub fn buffer(&self, part: Storage) -> Option<&Buffer> {
        let memory = &self.loaded.memory;
        let word_of = |field, word| {
            if word == 0 { Some(field) } else { self.words.as_ref()?.low_words.get(&field).copied() }
        };
        match part {
            Storage::Before(field, word) => word_of(field, word).map(|field| memory.version(field, 0)),
            Storage::After(field, word) => word_of(field, word).map(|field| memory.version(field, 1)),
            Storage::Table(table) => Some(&memory.tables[table.index()]),
            Storage::Counter => Some(&memory.counter),
        }
    }

    /// Tunes and compiles passes that add up to some steps of a chain, with a slot for each of the parts. A field that is
    /// only written has one buffer, which takes the last of its slots, so list those that come after a pass last.
    pub fn into_passes(self, chain: Chain, steps: usize, parts: &[Storage]) -> Result<Vec<Passes>> {
        let loaded = &self.loaded;
        let is_cpu = loaded.device.info().target.dialect == Dialect::C;
        let best = match steps.saturating_mul(loaded.grid(chain).cells()) {
            updates if steps == 1 || is_cpu && updates < SHORT_CALL => {
                Schedule::default().with(Knob::Steps, 1)
            }
            _ => tuner::choose(loaded, chain, &Schedule::default(), steps, self.options.tuning)?.0,
        };
        let longest = loaded.planner().complete(chain, &best)?.knob(Knob::Steps).unwrap_or(1);
        let slots: Vec<_> = parts.iter().map(|&part| self.buffer(part)).collect();
        let passes = |schedule: Schedule, steps: usize| -> Result<Option<Passes>> {
            if steps == 0 {
                return Ok(None);
            }
            // What takes the place of a schedule that does not build has one step a pass, which divides any number.
            let (_, pass) = loaded.first_that_builds(chain, &schedule)?;
            let phases = Executable::record(loaded, [&pass].into_iter(), false)?.phases.clone();
            let template = Template::of_launches(&loaded.device, phases, &slots);
            Ok(Some(Passes { template, steps: pass.plan().steps, count: steps / pass.plan().steps }))
        };
        let rest = steps % longest;
        let (whole, rest) = rayon::join(
            || passes(best, steps - rest),
            || passes(Schedule::default().with(Knob::Steps, rest.max(1)), rest),
        );
        Ok(whole?.into_iter().chain(rest?).collect())
    }
}
