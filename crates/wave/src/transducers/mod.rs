//! Sources, probes and receivers. Each couples to the grid through one set of weights, whether it sends or
//! listens, which is why reciprocity holds exactly.

mod array;
mod coupling;
mod drive;
pub mod holder;
mod interface;
mod interpolation;
mod law;
mod mounting;
mod reader;
mod recording;
mod scan;
mod sheet;
mod surroundings;
pub mod vector;
mod weighing;

use fieldsmith_kernel::Axis;

pub use self::array::{Array, BEAM};
pub use self::coupling::Coupling;
pub use self::drive::Drive;
pub use self::law::Ray;
use self::reader::Reader;
pub use self::reader::{Listed, read, refuse_outside};
pub use self::recording::{Recorder, Recording, Trace, Traces};
pub use self::scan::{Motion, Scan};
pub use self::sheet::{Sheet, couple};
pub use self::surroundings::Surroundings;
pub use self::weighing::Weighing;
use crate::domain::Point;
use crate::signal::Wavelet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source,
    Probe,
    Receiver,
    Element,
}

/// What a transducer measures. When it sends, it applies what does work on that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sense {
    /// Velocity along a unit vector; a force.
    Velocity(Point),
    /// Pressure; an explosion.
    Pressure,
    /// The velocity of a free surface into the specimen; a pressure on it.
    Surface,
}

/// What a transducer is spread over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aperture {
    Point,
    /// Its sizes along the first and second axis of its plane. Either may be zero.
    Rectangle([f64; 2]),
    Disc {
        diameter: f64,
    },
    /// The whole plane normal to an axis.
    Plane(Axis),
}

/// What a transducer sends.
#[derive(Clone, Debug)]
pub struct Pulse {
    pub wavelet: Wavelet,
    pub amplitude: f64,
}

#[derive(Clone, Debug)]
pub struct Transducer {
    pub role: Role,
    /// Its table in the case.
    pub path: String,
    pub position: Point,
    pub sense: Sense,
    pub aperture: Aperture,
    pub pulse: Option<Pulse>,
    /// The name of its trace, if it listens.
    pub name: Option<String>,
    /// The face of any probe that is more than a uniform pressure on a free surface.
    pub sheet: Option<Sheet>,
    /// Its wedge or backing. That of an array goes with its first element.
    pub holder: Option<holder::Holder>,
}

impl Transducer {
    /// One that neither sends nor listens.
    fn new(role: Role, path: String, position: Point, sense: Sense, aperture: Aperture) -> Self {
        Self { role, path, position, sense, aperture, pulse: None, name: None, sheet: None, holder: None }
    }
}

impl Pulse {
    /// The same, later and weaker.
    fn shaded(&self, delay: f64, weight: f64) -> Self {
        Self { wavelet: self.wavelet.later(delay), amplitude: weight * self.amplitude }
    }
}

impl Role {
    pub fn noun(self) -> &'static str {
        ["source", "probe", "receiver", "array"][self as usize]
    }
}
