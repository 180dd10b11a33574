//! The expression graph: typed nodes in dependency order, each stored once.

use std::collections::{BinaryHeap, HashMap};
use std::ops::Index;

use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::grid::{Axis, Offset};
use crate::map::Access;
use crate::program::{Field, Region, Table};
use crate::simplify::{Simplified, simplify};
use crate::types::{Scalar, Type};

/// A node of a [`Graph`]. A node's operands have smaller numbers than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    /// Its place in the graph.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something that has a value in every cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// A field as it was when the chain began.
    Field(Field),
    /// An earlier stage of the chain, by its place in the list.
    Stage(usize),
}

/// What a node computes, for one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A fixed value.
    Constant(Scalar),
    /// An input of a formula, or what a statement of a map gives. Chains hold none.
    Variable(u32),
    /// A field or stage at a distance from the cell.
    Read(Source, Offset),
    /// The cell's position along an axis.
    Index(Axis),
    /// Whether that position is odd, as 0 or 1.
    Parity(Axis),
    /// How many times the chain has run, plus a number that is nonzero only where steps were fused.
    Step(u32),
    /// Whether the cell lies in a region.
    Inside(Region),
    /// Whether the cell lies within the grid along an axis. Only the halo of a tile can be outside.
    Within(Axis),
    /// A table's column at a computed row; zero if there is no such row.
    Lookup(Table, usize, NodeId),
    /// A field as it was when the chain began, in the cell with a computed number; zero if there is none.
    Gather(Field, NodeId),
    /// The counter of the sum that stands within this many others.
    Counter(u32),
    /// A loop. Its body is what depends on its counter.
    Sum {
        /// Which counter it binds.
        depth: u32,
        /// The counter's first value.
        start: NodeId,
        /// The value before which it stops.
        end: NodeId,
        /// What is added.
        term: NodeId,
    },
    /// An operation on one value.
    Unary(UnaryOp, NodeId),
    /// An operation on two values.
    Binary(BinaryOp, NodeId, NodeId),
    /// `a * b + c`, rounded once.
    MultiplyAdd(NodeId, NodeId, NodeId),
    /// The second operand where the first is true, else the third.
    Select(NodeId, NodeId, NodeId),
    /// The operand in the node's type.
    Convert(NodeId),
    /// In a map, an entry of a stage, or of an array that is never stored to.
    Entry(Access),
    /// The operand, told apart from equal ones so that it can vary alone. This and the next two guide derivatives,
    /// and are gone when tracing ends.
    Marked(u32, NodeId),
    /// The operand, with no derivative.
    Frozen(NodeId),
    /// A value whose derivative has one more term.
    Sloped {
        /// The value.
        value: NodeId,
        /// What it also varies with.
        input: NodeId,
        /// The factor of that input's derivative.
        slope: NodeId,
    },
}

impl Op {
    /// The same operation on other operands, which are visited in order.
    #[must_use]
    pub fn map(self, mut replace: impl FnMut(NodeId) -> NodeId) -> Self {
        match self {
            Self::Lookup(table, column, row) => Self::Lookup(table, column, replace(row)),
            Self::Gather(field, number) => Self::Gather(field, replace(number)),
            Self::Sum { depth, start, end, term } => {
                Self::Sum { depth, start: replace(start), end: replace(end), term: replace(term) }
            }
            Self::Unary(op, a) => Self::Unary(op, replace(a)),
            Self::Binary(op, a, b) => Self::Binary(op, replace(a), replace(b)),
            Self::MultiplyAdd(a, b, c) => Self::MultiplyAdd(replace(a), replace(b), replace(c)),
            Self::Select(a, b, c) => Self::Select(replace(a), replace(b), replace(c)),
            Self::Convert(a) => Self::Convert(replace(a)),
            Self::Entry(Access { place, row, column }) => {
                Self::Entry(Access { place, row: replace(row), column: replace(column) })
            }
            Self::Marked(mark, a) => Self::Marked(mark, replace(a)),
            Self::Frozen(a) => Self::Frozen(replace(a)),
            Self::Sloped { value, input, slope } => {
                Self::Sloped { value: replace(value), input: replace(input), slope: replace(slope) }
            }
            leaf => leaf,
        }
    }

