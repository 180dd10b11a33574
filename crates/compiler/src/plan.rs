//! From a chain and a schedule to launches.

use std::collections::BTreeSet;
use std::ops::Range;

use fieldsmith_kernel::{Axis, Chain, Element, Program, REDUCTION_CHUNK};

use crate::census::Census;
use crate::classify::{Columns, Grouping};
use crate::cost::{CostModel, confined_traffic, dense_traffic, operations};
use crate::defaults::{complete, knobs, nearby};
use crate::hoist::hoist_planar_sums;
use crate::launch::{Array, Launch, Plan, Temporary};
use crate::layout::Layouts;
use crate::pass::{Pass, Slot};
use crate::print::{Context, Items, Sweep, TILE_WORDS, pointwise, reduce_pairs, reduce_tree, refill_halo};
use crate::schedule::{Knob, Schedule, ScheduleError, Settings};
use crate::shape::Shape;
use crate::specialise::{Class, features, lean, specialise};
use crate::target::{Dialect, Target};
use crate::tiles::{LONG_RUN_UP, Tile, cut_tiles, split, taper, volume, within};
use crate::windows::Windows;

/// About what a launch takes, in the unit of the cost model. It matters on the small grids of a routine.
const LAUNCH_COST: f64 = 2e6;

/// Plans the chains of a program that is laid out for a target.
#[derive(Clone, Copy, Debug)]
pub struct Planner<'a> {
    /// The program.
    pub program: &'a Program,
    /// The layouts made for this program and target.
    pub layouts: &'a Layouts,
    /// Where regions lie and index fields vary. A plan holds only while this does.
    pub census: &'a Census,
    /// The device.
    pub target: &'a Target,
}

/// A pass for one class of tiles.
struct Variant {
    pass: Pass,
    windows: Windows,
    shape: Shape,
}

impl<'a> Planner<'a> {
    /// The schedule with every knob that matters to the target decided.
    pub fn complete(&self, chain: Chain, schedule: &Schedule) -> Result<Schedule, ScheduleError> {
        let context = self.context(chain);
        let settings = complete(context, chain, schedule)?;
        let decided =
            knobs(context).into_iter().fold(Schedule::default(), |all, knob| all.with(knob, settings[knob]));
        Ok(match schedule {
            Schedule::Resident => Schedule::Resident,
            _ if settings.streamed => decided,
            _ => Schedule::Direct,
        })
    }

    /// Schedules that differ from one in a single knob, the most promising first. Knobs that it leaves open
    /// stay open, so that they follow the change.
    pub fn neighbours(&self, chain: Chain, schedule: &Schedule) -> Vec<Schedule> {
        let context = self.context(chain);
        let Some(settings) = complete(context, chain, schedule).ok().filter(|settings| settings.streamed)
        else {
            return Vec::new();
        };
        let along =
            |knob| nearby(knob, settings[knob]).into_iter().map(move |value| schedule.with(knob, value));
        knobs(context).into_iter().flat_map(along).filter(|near| near.check().is_ok()).collect()
    }

    /// The launches of one pass of a streamed schedule, or of one step of the others.
    pub fn plan(&self, chain: Chain, schedule: &Schedule) -> Result<Plan, ScheduleError> {
        if *schedule == Schedule::Resident {
            return self.plan_resident(&self.program[chain].name, &[chain]);
        }
        let context = self.context(chain);
        let settings = complete(context, chain, schedule)?;
        let steps = settings[Knob::Steps];
        let whole = Pass::fuse(self.program, chain, steps);
        let (lean, mut plan) = (lean(&whole), Plan::new(self.complete(chain, schedule)?, steps));
        plan.swapped = self.program[chain].updates.iter().map(|&(field, _)| field).collect();
        plan.operations = operations(&if settings.streamed { hoist_planar_sums(&lean) } else { lean }) as f64
            / steps as f64;
        // Other passes leave stages to later ones, or take their chunks from the first plane, so they cover the ghosts too.
        let is_plain = settings.streamed && whole.reductions.is_empty() && whole.pair_reductions.is_empty();
        let parts = match self.layouts.parts() {
            parts @ [_, ..] if is_plain && context.space.index() == 0 && !whole.stores.is_empty() => {
                parts.to_vec()
            }
            _ => vec![0..context.layout.grid.extents()[2] as i32; 1],
        };
        for pass in if settings.streamed { vec![whole] } else { whole.cut() } {
            let sweeps = if pass.has_loops() {
                vec![vec![pointwise(context, &pass).launch()]]
            } else if pass.results().next().is_some() {
                self.sweeps(context, &mut plan, &pass, settings, &parts)?
            } else {
                vec![Vec::new()]
            };
            for (part, sweep) in sweeps.into_iter().enumerate() {
                plan.second_part = (part == 1).then_some(plan.phases.len());
                plan.phases.extend((!sweep.is_empty()).then_some(sweep));
                for phase in aftermath(context, &pass, &mut plan.temporaries) {
                    plan.phases.push(phase.into_iter().map(Items::launch).collect());
                }
            }
        }
        Ok(plan)
    }

