//! Pictures of the specimen, and of the waves in it.

use std::collections::BTreeSet;

use fieldsmith_formats::plot::{self, Animation, ColourScale, FieldMap, Plane, Symbol};
use fieldsmith_kernel::Axis;
use fieldsmith_study::units::{Length, Time, with_prefix};
use fieldsmith_study::{Error, Results, snapshots};

use super::lattice::Lattice;
use crate::case::Shown;
use crate::material::{Label, VACUUM};
use crate::mesh::Mesh;
use crate::model::Model;
use crate::transducers::{Aperture, Coupling, Role};

/// About the pixels across a picture.
const OUTLINE_SAMPLES: usize = 1300;
/// How far below its peak a magnitude is shown.
const DECIBELS: f32 = 45.0;

/// The plane that pictures show: the whole of a 2-D case, or a slice of a 3-D one.
#[derive(Clone, Copy, Debug)]
pub struct View {
    normal: Axis,
    layer: usize,
    position: f64,
}

/// One picture of the animation.
pub struct Frame {
    pub time: f64,
    pub values: Vec<f32>,
}

impl View {
    pub fn new(mesh: &Mesh, normal: Axis, position: f64) -> Self {
        let inside = &mesh.interior[normal.index()];
        let layer = ((mesh.to_cells(normal, position) + 1e-6) as usize).clamp(inside.start, inside.end - 1);
        Self { normal, layer, position }
    }

    pub(super) fn slice(self, lattice: Lattice) -> Lattice {
        lattice.sliced(self.normal, self.layer)
    }

    /// Across and down.
    fn axes(self) -> [Axis; 2] {
        match self.normal {
            Axis::X => [Axis::Y, Axis::Z],
            Axis::Y => [Axis::X, Axis::Z],
            Axis::Z => [Axis::X, Axis::Y],
        }
    }

    fn title(self, mesh: &Mesh, subject: &str) -> String {
        match mesh.axes().len() {
            2 => subject.to_owned(),
            _ => format!("{subject} at {} = {}", self.normal, Length(self.position)),
        }
    }

    /// The materials in it, and how many make a row.
    fn labels(self, mesh: &Mesh) -> (Vec<Label>, usize) {
        let lattice = self.slice(Lattice::new(mesh, |cells| cells.div_ceil(OUTLINE_SAMPLES)));
        (lattice.labels(mesh), lattice.counts[self.axes()[0].index()])
    }

    /// Its axes, with every transducer projected onto it.
    fn map(self, model: &Model) -> FieldMap {
        let (mesh, axes) = (&model.mesh, self.axes());
        let extent = axes.map(|axis| mesh.domain.extent[axis.index()]);
        let [across, down] = axes.map(|axis| plot::Axis::si(&axis.to_string(), "m"));
        let mark = |map: FieldMap, Coupling { transducer, normal, .. }: &Coupling| {
            let (name, centre) = (transducer.role.noun(), axes.map(|axis| transducer.position[axis.index()]));
            if let Some(sheet) = transducer.sheet {
                let half = 0.5 * transducer.aperture.sizes()[0];
                let point =
                    |place: f64| sheet.at(transducer.position, transducer.aperture, [place * half, 0.0]).0;
                let at = |eighth: i32| axes.map(|axis| point(f64::from(eighth) / 8.0)[axis.index()]);
                let stride = if sheet.focal_length.is_some() { 1 } else { 16 };
                let starts = (-8..8).step_by(stride as usize);
                return starts.fold(map, |map, start| map.segment(name, at(start), at(start + stride)));
            }
            let size_along = |axis: Axis| {
                let mut sizes = mesh.axes_across(*normal).into_iter().zip(transducer.aperture.sizes());
                sizes.find_map(|(along, size)| (along == axis).then_some(size)).unwrap_or(0.0)
            };
            let sizes = axes.map(size_along);
            if transducer.aperture == Aperture::Point || sizes == [0.0; 2] {
                let symbol = if transducer.role == Role::Receiver { Symbol::Triangle } else { Symbol::Star };
                return map.marker(name, symbol, centre);
            }
            let end = |along: usize, way: f64| {
                let mut end = centre;
                end[along] =
                    (centre[along] + 0.5 * way * sizes[along]).clamp(extent[along][0], extent[along][1]);
                end
            };
            let spanned = (0..2).filter(|&along| sizes[along] > 0.0);
            spanned.fold(map, |map, along| map.segment(name, end(along, -1.0), end(along, 1.0)))
        };
        model.couplings.iter().fold(FieldMap::new(across, down, extent).depth_down(), mark)
    }
}

