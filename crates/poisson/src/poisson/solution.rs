//! A solved problem, read from its device a plane at a time.

use fieldsmith_study::{CaseFile, Context, Error};

use super::engine::{Engine, Plan};
use super::problem::{Problem, at_unknowns};
use crate::discrete::Line;
use crate::solve::Convergence;

/// The solution of a Poisson case, at the centres of its cells or at all its vertices.
pub struct Solution {
    pub(super) problem: Problem,
    engine: Engine,
    convergence: Convergence,
    /// For each floating part, the mean of the computed solution and that of the exact one.
    means: Vec<[f64; 2]>,
}

/// Figures over the whole box. Means weigh each point by its volume.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    /// The mean.
    pub mean: f64,
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
    /// The root mean square and the largest magnitude of the error, if the case has `exact`.
    pub error: Option<[f64; 2]>,
}

impl Solution {
    /// Validates a case and solves it on the context's device.
    pub fn of_case(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let solve = || {
            let problem = Problem::new(case, context)?;
            let mut engine = Plan::new(&problem, context)?.load(&problem, context)?;
            let convergence = engine.solve(problem.limits, context)?;
            Self::new(problem, engine, convergence)
        };
        solve().map_err(|error| error.in_case(case))
    }

    pub(super) fn new(problem: Problem, engine: Engine, convergence: Convergence) -> Result<Self, Error> {
        Ok(Self { means: Self::means(&problem, &engine)?, problem, engine, convergence })
    }

    /// After the problem's load or guess has changed.
    pub(super) fn solve_again(&mut self, context: &Context) -> Result<(), Error> {
        self.engine.reload(&self.problem)?;
        self.convergence = self.engine.solve(self.problem.limits, context)?;
        self.means = Self::means(&self.problem, &self.engine)?;
        Ok(())
    }

    fn means(problem: &Problem, engine: &Engine) -> Result<Vec<[f64; 2]>, Error> {
        let Problem { equation, floating, exact, .. } = problem;
        let [width, _, depth] = equation.lines.map(|line| line.unknowns());
        let (mut sums, mut expected) = (vec![[0.0; 3]; floating.numbers()], vec![0.0; width]);
        for z in 0..if floating.count() > 0 { depth } else { 0 } {
            for (y, values) in engine.read_plane(z)?.chunks(width).enumerate() {
                exact.iter().for_each(|exact| at_unknowns(equation, exact, [y, z], &mut expected));
                let volume = equation.control_volumes([y, z]);
                for (run, part) in floating.runs([y, z]) {
                    let add = |[a, b, c]: [f64; 3], x| {
                        [a + volume(x) * values[x], b + volume(x) * expected[x], c + volume(x)]
                    };
                    sums[part].iter_mut().zip(run.fold([0.0; 3], add)).for_each(|(total, sum)| *total += sum);
                }
            }
        }
        Ok(sums.into_iter().map(|[found, expected, volume]| [found / volume, expected / volume]).collect())
    }

    /// How the iteration went.
    pub fn convergence(&self) -> &Convergence {
        &self.convergence
    }

    /// How many points there are along x, y and z.
    pub fn shape(&self) -> [usize; 3] {
        self.problem.equation.lines.map(|line| line.points())
    }

    /// The values at one z, as `[y, x]`.
    pub fn plane(&self, z: usize) -> Result<Vec<f64>, Error> {
        let (Problem { equation, load, floating, .. }, [width, height, _]) = (&self.problem, self.shape());
        let mut unknowns = Vec::new();
        if let Some(z) = equation.lines[2].unknown_at(z) {
            unknowns = self.engine.read_plane(z)?;
            for (y, values) in unknowns.chunks_mut(equation.lines[0].unknowns()).enumerate() {
                for (run, part) in floating.runs([y, z]) {
                    values[run].iter_mut().for_each(|value| *value -= self.means[part][0]);
                }
            }
        }
        let mut points = vec![0.0; width * height];
        load.complete_plane(equation, z, &unknowns, &mut points);
        Ok(points)
    }

    /// The error in a plane of values, if the case has `exact`. That too has its mean taken off where it floats.
    pub(super) fn errors(&self, z: usize, values: &[f64]) -> Option<Vec<f64>> {
        let Problem { equation, floating, exact, .. } = &self.problem;
        let ([line, rows, planes], exact) = (&equation.lines, exact.as_ref()?);
        let (mut errors, mut means) = (vec![0.0; values.len()], vec![0.0; line.unknowns()]);
        for (y, row) in errors.chunks_mut(line.points()).enumerate() {
            exact.row([y, z], row);
            means.fill(0.0);
            if let Some((y, z)) = rows.unknown_at(y).zip(planes.unknown_at(z)) {
                floating
                    .runs([y, z])
                    .into_iter()
                    .for_each(|(run, part)| means[run].fill(self.means[part][1]));
            }
            for (x, (error, value)) in row.iter_mut().zip(&values[y * line.points()..]).enumerate() {
                *error = value - (*error - line.unknown_at(x).map_or(0.0, |x| means[x]));
            }
        }
        Some(errors)
    }

    /// Reads every plane.
    pub fn statistics(&self) -> Result<Statistics, Error> {
        self.survey(|_, _, _| Ok(()))
    }

    /// The same, while `visit` sees each z with its values and errors.
    pub(super) fn survey<E: From<Error>>(
        &self,
        mut visit: impl FnMut(usize, &[f64], Option<&[f64]>) -> Result<(), E>,
    ) -> Result<Statistics, E> {
        let shares = |line: Line| (0..line.points()).map(|i| line.point_length(i) / line.length).collect();
        let [along_x, along_y, along_z]: [Vec<f64>; 3] = self.problem.equation.lines.map(shares);
        let mean_of = |plane: &[f64], term: &dyn Fn(&[f64]) -> f64| -> f64 {
            plane.chunks(along_x.len()).zip(&along_y).map(|(row, share)| share * term(row)).sum()
        };
        let (mut mean, mut min, mut max, mut error) = (0.0, f64::INFINITY, f64::NEG_INFINITY, None);
        for (z, share) in along_z.iter().enumerate() {
            let values = self.plane(z)?;
            let errors = self.errors(z, &values);
            mean +=
                share * mean_of(&values, &|row| row.iter().zip(&along_x).map(|(u, share)| share * u).sum());
            (min, max) =
                values.iter().fold((min, max), |(min, max), &value| (min.min(value), max.max(value)));
            if let Some(errors) = &errors {
                let [squares, largest] = error.get_or_insert([0.0; 2]);
                *squares += share
                    * mean_of(errors, &|row| row.iter().zip(&along_x).map(|(e, share)| share * e * e).sum());
                *largest = errors.iter().fold(*largest, |largest: f64, error| largest.max(error.abs()));
            }
            visit(z, &values, errors.as_deref())?;
        }
        Ok(Statistics {
            mean,
            min,
            max,
            error: error.map(|[squares, largest]| [f64::sqrt(squares), largest]),
        })
    }
}
