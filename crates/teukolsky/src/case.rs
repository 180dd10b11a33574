//! The keys of a Teukolsky case. Their descriptions become the JSON Schema that editors show.

use fieldsmith_study::units::Angle;
use fieldsmith_study::{Decimal, FileRef, OneOrMany};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Evolves waves on a Kerr black hole, in units with G = c = M = 1. Except for `m`, a key that holds a list has an
/// entry for each member of a batch.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyCase")]
pub struct Case {
    /// The hole's spin a, from 0 up to but not including 1.
    pub spin: OneOrMany<Decimal>,
    /// The field: 0 is scalar, -1 and 1 electromagnetic, -2 and 2 gravitational. Default -2, which particles need.
    pub spin_weight: Option<i32>,
    /// The azimuthal modes. By default the pulse's l, or those that carry nearly all of an orbit's flux.
    pub m: Option<OneOrMany<i32>>,
    /// How long to evolve. By default, long enough for the results.
    pub duration: Option<OneOrMany<Decimal>>,
    /// The longest step. It is shortened until whole steps fill `output.interval`. By default, a stable one.
    pub time_step: Option<OneOrMany<Decimal>>,
    /// With a particle, strain and fluxes cover the run from this time. By default, once the start has died away.
    pub average_from: Option<OneOrMany<f64>>,
    /// A particle on a bound geodesic.
    pub orbit: Option<OneOrMany<Orbit>>,
    /// A particle on a path from a CSV file with the Boyer-Lindquist columns t, r, theta and phi.
    pub worldline: Option<OneOrMany<FileRef>>,
    /// A pulse in vacuum.
    pub pulse: Option<Pulse>,
    /// The resolution.
    #[serde(default)]
    pub grid: Grid,
    /// Fits quasinormal modes to the waves of a pulse.
    pub ringdown: Option<Ringdown>,
    /// Measures the power law with which a pulse decays.
    pub tail: Option<Tail>,
    /// From where the two polarisations are seen.
    #[serde(default)]
    pub observer: Observer,
    /// What is written.
    #[serde(default)]
    pub output: Output,
}

/// A bound geodesic. At T = 0 the particle is at periapsis and at its northern turning point.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyOrbit")]
pub struct Orbit {
    /// The semi-latus rectum.
    pub p: OneOrMany<Decimal>,
    /// The eccentricity, from 0 up to but not including 1. Default 0.
    pub e: Option<OneOrMany<Decimal>>,
    /// The cosine of the inclination: negative for a retrograde orbit, and not 0. Default 1.
    pub x: Option<OneOrMany<Decimal>>,
}

/// The field starts at zero, with the momentum exp(-((1/r - centre) / width)^2) in one l.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyPulse")]
pub struct Pulse {
    /// The spherical harmonic. By default the lowest that every m has, or 2 without `m`.
    pub l: Option<i32>,
    /// In 1/r. Default 0.05.
    pub width: Option<Decimal>,
    /// In 1/r. Default 0.25.
    pub centre: Option<Decimal>,
}

/// The resolution. By default it follows from the orbit or the pulse.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyGrid")]
pub struct Grid {
    /// Equal intervals of 1/r between null infinity and the horizon.
    pub intervals: Option<OneOrMany<usize>>,
    /// The highest spherical harmonic.
    pub l_max: Option<OneOrMany<i32>>,
}

/// The span to which quasinormal modes are fitted.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyRingdown")]
pub struct Ringdown {
    /// Its start, at which amplitudes are given. Default 50.
    pub from: Option<f64>,
    /// Its end. Default 120 later, or the end of the run.
    pub to: Option<f64>,
}

/// The span over which the slope of a tail is measured. It ends with the run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyTail")]
pub struct Tail {
    /// Its start. By default, nine tenths of the shortest run.
    pub from: Option<f64>,
}

/// A direction from the hole.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyObserver")]
pub struct Observer {
    /// From the axis of spin. Default 45 deg.
    pub theta: Option<Angle>,
    /// About that axis. Default 0.
    pub phi: Option<Angle>,
}

/// What is written.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyOutput")]
pub struct Output {
    /// The time between samples. Default 1, or less for fast waves.
    pub interval: Option<OneOrMany<Decimal>>,
    /// Whether to write both polarisations. Off the equator they need -m too, which doubles the work. Default true.
    pub polarisations: Option<bool>,
    /// Whether to write each orbit as a table that `worldline` reads. Default false.
    pub worldline: Option<bool>,
}
