//! Poisson's equation, the conductivity of voxel images and porous convection, on one multigrid.
//!
//! A discrete problem is a [`Network`] of conductances, whose [`Components`] say where it is singular.

mod components;
pub mod discrete;
mod network;

pub use components::Components;
pub use network::{Network, Row, StoredNetwork, face_offsets, neighbour};
