//! The course of a solve, as a table and as a picture.

use fieldsmith_formats::plot::{Axis, LinePlot};
use fieldsmith_formats::write_csv;
use fieldsmith_study::{Error, Results};

/// Writes the residual after each iteration.
pub fn save(file: &str, history: &[f64], results: &mut Results) -> Result<(), Error> {
    results.write(file, |out| write_csv(out, &[("iteration", &iterations(history)), ("residual", history)]))
}

/// Draws named histories, and the residual that they were to reach if there is one.
pub fn draw(
    histories: &[(String, &[f64])],
    tolerance: Option<f64>,
    results: &mut Results,
) -> Result<(), Error> {
    let residual = Axis::plain("Relative residual", "").logarithmic();
    let mut plot = LinePlot::new("Convergence", Axis::whole("Iteration"), residual);
    for (name, history) in histories {
        plot = plot.line(name, &iterations(history), history);
    }
    if let Some(tolerance) = tolerance {
        let longest = histories.iter().map(|(_, history)| history.len()).fold(2, usize::max);
        plot = plot.dashed("tolerance", &[0.0, (longest - 1) as f64], &[tolerance; 2]);
    }
    results.figure("residuals.png", "The norm of the residual over that of the right-hand side.", plot.png())
}

fn iterations(history: &[f64]) -> Vec<f64> {
    (0..history.len()).map(|iteration| iteration as f64).collect()
}
