//! Absorbing sides against runs whose sides are too far away to echo, and over long times.

use fieldsmith_study::testing::assert_within;
use fieldsmith_study::{Context, worst};
use fieldsmith_wave::verify::{ECHO_LIMIT, echo_of_absorbers, load, misfit};

use crate::{peak, run, single, streamed};

fn assert_cpml_is_quiet(cells: f64, context: &Context) {
    let echo = echo_of_absorbers("absorbing", cells, context).unwrap();
    assert_within(&format!("CPML, {cells} cells to a wavelength"), echo, ECHO_LIMIT);
}

#[test]
fn a_cpml_returns_under_a_thousandth() {
    [20.0, 40.0, 100.0].into_iter().for_each(|cells| assert_cpml_is_quiet(cells, &single()));
}

#[test]
#[ignore = "takes a quarter of a minute; .ci/run includes it"]
fn a_cpml_returns_under_a_thousandth_on_a_very_fine_grid() {
    assert_cpml_is_quiet(400.0, &streamed());
}

#[test]
fn a_sponge_returns_under_a_hundredth() {
    // Its gradient reflects the long waves in a Ricker pulse, whatever the grid.
    assert_within("sponge", echo_of_absorbers("sponge", 40.0, &single()).unwrap(), 1e-2);
}

fn assert_grazing_waves_leave(spacing: &str) {
    // The receivers lie on the side, where waves arrive at up to 86° from its normal.
    const STRIP: &str = r#"
        duration = "11 us"
        signal.frequency = "1 MHz"
        grid = { x = ["-1 mm", "24 mm"], z = [0, "3 mm"] }
        geometry.background = "steel"
        sources = [{ kind = "force", position = [0, "1.5 mm"], direction = [1, 1] }]
        receivers = [
          { field = "vx", position = ["6 mm", 0] },
          { field = "vz", position = ["6 mm", 0] },
          { field = "vx", position = ["24 mm", 0] },
          { field = "vz", position = ["24 mm", 0] },
        ]
    "#;
    let far = run(STRIP, &[spacing, "grid.x=[-0.02, 0.044]", "grid.z=[-0.03, 0.033]"]);
    let near = run(STRIP, &[spacing]);
    let errors = near.columns.iter().zip(&far.columns).map(|(near, far)| misfit(&near.values, &far.values));
    assert_within(&format!("grazing, {spacing}"), worst(errors), ECHO_LIMIT);
}

#[test]
fn a_cpml_absorbs_grazing_waves() {
    assert_grazing_waves_leave("grid.spacing=2e-4");
}

#[test]
#[ignore = "takes ten seconds; .ci/run includes it"]
fn a_cpml_absorbs_grazing_waves_on_a_fine_grid() {
    assert_grazing_waves_leave("grid.spacing=5e-5");
}

/// Noise excites every mode, so any that grows has nowhere to hide.
fn assert_stays_quiet(what: &str, assignments: &[&str]) {
    const SPECIMEN: &str = r#"
        duration = "1 ms"
        signal.frequency = "2 MHz"
        time_step = "10 ns"
        grid = { x = [0, "4 mm"], z = [0, "2 mm"], spacing = "0.1 mm" }
        geometry.background = "aluminium"
        sources = [{ kind = "force", position = ["1 mm", 0], direction = [0, 1] }]
        receivers = [{ field = "vx", position = [0, "0.13 mm"] }, { field = "vz", position = ["4 mm", "0.13 mm"] }]
    "#;
    let mut simulation = load(SPECIMEN, assignments, &single()).unwrap();
    simulation.fill_with_noise(7).unwrap();
    assert!(simulation.steps() >= 100_000);
    for trace in simulation.finish(&single()).unwrap_or_else(|error| panic!("{what}: {error}")).columns {
        let (early, late) = trace.values.split_at(10_000);
        assert_within(&format!("{what}, late over early"), peak(late) / peak(early), 1.0);
    }
}

const PLATE: &str = "boundaries={ z_min = 'free', z_max = 'free' }";

fn layer(material: &str) -> String {
    format!("geometry.shapes=[{{ shape = 'box', z = [0, 1e-3], material = '{material}' }}]")
}

#[test]
fn absorbers_stay_quiet_for_100_000_steps_in_a_half_space_and_a_plate() {
    assert_stays_quiet("half-space", &["boundaries.z_min=free"]);
    assert_stays_quiet("plate", &[PLATE]);
}

/// Its stable limit is 9.6 ns.
const FOURTH: [&str; 2] = ["grid.order=4", "time_step=9e-9"];

#[test]
#[ignore = "takes five seconds; .ci/run includes it"]
fn absorbers_stay_quiet_for_100_000_steps_at_fourth_order() {
    assert_stays_quiet("half-space", &[FOURTH[0], FOURTH[1], "boundaries.z_min=free"]);
    assert_stays_quiet("plate", &[FOURTH[0], FOURTH[1], PLATE]);
}

#[test]
#[ignore = "takes five seconds; .ci/run includes it"]
fn absorbers_stay_quiet_for_100_000_steps_in_orthotropic_materials() {
    // A CPML grows in the first two along both axes, and in the last along neither.
    for (name, constants) in [
        ("zinc", "density = 7100, c11 = 165e9, c33 = 62e9, c13 = 50e9, c55 = 39.6e9"),
        ("weld metal", "density = 7900, c11 = 263e9, c33 = 216e9, c13 = 145e9, c55 = 129e9"),
        ("laminate", "density = 1580, c11 = 70e9, c33 = 14e9, c13 = 6.5e9, c55 = 5e9"),
    ] {
        let material = format!("materials.aluminium={{ {constants} }}");
        assert_stays_quiet(name, &[&material, "boundaries.sponge_thickness=2e-3"]);
    }
}

#[test]
#[ignore = "takes two minutes; .ci/run includes it"]
fn absorbers_stay_quiet_for_100_000_steps_in_other_specimens() {
    assert_stays_quiet("full space", &[]);
    assert_stays_quiet("sponges", &["boundaries={ default = 'sponge', z_min = 'free' }"]);
    assert_stays_quiet("thin plate", &[PLATE, "grid.z=[0, 2e-4]"]);
    assert_stays_quiet("thick plate", &[PLATE, "grid.z=[0, 0.01]"]);
    assert_stays_quiet(
        "plate in water",
        &["geometry.background=water", "grid.z=[-1e-3, 2e-3]", &layer("steel")],
    );
    for coating in ["acrylic", "aluminium", "water"] {
        let coated = ["geometry.background=steel", "boundaries.z_min=free", &layer(coating)];
        assert_stays_quiet(&format!("{coating} on steel"), &coated);
    }
}
