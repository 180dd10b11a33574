//! Whole solves with default settings, against closed forms, published values, CalculiX and FElupe. Every limit is
//! the one that the reference answers state.

use std::fs;
use std::path::Path;

use fieldsmith_solid::Solid;
use fieldsmith_study::testing::{assert_verified, double, numbers};
use serde_json::Value;

use crate::{Run, assert_close, assert_refused, assert_scaled, largest, read_json, references};

const PATCHES: [&str; 6] = ["hex8.msh", "tet10.msh", "tet4.msh", "hex20.msh", "hex20.inp", "hex27.msh"];
const ROLLERS: &str = "constraints=[{ group = 'x0', displacement.x = 0 }, { group = 'y0', displacement.y = 0 }, \
    { group = 'z0', displacement.z = 0 }";
const PLANE_STRAIN: &str = "constraints=[{ group = 'clamp', displacement = { x = 0, y = 0, z = 0 } }, { group = 'sides', displacement.z = 0 }]";

fn inline(value: &Value) -> String {
    let Value::Object(table) = value else { return value.to_string() };
    let entries: Vec<_> = table.iter().map(|(key, value)| format!("{key} = {}", inline(value))).collect();
    format!("{{ {} }}", entries.join(", "))
}

fn case(mesh: &Path, materials: &Value, points: &Value) -> String {
    format!(
        "solver = 'solid'\nmesh = {mesh:?}\nmaterials = {}\npoints = {}",
        inline(materials),
        inline(points)
    )
}

fn patch(folder: &Path, name: &str, material: &Value) -> String {
    format!(
        "solver = 'solid'\nmesh = {:?}\nmaterials.body = {}",
        folder.join(format!("patch_{name}")),
        inline(material)
    )
}

fn assert_homogeneous(what: &str, run: &Run, stretches: [f64; 3]) {
    let expected: Vec<f64> =
        run.field("Points").iter().zip(stretches.iter().cycle()).map(|(x, s)| (s - 1.0) * x).collect();
    assert_close(what, &run.field("displacement"), &expected, 1e-8);
}

fn check_patches(patches: &[&str], models: &[&str]) {
    let Some(folder) = references() else { return };
    let materials = read_json(folder.join("materials.json"))["materials"].take();
    for (name, &model) in patches.iter().flat_map(|name| models.iter().map(move |model| (name, model))) {
        let text = patch(&folder, name, &materials[model]["parameters"]);
        for test in materials[model]["uniaxial"].as_array().unwrap() {
            let [stretch, lateral, force] =
                ["stretch", "lateral_stretch", "force"].map(|key| numbers(&test[key])[0]);
            let run = Run::new(
                &text,
                &[&format!("{ROLLERS}, {{ group = 'x1', displacement.x = {} }}]", stretch - 1.0)],
            );
            assert_homogeneous(&format!("{name} {model} {stretch}"), &run, [stretch, lateral, lateral]);
            assert_close("  reaction", &run.force("x1"), &[force, 0.0, 0.0], 1e-8);
        }
        if model == "neo_hooke" {
            let loads =
                ["x1", "y1", "z1"].map(|side| format!("{{ group = '{side}', pressure = 5 }}")).join(", ");
            let run = Run::new(&text, &[&format!("{ROLLERS}]"), &format!("loads=[{loads}]")]);
            assert_homogeneous(&format!("{name} pressure"), &run, [0.965_489_384_606; 3]);
            assert_close("  reaction", &run.force("x0"), &[4.660_848_758_931, 0.0, 0.0], 1e-8);
        }
    }
}

#[test]
fn irregular_hex8_cells_deform_homogeneously() {
    check_patches(&PATCHES[..1], &["stvk", "neo_hooke"]);
}

#[test]
#[ignore = "compiles some fifty kernels"]
fn every_element_and_material_deforms_homogeneously() {
    check_patches(&PATCHES, &["stvk", "neo_hooke"]);
    check_patches(&PATCHES[..1], &["neo_hooke_log", "mooney_rivlin", "yeoh", "ogden"]);
}

