//! Problems on which default settings could go wrong, each with an answer known in another way.

use std::f64::consts::PI;
use std::fs;

use crate::{BEAM, ROLLERS, Run, assert_close, assert_refused, assert_scaled};

const CLAMP: &str = "{ group = 'x_min', displacement = { x = 0, y = 0, z = 0 } }";

#[test]
fn neither_units_nor_the_size_of_a_small_load_change_the_answer() {
    let sag = |length: f64, stress: f64, weight: f64| {
        let assignments = [
            format!(
                "mesh={{ x = [0, {:?}], y = [0, {length:?}], z = [0, {length:?}], cells = [8, 2, 2] }}",
                4.0 * length
            ),
            format!("points.tip=[{:?}, 0, 0]", 4.0 * length),
            format!("materials.body.E={:?}", 1000.0 * stress),
            format!("loads=[{{ group = 'body', body_force = [0, 0, {:?}] }}]", -weight * stress / length),
        ];
        Run::new(BEAM, &assignments.each_ref().map(String::as_str)).motion("tip")[2] / length / weight
    };
    // Newton's tolerance.
    assert_close("small units", &[sag(1e-7, 1e-9, 2.5)], &[sag(1.0, 1.0, 2.5)], 1e-8);
    assert_close("large units", &[sag(1e6, 1e12, 2.5)], &[sag(1.0, 1.0, 2.5)], 1e-8);
    assert_close("tiny loads", &[sag(1.0, 1.0, 1e-20)], &[sag(1.0, 1.0, 1e-10)], 1e-8);
}

#[test]
fn no_load_gives_no_motion_and_unloading_returns_to_rest() {
    assert_eq!(Run::new(BEAM, &[]).motion("tip"), [0.0; 3]);
    let run = Run::new(BEAM, &["loads=[{ group = 'x_max', force = [0, 0, '-8 * t * (1 - t)'] }]"]);
    assert!(run.number("steps") >= 2.0, "the peak of the load was passed over");
    assert_scaled("at rest", &run.motion("tip"), &[0.0; 3], 1.0, 1e-8);
}

fn turned(angle: &str) -> String {
    let turn = format!(
        "y = 'y * cos({angle}) - z * sin({angle}) - y', z = 'y * sin({angle}) + z * cos({angle}) - z'"
    );
    format!("{{ group = 'x_max', displacement = {{ x = 0, {turn} }} }}")
}

#[test]
fn a_rigid_turn_converges_without_forces() {
    let run = Run::new(BEAM, &[&format!("constraints=[{}]", turned("pi * t")), "points.tip=[0, 1, 1]"]);
    assert_close("far end", &run.motion("tip"), &[0.0, -2.0, -2.0], 1e-8);
    assert_scaled("reaction", &run.force("x_max"), &[0.0; 3], 1000.0, 1e-8);
}

#[test]
fn a_whole_turn_twists_a_rod_although_its_end_returns_to_its_place() {
    let mesh = "mesh={ x = [0, 40], y = [-0.5, 0.5], z = [-0.5, 0.5], cells = [40, 2, 2] }";
    let constraints = format!("constraints=[{CLAMP}, {}]", turned("2 * pi * t"));
    let run = Run::new(BEAM, &[mesh, &constraints, "points.tip=[20, 0.5, 0.5]"]);
    // By symmetry the middle makes half the turn. The section narrows by about the square of the shear, 0.01.
    assert_close("middle", &run.motion("tip"), &[0.0, -1.0, -1.0], 0.01);
}

#[test]
fn a_column_buckles_at_eulers_load_and_follows_an_imperfection() {
    // Cubic hex8 cells with ν = 0 bend 1.5 times too stiffly: shear adds G/E (length/height)² = 1/2.
    let euler = 1.5 * PI * PI * 1000.0 / 12.0 / (4.0 * 40.0 * 40.0);
    let push = |across: f64| {
        let load = format!("loads=[{{ group = 'x_max', force = [{}, {across}, 0] }}]", -1.518 * euler);
        let mesh = "mesh={ x = [0, 40], y = [0, 1], z = [0, 3], cells = [40, 1, 1] }";
        Run::new(
            BEAM,
            &[
                mesh,
                "materials.body={ model = 'stvk', E = '1000 / 3', nu = 0 }",
                "points.tip=[40, 0.5, 1]",
                &load,
            ],
        )
    };
    let straight = push(0.0);
    assert!(straight.warnings().contains("becomes unstable"));
    assert_close("critical load", &[1.518 * straight.number("unstable_from")], &[1.0], 0.01);
    // Timoshenko's table of the elastica: at 1.518 times that load, the tip is at 0.349 and 0.792 of the length.
    let bent = push(0.002 * euler);
    assert_eq!(bent.warnings(), "");
    assert_close("tip", &bent.motion("tip"), &[40.0 * (0.349 - 1.0), 40.0 * 0.792, 0.0], 0.01);
}

