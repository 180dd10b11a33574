//! What an inspection adds to a specimen: wedges, backings, and the vacuum around them.

use fieldsmith_kernel::Axis;

use crate::domain::Bounds;
use crate::material::Label;

/// How far a flared wall leans out for each unit of height. At exactly 1 it could pass through the centres of cells.
pub const FLARE_SLOPE: f64 = 1.1;

/// A box, of which two walls may lean outward.
#[derive(Clone, Copy, Debug)]
pub struct Fixture {
    pub bounds: Bounds,
    pub label: Label,
    pub flare: Option<Flare>,
}

#[derive(Clone, Copy, Debug)]
pub struct Flare {
    /// The box rises along this axis, from the end of it that is at `base`.
    pub normal: Axis,
    pub base: f64,
    /// It widens along this one, by up to so much at each end.
    pub along: Axis,
    pub most: [f64; 2],
}

impl Fixture {
    pub fn plain(bounds: Bounds, label: Label) -> Self {
        Self { bounds, label, flare: None }
    }

    /// The interval of x in which the line through (y, z) is inside it.
    pub fn cross(&self, y: f64, z: f64) -> Option<[f64; 2]> {
        let (mut bounds, point) = (self.bounds, [0.0, y, z]);
        if let Some(Flare { normal, base, along, most }) = self.flare {
            let [low, high] = bounds[along.index()];
            let mut widening = most;
            if normal == Axis::X {
                let at = point[along.index()];
                let rise = (low - at).max(at - high).max(0.0) / FLARE_SLOPE;
                bounds[0] =
                    if bounds[0][0] == base { [base + rise, f64::MAX] } else { [f64::MIN, base - rise] };
            } else {
                widening = most.map(|most| most.min(FLARE_SLOPE * (point[normal.index()] - base).abs()));
            }
            bounds[along.index()] = [low - widening[0], high + widening[1]];
        }
        let [xs, ys, zs] = bounds;
        ((ys[0]..ys[1]).contains(&y) && (zs[0]..zs[1]).contains(&z)).then_some(xs)
    }
}