fn check_overloads(patches: &[&str]) {
    let Some(folder) = references() else { return };
    for name in patches {
        let text = patch(&folder, name, &serde_json::json!({ "model": "stvk", "E": 1000, "nu": 0.3 }));
        let run = Run::attempt(
            &text,
            &[&format!("{ROLLERS}]"), "loads=[{ group = 'x1', traction = [-250, 0, 0] }]"],
        );
        run.assert_fails(&["cannot be carried beyond t = 0."]);
        let carried = 250.0 * run.number("load_factor");
        println!(
            "{name} carries {carried} in {} iterations; {}",
            run.number("newton_iterations"),
            run.warnings()
        );
        assert!((150.0..192.451).contains(&carried) && run.number("min_j") > 0.0, "{carried}");

        let loose = [
            "constraints=[{ group = 'x0', displacement.x = 0 }]",
            "loads=[{ group = 'x1', traction = [1, 1, 0] }]",
        ];
        assert_refused(&text, &loose, &["translation along y, translation along z, rotation about x\n"]);
    }
}

#[test]
fn too_much_load_and_too_few_supports_fail() {
    check_overloads(&PATCHES[..1]);
}

#[test]
#[ignore = "compiles the large elements"]
fn too_much_load_fails_on_every_element() {
    check_overloads(&PATCHES[1..]);
}

/// Displacements within `limit` of the largest one, and reactions and moments within 1e-4.
fn assert_like_calculix(what: &str, run: &Run, expected: &Value, limit: f64) {
    let entries = |key: &str| expected[key].as_object().into_iter().flatten();
    for (point, motion) in entries("displacement") {
        let scale = numbers(&expected["max_displacement"])[0];
        assert_scaled(&format!("{what} {point}"), &run.motion(point), &numbers(motion), scale, limit);
    }
    let scale = largest(&entries("reaction").flat_map(|(_, force)| numbers(force)).collect::<Vec<_>>());
    for (group, force) in entries("reaction") {
        assert_scaled(&format!("{what} force on {group}"), &run.force(group), &numbers(force), scale, 1e-4);
    }
    for (group, moment) in entries("reaction_moment_about_origin") {
        assert_close(&format!("{what} moment on {group}"), &run.moment(group), &numbers(moment), 1e-4);
    }
    assert_eq!(run.warnings().contains("may lock"), what == "locked", "{}", run.warnings());
    assert!(!run.warnings().contains("unstable"), "{}", run.warnings());
}

#[test]
#[ignore = "compiles hex20"]
fn the_bar_of_turek_and_hron_sags_as_published() {
    let Some(folder) = references() else { return };
    let reference = read_json(folder.join("turek_hron.json"));
    for name in ["CSM1", "CSM2"] {
        let text = case(&folder.join("turek_hron.msh"), &reference[name]["materials"], &reference["points"]);
        let run = Run::new(&text, &[PLANE_STRAIN, "loads=[{ group = 'body', body_force = [0, -2000, 0] }]"]);
        assert_like_calculix(name, &run, &reference[name], 1e-5);
        for (found, published) in run.motion("A").into_iter().zip(numbers(&reference[name]["published_A"])) {
            assert_close("published", &[found], &[published], 1e-3);
        }
    }
}

#[test]
#[ignore = "compiles hex20"]
fn a_slender_cantilever_bends_like_the_elastica() {
    let Some(folder) = references() else { return };
    let reference = read_json(folder.join("cantilever.json"));
    let text = case(&folder.join("cantilever.msh"), &reference["materials"], &reference["points"]);
    for load in [1, 2, 5, 10] {
        let (name, clamp) = (
            format!("P={load}"),
            "constraints=[{ group = 'clamp', displacement = { x = 0, y = 0, z = 0 } }]",
        );
        let run =
            Run::new(&text, &[clamp, &format!("loads=[{{ group = 'end', traction = [0, -{load}, 0] }}]")]);
        assert_like_calculix(&name, &run, &reference[&name], 1e-5);
        assert_close("elastica", &run.motion("tip")[..2], &numbers(&reference[&name]["elastica_tip"]), 5e-4);
    }
}

