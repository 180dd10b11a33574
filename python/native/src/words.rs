//! The words of a traced function.

use fieldsmith_functions::{Boundary, DoubleDouble, Number, Operand, Reduction, Value, trace};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt};

use crate::errors::{Caught, raised};

#[pyclass(frozen, from_py_object)]
#[derive(Clone, Copy)]
pub struct Handle(Value);

/// A truth value, an integer, a float, or the high and low words of one or two parts.
pub fn number(object: &Bound<PyAny>) -> PyResult<Number> {
    if let Ok(real) = object.cast::<PyFloat>() {
        return Ok(Number::Real(real.value().into()));
    }
    if let Ok(truth) = object.cast::<PyBool>() {
        return Ok(Number::Truth(truth.is_true()));
    }
    if object.is_instance_of::<PyInt>() {
        return object.extract().map(Number::Whole);
    }
    match object.extract::<Vec<f64>>()?[..] {
        [hi, lo] => Ok(Number::Real(DoubleDouble { hi, lo })),
        [a, b, c, d] => Ok(Number::Complex(DoubleDouble { hi: a, lo: b }, DoubleDouble { hi: c, lo: d })),
        _ => Err(PyValueError::new_err("a number has two or four words")),
    }
}

fn operand(object: &Bound<PyAny>) -> PyResult<Operand> {
    object
        .cast::<Handle>()
        .map_or_else(|_| number(object).map(Operand::Plain), |handle| Ok(handle.get().0.into()))
}

pub fn operands(list: &Bound<PyAny>) -> PyResult<Vec<Operand>> {
    list.try_iter()?.map(|object| operand(&object?)).collect()
}

pub fn handles(values: &[Value]) -> Vec<Handle> {
    values.iter().copied().map(Handle).collect()
}

pub fn boundaries(names: &[String]) -> PyResult<Vec<Boundary>> {
    names.iter().map(|name| name.parse().map_err(raised)).collect()
}

#[pyfunction]
pub fn is_tracing() -> bool {
    trace::is_tracing()
}

#[pyfunction]
pub fn precision() -> PyResult<String> {
    trace::precision().map(|precision| precision.to_string()).map_err(raised)
}

#[pyfunction]
pub fn apply(name: &str, terms: &Bound<PyAny>) -> PyResult<Handle> {
    trace::apply(name, &operands(terms)?).map(Handle).map_err(raised)
}

#[pyfunction]
pub fn at(value: Handle, indices: &Bound<PyAny>) -> PyResult<Handle> {
    trace::at(value.0, &operands(indices)?).map(Handle).map_err(raised)
}

#[pyfunction]
pub fn shape_of(value: Handle) -> PyResult<(Vec<usize>, bool)> {
    trace::shape_of(value.0).map_err(raised)
}

#[pyfunction]
pub fn known(value: Handle) -> PyResult<Option<i64>> {
    trace::known(value.0.into()).map_err(raised)
}

#[pyfunction]
pub fn index(axis: isize) -> PyResult<Handle> {
    trace::index(axis).map(Handle).map_err(raised)
}

#[pyfunction]
pub fn step() -> PyResult<Handle> {
    trace::step().map(Handle).map_err(raised)
}

#[pyfunction]
pub fn total(name: &str, term: &Bound<PyAny>) -> PyResult<Handle> {
    let reduction = match name {
        "min" => Reduction::Min,
        "max" => Reduction::Max,
        _ => Reduction::Sum,
    };
    trace::total(reduction, operand(term)?).map(Handle).map_err(raised)
}

#[pyfunction]
pub fn repeat_until(
    count: &Bound<PyAny>,
    initial: &Bound<PyAny>,
    body: &Bound<PyAny>,
    until: Option<&Bound<PyAny>>,
) -> PyResult<Vec<Handle>> {
    let caught = Caught::default();
    let body = &mut |turn, state: &[Value]| {
        caught.keep(body.call1((Handle(turn), handles(state))).and_then(|next| operands(&next)))
    };
    let mut until = until.map(|until| {
        |state: &[Value]| caught.keep(until.call1((handles(state),)).and_then(|is_done| operand(&is_done)))
    });
    let outcome = trace::repeat_until(
        operand(count)?,
        &operands(initial)?,
        body,
        until.as_mut().map(|until| until as _),
    );
    Ok(handles(&caught.raise(outcome)?))
}

#[pyfunction]
pub fn sum_over(count: &Bound<PyAny>, terms: &Bound<PyAny>) -> PyResult<Vec<Handle>> {
    let caught = Caught::default();
    let terms = &mut |turn| caught.keep(terms.call1((Handle(turn),)).and_then(|terms| operands(&terms)));
    let outcome = trace::sum_over(operand(count)?, terms);
    Ok(handles(&caught.raise(outcome)?))
}

#[pyfunction]
pub fn gradient(inputs: &Bound<PyAny>, function: &Bound<PyAny>) -> PyResult<Vec<Handle>> {
    let caught = Caught::default();
    let function = &mut |inputs: &[Value]| {
        caught.keep(function.call1((handles(inputs),)).and_then(|result| operand(&result)))
    };
    let outcome = trace::gradient(&operands(inputs)?, function);
    Ok(handles(&caught.raise(outcome)?))
}

#[pyfunction]
pub fn inlined<'py>(
    boundary: Vec<String>,
    step: Option<i64>,
    body: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    trace::inlined(&boundaries(&boundary)?, step, || body.call0()).map_err(raised)?
}
