//! The parts of a problem that no wall, shift or fixed value holds. Each has a solution only if what flows into it
//! sums to zero, and then only up to a constant, which is chosen to make its mean zero.

use std::ops::Range;

use fieldsmith_kernel::Cell;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::significant;
use rayon::prelude::*;

use crate::components::Components;
use crate::discrete::{Coefficient, Equation, Load};
use crate::network::{Network, Row};

/// A net inflow below this share of all flows is rounding, even in a file of f32.
const ROUNDING: f64 = 1e-6;
/// Above this share, it is never taken for the error of sampling a smooth source.
const MOST_TRUNCATION: f64 = 0.05;
/// Halving the cells leaves a quarter of such an error, or half across a periodic seam, and all of a true imbalance.
const LEFT_AFTER_REFINING: f64 = 0.6;

pub struct Floating {
    parts: Parts,
    /// For each part, the net inflow per volume that is taken off the source.
    excess: Vec<f64>,
}

enum Parts {
    /// Everything is held.
    None,
    /// The whole box is one floating part, with rows of this length.
    Whole(usize),
    /// Conductivities of zero may cut the box. Parts are numbered as its components.
    Cut(Components),
}

/// Sums over one part.
#[derive(Clone, Copy, Default)]
struct Flows {
    net: f64,
    gross: f64,
    volume: f64,
    first: Option<Cell>,
}

impl Floating {
    pub fn new(equation: &Equation) -> Self {
        let any = |values: &Coefficient, test: fn(&f64) -> bool| match values {
            Coefficient::Uniform(value) => test(value),
            Coefficient::Varying(values) => values.par_iter().any(test),
        };
        let walls = equation.lines.iter().flat_map(|line| [line.wall(0), line.wall(1)]);
        let is_cut =
            || equation.axes.iter().any(|axis| any(&equation.conductivity[axis.index()], |&k| k == 0.0));
        let parts = if !any(&equation.shift, |&shift| shift == 0.0) {
            Parts::None
        } else if is_cut() {
            Parts::Cut(Components::new(equation))
        } else if equation.fixed.is_some()
            || walls.flatten().any(|wall| wall.a != 0.0)
            || any(&equation.shift, |&shift| shift > 0.0)
        {
            Parts::None
        } else {
            Parts::Whole(equation.lines[0].unknowns())
        };
        Self { parts, excess: Vec::new() }
    }

    /// How many parts float.
    pub fn count(&self) -> usize {
        match &self.parts {
            Parts::None => 0,
            Parts::Whole(_) => 1,
            Parts::Cut(components) => components.floating().count(),
        }
    }

    /// One more than the highest number that a part can have.
    pub fn numbers(&self) -> usize {
        match &self.parts {
            Parts::Cut(components) => components.count(),
            _ => self.count(),
        }
    }

    /// The stretches of a row of unknowns that float, each with the number of its part.
    pub fn runs(&self, row: Row) -> Vec<(Range<usize>, usize)> {
        match &self.parts {
            Parts::None => Vec::new(),
            Parts::Whole(width) => vec![(0..*width, 0)],
            Parts::Cut(components) => {
                components.runs(row).filter(|run| components.is_floating(run.1)).collect()
            }
        }
    }

    /// Zeroes the unknowns of a row that have neither a link nor a ground.
    pub fn clear_isolated(&self, row: Row, out: &mut [f64]) {
        let Parts::Cut(components) = &self.parts else { return };
        let mut end = 0;
        for (run, _) in components.runs(row) {
            out[std::mem::replace(&mut end, run.end)..run.start].fill(0.0);
        }
        out[end..].fill(0.0);
    }

    /// Makes a row of the right-hand side one that the equation can balance.
    pub fn remove_excess(&self, equation: &Equation, row: Row, out: &mut [f64]) {
        self.clear_isolated(row, out);
        for (run, part) in self.runs(row) {
            let volume = equation.control_volumes(row);
            run.for_each(|x| out[x] -= self.excess[part] * volume(x));
        }
    }