#[test]
fn a_follower_pressure_gives_the_reaction_of_the_deformed_face() {
    let corners = "points={ a = [4, 0, 0], b = [4, 1, 0], c = [4, 1, 1], d = [4, 0, 1] }";
    let loads = "loads=[{ group = 'x_max', pressure = 1 }, { group = 'x_max', force = [0, 0, -4] }]";
    let run = Run::new(BEAM, &["mesh.cells=[8, 1, 1]", corners, loads]);
    // The vector area of a quadrilateral is half the cross product of its diagonals.
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|corner| run.motion(corner));
    let first = [c[0] - a[0], 1.0 + c[1] - a[1], 1.0 + c[2] - a[2]];
    let second = [d[0] - b[0], d[1] - b[1] - 1.0, 1.0 + d[2] - b[2]];
    let area = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| (first[i] * second[j] - first[j] * second[i]) / 2.0);
    assert!(area[2] < -0.2, "the face has turned");
    assert_close("reaction", &run.force("x_min"), &[area[0], area[1], area[2] + 4.0], 1e-7);
}

#[test]
fn a_typed_energy_with_a_bulk_modulus_is_the_built_in_rubber_even_at_tiny_strains() {
    for (force, limit) in [(1e-2, 1e-8), (1e-9, 1e-5)] {
        let load = format!("loads=[{{ group = 'x_max', force = [0, 0, {force:?}] }}]");
        let built_in = Run::new(BEAM, &["materials.body={ model = 'neo_hooke', mu = 2, K = 2000 }", &load]);
        let typed =
            "materials.body={ energy = 'g * e', K = 2000, parameters = { g = 'G / 2', e = 'I1bar - 3' } }";
        let typed = Run::new(BEAM, &["definitions.G=2", typed, &load]);
        // A typed J − 1 is rounded to 1e-16, which shows at a strain of 1e-9.
        assert_close("tip", &typed.motion("tip"), &built_in.motion("tip"), limit);
    }
}

/// A hexahedron of steel and, apart from it, a tetrahedron of gel.
const TWO_BODIES: &str = "*NODE
1,0,0,0\n2,1,0,0\n3,1,1,0\n4,0,1,0\n5,0,0,1\n6,1,0,1\n7,1,1,1\n8,0,1,1\n11,0,0,2\n12,1,0,2\n13,0,1,2\n14,0,0,3
*ELEMENT,TYPE=C3D8,ELSET=steel\n1,1,2,3,4,5,6,7,8\n*ELEMENT,TYPE=C3D4,ELSET=gel\n2,11,12,13,14\n";

#[test]
fn a_soft_body_converges_beside_one_with_far_larger_forces() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("two.inp"), TWO_BODIES).unwrap();
    let case = format!(
        "solver = 'solid'
        mesh = {:?}
        points = {{ steel = [1, 0, 0], gel = [1, 0, 2] }}
        materials = {{ steel = {{ model = 'stvk', E = 1e12, nu = 0 }}, gel = {{ model = 'stvk', E = 6, nu = 0 }} }}
        constraints = [{{ group = 'all', where = 'x == 0', displacement = {{ x = 0, y = 0, z = 0 }} }}]
        loads = [{{ group = 'steel', where = 'x == 1', traction = [0.1155e12, 0, 0] }},
                 {{ group = 'gel', where = 'x == 1', force = [3, 0, 0] }}]",
        folder.path().join("two.inp")
    );
    // The nominal stress is E s (s² − 1)/2, and the tetrahedron's node feels a sixth of it.
    let run = Run::new(&case, &[]);
    assert_close("both", &[run.motion("steel")[0], run.motion("gel")[0]], &[0.1, 1.0], 1e-7);
    assert_refused(&case, &["constraints[0].group=steel"], &["element 2", "2 bodies", "translation along x"]);
}

#[test]
fn tractions_and_body_forces_may_vary_in_space() {
    let loads = "loads=[{ group = 'x_max', traction = ['1e-9 * y * z', 0, 0] }, { group = 'all', body_force = [0, '1e-9 * x', 0] }]";
    let run = Run::new(BEAM, &[&format!("{ROLLERS}]"), loads]);
    assert_close("totals", &[run.force("x_min")[0], run.force("y_min")[1]], &[-0.25e-9, -8e-9], 1e-7);
}

