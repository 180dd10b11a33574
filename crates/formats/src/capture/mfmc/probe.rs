//! Reads a probe: its elements and its wedge, in its own coordinates.

use super::Placement;
use crate::capture::{ArrayElement, Coupling, cross, dot, known, minus, unit};
use crate::hdf5::{Node, Values};
use crate::input::Cause;

pub(super) struct Probe {
    pub elements: Vec<ArrayElement>,
    pub is_dead: Vec<bool>,
    pub centre_frequency: Option<f64>,
    /// A point on the face of its wedge, and a normal.
    wedge: Option<[[f64; 3]; 2]>,
}

/// A dataset of vectors, whose last axis has three components.
pub(super) fn vectors(node: &Node, name: &str) -> Result<Vec<[f64; 3]>, Cause> {
    let Values { shape, values } = node.numbers(name)?;
    if shape.last() != Some(&3) || values.is_empty() {
        return Err(
            format!("`{name}` has the shape {shape:?}, which is not that of a list of vectors").into()
        );
    }
    Ok(values.as_chunks().0.to_vec())
}

impl Probe {
    pub fn read(node: &Node) -> Result<Self, Cause> {
        let centres = vectors(node, "ELEMENT_POSITION")?;
        let (minors, majors) = (vectors(node, "ELEMENT_MINOR")?, vectors(node, "ELEMENT_MAJOR")?);
        let mut is_dead = vec![false; centres.len()];
        if node.has_dataset("DEAD_ELEMENT")? {
            is_dead = node.numbers("DEAD_ELEMENT")?.values.iter().map(|&flag| flag != 0.0).collect();
        }
        for (name, count) in [
            ("ELEMENT_MINOR", minors.len()),
            ("ELEMENT_MAJOR", majors.len()),
            ("DEAD_ELEMENT", is_dead.len()),
        ] {
            if count != centres.len() {
                let elements = centres.len();
                return Err(
                    format!("`ELEMENT_POSITION` has {elements} elements, but `{name}` has {count}").into()
                );
            }
        }
        let element = |((centre, minor), major)| {
            // Writers disagree on the signs of the two axes, but all send towards the probe's positive z.
            let normal = unit(cross(major, minor)).unwrap_or([0.0, 0.0, 1.0]);
            let [width, length] = [minor, major].map(|half| 2.0 * dot(half, half).sqrt());
            ArrayElement { centre, normal: towards(normal, [0.0, 0.0, 1.0]), width, length }
        };
        let attributes = node.attributes()?;
        let vector = |name| <[f64; 3]>::try_from(attributes.numbers(name)).ok();
        let wedge = vector("WEDGE_SURFACE_POINT").zip(vector("WEDGE_SURFACE_NORMAL").and_then(unit));
        Ok(Self {
            elements: centres.into_iter().zip(minors).zip(majors).map(element).collect(),
            is_dead,
            centre_frequency: attributes.numbers("CENTRE_FREQUENCY").first().copied().and_then(known),
            wedge: wedge.map(Into::into),
        })
    }

    pub fn has_wedge(&self) -> bool {
        self.wedge.is_some()
    }

    pub fn placed_elements(&self, placement: Placement) -> impl Iterator<Item = ArrayElement> {
        self.elements.iter().map(move |element| ArrayElement {
            centre: placement.global_point(element.centre),
            normal: placement.global_vector(element.normal),
            ..*element
        })
    }

    pub fn placed_wedge(&self, placement: Placement, speed: f64) -> Option<Coupling> {
        let [point, normal] = self.wedge?;
        let normal = towards(normal, minus(point, self.elements[0].centre));
        Some(Coupling {
            speed,
            point: placement.global_point(point),
            normal: placement.global_vector(normal),
        })
    }
}

fn towards(vector: [f64; 3], direction: [f64; 3]) -> [f64; 3] {
    if dot(vector, direction) < 0.0 { vector.map(|component| -component) } else { vector }
}
