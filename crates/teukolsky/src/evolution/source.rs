//! The maps that turn the particles' states into drives, for all steps of a launch at once.
//!
//! The host follows each worldline. One map, over times and modes, evaluates the coefficients of the source. A
//! second, over steps and modes, spreads them over the nodes near the particle.

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::map::{Order, argument, each, item, repeat, variable, when};
use fieldsmith_kernel::{Complex, DoubleDouble, Precision, Real, Type, Value, constant, select};
use fieldsmith_study::Error;
use rayon::prelude::*;

use super::layout::{Layout, Place, WINDOW};
use super::record::record;
use super::step::{Arrays, Drives};
use super::table;
use crate::harmonics::{Harmonics, Recurrence};
use crate::particle::{Stress, kernel, source};
use crate::setup::{Batch, Clock, Member};
use crate::worldline::{Follower, Point};

/// A state is a [`Point`] and then its time.
const STATE_COLUMNS: usize = 7;

/// A row of recurrences has four columns for each spin weight, then the factors of the second and third.
const SPIN_WEIGHTS: [i32; 3] = [-2, -1, 0];
const RECURRENCE_COLUMNS: usize = 14;

record! {
    Parameters { spin, m, spacing, step, }
}

pub struct Source<'a> {
    /// For each track, with its first step.
    followers: Vec<(Follower<'a>, Clock, usize)>,
    states: DeviceArray,
    modes: usize,
    pub drives: Drives,
    pub calls: [Call; 2],
}

struct Tables<'a> {
    arrays: &'a Arrays,
    tracks: usize,
    parameters: DeviceArray,
    /// For each mode: m, and the row of `recurrences` at which l = |m|.
    orders: DeviceArray,
    recurrences: DeviceArray,
    states: DeviceArray,
    coefficients: DeviceArray,
}

impl<'a> Source<'a> {
    /// `order` lists the layout's places as the items have them.
    pub fn new(
        maps: &Maps,
        batch: &Batch,
        layout: &Layout,
        order: &[usize],
        arrays: &Arrays,
    ) -> Result<Self, Error> {
        let modes = || order.iter().map(|&part| &batch.modes[layout.places[part].mode]);
        let parameters = modes().map(|mode| {
            let member = &batch.members[mode.member];
            let (spin, spacing, step) = (member.hole.spin, member.spacing(), member.clock.step());
            Parameters { spin, m: mode.harmonics.m.into(), spacing, step }.columns()
        });
        let (mut orders, mut recurrences) = (Vec::new(), Vec::new());
        for Harmonics { m, l_max, .. } in modes().map(|mode| mode.harmonics) {
            orders.push([m, recurrences.len() as i32]);
            recurrences.extend((m.abs()..=l_max).map(|l| recurrence_row(l, m)));
        }
        let (steps, tracks) = (layout.launch_steps, layout.tracks.len());
        let tables = Tables {
            arrays,
            tracks,
            parameters: table(maps, "parameters", None, parameters)?,
            orders: table(maps, "orders", Some(Type::I32), orders)?,
            recurrences: table(maps, "recurrences", None, recurrences)?,
            states: maps.reals("states", (2 * steps + 1) * tracks, STATE_COLUMNS, Order::Rows)?,
            coefficients: maps.reals("coefficients", (2 * steps + 1) * layout.series, 12, Order::Rows)?,
        };
        let drives = Drives {
            windows: maps.array("windows", Type::I32, steps * order.len(), 1, Order::Rows)?,
            values: maps.reals("drives", layout.drive_entries(), 1, Order::Rows)?,
        };
        let calls = [
            maps.call("particle", (2 * steps + 1) * order.len(), || tables.evaluate())?,
            maps.call("spread", steps * order.len(), || tables.spread(&drives))?,
        ];
        Ok(Self { followers: Vec::new(), states: tables.states, modes: order.len(), drives, calls })
    }

