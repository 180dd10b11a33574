//! The rotational transform of a line, as a weighted Birkhoff average of its poloidal advance in each period.
//!
//! With the weights exp(−1 / (t (1 − t))) the average converges faster than any power of the number of periods
//! on a surface, and slowly near a rational or in chaos. The first two thirds of the line show which it is.

use super::axis::nearest;

#[derive(Clone, Debug)]
pub struct Rotation {
    centre: [f64; 2],
    /// The unwrapped angle at the last period.
    angle: f64,
    taken: usize,
    /// Over all the periods, and over two thirds of them.
    averages: [Average; 2],
}

#[derive(Clone, Copy, Debug)]
struct Average {
    periods: usize,
    total: f64,
    weight: f64,
}

impl Rotation {
    /// For a line from `start` that will return `periods` times to planes where the axis is at `centre`.
    pub fn new(centre: [f64; 2], start: [f64; 2], periods: usize) -> Self {
        let averages =
            [periods, (2 * periods / 3).max(1)].map(|periods| Average { periods, total: 0.0, weight: 0.0 });
        Self { centre, angle: angle(centre, start), taken: 0, averages }
    }

    /// `winding` is within π of the unwrapped angle.
    pub fn take(&mut self, place: [f64; 2], winding: f64) {
        let angle = nearest(angle(self.centre, place), winding);
        for average in self.averages.iter_mut().filter(|average| self.taken < average.periods) {
            let t = (self.taken as f64 + 0.5) / average.periods as f64;
            let weight = (-1.0 / (t * (1.0 - t))).exp();
            average.total += weight * (angle - self.angle);
            average.weight += weight;
        }
        (self.angle, self.taken) = (angle, self.taken + 1);
    }

    /// What has changed since it was new.
    pub fn to_words(&self) -> [f64; 6] {
        let [all, most] = self.averages;
        [self.angle, self.taken as f64, all.total, all.weight, most.total, most.weight]
    }

    pub fn set_words(&mut self, words: [f64; 6]) {
        let [all, most] = &mut self.averages;
        let taken;
        [self.angle, taken, all.total, all.weight, most.total, most.weight] = words;
        self.taken = taken as usize;
    }

    /// The mean advance in a period, and its change over the last third, if the line got to its end and has thirds.
    pub fn advance(&self) -> Option<[f64; 2]> {
        let [all, most] = self.averages.map(|average| average.total / average.weight);
        (self.taken == self.averages[0].periods && self.taken >= 3).then_some([all, (all - most).abs()])
    }
}

fn angle(centre: [f64; 2], [r, z]: [f64; 2]) -> f64 {
    (z - centre[1]).atan2(r - centre[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_average_on_an_ellipse_is_its_rotation_number() {
        // More than a turn in each period, so the winding matters.
        let (advance, periods) = (7.3, 3000);
        let mut rotation = Rotation::new([1.0, 0.0], [1.3, 0.0], periods);
        for period in 1..=periods {
            assert!(rotation.advance().is_none());
            let phase = advance * period as f64;
            rotation.take([1.0 + 0.3 * phase.cos(), 0.1 * phase.sin()], phase + 1.0);
        }
        // A plain average would be out by 1e-4.
        let [mean, change] = rotation.advance().unwrap();
        assert!((mean - advance).abs() < 1e-9 && change < 1e-8, "{mean} {change}");
    }
}
