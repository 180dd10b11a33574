//! Turns a map into kernels.
//!
//! 1. `fuse`: stages are merged into loops, or cut into kernels, and the values between them are given places.
//! 2. `scopes`: each expression is put in the block where it is needed, outside any loop that it does not depend on.
//! 3. `defaults`: the shape of the work decides how lanes and threads are used, unless a schedule says.
//! 4. `spread`: on a CPU, each value is found to be the same in all lanes, consecutive, or arbitrary.
//! 5. `bounds`: indices that cannot leave their range are found.
//! 6. `print::map`: each kernel is printed.

pub(crate) mod bounds;
mod defaults;
mod fuse;
mod layout;
mod schedule;
pub(crate) mod scopes;
pub(crate) mod spread;
pub(crate) mod survey;

use fieldsmith_kernel::map::{Array, Map};

pub(crate) use defaults::Mapping;
pub use layout::ArrayLayout;
pub use schedule::MapSchedule;

use crate::schedule::ScheduleError;
use crate::target::{KernelSource, Target};
use survey::Survey;

/// What a kernel's parameter is bound to.
#[derive(Clone, Debug)]
pub enum MapParameter {
    /// A 32-bit integer.
    I32(i32),
    /// One of the planes of an array's [`ArrayLayout`].
    Plane(Array, usize),
}

/// One kernel of a map.
#[derive(Clone, Debug)]
pub struct MapLaunch {
    /// The kernel.
    pub source: KernelSource,
    /// How many workgroups.
    pub groups: usize,
    /// In the order of the kernel's parameters.
    pub parameters: Vec<MapParameter>,
}

/// A map's kernels, which run in order.
#[derive(Clone, Debug)]
pub struct MapPlan {
    /// The schedule, with the choices of the kernel that does most work.
    pub schedule: MapSchedule,
    /// The kernels.
    pub launches: Vec<MapLaunch>,
    /// Arrays without storage, which carry values across cuts.
    pub temporaries: Vec<Array>,
}

/// Plans a map for some items. The compiler makes the choices that the schedule leaves open.
pub fn plan_map(
    map: &Map,
    items: usize,
    target: &Target,
    asked: &MapSchedule,
) -> Result<MapPlan, ScheduleError> {
    asked.check()?;
    let cuts = asked.cuts.unwrap_or(0) & fuse::possible_cuts(map);
    let (kernels, temporaries) = fuse::fuse(map, cuts, items);
    let (mut launches, mut heaviest) = (Vec::new(), (0.0, MapSchedule::default()));
    for kernel in &kernels {
        let survey = Survey::new(kernel);
        let mapping = Mapping::choose(&survey, items, target, asked)?;
        launches.push(crate::print::map::print(&survey, &mapping, items, target));
        if survey.work() >= heaviest.0 {
            heaviest = (survey.work(), mapping.schedule(target));
        }
    }
    Ok(MapPlan { schedule: MapSchedule { cuts: Some(cuts), ..heaviest.1 }, launches, temporaries })
}

/// Schedules that differ in one choice from that of a plan, the most promising first. `asked` made the plan.
pub fn map_neighbours(map: &Map, target: &Target, asked: &MapSchedule, plan: &MapPlan) -> Vec<MapSchedule> {
    let (kernels, _) = fuse::fuse(map, 0, 1);
    let mut found = kernels
        .first()
        .map_or(vec![], |kernel| defaults::neighbours(&Survey::new(kernel), target, asked, &plan.schedule));
    let places = (0..usize::BITS).map(|place| 1 << place).filter(|cut| fuse::possible_cuts(map) & cut != 0);
    found.extend(places.map(|cut| MapSchedule { cuts: plan.schedule.cuts.map(|cuts| cuts ^ cut), ..*asked }));
    found
}
