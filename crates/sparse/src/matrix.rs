//! The matrix of a mesh.

use std::sync::Arc;

use fieldsmith_device::{Call, DeviceArray, Maps};
use fieldsmith_kernel::Type;

use crate::elements::{Elements, neighbours};
use crate::error::Result;
use crate::graph::Graph;
use crate::sliced::{Layout, Sliced};
use crate::vector::check_vector;

/// A square matrix of 3 x 3 blocks on the device, with a block for every two nodes that share an element.
/// Clones share their entries.
///
/// It knows no constraints: those are the [`LinearSolver`](crate::LinearSolver)'s. So its product with a
/// prescribed motion gives the forces that the motion causes.
#[derive(Clone)]
pub struct Matrix {
    pub(crate) sliced: Sliced,
    pub(crate) symmetric: bool,
}

impl Matrix {
    /// A matrix of zeros. It counts as symmetric if all groups are.
    pub fn new(maps: &Maps, nodes: usize, groups: &[Elements]) -> Result<Self> {
        let layout = Layout::new(maps, &Arc::new(neighbours(nodes, groups)?))?;
        let symmetric = groups.iter().all(|group| group.symmetric || group.connectivity.is_empty());
        Ok(Self { sliced: Sliced::new(maps, layout, Type::F64)?, symmetric })
    }

    /// The call that sets the node vector `y` to this matrix times another, `x`.
    pub fn product(&self, x: &DeviceArray, y: &DeviceArray) -> Result<Call> {
        check_vector(x, self.nodes())?;
        check_vector(y, self.nodes())?;
        self.sliced.product(x, y)
    }

    pub(crate) fn maps(&self) -> &Maps {
        &self.sliced.maps
    }

    pub(crate) fn pattern(&self) -> &Graph {
        &self.sliced.layout.pattern
    }

    pub(crate) fn nodes(&self) -> usize {
        self.pattern().rows()
    }
}