pub fn draw_setup(model: &Model, view: View, results: &mut Results) -> Result<(), Error> {
    let mesh = &model.mesh;
    let (labels, columns) = view.labels(mesh);
    let shown: Vec<Label> =
        labels.chunk_by(Label::eq).map(|run| run[0]).collect::<BTreeSet<_>>().into_iter().collect();
    let names: Vec<&str> = shown.iter().map(|&label| mesh.palette[label].name.as_str()).collect();
    let numbers: Vec<u16> =
        labels.iter().map(|label| shown.partition_point(|other| other < label) as u16).collect();
    let hollow = (shown[0] == VACUUM).then_some(0);
    let title = view.title(mesh, "Specimen");
    let picture = view.map(model).categories_png(&title, Plane::new(&numbers, columns), &names, hollow);
    results.figure(
        "setup.png",
        "The materials as the grid holds them. Absorbers lie outside this extent.",
        picture,
    )
}

/// Draws the frames as an animation, and one of them as a still.
pub(super) fn animate(
    model: &Model,
    view: View,
    lattice: Lattice,
    shown: Shown,
    mut frames: Vec<Frame>,
    results: &mut Results,
) -> Result<(), Error> {
    let Some(reference) = typical_peak(&frames) else { return Ok(()) };
    let (subject, unit) = match shown.component() {
        Some(axis) => (format!("Velocity along {axis}"), "m/s"),
        None if shown == Shown::Pressure => ("Pressure".to_owned(), "Pa"),
        None => ("Particle speed".to_owned(), "m/s"),
    };
    let scale = if shown == Shown::Speed {
        let values = frames.iter_mut().flat_map(|frame| &mut frame.values);
        values.for_each(|value| *value = (20.0 * (*value / reference).log10()).max(-DECIBELS));
        let name = format!("Relative to {}", with_prefix(reference.into(), unit, 2));
        ColourScale::sequential(plot::Axis::plain(&name, "dB"), (-DECIBELS).into(), 0.0)
    } else {
        ColourScale::diverging(plot::Axis::si(&subject, unit), 0.5 * f64::from(reference))
    };
    let (labels, label_columns) = view.labels(&model.mesh);
    let map = view.map(model).regions(Plane::new(&labels, label_columns), Some(VACUUM));
    let (title, columns) = (view.title(&model.mesh, &subject), lattice.counts[view.axes()[0].index()]);

    let still = &frames[frames.len() * 2 / 5];
    let (animation, picture) = rayon::join(
        || {
            let mut animation = Animation::new(&title, &map, &scale);
            for frame in &frames {
                animation.frame(&Time(frame.time).to_string(), Plane::new(&frame.values, columns));
            }
            animation.finish()
        },
        || {
            map.field_png(
                &format!("{title} after {}", Time(still.time)),
                Plane::new(&still.values, columns),
                &scale,
            )
        },
    );
    results.figure(
        snapshots::ANIMATION,
        "The wave field. Open snapshots.pvd in ParaView for its values.",
        animation,
    )?;
    results.figure("snapshot.png", "One frame of the animation.", picture)
}

/// A peak that a quarter of the frames exceed. The largest of all lies at a source, and would hide the waves.
fn typical_peak(frames: &[Frame]) -> Option<f32> {
    let peaks =
        frames.iter().map(|frame| frame.values.iter().fold(0.0, |peak: f32, value| peak.max(value.abs())));
    let mut peaks: Vec<f32> = peaks.filter(|peak| peak.is_normal()).collect();
    peaks.sort_by(f32::total_cmp);
    peaks.get(peaks.len() * 3 / 4).copied().or((!frames.is_empty()).then_some(1.0))
}
