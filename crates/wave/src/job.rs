//! What `fieldsmith run` and `fieldsmith check` do with a wave case.

use std::time::Instant;

use fieldsmith_study::units::{Length, Time, bytes, significant};
use fieldsmith_study::{CaseFile, Context, Error, FilledCase, Job, Performance, Results};

use crate::imaging::ArrayImaging;
use crate::model::Model;
use crate::output::{Comparison, Records, SnapshotPlan, Snapshots, draw_setup, exports, gates, save_traces};
use crate::simulation::Simulation;
use crate::survey::Survey;

pub struct WaveJob {
    survey: Survey,
    snapshots: SnapshotPlan,
    records: Records,
    imaging: Option<ArrayImaging>,
    comparison: Option<Comparison>,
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
        Ok(Self { survey: Survey::of(model, context)?, snapshots, records, imaging, comparison })
    }
}

impl Job for WaveJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.survey.model.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let model @ Model { mesh, forecast, .. } = &*self.survey.model;
        let counts: Vec<String> =
            mesh.axes().iter().map(|axis| mesh.grid.extents()[axis.index()].to_string()).collect();
        results.row(
            "Grid",
            format!("{} cells of {}, absorbers included", counts.join(" × "), Length(mesh.spacing)),
        );
        let share = significant(100.0 * model.time_step / model.stable_step, 3);
        results.row(
            "Steps",
            format!("{} of {} ({share} % of the stable limit)", model.steps, Time(model.time_step)),
        );
        let shots = self.survey.shots();
        if shots > 1 {
            results.row("Shots", format!("{shots}, run {} at a time", self.survey.batch_size(shots)));
        }
        results.row("Memory", bytes(self.survey.memory_bytes() as f64));
        let cells = significant(forecast.shortest_wavelength / mesh.spacing, 3);
        results.row("Resolution", format!("{cells} cells to the shortest wavelength"));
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
        let Self { mut survey, snapshots, mut records, imaging, comparison } = *self;
        results.set("cells", survey.cells());
        results.set("steps", survey.steps());
        results.set("time_step", survey.model.time_step);
        results.set("spacing", survey.model.mesh.spacing);

        let (started, mut steps_taken) = (Instant::now(), 0);
        let mut snapshots = Snapshots::new(snapshots);
        let outcome = shoot(&mut survey, (&mut snapshots, &mut records), &mut steps_taken, context, results);
        let Survey { setup_seconds, compile_seconds, .. } = survey;
        let solve_seconds = started.elapsed().as_secs_f64() - setup_seconds - compile_seconds;
        let rate = survey.cells() as f64 * steps_taken as f64 / solve_seconds / 1e9;
        results.performance(Performance {
            setup_seconds,
            compile_seconds,
            solve_seconds,
            rate,
            unit: "Gcell/s",
        });
        results.set("shots", records.shots());
        if survey.shots() == 1 {
            results.set("steps", steps_taken);
        }

        // What a stopped run has recorded is worth keeping too.
        let aimed = survey.aim(records.shown_shot);
        let saved = save_traces(&survey.model, &records, results);
        let drawn = snapshots.finish(&survey.model, results);
        outcome.and(aimed).and(saved).and(drawn)?;
        imaging.map_or(Ok(()), |imaging| imaging.run(&survey.model, &records, context, results))?;
        comparison.map_or(Ok(()), |comparison| comparison.run(&survey.model, &records, context, results))
    }
}

/// Runs every shot, and counts the steps of them all.
fn shoot(
    survey: &mut Survey,
    (snapshots, records): (&mut Snapshots, &mut Records),
    steps_taken: &mut usize,
    context: &Context,
    results: &mut Results,
) -> Result<(), Error> {
    // Snapshots are taken of a batch's first copy.
    let shots = Vec::from_iter(0..survey.shots());
    let (before, after) = shots.split_at(snapshots.next_step().map_or(0, |_| records.shown_shot));
    let batches = [before, after].map(|shots| shots.chunks(survey.batch_size(shots.len())));
    let batches: Vec<&[usize]> = batches.into_iter().flatten().collect();
    for (number, &batch) in batches.iter().enumerate() {
        let mut simulation = survey.load(batch, [number, batches.len()], context)?;
        let outcome = step_through(
            &mut simulation,
            (batch[0] == records.shown_shot).then_some(snapshots),
            context,
            results,
        );
        *steps_taken += batch.len() * simulation.steps_taken();
        let is_kept = outcome.is_ok() || survey.shots() == 1;
        let kept = if is_kept { records.add(simulation.into_shots(), results) } else { Ok(()) };
        outcome.and(kept)?;
    }
    Ok(())
}

fn step_through(
    simulation: &mut Simulation,
    snapshots: Option<&mut Snapshots>,
    context: &Context,
    results: &mut Results,
) -> Result<(), Error> {
    let [before, total] = simulation.batches.map(|batches| (batches * simulation.steps()) as u64);
    context.progress("stepping", before, total)?;
    if let Some(snapshots) = snapshots {
        while let Some(step) = snapshots.next_step() {
            simulation.advance(step - simulation.steps_taken(), context)?;
            snapshots.take(simulation, results)?;
        }
    }
    simulation.advance(simulation.steps() - simulation.steps_taken(), context)?;
    simulation.watch()
}
