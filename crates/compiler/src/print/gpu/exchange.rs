//! Values that a thread needs from its neighbours: warp shuffles along x where CUDA has them, and local
//! memory otherwise.
//!
//! A *phase* publishes values, passes a barrier and reads. Phases alternate between two pools, so one barrier
//! each is enough: a pool is written again only after the barrier of the next phase.

use std::collections::{BTreeSet, HashMap};

use fieldsmith_kernel::Type;

use crate::print::writer::{Writer, emit};
use crate::print::{Sweep, shifted};
use crate::schedule::ScheduleError;
use crate::target::Dialect;

const WARP: usize = 32;
/// The need of a value that is read in every plane.
pub(super) const ALWAYS: &str = "1";

struct Phase {
    /// The line before which its barrier stands.
    position: usize,
    published: Vec<Published>,
}

struct Published {
    value: String,
    ty: Type,
    /// It is read in the planes where one of these holds.
    needs: BTreeSet<String>,
}

pub(super) struct Exchange {
    dialect: Dialect,
    threads: [usize; 2],
    /// The type of the pools: the widest that could be published.
    word: Type,
    /// Words on each side of a pool, for threads at the tile's rim, whose results are discarded.
    guard: usize,
    /// The most values that a phase can publish.
    capacity: usize,
    phases: Vec<Phase>,
    /// The line after which a value of the current plane exists. Older values exist from the start.
    computed: HashMap<String, usize>,
    /// The phase and slot that answer each request.
    received: HashMap<(String, [i32; 2]), [usize; 2]>,
}

impl Exchange {
    pub fn new(sweep: Sweep<'_>) -> Self {
        let Sweep { pass, windows, shape, context } = sweep;
        let (mut word, mut guard) = (Type::F32, 0);
        for (stage, [dx, dy, _]) in windows.computed.iter().flat_map(|&stage| pass.reads(stage)) {
            let [across, down] = [(dx, 0), (dy, 1)]
                .map(|(cells, axis)| (cells.unsigned_abs() as usize).div_ceil(shape.block[axis]));
            guard = guard.max(across + down * shape.threads[0]);
            if (dx, dy) != (0, 0) && pass.stages[stage].ty().bytes() > word.bytes() {
                word = pass.stages[stage].ty();
            }
        }
        let words = (context.target.local_bytes / word.bytes()).saturating_sub(4 * guard);
        Self {
            dialect: context.target.dialect,
            threads: shape.threads,
            word,
            guard,
            capacity: words / 2 / shape.workgroup(),
            phases: Vec::new(),
            computed: HashMap::new(),
            received: HashMap::new(),
        }
    }

    pub fn note_computed(&mut self, variable: String, position: usize) {
        self.computed.insert(variable, position);
    }

    /// An expression for `value` as another thread has it. The same request gives the same text, which is
    /// valid only at `position`: the caller names it there. It holds in the planes where `need`, which all threads
    /// must agree on, is true.
    pub fn receive(
        &mut self,
        value: &str,
        ty: Type,
        [dx, dy]: [i32; 2],
        position: usize,
        need: &str,
    ) -> String {
        let [across, down] = self.threads;
        if self.dialect == Dialect::Cuda
            && dy == 0
            && WARP.is_multiple_of(across)
            && (across * down).is_multiple_of(WARP)
        {
            return format!("__shfl_{}_sync(~0u, {value}, {})", if dx < 0 { "up" } else { "down" }, dx.abs());
        }
        let request = (value.to_owned(), [dx, dy]);
        if !self.received.contains_key(&request) {
            let slot = self.publish(value, ty, position);
            self.received.insert(request.clone(), [self.phases.len() - 1, slot]);
        }
        let [phase, slot] = self.received[&request];
        self.phases[phase].published[slot].needs.insert(need.to_owned());
        self.entry(phase, slot, ty, dx + dy * across as i32)
    }

    /// The slot of a value in the last phase, which is a new one if the value comes too late or finds no room.
    fn publish(&mut self, value: &str, ty: Type, position: usize) -> usize {
        let published = Published { value: value.into(), ty, needs: BTreeSet::new() };
        if let Some(phase) = self.phases.last_mut() {
            if let Some(slot) = phase.published.iter().position(|known| known.value == value) {
                return slot;
            }
            if self.computed.get(value).is_none_or(|&line| line <= phase.position)
                && phase.published.len() < self.capacity
            {
                phase.published.push(published);
                return phase.published.len() - 1;
            }
        }
        self.phases.push(Phase { position, published: vec![published] });
        0
    }

    fn local(&self) -> &'static str {
        if self.dialect == Dialect::OpenCl { "__local " } else { "" }
    }

    fn entry(&self, phase: usize, slot: usize, ty: Type, threads_away: i32) -> String {
        let start = (slot * self.threads[0] * self.threads[1]) as i32;
        if ty == self.word {
            return format!("pool{phase}[{}]", shifted("thread", start + threads_away));
        }
        let (local, ty) = (self.local(), self.dialect.value_type(ty));
        format!("(({local}{ty}*)(pool{phase} + {start}))[{}]", shifted("thread", threads_away))
    }

    /// Declares the pools, and puts each phase's writes and barrier into the body.
    pub fn print(&self, declarations: &mut Writer, body: &mut Writer) -> Result<(), ScheduleError> {
        let Some(slots) = self.phases.iter().map(|phase| phase.published.len()).max() else {
            return Ok(());
        };
        if slots > self.capacity {
            return Err(ScheduleError("the workgroup is too large for the device's local memory".into()));
        }
        let (pool, word) =
            (slots * self.threads[0] * self.threads[1] + 2 * self.guard, self.dialect.value_type(self.word));
        let (space, barrier) = match self.dialect {
            Dialect::Cuda => ("__shared__", "__syncthreads();"),
            _ => ("__local", "barrier(CLK_LOCAL_MEM_FENCE);"),
        };
        emit!(declarations, "{space} {word} pools[2 * {pool}];\nint turn = 0;");
        for (index, phase) in self.phases.iter().enumerate().rev() {
            let mut out = Writer::default();
            emit!(
                out,
                "{}{word}* const pool{index} = pools + {} + (turn ^= {pool});",
                self.local(),
                self.guard
            );
            for (slot, Published { value, ty, needs }) in phase.published.iter().enumerate() {
                let when = Vec::from_iter(needs.iter().map(String::as_str)).join(" || ");
                let when = if needs.contains(ALWAYS) { String::new() } else { format!("if ({when}) ") };
                emit!(out, "{when}{} = {value};", self.entry(index, slot, *ty, 0));
            }
            out.push(barrier);
            body.insert(phase.position, out);
        }
        Ok(())
    }
}
