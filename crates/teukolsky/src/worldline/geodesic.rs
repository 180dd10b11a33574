//! Bound geodesics of the Kerr metric (Schmidt 2002), in the phases of r = p / (1 + e cos ξ) and cos θ = z cos χ.
//!
//! A dot is a derivative by Mino time, which separates the two motions.

use std::f64::consts::TAU;

use fieldsmith_kernel::{DoubleDouble, Real};

use super::{Extent, Point};

/// The innermost stable circular orbit counts as bound, however its radius was rounded.
const MARGINAL: f64 = 1e-12;

/// The semi-latus rectum, the eccentricity and the cosine of the inclination.
#[derive(Clone, Copy, Debug)]
pub struct Elements<T> {
    pub p: T,
    pub e: T,
    pub x: T,
}

#[derive(Clone, Copy, Debug)]
pub struct Geodesic<T> {
    spin: T,
    pub elements: Elements<T>,
    pub energy: T,
    /// ℓ, of which x ℓ lies along the axis of spin.
    total_momentum: T,
    pub carter_constant: T,
    /// The two roots of the radial potential that lie below periapsis.
    inner_roots: [T; 2],
}

/// Per unit of Boyer-Lindquist time.
#[derive(Clone, Copy, Debug)]
pub struct Frequencies {
    pub radial: f64,
    pub polar: f64,
    pub azimuthal: f64,
}

/// The part of the motion that depends on one phase.
struct Part<T> {
    coordinate: T,
    coordinate_dot: T,
    phase_dot: T,
    time_dot: T,
    azimuth_dot: T,
}

impl Geodesic<DoubleDouble> {
    /// The orbit, unless it plunges.
    pub fn new(a: DoubleDouble, elements: Elements<DoubleDouble>) -> Option<Self> {
        let Elements { p, e, x } = elements;
        let (apoapsis, periapsis) = (p / (1.0 - e), p / (1.0 + e));
        let (aa, zz, zero) = (a * a, (1.0 - x) * (1.0 + x), DoubleDouble::default());
        // The radial potential is f E² − 2 g E ℓ − k ℓ² − d. Each polynomial gives its value at periapsis and its
        // divided difference between the turning points, which stays exact when they meet.
        let both = |highest_first: &[DoubleDouble]| {
            let horner = |(value, slope), &next| (value * periapsis + next, slope * apoapsis + value);
            highest_first.iter().fold((zero, zero), horner)
        };
        let (one, minus_two) = (zero + 1.0, zero - 2.0);
        let (f, f_slope) = both(&[one, zero, aa * (1.0 + zz), aa * x * x * 2.0, aa * aa * zz]);
        let (g, g_slope) = both(&[a * x * 2.0, zero]);
        let (k, k_slope) = both(&[one, minus_two, aa * zz]);
        let (d, d_slope) = both(&[one, minus_two, aa * (1.0 + zz), aa * zz * -2.0, aa * aa * zz]);
        let [f_d, g_d, k_d] =
            [(f, f_slope), (g, g_slope), (k, k_slope)].map(|(at, slope)| at * d_slope - slope * d);
        let ratio = f_d / (g_d + (g_d * g_d + f_d * k_d).sqrt());
        let energy = (d_slope / (f_slope - g_slope * ratio * 2.0 - k_slope * ratio * ratio)).sqrt();
        let (total_momentum, binding) = (ratio * energy, 1.0 - energy * energy);
        let carter_constant = zz * (aa * binding + total_momentum * total_momentum);

        let half_sum = 1.0 / binding - (apoapsis + periapsis) * 0.5;
        let half_gap = (half_sum * half_sum - aa * carter_constant / (binding * apoapsis * periapsis)).sqrt();
        let inner_roots = [half_sum + half_gap, half_sum - half_gap];
        let horizon = 1.0 + (1.0 - aa).sqrt();
        // A root of a negative number gives NaN, which fails each of these.
        let is_bound = [binding, total_momentum, periapsis - horizon, periapsis - inner_roots[0] + MARGINAL]
            .iter()
            .all(|margin| margin.to_f64() > 0.0);
        is_bound.then_some(Self { spin: a, elements, energy, total_momentum, carter_constant, inner_roots })
    }

    /// The p below which orbits of this eccentricity and inclination plunge.
    pub fn separatrix(a: DoubleDouble, elements: Elements<DoubleDouble>) -> f64 {
        let is_bound = |p: f64| Self::new(a, Elements { p: p.into(), ..elements }).is_some();
        // No separatrix lies above 12. Coming from there avoids the formulas' false roots further in.
        let mut bound = 12.5;
        let mut stride = 0.125;
        while stride > 1e-12 {
            if is_bound(bound - stride) { bound -= stride } else { stride /= 2.0 }
        }
        bound
    }

    pub fn rounded(&self) -> Geodesic<f64> {
        let Elements { p, e, x } = self.elements;
        Geodesic {
            spin: self.spin.to_f64(),
            elements: Elements { p: p.to_f64(), e: e.to_f64(), x: x.to_f64() },
            energy: self.energy.to_f64(),
            total_momentum: self.total_momentum.to_f64(),
            carter_constant: self.carter_constant.to_f64(),
            inner_roots: self.inner_roots.map(DoubleDouble::to_f64),
        }
    }