    /// The nodes that it uses.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = NodeId> {
        let operands = match self {
            Self::Lookup(_, _, a) | Self::Gather(_, a) | Self::Unary(_, a) | Self::Convert(a) => {
                [Some(a), None, None]
            }
            Self::Marked(_, a) | Self::Frozen(a) => [Some(a), None, None],
            Self::Binary(_, a, b) | Self::Entry(Access { row: a, column: b, .. }) => [Some(a), Some(b), None],
            Self::Sloped { value, input, slope } => [Some(value), Some(input), Some(slope)],
            Self::MultiplyAdd(a, b, c) | Self::Select(a, b, c) => [Some(a), Some(b), Some(c)],
            Self::Sum { start, end, term, .. } => [Some(start), Some(end), Some(term)],
            _ => [None; 3],
        };
        operands.into_iter().flatten()
    }

    /// The operands whose derivatives enter its own.
    pub(crate) fn varying_operands(self) -> impl Iterator<Item = NodeId> {
        self.operands().take(match self {
            Self::Frozen(_) => 0,
            Self::Sloped { .. } => 2,
            _ => 3,
        })
    }
}

/// An operation and the type of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// What it computes.
    pub op: Op,
    /// The type of the result.
    pub ty: Type,
}

/// Expressions that share their common parts.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    known: HashMap<Node, NodeId>,
}

impl Graph {
    /// Adds a node, or finds one with the same bits for every input.
    pub fn add(&mut self, op: Op, ty: Type) -> NodeId {
        let node = match simplify(self, Node { op, ty }) {
            Some(Simplified::Node(existing)) => return existing,
            Some(Simplified::Constant(value)) => Node { op: Op::Constant(value), ty },
            None => Node { op, ty },
        };
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            NodeId(self.nodes.len() as u32 - 1)
        })
    }

    /// Adds a constant.
    pub fn constant(&mut self, value: Scalar) -> NodeId {
        self.add(Op::Constant(value), value.ty())
    }

    /// The value of a node that is a constant.
    pub fn as_constant(&self, node: NodeId) -> Option<Scalar> {
        match self[node].op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// All nodes, operands first.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, Node)> + '_ {
        self.nodes_from(0)
    }

    /// The nodes from some place on.
    pub(crate) fn nodes_from(&self, first: usize) -> impl ExactSizeIterator<Item = (NodeId, Node)> + '_ {
        (first..self.nodes.len()).map(|index| (NodeId(index as u32), self.nodes[index]))
    }

    /// The nodes that the roots need, themselves included, operands first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        // From the highest number down, so that the work does not grow with the rest of the graph.
        let (mut pending, mut found) = (BinaryHeap::from_iter(roots), Vec::new());
        while let Some(node) = pending.pop() {
            if found.last() != Some(&node) {
                found.push(node);
                pending.extend(self[node].op.operands());
            }
        }
        found.reverse();
        found
    }

    /// For each node, a bit for the depth of every counter that it uses from a sum around it.
    pub fn free_counters(&self) -> Vec<u32> {
        let mut free: Vec<u32> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            free.push(match node.op {
                Op::Counter(depth) => 1 << depth,
                Op::Sum { depth, start, end, term } => {
                    free[start.index()] | free[end.index()] | free[term.index()] & !(1 << depth)
                }
                op => op.operands().fold(0, |all, operand| all | free[operand.index()]),
            });
        }
        free
    }

    /// Copies an expression of another graph into this one. `rule` sees each node with its operands
    /// already copied, and may give a replacement.
    pub fn import(
        &mut self,
        from: &Self,
        root: NodeId,
        rule: impl FnMut(&mut Self, Node) -> Option<NodeId>,
    ) -> NodeId {
        let mut copies = HashMap::new();
        self.import_all(from, &from.reachable([root]), &mut copies, rule);
        copies[&root]
    }

    /// [`Graph::import`] for some nodes, operands first. Those that `copies` already has are left out.
    pub fn import_all(
        &mut self,
        from: &Self,
        nodes: &[NodeId],
        copies: &mut HashMap<NodeId, NodeId>,
        mut rule: impl FnMut(&mut Self, Node) -> Option<NodeId>,
    ) {
        for &original in nodes {
            if !copies.contains_key(&original) {
                let node =
                    Node { op: from[original].op.map(|operand| copies[&operand]), ty: from[original].ty };
                let copy = rule(self, node).unwrap_or_else(|| self.add(node.op, node.ty));
                copies.insert(original, copy);
            }
        }
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }
}
