//! Decides in which block each expression is computed: the innermost that holds all its uses, but outside any loop
//! that it does not depend on. Every expression is safe to compute anywhere, so this is only a matter of speed.

use std::collections::HashMap;

use fieldsmith_kernel::map::{Map, Statement};
use fieldsmith_kernel::{NodeId, Op, Scalar};

/// The body of the map, or of one statement.
pub(crate) struct Block<'a> {
    /// The statement whose body it is.
    pub owner: Option<&'a Statement>,
    pub parent: usize,
    /// The expressions computed in it, operands first, without constants and variables.
    pub nodes: Vec<NodeId>,
}

/// The blocks in the order in which they open, so that a block's number exceeds those of the blocks around it.
pub(crate) fn blocks(map: &Map) -> Vec<Block<'_>> {
    let mut walk = Walk {
        blocks: vec![Block { owner: None, parent: 0, nodes: Vec::new() }],
        variables: HashMap::new(),
        uses: Vec::new(),
    };
    walk.visit(&map.body, 0);
    let Walk { mut blocks, variables, uses } = walk;

    let mut homes: Vec<usize> = Vec::new();
    for (_, node) in map.graph.nodes() {
        homes.push(match node.op {
            Op::Variable(variable) => variables.get(&variable).copied().unwrap_or(0),
            op => op.operands().map(|operand| homes[operand.index()]).max().unwrap_or(0),
        });
    }
    let mut needed: Vec<Option<usize>> = vec![None; homes.len()];
    let need = |needed: &mut [Option<usize>], blocks: &[Block<'_>], node: NodeId, mut block: usize| {
        let mut other = needed[node.index()].unwrap_or(block);
        while block != other {
            (block, other) = (block.min(other), blocks[block.max(other)].parent);
        }
        needed[node.index()] = Some(block);
    };
    uses.iter().for_each(|&(node, block)| need(&mut needed, &blocks, node, block));
    // Nothing is gained by leaving a single turn, and a whole team would then compute it.
    let repeats = |owner: &Statement| {
        owner.turns().is_some_and(|turns| map.graph.as_constant(turns.end) != Some(Scalar::I32(1)))
    };
    for node in map.graph.reachable(uses.iter().map(|&(node, _)| node)).into_iter().rev() {
        let (op, mut block) = (map.graph[node].op, needed[node.index()].unwrap_or(0));
        while block != homes[node.index()] && blocks[block].owner.is_some_and(repeats) {
            block = blocks[block].parent;
        }
        op.operands().for_each(|operand| need(&mut needed, &blocks, operand, block));
        if !matches!(op, Op::Constant(_) | Op::Variable(_)) {
            blocks[block].nodes.push(node);
        }
    }
    blocks.iter_mut().for_each(|block| block.nodes.reverse());
    blocks
}

struct Walk<'a> {
    blocks: Vec<Block<'a>>,
    /// The block in which each variable is given.
    variables: HashMap<u32, usize>,
    uses: Vec<(NodeId, usize)>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, statements: &'a [Statement], block: usize) {
        for statement in statements {
            self.uses.extend(statement.operands().into_iter().map(|node| (node, block)));
            match statement {
                Statement::Load(variable, _) => drop(self.variables.insert(*variable, block)),
                Statement::Sum(_, totals) => {
                    self.variables.extend(totals.iter().map(|&(total, _)| (total, block)))
                }
                _ => {}
            }
            if statement.turns().is_some() || matches!(statement, Statement::When(..)) {
                let inner = self.blocks.len();
                self.blocks.push(Block { owner: Some(statement), parent: block, nodes: Vec::new() });
                self.variables.extend(statement.turns().map(|turns| (turns.counter, inner)));
                self.uses.extend(statement.terms().map(|term| (term, inner)));
                self.visit(statement.body(), inner);
            }
        }
    }
}
