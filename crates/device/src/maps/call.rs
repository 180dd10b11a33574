//! A map with its arrays, its items and its schedule.

use std::sync::{Arc, Mutex, OnceLock};

use fieldsmith_compiler::{ArrayLayout, MapParameter, MapPlan, MapSchedule, Schedule, plan_map};
use fieldsmith_kernel::Type;
use fieldsmith_kernel::map::{Map, Place};
use rayon::prelude::*;

use super::array::Planes;
use super::{Maps, tuner};
use crate::backend::lock;
use crate::error::{DeviceError, Result};
use crate::{Argument, Device, KernelUsage, Launch, Replay};

/// A traced map, ready to run. Clones share it.
#[derive(Clone)]
pub struct Call(Arc<Shared>);

struct Shared {
    maps: Maps,
    map: Map,
    state: Mutex<State>,
}

#[derive(Clone)]
struct State {
    items: usize,
    /// What the user asked for. It must hold, whereas a choice of the compiler or the tuner may give way.
    asked: MapSchedule,
    /// What the tuner chose, and for how many items.
    tuned: Option<(MapSchedule, usize)>,
    built: Option<Arc<Built>>,
}

/// A plan that is compiled and bound to its arrays.
pub(super) struct Built {
    pub plan: MapPlan,
    launches: Vec<Launch>,
    replay: OnceLock<Replay>,
}

/// How a call runs.
#[derive(Clone, Debug)]
pub struct Description {
    /// The schedule, with the choices of the kernel that does most work.
    pub schedule: Schedule,
    /// The name and workgroups of each kernel, and what it takes of a GPU.
    pub kernels: Vec<(String, usize, Option<KernelUsage>)>,
    /// The sizes of the arrays that each kernel uses, temporary ones included, added up over the kernels.
    pub traffic_bytes: u64,
}

impl Call {
    pub(super) fn new(maps: &Maps, map: Map, items: usize) -> Result<Self> {
        let info = maps.device.info();
        if !info.has_f64 && map.graph.nodes().any(|(_, node)| matches!(node.ty, Type::F64 | Type::Dd)) {
            return Err(DeviceError::Unavailable(format!(
                "{} has no double precision; use f32 or another device",
                info.name
            )));
        }
        for place in &map.places {
            if let Place::Array(array) = place
                && array.storage::<Planes>().is_none()
            {
                return Err(DeviceError::Invalid(format!("array `{}` is not on a device", array.name())));
            }
        }
        let asked = maps.options.schedule.as_ref().map(Schedule::of_maps).unwrap_or_default();
        let state = Mutex::new(State { items: 0, asked, tuned: None, built: None });
        let call = Self(Arc::new(Shared { maps: maps.clone(), map, state }));
        call.set_items(items).map(|()| call)
    }

    /// The traced map.
    pub fn map(&self) -> &Map {
        &self.0.map
    }

    /// How many items it runs for.
    pub fn items(&self) -> usize {
        lock(&self.0.state).items
    }

    /// Changes the number of items. A much smaller one may get another schedule, which is then compiled.
    pub fn set_items(&self, items: usize) -> Result<()> {
        if items > ArrayLayout::MOST_ROWS {
            return Err(DeviceError::Invalid(format!(
                "a map has at most {} items, not {items}",
                ArrayLayout::MOST_ROWS
            )));
        }
        let mut state = lock(&self.0.state);
        if state.items != items {
            state.tuned =
                state.tuned.filter(|&(_, tuned_for)| (tuned_for / 4..tuned_for * 4).contains(&items));
            (state.items, state.built) = (items, None);
        }
        Ok(())
    }

    /// Asks for a schedule, in place of that of the options, and compiles it.
    pub fn set_schedule(&self, schedule: Schedule) -> Result<()> {
        let (asked, items) = (schedule.of_maps(), self.items());
        let built = Some(Arc::new(Built::new(&self.0.maps, self.plan(items, &asked)?)?));
        *lock(&self.0.state) = State { items, asked, tuned: None, built };
        Ok(())
    }

    /// Times other schedules on the arrays as they are, for a small share of about `expected_runs` runs, and
    /// returns the seconds that this took. Arrays that the map loads are left as they were; those that it only stores to
    /// may be left as a run would leave them.
    pub fn tune(&self, expected_runs: usize) -> Result<f64> {
        let State { items, asked, .. } = lock(&self.0.state).clone();
        let (chosen, seconds) = tuner::choose(self, asked, expected_runs)?;
        if let Some((schedule, built)) = chosen {
            *lock(&self.0.state) = State { items, asked, tuned: Some((schedule, items)), built: Some(built) };
        }
        Ok(seconds)
    }

