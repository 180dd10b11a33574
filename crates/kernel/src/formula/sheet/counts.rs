//! How much arithmetic a sheet takes.

use std::collections::HashSet;
use std::fmt;

use super::Sheet;
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::graph::{NodeId, Op};

const KINDS: [&str; 5] = ["additions", "multiplications", "divisions", "functions", "comparisons"];

/// The operations of one evaluation. Signs, conjugates, parts and selections are free. It displays as a few lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Additions, multiplications, divisions, functions and comparisons, of reals.
    pub real: [usize; 5],
    /// The same, with a complex operand or result.
    pub complex: [usize; 5],
    /// The real operations in all of them.
    pub real_total: usize,
    /// What that would be if only named values were shared.
    pub unshared_total: usize,
}

fn kind(op: Op) -> Option<usize> {
    match op {
        Op::Binary(BinaryOp::Add | BinaryOp::Subtract, ..) => Some(0),
        Op::Binary(BinaryOp::Multiply, ..) => Some(1),
        Op::Binary(BinaryOp::Divide, ..) => Some(2),
        Op::Unary(UnaryOp::Sqrt | UnaryOp::Function(_), _) => Some(3),
        Op::Binary(op, ..) if op.is_function() => Some(3),
        Op::Binary(op, ..) if op.compares() => Some(4),
        _ => None,
    }
}

impl Sheet {
    /// Counts its operations.
    pub fn counts(&self) -> Counts {
        let (mut counts, graph) = (Counts::default(), &self.graph);
        let outputs = self.outputs.iter().map(|port| port.node);
        let named: HashSet<NodeId> = self.names.iter().map(|&(_, node)| node).chain(outputs).collect();
        let mut unshared = vec![0_usize; graph.nodes().len()];
        for &node in &self.operations {
            let op = graph[node].op;
            let (tally, cost) = match self.expansion(node) {
                Some(expansion) => (
                    &mut counts.complex,
                    expansion.graph.nodes().filter_map(|(_, inner)| kind(inner.op)).count(),
                ),
                None => (&mut counts.real, usize::from(kind(op).is_some())),
            };
            if cost > 0 {
                tally[kind(op).unwrap_or(3)] += 1;
            }
            counts.real_total += cost;
            let tree = op.operands().fold(cost, |sum, operand| sum.saturating_add(unshared[operand.index()]));
            if named.contains(&node) {
                counts.unshared_total = counts.unshared_total.saturating_add(tree);
            } else {
                unshared[node.index()] = tree;
            }
        }
        counts
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, tally) in [("Real", self.real), ("Complex", self.complex)] {
            let used = KINDS.iter().zip(tally).filter(|&(_, count)| count > 0);
            let parts: Vec<_> = used
                .map(|(kind, count)| {
                    format!("{count} {}", if count == 1 { &kind[..kind.len() - 1] } else { kind })
                })
                .collect();
            if !parts.is_empty() {
                writeln!(formatter, "{label}: {}", parts.join(", "))?;
            }
        }
        write!(formatter, "Real operations in all: {}", self.real_total)?;
        match self.unshared_total {
            total if total > self.real_total => {
                write!(formatter, ", or {total} without sharing common terms")
            }
            _ => Ok(()),
        }
    }
}
