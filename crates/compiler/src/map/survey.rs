//! What the scheduler and the printer need to know of one kernel: its loops, its work and its local memory.

use std::collections::{BTreeMap, BTreeSet};

use fieldsmith_kernel::map::{Loop, Map, Place, Statement};
use fieldsmith_kernel::{Graph, NodeId, Number, Op, Scalar, Type};

use super::fuse::entries;
use super::scopes::{Block, blocks};

/// Guesses for loops whose length is loaded: those that a team can split, and serial ones.
const USUAL_SHARED_TURNS: usize = 256;
const USUAL_SERIAL_TURNS: usize = 8;
/// Roughly the instructions of a double-double operation.
const DOUBLE_DOUBLE_COST: f64 = 15.0;

pub(crate) struct Survey<'a> {
    pub map: &'a Map,
    pub blocks: Vec<Block<'a>>,
    /// How often an item runs each block, as far as that can be told.
    pub runs: Vec<f64>,
    /// The sums, `each`es and stages that stand within no other.
    pub shared_loops: Vec<&'a Statement>,
    /// For each stage's place that is in use, where it begins in the item's local memory of its type.
    pub local_offsets: BTreeMap<u32, usize>,
    /// The entries of that memory. Stages whose values are not needed at the same time share some.
    pub local_lengths: BTreeMap<Type, usize>,
}

impl<'a> Survey<'a> {
    pub fn new(map: &'a Map) -> Self {
        let mut survey = Self {
            map,
            blocks: blocks(map),
            runs: Vec::new(),
            shared_loops: shared_loops(&map.body),
            local_offsets: BTreeMap::new(),
            local_lengths: BTreeMap::new(),
        };
        for block in &survey.blocks {
            let runs = block
                .owner
                .map_or(1.0, |owner| survey.runs[block.parent] * survey.likely_turns(owner) as f64);
            survey.runs.push(runs);
        }
        survey.allot_local_memory();
        survey
    }

    /// The turns of a loop, if constants and arguments decide them.
    pub fn known_turns(&self, turns: &Loop) -> Option<usize> {
        let value = |node: NodeId| {
            let mut folded = Graph::default();
            let root = folded.import(&self.map.graph, node, |graph, node| {
                let argument =
                    self.map.arguments.iter().find(|(variable, _)| node.op == Op::Variable(*variable));
                argument.map(|&(_, value)| graph.constant(Scalar::I32(value)))
            });
            folded.as_constant(root).map(i64::from_scalar)
        };
        Some((value(turns.end)? - value(turns.start)?).max(0) as usize)
    }

    /// The turns of a loop whose bounds are constants.
    pub fn fixed_turns(&self, turns: &Loop) -> Option<usize> {
        self.map
            .graph
            .as_constant(turns.start)
            .and(self.map.graph.as_constant(turns.end))
            .and(self.known_turns(turns))
    }

    pub fn likely_turns(&self, statement: &Statement) -> usize {
        let usual =
            if matches!(statement, Statement::Repeat(_)) { USUAL_SERIAL_TURNS } else { USUAL_SHARED_TURNS };
        statement.turns().map_or(1, |turns| self.known_turns(turns).unwrap_or(usual))
    }

    /// How many `when`s a block stands in, its own included.
    pub fn conditions_around(&self, block: usize) -> usize {
        let Block { owner: Some(owner), parent, .. } = self.blocks[block] else { return 0 };
        self.conditions_around(parent) + usize::from(matches!(owner, Statement::When(..)))
    }

    pub fn statements_of(&self, block: usize) -> &'a [Statement] {
        self.blocks[block].owner.map_or(&self.map.body[..], Statement::body)
    }

    /// Roughly the instructions of one run of a block, without the blocks in it.
    pub fn length_of(&self, block: usize) -> f64 {
        let cost =
            |&node: &NodeId| if self.map.graph[node].ty == Type::Dd { DOUBLE_DOUBLE_COST } else { 1.0 };
        self.blocks[block].nodes.iter().map(cost).sum::<f64>() + self.statements_of(block).len() as f64
    }

    /// Roughly the instructions of an item.
    pub fn work(&self) -> f64 {
        self.runs.iter().enumerate().map(|(block, runs)| runs * self.length_of(block)).sum()
    }

    /// Every statement, with those within it.
    pub fn statements(&self) -> impl Iterator<Item = &'a Statement> + use<'a> {
        self.map.body.iter().flat_map(Statement::flattened)
    }

    pub fn types(&self) -> BTreeSet<Type> {
        let nodes = self.map.graph.reachable(self.map.body.iter().flat_map(Statement::roots));
        let loaded = self.statements().filter_map(|statement| match statement {
            Statement::Load(_, access) => Some(self.type_of(access.place)),
            _ => None,
        });
        nodes.into_iter().map(|node| self.map.graph[node].ty).chain(loaded).chain([Type::I32]).collect()
    }

    /// The bytes of the widest word that the kernel computes with.
    pub fn widest_word(&self) -> usize {
        self.types().into_iter().map(|ty| ty.bytes().min(8)).max().unwrap_or(4)
    }

    /// The type of a place. After fusion, all columns of a stage have the same.
    pub fn type_of(&self, place: u32) -> Type {
        match &self.map.places[place as usize] {
            Place::Array(array) => array.ty(),
            Place::Private(ty, _) => *ty,
            Place::Stage { columns, .. } => columns[0],
        }
    }

    /// The bytes that an item's stages keep for each other.
    pub fn local_bytes(&self) -> usize {
        self.local_lengths.iter().map(|(ty, length)| ty.bytes() * length).sum()
    }

    fn allot_local_memory(&mut self) {
        // The first and last outermost statement that uses each place.
        let mut spans: BTreeMap<u32, [usize; 2]> = BTreeMap::new();
        for (number, statement) in self.map.body.iter().enumerate().filter(|_| !self.shared_loops.is_empty())
        {
            let stored = statement.body().iter().filter_map(|inner| match inner {
                Statement::Store(access, _) => Some(*access),
                _ => None,
            });
            for access in stored.chain(entries(&self.map.graph, statement.roots())) {
                spans.entry(access.place).or_insert([number; 2])[1] = number;
            }
        }
        let mut taken: Vec<(Type, usize, std::ops::Range<usize>)> = Vec::new();
        for (place, [first, last]) in spans {
            let Place::Stage { count, columns } = &self.map.places[place as usize] else { continue };
            let (ty, length) = (columns[0], count * columns.len());
            taken.retain(|(_, until, _)| *until >= first);
            taken.sort_by_key(|(_, _, range)| range.start);
            let others = taken.iter().filter(|(other, ..)| *other == ty);
            let offset =
                others.fold(
                    0,
                    |offset, (_, _, range)| {
                        if offset + length <= range.start { offset } else { offset.max(range.end) }
                    },
                );
            taken.push((ty, last, offset..offset + length));
            self.local_offsets.insert(place, offset);
            let total = self.local_lengths.entry(ty).or_default();
            *total = (*total).max(offset + length);
        }
    }
}

fn shared_loops(statements: &[Statement]) -> Vec<&Statement> {
    let of = |statement| match statement {
        &Statement::Each(_) | &Statement::Stage { .. } | &Statement::Sum(..) => vec![statement],
        _ => shared_loops(Statement::body(statement)),
    };
    statements.iter().flat_map(of).collect()
}
