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
    /// How to form the images.
    #[serde(default)]
    pub method: Method,
    /// A measured capture, as MFMC or as a MAT file with `exp_data`. The case then simulates nothing. By default,
    /// the capture of the case's array.
    pub file: Option<FileRef<CaptureSource>>,
    /// The first and last pixel along x. By default, what the array faces.
    pub x: Option<[Length; 2]>,
    /// The first and last pixel along z. By default, what lies clear of the echoes of the surface and of a known
    /// back wall.
    pub z: Option<[Length; 2]>,
    /// In 3-D and for files, the plane in which the images lie. By default, that of the array's centre.
    pub y: Option<Length>,
    /// The distance between pixels. By default, at most 1/16 of a wavelength, up to a million pixels.
    pub spacing: Option<Length>,
    /// An image is formed for each view, such as `L-L` or `TT-T`: the legs to the pixel, a hyphen, and the legs
    /// back. Default `["L-L"]`, or `["T-T"]` for an array that sends shear waves.
    pub views: Option<Vec<String>>,
    /// The low and high edge of the band-pass filter. The low one may be 0. Default 0.4 and 1.6 times the centre
    /// frequency.
    pub band: Option<[Frequency; 2]>,
    /// The speed of L legs. By default, that of the material which fills most of the image, or the file's.
    pub vp: Option<Speed>,
    /// The speed of T legs. By default, that of the material which fills most of the image, or the file's.
    pub vs: Option<Speed>,
    /// The depth of the back wall below the surface, which views that skip need. Files do not tell it. By default,
    /// where most of the simulated solid ends.
    pub thickness: Option<Length>,
    /// When the pulse's peak leaves an element. Use it for an instrument's delay. By default, the signal's peak, or
    /// 0 for a file.
    pub time_zero: Option<Time>,
    /// A wedge or water path that the file does not describe. By default, the file's, or else contact.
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
    /// The path of the capture, relative to the case file.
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
    /// The speed of longitudinal waves in the wedge or water.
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
