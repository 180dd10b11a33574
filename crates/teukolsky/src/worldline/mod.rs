//! The path of the particle: a bound geodesic, or a table.
//!
//! Either gives a position and a velocity at any hyperboloidal time, which is all that the source needs.

mod collocation;
pub mod geodesic;
pub mod table;

use fieldsmith_kernel::{DoubleDouble, Precision};

use self::collocation::Integrator;
use self::geodesic::{Frequencies, Geodesic};
use self::table::Table;

/// r, θ and φ̃, and their rates of change with T.
#[derive(Clone, Copy, Debug)]
pub struct Point<T> {
    pub position: [T; 3],
    pub velocity: [T; 3],
}

impl<T: Copy> Point<T> {
    pub fn from_list([r, theta, phi, r_rate, theta_rate, phi_rate]: [T; 6]) -> Self {
        Self { position: [r, theta, phi], velocity: [r_rate, theta_rate, phi_rate] }
    }

    pub fn list(&self) -> [T; 6] {
        let ([r, theta, phi], [r_rate, theta_rate, phi_rate]) = (self.position, self.velocity);
        [r, theta, phi, r_rate, theta_rate, phi_rate]
    }
}

/// Gives the particle's state at times that never decrease.
pub type Follower<'a> = Box<dyn FnMut(DoubleDouble) -> Point<DoubleDouble> + Send + 'a>;

pub enum Worldline {
    Geodesic(Box<Geodesic<DoubleDouble>>, Frequencies),
    Table(Table),
}

/// What the choice of a grid needs to know of a worldline.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub least_radius: f64,
    pub greatest_radius: f64,
    /// The fastest that the particle turns about the hole.
    pub angular_speed: f64,
    pub is_equatorial: bool,
}

impl Worldline {
    pub fn follower(&self, precision: Precision) -> Follower<'_> {
        match self {
            Self::Geodesic(geodesic, _) if precision == Precision::Dd => {
                let mut integrator = Integrator::fine(**geodesic);
                Box::new(move |time| integrator.at(time))
            }
            Self::Geodesic(geodesic, _) => {
                let mut integrator = Integrator::coarse(geodesic.rounded());
                Box::new(move |time| integrator.at(time))
            }
            Self::Table(table) => Box::new(|time| table.at(time)),
        }
    }

    pub fn extent(&self) -> Extent {
        match self {
            Self::Geodesic(geodesic, _) => geodesic.rounded().extent(),
            Self::Table(table) => table.extent,
        }
    }

    pub fn is_geodesic(&self) -> bool {
        matches!(self, Self::Geodesic(..))
    }

    /// Ω_φ of a circular orbit in the equatorial plane, whose mode m has the one frequency m Ω_φ.
    pub fn only_frequency(&self) -> Option<f64> {
        let Self::Geodesic(geodesic, frequencies) = self else { return None };
        (!geodesic.is_eccentric() && !geodesic.is_inclined()).then_some(frequencies.azimuthal)
    }

    /// The slowest oscillation that a mean has to smooth out.
    pub fn beat_frequency(&self) -> Option<f64> {
        match self {
            Self::Geodesic(geodesic, frequencies) if geodesic.is_eccentric() => Some(frequencies.radial),
            Self::Geodesic(geodesic, frequencies) if geodesic.is_inclined() => Some(frequencies.polar),
            _ => None,
        }
    }
}
