//! The native half of the Python package. It is private, and `_native.pyi` describes it.

mod array;
mod cases;
mod errors;
mod function;
mod tensor;
mod words;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::array::{Stored, store};
    #[pymodule_export]
    use crate::cases::{Case, CoilField, Poisson, Watch, run, schema};
    #[pymodule_export]
    use crate::function::Function;
    #[pymodule_export]
    use crate::words::{
        Handle, apply, at, gradient, index, inlined, is_tracing, known, precision, repeat_until, shape_of,
        step, sum_over, total,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| fieldsmith::command_line(arguments))
    }

    #[pyfunction]
    fn look_for_nvrtc_in(packages: PathBuf) {
        fieldsmith_device::look_for_nvrtc_in(&packages);
    }
}
