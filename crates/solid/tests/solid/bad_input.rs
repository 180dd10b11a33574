//! What is refused before anything is computed.

use crate::{BEAM, new_folder};

#[track_caller]
fn assert_refused(cases: &[(&str, &[&str])]) {
    for (assignment, phrases) in cases {
        crate::assert_refused(BEAM, &[assignment], phrases);
    }
}

#[test]
fn impossible_materials_are_named() {
    assert_refused(&[
        ("materials.body.nu=0.5", &["materials.body.nu", "below 0.5"]),
        ("materials.body.E=0", &["materials.body.E", "positive"]),
        ("materials.body.E=210 GPa", &["mesh's own units"]),
        ("materials.body.E='1 + x'", &["cannot use x"]),
        ("materials.body.K=5", &["`K` has no meaning", "`E`, `nu`"]),
        ("materials.body.mean_dilatation=true", &["needs a material with a bulk modulus"]),
        ("materials.body={ E = 1 }", &["either `model` or `energy`"]),
        ("materials.body={ model = 'yeoh', C10 = 1 }", &["needs `K`"]),
        ("materials.body={ model = 'neo_hooke', mu = [1, 2], K = 9 }", &["not a list"]),
        ("materials.body={ model = 'mooney_rivlin', C10 = 1, C01 = -2, K = 9 }", &["2 (C10 + C01)"]),
        ("materials.body={ model = 'ogden', mu = [1, 2], alpha = [2], K = 9 }", &["as many exponents"]),
        ("materials.body={ model = 'ogden', mu = 1, alpha = 0, K = 9 }", &["no exponent may be zero"]),
        (
            "materials.body={ model = 'hgo', mu = 1, K = 9, k1 = 1, k2 = 1, fibres = [[0, 0, 0]] }",
            &["fibres[0]"],
        ),
        ("materials.body={ energy = 'I1 - 3', K = 9 }", &["stress at rest", "tension of 2"]),
        ("materials.body={ energy = 'I1bar - 3' }", &["change of volume", "`K`"]),
        ("materials.body={ energy = '3 - I1bar', K = 9 }", &["resist shear"]),
        ("materials.body={ energy = 'log(J - 2)' }", &["not a number at rest"]),
        ("materials.body={ energy = 'mu * I1bra', parameters.mu = 1 }", &["did you mean `I1bar`"]),
        ("materials.body={ energy = 'mu * J', parameters.mu = '1 +' }", &["materials.body.parameters.mu"]),
        ("materials={}", &["32 of the 32 cells have no material", "`body`"]),
        ("materials.all={ model = 'stvk', E = 1, nu = 0 }", &["has two materials"]),
        ("materials.x_max={ model = 'stvk', E = 1, nu = 0 }", &["has no cells"]),
    ]);
}

#[test]
fn bad_constraints_and_loads_are_named() {
    let conflict = "constraints=[{ group = 'x_min', displacement = { x = 0, y = 0, z = 0 } }, \
        { group = 'y_min', displacement.z = '1e-12 * t * (1 - t)' }]";
    assert_refused(&[
        ("constraints[0].group=xmin", &["no group `xmin`", "body, x_min, x_max", "did you mean `x_min`"]),
        ("constraints[0].displacement={}", &["at least one"]),
        ("constraints[0].displacement.x='1 / x'", &["not a finite number", "(0, 0, 0)"]),
        ("constraints[0].where='y > 2'", &["no node"]),
        ("constraints[0].where='y - 4'", &["must be a condition"]),
        ("constraints[0].where='y == 0'", &["free to move: rotation about z\n"]),
        ("constraints[0].where='y == z'", &["rotation about the direction (0, 0.7071068, 0.7071068)"]),
        ("constraints=[]", &["translation along x", "rotation about z"]),
        (conflict, &["conflict over the z displacement of node 1"]),
        ("loads=[{ group = 'x_max' }]", &["exactly one"]),
        ("loads=[{ group = 'x_max', pressure = 1, force = [0, 0, 1] }]", &["exactly one"]),
        ("loads=[{ group = 'body', pressure = 1 }]", &["acts on faces"]),
        ("loads=[{ group = 'x_max', body_force = [0, 0, 1] }]", &["acts on cells"]),
        ("loads=[{ group = 'x_max', force = ['y', 0, 0] }]", &["total force"]),
        ("loads=[{ group = 'x_max', pressure = 'sqrt(0.5 - t)' }]", &["not a finite number"]),
    ]);
}

#[test]
fn bad_settings_and_boxes_are_named() {
    assert_refused(&[
        ("steps=0", &["between 1 and 1000"]),
        ("tolerance=0", &["`tolerance` must lie between 1e-15 and 0.01"]),
        ("points.far=[5, 0, 0]", &["`far` lies outside the mesh"]),
        ("mesh.file=part.msh", &["either a file or a box"]),
        ("mesh=missing.msh", &["cannot read", "missing.msh"]),
        ("mesh.cells=[0, 1, 1]", &["at least one cell"]),
        ("mesh.cells=[100000, 100000, 100000]", &["too large for the memory"]),
    ]);
}

#[test]
fn inverted_tangled_and_hinged_meshes_are_refused() {
    let nodes = "*NODE\n1,0,0,0\n2,1,0,0\n3,0,1,0\n4,0,0,1\n5,1,1,1\n6,2,1,0\n\
        11,0.1,0,0\n12,0.5,0.5,0\n13,0,0.5,0\n14,0,0,0.5\n15,0.5,0,0.5\n16,0,0.5,0.5\n*ELEMENT,ELSET=body,TYPE=";
    let cases: [(&str, &[&str]); 3] = [
        ("C3D4\n7,1,3,2,4", &["inverted", "element 7"]),
        ("C3D10\n8,1,2,3,4,11,12,13,14,15,16", &["inverted", "element 8"]),
        (
            "C3D4\n1,1,2,3,4\n9,2,6,3,5",
            &["element 9", "free to move: rotation about the direction", "hinged"],
        ),
    ];
    for (cells, phrases) in cases {
        let folder = new_folder().with_file("part.inp", format!("{nodes}{cells}\n"));
        let held = "constraints=[{ group = 'body', where = 'x + y + z <= 1', displacement = { x = 0, y = 0, z = 0 } }]";
        phrases
            .iter()
            .for_each(|phrase| folder.assert_refused(BEAM, &["mesh=part.inp", held, "points={}"], phrase));
    }
}
