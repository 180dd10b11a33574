//! A plan whose kernels are compiled and whose own arrays are allocated.

use std::collections::HashMap;
use std::path::Path;
use std::thread::JoinHandle;

use fieldsmith_compiler::{Array, Parameter, Plan, Schedule, Slot};
use fieldsmith_kernel::{Chain, Field};
use rayon::prelude::*;

use super::Loaded;
use crate::error::Result;
use crate::{Argument, Buffer, Kernel, KernelUsage, Launch, Replay};

/// Passes are recorded in sequences of this many, and of the powers of two below it.
const LONGEST_SEQUENCE: usize = 32;

pub(super) struct Executable {
    plan: Plan,
    /// The kernel and the tiles of each launch, phase after phase.
    compiled: Vec<(Kernel, Option<Buffer>)>,
    temporaries: HashMap<Array, Buffer>,
    /// Recorded sequences, by their length and by which buffers hold the fields when they begin.
    replays: HashMap<(usize, Vec<usize>), Replay>,
    /// The same for the parts of a slab's pass, by their number.
    parts: HashMap<(usize, Vec<usize>), Replay>,
}

impl Executable {
    pub fn new(loaded: &Loaded, chain: Chain, schedule: &Schedule) -> Result<Self> {
        Self::of(loaded, loaded.planner().plan(chain, schedule)?)
    }

    pub fn of(loaded: &Loaded, plan: Plan) -> Result<Self> {
        let (device, mut compiled) = (&loaded.device, Vec::new());
        for (kernel, launch) in compile(loaded, &plan)?.into_iter().zip(plan.phases.iter().flatten()) {
            let mut buffer = None;
            if let Some(Parameter::Tiles(tiles)) = launch.parameters.first() {
                let bytes = bytemuck::cast_slice(tiles);
                device.write(buffer.insert(device.allocate(bytes.len())?), 0, bytes)?;
            }
            compiled.push((kernel, buffer));
        }
        let allocate =
            |&(array, element, size)| Ok((array, device.allocate(loaded.memory.array_bytes(element, size))?));
        let temporaries = plan.temporaries.iter().map(allocate).collect::<Result<_>>()?;
        Ok(Self { plan, compiled, temporaries, replays: HashMap::new(), parts: HashMap::new() })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Gives each field that it would overwrite in place a buffer to write instead, so that it can be tried out.
    pub fn spare_its_fields(&mut self, loaded: &Loaded) -> Result<()> {
        for &field in self.plan.swapped.iter().filter(|&&field| loaded.memory.is_single(field)) {
            let spare = loaded.device.allocate(loaded.memory.field(field).len())?;
            self.temporaries.insert(Array::Cells(Slot::Next(field)), spare);
        }
        Ok(())
    }

    pub fn kernels(&self) -> Vec<(String, usize, Option<KernelUsage>)> {
        let launches = self.plan.phases.iter().flatten().zip(&self.compiled);
        launches
            .map(|(launch, (kernel, _))| (kernel.name().to_owned(), launch.groups, kernel.usage()))
            .collect()
    }

    /// Queues a whole number of passes, and counts their steps in `taken`.
    pub fn advance(&mut self, loaded: &mut Loaded, taken: &mut usize, steps: usize) -> Result<()> {
        let mut left = steps / self.plan.steps;
        while left > 0 {
            let passes = 1 << left.min(LONGEST_SEQUENCE).ilog2();
            let key = (passes, loaded.memory.current.clone());
            if !self.replays.contains_key(&key) {
                let replay = Self::record(loaded, std::iter::repeat_n(&*self, passes), true)?;
                self.replays.insert(key.clone(), replay);
            }
            loaded.device.fill(&loaded.memory.counter, *taken as u32)?;
            loaded.device.replay(&self.replays[&key])?;
            if passes % 2 == 1 {
                loaded.memory.swap(&self.plan.swapped);
            }
            *taken += passes * self.plan.steps;
            left -= passes;
        }
        Ok(())
    }

    /// Queues one part of a pass, or the whole if it has no second. The caller sets the counter and swaps the fields.
    pub fn run_part(&mut self, loaded: &Loaded, part: usize) -> Result<()> {
        let key = (part, loaded.memory.current.clone());
        if !self.parts.contains_key(&key) {
            let mut first = Self::launches(loaded, std::iter::once(&*self), false);
            let second = first.split_off(self.plan.second_part.unwrap_or(first.len()));
            // SAFETY: as in `record`.
            let replay = unsafe { loaded.device.record(if part == 0 { first } else { second }) }?;
            self.parts.insert(key.clone(), replay);
        }
        loaded.device.replay(&self.parts[&key])
    }

    /// A sequence of passes. Unless it `progresses`, each starts from the fields as they are now.
    pub fn record<'a>(
        loaded: &Loaded,
        passes: impl Iterator<Item = &'a Self>,
        progresses: bool,
    ) -> Result<Replay> {
        // SAFETY: each plan was made for the layouts and census by which these buffers were sized, each argument
        // is the one that its kernel's parameter names, and the tiles of a phase own distinct cells.
        unsafe { loaded.device.record(Self::launches(loaded, passes, progresses)) }
    }

