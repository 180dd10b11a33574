//! A flat pass, one cell to an item and without vectors. This is how maps run, whose loops differ from item
//! to item, and how grids run that are too small for tiles.

use std::collections::HashMap;

use fieldsmith_kernel::double::expansion;
use fieldsmith_kernel::{Axis, NodeId, Offset, Op, REDUCTION_CHUNK, Reduction, Region, Scalar, Type};

use super::items::Items;
use super::pairs::{print_expansion, print_join, words};
use super::signature::Signature;
use super::writer::{Writer, emit};
use super::{Context, shifted};
use crate::layout::PAGE;
use crate::pass::{Definition, Pass, as_read};
use crate::target::Dialect;

/// The statements of the cell or of one loop, and the names that they have given.
#[derive(Default)]
struct Scope {
    out: Writer,
    names: HashMap<NodeId, String>,
}

struct Printer<'a, 'b> {
    context: Context<'a>,
    pass: &'b Pass,
    /// Whose spelling single values have.
    spelling: Dialect,
    signature: Signature<'a>,
    free_counters: Vec<u32>,
    /// The cell's, then one for each open loop.
    scopes: Vec<Scope>,
    stages: HashMap<usize, String>,
    temporaries: usize,
}

pub(crate) fn pointwise<'a>(context: Context<'a>, pass: &Pass) -> Items<'a> {
    let mut printer = Printer {
        context,
        pass,
        spelling: context.target.dialect.of_single_values(),
        signature: Signature::new(context, &pass.name, &format!("`{}` runs cell by cell.", pass.name)),
        free_counters: pass.graph.free_counters(),
        scopes: vec![Scope::default()],
        stages: HashMap::new(),
        temporaries: 0,
    };
    for stage in pass.live_stages() {
        if let Some(root) = pass.stages[stage].value() {
            emit!(printer.scopes[0].out, "// {}", pass.stages[stage].name);
            let value = printer.expression(root);
            printer.stages.insert(stage, value);
        }
    }
    printer.print_results();
    printer.finish()
}

