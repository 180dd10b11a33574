//! Fourth order in space: its convergence, its laws and its stability, beside surfaces and voids too.

use std::fs::File;

use fieldsmith_formats::write_npy;
use fieldsmith_kernel::Precision;
use fieldsmith_study::testing::assert_within;
use fieldsmith_study::worst;
use fieldsmith_wave::verify::{self, ECHO_LIMIT, REFERENCES, ROUNDING_LIMIT, Reference, load, misfit};

use crate::shots::shoot;
use crate::{context, peak, run, single, streamed};

const FOURTH: &str = "grid.order=4";

fn reference(name: &str) -> Reference {
    REFERENCES.into_iter().find(|reference| reference.name == name).unwrap()
}

/// The order at which the misfit falls from 4h to 2h, with a time step too short to matter.
fn observed_order(name: &str, step: &str) -> f64 {
    let [coarse, fine] = [4.0, 2.0].map(|coarseness| {
        let spacing = format!("grid.spacing={:e}", coarseness * reference(name).spacing);
        worst(reference(name).misfits_with(&[FOURTH, &spacing, step], &single()).unwrap())
    });
    println!("{name}: {coarse:.5} at 4h, {fine:.5} at 2h");
    (coarse / fine).log2()
}

#[test]
fn a_line_force_converges_at_fourth_order() {
    // At 4h the top of the pulse's spectrum has only five cells to a wavelength, so the order is not yet exact.
    let order = observed_order("green2d_elastic", "time_step=1.5e-9");
    assert_within("order 4 less the observed one", (4.0 - order).abs(), 0.3);
}

#[test]
fn rayleigh_waves_converge_at_third_order_or_better() {
    let order = observed_order("lamb_half_space", "time_step=2.5e-9");
    assert!(order >= 2.8, "the observed order is {order}");
}

#[test]
#[ignore = "takes a quarter of a minute; .ci/run includes it"]
fn fourth_order_beats_second_on_every_reference_case() {
    for reference in REFERENCES {
        let spacing = format!("grid.spacing={:e}", 2.0 * reference.spacing);
        let misfit = worst(reference.misfits_with(&[FOURTH, &spacing], &single()).unwrap());
        assert_within(&format!("{} at 2h", reference.name), misfit, reference.coarse_misfit);
    }
}

#[test]
#[ignore = "compiles many kernels; .ci/run includes it"]
fn automatic_spacing_meets_its_tolerance_at_fourth_order() {
    // The forecast does not cover staircases, and 3-D is dear.
    for reference in
        REFERENCES.iter().filter(|own| !["side_drilled_hole", "green3d_voigt"].contains(&own.name))
    {
        let misfit = worst(reference.misfits_with(&[FOURTH], &single()).unwrap());
        assert_within(&format!("{} at automatic spacing", reference.name), misfit, 0.05);
    }
}

fn assert_laws_hold(dimensions: usize, precision: Precision, limit: f64) {
    let error = verify::reciprocity_error(dimensions, 4, &context(precision)).unwrap();
    assert_within(&format!("reciprocity, {dimensions}-D"), error, limit);
    let energy = verify::energy(dimensions, 4, &context(precision)).unwrap();
    assert_within(&format!("energy against work, {dimensions}-D"), energy.imbalance, limit);
    assert_within(&format!("energy drift, {dimensions}-D"), energy.drift, limit);
}

#[test]
fn reciprocity_and_energy_hold_at_fourth_order() {
    assert_laws_hold(2, Precision::F64, 1e-12);
}

#[test]
#[ignore = "takes ten seconds; .ci/run includes it"]
fn reciprocity_and_energy_hold_at_fourth_order_in_3d() {
    assert_laws_hold(3, Precision::F32, ROUNDING_LIMIT);
}

const PLATE: &str = r#"
    duration = "8 us"
    signal.frequency = "1 MHz"
    grid = { x = [0, "8 mm"], z = [0, "3 mm"], spacing = "0.2 mm", order = 4 }
    boundaries.default = "free"
    geometry.background = "steel"
    probes = [{ position = ["3.1 mm", 0], width = "2.5 mm" }]
    receivers = [{ field = "vx", position = ["7.93 mm", "3 mm"] }, { field = "pressure", position = ["1 mm", "2.9 mm"] }]
"#;

#[test]
fn the_face_of_a_void_is_as_good_as_a_free_side() {
    let in_vacuum = [
        "grid={ x = [-1e-3, 9e-3], z = [-1e-3, 4e-3], spacing = 2e-4, order = 4 }",
        "geometry={ background = 'vacuum', shapes = [{ shape = 'box', x = [0, 8e-3], z = [0, 3e-3], material = 'steel' }] }",
    ];
    let pairs = run(PLATE, &in_vacuum).columns.into_iter().zip(run(PLATE, &[]).columns);
    assert_within(
        "void against side",
        worst(pairs.map(|(a, b)| misfit(&a.values, &b.values))),
        ROUNDING_LIMIT,
    );
}

