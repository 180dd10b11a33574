//! How each value differs between the SIMD lanes of a CPU. Only what differs is a vector, and only control that
//! differs needs a mask.

use std::collections::{HashMap, HashSet};

use fieldsmith_kernel::map::{Access, ITEM, Map, Place, Statement};
use fieldsmith_kernel::{BinaryOp, Node, NodeId, Number, Op, Type};

/// `aligned` says that the first lane holds a multiple of the number of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spread {
    Uniform {
        aligned: bool,
    },
    /// Each lane holds one more than the last.
    Consecutive {
        aligned: bool,
    },
    Varying,
}

/// What the lanes run across.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Across {
    /// There is one lane, as in a GPU thread.
    Nothing,
    Items,
    /// The turns of each `sum` and `each` that stands within no other loop of that kind.
    Turns,
}

pub(crate) struct Spreads<'a> {
    map: &'a Map,
    across: Across,
    lanes: usize,
    nodes: Vec<Spread>,
    variables: HashMap<u32, Spread>,
    varying_privates: HashSet<u32>,
    /// The counters of the loops that some lanes leave before others.
    ragged: HashSet<u32>,
}

/// What surrounds a statement.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    /// How many of the blocks around it some lanes may skip.
    masks: usize,
    /// The innermost loop, and that number within it.
    innermost: Option<(u32, usize)>,
    is_in_shared_loop: bool,
}

impl<'a> Spreads<'a> {
    pub fn new(map: &'a Map, across: Across, lanes: usize) -> Self {
        let item = (across == Across::Items).then_some((ITEM, Spread::Consecutive { aligned: true }));
        let (nodes, variables) = (Vec::new(), item.into_iter().collect());
        let mut spreads = Self {
            map,
            across,
            lanes,
            nodes,
            variables,
            varying_privates: HashSet::new(),
            ragged: HashSet::new(),
        };
        // Everything starts out uniform, and what is found to vary stays so.
        loop {
            spreads.nodes.clear();
            for (_, node) in map.graph.nodes() {
                spreads.nodes.push(spreads.of_node(node));
            }
            let size = |spreads: &Self| {
                spreads.variables.len() + spreads.varying_privates.len() + spreads.ragged.len()
            };
            let before = size(&spreads);
            if across != Across::Nothing {
                spreads.visit(&map.body, Surroundings::default(), &mut HashMap::new());
            }
            if size(&spreads) == before {
                return spreads;
            }
        }
    }

    pub fn of(&self, node: NodeId) -> Spread {
        self.nodes[node.index()]
    }

    pub fn is_uniform(&self, node: NodeId) -> bool {
        matches!(self.of(node), Spread::Uniform { .. })
    }

    pub fn variable_varies(&self, variable: u32) -> bool {
        self.variables.get(&variable) == Some(&Spread::Varying)
    }

    /// Whether each lane has its own copy of a place.
    pub fn place_varies(&self, place: u32) -> bool {
        match self.map.places[place as usize] {
            Place::Array(_) => false,
            Place::Private(..) => self.varying_privates.contains(&place),
            Place::Stage { .. } => self.across == Across::Items,
        }
    }

    pub fn is_ragged(&self, counter: u32) -> bool {
        self.ragged.contains(&counter)
    }

    pub fn access_varies(&self, access: Access) -> bool {
        self.place_varies(access.place) || !self.is_uniform(access.row) || !self.is_uniform(access.column)
    }

