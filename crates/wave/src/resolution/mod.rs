//! How fine the grid must be.
//!
//! A forecast of the misfit that dispersion will cause picks the spacing where a case gives none, and warns where
//! the one given is too coarse.

mod alignment;
mod lag;
mod step;

use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Length, Speed, significant};

pub use self::alignment::is_whole;
use self::alignment::{dividing, exact_lengths};
use self::lag::{Wave, guided_speed};
pub use self::step::choose_time_step;
use self::step::step_per_spacing;
use crate::absorber::SPONGE_WAVELENGTHS;
use crate::case::{Case, Side};
use crate::domain::Domain;
use crate::geometry::Specimen;
use crate::material::{Material, Palette, VACUUM};
use crate::stencil::Order;
use crate::transducers::{Sense, Transducer};

const DEFAULT_TOLERANCE: f64 = 0.05;
/// A forecast above this draws a warning.
const DOUBTFUL_MISFIT: f64 = 0.25;
/// Late S waves count for this much when only P waves are sent, being weak by-products of them.
const CONVERTED_SHARE: f64 = 1.0 / 6.0;
/// Shapes get this many cells across, if the run then takes no more than [`CHEAP_UPDATES`].
const CELLS_ACROSS_A_SHAPE: f64 = 12.0;
/// The same for the smallest stones and pores, of which only the mean effect matters.
const CELLS_ACROSS_A_GRAIN: f64 = 4.0;
/// Cells times steps: about a second on a CPU.
const CHEAP_UPDATES: f64 = 5e8;

/// The waves that the grid may treat worst.
#[derive(Clone, Debug)]
pub struct Forecast {
    order: Order,
    waves: Vec<Wave>,
    /// The default time step, over the spacing.
    step_per_spacing: f64,
    /// The one that the case gives instead.
    given_step: Option<f64>,
    /// Of the slowest wave, at the highest centre frequency.
    pub shortest_wavelength: f64,
    slowest: String,
    /// The run's steps, times the spacing.
    steps_by_spacing: f64,
    /// The thickness of the sponges that are likely to be built.
    sponge: f64,
}

impl Forecast {
    pub fn new(
        domain: &Domain,
        specimen: &Specimen,
        palette: &Palette,
        transducers: &[Transducer],
        duration: f64,
    ) -> Result<Self, Diagnostic> {
        let reaches = specimen.reaches(domain);
        let has_void = reaches.contains_key(&VACUUM) || domain.has_side(Side::Free);
        let materials = reaches.into_iter().map(|(label, reach)| (&palette[label], reach));
        let materials: Vec<(&Material, f64)> =
            materials.filter(|(material, _)| material.is_matter()).collect();
        let slowest = materials.iter().min_by(|a, b| a.0.slowest_speed().total_cmp(&b.0.slowest_speed()));
        let (slowest, _) = slowest.ok_or_else(only_vacuum)?;
        let has_surface = has_void || materials.iter().any(|(material, _)| !material.is_solid());
        let fastest = materials.iter().map(|(material, _)| material.vp).fold(0.0, f64::max);
        let step_per_spacing = step_per_spacing(domain, fastest);
        let walls = domain.axes.iter().filter(|axis| domain.sides[axis.index()] == [Side::Free; 2]);
        let wall = walls.map(|&axis| domain.size(axis)).fold(f64::INFINITY, f64::min);

        let mut forecast = Self {
            order: domain.order,
            waves: Vec::new(),
            step_per_spacing,
            given_step: None,
            shortest_wavelength: f64::INFINITY,
            slowest: format!("{} at {}", slowest.name, Speed(slowest.slowest_speed())),
            steps_by_spacing: duration / step_per_spacing,
            sponge: 0.0,
        };
        let needs_sponge =
            |material: &Material| domain.axes.iter().any(|&axis| material.has_backward_waves(axis));
        let has_sponge = wall.is_finite()
            || domain.has_side(Side::Sponge)
            || materials.iter().any(|(material, _)| needs_sponge(material));
        for Senders { centre, effective, shear_share, peak_time, farthest } in Senders::group(transducers) {
            forecast.shortest_wavelength = forecast.shortest_wavelength.min(slowest.slowest_speed() / centre);
            if has_sponge {
                forecast.sponge = forecast.sponge.max(SPONGE_WAVELENGTHS * fastest / centre);
            }
            for &(material, reach) in &materials {
                let mut consider = |kind, speed: f64, path: f64, share, wall| {
                    let path = path.min(speed * (duration - peak_time).max(1.0 / centre));
                    let material = material.name.clone();
                    forecast.waves.push(Wave {
                        kind,
                        material,
                        speed,
                        path,
                        frequency: effective,
                        share,
                        wall,
                    });
                };
                // An echo goes there and back.
                consider("P", material.slowest_p_speed(), 2.0 * reach, 1.0, None);
                if !material.is_solid() {
                    continue;
                }
                consider("S", material.vs, 2.0 * reach, shear_share, None);
                let direct = farthest.min(reach);
                if has_surface {
                    consider("guided", guided_speed(material, wall, centre), direct, 1.0, Some(wall));
                } else {
                    consider("S", material.vs, direct, 1.0, None);
                }
            }
        }
        Ok(forecast)
    }

