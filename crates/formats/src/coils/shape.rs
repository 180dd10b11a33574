//! The path of a filament.

use std::f64::consts::TAU;

use crate::space::{Point, turned};

/// The path of a filament, with a direction.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// Straight segments from each point to the next, which differs from it. A closed polyline ends with an
    /// exact copy of its first point.
    Polyline(Vec<[f64; 3]>),
    /// An exact circle about the z axis, anticlockwise seen from above.
    Circle {
        /// Positive.
        radius: f64,
        /// The z of its plane.
        height: f64,
    },
    /// A smooth closed curve.
    Fourier(FourierCurve),
}

/// r(t) = Σ cos\[m\] cos(mt) + sin\[m\] sin(mt), for t from 0 to 2π.
#[derive(Clone, Debug, PartialEq)]
pub struct FourierCurve {
    /// The x, y and z coefficients of each mode, from m = 0.
    pub cos: Vec<[f64; 3]>,
    /// As many as `cos`.
    pub sin: Vec<[f64; 3]>,
    /// The file's own quadrature nodes as values of t, each of weight 2π / their count, if it has any.
    pub nodes: Option<Vec<f64>>,
}

impl FourierCurve {
    /// The highest mode.
    pub fn order(&self) -> usize {
        self.cos.len().saturating_sub(1)
    }

    /// The position and its derivative by t.
    pub fn at(&self, t: f64) -> ([f64; 3], [f64; 3]) {
        let (mut position, mut tangent) = ([0.0; 3], [0.0; 3]);
        for (mode, (of_cos, of_sin)) in self.cos.iter().zip(&self.sin).enumerate() {
            let (sin, cos) = (mode as f64 * t).sin_cos();
            for axis in 0..3 {
                position[axis] += of_cos[axis] * cos + of_sin[axis] * sin;
                tangent[axis] += mode as f64 * (of_sin[axis] * cos - of_cos[axis] * sin);
            }
        }
        (position, tangent)
    }

    pub(super) fn has_length(&self) -> bool {
        self.cos.iter().zip(&self.sin).skip(1).any(|(cos, sin)| [*cos, *sin] != [[0.0; 3]; 2])
    }
}

impl Shape {
    /// Whether the path ends where it starts.
    pub fn is_closed(&self) -> bool {
        match self {
            Self::Polyline(points) => points.first() == points.last(),
            Self::Circle { .. } | Self::Fourier(_) => true,
        }
    }

    /// Points for drawing: a polyline's own, or the ends of `segments` chords of a curve, closed.
    pub fn points(&self, segments: usize) -> Vec<[f64; 3]> {
        let segments = segments.max(3);
        let angles = (0..=segments).map(|index| TAU * (index % segments) as f64 / segments as f64);
        match self {
            Self::Polyline(points) => points.clone(),
            &Self::Circle { radius, height } => angles.map(|t| turned([radius, 0.0, height], t)).collect(),
            Self::Fourier(curve) => angles.map(|t| curve.at(t).0).collect(),
        }
    }

    /// Turned anticlockwise about z.
    pub fn turned(&self, angle: f64) -> Self {
        let turn = |points: &[Point]| points.iter().map(|&point| turned(point, angle)).collect();
        match self {
            Self::Polyline(points) => Self::Polyline(turn(points)),
            Self::Circle { .. } => self.clone(),
            Self::Fourier(FourierCurve { cos, sin, nodes }) => {
                Self::Fourier(FourierCurve { cos: turn(cos), sin: turn(sin), nodes: nodes.clone() })
            }
        }
    }

    /// Mapped to (x, −y, −z) and reversed: the stellarator-symmetric partner, for the same current.
    pub fn mirrored(&self) -> Self {
        let mirror = |&[x, y, z]: &Point| [x, -y, -z];
        match self {
            Self::Polyline(points) => Self::Polyline(points.iter().rev().map(mirror).collect()),
            &Self::Circle { radius, height } => Self::Circle { radius, height: -height },
            Self::Fourier(FourierCurve { cos, sin, nodes }) => Self::Fourier(FourierCurve {
                cos: cos.iter().map(mirror).collect(),
                sin: sin.iter().map(|&[x, y, z]| [-x, y, z]).collect(),
                nodes: nodes.as_ref().map(|nodes| nodes.iter().map(|t| (-t).rem_euclid(TAU)).collect()),
            }),
        }
    }

    /// What counts against [`MOST_POINTS`](super::MOST_POINTS).
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Polyline(points) => points.len(),
            Self::Circle { .. } => 1,
            Self::Fourier(curve) => 2 * curve.cos.len() + curve.nodes.as_ref().map_or(0, Vec::len),
        }
    }

    /// A polyline without its segments of no length, if any other is left.
    pub(super) fn polyline(mut points: Vec<Point>) -> Option<Self> {
        points.dedup();
        (points.len() > 1).then_some(Self::Polyline(points))
    }
}
