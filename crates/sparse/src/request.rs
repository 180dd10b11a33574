//! What a caller tells the solver, and what it hears back.

/// How to solve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Factorise while that is cheap; otherwise iterate, and factorise after all if the iteration stalls.
    #[default]
    Automatic,
    /// A sparse factorisation on the host.
    Direct,
    /// Conjugate gradients, or GMRES if the matrix is unsymmetric, with multigrid on the device.
    Multigrid,
}

/// What guides the choice of a method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The method, or the wish to have one chosen.
    pub method: Method,
    /// Multigrid is slow on such materials, so a much dearer factorisation still pays.
    pub nearly_incompressible: bool,
    /// The most bytes that a factor may take. By default, half of a CPU's memory, or 8 GiB beside a GPU.
    pub factor_memory: Option<u64>,
}

/// What the solver needs to know of the nodes.
#[derive(Clone, Copy, Debug)]
pub struct Nodes<'a> {
    /// Where they are at first.
    pub positions: &'a [[f64; 3]],
    /// The components that are prescribed. Their equations are left out and their unknowns are zero.
    pub fixed: &'a [[bool; 3]],
    /// For a quadratic mesh, the corner nodes and weights that interpolate each node linearly, and an empty list for
    /// a corner. For a linear mesh, no lists at all will do.
    pub parents: &'a [Vec<(u32, f64)>],
}

/// How a solve went.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// What gave the answer: never [`Method::Automatic`].
    pub method: Method,
    /// Krylov iterations; none for a plain factorisation.
    pub iterations: usize,
    /// Whether the tolerance was met, or a factorisation solved the system as well as rounding allows. If not, the
    /// solution is finite, and is the last iterate or zero.
    pub converged: bool,
    /// Whether the matrix, or its symmetric part, proved not to be positive definite. A factorisation always finds
    /// out, and still solves. Conjugate gradients stop, unconverged, if they meet negative curvature.
    pub indefinite: bool,
}
