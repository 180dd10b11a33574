//! What a factorisation may cost before multigrid is the better choice.
//!
//! Prices are in the floating-point operations that a factorisation does in the same time. They depend on the size
//! of the matrix and the kind of device, never on a timing or the number of threads.

use crate::direct::Cost;
use crate::matrix::Matrix;
use crate::request::Options;
use crate::sliced::is_wide;

/// A factorisation this cheap is over before multigrid has compiled its kernels.
const NEGLIGIBLE: f64 = 3e9;
/// Forming the coarse levels, for each block of the matrix.
const SET_UP_A_BLOCK: f64 = 4000.0;
/// One iteration, for each block of the matrix, on a CPU and on a GPU.
const ITERATION_A_BLOCK: [f64; 2] = [300.0, 20.0];
/// The launches of one iteration.
const ITERATION_OVERHEAD: f64 = 1e7;
/// Iterations of a typical solve, and of one of nearly incompressible material.
const ITERATIONS: [f64; 2] = [20.0, 300.0];
/// A solve is not taken to have stalled before this many iterations.
pub const PATIENCE: usize = 100;
/// No solve takes more iterations than this.
pub const MAX_ITERATIONS: usize = 3000;

/// The prices of one system.
pub struct Prices {
    set_up: f64,
    iteration: f64,
    iterations: f64,
    memory: f64,
}

impl Prices {
    pub fn new(matrix: &Matrix, options: &Options) -> Self {
        let (blocks, device) = (matrix.pattern().targets.len() as f64, matrix.maps().device().info());
        let memory = if device.backend == "cpu" { device.memory_bytes / 2 } else { 8 << 30 };
        Self {
            set_up: SET_UP_A_BLOCK * blocks,
            iteration: ITERATION_OVERHEAD + ITERATION_A_BLOCK[usize::from(is_wide(matrix.maps()))] * blocks,
            iterations: ITERATIONS[usize::from(options.nearly_incompressible)],
            memory: options.factor_memory.unwrap_or(memory) as f64,
        }
    }

    /// The dearest factor that beats multigrid from the start.
    pub fn cheap(&self) -> Cost {
        Cost { flops: NEGLIGIBLE + self.set_up + self.iterations * self.iteration, bytes: self.memory }
    }

    /// Any factor that fits.
    pub fn possible(&self) -> Cost {
        Cost { flops: f64::INFINITY, bytes: self.memory }
    }

    /// Whether so many iterations have cost more than this factor would have.
    pub fn exceeds(&self, iterations: usize, factor: Cost) -> bool {
        iterations as f64 * self.iteration > factor.flops
    }
}
