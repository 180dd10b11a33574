//! The words of a user's function. They work only while it is traced, on the thread that traces it.

mod control;
mod gradient;
mod indexing;
mod operations;
mod term;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};

use fieldsmith_kernel::{Precision, Reduction, Value as Ir};

pub use self::control::{repeat_until, sum_over, total};
pub use self::gradient::gradient;
pub use self::indexing::{Boundary, at, index, inlined, shape_of, step};
pub(crate) use self::indexing::{Cells, Source, Table};
pub use self::operations::{OPERATIONS, apply};
pub(crate) use self::term::Term;
use crate::error::{Error, ErrorKind, Result};
use crate::number::{Kind, Number};

/// A function that grows past this many operations is refused, long before a compiler would choke on it.
const MOST_OPERATIONS: usize = 200_000;

/// A number in every entry, or a table. Operators record what is to be computed instead of computing it.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    serial: u32,
    place: u32,
}

/// A traced value or a plain number.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    #[doc(hidden)]
    Traced(Value),
    #[doc(hidden)]
    Plain(Number),
}

#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Term(Term, Option<Known>),
    Table(usize),
    /// A term that is to be joined over all entries.
    Total(Reduction, Term),
}

/// An integer or truth value that is the same in every call, as long as some arguments are.
#[derive(Clone, Copy)]
pub(crate) struct Known {
    pub value: i64,
    /// A bit for each argument. The last stands for all further ones.
    pub arguments: u64,
}

/// What must be declared before it shows in a trace. A function is traced again until these stay as they are.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Lessons {
    /// What each loop carries, in the order in which they begin.
    pub loops: Vec<Vec<Kind>>,
    /// The kind of each result, and how it is joined if it is a total.
    pub results: Vec<(Kind, Option<Reduction>)>,
    /// For each axis, the farthest read beyond an edge that mirrors.
    pub reach: [usize; 3],
}

pub(crate) enum Place {
    /// A kernel, with the number of the entry.
    Item(Ir),
    Cells(Cells),
}

pub(crate) struct Trace {
    pub precision: Precision,
    pub shape: Vec<usize>,
    pub place: Place,
    pub lessons: Lessons,
    pub tables: Vec<Table>,
    /// The fields and stages that hold values which can be shifted.
    sources: HashMap<u32, Vec<Source>>,
    /// The arguments whose values the trace has relied on.
    pub assumed: u64,
    serial: u32,
    entries: Vec<Entry>,
    operations: usize,
    loops: usize,
    /// For each gradient that is being taken, its first entry and its inputs.
    gradients: Vec<(usize, Vec<Ir>)>,
    /// The first mistake that Rust's operators had no way to return.
    mistake: Option<Error>,
}

thread_local! {
    static TRACE: RefCell<Option<Trace>> = const { RefCell::new(None) };
}

/// Whether this thread is tracing a function.
pub fn is_tracing() -> bool {
    TRACE.with_borrow(Option::is_some)
}

/// The precision of the function that is being traced.
pub fn precision() -> Result<Precision> {
    with(|trace| Ok(trace.precision))
}

/// The integer or truth value that an operand is, if the arguments' types and plain integers decide it.
/// The function is then traced anew for other values of those integers.
pub fn known(operand: Operand) -> Result<Option<i64>> {
    with(|trace| trace.known(operand))
}

pub(crate) fn with<T>(action: impl FnOnce(&mut Trace) -> Result<T>) -> Result<T> {
    TRACE.with_borrow_mut(|trace| action(trace.as_mut().ok_or_else(escaped)?))
}

fn escaped() -> Error {
    ErrorKind::Type
        .because("a traced value exists only inside the call of the kernel or stencil that made it")
}

/// Keeps a mistake for the end of the trace, and gives a value that is of no use.
pub(crate) fn or_stand_in(outcome: Result<Value>) -> Value {
    outcome.unwrap_or_else(|error| {
        TRACE.with_borrow_mut(|trace| _ = trace.as_mut().map(|trace| trace.mistake.get_or_insert(error)));
        Value { serial: 0, place: 0 }
    })
}

impl Trace {
    pub fn new(precision: Precision, shape: &[usize], place: Place, lessons: &Lessons) -> Self {
        static SERIAL: AtomicU32 = AtomicU32::new(1);
        Self {
            precision,
            shape: shape.to_vec(),
            place,
            lessons: lessons.clone(),
            tables: Vec::new(),
            sources: HashMap::new(),
            assumed: 0,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            entries: Vec::new(),
            operations: 0,
            loops: 0,
            gradients: Vec::new(),
            mistake: None,
        }
    }

