//! A case with its fields sampled and its scales known. All bad input is refused here.

use fieldsmith_kernel::Axis;
use fieldsmith_study::field::{Allowed, Fields, Sampler};
use fieldsmith_study::keys::{inapplicable, within};
use fieldsmith_study::units::significant;
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};

use super::case::{Case, Duration};
use super::walls::{self, Summary, ThermalWall};
use super::warnings;
use crate::discrete::Equation;
use crate::network::Row;
use crate::poisson::{domain, engine};

const MOST_STEPS: f64 = 1e9;
/// Beyond these, squares of velocities and gradients leave the range of f32.
const MOST_RAYLEIGH: f64 = 1e9;
const TEMPERATURE_RANGES: std::ops::RangeInclusive<f64> = 1e-9..=1e9;
/// A run gives up on a steady state after so many of the windows over which that is judged.
const DEFAULT_WINDOWS: f64 = 100.0;

pub struct Problem {
    /// With its defaults filled in.
    pub case: Case,
    /// The box, as the Laplacian of temperature.
    pub laplacian: Equation,
    pub walls: Vec<ThermalWall>,
    pub permeability: Sampler,
    /// None for that of conduction.
    pub initial: Option<Sampler>,
    pub scales: Scales,
    pub settings: Settings,
}

/// What the case implies, to within a small factor.
#[derive(Clone, Copy, Debug)]
pub struct Scales {
    /// The middle of the temperatures that are given. The device holds departures from it.
    pub middle: f64,
    /// From the coldest to the hottest.
    pub range: f64,
    /// Of buoyant flow, as Ra k ΔT with the mean permeability.
    pub speed: f64,
    /// The rates at which that crosses the height, and at which heat diffuses from the walls.
    pub overturning: f64,
    pub diffusion: f64,
    /// How fast the mean temperature rises, if no wall holds it.
    pub heating: f64,
}

/// The numbers of the case that have defaults.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// `duration`, or else `max_duration`.
    pub end: f64,
    pub noise: f64,
    pub courant: f64,
    pub tolerance: f64,
    pub steady_tolerance: f64,
    /// No step is longer.
    pub longest_step: f64,
}

impl Scales {
    /// A time in which an instability of moderate strength grows a thousandfold, and stable modes fade.
    pub fn settling_time(&self) -> f64 {
        50.0 / (self.overturning + 100.0 * self.diffusion)
    }
}

impl Problem {
    pub fn new(file: &CaseFile, context: &Context) -> Result<Self, Error> {
        let mut case: Case = file.parse()?;
        within(case.rayleigh, "rayleigh", 0.0..=MOST_RAYLEIGH)?;
        case.noise.map(|noise| within(noise, "noise", 0.0..=*TEMPERATURE_RANGES.end())).transpose()?;
        let laplacian = walls::read_box(&case.grid, &case.boundaries)?;
        engine::admit_unknowns(&laplacian, context)?;
        let (fields, centres) =
            (&mut Fields::new(file, laplacian.axes, &case.definitions)?, domain::centres(&laplacian));
        let walls = walls::read_walls(&case.boundaries, &laplacian, fields)?;
        let permeability = fields.sample(
            &case.relative_permeability,
            "relative_permeability",
            &centres,
            Allowed::NotNegative,
        )?;
        let read_initial = |value| fields.sample(value, "initial_temperature", &centres, Allowed::Finite);
        let initial = case.initial_temperature.as_ref().map(read_initial).transpose()?;
        let scales = find_scales(&case, &laplacian, &walls, &permeability, initial.as_ref())?;
        let settings = read_settings(&mut case, &scales)?;
        let problem = Self { case, laplacian, walls, permeability, initial, scales, settings };
        warnings::under_resolution(&problem).into_iter().for_each(|warning| context.warn(warning));
        Ok(problem)
    }

    /// Whether buoyancy can move anything.
    pub fn has_flow(&self) -> bool {
        self.scales.speed > 0.0
    }

    /// Whether temperatures must stay within the range of those given.
    pub fn is_bounded(&self) -> bool {
        self.walls.iter().all(|wall| wall.is_held)
    }

    /// Fills a row with the noise. Each row has its own generator, so threads and devices cannot change it.
    pub fn noise(&self, [y, z]: Row, out: &mut [f64]) {
        let mix = |seed: u64, part: usize| fastrand::Rng::with_seed(seed ^ part as u64).u64(..);
        let mut generator =
            fastrand::Rng::with_seed([self.case.seed as usize, z, y].into_iter().fold(0, mix));
        out.fill_with(|| self.settings.noise * (2.0 * generator.f64() - 1.0));
    }
}

