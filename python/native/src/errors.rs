//! Errors on their way to Python, and Python's on their way through Rust.

use std::sync::OnceLock;

use fieldsmith_functions::{Error, ErrorKind, Result};
use fieldsmith_study as study;
use pyo3::exceptions::{PyIndexError, PyKeyboardInterrupt, PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(fieldsmith._errors, InputError);
pyo3::import_exception!(fieldsmith._errors, RunError);

pub fn raised(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Type => PyTypeError::new_err(message),
        ErrorKind::Value => PyValueError::new_err(message),
        ErrorKind::Index => PyIndexError::new_err(message),
        ErrorKind::Memory => PyMemoryError::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => RunError::new_err(message),
    }
}

pub fn raised_by_case(error: study::Error) -> PyErr {
    let arguments = (error.to_string(), error.folder().map(ToOwned::to_owned));
    if error.kind() == study::ErrorKind::Input {
        InputError::new_err(arguments)
    } else {
        RunError::new_err(arguments)
    }
}

/// The first exception of some callbacks, which is raised again when the Rust around them has returned.
#[derive(Default)]
pub struct Caught(OnceLock<PyErr>);

impl Caught {
    pub fn keep<T>(&self, outcome: PyResult<T>) -> Result<T> {
        outcome.map_err(|exception| {
            self.0.get_or_init(|| exception);
            ErrorKind::Interrupted.because("Python raised an exception")
        })
    }

    pub fn raise<T>(self, outcome: Result<T>) -> PyResult<T> {
        self.0.into_inner().map_or_else(|| outcome.map_err(raised), Err)
    }
}
