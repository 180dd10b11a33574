//! Completes a map's schedule from the shape of its work, and proposes others to the tuner.

use fieldsmith_kernel::Op;
use fieldsmith_kernel::map::{Access, Place, Statement};

use super::MapSchedule;
use super::spread::{Across, Spreads, is_split_on_cpu};
use super::survey::Survey;
use crate::print::map::{is_contiguous, sum_bytes};
use crate::schedule::ScheduleError;
use crate::target::{Dialect, Target};

pub(crate) const WARP: usize = 32;
/// Threads that keep a GPU's multiprocessor busy with arithmetic, and the most that a team is given unasked.
const BUSY_THREADS: usize = 512;
/// What a GPU thread's stages can keep for each other in registers, at some cost in spills.
const REGISTER_BYTES: usize = 1152;
/// The instructions for which a CPU thread's turn to claim a workgroup is a small cost.
const WORKGROUP_WORK: f64 = 40_000.0;
/// What a CPU kernel may keep on its thread's stack.
const STACK_BYTES: usize = 512 << 10;
/// How often a condition is taken to hold. Rare events often have the longest loops, and must not decide the lanes.
const USUAL_CHANCE: f64 = 0.125;

/// How the items of one kernel are laid on a device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mapping {
    /// GPU threads for each item.
    pub team: usize,
    /// Items in a workgroup.
    pub group: usize,
    pub lanes: usize,
    pub across: Across,
    pub unroll: usize,
}

impl Mapping {
    pub fn choose(
        survey: &Survey<'_>,
        items: usize,
        target: &Target,
        asked: &MapSchedule,
    ) -> Result<Self, ScheduleError> {
        if target.dialect == Dialect::C {
            on_cpu(survey, items, target, asked)
        } else {
            Ok(on_gpu(survey, items, target, asked))
        }
    }

    pub fn schedule(&self, target: &Target) -> MapSchedule {
        let plain = MapSchedule { unroll: Some(self.unroll), ..Default::default() };
        match (target.dialect, self.across) {
            (Dialect::C, Across::Turns) => {
                MapSchedule { team: Some(self.lanes), vector: Some(self.lanes), ..plain }
            }
            (Dialect::C, _) => MapSchedule { team: Some(1), vector: Some(self.lanes), ..plain },
            _ => MapSchedule { team: Some(self.team), group: Some(self.group), ..plain },
        }
    }
}

fn on_cpu(
    survey: &Survey<'_>,
    items: usize,
    target: &Target,
    asked: &MapSchedule,
) -> Result<Mapping, ScheduleError> {
    let private_bytes = survey.statements().map(|statement| match statement {
        Statement::Declare(place, _) => match survey.map.places[*place as usize] {
            Place::Private(ty, length) => ty.bytes() * length,
            _ => 0,
        },
        _ => 0,
    });
    let kept = private_bytes.sum::<usize>() + survey.local_bytes();
    let most = (STACK_BYTES / kept.max(1)).min(target.vector_bytes / survey.widest_word());
    let lanes = 1
        << most.min(asked.vector.unwrap_or(most)).checked_ilog2().ok_or_else(|| {
            ScheduleError(format!(
                "an item of `{}` keeps {kept} bytes; the limit is {STACK_BYTES}",
                survey.map.name
            ))
        })?;

    let split = survey.shared_loops.iter().filter(|statement| is_split_on_cpu(statement));
    let longest = split.map(|statement| survey.likely_turns(statement)).max();
    let is_few = items < lanes * target.processors;
    let gain = |across| vector_gain(survey, across, lanes);
    // A short `each` still takes the lanes if its turns read side by side, as the rows of a sliced matrix do.
    let reads_side_by_side = || !has_sum(survey) && gain(Across::Turns) > gain(Across::Items);
    // So does a `sum` that would otherwise be nearly all gathers, as an interpolation in a table is.
    let saves_gathers = || has_sum(survey) && gain(Across::Turns) > 2.0 * gain(Across::Items).max(0.0);
    let is_better_within =
        |turns| turns >= 8 * lanes || is_few || turns % lanes == 0 && reads_side_by_side() || saves_gathers();
    let within =
        longest.is_some_and(|turns| asked.team.map_or_else(|| is_better_within(turns), |team| team > 1));
    let across = if within { Across::Turns } else { Across::Items };
    // Idle lanes still load, and a wider load crosses more cache lines.
    let needed = longest.filter(|_| within && asked.vector.is_none()).map(usize::next_power_of_two);
    let lanes = lanes.min(needed.unwrap_or(lanes));
    let pays = || (within || items > 1) && vector_gain(survey, across, lanes) > 0.0;
    let is_worthwhile = lanes > 1 && (asked.vector.is_some() || pays());
    let (lanes, across) = if is_worthwhile { (lanes, across) } else { (1, Across::Nothing) };
    let step = if across == Across::Items { lanes } else { 1 };
    let group = ((WORKGROUP_WORK / survey.work().max(1.0)) as usize).max(1).next_multiple_of(step);
    Ok(Mapping { team: 1, group, lanes, across, unroll: asked.unroll.unwrap_or(1) })
}

