//! Real coil files and their reference answers, which are kept beside the repository. The tolerances are those
//! that come with the answers.

use std::fs;
use std::path::PathBuf;

use fieldsmith_formats::mgrid::Mgrid;
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::{assert_within, number, numbers};
use fieldsmith_study::worst;
use serde_json::Value;

use crate::{context, distance, new_folder};

pub struct Shared(PathBuf);

impl Shared {
    pub fn find() -> Option<Self> {
        fieldsmith_device::testing::shared("").map(Self)
    }

    pub fn sample(&self, name: &str) -> PathBuf {
        self.0.join("samples/fieldlines").join(name)
    }

    pub fn answers(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.0.join(format!("reference/fieldlines/{name}.json"))).unwrap())
            .unwrap()
    }

    /// A case for a sample, with more keys of `coils`.
    pub fn coils(&self, name: &str, keys: &str) -> String {
        format!("tolerance = 1e-11\n[coils]\nfile = {:?}\n{keys}", self.sample(name))
    }

    /// A case as written, but for where its files are.
    pub fn case(&self, name: &str) -> String {
        let text = fs::read_to_string(self.0.join(format!("cases/fieldlines_{name}.toml"))).unwrap();
        text.replace("\"../", &format!("\"{}/", self.0.display()))
    }
}

/// The largest relative errors of B and of its gradient.
pub fn field_errors(text: &str, answers: &Value, assignments: &[&str], precision: Precision) -> [f64; 2] {
    let (folder, points) = (new_folder(), format!("field.points={}", answers["xyz"]));
    let rows = |gradient: &str, columns| {
        let run = folder.try_run(text, &[&[&points, gradient], assignments].concat(), &context(precision));
        run.unwrap_or_else(|error| panic!("{error}")).table("field.csv", columns)
    };
    let error = |rows: Vec<Vec<f64>>, exact: &Value| {
        let pairs = rows.iter().zip(exact.as_array().unwrap().iter().map(numbers));
        worst(pairs.map(|(found, exact)| distance(found, &exact) / worst(exact)))
    };
    let gradient =
        rows("field.gradient=true", "dbx_dx,dbx_dy,dbx_dz,dby_dx,dby_dy,dby_dz,dbz_dx,dbz_dy,dbz_dz");
    [error(rows("field.gradient=false", "bx,by,bz"), &answers["B"]), error(gradient, &answers["gradB"])]
}

#[test]
#[ignore = "compiles the kernels of each kind of source"]
fn the_closed_forms_hold() {
    let Some(shared) = Shared::find() else { return };
    let (answers, folder) = (shared.answers("closed_forms"), new_folder());
    let rows = |name: &str| answers[name]["rows"].as_array().unwrap().clone();
    let check = |what: &str, coils: &str, point: [f64; 3], exact: [f64; 3], limit: f64| {
        let found = folder
            .run(coils, &[&format!("field.points=[{point:?}]")])
            .table("field.csv", "bx,by,bz")
            .remove(0);
        assert_within(what, distance(&found, &exact) / distance(&exact, &[0.0; 3]).max(1e-300), limit);
        assert!(
            what == "polygon" || (0..3).all(|axis| exact[axis] != 0.0 || found[axis] == 0.0),
            "{what}: {found:?}"
        );
    };
    for row in rows("segment") {
        let wire = "coils.polylines = [{ points = [[0, 0, -0.5], [0, 0, 0.5]], current = 1 }]";
        check(
            "segment",
            wire,
            [number(&row["rho"]), 0.0, number(&row["z"])],
            [0.0, number(&row["B_y"]), 0.0],
            1e-12,
        );
    }
    for row in rows("polygon") {
        let sides = number(&row["n"]) as usize;
        let corner = |at: usize| (std::f64::consts::TAU * (at % sides) as f64 / sides as f64).sin_cos();
        let points: Vec<_> = (0..=sides).map(corner).map(|(sin, cos)| [cos, sin, 0.0]).collect();
        let polygon = format!("coils.polylines = [{{ points = {points:?}, current = 1 }}]");
        check("polygon", &polygon, [0.0, 0.0, number(&row["z"])], [0.0, 0.0, number(&row["B_z"])], 1e-12);
    }
    let circles = |radius: f64, heights: &[f64]| {
        let each: Vec<_> =
            heights.iter().map(|z| format!("{{ radius = {radius}, z = {z}, current = 1 }}")).collect();
        format!("coils.circles = [{}]", each.join(", "))
    };
    for row in rows("loop") {
        let b = numbers(&row["B_rz"]);
        check(
            "loop",
            &circles(1.0, &[0.0]),
            [number(&row["r"]), 0.0, number(&row["z"])],
            [b[0], 0.0, b[1]],
            1e-12,
        );
    }
    check(
        "Helmholtz",
        &circles(1.0, &[-0.5, 0.5]),
        [0.0; 3],
        [0.0, 0.0, number(&answers["helmholtz"]["B_z"])],
        1e-12,
    );
    let solenoid = circles(0.1, &(0..100).map(|turn| (f64::from(turn) - 49.5) / 100.0).collect::<Vec<_>>());
    for row in rows("solenoid") {
        check(
            "solenoid",
            &solenoid,
            [0.0, 0.0, number(&row["z"])],
            [0.0, 0.0, number(&row["circles"])],
            1e-12,
        );
    }
}

