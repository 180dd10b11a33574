//! Single stones and pores, and a grid of buckets that finds those near a place.
//!
//! Only sums, products, quotients and square roots decide where a grain lies, and every machine rounds those alike.

use std::ops::RangeInclusive;

use super::Line;
use crate::domain::{Bounds, Point};
use crate::material::Label;

/// An ellipse in x and z, or a sphere.
#[derive(Clone, Copy, Debug)]
pub struct Grain {
    pub center: Point,
    /// The longer first.
    pub semi_axes: [f64; 2],
    /// The unit vector along the first, as `[x, z]`.
    pub heading: [f64; 2],
    pub label: Label,
}

impl Grain {
    /// The entries xx, xz and zz of S, where the grain, grown by a margin, is r · inverse(S) r <= 1.
    fn spread(&self, margin: f64) -> [f64; 3] {
        let ([long, short], [x, z]) =
            (self.semi_axes.map(|own| (own + margin) * (own + margin)), self.heading);
        [long * x * x + short * z * z, (long - short) * x * z, long * z * z + short * x * x]
    }

    /// How far it reaches from its centre along each axis, if grown by a margin.
    pub fn reach(&self, margin: f64) -> Point {
        let [xx, _, zz] = self.spread(margin);
        [xx.sqrt(), self.semi_axes[0] + margin, zz.sqrt()]
    }

    /// Whether the two stay apart when both grow by a margin. Near contact it may say no for ellipses that do.
    fn clears(&self, other: &Self, margin: f64) -> bool {
        let [x, y, z] = [0, 1, 2].map(|axis| other.center[axis] - self.center[axis]);
        let [far, near] = [0, 1].map(|axis| self.semi_axes[axis] + other.semi_axes[axis] + 2.0 * margin);
        let distance_squared = x * x + y * y + z * z;
        if !(near * near..far * far).contains(&distance_squared) {
            return distance_squared >= far * far;
        }
        // Perram and Wertheim's contact function exceeds 1 for some t only if the ellipses are apart.
        let (own, others) = (self.spread(margin), other.spread(margin));
        let ratio = (other.semi_axes[0] + margin) / (self.semi_axes[0] + margin);
        [1.0, 0.7, 1.4, 0.5, 2.0].into_iter().any(|factor| {
            let t = 1.0 / (1.0 + factor * ratio);
            let [xx, xz, zz] = [0, 1, 2].map(|entry| (1.0 - t) * own[entry] + t * others[entry]);
            t * (1.0 - t) * (zz * x * x - 2.0 * xz * x * z + xx * z * z) > xx * zz - xz * xz
        })
    }

    /// The interval of x in which the line through (y, z) is inside it.
    fn chord(&self, y: f64, z: f64) -> Option<[f64; 2]> {
        let ([_, xz, zz], [long, short]) = (self.spread(0.0), self.semi_axes);
        let (y, z) = (y - self.center[1], z - self.center[2]);
        let (middle, rest) = (self.center[0] + z * xz / zz, zz - y * y - z * z);
        (rest > 0.0).then(|| [-1.0, 1.0].map(|side| middle + side * long * short * rest.sqrt() / zz))
    }
}

/// Grains that do not overlap. Each is listed in every bucket that its bounds reach.
#[derive(Debug)]
pub struct Packing {
    grains: Vec<Grain>,
    /// As `[z, y, x]`.
    buckets: Vec<Vec<u32>>,
    counts: [usize; 3],
    bounds: Bounds,
    /// Half the gap between grains.
    margin: f64,
}

impl Packing {
    /// With about so many buckets. In 2-D, `bounds` has no size along y.
    pub fn new(bounds: Bounds, buckets: f64, gap: f64) -> Self {
        let (sizes, mut counts) = (bounds.map(|[low, high]| high - low), [1; 3]);
        while (counts.iter().product::<usize>() as f64) < buckets {
            let side = |axis: &usize| sizes[*axis] / counts[*axis] as f64;
            let longest = (0..3).max_by(|a, b| side(a).total_cmp(&side(b))).unwrap_or(0);
            counts[longest] *= 2;
        }
        let buckets = vec![Vec::new(); counts.iter().product()];
        Self { grains: Vec::new(), buckets, counts, bounds, margin: 0.5 * gap }
    }

    fn bucket_at(&self, axis: usize, position: f64) -> usize {
        let ([low, high], count) = (self.bounds[axis], self.counts[axis]);
        (((position - low) / (high - low) * count as f64) as usize).min(count - 1)
    }

    fn buckets_of(&self, grain: &Grain) -> impl Iterator<Item = usize> + use<> {
        let (reach, [width, height, _]) = (grain.reach(self.margin), self.counts);
        let [xs, ys, zs]: [RangeInclusive<usize>; 3] = [0, 1, 2].map(|axis| {
            self.bucket_at(axis, grain.center[axis] - reach[axis])
                ..=self.bucket_at(axis, grain.center[axis] + reach[axis])
        });
        let rows = zs.flat_map(move |z| ys.clone().map(move |y| z * height + y));
        rows.flat_map(move |row| xs.clone().map(move |x| row * width + x))
    }

    /// Adds a grain if there is room for it, and says whether there was.
    pub fn add(&mut self, grain: Grain) -> bool {
        let mut neighbours = self.buckets_of(&grain).flat_map(|bucket| &self.buckets[bucket]);
        if !neighbours.all(|&other| grain.clears(&self.grains[other as usize], self.margin)) {
            return false;
        }
        self.buckets_of(&grain).for_each(|bucket| self.buckets[bucket].push(self.grains.len() as u32));
        self.grains.push(grain);
        true
    }

    pub fn paint(&self, line: Line, labels: &mut [Label]) {
        let ([x, y, z], count) = (line.start, labels.len());
        let y = if self.bounds[1][0] < self.bounds[1][1] { y } else { self.bounds[1][0] };
        let row = (self.bucket_at(2, z) * self.counts[1] + self.bucket_at(1, y)) * self.counts[0];
        let [first, last] =
            [x, x + count.saturating_sub(1) as f64 * line.spacing].map(|x| self.bucket_at(0, x));
        for bucket in first..=last {
            for grain in self.buckets[row + bucket].iter().map(|&number| &self.grains[number as usize]) {
                // Each is painted once, from the bucket in which it starts.
                if let Some(chord) =
                    grain.chord(y, z).filter(|chord| self.bucket_at(0, chord[0]).max(first) == bucket)
                {
                    labels[line.within(chord, count)].fill(grain.label);
                }
            }
        }
    }
}
