//! The total focusing method, as two maps over pixels.
//!
//! The first finds the time of flight between each element and the pixel. The second reads each pair's analytic
//! signal at the sum of its two times. The magnitude of the mean is the envelope of the focused echo.

use std::collections::BTreeMap;
use std::time::Instant;

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_formats::capture::Capture;
use fieldsmith_formats::signal::Filter;
use fieldsmith_kernel::map::{Order, argument, each, item, repeat, variable};
use fieldsmith_kernel::{Type, Value, select};
use fieldsmith_study::{Context, Error};
use rayon::prelude::*;

use super::region::Region;
use super::surface::Surface;
use super::view::{Path, View};

/// The terms that one kernel adds for all its pixels. So few traces stay in a processor's cache.
const GROUP: usize = 128;
const MOST_GROUPS: usize = 256;
/// Rays that graze a surface converge the slowest. They are then within 10⁻⁵ of their time.
const NEWTON_STEPS: i32 = 16;
/// In metres. The fastest layer must have some thickness for a ray to run along it.
const THINNEST: f64 = 1e-8;
/// Keeps a launch short enough for progress and Ctrl-C, and its times of flight small.
const TERMS_A_LAUNCH: usize = 1 << 27;
const TIMES_A_LAUNCH: usize = 1 << 21;
const TRACES_A_TRANSFER: usize = 256;

/// A capture on a device.
pub struct Focusing<'a> {
    maps: Maps,
    context: &'a Context<'a>,
    capture: &'a Capture,
    surface: Surface,
    /// A row for each sample of each trace: its real and imaginary parts, over `scale`.
    signals: DeviceArray,
    scale: f64,
    samples: usize,
    interval: f64,
    /// Along the surface, across it and in depth.
    elements: DeviceArray,
    pub compile_seconds: f64,
    /// How many samples have been focused.
    pub work: f64,
}

/// One trace's part in an image.
struct Term {
    trace: usize,
    pair: [usize; 2],
    weight: f64,
}

/// Every ordered pair of elements counts once. By reciprocity, a trace also stands for its reverse if that is
/// missing, and it is then read twice unless the view is its own reverse.
fn terms(pairs: &[[usize; 2]], is_symmetric: bool) -> Vec<Term> {
    let mut repeats = BTreeMap::<[usize; 2], f64>::new();
    pairs.iter().for_each(|&pair| *repeats.entry(pair).or_default() += 1.0);
    let mut terms = Vec::new();
    for (trace, &pair @ [sender, receiver]) in pairs.iter().enumerate() {
        let (weight, is_alone) = (1.0 / repeats[&pair], !repeats.contains_key(&[receiver, sender]));
        terms.push(Term {
            trace,
            pair,
            weight: if is_alone && is_symmetric { 2.0 * weight } else { weight },
        });
        if is_alone && !is_symmetric {
            terms.push(Term { trace, pair: [receiver, sender], weight });
        }
    }
    let total: f64 = terms.iter().map(|term| term.weight).sum();
    terms.iter_mut().for_each(|term| term.weight /= total);
    terms
}

/// The least time to cross flat layers while moving `offset` along them. `layers` holds each one's thickness h,
/// its slowness s, and its speed over that of the fastest, a.
///
/// With t the tangent of the ray's angle in the fastest layer and q = sqrt(1 + (1 - a²) t²), Snell's law gives
///
/// - offset = Σ h a t / q
/// - time = (offset t s a + Σ h s q) / sqrt(1 + t²)
///
/// The first is concave in t, so Newton's method rises to it from 0 without overshooting. The second is
/// stationary there, by Fermat's principle, and so has the square of t's error.
fn time_of_flight(offset: Value, layers: &[[Value; 3]]) -> Value {
    if let [[thickness, slowness, _]] = *layers {
        return slowness * (offset * offset + thickness * thickness).sqrt();
    }
    let q = |a: Value, t: Value| (1.0 + (1.0 - a * a) * t * t).sqrt();
    let tangent = variable(0.0);
    repeat(0, NEWTON_STEPS, |_| {
        let t = tangent.get();
        let reach: Value = layers.iter().map(|&[h, _, a]| h * a * t / q(a, t)).sum();
        let slope: Value = layers.iter().map(|&[h, _, a]| h * a / (q(a, t) * q(a, t) * q(a, t))).sum();
        tangent.set(t + (offset - reach) / slope);
    });
    let (t, [_, slowness, ratio]) = (tangent.get(), layers[0]);
    let across: Value = layers.iter().map(|&[h, s, a]| h * s * q(a, t)).sum();
    (offset * t * slowness * ratio + across) / (1.0 + t * t).sqrt()
}

