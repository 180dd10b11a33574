//! Arrays in the memory of the host, or of another library.

use std::marker::PhantomData;
use std::sync::Arc;

use fieldsmith_compiler::Word;
use fieldsmith_device::{Argument, Buffer};

use super::arrangement::strides_in_order;
use super::copy::{Plane, copy};
use super::{Arrangement, Storage};
use crate::device::Device;
use crate::error::Result;
use crate::number::Format;

/// Entries that someone else holds. The words of an entry lie side by side.
#[derive(Clone, Debug)]
pub struct Foreign<'a> {
    address: usize,
    word: Word,
    pub(crate) format: Format,
    pub(crate) shape: Vec<usize>,
    strides: Vec<isize>,
    /// Whether the address is that of a GPU.
    is_on_device: bool,
    memory: PhantomData<&'a [u8]>,
}

impl Foreign<'_> {
    /// Entries on the host. Strides are in words; without them the order is C's.
    ///
    /// # Safety
    ///
    /// The entries must be aligned and lie in one allocation, which outlives the result.
    pub unsafe fn new(
        address: usize,
        word: Word,
        format: Format,
        shape: &[usize],
        strides: Option<Vec<isize>>,
    ) -> Self {
        let strides = strides.unwrap_or_else(|| strides_in_order(shape, format.planes()));
        Self {
            address,
            word,
            format,
            shape: shape.to_vec(),
            strides,
            is_on_device: false,
            memory: PhantomData,
        }
    }

    /// Takes the address for one of a CUDA device.
    ///
    /// # Safety
    ///
    /// It may only be given to that device, and must live until that has been waited for.
    #[must_use]
    pub unsafe fn on_cuda(self) -> Self {
        Self { is_on_device: true, ..self }
    }

    /// A copy in a format of at least its kind, and an arrangement to whose shape it broadcasts.
    pub(crate) fn stored(
        &self,
        device: Device,
        format: Format,
        arrangement: &Arc<Arrangement>,
    ) -> Result<Storage> {
        let storage = Storage::new(device, format, arrangement)?;
        let gather = |memory: Argument, origin: isize| {
            let Self { word, shape, strides, .. } = self;
            let plane = |plane| Plane {
                memory: memory.clone(),
                word: *word,
                origin: origin + plane as isize,
                shape,
                strides,
            };
            // SAFETY: the memory is what `new` was promised, or a copy of it. A CPU has read it on return.
            unsafe { storage.gather(self.format, plane) }
        };
        if device.is_host() || self.is_on_device || arrangement.shape.contains(&0) {
            gather(Argument::I64(self.address as i64), 0)?;
            return Ok(storage);
        }
        let spans =
            || self.shape.iter().zip(&self.strides).map(|(&length, stride)| (length as isize - 1) * stride);
        let before: isize = spans().map(|span| (-span).max(0)).sum();
        let (words, size) =
            (spans().map(isize::unsigned_abs).sum::<usize>() + self.format.planes(), self.word.bytes());
        // SAFETY: these bytes reach from the first entry to the last, within their allocation.
        let bytes = unsafe {
            std::slice::from_raw_parts((self.address - before as usize * size) as *const u8, words * size)
        };
        staged(device, self.word, words, |buffer| {
            device.engine().write(buffer, 0, bytes)?;
            gather(Argument::Buffer(buffer.clone()), before)
        })?;
        Ok(storage)
    }
}

impl Storage {
    /// Writes its entries in C order, in the exported words of a format.
    ///
    /// # Safety
    ///
    /// The memory must be the device's, and have room.
    pub(super) unsafe fn pack(&self, format: Format, memory: &Argument) -> Result<()> {
        let (shape, word) = (&self.arrangement.shape, format.exported_word());
        let strides = &strides_in_order(shape, format.planes());
        let mut launches = Vec::new();
        for plane in (0..format.planes()).filter(|_| !shape.contains(&0)) {
            let to = Plane { memory: memory.clone(), word, origin: plane as isize, shape, strides };
            if let Some(source) = format.plane_in(plane, self.format) {
                launches.push(copy(self.device, self.plane(source), to, None)?);
            }
        }
        // SAFETY: the launches write distinct words, for which our caller vouches.
        Ok(unsafe { self.device.engine().launch(vec![launches]) }?)
    }
}

/// Lends a buffer of some words.
pub(super) fn staged(
    device: Device,
    word: Word,
    words: usize,
    work: impl FnOnce(&Buffer) -> Result<()>,
) -> Result<()> {
    let arrangement = Arrangement::staging(words);
    let buffer = device.take(&arrangement, word)?;
    let outcome = work(&buffer);
    device.give_back(&arrangement, word, buffer);
    outcome
}
