//! From a chain and a schedule to launches.

use fieldsmith_kernel::{Axis, Chain, Program, REDUCTION_CHUNK};

use crate::census::Census;
use crate::classify::{Columns, Grouping};
use crate::cost::{CostModel, confined_traffic, dense_traffic, operations};
use crate::defaults::{complete, knobs, nearby};
use crate::hoist::hoist_planar_sums;
use crate::launch::{Array, Plan};
use crate::layout::Layout;
use crate::pass::{Pass, Slot};
use crate::print::{Context, Sweep, TILE_WORDS, reduce_tree, refill_halo};
use crate::schedule::{Knob, Schedule, ScheduleError, Settings};
use crate::shape::Shape;
use crate::specialise::{Class, features, lean, specialise};
use crate::target::{Dialect, Target};
use crate::tiles::{Tile, cut_tiles, split, taper, volume};
use crate::windows::Windows;

/// Plans one chain of a program that is laid out for a target.
#[derive(Clone, Copy, Debug)]
pub struct Planner<'a> {
    /// The program.
    pub program: &'a Program,
    /// The chain.
    pub chain: Chain,
    /// The layout made for this program and target.
    pub layout: &'a Layout,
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

impl Planner<'_> {
    /// The schedule with every knob that matters to the target decided.
    pub fn complete(&self, schedule: &Schedule) -> Result<Schedule, ScheduleError> {
        let settings = complete(self.context(), self.chain, schedule)?;
        let decided = knobs(self.context())
            .into_iter()
            .fold(Schedule::default(), |all, knob| all.with(knob, settings[knob]));
        Ok(if settings.streamed { decided } else { Schedule::Direct })
    }

    /// Schedules that differ from one in a single knob, the most promising first. Knobs that it leaves open
    /// stay open, so that they follow the change.
    pub fn neighbours(&self, schedule: &Schedule) -> Vec<Schedule> {
        let Some(settings) =
            complete(self.context(), self.chain, schedule).ok().filter(|settings| settings.streamed)
        else {
            return Vec::new();
        };
        let along =
            |knob| nearby(knob, settings[knob]).into_iter().map(move |value| schedule.with(knob, value));
        knobs(self.context()).into_iter().flat_map(along).filter(|near| near.check().is_ok()).collect()
    }

    /// The launches of one pass of a streamed schedule, or of one step of the direct one.
    pub fn plan(&self, schedule: &Schedule) -> Result<Plan, ScheduleError> {
        let settings = complete(self.context(), self.chain, schedule)?;
        let steps = settings[Knob::Steps];
        let whole = Pass::fuse(self.program, self.chain, steps);
        let lean = lean(&whole);
        let mut plan = Plan {
            schedule: self.complete(schedule)?,
            steps,
            phases: Vec::new(),
            temporaries: Vec::new(),
            traffic_bytes: 0,
            operations: operations(&if settings.streamed { hoist_planar_sums(&lean) } else { lean }) as f64
                / steps as f64,
        };
        for pass in if settings.streamed { vec![whole] } else { whole.cut() } {
            if pass.results().next().is_some() {
                self.add_sweeps(&mut plan, &pass, settings)?;
                self.add_aftermath(&mut plan, &pass);
            }
        }
        Ok(plan)
    }

    fn context(&self) -> Context<'_> {
        Context { program: self.program, layout: self.layout, target: self.target }
    }

    /// One phase, with a kernel for each class of tiles.
    fn add_sweeps(&self, plan: &mut Plan, pass: &Pass, mut settings: Settings) -> Result<(), ScheduleError> {
        if !self.layout.grid.axes().contains(&Axis::Y) {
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
        let band = if pass.reductions.is_empty() { settings[Knob::Depth].min(4) } else { REDUCTION_CHUNK };
        // A CPU kernel branches past absent regions by itself, so further classes would gain it little.
        let grouping = Grouping { most_classes: if is_cpu { 5 } else { 8 }, cost: &|class| costs.of(class) };
        let classify = |shape: &Shape| {
            let [width, height, _] = self.layout.grid.extents().map(|extent| extent as i32);
            // Columns that need no halo start on whole cache lines.
            let alignment = (1 << shape.owned[0].trailing_zeros().min(5)).max(shape.alignment);
            let alignment = if shape.margin[0] == 0 && !is_cpu { alignment } else { shape.alignment };
            let columns = [
                split(0..width, shape.owned[0], alignment).collect(),
                split(0..height, shape.owned[1], 1).collect(),
            ];
            Columns::new(self.layout, self.census, &windows, &all, columns).classes(band, &grouping)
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

        let mut phase = Vec::new();
        for (number, (class, stretches)) in classes.iter().enumerate() {
            let Variant { pass, windows, shape } = variant(class, &settings)?;
            // On a GPU, slow tiles are made shallow, so that the pass does not wait for the last of them.
            let slowness = if is_cpu { 1.0 } else { costs.of(class) / costs.lean };
            let depth = ((settings[Knob::Depth] as f64 / slowness) as usize).max(band);
            let mut tiles = cut_tiles(stretches, &shape, depth, band);
            if number + 1 == classes.len() {
                let reach = windows.reach();
                let shallowest = (3 * (reach.low[2] + reach.high[2]) as usize).max(8);
                taper(&mut tiles, shape.concurrent_tiles, shallowest, band);
            }
            plan.traffic_bytes += dense_traffic(self.context(), &pass, &windows, &tiles);
            let names: Vec<_> = class.iter().map(|feature| feature.name(self.program)).collect();
            let meets = if names.is_empty() { "nothing".into() } else { names.join(", ") };
            let summary = format!("{} step(s) of `{}`, for tiles that meet {meets}.", plan.steps, pass.name);
            let name = if class.is_empty() {
                format!("{}_lean", pass.name)
            } else {
                format!("{}_class{}", pass.name, class_code(class, &all))
            };
            let sweep = Sweep { context: self.context(), pass: &pass, windows: &windows, shape: &shape };
            phase.push(sweep.print(&name, &summary, tiles.iter().flat_map(describe).collect())?);
        }
        plan.traffic_bytes += confined_traffic(self.context(), pass);
        plan.phases.push(phase);
        Ok(())
    }

    /// The scratch fields that a pass fills, the periodic halos of what it stored, and its reductions' trees.
    fn add_aftermath(&self, plan: &mut Plan, pass: &Pass) {
        for &(slot, stage) in pass.stores.iter().filter(|(slot, _)| matches!(slot, Slot::Scratch(_))) {
            let stage = &pass.stages[stage];
            plan.temporaries.push((
                Array::Cells(slot),
                stage.element,
                stage.region.map_or(Ok(self.layout.elements), Err),
            ));
        }
        let wraps = |axis: &Axis| self.layout.grid.is_periodic(*axis) && self.layout.halo[axis.index()] > 0;
        for axis in Axis::ALL.into_iter().filter(wraps).filter(|_| !pass.stores.is_empty()) {
            plan.phases.push(vec![refill_halo(self.context(), pass, axis)]);
        }
        let [_, height, depth] = self.layout.grid.extents();
        for &reduce in &pass.reductions {
            for (launch, read, elements) in
                reduce_tree(self.context(), reduce, height * depth.div_ceil(REDUCTION_CHUNK))
            {
                plan.temporaries.push((read, pass.stages[reduce.value].element, Ok(elements)));
                plan.phases.push(vec![launch]);
            }
        }
    }
}

fn describe([x, y, z]: &Tile) -> [i32; TILE_WORDS] {
    [x.start, x.end, y.start, y.end, z.start, z.end, 0, 0]
}

/// A name that depends on the class alone, so that its kernel is found in the cache whatever the other classes are.
fn class_code(class: &Class, all: &Class) -> String {
    all.iter().take(64).map(|feature| if class.contains(feature) { '1' } else { '0' }).collect()
}
