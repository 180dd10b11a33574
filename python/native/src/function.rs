//! Calls of kernels and stencils.

use fieldsmith_functions::{self as functions, Argument, Device, Form, Parameter, Settings, Value};
use pyo3::prelude::*;

use crate::array::{Stored, precision_named};
use crate::errors::{Caught, raised};
use crate::tensor::Tensor;
use crate::words::{boundaries, handles, number, operands};

#[pyclass(frozen)]
pub struct Function(functions::Function);

enum Given<'a> {
    Plain(Argument<'a>),
    Tensor(Tensor),
}

#[pymethods]
impl Function {
    #[new]
    fn new(
        name: &str,
        is_stencil: bool,
        parameters: Vec<(String, bool)>,
        precision: Option<&str>,
    ) -> PyResult<Self> {
        let parameters =
            parameters.into_iter().map(|(name, is_table)| Parameter { name, is_table }).collect();
        let form = if is_stencil { Form::Stencil } else { Form::Kernel };
        Ok(Self(functions::Function::new(name, form, parameters, precision_named(precision)?)))
    }

    fn call(
        &self,
        py: Python,
        arguments: Vec<Bound<PyAny>>,
        device: Option<&str>,
        repeat: (Option<usize>, Option<usize>),
        boundary: Vec<String>,
        body: Py<PyAny>,
    ) -> PyResult<Vec<Stored>> {
        let given: Vec<Given> = arguments.iter().map(Given::new).collect::<PyResult<_>>()?;
        let arguments: Vec<Argument> = given.iter().map(Given::argument).collect::<PyResult<_>>()?;
        let ((steps, feeds), boundary, caught) = (repeat, boundaries(&boundary)?, Caught::default());
        let outcome = py.detach(|| {
            let is_interrupted = || caught.keep(Python::attach(|py| py.check_signals())).is_err();
            let device = device.map(Device::open).transpose()?;
            let settings =
                Settings { device, steps, feeds, boundary: &boundary, is_interrupted: Some(&is_interrupted) };
            let body = &mut |values: &[Value]| {
                caught.keep(Python::attach(|py| operands(&body.bind(py).call1((handles(values),))?)))
            };
            self.0.call(&arguments, &settings, body)
        });
        // Ctrl-C also reaches a compiler that is running, whose failure is then beside the point.
        if outcome.is_err() {
            py.check_signals()?;
        }
        Ok(caught.raise(outcome)?.into_iter().map(Stored).collect())
    }
}

impl<'a> Given<'a> {
    fn new(object: &'a Bound<PyAny>) -> PyResult<Self> {
        if let Ok(stored) = object.cast::<Stored>() {
            return Ok(Self::Plain(Argument::Array(&stored.get().0)));
        }
        if Tensor::is_offered_by(object)? {
            return Tensor::on_host(object).map(Self::Tensor);
        }
        number(object).map(|number| Self::Plain(Argument::Number(number)))
    }

    fn argument(&self) -> PyResult<Argument<'_>> {
        match self {
            Self::Plain(argument) => Ok(argument.clone()),
            Self::Tensor(tensor) => tensor.entries().map(Argument::Foreign),
        }
    }
}

/// Opening a GPU takes a second, which other threads need not wait for.
pub fn device_named(py: Python, name: &str) -> PyResult<Device> {
    py.detach(|| Device::open(name)).map_err(raised)
}
