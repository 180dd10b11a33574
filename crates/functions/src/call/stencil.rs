//! Compiles a stencil, as a chain.

use fieldsmith_device::{EngineOptions, Machine, Passes, Storage};
use fieldsmith_kernel::{
    Chain, ChainTracer, Field, Grid, Program, Reduction, Region, Tracer, Type, Value as Ir, constant, select,
};

use super::compiled::{Compiled, Need, Output};
use super::signature::{Role, Signature};
use super::{Argument, Body, Function, Settings};
use crate::array::Arrangement;
use crate::error::{ErrorKind, Result};
use crate::number::Format;
use crate::trace::{Boundary, Cells, Entry, Lessons, Place, Source, Table, Term, Trace};

/// Where a chain finds an argument, or leaves a result.
struct Home {
    format: Format,
    /// One for each part. Without them it is in tables.
    fields: Vec<Field>,
    /// One for each plane.
    tables: Vec<fieldsmith_kernel::Table>,
    shape: Vec<usize>,
}

/// The compiled function, or none if the trace had lessons.
pub(super) fn compile(
    function: &Function,
    signature: &Signature,
    (arguments, settings): (&[Argument], &Settings),
    lessons: &mut Lessons,
    body: Body,
) -> Result<Option<Compiled>> {
    let stencil = Stencil { function, signature, arguments, lessons };
    let mut outcome = None;
    let traced = Program::trace(stencil.grid(), signature.precision, |tracer| {
        let (inputs, outputs) = stencil.declare(tracer);
        let (grid, rim) = (tracer.grid(), stencil.rim(tracer));
        let chain = tracer.chain(&function.name, |chain| {
            outcome = Some(stencil.trace(chain, grid, rim, &inputs, &outputs, body))
        });
        (chain, inputs, outputs)
    });
    let (outcome, (program, (chain, inputs, outputs))) = match outcome.transpose()? {
        Some(trace) if trace.lessons != *lessons => {
            *lessons = trace.lessons;
            return Ok(None);
        }
        outcome => (outcome, traced?),
    };
    let homes = || inputs.iter().map(|home| (home, true)).chain(outputs.iter().map(|home| (home, false)));
    let mut parts: Vec<Storage> = homes().flat_map(|(home, is_input)| home.parts(is_input)).collect();
    parts.push(Storage::Counter);
    let (field, passes) = if signature.entries() == 0 {
        (Arrangement::flat(&signature.shape), Vec::new())
    } else {
        let build = || passes(signature, program.clone(), chain, outputs[0].fields[0], &parts);
        signature.device.prepare(settings.is_interrupted, build)?
    };
    let need = |home: &Home| Need {
        format: home.format,
        arrangement: if home.fields.is_empty() { Arrangement::table(&home.shape) } else { field.clone() },
    };
    let output = |(home, (total, feeds))| Output { need: need(home), total, feeds };
    let outputs = outputs.iter().zip(stencil.fates()).map(output).collect();
    let assumed = outcome.map_or(0, |trace| trace.assumed);
    Compiled::new(signature, (arguments, assumed), inputs.iter().map(need).collect(), outputs, passes)
        .map(Some)
}

/// The arrangement of the fields, and the passes over them.
fn passes(
    signature: &Signature,
    program: Program,
    chain: Chain,
    field: Field,
    parts: &[Storage],
) -> Result<(std::sync::Arc<Arrangement>, Vec<Passes>)> {
    let machine = Machine::new(signature.device.engine(), program, &EngineOptions::default())?;
    let arrangement = Arrangement::field(machine.layout(field));
    match signature.steps.unwrap_or(1) {
        0 => Ok((arrangement, Vec::new())),
        steps => Ok((arrangement, machine.into_passes(chain, steps, parts)?)),
    }
}

struct Stencil<'a> {
    function: &'a Function,
    signature: &'a Signature,
    arguments: &'a [Argument<'a>],
    lessons: &'a Lessons,
}

