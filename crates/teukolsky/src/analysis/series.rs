//! Means and integrals of evenly spaced samples.

use super::Number;

/// Integrals use the polynomial through this many samples.
const STENCIL: usize = 8;

/// The weight exp(−1 / (u (1 − u))) over a span. It vanishes with all its derivatives at both ends, so the mean
/// of an oscillation falls faster than any power of the number of its cycles.
pub struct Window(Vec<f64>);

impl Window {
    pub fn new(samples: usize) -> Self {
        let places = (0..samples).map(|sample| (sample as f64 + 0.5) / samples as f64);
        let weights: Vec<f64> = places.map(|u| (-1.0 / (u * (1.0 - u))).exp()).collect();
        let total: f64 = weights.iter().sum();
        Self(weights.into_iter().map(|weight| weight / total).collect())
    }

    pub fn mean<T>(&self, values: impl IntoIterator<Item = T>) -> T
    where
        T: std::ops::Mul<f64, Output = T> + std::iter::Sum,
    {
        values.into_iter().zip(&self.0).map(|(value, &weight)| value * weight).sum()
    }
}

/// The integral from the first sample to each.
pub fn integral(values: &[Number], interval: f64) -> Vec<Number> {
    let points = STENCIL.min(values.len());
    let weights: Vec<Vec<f64>> = (1..points).map(|end| interval_weights(points, end - 1)).collect();
    let mut total = Number::default();
    let running = (1..values.len()).map(|end| {
        let first = end.saturating_sub(STENCIL / 2).min(values.len() - points);
        let terms = values[first..].iter().zip(&weights[end - 1 - first]);
        total += terms.map(|(value, weight)| value * weight).sum::<Number>() * interval;
        total
    });
    values.first().map(|_| Number::default()).into_iter().chain(running).collect()
}

/// The integral from `start` to `start + 1` of each Lagrange polynomial on the nodes 0, 1 … `points` − 1.
fn interval_weights(points: usize, start: usize) -> Vec<f64> {
    let weight = |node: usize| {
        let mut powers = vec![1.0];
        for other in (0..points).filter(|&other| other != node) {
            let (root, scale) = (other as f64 - start as f64, node as f64 - other as f64);
            let raised = std::iter::once(&0.0).chain(&powers).zip(powers.iter().chain(&[0.0]));
            powers = raised.map(|(lower, same)| (lower - root * same) / scale).collect();
        }
        powers.iter().zip(1..).map(|(coefficient, power)| coefficient / f64::from(power)).sum()
    };
    (0..points).map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polynomials_up_to_the_seventh_degree_integrate_exactly() {
        for (samples, degree) in [(2, 1), (5, 4), (20, 7)] {
            let times = || (0..samples).map(|sample| 0.1 * f64::from(sample));
            let values: Vec<Number> = times().map(|time| time.powi(degree).into()).collect();
            for (found, time) in integral(&values, 0.1).iter().zip(times()) {
                assert!((found.re - time.powi(degree + 1) / f64::from(degree + 1)).abs() < 1e-13);
            }
        }
    }
}
