//! Coarser and coarser equations on the same box.

use std::sync::Arc;

use fieldsmith_kernel::Axis;
use rayon::prelude::*;

use crate::discrete::{Coefficient, Equation, Line};
use crate::network::Network;

/// A level this small is solved by one product with its inverse.
const MOST_DENSE_UNKNOWNS: usize = 64;
/// An axis that cannot be coarsened may couple this many times as strongly as those that can.
const MOST_STUCK_STRENGTH: f64 = 8.0;
/// What counts as smooth: the ratio between neighbouring cells, that over the whole box, and that between the
/// anisotropies of two places. Beyond these, aggregation needs fewer iterations.
const MOST_JUMP: f64 = 5.0;
const MOST_CONTRAST: f64 = 1e3;
const MOST_CHANGE_OF_ANISOTROPY: f64 = 10.0;

/// The equations of a multigrid, from the finest on.
#[derive(Clone, Debug)]
pub struct Levels {
    pub(super) equations: Vec<Equation>,
    /// The mean conductivity along each axis.
    pub(super) conductivity: [f64; 3],
}

impl Levels {
    /// Fails with what the equation has that geometric coarsening cannot follow.
    pub fn new(equation: &Equation) -> Result<Self, &'static str> {
        if equation.fixed.is_some() {
            return Err("fixed values");
        }
        if equation.axes.iter().any(|axis| range(&equation.conductivity[axis.index()])[0] <= 0.0) {
            return Err("a conductivity of zero");
        }
        let mut levels = Self {
            equations: vec![equation.clone()],
            conductivity: equation.conductivity.each_ref().map(mean),
        };
        while let Some(fine) =
            levels.equations.last().filter(|fine| fine.grid().cells() > MOST_DENSE_UNKNOWNS)
        {
            let lines = levels.coarser_lines(fine).ok_or("one thin cell between two layers of vertices")?;
            levels.equations.push(resampled(fine, lines));
        }
        Ok(levels)
    }

    /// The unknowns along each axis of each level.
    pub fn sizes(&self) -> Vec<[usize; 3]> {
        self.equations.iter().map(|equation| equation.grid().extents()).collect()
    }

    /// Sets a uniform shift on all levels.
    pub(super) fn set_shift(&mut self, shift: f64) {
        self.equations.iter_mut().for_each(|equation| equation.shift = Coefficient::Uniform(shift));
    }

    /// The size of the finest level's diagonal. The cycle divides all operators by it.
    pub(super) fn unit(&self) -> f64 {
        let finest = &self.equations[0];
        let strengths = finest.axes.iter().map(|&axis| self.strength(finest, axis));
        let volume: f64 = finest.lines.iter().map(Line::spacing).product();
        volume * strengths.fold(mean(&finest.shift), f64::max)
    }

    fn strength(&self, equation: &Equation, axis: Axis) -> f64 {
        self.conductivity[axis.index()] / equation.lines[axis.index()].spacing().powi(2)
    }

    /// Pointwise smoothing works only along the axes that couple most strongly, so only those are coarsened.
    fn coarser_lines(&self, fine: &Equation) -> Option<[Line; 3]> {
        let coupled = || fine.axes.iter().copied().filter(|axis| fine.lines[axis.index()].unknowns() > 1);
        let strongest = |axes: &mut dyn Iterator<Item = Axis>| {
            axes.map(|axis| self.strength(fine, axis)).fold(0.0, f64::max)
        };
        let free = strongest(&mut coupled().filter(|axis| halved(fine.lines[axis.index()]).is_some()));
        (strongest(&mut coupled()) <= MOST_STUCK_STRENGTH * free).then(|| {
            Axis::ALL.map(|axis| {
                let line = fine.lines[axis.index()];
                halved(line).filter(|_| self.strength(fine, axis) >= 0.49 * free).unwrap_or(line)
            })
        })
    }
}

/// The line with half the cells, rounded up unless that leaves more than half the unknowns.
fn halved(line: Line) -> Option<Line> {
    let candidates = [line.cells.div_ceil(2), line.cells / 2].map(|cells| Line { cells, ..line });
    let (unknowns, halves) = (line.unknowns(), [line.unknowns() / 2, line.unknowns().div_ceil(2)]);
    candidates.into_iter().find(|coarse| {
        coarse.cells > 0 && halves.contains(&coarse.unknowns()) && (1..unknowns).contains(&coarse.unknowns())
    })
}

