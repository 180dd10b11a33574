//! Recording the statements of a map, and the rules of where values and places may be used.

use std::collections::HashMap;
use std::panic::Location;

use super::{Access, ITEM, Map, Place, Statement};
use crate::contract::contract;
use crate::graph::{Graph, NodeId, Op};
use crate::trace::{Recorded, Recording};
use crate::types::Type;

/// What a block is the body of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Map,
    When,
    Repeat,
    /// Turns that a team may split: of an `each` or a stage, and of a `sum`.
    Each,
    Sum,
}

struct Block {
    /// Blocks are numbered as they open, so of two open ones the inner has the higher number.
    number: u32,
    kind: Kind,
    statements: Vec<Statement>,
}

pub(crate) struct Body {
    pub(super) places: Vec<Place>,
    /// Equal arguments from one line of Rust are one.
    pub(super) arguments: Vec<(u32, i32, &'static Location<'static>)>,
    /// Each real that was stored or summed, with the size of the graph at the time.
    pub escapes: Vec<(NodeId, usize)>,
    open: Vec<Block>,
    blocks: u32,
    /// The block of each variable and private place, and the innermost one that each node depends on.
    variables: Vec<u32>,
    privates: HashMap<u32, u32>,
    homes: Vec<u32>,
}

impl Body {
    pub fn new() -> Self {
        Self {
            places: Vec::new(),
            arguments: Vec::new(),
            escapes: Vec::new(),
            open: vec![Block { number: 0, kind: Kind::Map, statements: Vec::new() }],
            blocks: 1,
            variables: vec![0; ITEM as usize + 1],
            privates: HashMap::new(),
            homes: Vec::new(),
        }
    }

    /// Refuses a value that depends on a block that has ended.
    pub fn check_visible(&mut self, graph: &Graph, node: NodeId) -> Recorded<()> {
        for (_, new) in graph.nodes_from(self.homes.len()) {
            self.homes.push(match new.op {
                Op::Variable(variable) => self.variables[variable as usize],
                op => op.operands().map(|operand| self.homes[operand.index()]).max().unwrap_or(0),
            });
        }
        if self.open.iter().any(|block| block.number == self.homes[node.index()]) {
            return Ok(());
        }
        Err("a value is used outside the loop or `when` that made it; pass it through a variable".into())
    }

    pub fn place(&self, access: Access) -> &Place {
        &self.places[access.place as usize]
    }

    pub(super) fn open(&mut self, kind: Kind) {
        self.open.push(Block { number: self.blocks, kind, statements: Vec::new() });
        self.blocks += 1;
    }

    pub(super) fn close(&mut self) -> Vec<Statement> {
        self.open.pop().map(|block| block.statements).unwrap_or_default()
    }

    pub(super) fn is_outermost(&self) -> bool {
        self.open.len() == 1
    }

    pub(super) fn is_in_sum(&self) -> bool {
        self.open.iter().any(|block| block.kind == Kind::Sum)
    }

    pub(super) fn can_leave(&self) -> bool {
        self.open
            .iter()
            .rfind(|block| block.kind != Kind::When)
            .is_some_and(|block| block.kind == Kind::Repeat)
    }

    /// A new variable of the innermost block, or of the whole map.
    pub(super) fn variable(&mut self, is_global: bool) -> u32 {
        self.variables.push(if is_global { 0 } else { self.innermost().number });
        self.variables.len() as u32 - 1
    }

    pub(super) fn private(&mut self, ty: Type, length: usize) -> u32 {
        self.places.push(Place::Private(ty, length));
        let place = self.places.len() as u32 - 1;
        self.privates.insert(place, self.innermost().number);
        place
    }

    pub(super) fn check_private(&self, place: u32, is_set: bool) -> Recorded<()> {
        let depth = self.open.iter().position(|block| Some(&block.number) == self.privates.get(&place));
        let depth = depth.ok_or("a variable is used outside the block that declared it")?;
        if is_set && self.open[depth + 1..].iter().any(|block| matches!(block.kind, Kind::Each | Kind::Sum)) {
            return Err(
                "the turns of `each`, `sum` and `stage` are independent, so none can set an outer variable"
                    .into(),
            );
        }
        Ok(())
    }

    fn innermost(&self) -> &Block {
        &self.open[self.open.len() - 1]
    }

    /// Places the multiply-adds, and drops what no statement needs.
    pub fn finish(mut self, name: String, traced: &Graph) -> Recorded<Map> {
        let body = self.close();
        let (mut graph, mut copies) = (Graph::default(), HashMap::new());
        let needed = traced.reachable(body.iter().flat_map(Statement::roots));
        graph.import_all(traced, &needed, &mut copies, contract);
        let body: Vec<_> = body.iter().map(|statement| statement.map(&|node| copies[&node])).collect();

        let mut is_stored = vec![false; self.places.len()];
        for statement in body.iter().flat_map(Statement::flattened) {
            if let Statement::Store(access, _) = statement {
                is_stored[access.place as usize] = true;
            }
        }
        for (_, node) in graph.nodes() {
            match node.op {
                Op::Entry(Access { place, .. }) if is_stored[place as usize] => {
                    if let Place::Array(array) = &self.places[place as usize] {
                        return Err(format!(
                            "`{}` is stored to, so read it with `load`, not `at`",
                            array.name()
                        ));
                    }
                }
                Op::Index(_)
                | Op::Parity(_)
                | Op::Step(_)
                | Op::Inside(_)
                | Op::Counter(_)
                | Op::Sum { .. } => {
                    return Err(
                        "a word of stencil chains is used; maps have `item` and their own `sum`".into()
                    );
                }
                _ => {}
            }
        }
        let arguments = self.arguments.iter().map(|&(variable, value, _)| (variable, value)).collect();
        Ok(Map { name, graph, body, places: self.places, arguments })
    }
}

impl Recording {
    pub(super) fn body(&mut self) -> Recorded<&mut Body> {
        Ok(self.body.as_mut().ok_or("a word of maps is used in a stencil chain")?)
    }

    pub(super) fn push(&mut self, statement: Statement) -> Recorded<()> {
        let (graph, body) = (&self.chain.graph, self.body.as_mut().ok_or("a chain has no statements")?);
        let stored = match statement {
            Statement::Declare(_, value) | Statement::Store(_, value) => Some(value),
            _ => None,
        };
        let reals = stored.into_iter().chain(statement.terms()).filter(|&value| graph[value].ty.is_real());
        body.escapes.extend(reals.map(|value| (value, graph.nodes().len())));
        let innermost = body.open.len() - 1;
        body.open[innermost].statements.push(statement);
        Ok(())
    }

    pub(super) fn load(&mut self, access: Access, ty: Type) -> Recorded<NodeId> {
        let variable = self.body()?.variable(false);
        self.push(Statement::Load(variable, access))?;
        Ok(self.chain.graph.add(Op::Variable(variable), ty))
    }
}
