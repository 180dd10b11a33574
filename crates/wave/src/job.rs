//! What `fieldsmith run` and `fieldsmith check` do with a wave case.

use std::time::Instant;

use fieldsmith_study::units::{Length, Time, bytes, significant};
use fieldsmith_study::{CaseFile, Context, Error, FilledCase, Job, Performance, Results};

use crate::model::Model;
use crate::output::{SnapshotPlan, Snapshots, draw_setup, save_traces};
use crate::simulation::{Plan, Simulation};

pub struct WaveJob {
    plan: Plan,
    snapshots: SnapshotPlan,
}

impl WaveJob {
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let mut plan = Plan::new(case, context)?;
        let snapshots = SnapshotPlan::new(&mut plan.model)?;
        Ok(Self { plan, snapshots })
    }
}

impl Job for WaveJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.plan.model.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let model @ Model { mesh, forecast, .. } = &self.plan.model;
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
        results.row("Memory", bytes(self.plan.memory_bytes as f64));
        let cells = significant(forecast.shortest_wavelength / mesh.spacing, 3);
        results.row("Resolution", format!("{cells} cells to the shortest wavelength"));
        results.row("Dispersion", forecast.describe(mesh.spacing));
        if let Some(absorbers) = model.absorbers.describe() {
            results.row("Absorbers", absorbers);
        }
        draw_setup(model, self.snapshots.view, results)
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        let started = Instant::now();
        let mut simulation = Simulation::load(self.plan, context)?;
        let setup_seconds = started.elapsed().as_secs_f64();
        results.set("cells", simulation.cells());
        results.set("steps", simulation.steps());
        results.set("time_step", simulation.time_step());
        results.set("spacing", simulation.spacing());
        context.progress("compiling", 0, 0)?;
        let prepared = simulation.prepare(simulation.steps())?;
        context.progress("stepping", 0, simulation.steps() as u64)?;

        let started = Instant::now();
        let mut snapshots = Snapshots::new(self.snapshots);
        let outcome = step_through(&mut simulation, &mut snapshots, context, results);
        let solve_seconds = started.elapsed().as_secs_f64();
        results.set("steps", simulation.steps_taken());
        results.performance(Performance {
            setup_seconds,
            compile_seconds: prepared.compile_seconds + prepared.tune_seconds,
            solve_seconds,
            rate: simulation.cells() as f64 * simulation.steps_taken() as f64 / solve_seconds / 1e9,
            unit: "Gcell/s",
        });

        // What a stopped run has recorded is worth keeping too.
        let saved = save_traces(&simulation.traces(), &simulation.model.couplings, results);
        let drawn = snapshots.finish(&simulation.model, results);
        outcome.and(saved).and(drawn)
    }
}

fn step_through(
    simulation: &mut Simulation,
    snapshots: &mut Snapshots,
    context: &Context,
    results: &mut Results,
) -> Result<(), Error> {
    while let Some(step) = snapshots.next_step() {
        simulation.advance(step - simulation.steps_taken(), context)?;
        snapshots.take(simulation, results)?;
    }
    simulation.advance(simulation.steps() - simulation.steps_taken(), context)?;
    simulation.watch()
}
