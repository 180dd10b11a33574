//! Prints a sheet of formulas as a routine that stands alone, for people to read and to build into their programs.
//!
//! 1. `names`: the user's names become identifiers.
//! 2. `terms`: operations become assignments, in which a short value that is used once stands in place.
//! 3. `helpers`: each kind of complex or double-double operation becomes a small function.
//! 4. `parts`: a long routine is cut into functions, because compilers take more than linear time over one.
//! 5. `steps`: a very long one becomes a loop over a list instead. Both keep values in the arrays of `kept`.
//! 6. `entries`: the routine gets its heading, and a second entry that runs it over a table.

mod entries;
mod helpers;
mod kept;
mod language;
mod names;
mod parts;
mod steps;
mod terms;

use fieldsmith_kernel::formula::sheet::{Domain, Sheet};
use fieldsmith_kernel::{Precision, Type};

pub use language::Language;
pub use names::RoutineName;

use super::writer::{Writer, emit};
use crate::schedule::ScheduleError;
use crate::target::{Dialect, KernelSource, Target};
use helpers::Helpers;
use names::Names;
use steps::Steps;
use terms::{Code, Source};

/// Roughly the most instructions of a routine whose short helpers are inlined. A longer one calls them.
const LONGEST_INLINING: usize = 8_000;
/// The same, for straight-line code at all. NVRTC, the slowest compiler, takes some seconds over it.
const LONGEST_STRAIGHT: usize = 16_000;
/// The most bytes that a row of a table may keep: half of what CUDA allows a thread.
const MOST_KEPT_BYTES: usize = 256 << 10;
/// What a workgroup may keep. OpenCL on a CPU has it all on one stack.
const WORKGROUP_BYTES: usize = 1 << 20;
const WORKGROUP_ROWS: usize = 64;

/// The source of a routine `name`, and of `name_table`, which runs it for each row of a table.
pub fn export(sheet: &Sheet, language: Language, name: &RoutineName) -> String {
    let names = Names::new(sheet, name);
    let mut printer = Printer::new(sheet, language, name, &names);
    let form = printer.form();
    printer.file(&form).0.finish()
}

/// An exported routine as a kernel. Its arguments are the number of rows, in 64 bits; the inputs and the outputs,
/// both as `[row, column]`; and a buffer for each of the `lists`.
#[derive(Clone, Debug)]
pub struct TableKernel {
    /// The kernel.
    pub source: KernelSource,
    /// The rows that one workgroup takes.
    pub rows: usize,
    /// Data that the source does not hold itself.
    pub lists: Vec<Vec<u8>>,
}

impl TableKernel {
    /// Prints it for a device.
    pub fn new(sheet: &Sheet, target: &Target) -> Result<Self, ScheduleError> {
        let routine = RoutineName::default();
        let names = Names::new(sheet, &routine);
        let mut printer = Printer::new(sheet, target.dialect.into(), &routine, &names);
        let form = printer.form();
        let lists = match &form {
            // OpenCL 1.2 has only constant memory for data in the source, and a GPU may have just 64 KiB of that.
            Form::Loop(steps) if target.dialect == Dialect::OpenCl => steps.bytes(),
            _ => Vec::new(),
        };
        (printer.takes_lists, printer.forbids_contraction) = (!lists.is_empty(), true);
        let (mut out, kept_bytes) = printer.file(&form);
        if kept_bytes > MOST_KEPT_BYTES {
            return Err(ScheduleError(format!(
                "the formulas keep {kept_bytes} bytes of terms at once, and the limit for a table is {MOST_KEPT_BYTES}"
            )));
        }
        let (name, workgroup, rows) = if target.dialect == Dialect::C {
            (entries::print_core_entry(&mut out, sheet, &routine, WORKGROUP_ROWS), 1, WORKGROUP_ROWS)
        } else {
            let rows = (WORKGROUP_BYTES / kept_bytes.max(1)).min(WORKGROUP_ROWS).min(target.max_workgroup);
            (format!("{routine}_table"), rows, rows)
        };
        Ok(Self {
            source: KernelSource { name, text: out.finish(), workgroup, scratch_bytes: 0 },
            rows,
            lists,
        })
    }
}

