//! Discretises σu − ∇·(K∇u) = f on a box, integrated over volumes so that the operator is symmetric.
//!
//! A [`Line`] is one axis with its walls. An [`Equation`] adds the coefficients, and is a
//! [`Network`](crate::Network). A [`Load`] adds the source and the values of walls and fixed unknowns, and gives the
//! right-hand side. All work a row at a time, and hold no array that the case did not give.
//!
//! | Word | Meaning |
//! |---|---|
//! | Point | Where inputs and results stand: the centre of each cell, or every vertex. |
//! | Node | A distinct point. The last vertex of a periodic axis repeats the first, and is none. |
//! | Unknown | A node that is not on a Dirichlet wall. A *fixed* one keeps its place in the grid, but has no links. |
//! | Held | On a Dirichlet wall, or fixed. Links to a held node become ground and load. |

mod equation;
mod line;
mod load;
mod stencil;
#[cfg(test)]
mod tests;

pub use equation::{Coefficient, Equation};
pub use line::{Line, Scheme, Wall, Walls};
pub use load::{Load, RowValues};
