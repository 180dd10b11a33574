//! The words of a map's body.

use std::panic::Location;

use super::body::Kind;
use super::{Access, Column, ITEM, Loop, Place, Statement};
use crate::declare::identifier;
use crate::graph::{NodeId, Op};
use crate::trace::{Recorded, Recording, record, record_statement, record_value};
use crate::types::{Scalar, Type};
use crate::value::{Operand, Value, constant};

/// The most rows of a private array, and the most turns of a stage.
pub const LONGEST_PRIVATE: usize = 4096;

/// The item's number, as an `I32`.
pub fn item() -> Value {
    record_value(|recording| {
        recording.body()?;
        Ok(recording.chain.graph.add(Op::Variable(ITEM), Type::I32))
    })
}

/// An `I32` that is passed at launch, so that another size compiles nothing. The scheduler still knows it.
#[track_caller]
pub fn argument(number: usize) -> Value {
    let location = Location::caller();
    record_value(|recording| {
        let value =
            i32::try_from(number).map_err(|_| format!("the argument {number} does not fit 32 bits"))?;
        let body = recording.body()?;
        let known = body.arguments.iter().find(|known| (known.1, known.2) == (value, location));
        let variable = known.map(|known| known.0).unwrap_or_else(|| {
            let variable = body.variable(true);
            body.arguments.push((variable, value, location));
            variable
        });
        Ok(recording.chain.graph.add(Op::Variable(variable), Type::I32))
    })
}

/// A small array that belongs to the block that declared it. An index out of range stands for the last.
#[derive(Clone, Copy, Debug)]
pub struct Private {
    place: u32,
    ty: Type,
    serial: u32,
}

/// A value that statements can change.
#[derive(Clone, Copy, Debug)]
pub struct Variable(Private);

/// A new variable, with the type of its first value.
pub fn variable(initial: impl Into<Operand>) -> Variable {
    let initial = initial.into();
    Variable(declare(1, |recording| recording.operand(initial, None)))
}

/// A new array of zeros. One whose indices are all constants lives in registers.
pub fn private(ty: Type, length: usize) -> Private {
    declare(length, |recording| {
        if ty == Type::Bool || !(1..=LONGEST_PRIVATE).contains(&length) {
            return Err(format!("a private array holds 1 to {LONGEST_PRIVATE} numbers"));
        }
        Ok(recording.chain.graph.constant(Scalar::zero(ty)))
    })
}

fn declare(length: usize, initial: impl FnOnce(&mut Recording) -> Recorded<NodeId>) -> Private {
    let action = |recording: &mut Recording| {
        let initial = initial(recording)?;
        let ty = recording.type_of(initial);
        let place = recording.body()?.private(ty, length);
        recording.push(Statement::Declare(place, initial))?;
        Ok(Private { place, ty, serial: recording.serial })
    };
    record(action, |recording| Private { place: u32::MAX, ty: recording.real, serial: recording.serial })
}

impl Private {
    /// What a row holds now.
    pub fn get(self, index: impl Into<Operand>) -> Value {
        let index = index.into();
        record_value(|recording| {
            let access = self.access(recording, index, false)?;
            recording.load(access, self.ty)
        })
    }

    /// Sets a row.
    pub fn set(self, index: impl Into<Operand>, value: impl Into<Operand>) {
        let (index, value) = (index.into(), value.into());
        record_statement(|recording| {
            let (access, value) = (self.access(recording, index, true)?, recording.typed(value, self.ty)?);
            recording.push(Statement::Store(access, value))
        });
    }

    fn access(self, recording: &mut Recording, index: Operand, is_set: bool) -> Recorded<Access> {
        if self.serial != recording.serial {
            return Err("a variable of another map is used".into());
        }
        recording.body()?.check_private(self.place, is_set)?;
        let column = recording.chain.graph.constant(Scalar::I32(0));
        Ok(Access { place: self.place, row: recording.typed(index, Type::I32)?, column })
    }
}

impl Variable {
    /// What it holds now.
    pub fn get(self) -> Value {
        self.0.get(0)
    }

    /// Gives it a new value.
    pub fn set(self, value: impl Into<Operand>) {
        self.0.set(0, value);
    }
}

/// Traces a block, and returns its statements with what `describe` returned.
fn block<T>(kind: Kind, describe: impl FnOnce() -> T) -> (Vec<Statement>, T) {
    record_statement(|recording| recording.body().map(|body| body.open(kind)));
    let result = describe();
    (record(|recording| Ok(recording.body()?.close()), |_| Vec::new()), result)
}

/// Traces a loop. It is none after a mistake.
fn turns<T>(kind: Kind, bounds: [Operand; 2], describe: impl FnOnce(Value) -> T) -> (Option<Loop>, T) {
    let [start, end] =
        bounds.map(|bound| record(|recording| recording.typed(bound, Type::I32).map(Some), |_| None));
    let mut counter = ITEM;
    let (body, result) = block(kind, || {
        describe(record_value(|recording| {
            counter = recording.body()?.variable(false);
            Ok(recording.chain.graph.add(Op::Variable(counter), Type::I32))
        }))
    });
    (start.zip(end).map(|(start, end)| Loop { counter, start, end, body }), result)
}

fn push(statement: Option<Statement>) {
    record_statement(|recording| statement.map_or(Ok(()), |statement| recording.push(statement)));
}

/// Runs statements where a condition holds.
pub fn when(condition: Value, describe: impl FnOnce()) {
    let condition = record(|recording| recording.typed(condition.into(), Type::Bool).map(Some), |_| None);
    let (body, ()) = block(Kind::When, describe);
    push(condition.map(|condition| Statement::When(condition, body)));
}