enum Form {
    Straight(Code),
    Loop(Steps),
}

struct Printer<'a> {
    sheet: &'a Sheet,
    language: Language,
    routine: &'a RoutineName,
    names: &'a Names,
    /// Whether the routine calls even its short helpers.
    is_long: bool,
    /// Whether the steps and constants of a loop are parameters.
    takes_lists: bool,
    /// Double-double needs it, and so does a table, whose bits are those of every device.
    forbids_contraction: bool,
    helpers: Helpers,
}

impl<'a> Printer<'a> {
    fn new(sheet: &'a Sheet, language: Language, routine: &'a RoutineName, names: &'a Names) -> Self {
        let (forbids_contraction, helpers) = (sheet.precision == Precision::Dd, Helpers::default());
        Self {
            sheet,
            language,
            routine,
            names,
            is_long: false,
            takes_lists: false,
            forbids_contraction,
            helpers,
        }
    }

    /// The fastest form that compiles in a few seconds. All give the same bits.
    fn form(&mut self) -> Form {
        let sheet = self.sheet;
        let results: Vec<_> = sheet.outputs.iter().map(|port| port.node).collect();
        for (is_long, longest) in [(false, LONGEST_INLINING), (true, LONGEST_STRAIGHT)] {
            if sheet.operations.len() <= longest {
                (self.is_long, self.helpers) = (is_long, Helpers::default());
                let code = self.code(Source::Sheet, &sheet.operations, &results, self.names);
                if code.length() <= longest {
                    return Form::Straight(code);
                }
            }
        }
        (self.is_long, self.helpers) = (false, Helpers::default());
        Form::Loop(self.steps())
    }

    /// The whole file, and the bytes that one evaluation keeps in arrays.
    fn file(mut self, form: &Form) -> (Writer, usize) {
        let (mut out, sheet) = (Writer::default(), self.sheet);
        let [opening, closing] = self.language.around_functions(self.forbids_contraction);
        self.print_summary(&mut out);
        out.push(self.language.head(sheet.precision));
        self.print_types(&mut out);
        opening.into_iter().for_each(|lines| emit!(out, "{lines}\n"));
        out.append(std::mem::take(&mut self.helpers.definitions));
        let kept_bytes = match form {
            Form::Straight(code) => self.print_straight_routine(&mut out, code).bytes(sheet),
            Form::Loop(steps) => {
                self.print_looping_routine(&mut out, steps);
                steps.kept.bytes(sheet)
            }
        };
        closing.into_iter().for_each(|lines| emit!(out, "\n{lines}"));
        self.print_table_entry(&mut out);
        (out, kept_bytes)
    }

    /// They have guards, so that files can be included side by side.
    fn print_types(&self, out: &mut Writer) {
        let (sheet, real) = (self.sheet, self.type_name(Domain::Real));
        let has_complex = sheet.graph().nodes().any(|(node, _)| sheet.domain(node) == Domain::Complex);
        let pair = (sheet.precision == Precision::Dd).then(|| (real.clone(), "double hi, lo;".to_owned()));
        let complex = has_complex.then(|| (self.type_name(Domain::Complex), format!("{real} re, im;")));
        for (name, members) in pair.into_iter().chain(complex) {
            let guard = name.to_uppercase();
            emit!(out, "#ifndef {guard}\n#define {guard}\ntypedef struct {{ {members} }} {name};\n#endif\n");
        }
    }

    fn type_name(&self, domain: Domain) -> String {
        match domain {
            Domain::Truth => plain_type_name(Type::Bool),
            Domain::Real => plain_type_name(self.sheet.precision.real()),
            Domain::Complex => format!("fs_complex_{}", self.sheet.precision),
        }
    }
}

fn plain_type_name(ty: Type) -> String {
    if ty == Type::Dd { "fs_dd".into() } else { Dialect::Cuda.value_type(ty) }
}
