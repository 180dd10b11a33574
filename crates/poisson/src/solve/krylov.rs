//! Flexible conjugate gradients in two passes over the grid an iteration.
//!
//! After the cycle has turned the residual r into a correction z, `project` forms the products of z and the last
//! direction p, and `advance` takes p ← z + β p, u ← u + α p and r ← b − A u. Only u and b are stored in full
//! precision, and the residual is never updated by recurrence, so every norm that is reported is the true one.
//!
//! A cycle that converges by itself needs neither p nor the products: `correct` takes u ← u + z, in one pass.

use fieldsmith_kernel::{
    Chain, ChainTracer, Field, Offset, Reduction, Routine, Sample, Table, Tracer, Type, Value, constant,
    select,
};

use super::{Cycle, Operator};

/// The fields and chains of the iteration. Each table is one row, whose entries are listed in order. All but
/// maxima are of values that were multiplied by the scale.
pub struct Krylov {
    pub solution: Field,
    pub right_hand_side: Field,
    /// What brings residuals into the range of f32.
    pub scale: Table,
    /// Forms the first residual, and forgets the direction.
    pub start: Chain,
    /// r·r, b·b, max |r| and max |b|.
    pub at_start: Table,
    /// The first iteration, and every later one.
    pub opening: Routine,
    pub iteration: Routine,
    /// The reciprocal of the cycle's multiple, if it is used without conjugate gradients.
    pub step: Table,
    /// r·r, and the fall in the energy of the error, which only conjugate gradients find.
    pub after_iteration: Table,
    pub weigh: Chain,
    /// D u · D u and u · D u, for the diagonal D: the residual and the energy that rounding u is relative to.
    pub weights: Table,
    pub survey: Chain,
    /// The largest |change| of the last iteration, and the least and greatest value of any unknown.
    pub surveyed: Table,
}

/// A quotient whose denominator is an energy. It is zero if there was no direction, or rounding has spoilt it.
pub fn ratio(numerator: Value, energy: Value) -> Value {
    select(energy.le(0.0), 0.0, numerator / energy)
}

/// A field that is read in another type.
#[derive(Clone, Copy)]
struct Converted(Field, Type);

impl Sample for Converted {
    fn at(self, offset: Offset) -> Value {
        self.0.at(offset).convert(self.1)
    }
}

fn sum_into(c: &mut ChainTracer, table: Table, terms: &[Value]) {
    terms.iter().enumerate().for_each(|(column, &term)| c.reduce(table, column, Reduction::Sum, term));
}

impl Krylov {
    pub fn trace(t: &mut Tracer, operator: &impl Operator, cycle: &impl Cycle) -> Self {
        let (real, narrow) = (t.real(), cycle.number_type());
        let (solution, right_hand_side) = (t.field("solution"), t.field("right_hand_side"));
        let direction = cycle.multiple().is_none().then(|| t.field_of("direction", narrow.element()));
        let [scale, step, at_start, products, after_iteration, weights, surveyed] = [
            ("scale", 1),
            ("step", 1),
            ("at_start", 4),
            ("products", 5),
            ("after_iteration", 2),
            ("weights", 2),
            ("surveyed", 3),
        ]
        .map(|(name, columns)| t.table(name, 1, columns));
        let [r, z] = [cycle.residual(), cycle.correction()].map(|field| Converted(field, real));
        let true_residual = || right_hand_side.here() - operator.apply(solution);
        let store_residual = |c: &mut ChainTracer| {
            let scaled = scale.at(0, 0) * true_residual();
            c.update(cycle.residual(), scaled.convert(narrow));
            scaled
        };

        let start = t.chain("start", |c| {
            let (residual, source) = (store_residual(c), scale.at(0, 0) * right_hand_side.here());
            direction.into_iter().for_each(|direction| c.update(direction, constant(0.0).convert(narrow)));
            sum_into(c, at_start, &[residual * residual, source * source]);
            c.reduce(at_start, 2, Reduction::Max, true_residual().abs());
            c.reduce(at_start, 3, Reduction::Max, right_hand_side.here().abs());
        });
        // β, the work along the new direction, and α. p·r would be zero but for rounding. With it, no step can raise
        // the energy of the error.
        let coefficients = || {
            let [zr, pr, zaz, paz, pap] = [0, 1, 2, 3, 4].map(|column| products.at(0, column));
            let beta = -ratio(paz, pap);
            let work = zr + beta * pr;
            [beta, work, ratio(work, zaz + beta * paz)]
        };
        let change = || match direction {
            Some(direction) => coefficients()[2] / scale.at(0, 0) * Converted(direction, real).here(),
            None => step.at(0, 0) / scale.at(0, 0) * z.here(),
        };
        let updates = if let Some(direction) = direction {
            let p = Converted(direction, real);
            let project = t.chain("project", |c| {
                let (az, ap, r, z, p) = (operator.apply(z), operator.apply(p), r.here(), z.here(), p.here());
                sum_into(c, products, &[z * r, p * r, z * az, p * az, p * ap]);
            });
            let advance = t.chain("advance", |c| {
                let [beta, work, alpha] = coefficients();
                c.update(direction, (z.here() + beta * p.here()).convert(narrow));
                c.update(solution, solution.here() + change());
                let residual = store_residual(c);
                sum_into(c, after_iteration, &[residual * residual]);
                c.reduce(after_iteration, 1, Reduction::Max, alpha * work);
            });
            vec![project, advance]
        } else {
            vec![t.chain("correct", |c| {
                c.update(solution, solution.here() + change());
                let residual = store_residual(c);
                sum_into(c, after_iteration, &[residual * residual]);
            })]
        };
        let weigh = t.chain("weigh", |c| {
            let u = scale.at(0, 0) * solution.here();
            let flow = operator.diagonal() * u;
            sum_into(c, weights, &[flow * flow, flow * u]);
        });
        let survey = t.chain("survey", |c| {
            let is_unknown = operator.diagonal().gt(0.0);
            c.reduce(surveyed, 0, Reduction::Max, change().abs());
            c.reduce(surveyed, 1, Reduction::Min, select(is_unknown, solution.here(), f64::INFINITY));
            c.reduce(surveyed, 2, Reduction::Max, select(is_unknown, solution.here(), f64::NEG_INFINITY));
        });
        let iteration = t.routine("iteration", &[cycle.chains(), &updates].concat());
        let opening =
            cycle.opening().map_or(iteration, |chains| t.routine("opening", &[chains, &updates].concat()));
        Self {
            solution,
            right_hand_side,
            scale,
            start,
            at_start,
            opening,
            iteration,
            step,
            after_iteration,
            weigh,
            weights,
            survey,
            surveyed,
        }
    }
}