    pub(crate) fn context(&self, chain: Chain) -> Context<'a> {
        let (Self { program, layouts, target, .. }, space) = (*self, self.program[chain].space);
        Context { program, layouts, space, layout: &layouts[space], target }
    }

    /// A phase for each part of the planes, with a kernel for each class of tiles.
    fn sweeps(
        &self,
        context: Context<'_>,
        plan: &mut Plan,
        pass: &Pass,
        mut settings: Settings,
        parts: &[Range<i32>],
    ) -> Result<Vec<Vec<Launch>>, ScheduleError> {
        if !context.layout.grid.axes().contains(&Axis::Y) {
            (settings[Knob::Height], settings[Knob::Rows]) = (1, 1);
        }
        let windows = Windows::new(pass);
        let (all, is_cpu) = (features(self.program, pass, &windows), self.target.dialect == Dialect::C);
        let costs = CostModel::new(pass, &all);
        let variant = |class: &Class, settings: &Settings| {
            let special = specialise(pass, &all, class);
            let pass = if pass.is_flat { special } else { hoist_planar_sums(&special) };
            let windows = Windows::new(&pass);
            Shape::new(self.target, settings, &pass, &windows).map(|shape| Variant { pass, windows, shape })
        };
        // Each stretch repeats the run-up. Where one step has a long one, masking all tiles costs less.
        let is_deep = plan.steps == 1 && !pass.is_flat && windows.run_up() >= LONG_RUN_UP;
        let band = settings[Knob::Depth].min(if is_deep { 2 } else { 4 });
        let band = if pass.reductions.is_empty() { band } else { REDUCTION_CHUNK };
        // A CPU kernel finds the plain runs of each row by itself. Further classes would gain it little.
        let most_classes = if is_cpu { 4 } else { 8 };
        let launch_cost = if plan.steps == 1 { LAUNCH_COST } else { 0.0 };
        let grouping =
            Grouping { most_classes, ignores_edges: is_deep, launch_cost, cost: &|class| costs.of(class) };
        let planes = parts[1..]
            .iter()
            .fold(parts[0].clone(), |all, part| all.start.min(part.start)..all.end.max(part.end));
        let classify = |shape: &Shape| {
            let [width, height, _] = context.layout.grid.extents().map(|extent| extent as i32);
            // Columns that need no halo start on whole cache lines.
            let alignment = (1 << shape.owned[0].trailing_zeros().min(5)).max(shape.alignment[0]);
            let alignment = if shape.margin[0] == 0 && !is_cpu { alignment } else { shape.alignment[0] };
            let columns = [
                split(0..width, shape.owned[0], alignment).collect(),
                split(0..height, shape.owned[1], shape.alignment[1]).collect(),
            ];
            Columns::new(context.layout, self.census, &windows, &all, columns).classes(
                planes.clone(),
                band,
                &grouping,
            )
        };

        // Columns fit the class that takes the most time; narrower classes cut theirs again.
        let lean = variant(&Class::new(), &settings)?.shape;
        let mut classes = classify(&lean);
        let time = |(class, tiles): &&(Class, Vec<Tile>)| {
            (costs.of(class) * tiles.iter().map(volume).sum::<usize>() as f64) as u64
        };
        if let Some((class, _)) = classes.iter().max_by_key(time) {
            let dominant = variant(class, &settings)?.shape;
            if dominant.owned != lean.owned {
                classes = classify(&dominant);
                [settings[Knob::Vector], settings[Knob::Rows]] = dominant.block;
            }
        }

        let mut phases = vec![Vec::new(); parts.len()];
        for (number, (class, stretches)) in classes.iter().enumerate() {
            let Variant { pass, windows, shape } = variant(class, &settings)?;
            // On a GPU, slow tiles are made shallow, so that the pass does not wait for the last of them.
            let slowness = if is_cpu || is_deep { 1.0 } else { costs.of(class) / costs.lean };
            let depth = ((settings[Knob::Depth] as f64 / slowness) as usize).max(band);
            let names: Vec<_> = class.iter().map(|feature| feature.name(self.program)).collect();
            let meets = if names.is_empty() { "nothing".into() } else { names.join(", ") };
            let summary = format!("{} step(s) of `{}`, for tiles that meet {meets}.", plan.steps, pass.name);
            let name = if class.is_empty() {
                format!("{}_lean", pass.name)
            } else {
                format!("{}_class{}", pass.name, class_code(class, &all))
            };
            let sweep = Sweep { context, pass: &pass, windows: &windows, shape: &shape };
            for (part, phase) in parts.iter().zip(&mut phases) {
                let mut tiles = cut_tiles(&within(stretches, part), &shape, depth, band);
                if number + 1 == classes.len() && (is_cpu || !is_deep) {
                    taper(&mut tiles, shape.concurrent_tiles, (3 * windows.run_up()).max(8), band);
                }
                plan.traffic_bytes += dense_traffic(context, &pass, &windows, &tiles);
                if !tiles.is_empty() {
                    phase.push(sweep.print(&name, &summary, tiles.iter().flat_map(describe).collect())?);
                }
            }
        }
        plan.traffic_bytes += confined_traffic(context, pass);
        Ok(phases)
    }
}