fn resampled(fine: &Equation, lines: [Line; 3]) -> Equation {
    let [from, to] = [fine.lines, lines].map(|lines| lines.map(|line| line.cells));
    let mut conductivity: Vec<Coefficient> = Vec::new();
    for own in &fine.conductivity {
        let same = fine.conductivity.iter().zip(&conductivity).find(|(earlier, _)| earlier.is_same_as(own));
        conductivity.push(same.map_or_else(|| averaged(own, from, to), |(_, done)| done.clone()));
    }
    let conductivity = [0, 1, 2].map(|axis| conductivity[axis].clone());
    Equation { lines, shift: averaged(&fine.shift, from, to), conductivity, ..fine.clone() }
}

/// Each coarse cell takes the mean of the fine cells that it overlaps.
fn averaged(values: &Coefficient, from: [usize; 3], to: [usize; 3]) -> Coefficient {
    let Coefficient::Varying(values) = values else { return values.clone() };
    let [along_x, along_y, along_z] = [0, 1, 2].map(|axis| overlaps(from[axis], to[axis]));
    let mut coarse = vec![0.0; to.iter().product()];
    coarse.par_chunks_mut(to[0]).enumerate().for_each(|(row, out)| {
        for &(z, share_z) in &along_z[row / to[1]] {
            for &(y, share_y) in &along_y[row % to[1]] {
                let cells = &values[(z * from[1] + y) * from[0]..];
                for (out, parts) in out.iter_mut().zip(&along_x) {
                    *out += share_z * share_y * parts.iter().map(|&(x, share)| share * cells[x]).sum::<f64>();
                }
            }
        }
    });
    Coefficient::Varying(Arc::new(coarse))
}

/// For each of `coarse` equal cells, the fine cells that it overlaps and their shares of it.
fn overlaps(fine: usize, coarse: usize) -> Vec<Vec<(usize, f64)>> {
    let of_cell = |cell: usize| {
        let (start, end) = (cell * fine, (cell + 1) * fine);
        let share =
            |part: usize| (end.min((part + 1) * coarse) - start.max(part * coarse)) as f64 / fine as f64;
        (start / coarse..end.div_ceil(coarse)).map(|part| (part, share(part))).collect()
    };
    (0..coarse).map(of_cell).collect()
}

/// Whether the coefficients change gently enough for coarse grids to stand for fine ones.
pub fn is_smooth(equation: &Equation) -> bool {
    let conductivities: Vec<_> =
        equation.axes.iter().map(|axis| &equation.conductivity[axis.index()]).collect();
    let cells = equation.lines.map(|line| line.cells);
    let is_gentle = |values: &Coefficient| {
        let [least, most] = range(values);
        most <= MOST_CONTRAST * least && !has_jump(values, cells)
    };
    let keeps_its_ratio = |other: &Coefficient| {
        let ratios = (0..cells.iter().product())
            .into_par_iter()
            .map(|cell| other.at(cell) / conductivities[0].at(cell));
        let [least, most] = extremes(ratios);
        is_gentle(other) && most <= MOST_CHANGE_OF_ANISOTROPY * least
    };
    let is_like_first = |other: &Coefficient| {
        other.is_same_as(conductivities[0]) || other.uniform().and(conductivities[0].uniform()).is_some()
    };
    // A shift that is large in places fixes values there, in effect.
    let spacing = equation.axes.iter().map(|axis| equation.lines[axis.index()].spacing()).fold(0.0, f64::max);
    let is_slight = range(&equation.shift)[1] * spacing * spacing <= 0.1 * range(conductivities[0])[0];
    is_gentle(conductivities[0])
        && conductivities[1..].iter().all(|other| is_like_first(other) || keeps_its_ratio(other))
        && (is_slight || is_gentle(&equation.shift))
}

fn has_jump(values: &Coefficient, [width, height, _]: [usize; 3]) -> bool {
    let Coefficient::Varying(values) = values else { return false };
    let differ = |(&a, &b): (&f64, &f64)| a > MOST_JUMP * b || b > MOST_JUMP * a;
    [(width, 1), (width * height, width), (values.len(), width * height)].into_iter().any(|(run, apart)| {
        values
            .par_chunks(run)
            .any(|cells| cells.par_iter().zip(&cells[apart..]).with_min_len(1 << 16).any(differ))
    })
}

fn range(values: &Coefficient) -> [f64; 2] {
    match values {
        Coefficient::Uniform(value) => [*value; 2],
        Coefficient::Varying(values) => extremes(values.par_iter().copied()),
    }
}

fn extremes(values: impl ParallelIterator<Item = f64>) -> [f64; 2] {
    values.map(|value| [value; 2]).reduce(|| [f64::INFINITY, 0.0], |a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// Summed in one order, so that results do not depend on the threads.
fn mean(values: &Coefficient) -> f64 {
    match values {
        Coefficient::Uniform(value) => *value,
        Coefficient::Varying(values) => values.iter().sum::<f64>() / values.len() as f64,
    }
}
