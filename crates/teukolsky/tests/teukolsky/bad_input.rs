//! Bad input is refused, with its place and cause, before a folder exists.

use std::fs;

use fieldsmith_kernel::Precision;
use fieldsmith_study::Solver;
use fieldsmith_teukolsky::Teukolsky;

use crate::{context, new_folder};

#[test]
fn each_mistake_in_an_orbit_is_named() {
    let mistakes: &[(&[&str], &str)] = &[
        (&["spin=1"], "not including 1"),
        (&["spin=-0.5"], "retrograde"),
        (&["spin=[]"], "lists 0 values"),
        (&["spin=[0.1, 0.2]", "orbit.p=[7, 8, 9]"], "differ in length"),
        (&["spin_weight=2"], "only waves of spin weight -2"),
        (&["orbit.e=1"], "unbound"),
        (&["orbit.e=-0.1"], "negative"),
        // 6 + 2e, and the innermost stable circular orbits of Bardeen, Press and Teukolsky.
        (&["spin=0", "orbit={ p = 6.5, e = 0.5 }"], "separatrix is at p = 7"),
        (&["spin=0", "orbit={ p = 6.2, e = 0.1 }"], "p must be above 6.20001"),
        (&["orbit.p=2"], "separatrix is at p = 2.320883"),
        (&["orbit.x=-1"], "separatrix is at p = 8.717352"),
        (&["orbit.p=0"], "plunges"),
        (&["orbit.p=1e9"], "must lie between"),
        (&["orbit.x=0"], "polar"),
        (&["orbit.x=60"], "cosine of the inclination"),
        (&["orbit.e=0.99999"], "intervals; the limit"),
        (&["orbit=[{ p = 6 }, { p = 1 }]"], "plunges"),
        (&["orbit=[{ p = 6 }, { p = [7, 8] }]"], "cannot hold a list"),
        (&["orbit.eccentricity=0"], "unknown key"),
        (&["m=[2, 5]", "grid.l_max=4"], "below |m|"),
        (&["m=[2, 2]"], "twice"),
        (&["m=[]"], "no mode"),
        (&["m=-2147483648"], "must lie between"),
        (&["grid.l_max=1000"], "must lie between"),
        (&["grid.intervals=4"], "must lie between"),
        (&["time_step=0.5"], "too long to be stable"),
        (&["time_step=1e-8"], "a billion"),
        (&["duration=0"], "must lie between"),
        (&["duration=1e7"], "does not fit"),
        (&["duration=100", "output.interval=200"], "further apart"),
        (&["duration=100", "average_from=100"], "within the run"),
        (&["observer.theta='200 deg'"], "between 0 and 180"),
        (&["pulse.l=2"], "both `orbit` and `pulse`"),
        (&["ringdown.from=50"], "does not apply"),
    ];
    let folder = new_folder();
    for (assignments, words) in mistakes {
        folder.assert_refused("spin = 0.9\norbit.p = 6", assignments, words);
    }
    folder.assert_refused("spin = 0.9", &[], "needs `orbit`, `worldline` or `pulse`");
    let error = folder.try_run("spin = 0.9\norbit.p = 6", &[], &context(Precision::F32)).unwrap_err();
    assert!(error.exit_code() == 2 && error.to_string().contains("`f32`"), "{error}");
}

#[test]
fn each_mistake_in_a_pulse_is_named() {
    let mistakes: &[(&[&str], &str)] = &[
        (&["spin_weight=3"], "between -2 and 2"),
        (&["m=3"], "at least 3"),
        (&["pulse.l=1"], "at least 2"),
        (&["pulse.l=5", "m=2", "grid.l_max=4"], "below the pulse's l"),
        (&["pulse.width=0"], "must lie between"),
        (&["pulse.center=4"], "value of 1/r"),
        (&["duration=60", "ringdown.from=50"], "needs 20 samples"),
        (&["duration=60", "ringdown.from=70"], "needs 20 samples"),
        (&["ringdown.from=1e300"], "intervals; the limit"),
        (&["duration=60", "ringdown={ from = 10, to = 90 }"], "must lie between"),
        (&["tail.from=-1"], "needs 5 samples"),
        (&["duration=60", "tail.from=1e300"], "needs 5 samples"),
    ];
    let folder = new_folder();
    for (assignments, words) in mistakes {
        folder.assert_refused("spin = 0.9\npulse.l = 2", assignments, words);
    }
}

#[test]
fn each_mistake_in_a_worldline_is_named() {
    let folder = new_folder();
    let refused = |row: fn(f64) -> [f64; 4], assignments: &[&str], words: &str| {
        let rows = (0..20).map(|time| row(time.into()).map(|value| value.to_string()).join(",") + "\n");
        fs::write(folder.path("path.csv"), format!("t,r,theta,phi\n{}", rows.collect::<String>())).unwrap();
        folder.assert_refused("spin = 0\nworldline = 'path.csv'", assignments, words);
    };
    // Light circles at r = 8 with an angular speed of 0.108, and falls at 0.75.
    refused(|t| [t, 8.0, 1.57, 0.11 * t], &[], "faster than light");
    refused(|t| [t, 8.0 - 0.8 * (t - 15.0).max(0.0), 1.57, 0.0], &[], "faster than light");
    refused(|t| [t, 8.0 + 2.0 * t, 1.57, 0.0], &[], "faster than light");
    refused(|t| [t.min(9.0), 8.0, 1.57, 0.0], &[], "at line 12");
    refused(|t| [t, 4.0 - 0.2 * t, 1.57, 0.0], &[], "not outside the horizon");
    refused(|t| [t, 8.0, 90.0, 0.0], &[], "radians");
    refused(|t| [t, f64::NAN, 1.57, 0.0], &[], "line 2, field 2");
    refused(|t| [t, 8.0, 1.57, 0.1 * t], &["duration=20"], "ends at T = 19");
    refused(|t| [t, 8.0, 1.57, 0.0], &["worldline='absent.csv'"], "absent.csv");
}

#[test]
fn only_a_few_short_modes_prefer_the_cpu() {
    let is_cpu = |spins: usize, duration: f64| {
        let case = new_folder()
            .case(&format!("spin = {:?}\npulse.l = 2\nduration = {duration}", vec![0.5; spins]), &[]);
        Teukolsky.is_faster_on_cpu(&case, Precision::F64, 16)
    };
    assert!(is_cpu(1, 200.0) && !is_cpu(500, 200.0) && !is_cpu(1, 1e5));
}
