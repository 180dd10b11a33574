//! The solvers that a case can ask for.

use fieldsmith_study::Solver;

pub(crate) const SOLVERS: &[&dyn Solver] = &[
    &fieldsmith_wave::Wave,
    &fieldsmith_poisson::poisson::Poisson,
    &fieldsmith_poisson::conductivity::Conductivity,
    &fieldsmith_poisson::convection::Convection,
    &fieldsmith_teukolsky::Teukolsky,
    &fieldsmith_solid::Solid,
    &fieldsmith_fieldlines::FieldLines,
];
