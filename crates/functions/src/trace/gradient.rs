//! Derivatives of users' functions.

use fieldsmith_kernel::Value as Ir;

use super::control::Measure;
use super::{Operand, Term, Value, with};
use crate::error::Result;
use crate::number::{Kind, Number};

/// The derivatives of a function by each of its inputs.
///
/// By a complex input, a complex result has its analytic derivative, and a real one ∂/∂re + i ∂/∂im.
pub fn gradient(inputs: &[Operand], function: Measure) -> Result<Vec<Value>> {
    let inputs: Vec<Term> = with(|trace| {
        Ok(trace.terms(inputs)?.into_iter().map(|term| term.promoted(Kind::Real, trace.precision)).collect())
    })?;
    let parts: Vec<Ir> = inputs.iter().flat_map(|term| term.parts()).collect();
    let mut outcome = Err(super::escaped());
    // Forwards, because in reverse the NaN of a branch that is not taken would spread.
    let (_, slopes) = fieldsmith_kernel::jacobian(&parts, |varied| {
        outcome = evaluate(&inputs, varied, function);
        outcome.iter().flat_map(|result| result.parts()).collect()
    });
    let (result, mut slopes) = (outcome?, slopes.into_iter());
    let by_input = |input: &Term| {
        let by_parts: Vec<Vec<Ir>> = slopes.by_ref().take(input.parts().len()).collect();
        match result.kind() {
            Kind::Complex => Term::of_parts(Kind::Complex, &by_parts[0]),
            _ => Term::of_parts(input.kind(), &by_parts.concat()),
        }
    };
    with(|trace| trace.add_terms(inputs.iter().map(by_input)))
}

fn evaluate(inputs: &[Term], varied: &[Ir], function: Measure) -> Result<Term> {
    let mut parts = varied.iter().copied();
    let vary = |input: &Term| {
        Term::of_parts(input.kind(), &parts.by_ref().take(input.parts().len()).collect::<Vec<_>>())
    };
    let values = with(|trace| {
        let first = trace.entries.len();
        let values = trace.add_terms(inputs.iter().map(vary))?;
        trace.gradients.push((first, varied.to_vec()));
        Ok(values)
    })?;
    let result = function(&values);
    with(|trace| {
        trace.gradients.pop();
        Ok(trace.term(result?)?.promoted(Kind::Real, trace.precision))
    })
}

/// The derivative of a term by a real input, of the term's kind.
pub(super) fn slope(term: Term, input: Ir) -> Term {
    match term {
        Term::Real(value) => Term::Real(value.derivative(input)),
        Term::Complex(value) => Term::Complex(value.map(|part| part.derivative(input))),
        _ => Term::constant(Number::Whole(0)),
    }
}
