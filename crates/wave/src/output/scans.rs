//! Pictures of many shots: B-scans and sinograms.

use fieldsmith_formats::plot::{Axis, ColourScale, FieldMap, Plane};
use fieldsmith_formats::write_npy;
use fieldsmith_study::units::with_prefix;
use fieldsmith_study::{Error, Results};
use rayon::prelude::*;

use super::{Records, gates, sector, table};
use crate::model::Model;
use crate::transducers::vector::{between, length, nearest_axis};
use crate::transducers::{Array, Motion};

/// How far below the strongest echo a picture goes.
pub const DECIBELS: f64 = 40.0;
const MOST_B_SCANS: usize = 4;
const MOST_ROWS: usize = 800;
/// The first crest of an envelope that reaches this share of the highest is the first arrival.
const FIRST_ARRIVAL: f64 = 0.2;

/// What changes evenly from shot to shot.
pub struct Sweep {
    pub axis: Axis,
    first: f64,
    stride: f64,
    shots: usize,
}

impl Sweep {
    pub fn of(model: &Model, shots: usize) -> Self {
        let angle = |shot| Some(model.shots.array.as_ref()?.law(shot)?.ray?.angle.to_degrees());
        let (axis, first, stride) =
            match (model.shots.scan.as_ref().map(|scan| scan.motion), angle(0).zip(angle(1))) {
                (Some(Motion::Linear { step }), _) => {
                    let along = nearest_axis(step);
                    (
                        Axis::si(&along.to_string(), "m"),
                        model.shots.place(0)[along.index()],
                        step[along.index()],
                    )
                }
                (Some(Motion::Radial { angle, .. }), _) => {
                    (Axis::plain("Turn", "°"), 0.0, angle.to_degrees())
                }
                (None, Some((first, second))) => (Axis::plain("Steering angle", "°"), first, second - first),
                (None, None) => (Axis::whole("Element that sends"), 1.0, 1.0),
            };
        Self { axis, first, stride, shots }
    }

    pub fn places(&self) -> Vec<f64> {
        (0..self.shots).map(|shot| self.first + shot as f64 * self.stride).collect()
    }

    fn edges(&self) -> [f64; 2] {
        let [a, b] = [-0.5, self.shots as f64 - 0.5].map(|shots| self.first + shots * self.stride);
        [a.min(b), a.max(b)]
    }
}

pub fn level(amplitude: f64, reference: f64) -> f32 {
    (20.0 * (amplitude / reference).log10()).clamp(-DECIBELS, 0.0) as f32
}

pub fn scale(reference: f64, unit: &str) -> ColourScale {
    let name = format!("Relative to {}", with_prefix(reference, unit, 2));
    ColourScale::sequential(Axis::plain(&name, "dB"), -DECIBELS, 0.0)
}

pub fn draw(model: &Model, records: &Records, results: &mut Results) -> Result<(), Error> {
    let (shots, filter) = (records.shots(), records.filter());
    if shots < 2 {
        return Ok(());
    }
    for place in 0..records.featured(model, 0).len().min(MOST_B_SCANS) {
        let traces =
            (0..shots).into_par_iter().map(|shot| records.trace(shot, records.featured(model, shot)[place]));
        let envelopes: Vec<Vec<f64>> = traces.map(|trace| filter.envelope(trace)).collect();
        if place == 0 {
            sector::draw(model, records, &envelopes, results)?;
        }
        b_scan(model, records, place, &envelopes, results)?;
    }
    let ring = model.shots.array.as_ref().filter(|array| array.is_ring && array.laws.is_empty());
    ring.map_or(Ok(()), |ring| sinogram(model, ring, records, results))
}