/// What lanes save in arithmetic, less what they lose in gathering.
fn vector_gain(survey: &Survey<'_>, across: Across, lanes: usize) -> f64 {
    let (graph, spreads) = (&survey.map.graph, Spreads::new(survey.map, across, lanes));
    let gain_of = |access: Access| match &survey.map.places[access.place as usize] {
        Place::Array(array) if is_contiguous(array, access, &spreads) => 1.0,
        _ if spreads.is_uniform(access.row) && spreads.is_uniform(access.column) => 0.0,
        _ => -1.0,
    };
    let gain = |block: usize| {
        let nodes = survey.blocks[block].nodes.iter().map(|&node| match graph[node].op {
            Op::Entry(access) => gain_of(access),
            _ if graph[node].ty.is_real() && !spreads.is_uniform(node) => {
                (graph[node].ty.bytes() as f64 / 8.0).max(1.0).powi(3)
            }
            _ => 0.0,
        });
        let statements = survey.statements_of(block).iter().map(|statement| match statement {
            Statement::Load(_, access) | Statement::Store(access, _) => gain_of(*access),
            _ => 0.0,
        });
        let chance = USUAL_CHANCE.powi(survey.conditions_around(block) as i32);
        chance * survey.runs[block] * nodes.chain(statements).sum::<f64>()
    };
    (0..survey.blocks.len()).map(gain).sum()
}

fn has_sum(survey: &Survey<'_>) -> bool {
    survey.shared_loops.iter().any(|statement| matches!(statement, Statement::Sum(..)))
}

fn is_chain(survey: &Survey<'_>) -> bool {
    survey.shared_loops.iter().all(|statement| matches!(statement, Statement::Stage { .. }))
}

/// Several teams can share a workgroup if they all reach the same barriers.
fn can_share_workgroup(survey: &Survey<'_>) -> bool {
    !survey
        .map
        .body
        .iter()
        .any(|statement| matches!(statement, Statement::Sum(..) | Statement::When(..) | Statement::Repeat(_)))
}

