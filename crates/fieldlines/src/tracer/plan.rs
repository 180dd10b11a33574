//! What a bundle of lines is asked to do, and what comes of each.

use std::f64::consts::TAU;

use super::wall::Wall;
use crate::case::Direction;
use crate::space::Point;

/// The sizes by which a machine's lines are judged.
#[derive(Clone, Copy, Debug)]
pub struct Scales {
    /// About the major radius.
    pub length: f64,
    /// A line that comes this near a wire ends.
    pub wire_radius: f64,
    /// A line that stalls has met a null if the field is weaker than this, and otherwise a wire.
    pub field: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stepping {
    /// Classical Runge-Kutta steps of this length.
    Fixed(f64),
    /// The error of a step, as a share of the machine's size.
    Adaptive(f64),
}

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// What the progress bar says.
    pub task: &'a str,
    pub stepping: Stepping,
    pub direction: Direction,
    /// A line ends at the first of these limits.
    pub length: f64,
    pub steps: usize,
    pub records: usize,
    pub recording: Recording<'a>,
    /// The major and minor radius of a torus that lines may not leave.
    pub torus: Option<[f64; 2]>,
    pub wall: Option<&'a Wall>,
    /// (R, Z) at equal steps of φ over one turn, for lines to count their windings about.
    pub axis: Option<&'a [[f64; 2]]>,
    /// Whether to carry the tangent map. Lines then start at φ = 0.
    pub tangents: bool,
}

impl<'a> Plan<'a> {
    /// Without limits, and recording nothing.
    pub fn new(task: &'a str, stepping: Stepping, direction: Direction) -> Self {
        Self {
            task,
            stepping,
            direction,
            length: 1e30,
            steps: i32::MAX as usize,
            records: i32::MAX as usize,
            recording: Recording::Nothing,
            torus: None,
            wall: None,
            axis: None,
            tangents: false,
        }
    }

    /// Records crossings, of which a line that goes steadily round has `records`.
    pub fn through(self, planes: &'a Planes, records: usize, scales: &Scales) -> Self {
        let turns = records.div_ceil(planes.angles.len()) as f64;
        // A line that runs off to infinity may never get round.
        let length = self.length.min(100.0 * turns * TAU * scales.length);
        Self { recording: Recording::Crossings(planes), records, length, ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Recording<'a> {
    Nothing,
    /// Lines start at φ = 0, and end if they turn back.
    Crossings(&'a Planes),
    /// A point after each stretch of this length.
    Every(f64),
}

/// Angles in [0, 2π), rising from 0 with gaps well under π, so that a line has crossed the next plane exactly
/// when it is on that plane's far side.
#[derive(Clone, Debug)]
pub struct Planes {
    angles: Vec<f64>,
}

impl Planes {
    /// Planes that differ by less are one.
    const SAME: f64 = 1e-12;

    /// The wanted planes, and as many others as it takes.
    pub fn including(wanted: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = wanted.into_iter().map(Self::reduced).chain([0.0, TAU]).collect();
        sorted.sort_by(f64::total_cmp);
        sorted.dedup_by(|later, earlier| *later - *earlier < Self::SAME);
        let split = |pair: &[f64]| {
            let (from, gap) = (pair[0], pair[1] - pair[0]);
            let parts = (gap / 2.2).ceil();
            (0..parts as usize).map(move |part| from + gap * part as f64 / parts)
        };
        Self { angles: sorted.windows(2).flat_map(split).collect() }
    }

    /// `count` planes at equal angles.
    pub fn equal(count: usize) -> impl Iterator<Item = f64> {
        (0..count).map(move |plane| TAU * plane as f64 / count as f64)
    }

    /// The same plane's angle in [0, 2π).
    pub fn reduced(angle: f64) -> f64 {
        let angle = angle.rem_euclid(TAU);
        if angle.min(TAU - angle) < Self::SAME { 0.0 } else { angle }
    }

    pub fn angles(&self) -> &[f64] {
        &self.angles
    }

    /// The number of a plane that was wanted.
    pub fn find(&self, angle: f64) -> usize {
        self.angles.partition_point(|&other| other <= Self::reduced(angle)) - 1
    }

    /// The plane of a line's `index`th crossing.
    pub fn crossed(&self, index: usize, is_rising: bool) -> usize {
        let count = self.angles.len();
        if is_rising { (index + 1) % count } else { count - 1 - index % count }
    }

    /// The most that lie within `angle` of each other.
    pub(super) fn most_within(&self, angle: f64) -> usize {
        let twice: Vec<f64> =
            self.angles.iter().copied().chain(self.angles.iter().map(|at| at + TAU)).collect();
        let from = |first: usize| twice.partition_point(|&other| other <= twice[first] + angle) - first;
        (0..self.angles.len()).map(from).max().unwrap_or(0)
    }
}

/// Why a line ended. Kernels hold these numbers, and 0 for a line that goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Limit = 1,
    Wall,
    LeftGrid,
    NearWire,
    ZeroField,
    Outside,
    TurnedBack,
}

impl End {
    pub const ALL: [Self; 7] = [
        Self::Limit,
        Self::Wall,
        Self::LeftGrid,
        Self::NearWire,
        Self::ZeroField,
        Self::Outside,
        Self::TurnedBack,
    ];

    /// As results spell it.
    pub fn name(self) -> &'static str {
        ["limit", "wall", "left_grid", "near_wire", "zero_field", "outside", "turned_back"][self as usize - 1]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ending {
    pub end: End,
    pub point: Point,
    pub length: f64,
    /// Those that were accepted.
    pub steps: usize,
    /// The triangle that was hit, from 0.
    pub face: Option<usize>,
}

/// A crossing, or a point of a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    pub line: usize,
    /// How many the line had before this one.
    pub index: usize,
    pub is_rising: bool,
    pub point: Point,
    pub length: f64,
    /// The unwrapped angle about the axis, to well within π.
    pub winding: f64,
    /// ∂(R, Z)/∂(R₀, Z₀), by rows.
    pub tangent_map: [[f64; 2]; 2],
}
