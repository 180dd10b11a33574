//! Loops, sums and totals.
//!
//! A kernel's loops are loops on the device. Stencils are scheduled without any, and derivatives pass through
//! none, so there they are unrolled.

use fieldsmith_kernel::map::{self, Variable, leave, variable};
use fieldsmith_kernel::{Reduction, Value as Ir};

use super::operations::operate;
use super::{Entry, Operand, Place, Term, Trace, Value, apply, with};
use crate::error::{ErrorKind, Result};
use crate::number::{Kind, Number};

/// The most turns of a loop that is unrolled.
const MOST_UNROLLED: i64 = 4096;
/// A sum adds so many terms in order, and then those chunks in pairs.
const CHUNK: i32 = 32;

/// The body of a loop: from its turn and its state to the next state.
type Turn<'a> = &'a mut dyn FnMut(Value, &[Value]) -> Result<Vec<Operand>>;
/// One value of several.
pub(super) type Measure<'a> = &'a mut dyn FnMut(&[Value]) -> Result<Operand>;

/// Replaces a state by `body(turn, state)` some times, or until `until(state)` holds before a turn.
pub fn repeat_until(
    count: Operand,
    initial: &[Operand],
    body: Turn,
    mut until: Option<Measure>,
) -> Result<Vec<Value>> {
    let mut turn = |counter: Value, state: &[Value]| {
        let next = body(counter, state)?;
        if next.len() == state.len() {
            return Ok(next);
        }
        Err(ErrorKind::Value.because(format!(
            "a loop carries {} value(s), but its body returns {}",
            state.len(),
            next.len()
        )))
    };
    if let Some(count) = with(|trace| trace.unrolled(count, !trace.gradients.is_empty()))? {
        let mut state = traced(initial)?;
        for counter in 0..count {
            let is_done = until.as_mut().map(|until| until(&state)).transpose()?;
            let next = turn(whole(counter)?, &state)?;
            state = match is_done {
                None => traced(&next)?,
                Some(is_done) => {
                    let keep = |(&old, new): (&Value, Operand)| apply("where", &[is_done, old.into(), new]);
                    state.iter().zip(next).map(keep).collect::<Result<_>>()?
                }
            };
        }
        return Ok(state);
    }

    let (count, carried) =
        with(|trace| Ok((trace.count(count)?, Carried::new(trace, trace.terms(initial)?))))?;
    let mut outcome = Ok(());
    map::repeat(0, count, |counter| {
        outcome = (|| {
            let state = with(|trace| trace.add_terms(carried.terms()))?;
            if let Some(until) = until {
                let is_done = until(&state)?;
                leave(with(|trace| trace.term(is_done))?.truth());
            }
            let next = turn(with(|trace| trace.add_term(Term::narrow(counter)))?, &state)?;
            with(|trace| trace.terms(&next).map(|next| carried.set(trace, next)))
        })();
    });
    outcome?;
    with(|trace| trace.add_terms(carried.settled(trace).unwrap_or_else(|| carried.terms())))
}

/// The sums of some terms over the integers from 0 up to but without `count`.
pub fn sum_over(count: Operand, terms: &mut dyn FnMut(Value) -> Result<Vec<Operand>>) -> Result<Vec<Value>> {
    // Only first derivatives pass through a sum on the device.
    if let Some(count) = with(|trace| trace.unrolled(count, trace.gradients.len() > 1))? {
        let (first, is_used) = (terms(whole(0)?)?, Operand::Plain(Number::Truth(count > 0)));
        let start = |term| apply("where", &[is_used, term, Operand::Plain(Number::Whole(0))]);
        let mut sums: Vec<Value> = first.into_iter().map(start).collect::<Result<_>>()?;
        for counter in 1..count {
            for (sum, term) in sums.iter_mut().zip(terms(whole(counter)?)?) {
                *sum = apply("add", &[(*sum).into(), term])?;
            }
        }
        return Ok(sums);
    }

    let (count, inputs) = with(|trace| {
        Ok((
            trace.count(count)?,
            trace.gradients.first().map(|gradient| gradient.1.clone()).unwrap_or_default(),
        ))
    })?;
    let mut outcome = Err(super::escaped());
    let chunks = count.quotient(CHUNK) + count.remainder(CHUNK).min(1);
    let parts = map::sum(chunks, |chunk| {
        let first = chunk * CHUNK;
        outcome = sum_chunk(first, first + (count - first).min(CHUNK), &inputs, terms);
        outcome.iter().flat_map(Carried::terms).flat_map(Term::parts).collect()
    });
    let (carried, mut parts) = (outcome?, parts.into_iter());
    with(|trace| {
        let next = |(kind, variables): &(Kind, Vec<Variable>)| {
            Term::of_parts(*kind, &parts.by_ref().take(variables.len()).collect::<Vec<_>>())
        };
        let sums = carried.settled(trace).unwrap_or_else(|| carried.values.iter().map(next).collect());
        trace.add_terms(sums.chunks(1 + inputs.len()).map(|sums| with_slopes(sums[0], &inputs, &sums[1..])))
    })
}

/// Adds up each term, followed by its derivative by each input.
fn sum_chunk(
    start: Ir,
    end: Ir,
    inputs: &[Ir],
    terms: &mut dyn FnMut(Value) -> Result<Vec<Operand>>,
) -> Result<Carried> {
    let carried = with(|trace| {
        let kinds = trace.lessons.loops.get(trace.loops).cloned().unwrap_or_default();
        Ok(Carried::new(trace, kinds.into_iter().map(|kind| Term::zero(kind, trace.precision)).collect()))
    })?;
    let mut outcome = Ok(());
    map::repeat(start, end, |counter| {
        outcome = with(|trace| trace.add_term(Term::narrow(counter))).and_then(terms).and_then(|terms| {
            with(|trace| {
                let (mut before, mut after) = (carried.terms().into_iter(), Vec::new());
                for term in trace.terms(&terms)? {
                    let slope = |&input| super::gradient::slope(term, input);
                    for addend in [term].into_iter().chain(inputs.iter().map(slope)) {
                        let sum = before.next().unwrap_or(Term::constant(Number::Whole(0)));
                        after.push(operate("add", &[sum, addend], trace.precision)?);
                    }
                }
                carried.set(trace, after);
                Ok(())
            })
        });
    });
    outcome.map(|()| carried)
}

