//! What all solvers share: units, case diagnostics, progress, the result folder and the report.
