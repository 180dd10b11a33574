//! Wedges and backings: blocks that stand on a free surface and hold a probe.
//!
//! A real one is damped, so that what it does not pass on dies away. Here it rises into an absorbing side
//! instead, and no reflection from its walls turns a wave back down. The ends of a wedge lean outward, because a
//! square corner would send waves straight back to the probe: that is 10 to 15 dB more clutter.

use fieldsmith_kernel::Axis;
use fieldsmith_study::units::Length;
use fieldsmith_study::{Diagnostic, side_name};

use super::Transducer;
use super::surroundings::{Surface, Surroundings};
use super::vector::{between, dot, moved, nearest_axis};
use crate::case::Side;
use crate::domain::{Bounds, Domain, Point};
use crate::geometry::{FLARE_SLOPE, Fixture, Flare};
use crate::material::{Label, VACUUM};

const EVERYWHERE: Bounds = [[f64::NEG_INFINITY, f64::INFINITY]; 3];
/// Enough vacuum to part the specimen from the absorber, and for any stencil at its surface.
const FEWEST_CELLS: f64 = 6.0;

#[derive(Clone, Debug)]
pub struct Holder {
    /// Its key in the case.
    pub path: String,
    pub surface: Surface,
    /// Where it begins and ends along the first axis of the surface, from the surface's point.
    pub span: [f64; 2],
    /// In 3-D, its size along the second.
    pub breadth: f64,
    /// How much of it the extent must hold.
    pub height: f64,
    pub material: Label,
    pub couplant: Option<Label>,
}

impl Holder {
    fn noun(&self) -> &'static str {
        if self.couplant.is_some() { "wedge" } else { "backing" }
    }

    /// The end of its surface's normal that it rises towards.
    fn end(&self) -> usize {
        usize::from(self.surface.inward[self.surface.normal.index()] < 0.0)
    }

    /// Its part below a height.
    fn bounds(&self, height: f64) -> Bounds {
        let Surface { point, normal, inward, along, .. } = self.surface;
        Axis::ALL.map(|axis| {
            let offsets = match axis.index() {
                index if axis == normal => [0.0, -inward[index] * height],
                index if along[index] != 0.0 => self.span,
                _ => [-0.5 * self.breadth, 0.5 * self.breadth],
            };
            [offsets[0].min(offsets[1]), offsets[0].max(offsets[1])]
                .map(|offset| point[axis.index()] + offset)
        })
    }

    /// How far each end leans out, if nothing is in the way.
    fn overhang(&self) -> f64 {
        if self.couplant.is_some() { FLARE_SLOPE * self.height } else { 0.0 }
    }

    /// It stops short of the middle of the gap to any neighbour, so that no wave crosses from one to the other.
    fn flare<'a>(&self, all: impl Iterator<Item = &'a Self>, spacing: f64) -> Flare {
        let (Surface { point, normal, along, .. }, mut most) = (self.surface, [self.overhang(); 2]);
        let along = nearest_axis(along);
        let [low, high] = self.bounds(0.0)[along.index()];
        for other in all.filter(|other| (other.surface.normal, other.end()) == (normal, self.end())) {
            let [first, last] = other.bounds(0.0)[along.index()];
            for (most, gap) in most.iter_mut().zip([low - last, first - high]).filter(|(_, gap)| *gap >= 0.0)
            {
                *most = most.min(0.5 * gap - 2.0 * spacing).max(0.0);
            }
        }
        Flare { normal, base: point[normal.index()], along, most }
    }

    pub fn shifted(&self, shift: Point) -> Self {
        Self {
            surface: Surface { point: moved(self.surface.point, shift, 1.0), ..self.surface },
            ..self.clone()
        }
    }

    /// Refuses it unless it has matter below and a clear way up to the side of the grid.
    fn check(&self, around: Surroundings) -> Result<(), Diagnostic> {
        const SAMPLES: usize = 32;
        let Surface { point, normal, inward, along, .. } = self.surface;
        let (noun, domain, [_, hair]) = (self.noun(), around.domain, around.hairs());
        let place = |point| domain.describe_point(point);
        if domain.sides[normal.index()][self.end()] == Side::Periodic {
            return Err(Diagnostic::error(format!("a {noun} cannot rise into a periodic side"))
                .at_key(&self.path, format!("it would reach {}", side_name(normal, self.end()))));
        }
        let fractions = || (0..SAMPLES).map(|sample| (sample as f64 + 0.5) / SAMPLES as f64);
        let layer = |height: f64| {
            let (middle, widening) =
                (moved(point, inward, -height), (FLARE_SLOPE * height).clamp(0.0, self.overhang()));
            let [from, to] = [self.span[0] - widening, self.span[1] + widening];
            fractions().map(move |part| moved(middle, along, from + part * (to - from)))
        };
        if layer(-hair).all(|foot| around.label(foot) == VACUUM) {
            return Err(Diagnostic::error(format!("the {noun} is off the specimen"))
                .at_key(&self.path, format!("there is no material under it at {}", place(point))));
        }
        let clearance = (domain.extent[normal.index()][self.end()] - point[normal.index()]).abs();
        let mut within = fractions().flat_map(|part| layer(hair + part * clearance));
        match within.find(|&point| around.label(point) != VACUUM) {
            None => Ok(()),
            Some(point) => Err(Diagnostic::error(format!("the {noun} runs into the specimen"))
                .at_key(&self.path, format!("it meets {} at {}", around.material(point).name, place(point)))
                .note(format!("it needs vacuum all the way up to {}", side_name(normal, self.end())))
                .help("move it; or, for a wedge, shorten its `front`")),
        }
    }
}

