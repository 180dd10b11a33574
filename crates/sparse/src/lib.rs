//! Sparse linear systems of small blocks: factorisations, and multigrid on a device.
//!
//! A *node vector* is a `DeviceArray` of `f64` with one row a node and three columns, in `Order::Rows`.
//!
//! | Job | Entry |
//! |---|---|
//! | Number nodes and elements for locality | [`locality_order`] |
//! | Sum element vectors into a node vector | [`Scatter`] |
//! | Sum element matrices into a [`Matrix`] | [`Assembly`] |
//! | Combine and measure node vectors | [`Axpby`], [`Dot`] |
//! | Solve, by factorisation or multigrid | [`LinearSolver`] |
//!
//! Every sum has an order fixed by the mesh alone, and no choice depends on a timing or on the number of
//! threads, so results repeat to the bit.

mod assembly;
mod blocks;
mod choice;
mod direct;
mod elements;
mod error;
mod graph;
mod krylov;
mod locality;
mod matrix;
mod multigrid;
mod request;
mod reuse;
mod scatter;
mod sliced;
mod solver;
mod vector;

pub use assembly::Assembly;
pub use elements::Elements;
pub use error::SparseError;
pub use locality::locality_order;
pub use matrix::Matrix;
pub use request::{Method, Nodes, Options, Report};
pub use scatter::Scatter;
pub use solver::{LinearSolver, Past};
pub use vector::{Axpby, Dot, node_vector};
