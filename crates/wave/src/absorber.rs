//! The layers outside the extent that let waves leave.
//!
//! A convolutional perfectly matched layer (CPML) replaces each derivative along its axis by
//!
//! D + psi, with psi <- b psi + a D, b = exp(-(d + alpha) dt), a = (b - 1) d / (d + alpha),
//!
//! which stretches the axis by 1 + d / (alpha + i omega). A sponge multiplies displacement and velocity by
//! exp(-gamma dt) in every step.
//!
//! A CPML amplifies guided modes whose energy and phase travel in opposite directions, and every plate has
//! some. They grow by about e^0.22 in each time that a P wave takes to cross the plate. So where a side cuts a
//! plate, and the run lasts long enough for that to matter, a weak sponge leads up to the CPML and outweighs
//! the gain. For a thin plate that sponge has to be so strong that it does the whole job alone.
//!
//! Some orthotropic materials, zinc among them, have such waves even in bulk. There the sponge is alone too.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::ops::Range;

use fieldsmith_kernel::{Axis, CellBox};
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::Length;
use fieldsmith_study::{Diagnostic, side_name};
use rayon::prelude::*;

use crate::case::{Boundaries, Side};
use crate::material::{Label, Material, WALL};
use crate::mesh::{Mesh, Place, shifted};
use crate::stencil::Order;

/// Undamped cells next to the extent, which the interpolation of a source on its edge reaches into. At fourth order
/// it reaches one further.
const CLEARANCE: usize = 1;
const DEFAULT_CELLS: usize = 12;
/// Minus the logarithm of the echo at normal incidence, were the layer continuous. It is far stronger than
/// that echo needs, for the sake of grazing waves.
const MATCHED_STRENGTH: f64 = 16.0;
/// The same for a sponge, whose own gradient reflects more than this.
const SPONGE_STRENGTH: f64 = 7.0;
/// The default thickness of a sponge, in P wavelengths.
pub const SPONGE_WAVELENGTHS: f64 = 3.0;
/// Growth stays below the layer's own echo for this many crossings of a plate.
const HARMLESS_CROSSINGS: f64 = 6.0;
/// The loss in each crossing that keeps a plate stable, with a margin over the gain.
const PLATE_LOSS: f64 = 0.4;
/// Beyond this ratio of impedances, a layer leaks less than a CPML can add.
const TRAPPING_CONTRAST: f64 = 4.0;

/// The columns of an axis's profile. Each is followed by its value at the cell's centre.
#[derive(Clone, Copy, Debug)]
pub enum Profile {
    /// a, on the cell's low face.
    Gain = 0,
    /// b
    Decay = 2,
    /// exp(-gamma dt)
    Survival = 4,
}

pub const PROFILE_COLUMNS: usize = 6;

/// What lies beyond one side: the clearance, then the rise of a sponge, then a CPML.
#[derive(Clone, Copy, Debug, Default)]
struct Layer {
    clearance: usize,
    sponge_cells: usize,
    /// The largest gamma, in 1/s.
    loss: f64,
    matched_cells: usize,
    /// The largest d, in 1/s.
    damping: f64,
}

impl Layer {
    fn cells(&self) -> usize {
        self.clearance + self.sponge_cells + self.matched_cells
    }
}

#[derive(Debug)]
pub struct Absorbers {
    layers: [[Layer; 2]; 3],
    /// The largest alpha, in 1/s.
    frequency_shift: f64,
}

impl Absorbers {
    /// Fits a layer to the materials at each side, for the lowest centre frequency of any source.
    pub fn design(
        mesh: &Mesh,
        given: &mut Boundaries,
        frequency: f64,
        duration: f64,
    ) -> Result<Self, Diagnostic> {
        let (matched_cells, sponge_thickness) = read_sizes(mesh, given)?;
        let mut layers = [[Layer::default(); 2]; 3];
        for (axis, end) in mesh.axes().iter().flat_map(|&axis| [(axis, 0), (axis, 1)]) {
            let side = mesh.domain.sides[axis.index()][end];
            if matches!(side, Side::Free | Side::Periodic) {
                continue;
            }
            let layer = &mut layers[axis.index()][end];
            layer.clearance = CLEARANCE + usize::from(mesh.domain.order == Order::Fourth);
            let Section { speed, crossing_time, has_backward_waves } = Section::at(mesh, axis, end);
            if speed == 0.0 {
                continue;
            }
            // A rate that rises as a parabola to `peak` over L echoes exp(-2 peak L / (3 speed)).
            let peak = |strength: f64, cells: usize| 1.5 * strength * speed / (cells as f64 * mesh.spacing);
            let thickness = sponge_thickness.unwrap_or(SPONGE_WAVELENGTHS * speed / frequency);
            // The upper end keeps sums in range until a grid of that size is refused.
            let sponge_cells = (thickness / mesh.spacing).round().clamp(4.0, 1e12) as usize;
            let full_loss = peak(SPONGE_STRENGTH, sponge_cells);
            let needed_loss = match side {
                Side::Sponge => full_loss,
                _ if has_backward_waves => full_loss,
                _ if duration > HARMLESS_CROSSINGS * crossing_time => PLATE_LOSS / crossing_time,
                _ => 0.0,
            };
            if needed_loss > 0.0 {
                (layer.sponge_cells, layer.loss) = (sponge_cells, needed_loss.min(full_loss));
            }
            if needed_loss < full_loss {
                (layer.matched_cells, layer.damping) = (matched_cells, peak(MATCHED_STRENGTH, matched_cells));
            }
        }
        Ok(Self { layers, frequency_shift: PI * frequency })
    }

