//! How fine the grid must be.
//!
//! With N cells to a wavelength, a wave along an axis runs slow by (pi / N)² (1 - (c dt / h)²) / 6. The lag
//! adds up along its path, and a small lag in radians is the relative misfit of a trace. That forecast picks
//! the spacing where a case gives none, and warns where the one given is too coarse.

use std::f64::consts::{PI, TAU};

use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::{Length, Speed, significant};

use crate::absorber::SPONGE_WAVELENGTHS;
use crate::case::{Grid, Side, inapplicable, positive};
use crate::domain::Domain;
use crate::geometry::Specimen;
use crate::material::{Material, Palette, VACUUM};
use crate::transducers::{Sense, Transducer};

/// The default time step, as a fraction of the longest stable one.
pub const STEP_FRACTION: f64 = 0.9;
const DEFAULT_TOLERANCE: f64 = 0.05;
/// A forecast above this draws a warning.
const DOUBTFUL_MISFIT: f64 = 0.25;
/// However short the path, interpolation and curved surfaces need this many cells to the shortest wavelength.
const FEWEST_CELLS_PER_WAVELENGTH: f64 = 20.0;
/// Late S waves count for this much when only P waves are sent, being weak by-products of them.
const CONVERTED_SHARE: f64 = 1.0 / 6.0;
/// Surface waves decay over less than their wavelength, and so lag this much more than a bulk wave as slow.
const SURFACE_PENALTY: f64 = 1.8;
/// Exact thicknesses may cost a spacing this much finer than accuracy asks for.
const MOST_REFINEMENT: f64 = 4.0 / 3.0;
/// Shapes get this many cells across, if the run then takes no more than [`CHEAP_UPDATES`].
const CELLS_ACROSS_A_SHAPE: f64 = 12.0;
/// Cells times steps: about a second on a CPU.
const CHEAP_UPDATES: f64 = 5e8;

/// The wave that the grid treats worst.
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// Its misfit, over the spacing squared.
    error_per_area: f64,
    /// Such as "P waves over 80 mm of steel".
    pub wave: String,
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
        let step_per_spacing = STEP_FRACTION / (fastest * (domain.dimensions() as f64).sqrt());
        let walls = domain.axes.iter().filter(|axis| domain.sides[axis.index()] == [Side::Free; 2]);
        let wall = walls.map(|&axis| domain.size(axis)).fold(f64::INFINITY, f64::min);

        let mut worst = Self {
            shortest_wavelength: f64::INFINITY,
            slowest: format!("{} at {}", slowest.name, Speed(slowest.slowest_speed())),
            steps_by_spacing: duration / step_per_spacing,
            ..Self::default()
        };
        let listeners = Listeners::around(transducers);
        for sender in transducers {
            let Some(wavelet) = sender.pulse.map(|pulse| pulse.wavelet) else { continue };
            let (centre, effective) = (wavelet.frequency, wavelet.effective_frequency());
            worst.shortest_wavelength = worst.shortest_wavelength.min(slowest.slowest_speed() / centre);
            if wall.is_finite() || domain.has_side(Side::Sponge) {
                worst.sponge = worst.sponge.max(SPONGE_WAVELENGTHS * fastest / centre);
            }
            let mut consider =
                |kind: &str, material: &Material, speed: f64, path: f64, weight: f64, bending: f64| {
                    let path = path.min(speed * (duration - wavelet.peak_time).max(1.0 / centre));
                    let slowness =
                        (PI * effective / speed).powi(2) * (1.0 - (speed * step_per_spacing).powi(2)) / 6.0;
                    let error_per_area = TAU * effective * path / speed * (weight * slowness + bending);
                    if error_per_area > worst.error_per_area {
                        worst.error_per_area = error_per_area;
                        worst.wave = format!("{kind} waves over {} of {}", Length(path), material.name);
                    }
                };
            let shear_share = if matches!(sender.sense, Sense::Velocity(_)) { 1.0 } else { CONVERTED_SHARE };
            for &(material, reach) in &materials {
                // An echo goes there and back.
                consider("P", material, material.vp, 2.0 * reach, 1.0, 0.0);
                if !material.is_solid() {
                    continue;
                }
                consider("S", material, material.vs, 2.0 * reach, shear_share, 0.0);
                let direct = listeners.farthest_from(sender).min(reach);
                if has_surface {
                    // A wall of n cells is too soft in bending by 1 / n², which slows it by a quarter of that.
                    let speed = guided_speed(material, wall, centre);
                    consider("guided", material, speed, direct, SURFACE_PENALTY, 0.25 / (wall * wall));
                } else {
                    consider("S", material, material.vs, direct, 1.0, 0.0);
                }
            }
        }
        Ok(worst)
    }

    /// The relative misfit to expect of the latest arrivals, leaving out the help that loss gives.
    pub fn misfit(&self, spacing: f64) -> f64 {
        self.error_per_area * spacing * spacing
    }

    fn spacing_for(&self, tolerance: f64) -> f64 {
        (tolerance / self.error_per_area).sqrt().min(self.shortest_wavelength / FEWEST_CELLS_PER_WAVELENGTH)
    }

    /// Where waves are long, they alone would leave the shapes a few cells each. A finer grid is then cheap.
    fn spacing_for_shapes(&self, domain: &Domain, specimen: &Specimen) -> f64 {
        let shapes = specimen.shapes.iter().filter(|(shape, _)| domain.diagonal_of(shape.bounds).is_some());
        // The faces of a box can lie between cells exactly.
        let wanted = shapes
            .map(|(shape, _)| shape.thickness / if shape.is_box() { 1.0 } else { CELLS_ACROSS_A_SHAPE });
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
        match self.misfit(spacing) {
            1.0.. => format!("100 % or more for {}", self.wave),
            misfit => format!("up to {} % for {}", significant(100.0 * misfit, 2), self.wave),
        }
    }

    /// What makes an automatic spacing as fine as it is.
    pub fn reason(&self) -> String {
        format!("the spacing was chosen for {}; the slowest wave is in {}", self.wave, self.slowest)
    }

    pub fn warning(&self, spacing: f64, path: &str) -> Option<Diagnostic> {
        let cells = self.shortest_wavelength / spacing;
        (self.misfit(spacing) > DOUBTFUL_MISFIT || cells < 0.5 * FEWEST_CELLS_PER_WAVELENGTH).then(|| {
            Diagnostic::warning("the grid is too coarse for the signal")
                .at(
                    path,
                    format!(
                        "the shortest wavelength, in {}, spans {} cells",
                        self.slowest,
                        significant(cells, 3)
                    ),
                )
                .note(format!("dispersion will distort pulses by {}", self.describe(spacing)))
                .help(format!(
                    "a spacing of {} would keep that to 5 %",
                    Length(self.spacing_for(DEFAULT_TOLERANCE))
                ))
        })
    }

    /// Reads the spacing, or else chooses it and fills it in.
    pub fn spacing(&self, grid: &mut Grid, domain: &Domain, specimen: &Specimen) -> Result<f64, Diagnostic> {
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
        let coarsest = coarsest.min(narrowest).min(pixel);
        let spacing = dividing(&exact_lengths(domain, specimen), coarsest);
        grid.spacing = Some(Length(spacing));
        Ok(spacing)
    }
}

