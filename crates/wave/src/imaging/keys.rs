//! The keys of `[imaging]`. Their descriptions become the JSON Schema that editors show.

use std::path::PathBuf;

use fieldsmith_study::FileRef;
use fieldsmith_study::units::{Angle, Frequency, Length, Speed, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Images of a full matrix capture: that of the case's array, or a measured one.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Imaging {
    /// How to form them.
    #[serde(default)]
    pub method: Method,
    /// A measured capture, as MFMC or as a MAT file with `exp_data`. The case then simulates nothing.
    pub file: Option<FileRef<CaptureSource>>,
    /// The images' extent along x. By default, around the array.
    pub x: Option<[Length; 2]>,
    /// Their extent along z. By default it leaves out the echoes of the surface and of the back wall.
    pub z: Option<[Length; 2]>,
    /// In 3-D, the plane in which they lie. By default, that of the array's centre.
    pub y: Option<Length>,
    /// The distance between pixels. By default, at most a sixteenth of a wavelength.
    pub spacing: Option<Length>,
    /// An image for each view: the legs to the pixel, a hyphen, and the legs back, as in `L-L` or `TT-T`.
    /// Default `L-L`; for an array that sends shear waves, `T-T`.
    pub views: Option<Vec<String>>,
    /// The edges of the band-pass filter. Default 0.4 and 1.6 times the centre frequency.
    pub band: Option<[Frequency; 2]>,
    /// The speed of L legs. By default, the specimen's.
    pub vp: Option<Speed>,
    /// The speed of T legs. By default, the specimen's.
    pub vs: Option<Speed>,
    /// The depth of the back wall below the surface, for views that skip. By default, the simulated specimen's.
    pub thickness: Option<Length>,
    /// When the pulse's peak leaves an element. By default, the signal's peak, or 0 for a file.
    pub time_zero: Option<Time>,
    /// A wedge or water path that the file does not describe.
    pub coupling: Option<CouplingPath>,
    /// How many decibels below its peak a picture shows. Default 40.
    pub dynamic_range: Option<f64>,
}

/// The ways to form an image.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ImagingMethod")]
pub enum Method {
    /// Every pair of elements is focused on every pixel.
    #[default]
    TotalFocusing,
}

/// A file, and which of its captures to take.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CaptureSource {
    /// Its path, relative to the case file.
    pub file: PathBuf,
    /// In MFMC, the sequence, counted from 1. Default 1.
    pub sequence: Option<usize>,
    /// In MFMC, the frame of that sequence, counted from 1. Default 1.
    pub frame: Option<usize>,
}

/// One medium between the array and a flat specimen, whose surface is then z = 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CouplingPath {
    /// The speed of longitudinal waves in it.
    pub speed: Speed,
    /// How far the array's centre is above the surface.
    pub height: Length,
    /// The tilt of the array, which turns its beam from z towards x. Default 0.
    #[serde(default)]
    pub angle: Angle,
}

/// The formats in which a capture can be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaptureFormat {
    /// `capture.mfmc`: MFMC 2.0.0, which is HDF5.
    Mfmc,
    /// `capture.mat`: the struct `exp_data` that arim loads.
    Mat,
}
