//! What `fieldsmith run` and `fieldsmith check` do with a Poisson case.

use fieldsmith_study::units::{Length, bytes, significant};
use fieldsmith_study::words::by;
use fieldsmith_study::{
    CaseFile, Context, Diagnostic, Error, FilledCase, Job, Performance, Results, Sides, Stopwatch,
    describe_sides,
};

use super::engine::Plan;
use super::pictures::{self, Slice};
use super::problem::Problem;
use super::solution::{Solution, Statistics};
use super::{domain, files};
use crate::discrete::Scheme;
use crate::network::Network;
use crate::residuals;
use crate::solve::Stop;

pub struct PoissonJob {
    problem: Problem,
    plan: Plan,
}

impl PoissonJob {
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let problem = Problem::new(case, context)?;
        Ok(Self { plan: Plan::new(&problem, context)?, problem })
    }
}

impl Job for PoissonJob {
    fn filled_case(&self) -> Result<FilledCase, Error> {
        FilledCase::new(&self.problem.case)
    }

    fn describe(&self, results: &mut Results) -> Result<(), Error> {
        let Problem { case, equation, floating, .. } = &self.problem;
        let sizes = by(equation.axes.iter().map(|axis| Length(equation.lines[axis.index()].spacing())));
        results.row("Grid", format!("{} cells of {sizes}", domain::describe_cells(equation)));
        let scheme = match (equation.scheme(), equation.axes.len()) {
            (Scheme::Cell, _) => "finite volumes around cell centres",
            (Scheme::Vertex, _) => "finite volumes around vertices",
            (Scheme::Trilinear, 2) => "bilinear elements",
            (Scheme::Trilinear, _) => "trilinear elements",
        };
        results.row("Scheme", format!("{scheme}, {} unknowns", equation.grid().cells()));
        let kind = |axis, side| pictures::kind_name(case.boundaries.on(axis, side).0.kind);
        results.row("Walls", describe_sides(equation.axes, kind));
        if let Some(fixed) = &equation.fixed {
            results.row(
                "Fixed",
                format!("{} of the unknowns", fixed.iter().filter(|&&is_fixed| is_fixed).count()),
            );
        }
        match floating.count() {
            0 => {}
            1 => results.row("Singular", "one part floats, and is given a mean of zero"),
            count => {
                results.row("Singular", format!("{count} parts float, and each is given a mean of zero"))
            }
        }
        results.row("Method", self.plan.describe());
        results.row("Memory", bytes(self.plan.memory_bytes as f64));
        pictures::draw_setup(&self.problem, results)
    }

    fn run(self: Box<Self>, context: &Context, results: &mut Results) -> Result<(), Error> {
        let (Self { problem, plan }, mut stopwatch) = (*self, Stopwatch::start());
        let (unknowns, tolerance) = (problem.equation.grid().cells(), problem.limits.tolerance);
        results.set("unknowns", unknowns);
        results.set("method", plan.method.name());
        let mut engine = plan.load(&problem, context)?;
        let setup = stopwatch.lap();
        context.progress("compiling", 0, 0)?;
        engine.prepare()?;
        let compile = stopwatch.lap();

        let outcome = engine.solve(problem.limits, context);
        results.performance(Performance::new(
            [setup, compile, stopwatch.lap()],
            unknowns as f64 / 1e6,
            "Munknown/s",
        ));

        // A solve that failed leaves its history, and nothing that could be taken for an answer.
        let history = outcome.as_ref().map_or_else(|unsolved| &unsolved.history, |solved| &solved.history);
        let saved = save_history(history, tolerance, results);
        let convergence = outcome?;
        saved?;
        if convergence.stop == Stop::RoundingFloor {
            let (residual, precision) = (significant(convergence.residual(), 3), context.precision);
            context.warn(
                Diagnostic::warning(format!("rounding stopped the residual at {residual}"))
                    .at(
                        "tolerance",
                        format!("{} is beyond {precision} on this problem", significant(tolerance, 3)),
                    )
                    .note("further iterations no longer change the solution"),
            );
        }
        save_solution(&Solution::new(problem, engine, convergence)?, context, results)
    }
}

fn save_history(history: &[f64], tolerance: f64, results: &mut Results) -> Result<(), Error> {
    let Some(&last) = history.last() else { return Ok(()) };
    results.set("iterations", history.len() - 1);
    results.set("residual", last);
    results.row("Iterations", format!("{}, to a residual of {}", history.len() - 1, significant(last, 3)));
    residuals::save("residuals.csv", history, results)?;
    residuals::draw(&[("residual".to_owned(), history)], Some(tolerance), results)
}

fn save_solution(solution: &Solution, context: &Context, results: &mut Results) -> Result<(), Error> {
    let equation = &solution.problem.equation;
    let (mut slices, mut error_slice) = (Slice::all(equation), Slice::all(equation).remove(0));
    let Statistics { mean, min, max, error } =
        files::save(solution, context, results, |z, values, errors| {
            slices.iter_mut().for_each(|slice| slice.take(z, values));
            errors.into_iter().for_each(|errors| error_slice.take(z, errors));
        })?;
    [("mean", mean), ("min", min), ("max", max)].into_iter().for_each(|(key, value)| results.set(key, value));
    results.row("Mean", significant(mean, 10));
    results.row("Range", format!("{} to {}", significant(min, 6), significant(max, 6)));
    slices.iter().try_for_each(|slice| slice.draw("solution", "Solution", "u", results))?;
    let Some([rms, largest]) = error else { return Ok(()) };
    results.set("error.rms", rms);
    results.set("error.max", largest);
    results.row("Error", format!("{} rms, {} at most", significant(rms, 5), significant(largest, 5)));
    error_slice.draw("error", "Error", "u − exact", results)
}