    /// The cells to add below and above the extent along each axis.
    pub fn margins(&self) -> [[usize; 2]; 3] {
        self.layers.map(|ends| ends.map(|layer| layer.cells()))
    }

    /// The slabs at the ends of an axis that are perfectly matched.
    pub fn matched_slabs(&self, mesh: &Mesh, axis: Axis) -> Vec<CellBox> {
        self.slabs(mesh, axis, |layer| layer.matched_cells)
    }

    /// The slabs at the ends of an axis that have a sponge's loss.
    pub fn sponge_slabs(&self, mesh: &Mesh, axis: Axis) -> Vec<CellBox> {
        self.slabs(mesh, axis, |layer| if layer.loss > 0.0 { layer.cells() - layer.clearance } else { 0 })
    }

    fn slabs(&self, mesh: &Mesh, axis: Axis, cells: impl Fn(&Layer) -> usize) -> Vec<CellBox> {
        let ([low, high], count) = (&self.layers[axis.index()], mesh.grid.extents()[axis.index()]);
        let ranges = [0..cells(low), count - cells(high)..count].into_iter();
        ranges.filter(|range| !range.is_empty()).map(|range| mesh.grid.slab(axis, range)).collect()
    }

    /// A row of [`Profile`] for each cell along an axis.
    pub fn profile(&self, mesh: &Mesh, axis: Axis, time_step: f64) -> Vec<f64> {
        let Range { start, end } = mesh.interior[axis.index()];
        let at = |position: f64| {
            let (below, above) = (start as f64 - position, position - end as f64);
            let layer = &self.layers[axis.index()][usize::from(above > 0.0)];
            let depth = below.max(above) - layer.clearance as f64;
            let through = |depth: f64, cells: usize| (depth / cells.max(1) as f64).clamp(0.0, 1.0);
            let gamma = layer.loss * through(depth, layer.sponge_cells).powi(2);
            let fraction = through(depth - layer.sponge_cells as f64, layer.matched_cells);
            let d = layer.damping * fraction.powi(2);
            // Falling outward, the shift lets low frequencies be absorbed too. Keeping some of it at the far
            // end stops evanescent waves from turning into oscillations too fine for the grid.
            let alpha = self.frequency_shift * (1.0 - 0.7 * fraction);
            let decay = (-(d + alpha) * time_step).exp();
            [(decay - 1.0) * d / (d + alpha), decay, (-gamma * time_step).exp()]
        };
        let rows = (0..mesh.grid.extents()[axis.index()]).flat_map(|cell| {
            at(cell as f64).into_iter().zip(at(cell as f64 + 0.5)).flat_map(<[f64; 2]>::from)
        });
        rows.collect()
    }

    /// Adds to the refusal of a grid that is too large. Sponges can be most of it.
    pub fn blame(&self, error: Diagnostic) -> Diagnostic {
        let has_sponge = self.layers.as_flattened().iter().any(|layer| layer.sponge_cells > 0);
        let Some(layers) = self.describe().filter(|_| has_sponge) else { return error };
        error
            .note(format!("that includes {layers}"))
            .help("`boundaries.sponge_thickness` makes sponges thinner")
    }