    /// Puts the particles back at the start.
    pub fn rewind(&mut self, batch: &'a Batch, layout: &Layout, precision: Precision) {
        let follow = |&(member, start): &(usize, usize)| {
            let member: &'a Member = &batch.members[member];
            Some((member.worldline()?.follower(precision), member.clock, start))
        };
        self.followers = layout.tracks.par_iter().filter_map(follow).collect();
    }

    /// Queues the drives of some steps.
    pub fn prepare(&mut self, first_step: usize, steps: usize) -> Result<(), Error> {
        let follow =
            |(follower, clock, start): &mut (Follower, Clock, usize)| -> Vec<[DoubleDouble; STATE_COLUMNS]> {
                let (half_step, last) = (clock.step() * 0.5, 2 * clock.steps());
                let state = |half_steps: usize| {
                    let time = half_step * half_steps.min(last) as f64;
                    let point = follower(time).list();
                    std::array::from_fn(|column| point.get(column).copied().unwrap_or(time))
                };
                (2 * (*start + first_step)..=2 * (*start + first_step + steps)).map(state).collect()
            };
        let paths: Vec<_> = self.followers.par_iter_mut().map(follow).collect();
        let by_time = (0..=2 * steps).flat_map(|time| paths.iter().flat_map(move |path| path[time]));
        self.states.write_rows(0, &by_time.collect::<Vec<_>>())?;
        for (call, items) in self.calls.iter().zip([2 * steps + 1, steps]) {
            call.set_items(items * self.modes)?;
            call.run()?;
        }
        Ok(())
    }
}

fn recurrence_row(l: i32, m: i32) -> [DoubleDouble; RECURRENCE_COLUMNS] {
    let steps = SPIN_WEIGHTS.map(|spin_weight| {
        let Recurrence { slope, offset, damping, seed } =
            Harmonics { spin_weight, m, l_max: l }.recurrence(l);
        [slope, offset, damping, seed]
    });
    let raising = f64::from(((l - 1) * (l + 2)).max(0));
    let factors =
        [-DoubleDouble::from(raising).sqrt(), DoubleDouble::from(raising * f64::from(l * (l + 1))).sqrt()];
    std::array::from_fn(
        |column| if column < 12 { steps[column / 4][column % 4] } else { factors[column - 12] },
    )
}

