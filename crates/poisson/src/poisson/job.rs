//! What `fieldsmith run` and `fieldsmith check` do with a Poisson case.

use std::time::Instant;

use fieldsmith_formats::write_csv;
use fieldsmith_study::units::{Length, bytes, significant};
use fieldsmith_study::{CaseFile, Context, Diagnostic, Error, FilledCase, Job, Performance, Results};

use super::engine::Plan;
use super::pictures::{self, Slice};
use super::problem::Problem;
use super::solution::{Solution, Statistics};
use super::{domain, files};
use crate::discrete::Scheme;
use crate::network::Network;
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
        let sizes =
            equation.axes.iter().map(|axis| Length(equation.lines[axis.index()].spacing()).to_string());
        results.row(
            "Grid",
            format!(
                "{} cells of {}",
                domain::describe_cells(equation),
                sizes.collect::<Vec<_>>().join(" × ")
            ),
        );
        let scheme = match (equation.scheme(), equation.axes.len()) {
            (Scheme::Cell, _) => "finite volumes around cell centres",
            (Scheme::Vertex, _) => "finite volumes around vertices",
            (Scheme::Trilinear, 2) => "bilinear elements",
            (Scheme::Trilinear, _) => "trilinear elements",
        };
        results.row("Scheme", format!("{scheme}, {} unknowns", equation.grid().cells()));
        let walls = equation.axes.iter().map(|&axis| {
            match [0, 1].map(|side| pictures::kind_name(case.boundaries.on(axis, side).0.kind)) {
                [low, high] if low == high => format!("{axis} {low}"),
                [low, high] => format!("{axis} {low} and {high}"),
            }
        });
        results.row("Walls", walls.collect::<Vec<_>>().join(", "));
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
        let (Self { problem, plan }, started) = (*self, Instant::now());
        let (unknowns, tolerance) = (problem.equation.grid().cells(), problem.limits.tolerance);
        results.set("unknowns", unknowns);
        results.set("method", plan.method.name());
        let mut engine = plan.load(&problem, context)?;
        let setup_seconds = started.elapsed().as_secs_f64();
        context.progress("compiling", 0, 0)?;
        let compile_seconds = engine.prepare()?;

        let started = Instant::now();
        let outcome = engine.solve(problem.limits, context);
        let solve_seconds = started.elapsed().as_secs_f64();
        let rate = unknowns as f64 / solve_seconds / 1e6;
        results.performance(Performance {
            setup_seconds,
            compile_seconds,
            solve_seconds,
            rate,
            unit: "Munknown/s",
        });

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

fn save_history(residuals: &[f64], tolerance: f64, results: &mut Results) -> Result<(), Error> {
    let Some(&last) = residuals.last() else { return Ok(()) };
    results.set("iterations", residuals.len() - 1);
    results.set("residual", last);
    results.row("Iterations", format!("{}, to a residual of {}", residuals.len() - 1, significant(last, 3)));
    let iterations: Vec<f64> = (0..residuals.len()).map(|number| number as f64).collect();
    results.write("residuals.csv", |out| {
        write_csv(out, &[("iteration", &iterations), ("residual", residuals)])
    })?;
    pictures::draw_history(&iterations, residuals, tolerance, results)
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