fn find_scales(
    case: &Case,
    laplacian: &Equation,
    walls: &[ThermalWall],
    permeability: &Sampler,
    initial: Option<&Sampler>,
) -> Result<Scales, Diagnostic> {
    let (held, heated): (Vec<_>, Vec<_>) = walls.iter().partition(|wall| wall.is_held);
    let given = held.iter().map(|wall| wall.summary).chain(initial.map(Summary::of));
    let ends =
        given.map(|values| [values.least, values.most]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let [least, most] = ends.unwrap_or_default();
    let length = |axis: Axis| laplacian.lines[axis.index()].length;
    let driven = heated.iter().map(|wall| wall.summary.magnitude() * length(wall.axis)).fold(0.0, f64::max);
    let range = (most - least).max(driven).max(case.noise.unwrap_or(0.0));
    if range == 0.0 {
        return Err(Diagnostic::error("the temperature is the same everywhere, so nothing would happen")
            .at("boundaries", "")
            .help("give two walls different temperatures, or give an `initial_temperature` that varies"));
    } else if !TEMPERATURE_RANGES.contains(&range) {
        return Err(Diagnostic::error("the range of temperatures must lie between 1e-9 and 1e9")
            .at("boundaries", format!("with the initial temperature, it is {range:e}")));
    }
    let (permeability, height) = (Summary::of(permeability), length(Axis::Z));
    let strongest = case.rayleigh * permeability.most * range * height;
    if strongest.max(permeability.most) > MOST_RAYLEIGH {
        return Err(Diagnostic::error(
            "neither the permeability nor the Rayleigh number that it gives may exceed 1e9",
        )
        .at(
            "rayleigh",
            format!("with the height, temperatures and permeability, it reaches {strongest:e}"),
        ));
    }
    let inflow: f64 = heated.iter().map(|wall| wall.summary.mean * wall.area).sum();
    let throughput: f64 = heated.iter().map(|wall| wall.summary.magnitude() * wall.area).sum();
    let is_heating = held.is_empty() && inflow.abs() > 1e-12 * throughput;
    let path = walls.iter().map(|wall| length(wall.axis)).reduce(f64::min).unwrap_or(height);
    let speed = case.rayleigh * permeability.mean * range;
    Ok(Scales {
        middle: least + 0.5 * (most - least),
        range,
        speed,
        overturning: speed / height,
        diffusion: path.powi(-2),
        heating: if is_heating { inflow / walls::volume(laplacian) } else { 0.0 },
    })
}

/// Fills in the defaults of the case, too.
fn read_settings(case: &mut Case, scales: &Scales) -> Result<Settings, Diagnostic> {
    let (end, end_key) = match case.duration {
        Duration::Time(time) => {
            inapplicable(case.max_duration.is_some(), "max_duration", "it limits `duration = \"steady\"`")?;
            (time, "duration")
        }
        Duration::Steady if scales.heating != 0.0 => {
            return Err(Diagnostic::error("there is no steady state: the heat fluxes do not sum to zero")
                .at(
                    "boundaries",
                    format!("the mean temperature changes at a rate of {}", significant(scales.heating, 4)),
                )
                .help("hold a wall at a temperature, or give a `duration`"));
        }
        Duration::Steady => {
            (*case.max_duration.get_or_insert(DEFAULT_WINDOWS * scales.settling_time()), "max_duration")
        }
    };
    let courant = *case.courant.get_or_insert(if case.limiter { 0.3 } else { 0.5 });
    let tolerance = *case.tolerance.get_or_insert(1e-3);
    let steady_tolerance = *case.steady_tolerance.get_or_insert(1e-5);
    let noise =
        *case.noise.get_or_insert(if case.initial_temperature.is_some() { 0.0 } else { 0.01 * scales.range });
    within(end, end_key, 1e-20..=1e20)?;
    case.time_step.map(|time_step| within(time_step, "time_step", 1e-20..=1e20)).transpose()?;
    within(courant, "courant", 1e-3..=1.0)?;
    within(tolerance, "tolerance", 1e-14..=0.1)?;
    within(steady_tolerance, "steady_tolerance", 1e-14..=1.0)?;
    if case.average_from.is_some_and(|start| !(0.0..end).contains(&start)) {
        return Err(Diagnostic::error("`average_from` must lie within the run")
            .at("average_from", format!("that is from 0 to `{end_key}`, which is {}", significant(end, 6))));
    }
    // No disturbance then grows by more than a tenth in a step, and conduction is followed to a few parts in 1e5.
    let accurate = 0.1 / (scales.overturning + 50.0 * scales.diffusion);
    let longest_step = case.time_step.map_or(accurate, |step| step.min(accurate));
    if end / longest_step > MOST_STEPS {
        return Err(Diagnostic::error("the run would take more than a billion steps").at(
            if longest_step < accurate { "time_step" } else { end_key },
            format!("steps of at most {} must reach {}", significant(longest_step, 3), significant(end, 3)),
        ));
    }
    Ok(Settings { end, noise, courant, tolerance, steady_tolerance, longest_step })
}
