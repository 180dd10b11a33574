//! A worldline that is given row by row, in Boyer-Lindquist coordinates.
//!
//! Rows are moved to the solver's coordinates, with the first at T = 0. The polynomial through the nearest seven gives
//! each its velocity and acceleration, and quintics join them, so that the acceleration is continuous.

use std::f64::consts::{PI, TAU};
use std::path::Path;

use fieldsmith_formats::{NamedRow, read_columns};
use fieldsmith_kernel::DoubleDouble;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::significant;
use rayon::prelude::*;

use super::{Extent, Point};
use crate::hole::BlackHole;
use crate::particle::Motion;

/// The columns of the file. Without θ the motion is equatorial.
pub const COLUMNS: [(&str, Option<DoubleDouble>); 4] =
    [("t", None), ("r", None), ("theta", Some(DoubleDouble::FRAC_PI_2)), ("phi", None)];

type Row = NamedRow<DoubleDouble, 4>;

const MOST_ROWS: usize = 2_000_000;
const STENCIL: usize = 7;

/// θ within this of π/2 is equatorial. It is what remains of π/2 in seven digits.
const EQUATOR: f64 = 1e-6;

pub struct Table {
    times: Vec<DoubleDouble>,
    /// For each row, the value and first two derivatives of r, θ and φ̃.
    jets: Vec<[[DoubleDouble; 3]; 3]>,
    pub extent: Extent,
    /// How much of the velocity depends on the highest order of the interpolation.
    pub roughness: f64,
}

impl Table {
    pub fn read(path: &Path, hole: BlackHole) -> Result<Self, Diagnostic> {
        let mut rows = read_columns(path, COLUMNS).map_err(|cause| Diagnostic::error(cause.to_string()))?;
        let refuse = |row: &Row, cause: &str| {
            Diagnostic::error(format!("at line {} of {}, {cause}", row.line, path.display()))
        };
        if !(STENCIL..=MOST_ROWS).contains(&rows.len()) {
            let count = rows.len();
            return Err(Diagnostic::error(format!(
                "{} has {count} rows; a worldline has from {STENCIL} to {MOST_ROWS}",
                path.display()
            )));
        }
        for (index, row) in rows.iter().enumerate() {
            let [t, r, theta, _] = row.values;
            if index > 0 && t <= rows[index - 1].values[0] {
                return Err(refuse(row, "t does not rise"));
            } else if r <= hole.horizon() {
                let horizon = significant(hole.horizon().to_f64(), 6);
                return Err(refuse(row, &format!("r is not outside the horizon at {horizon}"))
                    .help("end the table earlier"));
            } else if !(theta > 0.0 && theta < PI) {
                return Err(
                    refuse(row, "theta is not between the poles, 0 and π").note("angles are in radians")
                );
            }
        }
        unwrap_azimuth(&mut rows);

        let convert = |row: &Row| {
            let [t, r, theta, phi] = row.values;
            let [time_shift, azimuth_shift] = hole.coordinate_shifts(r);
            (t + time_shift, [r, theta, phi + azimuth_shift])
        };
        let (mut times, positions): (Vec<_>, Vec<_>) = rows.par_iter().map(convert).unzip();
        let start = times[0];
        times.iter_mut().for_each(|time| *time -= start);
        let too_fast = |row: usize| {
            refuse(&rows[row], "the worldline is faster than light")
                .note("t and r are in units of the hole's mass, and angles in radians")
        };
        // Slices of one T are spacelike.
        if let Some(row) = times.windows(2).position(|pair| pair[1] <= pair[0]) {
            return Err(too_fast(row));
        }

        let fit = |row: usize| differentiate(&times, &positions, row);
        let (jets, changes): (Vec<_>, Vec<_>) = (0..times.len()).into_par_iter().map(fit).unzip();
        let extent = extent(&jets);
        let roughness = changes.into_iter().fold(0.0, f64::max) / extent.angular_speed.max(1e-3);
        let table = Self { times, jets, extent, roughness };
        let is_too_fast = |&row: &usize| {
            [0.0, 0.25, 0.5, 0.75, 1.0].into_iter().any(|share| {
                let point =
                    Point::from_list(table.between(row, share.into()).list().map(DoubleDouble::to_f64));
                let rate = Motion::new(hole.spin.to_f64(), point).proper_rate_squared;
                !(rate > 0.0 && point.position[0] > hole.horizon().to_f64())
            })
        };
        (0..rows.len() - 1)
            .into_par_iter()
            .find_first(is_too_fast)
            .map_or(Ok(table), |row| Err(too_fast(row)))
    }

    pub fn rows(&self) -> usize {
        self.times.len()
    }

