//! Sums element vectors into nodes without atomics: each node gathers its own terms.

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::map::{Order, argument, item, repeat, variable};
use fieldsmith_kernel::{Type, Value, constant};

use crate::elements::{Elements, uses_of_nodes};
use crate::error::{Result, SparseError};
use crate::vector::{check_vector, index_list};

/// So many terms of each node are loaded at once, without a loop. Most nodes have no more.
const HEAD: usize = 8;

/// For each node, the element vectors that it sums: group by group, and in ascending element order.
pub struct Scatter {
    maps: Maps,
    nodes: usize,
    groups: Vec<Uses>,
}

/// The places of each node in the connectivity of one group. The last node comes first, because the elements that
/// were computed last are still in the cache.
struct Uses {
    elements: usize,
    nodes_each: usize,
    /// Filled up with a place beyond the connectivity, which reads as zero.
    head: DeviceArray,
    starts: DeviceArray,
    tails: DeviceArray,
}

impl Uses {
    fn new(maps: &Maps, nodes: usize, group: &Elements) -> Result<Self> {
        let uses = uses_of_nodes(nodes, std::slice::from_ref(group))?;
        let (mut heads, mut starts, mut tails) = (Vec::with_capacity(HEAD * nodes), vec![0], Vec::new());
        for node in (0..nodes).rev() {
            let own = &uses.targets[uses.starts[node] as usize..uses.starts[node + 1] as usize];
            let mut places = own.iter().map(|&place| place as i32);
            heads.extend((0..HEAD).map(|_| places.next().unwrap_or(i32::MAX)));
            tails.extend(places);
            starts.push(tails.len() as i32);
        }
        let head = maps.array("head", Type::I32, nodes, HEAD, Order::Interleaved)?;
        head.write(&heads)?;
        let (starts, tails) = (index_list(maps, "starts", &starts)?, index_list(maps, "tails", &tails)?);
        Ok(Self { elements: group.count(), nodes_each: group.nodes_each, head, starts, tails })
    }
}

impl Scatter {
    /// Builds the lists and puts them on the device.
    pub fn new(maps: &Maps, nodes: usize, groups: &[Elements]) -> Result<Self> {
        let groups = groups.iter().map(|group| Uses::new(maps, nodes, group)).collect::<Result<_>>()?;
        Ok(Self { maps: maps.clone(), nodes, groups })
    }

    /// The call that overwrites the node vector `sums` from one buffer of element vectors for each group.
    pub fn call(&self, buffers: &[&DeviceArray], sums: &DeviceArray) -> Result<Call> {
        check_vector(sums, self.nodes)?;
        let fits = |(buffer, uses): (&&DeviceArray, &Uses)| {
            buffer.rows() >= uses.elements && buffer.columns() == 3 * uses.nodes_each
        };
        if buffers.len() != self.groups.len() || !buffers.iter().zip(&self.groups).all(fits) {
            return Err(SparseError::Invalid("the buffers do not match the groups of elements".into()));
        }
        Ok(self.maps.call("scatter", self.nodes, || {
            let totals = [(); 3].map(|()| variable(constant(0.0)));
            for (buffer, uses) in buffers.iter().zip(&self.groups) {
                let add = |place: Value| {
                    let element = place.quotient(uses.nodes_each as i32);
                    let column = (place - element * uses.nodes_each as i32) * 3;
                    for (axis, total) in (0..).zip(&totals) {
                        total.set(total.get() + buffer.at(element, column + axis));
                    }
                };
                (0..HEAD).for_each(|slot| add(uses.head.at(item(), slot)));
                let [first, end] = [0, 1].map(|next| uses.starts.at(item() + next, 0));
                repeat(first, end, |entry| add(uses.tails.at(entry, 0)));
            }
            let node = argument(self.nodes) - 1 - item();
            for (axis, total) in totals.iter().enumerate() {
                sums.store(node, axis, total.get());
            }
        })?)
    }
}
