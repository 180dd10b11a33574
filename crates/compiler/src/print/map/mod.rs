//! Prints one kernel of a map. A GPU thread and a CPU without vectors run the same scalar code. With vectors, values
//! that differ between lanes are vectors, and control that differs becomes masks.

mod arrays;
mod control;
mod frame;
mod locals;
mod prelude;
mod root;
mod sums;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use fieldsmith_kernel::map::{Access, Map, Place, Statement};
use fieldsmith_kernel::{Node, NodeId, Op};

pub(crate) use arrays::is_contiguous;
pub(crate) use sums::sum_bytes;

use super::writer::{Writer, emit};
use crate::map::bounds::Bounds;
use crate::map::spread::Spreads;
use crate::map::survey::Survey;
use crate::map::{MapLaunch, Mapping};
use crate::target::{Dialect, Target};

pub(crate) fn print(survey: &Survey<'_>, mapping: &Mapping, items: usize, target: &Target) -> MapLaunch {
    let spreads = Spreads::new(survey.map, mapping.across, mapping.lanes);
    let mut printer = Printer {
        survey,
        map: survey.map,
        mapping: *mapping,
        items,
        dialect: target.dialect,
        bounds: Bounds::new(survey.map, &spreads),
        spreads,
        out: Writer::default(),
        scopes: Vec::new(),
        opened: 0,
        is_computed: vec![false; survey.map.graph.nodes().len()],
        temporaries: 0,
        declared_under: HashMap::new(),
        arrays: BTreeSet::new(),
        expansions: BTreeMap::new(),
        vector_nodes: Vec::new(),
        roots: 0,
        is_in_shared_loop: false,
        contended: control::contended(survey),
        unsettled: None,
    };
    printer.block(printer.item_mask(), false, |_| {});
    printer.finish()
}

struct Printer<'a> {
    survey: &'a Survey<'a>,
    map: &'a Map,
    mapping: Mapping,
    items: usize,
    dialect: Dialect,
    spreads: Spreads<'a>,
    bounds: Bounds<'a>,
    out: Writer,
    scopes: Vec<Scope>,
    /// How many blocks have been opened.
    opened: usize,
    is_computed: Vec<bool>,
    temporaries: usize,
    /// The mask under which each private place was declared.
    declared_under: HashMap<u32, Option<String>>,
    /// The places that became parameters.
    arrays: BTreeSet<u32>,
    /// The double-double functions that are called, by their name and whether they take vectors.
    expansions: BTreeMap<(String, bool), Writer>,
    /// The operations in those that take vectors.
    vector_nodes: Vec<Node>,
    /// How many roots [`root`] has had a say in.
    roots: usize,
    is_in_shared_loop: bool,
    /// The arrays through which the threads of a team could disturb each other.
    contended: BTreeSet<u32>,
    /// Whether the whole team has stored to one of those since its last barrier, or only loaded from one.
    unsettled: Option<control::Unsettled>,
}

/// An open block.
struct Scope {
    /// The vector of the lanes that run it, unless all do.
    mask: Option<String>,
    is_loop: bool,
    /// Its expressions that are still to come.
    waiting: VecDeque<NodeId>,
    /// Entries whose turn has passed. They are loaded when first used, which spares registers.
    deferred: BTreeSet<NodeId>,
    /// The offsets of the rows of arrays that it has worked out.
    rows: HashMap<(u32, NodeId, bool), String>,
}

impl Printer<'_> {
    /// Prints the statements of the next block, and then `closing`, which may use a sum's terms.
    fn block(&mut self, mask: Option<String>, is_loop: bool, closing: impl FnOnce(&mut Self)) {
        let (number, survey) = (self.opened, self.survey);
        self.opened += 1;
        let waiting = survey.blocks[number].nodes.iter().copied().collect();
        self.scopes.push(Scope { mask, is_loop, waiting, deferred: BTreeSet::new(), rows: HashMap::new() });
        let statements = survey.statements_of(number);
        for (place, statement) in statements.iter().enumerate() {
            self.compute(statement.roots());
            self.statement(statement, number == 0 && place + 1 == statements.len());
        }
        self.compute(survey.blocks[number].owner.into_iter().flat_map(Statement::terms).collect());
        closing(self);
        self.scopes.pop();
    }

    fn scope(&mut self) -> &mut Scope {
        let innermost = self.scopes.len() - 1;
        &mut self.scopes[innermost]
    }

    fn mask(&self) -> Option<String> {
        self.scopes.last().and_then(|scope| scope.mask.clone())
    }

    /// Computes this block's share of some expressions, and whatever was traced before them.
    fn compute(&mut self, roots: Vec<NodeId>) {
        let (graph, last) = (&self.map.graph, roots.iter().max().copied());
        while let Some(node) = self.scope().waiting.front().copied().filter(|&node| Some(node) <= last) {
            self.scope().waiting.pop_front();
            if matches!(graph[node].op, Op::Entry(_)) {
                self.scope().deferred.insert(node);
            } else {
                self.compute_now(node);
            }
        }
        let mut pending = roots;
        let mut seen = BTreeSet::new();
        while let Some(node) = pending.pop().filter(|_| !self.scope().deferred.is_empty()) {
            if self.scope().deferred.contains(&node) {
                self.compute_now(node);
            } else if !self.is_computed[node.index()] && seen.insert(node) {
                pending.extend(graph[node].op.operands());
            }
        }
    }

    fn compute_now(&mut self, node: NodeId) {
        for operand in self.map.graph[node].op.operands() {
            if self.scope().deferred.contains(&operand) {
                self.compute_now(operand);
            }
        }
        self.scope().deferred.remove(&node);
        self.is_computed[node.index()] = true;
        let (ty, expression) =
            (self.type_name(self.map.graph[node].ty, self.is_vector(node)), self.expression(node));
        emit!(self.out, "const {ty} t{} = {expression};", node.index());
    }

    fn statement(&mut self, statement: &Statement, is_last: bool) {
        match *statement {
            Statement::Declare(place, value) => self.declare(place, value),
            Statement::Load(variable, access) => {
                self.before_touching(access.place, control::Unsettled::Loads);
                let ty =
                    self.type_name(self.survey.type_of(access.place), self.spreads.variable_varies(variable));
                let entry = self.load(access);
                emit!(self.out, "const {ty} v{variable} = {entry};");
            }
            Statement::Store(access, value) => {
                self.before_touching(access.place, control::Unsettled::Stores);
                match &self.map.places[access.place as usize] {
                    Place::Array(array) => self.store_to_array(array, access, value),
                    _ => self.store_to_local(access, value),
                }
            }
            Statement::When(condition, _) => self.when(condition),
            Statement::Leave(condition) => self.leave(condition),
            Statement::Repeat(ref turns) => self.serial_loop(turns, |_| {}),
            Statement::Each(ref turns) => self.independent_loop(statement, turns, is_last),
            Statement::Stage { ref name, ref turns, .. } => {
                emit!(self.out, "// {name}");
                self.independent_loop(statement, turns, is_last);
            }
            Statement::Sum(ref turns, ref totals) => self.sum(statement, turns, totals),
        }
    }

    fn load(&mut self, access: Access) -> String {
        match &self.map.places[access.place as usize] {
            Place::Array(array) => self.load_from_array(array, access),
            _ => self.load_from_local(access),
        }
    }

    fn temporary(&mut self, prefix: &str) -> String {
        self.temporaries += 1;
        format!("{prefix}{}", self.temporaries)
    }
}
