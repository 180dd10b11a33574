//! Follows a geodesic to the last digit, as a chain of Chebyshev series.
//!
//! Each piece is found by Picard iteration at its Chebyshev points, and is as long as its series allows. The
//! pieces do not depend on the times asked for, and only the current one is kept.

use fieldsmith_kernel::{DoubleDouble, Real};

use super::Point;
use super::geodesic::Geodesic;

/// A piece whose iteration has not settled by then is too long.
const MOST_ITERATIONS: usize = 40;

/// Of a piece, in units of the hole's mass.
const FIRST_LENGTH: f64 = 4.0;
const GREATEST_LENGTH: f64 = 256.0;

pub struct Integrator<T> {
    geodesic: Geodesic<T>,
    /// The error that a piece may add to a phase, in radians.
    tolerance: f64,
    /// From values at the Chebyshev points, in rising order, to coefficients.
    to_series: Vec<Vec<T>>,
    /// From those values to their integrals from −1.
    to_integrals: Vec<Vec<T>>,
    piece: Piece<T>,
}

struct Piece<T> {
    start: f64,
    length: f64,
    /// ξ, χ and φ̃ at the start, and at the end. The first two are kept within a turn.
    phases: [[DoubleDouble; 3]; 2],
    /// Of a [`Point`], with φ̃ measured from the start.
    series: Vec<[T; 6]>,
}

impl Integrator<f64> {
    pub fn coarse(geodesic: Geodesic<f64>) -> Self {
        Self::new(geodesic, 16, 4e-15)
    }
}

impl Integrator<DoubleDouble> {
    pub fn fine(geodesic: Geodesic<DoubleDouble>) -> Self {
        Self::new(geodesic, 28, 1e-30)
    }
}

impl<T: Real + Into<DoubleDouble>> Integrator<T> {
    fn new(geodesic: Geodesic<T>, degree: usize, tolerance: f64) -> Self {
        let angles = (0..2 * degree).map(|k| T::number(DoubleDouble::PI * k as f64 / degree as f64));
        let cosines: Vec<T> = angles.map(T::cos).collect();
        let chebyshev = |order: usize, point: usize| cosines[order * (degree - point) % (2 * degree)];
        let share = |index: usize| if index == 0 || index == degree { 0.5 } else { 1.0 };
        let matrix = |entry: &dyn Fn(usize, usize) -> T| -> Vec<Vec<T>> {
            (0..=degree).map(|row| (0..=degree).map(|column| entry(row, column)).collect()).collect()
        };
        let to_series = matrix(&|order, point| {
            chebyshev(order, point) * (2.0 * share(order) * share(point)) / degree as f64
        });
        let antiderivative = |order: usize, point: usize| match order {
            0 => chebyshev(1, point),
            1 => chebyshev(2, point) * 0.25,
            _ => {
                let [above, below] = [order + 1, order - 1].map(|n| chebyshev(n, point) / (2 * n) as f64);
                above - below
            }
        };
        let integrals = matrix(&|point, order| antiderivative(order, point) - antiderivative(order, 0));
        let to_integrals = matrix(&|point, from| dot(&integrals[point], |order| to_series[order][from]));
        let piece = Piece { start: 0.0, length: 0.0, phases: Default::default(), series: Vec::new() };
        Self { geodesic, tolerance, to_series, to_integrals, piece }
    }

    pub fn at(&mut self, time: DoubleDouble) -> Point<DoubleDouble> {
        while time.to_f64() >= self.piece.start + self.piece.length {
            // Lengths are powers of two, so that their sums are exact.
            let longest = if self.piece.series.is_empty() { FIRST_LENGTH } else { 2.0 * self.piece.length };
            let longest = longest.min(GREATEST_LENGTH);
            let mut lengths = std::iter::successors(Some(longest), |length| Some(length / 2.0));
            self.piece = lengths.find_map(|length| self.next_piece(length)).expect("the list is endless");
        }
        let Piece { start, length, phases, series } = &self.piece;
        let twice = T::number((time - *start) * (4.0 / length) - 2.0);
        // Clenshaw's recurrence.
        let (mut last, mut before) = ([T::number(0.0); 6], [T::number(0.0); 6]);
        for coefficients in series.iter().rev() {
            (last, before) = (std::array::from_fn(|k| coefficients[k] + twice * last[k] - before[k]), last);
        }
        let mut point = Point::from_list(std::array::from_fn(|k| (last[k] - twice * before[k] * 0.5).into()));
        point.position[2] += phases[0][2];
        point
    }

    fn next_piece(&self, length: f64) -> Option<Piece<T>> {
        let size = |number: T| number.into().to_f64().abs();
        let first = self.piece.phases[1];
        let origin = [first[0], first[1], 0.0.into()].map(T::number);
        let mut advances = vec![[origin[2]; 3]; self.to_series.len()];
        for _ in 0..MOST_ITERATIONS {
            let flow = |advance: &[T; 3]| self.geodesic.flow([0, 1, 2].map(|k| origin[k] + advance[k]));
            let (rates, points): (Vec<[T; 3]>, Vec<Point<T>>) = advances.iter().map(flow).unzip();
            let mut has_settled = true;
            for (advance, weights) in advances.iter_mut().zip(&self.to_integrals) {
                let next = [0, 1, 2].map(|k| dot(weights, |point| rates[point][k]) * (length / 2.0));
                has_settled &= (0..3).all(|k| size(next[k] - advance[k]) <= self.tolerance);
                *advance = next;
            }
            if !has_settled {
                continue;
            }
            let values: Vec<[T; 6]> = points.iter().map(Point::list).collect();
            let coefficients = |weights: &Vec<T>| std::array::from_fn(|k| dot(weights, |at| values[at][k]));
            let series: Vec<[T; 6]> = self.to_series.iter().map(coefficients).collect();
            // The last terms of the velocities, as errors of position over the piece.
            let scales = [length / size(series[0][0]), length, length];
            let is_small = |last: &[T; 6]| (0..3).all(|k| size(last[3 + k]) * scales[k] <= self.tolerance);
            let mut last = [0, 1, 2].map(|k| first[k] + advances[advances.len() - 1][k].into());
            for phase in &mut last[..2] {
                *phase -= DoubleDouble::PI * (2.0 * (phase.to_f64() / std::f64::consts::TAU).round());
            }
            let start = self.piece.start + self.piece.length;
            let is_resolved = series.iter().rev().take(2).all(is_small);
            return is_resolved.then_some(Piece { start, length, phases: [first, last], series });
        }
        None
    }
}

fn dot<T: Real>(weights: &[T], value: impl Fn(usize) -> T) -> T {
    (1..weights.len()).fold(weights[0] * value(0), |sum, index| sum + weights[index] * value(index))
}
