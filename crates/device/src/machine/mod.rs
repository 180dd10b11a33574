//! A program loaded on a device: its memory, the plans of its chains, and the tuner that chooses them.

mod borders;
mod decomposition;
mod executable;
mod memory;
mod options;
pub mod passes;
mod planes;
mod routine;
mod shared;
mod state;
mod transfer;
mod tuner;
mod words;

use std::collections::HashMap;
use std::time::Instant;

use fieldsmith_compiler::{Census, Dialect, Knob, Layouts, Planner, Schedule};
use fieldsmith_kernel::double::Split;
use fieldsmith_kernel::{Chain, Field, Grid, Number, Program, Routine, Slab, Table, Type};

pub use decomposition::Decomposition;
pub use options::{EngineOptions, Tuning};

use crate::error::{DeviceError, Result};
use crate::{Device, KernelUsage};
use executable::{Executable, Upcoming};
use memory::Memory;
use routine::RoutineRunner;
use shared::Share;
use transfer::ReadAhead;
use words::Words;

/// A CPU takes seconds to compile several steps a pass. Runs of fewer cell updates than the first of these would not
/// repay that, and those of fewer than the second begin without waiting for it.
const SHORT_RUN: f64 = 1e9;
const MODEST_RUN: f64 = 2e10;

/// Runs the chains of a program. It computes the same bits as [`fieldsmith_kernel::Interpreter`], whose
/// methods it mirrors.
pub struct Machine {
    loaded: Loaded,
    words: Option<Words>,
    /// None if it holds the whole grid.
    share: Option<Share>,
    options: EngineOptions,
    runners: HashMap<Chain, Runner>,
    routines: HashMap<Routine, RoutineRunner>,
    steps_taken: Vec<usize>,
}

/// Everything that plans are made for and bound to.
struct Loaded {
    device: Device,
    program: Program,
    layouts: Layouts,
    census: Census,
    memory: Memory,
    read_ahead: ReadAhead,
    /// Ranks begin with different kernels of a plan, and then find each other's in the cache.
    first_to_compile: usize,
}

/// How one chain is run.
struct Runner {
    /// What was asked for or tuned, with its open knobs.
    schedule: Schedule,
    /// None after an index field has changed, until the next run.
    main: Option<Executable>,
    /// For steps that do not fill a pass.
    single: Option<Executable>,
    /// What replaces `main` when it has compiled.
    upcoming: Option<Upcoming>,
}

/// What [`Machine::prepare`] chose, and what that took.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// The schedule, with every knob.
    pub schedule: Schedule,
    /// Runs are fastest when they take a multiple of this many steps.
    pub steps_per_pass: usize,
    /// Time spent planning and compiling, the tuner's aside.
    pub compile_seconds: f64,
    /// Bytes that the schedule must move for each cell and step, counting halos and whole memory transactions.
    pub bytes_per_update: f64,
    /// Floating-point operations for each cell and step, away from regions and without halos.
    pub operations_per_update: f64,
    /// The name and workgroups of each kernel of a pass, and what it takes of a GPU.
    pub kernels: Vec<(String, usize, Option<KernelUsage>)>,
}

/// One plan of a routine.
#[derive(Clone, Debug)]
pub struct Part {
    /// The schedule, with every knob.
    pub schedule: Schedule,
    /// The bytes that its tiles move; none are counted for maps and resident kernels.
    pub traffic_bytes: u64,
    /// As in [`Prepared::kernels`].
    pub kernels: Vec<(String, usize, Option<KernelUsage>)>,
}

impl Machine {
    /// The bytes that a program would take on a device under a streamed schedule. Nothing is allocated.
    pub fn memory_needed(device: &Device, program: &Program) -> u64 {
        let split = Split::of(program);
        let program = split.as_ref().map_or(program, |split| &split.program);
        memory::bytes_needed(program, &Layouts::new(program, &device.info().target))
    }

    /// Loads a program, with all fields and tables zero.
    pub fn new(device: &Device, program: Program, options: &EngineOptions) -> Result<Self> {
        Self::load(device, program, None, options)
    }

