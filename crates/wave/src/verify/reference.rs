//! Nine cases with exact traces. reference/README.md says where those come from.

use fieldsmith_study::{Context, Error};

use super::{misfit, simulate};

/// A case and its exact traces.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// The name of its files.
    pub name: &'static str,
    /// What it exercises.
    pub subject: &'static str,
    /// Its nominal spacing, h, in metres.
    pub spacing: f64,
    /// The largest misfit that passes at h.
    pub limit: f64,
    /// The worst misfit of a separate solver of the same scheme at 2h, whose edges were too far away to echo.
    pub coarse_misfit: f64,
    /// The case file, which gives no spacing.
    pub case: &'static str,
    exact: &'static str,
}

macro_rules! references {
    ($($name:literal, $millimetres:literal, $limit:literal, $coarse:literal, $subject:literal;)*) => {
        [$(Reference {
            name: $name,
            subject: $subject,
            spacing: $millimetres * 1e-3,
            limit: $limit / 100.0,
            coarse_misfit: $coarse / 100.0,
            case: include_str!(concat!("../../reference/", $name, ".toml")),
            exact: include_str!(concat!("../../reference/", $name, ".csv")),
        }),*]
    };
}

/// With h in millimetres, and the limit at h and the separate solver's misfit at 2h in per cent.
pub const REFERENCES: [Reference; 9] = references! {
    "green2d_elastic", 0.05, 3.0, 8.32, "a line force in an elastic solid";
    "green2d_voigt", 0.04, 3.0, 8.74, "a line force in a lossy solid";
    "green3d_voigt", 0.08, 8.0, 22.8, "a point force in a lossy solid, in 3-D";
    "lamb_half_space", 0.05, 13.0, 36.9, "Rayleigh waves on a half-space";
    "back_wall", 0.025, 1.5, 4.02, "a probe's echoes from a back wall";
    "plate_guided", 0.05, 3.5, 8.96, "Lamb waves in a plate";
    "immersion_plane", 0.0125, 1.5, 3.54, "plane waves through steel in water";
    "water_steel", 0.05, 2.5, 6.35, "oblique waves from water into steel";
    "side_drilled_hole", 0.05, 12.0, 18.3, "scattering by a hole";
};

impl Reference {
    /// The largest misfit that passes at 2h.
    pub fn coarse_limit(&self) -> f64 {
        1.4 * self.coarse_misfit
    }

    /// The misfit of each trace at a multiple of h.
    pub fn misfits(&self, coarseness: f64, context: &Context) -> Result<Vec<f64>, Error> {
        self.misfits_with(&[&format!("grid.spacing={:e}", coarseness * self.spacing)], context)
    }

    /// The misfit of each trace, with no shift and no scaling, after some assignments to the case.
    pub fn misfits_with(&self, assignments: &[&str], context: &Context) -> Result<Vec<f64>, Error> {
        let mut traces = simulate(self.case, assignments, context)?;
        if self.name == "side_drilled_hole" {
            let filled = [assignments, &["geometry.shapes[0].material=aluminium"]].concat();
            for (trace, incident) in
                traces.columns.iter_mut().zip(simulate(self.case, &filled, context)?.columns)
            {
                trace.values.iter_mut().zip(incident.values).for_each(|(total, incident)| *total -= incident);
            }
        }
        let mut lines = self.exact.lines().map(|line| line.split(','));
        let names: Vec<&str> = lines.next().into_iter().flatten().collect();
        let rows: Vec<Vec<f64>> =
            lines.map(|row| row.map(|text| text.parse().unwrap_or(f64::NAN)).collect()).collect();
        let compare = |(column, name): (usize, &&str)| {
            let Some(trace) = traces.columns.iter().find(|trace| trace.name == *name) else {
                return f64::NAN;
            };
            let computed: Vec<f64> =
                rows.iter().map(|row| cubic(&traces.times, &trace.values, row[0])).collect();
            misfit(&computed, &rows.iter().map(|row| row[column]).collect::<Vec<_>>())
        };
        Ok(names.iter().enumerate().skip(1).map(compare).collect())
    }
}

/// Lagrange's polynomial through the four samples nearest to a time.
fn cubic(times: &[f64], values: &[f64], time: f64) -> f64 {
    let first = times.partition_point(|&other| other < time).saturating_sub(2).min(times.len() - 4);
    let basis = |own: usize| {
        let others = (first..first + 4).filter(|&other| other != own);
        others.map(|other| (time - times[other]) / (times[own] - times[other])).product::<f64>()
    };
    (first..first + 4).map(|own| values[own] * basis(own)).sum()
}
