//! What `fieldsmith run` and `fieldsmith check` do with a wave case.

use fieldsmith_study::units::{Length, Time, bytes, significant};
use fieldsmith_study::words::{by, counted};
use fieldsmith_study::{CaseFile, Context, Error, FilledCase, Job, Performance, Results, Stopwatch};

use crate::findings::Findings;
use crate::imaging::ArrayImaging;
use crate::model::Model;
use crate::output::{
    Comparison, Differences, Records, SnapshotPlan, Snapshots, draw_setup, exports, gates, save_traces,
};
use crate::survey::Survey;

pub struct WaveJob {
    survey: Survey,
    snapshots: SnapshotPlan,
    records: Records,
    imaging: Option<ArrayImaging>,
    comparison: Option<Comparison>,
    ranks: usize,
}

impl WaveJob {
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let mut model = Model::new(case, context)?;
        let snapshots = SnapshotPlan::new(&mut model)?;
        let records = Records::new(&model, snapshots.shot, context)?;
        gates::read(&mut model)?;
        exports::check(&model, &records, context)?;
        let imaging = ArrayImaging::new(&mut model, &records, context)?;
        let comparison = Comparison::new(&mut model, case, context)?;
        let (survey, ranks) = (Survey::of(model, context)?.shared(context)?, context.ranks.count());
        Ok(Self { survey, snapshots, records, imaging, comparison, ranks })
    }
}

impl Job for WaveJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.survey.model.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let model @ Model { mesh, forecast, .. } = &*self.survey.model;
        let counts = by(mesh.axes().iter().map(|axis| mesh.grid.extents()[axis.index()]));
        results.row("Grid", format!("{counts} cells of {}, absorbers included", Length(mesh.spacing)));
        let share = significant(100.0 * model.time_step / model.stable_step, 3);
        results.row(
            "Steps",
            format!("{} of {} ({share} % of the stable limit)", model.steps, Time(model.time_step)),
        );
        let shots = self.survey.shots();
        if shots > 1 {
            results.row("Shots", format!("{shots}, run {} at a time", self.survey.round_size(shots)));
        }
        if let Some((slabs, _)) = &self.survey.slabs {
            let depths = (0..slabs.ranks().count()).map(|rank| slabs.planes(rank).len());
            let [least, most] = [depths.clone().min(), depths.clone().max()].map(Option::unwrap_or_default);
            results.row("Slabs", format!("{}, of {least} to {most} planes along z", depths.len()));
        }
        let label = if self.ranks > 1 { "Memory of a rank" } else { "Memory" };
        results.row(label, bytes(self.survey.memory_bytes() as f64));
        let cells = significant(forecast.shortest_wavelength / mesh.spacing, 3);
        results
            .row("Resolution", format!("{cells} cells to the shortest wavelength at the centre frequency"));
        results.row("Dispersion", forecast.describe(mesh.spacing));
        if let Some(absorbers) = model.absorbers.describe() {
            results.row("Absorbers", absorbers);
        }
        mesh.specimen.describe(results);
        if let Some(array) = model.shots.array.as_ref().filter(|_| model.is_aimed()) {
            results.row("Delay laws", array.path.describe(&mesh.palette));
        }
        self.imaging.iter().for_each(|imaging| imaging.describe(results));
        self.comparison.iter().for_each(|comparison| comparison.describe(results));
        draw_setup(model, self.snapshots.view, results)
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        let Self { mut survey, snapshots, records, imaging, mut comparison, .. } = *self;
        results.set("cells", survey.cells());
        results.set("steps", survey.steps());
        results.set("time_step", survey.model.time_step);
        results.set("spacing", survey.model.mesh.spacing);

        let snapshots = Snapshots::new(snapshots);
        let mut findings =
            Findings { records, snapshots, differences: None, unfinished_steps: 0, context, results };
        let ([first, second], is_comparing) = findings.restore()?;
        let mut stopwatch = Stopwatch::start();
        let outcome = if is_comparing { Ok(()) } else { findings.shoot(&mut survey, first) };
        let mut compared = Ok(());
        if let Some(Comparison(second_survey)) = comparison.as_mut().filter(|_| outcome.is_ok()) {
            findings.differences.get_or_insert_with(|| Differences::new(&survey.model, &findings.records));
            compared = findings.shoot(second_survey, second);
        }
        let surveys =
            Vec::from_iter([&survey].into_iter().chain(comparison.as_ref().map(|second| &second.0)));
        findings.results.performance(performance(&surveys, stopwatch.lap()));
        if !context.ranks.is_first() {
            return outcome.and(compared);
        }

        let Findings { records, snapshots, differences, unfinished_steps, results, .. } = findings;
        results.set("shots", records.shots());
        if survey.shots() == 1 && outcome.is_err() && (unfinished_steps > 0 || records.shots() == 0) {
            results.set("steps", unfinished_steps);
        }
        if let Some([sent, steps]) = survey.halo {
            results.row(
                "Halos",
                format!("a rank sends up to {} after every {}", bytes(sent as f64), counted(steps, "step")),
            );
        }
        // What a stopped run has recorded is worth keeping too.
        let aimed = survey.aim(records.shown_shot);
        let saved = save_traces(&survey.model, &records, results);
        let drawn = snapshots.finish(&survey.model, results);
        outcome.and(aimed).and(saved).and(drawn)?;
        let imaged = imaging.map_or(Ok(()), |imaging| imaging.run(&survey.model, &records, context, results));
        compared.and(imaged)?;
        let Some((comparison, differences)) = comparison.zip(differences) else { return Ok(()) };
        comparison.save(differences, &survey.model, &records, results)
    }
}

/// That of some surveys which took so long in all.
fn performance(surveys: &[&Survey], seconds: f64) -> Performance {
    let total = |part: fn(&Survey) -> f64| surveys.iter().copied().map(part).sum::<f64>();
    let (setup, compile) = (total(|survey| survey.setup_seconds), total(|survey| survey.compile_seconds));
    let updates = total(|survey| survey.cells() as f64 * survey.steps_taken as f64);
    Performance::new([setup, compile, seconds - setup - compile], updates / 1e9, "Gcell/s")
}
