//! DLPack, by which NumPy's arrays come too.

use dlpark::ffi::{DLDataType, DLDataTypeCode as Code, DLDevice, DLDeviceType};
use dlpark::metadata::Dynamic;
use dlpark::python::consumer::stream;
use dlpark::python::{DlpackStream, ExportRequest, ImportRequest, ImportedDlpack, StreamArg};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use fieldsmith_device::Buffer;
use fieldsmith_functions::{Array, Device, Foreign, Format, Kind, Precision, Word};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;

use crate::function::device_named;

/// The types that are understood: their code, their word, and what they stand for.
const TYPES: [(Code, Word, Format); 12] = [
    (Code::BOOL, Word::U8, Format::new(Kind::Truth, Precision::F64)),
    (Code::INT, Word::I64, WHOLE),
    (Code::INT, Word::I32, WHOLE),
    (Code::INT, Word::I16, WHOLE),
    (Code::INT, Word::I8, WHOLE),
    (Code::UINT, Word::U32, WHOLE),
    (Code::UINT, Word::U16, WHOLE),
    (Code::UINT, Word::U8, WHOLE),
    (Code::FLOAT, Word::F32, Format::new(Kind::Real, Precision::F32)),
    (Code::FLOAT, Word::F64, Format::new(Kind::Real, Precision::F64)),
    (Code::COMPLEX, Word::F32, Format::new(Kind::Complex, Precision::F32)),
    (Code::COMPLEX, Word::F64, Format::new(Kind::Complex, Precision::F64)),
];
const WHOLE: Format = Format::new(Kind::Whole, Precision::F64);

fn data_type(&(code, word, format): &(Code, Word, Format)) -> DLDataType {
    DLDataType { code, bits: (8 * word.bytes() * format.planes()) as u8, lanes: 1 }
}

fn unusable(cause: impl ToString) -> PyErr {
    PyBufferError::new_err(cause.to_string())
}

/// Another library's array, kept alive.
pub struct Tensor(ImportedDlpack);

struct CudaStream(usize);

// SAFETY: it names the stream on which the tensor is then read.
unsafe impl DlpackStream for CudaStream {
    fn as_python_arg(&self, _: Python<'_>, _: DLDevice) -> PyResult<StreamArg> {
        Ok(stream::cuda(self.0 as _))
    }
}

impl Tensor {
    pub fn is_offered_by(object: &Bound<PyAny>) -> PyResult<bool> {
        object.hasattr(intern!(object.py(), "__dlpack__"))
    }

    pub fn on_host(object: &Bound<PyAny>) -> PyResult<Self> {
        match Self::anywhere(object)? {
            (tensor, None) => Ok(tensor),
            _ => Err(unusable("the array is not on the host")),
        }
    }

    /// The tensor, and the GPU that holds it, whose queue then waits for it.
    pub fn anywhere(object: &Bound<PyAny>) -> PyResult<(Self, Option<Device>)> {
        let request = ImportRequest::new(object.as_borrowed())?;
        let place = request.device()?;
        let holder = match place.device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
                Some(device_named(object.py(), &format!("cuda:{}", place.device_id))?)
            }
            _ => {
                return Err(unusable(
                    "only arrays on the host or under CUDA can be passed; move it to the host",
                ));
            }
        };
        let stream = holder.and_then(Device::cuda).map(|(_, stream)| CudaStream(stream));
        Ok((Self(request.import(stream.as_ref().map(|stream| stream as _), None)?), holder))
    }

    pub fn entries(&self) -> PyResult<Foreign<'_>> {
        let tensor = self.0.validate().map_err(unusable)?;
        let fields = |ty: DLDataType| (ty.code, ty.bits, ty.lanes);
        let &(_, word, format) = TYPES
            .iter()
            .find(|known| fields(data_type(known)) == fields(tensor.dtype()))
            .ok_or_else(|| {
                PyTypeError::new_err(format!(
                    "numbers of this type and {} bits cannot be used; convert them",
                    tensor.dtype().bits
                ))
            })?;
        let address = tensor.data_ptr() as usize + tensor.byte_offset() as usize;
        if !address.is_multiple_of(word.bytes()) {
            return Err(unusable("the array is not aligned; copy it"));
        }
        let shape: Vec<usize> = tensor.shape().iter().map(|&length| length as usize).collect();
        let in_words = |strides: &[i64]| {
            strides.iter().map(|&stride| stride as isize * format.planes() as isize).collect()
        };
        // SAFETY: DLPack's producer vouches for the entries until the tensor is dropped.
        Ok(unsafe { Foreign::new(address, word, format, &shape, tensor.strides().map(in_words)) })
    }

    /// Its address, if it is just so many bytes in C order that may be written.
    pub fn room_for(&self, bytes: usize) -> PyResult<usize> {
        let tensor = self.0.validate().map_err(unusable)?;
        let is_compact = bytes == 0 || tensor.is_compact().map_err(unusable)?;
        if !is_compact || tensor.num_bytes() != bytes || self.0.flags().contains(DlpackFlags::READ_ONLY) {
            return Err(unusable("the array cannot take these entries"));
        }
        Ok(tensor.data_ptr() as usize + tensor.byte_offset() as usize)
    }
}

pub fn place_of(device: Device) -> DLDevice {
    match device.cuda() {
        Some((number, _)) => DLDevice { device_type: DLDeviceType::CUDA, device_id: number as i32 },
        None => DLDevice { device_type: DLDeviceType::CPU, device_id: 0 },
    }
}

/// A capsule that owns the packed entries of an array.
pub fn export(
    py: Python,
    buffer: Buffer,
    array: &Array,
    format: Format,
    max_version: Option<(u32, u32)>,
) -> PyResult<Py<PyAny>> {
    fn managed<M: ManagedTensorBase>(buffer: &Buffer, array: &Array, format: Format) -> PyResult<Managed<M>> {
        let address = buffer.address().ok_or_else(|| unusable("the array has no address"))?;
        let ty =
            TYPES.iter().find(|known| known.2 == format).ok_or_else(|| unusable("DLPack lacks this type"))?;
        let shape: Vec<i64> = array.shape().iter().map(|&length| length as i64).collect();
        let mut tensor =
            Dynamic::compact(shape).initialize_as::<M>(Box::new(buffer.clone())).map_err(unusable)?;
        tensor.set_data(address as _).set_dtype(data_type(ty)).set_device(place_of(array.device()));
        // SAFETY: the tensor describes the buffer, which it keeps alive.
        Ok(unsafe { tensor.finish() })
    }
    let (legacy, versioned) = (|| managed(&buffer, array, format), || managed(&buffer, array, format));
    let request = ExportRequest::parse(None, max_version, None, None)?;
    request.export_zero_copy(py, place_of(array.device()), DlpackFlags::empty(), legacy, versioned)
}
