//! Evolves modes of a batch side by side, on one device.
//!
//! `layout` places the modes in shared arrays, and `operator` computes their tables in double-double precision.
//! A launch takes some steps with the map of `step`, after those of `source` if there are particles. The host then
//! drains the samples. No result depends on the length of a launch, or on what else is in the batch.

pub mod layout;
mod operator;
mod record;
mod source;
pub mod state;
mod step;

use std::cmp::Reverse;
use std::time::Instant;

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::map::Order;
use fieldsmith_kernel::{Complex, DoubleDouble, Number, Precision, Type};
use fieldsmith_study::{Context, Diagnostic, Error};
use rayon::prelude::*;

use self::layout::{BLOCK, FACTOR_COLUMNS, Layout, MOMENTUM, Part, Place, RADIAL_COLUMNS, STATE_COLUMNS};
use self::operator::Operator;
use self::source::Source;
use self::step::Arrays;
pub use self::step::instructions_per_update;
use crate::setup::{Batch, Excitation, Mode};

/// Launches are as long as progress and Ctrl-C allow.
pub const LAUNCH_SECONDS: f64 = 0.15;

/// Schedules are compared on launches of about this length.
const TRIAL_SECONDS: f64 = 0.01;

/// Neither a pulse nor a particle makes a field anywhere near this.
const DIVERGED: f64 = 1e12;

/// Ψ of one l and m at both ends of the grid, at even intervals from T = 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    /// The degree of the spherical harmonic.
    pub l: i32,
    /// Its order.
    pub m: i32,
    /// At null infinity.
    pub infinity: Vec<Complex<DoubleDouble>>,
    /// On the horizon.
    pub horizon: Vec<Complex<DoubleDouble>>,
}

/// A batch on a device.
pub struct Evolution<'a> {
    batch: &'a Batch,
    precision: Precision,
    layout: Layout,
    maps: Maps,
    arrays: Arrays,
    call: Call,
    source: Option<Source<'a>>,
    steps_taken: usize,
    /// In the last launch of [`advance_for`](Self::advance_for).
    seconds_per_step: f64,
    /// For each part and l.
    signals: Vec<Vec<Signal>>,
}

/// An array with these rows, of the run's precision unless a type is given.
fn table<T: Number, const COLUMNS: usize>(
    maps: &Maps,
    name: &str,
    ty: Option<Type>,
    rows: impl IntoIterator<Item = [T; COLUMNS]>,
) -> Result<DeviceArray, Error> {
    let rows: Vec<_> = rows.into_iter().collect();
    let array = match ty {
        Some(ty) => maps.array(name, ty, rows.len(), COLUMNS, Order::Rows)?,
        None => maps.reals(name, rows.len(), COLUMNS, Order::Rows)?,
    };
    array.write(rows.as_flattened())?;
    Ok(array)
}

impl<'a> Evolution<'a> {
    /// Uploads the tables and traces the maps. [`prepare`](Self::prepare) comes next.
    pub fn new(batch: &'a Batch, context: &Context) -> Result<Self, Error> {
        Self::of_parts(batch, &Part::all(batch), context)
    }

