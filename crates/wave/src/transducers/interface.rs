//! The surface that an immersed array faces. Delay laws and images both refract at it.

use super::Sheet;
use super::surroundings::{RAYS, Surface, Surroundings};
use super::vector::{between, dot, moved, nearest_axis, scaled, unit};
use crate::domain::Point;
use crate::material::Label;

/// The samples in which a ray searches the whole extent.
const SEARCH_SAMPLES: usize = 8192;
/// Another fluid begins where the speed jumps by the first of these fractions, or has drifted by the second.
/// Warm and cold water differ by less.
const CONTRASTS: [f64; 2] = [0.02, 0.1];
/// The cosine below which rays graze a plane, and so cannot tell where it is.
const GRAZING: f64 = 0.05;

impl Surroundings<'_> {
    /// The plane along the grid that best fits where rays from all over a face leave its fluid, and how far they
    /// depart from it. What stops only a few of them is a target, and not a surface.
    pub fn interface(
        &self,
        centre: Point,
        sheet: &Sheet,
        sizes: [f64; 2],
        frequency: Option<f64>,
    ) -> Option<(Surface, f64)> {
        let starts = self.spread(centre, [sheet.axis, sheet.along], sizes);
        let fluid = self.entered(&starts, sheet.axis, None);
        let rays = starts.map(|start| self.leaving(fluid, start, sheet.axis));
        let hits: Vec<Point> = rays.into_iter().flatten().collect();
        if 2 * hits.len() < RAYS {
            return None;
        }
        let faced = self.domain.axes.iter().filter(|axis| sheet.axis[axis.index()].abs() > GRAZING);
        let fits = faced.map(|&normal| {
            let levels = || hits.iter().map(|hit| hit[normal.index()]);
            let level = quantile(levels(), 0.5);
            (normal, level, quantile(levels().map(|own| (own - level).abs()), 0.75))
        });
        let (normal, level, unevenness) = fits.min_by(|a, b| a.2.total_cmp(&b.2))?;
        // On a curved surface, the plane is best put where the middle of the beam enters.
        let middle = rays[RAYS / 2].map(|hit| hit[normal.index()]);
        let level = middle.filter(|own| (own - level).abs() <= 2.0 * unevenness).unwrap_or(level);
        let approach = sheet.axis[normal.index()];
        let point = moved(centre, sheet.axis, (level - centre[normal.index()]) / approach);
        let inward = scaled(unit(normal), approach.signum());
        let along = unit(nearest_axis(moved(sheet.along, inward, -dot(sheet.along, inward))));
        let material = self.entered(&hits, inward, frequency);
        let is_ahead = dot(between(centre, point), inward) > 0.0;
        (is_ahead && self.palette[material].is_matter())
            .then_some((Surface { point, normal, inward, along, material }, unevenness))
    }

    /// Where a ray through a fluid first enters other matter.
    fn leaving(&self, fluid: Label, start: Point, direction: Point) -> Option<Point> {
        let step = self.diagonal() / SEARCH_SAMPLES as f64;
        let at = |distance: f64| moved(start, direction, distance);
        let mut last = fluid;
        let mut beyond = (1..=SEARCH_SAMPLES).map(|sample| sample as f64 * step).find(|&distance| {
            let next = self.label(at(distance));
            let differs =
                |other: Label, by: f64| (self.palette[next].vp / self.palette[other].vp - 1.0).abs() > by;
            let has_left =
                self.palette[next].is_solid() || differs(last, CONTRASTS[0]) || differs(fluid, CONTRASTS[1]);
            last = if has_left { last } else { next };
            has_left
        })?;
        let mut before = beyond - step;
        for _ in 0..40 {
            let middle = 0.5 * (before + beyond);
            *(if self.label(at(middle)) == last { &mut before } else { &mut beyond }) = middle;
        }
        self.material(at(beyond)).is_matter().then(|| at(beyond))
    }
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(share * (values.len() - 1) as f64) as usize]
}
