//! The keys of arrays, wedges and scans, and of what is read from their traces.

use fieldsmith_study::units::{Angle, Length, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The kinds of bulk wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaveKind {
    /// P waves, which move matter along their path.
    #[default]
    Longitudinal,
    /// S waves, which move it across their path.
    Shear,
}

/// How the strength of an aperture falls towards its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Apodisation {
    /// The same everywhere.
    #[default]
    None,
    /// A raised cosine that falls to zero at the edges.
    Hann,
    /// A raised cosine that falls to 8 %.
    Hamming,
}

/// What the signal of a probe stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveKind {
    /// The stress of the wave that it sends, in Pa.
    #[default]
    Stress,
    /// The particle velocity of that wave, in m/s.
    Velocity,
}

/// A block on a free surface, in which the probe or array is tilted. The grid grows to hold it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wedge {
    /// The beam's angle in the wedge, from the normal, up to 80°. Give this or `refracted_angle`.
    pub angle: Option<Angle>,
    /// The beam's angle in the specimen, from the normal. Positive angles lean along the first axis of the surface.
    pub refracted_angle: Option<Angle>,
    /// What the wedge is made of. Default `acrylic`.
    pub material: Option<String>,
    /// What fills its lowest layer of cells. A fluid lets the wedge slide, and its own material welds it on.
    /// Default `glycerine`.
    pub couplant: Option<String>,
    /// How far the middle of the probe is above the surface. By default, enough for its lower edge to clear the
    /// surface by a wavelength.
    pub height: Option<Length>,
    /// How far the base of the wedge reaches ahead of the index point. By default, four wavelengths past the beam.
    pub front: Option<Length>,
}

/// A row or a ring of equal elements, each of which records a trace.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveArray")]
pub struct Array {
    /// The centre of the array. On a wedge it is the index point, where its axis enters the specimen.
    pub position: Vec<Length>,
    /// How many elements the array has.
    pub elements: usize,
    /// The distance between the centres of neighbours in a row, which runs along the first axis of its surface.
    pub pitch: Option<Length>,
    /// In place of `pitch`, the radius of a ring in the x-z plane. Its elements face the centre. The first is at
    /// the top, and the next lies towards +x.
    pub radius: Option<Length>,
    /// The size of an element along the array, which is at most the pitch. No cell may be wider, and the automatic
    /// spacing sees to that. A ring needs it. By default, the pitch.
    pub element_width: Option<Length>,
    /// The size of an element across the array, which is needed in 3-D.
    pub element_length: Option<Length>,
    /// How the elements fire. Default `phased`.
    #[serde(default)]
    pub capture: CaptureKind,
    /// The beam's angle in the specimen, from the normal of its surface. By default, that of the array's own axis.
    pub steering: Option<Angle>,
    /// In place of `steering`, a range of angles with a shot for each.
    pub sector: Option<Sector>,
    /// Focuses each beam this far along its path, counted from where it enters the specimen. By default, unfocused.
    pub focal_distance: Option<Length>,
    /// One point to focus on, in the coordinates of the case. It sets the direction of the beam too.
    pub focus: Option<Vec<Length>>,
    /// A delay law of your own: how late each element fires.
    pub delays: Option<Vec<Time>>,
    /// The weights of the elements in a delay law. Default `none`.
    pub apodisation: Option<Apodisation>,
    /// The wave wanted in the specimen. In a fluid, it picks the refracted wave that the delay laws are for.
    /// Default `longitudinal`, or on a wedge `shear`.
    pub wave: Option<WaveKind>,
    /// What the signal stands for. Default `stress`.
    pub drive: Option<DriveKind>,
    /// The material of a block that is welded behind an array in contact.
    pub backing: Option<String>,
    /// A wedge for the array to stand on.
    pub wedge: Option<Wedge>,
    /// Which way the array faces, as a vector. By default, into its surface, or in a fluid along z.
    pub direction: Option<Vec<f64>>,
    /// In place of `direction`, an angle from z towards x.
    pub angle: Option<Angle>,
    /// A factor on the signal.
    #[serde(default = "super::transducers::one")]
    pub amplitude: f64,
}

impl Array {
    /// Whether its delays are worked out from rays.
    pub(crate) fn is_aimed(&self) -> bool {
        self.steering.is_some()
            || self.sector.is_some()
            || self.focal_distance.is_some()
            || self.focus.is_some()
    }
}

/// The ways in which an array fires.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaptureKind {
    /// All elements in one shot, by a delay law.
    #[default]
    Phased,
    /// Each element in a shot of its own.
    FullMatrix,
}

/// Evenly spaced steering angles.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sector {
    /// The first angle.
    pub from: Angle,
    /// The last angle.
    pub to: Angle,
    /// The angle between neighbouring shots. Default 1°.
    pub step: Option<Angle>,
}

/// Repeats the case with its transducers moved on each time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "WaveScan")]
pub struct Scan {
    /// The path that the transducers follow. Default `linear`.
    #[serde(default)]
    pub kind: ScanKind,
    /// How many positions there are, counting the one that the case gives.
    pub shots: usize,
    /// For a linear scan, the vector from each position to the next.
    pub step: Option<Vec<Length>>,
    /// For a radial scan, the point that it turns about.
    pub center: Option<Vec<Length>>,
    /// For a radial scan, the turn between positions, from x towards z. By default, such that they fill a circle.
    pub angle: Option<Angle>,
    /// What moves: names of probes and receivers, `array` and `sources`. By default, everything.
    pub moves: Option<Vec<String>>,
}

/// The paths of scans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScanKind {
    /// A straight line.
    #[default]
    Linear,
    /// A circle in the x-z plane.
    Radial,
}

/// A span of time in which the strongest arrival of each trace is measured.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    /// What the results call the gate. Default `gate1`, `gate2` and so on.
    pub name: Option<String>,
    /// When the gate opens and closes, on the clock of the traces.
    pub window: [Time; 2],
    /// The fraction of its peak at which a wave counts as having arrived. Default 0.5.
    pub threshold: Option<f64>,
}

/// Runs the case again on a second grid, and reports how much each trace changes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Comparison {
    /// How many times finer the second grid is: from 1.1 to 8, or from 0.125 to 0.9 for a coarser one. Default 2.
    pub refinement: Option<f64>,
}

/// The further formats in which traces can be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TraceFormat {
    /// `traces.npz`, for NumPy.
    Npz,
    /// `traces.mat`, for MATLAB.
    Mat,
    /// `traces.sgy`: SEG-Y of revision 2.
    Segy,
}
