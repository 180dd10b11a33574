//! A GPU workgroup marches one tile along z. Each thread holds a small block of the cross-section, and
//! the windows of all stages for that block are its registers.

mod exchange;
mod loads;
mod results;

use std::collections::{BTreeMap, HashMap};

use fieldsmith_kernel::{Axis, NodeId, Op, Table, Type};

use super::signature::{Frame, Signature};
use super::writer::{Writer, emit};
use super::{Sweep, shifted, signed};
use crate::launch::Launch;
use crate::pass::{Definition, as_read};
use crate::schedule::ScheduleError;
use crate::target::Dialect;
use exchange::{ALWAYS, Exchange};
use loads::Streams;

/// A cell relative to the first of a thread's block, as `[x, y]`.
type Place = [i32; 2];

/// The members of a native vector.
const MEMBERS: [&str; 4] = ["x", "y", "z", "w"];

struct Printer<'a> {
    sweep: Sweep<'a>,
    dialect: Dialect,
    signature: Signature<'a>,
    variation: Vec<[bool; 3]>,
    /// What does not change along the march.
    before: Writer,
    /// One plane of the march.
    body: Writer,
    /// The name of every expression printed, by its text.
    names: HashMap<String, String>,
    /// The oldest delay at which each computed stage is read, for each cell.
    carried: BTreeMap<(usize, Place), i32>,
    streams: Streams,
    exchange: Exchange,
    /// In which planes the cell being printed uses its neighbours.
    need: String,
}

pub(super) fn print<'a>(
    sweep: Sweep<'a>,
    signature: Signature<'a>,
    groups: usize,
) -> Result<Launch, ScheduleError> {
    let mut printer = Printer {
        sweep,
        dialect: sweep.context.target.dialect,
        signature,
        variation: sweep.pass.variation(),
        before: Writer::default(),
        body: Writer::default(),
        names: HashMap::new(),
        carried: BTreeMap::new(),
        streams: Streams::default(),
        exchange: Exchange::new(sweep),
        need: ALWAYS.into(),
    };
    // Stages that wait for the same neighbours stand together, so that they share a barrier.
    let levels = sweep.pass.levels(|[dx, dy, _]| (dx, dy) != (0, 0));
    let mut order = sweep.windows.computed.clone();
    order.sort_by_key(|&stage| levels[stage]);
    for stage in order {
        printer.print_stage(stage);
        printer.print_results(stage);
    }
    printer.finish(groups)
}