#[test]
#[ignore = "compiles the kernels of each kind of source"]
fn the_quirks_of_makegrid_files_give_their_fields() {
    let Some(shared) = Shared::find() else { return };
    let (quirks, ncsx) = (shared.answers("makegrid_quirks"), shared.answers("ncsx_polyline"));
    for (name, answers) in [
        ("coils.cth_like", &quirks["coils.cth_like"]),
        ("coils.solovev", &quirks["coils.solovev"]),
        ("coils.NCSX", &ncsx["field_all_groups"]),
    ] {
        let [b, gradient] = field_errors(&shared.coils(name, ""), answers, &[], Precision::F64);
        assert_within(&format!("{name}: B"), b, 1e-11);
        assert_within(&format!("{name}: gradient"), gradient, 1e-8);
    }
}

#[test]
#[ignore = "compiles the kernel of the vector potential"]
fn exported_tables_are_those_of_makegrid() {
    let Some(shared) = Shared::find() else { return };
    for (name, is_scaled) in
        [("mgrid_test_symmetric_even.nc", false), ("mgrid_test_symmetric_even_scaled.nc", true)]
    {
        let export = format!(
            "export_mgrid={{ r = [1, 2], z = [-0.6, 0.6], points = [11, 13], planes = 18, potential = true, scaled = {is_scaled} }}"
        );
        let folder = new_folder();
        let run = folder.run(&shared.coils("coils.test_symmetric_even", ""), &[&export]);
        let [ours, theirs] =
            [run.folder.join("mgrid.nc"), shared.sample(name)].map(|path| Mgrid::read(&path).unwrap());
        assert_eq!((ours.grid, ours.mode, ours.groups.len()), (theirs.grid, theirs.mode, 2));
        for (ours, theirs) in ours.groups.into_iter().zip(theirs.groups) {
            assert_eq!(ours.raw_current, theirs.raw_current);
            for (what, ours, theirs) in
                [("B", ours.field, theirs.field), ("A", ours.potential.unwrap(), theirs.potential.unwrap())]
            {
                let vector = |table: &[Vec<f64>; 3], at: usize| [0, 1, 2].map(|axis| table[axis][at]);
                let error = |at| {
                    distance(&vector(&ours, at), &vector(&theirs, at))
                        / distance(&vector(&theirs, at), &[0.0; 3])
                };
                // MAKEGRID fills the later planes by mirroring a coil that has six digits.
                assert_within(&format!("{what} on planes 0 to 8"), worst((0..9 * 143).map(error)), 1e-10);
                assert_within(&format!("{what} on the others"), worst((9 * 143..18 * 143).map(error)), 2e-4);
            }
        }
    }
}

#[test]
#[ignore = "traces twenty lines through 7200 segments"]
fn lines_hit_the_wall_of_ncsx_on_the_right_faces() {
    let Some(shared) = Shared::find() else { return };
    let (answers, folder) = (shared.answers("ncsx_wall"), new_folder());
    let lines = answers["lines"].as_array().unwrap();
    let starts: Value = lines.iter().map(|line| line["start_xyz"].clone()).collect();
    let run = folder.run(&shared.case("wall"), &[&format!("connection.starts={starts}")]);
    let mut errors = Vec::new();
    for (found, exact) in run.results()["connection"].as_array().unwrap().iter().zip(lines) {
        for (found, exact) in
            [(&found["forward"], &exact["along_B"]), (&found["backward"], &exact["against_B"])]
        {
            assert_eq!((&found["end"] == "limit", &found["face"]), (exact.is_null(), &exact["face"]));
            if !exact.is_null() {
                errors.push(number(&found["length"]) - number(&exact["length"]));
                errors.push(distance(&numbers(&found["point"]), &numbers(&exact["point"])));
            }
        }
    }
    assert_within("hits", worst(errors), 1e-5);
}
