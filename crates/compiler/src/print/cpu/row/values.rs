//! The value of one node for a vector of cells: positions, loads and look-ups.

use std::collections::{BTreeSet, HashMap};

use fieldsmith_kernel::{Axis, Element, Field, NodeId, Op, Table};

use super::{C, PAGES_AHEAD, RowFunction};
use crate::layout::PAGE;
use crate::pass::{Definition, Pass, Slot, as_read};
use crate::print::places::{GatheredNames, TableNames};
use crate::print::shifted;
use crate::print::writer::emit;

impl RowFunction<'_, '_> {
    pub(super) fn expression(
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

    pub(super) fn width(&mut self) -> String {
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
    pub(super) fn coarser_row(
        &mut self,
        index: usize,
        slot: Slot,
        is_written: bool,
        y: String,
        z: String,
    ) -> String {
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

    pub(super) fn table(&mut self, table: Table, is_written: bool) -> TableNames {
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
    pub(super) fn gather(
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
}
