//! One group of stages over one row, a vector at a time. Within the function, x counts from the tile's start.

mod results;
mod runs;
mod values;

use std::collections::HashMap;

use fieldsmith_kernel::{NodeId, Op, Region};

use super::ring::Ring;
use crate::layout::PAGE;
use crate::pass::{Pass, as_read};
use crate::print::signature::Signature;
use crate::print::writer::{Writer, emit};
use crate::print::{Sweep, shifted};
use crate::target::Dialect;

const C: Dialect = Dialect::C;
/// Confined fields are too many streams, each too thin, for the processor to foresee.
const PAGES_AHEAD: usize = 6;

pub(super) struct RowFunction<'a, 'b> {
    sweep: Sweep<'a>,
    ring: &'b Ring<'a>,
    signature: &'b mut Signature<'a>,
    group: &'b [usize],
    /// The declaration of each parameter, its name, and the caller's expression for it.
    parameters: Vec<(String, String, String)>,
    /// What does not change along the row, and the loop's body.
    blocks: [Block; 2],
    temporaries: usize,
    /// While the loop for plain runs is printed: what cuts a run short, as expressions for its new `end`.
    limits: Option<Vec<String>>,
}

#[derive(Default)]
struct Block {
    out: Writer,
    /// The name of every expression printed, by its text.
    names: HashMap<String, String>,
}

impl<'a, 'b> RowFunction<'a, 'b> {
    /// The function from its opening parenthesis on, and the arguments that follow the row's bounds.
    /// Runs of vectors that meet no edge, region or change of index take `plain` instead of the sweep's own pass.
    pub fn print(
        sweep: Sweep<'a>,
        plain: &Pass,
        ring: &'b Ring<'a>,
        signature: &'b mut Signature<'a>,
        group: &'b [usize],
    ) -> (String, Vec<String>) {
        let mut function = Self {
            sweep,
            ring,
            signature,
            group,
            parameters: Vec::new(),
            blocks: Default::default(),
            temporaries: 0,
            limits: Some(Vec::new()),
        };
        let [prologue, plain_body] = function.body(plain);
        let (mut limits, mut body) = (function.limits.take().unwrap_or_default(), Writer::default());
        let (obstacles, further_limits) = function.obstacles();
        limits.splice(..0, further_limits);
        if limits.is_empty() && obstacles.is_empty() {
            body.append(prologue);
            body.push("for (long long x = from; x < to; x += LANES) {");
            body.append(plain_body);
            body.push("}");
        } else {
            let meets = if obstacles.is_empty() { "0".into() } else { obstacles.join(" || ") };
            body.append(function.clear_beyond_grid());
            emit!(body, "for (long long x = from; x < to;) {{\nlong long end = {meets} ? x : to;");
            limits.iter().for_each(|limit| emit!(body, "end = {limit};"));
            body.push("if (x < end) {");
            body.append(prologue);
            body.push("for (; x < end; x += LANES) {");
            body.append(plain_body);
            body.push("}\n} else {");
            let [prologue, general_body] = function.body(sweep.pass);
            body.append(prologue);
            body.push("do {");
            body.append(general_body);
            emit!(body, "x += LANES;\n}} while (x < to && ({meets}));\n}}\n}}");
        }
        let declarations: Vec<_> =
            function.parameters.iter().map(|(ty, name, _)| format!("{ty} {name}")).collect();
        let mut out = Writer::default();
        emit!(out, "(\nlong long from, long long to,\n{}\n) {{", declarations.join(",\n"));
        out.append(body);
        out.push("}");
        (out.finish(), function.parameters.into_iter().map(|(_, _, argument)| argument).collect())
    }

    fn parameter(&mut self, ty: &str, stem: &str, argument: String) -> String {
        if let Some((_, name, _)) =
            self.parameters.iter().find(|(known, _, given)| (known.as_str(), given) == (ty, &argument))
        {
            return name.clone();
        }
        let name = format!("{stem}_{}", self.parameters.len());
        self.parameters.push((ty.into(), name.clone(), argument));
        name
    }

    fn pointer(&mut self, stage: usize, is_written: bool, argument: String) -> String {
        let stage = &self.sweep.pass.stages[stage];
        let ty = format!("{}{}*", if is_written { "" } else { "const " }, C.element(stage.element));
        self.parameter(&ty, &stage.name, argument)
    }

    fn ring_row(&mut self, stage: usize, delay: i32, is_written: bool) -> String {
        let element = C.element(self.sweep.pass.stages[stage].element);
        let along_y = if self.sweep.is_volume() { " + (y - y0) * RING_PITCH" } else { "" };
        self.pointer(stage, is_written, format!("({element}*){}{along_y}", self.ring.plane(stage, delay)))
    }

    fn directory_row(&mut self, region: Region, lag: i32) -> String {
        let directory = self.signature.directory(region);
        let row = format!("{directory} + (row + PLANE({})) / {PAGE}", shifted("z", -lag));
        self.parameter("const uint2*", "region", row)
    }

    /// The vector's entry in a region's directory.
    fn entry(&mut self, region: Region, lag: i32) -> String {
        format!("{}[x >> {}]", self.directory_row(region, lag), PAGE.ilog2())
    }

    /// A bit for each lane that lies in a region.
    fn members(&mut self, region: Region, lag: i32) -> String {
        format!("MEMBERS({})", self.entry(region, lag))
    }

    /// How many cells of the row the tile owns.
    fn owned(&mut self, lag: i32) -> String {
        self.owned_until(lag, "", "x1")
    }

    fn owned_until(&mut self, lag: i32, further_condition: &str, end: &str) -> String {
        let z = shifted("z", -lag);
        self.parameter(
            "unsigned long long",
            "owned",
            format!("y >= y0 && y < y1 && {z} >= z0 && {z} < z1{further_condition} ? {end} - x0 : 0"),
        )
    }

    fn bind(&mut self, ty: &str, expression: String, varies: bool) -> String {
        let Block { out, names } = &mut self.blocks[usize::from(varies)];
        let name = names.entry(expression).or_insert_with_key(|expression| {
            self.temporaries += 1;
            emit!(out, "const {ty} t{} = {expression};", self.temporaries);
            format!("t{}", self.temporaries)
        });
        name.clone()
    }

    /// What comes before a loop, and its body. All loads come before all stores, because a stage may take the
    /// plane of one that it reads.
    fn body(&mut self, pass: &Pass) -> [Writer; 2] {
        let (variation, mut results) = (pass.variation(), HashMap::new());
        for &stage in self.group {
            let (lag, mut values) = (self.sweep.windows[stage].lag, HashMap::<NodeId, String>::new());
            emit!(self.blocks[1].out, "// {}", pass.stages[stage].name);
            for (id, node) in pass.nodes(stage) {
                let varies = variation[id.index()][0];
                let value = match (node.op, as_read(node.op)) {
                    (_, Some((source, [.., dz])))
                        if results.contains_key(&source) && lag - dz == self.sweep.windows[source].lag =>
                    {
                        String::clone(&results[&source])
                    }
                    (Op::Lookup(table, column, row), _) if varies => {
                        self.gather(pass, (table, row, lag), column, &values[&row])
                    }
                    _ => {
                        let expression = self.expression(pass, id, lag, &values);
                        self.bind(&C.value_type(node.ty), expression, varies)
                    }
                };
                results.insert(stage, value.clone());
                values.insert(id, value);
            }
        }
        for &stage in self.group {
            self.print_results(pass, stage, &results);
        }
        std::mem::take(&mut self.blocks).map(|block| block.out)
    }
}
