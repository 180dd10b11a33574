//! Rewrites a program so that it stores and computes each double-double number as two f64. Fusion, tiles and
//! vectors then need to know nothing of the type.

use std::collections::HashMap;

use super::expansion::expansion;
use crate::arithmetic::BinaryOp;
use crate::graph::{Graph, Node, NodeId, Op, Source};
use crate::program::{
    ChainDefinition, Field, FieldDeclaration, PairReduce, Program, Reduce, Scatter, Space, StageDefinition,
};
use crate::types::{Element, Scalar, Type};

/// A program without double-double fields, tables or stages, which gives the same bits as the original.
///
/// Every handle keeps its meaning. A field holds its high words, and column `c` of a table becomes columns
/// `2c` and `2c + 1`. Only a loop, which has one total, still has nodes of the type around it.
#[derive(Clone, Debug)]
pub struct Split {
    /// The program.
    pub program: Program,
    /// The further field with the low words of each that was double-double.
    pub low_words: HashMap<Field, Field>,
}

impl Split {
    /// None if the program has no double-double numbers.
    pub fn of(original: &Program) -> Option<Self> {
        let mut nodes = original.chains.iter().flat_map(|chain| chain.graph.nodes());
        let is_used = original.fields.iter().any(|field| field.element == Element::Dd)
            || original.tables.iter().any(|table| table.ty == Type::Dd)
            || nodes.any(|(_, node)| node.ty == Type::Dd);
        if !is_used {
            return None;
        }
        let mut split = Self { program: original.clone(), low_words: HashMap::new() };
        for field in original.fields().filter(|&field| original[field].element == Element::Dd) {
            split.program.fields[field.0].element = Element::F64;
            let name = format!("{}_lo", original[field].name);
            let low = split.declare(FieldDeclaration { name, ..split.program[field].clone() });
            split.low_words.insert(field, low);
        }
        for table in split.program.tables.iter_mut().filter(|table| table.ty == Type::Dd) {
            (table.ty, table.columns) = (Type::F64, 2 * table.columns);
        }
        let mut reduced = HashMap::new();
        split.program.chains = original.chains.iter().map(|chain| split.chain(chain, &mut reduced)).collect();
        Some(split)
    }

    fn declare(&mut self, declaration: FieldDeclaration) -> Field {
        self.program.fields.push(declaration);
        Field(self.program.fields.len() - 1)
    }

    /// `reduced` has the fields that hold the terms of the n-th reduction of any chain on a grid.
    fn chain(
        &mut self,
        from: &ChainDefinition,
        reduced: &mut HashMap<(Space, usize), [Field; 2]>,
    ) -> ChainDefinition {
        let is_wide = |stage: usize| from.graph[from.stages[stage].value].ty == Type::Dd;
        // Each word of a scatter needs a row of its own, because the two may be ready at different times.
        let copies = |stage: usize| {
            let is_wide_row =
                from.scatters.iter().any(|scatter| scatter.row == stage && is_wide(scatter.value));
            1 + usize::from(is_wide(stage) || is_wide_row)
        };
        let first: Vec<usize> = (0..from.stages.len()).map(|stage| (0..stage).map(copies).sum()).collect();

        let mut chain = ChainDefinition::empty(from.name.clone(), from.space);
        chain.has_pairs = from.graph.nodes().any(|(_, node)| node.ty == Type::Dd);
        let mut words: Vec<Vec<NodeId>> = Vec::new();
        for (_, node) in from.graph.nodes() {
            words.push(self.node(&mut chain.graph, &from.graph, node, &words, &first));
        }
        for (index, stage) in from.stages.iter().enumerate() {
            let values = words[stage.value.index()].iter().cycle();
            for (&value, suffix) in values.zip(["", "_lo"]).take(copies(index)) {
                chain.stages.push(StageDefinition {
                    name: format!("{}{suffix}", stage.name),
                    value,
                    ..*stage
                });
            }
        }
        for &(field, stage) in &from.updates {
            chain.updates.push((field, first[stage]));
            chain.updates.extend(self.low_words.get(&field).map(|&low| (low, first[stage] + 1)));
        }
        for &scatter in &from.scatters {
            let count = copies(scatter.value);
            chain.scatters.extend((0..count).map(|word| Scatter {
                column: count * scatter.column + word,
                row: first[scatter.row] + word,
                value: first[scatter.value] + word,
                ..scatter
            }));
        }
        for &Reduce { table, column, reduction, value: stage } in &from.reductions {
            if !is_wide(stage) {
                chain.reductions.push(Reduce { table, column, reduction, value: first[stage] });
                continue;
            }
            let words = *reduced.entry((from.space, chain.pair_reductions.len())).or_insert_with(|| {
                ["terms", "terms_lo"].map(|name| {
                    let (name, space) = (name.into(), from.space);
                    self.declare(FieldDeclaration { name, element: Element::F64, space, region: None })
                })
            });
            chain.updates.extend(words.into_iter().zip(first[stage]..));
            chain.pair_reductions.push(PairReduce { table, column: 2 * column, reduction, words });
        }
        chain
    }

