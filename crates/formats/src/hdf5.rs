//! Reads from HDF5 files without trusting what their headers claim.

use std::collections::HashMap;
use std::path::Path;

use hdf5_pure::{AttrValue, Dataset, File, Group, Layout};

use crate::input::{Cause, MOST_DEFLATION};

/// The most values in one read.
pub const MOST_VALUES: u64 = 1 << 29;

/// A group of an open file.
#[derive(Clone)]
pub struct Node {
    group: Group,
    file_bytes: u64,
}

/// The values of a dataset, whose last axis is the fastest.
pub struct Values<T> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

pub struct Attributes(HashMap<String, AttrValue>);

fn damaged(error: hdf5_pure::Error) -> Cause {
    format!("its HDF5 is damaged or cut short: {error}").into()
}

impl Node {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let file = File::open_streaming(path).map_err(damaged)?;
        Ok(Self { group: file.root(), file_bytes: path.metadata()?.len() })
    }

    /// The names of the groups in it.
    pub fn groups(&self) -> Result<Vec<String>, Cause> {
        self.group.groups().map_err(damaged)
    }

    pub fn group(&self, name: &str) -> Result<Self, Cause> {
        Ok(Self { group: self.group.group(name).map_err(damaged)?, ..*self })
    }

    pub fn attributes(&self) -> Result<Attributes, Cause> {
        self.group.attrs().map(Attributes).map_err(damaged)
    }

    pub fn has_dataset(&self, name: &str) -> Result<bool, Cause> {
        Ok(self.group.datasets().map_err(damaged)?.iter().any(|dataset| dataset == name))
    }

    pub fn shape(&self, name: &str) -> Result<Vec<usize>, Cause> {
        Ok(self.dataset(name)?.1)
    }

    /// A dataset of any real type.
    pub fn numbers(&self, name: &str) -> Result<Values<f64>, Cause> {
        let (dataset, shape) = self.dataset(name)?;
        self.ensure_stored(name, &dataset, None)?;
        whole(name, shape, dataset.read_f64())
    }

    /// One index of the first axis of a dataset of any real type.
    pub fn slab(&self, name: &str, index: usize) -> Result<Values<f32>, Cause> {
        let (dataset, shape) = self.dataset(name)?;
        self.ensure_stored(name, &dataset, Some(index as u64))?;
        whole(name, shape.into_iter().skip(1).collect(), dataset.read_f32_rows(index as u64, 1))
    }

    /// The groups that a dataset refers to, each with an address that tells it from the others.
    pub fn references(&self, name: &str) -> Result<Vec<(u64, Self)>, Cause> {
        let (dataset, _) = self.dataset(name)?;
        self.ensure_stored(name, &dataset, None)?;
        let fault = |error| format!("`{name}` does not refer to groups: {error}");
        let (objects, addresses) =
            (dataset.dereference().map_err(fault)?, dataset.read_raw().map_err(fault)?);
        let target = |(object, address): (_, &[u8; 8])| match object {
            hdf5_pure::Object::Group(group) => Ok((u64::from_le_bytes(*address), Self { group, ..*self })),
            _ => Err(format!("`{name}` refers to something that is not a group").into()),
        };
        objects.into_iter().zip(addresses.as_chunks().0).map(target).collect()
    }

    fn dataset(&self, name: &str) -> Result<(Dataset, Vec<usize>), Cause> {
        if !self.has_dataset(name)? {
            return Err(format!("it has no `{name}`").into());
        }
        let dataset = self.group.dataset(name).map_err(damaged)?;
        let shape = dataset.shape().map_err(damaged)?.iter().map(|&extent| extent as usize).collect();
        Ok((dataset, shape))
    }

    /// HDF5 makes up whatever was never written, so a few bytes can claim any size.
    fn ensure_stored(&self, name: &str, dataset: &Dataset, slab: Option<u64>) -> Result<(), Cause> {
        let shape = dataset.shape().map_err(damaged)?;
        let first_axis = usize::from(slab.is_some()).min(shape.len());
        let (count, size) =
            (product(shape[first_axis..].iter().copied()), dataset.element_size().map_err(damaged)?);
        let fits = |values: u64, compression: u64| {
            values.saturating_mul(size) <= self.file_bytes.saturating_mul(compression)
        };
        let is_stored = match dataset.layout().map_err(damaged)? {
            _ if count == 0 => true,
            Layout::Compact { .. } => fits(count, 1),
            Layout::Contiguous { address, .. } => {
                address.is_some() && fits(product(shape.iter().copied()), 1)
            }
            Layout::Chunked { chunk_shape, .. } => {
                let along =
                    shape.iter().zip(&chunk_shape).map(|(extent, chunk)| extent.div_ceil(*chunk.max(&1)));
                let in_slab = |offset: &[u64]| match (slab, offset.first().zip(chunk_shape.first())) {
                    (Some(index), Some((&first, &chunk))) => {
                        (first..first.saturating_add(chunk)).contains(&index)
                    }
                    _ => true,
                };
                let chunks = dataset.chunks().map_err(damaged)?;
                let stored = chunks.iter().map(|chunk| chunk.storage_size).fold(0, u64::saturating_add);
                let found = chunks.iter().filter(|chunk| in_slab(&chunk.offset)).count() as u64;
                stored <= self.file_bytes
                    && fits(count.max(product(chunk_shape.iter().copied())), MOST_DEFLATION)
                    && found >= product(along.skip(first_axis))
            }
            _ => false,
        };
        if !is_stored {
            return Err(
                format!("`{name}` claims the shape {shape:?}, which is more than the file holds").into()
            );
        }
        if count > MOST_VALUES {
            return Err(format!("the shape of `{name}`, {shape:?}, is past the limit of 2²⁹ values").into());
        }
        Ok(())
    }
}

fn product(extents: impl Iterator<Item = u64>) -> u64 {
    extents.fold(1, u64::saturating_mul)
}

fn whole<T>(
    name: &str,
    shape: Vec<usize>,
    read: Result<Vec<T>, hdf5_pure::Error>,
) -> Result<Values<T>, Cause> {
    let values = read.map_err(|error| format!("`{name}` cannot be read as real numbers: {error}"))?;
    if values.len() as u64 != product(shape.iter().map(|&extent| extent as u64)) {
        return Err(
            format!("the {} values of `{name}` disagree with its shape, {shape:?}", values.len()).into()
        );
    }
    Ok(Values { shape, values })
}

impl Attributes {
    pub fn text(&self, name: &str) -> Option<&str> {
        Some(self.0.get(name)?.as_str()?.trim_end_matches(['\0', ' ']))
    }

    /// Nothing, if it is absent or not made of numbers.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let Some(value) = self.0.get(name) else { return Vec::new() };
        let integers = || Some(value.to_i64s()?.iter().map(|&integer| integer as f64).collect());
        value.to_f64s().or_else(integers).unwrap_or_default()
    }
}
