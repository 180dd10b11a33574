//! A line within one step: the dense output, and where it meets a surface.

use fieldsmith_kernel::map::{repeat, variable};
use fieldsmith_kernel::{Value, Vector3, constant, select, tangent};

use crate::field::vector;

/// Newton's method needs three or four from the chord's estimate.
const ROOT_ITERATIONS: i32 = 10;

/// y(t) = y₀ + t (c₀ + (1 − t) (c₁ + t (c₂ + (1 − t) (c₃ + …)))) for t from 0 to 1.
pub struct Curve {
    pub start: Vec<Value>,
    /// For each component, the c.
    pub coefficients: Vec<Vec<Value>>,
}

impl Curve {
    pub fn component(&self, component: usize, t: Value) -> Value {
        let terms = self.coefficients[component].iter().enumerate().rev();
        let nested = terms.fold(None, |inner: Option<Value>, (at, &coefficient)| {
            let factor = if at % 2 == 0 { 1.0 - t } else { t };
            Some(inner.map_or(coefficient, |inner| coefficient + factor * inner))
        });
        self.start[component] + t * nested.expect("a curve has coefficients")
    }

    /// Three components from `first` on.
    pub fn vector(&self, first: usize, t: Value) -> Vector3 {
        Vector3([0, 1, 2].map(|axis| self.component(first + axis, t)))
    }

    pub fn point(&self, t: Value) -> Vector3 {
        self.vector(0, t)
    }

    pub fn velocity(&self, t: Value) -> Vector3 {
        vector(&tangent(&[t], &[constant(1.0)], |t| self.point(t[0]).0.to_vec()).1)
    }

    /// A stretch of width w stays within w² times this of its chord.
    pub fn bend(&self) -> Value {
        let size = |at: usize| Vector3([0, 1, 2].map(|axis| self.coefficients[axis][at])).norm();
        0.25 * size(1) + 0.5 * (2..self.coefficients[0].len()).map(size).sum::<Value>()
    }

    /// Where `height`, which is negative at `low` and positive at `high`, is zero.
    pub fn meet(&self, height: impl Fn(Vector3) -> Value, low: Value, high: Value) -> Value {
        let (below, above) = (height(self.point(low)), height(self.point(high)));
        let estimate = low + (high - low) * (below / (below - above)).max(0.0).min(1.0);
        let (t, low, high) = (variable(estimate), variable(low), variable(high));
        repeat(0, ROOT_ITERATIONS, |_| {
            let now = t.get();
            let (value, slope) = tangent(&[now], &[constant(1.0)], |t| vec![height(self.point(t[0]))]);
            let is_below = value[0].lt(0.0);
            let (from, to) = (select(is_below, now, low.get()), select(is_below, high.get(), now));
            let next = now - value[0] / slope[0];
            t.set(select(next.ge(from) & next.le(to), next, 0.5 * (from + to)));
            low.set(from);
            high.set(to);
        });
        t.get()
    }
}