fn on_gpu(survey: &Survey<'_>, items: usize, target: &Target, asked: &MapSchedule) -> Mapping {
    let wanted = asked.team.unwrap_or_else(|| default_team(survey, items, target));
    let mut team = if survey.shared_loops.is_empty() { 1 } else { wanted.min(target.max_workgroup) };
    if has_sum(survey) {
        team = 1 << team.ilog2();
    }
    while team > 1 && survey.local_bytes() + sum_bytes(survey, team, target.dialect) > target.local_bytes {
        team /= 2;
    }
    let most = match team {
        1 => target.max_workgroup,
        _ if can_share_workgroup(survey) => {
            (target.max_workgroup / team).min(target.local_bytes / survey.local_bytes().max(1))
        }
        _ => 1,
    };
    let usual = match team {
        // Small workgroups spread few or long items evenly over the multiprocessors.
        1 if items < target.processors * BUSY_THREADS * 2 && survey.work() > 1e3 => WARP,
        1 => 4 * WARP,
        // Leave room for a few workgroups on each multiprocessor.
        _ if is_chain(survey) => (BUSY_THREADS / team).clamp(1, WARP),
        _ => (WARP / team).max(1),
    };
    let group = asked.group.unwrap_or(1 << usual.min(most).ilog2()).min(most);
    Mapping { team, group, lanes: 1, across: Across::Nothing, unroll: asked.unroll.unwrap_or(2) }
}

fn default_team(survey: &Survey<'_>, items: usize, target: &Target) -> usize {
    let turns = survey.shared_loops.iter().map(|statement| survey.likely_turns(statement));
    let longest = turns.max().unwrap_or(1);
    if is_chain(survey) {
        let outermost =
            (0..survey.blocks.len()).filter(|&block| block > 0 && survey.blocks[block].parent == 0);
        let work = |block: &usize| survey.runs[*block] * survey.length_of(*block);
        let heaviest = outermost
            .max_by(|a, b| work(a).total_cmp(&work(b)))
            .map_or(1, |block| survey.runs[block] as usize);
        return if survey.local_bytes() <= REGISTER_BYTES { 1 } else { heaviest.clamp(1, WARP) };
    }
    let for_each_item = target.processors * BUSY_THREADS / items.max(1);
    let has_each = survey.shared_loops.iter().any(|statement| matches!(statement, Statement::Each(_)));
    match (has_sum(survey), has_each) {
        _ if longest < WARP / 2 => 1,
        (true, false) if for_each_item <= 1 => 1,
        (true, false) => {
            for_each_item.next_power_of_two().min(longest.next_power_of_two()).clamp(WARP, BUSY_THREADS)
        }
        (true, true) => longest.next_power_of_two().clamp(WARP, BUSY_THREADS),
        (false, _) => longest.div_ceil(longest.div_ceil(BUSY_THREADS)).next_multiple_of(WARP),
    }
}

/// Changes of `asked`, which came out as `made`.
pub(super) fn neighbours(
    survey: &Survey<'_>,
    target: &Target,
    asked: &MapSchedule,
    made: &MapSchedule,
) -> Vec<MapSchedule> {
    let around = |value: Option<usize>| {
        value.into_iter().flat_map(|value| [value / 2, 2 * value]).filter(|&value| value > 0)
    };
    let mut found = Vec::new();
    if target.dialect == Dialect::C {
        found.extend([1, 2].map(|team| MapSchedule { team: Some(team), vector: Some(16), ..*asked }));
        found.extend(
            around(made.vector).chain([1]).map(|lanes| MapSchedule { vector: Some(lanes), ..*asked }),
        );
    } else {
        let turns = survey
            .shared_loops
            .iter()
            .map(|statement| survey.likely_turns(statement))
            .filter(|_| is_chain(survey));
        let teams = around(made.team).chain([1]).chain(turns).chain((!is_chain(survey)).then_some(WARP));
        found.extend(teams.map(|team| MapSchedule { team: Some(team), group: None, ..*asked }));
        // One thread keeps the values of stages in registers only if all their loops are unrolled.
        found.extend(is_chain(survey).then_some(MapSchedule {
            team: Some(1),
            group: None,
            unroll: Some(4),
            ..*asked
        }));
        found.extend(around(made.group).map(|group| MapSchedule { group: Some(group), ..*asked }));
    }
    let unrolls = made.unroll.into_iter().flat_map(|unroll| [unroll + 1, unroll - 1]);
    found.extend(unrolls.map(|unroll| MapSchedule { unroll: Some(unroll), ..*asked }));
    found.retain(|schedule| schedule.check().is_ok());
    found
}