/// Runs statements for each `I32` from `start` up to but without `end`, in order.
pub fn repeat(start: impl Into<Operand>, end: impl Into<Operand>, describe: impl FnOnce(Value)) {
    push(turns(Kind::Repeat, [start.into(), end.into()], describe).0.map(Statement::Repeat));
}

/// Ends the innermost [`repeat`] where a condition holds.
pub fn leave(condition: Value) {
    record_statement(|recording| {
        if !recording.body()?.can_leave() {
            return Err("`leave` ends a `repeat`, but the innermost loop is not one".into());
        }
        let condition = recording.typed(condition.into(), Type::Bool)?;
        recording.push(Statement::Leave(condition))
    });
}

/// Runs independent turns, which a team splits. Later statements of the item see their stores.
/// Within another `each`, [`sum`] or [`stage`] the turns are serial.
pub fn each(count: impl Into<Operand>, describe: impl FnOnce(Value)) {
    push(turns(Kind::Each, [0.into(), count.into()], describe).0.map(Statement::Each));
}

/// The totals of some terms over `count` turns, which a team splits. Turns are added in a pairwise tree that depends
/// only on their number. That costs a few loads and stores a turn, so a turn should be a serial chunk of many terms.
pub fn sum(count: impl Into<Operand>, terms: impl FnOnce(Value) -> Vec<Value>) -> Vec<Value> {
    let (turns, terms) = turns(Kind::Sum, [0.into(), count.into()], |counter| {
        terms(counter)
            .into_iter()
            .map(|term| record_value(|recording| number(recording, term)))
            .collect::<Vec<_>>()
    });
    let totals = record(
        |recording| terms.iter().map(|term| Ok((recording.body()?.variable(false), term.node))).collect(),
        |_| vec![],
    );
    push(turns.map(|turns| Statement::Sum(turns, totals.clone())));
    let total = |column: usize| {
        record_value(|recording| {
            let &(variable, term) = totals.get(column).ok_or("the sum was not traced")?;
            Ok(recording.chain.graph.add(Op::Variable(variable), recording.type_of(term)))
        })
    };
    (0..terms.len()).map(total).collect()
}

fn number(recording: &mut Recording, value: Value) -> Recorded<NodeId> {
    let node = recording.operand(value.into(), None)?;
    if recording.type_of(node) == Type::Bool {
        return Err("a sum or stage holds truth values; select numbers with them instead".into());
    }
    Ok(node)
}

/// The values of a [`stage`].
#[derive(Clone, Copy, Debug)]
pub struct Staged {
    place: u32,
    columns: usize,
    serial: u32,
}

/// A named [`each`] at the top of a body, whose values later statements read.
///
/// Neighbouring stages of one count that read each other only at their own turn fuse into one loop. Other values pass
/// through the item's local memory. If the body is nothing but stages, a schedule may cut it into kernels between any two.
pub fn stage(name: &str, count: usize, describe: impl FnOnce(Value) -> Vec<Value>) -> Staged {
    let declare = |recording: &mut Recording| {
        let body = recording.body()?;
        if !body.is_outermost() || !(1..=LONGEST_PRIVATE).contains(&count) {
            return Err(format!(
                "stage `{name}` must stand at the top of a body, with 1 to {LONGEST_PRIVATE} turns"
            ));
        }
        body.places.push(Place::Stage { count, columns: Vec::new() });
        Ok((body.places.len() as u32 - 1, recording.serial))
    };
    let (place, serial) = record(declare, |recording| (u32::MAX, recording.serial));
    let (turns, columns) = turns(Kind::Each, [0.into(), (count as i32).into()], |counter| {
        let turn = if count == 1 { constant(0) } else { counter };
        let values = describe(turn);
        for (column, &value) in values.iter().enumerate() {
            record_statement(|recording| {
                let value = number(recording, value)?;
                let ty = recording.type_of(value);
                if let Some(Place::Stage { columns, .. }) = recording.body()?.places.get_mut(place as usize) {
                    columns.push(ty);
                }
                let column = recording.chain.graph.constant(Scalar::I32(column as i32));
                recording.push(Statement::Store(Access { place, row: turn.node, column }, value))
            });
        }
        values.len()
    });
    push(turns.map(|turns| Statement::Stage { name: identifier(name), place, turns }));
    Staged { place, columns, serial }
}

impl Staged {
    /// One value of a turn. A traced column needs a stage whose values have one type.
    pub fn at(self, turn: impl Into<Operand>, column: impl Into<Column>) -> Value {
        let (turn, column) = (turn.into(), column.into());
        record_value(|recording| {
            let (row, (column, known)) =
                (recording.typed(turn, Type::I32)?, column.resolve(recording, self.columns)?);
            let is_own = self.serial == recording.serial;
            let Some(Place::Stage { columns, .. }) =
                recording.body()?.places.get(self.place as usize).filter(|_| is_own)
            else {
                return Err("a stage of another map is read".into());
            };
            let ty = *columns.get(known.unwrap_or(0)).ok_or("a stage with no values is read")?;
            if known.is_none() && columns.iter().any(|&other| other != ty) {
                return Err("a stage of mixed types is read at a traced column".into());
            }
            Ok(recording.chain.graph.add(Op::Entry(Access { place: self.place, row, column }), ty))
        })
    }

    /// All the values of a turn.
    pub fn row(self, turn: impl Into<Operand>) -> Vec<Value> {
        let turn = turn.into();
        (0..self.columns).map(|column| self.at(turn, column)).collect()
    }
}
