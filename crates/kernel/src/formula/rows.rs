//! Evaluates a formula on the host along rows of points that differ in one variable.
//!
//! Each operation is done as seldom as it can be: once for all rows if it depends only on that variable, once
//! for each row if it does not depend on it, and otherwise in a tight loop over a piece of the row.

use std::cell::RefCell;

use super::Formula;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::graph::{Graph, NodeId, Op};
use crate::types::Number;

/// Points that are computed together: enough to hide the dispatch, and few enough to stay in cache.
const PIECE: usize = 256;
/// The most values that are kept across rows: 128 MB.
const MOST_KEPT: usize = 1 << 24;

/// Where a node's value is found. Truth values are 1 and 0.
#[derive(Clone, Copy, Debug)]
enum Slot {
    /// One value for the whole row.
    Single(usize),
    /// A row of values that all rows share.
    Kept(usize),
    /// A piece of the row.
    Register(usize),
}

#[derive(Clone, Copy, Debug)]
struct Instruction {
    op: Op,
    operands: [Slot; 3],
    result: usize,
}

/// A formula made ready for one set of positions along a row. Many threads may use it at once.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    width: usize,
    kept: Vec<Vec<f64>>,
    for_each_row: Vec<Instruction>,
    for_each_piece: Vec<Instruction>,
    registers: usize,
    results: Vec<Slot>,
}

#[derive(Default)]
struct Scratch {
    singles: Vec<f64>,
    registers: Vec<Vec<f64>>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Rows {
    /// For rows in which the variable numbered `along` takes the values `positions`.
    pub fn new(formula: &Formula, along: usize, positions: &[f64]) -> Self {
        let (graph, root) = formula.expression();
        // For each node, whether it depends on the variable of the row, and on any other.
        let mut varies = vec![[false; 2]; graph.nodes().len()];
        for (id, node) in graph.nodes() {
            varies[id.index()] = match node.op {
                Op::Variable(variable) => [variable as usize == along, variable as usize != along],
                op => [0, 1].map(|kind| op.operands().any(|operand| varies[operand.index()][kind])),
            };
        }
        let mixed = graph.nodes().filter(|(id, _)| varies[id.index()] == [true, true]);
        let used = mixed.flat_map(|(_, node)| node.op.operands()).chain([root]);
        let mut shared: Vec<NodeId> = used.filter(|id| varies[id.index()] == [true, false]).collect();
        shared.sort_unstable();
        shared.dedup();

        let variable = graph.nodes().find(|(_, node)| node.op == Op::Variable(along as u32));
        let given = variable.map(|(id, _)| (id, positions.to_vec())).into_iter().collect();
        if shared.len().saturating_mul(positions.len()) > MOST_KEPT {
            return Self::plan(graph, given, &[root], positions.len());
        }
        let mut values = vec![vec![0.0; positions.len()]; shared.len()];
        Self::plan(graph, given, &shared, positions.len()).run(&[], &mut values);
        Self::plan(graph, shared.into_iter().zip(values).collect(), &[root], positions.len())
    }

    /// Fills a row. `point` has an entry for each variable, of which that along the row is ignored.
    pub fn evaluate(&self, point: &[f64], row: &mut [f64]) {
        assert_eq!(row.len(), self.width, "a row has one value for each position");
        self.run(point, &mut [row]);
    }

    /// The instructions that give `results`, where the rows of some nodes are given.
    fn plan(graph: &Graph, given: Vec<(NodeId, Vec<f64>)>, results: &[NodeId], width: usize) -> Self {
        let mut rows = Self { width, ..Self::default() };
        let mut slots = vec![None; graph.nodes().len()];
        for (id, values) in given {
            slots[id.index()] = Some(Slot::Kept(rows.kept.len()));
            rows.kept.push(values);
        }
        let mut uses = vec![0_usize; slots.len()];
        results.iter().for_each(|result| uses[result.index()] += 1);
        for (id, node) in graph.nodes().collect::<Vec<_>>().into_iter().rev() {
            if uses[id.index()] > 0 && slots[id.index()].is_none() {
                node.op.operands().for_each(|operand| uses[operand.index()] += 1);
            }
        }
        let mut free = Vec::new();
        for (id, node) in graph.nodes() {
            if uses[id.index()] == 0 || slots[id.index()].is_some() {
                continue;
            }
            let mut operands = [Slot::Single(0); 3];
            for (slot, operand) in operands.iter_mut().zip(node.op.operands()) {
                *slot = slots[operand.index()].expect("operands come first");
            }
            if operands.iter().all(|slot| matches!(slot, Slot::Single(_))) {
                let result = rows.for_each_row.len();
                rows.for_each_row.push(Instruction { op: node.op, operands, result });
                slots[id.index()] = Some(Slot::Single(result));
                continue;
            }
            let result = free.pop().unwrap_or(rows.registers);
            rows.registers = rows.registers.max(result + 1);
            rows.for_each_piece.push(Instruction { op: node.op, operands, result });
            slots[id.index()] = Some(Slot::Register(result));
            for operand in node.op.operands() {
                uses[operand.index()] -= 1;
                if let (0, Some(Slot::Register(register))) = (uses[operand.index()], slots[operand.index()]) {
                    free.push(register);
                }
            }
        }
        rows.results =
            results.iter().map(|result| slots[result.index()].expect("results are used")).collect();
        rows
    }

    fn run(&self, point: &[f64], rows: &mut [impl AsMut<[f64]>]) {
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.singles.resize(self.for_each_row.len().max(1), 0.0);
            if scratch.registers.len() < self.registers {
                scratch.registers.resize(self.registers, vec![0.0; PIECE]);
            }
            for &Instruction { op, operands, result } in &self.for_each_row {
                let mut value = [0.0];
                match op {
                    Op::Constant(constant) => value[0] = f64::from_scalar(constant),
                    Op::Variable(variable) => value[0] = point[variable as usize],
                    _ => compute(op, operands.map(|slot| self.read(scratch, slot, 0, 1)), &mut value),
                }
                scratch.singles[result] = value[0];
            }
            for start in (0..self.width).step_by(PIECE) {
                let length = PIECE.min(self.width - start);
                for &Instruction { op, operands, result } in &self.for_each_piece {
                    let mut values = std::mem::take(&mut scratch.registers[result]);
                    compute(
                        op,
                        operands.map(|slot| self.read(scratch, slot, start, length)),
                        &mut values[..length],
                    );
                    scratch.registers[result] = values;
                }
                for (row, &slot) in rows.iter_mut().zip(&self.results) {
                    map(
                        self.read(scratch, slot, start, length),
                        &mut row.as_mut()[start..start + length],
                        |a| a,
                    );
                }
            }
        });
    }

    fn read<'a>(&'a self, scratch: &'a Scratch, slot: Slot, start: usize, length: usize) -> Lanes<'a> {
        match slot {
            Slot::Single(index) => Lanes::One(scratch.singles[index]),
            Slot::Kept(index) => Lanes::Many(&self.kept[index][start..start + length]),
            Slot::Register(index) => Lanes::Many(&scratch.registers[index][..length]),
        }
    }
}

