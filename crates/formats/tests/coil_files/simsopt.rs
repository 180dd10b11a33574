use std::f64::consts::TAU;

use fieldsmith_formats::coils::{Shape, read_simsopt};

use super::{assert_near, assert_refused, read};

pub const GRAPH: &str = r#"{"graph": {"$type": "ref", "value": "Field"}, "simsopt_objs": {
"Field": {"@class": "BiotSavart", "coils": [{"$type": "ref", "value": "A"}, {"$type": "ref", "value": "B"}]},
"A": {"@class": "Coil", "curve": {"$type": "ref", "value": "Ring"}, "current": {"$type": "ref", "value": "NaN\"I"}},
"B": {"@class": "Coil", "curve": {"$type": "ref", "value": "Image"}, "current": {"$type": "ref", "value": "Minus"}},
"Ring": {"@class": "CurveXYZFourier", "order": 1, "quadpoints": {"data": [0, 0.25, 0.5, 0.75]},
  "dofs": {"$type": "ref", "value": "7"}},
"7": {"@class": "DOFs", "x": {"data": [2, 0, 0.5, 0.3, 0, 0, 0, 0.4, 0]}, "bounds": [-Infinity, Infinity, NaN]},
"Image": {"@class": "RotatedCurve", "curve": {"$type": "ref", "value": "Ring"}, "phi": 1.5707963267948966, "flip": true},
"NaN\"I": {"@class": "Current", "current": 100.0},
"Minus": {"@class": "ScaledCurrent", "current_to_scale": {"$type": "ref", "value": "NaN\"I"}, "scale": -1}
}}
"#;

/// `Minus` becomes the last of a chain of sums, each of which doubles the one before.
pub fn doubling(count: usize, current: &str) -> String {
    let sum = |index: usize| {
        let term = format!(r#"{{"$type": "ref", "value": "S{}"}}"#, index - 1);
        format!(r#""S{index}": {{"@class": "CurrentSum", "current_a": {term}, "current_b": {term}}},"#)
    };
    let sums: String = (1..=count).map(sum).collect();
    GRAPH.replace(r#""value": "Minus""#, &format!(r#""value": "S{count}""#)).replace(
        r#""Minus":"#,
        &format!(r#"{sums} "S0": {{"@class": "Current", "current": {current}}}, "Minus":"#),
    )
}

#[test]
fn a_flipped_coil_is_turned_then_mirrored_and_shares_its_current() {
    let set = read(read_simsopt, GRAPH).unwrap();
    assert_eq!(set.groups, ["NaN\"I"]);
    assert_eq!([set.coils[0].current, set.coils[1].current], [100.0; 2]);
    let [Shape::Fourier(ring), Shape::Fourier(image)] = [&set.coils[0].shape, &set.coils[1].shape] else {
        panic!("the curves are smooth");
    };
    assert_eq!(ring.nodes.as_deref(), Some(&[0.0, TAU / 4.0, TAU / 2.0, 0.75 * TAU][..]));
    assert_near(ring.at(TAU / 4.0).0, [2.0, 0.3, 0.4], 1e-15);
    assert_near(image.at(-TAU / 4.0).0, [-0.3, -2.0, -0.4], 1e-15);
}

#[test]
fn sums_that_share_terms_are_evaluated_once() {
    let set = read(read_simsopt, doubling(100, "1e-30")).unwrap();
    assert_eq!((set.coils[1].current, set.groups[1].as_str()), (-1e-30 * 2f64.powi(100), "S100"));
    assert_refused(read(read_simsopt, doubling(100, "1")), "its current is past the limit");
    assert_refused(read(read_simsopt, doubling(300, "0")), "nested past the limit");
}

#[test]
fn a_malformed_graph_names_the_object_or_the_line() {
    for (from, to, expected) in [
        (r#""Ring"}, "phi""#, r#""Image"}, "phi""#, "`Image`: its references lead back to itself"),
        (r#""NaN\"I"}, "scale""#, r#""Minus"}, "scale""#, "`Minus`: its references lead back to itself"),
        ("CurveXYZFourier", "CurvePlanarFourier", "`Ring`: the class `CurvePlanarFourier` is not supported"),
        ("BiotSavart", "SurfaceRZFourier", "the class `SurfaceRZFourier`"),
        (r#""7": "#, r#""8": "#, "object `7` is missing"),
        ("0.4", "Infinity", "`x` is not a list of finite numbers"),
        ("100.0", "NaN", "`current` is not a finite number"),
        (r#""order": 1"#, r#""order": 1e9"#, "9 coefficients do not fit order"),
        ("true", "yes", "at line 8"),
        ("\n}}\n", "", "cut short: EOF while parsing an object at line 10"),
    ] {
        assert_refused(read(read_simsopt, GRAPH.replace(from, to)), expected);
    }
    assert_refused(read(read_simsopt, "[".repeat(100_000)), "recursion limit");
}