    fn load(
        device: &Device,
        program: Program,
        part: Option<(&Slab, &Decomposition)>,
        options: &EngineOptions,
    ) -> Result<Self> {
        let (program, words) = match Split::of(&program) {
            Some(Split { program: split, low_words }) => (split, Some(Words { program, low_words })),
            None => (program, None),
        };
        let mut nodes = program.chains().flat_map(|chain| program[chain].graph.nodes());
        if !device.info().has_f64 && nodes.any(|(_, node)| node.ty == Type::F64) {
            let name = &device.info().name;
            return Err(DeviceError::Unavailable(format!(
                "{name} has no double precision; use f32 or another device"
            )));
        }
        drop(nodes);
        let target = &device.info().target;
        let (layouts, renumbered) = match part {
            Some((slab, decomposition)) => {
                (decomposition.layouts(&program, &slab.owned, target), &slab.numbers)
            }
            None => (Layouts::new(&program, target), &HashMap::new()),
        };
        let (needed, available) = (memory::bytes_needed(&program, &layouts), device.free_memory());
        if needed > available {
            return Err(DeviceError::OutOfMemory { needed, available });
        }
        let census = Census::new(&program, &layouts);
        let memory = Memory::new(device, &program, &layouts, &census, renumbered)?;
        let steps_taken = vec![0; program.chains().len()];
        let loaded = Loaded {
            device: device.clone(),
            program,
            layouts,
            census,
            memory,
            read_ahead: ReadAhead::default(),
            first_to_compile: part.map_or(0, |(_, decomposition)| decomposition.ranks.rank()),
        };
        Ok(Self {
            loaded,
            words,
            share: None,
            options: options.clone(),
            runners: HashMap::new(),
            routines: HashMap::new(),
            steps_taken,
        })
    }

    /// The program.
    pub fn program(&self) -> &Program {
        self.words.as_ref().map_or(&self.loaded.program, |words| &words.program)
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.loaded.device
    }

    /// The bytes held on the device for fields, regions and tables.
    pub fn memory_used(&self) -> u64 {
        self.loaded.memory.bytes()
    }

    /// Sets a field. `fill` gets each `[y, z]` and a row of zeros to overwrite. It is called from several
    /// threads, and again for the periodic images of a row, so it must depend on nothing but its arguments.
    pub fn fill_field<T: Number>(
        &mut self,
        field: Field,
        fill: impl Fn([usize; 2], &mut [T]) + Sync,
    ) -> Result<()> {
        let share = self.share.as_ref().filter(|_| self.loaded.is_on_grid(field));
        let fill =
            |[y, z]: [usize; 2], row: &mut [T]| fill([y, share.map_or(z, |share| share.positions[z])], row);
        if let Some(words) = self.words.as_ref().filter(|words| words.splits_field(field)) {
            return words.fill_field(&self.loaded, field, fill);
        }
        if let Some(runs) = self.loaded.fill_field(field, fill)? {
            self.loaded.census.set_index(field, runs);
            self.runners
                .values_mut()
                .for_each(|runner| (runner.main, runner.single, runner.upcoming) = (None, None, None));
            self.routines.clear();
        }
        Ok(())
    }

    /// The cells of a field at one z, as `[y, x]`. It waits for the steps that are queued.
    pub fn read_plane<T: Number>(&self, field: Field, z: usize) -> Result<Vec<T>> {
        let z = self.held_planes(field, z..z + 1)?.start;
        match &self.words {
            Some(words) if words.splits_field(field) => words.read_plane(&self.loaded, field, z),
            _ => self.loaded.read_plane(field, z),
        }
    }

    /// Sets the first rows of a table, given as `[row, column]`.
    pub fn write_table<T: Number>(&mut self, table: Table, entries: &[T]) -> Result<()> {
        match &self.words {
            Some(words) if words.splits_table(table) => words.write_table(&self.loaded, table, entries),
            _ => self.loaded.write_table(table, entries),
        }
    }

    /// A whole table, as `[row, column]`. It waits for the steps that are queued.
    pub fn read_table<T: Number>(&self, table: Table) -> Result<Vec<T>> {
        match &self.words {
            Some(words) if words.splits_table(table) => words.read_table(&self.loaded, table),
            _ => self.loaded.read_table(table),
        }
    }