    /// The one or two nodes that stand for a node of `from`, given those for its operands and the first
    /// new stage for each old one.
    fn node(
        &self,
        graph: &mut Graph,
        from: &Graph,
        Node { op, ty }: Node,
        words: &[Vec<NodeId>],
        first: &[usize],
    ) -> Vec<NodeId> {
        let types: Vec<_> = op.operands().map(|operand| from[operand].ty).collect();
        if let Some(expansion) = expansion(op, &types, ty) {
            let given: Vec<_> = op.operands().flat_map(|operand| words[operand.index()].clone()).collect();
            return expansion.inline(graph, &given);
        }
        let high = op.map(|operand| words[operand.index()][0]);
        if ty != Type::Dd {
            return vec![match high {
                Op::Read(Source::Stage(stage), offset) => {
                    graph.add(Op::Read(Source::Stage(first[stage]), offset), ty)
                }
                _ => graph.add(high, ty),
            }];
        }
        let low = op.map(|operand| *words[operand.index()].last().expect("a node has a word"));
        let ops = match (high, low) {
            (Op::Constant(Scalar::Dd(number)), _) => {
                [number.hi, number.lo].map(Scalar::F64).map(Op::Constant)
            }
            (Op::Read(Source::Field(field), offset), _) => {
                [high, Op::Read(Source::Field(self.low_words[&field]), offset)]
            }
            (Op::Read(Source::Stage(stage), offset), _) => {
                [0, 1].map(|word| Op::Read(Source::Stage(first[stage] + word), offset))
            }
            (Op::Lookup(table, column, row), _) => {
                [0, 1].map(|word| Op::Lookup(table, 2 * column + word, row))
            }
            (Op::Gather(field, number), _) => [high, Op::Gather(self.low_words[&field], number)],
            (Op::Select(..), _) => [high, low],
            (Op::Sum { depth, start, end, term: hi }, Op::Sum { term: lo, .. }) => {
                // Adding the words, and taking the high one away again, are both exact.
                let [hi, lo] = [hi, lo].map(|word| graph.add(Op::Convert(word), ty));
                let term = graph.add(Op::Binary(BinaryOp::Add, hi, lo), ty);
                let total = graph.add(Op::Sum { depth, start, end, term }, ty);
                let rounded = graph.add(Op::Convert(total), Type::F64);
                let rounded = graph.add(Op::Convert(rounded), ty);
                [total, graph.add(Op::Binary(BinaryOp::Subtract, total, rounded), ty)].map(Op::Convert)
            }
            _ => unreachable!("no chain has a double-double {op:?}"),
        };
        ops.map(|op| graph.add(op, Type::F64)).into()
    }
}
