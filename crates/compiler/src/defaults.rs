//! The knobs that a schedule leaves open, and the schedules near one that a tuner should try.

use fieldsmith_kernel::{Axis, Chain, MAX_STEPS_PER_PASS};

use crate::hoist::hoist_planar_sums;
use crate::layout::PAGE;
use crate::pass::{Pass, is_repeatable, is_streamable};
use crate::print::Context;
use crate::schedule::{Knob, Schedule, ScheduleError, Settings};
use crate::shape::Shape;
use crate::specialise::lean;
use crate::target::Dialect;
use crate::tiles::{LONG_RUN_UP, quickest_depth};
use crate::windows::Windows;

/// What the rules below know of a chain, away from its regions.
struct Survey<'a> {
    context: Context<'a>,
    chain: Chain,
    asked: &'a Schedule,
    settings: Settings,
    /// How far one step reads.
    reach: [usize; 3],
    /// Whether one step has stages that read each other's neighbours.
    is_staged: bool,
    is_paired: bool,
    real_bytes: usize,
    /// Whether the fields are too large to stay in cache from one pass to the next.
    is_large: bool,
    most_steps: usize,
}

/// Decides every knob that `asked` leaves open.
pub(crate) fn complete(
    context: Context<'_>,
    chain: Chain,
    asked: &Schedule,
) -> Result<Settings, ScheduleError> {
    asked.check()?;
    let Context { program, layout, target, .. } = context;
    let step = Pass::fuse(program, chain, 1);
    let (reach, lean) = (Windows::new(&step).reach().widest(), lean(&step));
    let windows = Windows::new(&lean);
    let cell_bytes: usize =
        lean.stores.iter().map(|&(_, stage)| 2 * lean.stages[stage].element.bytes()).sum();
    let fits = (0..3).filter(|&axis| reach[axis] > 0).map(|axis| layout.halo[axis] / reach[axis]);
    // A list of items has nothing to march through.
    let is_list = layout.grid.axes().len() == 1 && reach == [0; 3] && target.dialect != Dialect::C;
    let is_streamed = matches!(asked, Schedule::Streamed(_)) && is_streamable(program, chain) && !is_list;
    let mut survey = Survey {
        context,
        chain,
        asked,
        settings: Settings::plain(is_streamed),
        reach,
        is_staged: windows.halo_of(&windows.computed).widest() != [0; 3],
        is_paired: step.is_paired,
        real_bytes: lean.widest_real(&windows.computed),
        is_large: cell_bytes * layout.grid.cells() > target.cache_bytes,
        most_steps: fits.min().unwrap_or(MAX_STEPS_PER_PASS).min(MAX_STEPS_PER_PASS),
    };
    if let Some(steps) = asked.knob(Knob::Steps).filter(|&steps| steps > survey.most_steps) {
        return Err(ScheduleError(format!(
            "the halos of this grid hold {} steps a pass, not {steps}",
            survey.most_steps
        )));
    }
    if !is_repeatable(program, chain) || !is_streamed {
        survey.most_steps = 1;
    }
    match target.dialect {
        Dialect::C => survey.choose_for_cpu(),
        _ if !survey.settings.streamed => survey.choose_direct_for_gpu(),
        _ if survey.is_volume() => survey.choose_for_gpu_volume(),
        _ => survey.choose_for_gpu_plane(),
    }
    if is_streamed && survey.settings[Knob::Steps] == 1 && windows.run_up() >= LONG_RUN_UP {
        let shape = Shape::new(target, &survey.settings, &lean, &windows)?;
        let [width, height, planes] = layout.grid.extents();
        let columns = width.div_ceil(shape.owned[0]) * height.div_ceil(shape.owned[1]);
        survey.choose(Knob::Depth, quickest_depth(columns, planes, shape.concurrent_tiles, windows.run_up()));
    }
    survey.settings[Knob::Steps] = survey.settings[Knob::Steps].min(survey.most_steps);
    Ok(survey.settings)
}

