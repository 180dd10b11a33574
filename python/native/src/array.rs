//! Arrays on devices.

use fieldsmith_functions::{Array, Format, Kind, Precision};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::errors::raised;
use crate::function::device_named;
use crate::tensor::{self, Tensor};

#[pyclass(frozen)]
pub struct Stored(pub Array);

pub fn precision_named(name: Option<&str>) -> PyResult<Option<Precision>> {
    let parse = |name| {
        let refusal = |_| PyValueError::new_err(format!("`precision` is f32, f64 or dd, not `{name}`"));
        fieldsmith_study::parse_precision(name).map_err(refusal)
    };
    name.map(parse).transpose()
}

/// Copies any array that offers DLPack. Without a device it stays where it is.
#[pyfunction]
pub fn store(object: &Bound<PyAny>, device: Option<&str>, precision: Option<&str>) -> PyResult<Stored> {
    let (py, precision) = (object.py(), precision_named(precision)?);
    let (tensor, holder) = Tensor::anywhere(object)?;
    let device = device
        .map(|name| device_named(py, name))
        .or(holder.map(Ok))
        .unwrap_or_else(|| device_named(py, "cpu"))?;
    let entries = tensor.entries()?;
    let copy = || match holder {
        None => Array::copy_of(&entries, device, precision),
        Some(holder) => {
            // SAFETY: the tensor is on that device, and outlives the wait.
            let copy = Array::copy_of(&unsafe { entries.on_cuda() }, holder, precision);
            holder.wait()?;
            copy?.to(device)
        }
    };
    py.detach(copy).map(Stored).map_err(raised)
}

impl Stored {
    /// As other libraries get it: they have no double-double.
    fn exported(&self) -> Format {
        let Format { kind, precision } = self.0.format();
        Format::new(
            kind,
            precision.filter(|&precision| precision == Precision::F32).unwrap_or(Precision::F64),
        )
    }
}

#[pymethods]
impl Stored {
    #[getter]
    fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        match (self.exported().kind, self.exported().precision) {
            (Kind::Truth, _) => "bool",
            (Kind::Whole, _) => "int64",
            (Kind::Real, Some(Precision::F32)) => "float32",
            (Kind::Real, _) => "float64",
            (Kind::Complex, Some(Precision::F32)) => "complex64",
            (Kind::Complex, _) => "complex128",
        }
    }

    #[getter]
    fn precision(&self) -> Option<String> {
        self.0.format().precision.map(|precision| precision.to_string())
    }

    #[getter]
    fn device(&self) -> String {
        self.0.device().to_string()
    }

    fn converted(&self, py: Python, device: Option<&str>, precision: Option<&str>) -> PyResult<Self> {
        let device = device.map_or(Ok(self.0.device()), |name| device_named(py, name))?;
        let precision = precision_named(precision)?;
        py.detach(|| self.0.converted(device, precision)).map(Self).map_err(raised)
    }

    fn wait(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.0.device().wait()).map_err(raised)
    }

    /// Fills a new NumPy array of its shape and type.
    fn read(&self, target: &Bound<PyAny>) -> PyResult<()> {
        let (tensor, format) = (Tensor::on_host(target)?, self.exported());
        let address = tensor.room_for(self.0.bytes(format))?;
        // SAFETY: the tensor has room, and lives until we return.
        target.py().detach(|| unsafe { self.0.read(format, address) }).map_err(raised)
    }

    fn dlpack_device(&self) -> (u32, i32) {
        let device = tensor::place_of(self.0.device());
        (device.device_type.0, device.device_id)
    }

    /// A capsule with a copy that is ready on every stream. The array must be on the CPU or under CUDA.
    fn dlpack(&self, py: Python, max_version: Option<(u32, u32)>) -> PyResult<Py<PyAny>> {
        let buffer = py.detach(|| self.0.packed(self.exported())).map_err(raised)?;
        tensor::export(py, buffer, &self.0, self.exported(), max_version)
    }
}