impl Tables<'_> {
    /// The item's time or step within the launch, and its mode.
    fn split_item(&self) -> (Value, Value, Place<Value>, Parameters<Value>) {
        let modes = self.arrays.places.row_count();
        let mode = item().remainder(modes);
        let place = Place::from_columns(|column| self.arrays.places.at(mode, column));
        (
            item().quotient(modes),
            mode,
            place,
            Parameters::from_columns(|column| self.parameters.at(mode, column)),
        )
    }

    fn state(&self, time: Value, track: Value, column: usize) -> Value {
        self.states.at(time * argument(self.tracks) + track, column)
    }

    fn coefficient_row(&self, time: Value, series: Value) -> Value {
        time * self.arrays.angular.row_count() + series
    }

    fn evaluate(&self) {
        let (time, mode, place, parameters) = self.split_item();
        let point = Point::from_list(std::array::from_fn(|column| self.state(time, place.track, column)));
        let stress = Stress::new(parameters.spin, parameters.m, self.state(time, place.track, 6), point);
        let (theta, m) = (point.position[1], self.orders.at(mode, 0));
        let size = |number: Value| number.max(-number);

        let (sine, cosine) = ((theta * 0.5).sin(), (theta * 0.5).cos());
        let powers = SPIN_WEIGHTS.map(|_| variable(1.0));
        repeat(0, size(m) + 2, |turn| {
            for (power, s) in powers.iter().zip(SPIN_WEIGHTS) {
                let factor = |base: Value, exponent: Value| select(turn.lt(size(exponent)), base, 1.0);
                power.set(power.get() * factor(sine, m + s) * factor(cosine, m - s));
            }
        });
        let powers = powers.map(|power| power.get());

        // The harmonics of smaller spin weight may start up to two degrees below l = 2.
        let lead = (2 - size(m)).max(0);
        let polynomials = SPIN_WEIGHTS.map(|_| [variable(0.0), variable(0.0)]);
        repeat(0, lead + place.degrees, |turn| {
            let entry = |column: usize| self.recurrences.at(self.orders.at(mode, 1) + turn, column);
            let [y0, y1, y2] = [0, 1, 2].map(|weight| {
                let ([last, before], [slope, offset, damping, seed]) =
                    (polynomials[weight], [0, 1, 2, 3].map(|column| entry(4 * weight + column)));
                let next = seed + (slope * theta.cos() + offset) * last.get() - damping * before.get();
                before.set(last.get());
                last.set(next);
                next * powers[weight]
            });
            let row = select(turn.lt(lead), -1, self.coefficient_row(time, place.first_series + turn - lead));
            let coefficients = stress.coefficients([y0, y1 * entry(12), y2 * entry(13)]);
            for (column, part) in coefficients.iter().flat_map(|value| [value.re, value.im]).enumerate() {
                self.coefficients.store(row, column, part);
            }
        });
    }

    /// Expanding the classical method in powers of the operator shows that the stages of Horner's form need the
    /// source at the start, middle and end of the step in the proportions 1:0:0, 1:1:0, 1:2:0 and 1:4:1. Ψ holds
    /// S2 in the proportions of the stage that will read it.
    fn spread(&self, drives: &Drives) {
        let (step, _, place, parameters) = self.split_item();
        let times = [0, 1, 2].map(|half_steps| step * 2 + half_steps);
        let radii = times.map(|time| self.state(time, place.track, 0));
        let first_node = (1.0 / (radii[1] * parameters.spacing)).to_integer() - (WINDOW as i32 / 2 - 1);
        drives.windows.store(item(), 0, first_node);
        let (third, rate) = (Value::number(DoubleDouble::ONE / 3.0), 1.0 / parameters.step);
        when((place.start + self.arrays.launch.at(0, 0) + step).lt(place.steps), || {
            each(WINDOW as i32, |offset| {
                let node = (first_node + offset).convert(self.states.ty()) * parameters.spacing;
                let kernels = radii.map(|r| kernel(r, node, parameters.spacing));
                repeat(place.first_series, place.first_series + place.degrees, |series| {
                    let [start, middle, end] = [0, 1, 2].map(|time| {
                        let entry = |column: usize| {
                            self.coefficients.at(self.coefficient_row(times[time], series), column)
                        };
                        source(
                            std::array::from_fn(|k| Complex::new(2 * k, 2 * k + 1).map(entry)),
                            kernels[time],
                        )
                    });
                    let blends = |k: usize| {
                        let (start, middle, end) = (start[k], middle[k], end[k]);
                        let early = start + middle * 2.0;
                        [
                            start,
                            (start + middle) * 0.5,
                            early * third,
                            (early + middle * 2.0 + end) * (third * 0.5),
                        ]
                    };
                    let (half, whole) = ((middle[2] - start[2]) * (rate * 2.0), (end[2] - start[2]) * rate);
                    let changes = [half, half, (half * 2.0 + whole) * third, whole];
                    for (stage, change) in changes.into_iter().enumerate() {
                        let (psi, momentum) = (blends(1)[stage] + change, blends(0)[stage]);
                        let first = Drives::start(
                            step,
                            series,
                            constant(stage as i32),
                            self.arrays.angular.row_count(),
                        );
                        for (line, part) in (0..).zip([psi.re, psi.im, momentum.re, momentum.im]) {
                            drives.values.store(first + line * WINDOW as i32 + offset, 0, part);
                        }
                    }
                });
            });
        });
    }
}
