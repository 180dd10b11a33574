//! Many small launches as one. A single workgroup walks a list of calls, with a barrier after each.
//!
//! The list and all sizes are data, and calls with the same text share a function, so neither a long routine
//! nor many levels make the kernel slow to compile.

use super::Context;
use super::items::{Items, scalar_prelude};
use super::signature::{Frame, Signature};
use super::writer::{Writer, emit};
use crate::launch::{Array, Launch, Parameter};
use crate::schedule::ScheduleError;
use crate::target::Dialect;

/// OpenCL promises 1024 bytes of parameters.
const MOST_PARAMETERS: usize = 120;
const WORKGROUP: usize = 512;

/// A function with its arguments.
#[derive(PartialEq)]
struct Call {
    function: usize,
    /// The type of each, and its value.
    arguments: Vec<(String, Parameter)>,
}

#[derive(Default)]
pub(crate) struct Resident {
    /// The summary of each, and its text from the opening parenthesis on.
    functions: Vec<(String, String)>,
    calls: Vec<Call>,
    order: Vec<i32>,
}

impl Resident {
    /// Appends some work, whose arrays `rebind` turns into those of the whole kernel.
    pub fn push(&mut self, items: &Items<'_>, mut rebind: impl FnMut(Array) -> Array) {
        // Calls read what earlier ones wrote, so no pointer may promise that its data stay as they are.
        let parameters = items.signature.parameters.iter().map(|(ty, name, value)| {
            (ty.trim_end_matches(" __restrict__").trim_end_matches(" restrict"), name, value)
        });
        let declarations: Vec<_> = parameters.clone().map(|(ty, name, _)| format!("{ty} {name}")).collect();
        let text = format!(
            "(\nint thread,\n{}\n) {{\nfor (offset item = thread; item < items; item += THREADS) {{\n{}}}\n}}",
            declarations.join(",\n"),
            items.body.finish()
        );
        let function = self.functions.iter().position(|(_, known)| *known == text).unwrap_or_else(|| {
            self.functions.push((items.signature.summary.clone(), text));
            self.functions.len() - 1
        });
        let arguments = parameters.map(|(ty, _, value)| match *value {
            Parameter::Array(array) => (ty.replace("const ", ""), Parameter::Array(rebind(array))),
            _ => (ty.to_owned(), value.clone()),
        });
        let call = Call { function, arguments: arguments.collect() };
        let number = self.calls.iter().position(|known| *known == call).unwrap_or_else(|| {
            self.calls.push(call);
            self.calls.len() - 1
        });
        self.order.push(number as i32);
    }

    pub fn print(self, context: Context<'_>, name: &str) -> Result<Launch, ScheduleError> {
        let dialect = context.target.dialect;
        let (qualifiers, barrier) = match dialect {
            Dialect::C => ("static __attribute__((noinline))", ""),
            Dialect::Cuda => ("static __device__ __noinline__", "__syncthreads();"),
            Dialect::OpenCl => ("static", "barrier(CLK_GLOBAL_MEM_FENCE);"),
        };
        let (workgroup, mut prelude) = (context.target.max_workgroup.min(WORKGROUP), scalar_prelude(dialect));
        emit!(prelude, "enum {{ THREADS = {workgroup} }};");
        for (number, (summary, text)) in self.functions.iter().enumerate() {
            emit!(prelude, "\n// Here {summary}\n{qualifiers} void work{number}{text}");
        }

        let (mut sizes, mut passed, mut cases) = (Vec::new(), Vec::new(), Writer::default());
        for (number, Call { function, arguments }) in self.calls.iter().enumerate() {
            let mut spell = |argument: &(String, Parameter)| {
                if let Parameter::I32(size) = argument.1 {
                    sizes.push(size);
                    return format!("script[{}]", sizes.len() - 1);
                }
                let place = passed.iter().position(|known| known == argument).unwrap_or_else(|| {
                    passed.push(argument.clone());
                    passed.len() - 1
                });
                format!("given{place}")
            };
            let list: Vec<_> = arguments.iter().map(&mut spell).collect();
            emit!(cases, "case {number}: work{function}(thread, {}); break;", list.join(", "));
        }
        if passed.len() > MOST_PARAMETERS {
            return Err(ScheduleError(format!("a resident kernel takes at most {MOST_PARAMETERS} arrays")));
        }

        let mut signature = Signature::new(context, name, "small grids, whole, in one workgroup.");
        let (first, calls) = (sizes.len(), self.order.len());
        signature.pointer("script", "int", false, Parameter::Tiles([sizes, self.order].concat()));
        let calls = signature.int("calls", calls);
        for (place, (ty, value)) in passed.into_iter().enumerate() {
            signature.declare(ty, &format!("given{place}"), value);
        }
        let mut body = Writer::default();
        if dialect == Dialect::C {
            body.push("const int thread = 0;");
        }
        emit!(body, "for (int call = 0; call < {calls}; call++) {{\nswitch (script[{first} + call]) {{");
        body.append(cases);
        emit!(body, "}}\n{barrier}\n}}");
        Ok(signature.finish(Frame { prelude, body, workgroup, scratch_bytes: 0 }, 1))
    }
}
