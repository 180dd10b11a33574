//! The numbers of each converged step, for `history.csv` and the summary.

use fieldsmith_formats::write_csv;
use fieldsmith_study::units::significant;
use fieldsmith_study::{Error, Results};
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use crate::model::Model;
use crate::solve::State;
use crate::vector::{AXIS_NAMES, Point, describe, largest, length};

/// The table for people lists no more points, and no more reactions.
const MOST_ROWS: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub factor: f64,
    iterations: usize,
    residual: f64,
    energy: f64,
    pub max_displacement: f64,
    min_volume: f64,
    /// The displacement of each named point.
    pub points: Vec<Point>,
    /// The force and the moment of each support.
    pub reactions: Vec<[Point; 2]>,
}

impl Record {
    pub fn new(model: &Model, state: &State) -> Self {
        let State { displacement, imbalance, .. } = state;
        let supports = model.constraints.supports.iter();
        Self {
            factor: state.factor,
            iterations: state.iterations,
            residual: state.relative_residual(),
            energy: state.energy,
            max_displacement: largest(displacement.iter().copied().map(length)),
            min_volume: state.least_volume.0,
            points: model.probes.iter().map(|probe| probe.sample(displacement)).collect(),
            reactions: supports
                .map(|support| support.reaction(&model.mesh, displacement, imbalance))
                .collect(),
        }
    }

    /// Its row of `history.csv`, after the number of the step.
    fn columns(&self, model: &Model) -> Vec<(String, f64)> {
        let scalars = [
            ("load_factor", self.factor),
            ("newton_iterations", self.iterations as f64),
            ("residual", self.residual),
            ("energy", self.energy),
            ("max_displacement", self.max_displacement),
            ("min_j", self.min_volume),
        ];
        let mut columns: Vec<_> = scalars.map(|(name, value)| (name.to_owned(), value)).into();
        let mut push = |owner: &str, prefix: &str, vector: Point| {
            columns.extend(
                AXIS_NAMES.iter().zip(vector).map(|(axis, value)| (format!("{owner}.{prefix}{axis}"), value)),
            );
        };
        model.probes.iter().zip(&self.points).for_each(|(probe, &motion)| push(&probe.name, "u", motion));
        for (support, &[force, moment]) in model.constraints.supports.iter().zip(&self.reactions) {
            push(&support.name, "f", force);
            push(&support.name, "m", moment);
        }
        columns
    }

    /// Puts it in the summary and in the table for people.
    pub fn report(&self, model: &Model, results: &mut Results) {
        // Names may hold dots, at which `set` would nest.
        let (mut points, mut reactions) = (Map::new(), Map::new());
        for (probe, &motion) in model.probes.iter().zip(&self.points) {
            points.insert(probe.name.clone(), json!({ "displacement": motion }));
            if points.len() <= MOST_ROWS {
                results.row(format!("Point {}", probe.name), format!("moves by {}", describe(motion)));
            }
        }
        for (support, &[force, moment]) in model.constraints.supports.iter().zip(&self.reactions) {
            reactions.insert(support.name.clone(), json!({ "force": force, "moment": moment }));
            if reactions.len() <= MOST_ROWS {
                let both = format!("force {}, moment {}", describe(force), describe(moment));
                results.row(format!("Reaction {}", support.name), both);
            }
        }
        results.set("points", points);
        results.set("reactions", reactions);
        for (name, value) in self.columns(model).into_iter().skip(2).take(4) {
            results.set(&name, value);
        }
        results.row("Displacement", format!("{} at most", significant(self.max_displacement, 7)));
        results.row("Strain energy", significant(self.energy, 7));
    }
}

/// The first record is the state of rest.
pub fn save(records: &[Record], model: &Model, results: &mut Results) -> Result<(), Error> {
    let steps: Vec<f64> = (0..records.len()).map(|step| step as f64).collect();
    let mut columns: Vec<_> =
        records[0].columns(model).into_iter().map(|(name, _)| (name, Vec::new())).collect();
    for record in records {
        columns
            .iter_mut()
            .zip(record.columns(model))
            .for_each(|((_, column), (_, value))| column.push(value));
    }
    let columns = columns.iter().map(|(name, column)| (name.as_str(), column.as_slice()));
    results.write("history.csv", |out| {
        write_csv(out, &[("step", &steps[..])].into_iter().chain(columns).collect::<Vec<_>>())
    })
}