impl<'a> Focusing<'a> {
    pub fn new(capture: &'a Capture, filter: &Filter, context: &'a Context<'a>) -> Result<Self, Error> {
        let maps = Maps::new(context.device, context.precision, &context.engine);
        let (traces, samples) = (capture.pairs.len(), filter.samples());
        // Simulated velocities are so small that their squares would be subnormal.
        let scale =
            f64::from(capture.samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs())));
        let signals = maps.reals("signals", traces * samples, 2, Order::Rows)?;
        for first in (0..traces).step_by(TRACES_A_TRANSFER) {
            context.progress("filtering", first as u64, traces as u64)?;
            let rows = |trace: usize| {
                let signal = filter.analytic(capture.trace(trace));
                signal
                    .real
                    .into_iter()
                    .zip(signal.imaginary)
                    .flat_map(|(real, imaginary)| [real / scale, imaginary / scale])
            };
            let block = first..traces.min(first + TRACES_A_TRANSFER);
            signals.write_rows(
                first * samples,
                &block.into_par_iter().flat_map_iter(rows).collect::<Vec<f64>>(),
            )?;
        }
        let surface = Surface::of(capture);
        let elements =
            table(&maps, "elements", capture.elements.iter().map(|element| surface.local(element.centre)))?;
        let interval = filter.interval();
        Ok(Self {
            maps,
            context,
            capture,
            surface,
            signals,
            scale,
            samples,
            interval,
            elements,
            compile_seconds: 0.0,
            work: 0.0,
        })
    }

    /// The amplitude at each pixel, in the unit of the traces. It is 0 where the view does not reach.
    pub fn image(&mut self, view: &View, region: &Region) -> Result<Vec<f32>, Error> {
        let (maps, count, elements) = (&self.maps, region.pixels(), self.capture.elements.len());
        let terms = terms(&self.capture.pairs, view.out == view.back);
        let most = (TERMS_A_LAUNCH / terms.len()).min(TIMES_A_LAUNCH / elements).max(256);
        let batch = count.div_ceil(count.div_ceil(most));
        let pixels = maps.reals("pixels", batch, 3, Order::Interleaved)?;
        let sums = maps.reals("sums", batch, 2, Order::Interleaved)?;
        let (out, timing) = self.timing(&view.out, &pixels)?;
        let back = (view.back != view.out).then(|| self.timing(&view.back, &pixels)).transpose()?;
        let summing = self.summing(&terms, [&out, back.as_ref().map_or(&out, |(times, _)| times)], &sums)?;
        let calls: Vec<&Call> =
            [&timing].into_iter().chain(back.iter().map(|(_, call)| call)).chain(&summing).collect();
        let started = Instant::now();
        let sequence = maps.sequence(&calls)?;
        self.compile_seconds += started.elapsed().as_secs_f64();

        let mut image = Vec::with_capacity(count);
        for first in (0..count).step_by(batch) {
            self.context.progress("imaging", first as u64, count as u64)?;
            let places: Vec<_> = (first..count.min(first + batch))
                .map(|pixel| self.surface.local(region.point(pixel)))
                .collect();
            pixels.write(places.as_flattened())?;
            sequence.run()?;
            for (place, sum) in places.iter().zip(sums.read::<f64>()?.chunks(2)) {
                image.push(if view.reaches(place[2]) {
                    (sum[0].hypot(sum[1]) * self.scale) as f32
                } else {
                    0.0
                });
            }
        }
        self.work += (count * terms.len()) as f64;
        Ok(image)
    }

    /// An array with each pixel's time to each element, in samples, and the call that fills it.
    fn timing(&self, path: &Path, pixels: &DeviceArray) -> Result<(DeviceArray, Call), Error> {
        let fastest = path.layers.iter().fold(0.0, |fastest: f64, layer| fastest.max(layer.speed));
        let rows = path.layers.iter().map(|layer| {
            [
                layer.fixed,
                layer.per_pixel,
                layer.per_element,
                1.0 / (layer.speed * self.interval),
                layer.speed / fastest,
            ]
        });
        let (layers, elements) = (table(&self.maps, "layers", rows)?, &self.elements);
        let times = self.maps.reals("times", pixels.rows(), elements.rows(), Order::Interleaved)?;
        let call = self.maps.call("time_of_flight", pixels.rows(), || {
            let pixel = [0, 1, 2].map(|axis| pixels.at(item(), axis));
            each(elements.row_count(), |number| {
                let element = [0, 1, 2].map(|axis| elements.at(number, axis));
                let (along, across) = (pixel[0] - element[0], pixel[1] - element[1]);
                let layer = |row: i32| {
                    let [fixed, per_pixel, per_element, slowness, ratio] =
                        [0, 1, 2, 3, 4].map(|column| layers.at(row, column));
                    [
                        (fixed + per_pixel * pixel[2] + per_element * element[2]).abs().max(THINNEST),
                        slowness,
                        ratio,
                    ]
                };
                let layers: Vec<_> = (0..path.layers.len() as i32).map(layer).collect();
                times.store(
                    item(),
                    number,
                    time_of_flight((along * along + across * across).sqrt(), &layers),
                );
            });
        })?;
        Ok((times, call))
    }

    /// The calls that leave each pixel's complex sum in `sums`.
    fn summing(
        &self,
        terms: &[Term],
        [out, back]: [&DeviceArray; 2],
        sums: &DeviceArray,
    ) -> Result<Vec<Call>, Error> {
        let indices = self.maps.array("terms", Type::I32, terms.len(), 3, Order::Rows)?;
        let row =
            |term: &Term| [term.trace * self.samples, term.pair[0], term.pair[1]].map(|index| index as i32);
        indices.write(&terms.iter().flat_map(row).collect::<Vec<i32>>())?;
        let weights = table(&self.maps, "weights", terms.iter().map(|term| [term.weight]))?;
        let first_sample = (self.capture.start_time - self.capture.time_zero) / self.interval;
        let record = table(&self.maps, "record", [[first_sample, (self.samples - 1) as f64]])?;
        let add = |first: usize, end: usize| {
            let (first, end) = (argument(first), argument(end));
            let parts = [0, 1].map(|column| variable(select(first.gt(0), sums.load(item(), column), 0.0)));
            repeat(first, end, |term| {
                let [start, sender, receiver] = [0, 1, 2].map(|column| indices.at(term, column));
                let time = out.at(item(), sender) + back.at(item(), receiver) - record.at(0, 0);
                let is_recorded = time.ge(0.0) & time.lt(record.at(0, 1));
                let time = select(is_recorded, time, 0.0);
                let sample = time.to_integer();
                let fraction = time - sample.convert(self.maps.precision().real());
                let weight = select(is_recorded, weights.at(term, 0), 0.0);
                for (column, part) in parts.into_iter().enumerate() {
                    let [before, after] =
                        [0, 1].map(|step: i32| self.signals.at(start + sample + step, column));
                    part.set(part.get() + weight * (before + fraction * (after - before)));
                }
            });
            parts.into_iter().enumerate().for_each(|(column, part)| sums.store(item(), column, part.get()));
        };
        let group = GROUP.max(terms.len().div_ceil(MOST_GROUPS));
        let call = |first: usize| {
            self.maps.call("focus", sums.rows(), || add(first, terms.len().min(first + group)))
        };
        Ok((0..terms.len()).step_by(group).map(call).collect::<Result<_, _>>()?)
    }
}

fn table<const COLUMNS: usize>(
    maps: &Maps,
    name: &str,
    rows: impl IntoIterator<Item = [f64; COLUMNS]>,
) -> Result<DeviceArray, Error> {
    let rows: Vec<_> = rows.into_iter().collect();
    let array = maps.reals(name, rows.len(), COLUMNS, Order::Rows)?;
    array.write(rows.as_flattened())?;
    Ok(array)
}
