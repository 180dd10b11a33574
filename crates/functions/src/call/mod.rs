//! Calling a function: what it is compiled for, and the store of what has been compiled.

mod compiled;
mod kernel;
mod signature;
mod stencil;
mod totals;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use fieldsmith_device::lock;
use fieldsmith_kernel::Precision;

use self::compiled::Compiled;
use self::signature::Signature;
pub(crate) use self::totals::Joiners;
use crate::array::{Array, Foreign};
use crate::device::Device;
use crate::error::{ErrorKind, Result};
use crate::number::Number;
use crate::trace::{Boundary, Lessons, Operand, Value};

/// A function remembers so many combinations of types and shapes. Others are traced again, but not compiled again.
const MOST_REMEMBERED: usize = 64;
/// Each trace teaches something about every loop, so only a function that differs from call to call needs more.
const MOST_TRACES: usize = 32;

/// How a function sees its arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One entry of each.
    Kernel,
    /// An entry and its neighbours.
    Stencil,
}

/// What a function knows of an argument beforehand.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// What errors call it.
    pub name: String,
    /// Whether it is indexed, instead of being taken entry by entry.
    pub is_table: bool,
}

/// What a function is called with.
#[derive(Clone, Debug)]
pub enum Argument<'a> {
    /// A number, which can change without anything being compiled.
    Number(Number),
    /// An array of ours.
    Array(&'a Array),
    /// An array on the host.
    Foreign(Foreign<'a>),
}

/// What can differ from call to call, beside the arguments.
#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    /// By default, the first GPU that holds an argument, or else the CPU.
    pub device: Option<Device>,
    /// The steps of a stencil that is repeated.
    pub steps: Option<usize>,
    /// How many of its first arrays it feeds back, if not all.
    pub feeds: Option<usize>,
    /// None, one for all axes, or one for each.
    pub boundary: &'a [Boundary],
    /// Asked now and then during a long call.
    pub is_interrupted: Option<&'a dyn Fn() -> bool>,
}

/// The user's code: from a value for each parameter to the results.
pub type Body<'a> = &'a mut dyn FnMut(&[Value]) -> Result<Vec<Operand>>;

/// A kernel or a stencil, with all that has been compiled of it.
pub struct Function {
    pub(crate) name: String,
    form: Form,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) precision: Option<Precision>,
    /// Latest first.
    compiled: Mutex<VecDeque<Arc<Compiled>>>,
}

impl Function {
    /// Without a precision, it takes that of its widest array.
    pub fn new(name: &str, form: Form, parameters: Vec<Parameter>, precision: Option<Precision>) -> Self {
        Self { name: name.to_owned(), form, parameters, precision, compiled: Mutex::default() }
    }

    /// Forgets what has been compiled, for its definition to be changed.
    pub(crate) fn redefine(&mut self) -> &mut Self {
        self.compiled = Mutex::default();
        self
    }

    /// Queues a call. `body` must be the same each time, and runs only for new types or shapes.
    pub fn call(&self, arguments: &[Argument], settings: &Settings, body: Body) -> Result<Vec<Array>> {
        let signature = Signature::new(self, arguments, settings)?;
        let fits = |compiled: &&Arc<Compiled>| compiled.fits(&signature, arguments);
        let known = lock(&self.compiled).iter().find(fits).cloned();
        let compiled = match known {
            Some(compiled) => compiled,
            None => {
                let compiled = Arc::new(self.compile(&signature, (arguments, settings), body)?);
                let mut all = lock(&self.compiled);
                all.push_front(Arc::clone(&compiled));
                all.truncate(MOST_REMEMBERED);
                compiled
            }
        };
        compiled.run(arguments, settings.is_interrupted)
    }

    fn compile(&self, signature: &Signature, call: (&[Argument], &Settings), body: Body) -> Result<Compiled> {
        let mut lessons = Lessons::default();
        let attempt = if self.form == Form::Kernel { kernel::compile } else { stencil::compile };
        for _ in 0..MOST_TRACES {
            if let Some(compiled) = attempt(self, signature, call, &mut lessons, body)? {
                return Ok(compiled);
            }
        }
        Err(ErrorKind::Value
            .because(format!("`{}` does something else each time that it is traced", self.name)))
    }
}