    /// The wave with the largest relative misfit, and that misfit. It leaves out the help that loss gives.
    fn worst(&self, spacing: f64, time_step: Option<f64>) -> (&Wave, f64) {
        let time_step = time_step.unwrap_or(self.step_per_spacing * spacing);
        let misfits = self.waves.iter().map(|wave| (wave, wave.misfit(self.order, spacing, time_step)));
        misfits
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("something sends, and some material carries its waves")
    }

    /// However short the path, interpolation and curved surfaces need this many cells to the shortest wavelength.
    fn fewest_cells(&self) -> f64 {
        match self.order {
            Order::Second => 20.0,
            Order::Fourth => 12.0,
        }
    }

    /// With the default time step.
    fn spacing_for(&self, tolerance: f64) -> f64 {
        let mut spacing = self.shortest_wavelength / self.fewest_cells();
        if self.order == Order::Second {
            return spacing * (tolerance / self.worst(spacing, None).1).sqrt().min(1.0);
        }
        // No term is of higher order than the fourth, so this never goes too far.
        for _ in 0..40 {
            spacing *= (tolerance / self.worst(spacing, None).1).powf(0.25).min(1.0);
        }
        spacing
    }

    /// Where waves are long, they alone would leave the shapes a few cells each. A finer grid is then cheap.
    fn spacing_for_shapes(&self, domain: &Domain, specimen: &Specimen) -> f64 {
        let shapes = specimen.shapes.iter().filter(|(shape, _)| domain.diagonal_of(shape.bounds).is_some());
        // The faces of a box can lie between cells exactly.
        let wanted = shapes
            .map(|(shape, _)| shape.thickness / if shape.is_box() { 1.0 } else { CELLS_ACROSS_A_SHAPE });
        let grains = specimen.concrete.iter().flat_map(|concrete| &concrete.populations);
        let wanted = wanted.chain(grains.map(|grains| grains.narrowest / CELLS_ACROSS_A_GRAIN));
        let margins = |axis| if domain.is_closed(axis) { 0.0 } else { 2.0 * self.sponge };
        let volume: f64 = domain.axes.iter().map(|&axis| domain.size(axis) + margins(axis)).product();
        // However short the run, its grid stays small.
        let longest = domain.axes.iter().map(|&axis| domain.size(axis)).fold(0.0, f64::max);
        let power = 1.0 / (domain.dimensions() + 1) as f64;
        let finest = (volume * self.steps_by_spacing.max(longest) / CHEAP_UPDATES).powf(power);
        wanted.fold(f64::INFINITY, f64::min).max(finest)
    }

    /// The misfit in words. Past 100 % the figure means nothing.
    pub fn describe(&self, spacing: f64) -> String {
        match self.worst(spacing, self.given_step) {
            (wave, 1.0..) => format!("100 % or more for {}", wave.describe()),
            (wave, misfit) => format!("up to {} % for {}", significant(100.0 * misfit, 2), wave.describe()),
        }
    }

    /// What makes an automatic spacing as fine as it is.
    pub fn reason(&self) -> String {
        let wave = self.worst(self.spacing_for(DEFAULT_TOLERANCE), None).0.describe();
        format!("the spacing was chosen for {wave}; the slowest wave is in {}", self.slowest)
    }

