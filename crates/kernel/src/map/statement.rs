//! The statements of a map, and the places that they load from and store to.

use super::Array;
use crate::graph::NodeId;
use crate::types::Type;

/// Something with rows and columns.
#[derive(Clone, Debug)]
pub enum Place {
    /// An array that all items share. Rows that it lacks read as zero and drop stores.
    Array(Array),
    /// One column of rows that belongs to whoever declares it. A variable has one row.
    Private(Type, usize),
    /// The values of a stage, a row for each turn.
    Stage {
        /// The number of turns.
        count: usize,
        /// The type of each column.
        columns: Vec<Type>,
    },
}

/// One entry of a place. But for the rows of arrays, an index that is out of range stands for the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The place, by its number in the map.
    pub place: u32,
    /// An `I32`.
    pub row: NodeId,
    /// An `I32`.
    pub column: NodeId,
}

/// A body that runs for each `I32` from `start` up to but without `end`.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The variable that counts.
    pub counter: u32,
    /// Its first value; zero except in [`Statement::Repeat`].
    pub start: NodeId,
    /// The value before which it stops.
    pub end: NodeId,
    /// What is done in each turn.
    pub body: Vec<Statement>,
}

/// One step of a body.
#[derive(Clone, Debug)]
pub enum Statement {
    /// A private place begins, with this value in every row.
    Declare(u32, NodeId),
    /// A variable is given what an entry holds now.
    Load(u32, Access),
    /// An entry is given a value.
    Store(Access, NodeId),
    /// Statements that run where a condition holds.
    When(NodeId, Vec<Statement>),
    /// The innermost loop ends where a condition holds.
    Leave(NodeId),
    /// Turns in order.
    Repeat(Loop),
    /// Independent turns.
    Each(Loop),
    /// Independent turns that end by storing a row of a stage's place.
    Stage {
        /// Its name in generated source.
        name: String,
        /// The place.
        place: u32,
        /// The turns.
        turns: Loop,
    },
    /// Variables are given the totals of terms. Neighbouring terms are added in pairs, level by level, and zero is
    /// added last.
    Sum(Loop, Vec<(u32, NodeId)>),
}

impl Statement {
    /// Its turns, if it is a loop.
    pub fn turns(&self) -> Option<&Loop> {
        match self {
            Self::Repeat(turns) | Self::Each(turns) | Self::Stage { turns, .. } | Self::Sum(turns, _) => {
                Some(turns)
            }
            _ => None,
        }
    }

    /// The statements directly within it.
    pub fn body(&self) -> &[Self] {
        match self {
            Self::When(_, body) => body,
            other => other.turns().map_or(&[], |turns| &turns.body),
        }
    }

    /// The nodes that it needs before it begins.
    pub fn operands(&self) -> Vec<NodeId> {
        match *self {
            Self::Declare(_, node) | Self::When(node, _) | Self::Leave(node) => vec![node],
            Self::Load(_, access) => vec![access.row, access.column],
            Self::Store(access, value) => vec![access.row, access.column, value],
            _ => self.turns().map_or(vec![], |turns| vec![turns.start, turns.end]),
        }
    }

    /// The nodes that it needs at the end of each turn.
    pub fn terms(&self) -> impl Iterator<Item = NodeId> + '_ {
        let totals = if let Self::Sum(_, totals) = self { &totals[..] } else { &[] };
        totals.iter().map(|&(_, term)| term)
    }

    /// Itself and all the statements within it, in order.
    pub fn flattened(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.body().iter().flat_map(Self::flattened)).collect()
    }

    /// The nodes that it or any statement within it uses directly.
    pub fn roots(&self) -> Vec<NodeId> {
        self.flattened()
            .into_iter()
            .flat_map(|inner| inner.operands().into_iter().chain(inner.terms()))
            .collect()
    }

    /// The same statement on other nodes.
    #[must_use]
    pub fn map(&self, replace: &impl Fn(NodeId) -> NodeId) -> Self {
        let block = |body: &[Self]| body.iter().map(|inner| inner.map(replace)).collect();
        let access = |at: &Access| Access { row: replace(at.row), column: replace(at.column), ..*at };
        let turns = |turns: &Loop| Loop {
            counter: turns.counter,
            start: replace(turns.start),
            end: replace(turns.end),
            body: block(&turns.body),
        };
        match self {
            Self::Declare(place, value) => Self::Declare(*place, replace(*value)),
            Self::Load(variable, at) => Self::Load(*variable, access(at)),
            Self::Store(at, value) => Self::Store(access(at), replace(*value)),
            Self::When(condition, body) => Self::When(replace(*condition), block(body)),
            Self::Leave(condition) => Self::Leave(replace(*condition)),
            Self::Repeat(inner) => Self::Repeat(turns(inner)),
            Self::Each(inner) => Self::Each(turns(inner)),
            Self::Stage { name, place, turns: inner } => {
                Self::Stage { name: name.clone(), place: *place, turns: turns(inner) }
            }
            Self::Sum(inner, totals) => {
                Self::Sum(turns(inner), totals.iter().map(|&(total, term)| (total, replace(term))).collect())
            }
        }
    }
}