    /// Chooses and compiles a chain's schedule for a run of about `expected_steps`. The tuner times candidates
    /// on the fields as they are, so fill them first; it changes neither fields nor tables.
    /// A chain that is run without this gets the default schedule.
    pub fn prepare(&mut self, chain: Chain, expected_steps: usize) -> Result<Prepared> {
        self.prepare_with(chain, expected_steps, &self.options.clone())
    }

    /// [`Machine::prepare`] under other options than the machine's.
    pub fn prepare_with(
        &mut self,
        chain: Chain,
        expected_steps: usize,
        options: &EngineOptions,
    ) -> Result<Prepared> {
        // Its scratch fields may be needed for the new one.
        self.runners.remove(&chain);
        let started = Instant::now();
        let share = self.share.as_ref().filter(|_| self.loaded.program[chain].space.index() == 0);
        let updates =
            expected_steps as f64 * share.map_or(self.loaded.grid(chain).cells(), |share| share.cells) as f64;
        // Ranks could not change over at the same step.
        let is_hasty = self.device().info().target.dialect == Dialect::C
            && (options.tuning, &options.schedule, &options.source_folder) == (Tuning::Auto, &None, &None)
            && updates < if share.is_some() { SHORT_RUN } else { MODEST_RUN };
        let agreed = |schedule: &Schedule| match share {
            Some(share) => share.agree_on_steps(&self.loaded, chain, schedule),
            None => Ok(schedule.clone()),
        };
        let (schedule, tune_seconds) = match &options.schedule {
            None if is_hasty => (Schedule::default().with(Knob::Steps, 1), 0.0),
            Some(forced) if options.tuning != Tuning::Full || !matches!(forced, Schedule::Streamed(_)) => {
                (agreed(forced)?, 0.0)
            }
            fixed => {
                let fixed = agreed(&fixed.clone().unwrap_or_default())?;
                tuner::choose(&self.loaded, chain, &fixed, expected_steps, options.tuning)?
            }
        };
        let steps_per_pass = self.loaded.planner().complete(chain, &schedule)?.knob(Knob::Steps).unwrap_or(1);
        let (main, single) = rayon::join(
            || Executable::new(&self.loaded, chain, &schedule),
            || (steps_per_pass > 1).then(|| self.loaded.single_steps(chain)).transpose(),
        );
        let (main, single) = (main?, single?);
        if let Some(folder) = &options.source_folder {
            [Some(&main), single.as_ref()]
                .into_iter()
                .flatten()
                .try_for_each(|plan| plan.write_sources(&self.loaded, folder))?;
        }
        let mut prepared = Prepared {
            schedule: main.plan().schedule.clone(),
            steps_per_pass,
            compile_seconds: 0.0,
            bytes_per_update: main.plan().traffic_bytes as f64
                / (steps_per_pass * self.loaded.grid(chain).cells()) as f64,
            operations_per_update: main.plan().operations,
            kernels: main.kernels(),
        };
        let better = (is_hasty && updates >= SHORT_RUN)
            .then(|| self.loaded.planner().plan(chain, &Schedule::default()));
        let upcoming = better.and_then(|plan| plan.ok()).filter(|plan| plan.steps > 1).map(|plan| {
            (prepared.schedule, prepared.steps_per_pass) = (plan.schedule.clone(), plan.steps);
            Upcoming::start(&self.loaded, plan)
        });
        prepared.compile_seconds = started.elapsed().as_secs_f64() - tune_seconds;
        self.runners.insert(chain, Runner { schedule, main: Some(main), single, upcoming });
        Ok(prepared)
    }

    /// Compiles schedules side by side, so that preparing each later finds its kernels ready.
    pub fn precompile(&self, chain: Chain, schedules: &[Schedule]) {
        executable::precompile(&self.loaded, chain, schedules);
    }

