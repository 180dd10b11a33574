//! Compiles a kernel, as a map.

use fieldsmith_device::{Passes, Slot, Template};
use fieldsmith_kernel::Value as Ir;
use fieldsmith_kernel::map::{self, Map, Order, Variable, argument, item, leave, variable};

use super::compiled::{Compiled, Need, Output};
use super::signature::{Role, Signature};
use super::{Argument, Body, Function, Settings};
use crate::array::Arrangement;
use crate::error::{ErrorKind, Result};
use crate::trace::{Entry, Lessons, Place, Table, Term, Trace};

/// Where there are totals, an item joins so many entries. They lie far apart, so that neighbouring items read neighbours.
const FAN: usize = 32;

/// The compiled function, or none if the trace had lessons.
pub(super) fn compile(
    function: &Function,
    signature: &Signature,
    (arguments, settings): (&[Argument], &Settings),
    lessons: &mut Lessons,
    body: Body,
) -> Result<Option<Compiled>> {
    let (entries, has_totals) =
        (signature.entries(), lessons.results.iter().any(|(_, total)| total.is_some()));
    let items = if has_totals { entries.div_ceil(FAN) } else { entries };
    let mut tracer =
        Tracer { function, signature, arguments, lessons, items, inputs: Vec::new(), outputs: Vec::new() };
    let mut outcome = None;
    let map = Map::trace(&function.name, signature.precision, || {
        outcome = Some(if has_totals { tracer.with_totals(body) } else { tracer.entry(item(), &[], body) });
    });
    let Tracer { inputs, outputs, .. } = tracer;
    let Some(trace) = outcome.transpose()? else { return Ok(None) };
    // Only totals need to be known beforehand.
    let is_settled = trace.lessons.loops == lessons.loops
        && (trace.lessons.results == lessons.results
            || !has_totals && outputs.iter().all(|output| output.total.is_none()));
    if !is_settled {
        *lessons = trace.lessons;
        return Ok(None);
    }
    let (map, mut passes) = (map?, Vec::new());
    if items > 0 {
        let build = || Ok(Template::of_map(signature.device.engine(), &map, items)?);
        let template = signature.device.prepare(settings.is_interrupted, build)?;
        passes.push(Passes { template, steps: 1, count: 1 });
    }
    Compiled::new(signature, (arguments, trace.assumed), inputs, outputs, passes).map(Some)
}

struct Tracer<'a> {
    function: &'a Function,
    signature: &'a Signature,
    arguments: &'a [Argument<'a>],
    lessons: &'a Lessons,
    items: usize,
    inputs: Vec<Need>,
    outputs: Vec<Output>,
}

impl Tracer<'_> {
    fn with_totals(&mut self, body: Body) -> Result<Trace> {
        let zero = |&(kind, _): &(_, _)| {
            Term::zero(kind, self.signature.precision).parts().into_iter().map(variable).collect()
        };
        let totals: Vec<Vec<Variable>> = self.lessons.results.iter().map(zero).collect();
        let mut outcome = Err(ErrorKind::Value.because("the loop was not traced"));
        map::repeat(0, FAN as i32, |turn| {
            let row = item() + turn * argument(self.items);
            leave(row.ge(argument(self.signature.entries())));
            outcome = self.entry(row, &totals, body);
        });
        let (trace, mut slot) = (outcome?, self.inputs.iter().map(|need| need.format.planes()).sum());
        for (Output { need, total, .. }, variables) in
            self.outputs.iter().zip(&totals).filter(|_| trace.lessons == *self.lessons)
        {
            for (array, variable) in
                arrays("total", need, slot).iter().zip(variables).filter(|_| total.is_some())
            {
                array.store(item(), 0, variable.get());
            }
            slot += need.format.planes();
        }
        Ok(trace)
    }

    /// Traces the function at one entry: stores its results, and joins its totals with those so far.
    fn entry(&mut self, row: Ir, totals: &[Vec<Variable>], body: Body) -> Result<Trace> {
        let Signature { precision, shape, inputs, .. } = self.signature;
        let (mut trace, mut values) =
            (Trace::new(*precision, shape, Place::Item(row), self.lessons), Vec::new());
        for (place, ((kind, role), parameter)) in inputs.iter().zip(&self.function.parameters).enumerate() {
            let own_shape = match role {
                Role::Single => &[][..],
                Role::Entries => shape,
                Role::Table(shape) => shape,
            };
            let need =
                Need { format: self.signature.format(*kind), arrangement: Arrangement::flat(own_shape) };
            let parts = self.next_arrays(&parameter.name, &need);
            let read = move |row: Ir| parts.iter().map(|part| part.at(row, 0)).collect::<Vec<_>>();
            let entry = match role {
                Role::Single => Entry::Term(
                    Term::of_parts(*kind, &read(fieldsmith_kernel::constant(0))),
                    self.arguments[place].known(place),
                ),
                Role::Entries => Entry::Term(Term::of_parts(*kind, &read(row)), None),
                Role::Table(shape) => {
                    trace.tables.push(Table { kind: *kind, shape: shape.clone(), read: Box::new(read) });
                    Entry::Table(trace.tables.len() - 1)
                }
            };
            values.push(trace.add(entry)?);
            self.inputs.push(need);
        }
        let (mut trace, results) = trace.record(|| body(&values))?;
        for (number, term) in trace.learn_results(&results)?.into_iter().enumerate() {
            let total = trace.lessons.results[number].1;
            let shape = match total {
                Some(_) if self.items == 1 => vec![],
                Some(_) => vec![self.items],
                None => shape.clone(),
            };
            let need =
                Need { format: self.signature.format(term.kind()), arrangement: Arrangement::flat(&shape) };
            let parts = self.next_arrays("result", &need);
            self.outputs.push(Output { need, total, feeds: None });
            let Some(reduction) = total else {
                parts.iter().zip(term.parts()).for_each(|(array, part)| array.store(row, 0, part));
                continue;
            };
            if let Some(variables) =
                totals.get(number).filter(|_| self.lessons.results[number].0 == term.kind())
            {
                let before: Vec<_> = variables.iter().map(|variable| variable.get()).collect();
                let joined = Term::of_parts(term.kind(), &before).join(reduction, term, &trace)?;
                let after = Term::select(row.equals(item()), term, joined, *precision);
                variables.iter().zip(after.parts()).for_each(|(variable, part)| variable.set(part));
            }
        }
        Ok(trace)
    }

    /// Those of the next input or output.
    fn next_arrays(&self, name: &str, need: &Need) -> Vec<map::Array> {
        let earlier = self.inputs.iter().chain(self.outputs.iter().map(|output| &output.need));
        arrays(name, need, earlier.map(|need| need.format.planes()).sum())
    }
}

/// An array for each part, from some slot on.
fn arrays(name: &str, Need { format, arrangement }: &Need, slot: usize) -> Vec<map::Array> {
    let shape = [arrangement.shape.iter().product(), 1];
    let part = |part| {
        map::Array::new(name, format.part(), shape, Order::Rows, Slot(slot + part * format.words_of_a_part()))
    };
    (0..format.parts()).map(part).collect()
}
