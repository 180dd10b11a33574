//! Applies the analysis to the signals of one member.

use std::ops::Range;

use fieldsmith_kernel::{Complex, DoubleDouble, Precision};
use fieldsmith_study::Diagnostic;

use crate::analysis::radiation::{Motion, Radiation, steady_amplitude};
use crate::analysis::ringdown::{self, RingingMode};
use crate::analysis::spheroidal::{self, SpheroidalFlux};
use crate::analysis::{Number, tail};
use crate::evolution::Signal;
use crate::harmonics::Harmonics;
use crate::setup::{Batch, Member, Mode};

/// A fit takes no more samples than this. The modes have died away by then.
const LONGEST_FIT: usize = 600;

/// The shares of the flux that deserve a warning: by which it may still change, and that the highest l may hold.
/// Cutting the series off spoils the lower l by about three times the second.
const LARGEST_SCATTER: f64 = 1e-3;
const LARGEST_SHARE_OF_L_MAX: f64 = 3e-5;
/// Without spin it spoils only the total, by about a third of that share.
const LARGEST_SHARE_WITHOUT_SPIN: f64 = 1e-2;

/// Rounding leaves a field at null infinity of a few last digits of the peak. It is smooth, and can pass for a tail.
const ROUNDING_FLOOR: f64 = 30.0;

pub struct Findings {
    /// The sample at which the strain starts.
    pub first_sample: usize,
    /// Only for gravitational waves of spin weight −2.
    pub multipoles: Vec<Multipole>,
    /// Only with a particle.
    pub flux: Option<Flux>,
    /// r (h₊ − i h×)
    pub polarisations: Option<Vec<Number>>,
    pub ringdown: Vec<Ringing>,
    pub tails: Vec<Tail>,
}

pub struct Multipole {
    pub l: i32,
    pub m: i32,
    pub is_listed: bool,
    /// Whether it stands for −m too, which was not evolved.
    is_mirrored: bool,
    pub radiation: Radiation,
    pub spheroidal: Option<SpheroidalFlux>,
}

/// Totals over l and both signs of m.
pub struct Flux {
    pub energy: f64,
    pub angular_momentum: f64,
    /// Relative to `energy`.
    pub scatter: f64,
    /// Energy and angular momentum, for an orbit of one frequency.
    pub horizon: Option<[f64; 2]>,
}

pub struct Ringing {
    /// The spherical harmonic that holds most of it.
    pub l: i32,
    pub m: i32,
    pub mode: RingingMode,
}

pub struct Tail {
    pub l: i32,
    pub m: i32,
    /// At infinity and on the horizon.
    pub slopes: [Option<f64>; 2],
}

pub fn rounded(values: &[Complex<DoubleDouble>]) -> Vec<Number> {
    values.iter().map(|value| Number::new(value.re.to_f64(), value.im.to_f64())).collect()
}

/// For each l, some samples at infinity and on the horizon.
fn both_ends(signals: &[Signal], samples: &Range<usize>) -> [Vec<Vec<Number>>; 2] {
    let cut = |values: &[Complex<DoubleDouble>]| rounded(&values[samples.clone()]);
    [
        signals.iter().map(|signal| cut(&signal.infinity)).collect(),
        signals.iter().map(|signal| cut(&signal.horizon)).collect(),
    ]
}

impl Findings {
    /// `signals` are those of the whole batch, at the end of the run.
    pub fn new(batch: &Batch, index: usize, signals: &[Vec<Signal>], precision: Precision) -> Self {
        let (case, member) = (&batch.case, &batch.members[index]);
        let modes = || batch.modes_of(index).map(|mode| (&batch.modes[mode], &signals[mode][..]));
        let steady = member.clock.samples_between(member.average_from, f64::INFINITY);
        let mut multipoles = Vec::new();
        for (mode, signals) in modes().filter(|_| case.spin_weight == Some(-2)) {
            let is_mirrored = modes().all(|(other, _)| other.harmonics.m != -mode.harmonics.m);
            multipoles.extend(Multipole::all_of(member, mode, is_mirrored, both_ends(signals, &steady)));
        }
        let [theta, phi] = [case.observer.theta, case.observer.phi].map(|angle| angle.unwrap_or_default().0);
        let has_polarisations = case.output.polarisations == Some(true) && !multipoles.is_empty();

        let mut ringdown = Vec::new();
        for ((mode, signals), span) in modes().filter_map(|mode| Some((mode, case.ringdown.as_ref()?))) {
            let (from, to) = (span.from.unwrap_or_default(), span.to.unwrap_or_default());
            ringdown.extend(fit_ringdown(member, mode, signals, from, to));
        }
        ringdown.sort_by(|a: &Ringing, b| a.mode.stronger_first(&b.mode));

        let mut tails = Vec::new();
        for ((_, signals), span) in modes().filter_map(|mode| Some((mode, case.tail.as_ref()?))) {
            tails.extend(fit_tails(member, signals, span.from.unwrap_or_default(), precision));
        }
        Self {
            first_sample: steady.start,
            flux: member.worldline().map(|worldline| Flux::new(&multipoles, worldline.only_frequency())),
            polarisations: has_polarisations.then(|| polarisations(&multipoles, theta, phi)),
            multipoles,
            ringdown,
            tails,
        }
    }

