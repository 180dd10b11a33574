//! The kernel that copies an array of any strides into another: between layouts, types and libraries.

use crate::target::{Dialect, KernelSource, Target};

/// A number as an array stores it, here or in another library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are Rust's own types")]
pub enum Word {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
}

impl Word {
    /// Its size.
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::I8 => "signed char",
            Self::U8 => "unsigned char",
            Self::I16 => "short",
            Self::U16 => "unsigned short",
            Self::I32 => "int",
            Self::U32 => "unsigned",
            Self::I64 => "wide",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }
}

/// What decides the source of a copy.
///
/// The kernel takes the source and the target, and then 64-bit integers: the first word of each, the words in all,
/// and five for each axis, innermost first. They are the target's length, the two strides, and a shift and a period:
/// place `i` of the target takes place `(i + shift) % period` of the source, which fills periodic halos.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rearrangement {
    /// What the source holds.
    pub from: Word,
    /// What the target holds.
    pub to: Word,
    /// At least one.
    pub axes: usize,
}

impl Rearrangement {
    /// The words that one workgroup copies.
    pub fn share(target: &Target) -> usize {
        if target.dialect == Dialect::C { 1 << 15 } else { 1 << 12 }
    }

    /// The kernel.
    pub fn source(self, target: &Target) -> KernelSource {
        let (from, to) = (self.from.name(), self.to.name());
        let (share, workgroup) = (Self::share(target), target.max_workgroup.min(256));
        let of_axis = |axis| {
            ["length", "from_stride", "to_stride", "shift", "period"].map(|name| format!("{name}{axis}"))
        };
        let numbers = ["from_first", "to_first", "words"]
            .map(String::from)
            .into_iter()
            .chain((0..self.axes).flat_map(of_axis));
        let listed = || numbers.clone().map(|name| format!(", wide {name}")).collect::<String>();
        let head = match target.dialect {
            Dialect::C => format!(
                "typedef long long wide;\nvoid rearrange(const wide* arguments, wide group, void* scratch) {{\n\
                 const {from}* restrict source = (const {from}*)arguments[0];\n\
                 {to}* restrict target = ({to}*)arguments[1];\nconst wide thread = 0{};",
                (2..)
                    .zip(numbers.clone())
                    .map(|(slot, name)| format!(", {name} = arguments[{slot}]"))
                    .collect::<String>()
            ),
            Dialect::Cuda => format!(
                "typedef long long wide;\nextern \"C\" __global__ void rearrange(\
                 const {from}* __restrict__ source, {to}* __restrict__ target{}) {{\n\
                 const wide group = blockIdx.x, thread = threadIdx.x;",
                listed()
            ),
            Dialect::OpenCl => format!(
                "typedef long wide;\nkernel void rearrange(\
                 global const {from}* restrict source, global {to}* restrict target{}) {{\n\
                 const wide group = get_group_id(0), thread = get_local_id(0);",
                listed()
            ),
        };
        let outer_axis = |axis| {
            format!(
                "rest /= length{inner};\nto += rest % length{axis} * to_stride{axis};\n\
                 from += (rest % length{axis} + shift{axis}) % period{axis} * from_stride{axis};\n",
                inner = axis - 1
            )
        };
        let outer_axes: String = (1..self.axes).map(outer_axis).collect();
        let each = format!("for (wide x = thread; x < run; x += {workgroup})");
        let text = format!(
            "{head}\nconst wide end = words < (group + 1) * {share} ? words : (group + 1) * {share};\n\
             for (wide next = group * {share}; next < end;) {{\n\
             const wide place = next % length0, image = (place + shift0) % period0;\n\
             wide run = end - next, rest = next;\n\
             wide from = from_first + image * from_stride0, to = to_first + place * to_stride0;\n\
             if (run > length0 - place) run = length0 - place;\n\
             if (run > period0 - image) run = period0 - image;\n{outer_axes}\
             if (from_stride0 == 1 && to_stride0 == 1) {each} target[to + x] = source[from + x];\n\
             else {each} target[to + x * to_stride0] = source[from + x * from_stride0];\n\
             next += run;\n}}\n}}\n"
        );
        KernelSource { name: "rearrange".to_owned(), text, workgroup, scratch_bytes: 0 }
    }
}
