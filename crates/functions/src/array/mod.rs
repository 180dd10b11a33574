//! Arrays on devices.

mod arrangement;
mod copy;
mod foreign;
mod storage;

use std::fmt;
use std::sync::{Arc, Mutex};

use fieldsmith_device::{Argument, Buffer, lock};
use fieldsmith_kernel::Precision;

pub(crate) use self::arrangement::Arrangement;
pub use self::foreign::Foreign;
pub(crate) use self::storage::Storage;
use crate::device::Device;
use crate::error::{ErrorKind, Result, shown};
use crate::number::{Format, Kind};

/// No device holds more, and sizes in bytes cannot overflow below it.
const MOST_ENTRIES: usize = 1 << 44;

/// Numbers on a device, which never change. Clones share them.
#[derive(Clone)]
pub struct Array {
    device: Device,
    format: Format,
    shape: Arc<[usize]>,
    storage: Arc<Mutex<Arc<Storage>>>,
}

impl Array {
    /// The device that holds it.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The length of each axis. The last is the fastest.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The same numbers on a device.
    pub fn to(&self, device: Device) -> Result<Self> {
        self.converted(device, None)
    }

    pub(crate) fn of(storage: Arc<Storage>) -> Self {
        let (device, format, shape) = (storage.device, storage.format, storage.arrangement.shape[..].into());
        Self { device, format, shape, storage: Arc::new(Mutex::new(storage)) }
    }

    /// Its numbers as a call needs them. It keeps a new arrangement, which the next call is likely to need too.
    pub(crate) fn stored(&self, format: Format, arrangement: &Arc<Arrangement>) -> Result<Arc<Storage>> {
        let own = self.storage()?;
        if own.format == format && own.arrangement == *arrangement {
            return Ok(own);
        }
        let new = Arc::new(own.rearranged(format, arrangement)?);
        if own.format == format && own.arrangement.shape == arrangement.shape {
            *lock(&self.storage) = Arc::clone(&new);
        }
        Ok(new)
    }

    fn storage(&self) -> Result<Arc<Storage>> {
        self.device.check()?;
        Ok(Arc::clone(&lock(&self.storage)))
    }
}

/// For front ends, which know types only at run time.
#[doc(hidden)]
impl Array {
    /// A copy. With a precision, truth values and integers become reals.
    pub fn copy_of(foreign: &Foreign, device: Device, precision: Option<Precision>) -> Result<Self> {
        device.check()?;
        let arrangement = Arrangement::flat(checked(&foreign.shape)?);
        Ok(Self::of(Arc::new(foreign.stored(device, at(foreign.format, precision), &arrangement)?)))
    }

    /// What its entries are.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The same numbers on a device, at a precision.
    pub fn converted(&self, device: Device, precision: Option<Precision>) -> Result<Self> {
        if device == self.device {
            let format = at(self.format, precision);
            let arrangement =
                if format == self.format { return Ok(self.clone()) } else { Arrangement::flat(&self.shape) };
            return self.stored(format, &arrangement).map(Self::of);
        }
        let bytes = self.bytes(self.format);
        let mut words = Vec::<u64>::new();
        words
            .try_reserve_exact(bytes.div_ceil(8))
            .map_err(|error| ErrorKind::Memory.because(error.to_string()))?;
        let address = words.as_mut_ptr() as usize;
        // SAFETY: the vector has room for the entries, and lives until they have been copied again.
        let foreign = unsafe {
            self.read(self.format, address)?;
            Foreign::new(address, self.format.exported_word(), self.format, &self.shape, None)
        };
        Self::copy_of(&foreign, device, precision)
    }

    /// What its entries take when they are exported in a format.
    pub fn bytes(&self, format: Format) -> usize {
        self.shape.iter().product::<usize>() * format.planes() * format.exported_word().bytes()
    }

    /// Copies its entries to the host, in C order and in the exported words of a format.
    ///
    /// # Safety
    ///
    /// The address must be aligned, and have room for [`bytes`](Self::bytes).
    pub unsafe fn read(&self, format: Format, address: usize) -> Result<()> {
        let (storage, bytes, word) = (self.exportable(format)?, self.bytes(format), format.exported_word());
        if self.device.is_host() || bytes == 0 {
            // SAFETY: passed on from our caller.
            return unsafe { storage.pack(format, &Argument::I64(address as i64)) };
        }
        // SAFETY: the buffer has room, and our caller vouches for the address.
        foreign::staged(self.device, word, bytes / word.bytes(), |buffer| unsafe {
            storage.pack(format, &Argument::Buffer(buffer.clone()))?;
            Ok(self.device.engine().read(
                buffer,
                0,
                std::slice::from_raw_parts_mut(address as *mut u8, bytes),
            )?)
        })
    }

    /// The same, to a new buffer of its device, which is ready on return.
    pub fn packed(&self, format: Format) -> Result<Buffer> {
        let storage = self.exportable(format)?;
        let buffer = self.device.with_room(|| Ok(self.device.engine().allocate(self.bytes(format))?))?;
        // SAFETY: the buffer has room.
        unsafe { storage.pack(format, &Argument::Buffer(buffer.clone())) }?;
        self.device.wait().map(|()| buffer)
    }

    /// Its numbers, with a plane for each word of a format.
    fn exportable(&self, format: Format) -> Result<Arc<Storage>> {
        if format.kind < self.format.kind {
            return Err(
                ErrorKind::Type.because(format!("{} cannot be read as {}", self.format.kind, format.kind))
            );
        }
        if (0..format.planes()).all(|plane| format.plane_in(plane, self.format).is_some()) {
            return self.storage();
        }
        self.stored(format, &Arrangement::flat(&self.shape))
    }
}

fn at(format: Format, precision: Option<Precision>) -> Format {
    precision.map_or(format, |precision| Format::new(format.kind.max(Kind::Real), precision))
}

pub(crate) fn checked(shape: &[usize]) -> Result<&[usize]> {
    if shape.iter().fold(1_usize, |all, &length| all.saturating_mul(length.max(1))) <= MOST_ENTRIES {
        return Ok(shape);
    }
    Err(ErrorKind::Memory.because(format!("an array of shape {} is too large", shown(shape))))
}

impl fmt::Debug for Array {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Array({} {} on {})", shown(&self.shape), self.format.kind, self.device)
    }
}
