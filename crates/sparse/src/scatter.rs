//! Sums element vectors into nodes without atomics: each node gathers its own terms.

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::constant;
use fieldsmith_kernel::map::{argument, item, leave, repeat, variable};

use crate::elements::{Elements, uses_of_nodes};
use crate::error::{Result, SparseError};
use crate::vector::{check_vector, index_list};

/// For each node, the element vectors that it sums: group by group, and in ascending element order.
pub struct Scatter {
    maps: Maps,
    starts: DeviceArray,
    /// Places in the connectivities of all groups, laid end to end.
    uses: DeviceArray,
    /// The elements of each group, and the nodes of one.
    shapes: Vec<(usize, usize)>,
}

impl Scatter {
    /// Builds the lists and puts them on the device.
    pub fn new(maps: &Maps, nodes: usize, groups: &[Elements]) -> Result<Self> {
        let uses = uses_of_nodes(nodes, groups)?;
        let starts: Vec<i32> = uses.starts.iter().map(|&start| start as i32).collect();
        let places: Vec<i32> = uses.targets.iter().map(|&place| place as i32).collect();
        Ok(Self {
            maps: maps.clone(),
            starts: index_list(maps, "starts", &starts)?,
            uses: index_list(maps, "uses", &places)?,
            shapes: groups.iter().map(|group| (group.count(), group.nodes_each)).collect(),
        })
    }

    /// The call that overwrites the node vector `sums` from one buffer of element vectors for each group.
    pub fn call(&self, buffers: &[&DeviceArray], sums: &DeviceArray) -> Result<Call> {
        check_vector(sums, self.starts.rows() - 1)?;
        let fits = |(buffer, &(count, each)): (&&DeviceArray, &(usize, usize))| {
            buffer.rows() >= count && buffer.columns() == 3 * each
        };
        if buffers.len() != self.shapes.len() || !buffers.iter().zip(&self.shapes).all(fits) {
            return Err(SparseError::Invalid("the buffers do not match the groups of elements".into()));
        }
        Ok(self.maps.call("scatter", sums.rows(), || {
            let node = item();
            let (next, end) = (variable(self.starts.at(node, 0)), self.starts.at(node + 1, 0));
            let totals = [(); 3].map(|()| variable(constant(0.0)));
            let mut offset = 0;
            for (group, (buffer, &(count, each))) in buffers.iter().zip(&self.shapes).enumerate() {
                let (first, length) = (argument(offset), argument(count * each));
                repeat(next.get(), end, |entry| {
                    let place = self.uses.at(entry, 0) - first;
                    if group + 1 < buffers.len() {
                        leave(place.ge(length));
                        next.set(entry + 1);
                    }
                    let element = place.quotient(each as i32);
                    let column = (place - element * each as i32) * 3;
                    for (i, total) in (0..3).zip(&totals) {
                        total.set(total.get() + buffer.at(element, column + i));
                    }
                });
                offset += count * each;
            }
            for (i, total) in totals.iter().enumerate() {
                sums.store(node, i, total.get());
            }
        })?)
    }
}
