//! Sparse linear systems of small blocks: factorisations, and multigrid on a device.
