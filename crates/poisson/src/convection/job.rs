//! What `fieldsmith run` and `fieldsmith check` do with a convection case.

use fieldsmith_formats::write_npy;
use fieldsmith_kernel::{Axis, Precision};
use fieldsmith_study::units::{bytes, significant};
use fieldsmith_study::words::by;
use fieldsmith_study::{
    CaseFile, Context, Error, FilledCase, Job, Performance, Results, Stopwatch, describe_sides,
};

use super::case::Duration;
use super::checkpoint::Course;
use super::history::History;
use super::nusselt::Nusselt;
use super::plan::Plan;
use super::problem::Problem;
use super::simulation::Simulation;
use super::snapshots::Snapshots;
use super::{files, pictures, warnings};
use crate::poisson::domain::describe_cells;

/// Progress is counted in so many parts of the duration.
const PARTS: f64 = 1000.0;

pub struct ConvectionJob {
    problem: Problem,
    plan: Plan,
    snapshots: Snapshots,
}

impl ConvectionJob {
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let mut problem = Problem::new(case, context)?;
        let snapshots = Snapshots::new(&mut problem)?;
        Ok(Self { plan: Plan::new(&problem, context)?, problem, snapshots })
    }
}

impl Job for ConvectionJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.problem.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let Problem { case, laplacian, settings, .. } = &self.problem;
        let sizes = laplacian.axes.iter().map(|axis| significant(laplacian.lines[axis.index()].spacing(), 4));
        results.row("Grid", format!("{} cells of {}", describe_cells(laplacian), by(sizes)));
        results.row("Rayleigh number", significant(case.rayleigh, 6));
        let wall = |axis, side| pictures::describe_wall(&self.problem, axis, side);
        results.row("Walls", describe_sides(laplacian.axes, wall));
        let start = if self.problem.initial.is_some() { "as given" } else { "conduction" };
        results.row(
            "Start",
            match settings.noise {
                0.0 => format!("{start}, without noise"),
                noise => format!("{start}, with noise of ±{} from seed {}", significant(noise, 3), case.seed),
            },
        );
        let until = if case.duration == Duration::Steady { "until steady, or at most " } else { "" };
        let [end, step] = [settings.end, settings.longest_step].map(|time| significant(time, 4));
        results.row("Duration", format!("{until}{end}, in steps of at most {step}"));
        results.row("Advection", if case.limiter { "centred, with a limiter" } else { "centred" });
        results.row("Pressure", if self.problem.has_flow() { self.plan.method.name() } else { "not needed" });
        results.row("Memory", bytes(self.plan.memory_bytes as f64));
        pictures::draw_setup(&self.problem, results)
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        let (Self { problem, plan, snapshots }, mut stopwatch) = (*self, Stopwatch::start());
        let simulation = Simulation::new(problem, plan, context)?;
        let compile = simulation.compile_seconds;
        let mut course = match results.take_checkpoint() {
            Some(checkpoint) => Course::restore(simulation, snapshots, &checkpoint, context)?,
            None => begin(simulation.started(context)?, snapshots, results)?,
        };
        let setup = stopwatch.lap() - compile;

        let (earlier_steps, mut solve) = (course.simulation.steps(), 0.0);
        let outcome = march(&mut course, &mut solve, context, results);
        let steps = course.simulation.steps() - earlier_steps;
        results.performance(Performance::new([setup, compile, solve], steps as f64, "step/s"));
        report_steps(&course.simulation, results);

        // A run that stopped early leaves its course, and nothing that could be taken for an answer.
        let saved = outcome.and_then(|()| {
            report_answers(&course.simulation, &course.history, context, results);
            save_fields(&mut course.simulation, context, results)
        });
        if saved.as_ref().is_err_and(Error::is_interruption) {
            course.save(context, results)?;
        }
        let drawn = course.history.save(results).and_then(|()| course.snapshots.finish(results));
        saved.and(drawn)
    }
}

