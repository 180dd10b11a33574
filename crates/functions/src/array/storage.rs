//! The planes of an array in one arrangement.

use std::sync::Arc;

use fieldsmith_device::{Argument, Buffer};

use super::Arrangement;
use super::copy::{Plane, copy};
use crate::device::Device;
use crate::error::Result;
use crate::number::{Format, Number};

pub(crate) struct Storage {
    pub device: Device,
    pub format: Format,
    pub arrangement: Arc<Arrangement>,
    pub planes: Vec<Buffer>,
}

impl Storage {
    /// One whose entries are yet to be written.
    pub fn new(device: Device, format: Format, arrangement: &Arc<Arrangement>) -> Result<Self> {
        let planes =
            (0..format.planes()).map(|_| device.take(arrangement, format.word())).collect::<Result<_>>()?;
        Ok(Self { device, format, arrangement: Arc::clone(arrangement), planes })
    }

    /// One without axes, which holds a number.
    pub fn filled(
        device: Device,
        format: Format,
        arrangement: &Arc<Arrangement>,
        number: Number,
    ) -> Result<Self> {
        let (storage, bytes) = (Self::new(device, format, arrangement)?, format.word().bytes());
        for (plane, word) in storage.planes.iter().zip(number.words(format)) {
            device.engine().write(plane, arrangement.origin * bytes, &word[..bytes])?;
        }
        Ok(storage)
    }

    /// A copy in a format of at least its kind, and an arrangement to whose shape it broadcasts.
    pub fn rearranged(&self, format: Format, arrangement: &Arc<Arrangement>) -> Result<Self> {
        let copy = Self::new(self.device, format, arrangement)?;
        // SAFETY: these are whole planes of this device.
        unsafe { copy.gather(self.format, |plane| self.plane(plane)) }?;
        Ok(copy)
    }

    pub(super) fn plane(&self, plane: usize) -> Plane<'_> {
        let Arrangement { shape, strides, origin, .. } = &*self.arrangement;
        let memory = Argument::Buffer(self.planes[plane].clone());
        Plane { memory, word: self.format.word(), origin: *origin as isize, shape, strides }
    }

    /// Fills it from the planes of some format.
    ///
    /// # Safety
    ///
    /// The device must be able to read every entry of the planes, until it has done so.
    pub(super) unsafe fn gather<'a>(
        &self,
        format: Format,
        plane_of: impl Fn(usize) -> Plane<'a>,
    ) -> Result<()> {
        if self.arrangement.shape.contains(&0) {
            return Ok(());
        }
        let (mut launches, images) = (Vec::new(), Some(&self.arrangement.images[..]));
        for (plane, buffer) in self.planes.iter().enumerate() {
            match self.format.plane_in(plane, format) {
                Some(source) => {
                    launches.push(copy(self.device, plane_of(source), self.plane(plane), images)?)
                }
                None => self.device.engine().fill(buffer, 0)?,
            }
        }
        // SAFETY: each launch writes within its own plane, and our caller vouches for what it reads.
        Ok(unsafe { self.device.engine().launch(vec![launches]) }?)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        for buffer in self.planes.drain(..) {
            self.device.give_back(&self.arrangement, self.format.word(), buffer);
        }
    }
}