    /// Makes it the thread's trace while a function runs, and returns it with the function's results.
    pub fn record(self, function: impl FnOnce() -> Result<Vec<Operand>>) -> Result<(Self, Vec<Entry>)> {
        struct Restore(Option<Trace>);
        impl Drop for Restore {
            fn drop(&mut self) {
                TRACE.set(self.0.take());
            }
        }
        let _outer = Restore(TRACE.replace(Some(self)));
        let results = function();
        let mut trace = TRACE.take().ok_or_else(escaped)?;
        trace.mistake.take().map_or(Ok(()), Err)?;
        let results = results?.into_iter().map(|result| trace.entry(result)).collect::<Result<_>>()?;
        Ok((trace, results))
    }

    pub fn add(&mut self, entry: Entry) -> Result<Value> {
        self.spend()?;
        self.entries.push(entry);
        Ok(Value { serial: self.serial, place: self.entries.len() as u32 - 1 })
    }

    pub fn add_term(&mut self, term: Term) -> Result<Value> {
        self.add(Entry::Term(term, None))
    }

    /// An argument that is stored in fields.
    pub fn add_field(&mut self, kind: Kind, parts: Vec<Source>) -> Result<Value> {
        let here: Vec<_> = parts.iter().map(|part| part.at([0; 3])).collect();
        let value = self.add_term(Term::of_parts(kind, &here))?;
        self.sources.insert(value.place, parts);
        Ok(value)
    }

    /// The terms of the results. Their kinds only ever widen, so that the lessons come to an end.
    pub fn learn_results(&mut self, results: &[Entry]) -> Result<Vec<Term>> {
        if results.is_empty() {
            return Err(ErrorKind::Type.because("the function returns nothing"));
        }
        let (before, mut terms) = (std::mem::take(&mut self.lessons.results), Vec::new());
        for (place, &result) in results.iter().enumerate() {
            let (term, total) = match result {
                Entry::Total(reduction, term) => (term, Some(reduction)),
                _ => (result.term()?, None),
            };
            let term =
                term.promoted(before.get(place).map_or(Kind::Truth, |lesson| lesson.0), self.precision);
            self.lessons.results.push((term.kind(), total));
            terms.push(term);
        }
        Ok(terms)
    }

    fn spend(&mut self) -> Result<()> {
        self.operations += 1;
        if self.operations <= MOST_OPERATIONS {
            return Ok(());
        }
        Err(ErrorKind::Value.because(format!(
            "the function has more than {MOST_OPERATIONS} operations. Ordinary loops are unrolled; \
             write long ones with `loop`, `sum_over` or `repeat`"
        )))
    }

    fn entry(&self, operand: Operand) -> Result<Entry> {
        match operand {
            Operand::Traced(Value { serial, place }) if serial == self.serial => {
                Ok(self.entries[place as usize])
            }
            Operand::Traced(_) => Err(escaped()),
            Operand::Plain(number) => Ok(Entry::Term(
                Term::constant(number),
                number.whole().map(|value| Known { value, arguments: 0 }),
            )),
        }
    }

    fn term(&self, operand: Operand) -> Result<Term> {
        self.entry(operand)?.term()
    }

    fn terms(&self, operands: &[Operand]) -> Result<Vec<Term>> {
        operands.iter().map(|&operand| self.term(operand)).collect()
    }

    fn add_terms(&mut self, terms: impl IntoIterator<Item = Term>) -> Result<Vec<Value>> {
        terms.into_iter().map(|term| self.add_term(term)).collect()
    }

    fn known(&mut self, operand: Operand) -> Result<Option<i64>> {
        let Entry::Term(_, Some(Known { value, arguments })) = self.entry(operand)? else { return Ok(None) };
        self.assumed |= arguments;
        Ok(Some(value))
    }
}

impl Entry {
    pub fn term(self) -> Result<Term> {
        match self {
            Self::Term(term, _) => Ok(term),
            Self::Table(_) => {
                Err(ErrorKind::Type.because("a table is used as a number; take an entry of it"))
            }
            Self::Total(..) => Err(ErrorKind::Type.because(
                "a total over all entries can only be returned; pass it to another call to compute with it",
            )),
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Traced(value)
    }
}
