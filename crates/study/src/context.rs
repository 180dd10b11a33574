//! What a solver is given to work with, and how it speaks to whoever is waiting.

use std::cell::RefCell;
use std::time::Duration;

use fieldsmith_device::{Device, EngineOptions, Ranks};
use fieldsmith_kernel::Precision;

use crate::{Diagnostic, Error};

/// Whoever waits for a run: a terminal, a notebook, or nobody.
pub trait Observer {
    /// `done` of `total` units of `task` are finished. A total of 0 means that the length is unknown.
    fn progress(&self, _task: &str, _done: u64, _total: u64) {}

    /// A warning has been raised.
    fn warning(&self, _warning: &Diagnostic) {}

    /// Something that is worth a line in the log, but not in the results.
    fn note(&self, _text: &str) {}

    /// Whether the run should stop at its next report of progress.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// An observer that shows nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Observer for Silent {}

/// The surroundings of one run.
pub struct Context<'a> {
    /// Where to compute.
    pub device: &'a Device,
    /// From the command line, else from the case, else the solver's default.
    pub precision: Precision,
    /// How to schedule and tune kernels.
    pub engine: EngineOptions,
    /// The time between checkpoints. By default it is chosen so that they cost 1 % at most.
    pub checkpoint_interval: Option<Duration>,
    /// The processes of the run: one, unless MPI started more.
    pub ranks: Ranks,
    observer: &'a dyn Observer,
    warnings: RefCell<Vec<Diagnostic>>,
}

impl<'a> Context<'a> {
    /// A context with the default engine options.
    pub fn new(device: &'a Device, precision: Precision, observer: &'a dyn Observer) -> Self {
        let (engine, ranks) = (EngineOptions::default(), Ranks::default());
        Self {
            device,
            precision,
            engine,
            checkpoint_interval: None,
            ranks,
            observer,
            warnings: RefCell::default(),
        }
    }

    /// The same surroundings in another precision, with no warnings yet.
    #[must_use]
    pub fn with_precision(&self, precision: Precision) -> Self {
        Self {
            engine: self.engine.clone(),
            ranks: self.ranks.clone(),
            ..Self::new(self.device, precision, self.observer)
        }
    }

    /// Refuses a precision that the device lacks.
    pub fn ensure_precision(&self) -> Result<(), Diagnostic> {
        let device = self.device.info();
        if self.precision == Precision::F32 || device.has_f64 {
            return Ok(());
        }
        Err(Diagnostic::error(format!("{} cannot compute in {}", device.name, self.precision))
            .help("pass --precision f32, or --device cpu"))
    }

    /// The bytes that this rank may take of its device, which others may share.
    pub fn free_memory(&self) -> u64 {
        self.device.free_memory() / self.ranks.sharing(self.device.info()) as u64
    }

    /// Reports that `done` of `total` units of `task` are finished (a total of 0 where it is unknown), and
    /// returns the interruption error once the user has cancelled. Call it a few times a second.
    pub fn progress(&self, task: &str, done: u64, total: u64) -> Result<(), Error> {
        self.observer.progress(task, done, total);
        if self.is_cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }

    pub(crate) fn note(&self, text: &str) {
        self.observer.note(text);
    }

    /// Shows a warning now, and keeps it for the summary and the report. One that has been raised already, as by
    /// the run that this one resumes, is dropped.
    pub fn warn(&self, warning: Diagnostic) {
        if self.warnings.borrow().contains(&warning) {
            return;
        }
        self.observer.warning(&warning);
        self.warnings.borrow_mut().push(warning);
    }

    /// The warnings so far.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.warnings.borrow().clone()
    }
}