    /// Queues a run.
    pub fn run(&self) -> Result<()> {
        self.built()?.run(&self.0.maps.device)
    }

    /// Compiles it, and says how it runs.
    pub fn describe(&self) -> Result<Description> {
        let built = self.built()?;
        let kernels = built
            .launches
            .iter()
            .map(|launch| (launch.kernel.name().to_owned(), launch.groups, launch.kernel.usage()));
        let bytes =
            built.launches.iter().flat_map(|launch| &launch.arguments).map(|argument| match argument {
                Argument::Buffer(buffer) => buffer.len() as u64,
                _ => 0,
            });
        Ok(Description {
            schedule: Schedule::Map(built.plan.schedule),
            kernels: kernels.collect(),
            traffic_bytes: bytes.sum(),
        })
    }

    pub(super) fn maps(&self) -> &Maps {
        &self.0.maps
    }

    pub(super) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub(super) fn plan(&self, items: usize, schedule: &MapSchedule) -> Result<MapPlan> {
        Ok(plan_map(&self.0.map, items, &self.0.maps.device.info().target, schedule)?)
    }

    pub(super) fn built(&self) -> Result<Arc<Built>> {
        // The lock is not held while compiling, when this thread may be lent to work that needs it.
        let State { items, asked, tuned, built } = lock(&self.0.state).clone();
        if let Some(built) = built {
            return Ok(built);
        }
        let build = |schedule: MapSchedule| Built::new(&self.0.maps, self.plan(items, &schedule)?);
        let built =
            Arc::new(build(tuned.map_or(asked, |(schedule, _)| schedule)).or_else(
                |error| match asked.team {
                    Some(_) => Err(error),
                    None => build(MapSchedule { team: Some(1), ..asked }).map_err(|_| error),
                },
            )?);
        lock(&self.0.state).built = Some(Arc::clone(&built));
        Ok(built)
    }
}

impl std::fmt::Debug for Call {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Call({})", self.0.map.name)
    }
}

impl Built {
    pub fn new(maps: &Maps, plan: MapPlan) -> Result<Self> {
        let device = &maps.device;
        if let Some(folder) = &maps.options.source_folder {
            plan.launches
                .iter()
                .try_for_each(|launch| device.write_source(folder, &launch.source.name, &launch.source))?;
        }
        let kernels = plan.launches.par_iter().with_max_len(1).map(|launch| device.compile(&launch.source));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let temporaries =
            plan.temporaries.iter().map(|array| Planes::allocate(device, ArrayLayout::of(array)));
        let temporaries = temporaries.collect::<Result<Vec<_>>>()?;
        let bind = |parameter: &MapParameter| match parameter {
            MapParameter::I32(value) => Argument::I32(*value),
            MapParameter::Plane(array, plane) => {
                let temporary =
                    plan.temporaries.iter().position(|other| other == array).map(|place| &temporaries[place]);
                Argument::Buffer(
                    temporary.or(array.storage()).expect("a call checks its arrays").0[*plane].clone(),
                )
            }
        };
        let launches = plan.launches.iter().zip(kernels).map(|(launch, kernel)| Launch {
            kernel,
            groups: launch.groups,
            arguments: launch.parameters.iter().map(bind).collect(),
        });
        Ok(Self { launches: launches.collect(), plan, replay: OnceLock::new() })
    }

    pub fn run(&self, device: &Device) -> Result<()> {
        let replay = match self.replay.get() {
            Some(replay) => replay,
            None => record(device, [self].into_iter()).map(|replay| self.replay.get_or_init(|| replay))?,
        };
        device.replay(replay)
    }
}

pub(super) fn record<'a>(device: &Device, calls: impl Iterator<Item = &'a Built>) -> Result<Replay> {
    let phases = calls.flat_map(|call| &call.launches).map(|launch| vec![launch.clone()]);
    // SAFETY: each argument is the one that its kernel's parameter names, and kernels clamp every index into their
    // buffers. Items that break the rule of `Array::store` race only for numbers, none of which is trusted as an address.
    unsafe { device.record(phases.collect()) }
}
