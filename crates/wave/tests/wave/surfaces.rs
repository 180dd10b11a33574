//! What delay laws and images take a specimen to be, and the warnings where it is something else.

use fieldsmith_formats::Raster;
use fieldsmith_study::testing::{assert_has, assert_within};

use crate::imaging::{distance, imaging};
use crate::maps::save;
use crate::{assert_refused, new_folder, warnings};

const TANK: &str = r#"
    duration = "0.2 us"
    signal.frequency = "1.5 MHz"
    grid = { x = ["-9 mm", "9 mm"], z = ["-6 mm", "14 mm"], spacing = "0.2 mm" }
    geometry.background = "water"
    array = { position = [0, "-4 mm"], elements = 6, pitch = "1 mm" }
"#;
const BLOCK: &str = r#"
    duration = "9 us"
    signal.frequency = "2 MHz"
    grid = { x = ["-12 mm", "14 mm"], z = [0, "14 mm"], spacing = "0.2 mm" }
    boundaries = { z_min = "free", z_max = "free", sponge_thickness = "3 mm" }
    materials.rexolite = { density = 1050, vp = 2330 }
    geometry.background = "steel"
    array = { position = ["-3 mm", 0], elements = 6, pitch = "1 mm" }
"#;
const IMAGED: [&str; 3] = ["array.capture=full_matrix", "imaging={}", "duration=17 us"];
const PLATE: &str = "{ shape = 'box', z = [0, 12e-3], material = 'steel' }";
const WIRE: &str = "{ shape = 'circle', center = [0, -2e-3], radius = 0.15e-3, material = 'steel' }";

fn shapes(listed: &[&str]) -> String {
    format!("geometry.shapes=[{}]", listed.join(", "))
}

/// What `check` prints.
#[track_caller]
fn checked(text: &str, assignments: &[&str]) -> String {
    new_folder().check(text, assignments)
}

#[test]
fn laws_obey_snell_past_a_wire_and_at_any_tilt() {
    let acrylic = "{ shape = 'box', z = [0, inf], material = 'acrylic' }";
    for (listed, tilt, wave, steering, speed) in [
        (&[WIRE][..], 0.0, "longitudinal", 20.0, 1480.0),
        (&[WIRE, PLATE], 0.0, "longitudinal", 20.0, 5900.0),
        (&[acrylic], 44.0, "shear", 45.0, 1430.0),
        (&[acrylic], 46.0, "shear", 45.0, 1430.0),
        (&[acrylic], -60.0, "shear", -45.0, 1430.0),
    ] {
        let folder = new_folder();
        let keys = [format!("angle={tilt} deg"), format!("wave={wave}"), format!("steering={steering} deg")];
        let keys = keys.map(|key| format!("array.{key}"));
        let run = folder.run(TANK, &[&shapes(listed), "grid.z=[-8e-3, 14e-3]", &keys[0], &keys[1], &keys[2]]);
        let delays = Raster::open(&run.folder.join("delays.npy")).unwrap().read_plane(0).unwrap();
        // A row that is nearer to z than to x is numbered along z.
        let order = if tilt > 45.0 { -1.0 } else { 1.0 };
        let incidence = f64::to_radians(tilt) + (order * (delays[1] - delays[0]) * 1480.0 / 1e-3).asin();
        let snell = (f64::to_radians(steering).sin() * 1480.0 / speed).asin();
        // Only rounding differs.
        assert_within("incidence", (incidence - snell).abs(), 1e-9);
        assert!(!run.warnings().contains("tilted"), "{}", run.warnings());
    }
}

#[test]
fn water_that_varies_a_little_is_not_the_specimen() {
    let folder = tempfile::tempdir().unwrap();
    let map = |name: &str, water: f64, gradient: f64, steel: f64| {
        let value = |at: usize| if at / 18 < 6 { water + gradient * (at / 18) as f64 } else { steel };
        format!("{name} = {}", save(folder.path(), &format!("{name}.npy"), &[20, 18], value))
    };
    let maps =
        [map("vp", 1480.0, 0.2, 5900.0), map("vs", 0.0, 0.0, 3230.0), map("density", 1e3, 0.0, 7850.0)];
    let geometry =
        format!("geometry={{ map = {{ {}, spacing = 1e-3, origin = [-9e-3, -6e-3] }} }}", maps.join(", "));
    let laws = checked(TANK, &[&geometry, "array.steering=20 deg"]);
    assert_has(&laws, "longitudinal at 5900 m/s");
    assert_has(&laws, "refracted at z = 0");
    assert_has(&checked(TANK, &[&[&geometry[..]], &IMAGED[..]].concat()), "L at 5900 m/s; 4 mm of coupling");
}

#[test]
fn a_surface_that_is_not_flat_along_the_grid_draws_a_warning() {
    let tilted = "{ shape = 'polygon', material = 'steel', \
        vertices = [[-9e-3, -0.8e-3], [9e-3, 0.8e-3], [9e-3, 14e-3], [-9e-3, 14e-3]] }";
    let bar = "{ shape = 'circle', center = [0, 6e-3], radius = 6e-3, material = 'steel' }";
    for keys in [&IMAGED[..], &["array.steering=20 deg"]] {
        for (shape, is_uneven) in [(tilted, true), (bar, true), (PLATE, false)] {
            let found = warnings(TANK, &[&[&shapes(&[WIRE, shape])[..]], keys].concat());
            assert_eq!(found.contains("tilted or curved"), is_uneven, "{shape}: {found}");
            assert!(!found.contains("not uniform"), "{shape}: {found}");
        }
    }
    assert!(!warnings(TANK, &[&shapes(&[bar])]).contains("tilted or curved"));
}