fn begin(simulation: Simulation, mut snapshots: Snapshots, results: &mut Results) -> Result<Course, Error> {
    let history = History::new(simulation.sample(), simulation.problem.case.average_from);
    snapshots.offer(&simulation, is_over(&simulation), results)?;
    Ok(Course { simulation, history, snapshots })
}

fn is_over(simulation: &Simulation) -> bool {
    let Problem { settings, case, .. } = &simulation.problem;
    simulation.sample().time >= settings.end || case.duration == Duration::Steady && simulation.is_steady()
}

/// Only the report of progress can be interrupted, so the course is then whole.
fn march(
    course: &mut Course,
    seconds: &mut f64,
    context: &Context,
    results: &mut Results,
) -> Result<(), Error> {
    let Problem { settings, case, .. } = &course.simulation.problem;
    let end = settings.end;
    let task = if case.duration == Duration::Steady { "stepping until steady" } else { "stepping" };
    while !is_over(&course.simulation) {
        let Course { simulation, history, snapshots } = course;
        context.progress(task, (PARTS * history.latest.time / end) as u64, PARTS as u64)?;
        let mut stopwatch = Stopwatch::start();
        history.note(simulation.step_towards(snapshots.next_time().unwrap_or(end), context)?);
        *seconds += stopwatch.lap();
        snapshots.offer(simulation, is_over(simulation), results)?;
        if results.is_checkpoint_due(course.bytes(context)) {
            course.save(context, results)?;
        }
    }
    Ok(())
}

fn report_steps(simulation: &Simulation, results: &mut Results) {
    let (steps, time, iterations) = (simulation.steps(), simulation.sample().time, simulation.iterations());
    let [pressure, heat] =
        [iterations.pressure, iterations.heat].map(|count| count as f64 / steps.max(1) as f64);
    results.set("steps", steps);
    results.set("time", time);
    results.set("iterations_per_step.pressure", pressure);
    results.set("iterations_per_step.heat", heat);
    results.row("Steps", format!("{steps}, to time {}", significant(time, 6)));
    results.row("Iterations a step", format!("{pressure:.2} for pressure, {heat:.2} for heat"));
}

fn report_answers(simulation: &Simulation, history: &History, context: &Context, results: &mut Results) {
    let (problem, is_steady) = (&simulation.problem, simulation.is_steady());
    let Nusselt { hot, cold, dissipation } = history.nusselt();
    let numbers = [("nusselt", hot), ("nusselt_cold", cold), ("nusselt_dissipation", dissipation)];
    numbers.into_iter().for_each(|(key, value)| results.set(key, value));
    results.set("rms_velocity", history.latest.rms_velocity);
    results.set("steady", is_steady);
    results.row("Steady", if is_steady { "yes" } else { "no" });
    let show = |value: f64| if value.is_finite() { significant(value, 7) } else { "undefined".into() };
    let when = history
        .averaged_from()
        .map_or(String::new(), |start| format!(", as the mean from time {}", significant(start, 6)));
    results.row("Nusselt number", format!("{}{when}", show(hot)));
    results.row("At the cold wall", show(cold));
    results.row("From dissipation", show(dissipation));
    warnings::after_run(problem, history, is_steady).for_each(|warning| context.warn(warning));
}

fn save_fields(simulation: &mut Simulation, context: &Context, results: &mut Results) -> Result<(), Error> {
    let flow = simulation.flow()?;
    match context.precision {
        Precision::F32 => files::save::<f32>(&flow, context, results),
        Precision::F64 | Precision::Dd => files::save::<f64>(&flow, context, results),
    }?;
    pictures::draw_temperature(flow.0, results)?;
    let (Some(values), laplacian) = (flow.stream_function()?, &flow.0.problem.laplacian) else {
        return Ok(());
    };
    let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    results.set("max_stream_function", largest);
    results.row("Stream function", format!("{} at most", significant(largest, 5)));
    let shape = [Axis::Z, Axis::X].map(|axis| laplacian.lines[axis.index()].cells + 1);
    results.write("stream_function.npy", |out| write_npy(out, &shape, &values))?;
    pictures::draw_stream_function(laplacian, &values, largest, results)
}
