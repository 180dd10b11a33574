//! Copies between any two arrangements, with broadcasting and conversion.

use fieldsmith_compiler::{Rearrangement, Word};
use fieldsmith_device::{Argument, Launch};

use crate::device::Device;
use crate::error::Result;

/// One plane of an array, on the device that copies.
pub(super) struct Plane<'a> {
    /// A buffer, or an address.
    pub memory: Argument,
    pub word: Word,
    pub origin: isize,
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

/// In the order of the kernel's parameters.
#[derive(Clone, Copy)]
struct Axis {
    length: isize,
    from_stride: isize,
    to_stride: isize,
    shift: isize,
    period: isize,
}

/// The launch that fills a plane, which is not empty, and its periodic images. The source's shape must broadcast to it.
pub(super) fn copy(device: Device, from: Plane, to: Plane, images: Option<&[usize]>) -> Result<Launch> {
    let (mut axes, mut to_first) = (Vec::<Axis>::new(), to.origin);
    let mut sources = from.shape.iter().zip(from.strides).rev();
    for axis in (0..to.shape.len()).rev() {
        let from_stride = sources.next().filter(|(length, _)| **length > 1).map_or(0, |(_, &stride)| stride);
        let (period, to_stride) = (to.shape[axis] as isize, to.strides[axis]);
        let halo = images.map_or(0, |images| images[axis] as isize);
        let next = Axis {
            length: period + 2 * halo,
            from_stride,
            to_stride,
            shift: (-halo).rem_euclid(period),
            period,
        };
        to_first -= halo * to_stride;
        match axes.last_mut() {
            _ if next.length == 1 => {}
            Some(inner)
                if (halo, inner.length) == (0, inner.period)
                    && (from_stride, to_stride)
                        == (inner.from_stride * inner.length, inner.to_stride * inner.length) =>
            {
                inner.length *= period;
                inner.period = inner.length;
            }
            _ => axes.push(next),
        }
    }
    if axes.is_empty() {
        axes.push(Axis { length: 1, from_stride: 0, to_stride: 0, shift: 0, period: 1 });
    }
    let words: isize = axes.iter().map(|axis| axis.length).product();
    let of_axes =
        axes.iter().flat_map(|axis| [axis.length, axis.from_stride, axis.to_stride, axis.shift, axis.period]);
    let numbers =
        [from.origin, to_first, words].into_iter().chain(of_axes).map(|number| Argument::I64(number as i64));
    Ok(Launch {
        kernel: device.rearranger(Rearrangement { from: from.word, to: to.word, axes: axes.len() })?,
        groups: (words as usize).div_ceil(Rearrangement::share(&device.engine().info().target)),
        arguments: [from.memory, to.memory].into_iter().chain(numbers).collect(),
    })
}