    /// The same for some modes. Those that start late need their state set.
    pub(crate) fn of_parts(batch: &'a Batch, parts: &[Part], context: &Context) -> Result<Self, Error> {
        let layout = batch.layout(parts, context)?;
        let modes: Vec<&Mode> = parts.iter().map(|part| &batch.modes[part.mode]).collect();
        let maps = Maps::new(context.device, context.precision, &context.engine);
        // The costliest modes start first, so that none is left to finish alone.
        let mut order: Vec<usize> = (0..parts.len()).collect();
        order.sort_by_key(|&mode| Reverse(layout.places[mode].nodes * layout.places[mode].degrees));

        let operator = |mode: &Mode| {
            let member = &batch.members[mode.member];
            Operator::new(member.hole.spin, member.spacing(), mode.harmonics)
        };
        let operators: Vec<Operator> = modes.par_iter().copied().map(operator).collect();
        let angular = modes
            .iter()
            .zip(&operators)
            .flat_map(|(mode, operator)| mode.harmonics.degrees().map(|l| operator.angular(l).columns()));
        let places = order.iter().map(|&mode| layout.places[mode].columns().map(|entry| entry as i32));
        let steps = order.iter().map(|&mode| batch.members[modes[mode].member].clock.step());
        let arrays = Arrays {
            launch: maps.array("launch", Type::I32, 1, 2, Order::Rows)?,
            places: table(&maps, "places", Some(Type::I32), places)?,
            stage_lengths: table(
                &maps,
                "lengths",
                None,
                steps.map(|step| [4.0, 3.0, 2.0, 1.0].map(|n| step / n)),
            )?,
            angular: table(&maps, "angular", None, angular)?,
            radial: maps.reals("radial", layout.radial_rows, RADIAL_COLUMNS, Order::Interleaved)?,
            factors: maps.reals("factors", layout.state_rows, FACTOR_COLUMNS, Order::Interleaved)?,
            state: maps.reals("state", layout.state_rows, STATE_COLUMNS, Order::Interleaved)?,
            psi: maps.reals("psi", layout.psi_entries, 1, Order::Rows)?,
            samples: maps.reals("samples", layout.launch_samples * layout.series, 4, Order::Rows)?,
        };
        for (operators, places) in operators.chunks(32).zip(layout.places.chunks(32)) {
            context.progress("setting up", 0, 0)?;
            let (radial, factors): (Vec<_>, Vec<_>) =
                operators.par_iter().zip(places).map(coefficient_rows).unzip();
            arrays.radial.write_rows(places[0].first_radial_block * BLOCK, &radial.concat())?;
            arrays.factors.write_rows(places[0].first_block * BLOCK, &factors.concat())?;
        }

        let source =
            batch.has_particles().then(|| Source::new(&maps, batch, &layout, &order, &arrays)).transpose()?;
        let drives = source.as_ref().map(|source| &source.drives);
        let largest = layout
            .places
            .iter()
            .fold([0; 2], |[nodes, degrees], place| [place.nodes.max(nodes), place.degrees.max(degrees)]);
        let call = maps.call("teukolsky", order.len(), || step::advance(&arrays, drives, largest))?;
        let precision = context.precision;
        Ok(Self {
            batch,
            precision,
            layout,
            maps,
            arrays,
            call,
            source,
            steps_taken: 0,
            seconds_per_step: f64::INFINITY,
            signals: Vec::new(),
        })
    }

    /// Compiles the maps, tunes the one that takes the steps, and sets the initial data.
    pub fn prepare(&mut self) -> Result<(), Error> {
        let calls = self.source.iter().flat_map(|source| &source.calls).chain([&self.call]);
        self.maps.compile(&calls.collect::<Vec<_>>())?;
        self.restart()?;
        self.launch(1)?;
        let started = Instant::now();
        self.launch(1)?;
        let trial = self.steps_within(TRIAL_SECONDS, started.elapsed().as_secs_f64());
        self.launch(trial)?;
        self.call.tune(self.layout.steps() / trial)?;
        self.restart()
    }

    fn restart(&mut self) -> Result<(), Error> {
        self.arrays.psi.clear()?;
        self.arrays.state.clear()?;
        let modes = || self.layout.places.iter().map(|place| &self.batch.modes[place.mode]);
        for (mode, place) in modes().zip(&self.layout.places) {
            let member = &self.batch.members[mode.member];
            let Excitation::Pulse(pulse) = &member.excitation else { continue };
            let block = place.first_block + (pulse.l - mode.harmonics.lowest()) as usize * place.blocks;
            let (spacing, mut rows) =
                (member.spacing(), vec![[DoubleDouble::ZERO; STATE_COLUMNS]; place.nodes]);
            for (node, row) in rows.iter_mut().enumerate() {
                row[MOMENTUM as usize] = pulse.at(spacing * node as f64);
            }
            self.arrays.state.write_rows(block * BLOCK, rows.as_flattened())?;
        }
        if let Some(source) = &mut self.source {
            source.rewind(self.batch, &self.layout, self.precision);
        }
        let at_rest = |mode: &Mode| {
            let (m, zero) = (mode.harmonics.m, || vec![Complex::default()]);
            mode.harmonics.degrees().map(|l| Signal { l, m, infinity: zero(), horizon: zero() }).collect()
        };
        (self.steps_taken, self.signals) = (0, modes().map(at_rest).collect());
        Ok(())
    }

    fn steps_within(&self, seconds: f64, seconds_per_step: f64) -> usize {
        ((seconds / seconds_per_step) as usize).clamp(1, self.layout.launch_steps)
    }