    /// Finds each part's net inflow, and refuses any that is not rounding or truncation, unless `is_forced`.
    /// `refined` gives the same load on cells of half the size, where it can. Truncation is worth a warning.
    pub fn balance(
        &mut self,
        equation: &Equation,
        load: &Load,
        is_forced: bool,
        refined: impl FnOnce() -> Option<(Load, Equation)>,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let (flows, isolated) = self.flows(equation, load);
        self.excess =
            flows.iter().map(|part| if part.volume > 0.0 { part.net / part.volume } else { 0.0 }).collect();
        if is_forced {
            return Ok(None);
        }
        if let Some(unknown) = isolated {
            return Err(Diagnostic::error(
                "the problem has no solution: a source lies where nothing conducts",
            )
            .at("source", format!("this, or a wall's flux, is not zero at {}", place(equation, unknown)))
            .at("conductivity", "nothing can flow away from there")
            .help("make it zero there, or set `balance_source = true` to have it left out"));
        }
        let Some(part) = flows.iter().find(|part| part.net.abs() > ROUNDING * part.gross) else {
            return Ok(None);
        };
        let share = part.net.abs() / part.gross;
        let sum = format!(
            "sum to {}, which is {} % of their magnitudes",
            significant(part.net, 4),
            significant(100.0 * share, 3)
        );
        if matches!(self.parts, Parts::Whole(_))
            && share <= MOST_TRUNCATION
            && let Some((load, equation)) = refined()
            && Self::new(&equation).flows(&equation, &load).0[0].net.abs()
                <= LEFT_AFTER_REFINING * part.net.abs()
        {
            return Ok(Some(
                Diagnostic::warning(
                    "the source does not quite balance on this grid, and its mean has been taken off",
                )
                .at("source", format!("sources and wall fluxes {sum}"))
                .note("the sum shrinks with the cells, so it is an error of sampling")
                .help("set `balance_source = true` to say that this is meant"),
            ));
        }
        let subject = match (&self.parts, part.first) {
            (Parts::Cut(_), Some(first)) => {
                format!("the part around {}, which is cut off", place(equation, first))
            }
            _ => "the box".into(),
        };
        Err(Diagnostic::error("the problem has no solution: the source is incompatible with the walls")
            .at("source", format!("sources and wall fluxes {sum}"))
            .note(format!("no wall, shift or fixed value drains {subject}, so they must sum to zero"))
            .help(
                "add a sink or a Dirichlet wall, or set `balance_source = true` to have the mean taken off",
            ))
    }

    /// The sums over each part, in an order that does not depend on the threads; and the first isolated unknown
    /// that has a load.
    fn flows(&self, equation: &Equation, load: &Load) -> (Vec<Flows>, Option<Cell>) {
        /// Rows whose sums are held at once.
        const BATCH: usize = 4096;
        let (mut totals, mut isolated) = (vec![Flows::default(); self.numbers()], None);
        let [width, height, depth] = equation.grid().extents();
        let rows = if matches!(self.parts, Parts::None) { 0 } else { height * depth };
        let of_row = |(values, kept): &mut (Vec<f64>, Vec<f64>), index: usize| {
            let row @ [y, z] = [index % height, index / height];
            load.right_side(equation, row, values);
            kept.clone_from(values);
            self.clear_isolated(row, kept);
            let sums = self.runs(row).into_iter().map(|(run, part)| {
                let (net, gross) =
                    values[run.clone()].iter().fold((0.0, 0.0), |sums, b| (sums.0 + b, sums.1 + b.abs()));
                let first = Some([run.start, y, z]);
                (part, Flows { net, gross, first, volume: run.map(equation.control_volumes(row)).sum() })
            });
            (
                sums.collect::<Vec<_>>(),
                (0..width).find(|&x| kept[x] == 0.0 && values[x] != 0.0).map(|x| [x, y, z]),
            )
        };
        for start in (0..rows).step_by(BATCH) {
            let batch = (start..rows.min(start + BATCH)).into_par_iter();
            for (sums, fault) in batch.map_init(|| (vec![0.0; width], Vec::new()), of_row).collect::<Vec<_>>()
            {
                isolated = isolated.or(fault);
                for (part, Flows { net, gross, volume, first }) in sums {
                    let total = &mut totals[part];
                    (total.net, total.gross, total.volume) =
                        (total.net + net, total.gross + gross, total.volume + volume);
                    total.first = total.first.or(first);
                }
            }
        }
        (totals, isolated)
    }
}

fn place(equation: &Equation, unknown: Cell) -> String {
    let position = |index: usize| significant(equation.lines[index].position(unknown[index]), 6);
    let coordinates: Vec<_> =
        equation.axes.iter().map(|axis| format!("{axis} = {}", position(axis.index()))).collect();
    coordinates.join(", ")
}