    fn of_node(&self, node: Node) -> Spread {
        use Spread::{Consecutive, Uniform, Varying};
        let is_fixed_multiple =
            |node| self.map.graph.as_constant(node).is_some() && self.of(node) == Uniform { aligned: true };
        let special = match node.op {
            Op::Variable(variable) => self.variables.get(&variable).copied(),
            Op::Entry(access) => self.access_varies(access).then_some(Varying),
            _ if node.ty != Type::I32 => None,
            Op::Constant(value) => {
                Some(Uniform { aligned: i64::from_scalar(value) % self.lanes as i64 == 0 })
            }
            Op::Binary(op, left, right) => match (op, self.of(left), self.of(right)) {
                (BinaryOp::Add | BinaryOp::Subtract, Uniform { aligned: a }, Uniform { aligned: b }) => {
                    Some(Uniform { aligned: a && b })
                }
                (BinaryOp::Add | BinaryOp::Subtract, Consecutive { aligned: a }, Uniform { aligned: b })
                | (BinaryOp::Add, Uniform { aligned: a }, Consecutive { aligned: b }) => {
                    Some(Consecutive { aligned: a && b })
                }
                (BinaryOp::Multiply, Uniform { aligned: a }, Uniform { aligned: b }) => {
                    Some(Uniform { aligned: a || b })
                }
                (BinaryOp::Quotient, Consecutive { aligned: true }, _) if is_fixed_multiple(right) => {
                    Some(Uniform { aligned: false })
                }
                _ => None,
            },
            _ => None,
        };
        let is_uniform = || node.op.operands().all(|operand| self.is_uniform(operand));
        special.unwrap_or_else(|| if is_uniform() { Uniform { aligned: false } } else { Varying })
    }

    /// `declared` holds the number of masks around each private place.
    fn visit(&mut self, statements: &[Statement], around: Surroundings, declared: &mut HashMap<u32, usize>) {
        for statement in statements {
            let varies = !statement.operands().into_iter().all(|operand| self.is_uniform(operand));
            match *statement {
                Statement::Declare(place, _) => {
                    declared.insert(place, around.masks);
                    self.varying_privates.extend(varies.then_some(place));
                }
                Statement::Load(variable, access) => {
                    self.variables.extend(self.access_varies(access).then_some((variable, Spread::Varying)));
                }
                Statement::Store(Access { place, .. }, _) => {
                    let differs = declared.get(&place).is_some_and(|&masks| varies || masks != around.masks);
                    self.varying_privates.extend(differs.then_some(place));
                }
                Statement::Leave(_) => {
                    let left = around.innermost.filter(|&(_, masks)| varies || masks != around.masks);
                    self.ragged.extend(left.map(|(counter, _)| counter));
                }
                Statement::When(_, ref body) => {
                    self.visit(
                        body,
                        Surroundings { masks: around.masks + usize::from(varies), ..around },
                        declared,
                    );
                }
                _ => self.visit_loop(statement, varies, around, declared),
            }
        }
    }

    fn visit_loop(
        &mut self,
        statement: &Statement,
        bounds_vary: bool,
        around: Surroundings,
        declared: &mut HashMap<u32, usize>,
    ) {
        let Some(turns) = statement.turns() else { return };
        let is_split =
            self.across == Across::Turns && !around.is_in_shared_loop && is_split_on_cpu(statement);
        if is_split {
            self.variables.insert(turns.counter, Spread::Consecutive { aligned: true });
        } else if !self.is_uniform(turns.start) {
            self.variables.insert(turns.counter, Spread::Varying);
        }
        self.ragged.extend(bounds_vary.then_some(turns.counter));
        if let (Statement::Sum(_, totals), false) = (statement, is_split) {
            let varies = bounds_vary || statement.terms().any(|term| !self.is_uniform(term));
            self.variables
                .extend(totals.iter().filter(|_| varies).map(|&(total, _)| (total, Spread::Varying)));
        }
        let masks = around.masks + usize::from(self.is_ragged(turns.counter));
        let is_in_shared_loop = around.is_in_shared_loop || !matches!(statement, Statement::Repeat(_));
        self.visit(
            &turns.body,
            Surroundings { masks, innermost: Some((turns.counter, masks)), is_in_shared_loop },
            declared,
        );
    }
}

/// Stages are short and read each other at any turn, so lanes serve them better across items.
pub(crate) fn is_split_on_cpu(statement: &Statement) -> bool {
    matches!(statement, Statement::Each(_) | Statement::Sum(..))
}
