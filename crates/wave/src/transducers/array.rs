//! Rows and rings of elements.

use std::f64::consts::{PI, TAU};

use fieldsmith_formats::capture::MOST_ELEMENTS;
use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Length, Time, significant};

use super::law::{Law, Path};
use super::mounting::{Keys, no_shear_in};
use super::vector::{moved, turned, unit};
use super::{Aperture, Pulse, Reader, Role, Sheet, Transducer};
use crate::case::{self, Apodisation};
use crate::domain::Point;

const TABLE: &str = "array";
/// The name of the trace that sums the elements by their law.
pub const BEAM: &str = "array";

/// Its elements are the first of the case's transducers.
#[derive(Debug)]
pub struct Array {
    /// The centre of each, and the way that it faces.
    pub elements: Vec<(Point, Point)>,
    pub element_sizes: [f64; 2],
    pub is_ring: bool,
    /// As the case gives it.
    pub position: Point,
    pub pulse: Option<Pulse>,
    pub path: Path,
    /// One for each shot; none in a full matrix capture.
    pub laws: Vec<Law>,
}

impl Array {
    pub fn shots(&self) -> usize {
        if self.laws.is_empty() { self.elements.len() } else { self.laws.len() }
    }

    /// The law of a shot, which a scan repeats.
    pub fn law(&self, shot: usize) -> Option<&Law> {
        self.laws.get(shot % self.shots())
    }

    /// How much later than the signal the middle of the array fires, so that no element fires before it.
    pub fn lead(&self) -> f64 {
        self.laws.iter().flat_map(|law| &law.delays).fold(0.0, |lead, delay| lead.max(-delay))
    }

    /// What each element sends in a shot.
    pub fn pulses(&self, shot: usize) -> impl Iterator<Item = Option<Pulse>> {
        let (law, lead) = (self.law(shot), self.lead());
        (0..self.elements.len()).map(move |element| match law {
            Some(law) => Some(self.pulse.as_ref()?.shaded(lead + law.delays[element], law.weights[element])),
            None => Some(self.pulse.as_ref().filter(|_| element == shot)?.shaded(0.0, 1.0)),
        })
    }

    pub fn refuse_cells_wider_than_elements(&self, spacing: f64) -> Result<(), Diagnostic> {
        let width = self.element_sizes[0];
        if width >= spacing * (1.0 - 1e-9) {
            return Ok(());
        }
        Err(Diagnostic::error("the elements are narrower than a cell")
            .at(
                "array.element_width",
                format!("this is {} cells of {}", significant(width / spacing, 2), Length(spacing)),
            )
            .help(format!("widen them, or give a `grid.spacing` of {:.6} or less", Length(width))))
    }
}

