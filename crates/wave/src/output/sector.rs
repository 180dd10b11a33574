//! The picture of a sector scan: each beam's envelope, laid along its ray.

use fieldsmith_formats::plot::{Axis, FieldMap, Plane};
use fieldsmith_study::units::Angle;
use fieldsmith_study::{Error, Results};
use rayon::prelude::*;

use super::scans::{level, scale};
use super::{Records, gates, table};
use crate::domain::Point;
use crate::model::Model;
use crate::transducers::Ray;
use crate::transducers::vector::{between, dot, moved};

/// Along the longer side.
const PIXELS: f64 = 700.0;

/// `envelopes` are those of the array's sum. Nothing is drawn unless the shots are a sector in the x-z plane.
pub fn draw(
    model: &Model,
    records: &Records,
    envelopes: &[Vec<f64>],
    results: &mut Results,
) -> Result<(), Error> {
    let Some(array) = model.shots.array.as_ref().filter(|array| array.laws.len() > 1) else { return Ok(()) };
    let rays: Vec<Ray> = array.laws.iter().take(envelopes.len()).filter_map(|law| law.ray).collect();
    let (speed, start, interval) =
        (array.path.speeds[1], records.times[0] - model.shots.time_zero(), records.sampling.interval);
    let distance = |ray: &Ray, sample: f64| speed * (0.5 * (start + sample * interval) - ray.time);
    let sample = |ray: &Ray, distance: f64| (2.0 * (ray.time + distance / speed) - start) / interval;

    // The pulse, and the echo of a wedge's base or the specimen's surface, would outshine any flaw.
    let (after_pulse, samples) = (records.after_pulse(model), records.times.len());
    let first = |ray: &Ray| after_pulse + (2.0 * ray.time / interval) as usize;
    let crests = rays.iter().zip(envelopes).filter_map(|(ray, envelope)| {
        Some((ray, gates::crest(envelope, first(ray) + table::largest(envelope.get(first(ray)..)?)?)))
    });
    let Some((ray, (reference, place))) = crests.max_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
        return Ok(());
    };
    let peak = moved(ray.entry, ray.direction, distance(ray, place));
    results.set("sector.peak", Vec::from_iter(model.mesh.axes().iter().map(|axis| peak[axis.index()])));
    results.set("sector.angle", ray.angle);
    results
        .row("Strongest echo", format!("{} at {}", model.mesh.domain.describe_point(peak), Angle(ray.angle)));
    if reference == 0.0 || rays.iter().any(|ray| ray.direction[1] != 0.0) {
        return Ok(());
    }

    let reach = |ray: &Ray| moved(ray.entry, ray.direction, distance(ray, (samples - 1) as f64).max(0.0));
    let ends = rays.iter().flat_map(|ray| [ray.entry, reach(ray)]);
    let extent = [0, 2].map(|axis| {
        ends.clone().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], end| {
            [low.min(end[axis]), high.max(end[axis])]
        })
    });
    let sizes = extent.map(|[low, high]| high - low);
    let [columns, rows] = sizes.map(|size| (PIXELS * size / sizes[0].max(sizes[1])).ceil().max(1.0) as usize);
    let amplitude = |point: Point| {
        let aside = |ray: &Ray| {
            let [x, _, z] = between(ray.entry, point);
            x * ray.direction[2] - z * ray.direction[0]
        };
        let along = |beam: usize| {
            let distance = dot(between(rays[beam].entry, point), rays[beam].direction);
            envelopes[beam].get(sample(&rays[beam], distance).round() as usize).filter(|_| distance >= 0.0)
        };
        (1..rays.len()).find_map(|next| {
            let [before, after] = [aside(&rays[next - 1]), aside(&rays[next])];
            let share = (before * after <= 0.0).then(|| before / (before - after))?;
            Some((1.0 - share) * along(next - 1)? + share * along(next)?)
        })
    };
    let pixel = |number: usize| {
        let [x, z] = [(0, number % columns, columns), (1, number / columns, rows)]
            .map(|(axis, at, count)| extent[axis][0] + (at as f64 + 0.5) / count as f64 * sizes[axis]);
        amplitude([x, peak[1], z]).map_or(f32::NAN, |amplitude| level(amplitude, reference))
    };
    let levels: Vec<f32> = (0..columns * rows).into_par_iter().map(pixel).collect();
    let map = FieldMap::new(Axis::si("x", "m"), Axis::si("z", "m"), extent).depth_down();
    results.figure(
        "sector_scan.png",
        "Each echo is drawn along its beam's straight ray, so those by way of a back wall lie mirrored beyond it.",
        map.field_png("Sector scan", Plane::new(&levels, columns), &scale(reference, "m/s")),
    )
}