/// Notes the scratch fields that a pass fills. Returns the phases that refill the periodic halos of what it
/// stored, and that join its reductions.
pub(crate) fn aftermath<'a>(
    context: Context<'a>,
    pass: &Pass,
    temporaries: &mut Vec<Temporary>,
) -> Vec<Vec<Items<'a>>> {
    for &(slot, stage) in pass.stores.iter().filter(|(slot, _)| matches!(slot, Slot::Scratch(_))) {
        let stage = &pass.stages[stage];
        let size = stage.region.map_or(Ok(context.layout.elements), Err);
        temporaries.push((Array::Cells(slot), stage.element, size));
    }
    let mut phases: Vec<Vec<Items<'a>>> = Vec::new();
    let mut add = |phase: usize, items| {
        phases.resize_with(phases.len().max(phase + 1), Vec::new);
        phases[phase].push(items);
    };
    let spaces: BTreeSet<_> = pass.stores.iter().map(|&(slot, _)| context.space_of(slot)).collect();
    for space in spaces {
        let layout = &context.layouts[space];
        let wraps = |axis: &Axis| layout.grid.is_periodic(*axis) && layout.halo[axis.index()] > 0;
        for (phase, axis) in Axis::ALL.into_iter().filter(wraps).enumerate() {
            add(phase, refill_halo(context, pass, space, axis));
        }
    }
    let [_, height, depth] = context.layout.grid.extents();
    for &reduce in &pass.reductions {
        let levels = reduce_tree(context, reduce, height * depth.div_ceil(REDUCTION_CHUNK));
        for (phase, (items, read, elements)) in levels.into_iter().enumerate() {
            temporaries.push((read, pass.stages[reduce.value].element, Ok(elements)));
            add(phase, items);
        }
    }
    for &reduce in &pass.pair_reductions {
        for (phase, (items, written)) in reduce_pairs(context, reduce).into_iter().enumerate() {
            temporaries.extend(written.map(|(array, elements)| (array, Element::F64, Ok(elements))));
            add(phase, items);
        }
    }
    phases
}

fn describe([x, y, z]: &Tile) -> [i32; TILE_WORDS] {
    [x.start, x.end, y.start, y.end, z.start, z.end, 0, 0]
}

/// A name that depends on the class alone, so that its kernel is found in the cache whatever the other classes are.
fn class_code(class: &Class, all: &Class) -> String {
    all.iter().take(64).map(|feature| if class.contains(feature) { '1' } else { '0' }).collect()
}
