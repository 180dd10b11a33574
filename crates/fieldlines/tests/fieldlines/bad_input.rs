//! Bad input is refused before anything is computed, with its place and its cause.

use fieldsmith_fieldlines::FieldLines;
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::Folder;

use crate::{WIRE, context, new_folder, torsatron};

const COILS: &str = "periods 1\nbegin filament\nmirror NIL\n1 0 0 5 1 inner\n2 0 0 0 2 outer\nend\n";

#[test]
fn each_bad_key_is_named_with_its_cause() {
    let folder = new_folder();
    let rk4 = "starts = [[1, 0, 0]], method = 'rk4'";
    for (assignment, cause) in [
        ("tolerance=0", "1e-3 at most"),
        ("coils.factors=[1]", "the groups of a file"),
        ("coils.nodes=100", "smooth coils"),
        ("coils.periods=0", "from 1 to"),
        ("coils.wire_radius=-1", "positive"),
        ("coils.torsatron.minor_radius=2", "less than the major radius"),
        ("coils.torsatron.current='3 m'", "this is a length"),
        ("coils.torsatron.current=1e300", "past the limit"),
        ("coils.circles[0].radius=0", "positive"),
        ("coils.polylines=[{ points = [[1, 0, 0], [1, 0, 0]], current = 1 }]", "two different points"),
        ("coils.file=absent", "absent"),
        ("wall=absent.dat", "absent.dat"),
        ("axis.guess=[-1, 0]", "a positive r"),
        ("islands=[{ guess = [1, 0], periods = 0 }]", "from 1 to"),
        ("field={}", "`points` or `plane`"),
        ("field.points=[[1, 0]]", "3"),
        ("field.points=[[1e300, 0, 0]]", "of the origin"),
        ("field.plane={ r = [1, 2], z = [0, 1], points = [100000, 100000] }", "too many points"),
        ("poincare={ starts_rz = [] }", "one point or more"),
        ("poincare={ starts_rz = [[1, 0]], planes = [36] }", "degrees or radians"),
        ("poincare={ starts_rz = [[1, 0]], planes = [0, '360 deg'] }", "listed twice"),
        ("poincare={ starts_rz = { from = [1, 0], to = [2, 0], count = 1000000 } }", "too many crossings"),
        ("poincare={ starts_rz = { from = [1, 0], to = [2, 0], cuont = 3 } }", "`count`"),
        ("trace={ starts = [[1, 0, 0]] }", "never end"),
        ("trace={ starts = [[1, 0, 0]], limit = 1, step = 0.1 }", "follow `tolerance`"),
        ("trace={ starts = [[1, 0, 0]], limit = 1e6, path_spacing = 1e-6 }", "too many points"),
        (&format!("trace={{ {rk4}, steps = 5 }}"), "the length of its step"),
        (&format!("trace={{ {rk4}, step = 1e-9, limit = 1e3 }}"), "too many steps"),
        ("connection={ starts = [[1, 0, 0]], limit = 1 }", "need a wall"),
        ("interpolation.degree=4", "3, 5 or 7"),
        ("interpolation.spacing=1e-9", "too many points"),
        ("interpolation.r=[2, 1]", "two rising lengths"),
        ("export_mgrid={ r = [1, 2], z = [0, 1], points = [1, 5], planes = 1 }", "at least 2"),
    ] {
        folder.assert_refused(torsatron(), &["axis={}", assignment], cause);
    }
    folder.assert_refused(WIRE, &[], "asks for nothing");
    folder.assert_refused(WIRE, &["interpolation={}", "field.points=[[9, 0, 0]]"], "outside its table");
    Folder::new(&FieldLines, || context(Precision::Dd)).assert_refused(
        WIRE,
        &["axis={}"],
        "`axis` cannot be computed in dd",
    );
}

#[test]
fn a_bad_coil_file_names_its_line_and_a_wrong_count_lists_the_groups() {
    let folder = new_folder()
        .with_file("coils.good", COILS)
        .with_file("coils.bad", COILS.replace("2 0 0 0", "2 0 zero 0"))
        .with_file("ring.dat", "0,0,0,0,0,0\n0,1,1,0,0,0\n");
    for (coils, cause) in [
        ("'coils.bad'", "line 5"),
        ("{ file = 'coils.good', factors = [1] }", "1 inner, 2 outer"),
        ("{ file = 'coils.good', factors = [0, 1] }", "no coil carries a current"),
        ("{ file = 'coils.good', factors = [1, inf] }", "finite"),
        ("{ file = 'coils.good', currents = [1, 1] }", "no current to scale"),
        ("{ file = 'coils.good', factors = [1, 1], current = 2 }", "only one of"),
        ("'ring.dat'", "neither currents nor symmetry"),
    ] {
        folder.assert_refused(&format!("axis = {{}}\ncoils = {coils}"), &[], cause);
    }
}
