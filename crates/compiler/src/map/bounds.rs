//! The least and greatest value of each integer that constants and loops of fixed length decide. An index that is known
//! to be in range needs no clamp, and its constant part can join the address of its load or store. Reals
//! have only a floor, which spares roots the care that tiny arguments need.

use std::collections::HashMap;

use fieldsmith_kernel::map::{Map, Statement};
use fieldsmith_kernel::{BinaryOp, Graph, NodeId, Number, Op, Type, UnaryOp};

use super::spread::Spreads;

type Interval = [i64; 2];

pub(crate) struct Bounds<'a> {
    graph: &'a Graph,
    intervals: Vec<Option<Interval>>,
    /// What each double is at least, unless it is NaN, if that is not negative.
    floors: Vec<Option<f64>>,
}

impl<'a> Bounds<'a> {
    pub fn new(map: &'a Map, spreads: &Spreads<'_>) -> Self {
        let mut bounds = Self { graph: &map.graph, intervals: Vec::new(), floors: Vec::new() };
        let loops = map.body.iter().flat_map(Statement::flattened).filter_map(Statement::turns);
        let counters: HashMap<u32, Interval> = loops
            .filter_map(|turns| {
                Some((turns.counter, [bounds.constant(turns.start)?, bounds.constant(turns.end)? - 1]))
            })
            .collect();
        for (id, node) in map.graph.nodes() {
            // Idle lanes count on past the end of a loop.
            let is_single = node.ty == Type::I32 && spreads.is_uniform(id);
            let interval = is_single.then(|| bounds.of_operation(id, &counters)).flatten();
            let fits =
                |ends: &Interval| ends[0] <= ends[1] && ends.iter().all(|&end| i32::try_from(end).is_ok());
            bounds.intervals.push(interval.filter(fits));
            bounds.floors.push(bounds.floor_of_operation(id).filter(|_| node.ty == Type::F64));
        }
        bounds
    }

    /// Whether a double is never below some positive number.
    pub fn is_at_least(&self, node: NodeId, least: f64) -> bool {
        self.floors[node.index()].is_some_and(|floor| floor >= least)
    }

    /// Whether an index always lies in `0..length`.
    pub fn is_below(&self, index: NodeId, length: usize) -> bool {
        self.of(index).is_some_and(|[least, greatest]| least >= 0 && greatest < length as i64)
    }

    /// Such an index as another that is in range too, and a constant.
    pub fn split(&self, index: NodeId, length: usize) -> Option<(NodeId, i64)> {
        let parts = match self.graph[index].op {
            Op::Binary(BinaryOp::Add, a, b) => [(a, b), (b, a)].into_iter().find_map(|(base, distance)| {
                let (distance, (base, further)) = (self.constant(distance)?, self.split(base, length)?);
                Some((base, distance + further))
            }),
            _ => None,
        };
        self.is_below(index, length).then(|| parts.unwrap_or((index, 0)))
    }

    fn of(&self, node: NodeId) -> Option<Interval> {
        self.intervals[node.index()]
    }

    fn constant(&self, node: NodeId) -> Option<i64> {
        self.graph.as_constant(node).map(i64::from_scalar)
    }

    fn floor_of_operation(&self, node: NodeId) -> Option<f64> {
        let floor = |operand: NodeId| self.floors[operand.index()];
        match self.graph[node].op {
            Op::Constant(value) => Some(f64::from_scalar(value)).filter(|&value| value >= 0.0),
            Op::Unary(UnaryOp::Abs, _) => Some(0.0),
            Op::Binary(BinaryOp::Multiply, a, b) if a == b => Some(0.0),
            Op::Binary(BinaryOp::Add, a, b) => Some(floor(a)?.max(floor(b)?)),
            Op::MultiplyAdd(a, b, rest) if a == b => floor(rest),
            _ => None,
        }
    }

    fn of_operation(&self, node: NodeId, counters: &HashMap<u32, Interval>) -> Option<Interval> {
        let hull = |values: [i64; 4]| Some([values.into_iter().min()?, values.into_iter().max()?]);
        match self.graph[node].op {
            Op::Constant(_) => self.constant(node).map(|value| [value; 2]),
            Op::Variable(variable) => counters.get(&variable).copied(),
            Op::Select(_, a, b) => self.of(a).zip(self.of(b)).and_then(|([a, b], [c, d])| hull([a, b, c, d])),
            Op::Binary(op, left, right) => {
                let ([a, b], [c, d]) = (self.of(left)?, self.of(right)?);
                match op {
                    BinaryOp::Add => Some([a + c, b + d]),
                    BinaryOp::Subtract => Some([a - d, b - c]),
                    BinaryOp::Multiply => hull([a * c, a * d, b * c, b * d]),
                    BinaryOp::Quotient if a >= 0 && c > 0 => Some([a / d, b / c]),
                    BinaryOp::And if a >= 0 && c >= 0 => Some([0, b.min(d)]),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
