//! Groups of like elements, and the layout of their vectors and matrices.

use crate::error::{Result, SparseError};
use crate::graph::Graph;

/// A group of elements with one number of nodes: the cells of one shape and material, or loaded faces.
///
/// A buffer of element vectors has a row for each element, and component `i` of local node `a` in column
/// `3 * a + i`. A buffer of element matrices has entry `(i, j)` of block `(a, b)` in column
/// [`matrix_column(a, b)`](Self::matrix_column)` + 3 * i + j`. Both are `Order::Interleaved`.
#[derive(Clone, Copy, Debug)]
pub struct Elements<'a> {
    /// Nodes of one element.
    pub nodes_each: usize,
    /// The nodes of the first element, then those of the second, and so on.
    pub connectivity: &'a [u32],
    /// Whether element matrices are symmetric, and so hold only their blocks `a <= b`.
    pub symmetric: bool,
}

impl Elements<'_> {
    /// The number of elements.
    pub fn count(&self) -> usize {
        self.connectivity.len() / self.nodes_each
    }

    /// The columns of a buffer of element matrices.
    pub fn matrix_columns(&self) -> usize {
        let n = self.nodes_each;
        9 * if self.symmetric { n * (n + 1) / 2 } else { n * n }
    }

    /// The first of the nine columns of the block that gives the force on `a` from a motion of `b`. Blocks go
    /// row by row: (0, 0), (0, 1), ..., then (1, 1), ... if symmetric, which needs `a <= b`, or (1, 0), ... if not.
    pub fn matrix_column(&self, a: usize, b: usize) -> usize {
        debug_assert!(a <= b || !self.symmetric);
        9 * (a * self.nodes_each + b - if self.symmetric { a * (a + 1) / 2 } else { 0 })
    }

    pub(crate) fn nodes(&self, element: usize) -> &[u32] {
        &self.connectivity[element * self.nodes_each..][..self.nodes_each]
    }

    fn check(&self, nodes: usize) -> Result<()> {
        if self.nodes_each == 0 || !self.connectivity.len().is_multiple_of(self.nodes_each) {
            let (listed, each) = (self.connectivity.len(), self.nodes_each);
            return Err(SparseError::Invalid(format!("{listed} nodes do not make elements of {each} each")));
        }
        match self.connectivity.iter().find(|&&node| node as usize >= nodes) {
            Some(node) => Err(SparseError::Invalid(format!("an element names node {node} of only {nodes}"))),
            None => Ok(()),
        }
    }
}

/// For each node, its places in the connectivities of all groups, laid end to end.
pub(crate) fn uses_of_nodes(nodes: usize, groups: &[Elements]) -> Result<Graph> {
    groups.iter().try_for_each(|group| group.check(nodes))?;
    let uses: usize = groups.iter().map(|group| group.connectivity.len()).sum();
    if nodes == 0 {
        return Err(SparseError::Invalid("there are no nodes".into()));
    }
    if uses.max(nodes) >= i32::MAX as usize {
        return Err(SparseError::TooLarge("the elements list over 2^31 nodes".into()));
    }
    Ok(Graph::places_of(nodes, groups.iter().flat_map(|group| group.connectivity.iter().copied())))
}

/// For each node, itself and those that share an element with it.
pub(crate) fn neighbours(nodes: usize, groups: &[Elements]) -> Result<Graph> {
    let uses = uses_of_nodes(nodes, groups)?;
    Ok(Graph::from_rows(nodes, nodes, |node, builder| {
        builder.extend(&[node as u32]);
        let (mut group, mut offset) = (0, 0);
        for &place in uses.row(node) {
            while place as usize >= offset + groups[group].connectivity.len() {
                offset += groups[group].connectivity.len();
                group += 1;
            }
            builder.extend(groups[group].nodes((place as usize - offset) / groups[group].nodes_each));
        }
    }))
}
