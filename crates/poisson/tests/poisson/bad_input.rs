//! Bad input is refused before anything is computed, with its place and its cause.

use crate::references::CLOSED_BOX;
use crate::{SQUARE, new_folder};

#[test]
fn each_bad_key_is_named_with_its_cause() {
    let mut values = [1.0; 12 * 16];
    values[35] = f64::NAN;
    let folder =
        new_folder().with_npy("nan.npy", &[12, 16], &values).with_npy("k.npy", &[16, 12], &[1.0; 12 * 16]);
    for (assignment, cause) in [
        ("conductivity=-1", "`conductivity` is negative"),
        ("conductivity=nan", "not a number"),
        ("conductivity=nan.npy", "entry [2, 3] is NaN"),
        ("conductivity=k.npy", "expected [12, 16], one value for each cell"),
        ("conductivity={ file = 'k.npy', labels = { 2 = 1 }, crop.z = [0, 12] }", "[12, 12] once cropped"),
        ("conductivity=[1, 'z - 0.5']", "`conductivity[1]` is negative"),
        ("conductivity=[1, 1, 1]", "one for each axis"),
        ("conductivity=true", "a finite number, a formula in quotes"),
        ("shift=x - 0.5", "`shift` is negative"),
        ("source=sin(pi*y)", "`y` is not defined"),
        ("source=1/(x - 1/32)", "it is inf at x = 0.03125"),
        ("exact=sqrt(-z)", "`exact` is not a number"),
        ("initial_guess=k.npy", "has the shape [16, 12]"),
        ("tolerance=0", "between 0 and 1"),
        ("max_iterations=0", "at least 1"),
        ("method=cg", "the choices are"),
        ("grid.cells=[4, 4, 4]", "needs 2 numbers"),
        ("grid.cells=[0, 4]", "from 1 to"),
        ("grid.cells=[16000000, 16000000]", "does not fit"),
        ("grid.x=[1, 0]", "must rise"),
        ("grid.z=[0, 1e300]", "a cell must measure"),
        ("grid={ x = [0, 1], z = [0, 1], cells = [1, 4], scheme = 'vertex' }", "every vertex lies on"),
        ("boundaries.x_max=periodic", "only one end of x is periodic"),
        ("boundaries.y_min=neumann", "the case is 2-D"),
        ("boundaries.x_min=dirichlett", "did you mean `dirichlet`"),
        ("boundaries.x_min=robin", "needs `a`"),
        ("boundaries.x_min={ kind = 'robin', a = 0, b = 0 }", "both be zero"),
        ("boundaries.x_min={ kind = 'robin', a = -1 }", "differ in sign"),
        ("boundaries.x_min={ kind = 'neumann', a = 1 }", "only a `robin` wall"),
        ("boundaries.default={ kind = 'periodic', value = 1 }", "a periodic wall has none"),
        ("boundaries.x_min={ kind = 'dirichlet', value = 'log(x)' }", "`boundaries.x_min.value` is infinite"),
        ("boundaries.z_min={ kind = 'neumann', value = 'k.npy' }", "expected [16], one value for each face"),
        ("fixed=[{ mask = 'x = 0.5', value = 1 }]", "holds no unknown"),
        ("fixed=[{ mask = 'x < 0.5', value = 'sqrt(x - 0.25)' }]", "`fixed[0].value` is not a number"),
    ] {
        folder.assert_refused(SQUARE, &[assignment], cause);
    }
}

#[test]
fn a_source_that_nothing_can_drain_is_refused() {
    let folder = new_folder();
    folder.assert_refused(CLOSED_BOX, &["source=10 * inlet"], "sum to 1, which is 100 %");
    let (closed, cut) = ("boundaries.default=neumann", "conductivity=1 - (0.25 < x < 0.5)");
    for (assignments, cause) in [
        (&[closed, "source=cos(pi*x) + 1e-4"][..], "incompatible"),
        (&[closed, "boundaries.x_min={ kind = 'neumann', value = 1 }"], "incompatible"),
        (&["boundaries.default=periodic", "grid.scheme=trilinear", "source=1"], "incompatible"),
        // The whole balances, but its parts do not.
        (&[closed, cut, "source=(x < 0.25) - (x > 0.75)"], "the part around x = 0.03125"),
        (&[closed, cut, "boundaries.x_min=dirichlet", "source=x > 0.75"], "the part around x = 0.53125"),
        (&[cut, "source=1"], "where nothing conducts"),
    ] {
        folder.assert_refused(SQUARE, assignments, cause);
    }
}