impl Stencil<'_> {
    /// Empty arrays are traced on a grid of one cell along that axis, for the types of the results.
    fn grid(&self) -> Grid {
        let extents: Vec<usize> = self.signature.shape.iter().rev().map(|&length| length.max(1)).collect();
        let periodic = self
            .signature
            .boundary
            .iter()
            .enumerate()
            .filter(|(_, boundary)| **boundary == Boundary::Periodic);
        periodic.fold(Grid::new(&extents), |grid, (axis, _)| grid.periodic(Cells::axis(&grid, axis)))
    }

    /// For each result, how it is joined, and the argument that it is fed to.
    fn fates(&self) -> Vec<(Option<Reduction>, Option<usize>)> {
        let mut fed =
            (0..self.signature.feeds.unwrap_or(usize::MAX)).take_while(|_| self.signature.steps.is_some());
        self.lessons
            .results
            .iter()
            .map(|&(_, total)| (total, if total.is_none() { fed.next() } else { None }))
            .collect()
    }

    fn declare(&self, tracer: &mut Tracer) -> (Vec<Home>, Vec<Home>) {
        let (signature, fates) = (self.signature, self.fates());
        let mut inputs = Vec::new();
        for (place, ((kind, role), parameter)) in
            signature.inputs.iter().zip(&self.function.parameters).enumerate()
        {
            let fed = fates
                .iter()
                .position(|&(_, feeds)| feeds == Some(place))
                .map(|result| self.lessons.results[result].0);
            let format = signature.format(fed.map_or(*kind, |fed| fed.max(*kind)));
            inputs.push(match role {
                Role::Table(shape) => Home::in_tables(tracer, &parameter.name, format, shape),
                Role::Single => Home::in_tables(tracer, &parameter.name, format, &[]),
                Role::Entries => Home::in_fields(tracer, &parameter.name, format),
            });
        }
        let output =
            |(&(kind, _), (_, feeds)): (_, (_, Option<usize>))| match feeds.map(|place| &inputs[place]) {
                Some(Home { format, fields, .. }) => {
                    Home { format: *format, fields: fields.clone(), tables: Vec::new(), shape: Vec::new() }
                }
                None => Home::in_fields(tracer, "result", signature.format(kind)),
            };
        let outputs = self.lessons.results.iter().zip(fates).map(output).collect();
        (inputs, outputs)
    }

    fn rim(&self, tracer: &mut Tracer) -> Option<Region> {
        let (grid, mut slabs) = (tracer.grid(), Vec::new());
        for (axis, &reach) in self.lessons.reach.iter().enumerate().filter(|(_, reach)| **reach > 0) {
            let axis = Cells::axis(&grid, axis);
            let length = grid.extents()[axis.index()];
            slabs.extend([grid.slab(axis, 0..reach), grid.slab(axis, length - reach..length)]);
        }
        (!slabs.is_empty()).then(|| tracer.boxes(&slabs))
    }

    fn trace(
        &self,
        chain: &mut ChainTracer,
        grid: Grid,
        rim: Option<Region>,
        inputs: &[Home],
        outputs: &[Home],
        body: Body,
    ) -> Result<Trace> {
        let Signature { precision, shape, boundary, .. } = self.signature;
        let cells = Cells { tracer: chain.clone(), grid, boundary: boundary.clone(), rim, inner_step: None };
        let (mut trace, mut values) =
            (Trace::new(*precision, shape, Place::Cells(cells), self.lessons), Vec::new());
        for (place, home) in inputs.iter().enumerate() {
            let (kind, read) = (home.format.kind, home.reader());
            values.push(if !home.fields.is_empty() {
                trace.add_field(kind, home.fields.iter().copied().map(Source::Field).collect())
            } else if home.shape.is_empty() {
                trace.add(Entry::Term(
                    Term::of_parts(kind, &read(constant(0))),
                    self.arguments[place].known(place),
                ))
            } else {
                trace.tables.push(Table { kind, shape: home.shape.clone(), read: Box::new(read) });
                trace.add(Entry::Table(trace.tables.len() - 1))
            }?);
        }
        let (mut trace, results) = trace.record(|| body(&values))?;
        let terms = trace.learn_results(&results)?;
        self.check_feeding(&trace.lessons)?;
        for (home, term) in outputs.iter().zip(terms).filter(|_| trace.lessons == *self.lessons) {
            let parts = term.promoted(home.format.kind, *precision).parts();
            home.fields.iter().zip(parts).for_each(|(&field, part)| chain.update(field, part));
        }
        Ok(trace)
    }

    fn check_feeding(&self, lessons: &Lessons) -> Result<()> {
        let (Function { name, parameters, .. }, Signature { inputs, steps, feeds, .. }) =
            (self.function, self.signature);
        let arrays = lessons.results.iter().filter(|(_, total)| total.is_none()).count();
        let fed = feeds.unwrap_or(arrays);
        let cause = match inputs.iter().take(fed).position(|(_, role)| *role != Role::Entries) {
            _ if steps.is_none() => return Ok(()),
            _ if fed == 0 || fed > arrays => format!("it returns {arrays}, and {fed} are to be fed"),
            _ if fed > inputs.len() => format!("it returns {arrays}, and takes {}", inputs.len()),
            Some(place) => format!("`{}` is a number or a table", parameters[place].name),
            None => return Ok(()),
        };
        Err(ErrorKind::Value.because(format!(
            "`repeat` feeds the arrays that `{name}` returns to its first arguments, but {cause}. `feeds` says how many to feed"
        )))
    }
}

impl Home {
    fn in_fields(tracer: &mut Tracer, name: &str, format: Format) -> Self {
        let fields = (0..format.parts()).map(|_| tracer.field_of(name, format.part().element())).collect();
        Self { format, fields, tables: Vec::new(), shape: Vec::new() }
    }

    fn in_tables(tracer: &mut Tracer, name: &str, format: Format, shape: &[usize]) -> Self {
        let word = if format.part() == Type::Dd { Type::F64 } else { format.part() };
        let tables =
            (0..format.planes()).map(|_| tracer.table_of(name, word, shape.iter().product(), 1)).collect();
        Self { format, fields: Vec::new(), tables, shape: shape.to_vec() }
    }

    /// Reads the parts of a row of its tables. The words of a double-double add up exactly, unless it is infinite.
    fn reader(&self) -> impl Fn(Ir) -> Vec<Ir> + use<> {
        let (tables, format) = (self.tables.clone(), self.format);
        let part = move |words: &[fieldsmith_kernel::Table], row| {
            let words: Vec<Ir> = words.iter().map(|word| word.at(row, 0)).collect();
            match words[..] {
                [high, low] => select(
                    high.is_finite(),
                    high.convert(Type::Dd) + low.convert(Type::Dd),
                    high.convert(Type::Dd),
                ),
                _ => words[0],
            }
        };
        move |row| tables.chunks(format.words_of_a_part()).map(|words| part(words, row)).collect()
    }

    /// What its slots stand for.
    fn parts(&self, is_input: bool) -> Vec<Storage> {
        let version = if is_input { Storage::Before } else { Storage::After };
        let words = |&field| (0..self.format.words_of_a_part()).map(move |word| version(field, word));
        self.fields.iter().flat_map(words).chain(self.tables.iter().copied().map(Storage::Table)).collect()
    }
}