pub fn only_vacuum() -> Diagnostic {
    Diagnostic::error("the grid holds nothing but vacuum").at_key("geometry", "no material fills a cell")
}

/// About the speed of the slowest wave in a wall: that of bending when it is thin, and Rayleigh's when thick.
fn guided_speed(material: &Material, thickness: f64, frequency: f64) -> f64 {
    let plate_speed = 2.0 * material.vs * (1.0 - (material.vs / material.vp).powi(2)).sqrt();
    let bending_squared = TAU * frequency * thickness * plate_speed / 12_f64.sqrt();
    ((0.92 * material.vs).powi(-2) + bending_squared.recip()).powf(-0.5)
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

/// The lengths that should be whole numbers of cells, with the most important first.
fn exact_lengths(domain: &Domain, specimen: &Specimen) -> Vec<f64> {
    let closed = domain.axes.iter().filter(|&&axis| domain.is_closed(axis));
    let mut lengths: Vec<f64> = closed.map(|&axis| domain.size(axis)).collect();
    lengths.sort_by(f64::total_cmp);
    let mut offsets = Vec::new();
    if let Some(image) = &specimen.image {
        lengths.push(image.spacing);
        offsets.extend(domain.axes.iter().map(|&axis| image.origin[axis.index()] - domain.anchor(axis)));
    }
    let boxes = specimen
        .shapes
        .iter()
        .filter(|(shape, _)| shape.is_box() && domain.diagonal_of(shape.bounds).is_some());
    for (shape, axis) in boxes.flat_map(|(shape, _)| domain.axes.iter().rev().map(move |&axis| (shape, axis)))
    {
        let [low, high] = domain.extent[axis.index()];
        let faces: Vec<f64> =
            shape.bounds[axis.index()].into_iter().filter(|&face| low < face && face < high).collect();
        lengths.extend(faces.windows(2).map(|pair| pair[1] - pair[0]));
        offsets.extend(faces.iter().map(|face| face - domain.anchor(axis)));
    }
    lengths.into_iter().chain(offsets).map(f64::abs).collect()
}

/// The largest spacing up to `coarsest` that divides the first length, and as many of the others as it can.
fn dividing(lengths: &[f64], coarsest: f64) -> f64 {
    const MOST_CANDIDATES: usize = 4096;
    let mut lengths = lengths.iter().filter(|&&length| length > 0.5 * coarsest);
    let Some(first) = lengths.next() else {
        let unit = 10_f64.powf(coarsest.log10().floor() - 1.0);
        return (coarsest / unit).floor() * unit;
    };
    let fewest = (first / coarsest - 1e-9).ceil();
    let counts = (0..MOST_CANDIDATES).map(|more| fewest + more as f64);
    let counts = counts.take_while(|&count| count <= MOST_REFINEMENT * fewest);
    let mut spacings: Vec<f64> = counts.map(|count| first / count).collect();
    for length in lengths {
        let divides = |spacing: &f64| is_whole(length / spacing);
        if spacings.iter().any(divides) {
            spacings.retain(divides);
        }
    }
    spacings.first().copied().unwrap_or(coarsest)
}

/// Whether a number of cells is whole, but for the rounding of units.
pub fn is_whole(cells: f64) -> bool {
    (cells - cells.round()).abs() < 1e-6
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spacing_divides_as_many_lengths_as_it_can() {
        assert_eq!(dividing(&[10.0], 0.3), 10.0 / 34.0);
        assert_eq!(dividing(&[10.0, 2.5], 0.3), 10.0 / 36.0);
        assert_eq!(dividing(&[10.0, PI, 6.0], 0.3), 10.0 / 35.0);
        assert!((dividing(&[], 0.02768) - 0.027).abs() < 1e-12);
    }
}
