//! What chains print of double-double numbers. [`Split`](fieldsmith_kernel::double::Split) leaves only the
//! totals of loops and reductions, which are variables `name_hi` and `name_lo`.

use fieldsmith_kernel::double::{Expansion, binary_expansion};
use fieldsmith_kernel::{Axis, BinaryOp, Element, NodeId, Op, PairReduce, REDUCTION_CHUNK, Reduction};

use super::Context;
use super::auxiliary::TREE_FAN;
use super::items::Items;
use super::signature::Signature;
use super::writer::{Writer, emit};
use crate::launch::Array;
use crate::pass::Slot;
use crate::target::Dialect;

pub(super) fn words(name: &str) -> [String; 2] {
    ["hi", "lo"].map(|word| format!("{name}_{word}"))
}

/// Prints arithmetic on single words, with variables that begin with `prefix`, and returns the results.
pub(super) fn print_expansion(
    out: &mut Writer,
    spelling: Dialect,
    Expansion { graph, results, .. }: &Expansion,
    given: &[String],
    prefix: &str,
) -> Vec<String> {
    let name = |node: NodeId| match graph[node].op {
        Op::Variable(word) => given[word as usize].clone(),
        Op::Constant(value) => spelling.constant(value),
        _ => format!("{prefix}_{}", node.index()),
    };
    for (id, node) in graph.nodes() {
        if let Some(expression) = spelling.operation(graph, id, name) {
            emit!(out, "const {} {} = {expression};", spelling.value_type(node.ty), name(id));
        }
    }
    results.iter().map(|&result| name(result)).collect()
}

/// Joins `term` into `total`, within a block of its own.
pub(super) fn print_join(
    out: &mut Writer,
    spelling: Dialect,
    reduction: Reduction,
    [total, term]: [[String; 2]; 2],
) {
    let (op, given) = match reduction {
        Reduction::Sum => (BinaryOp::Add, [total.clone(), term.clone()]),
        Reduction::Min => (BinaryOp::Less, [total.clone(), term.clone()]),
        Reduction::Max => (BinaryOp::Less, [term.clone(), total.clone()]),
    };
    out.push("{");
    match &print_expansion(out, spelling, &binary_expansion(op), given.as_flattened(), "join")[..] {
        [hi, lo] => emit!(out, "{} = {hi}, {} = {lo};", total[0], total[1]),
        stays => emit!(out, "if (!{}) {} = {}, {} = {};", stays[0], total[0], term[0], total[1], term[1]),
    }
    out.push("}");
}

/// The levels of a reduction, one after another: each with the array that it fills, if that is not the
/// table, and the length of that array. The order of joining is that of every other type.
pub(crate) fn reduce_pairs(
    context: Context<'_>,
    reduce: PairReduce,
) -> Vec<(Items<'_>, Option<(Array, usize)>)> {
    let partial = |level| Array::Partial { table: reduce.table, column: reduce.column, level };
    let [width, height, depth] = context.layout.grid.extents();
    let mut count = width * height * depth.div_ceil(REDUCTION_CHUNK);
    let mut levels = vec![(chunks(context, reduce, partial(0), count), Some((partial(0), 2 * count)))];
    loop {
        let (read, items) = (partial(levels.len() - 1), count.div_ceil(TREE_FAN));
        let written = (items > 1).then(|| (partial(levels.len()), 2 * items));
        levels.push((tree(context, reduce, (read, count), written.map(|(array, _)| array)), written));
        if items == 1 {
            return levels;
        }
        count = items;
    }
}

fn chunks(context: Context<'_>, reduce: PairReduce, written: Array, items: usize) -> Items<'_> {
    let mut signature = Signature::new(context, "pair_chunks", "a double-double reduction runs along z.");
    let [hi, lo] = [("terms_hi", 0), ("terms_lo", 1)].map(|(name, word)| {
        signature.array(name, Element::F64, false, Array::Cells(Slot::Next(reduce.words[word])))
    });
    signature.array("joined", Element::F64, true, written);
    signature.strides();
    let ([nx, ny, nz], mut out) = (Axis::ALL.map(|axis| signature.extent(axis)), Writer::default());
    emit!(
        out,
        "const int x = item % {nx}, y = item / {nx} % {ny}, start = item / {nx} / {ny} * {REDUCTION_CHUNK};
        offset cell = origin + x + y * pitch + start * plane;
        double total_hi = {hi}[cell], total_lo = {lo}[cell];
        for (int z = start + 1; z < min(start + {REDUCTION_CHUNK}, {nz}); z++) {{
            cell += plane;"
    );
    let term = [hi, lo].map(|word| format!("{word}[cell]"));
    print_join(&mut out, context.target.dialect.of_single_values(), reduce.reduction, [words("total"), term]);
    out.push("}\n(joined + item + item)[0] = total_hi, (joined + item + item)[1] = total_lo;");
    Items::new(signature, out, items)
}

fn tree(
    context: Context<'_>,
    reduce: PairReduce,
    (read, count): (Array, usize),
    written: Option<Array>,
) -> Items<'_> {
    let mut signature =
        Signature::new(context, "pair_tree", "neighbouring double-doubles are joined in pairs.");
    signature.array("values", Element::F64, false, read);
    signature.array("joined", Element::F64, true, written.unwrap_or(Array::Table(reduce.table)));
    let stride = if written.is_some() { 1 } else { context.layouts[reduce.table].column_stride };
    signature.int("entry", if written.is_some() { 0 } else { reduce.column * stride });
    signature.int("word_stride", stride);
    signature.offset("count", count);
    let mut out = Writer::default();
    emit!(
        out,
        "const offset start = item * {TREE_FAN};
        const int length = min(count - start, (offset){TREE_FAN});
        double hi[{TREE_FAN}] = {{0}}, lo[{TREE_FAN}] = {{0}};
        for (int i = 0; i < length; i++) {{
            hi[i] = (values + start + start)[2 * i], lo[i] = (values + start + start)[2 * i + 1];
        }}
        for (int apart = 1; apart < length; apart *= 2) {{
            for (int i = 0; i + apart < length; i += 2 * apart) {{"
    );
    let pair = |place: &str| ["hi", "lo"].map(|word| format!("{word}[{place}]"));
    print_join(
        &mut out,
        context.target.dialect.of_single_values(),
        reduce.reduction,
        [pair("i"), pair("i + apart")],
    );
    out.push("}\n}\njoined[entry + 2 * item] = hi[0], joined[entry + 2 * item + word_stride] = lo[0];");
    Items::new(signature, out, count.div_ceil(TREE_FAN))
}
