//! A kernel's parameters, collected as its body asks for them, and the frame around that body.

use fieldsmith_kernel::{Axis, Element, Field, Region, Space, Table};

use super::Context;
use super::places::{CoarserNames, GatheredNames, TableNames};
use super::writer::{Writer, emit};
use crate::launch::{Array, Launch, Parameter};
use crate::pass::{Pass, Slot, Stage};
use crate::target::{Dialect, KernelSource};

pub(super) struct Signature<'a> {
    pub context: Context<'a>,
    name: String,
    pub summary: String,
    /// Type, name and value.
    pub parameters: Vec<(String, String, Parameter)>,
    /// Arrays and grids are numbered as they are met, so that like chains of different grids print alike.
    arrays: Vec<Array>,
    spaces: Vec<Space>,
}

/// What surrounds the parameters.
#[derive(Default)]
pub(super) struct Frame {
    /// Types and functions that come first.
    pub prelude: Writer,
    pub body: Writer,
    pub workgroup: usize,
    pub scratch_bytes: usize,
}

impl<'a> Signature<'a> {
    pub fn new(context: Context<'a>, name: &str, summary: &str) -> Self {
        // The prefix keeps a chain's name from being a keyword or a function of the C library.
        let (name, summary) = (format!("run_{name}"), summary.into());
        Self { context, name, summary, parameters: Vec::new(), arrays: Vec::new(), spaces: Vec::new() }
    }

    /// What precedes the type of a pointer to device memory.
    pub fn global(&self) -> &'static str {
        if self.context.target.dialect == Dialect::OpenCl { "__global " } else { "" }
    }

    pub fn pointer(&mut self, name: &str, pointee: &str, is_written: bool, value: Parameter) -> String {
        self.declare(self.context.target.dialect.pointer(pointee, is_written, true), name, value)
    }

    pub fn array(&mut self, name: &str, element: Element, is_written: bool, array: Array) -> String {
        self.pointer(name, self.context.target.dialect.element(element), is_written, Parameter::Array(array))
    }

    /// The storage of a stage that is loaded or stored.
    pub fn slot(&mut self, stage: &Stage, slot: Slot, is_written: bool) -> String {
        let array = Array::Cells(slot);
        let role = if matches!(slot, Slot::Next(_)) { "next" } else { "f" };
        let name = format!("{}_{role}{}", stage.name, number(&mut self.arrays, array));
        self.array(&name, stage.element, is_written, array)
    }

    /// The storage for the chunks of one of a pass's reductions.
    pub fn chunks(&mut self, pass: &Pass, reduction: usize) -> String {
        let reduce = pass.reductions[reduction];
        let array = Array::Partial { table: reduce.table, column: reduce.column, level: 0 };
        self.array(&format!("chunks{reduction}"), pass.stages[reduce.value].element, true, array)
    }

    /// The grid of a slot, unless it is the kernel's own.
    pub fn coarser(&mut self, slot: Slot) -> Option<CoarserNames> {
        let space = Some(self.context.space_of(slot)).filter(|&space| space != self.context.space)?;
        let (layout, number) = (&self.context.layouts[space], number(&mut self.spaces, space));
        let [origin, pitch, plane] =
            [("origin", layout.origin), ("pitch", layout.pitch), ("plane", layout.plane)]
                .map(|(name, value)| self.offset(&format!("grid{number}_{name}"), value));
        let extents = Axis::ALL
            .map(|axis| self.int(&format!("grid{number}_n{axis}"), layout.grid.extents()[axis.index()]));
        Some(CoarserNames { halved: self.context.program[space].halved, origin, pitch, plane, extents })
    }

    pub fn gathered(&mut self, field: Field) -> GatheredNames {
        let (declaration, array) = (&self.context.program[field], Array::Cells(Slot::Current(field)));
        let layout = &self.context.layouts[declaration.space];
        let [width, height, _] = layout.grid.extents();
        let sizes = [
            ("origin", layout.origin),
            ("cells", layout.grid.cells()),
            ("row_cells", width),
            ("row_padding", layout.pitch - width),
            ("plane_cells", width * height),
            ("plane_padding", layout.plane - layout.pitch * height),
        ];
        let (grid, count) = (number(&mut self.spaces, declaration.space), 2 * layout.grid.axes().len());
        let sizes =
            sizes[..count].iter().map(|(name, value)| self.offset(&format!("grid{grid}_{name}"), *value));
        let sizes = sizes.collect();
        let name = format!("{}_f{}", declaration.name, number(&mut self.arrays, array));
        GatheredNames { field: self.array(&name, declaration.element, false, array), sizes }
    }

    pub fn directory(&mut self, region: Region) -> String {
        self.pointer(
            &format!("region{}", region.index()),
            "uint2",
            false,
            Parameter::Array(Array::Directory(region)),
        )
    }

    pub fn table(&mut self, table: Table, is_written: bool) -> TableNames {
        let declaration = &self.context.program[table];
        let name = format!("{}_t{}", declaration.name, number(&mut self.arrays, Array::Table(table)));
        TableNames {
            entries: self.array(&name, declaration.ty.element(), is_written, Array::Table(table)),
            rows: self.int(&format!("{name}_rows"), declaration.rows),
            layout: self.context.layouts[table],
        }
    }

    pub fn int(&mut self, name: &str, value: usize) -> String {
        self.declare("int".into(), name, Parameter::I32(value as i32))
    }

    /// A count of elements, as wide as the layout needs.
    pub fn offset(&mut self, name: &str, value: usize) -> String {
        let is_huge = self.context.layouts.is_huge();
        self.declare(
            "offset".into(),
            name,
            if is_huge { Parameter::I64(value as i64) } else { Parameter::I32(value as i32) },
        )
    }

    pub fn extent(&mut self, axis: Axis) -> String {
        self.int(&format!("n{axis}"), self.context.layout.grid.extents()[axis.index()])
    }

    /// Declares `origin`, `pitch` and `plane`.
    pub fn strides(&mut self) {
        let layout = self.context.layout;
        for (name, value) in [("origin", layout.origin), ("pitch", layout.pitch), ("plane", layout.plane)] {
            self.offset(name, value);
        }
    }

    /// The number of the step that comes `ahead` of the pass's first.
    pub fn step(&mut self, ahead: u32) -> String {
        self.pointer("counter", "int", false, Parameter::StepCounter);
        self.declare("int".into(), "steps_since", Parameter::StepsSinceCounter);
        super::shifted("*counter + steps_since", ahead as i32)
    }

    pub fn declare(&mut self, ty: String, name: &str, value: Parameter) -> String {
        if !self.parameters.iter().any(|(_, known, _)| known == name) {
            self.parameters.push((ty, name.into(), value));
        }
        name.into()
    }

    pub fn finish(self, frame: Frame, groups: usize) -> Launch {
        let Self { context, name, summary, parameters, .. } = self;
        let (declarations, parameters) =
            parameters.into_iter().map(|(ty, name, value)| ((ty, name), value)).unzip();
        let (dialect, is_huge) = (context.target.dialect, context.layouts.is_huge());
        let heading = Heading { dialect, is_huge, name, summary, parameters: declarations };
        Launch { source: heading.around(frame), groups, parameters }
    }
}

