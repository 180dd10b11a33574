//! A model's program and its need of memory, which are known before anything is put on a device.

use std::sync::Arc;

use fieldsmith_device::Machine;
use fieldsmith_kernel::Program;
use fieldsmith_study::{Context, Diagnostic};

use crate::equations::Equations;
use crate::model::Model;

/// A model with its traced program.
pub struct Plan {
    pub model: Arc<Model>,
    pub program: Program,
    pub equations: Equations,
    pub memory_bytes: u64,
}

impl Plan {
    /// One that fits the run's devices.
    pub fn new(model: Arc<Model>, context: &Context) -> Result<Self, Diagnostic> {
        let plan = Self::trace(model, context)?;
        plan.model.admit(plan.memory_bytes as f64, context).map(|()| plan)
    }

    pub fn trace(model: Arc<Model>, context: &Context) -> Result<Self, Diagnostic> {
        let traced = Program::trace(model.batch.grid(), context.precision, |t| Equations::trace(t, &model));
        let (program, equations) = traced
            .map_err(|cause| Diagnostic::error(format!("the case is too large: {cause}")).at("grid", ""))?;
        let memory_bytes = Machine::memory_needed(context.device, &program);
        Ok(Self { model, program, equations, memory_bytes })
    }
}
