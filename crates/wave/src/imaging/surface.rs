//! The flat face through which an array looks into its specimen.

use fieldsmith_formats::capture::{Capture, Coupling};
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::positive;

use super::keys::CouplingPath;

pub type Point = [f64; 3];

/// Coordinates along a face, across it, and in depth below it.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    /// The point of the face that is nearest to the array's centre.
    origin: Point,
    axes: [Point; 3],
    /// False for a ring, which has no one face.
    pub is_flat: bool,
}

fn dot(a: Point, b: Point) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

impl Surface {
    pub fn of(capture: &Capture) -> Self {
        let centre = capture.centre();
        let first = capture.elements[0].normal;
        let is_row = capture.elements.iter().all(|element| dot(element.normal, first) > 0.5);
        let (point, normal @ [x, y, z]) = match capture.coupling {
            Some(Coupling { point, normal, .. }) => (point, normal),
            None if is_row => (centre, capture.elements[capture.elements.len() / 2].normal),
            None => (centre, [0.0, 0.0, 1.0]),
        };
        let size = x.hypot(z);
        let along = if size > 1e-9 { [z / size, 0.0, -x / size] } else { [1.0, 0.0, 0.0] };
        let across = [y * along[2], z * along[0] - x * along[2], -y * along[0]];
        let height = dot(point, normal) - dot(centre, normal);
        Self {
            origin: [0, 1, 2].map(|axis| centre[axis] + height * normal[axis]),
            axes: [along, across, normal],
            is_flat: is_row || capture.coupling.is_some(),
        }
    }

    pub fn inward(&self) -> Point {
        self.axes[2]
    }

    /// `[along, across, depth]`.
    pub fn local(&self, point: Point) -> Point {
        self.local_vector([0, 1, 2].map(|axis| point[axis] - self.origin[axis]))
    }

    pub fn local_vector(&self, vector: Point) -> Point {
        self.axes.map(|axis| dot(axis, vector))
    }

    pub fn global(&self, local: Point) -> Point {
        [0, 1, 2].map(|axis| self.origin[axis] + dot(local, self.axes.map(|direction| direction[axis])))
    }
}

/// A file that is in its probe's coordinates has a sloping surface. This turns it into z = 0, with x = 0 under
/// the array's centre.
pub fn level(capture: &mut Capture) {
    let Some(coupling) = capture.coupling.filter(|at| at.normal.iter().all(|part| part.abs() < 1.0 - 1e-9))
    else {
        return;
    };
    let surface = Surface::of(capture);
    for element in &mut capture.elements {
        (element.centre, element.normal) =
            (surface.local(element.centre), surface.local_vector(element.normal));
    }
    capture.coupling = Some(Coupling { point: [0.0; 3], normal: [0.0, 0.0, 1.0], ..coupling });
}

/// Tilts an array about its centre, and lifts it above the surface z = 0.
pub fn mount(capture: &mut Capture, path: CouplingPath) -> Result<(), Diagnostic> {
    let speed = positive(path.speed.0, "imaging.coupling.speed")?;
    let height = positive(path.height.0, "imaging.coupling.height")?;
    let (sine, cosine) = path.angle.0.sin_cos();
    if cosine < 0.01 {
        let error = Diagnostic::error("the array does not face the specimen");
        return Err(error.at("imaging.coupling.angle", "this must lie between -90 and 90 degrees"));
    }
    capture.coupling = None;
    let (own, [centre_x, centre_y, _]) = (Surface::of(capture), capture.centre());
    let tilted = |[x, y, z]: Point| [x * cosine + z * sine, y, z * cosine - x * sine];
    for element in &mut capture.elements {
        let [x, y, z] = tilted(own.local(element.centre));
        element.centre = [centre_x + x, centre_y + y, z - height];
        element.normal = tilted(own.local_vector(element.normal));
    }
    capture.coupling = Some(Coupling { speed, point: [0.0; 3], normal: [0.0, 0.0, 1.0] });
    Ok(())
}