fn holders(transducers: &[Transducer]) -> impl Iterator<Item = &Holder> + Clone {
    transducers.iter().filter_map(|transducer| transducer.holder.as_ref())
}

/// Refuses holders that are off the specimen, in it, or in each other.
pub fn check(transducers: &[Transducer], around: Surroundings) -> Result<(), Diagnostic> {
    for (number, holder) in holders(transducers).enumerate() {
        holder.check(around)?;
        let overlaps = |other: &&Holder| {
            let [own, theirs] = [holder, other].map(|holder| holder.bounds(f64::MAX));
            let shares = |axis: usize| own[axis][0] <= theirs[axis][1] && theirs[axis][0] <= own[axis][1];
            around.domain.axes.iter().all(|axis| shares(axis.index()))
        };
        if let Some(other) = holders(transducers).take(number).find(overlaps) {
            let apart = dot(between(other.surface.point, holder.surface.point), holder.surface.along).abs();
            return Err(Diagnostic::error(format!("the {} overlaps `{}`", holder.noun(), other.path))
                .at_key(&holder.path, format!("their positions are {} apart", Length(apart)))
                .help("move them apart; or, for a wedge, shorten its `front`"));
        }
    }
    Ok(())
}

/// The domain with room for all holders. It grows by whole cells, unless `spacing` is zero.
pub fn enlarged(domain: &Domain, transducers: &[Transducer], spacing: f64) -> Domain {
    let mut larger = domain.clone();
    for holder in holders(transducers) {
        let (axis, end) = (holder.surface.normal.index(), holder.end());
        let (edge, outward) = (domain.extent[axis][end], -holder.surface.inward[axis]);
        let height = holder.height.max(FEWEST_CELLS * spacing);
        let mut growth = height + outward * (holder.surface.point[axis] - edge);
        if domain.sides[axis][end] == Side::Free {
            growth = growth.max(FEWEST_CELLS * spacing);
            larger.sides[axis][end] = Side::Absorbing;
        }
        if spacing > 0.0 {
            growth = (growth / spacing - 1e-9).ceil() * spacing;
        }
        if growth > outward * (larger.extent[axis][end] - edge) {
            larger.extent[axis][end] = edge + outward * growth;
        }
    }
    larger
}

/// The boxes to paint over the specimen: vacuum wherever its domain has grown, then the holders.
pub fn fixtures(domain: &Domain, transducers: &[Transducer], spacing: f64) -> Vec<Fixture> {
    let (larger, mut boxes) = (enlarged(domain, transducers, spacing), Vec::new());
    for (axis, end) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
        if larger.extent[axis][end] != domain.extent[axis][end] {
            let mut beyond = EVERYWHERE;
            beyond[axis][1 - end] = domain.extent[axis][end];
            boxes.push(Fixture::plain(beyond, VACUUM));
        }
    }
    for holder in holders(transducers) {
        let flare = holder.couplant.map(|_| holder.flare(holders(transducers), spacing));
        boxes.push(Fixture { bounds: holder.bounds(f64::MAX), label: holder.material, flare });
        boxes.extend(holder.couplant.map(|couplant| Fixture::plain(holder.bounds(spacing), couplant)));
    }
    boxes
}
