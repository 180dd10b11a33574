//! How far one wave falls behind its exact self.
//!
//! Along an axis, a wave of wavenumber k runs slow by (k h)² / 24 at second order and by 3 (k h)⁴ / 640 at fourth,
//! and the time step makes it fast by (omega dt)² / 24. The error adds up along its path, and a small one in
//! radians is the relative misfit of a trace.

use std::f64::consts::TAU;

use fieldsmith_study::units::Length;

use crate::material::Material;
use crate::stencil::Order;

/// Surface waves decay over less than their wavelength, and so lag this much more than a bulk wave as slow.
const SURFACE_PENALTY: f64 = 1.8;
/// A lag of fourth order weighs the top of a broad spectrum this much more than the effective frequency says.
const BANDWIDTH_PENALTY: f64 = 1.6;
/// At fourth order, a flat surface changes the speed of waves along it by up to this times (k h)³.
const SURFACE_LAG: f64 = 0.004;

#[derive(Clone, Debug)]
pub struct Wave {
    /// Such as "P".
    pub kind: &'static str,
    pub material: String,
    pub speed: f64,
    pub path: f64,
    /// The effective frequency of its signal.
    pub frequency: f64,
    /// How much its misfit counts.
    pub share: f64,
    /// If it follows a surface, the thickness of the wall; infinite for a half-space.
    pub wall: Option<f64>,
}

impl Wave {
    pub fn misfit(&self, order: Order, spacing: f64, time_step: f64) -> f64 {
        let omega = TAU * self.frequency;
        let (phase_per_cell, haste) = (omega * spacing / self.speed, (omega * time_step).powi(2) / 24.0);
        let penalty = if self.wall.is_some() { SURFACE_PENALTY } else { 1.0 };
        let wall_cells = self.wall.unwrap_or(f64::INFINITY) / spacing;
        let error = match order {
            // A wall of n cells is too soft in bending by 1 / n², which slows it by a quarter of that.
            Order::Second => {
                penalty * (phase_per_cell.powi(2) / 24.0 - haste).abs() + 0.25 / wall_cells.powi(2)
            }
            // Here it is slowed by 1 / n³. Lag and haste peak in different directions, and do not cancel.
            Order::Fourth => {
                let bulk = penalty * BANDWIDTH_PENALTY * 3.0 / 640.0 * phase_per_cell.powi(4);
                let surface = self.wall.map_or(0.0, |_| SURFACE_LAG * phase_per_cell.powi(3));
                surface + haste.max(bulk + wall_cells.powi(-3))
            }
        };
        self.share * omega * self.path / self.speed * error
    }

    /// Such as "P waves over 80 mm of steel".
    pub fn describe(&self) -> String {
        format!("{} waves over {} of {}", self.kind, Length(self.path), self.material)
    }
}

/// About the speed of the slowest wave in a wall: that of bending when it is thin, and Rayleigh's when thick.
pub fn guided_speed(material: &Material, thickness: f64, frequency: f64) -> f64 {
    let plate_speed = 2.0 * material.vs * (1.0 - (material.vs / material.vp).powi(2)).sqrt();
    let bending_squared = TAU * frequency * thickness * plate_speed / 12_f64.sqrt();
    ((0.92 * material.vs).powi(-2) + bending_squared.recip()).powf(-0.5)
}
