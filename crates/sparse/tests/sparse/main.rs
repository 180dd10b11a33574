//! Tests of the sparse crate on small problems of linear elasticity.

mod assembling;
mod elasticity;
mod solving;