impl Reader<'_> {
    pub(super) fn array(&mut self, given: &mut case::Array) -> Result<(Array, Vec<Transducer>), Diagnostic> {
        let (count, is_ring) = (given.elements, given.radius.is_some());
        if !(1 + usize::from(is_ring)..=MOST_ELEMENTS).contains(&count) {
            let error = Diagnostic::error("`elements` is out of range");
            return Err(
                error.at("array.elements", format!("a row has 1 to {MOST_ELEMENTS}, and a ring at least 2"))
            );
        }
        let (pitch, radius) = read_pitch(given)?;
        let element_sizes = self.element_sizes(given, pitch)?;
        let centre = self.position(&given.position, Role::Element, TABLE)?;
        let pulse = self.pulse(None, given.amplitude, Time(0.0), TABLE)?;

        let whole = if is_ring { element_sizes[0] } else { (count - 1) as f64 * pitch + element_sizes[0] };
        let stand = (moved(centre, unit(Axis::Z), -radius), Aperture::Rectangle([whole, element_sizes[1]]));
        let keys = Keys {
            role: Role::Element,
            wave: &mut given.wave,
            drive: &mut given.drive,
            backing: given.backing.as_deref(),
            wedge: given.wedge.as_mut(),
            direction: given.direction.as_deref(),
            angle: given.angle,
            polarisation: None,
            focal_length: None,
            apodisation: Apodisation::None,
        };
        let faces = if is_ring { Some(centre) } else { self.turns_about(TABLE) };
        let mounting = self.mount(keys, stand, faces, TABLE)?;
        let first = mounting.transducer(Role::Element, TABLE, Aperture::Rectangle(element_sizes));
        let (mut transducers, mut elements) = (Vec::new(), Vec::new());
        for element in 0..count {
            let turn = if is_ring { TAU * element as f64 / count as f64 } else { 0.0 };
            let sheet: Sheet = mounting.sheet.turned(turn);
            let position = match is_ring {
                true => moved(centre, turned(unit(Axis::Z), turn), -radius),
                false => {
                    moved(mounting.centre, sheet.along, (element as f64 - 0.5 * (count - 1) as f64) * pitch)
                }
            };
            elements.push((position, sheet.axis));
            transducers.push(Transducer {
                position,
                sheet: first.sheet.and(Some(sheet)),
                holder: first.holder.clone().filter(|_| element == 0),
                name: self.name(Some(&format!("element{}", element + 1)), TABLE)?,
                ..first.clone()
            });
        }
        self.names.insert(BEAM.to_owned());

        let path = Path::new(&mounting, stand.1.sizes(), is_ring, self.frequency, self.around);
        if path.speeds[1] == 0.0 && self.around.palette[path.materials[1]].is_matter() {
            return Err(no_shear_in(&self.around.palette[path.materials[1]], TABLE));
        }
        let centres: Vec<Point> = elements.iter().map(|element| element.0).collect();
        let laws = path.laws(given, &centres, self.around)?;
        Ok((Array { elements, element_sizes, is_ring, position: centre, pulse, path, laws }, transducers))
    }

    fn element_sizes(&self, given: &mut case::Array, pitch: f64) -> Result<[f64; 2], Diagnostic> {
        let (width_path, length_path) = ("array.element_width", "array.element_length");
        let width = positive(given.element_width.get_or_insert(Length(pitch)).0, width_path)?;
        if width > pitch * (1.0 + 1e-9) && given.elements > 1 {
            return Err(Diagnostic::error("the elements overlap").at(
                width_path,
                format!("this is {}, and their centres are {} apart", Length(width), Length(pitch)),
            ));
        }
        let is_3d = self.domain.dimensions() == 3;
        inapplicable(given.element_length.is_some() && !is_3d, length_path, "the case is 2-D")?;
        match given.element_length {
            Some(Length(length)) => Ok([width, positive(length, length_path)?]),
            None if is_3d => Err(Diagnostic::error("in 3-D an array needs `element_length`")
                .at_key(TABLE, "give the size of its elements across the array")),
            None => Ok([width; 2]),
        }
    }
}

/// The distance between neighbours, and the radius, which is zero for a row.
fn read_pitch(given: &case::Array) -> Result<(f64, f64), Diagnostic> {
    match (given.pitch, given.radius) {
        (Some(pitch), None) => Ok((positive(pitch.0, "array.pitch")?, 0.0)),
        (None, Some(radius)) => {
            for (key, is_given) in [
                ("wedge", given.wedge.is_some()),
                ("backing", given.backing.is_some()),
                ("direction", given.direction.is_some()),
                ("angle", given.angle.is_some()),
                ("steering", given.steering.is_some()),
                ("sector", given.sector.is_some()),
                ("focal_distance", given.focal_distance.is_some()),
                ("apodisation", given.apodisation.is_some_and(|window| window != Apodisation::None)),
            ] {
                inapplicable(is_given, &format!("array.{key}"), "the array is a ring")?;
            }
            if given.element_width.is_none() {
                return Err(Diagnostic::error("a ring needs `element_width`")
                    .at_key(TABLE, "it has no pitch to take it from"));
            }
            let radius = positive(radius.0, "array.radius")?;
            Ok((2.0 * radius * (PI / given.elements as f64).sin(), radius))
        }
        _ => Err(Diagnostic::error("an array needs either `pitch` or `radius`")
            .at_key(TABLE, "give the pitch of a row, or the radius of a ring")),
    }
}
