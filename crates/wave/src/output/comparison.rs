//! The same case on a second grid, and how far each trace moves.

use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_study::units::{Length, Time, significant};
use fieldsmith_study::{CaseFile, Checkpoint, CheckpointWriter, Context, Diagnostic, Error, Results, Silent};
use rayon::prelude::*;

use super::records::save_shot;
use super::{Records, table};
use crate::case::Case;
use crate::model::Model;
use crate::survey::Survey;
use crate::transducers::Traces;

/// Nearer to 1 than this, two grids differ by less than either's error.
const LEAST_RATIO: f64 = 1.1;
const MOST_RATIO: f64 = 8.0;

/// Sections of a checkpoint.
const DIFFERENCES: &str = "differences";
const SHOWN: &str = "shown shot of the second grid";

pub struct Comparison(pub Survey);

/// How far the traces of the shots so far have moved.
pub struct Differences {
    after_pulse: usize,
    /// For each trace: over all of it, and after the pulse.
    values: [Vec<f64>; 2],
    shown: Option<Traces>,
}

impl Differences {
    pub fn new(model: &Model, records: &Records) -> Self {
        Self { after_pulse: records.after_pulse(model), values: Default::default(), shown: None }
    }

    /// Takes the next shots of the second grid.
    pub fn add(&mut self, records: &Records, shots: &[usize], traces: Vec<Traces>) {
        let traces: Vec<Traces> =
            traces.into_par_iter().map(|traces| records.sampling.apply(traces)).collect();
        for (&shot, traces) in shots.iter().zip(traces) {
            for (receiver, second) in traces.columns.iter().enumerate() {
                for (from, all) in [0, self.after_pulse].into_iter().zip(&mut self.values) {
                    all.push(difference(records.trace(shot, receiver), &second.values, from));
                }
            }
            if shot == records.shown_shot {
                self.shown = Some(traces);
            }
        }
    }

    pub fn save(&self, out: &mut CheckpointWriter) -> Result<(), Error> {
        out.value(DIFFERENCES, &(self.after_pulse, &self.values))?;
        self.shown.iter().try_for_each(|shown| save_shot(SHOWN, shown, out))
    }

    /// None if the second grid had not begun.
    pub fn restore(checkpoint: &Checkpoint, records: &Records) -> Result<Option<Self>, Error> {
        if !checkpoint.has(DIFFERENCES) {
            return Ok(None);
        }
        let (after_pulse, values) = checkpoint.value(DIFFERENCES)?;
        Ok(Some(Self { after_pulse, values, shown: records.restore_shot(SHOWN, checkpoint)? }))
    }
}

impl Comparison {
    pub fn new(model: &mut Model, file: &CaseFile, context: &Context) -> Result<Option<Self>, Error> {
        let Some(given) = &mut model.case.comparison else { return Ok(None) };
        let ratio = *given.refinement.get_or_insert(2.0);
        if !(LEAST_RATIO..=MOST_RATIO).contains(&ratio.max(ratio.recip())) {
            let label = "give 1.1 to 8 for a finer grid, or 0.125 to 0.9 for a coarser one";
            return Err(Diagnostic::error("`refinement` is out of range")
                .at("comparison.refinement", label)
                .into());
        }
        let (mut case, spacing): (Case, _) = (file.parse()?, Length(model.mesh.spacing / ratio));
        (case.grid.spacing, case.grid.tolerance) = (Some(spacing), None);
        // A filled case names the default step, and with loss that shrinks faster than the cells.
        let is_chosen = model.time_step != model.default_step;
        case.time_step = is_chosen.then_some(Time(model.time_step / ratio));
        case.check_stability = case.check_stability.filter(|_| is_chosen);
        // Its warnings would repeat those of the first, or be about a grid that is coarse on purpose.
        let mut quiet = Context::new(context.device, context.precision, &Silent);
        quiet.ranks = context.ranks.clone();
        let survey = Model::of(case, file, &quiet).and_then(|second| Survey::of(second, &quiet));
        let survey = survey.map_err(|error| {
            error.note(format!("that is on the second grid of `comparison`, of {spacing}"))
        })?;
        Ok(Some(Self(survey.shared(context)?)))
    }

    pub fn describe(&self, results: &mut Results) {
        let (survey, spacing) = (&self.0, Length(self.0.model.mesh.spacing));
        results.row(
            "Second grid",
            format!("{} cells of {spacing}, for {} steps", survey.cells(), survey.steps()),
        );
    }

    pub fn save(
        &self,
        Differences { after_pulse, values: differences, shown }: Differences,
        model: &Model,
        records: &Records,
        results: &mut Results,
    ) -> Result<(), Error> {
        let (spacing, receivers) = (self.0.model.mesh.spacing, records.names.len());
        results.set("comparison.spacing", spacing);
        let mut columns = Vec::new();
        for ((key, label), values) in [
            ("difference", "Change on the second grid"),
            ("difference_after_pulse", "The same after the pulse"),
        ]
        .into_iter()
        .zip(differences)
        {
            table::summarise(&format!("comparison.{key}"), &values, records, results);
            if let Some(worst) = table::largest(&values) {
                let (share, name) =
                    (significant(100.0 * values[worst], 2), &records.names[worst % receivers]);
                let shot = if records.shots() > 1 {
                    format!(" in shot {}", worst / receivers)
                } else {
                    String::new()
                };
                results.row(label, format!("up to {share} %, at {name}{shot}"));
            }
            columns.push((key.to_owned(), values));
        }
        table::write("comparison.csv", Some(receivers), &columns, results)?;

        let Some((first, second)) = records.shown.as_ref().zip(shown) else { return Ok(()) };
        let receiver = records.featured(model, records.shown_shot)[0];
        let up = Axis::si(&records.names[receiver], records.units[receiver]);
        let plot = LinePlot::new("One trace on two grids", Axis::si("Time", "s"), up)
            .line(
                &Length(model.mesh.spacing).to_string(),
                &first.times[after_pulse..],
                &first.columns[receiver].values[after_pulse..],
            )
            .dashed(
                &Length(spacing).to_string(),
                second.times.get(after_pulse..).unwrap_or_default(),
                second.columns[receiver].values.get(after_pulse..).unwrap_or_default(),
            );
        results.figure(
            "comparison.png",
            "After the pulse. comparison.csv holds the change in every trace.",
            plot.png(),
        )
    }
}

/// norm(first - second) over the larger of their norms; 0 if both are silent, and NaN if there is nothing to compare.
fn difference(first: &[f32], second: &[f64], from: usize) -> f64 {
    if from >= first.len().min(second.len()) {
        return f64::NAN;
    }
    let pairs = first.iter().zip(second).skip(from).map(|(&first, &second)| (f64::from(first), second));
    let [change, own, other] =
        pairs.fold([0.0; 3], |[c, f, s], (a, b)| [c + (a - b) * (a - b), f + a * a, s + b * b]);
    if change == 0.0 { 0.0 } else { (change / f64::max(own, other)).sqrt() }
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn no_samples_are_not_taken_for_agreement() {
        assert_eq!([0, 1].map(|from| difference(&[4.0, 0.0, 1.0], &[3.0, 0.0], from)), [0.25, 0.0]);
        assert!(difference(&[4.0, 0.0, 1.0], &[3.0, 0.0], 2).is_nan());
    }
}
