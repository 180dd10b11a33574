//! Scans and captures, whose shots run in batches.

use fieldsmith_study::Context;
use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::verify::misfit;
use fieldsmith_wave::{Survey, Traces};

use crate::{case, run, single, streamed};

/// With an absorber along z, which each copy of a batch needs for itself.
const BLOCK: &str = r#"
    duration = "4 us"
    grid = { x = ["-6 mm", "6 mm"], z = [0, "5 mm"], spacing = "0.2 mm" }
    signal.frequency = "2 MHz"
    boundaries = { z_min = "free" }
    geometry.background = "steel"
    geometry.shapes = [{ shape = "circle", center = ["1 mm", "3 mm"], radius = "0.7 mm", material = "vacuum" }]
    receivers = [{ field = "pressure", position = ["-1 mm", "4 mm"] }]
"#;
const CAPTURE: &str =
    r#"array={ position = [0, 0], elements = 5, pitch = "0.9 mm", capture = "full_matrix" }"#;

#[track_caller]
pub fn shoot(text: &str, assignments: &[&str], shots: &[usize], context: &Context) -> Vec<Traces> {
    let mut survey = Survey::new(&case(text, assignments), context).unwrap_or_else(|error| panic!("{error}"));
    let mut all = Vec::new();
    survey
        .run(shots, context, |_, traces| {
            all.extend(traces);
            Ok(())
        })
        .unwrap_or_else(|error| panic!("{error}"));
    all
}

#[test]
fn a_shot_has_the_same_bits_alone_or_in_any_batch() {
    let wedge = r#"probes=[{ position = ["-1 mm", 0], width = "2 mm", wedge.refracted_angle = "45 deg" }]"#;
    let scan = r#"scan={ step = ["0.33 mm", 0], shots = 5 }"#;
    let volume = [
        r#"grid.y=["-1 mm", "1 mm"]"#,
        "geometry.shapes=[]",
        "receivers=[]",
        "duration=1.5e-6",
        "grid.spacing=5e-4",
    ];
    let volume = [&volume[..], &[CAPTURE, "array.position=[0, 0, 0]", "array.element_length=1e-3"]].concat();
    for assignments in [
        &[CAPTURE][..],
        &[wedge, scan],
        &[CAPTURE, "boundaries.z_min=sponge", "array.position=[0, 1e-3]", "array.angle=0.3 rad"],
        &volume,
        &[wedge, scan, "grid.order=4"],
        &[
            CAPTURE,
            "boundaries={ z_min = 'periodic', z_max = 'periodic' }",
            "array.position=[0, 1e-3]",
            "array.angle=0",
        ],
    ] {
        let with =
            |most: &str, shots: &[usize]| shoot(BLOCK, &[assignments, &[most]].concat(), shots, &single());
        let alone = with("shots_per_batch=1", &[0, 1, 2, 3, 4]);
        assert!(alone[0] != alone[1]);
        assert!(with("shots_per_batch=5", &[0, 1, 2, 3, 4]) == alone, "{assignments:?}");
        assert!(with("shots_per_batch=2", &[4, 1, 3]) == [4, 1, 3].map(|shot| alone[shot].clone()));
    }
}

#[test]
#[ignore = "compiles the streamed schedule"]
fn batches_have_those_bits_under_the_default_schedule_too() {
    let shots = [0, 1, 2, 3, 4];
    let batched = shoot(BLOCK, &[CAPTURE, "shots_per_batch=3"], &shots, &streamed());
    assert!(batched == shoot(BLOCK, &[CAPTURE, "shots_per_batch=1"], &shots, &single()));
}

#[test]
fn a_capture_is_what_probes_in_its_elements_places_record() {
    let capture = shoot(BLOCK, &[CAPTURE], &[0, 1, 2, 3, 4], &single());
    let probes = r#"probes=[{ position = ["-0.9 mm", 0], width = "0.9 mm" }, { position = ["1.8 mm", 0], width = "0.9 mm", amplitude = 0 }]"#;
    let probes = run(BLOCK, &[probes]);
    // The device weighs a batch in f32, and the host a lone shot in f64.
    for (own, column) in probes.columns.iter().zip([1, 4, 5]) {
        assert_within(&own.name, misfit(&capture[1].columns[column].values, &own.values), 1e-5);
    }
    let [there, back] = [[0, 3], [3, 0]].map(|[shot, element]| &capture[shot].columns[element].values);
    assert_within("reciprocity", misfit(there, back), 1e-5);
}

#[test]
fn a_scan_is_its_case_run_again_with_the_probe_moved() {
    for mounting in ["", r#", wedge.refracted_angle = "45 deg""#] {
        let probe = |x: f64| format!(r#"probes=[{{ position = [{x}e-3, 0], width = "2 mm"{mounting} }}]"#);
        let scan = r#"scan={ step = ["0.35 mm", 0], shots = 4, moves = ["probe1"] }"#;
        let scanned = shoot(BLOCK, &[&probe(-2.0), scan], &[0, 3], &single());
        for (own, moved) in scanned[1].columns.iter().zip(run(BLOCK, &[&probe(-0.95)]).columns) {
            // As above.
            assert_within(&own.name, misfit(&own.values, &moved.values), 1e-5);
        }
    }
}
