//! The keys of a Teukolsky case. Their descriptions become the JSON Schema that editors show.

use fieldsmith_study::units::Angle;
use fieldsmith_study::{Decimal, FileRef, OneOrMany};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Waves on a Kerr black hole, in units with G = c = M = 1. A case has one of `orbit`, `worldline` and `pulse`.
/// Except for `m`, a key that holds a list has an entry for each member of a batch.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyCase")]
pub struct Case {
    /// The hole's spin a, from 0 up to but not including 1.
    pub spin: OneOrMany<Decimal>,
    /// The field: 0 is scalar, ±1 electromagnetic and ±2 gravitational. Particles need −2. Default −2.
    pub spin_weight: Option<i32>,
    /// The azimuthal modes. By default, the pulse's l, or those with about 99.9 % of an orbit's flux, up to 12.
    pub m: Option<OneOrMany<i32>>,
    /// The run ends with the first sample at or after this time. By default, enough to average or to fit, or a
    /// worldline's length, or else 200.
    pub duration: Option<OneOrMany<Decimal>>,
    /// The longest step. It is shortened until whole steps fill `output.interval`. By default, about 8 grid
    /// spacings, or 4 with `ringdown`, and less for fast waves.
    pub time_step: Option<OneOrMany<Decimal>>,
    /// With a particle, strain and fluxes cover the run from this time. The particle is switched on over T = 0
    /// to 200. Default 400, or later for wide orbits and spins above 0.995.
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
    /// The semi-latus rectum. With e > 0, it must clear the separatrix by 1e-5.
    pub p: OneOrMany<Decimal>,
    /// The eccentricity, from 0 up to but not including 1. Default 0.
    pub e: Option<OneOrMany<Decimal>>,
    /// The cosine of the inclination: negative for a retrograde orbit, and not 0. Default 1.
    pub x: Option<OneOrMany<Decimal>>,
}

/// The field starts at zero, with the momentum exp(−((1/r − `center`) / `width`)²) in one l.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyPulse")]
pub struct Pulse {
    /// The spherical harmonic of the pulse. By default, the lowest that every m has, or 2 without `m`.
    pub l: Option<i32>,
    /// The width of the pulse in 1/r. Default 0.05.
    pub width: Option<Decimal>,
    /// The centre of the pulse in 1/r. Default 0.25.
    pub center: Option<Decimal>,
}

/// The resolution.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyGrid")]
pub struct Grid {
    /// The number of equal intervals of 1/r between null infinity and the horizon, from 8 to 100,000. By default,
    /// enough for 64 nodes outside the orbit, or for the width and duration of a pulse.
    pub intervals: Option<OneOrMany<usize>>,
    /// The highest spherical harmonic, up to 100. With spin, keep it 6 above the highest l of interest. By default,
    /// chosen from m and the orbit, or the pulse's l, plus 6 with spin.
    pub l_max: Option<OneOrMany<i32>>,
}

/// The span to which quasinormal modes are fitted.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyRingdown")]
pub struct Ringdown {
    /// The start of the span, at which amplitudes are given. Default 50.
    pub from: Option<f64>,
    /// The end of the span. Default 120 later, or the end of the run.
    pub to: Option<f64>,
}

/// The span over which the slope of a tail is measured. It ends with the run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyTail")]
pub struct Tail {
    /// The start of the span. By default, nine tenths of the shortest run.
    pub from: Option<f64>,
}

/// A direction from the hole.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyObserver")]
pub struct Observer {
    /// The angle from the axis of spin. Default 45°.
    pub theta: Option<Angle>,
    /// The angle about the axis of spin. Default 0.
    pub phi: Option<Angle>,
}

/// What is written.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TeukolskyOutput")]
pub struct Output {
    /// The time between samples. Default 1, or less for fast waves.
    pub interval: Option<OneOrMany<Decimal>>,
    /// Whether to write both polarisations. Off the equator they need −m too, which doubles the work. Default
    /// `true`.
    pub polarisations: Option<bool>,
    /// Whether to write each orbit as a table that `worldline` reads: `worldline.csv`, or `worldline_N.csv` in a
    /// batch. Default `false`.
    pub worldline: Option<bool>,
}