    /// The flux of energy in some of the multipoles, with their mirror images.
    pub fn energy_where(&self, is_counted: impl Fn(&Multipole) -> bool) -> f64 {
        total(
            &self.multipoles,
            |multipole| if is_counted(multipole) { multipole.radiation.energy } else { 0.0 },
        )
    }

    pub fn warnings(&self, batch: &Batch, member: &Member) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if let Some(flux) = &self.flux {
            if flux.scatter > LARGEST_SCATTER
                && member.worldline().is_some_and(|worldline| worldline.is_geodesic())
            {
                let label = format!(
                    "it changes by {:.1e} of itself when a fifth of the span is left out",
                    flux.scatter
                );
                warnings.push(Diagnostic::warning("the mean flux has not settled").at("duration", label));
            }
            let share = self.energy_where(|multipole| multipole.l == member.l_max) / flux.energy;
            if share
                > if member.hole.spin > 0.0 { LARGEST_SHARE_OF_L_MAX } else { LARGEST_SHARE_WITHOUT_SPIN }
            {
                warnings.push(
                    Diagnostic::warning("the highest harmonic still matters")
                        .at("grid.l_max", format!("l = {} holds {share:.1e} of the flux", member.l_max))
                        .help("raise `l_max` to 6 above the highest l that is wanted"),
                );
            }
        }
        if let Some(Ringing { l, .. }) =
            self.ringdown.first().filter(|first| member.hole.spin > 0.0 && member.l_max < first.l + 3)
        {
            warnings.push(
                Diagnostic::warning("the frequencies lack their coupling to higher harmonics")
                    .at("grid.l_max", format!("the strongest mode has l = {l}"))
                    .help(format!("raise `l_max` to {}", l + 6)),
            );
        }
        if batch.case.ringdown.is_some() && self.ringdown.is_empty() {
            warnings
                .push(Diagnostic::warning("no ringing mode was found").at("ringdown", "try another span"));
        }
        if batch.case.tail.is_some() && self.tails.iter().all(|tail| tail.slopes[0].is_none()) {
            warnings.push(
                Diagnostic::warning("the field at null infinity follows no power law")
                    .at("tail", "it is still ringing, or has sunk into rounding errors")
                    .help("run for longer, or with `--precision dd`"),
            );
        }
        warnings
    }
}

impl Multipole {
    fn all_of(member: &Member, mode: &Mode, is_mirrored: bool, ends: [Vec<Vec<Number>>; 2]) -> Vec<Self> {
        let (m, interval) = (mode.harmonics.m, member.clock.interval.to_f64());
        let motion = match member.worldline().map(|worldline| worldline.only_frequency()) {
            None => Motion::Decaying,
            Some(None) => Motion::Bounded,
            Some(Some(frequency)) => Motion::OneFrequency(f64::from(m) * frequency),
        };
        let spheroidal = match motion {
            Motion::OneFrequency(frequency) => {
                let [infinity, horizon]: [Vec<Number>; 2] = ends
                    .each_ref()
                    .map(|end| end.iter().map(|psi| steady_amplitude(psi, interval, frequency)).collect());
                spheroidal::fluxes(
                    mode.harmonics,
                    member.hole.spin.to_f64(),
                    frequency,
                    [&infinity, &horizon],
                )
            }
            _ => None,
        };
        let multipole = |(k, l): (usize, i32)| Self {
            l,
            m,
            is_listed: mode.is_listed,
            is_mirrored,
            radiation: Radiation::new(&ends[0][k], interval, m, motion),
            spheroidal: spheroidal.as_ref().map(|fluxes| fluxes[k]),
        };
        mode.harmonics.degrees().enumerate().map(multipole).collect()
    }
}