fn cook(folder: &Path, kind: &str, element: &str, force: f64, more: &[&str]) -> (Run, Value) {
    let reference = read_json(folder.join("cook.json"))[kind].take();
    let text =
        case(&folder.join(format!("cook_{element}.msh")), &reference["materials"], &reference["points"]);
    let load = format!("loads=[{{ group = 'end', force = [0, {force:?}, 0] }}]");
    (Run::new(&text, &[&[PLANE_STRAIN, &load], more].concat()), reference)
}

#[test]
fn cooks_membrane_of_rubber_does_not_lock() {
    let Some(folder) = references() else { return };
    let (run, reference) = cook(&folder, "rubber", "hex8", 100.0, &[]);
    assert_close("corner", &run.motion("corner"), &numbers(&reference["hex8_mean"]["corner"]), 1e-5);
    assert_eq!(run.warnings(), "");
}

#[test]
#[ignore = "compiles hex20 and plain hex8"]
fn cooks_membrane_is_right_under_a_tiny_load_and_locks_without_the_cure() {
    let Some(folder) = references() else { return };
    let (run, _) = cook(&folder, "linear", "hex20", 1e-6, &[]);
    assert_close("linear", &run.motion("middle")[1..2], &[23.9187e-6], 1e-5);
    let (run, reference) = cook(&folder, "rubber", "hex8", 100.0, &["materials.body.mean_dilatation=false"]);
    assert_like_calculix("locked", &run, &reference["plain_hex8_locked"], 1e-5);
}

fn bracket(folder: &Path, mesh: &str, load: &str, method: &str) -> Run {
    let reference = read_json(folder.join("bracket.json"));
    let fixed = ["bolts", "bolt_a", "bolt_b"]
        .map(|name| format!("{{ group = '{name}', displacement = {{ x = 0, y = 0, z = 0 }} }}"));
    let loads = match load {
        "dead" => {
            "loads=[{ group = 'end', traction = [0, 0.4, -1] }, { group = 'all', body_force = [0, 0, -0.002] }]"
        }
        _ => "loads=[{ group = 'pad', pressure = 0.5 }]",
    };
    let text = case(&folder.join(mesh), &reference["materials"], &reference["points"]);
    let run = Run::new(
        &text,
        &[&format!("constraints=[{}]", fixed.join(", ")), loads, &format!("method={method}")],
    );
    assert_like_calculix(load, &run, &reference[load], 1e-5);
    run
}

#[test]
#[ignore = "eight solves of 12642 unknowns"]
fn the_bracket_matches_calculix_in_every_format_and_by_every_method() {
    let Some(folder) = references() else { return };
    let first = bracket(&folder, "bracket_v41.msh", "dead", "auto");
    for mesh in ["bracket_v41_binary.msh", "bracket_v22.msh", "bracket.inp"] {
        assert_close(
            mesh,
            &bracket(&folder, mesh, "dead", "auto").motion("tip_a"),
            &first.motion("tip_a"),
            1e-9,
        );
    }
    for (load, method) in [("follower", "auto"), ("dead", "multigrid"), ("follower", "multigrid")] {
        bracket(&folder, "bracket_v41.msh", load, method);
    }
}

#[test]
#[ignore = "compiles hex20"]
fn the_case_with_a_typed_energy_runs_as_written() {
    let Some(folder) = references() else { return };
    let text = fs::read_to_string(folder.join("../../cases/solid_own_material.toml")).unwrap();
    let run = Run::new(&text, &[&format!("mesh={:?}", folder.join("patch_hex20.inp"))]);
    assert_close("reaction", &run.force("x1"), &[937.5, 0.0, 0.0], 1e-8);
}

#[test]
#[ignore = "compiles every element"]
fn the_checks_of_verify_pass() {
    assert_verified(&Solid, &double());
}