    /// T of the last row.
    pub fn span(&self) -> f64 {
        self.times[self.rows() - 1].to_f64()
    }

    pub fn at(&self, time: DoubleDouble) -> Point<DoubleDouble> {
        let row = self.times.partition_point(|&start| start <= time).clamp(1, self.rows() - 1) - 1;
        self.between(row, (time - self.times[row]) / (self.times[row + 1] - self.times[row]))
    }

    /// At the share `u` of the way from a row to the next.
    fn between(&self, row: usize, u: DoubleDouble) -> Point<DoubleDouble> {
        let length = self.times[row + 1] - self.times[row];
        let quintic = |axis: usize| {
            let scaled =
                |[value, rate, change]: [DoubleDouble; 3]| [value, rate * length, change * length * length];
            let ([p0, v0, a0], [p1, v1, a1]) =
                (scaled(self.jets[row][axis]), scaled(self.jets[row + 1][axis]));
            let (gap, rate_gap, change_gap) = (p1 - p0 - v0 - 0.5 * a0, v1 - v0 - a0, a1 - a0);
            let highest_first = [
                6.0 * gap - 3.0 * rate_gap + 0.5 * change_gap,
                -15.0 * gap + 7.0 * rate_gap - change_gap,
                10.0 * gap - 4.0 * rate_gap + 0.5 * change_gap,
                0.5 * a0,
                v0,
                p0,
            ];
            let horner = |[value, slope]: [DoubleDouble; 2], next| [value * u + next, slope * u + value];
            highest_first.into_iter().fold(Default::default(), horner)
        };
        let axes = [0, 1, 2].map(quintic);
        Point { position: axes.map(|[value, _]| value), velocity: axes.map(|[_, slope]| slope / length) }
    }
}

/// Where φ stays within one turn, its jumps are taken for wrapping.
fn unwrap_azimuth(rows: &mut [Row]) {
    let angles = || rows.iter().map(|row| row.values[3].to_f64());
    if angles().fold(f64::MIN, f64::max) - angles().fold(f64::MAX, f64::min) > TAU + 1e-3 {
        return;
    }
    for row in 1..rows.len() {
        let turns = ((rows[row].values[3] - rows[row - 1].values[3]).to_f64() / TAU).round();
        rows[row].values[3] -= DoubleDouble::TAU * turns;
    }
}

/// The jets of a row, and the part of its angular speed that the last divided difference adds.
fn differentiate(
    times: &[DoubleDouble],
    positions: &[[DoubleDouble; 3]],
    row: usize,
) -> ([[DoubleDouble; 3]; 3], f64) {
    let first = row.saturating_sub(STENCIL / 2).min(times.len() - STENCIL);
    let mut nearest: [usize; STENCIL] = std::array::from_fn(|offset| first + offset);
    nearest.sort_by_key(|other| other.abs_diff(row));
    let offsets = nearest.map(|other| times[other] - times[row]);
    let mut change: f64 = 0.0;
    let jets = [0, 1, 2].map(|axis| {
        let mut differences = nearest.map(|other| positions[other][axis]);
        for order in 1..STENCIL {
            for k in (order..STENCIL).rev() {
                differences[k] = (differences[k] - differences[k - 1]) / (offsets[k] - offsets[k - order]);
            }
        }
        let last_term =
            differences[STENCIL - 1] * offsets[1..STENCIL - 1].iter().copied().product::<DoubleDouble>();
        change = change
            .max((last_term / if axis == 0 { differences[0] } else { DoubleDouble::ONE }).to_f64().abs());
        let horner = |[value, rate, change]: [DoubleDouble; 3], k: usize| {
            [differences[k] - offsets[k] * value, value - offsets[k] * rate, 2.0 * rate - offsets[k] * change]
        };
        (0..STENCIL).rev().fold(Default::default(), horner)
    });
    (jets, change)
}

fn extent(jets: &[[[DoubleDouble; 3]; 3]]) -> Extent {
    let rounded = || jets.iter().map(|jets| jets.map(|jet| jet.map(DoubleDouble::to_f64)));
    let speeds = rounded().map(|[_, theta, phi]| theta[1].hypot(theta[0].sin() * phi[1]));
    Extent {
        least_radius: rounded().map(|[r, ..]| r[0]).fold(f64::MAX, f64::min),
        greatest_radius: rounded().map(|[r, ..]| r[0]).fold(0.0, f64::max),
        angular_speed: speeds.fold(0.0, f64::max),
        is_equatorial: rounded().all(|[_, theta, _]| (theta[0] - PI / 2.0).abs() < EQUATOR),
    }
}