#[derive(Clone, Copy)]
enum Lanes<'a> {
    One(f64),
    Many(&'a [f64]),
}

impl Lanes<'_> {
    fn at(self, lane: usize) -> f64 {
        match self {
            Self::One(value) => value,
            Self::Many(values) => values[lane],
        }
    }
}

fn compute(op: Op, [a, b, c]: [Lanes<'_>; 3], out: &mut [f64]) {
    match op {
        Op::Unary(UnaryOp::Negate, _) => map(a, out, |a| -a),
        Op::Unary(UnaryOp::Abs, _) => map(a, out, f64::abs),
        Op::Unary(UnaryOp::Sqrt, _) => map(a, out, f64::sqrt),
        Op::Unary(UnaryOp::Not, _) => map(a, out, |a| 1.0 - a),
        Op::Unary(UnaryOp::Function(function), _) => map(a, out, |a| function.evaluate(a)),
        Op::Binary(BinaryOp::Add, ..) => zip(a, b, out, |a, b| a + b),
        Op::Binary(BinaryOp::Subtract, ..) => zip(a, b, out, |a, b| a - b),
        Op::Binary(BinaryOp::Multiply | BinaryOp::And, ..) => zip(a, b, out, |a, b| a * b),
        Op::Binary(BinaryOp::Divide, ..) => zip(a, b, out, |a, b| a / b),
        Op::Binary(BinaryOp::Or, ..) => zip(a, b, out, f64::max),
        Op::Binary(BinaryOp::Less, ..) => zip(a, b, out, |a, b| f64::from(a < b)),
        Op::Binary(BinaryOp::LessOrEqual, ..) => zip(a, b, out, |a, b| f64::from(a <= b)),
        Op::Binary(BinaryOp::Equal, ..) => zip(a, b, out, |a, b| f64::from(a == b)),
        Op::Binary(BinaryOp::Power, ..) => zip(a, b, out, f64::powf),
        Op::Binary(BinaryOp::Atan2, ..) => zip(a, b, out, f64::atan2),
        Op::Select(..) => {
            for (lane, out) in out.iter_mut().enumerate() {
                *out = if a.at(lane) == 0.0 { c.at(lane) } else { b.at(lane) };
            }
        }
        _ => unreachable!("formulas have no {op:?}"),
    }
}

fn map(a: Lanes<'_>, out: &mut [f64], function: impl Fn(f64) -> f64) {
    match a {
        Lanes::One(a) => out.fill(function(a)),
        Lanes::Many(a) => out.iter_mut().zip(a).for_each(|(out, &a)| *out = function(a)),
    }
}

fn zip(a: Lanes<'_>, b: Lanes<'_>, out: &mut [f64], function: impl Fn(f64, f64) -> f64) {
    match (a, b) {
        (Lanes::One(a), b) => map(b, out, |b| function(a, b)),
        (a, Lanes::One(b)) => map(a, out, |a| function(a, b)),
        (Lanes::Many(a), Lanes::Many(b)) => {
            out.iter_mut().zip(a.iter().zip(b)).for_each(|(out, (&a, &b))| *out = function(a, b));
        }
    }
}