fn b_scan(
    model: &Model,
    records: &Records,
    place: usize,
    envelopes: &[Vec<f64>],
    results: &mut Results,
) -> Result<(), Error> {
    // The pulse itself would outshine its echoes.
    let echoes = envelopes.iter().flat_map(|envelope| &envelope[records.after_pulse(model)..]);
    let reference = echoes.fold(f64::MIN_POSITIVE, |a, &b| a.max(b));
    let (sweep, samples) = (Sweep::of(model, envelopes.len()), records.times.len());
    let (stride, mut levels) = (samples.div_ceil(MOST_ROWS), Vec::new());
    for start in (0..samples).step_by(stride) {
        let peak =
            |envelope: &Vec<f64>| envelope[start..].iter().take(stride).fold(0.0, |a: f64, &b| a.max(b));
        let row = envelopes.iter().map(|envelope| level(peak(envelope), reference));
        if sweep.stride > 0.0 { levels.extend(row) } else { levels.extend(row.rev()) }
    }
    let end = samples.next_multiple_of(stride) as f64 - 0.5;
    let times = [-0.5, end].map(|sample| records.times[0] + sample * records.sampling.interval);
    let map = FieldMap::new(sweep.axis.clone(), Axis::si("Time", "s"), [sweep.edges(), times]).depth_down();
    let picture = map.field_png(
        &format!("B-scan of {}", records.featured_name(model, place)),
        Plane::new(&levels, envelopes.len()),
        &scale(reference, records.units[records.featured(model, 0)[place]]),
    );
    let file = if place == 0 { "b_scan.png".to_owned() } else { format!("b_scan_{}.png", place + 1) };
    results.figure(
        &file,
        "The envelope of each shot, relative to the strongest arrival after the pulse.",
        picture,
    )
}

/// The time of flight between each two elements of a ring.
fn sinogram(model: &Model, ring: &Array, records: &Records, results: &mut Results) -> Result<(), Error> {
    let (shots, count, filter) = (records.shots(), ring.elements.len(), records.filter());
    let start = records.times[0] - model.shots.time_zero();
    let flight = |pair: usize| {
        let envelope = filter.envelope(records.trace(pair / count, pair % count));
        let least = FIRST_ARRIVAL * table::largest(&envelope).map_or(0.0, |peak| envelope[peak]);
        let first = envelope.windows(2).position(|two| two[0] >= least && two[0] > two[1]);
        first.map_or(f64::NAN, |peak| start + gates::crest(&envelope, peak).1 * records.sampling.interval)
    };
    let flights: Vec<f64> = (0..shots * count).into_par_iter().map(flight).collect();
    results.write("sinogram.npy", |out| write_npy(out, &[shots, count], &flights))?;

    let delay = |sender: usize, offset: usize| {
        let receiver = (sender + offset) % count;
        let chord = length(between(ring.elements[sender].0, ring.elements[receiver].0));
        (flights[sender * count + receiver] - chord / ring.path.speeds[0]) as f32
    };
    let delays: Vec<f32> =
        (1..count).flat_map(|offset| (0..shots).map(move |sender| delay(sender, offset))).collect();
    // A few pairs mistake a later wave for the first, and should not set the scale.
    let mut sizes: Vec<f32> =
        delays.iter().map(|delay| delay.abs()).filter(|size| size.is_finite()).collect();
    sizes.sort_by(f32::total_cmp);
    let limit =
        sizes.get(sizes.len() * 49 / 50).map_or(0.0, |&size| f64::from(size)).max(records.sampling.interval);
    let (sweep, turn) = (Sweep::of(model, shots), 360.0 / count as f64);
    let extent = [sweep.edges(), [0.5 * turn, 360.0 - 0.5 * turn]];
    let map = FieldMap::new(sweep.axis, Axis::plain("Angle to the receiver", "°"), extent);
    let scale = ColourScale::diverging(Axis::si("Delay", "s"), limit);
    let caption = "How much later the first arrival is than along a straight path through the material at the ring. \
        sinogram.npy holds the times of flight.";
    results.figure("sinogram.png", caption, map.field_png("Sinogram", Plane::new(&delays, shots), &scale))
}