/// What a kernel is called, and what it takes.
pub(super) struct Heading {
    pub dialect: Dialect,
    /// Whether `offset` has 64 bits.
    pub is_huge: bool,
    pub name: String,
    pub summary: String,
    /// Type and name.
    pub parameters: Vec<(String, String)>,
}

impl Heading {
    /// The whole kernel. Its body sees `group`, and on a GPU `thread`.
    pub fn around(self, frame: Frame) -> KernelSource {
        let (mut out, name, workgroup) = (Writer::default(), &self.name, frame.workgroup);
        emit!(out, "// Generated by fieldsmith: {}", self.summary);
        match self.dialect {
            Dialect::C => out.push(C_HEAD),
            Dialect::Cuda => {}
            Dialect::OpenCl => out.push(OPENCL_HEAD),
        }
        emit!(
            out,
            "typedef {} offset;",
            self.dialect.element(if self.is_huge { Element::I64 } else { Element::I32 })
        );
        out.append(frame.prelude);
        out.push("");
        let list: Vec<_> = self.parameters.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
        let list = list.join(",\n");
        match self.dialect {
            Dialect::C => {
                emit!(out, "void {name}(const long long* arguments, long long group, void* scratch) {{");
                for (place, (ty, name)) in self.parameters.iter().enumerate() {
                    emit!(out, "{ty} const {name} = ({ty})arguments[{place}];");
                }
            }
            Dialect::Cuda => {
                emit!(
                    out,
                    "extern \"C\" __global__ void __launch_bounds__({workgroup}) {name}(\n{list}\n) {{"
                );
                out.push("const offset group = blockIdx.x;\nconst int thread = threadIdx.x;");
            }
            Dialect::OpenCl => {
                emit!(
                    out,
                    "__kernel __attribute__((reqd_work_group_size({workgroup}, 1, 1))) void {name}(\n{list}\n) {{"
                );
                out.push("const offset group = get_group_id(0);\nconst int thread = get_local_id(0);");
            }
        }
        out.append(frame.body);
        out.push("}");
        KernelSource { name: self.name, text: out.finish(), workgroup, scratch_bytes: frame.scratch_bytes }
    }
}

/// The place of something in a list, to which it is added if it is new.
fn number<T: PartialEq>(known: &mut Vec<T>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}

const C_HEAD: &str = "typedef struct { unsigned x, y; } uint2;
    #define min(a, b) ((a) < (b) ? (a) : (b))
    #define max(a, b) ((a) > (b) ? (a) : (b))";

const OPENCL_HEAD: &str = "#pragma OPENCL FP_CONTRACT OFF
    #ifdef cl_khr_fp64
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #endif";
