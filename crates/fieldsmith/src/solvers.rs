//! The solvers that a case can ask for.

use fieldsmith_study::Solver;

/// In the order in which lists show them.
pub const SOLVERS: &[&dyn Solver] = &[
    &fieldsmith_wave::Wave,
    &fieldsmith_poisson::poisson::Poisson,
    &fieldsmith_poisson::conductivity::Conductivity,
    &fieldsmith_poisson::convection::Convection,
    &fieldsmith_teukolsky::Teukolsky,
    &fieldsmith_solid::Solid,
    &fieldsmith_fieldlines::FieldLines,
];