    /// Runs every mode to its end.
    pub fn run(&mut self, context: &Context) -> Result<(), Error> {
        let total = self.layout.point_updates(usize::MAX);
        while !self.is_done() {
            context.progress("evolving", (self.point_updates() / total * 1e4) as u64, 10_000)?;
            self.advance_for(LAUNCH_SECONDS)?;
        }
        Ok(())
    }

    pub(crate) fn is_done(&self) -> bool {
        self.steps_taken >= self.layout.steps()
    }

    /// One launch of about this length, and of at least a step.
    pub(crate) fn advance_for(&mut self, seconds: f64) -> Result<(), Error> {
        let (steps, started) = (self.steps_within(seconds, self.seconds_per_step), Instant::now());
        self.launch(steps)?;
        self.seconds_per_step = started.elapsed().as_secs_f64() / steps as f64;
        Ok(())
    }

    /// Takes some steps in as few launches as the buffers allow, and waits for them.
    pub fn take_steps(&mut self, steps: usize) -> Result<(), Error> {
        let longest = self.layout.launch_steps;
        (0..steps).step_by(longest).try_for_each(|taken| self.launch(longest.min(steps - taken)))
    }

    fn launch(&mut self, steps: usize) -> Result<(), Error> {
        let (first, end) = (self.steps_taken, self.steps_taken + steps);
        self.arrays.launch.write(&[first as i32, end as i32])?;
        if let Some(source) = &mut self.source {
            source.prepare(first, steps)?;
        }
        self.call.run()?;
        self.maps.wait()?;
        self.steps_taken = end;

        let new_samples = |place: &Place<usize>| {
            let [before, after] =
                [first, end].map(|step| (place.start + step).min(place.steps) / place.steps_per_sample);
            after - before
        };
        let (slots, series) =
            (self.layout.places.iter().map(new_samples).max().unwrap_or(0), self.layout.series);
        if slots == 0 {
            return Ok(());
        }
        let samples = self.arrays.samples.read_rows::<DoubleDouble>(0..slots * series)?;
        for (signals, place) in self.signals.iter_mut().zip(&self.layout.places) {
            for slot in 0..new_samples(place) {
                let rows = samples[4 * (slot * series + place.first_series)..][..4 * place.degrees].chunks(4);
                if !rows.clone().flatten().all(|value| value.abs() < DIVERGED) {
                    return Err(divergence(self.batch, self.batch.modes[place.mode].member, &signals[0]));
                }
                for (signal, row) in signals.iter_mut().zip(rows) {
                    signal.infinity.push(Complex::new(row[0], row[1]));
                    signal.horizon.push(Complex::new(row[2], row[3]));
                }
            }
        }
        Ok(())
    }

    /// What has been recorded, for each mode and l.
    pub fn signals(&self) -> &[Vec<Signal>] {
        &self.signals
    }

    /// The stages of one l at one node that have been computed.
    pub fn point_updates(&self) -> f64 {
        self.layout.point_updates(self.steps_taken)
    }

    /// The call that takes the steps.
    pub fn call(&self) -> &Call {
        &self.call
    }
}

/// A mode's rows of the radial coefficients, and of the factors.
fn coefficient_rows((operator, place): (&Operator, &Place<usize>)) -> (Vec<DoubleDouble>, Vec<DoubleDouble>) {
    let rows = place.blocks * BLOCK;
    let mut radial = vec![[DoubleDouble::ZERO; RADIAL_COLUMNS]; rows];
    let mut factors = vec![[DoubleDouble::ZERO; FACTOR_COLUMNS]; rows * place.degrees];
    for node in 0..place.nodes {
        radial[node] = operator.radial(node).columns();
        for (l, factor) in operator.factors(node).into_iter().enumerate() {
            factors[l * rows + node] = factor.columns();
        }
    }
    (radial.into_flattened(), factors.into_flattened())
}

fn divergence(batch: &Batch, member: usize, signal: &Signal) -> Error {
    let time = batch.members[member].clock.time(signal.infinity.len()).to_f64();
    Error::failure(
        Diagnostic::error(format!("the mode m = {} of case {member} diverged by T = {time}", signal.m))
            .note("a grid that does not resolve the waves near the horizon of a fast hole can make them grow")
            .help("raise `grid.intervals`"),
    )
}
