//! The reference cases, whose pass marks come with their exact traces.

use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::assert_within;
use fieldsmith_study::{Context, worst};
use fieldsmith_wave::verify::{REFERENCES, ROUNDING_LIMIT, Reference, misfit, simulate};

use crate::{context, run, single, streamed};

fn reference(name: &str) -> Reference {
    REFERENCES.into_iter().find(|reference| reference.name == name).unwrap()
}

/// These two have enough steps for the default schedule to repay its compilation.
fn context_for(name: &str) -> Context<'static> {
    if ["green3d_voigt", "immersion_plane"].contains(&name) { streamed() } else { single() }
}

/// Second order cuts the misfit fourfold, and first order twofold; each is allowed an eighth less.
fn assert_converges(name: &str, order: i32) {
    let reference = reference(name);
    let [coarse, fine] =
        [2.0, 1.0].map(|coarseness| reference.misfits(coarseness, &context_for(name)).unwrap());
    println!("{name}: {fine:.4?} at h, {coarse:.4?} at 2h");
    let [coarse, fine] = [coarse, fine].map(worst);
    assert_within(&format!("{name} at 2h"), coarse, reference.coarse_limit());
    assert_within(&format!("{name} at h"), fine, reference.limit);
    assert!(coarse / fine >= 0.875 * 2_f64.powi(order), "the misfit falls only {}-fold", coarse / fine);
}

#[test]
fn a_line_force_converges_at_second_order() {
    assert_converges("green2d_elastic", 2);
}

#[test]
fn a_line_force_with_loss_converges_at_second_order() {
    assert_converges("green2d_voigt", 2);
}

#[test]
fn a_point_force_with_loss_converges_at_second_order_in_3d() {
    assert_converges("green3d_voigt", 2);
}

#[test]
fn rayleigh_waves_converge_at_second_order() {
    assert_converges("lamb_half_space", 2);
}

#[test]
fn back_wall_echoes_converge_at_second_order() {
    assert_converges("back_wall", 2);
}

#[test]
fn lamb_waves_converge_at_second_order() {
    assert_converges("plate_guided", 2);
}

#[test]
fn plane_waves_through_a_plate_converge_at_second_order() {
    assert_converges("immersion_plane", 2);
}

#[test]
fn waves_from_water_into_steel_converge_at_second_order() {
    assert_converges("water_steel", 2);
}

#[test]
fn scattering_by_a_staircased_hole_converges_at_first_order() {
    assert_converges("side_drilled_hole", 1);
}

const CHEAP: [&str; 3] = ["green2d_elastic", "lamb_half_space", "water_steel"];

fn assert_tolerance_is_met(name: &str) {
    // In 3-D a tighter tolerance costs too much.
    let (keys, tolerance): (&[&str], _) =
        if name == "green3d_voigt" { (&["grid.tolerance=0.15"], 0.15) } else { (&[], 0.05) };
    let misfit = worst(reference(name).misfits_with(keys, &context_for(name)).unwrap());
    assert_within(&format!("{name} at automatic spacing"), misfit, tolerance);
}

#[test]
fn automatic_spacing_meets_its_tolerance() {
    CHEAP.into_iter().for_each(assert_tolerance_is_met);
}

#[test]
#[ignore = "takes a quarter of a minute; .ci/run includes it"]
fn automatic_spacing_meets_its_tolerance_on_the_other_reference_cases() {
    // The forecast covers dispersion, and the hole's error is that of its staircase.
    let names = REFERENCES.iter().map(|reference| reference.name);
    names
        .filter(|name| !CHEAP.contains(name) && *name != "side_drilled_hole")
        .for_each(assert_tolerance_is_met);
}

#[test]
fn single_precision_agrees_with_double_at_any_amplitude() {
    let (case, spacing) = (reference("water_steel").case, "grid.spacing=1e-4");
    let double = simulate(case, &[spacing], &context(Precision::F64)).unwrap();
    for amplitude in [1e-25, 1.0, 1e25] {
        let single = run(case, &[spacing, &format!("signal.amplitude={amplitude:e}")]);
        let errors = single.columns.iter().zip(&double.columns).map(|(single, double)| {
            misfit(&single.values.iter().map(|value| value / amplitude).collect::<Vec<_>>(), &double.values)
        });
        assert_within("f32 against f64", worst(errors), ROUNDING_LIMIT);
    }
}
