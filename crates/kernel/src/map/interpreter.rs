//! The reference for maps: one item at a time, one statement at a time.

use std::ops::ControlFlow;

use super::{Access, Array, ITEM, Loop, Map, Place, Statement};
use crate::arithmetic::{BinaryOp, compute};
use crate::graph::{NodeId, Op};
use crate::types::{Number, Scalar};

/// Runs maps on the host, slowly, to define what every device must compute. It has its own copy of each array,
/// which starts at zero.
#[derive(Clone, Debug, Default)]
pub struct Interpreter {
    arrays: Vec<(Array, Vec<Scalar>)>,
}

struct Run<'a> {
    map: &'a Map,
    places: Vec<Vec<Scalar>>,
    variables: Vec<Scalar>,
    values: Vec<Scalar>,
}

impl Interpreter {
    /// Sets the first rows of an array, given as `[row, column]`.
    pub fn write<T: Number>(&mut self, array: &Array, entries: &[T]) {
        for (stored, entry) in self.entries(array)[..entries.len()].iter_mut().zip(entries) {
            *stored = entry.to_scalar().convert(array.ty());
        }
    }

    /// A whole array, as `[row, column]`.
    pub fn read<T: Number>(&mut self, array: &Array) -> Vec<T> {
        self.entries(array).iter().copied().map(T::from_scalar).collect()
    }

    /// Runs a map for some items.
    pub fn run(&mut self, map: &Map, items: usize) {
        let contents = |place: &Place| match place {
            Place::Array(array) => std::mem::take(self.entries(array)),
            Place::Private(_, length) => vec![Scalar::I32(0); *length],
            Place::Stage { count, columns } => vec![Scalar::I32(0); count * columns.len()],
        };
        let places = map.places.iter().map(contents).collect();
        let mut run =
            Run { map, places, variables: Vec::new(), values: vec![Scalar::I32(0); map.graph.nodes().len()] };
        map.arguments.iter().for_each(|&(variable, value)| run.set(variable, Scalar::I32(value)));
        for item in 0..items {
            run.set(ITEM, Scalar::I32(item as i32));
            let _ = run.block(&map.body);
        }
        for (place, contents) in map.places.iter().zip(run.places) {
            if let Place::Array(array) = place {
                *self.entries(array) = contents;
            }
        }
    }

    fn entries(&mut self, array: &Array) -> &mut Vec<Scalar> {
        let known = self.arrays.iter().position(|(other, _)| other == array).unwrap_or_else(|| {
            self.arrays.push((array.clone(), vec![Scalar::zero(array.ty()); array.rows() * array.columns()]));
            self.arrays.len() - 1
        });
        &mut self.arrays[known].1
    }
}

impl Run<'_> {
    /// Breaks where the innermost loop is left.
    fn block(&mut self, statements: &[Statement]) -> ControlFlow<()> {
        for statement in statements {
            self.evaluate(statement.operands());
            let holds = |condition: NodeId| self.values[condition.index()] == Scalar::Bool(true);
            match *statement {
                Statement::Declare(place, value) => {
                    self.places[place as usize].fill(self.values[value.index()])
                }
                Statement::Load(variable, access) => self.set(variable, self.load(access)),
                Statement::Store(access, value) => {
                    if let Some(entry) = self.entry(access) {
                        self.places[access.place as usize][entry] = self.values[value.index()];
                    }
                }
                Statement::When(condition, ref body) if holds(condition) => self.block(body)?,
                Statement::Leave(condition) if holds(condition) => return ControlFlow::Break(()),
                Statement::When(..) | Statement::Leave(_) => {}
                Statement::Repeat(ref turns)
                | Statement::Each(ref turns)
                | Statement::Stage { ref turns, .. } => {
                    self.turns(turns, |_| {});
                }
                Statement::Sum(ref turns, ref totals) => self.sum(turns, totals),
            }
        }
        ControlFlow::Continue(())
    }

    fn turns(&mut self, turns: &Loop, mut after_each: impl FnMut(&mut Self)) {
        let [start, end] = [turns.start, turns.end].map(|bound| i32::from_scalar(self.values[bound.index()]));
        for turn in start..end {
            self.set(turns.counter, Scalar::I32(turn));
            if self.block(&turns.body).is_break() {
                break;
            }
            after_each(self);
        }
    }

    fn sum(&mut self, turns: &Loop, totals: &[(u32, NodeId)]) {
        let mut levels = vec![Vec::new(); totals.len()];
        self.turns(turns, |run| {
            run.evaluate(totals.iter().map(|&(_, term)| term));
            levels.iter_mut().zip(totals).for_each(|(level, (_, term))| level.push(run.values[term.index()]));
        });
        let add = |a, b| BinaryOp::Add.apply(a, b);
        for (mut level, &(variable, term)) in levels.into_iter().zip(totals) {
            while level.len() > 1 {
                level = level.chunks(2).filter_map(|pair| pair.iter().copied().reduce(add)).collect();
            }
            self.set(variable, level.into_iter().fold(Scalar::zero(self.map.graph[term].ty), add));
        }
    }

    fn evaluate(&mut self, roots: impl IntoIterator<Item = NodeId>) {
        let graph = &self.map.graph;
        for node in graph.reachable(roots) {
            self.values[node.index()] = match graph[node].op {
                Op::Variable(variable) => self.variables[variable as usize],
                Op::Entry(access) => self.load(access),
                _ => compute(graph[node], |operand| self.values[operand.index()]),
            };
        }
    }

    fn set(&mut self, variable: u32, value: Scalar) {
        self.variables.resize(self.variables.len().max(variable as usize + 1), value);
        self.variables[variable as usize] = value;
    }

    fn load(&self, access: Access) -> Scalar {
        match (self.entry(access), &self.map.places[access.place as usize]) {
            (Some(entry), _) => self.places[access.place as usize][entry],
            (None, Place::Array(array)) => Scalar::zero(array.ty()),
            (None, _) => unreachable!("only arrays can lack a row"),
        }
    }

    fn entry(&self, access: Access) -> Option<usize> {
        let [row, column] =
            [access.row, access.column].map(|index| self.values[index.index()].bits() as usize);
        let (row, columns) = match &self.map.places[access.place as usize] {
            Place::Array(array) => ((row < array.rows()).then_some(row)?, array.columns()),
            Place::Private(_, length) => (row.min(length - 1), 1),
            Place::Stage { count, columns } => (row.min(count - 1), columns.len()),
        };
        Some(row * columns + column.min(columns - 1))
    }
}
