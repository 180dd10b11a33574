//! Chebyshev smoothing over the inverse diagonal blocks, written as Jacobi sweeps whose weights are the reciprocal
//! roots of the polynomial.

use std::array::from_fn;
use std::f64::consts::PI;

use fieldsmith_device::{Call, DeviceArray};
use fieldsmith_kernel::map::{Order, argument, item};
use fieldsmith_kernel::{Matrix3, Type, Value, constant, select};

use crate::error::Result;
use crate::krylov::{Guide, Krylov};
use crate::sliced::Sliced;
use crate::vector::{index_list, node_vector};

/// Sweeps before and after the coarse correction.
pub const DEGREE: usize = 2;
/// The eigenvalues that are damped, as shares of the largest.
const INTERVAL: [f64; 2] = [0.1, 1.1];
const LANCZOS_STEPS: usize = 10;

/// The matrix of a level, and what relaxes it.
pub struct Smoother {
    pub matrix: Sliced,
    /// Nine entries for each row, with zeros for components that are fixed or have no stiffness.
    pub inverse_diagonal: DeviceArray,
    /// Of the inverse diagonal times the matrix.
    pub largest_eigenvalue: f64,
    /// The weight of each sweep, and then one.
    weights: DeviceArray,
    /// A vector that reads as zero.
    nothing: DeviceArray,
    invert: Call,
    lanczos: Krylov,
    noise: DeviceArray,
}

impl Smoother {
    /// `free` is a node vector with zeros at fixed components.
    pub fn new(matrix: Sliced, free: &DeviceArray) -> Result<Self> {
        let (maps, rows) = (&matrix.maps, free.rows());
        let inverse_diagonal = maps.array("inverse_diagonal", Type::F32, rows, 9, Order::Rows)?;
        let nothing = node_vector(maps, "nothing", 1)?;
        let lanczos = Krylov::new(free, &matrix)?;
        let noise = node_vector(maps, "noise", rows)?;
        noise.write(&(0..3 * rows as u64).map(noise_at).collect::<Vec<f64>>())?;
        Ok(Self {
            invert: invert_diagonal(&matrix, free, &inverse_diagonal)?,
            weights: maps.array("weights", Type::F64, DEGREE + 1, 1, Order::Rows)?,
            largest_eigenvalue: 1.0,
            matrix,
            inverse_diagonal,
            nothing,
            lanczos,
            noise,
        })
    }

    /// A call of each kernel, to compile them side by side.
    pub fn sample_calls(&self) -> Result<Vec<Call>> {
        let (b, x, y) = (&self.noise, &self.lanczos.solution, &self.lanczos.residual);
        let mut calls = vec![self.invert.clone(), self.first_sweep(0, b, y)?];
        calls.extend([self.sweep(0, b, x, y)?, self.matrix.residual(b, x, y)?]);
        Ok(calls.into_iter().chain(self.lanczos.calls().cloned()).collect())
    }

    /// Follows a change of the matrix's entries.
    pub fn refresh(&mut self) -> Result<()> {
        self.invert.run()?;
        let mut weights = [1.0; DEGREE + 1];
        self.weights.write(&weights)?;
        let jacobi = self.first_sweep(DEGREE, &self.lanczos.residual, &self.lanczos.preconditioned)?;
        let guide = Guide {
            target: 1e-6 * self.lanczos.start(&self.noise)?,
            precondition: &|| Ok(jacobi.run()?),
            proceed: &mut |steps| Ok(steps < LANCZOS_STEPS),
        };
        self.largest_eigenvalue = self.lanczos.largest_eigenvalue(guide)?.map_or(1.0, |value| value.max(1.0));
        let [low, high] = INTERVAL.map(|share| share * self.largest_eigenvalue);
        for (sweep, weight) in weights[..DEGREE].iter_mut().enumerate() {
            *weight = 2.0 / (high + low + (high - low) * (PI * (sweep as f64 + 0.5) / DEGREE as f64).cos());
        }
        Ok(self.weights.write(&weights)?)
    }

    /// `y = w D⁻¹ b`: a sweep from zero.
    pub fn first_sweep(&self, sweep: usize, b: &DeviceArray, y: &DeviceArray) -> Result<Call> {
        Ok(self.matrix.maps.call("jacobi", y.rows(), || {
            self.relax(sweep, item(), [constant(0.0); 3], [b, &self.nothing, y]);
        })?)
    }

    /// `y = x + w D⁻¹ (b - A x)`.
    pub fn sweep(&self, sweep: usize, b: &DeviceArray, x: &DeviceArray, y: &DeviceArray) -> Result<Call> {
        self.matrix.call("sweep", x, |row, image| self.relax(sweep, row, image, [b, x, y]))
    }

    /// Traces one row of a sweep, given that row of `A x`.
    fn relax(&self, sweep: usize, row: Value, image: [Value; 3], [b, x, y]: [&DeviceArray; 3]) {
        let weight = self.weights.at(argument(sweep), 0);
        let term = |i: usize, j: usize| {
            self.inverse_diagonal.at(row, 3 * i + j).convert(Type::F64) * (b.at(row, j) - image[j])
        };
        for i in 0..3_usize {
            y.store(row, i, x.at(row, i) + weight * (0..3).map(|j| term(i, j)).sum::<Value>());
        }
    }
}

/// Inverts the symmetric part of each diagonal block, or the magnitudes of its diagonal if it is not positive definite.
fn invert_diagonal(matrix: &Sliced, free: &DeviceArray, inverses: &DeviceArray) -> Result<Call> {
    let layout = &matrix.layout;
    let address = |row| layout.address(row, layout.pattern.place(row, row)) as i32;
    let addresses =
        index_list(&matrix.maps, "diagonals", &(0..free.rows()).map(address).collect::<Vec<_>>())?;
    Ok(matrix.maps.call("invert_diagonal", free.rows(), || {
        let (row, one) = (item(), constant(1.0));
        let entry = |i: usize, j: usize| matrix.entry(addresses.at(row, 0), 3 * i + j);
        let active: [Value; 3] = from_fn(|i| free.at(row, i).gt(0.0) & entry(i, i).abs().gt(0.0));
        // Scaled to a unit diagonal, with zeros for the components that are left out.
        let scales: [Value; 3] = from_fn(|i| select(active[i], 1.0 / entry(i, i).abs().sqrt(), 0.0));
        let scaled = |i: usize, j: usize| (entry(i, j) + entry(j, i)) * 0.5 * (scales[i] * scales[j]);
        let block = Matrix3(from_fn(|i| from_fn(|j| if i == j { one } else { scaled(i.min(j), i.max(j)) })));
        // Nearer to singular than this, the inverse would not stay positive definite in f32.
        let definite = block.0[0][1].abs().lt(1.0) & block.determinant().gt(1e-6);
        let inverse = block.inverse();
        for (i, j) in (0..9_usize).map(|entry| (entry / 3, entry % 3)) {
            let value = select(definite, inverse.0[i.min(j)][i.max(j)], f64::from(i == j));
            inverses.store(row, 3 * i + j, (value * (scales[i] * scales[j])).convert(Type::F32));
        }
    })?)
}

/// A number in [-1, 1) that looks random, by the SplitMix64 hash.
fn noise_at(index: u64) -> f64 {
    let mut bits = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits ^ bits >> 31) as i64 as f64 / i64::MAX as f64
}