fn total(multipoles: &[Multipole], part: impl Fn(&Multipole) -> f64) -> f64 {
    multipoles.iter().map(|multipole| part(multipole) * if multipole.is_mirrored { 2.0 } else { 1.0 }).sum()
}

impl Flux {
    fn new(multipoles: &[Multipole], only_frequency: Option<f64>) -> Self {
        let energy = total(multipoles, |multipole| multipole.radiation.energy);
        let absorbed =
            total(multipoles, |multipole| multipole.spheroidal.map_or(f64::NAN, |flux| flux.horizon));
        Self {
            energy,
            angular_momentum: total(multipoles, |multipole| multipole.radiation.angular_momentum),
            scatter: total(multipoles, |multipole| multipole.radiation.energy_scatter) / energy,
            horizon: only_frequency.map(|frequency| [absorbed, absorbed / frequency]),
        }
    }
}

/// Where the source is symmetric about the equator, h(l, −m) = (−1)^l conj(h(l, m)).
fn polarisations(multipoles: &[Multipole], theta: f64, phi: f64) -> Vec<Number> {
    let mut sum = vec![Number::default(); multipoles[0].radiation.strain.len()];
    for &Multipole { l, m, is_mirrored, ref radiation, .. } in multipoles {
        let harmonic = |m: i32| {
            let values = Harmonics { spin_weight: -2, m, l_max: l }.values(theta);
            Number::from_polar(values[values.len() - 1], f64::from(m) * phi)
        };
        let (direct, mirrored) = (harmonic(m), harmonic(-m) * (f64::from(is_mirrored) * (-1f64).powi(l)));
        for (sum, strain) in sum.iter_mut().zip(&radiation.strain) {
            *sum += strain * direct + strain.conj() * mirrored;
        }
    }
    sum
}

fn fit_ringdown(member: &Member, mode: &Mode, signals: &[Signal], from: f64, to: f64) -> Vec<Ringing> {
    let (samples, interval) = (member.clock.samples_between(from, to), member.clock.interval.to_f64());
    // Samples much closer than a radian tell the modes apart less well.
    let stride = (interval.recip().min(1.0 / (member.highest_frequency * interval)) as usize)
        .clamp(1, samples.len() / ringdown::FEWEST_SAMPLES);
    let thinned = |signal: Vec<Number>| signal.into_iter().step_by(stride).take(LONGEST_FIT).collect();
    let [infinity, horizon]: [Vec<Vec<Number>>; 2] =
        both_ends(signals, &samples).map(|end| end.into_iter().map(thinned).collect());
    let delay = member.clock.time(samples.start).to_f64() - from;
    let ringing = |found: RingingMode| Ringing {
        l: signals[found.strongest_signal].l,
        m: mode.harmonics.m,
        mode: RingingMode { amplitude: found.amplitude * (-found.frequency.im * delay).exp(), ..found },
    };
    ringdown::fit(&infinity, &horizon, interval * stride as f64).into_iter().map(ringing).collect()
}

fn fit_tails(member: &Member, signals: &[Signal], from: f64, precision: Precision) -> Vec<Tail> {
    let samples = member.clock.samples_between(from, f64::INFINITY);
    let [start, interval] =
        [member.clock.time(samples.start), member.clock.interval].map(DoubleDouble::to_f64);
    let size = |values: &[Number]| values.iter().map(|value| value.norm()).fold(0.0, f64::max);
    let peak = signals.iter().map(|signal| size(&rounded(&signal.infinity))).fold(0.0, f64::max);
    let epsilon = if precision == Precision::Dd { DoubleDouble::EPSILON } else { f64::EPSILON };
    let [infinity, horizon] = both_ends(signals, &samples);
    let radiating =
        signals.iter().zip(infinity).zip(horizon).filter(|((_, infinity), _)| size(infinity) > 0.0);
    let tail = |((&Signal { l, m, .. }, infinity), horizon): ((&Signal, Vec<Number>), Vec<Number>)| {
        let [outer, inner] = [&infinity, &horizon].map(|values| tail::slope(values, start, interval));
        Tail { l, m, slopes: [outer.filter(|_| size(&infinity) > ROUNDING_FLOOR * epsilon * peak), inner] }
    };
    radiating.map(tail).collect()
}
