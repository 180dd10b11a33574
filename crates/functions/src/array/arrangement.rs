//! Where the entries of an array lie in each of its planes.

use std::sync::Arc;

use fieldsmith_compiler::{ArrayLayout, Layout};
use fieldsmith_kernel::Type;
use fieldsmith_kernel::map::Order;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Arrangement {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    /// The periodic images beyond each end of each axis.
    pub images: Vec<usize>,
    /// The word of the first entry.
    pub origin: usize,
    pub words: usize,
}

impl Arrangement {
    /// As a map's array of one column.
    pub fn flat(shape: &[usize]) -> Arc<Self> {
        let layout = ArrayLayout::new(Type::F32, [shape.iter().product(), 1], Order::Rows);
        Self::in_order(shape, layout.position(0, 0), layout.words())
    }

    /// As a chain's table of one column, which ends in a zero.
    pub fn table(shape: &[usize]) -> Arc<Self> {
        Self::in_order(shape, 0, shape.iter().product::<usize>() + 1)
    }

    /// As a chain's field.
    pub fn field(layout: &Layout) -> Arc<Self> {
        let axes = || layout.grid.axes().iter().rev();
        Arc::new(Self {
            shape: axes().map(|axis| layout.grid.extents()[axis.index()]).collect(),
            strides: axes().map(|axis| [1, layout.pitch, layout.plane][axis.index()] as isize).collect(),
            images: axes().map(|&axis| layout.span(axis).start.unsigned_abs() as usize).collect(),
            origin: layout.origin,
            words: layout.elements,
        })
    }

    /// Words that are only passed through, so that no zeros are relied on.
    pub fn staging(words: usize) -> Arc<Self> {
        Self::in_order(&[words], 0, words)
    }

    fn in_order(shape: &[usize], origin: usize, words: usize) -> Arc<Self> {
        let (strides, images) = (strides_in_order(shape, 1), vec![0; shape.len()]);
        Arc::new(Self { shape: shape.to_vec(), strides, images, origin, words })
    }
}

/// The strides of C order, for entries of some words.
pub(crate) fn strides_in_order(shape: &[usize], words: usize) -> Vec<isize> {
    let stride = |axis: usize| shape[axis + 1..].iter().fold(words, |all, &length| all.wrapping_mul(length));
    (0..shape.len()).map(|axis| stride(axis) as isize).collect()
}