#[test]
fn the_streamed_schedule_gives_the_same_bits_at_fourth_order() {
    assert_eq!(verify::simulate(PLATE, &[], &streamed()).unwrap(), run(PLATE, &[]));
}

#[test]
fn a_shot_is_the_same_in_any_batch_at_fourth_order() {
    let scan = ["scan={ shots = 3, step = [-3e-4, 0] }", "boundaries.z_max=absorbing"];
    let [alone, together] = ["shots_per_batch=1", "shots_per_batch=3"]
        .map(|size| shoot(PLATE, &[scan[0], scan[1], size], &[0, 1, 2], &single()));
    assert!(alone == together && alone[0] != alone[1]);
}

#[test]
fn a_cpml_absorbs_at_fourth_order() {
    let [near, far] = ["grid.x=[0, 8e-3]", "grid.x=[-0.016, 0.024]"].map(|extent| {
        let depth = if extent.contains('-') { "grid.z=[0, 0.02]" } else { "grid.z=[0, 3e-3]" };
        run(PLATE, &["duration=6e-6", "boundaries={ z_min = 'free' }", extent, depth]).columns
    });
    assert_within(
        "echo",
        worst(near.iter().zip(&far).map(|(a, b)| misfit(&a.values, &b.values))),
        ECHO_LIMIT,
    );
}

/// Runs a random mixture from noise at the longest step that the solver accepts.
fn assert_mixture_is_stable(order: u32, shape: &[usize], second: &str, share: f64) {
    const MIXTURE: &str = r#"
        signal.frequency = "1 MHz"
        grid.spacing = "0.1 mm"
        boundaries.default = "free"
        materials.light = { density = 3930, vp = 5900, vs = 3230 }
    "#;
    let folder = tempfile::tempdir().unwrap();
    let (path, mut random) = (folder.path().join("mixture.npy"), fastrand::Rng::with_seed(3));
    let cells = shape.iter().product();
    let labels: Vec<u8> = (0..cells).map(|cell| u8::from(cell > 0 && random.f64() < share)).collect();
    write_npy(File::create(&path).unwrap(), shape, &labels).unwrap();
    let shrink = match (order, second) {
        (2, _) => 1.0,
        (_, "vacuum") => 6.0 / 7.0,
        _ => 0.97 * 6.0 / 7.0,
    };
    let step = 0.9999 * shrink * 1e-4 / (5900.0 * (shape.len() as f64).sqrt());
    let corner = format!("position = {:?}", vec![5e-5; shape.len()]);
    let keys = [
        format!("duration={:e}", 6000.0 * step),
        format!("grid={{ spacing = 1e-4, order = {order} }}"),
        format!("time_step={step:e}"),
        format!(
            "geometry.image={{ file = '{}', spacing = 1e-4, labels = {{ 0 = 'steel', 1 = '{second}' }} }}",
            path.display()
        ),
        format!("sources=[{{ kind = 'explosion', {corner} }}]"),
        format!("receivers=[{{ field = 'vz', {corner} }}]"),
    ];
    let mut simulation = load(MIXTURE, &keys.each_ref().map(String::as_str), &single()).unwrap();
    simulation.fill_with_noise(5).unwrap();
    let trace = simulation.finish(&single()).unwrap().columns.remove(0).values;
    let (early, late) = trace.split_at(3000);
    // The peaks of steady noise differ by tens of per cent; a mode past the limit by 1e-5 grows e^27-fold.
    assert_within(&format!("order {order}, {shape:?}, {share} of {second}"), peak(late) / peak(early), 2.0);
}

#[test]
fn mixtures_at_the_scale_of_a_cell_are_stable_at_the_limit_at_both_orders() {
    for (order, shape) in [(2, &[40, 40][..]), (4, &[40, 40]), (4, &[12, 12, 12])] {
        assert_mixture_is_stable(order, shape, "water", 0.5);
    }
    // Sparse voids leave the most room for a weighted cell to be stiffer than the bulk.
    for (second, share) in
        [("water", 0.05), ("vacuum", 0.002), ("vacuum", 0.1), ("light", 0.5), ("light", 0.05)]
    {
        assert_mixture_is_stable(4, &[40, 40], second, share);
    }
    assert_mixture_is_stable(4, &[12, 12, 12], "vacuum", 0.01);
}