impl<'a> Printer<'a, '_> {
    /// The scope that a node belongs in: that of the innermost counter that it uses.
    fn level(&self, node: NodeId) -> usize {
        (u32::BITS - self.free_counters[node.index()].leading_zeros()) as usize
    }

    /// Names a node and all that it needs. Only loops recurse, so a deep expression takes no stack.
    fn expression(&mut self, root: NodeId) -> String {
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            let op = self.pass.graph[node].op;
            let outside_loop = if matches!(op, Op::Sum { .. }) { 2 } else { 3 };
            let is_unnamed = |node: &NodeId| !self.scopes[self.level(*node)].names.contains_key(node);
            if let Some(operand) = op.operands().take(outside_loop).find(is_unnamed) {
                pending.push(operand);
                continue;
            }
            if is_unnamed(&node) {
                let (name, level) = (self.print_node(node), self.level(node));
                self.scopes[level].names.insert(node, name);
            }
            pending.pop();
        }
        self.name(root)
    }

    fn name(&self, node: NodeId) -> String {
        self.scopes[self.level(node)].names[&node].clone()
    }

    fn print_node(&mut self, node: NodeId) -> String {
        if let Some(name) = self.print_pair(node) {
            return name;
        }
        let graph = &self.pass.graph;
        let (ty, level) = (self.spelling.value_type(graph[node].ty), self.level(node));
        let expression = match graph[node].op {
            Op::Constant(value) => return self.spelling.constant(value),
            Op::Counter(depth) => return format!("k{depth}"),
            Op::Sum { depth, start, end, term } => return self.print_sum(node, depth, [start, end], term),
            Op::Index(axis) => return axis.to_string(),
            Op::Parity(axis) => format!("{axis} & 1"),
            Op::Step(ahead) => self.signature.step(ahead),
            Op::Inside(region) => self.inside(region),
            Op::Lookup(table, column, row) => {
                let names = self.signature.table(table, false);
                names.entry(&format!("min((unsigned){}, (unsigned){})", self.name(row), names.rows), column)
            }
            Op::Gather(field, number) => self.signature.gathered(field).read(&self.name(number)),
            op => match as_read(op) {
                Some((stage, offset)) => self.read(stage, offset),
                None => self.operation(node),
            },
        };
        self.temporaries += 1;
        emit!(self.scopes[level].out, "const {ty} t{} = {expression};", self.temporaries);
        format!("t{}", self.temporaries)
    }

    /// A constant or an operation that gives or takes a double-double number.
    fn print_pair(&mut self, node: NodeId) -> Option<String> {
        let (graph, level, name) = (&self.pass.graph, self.level(node), format!("t{}", self.temporaries + 1));
        let results = match graph[node].op {
            Op::Constant(Scalar::Dd(number)) => {
                [number.hi, number.lo].map(|word| self.spelling.constant(Scalar::F64(word))).into()
            }
            op => {
                let types: Vec<_> = op.operands().map(|operand| graph[operand].ty).collect();
                let expansion = expansion(op, &types, graph[node].ty)?;
                let spell = |operand: NodeId| match graph[operand].ty {
                    Type::Dd => words(&self.name(operand)).into(),
                    _ => vec![self.name(operand)],
                };
                let given: Vec<_> = op.operands().flat_map(spell).collect();
                print_expansion(&mut self.scopes[level].out, self.spelling, &expansion, &given, &name)
            }
        };
        self.temporaries += 1;
        let [hi, lo] = &results[..] else { return results.into_iter().next() };
        emit!(self.scopes[level].out, "const double {name}_hi = {hi}, {name}_lo = {lo};");
        Some(name)
    }

    fn operation(&self, node: NodeId) -> String {
        let text = self
            .context
            .target
            .dialect
            .single_operation(&self.pass.graph, node, |operand| self.name(operand));
        text.expect("leaves have their own spelling")
    }

    /// A sum that uses none of the open loops' counters is printed before them.
    fn print_sum(&mut self, node: NodeId, depth: u32, bounds: [NodeId; 2], term: NodeId) -> String {
        let ([start, end], level) = (bounds.map(|bound| self.name(bound)), self.level(node));
        let suspended = self.scopes.split_off(level + 1);
        self.scopes.resize_with(depth as usize + 2, Scope::default);
        let term = self.expression(term);
        let body = self.scopes.split_off(level + 1).pop().unwrap_or_default().out;
        self.scopes.extend(suspended);

        self.temporaries += 1;
        let (ty, total) = (self.pass.graph[node].ty, format!("t{}", self.temporaries));
        let out = &mut self.scopes[level].out;
        match ty {
            Type::Dd => emit!(out, "double {total}_hi = 0, {total}_lo = 0;"),
            _ => emit!(out, "{} {total} = 0;", self.spelling.value_type(ty)),
        }
        emit!(out, "for (int k{depth} = {start}; k{depth} < {end}; k{depth}++) {{");
        out.append(body);
        match ty {
            Type::Dd => print_join(out, self.spelling, Reduction::Sum, [words(&total), words(&term)]),
            _ => emit!(out, "{total} = {};", self.spelling.join(Reduction::Sum, ty, &total, &term)),
        }
        out.push("}");
        total
    }

    fn read(&mut self, index: usize, offset: Offset) -> String {
        let stage = &self.pass.stages[index];
        let Definition::Load(slot) = stage.definition else { return self.stages[&index].clone() };
        let field = self.signature.slot(stage, slot, false);
        let place = match (self.signature.coarser(slot), stage.region) {
            (Some(coarser), _) => {
                coarser.element(Axis::ALL.map(|axis| shifted(&axis.to_string(), offset[axis.index()])))
            }
            (None, Some(region)) => self.paged(region),
            (None, None) => {
                let strides = [(offset[1], "pitch"), (offset[2], "plane")].into_iter();
                let moves = strides.filter(|&(cells, _)| cells != 0);
                moves.fold(shifted("cell", offset[0]), |place, (cells, stride)| {
                    format!("{place} + {cells} * {stride}")
                })
            }
        };
        format!("{field}[{place}]")
    }

    fn inside(&mut self, region: Region) -> String {
        format!("({}[cell / {PAGE}].y >> cell % {PAGE} & 1) != 0", self.signature.directory(region))
    }

    fn paged(&mut self, region: Region) -> String {
        format!("(offset){}[cell / {PAGE}].x * {PAGE} + cell % {PAGE}", self.signature.directory(region))
    }

    fn print_results(&mut self) {
        let (pass, mut out) = (self.pass, Writer::default());
        for &(slot, index) in &pass.stores {
            let (stage, value) = (&pass.stages[index], self.stages[&index].clone());
            let field = self.signature.slot(stage, slot, true);
            if let Some(coarser) = self.signature.coarser(slot) {
                let cell = Axis::ALL.map(|axis| axis.to_string());
                let keeps =
                    Axis::ALL.map(|axis| coarser.keeps(axis, &axis.to_string(), &format!("({axis} & 1)")));
                emit!(out, "if ({}) {field}[{}] = {value};", keeps.join(" && "), coarser.element(cell));
            } else if let Some(region) = stage.region {
                emit!(out, "if ({}) {field}[{}] = {value};", self.inside(region), self.paged(region));
            } else {
                emit!(out, "{field}[cell] = {value};");
            }
        }
        for scatter in &pass.scatters {
            let (table, inside) = (self.signature.table(scatter.table, true), self.inside(scatter.region));
            let (row, value) =
                (format!("(unsigned){}", self.stages[&scatter.row]), &self.stages[&scatter.value]);
            let entry = table.entry(&row, scatter.column);
            emit!(out, "if ({inside} && {row} < (unsigned){}) {entry} = {value};", table.rows);
        }
        for (number, reduce) in pass.reductions.iter().enumerate() {
            let (chunks, height) = (self.signature.chunks(pass, number), self.signature.extent(Axis::Y));
            let total = format!("{chunks}[((offset)chunk * {height} + y) * pitch + x]");
            let (value, ty) = (&self.stages[&reduce.value], pass.stages[reduce.value].ty());
            let joined = self.spelling.join(reduce.reduction, ty, &total, value);
            emit!(out, "{total} = z == chunk * {REDUCTION_CHUNK} ? {value} : {joined};");
        }
        self.scopes[0].out.append(out);
    }

    /// With reductions, an item is the cells of one chunk.
    fn finish(mut self) -> Items<'a> {
        let (grid, mut out) = (self.context.layout.grid, Writer::default());
        let ([width, height, depth], reduces) = (grid.extents(), !self.pass.reductions.is_empty());
        self.signature.strides();
        let layer = if reduces { "chunk" } else { "z" };
        if grid.axes().len() == 1 {
            emit!(out, "const int x = item, y = 0, {layer} = 0;");
        } else {
            let [nx, ny] = [Axis::X, Axis::Y].map(|axis| self.signature.extent(axis));
            emit!(out, "const int x = item % {nx}, y = item / {nx} % {ny}, {layer} = item / {nx} / {ny};");
        }
        if reduces {
            let (start, nz) = (format!("chunk * {REDUCTION_CHUNK}"), self.signature.extent(Axis::Z));
            emit!(out, "for (int z = {start}; z < min({start} + {REDUCTION_CHUNK}, {nz}); z++) {{");
        }
        out.push("const offset cell = origin + x + y * pitch + z * plane;");
        out.append(self.scopes.swap_remove(0).out);
        if reduces {
            out.push("}");
        }
        let layers = if reduces { depth.div_ceil(REDUCTION_CHUNK) } else { depth };
        Items::new(self.signature, out, width * height * layers)
    }
}
