//! The reference cases, which are kept beside the repository.

use std::path::PathBuf;

use crate::Workspace;
use crate::schema::validator;

fn cases_folder() -> Option<PathBuf> {
    fieldsmith_device::testing::shared("cases")
}

#[test]
fn the_wave_cases_pass_check_and_the_schema_as_written() {
    let Some(folder) = cases_folder() else { return };
    let (workspace, is_valid) = (Workspace::new(), validator());
    for name in ["pulse_echo", "water_steel", "three_layers", "point_3d", "large"] {
        let path = folder.join(format!("wave_{name}.toml"));
        assert!(is_valid(&std::fs::read_to_string(&path).unwrap()), "{name}");
        workspace.assert_passes_check(path.to_str().unwrap());
    }
}

#[test]
fn the_conductivity_case_passes_check_and_the_schema_as_written() {
    let Some(folder) = cases_folder() else { return };
    let path = folder.join("conductivity_berea.toml");
    assert!(validator()(&std::fs::read_to_string(&path).unwrap()));
    Workspace::new().assert_passes_check(path.to_str().unwrap());
}

#[test]
fn the_poisson_cases_pass_the_schema_and_the_small_one_has_its_stated_error() {
    let Some(folder) = cases_folder() else { return };
    let (workspace, is_valid) = (Workspace::new(), validator());
    let [cube, walls] = ["cube", "walls"].map(|name| folder.join(format!("poisson_{name}.toml")));
    assert!([&cube, &walls].iter().all(|path| is_valid(&std::fs::read_to_string(path).unwrap())));
    let table = workspace.fieldsmith(&["run", walls.to_str().unwrap(), "--device", "cpu"]).succeeds().stdout;
    assert!(table.contains("0.0016834 rms"), "{table}");
}

#[test]
fn the_field_line_cases_pass_check_and_the_schema_as_written() {
    let Some(folder) = cases_folder() else { return };
    let (workspace, is_valid) = (Workspace::new(), validator());
    for name in ["scr1", "w7x", "wall"] {
        let path = folder.join(format!("fieldlines_{name}.toml"));
        assert!(is_valid(&std::fs::read_to_string(&path).unwrap()), "{name}");
        workspace.assert_passes_check(path.to_str().unwrap());
    }
}

#[test]
fn the_convection_case_passes_the_schema_and_has_its_stated_nusselt_number() {
    let Some(folder) = cases_folder() else { return };
    let path = folder.join("convection_roll.toml");
    assert!(validator()(&std::fs::read_to_string(&path).unwrap()));
    let table =
        Workspace::new().fieldsmith(&["run", path.to_str().unwrap(), "--device", "cpu"]).succeeds().stdout;
    assert!(table.contains("2.644063"), "{table}");
}

#[test]
fn the_solid_cases_pass_the_schema_and_the_bracket_bends_as_stated() {
    let Some(folder) = cases_folder() else { return };
    let (workspace, is_valid) = (Workspace::new(), validator());
    let [bracket, typed] = ["bracket", "own_material"].map(|name| folder.join(format!("solid_{name}.toml")));
    assert!([&bracket, &typed].iter().all(|path| is_valid(&std::fs::read_to_string(path).unwrap())));
    workspace.assert_passes_check(typed.to_str().unwrap());
    let run = ["run", bracket.to_str().unwrap(), "--device", "cpu"];
    let table = workspace.fieldsmith(&run).succeeds().stdout;
    assert!(table.contains("(-12.01278, 3.019483, -25.43931)"), "{table}");
    workspace.fieldsmith(&[&run[..], &["--precision", "f32"]].concat()).exits(2, &["`f32`", "`f64`"]);
}

#[test]
fn the_teukolsky_cases_pass_check_and_the_schema_and_give_what_they_state() {
    let Some(folder) = cases_folder() else { return };
    let (workspace, is_valid) = (Workspace::new(), validator());
    let paths = ["digits", "orbit", "ringdown"].map(|name| folder.join(format!("teukolsky_{name}.toml")));
    for path in &paths {
        assert!(is_valid(&std::fs::read_to_string(path).unwrap()), "{}", path.display());
        workspace.assert_passes_check(path.to_str().unwrap());
    }
    let table =
        workspace.fieldsmith(&["run", paths[2].to_str().unwrap(), "--device", "cpu"]).succeeds().stdout;
    assert!(table.contains("m = 2: 0.67161427"), "{table}");
    let stated = [
        (0, "digits", "psi.csv", "-0.0167746786281265418486720636"),
        (1, "orbit", "fluxes.csv", "0,2,2,0.000230564"),
    ];
    for (case, folder, file, digits) in stated {
        workspace
            .fieldsmith(&["run", paths[case].to_str().unwrap(), "--device", "cpu", "--out", folder])
            .succeeds();
        assert!(workspace.text(&format!("{folder}/{file}")).contains(digits), "{folder}");
    }
}