#[test]
fn a_coating_does_not_pass_for_the_specimen() {
    let coating =
        |depth: f64| shapes(&[&format!("{{ shape = 'box', z = [0, {depth:e}], material = 'acrylic' }}")]);
    assert_has(
        &checked(BLOCK, &[&coating(0.4e-3), "array.steering=20 deg"]),
        "5900 m/s in steel, not refracted",
    );
    for depth in [0.4e-3, 2e-3] {
        let coating = coating(depth);
        let keys = [&[&coating[..]], &IMAGED[..]].concat();
        assert_has(&checked(BLOCK, &keys), "L at 5900 m/s");
        assert_has(&warnings(BLOCK, &keys), "not uniform");
    }
}

#[test]
fn views_that_skip_doubt_a_sloping_back_wall() {
    let keys = [&IMAGED[..], &["imaging.views=['LL-L']"]].concat();
    let slope = "{ shape = 'polygon', vertices = [[-12e-3, 14e-3], [14e-3, 11e-3], [14e-3, 14e-3]], material = 'vacuum' }";
    assert_has(&warnings(BLOCK, &[&keys[..], &[&shapes(&[slope])]].concat()), "not parallel");
    assert!(!warnings(BLOCK, &keys).contains("not parallel"));
}

#[test]
fn an_array_that_runs_or_looks_along_y_is_neither_imaged_nor_exported() {
    let solid = ["grid.y=[-4e-3, 4e-3]", "grid.spacing=0.5e-3", "array.element_length=2e-3", IMAGED[0]];
    for (side, position) in [("x_min", "[-12e-3, 0, 7e-3]"), ("y_min", "[0, -4e-3, 7e-3]")] {
        for key in ["imaging={}", "output.capture=['mfmc']"] {
            let (side, position) = (format!("boundaries.{side}=free"), format!("array.position={position}"));
            assert_refused(BLOCK, &[&solid[..], &[&side, &position, key]].concat(), "runs or looks along y");
        }
    }
}

#[test]
fn the_default_image_peaks_on_the_hole_in_water_and_on_a_wedge() {
    let hole = |x: f64, z: f64| {
        format!("{{ shape = 'circle', center = [{x:e}, {z:e}], radius = 0.6e-3, material = 'vacuum' }}")
    };
    let immersed = shapes(&[PLATE, &hole(2e-3, 7e-3)]);
    let immersed = [&immersed[..], "grid.x=[-5e-3, 5e-3]", "grid.spacing=0.125e-3", "duration=11 us"];
    let wedge = "array.wedge={ material = 'rexolite', refracted_angle = '45 deg' }";
    let angled = [&shapes(&[&hole(5e-3, 8e-3)])[..], wedge, "signal.frequency=1.5 MHz", "duration=13 us"];
    for (text, keys, nearest) in [(TANK, immersed, [2e-3, 6.4e-3]), (BLOCK, angled, [4.6e-3, 7.6e-3])] {
        let folder = new_folder();
        let run = folder.run(text, &[&IMAGED[..], &["grid.order=4"], &keys].concat());
        // Half of the shorter wavelength. The echoes of the surface and the back wall lie 5 mm away or more.
        assert_within("hole", distance(&imaging(&run)["peak"], nearest), 1.1e-3);
    }
    let thin = [&IMAGED[..], &["grid.z=[0, 5e-3]"]].concat();
    assert_has(&warnings(BLOCK, &thin), "cannot leave out");
}

#[test]
fn arrays_and_probes_bridge_the_mouth_of_a_crack_or_a_notch() {
    let crack = "{ shape = 'crack', vertices = [[-3e-3, 0], [-3e-3, 3e-3]] }";
    let notch = "{ shape = 'box', x = [-3.4e-3, -2.6e-3], z = [0, 3e-3], material = 'vacuum' }";
    let wedge = "array.wedge={ material = 'rexolite', refracted_angle = '45 deg' }";
    for flaw in [crack, notch] {
        let (flaw, steering) = (shapes(&[flaw]), "array.steering=45 deg");
        assert_has(&checked(BLOCK, &[&flaw, steering]), "longitudinal at 5900 m/s in steel");
        assert_has(
            &checked(BLOCK, &[&flaw, steering, wedge]),
            "shear at 3230 m/s in steel, refracted at z = 0",
        );
    }
    let void = "{ shape = 'box', z = [-inf, 0], material = 'vacuum' }";
    for wave in ["shear", "longitudinal"] {
        let probe = format!("probes=[{{ position = [-3e-3, 0], width = 4e-3, wave = '{wave}' }}]");
        let keys = [&shapes(&[void, notch])[..], "grid.z=[-2e-3, 14e-3]", "array.position=[8e-3, 0]", &probe];
        assert_has(&warnings(BLOCK, &keys), "part of the probe does not touch");
    }
}

#[test]
fn poor_contact_is_reported_in_any_shot_of_a_scan() {
    let keys = [
        "geometry.shapes=[{ shape = 'box', x = [9e-3, inf], material = 'vacuum' }]",
        "probes=[{ name = 'probe', position = [4e-3, 0], width = 4e-3 }]",
        "scan={ step = [1e-3, 0], shots = 5, moves = ['probe'] }",
    ];
    assert_has(&warnings(BLOCK, &keys), "in shot 4, only the 75 %");
}

#[test]
fn chosen_and_advised_spacings_are_fine_enough() {
    let narrow =
        ["grid={ x = [-7e-3, 1e-3], z = [0, 4e-3] }", "signal.frequency=0.2 MHz", "array.element_width=5e-5"];
    assert_has(&checked(BLOCK, &narrow), "cells of 50 µm");
    let hole = "{ shape = 'circle', center = [0, 7e-3], radius = 0.6e-3, material = 'vacuum' }";
    assert!(!warnings(BLOCK, &[&shapes(&[hole])]).contains("few cells"));
}