impl Printer<'_> {
    fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let [vector, rows] = self.sweep.shape.block.map(|cells| cells as i32);
        (0..rows).flat_map(move |y| (0..vector).map(move |x| [x, y]))
    }

    /// The part of a name that tells a block's cells apart.
    fn suffix(&self, [x, y]: Place) -> String {
        if self.sweep.is_volume() {
            format!("x{}y{}", signed(x), signed(y))
        } else {
            format!("x{}", signed(x))
        }
    }

    fn variable(&self, stage: usize, delay: i32, place: Place) -> String {
        format!("{}_d{}_{}", self.sweep.name(stage), signed(delay), self.suffix(place))
    }

    /// Names an expression, unless it has a name already.
    fn bind(&mut self, ty: &str, expression: String, marches: bool) -> String {
        let fresh = format!("t{}", self.names.len());
        let out = if marches { &mut self.body } else { &mut self.before };
        let name = self.names.entry(expression).or_insert_with_key(|expression| {
            emit!(out, "const {ty} {fresh} = {expression};");
            fresh
        });
        name.clone()
    }

    fn print_stage(&mut self, stage: usize) {
        let Sweep { pass, windows, .. } = self.sweep;
        let (lag, ty) = (windows[stage].lag, self.dialect.value_type(pass.stages[stage].ty()));
        emit!(self.body, "// {} of plane {}", pass.stages[stage].name, shifted("z", -lag));
        for place in self.places() {
            let colour =
                pass.as_coloured(stage).and_then(|[colour, ..]| self.known_colour(colour, lag, place));
            self.need = colour.unwrap_or_else(|| ALWAYS.into());
            let (mut values, mut last) = (HashMap::new(), String::new());
            for (node, _) in pass.nodes(stage) {
                last = self.node(node, lag, place, &values);
                values.insert(node, last.clone());
            }
            let variable = self.variable(stage, lag, place);
            emit!(self.body, "const {ty} {variable} = {last};");
            self.exchange.note_computed(variable, self.body.position());
        }
    }

    fn node(&mut self, node: NodeId, lag: i32, place: Place, values: &HashMap<NodeId, String>) -> String {
        let graph = &self.sweep.pass.graph;
        if let Some((stage, [dx, dy, dz])) = as_read(graph[node].op) {
            return self.read(stage, lag - dz, [place[0] + dx, place[1] + dy]);
        }
        let marches = self.variation[node.index()][2];
        let position = |axis: Axis| shifted(&axis.to_string(), [place[0], place[1], -lag][axis.index()]);
        let expression = match graph[node].op {
            Op::Constant(value) => return self.dialect.constant(value),
            Op::Lookup(table, column, row) => return self.look_up(table, column, &values[&row], marches),
            Op::Index(axis) => self.sweep.index(&mut self.signature, axis, &position(axis)),
            Op::Parity(axis) if self.sweep.wraps_oddly(axis) => {
                format!("({}) & 1", self.sweep.index(&mut self.signature, axis, &position(axis)))
            }
            Op::Parity(axis) => self.parity(axis, [place[0], place[1], -lag][axis.index()]),
            Op::Gather(field, number) => self.signature.gathered(field).read(&values[&number]),
            Op::Within(axis) => {
                format!("(unsigned)({}) < (unsigned){}", position(axis), self.signature.extent(axis))
            }
            Op::Step(ahead) => self.signature.step(ahead),
            Op::Inside(region) => self.inside(region, lag, place),
            _ => self
                .dialect
                .operation(graph, node, |operand| values[&operand].clone())
                .expect("leaves are handled above"),
        };
        self.bind(&self.dialect.value_type(graph[node].ty), expression, marches)
    }

    /// Whether the position some cells from the thread's own is odd.
    fn parity(&self, axis: Axis, distance: i32) -> String {
        self.known_parity(axis, distance)
            .unwrap_or_else(|| format!("(({}) & 1)", shifted(&axis.to_string(), distance)))
    }

    /// The same, where it is a constant once the loop is unrolled. The device's compiler then drops what odd or
    /// even cells do not need.
    fn known_parity(&self, axis: Axis, distance: i32) -> Option<String> {
        let shape = self.sweep.shape;
        match axis {
            Axis::Z => {
                shape.unroll.is_multiple_of(2).then(|| format!("(({}) & 1)", shifted("trip", distance)))
            }
            _ => shape.starts_even(axis.index()).then(|| (distance & 1).to_string()),
        }
    }

    /// An expression of parities in one piece, if all of them are known.
    fn known_colour(&self, node: NodeId, lag: i32, place: Place) -> Option<String> {
        match self.sweep.pass.graph[node].op {
            Op::Constant(value) => Some(self.dialect.constant(value)),
            Op::Parity(axis) if !self.sweep.wraps_oddly(axis) => {
                self.known_parity(axis, [place[0], place[1], -lag][axis.index()])
            }
            Op::Binary(op, a, b) => {
                let [a, b] = [a, b].map(|operand| self.known_colour(operand, lag, place));
                Some(format!("({} {} {})", a?, op.symbol(), b?))
            }
            _ => None,
        }
    }

    /// A stage at a place that may belong to another thread.
    fn read(&mut self, stage: usize, delay: i32, place: Place) -> String {
        let definition = &self.sweep.pass.stages[stage];
        let block = self.sweep.shape.block.map(|cells| cells as i32);
        let own = [0, 1].map(|axis| place[axis].rem_euclid(block[axis]));
        let value = match definition.definition {
            Definition::LoadOnce(slot) => {
                let field = self.signature.slot(definition, slot, false);
                return self.bind("int", format!("{field}[origin + x0 + y0 * pitch + z0 * plane]"), false);
            }
            Definition::Load(_) if !self.sweep.shape.shares_inputs || definition.coarser.is_some() => {
                return self.load(stage, delay, place);
            }
            Definition::Load(_) => self.load(stage, delay, own),
            Definition::Compute(_) => {
                let oldest = self.carried.entry((stage, own)).or_insert(delay);
                *oldest = delay.max(*oldest);
                self.variable(stage, delay, own)
            }
        };
        if own == place {
            return value;
        }
        let threads_away = [0, 1].map(|axis| place[axis].div_euclid(block[axis]));
        let received =
            self.exchange.receive(&value, definition.ty(), threads_away, self.body.position(), &self.need);
        self.bind(&self.dialect.value_type(definition.ty()), received, true)
    }

    /// Neighbouring columns come in one load of up to 16 bytes.
    fn look_up(&mut self, table: Table, column: usize, row: &str, marches: bool) -> String {
        let ty = self.sweep.context.program[table].ty;
        let names = self.signature.table(table, false);
        let stride = names.layout.row_stride;
        let width = stride.min(16 / ty.bytes());
        let (vector, global) = (self.vector_type(ty, width), self.signature.global());
        let row = self.bind("unsigned", format!("min((unsigned){row}, (unsigned){})", names.rows), marches);
        let start =
            shifted(&format!("{} + {row} * {stride}", names.entries), (column / width * width) as i32);
        let loaded = self.bind(&vector, format!("*({global}const {vector}*)({start})"), marches);
        member(loaded, width, column % width)
    }

    fn vector_type(&self, ty: Type, width: usize) -> String {
        let scalar = self.dialect.element(ty.element());
        if width == 1 { scalar.into() } else { format!("{}{width}", scalar.replace(' ', "")) }
    }

    fn finish(mut self, groups: usize) -> Result<Launch, ScheduleError> {
        let Sweep { pass, windows, shape, .. } = self.sweep;
        let mut out = Writer::default();
        self.sweep.print_tile(&mut self.signature, &mut out);
        let ([across, _], [vector, rows]) = (shape.threads, shape.block);
        emit!(out, "const int x = {} + thread % {across} * {vector};", shifted("x0", -shape.margin[0]));
        emit!(out, "const int y = {} + thread / {across} * {rows};", shifted("y0", -shape.margin[1]));
        let (first, last) = windows.march_of(&windows.computed);
        emit!(out, "int z = {}{};", shifted("z0", first), if pass.is_paired { " & ~1" } else { "" });
        let (loads, mut shifts) = self.print_streams(&mut out);
        self.exchange.print(&mut out, &mut self.body)?;
        out.append(std::mem::take(&mut self.before));
        for (&(stage, place), &oldest) in &self.carried {
            let ty = self.dialect.value_type(pass.stages[stage].ty());
            for delay in (windows[stage].lag + 1..=oldest).rev() {
                emit!(out, "{ty} {} = 0;", self.variable(stage, delay, place));
                emit!(
                    shifts,
                    "{} = {};",
                    self.variable(stage, delay, place),
                    self.variable(stage, delay - 1, place)
                );
            }
        }
        // Stores test their plane, so the last trip may run past the end.
        emit!(out, "#pragma unroll 1\nwhile (z < {}) {{", shifted("z1", last));
        emit!(out, "#pragma unroll\nfor (int trip = 0; trip < {}; trip++, z++) {{", shape.unroll);
        out.append(loads);
        out.append(self.body);
        out.append(shifts);
        out.push("}\n}");
        let frame = Frame { body: out, workgroup: shape.workgroup(), ..Frame::default() };
        Ok(self.signature.finish(frame, groups))
    }
}

fn member(vector: String, width: usize, index: usize) -> String {
    if width == 1 { vector } else { format!("{vector}.{}", MEMBERS[index]) }
}