    /// What was built at which sides, in words, if anything was.
    pub fn describe(&self) -> Option<String> {
        let mut sides: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (axis, end) in Axis::ALL.into_iter().flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let layer = self.layers[axis.index()][end];
            let kind = match (layer.sponge_cells, layer.matched_cells) {
                (0, 0) => continue,
                (0, _) => "CPML",
                (_, 0) => "sponge",
                _ => "sponge and CPML",
            };
            sides.entry(format!("{} cells of {kind}", layer.cells())).or_default().push(side_name(axis, end));
        }
        let parts: Vec<String> =
            sides.iter().map(|(layer, sides)| format!("{layer} at {}", sides.join(", "))).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// The damped cells of a CPML, and the thickness of a sponge if one is given.
fn read_sizes(mesh: &Mesh, given: &mut Boundaries) -> Result<(usize, Option<f64>), Diagnostic> {
    let (cells_path, thickness_path) = ("boundaries.absorber_cells", "boundaries.sponge_thickness");
    let (is_matched, has_sponge) =
        (mesh.domain.has_side(Side::Absorbing), mesh.domain.has_side(Side::Sponge));
    inapplicable(given.absorber_cells.is_some() && !is_matched, cells_path, "no side is absorbing")?;
    inapplicable(
        given.sponge_thickness.is_some() && !is_matched && !has_sponge,
        thickness_path,
        "no side absorbs",
    )?;
    let cells = given.absorber_cells.unwrap_or(DEFAULT_CELLS);
    given.absorber_cells = is_matched.then_some(cells);
    if !(6..=1000).contains(&cells) {
        let error = Diagnostic::error("`absorber_cells` is out of range");
        return Err(error.at(cells_path, "it must lie between 6 and 1000"));
    }
    let thickness = given.sponge_thickness.map(|Length(thickness)| positive(thickness, thickness_path));
    Ok((cells - CLEARANCE, thickness.transpose()?))
}

/// What one side cuts through.
#[derive(Clone, Copy)]
struct Section {
    /// Of the fastest P wave; 0 if it is all vacuum.
    speed: f64,
    /// The time for a P wave to cross the thinnest plate; infinite if there is none.
    crossing_time: f64,
    /// Whether any material has waves whose phase comes back in while their energy leaves.
    has_backward_waves: bool,
}

impl Section {
    const EMPTY: Self = Self { speed: 0.0, crossing_time: f64::INFINITY, has_backward_waves: false };

    fn at(mesh: &Mesh, normal: Axis, end: usize) -> Self {
        let mut corner = mesh.interior.clone().map(|cells| cells.start as i64);
        corner[normal.index()] += (end * (mesh.interior[normal.index()].len() - 1)) as i64;
        let lines = mesh.axes_across(normal).into_par_iter().flat_map(|along| {
            let across =
                Axis::ALL.into_iter().find(|&axis| axis != normal && axis != along).unwrap_or(Axis::Y);
            let offsets = (0..mesh.interior[across.index()].len()).into_par_iter();
            offsets
                .map(move |offset| Self::along(mesh, shifted(corner, across, offset as i64), along, normal))
        });
        lines.reduce(
            || Self::EMPTY,
            |a, b| Self {
                speed: a.speed.max(b.speed),
                crossing_time: a.crossing_time.min(b.crossing_time),
                has_backward_waves: a.has_backward_waves || b.has_backward_waves,
            },
        )
    }

    /// Walks along one line of the side. A plate is a stretch of solid between two strong reflectors.
    fn along(mesh: &Mesh, start: Place, axis: Axis, normal: Axis) -> Self {
        let count = mesh.interior[axis.index()].len() as i64;
        // Two laps find a plate that straddles a periodic side; one step past each end finds a free one.
        let positions = if mesh.grid.is_periodic(axis) { 0..=2 * count } else { -1..=count };
        let labels = positions.map(|position| mesh.label(shifted(start, axis, position)));
        let labels: Vec<Label> = labels.filter(|&label| label != WALL).collect();
        let mut section = Self::EMPTY;
        let mut since_reflector = None;
        for (number, &label) in labels.iter().enumerate() {
            let (material, previous) =
                (&mesh.palette[label], &mesh.palette[labels[number.saturating_sub(1)]]);
            section.speed = section.speed.max(material.vp);
            section.has_backward_waves |= material.has_backward_waves(normal);
            if traps_waves(previous, material) {
                let crossed = since_reflector.filter(|_| previous.is_solid());
                section.crossing_time = section.crossing_time.min(crossed.unwrap_or(f64::INFINITY));
                since_reflector = Some(0.0);
            }
            since_reflector = since_reflector.map(|time| time + mesh.spacing / material.vp);
        }
        section
    }
}

fn traps_waves(a: &Material, b: &Material) -> bool {
    let (low, high) = (a.impedance().min(b.impedance()), a.impedance().max(b.impedance()));
    a.is_solid() != b.is_solid() || high > TRAPPING_CONTRAST * low
}
