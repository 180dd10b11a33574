//! Krylov iterations whose vectors stay on the device.

mod conjugate;
mod gmres;

use fieldsmith_device::{Call, DeviceArray, Maps};

use crate::error::Result;
use crate::sliced::Sliced;
use crate::vector::{Axpby, Dot, mask, node_vector};

/// Why an iteration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Converged,
    /// The matrix is not positive definite.
    NegativeCurvature,
    /// The preconditioner is not positive definite or is singular, or a number is not finite.
    Breakdown,
    /// The caller said so.
    GaveUp,
}

/// How an iteration ended.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub stop: Stop,
    pub iterations: usize,
}

/// What an iteration asks of its caller.
pub struct Guide<'a> {
    /// The norm of the residual to reach.
    pub target: f64,
    /// Sets [`Krylov::preconditioned`] from [`Krylov::residual`], with zeros at fixed components.
    pub precondition: &'a dyn Fn() -> Result<()>,
    /// Whether to carry on after so many iterations.
    pub proceed: &'a mut dyn FnMut(usize) -> Result<bool>,
}

/// The vectors of an iteration on one system. Each method carries on from the solution and residual that it finds.
pub struct Krylov {
    maps: Maps,
    pub solution: DeviceArray,
    pub residual: DeviceArray,
    pub preconditioned: DeviceArray,
    /// The matrix times the direction.
    image: DeviceArray,
    multiply: Vec<Call>,
    mask_residual: Call,
    residual_norm: Dot,
    /// The residual times its preconditioned form.
    alignment: Dot,
    /// The direction times its image.
    curvature: Dot,
    /// From the preconditioned residual to the direction.
    turn: Axpby,
    /// From the direction to the solution.
    advance: Axpby,
    /// From the image to the residual.
    reduce: Axpby,
    basis: Vec<gmres::BasisVector>,
}

impl Krylov {
    /// `free` is a node vector with zeros at fixed components.
    pub fn new(free: &DeviceArray, matrix: &Sliced) -> Result<Self> {
        let maps = &matrix.maps;
        let vector = |name| node_vector(maps, name, free.rows());
        let (solution, residual) = (vector("solution")?, vector("residual")?);
        let (preconditioned, direction, image) =
            (vector("preconditioned")?, vector("direction")?, vector("image")?);
        let mut multiply = vec![matrix.product(&direction, &image)?];
        multiply.push(mask(maps, free, &image)?);
        Ok(Self {
            maps: maps.clone(),
            multiply,
            mask_residual: mask(maps, free, &residual)?,
            residual_norm: Dot::new(maps, &residual, &residual)?,
            alignment: Dot::new(maps, &residual, &preconditioned)?,
            curvature: Dot::new(maps, &direction, &image)?,
            turn: Axpby::new(maps, &preconditioned, &direction)?,
            advance: Axpby::new(maps, &direction, &solution)?,
            reduce: Axpby::new(maps, &image, &residual)?,
            basis: Vec::new(),
            solution,
            residual,
            preconditioned,
            image,
        })
    }

    /// A call of each kernel, to compile them side by side.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.multiply
            .iter()
            .chain(self.residual_norm.calls())
            .chain(self.alignment.calls())
            .chain([self.turn.call()])
    }

    /// Starts from a solution of zero, and returns the norm of the load's free components.
    pub fn start(&self, load: &DeviceArray) -> Result<f64> {
        self.solution.clear()?;
        Axpby::new(&self.maps, load, &self.residual)?.run(1.0, 0.0)?;
        self.mask_residual.run()?;
        self.remaining()
    }

    /// The norm of the residual.
    pub fn remaining(&self) -> Result<f64> {
        self.residual_norm.norm()
    }

    fn multiply(&self) -> Result<()> {
        Ok(self.multiply.iter().try_for_each(Call::run)?)
    }
}
