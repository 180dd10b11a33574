//! A kernel's parameters, collected as its body asks for them, and the frame around that body.

use fieldsmith_kernel::{Axis, Element, Region, Table};

use super::Context;
use super::writer::{Writer, emit};
use crate::launch::{Array, Launch, Parameter};
use crate::layout::table_stride;
use crate::pass::{Slot, Stage};
use crate::target::{Dialect, KernelSource};

pub(super) struct Signature<'a> {
    context: Context<'a>,
    name: String,
    summary: String,
    /// Type, name and value.
    parameters: Vec<(String, String, Parameter)>,
}

/// The names by which a kernel knows a table.
pub(super) struct TableNames {
    pub entries: String,
    pub rows: String,
    pub stride: usize,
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
        Self { context, name: format!("run_{name}"), summary: summary.into(), parameters: Vec::new() }
    }

    /// What precedes the type of a pointer to device memory.
    pub fn global(&self) -> &'static str {
        if self.context.target.dialect == Dialect::OpenCl { "__global " } else { "" }
    }

    pub fn pointer(&mut self, name: &str, pointee: &str, is_written: bool, value: Parameter) -> String {
        let restrict = match self.context.target.dialect {
            Dialect::C => "",
            Dialect::Cuda => " __restrict__",
            Dialect::OpenCl => " restrict",
        };
        let constant = if is_written { "" } else { "const " };
        self.declare(format!("{}{constant}{pointee}*{restrict}", self.global()), name, value)
    }

    pub fn array(&mut self, name: &str, element: Element, is_written: bool, array: Array) -> String {
        self.pointer(name, self.context.target.dialect.element(element), is_written, Parameter::Array(array))
    }

    /// The storage of a stage that is loaded or stored.
    pub fn slot(&mut self, stage: &Stage, slot: Slot, is_written: bool) -> String {
        let name = match slot {
            Slot::Current(field) => format!("{}_f{}", stage.name, field.index()),
            Slot::Next(field) => format!("{}_next{}", stage.name, field.index()),
            Slot::Scratch(index) => format!("{}_s{index}", stage.name),
        };
        self.array(&name, stage.element, is_written, Array::Cells(slot))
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
        let name = format!("{}_t{}", declaration.name, table.index());
        TableNames {
            entries: self.array(&name, declaration.ty.element(), is_written, Array::Table(table)),
            rows: self.int(&format!("{name}_rows"), declaration.rows),
            stride: table_stride(declaration),
        }
    }

    pub fn int(&mut self, name: &str, value: usize) -> String {
        self.declare("int".into(), name, Parameter::I32(value as i32))
    }

    /// A count of elements, as wide as the layout needs.
    pub fn offset(&mut self, name: &str, value: usize) -> String {
        let is_huge = self.context.layout.is_huge();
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

    fn declare(&mut self, ty: String, name: &str, value: Parameter) -> String {
        if !self.parameters.iter().any(|(_, known, _)| known == name) {
            self.parameters.push((ty, name.into(), value));
        }
        name.into()
    }

    /// The whole kernel. Its body sees `group`, and on a GPU `thread`.
    pub fn finish(self, frame: Frame, groups: usize) -> Launch {
        let Context { layout, target, .. } = self.context;
        let (mut out, name, workgroup) = (Writer::default(), &self.name, frame.workgroup);
        emit!(out, "// Generated by fieldsmith: {}", self.summary);
        match target.dialect {
            Dialect::C => out.push(C_HEAD),
            Dialect::Cuda => {}
            Dialect::OpenCl => out.push(OPENCL_HEAD),
        }
        emit!(
            out,
            "typedef {} offset;",
            target.dialect.element(if layout.is_huge() { Element::I64 } else { Element::I32 })
        );
        out.append(frame.prelude);
        out.push("");
        let list: Vec<_> = self.parameters.iter().map(|(ty, name, _)| format!("{ty} {name}")).collect();
        let list = list.join(",\n");
        match target.dialect {
            Dialect::C => {
                emit!(out, "void {name}(const long long* arguments, long long group, void* scratch) {{");
                for (place, (ty, name, _)) in self.parameters.iter().enumerate() {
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
        Launch {
            source: KernelSource {
                name: self.name,
                text: out.finish(),
                workgroup,
                scratch_bytes: frame.scratch_bytes,
            },
            groups,
            parameters: self.parameters.into_iter().map(|(_, _, value)| value).collect(),
        }
    }
}

const C_HEAD: &str = "typedef struct { unsigned x, y; } uint2;
    #define min(a, b) ((a) < (b) ? (a) : (b))
    #define max(a, b) ((a) > (b) ? (a) : (b))";

const OPENCL_HEAD: &str = "#pragma OPENCL FP_CONTRACT OFF
    #ifdef cl_khr_fp64
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #endif";
