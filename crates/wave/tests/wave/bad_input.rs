//! Each fault is refused before anything is computed, with its place and its cause; each doubt is a warning.

use crate::refusal;

const VALID: &str = r#"
    duration = "6 us"
    signal.frequency = "1 MHz"
    grid = { x = ["-5 mm", "5 mm"], z = [0, "10 mm"], spacing = "0.05 mm" }
    materials.alloy = { density = 7850, vp = 5900, vs = 3230 }
    geometry.background = "alloy"
    geometry.shapes = [{ shape = "circle", center = [0, "5 mm"], radius = "1 mm", material = "vacuum" }]
    boundaries.z_min = "free"
    sources = [{ kind = "force", position = [0, "2 mm"], direction = [0, 1] }]
    probes = [{ name = "probe", position = [0, 0], width = "4 mm" }]
    receivers = [{ name = "deep", field = "vz", position = [0, "8 mm"] }]
"#;

/// Each entry is assignments split by `;`, the key that must be blamed, and words that must appear.
#[track_caller]
pub fn assert_refused(faults: &[(&str, &str, &str)]) {
    for (assignments, place, cause) in faults {
        let message = refusal(VALID, &assignments.split(';').collect::<Vec<_>>());
        assert!(message.contains(place) && message.contains(cause), "{assignments}: {message}");
    }
}

#[test]
fn bad_values_are_refused() {
    assert_refused(&[
        ("grid.spcing=1e-4", "grid.spcing", "did you mean `spacing`"),
        ("duration=5 mm", "duration", "this is a length"),
        ("duration=-1e-6", "duration", "negative"),
        ("signal.frequency=nan", "signal.frequency", "NaN"),
        ("signal.frequency=0", "signal.frequency", "zero"),
        ("signal.delay=-1e-6", "signal.delay", "negative"),
        ("sources[0].amplitude=inf", "sources[0].amplitude", "finite"),
        ("sources[0].amplitude=1e40", "sources[0].amplitude", "out of range"),
        ("grid.spacing=-1e-4", "grid.spacing", "negative"),
        ("grid.spacing=0.05", "grid.spacing", "wider than the grid"),
        ("grid.order=3", "grid.order", "must be 2 or 4"),
        ("grid.z=[0.01, 0]", "grid.z", "empty"),
        ("grid={ x = [0, 1] }", "grid", "extent along z"),
        ("boundaries.x_max=periodic", "boundaries.x_max", "only one end"),
        ("boundaries.absorber_cells=2", "boundaries.absorber_cells", "between 6"),
        ("output={ snapshots = 5, stride = 0 }", "output.stride", "at least 1"),
    ]);
}

#[test]
fn impossible_materials_and_shapes_are_refused() {
    assert_refused(&[
        ("materials.alloy.density=-1", "materials.alloy.density", "negative"),
        ("materials.alloy.vp=1e300", "materials.alloy.vp", "out of range"),
        ("materials.alloy.vs=-1", "materials.alloy.vs", "negative"),
        ("materials.alloy.vs=5200", "materials.alloy.vs", "below 5110 m/s"),
        ("materials.alloy.eta_mu=-1", "materials.alloy.eta_mu", "negative"),
        ("materials.alloy.eta_lambda=-1", "materials.alloy.eta_lambda", "bulk viscosity"),
        ("materials.vacuum={ density = 1, vp = 1 }", "materials.vacuum", "redefined"),
        ("geometry.background=aluminum", "geometry.background", "did you mean `aluminium`"),
        ("geometry.background=vacuum", "geometry", "nothing but vacuum"),
        ("geometry={}", "geometry", "needs a `background`"),
        ("geometry.shapes[0].radius=0", "geometry.shapes[0].radius", "zero"),
        ("geometry.shapes[0].shape=sphere", "geometry.shapes[0].shape", "for 3-D"),
        ("geometry.shapes[0].center=[0, 0, 0]", "geometry.shapes[0].center", "[x, z]"),
        (
            "geometry.shapes=[{ shape = 'polygon', vertices = [[0, 0]], material = 'air' }]",
            "vertices",
            "has 1",
        ),
    ]);
}