fn with_slopes(sum: Term, inputs: &[Ir], slopes: &[Term]) -> Term {
    if sum.kind() < Kind::Real || inputs.is_empty() {
        return sum;
    }
    let part = |(part, value): (usize, Ir)| {
        value.with_slopes(
            &inputs
                .iter()
                .zip(slopes)
                .map(|(&input, slope)| (input, slope.parts()[part]))
                .collect::<Vec<_>>(),
        )
    };
    Term::of_parts(sum.kind(), &sum.parts().into_iter().enumerate().map(part).collect::<Vec<_>>())
}

/// The sum, least or greatest of a term over all entries. It can only be returned.
pub fn total(reduction: Reduction, operand: Operand) -> Result<Value> {
    with(|trace| {
        let term = trace.term(operand)?;
        let kind = term.join(reduction, term, trace)?.kind();
        trace.add(Entry::Total(reduction, term.promoted(kind, trace.precision)))
    })
}

impl Term {
    pub fn join(self, reduction: Reduction, other: Self, trace: &Trace) -> Result<Self> {
        let name = match reduction {
            Reduction::Sum => "add",
            Reduction::Min => "minimum",
            Reduction::Max => "maximum",
        };
        operate(name, &[self, other], trace.precision)
    }
}

/// The variables of a loop. They are declared before its body shows what it leaves in them, which is thus a lesson.
struct Carried {
    number: usize,
    values: Vec<(Kind, Vec<Variable>)>,
}

impl Carried {
    fn new(trace: &mut Trace, initial: Vec<Term>) -> Self {
        let number = trace.loops;
        trace.loops += 1;
        trace.lessons.loops.resize(trace.loops.max(trace.lessons.loops.len()), Vec::new());
        let declare = |(place, term): (usize, Term)| {
            let learnt = trace.lessons.loops[number].get(place);
            let term = term.promoted(learnt.copied().unwrap_or(Kind::Truth), trace.precision);
            (term.kind(), term.parts().into_iter().map(variable).collect())
        };
        Self { number, values: initial.into_iter().enumerate().map(declare).collect() }
    }

    fn kinds(&self) -> Vec<Kind> {
        self.values.iter().map(|(kind, _)| *kind).collect()
    }

    fn terms(&self) -> Vec<Term> {
        let parts =
            |variables: &[Variable]| variables.iter().map(|variable| variable.get()).collect::<Vec<_>>();
        self.values.iter().map(|(kind, variables)| Term::of_parts(*kind, &parts(variables))).collect()
    }

    fn set(&self, trace: &mut Trace, terms: Vec<Term>) {
        let (declared, lesson) = (self.kinds(), &mut trace.lessons.loops[self.number]);
        let needed = |(place, term): (usize, &Term)| {
            term.kind().max(declared.get(place).copied().unwrap_or(Kind::Truth))
        };
        let needed: Vec<Kind> = terms.iter().enumerate().map(needed).collect();
        if needed != declared {
            *lesson = needed;
            return;
        }
        for ((kind, variables), term) in self.values.iter().zip(terms) {
            let parts = term.promoted(*kind, trace.precision).parts();
            variables.iter().zip(parts).for_each(|(variable, part)| variable.set(part));
        }
    }

    /// Stand-ins of the right kinds, if the variables have turned out wrong. The trace is then only for its lessons.
    fn settled(&self, trace: &Trace) -> Option<Vec<Term>> {
        let (lesson, declared) = (&trace.lessons.loops[self.number], self.kinds());
        let is_short =
            lesson.len() > declared.len() || lesson.iter().zip(declared).any(|(needed, has)| *needed > has);
        is_short.then(|| lesson.iter().map(|&kind| Term::zero(kind, trace.precision)).collect())
    }
}

impl Trace {
    /// The turns of a loop, if it is to be unrolled.
    fn unrolled(&mut self, count: Operand, is_differentiated: bool) -> Result<Option<i64>> {
        if matches!(self.place, Place::Item(_)) && !is_differentiated {
            return Ok(None);
        }
        match self.known(count)? {
            Some(count @ ..=MOST_UNROLLED) => Ok(Some(count)),
            _ => Err(ErrorKind::Value.because(format!(
                "in a stencil or under a gradient, a loop is unrolled, so its count must be a plain integer \
                 of at most {MOST_UNROLLED}"
            ))),
        }
    }

    fn count(&self, count: Operand) -> Result<Ir> {
        match (self.entry(count)?, self.term(count)?.counter()) {
            (Entry::Term(_, Some(known)), _) if known.value > i32::MAX.into() => {
                Err(ErrorKind::Value.because(format!("a loop has at most {} turns", i32::MAX)))
            }
            (_, Some(count)) => Ok(count.max(0)),
            _ => Err(ErrorKind::Type.because("the count of a loop must be an integer")),
        }
    }
}

fn whole(number: i64) -> Result<Value> {
    with(|trace| trace.add(trace.entry(Operand::Plain(Number::Whole(number)))?))
}

fn traced(operands: &[Operand]) -> Result<Vec<Value>> {
    with(|trace| trace.add_terms(trace.terms(operands)?))
}