impl Survey<'_> {
    fn is_volume(&self) -> bool {
        self.context.layout.grid.axes().contains(&Axis::Y)
    }

    fn choose(&mut self, knob: Knob, default: usize) -> usize {
        self.settings[knob] = self.asked.knob(knob).unwrap_or(default);
        self.settings[knob]
    }

    /// The most steps, up to `wanted`, whose halo across the march stays within `halo` cells.
    fn steps_within(&self, wanted: usize, halo: usize) -> usize {
        // Double-double chains wait for arithmetic, so more steps would only repeat work and compile slowly.
        let wanted = if self.context.program[self.chain].has_pairs { 1 } else { wanted };
        (halo / self.reach[0].max(self.reach[1]).max(1)).min(wanted).min(self.most_steps).max(1)
    }

    /// The words that the windows of a pass hold for each cell of a lean tile.
    fn words(&self, steps: usize, prefetch: usize) -> usize {
        let lean = hoist_planar_sums(&lean(&Pass::fuse(self.context.program, self.chain, steps)));
        Windows::new(&lean).words(&lean, prefetch).max(1)
    }

    /// Whether each step carries more than two planes along the march, as a 27-point stencil does.
    fn keeps_sums(&self) -> bool {
        self.most_steps > 1 && self.words(2, 0) > self.words(1, 0) + self.real_bytes / 2
    }

    /// Deep tiles repeat less work at their ends, but there must be enough of them for every processor.
    fn choose_depth(&mut self, cross_section: usize, tiles_per_processor: usize, least: usize, most: usize) {
        let tiles = self.context.target.processors * tiles_per_processor;
        let depth = self.context.layout.grid.cells() / (cross_section * tiles).max(1);
        self.choose(Knob::Depth, 1 << depth.clamp(least.min(most), most).ilog2());
    }

    fn choose_for_cpu(&mut self) {
        let ([width, height, _], target) = (self.context.layout.grid.extents(), self.context.target);
        self.choose(Knob::Vector, (target.vector_bytes / self.real_bytes).min(PAGE));
        self.choose(Knob::Bypass, usize::from(self.is_large));
        let wanted = match (self.is_volume(), self.is_staged) {
            (false, _) => 8,
            (_, true) => 2,
            // Such a stencil has work enough for the time that its data take to arrive.
            _ if self.keeps_sums() => 1,
            _ => 4,
        };
        let steps = self.choose(Knob::Steps, self.steps_within(wanted, 16));
        self.choose(Knob::Prefetch, usize::from(self.is_large && self.settings.streamed));
        let row_bytes = match (self.settings.streamed, self.is_volume()) {
            (false, _) => 4096 * self.real_bytes,
            // Whole rows, for as long as one sweep streams them.
            (_, true) => self.real_bytes * if steps == 1 && !self.is_staged { 1024 } else { 512 },
            _ => (target.local_bytes / 512).clamp(1024, 2048),
        };
        let width = self.choose(Knob::Width, row_bytes / self.real_bytes).min(width);
        let mut rows = 1;
        if self.is_volume() {
            let row_bytes = 4 * self.words(steps, 1) * (width + 2 * PAGE);
            let fitting = (target.local_bytes / 2 / row_bytes).saturating_sub(2 * steps * self.reach[1]);
            // Thinner tiles would spend more on their halos than a miss of the cache costs.
            let least = (if self.is_staged { 5 } else { 8 } * steps * self.reach[1]).max(16);
            rows =
                self.choose(Knob::Height, fitting.max(least).min(256 / self.real_bytes) / 8 * 8).min(height);
        }
        self.choose_depth(width * rows, 8, 8 * steps.max(2), 256);
    }

    fn choose_direct_for_gpu(&mut self) {
        let threads = self.context.target.max_workgroup.min(256);
        let width = self.choose(Knob::Width, if self.is_volume() { threads.min(64) } else { threads });
        self.choose(Knob::Height, threads / width);
        self.choose_depth(threads, 64, 1, 8);
    }

    fn choose_for_gpu_plane(&mut self) {
        self.choose(Knob::Prefetch, 1);
        self.choose(Knob::Unroll, 2);
        let width = self.choose(Knob::Width, self.context.target.max_workgroup.min(32));
        let vector = if self.is_paired {
            2
        } else if self.is_large {
            8 / self.real_bytes
        } else {
            1
        };
        let vector = self.choose(Knob::Vector, vector);
        let steps =
            self.steps_in_registers(self.steps_within(if self.is_large { 6 } else { 4 }, 8), vector, width);
        let steps = self.choose(Knob::Steps, steps);
        self.choose(Knob::Share, usize::from(self.is_staged || steps > 1));
        self.choose_depth(width * vector, 32, 8, 128);
    }

    fn choose_for_gpu_volume(&mut self) {
        self.choose(Knob::Unroll, 2);
        let (target, is_double) = (self.context.target, self.real_bytes == 8);
        let (share, widest) = (self.context.layout.grid.cells() / target.processors, 16 / self.real_bytes);
        let (is_small, is_shallow) = (share < 4096, self.is_staged && self.reach[1] <= 2);
        // Several small workgroups to a processor wait less at barriers, but deep halos need a large one. A grid that
        // cannot fill the device is done soonest by many threads with few cells.
        let (threads, vector, rows) = match (is_shallow, self.is_staged) {
            _ if share < 64 => (if is_shallow { 128 } else { 192 }, 1, 1),
            (true, _) => (128, if is_small { 2 } else { widest }, 1 + usize::from(self.is_paired)),
            _ if is_small => (256, 2, 2),
            (_, true) => (384, widest, 2),
            _ => (if is_double { 512 } else { 256 }, widest, 2),
        };
        let threads = threads.min(target.max_workgroup);
        let (vector, rows) = (self.choose(Knob::Vector, vector), self.choose(Knob::Rows, rows));
        let steps = self.steps_in_registers(self.steps_within(4, 4), vector * rows, 512);
        let steps = self.choose(Knob::Steps, if self.is_staged { 1 } else { steps });
        let width = self.choose(
            Knob::Width,
            threads.min(if self.is_staged || (steps > 1 && !is_double) { 16 } else { 32 }),
        );
        if self.is_staged || steps > 1 {
            self.choose(Knob::Share, 1);
            self.choose(Knob::Prefetch, if is_small { 2 } else { 1 });
            let height = self.choose(Knob::Height, (threads / width).max(1));
            self.choose_depth(width * vector * height * rows, 3, 8, 128);
        } else {
            // Without intermediates, tiles need not overlap, and many small ones hide the wait for memory.
            self.choose(Knob::Share, 0);
            self.choose(Knob::Prefetch, usize::from(is_double && !self.keeps_sums()));
            let height = self.choose(Knob::Height, (threads.min(128) / width).max(1));
            self.choose_depth(width * vector * height * rows, 16, 8, 32);
        }
    }

    /// The most steps, up to `wanted`, whose windows a thread can hold for some cells.
    fn steps_in_registers(&self, wanted: usize, cells: usize, workgroup: usize) -> usize {
        let fits = |&steps: &usize| self.words(steps, 1) * cells <= Shape::window_registers(workgroup);
        (2..=wanted).rev().find(fits).unwrap_or(1)
    }
}

/// The knobs that matter to a target, those that most often pay first.
pub(crate) fn knobs(context: Context<'_>) -> Vec<Knob> {
    use Knob::{Bypass, Depth, Height, Prefetch, Rows, Share, Steps, Unroll, Vector, Width};
    let all: &[Knob] = match context.target.dialect {
        Dialect::C => &[Steps, Width, Height, Depth, Prefetch, Bypass, Vector],
        _ => &[Depth, Steps, Vector, Height, Rows, Width, Share, Prefetch, Unroll],
    };
    let is_volume = context.layout.grid.axes().contains(&Axis::Y);
    all.iter().copied().filter(|knob| is_volume || !matches!(knob, Height | Rows)).collect()
}

/// The values next to a knob's.
pub(crate) fn nearby(knob: Knob, value: usize) -> Vec<usize> {
    match knob {
        Knob::Steps if value >= 6 => vec![value + 2, value - 2],
        Knob::Steps | Knob::Prefetch | Knob::Unroll | Knob::Share | Knob::Bypass => {
            vec![value + 1, value.wrapping_sub(1)]
        }
        Knob::Height => vec![value * 2, value / 2, value * 3 / 2, value * 3 / 4],
        _ => vec![value * 2, value / 2],
    }
}
