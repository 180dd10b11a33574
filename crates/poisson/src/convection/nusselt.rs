//! How much better than conduction the box passes heat.
//!
//! The hot walls are those through which conduction brings heat in, and the cold ones those where it leaves. The
//! Nusselt number is the heat flow over the difference of their mean temperatures, relative to that of conduction.
//! Between held walls that is the ratio of the flows, and under a given flux the inverse ratio of the differences.

use serde::{Deserialize, Serialize};

use super::problem::Problem;

/// A wall passes no heat on balance if it passes less than this share of what the dissipation implies.
const NEGLIGIBLE: f64 = 1e-4;

/// Between uniform walls, these agree in a steady state and in long means. Each is NaN where conduction gives
/// nothing to compare with.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Nusselt {
    /// From the heat that enters.
    pub hot: f64,
    /// From the heat that leaves.
    pub cold: f64,
    /// From the integral of |∇T|².
    pub dissipation: f64,
}

/// What the walls do in one state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Transport {
    walls: Vec<Exchange>,
    /// ∫ |∇T|²
    dissipation: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Exchange {
    inflow: f64,
    mean_temperature: f64,
    area: f64,
}

impl Transport {
    /// From the device's sums over cells.
    pub fn new(problem: &Problem, dissipation: f64, responses: &[f64]) -> Self {
        let lines = problem.laplacian.lines;
        let volume: f64 = lines.iter().map(|line| line.spacing()).product();
        let walls = problem.walls.iter().zip(responses).map(|(wall, response)| {
            let (spacing, area) = (lines[wall.axis.index()].spacing(), wall.area);
            let (integral, given) = (response * volume / spacing, wall.summary.mean);
            match wall.is_held {
                true => Exchange {
                    inflow: integral / spacing,
                    mean_temperature: given - problem.scales.middle,
                    area,
                },
                false => Exchange { inflow: given * area, mean_temperature: integral / area, area },
            }
        });
        Self { walls: walls.collect(), dissipation: dissipation * volume }
    }

    /// Compares it with conduction. `range` is that of the case's temperatures.
    pub fn nusselt(&self, conduction: &Self, range: f64) -> Nusselt {
        let least = NEGLIGIBLE * conduction.dissipation / range;
        // The inflow and mean temperature of the hot (1) or cold (-1) walls.
        let group = |state: &Self, sign: f64| {
            let members =
                state.walls.iter().zip(&conduction.walls).filter(|(_, still)| sign * still.inflow > least);
            let [inflow, weighted, area] = members.fold([0.0; 3], |[inflow, weighted, area], (wall, _)| {
                [inflow + wall.inflow, weighted + wall.area * wall.mean_temperature, area + wall.area]
            });
            (inflow, weighted / area)
        };
        let [[hot, cold], [still_hot, still_cold]] =
            [self, conduction].map(|state| [1.0, -1.0].map(|sign| group(state, sign)));
        let narrowing =
            Some((still_hot.1 - still_cold.1) / (hot.1 - cold.1)).filter(|ratio| ratio.is_finite());
        let has_difference = conduction.dissipation > 0.0 && still_hot.1 - still_cold.1 > 0.0;
        let over_conduction = |flow: f64, still: f64| match has_difference {
            true => flow / still * narrowing.unwrap_or(f64::NAN),
            false => f64::NAN,
        };
        let dissipation = self.dissipation / conduction.dissipation * narrowing.unwrap_or(1.0).powi(2);
        Nusselt {
            hot: over_conduction(hot.0, still_hot.0),
            cold: over_conduction(cold.0, still_cold.0),
            dissipation: if conduction.dissipation > 0.0 { dissipation } else { f64::NAN },
        }
    }
}