    pub fn warning(&self, spacing: f64, path: &str) -> Option<Diagnostic> {
        let cells = self.shortest_wavelength / spacing;
        let is_doubtful = |time_step| self.worst(spacing, time_step).1 > DOUBTFUL_MISFIT;
        let distortion = || format!("dispersion will distort pulses by {}", self.describe(spacing));
        if cells >= 0.5 * self.fewest_cells() && !(is_doubtful(self.given_step) && is_doubtful(None)) {
            return is_doubtful(self.given_step).then(|| {
                let warning = Diagnostic::warning("the time step spoils the accuracy of the grid");
                warning.at("time_step", distortion()).help("remove `time_step` to have a better one chosen")
            });
        }
        let span = format!(
            "the shortest wavelength at the centre frequency, in {}, spans {} cells",
            self.slowest,
            significant(cells, 3)
        );
        let finer = Length(self.spacing_for(DEFAULT_TOLERANCE));
        let warning = Diagnostic::warning("the grid is too coarse for the signal").at(path, span);
        Some(warning.note(distortion()).help(format!("a spacing of {finer} would keep that to 5 %")))
    }

    /// Reads the spacing, or else chooses one of at most `widest` and fills it in.
    pub fn spacing(
        &mut self,
        Case { grid, time_step, .. }: &mut Case,
        domain: &Domain,
        specimen: &Specimen,
        widest: f64,
    ) -> Result<f64, Diagnostic> {
        self.given_step = time_step.map(|step| step.0);
        if let Some(Length(spacing)) = grid.spacing {
            inapplicable(
                grid.tolerance.is_some(),
                "grid.tolerance",
                "it only guides the choice of `spacing`",
            )?;
            return positive(spacing, "grid.spacing");
        }
        let tolerance = positive(grid.tolerance.take().unwrap_or(DEFAULT_TOLERANCE), "grid.tolerance")?;
        if tolerance > 1.0 {
            let error = Diagnostic::error("`tolerance` must not exceed 1");
            return Err(error.at("grid.tolerance", "it is a fraction: 0.05 means 5 %"));
        }
        let narrowest = domain.axes.iter().map(|&axis| domain.size(axis)).fold(f64::INFINITY, f64::min);
        let pixel = specimen.image.as_ref().map_or(f64::INFINITY, |image| image.spacing);
        let coarsest = self.spacing_for(tolerance).min(self.spacing_for_shapes(domain, specimen));
        let coarsest = coarsest.min(narrowest).min(pixel).min(widest);
        let spacing = dividing(&exact_lengths(domain, specimen), coarsest);
        grid.spacing = Some(Length(spacing));
        Ok(spacing)
    }
}

pub fn only_vacuum() -> Diagnostic {
    Diagnostic::error("the grid holds nothing but vacuum").at_key("geometry", "no material fills a cell")
}

/// All that send one kind of pulse.
struct Senders {
    centre: f64,
    effective: f64,
    shear_share: f64,
    /// The earliest.
    peak_time: f64,
    /// From any of them to any listener.
    farthest: f64,
}

impl Senders {
    fn group(transducers: &[Transducer]) -> Vec<Self> {
        let (listeners, mut groups) = (Listeners::around(transducers), Vec::<Self>::new());
        for sender in transducers {
            let Some(wavelet) = sender.pulse.as_ref().map(|pulse| &pulse.wavelet) else { continue };
            let own = Self {
                centre: wavelet.frequency,
                effective: wavelet.effective_frequency(),
                shear_share: if matches!(sender.sense, Sense::Velocity(_)) { 1.0 } else { CONVERTED_SHARE },
                peak_time: wavelet.peak_time,
                farthest: listeners.farthest_from(sender),
            };
            let kind = |senders: &Self| [senders.centre, senders.effective, senders.shear_share];
            match groups.iter_mut().find(|group| kind(group) == kind(&own)) {
                Some(group) => {
                    group.peak_time = group.peak_time.min(own.peak_time);
                    group.farthest = group.farthest.max(own.farthest);
                }
                None => groups.push(own),
            }
        }
        groups
    }
}

/// The box around all that listen.
struct Listeners([[f64; 2]; 3]);

impl Listeners {
    fn around(transducers: &[Transducer]) -> Self {
        Self([0, 1, 2].map(|axis| {
            let listeners = transducers.iter().filter(|transducer| transducer.name.is_some());
            let positions = listeners.map(|listener| listener.position[axis]);
            positions
                .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], next| [low.min(next), high.max(next)])
        }))
    }

    fn farthest_from(&self, sender: &Transducer) -> f64 {
        let reaches =
            self.0.iter().zip(sender.position).map(|([low, high], at)| (high - at).max(at - low).max(0.0));
        reaches.fold(0.0, f64::hypot)
    }
}
