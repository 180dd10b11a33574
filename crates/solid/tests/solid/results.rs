//! What a run leaves in its folder.

use std::fs;

use fieldsmith_device::{Device, DeviceChoice, DeviceOptions};

use crate::{BEAM, ROLLERS, Run, assert_close};

const SAG: &str = "loads=[{ group = 'body', body_force = [0, 0, -2.5] }]";

#[test]
fn a_stretched_bar_has_its_exact_stress_volume_and_energy_in_every_file() {
    let pull = format!("{ROLLERS}, {{ group = 'x_max', displacement.x = 2, name = 'a.b' }}]");
    let run = Run::new(BEAM, &[&pull, "steps=4", "points.tip=[1.3, 0.4, 0.7]"]);
    // At a stretch of 1.5, the force is 937.5 and the section shrinks to 0.625.
    let (stress, lateral) = ([937.5 / 0.625, 0.0, 0.0, 0.0, 0.0, 0.0], 0.625_f64.sqrt() - 1.0);
    assert_close("stress", &run.field("stress"), &stress.repeat(81), 1e-7);
    assert_close("in cells", &run.field("cell_stress"), &stress.repeat(32), 1e-7);
    assert_close("von Mises", &run.field("von_mises"), &[stress[0]; 81], 1e-7);
    assert_close("J", &run.field("J"), &[1.5 * 0.625; 81], 1e-7);
    assert_close("energy", &[run.number("energy")], &[4.0 * 500.0 * 0.625 * 0.625], 1e-7);
    assert_close("inner point", &run.motion("tip"), &[0.65, 0.4 * lateral, 0.7 * lateral], 1e-7);
    let arm = 937.5 * (1.0 + lateral) / 2.0;
    assert_close("moment", &run.moment("a.b"), &[0.0, arm, -arm], 1e-7);

    assert_close(
        "history",
        &run.column("history.csv", "a.b.fx"),
        &[1.0, 1.125, 1.25, 1.375, 1.5].map(|s| 500.0 * s * (s * s - 1.0)),
        1e-7,
    );
    assert!(run.text("steps.pvd").contains(r#"timestep="0.75" file="steps/0003.vtu""#));
    assert_eq!(run.text("report.html").matches("data:image/png").count(), 5);
}

#[test]
fn results_have_the_same_bits_on_more_threads_and_from_the_filled_case() {
    let first = Run::new(BEAM, &[SAG, "mesh.cells=[24, 6, 6]"]);
    let threads = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(3) }).unwrap();
    let second = Run::on(&threads, &first.text("case.toml"), &[]);
    assert_eq!(first.results(), second.results());
    assert!(first.bytes("steps/0001.vtu") == second.bytes("steps/0001.vtu"));
}

#[test]
fn a_failed_run_keeps_the_steps_that_converged() {
    let load = "loads=[{ group = 'x_max', traction = [-250, 0, 0] }]";
    let run = Run::attempt(
        BEAM,
        &[&format!("{ROLLERS}]"), "mesh.cells=[1, 1, 1]", "mesh.x=[0, 0.5]", "points={}", load],
    );
    run.assert_fails(&["cannot be carried beyond t = 0.7", "element 1"]);
    assert_eq!(run.summary["status"], "failed");
    // St. Venant-Kirchhoff carries at most E/√27, which is found to within two of the shortest steps.
    assert_close("limit", &[250.0 * run.number("load_factor")], &[1000.0 / 27f64.sqrt()], 5e-5);
    assert!(run.field("J").iter().all(|&volume| volume > 0.5));
    run.assert_wrote(&["steps.pvd", "history.csv", "deformed.png"]);
}

/// Side by side along y, and sharing nodes: two hexahedra, and a tetrahedron on the second.
const THREE_CELLS: &str = "*NODE
1,0,0,0\n2,1,0,0\n3,1,1,0\n4,0,1,0\n5,0,0,1\n6,1,0,1\n7,1,1,1\n8,0,1,1\n9,1,2,0\n10,0,2,0\n11,1,2,1\n12,0,2,1\n13,0,3,0
*ELEMENT,TYPE=C3D8,ELSET=soft\n1,1,2,3,4,5,6,7,8\n*ELEMENT,TYPE=C3D8,ELSET=hard\n2,4,3,9,10,8,7,11,12
*ELEMENT,TYPE=C3D4,ELSET=hard\n3,10,9,13,12\n";

#[test]
#[ignore = "compiles kernels for several materials and shapes"]
fn stress_is_not_averaged_across_materials_in_a_mixed_mesh() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("three.inp"), THREE_CELLS).unwrap();
    let case = [
        &format!("mesh={:?}", folder.path().join("three.inp")),
        "materials={ soft = { model = 'stvk', E = 1, nu = 0 }, hard = { model = 'stvk', E = 10, nu = 0 } }",
        "constraints=[{ group = 'all', displacement = { x = 'x', y = 0, z = 0 } }]",
        "points={}",
    ];
    // At a stretch of 2, the true stress is 3 E and the energy density 9 E / 8.
    let run = Run::new(BEAM, &case);
    let expected: Vec<f64> =
        run.field("Points").chunks(3).map(|at| if at[1] < 0.5 { 3.0 } else { 30.0 }).collect();
    assert_close("von Mises", &run.field("von_mises"), &expected, 1e-13);
    assert_close("energy", &[run.number("energy")], &[1.125 * (1.0 + 10.0 * 7.0 / 6.0)], 1e-13);
}

#[test]
#[ignore = "compiles for every device"]
fn every_device_finds_the_same_equilibrium() {
    let ogden = "materials.body={ model = 'ogden', mu = [300, 50], alpha = [2.5, -2], K = 1e5 }";
    for case in [[SAG, ogden], [SAG, "mesh.element=tet10"]] {
        let expected = Run::new(BEAM, &case).field("stress");
        for device in fieldsmith_device::testing::devices() {
            // Devices differ in their transcendental functions, and so within Newton's tolerance.
            assert_close(
                &device.info().name,
                &Run::on(&device, BEAM, &case).field("stress"),
                &expected,
                1e-8,
            );
        }
    }
}
