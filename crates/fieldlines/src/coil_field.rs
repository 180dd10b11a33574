//! The field of some coils, set up once and read many times.

use fieldsmith_study::{CaseFile, Context, Diagnostic, Error};

use crate::engine::Engine;
use crate::field::{Extras, Field};
use crate::problem::{Problem, check};
use crate::session::{Session, direct_sum};
use crate::space::Point;

/// The field that a case's lines would follow, on a device.
pub struct CoilField(Field);

impl CoilField {
    /// The case need ask for nothing.
    pub fn new(case: &CaseFile, context: &Context) -> Result<Self, Error> {
        let (problem, engine) = (Problem::of_keys(case.parse()?, case, context)?, Engine::new(context));
        match problem.interpolant {
            Some(_) => Session::new(&engine, &problem).map(|session| Self(session.field)),
            None => direct_sum(&engine, &problem, problem.nodes()).map(Self),
        }
    }

    /// For each point, the extras that are asked for, or else B. They are NaN on a wire and outside a table.
    pub fn at(&self, points: &[Point], extras: Extras, context: &Context) -> Result<Vec<f64>, Error> {
        check::within_reach("points", points)?;
        if extras.potential && matches!(self.0, Field::Table(_)) {
            return Err(Diagnostic::error("an interpolated field has no vector potential").into());
        }
        let mut values = Vec::new();
        self.0.visit::<f64>(
            &Engine::new(context),
            "",
            points.len(),
            |index| points[index],
            extras,
            |_, reading| {
                let plain = (extras == Extras::default()).then_some(reading.b);
                let rows =
                    plain.into_iter().chain(reading.gradient.into_iter().flatten()).chain(reading.potential);
                values.extend(rows.flatten().map(|value| if reading.is_unsound { f64::NAN } else { value }));
            },
        )?;
        Ok(values)
    }
}
