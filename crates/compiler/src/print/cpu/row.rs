//! One group of stages over one row, a vector at a time. Within the function, x counts from the tile's start.

use std::collections::{BTreeSet, HashMap};

use fieldsmith_kernel::{Axis, Element, Field, NodeId, Op, REDUCTION_CHUNK, Region, Table};

use super::ring::Ring;
use crate::layout::PAGE;
use crate::pass::{Definition, Pass, Slot, as_read};
use crate::print::places::{GatheredNames, TableNames};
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

    /// Vectors that lie wholly beyond an end of the row are zero, or unused, and so need no computing.
    fn clear_beyond_grid(&mut self) -> Writer {
        let (pass, mut out) = (self.sweep.pass, Writer::default());
        let mut nodes = self.group.iter().flat_map(|&stage| pass.nodes(stage));
        if !nodes.any(|(_, node)| node.op == Op::Within(Axis::X)) {
            return out;
        }
        let mut clear = Writer::default();
        for &stage in
            self.group.iter().filter(|&&stage| self.ring.keeps(stage) && pass.stages[stage].region.is_none())
        {
            let (ty, row) =
                (pass.stages[stage].ty(), self.ring_row(stage, self.sweep.windows[stage].lag, true));
            // Volatile, or the loop of one or two trips would become a call of memset.
            emit!(clear, "*(volatile {ty}v*)({row} + x) = splat_{ty}(0);");
        }
        let (x0, width) = (self.parameter("int", "x0", "x0".into()), self.width());
        emit!(out, "const long long end_of_grid = {width} - {x0} + LANES - 1 & -LANES;");
        for bounds in [format!("x = from; x < -{x0}"), "x = end_of_grid; x < to".into()] {
            emit!(out, "for (long long {bounds}; x += LANES) {{");
            out.append(clear.clone());
            out.push("}");
        }
        emit!(out, "from = max(from, -{x0});\nto = min(to, end_of_grid);");
        out
    }

    /// What keeps the vector at x from being plain, and what ends a run that begins there.
    fn obstacles(&mut self) -> (Vec<String>, Vec<String>) {
        let (Sweep { pass, windows, .. }, mut regions, mut edges) =
            (self.sweep, BTreeSet::new(), BTreeSet::new());
        for &stage in self.group {
            regions.extend(pass.regions_of(stage).into_iter().map(|region| (region, windows[stage].lag)));
            edges.extend(pass.nodes(stage).filter_map(|(_, node)| match node.op {
                Op::Within(axis) => Some((axis, if axis == Axis::Z { windows[stage].lag } else { 0 })),
                _ => None,
            }));
        }
        let (mut obstacles, mut limits) = (Vec::new(), Vec::new());
        for (axis, lag) in edges {
            match axis {
                Axis::X => limits.push(self.within_width(None)),
                _ => obstacles.push(format!("!{}", self.within(axis, lag))),
            }
        }
        for (region, lag) in regions {
            obstacles.push(self.members(region, lag));
            limits.push(format!("clear_until({}, x, end)", self.directory_row(region, lag)));
        }
        (obstacles, limits)
    }

    /// The end of a run whose vectors lie within the grid, and within the rows of a profile.
    fn within_width(&mut self, rows: Option<&str>) -> String {
        let (x0, width) = (self.parameter("int", "x0", "x0".into()), self.width());
        let width = rows.map_or(width.clone(), |rows| format!("min((int){rows}, {width})"));
        format!("{x0} + x < 0 ? x : min(end, {width} - {x0} - LANES + 1)")
    }

    fn within(&mut self, axis: Axis, lag: i32) -> String {
        let position = if axis == Axis::Z { shifted("z", -lag) } else { axis.to_string() };
        let within = format!("(unsigned)({position}) < (unsigned){}", self.signature.extent(axis));
        self.parameter("int", "within", within)
    }

    fn limit_runs(&mut self, limit: String) {
        if let Some(limits) = self.limits.as_mut().filter(|limits| !limits.contains(&limit)) {
            limits.push(limit);
        }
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

    fn expression(
        &mut self,
        pass: &Pass,
        node: NodeId,
        lag: i32,
        values: &HashMap<NodeId, String>,
    ) -> String {
        let ty = pass.graph[node].ty;
        let position = |axis: Axis| if axis == Axis::Z { shifted("z", -lag) } else { axis.to_string() };
        if let Some((stage, [dx, dy, dz])) = as_read(pass.graph[node].op) {
            return match (pass.stages[stage].definition, self.sweep.pass.stages[stage].definition) {
                (Definition::LoadOnce(_), Definition::Load(slot)) => self.read_for_run(stage, slot, lag - dz),
                _ => self.read(stage, lag - dz, dx, dy),
            };
        }
        match pass.graph[node].op {
            Op::Constant(value) => C.constant(value),
            Op::Index(Axis::X) => self.index_x(),
            Op::Within(Axis::X) => {
                format!("TRUTH((u32v)({}) < (u32v)splat_i32({}))", self.position_x(), self.width())
            }
            Op::Parity(Axis::X) if self.sweep.wraps_oddly(Axis::X) => format!("({}) & 1", self.index_x()),
            Op::Parity(Axis::X) if self.sweep.shape.block[0] > 1 => "LANE & 1".into(),
            Op::Parity(Axis::X) => "splat_i32(x & 1)".into(),
            Op::Parity(axis) => {
                let index = self.sweep.index(self.signature, axis, &position(axis));
                format!("splat_i32({})", self.parameter("int", "parity", format!("({index}) & 1")))
            }
            Op::Gather(field, number) => self.gather_cells(field, &values[&number]),
            Op::Index(axis) => {
                let index = self.sweep.index(self.signature, axis, &position(axis));
                format!("splat_i32({})", self.parameter("int", &axis.to_string(), index))
            }
            Op::Within(axis) => format!("splat_bool(-{})", self.within(axis, lag)),
            Op::Step(ahead) => {
                let step = self.signature.step(ahead);
                format!("splat_i32({})", self.parameter("int", "step", step))
            }
            Op::Inside(region) => format!("inside({})", self.members(region, lag)),
            Op::Lookup(table, column, row) => {
                let table = self.table(table, false);
                format!(
                    "splat_{ty}({})",
                    table.entry(&format!("min((unsigned){}[0], {})", values[&row], table.rows), column)
                )
            }
            _ => C
                .operation(&pass.graph, node, |operand| values[&operand].clone())
                .expect("leaves are handled above"),
        }
    }

    fn position_x(&mut self) -> String {
        format!("splat_i32({} + x) + LANE", self.parameter("int", "x0", "x0".into()))
    }

    fn width(&mut self) -> String {
        let extent = self.signature.extent(Axis::X);
        self.parameter("int", "nx", extent)
    }

    fn index_x(&mut self) -> String {
        if !self.sweep.context.layout.grid.is_periodic(Axis::X) {
            return self.position_x();
        }
        format!("wrapped({} + x, {})", self.parameter("int", "x0", "x0".into()), self.width())
    }

    fn gather_cells(&mut self, field: Field, numbers: &str) -> String {
        let (declaration, names) = (&self.sweep.context.program[field], self.signature.gathered(field));
        let names = GatheredNames {
            field: self.parameter(
                &format!("const {}*", C.element(declaration.element)),
                &declaration.name,
                names.field,
            ),
            sizes: names.sizes.into_iter().map(|size| self.parameter("offset", "size", size)).collect(),
        };
        let lanes = (0..self.sweep.shape.block[0]).map(|lane| names.read(&format!("{numbers}[{lane}]")));
        format!("({}v){{\n{}\n}}", declaration.element.value_type(), lanes.collect::<Vec<_>>().join(",\n"))
    }

    /// A pointer to the tile's first cell in the row of a coarser grid that holds a row of this one.
    fn coarser_row(&mut self, index: usize, slot: Slot, is_written: bool, y: String, z: String) -> String {
        let field = self.signature.slot(&self.sweep.pass.stages[index], slot, is_written);
        let start = self.signature.coarser(slot).map(|coarser| coarser.element(["x0".into(), y, z]));
        self.pointer(index, is_written, format!("{field} + ({})", start.unwrap_or_default()))
    }

    /// An index at the start of a run, which then ends where the index changes.
    fn read_for_run(&mut self, index: usize, slot: Slot, delay: i32) -> String {
        let stage = &self.sweep.pass.stages[index];
        let row =
            format!("{} + row + PLANE({})", self.signature.slot(stage, slot, false), shifted("z", -delay));
        let row = self.pointer(index, false, row);
        self.limit_runs(format!("constant_until({row}, {}, x, end)", stage.element.bytes()));
        format!("splat_i32({row}[x])")
    }

    fn read(&mut self, index: usize, delay: i32, dx: i32, dy: i32) -> String {
        let stage = &self.sweep.pass.stages[index];
        let address = match stage.definition {
            Definition::LoadOnce(slot) => {
                let value = format!(
                    "{}[origin + x0 + y0 * pitch + z0 * plane]",
                    self.signature.slot(stage, slot, false)
                );
                return format!("splat_i32({})", self.parameter("int", &stage.name, value));
            }
            Definition::Compute(_) => {
                let along_y = if dy == 0 { String::new() } else { format!(" + {dy} * RING_PITCH") };
                let address =
                    format!("{} + {}{along_y}", self.ring_row(index, delay, false), shifted("x", dx));
                if let Some(region) = stage.region {
                    let (members, ty) = (self.members(region, delay), stage.ty());
                    return format!("{members} ? {} : splat_{ty}(0)", self.load(index, &address));
                }
                address
            }
            Definition::Load(slot) if stage.coarser.is_some() => {
                let z = format!("WITHIN_REACH({})", shifted("z", -delay));
                let row = self.coarser_row(index, slot, false, shifted("y", dy), z);
                if stage.coarser.is_some_and(|[is_halved, ..]| is_halved) {
                    let cells = self.load(index, &format!("{row} + (({}) >> 1)", shifted("x", dx)));
                    return format!("double_{}({cells}, {})", stage.ty(), dx & 1);
                }
                format!("{row} + {}", shifted("x", dx))
            }
            Definition::Load(slot) => {
                let field = self.signature.slot(stage, slot, false);
                if let Some(region) = stage.region {
                    let address = format!(
                        "{} + PAGED({})",
                        self.pointer(index, false, field),
                        self.entry(region, delay)
                    );
                    emit!(self.blocks[1].out, "__builtin_prefetch({address} + {PAGES_AHEAD} * {PAGE});");
                    address
                } else {
                    let along_y = if dy == 0 { String::new() } else { format!(" + {dy} * pitch") };
                    let row = format!("{field} + row{along_y} + PLANE({})", shifted("z", -delay));
                    format!("{} + {}", self.pointer(index, false, row), shifted("x", dx))
                }
            }
        };
        self.load(index, &address)
    }

    fn load(&self, index: usize, address: &str) -> String {
        let stage = &self.sweep.pass.stages[index];
        match stage.element {
            Element::U8 => format!("widen_u8({address})"),
            Element::U16 => format!("widen_u16({address})"),
            _ => format!("*(const {}*)({address})", C.value_type(stage.ty())),
        }
    }

    fn table(&mut self, table: Table, is_written: bool) -> TableNames {
        let (declaration, names) =
            (&self.sweep.context.program[table], self.signature.table(table, is_written));
        let ty =
            format!("{}{}*", if is_written { "" } else { "const " }, C.element(declaration.ty.element()));
        TableNames {
            entries: self.parameter(&ty, &declaration.name, names.entries),
            rows: self.parameter("unsigned", "rows", names.rows),
            layout: names.layout,
        }
    }

    /// Looks up every column that the group wants of some rows, and only when they differ from the last vector's.
    fn gather(
        &mut self,
        pass: &Pass,
        (table, row_node, lag): (Table, NodeId, i32),
        column: usize,
        row: &str,
    ) -> String {
        let stages = self.group.iter().filter(|&&stage| self.sweep.windows[stage].lag == lag);
        let wanted = stages.flat_map(|&stage| pass.nodes(stage)).filter_map(|(_, node)| match node.op {
            Op::Lookup(other, column, row) if (other, row) == (table, row_node) => Some(column),
            _ => None,
        });
        let columns: Vec<usize> = wanted.collect::<BTreeSet<_>>().into_iter().collect();
        let (ty, names) = (self.sweep.context.program[table].ty, self.table(table, false));
        let TableNames { entries, rows, layout } = &names;
        if layout.is_transposed && pass.graph[row_node].op == Op::Index(Axis::X) && self.limits.is_some() {
            let (limit, x0) = (self.within_width(Some(rows)), self.parameter("int", "x0", "x0".into()));
            self.limit_runs(limit);
            let load = format!("*(const {ty}v*)({entries} + {} + {x0} + x)", names.column(column));
            return self.bind(&C.value_type(ty), load, true);
        }
        let list = columns.iter().map(|&column| names.column(column)).collect::<Vec<_>>().join(", ");
        let arguments = format!(
            "{entries}, {rows}, {}, (const int[]){{{list}}}, {}, {row}",
            layout.row_stride,
            columns.len()
        );
        let profile = (layout.is_transposed && pass.graph[row_node].op == Op::Index(Axis::X))
            .then(|| format!("{} + x, {}", self.parameter("int", "x0", "x0".into()), self.width()));
        let [before, body] = &mut self.blocks;
        let found = body.names.entry(arguments).or_insert_with_key(|arguments| {
            self.temporaries += 1;
            let (found, seen) = (format!("found{}", self.temporaries), format!("seen{}", self.temporaries));
            if let Some(place) = profile {
                emit!(
                    body.out,
                    "{ty}v {found}[{}];\nprofile_{ty}({found}, {arguments}, {place});",
                    columns.len()
                );
                return found;
            }
            emit!(before.out, "{ty}v {found}[{}];\ni32v {seen} = splat_i32(0);\nint is_{found} = 0;", columns.len());
            emit!(body.out, "if (!is_{found} || !same({row}, {seen})) is_{found} = 1, {seen} = gather_{ty}({found}, {arguments});");
            found
        });
        format!("{found}[{}]", columns.partition_point(|&earlier| earlier < column))
    }

    fn print_results(&mut self, pass: &Pass, index: usize, results: &HashMap<usize, String>) {
        let (stage, lag, value) = (&pass.stages[index], self.sweep.windows[index].lag, &results[&index]);
        let (ty, z, mut out) = (stage.ty(), shifted("z", -lag), Writer::default());
        // Nothing reads the window of a confined stage away from its region.
        if self.ring.keeps(index) && (stage.region.is_none() || self.limits.is_none()) {
            emit!(out, "*({ty}v*)({} + x) = {value};", self.ring_row(index, lag, true));
        }
        for &(slot, _) in pass.stores.iter().filter(|&&(_, stored)| stored == index) {
            if let Some(coarser) = self.signature.coarser(slot) {
                let keeps = [(Axis::Y, "y"), (Axis::Z, &z)]
                    .map(|(axis, at)| coarser.keeps(axis, at, &format!("(({at}) & 1)")));
                let end = format!("min(x1, {} << {})", coarser.extents[0], u8::from(coarser.halved[0]));
                let owned = self.owned_until(lag, &format!(" && {}", keeps.join(" && ")), &end);
                let row = self.coarser_row(index, slot, true, "y".into(), z.clone());
                match coarser.halved[0] {
                    true => emit!(out, "if (x < {owned}) halve_{ty}({row}, x, {owned}, {value});"),
                    false => emit!(out, "if (x < {owned}) *({ty}v*)({row} + x) = {value};"),
                }
                continue;
            }
            let (field, owned) = (self.signature.slot(stage, slot, true), self.owned(lag));
            if let Some(region) = stage.region {
                let (pages, entry) = (self.pointer(index, true, field), self.entry(region, lag));
                emit!(
                    out,
                    "if (x < {owned}) __builtin_prefetch({pages} + PAGED({entry}) + {PAGES_AHEAD} * {PAGE}, 1);"
                );
                emit!(
                    out,
                    "if (x < {owned} && MEMBERS({entry})) *({ty}v*)({pages} + PAGED({entry})) = {value};"
                );
            } else {
                let row = self.pointer(index, true, format!("{field} + row + PLANE({z})"));
                emit!(out, "if (x < {owned}) store_{ty}({row} + x, {value});");
            }
        }
        for scatter in pass.scatters.iter().filter(|scatter| scatter.value == index) {
            let (table, row) = (self.table(scatter.table, true), &results[&scatter.row]);
            let (members, owned) = (self.members(scatter.region, lag), self.owned(lag));
            emit!(
                out,
                "for (int lane = 0; {members} >> lane && x + lane < {owned}; lane++) {{
                    const unsigned entry = {row}[lane];
                    if ({members} >> lane & 1 && entry < {}) {} = {value}[lane];
                }}",
                table.rows,
                table.entry("entry", scatter.column)
            );
        }
        for (number, reduce) in pass.reductions.iter().enumerate().filter(|(_, reduce)| reduce.value == index)
        {
            let (chunks, height) = (self.signature.chunks(pass, number), self.signature.extent(Axis::Y));
            let row = format!("{chunks} + ((offset)(({z}) / {REDUCTION_CHUNK}) * {height} + y) * pitch + x0");
            let (totals, owned) = (self.pointer(index, true, row), self.owned(lag));
            let begins = self.parameter("int", "begins", format!("({z}) % {REDUCTION_CHUNK} == 0"));
            let (total, join) =
                (format!("*({ty}v*)({totals} + x)"), format!("{:?}", reduce.reduction).to_lowercase());
            emit!(out, "if (x < {owned}) {total} = {begins} ? {value} : {join}_{ty}({total}, {value});");
        }
        self.blocks[1].out.append(out);
    }
}
