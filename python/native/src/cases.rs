//! Runs of cases, and the solvers that are set up once. All of it blocks without the GIL, while Python watches
//! from another thread.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use fieldsmith::SOLVERS;
use fieldsmith_device::{Device, DeviceChoice, DeviceOptions, lock};
use fieldsmith_functions::{Precision, on_fresh_threads};
use fieldsmith_study::{self as study, CaseFile, Context, Destination, Diagnostic, Error, Observer, Solver};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::{RunError, raised, raised_by_case};

/// What a run says, and whether it is to stop.
#[pyclass(frozen)]
#[derive(Default)]
pub struct Watch {
    progress: Mutex<(String, u64, u64)>,
    warnings: Mutex<Vec<String>>,
    is_cancelled: Arc<AtomicBool>,
}

#[pymethods]
impl Watch {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn progress(&self) -> (String, u64, u64) {
        lock(&self.progress).clone()
    }

    fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

struct Watched<'a>(&'a Watch, &'a CaseFile);

impl Observer for Watched<'_> {
    fn progress(&self, task: &str, done: u64, total: u64) {
        *lock(&self.0.progress) = (task.to_owned(), done, total);
    }

    fn warning(&self, warning: &Diagnostic) {
        lock(&self.0.warnings).push(warning.render(Some(self.1), false));
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }
}

/// A case, with its solver and its device.
#[pyclass(frozen)]
pub struct Case {
    file: CaseFile,
    solver: &'static dyn Solver,
    precision: Precision,
    device: Device,
    threads: Option<usize>,
    process: u32,
}

#[pymethods]
impl Case {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        text: Option<&str>,
        assignments: Vec<String>,
        device: &str,
        precision: Option<&str>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let open = || {
            let mut file =
                text.map_or_else(|| CaseFile::load(&path), |text| CaseFile::from_text(text, &path))?;
            assignments.iter().try_for_each(|assignment| file.set(assignment))?;
            let (solver, precision) =
                study::choose(&file, SOLVERS, precision.map(study::parse_precision).transpose()?)?;
            let choice = device.parse::<DeviceChoice>()?;
            let device = study::open_device(choice, &DeviceOptions { threads }, solver, &file, precision)?;
            Ok(Self { file, solver, precision, device, threads, process: std::process::id() })
        };
        py.detach(open).map_err(raised_by_case)
    }

    #[getter]
    fn solver(&self) -> &str {
        self.solver.name()
    }
}

impl Case {
    fn work<T: Send>(
        &self,
        py: Python,
        watch: &Watch,
        work: impl FnOnce(&Context) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        if self.process != std::process::id() {
            return Err(RunError::new_err(
                "a solver from before a fork cannot be used after it; set it up anew",
            ));
        }
        self.device.stop_tuning_on(&watch.is_cancelled);
        let work = || {
            work(&Context::new(&self.device, self.precision, &Watched(watch, &self.file)))
                .map_err(|error| error.in_case(&self.file))
        };
        py.detach(|| on_fresh_threads(self.threads, work)).map_err(raised)?.map_err(raised_by_case)
    }
}

#[pyfunction]
pub fn schema() -> String {
    study::json_schema(SOLVERS).to_string()
}

/// Returns the folder, and the table that the command prints.
#[pyfunction]
pub fn run(
    py: Python,
    case: &Case,
    out: Option<PathBuf>,
    force: bool,
    resume: bool,
    watch: &Watch,
) -> PyResult<(PathBuf, Vec<(String, String)>)> {
    let destination = match out {
        Some(folder) if force => Destination::Replace(folder),
        Some(folder) => Destination::Fresh(folder),
        None => Destination::for_name(case.file.name()),
    };
    let destination = if resume { destination.resuming() } else { destination };
    let outcome =
        case.work(py, watch, |context| study::run(case.solver, &case.file, context, &destination))?;
    Ok((outcome.folder, outcome.rows.into_iter().map(|row| (row.label, row.value)).collect()))
}

fn doubles(bytes: &[u8]) -> Vec<f64> {
    bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect()
}

fn bytes<'py>(py: Python<'py>, values: &[f64]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, size_of_val(values), |bytes| {
        bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(values)
            .for_each(|(bytes, value)| *bytes = value.to_ne_bytes());
        Ok(())
    })
}

#[pyclass(frozen)]
pub struct Poisson {
    case: Py<Case>,
    #[pyo3(get)]
    shape: Vec<usize>,
    solver: Mutex<fieldsmith_poisson::poisson::Reusable>,
}

#[pymethods]
impl Poisson {
    #[new]
    fn new(py: Python, case: Py<Case>, watch: &Watch) -> PyResult<Self> {
        let file = &case.get().file;
        let solver = case
            .get()
            .work(py, watch, |context| fieldsmith_poisson::poisson::Reusable::new(file, context))?;
        Ok(Self { shape: solver.shape(), solver: Mutex::new(solver), case })
    }

    /// Returns the solution, and the residual before each iteration and after the last.
    fn solve<'py>(
        &self,
        py: Python<'py>,
        source: &[u8],
        guess: Option<&[u8]>,
        watch: &Watch,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<f64>)> {
        let solve =
            |context: &Context| lock(&self.solver).solve(doubles(source), guess.map(doubles), context);
        let (solution, convergence) = self.case.get().work(py, watch, solve)?;
        Ok((bytes(py, &solution)?, convergence.history))
    }
}

#[pyclass(frozen)]
pub struct CoilField {
    case: Py<Case>,
    field: Mutex<fieldsmith_fieldlines::CoilField>,
}

#[pymethods]
impl CoilField {
    #[new]
    fn new(py: Python, case: Py<Case>, watch: &Watch) -> PyResult<Self> {
        let file = &case.get().file;
        let field =
            case.get().work(py, watch, |context| fieldsmith_fieldlines::CoilField::new(file, context))?;
        Ok(Self { case, field: Mutex::new(field) })
    }

    fn at<'py>(
        &self,
        py: Python<'py>,
        points: &[u8],
        gradient: bool,
        potential: bool,
        watch: &Watch,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let extras = fieldsmith_fieldlines::Extras { gradient, potential };
        let read = |context: &Context| lock(&self.field).at(doubles(points).as_chunks().0, extras, context);
        bytes(py, &self.case.get().work(py, watch, read)?)
    }
}