    pub fn is_eccentric(&self) -> bool {
        self.elements.e.to_f64() > 0.0
    }

    pub fn is_inclined(&self) -> bool {
        self.carter_constant.to_f64() > 0.0
    }
}

impl<T: Real> Geodesic<T> {
    /// Lz
    pub fn angular_momentum(&self) -> T {
        self.elements.x * self.total_momentum
    }

    fn binding(&self) -> T {
        -self.energy * self.energy + 1.0
    }

    fn radial(&self, phase: T) -> Part<T> {
        let Self { spin: a, elements: Elements { p, e, .. }, energy, inner_roots: [r3, r4], .. } = *self;
        let momentum = self.angular_momentum();
        let r = p / (e * phase.cos() + 1.0);
        // On that orbit r = r₃, and the phase all but stands still.
        let phase_dot =
            p / r * (self.binding() * ((r - r3).abs() + 1e-40) * (r - r4) / (-e * e + 1.0)).sqrt();
        let r_dot = e * r * r * phase.sin() * phase_dot / p;
        let (ring, excess) = (r * r + a * a, momentum - a * energy);
        let w = (r * r + self.carter_constant + excess * excess) / (energy * ring - a * momentum - r_dot);
        let time_dot = ring * w - (r_dot * 2.0 + r_dot * 4.0 / r);
        Part { coordinate: r, coordinate_dot: r_dot, phase_dot, time_dot, azimuth_dot: a * w }
    }

    fn polar(&self, phase: T) -> Part<T> {
        let Self { spin: a, elements: Elements { x, .. }, energy, total_momentum, .. } = *self;
        let (z, momentum) = (((-x + 1.0) * (x + 1.0)).sqrt(), self.angular_momentum());
        let across = z * phase.sin();
        let sine_squared = x * x + across * across;
        let phase_dot = (total_momentum * total_momentum + a * a * self.binding() * sine_squared).sqrt();
        Part {
            coordinate: sine_squared.sqrt().atan2(z * phase.cos()),
            coordinate_dot: across * phase_dot / sine_squared.sqrt(),
            phase_dot,
            time_dot: a * (momentum - a * energy * sine_squared),
            azimuth_dot: momentum / sine_squared - a * energy,
        }
    }

    /// The rates of change of ξ, χ and φ̃ with T, and the particle's state.
    pub(super) fn flow(&self, [xi, chi, phi]: [T; 3]) -> ([T; 3], Point<T>) {
        let (radial, polar) = (self.radial(xi), self.polar(chi));
        let time_dot = radial.time_dot + polar.time_dot;
        let phi_dot = radial.azimuth_dot + polar.azimuth_dot;
        let velocity = [radial.coordinate_dot, polar.coordinate_dot, phi_dot].map(|dot| dot / time_dot);
        let rates = [radial.phase_dot / time_dot, polar.phase_dot / time_dot, velocity[2]];
        (rates, Point { position: [radial.coordinate, polar.coordinate, phi], velocity })
    }
}

impl Geodesic<f64> {
    /// From means over each phase, for which the trapezoidal rule converges geometrically.
    pub fn frequencies(&self) -> Frequencies {
        let Elements { p, e, .. } = self.elements;
        // Near the separatrix, the orbit lingers at periapsis.
        let points = if p / (1.0 + e) - self.inner_roots[0] < 0.01 { 32768 } else { 1024 };
        let integrate = |integrands: &dyn Fn(f64) -> [f64; 3]| {
            let values = (0..points).map(|point| integrands(TAU * (point as f64 + 0.5) / points as f64));
            values.fold([0.0; 3], |sums, values| [0, 1, 2].map(|k| sums[k] + values[k] / points as f64))
        };
        let [radial_period, radial_time, radial_azimuth] = integrate(&|phase| {
            let part = self.radial(phase);
            [1.0, part.time_dot, part.azimuth_dot].map(|dot| dot / part.phase_dot)
        });
        let (x, beta) = (self.elements.x, self.spin * self.spin * self.binding());
        let [polar_period, polar_time, polar_azimuth] = integrate(&|phase| {
            let part = self.polar(phase);
            // Lz / sin² θ peaks near the poles. Its peak is worth one whole turn, and this is the rest.
            let smooth = -x * beta / (self.total_momentum + part.phase_dot) - self.spin * self.energy;
            [1.0, part.time_dot, smooth].map(|dot| dot / part.phase_dot)
        });
        let time_dot = radial_time / radial_period + polar_time / polar_period;
        let azimuth_dot = radial_azimuth / radial_period + (x.signum() + polar_azimuth) / polar_period;
        Frequencies {
            radial: 1.0 / (radial_period * time_dot),
            polar: 1.0 / (polar_period * time_dot),
            azimuthal: azimuth_dot / time_dot,
        }
    }

    pub(super) fn extent(&self) -> Extent {
        let Elements { p, e, .. } = self.elements;
        let (_, Point { velocity: [_, polar, azimuthal], .. }) = self.flow([0.0, TAU / 4.0, 0.0]);
        Extent {
            least_radius: p / (1.0 + e),
            greatest_radius: p / (1.0 - e),
            angular_speed: polar.hypot(azimuthal),
            is_equatorial: self.carter_constant == 0.0,
        }
    }
}
