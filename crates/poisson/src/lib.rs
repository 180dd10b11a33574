//! Poisson's equation, the conductivity of voxel images and porous convection, on one multigrid.
//!
//! A discrete problem is a [`Network`] of conductances, whose [`Components`] say where it is singular. A
//! [`LinearSolver`] solves it around a [`Cycle`], such as the [`KCycle`] of an aggregation [`Hierarchy`].

mod aggregation;
mod components;
pub mod conductivity;
pub mod convection;
pub mod discrete;
mod geometric;
mod method;
mod network;
pub mod poisson;
mod residuals;
mod sets;
mod solve;

pub use aggregation::{Hierarchy, KCycle};
pub use components::Components;
pub use geometric::{Levels, Role, Separable, VCycle};
pub use method::{AnyCycle, AnyOperator, EquationSolver, Method, Setup};
pub use network::{Network, Row, StoredNetwork, face_offsets, neighbour};
pub use solve::{
    Convergence, Cycle, Iteration, Limits, LinearSolver, LinkFields, LinkOperator, NetworkSolver, Operator,
    Stop, Unsolved,
};