#[test]
#[ignore = "compiles multigrid"]
fn multigrid_agrees_with_a_factorisation_in_slender_bending_and_in_rubber() {
    let slender =
        ["mesh.x=[0, 40]", "mesh.cells=[160, 4, 4]", "loads=[{ group = 'x_max', force = [0, 0, -0.5] }]"];
    let twist = format!("constraints=[{CLAMP}, {}]", turned("t"));
    let rubber = ["materials.body={ model = 'neo_hooke', mu = 1, K = 200 }", "mesh.cells=[24, 6, 6]", &twist];
    for case in [slender, rubber] {
        let [direct, multigrid] = ["method=direct", "method=multigrid"]
            .map(|method| Run::new(BEAM, &[&case[..], &[method]].concat()));
        println!("{} linear iterations", multigrid.number("linear_iterations"));
        // A hundred times the tolerance, for the condition of these systems.
        assert_close("motion", &multigrid.field("displacement"), &direct.field("displacement"), 1e-6);
    }
}

#[test]
fn rubber_in_tension_does_not_pass_through_its_planes_of_symmetry() {
    let cube = "mesh={ x = [0, 1], y = [0, 1], z = [0, 1], cells = [2, 2, 2] }";
    let pulled = format!("{ROLLERS}, {{ group = 'x_max', displacement.x = 5 }}]");
    let rubber = "materials.body={ model = 'neo_hooke', mu = 1, K = 1000 }";
    let motion = Run::new(BEAM, &[cube, &pulled, rubber, "points.tip=[1, 1, 1]", "loads=[]"]).motion("tip");
    // Sides are free of stress where K (J − 1) J^(5/3) = μ (6² − λ²) / 3, with J = 6 λ².
    let stretch = (0..50).fold(0.4_f64, |side, _| {
        ((1.0 + (36.0 - side * side) / 3000.0 / (6.0 * side * side).powf(5.0 / 3.0)) / 6.0).sqrt()
    });
    // Newton's tolerance.
    assert_close("sides", &motion[1..], &[stretch - 1.0; 2], 1e-8);
}

#[test]
#[ignore = "compiles a typed energy"]
fn a_typed_energy_may_take_a_root_of_what_vanishes_at_rest() {
    let sheared = "constraints=[{ group = 'all', displacement = { x = 'y / 2', y = 0, z = 0 } }]";
    let energy = "materials.body={ energy = '(I1bar - 3) / 2 + (I1bar - 3)^1.5', K = 100 }";
    // In simple shear by γ, Ī₁ − 3 = γ². The volume is 4, and the invariants' clearance is 1e-13.
    assert_close(
        "energy",
        &[Run::new(BEAM, &[sheared, energy, "loads=[]"]).number("energy")],
        &[4.0 * 0.25],
        1e-11,
    );
    assert!(
        Run::new(BEAM, &[energy, "loads=[{ group = 'x_max', force = [0.1, 0, 0] }]"]).motion("tip")[0] > 0.0
    );
}

/// Two unit bricks along x, with a face set as Abaqus/CAE writes it.
const PICKED_FACE: &str = "*NODE
1,0,0,0\n2,1,0,0\n3,2,0,0\n4,0,1,0\n5,1,1,0\n6,2,1,0\n7,0,0,1\n8,1,0,1\n9,2,0,1\n10,0,1,1\n11,1,1,1\n12,2,1,1
*ELEMENT,TYPE=C3D8,ELSET=body\n1,1,2,5,4,7,8,11,10\n2,2,3,6,5,8,9,12,11
*NSET,NSET=x_min\n1,4,7,10\n*NSET,NSET=end\n3,6,9,12\n*ELSET,ELSET=end\n2\n";

#[test]
fn a_face_that_is_listed_with_its_cells_takes_its_load_on_the_face() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bar.inp"), PICKED_FACE).unwrap();
    let (mesh, clamp) =
        (format!("mesh={:?}", folder.path().join("bar.inp")), format!("constraints=[{CLAMP}]"));
    for key in ["force", "traction"] {
        let load = format!("loads=[{{ group = 'end', {key} = [1e-6, 0, 0] }}]");
        let run = Run::new(BEAM, &[&mesh, &clamp, &load, "materials.body.nu=0", "points.tip=[2, 1, 1]"]);
        // F L / E A, but for a strain of 1e-9.
        assert_close(key, &run.motion("tip")[..1], &[2e-9], 1e-8);
    }
}