    fn launches<'a>(
        loaded: &Loaded,
        passes: impl Iterator<Item = &'a Self>,
        progresses: bool,
    ) -> Vec<Vec<Launch>> {
        let (mut phases, mut steps, mut swaps) = (Vec::new(), 0, HashMap::new());
        for pass in passes {
            let mut compiled = pass.compiled.iter();
            for phase in &pass.plan.phases {
                let launches = phase.iter().zip(&mut compiled).map(|(launch, (kernel, tiles))| {
                    let bind = |parameter| pass.bind(loaded, parameter, tiles, steps, &swaps);
                    let arguments = launch.parameters.iter().filter_map(bind).collect();
                    Launch { kernel: kernel.clone(), groups: launch.groups, arguments }
                });
                phases.push(launches.collect());
            }
            if progresses {
                steps += pass.plan.steps;
                pass.plan.swapped.iter().for_each(|&field| *swaps.entry(field).or_default() += 1);
            }
        }
        phases
    }

    /// `steps` and `swaps` are those of the passes before this one in its sequence.
    fn bind(
        &self,
        loaded: &Loaded,
        parameter: &Parameter,
        tiles: &Option<Buffer>,
        steps: usize,
        swaps: &HashMap<Field, usize>,
    ) -> Option<Argument> {
        let memory = &loaded.memory;
        let version = |field, ahead| memory.version(field, swaps.get(&field).unwrap_or(&0) + ahead);
        let buffer = match *parameter {
            Parameter::I32(value) => return Some(Argument::I32(value)),
            Parameter::I64(value) => return Some(Argument::I64(value)),
            Parameter::StepsSinceCounter => return Some(Argument::I32(steps as i32)),
            Parameter::StepCounter => &memory.counter,
            Parameter::Tiles(_) => tiles.as_ref()?,
            Parameter::Array(array) => match (self.temporaries.get(&array), array) {
                (Some(own), _) => own,
                (_, Array::Cells(Slot::Current(field))) => version(field, 0),
                (_, Array::Cells(Slot::Next(field))) => version(field, 1),
                (_, Array::Directory(region)) => &memory.directories[region.index()],
                (_, Array::Table(table)) => &memory.tables[table.index()],
                _ => unreachable!("a plan lists its temporaries"),
            },
        };
        Some(Argument::Buffer(buffer.clone()))
    }

    pub fn write_sources(&self, loaded: &Loaded, folder: &Path) -> Result<()> {
        self.plan.phases.iter().flatten().try_for_each(|launch| {
            let name = format!("{}_steps{}", launch.source.name, self.plan.steps);
            loaded.device.write_source(folder, &name, &launch.source)
        })
    }
}

/// Fills the device's store of kernels. A schedule that fails here fails again, with its reason, when it is used.
pub(super) fn precompile(loaded: &Loaded, chain: Chain, schedules: &[Schedule]) {
    schedules
        .par_iter()
        .for_each(|schedule| drop(loaded.planner().plan(chain, schedule).map(|plan| compile(loaded, &plan))));
}

/// A plan whose kernels compile while the machine gets on without them.
pub(super) struct Upcoming {
    plan: Option<Plan>,
    compiling: Option<JoinHandle<()>>,
}

impl Upcoming {
    pub fn start(loaded: &Loaded, plan: Plan) -> Self {
        let sources: Vec<_> = plan.phases.iter().flatten().map(|launch| launch.source.clone()).collect();
        let device = loaded.device.clone();
        // Not on the shared threads, which the machine needs meanwhile.
        let compile = move || sources.iter().for_each(|source| drop(device.compile(source)));
        Self { plan: Some(plan), compiling: std::thread::Builder::new().spawn(compile).ok() }
    }

    /// Its executable, once: when that is ready, and if it builds.
    pub fn take_if_ready(&mut self, loaded: &Loaded) -> Option<Executable> {
        let is_ready = self.compiling.as_ref().is_none_or(JoinHandle::is_finished);
        Executable::of(loaded, self.plan.take_if(|_| is_ready)?).ok()
    }
}

impl Drop for Upcoming {
    /// A compiler that outlived the process would leave its files behind.
    fn drop(&mut self) {
        drop(self.compiling.take().map(JoinHandle::join));
    }
}

fn compile(loaded: &Loaded, plan: &Plan) -> Result<Vec<Kernel>> {
    let mut sources: Vec<_> = plan.phases.iter().flatten().map(|launch| &launch.source).collect();
    let first = loaded.first_to_compile % sources.len().max(1);
    sources.rotate_left(first);
    let kernels = sources.into_par_iter().with_max_len(1).map(|source| loaded.device.compile(source));
    let mut kernels = kernels.collect::<Result<Vec<_>>>()?;
    kernels.rotate_right(first);
    Ok(kernels)
}