    /// Queues some runs of a chain.
    pub fn run(&mut self, chain: Chain, steps: usize) -> Result<()> {
        self.loaded.read_ahead.forget();
        let taken = &mut self.steps_taken[chain.index()];
        if taken.saturating_add(steps) > i32::MAX as usize {
            return Err(DeviceError::Invalid(format!("a chain can run at most {} times", i32::MAX)));
        }
        if !self.runners.contains_key(&chain) {
            let preferred = if self.share.is_some() {
                Schedule::default().with(Knob::Steps, 1)
            } else {
                Schedule::default()
            };
            let (schedule, main) = self.loaded.first_that_builds(chain, &preferred)?;
            self.runners.insert(chain, Runner { schedule, main: Some(main), single: None, upcoming: None });
        }
        let Some(Runner { schedule, main, single, upcoming }) = self.runners.get_mut(&chain) else {
            return Ok(());
        };
        if let Some(better) = upcoming.as_mut().and_then(|upcoming| upcoming.take_if_ready(&self.loaded)) {
            (*schedule, *single) = (better.plan().schedule.clone(), main.replace(better));
        }
        let main = match main {
            Some(main) => main,
            None => main.insert(Executable::new(&self.loaded, chain, schedule)?),
        };
        let left_over = steps % main.plan().steps;
        let mut advance = |executable: &mut Executable, loaded: &mut Loaded, steps| match &self.share {
            Some(share) => share.borders.advance(executable, loaded, taken, steps),
            None => executable.advance(loaded, taken, steps),
        };
        advance(main, &mut self.loaded, steps - left_over)?;
        if left_over > 0 {
            let single = match single {
                Some(single) => single,
                None => single.insert(self.loaded.single_steps(chain)?),
            };
            advance(single, &mut self.loaded, left_over)?;
        }
        Ok(())
    }

    /// Compiles and tunes a routine for about `expected_runs`, as [`Machine::prepare`] does a chain, and returns
    /// the seconds that this took. A routine that is run without this is prepared for a short run.
    pub fn prepare_routine(&mut self, routine: Routine, expected_runs: usize) -> Result<f64> {
        let started = Instant::now();
        self.routines.remove(&routine);
        self.routines
            .insert(routine, RoutineRunner::new(&self.loaded, routine, expected_runs, &self.options)?);
        Ok(started.elapsed().as_secs_f64())
    }

    /// Queues the chains of a routine.
    pub fn run_routine(&mut self, routine: Routine) -> Result<()> {
        self.loaded.read_ahead.forget();
        if !self.routines.contains_key(&routine) {
            self.prepare_routine(routine, 0)?;
        }
        self.routines.get_mut(&routine).map_or(Ok(()), |runner| runner.run(&mut self.loaded))
    }

    /// The plans of a prepared routine, in the order in which they run.
    pub fn describe_routine(&self, routine: Routine) -> Vec<Part> {
        let parts = self.routines.get(&routine).into_iter().flat_map(RoutineRunner::parts);
        let describe = |part: &Executable| Part {
            schedule: part.plan().schedule.clone(),
            traffic_bytes: part.plan().traffic_bytes,
            kernels: part.kernels(),
        };
        parts.map(describe).collect()
    }

    /// Waits for everything that is queued.
    pub fn wait(&self) -> Result<()> {
        self.loaded.device.wait()
    }
}

impl Loaded {
    fn planner(&self) -> Planner<'_> {
        let target = &self.device.info().target;
        Planner { program: &self.program, layouts: &self.layouts, census: &self.census, target }
    }

    fn grid(&self, chain: Chain) -> Grid {
        self.program[self.program[chain].space].grid
    }

    /// Whether a field lies on the program's first grid, which is the one that ranks share.
    fn is_on_grid(&self, field: Field) -> bool {
        self.program[field].space.index() == 0
    }

    fn single_steps(&self, chain: Chain) -> Result<Executable> {
        Ok(self.first_that_builds(chain, &Schedule::default().with(Knob::Steps, 1))?.1)
    }

    /// A schedule that nobody insisted on gives way to plainer ones if the device refuses it.
    fn first_that_builds(&self, chain: Chain, preferred: &Schedule) -> Result<(Schedule, Executable)> {
        let build =
            |schedule: Schedule| Executable::new(self, chain, &schedule).map(|built| (schedule, built));
        build(preferred.clone())
            .or_else(|_| build(Schedule::default().with(Knob::Steps, 1)))
            .or_else(|_| build(Schedule::Direct))
    }
}

impl From<fieldsmith_compiler::ScheduleError> for DeviceError {
    fn from(error: fieldsmith_compiler::ScheduleError) -> Self {
        Self::Invalid(format!("the schedule does not fit: {error}"))
    }
}