#[test]
fn misplaced_transducers_are_refused() {
    assert_refused(&[
        ("sources[0].position=[0, 5e-3]", "sources[0].position", "in vacuum"),
        ("receivers[0].position=[0, 5e-3]", "receivers[0].position", "in vacuum"),
        ("receivers[0].position=[0, 0.0101]", "receivers[0].position", "outside the grid"),
        ("receivers[0].width=0.02", "receivers[0]", "reaches outside"),
        ("receivers[0].field=vy", "receivers[0].field", "2-D"),
        ("receivers[0].name=probe", "receivers[0].name", "another column"),
        ("probes[0].position=[0, 1e-3]", "probes[0].position", "not on a free surface"),
        ("boundaries.z_min=absorbing", "probes[0].position", "not on a free surface"),
        ("probes[0].position=[4e-3, 0]", "probes[0]", "reaches outside"),
        ("probes=[{ position = [0, 0] }]", "probes[0]", "`width` is needed"),
        ("sources[0].direction=[0, 0]", "sources[0].direction", "no direction"),
        ("sources=[{ kind = 'force', position = [0, 0] }]", "sources[0]", "needs `direction`"),
        ("sources=[];probes=[]", "sources", "nothing sends"),
    ]);
}

#[test]
fn keys_that_would_have_no_effect_are_refused() {
    let reason = "does not apply";
    assert_refused(&[
        ("sources[0].kind=explosion", "sources[0].direction", reason),
        ("sources[0].width=1e-3", "sources[0].width", reason),
        ("probes[0].diameter=1e-3", "probes[0].diameter", reason),
        ("signal.cycles=3", "signal.cycles", reason),
        ("probes=[];sources[0].signal={ frequency = 1e6 }", "signal", reason),
        ("boundaries.y_min=free", "boundaries.y_min", reason),
        ("boundaries={ default = 'free', absorber_cells = 20 }", "boundaries.absorber_cells", reason),
        ("grid.tolerance=0.1", "grid.tolerance", reason),
        ("check_stability=false", "check_stability", reason),
        ("output.field=vx", "output.field", reason),
        ("output.slice={ normal = 'x', position = 0 }", "output.slice", reason),
    ]);
}

#[test]
fn runs_that_cannot_be_made_are_refused_with_the_numbers() {
    assert_refused(&[
        // h / (vp sqrt 2)
        ("time_step=6.1e-9", "time_step", "the limit on this grid is 5.99 ns"),
        // 10^14 cells of 33 bytes
        ("grid.spacing=1e-9", "grid.spacing", "3.3 PB"),
        ("grid.spacing=1e-300", "grid.spacing", "does not fit"),
        ("signal.frequency=1;boundaries.default=sponge", "does not fit", "cells of sponge at x_min"),
        ("grid={ x = [-1, 1], z = [0, 2] };materials.alloy.vs=3.23", "does not fit", "in alloy at 3.23 m/s"),
        ("duration=6", "duration", "at most 16777216 steps"),
        ("output.snapshots=1000000", "output.snapshots", "between 0 and 9999"),
    ]);
}

#[test]
fn doubtful_cases_draw_a_warning_and_sound_ones_none() {
    let warnings = |assignments: &[&str]| crate::warnings(VALID, assignments);
    assert_eq!(warnings(&[]), "");
    let in_air = ["geometry.shapes[0].material=air", "receivers[0].position=[0, 5e-3]"];
    assert!(!warnings(&in_air).contains("`vacuum`"));
    // Automatic spacing resolves a shape that is far smaller than the wavelength.
    assert_eq!(
        warnings(&["grid={ x = [-5e-3, 5e-3], z = [0, 0.01] }", "signal.frequency=5e4", "duration=6e-5"]),
        ""
    );
    let notch = "geometry.shapes=[{ shape = 'box', x = [1e-3, 2e-3], z = [0, 1e-3], material = 'vacuum' }]";
    for (assignments, expected) in [
        (&["grid.spacing=2.5e-4"][..], "too coarse for the signal"),
        (&["geometry.shapes[0].radius=1e-4"], "spans few cells"),
        (&["geometry.shapes[0].radius=2e-5"], "vanishes"),
        (&["geometry.shapes[0].center=[0, 5]"], "outside the grid"),
        (&["boundaries.z_max=free", "grid.z=[0, 0.01001]"], "10.01 mm becomes 10 mm"),
        (&[notch], "75 %"),
        (&["geometry.shapes[0].material=air"], "`vacuum` gives the same echoes"),
        (&["materials.alloy.density=7.85"], "7.85 g/cm^3"),
        (&["signal.delay=2e-7"], "jolt"),
        (&["duration=1e-6"], "ends before"),
        (&["probes=[]", "receivers=[]"], "nothing is recorded"),
    ] {
        let found = warnings(assignments);
        assert!(found.contains(expected), "{assignments:?}: {found}");
    }
}
