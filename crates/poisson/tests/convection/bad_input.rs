//! Bad input is refused, with its place and cause, before a folder exists.

use fieldsmith_poisson::convection::verify::ROLL;

use crate::new_folder;

#[test]
fn each_mistake_is_named() {
    let folder = new_folder();
    let mistakes: &[(&[&str], &str)] = &[
        (&["rayleigh=-1"], "`rayleigh` must lie"),
        (&["rayleigh=inf"], "rayleigh"),
        (&["duration='stedy'"], "\"steady\", or a time"),
        (&["duration=0"], "`duration` must lie"),
        (&["duration=1e9"], "a billion steps"),
        (&["duration=1", "max_duration=2"], "does not apply"),
        (&["duration=1", "average_from=1"], "within the run"),
        (&["time_step=0"], "`time_step` must lie"),
        (&["courant=2"], "`courant` must lie"),
        (&["tolerance=0"], "`tolerance` must lie"),
        (&["noise=-1"], "`noise` must lie"),
        (&["relative_permeability='x - 0.5'"], "is negative"),
        (&["relative_permeability=1e12"], "may exceed 1e9"),
        (&["relative_permeability='k.npy'"], "cannot read"),
        (&["initial_temperature='sqrt(z - 0.5)'"], "not a number"),
        (&["initial_temperature='1 - y'"], "not a valid formula"),
        (&["boundaries.x_min='periodic'"], "only one end of x is periodic"),
        (&["boundaries={ default = 'periodic' }"], "cannot be periodic"),
        (&["boundaries.y_min='insulated'"], "the case is 2-D"),
        (&["boundaries.x_min='insulted'"], "did you mean"),
        (&["boundaries.z_min={ temperature = 1, heat_flux = 1 }"], "expected one of"),
        (&["boundaries.z_min.temperature='1 / z'"], "is infinite"),
        (&["boundaries={ z_min.heat_flux = 1 }"], "no steady state"),
        (&["boundaries={}", "initial_temperature=1"], "nothing would happen"),
        (&["grid.cells=[64]"], "needs 2 numbers"),
        (&["grid.cells=[0, 64]"], "an axis has from 1"),
        (&["grid.cells=[9999999, 9999999]"], "does not fit"),
        (&["grid.x=[0, 1e-9]"], "between 1e-8 and 1e8"),
        (&["output.snapshots=10000"], "between 0 and 9999"),
        (&["output.stride=0"], "at least 1"),
    ];
    for (assignments, words) in mistakes {
        folder.assert_refused(ROLL, assignments, words);
    }
}
