//! Maps of speed and density, and photographs split by thresholds.

use std::fs::{self, File};
use std::path::Path;

use fieldsmith_formats::write_npy;
use fieldsmith_study::testing::assert_within;
use fieldsmith_study::worst;
use fieldsmith_wave::verify::{densities, misfit};

use crate::materials::{BAR, sample};
use crate::{assert_refused, case, run, warnings};

const SLAB: &str = r#"
    duration = "5 us"
    signal.frequency = "1 MHz"
    grid.spacing = "0.1 mm"
    sources = [{ kind = "force", position = ["1 mm", 0], direction = [0, 1] }]
    receivers = [{ field = "vz", position = ["5 mm", "3.5 mm"] }]
"#;

pub fn save(folder: &Path, name: &str, shape: &[usize], value: impl FnMut(usize) -> f64) -> String {
    let (path, values) = (folder.join(name), Vec::from_iter((0..shape.iter().product()).map(value)));
    write_npy(File::create(&path).unwrap(), shape, &values).unwrap();
    format!("'{}'", path.display())
}

/// Steel of 12 × 8 pixels, with a pocket of water and a void.
fn pixel(at: usize) -> [f64; 3] {
    match (at % 12, at / 12) {
        (1..4, 2) => [1480.0, 0.0, 1000.0],
        (6, 4..6) => [0.0; 3],
        _ => [5900.0, 3230.0, 7850.0],
    }
}

#[test]
fn maps_from_npy_and_seg_y_give_the_waves_of_the_shapes_that_they_show() {
    let folder = tempfile::tempdir().unwrap();
    let drawn = [
        "grid={ x = [0, 6e-3], z = [0, 4e-3], spacing = 1e-4 }",
        "geometry={ background = 'steel', shapes = [\
         { shape = 'box', x = [0.5e-3, 2e-3], z = [1e-3, 1.5e-3], material = 'water' }, \
         { shape = 'box', x = [3e-3, 3.5e-3], z = [2e-3, 3e-3], material = 'vacuum' }] }",
    ];
    let vs = save(folder.path(), "vs.npy", &[8, 12], |at| pixel(at)[1]);
    let density = save(folder.path(), "density.npy", &[8, 12], |at| pixel(at)[2] / 1e3);
    // By the standard: 8 samples a trace in bytes 3221-3222, and IEEE floats by the code 5 in 3225-3226.
    let mut bytes = vec![0; 3600];
    (bytes[3221], bytes[3225]) = (8, 5);
    for x in 0..12 {
        bytes.extend(
            [0; 240].into_iter().chain((0..8).flat_map(|z| (pixel(12 * z + x)[0] as f32).to_be_bytes())),
        );
    }
    fs::write(folder.path().join("vp.sgy"), bytes).unwrap();
    let seg_y = format!("'{}'", folder.path().join("vp.sgy").display());
    for vp in [save(folder.path(), "vp.npy", &[8, 12], |at| pixel(at)[0]), seg_y] {
        let map = format!(
            "geometry.map={{ vp = {vp}, vs = {vs}, density = {{ file = {density}, unit = 'g/cm^3' }}, spacing = 5e-4 }}"
        );
        assert_eq!(run(SLAB, &[&map]), run(SLAB, &drawn));
    }
}

#[test]
fn a_wave_takes_the_time_that_a_gradient_of_speed_asks() {
    let folder = tempfile::tempdir().unwrap();
    // Constant impedance reflects nothing, so the pulse keeps its shape.
    let speed = |at: usize| 2000.0 + 1e5 * 5e-5 * (at as f64 + 0.5);
    let vp = save(folder.path(), "vp.npy", &[1, 320], speed);
    let density = save(folder.path(), "density.npy", &[1, 320], |at| 4e6 / speed(at));
    let map = format!("geometry={{ map = {{ vp = {vp}, density = {density}, spacing = 5e-5 }} }}");
    for order in ["grid.order=2", "grid.order=4"] {
        let traces = run(BAR, &[&map, order, "duration=1e-5", "sources[0].direction=[1, 0]"]);
        let [near, far] = [0, 1].map(|column| {
            let powers = traces.columns[column].values.iter().map(|value| value * value);
            powers.clone().zip(&traces.times).map(|(power, time)| power * time).sum::<f64>()
                / powers.sum::<f64>()
        });
        // At 50 cells a wavelength, second order slows a pulse's energy by up to (2 pi / 50)² / 8.
        let exact = (3400.0_f64 / 2400.0).ln() / 1e5;
        assert_within(&format!("travel time, {order}"), ((far - near) / exact - 1.0).abs(), 2e-3);
    }
}

#[test]
fn a_map_may_have_more_values_than_there_are_labels() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let values: Vec<f64> = (0..50 * 40 * 60).map(|_| 7000.0 + 1000.0 * random.f64()).collect();
    let density = save(folder.path(), "density.npy", &[50, 40, 60], |at| values[at]);
    let map = format!("geometry.map={{ vp = '5.9 mm/us', vs = 3230, density = {density}, spacing = 1e-4 }}");
    let (cells, counts) = densities(&case(SLAB, &[&map]), 1e-4).unwrap();
    assert_eq!(counts, [60, 40, 50]);
    // At least 32,000 levels share a range of 14 %.
    assert_within("rounding", worst(cells.iter().zip(&values).map(|(own, given)| own / given - 1.0)), 5e-6);

    // Noise of one part in 10^4, different in each of three maps and in every cell, scatters next to nothing.
    let [vp, vs, density] = [("vp", 5900.0), ("vs", 3230.0), ("density", 7850.0)].map(|(name, mean)| {
        save(folder.path(), name, &[280, 300], |_| mean * (1.0 + 1e-4 * (random.f64() - 0.5)))
    });
    let map = format!("geometry.map={{ vp = {vp}, vs = {vs}, density = {density}, spacing = 1e-4 }}");
    let step = "time_step=1e-8";
    let uniform = [step, "grid.x=[0, 0.03]", "grid.z=[0, 0.028]", "geometry.background=steel"];
    let error = misfit(&run(SLAB, &[&map, step]).columns[0].values, &run(SLAB, &uniform).columns[0].values);
    assert_within("faint noise against steel", error, 1e-3);
}

#[test]
fn the_forecast_counts_a_slow_part_of_a_map_by_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let warned = |side: usize| {
        let is_slow = |at: usize| at % 200 < side && at / 200 < side;
        let vp = save(folder.path(), "vp.npy", &[200, 200], |at| {
            if is_slow(at) { 2000.0 + 0.01 * at as f64 } else { 6000.0 }
        });
        warnings(
            SLAB,
            &["duration=1e-5", &format!("geometry.map={{ vp = {vp}, density = 2000, spacing = 1e-4 }}")],
        )
    };
    assert_eq!(warned(4), "");
    assert!(warned(150).contains("of the map (vp 2000 to"));
}

#[test]
fn faulty_maps_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let vp = save(folder.path(), "vp.npy", &[8, 12], |at| pixel(at)[0]);
    let good = format!("geometry.map={{ vp = {vp}, density = 1000, spacing = 5e-4 }}");
    let holed = save(folder.path(), "holed.npy", &[8, 12], |at| if at == 27 { f64::NAN } else { 1.0 });
    fs::write(folder.path().join("text.csv"), "1,2\n3,4\n").unwrap();
    for (key, expected) in [
        (format!("density={holed}"), "NaN at [2, 3]"),
        (format!("density={}", save(folder.path(), "turned.npy", &[12, 8], |_| 1.0)), "differ in shape"),
        (format!("vp={}", save(folder.path(), "line.npy", &[12], |_| 1.0)), "one axis"),
        (format!("vp={}", save(folder.path(), "empty.npy", &[8, 12], |_| 0.0)), "nothing but vacuum"),
        (format!("vp='{}'", folder.path().join("text.csv").display()), "NPY, TIFF or SEG-Y"),
        (format!("vp={{ file = {vp}, unit = 'kg' }}"), "no unit of `vp`"),
        ("vs=3000".into(), "at [2, 1] (geometry.map.vs: it must be below 1282 m/s"),
        ("vp=1500".into(), "names no file"),
        ("vp=1.5 mm".into(), "this is a length"),
        ("qs=30".into(), "no S waves"),
    ] {
        assert_refused(SLAB, &[&good, &format!("geometry.map.{key}")], expected);
    }
    if let Some(path) = sample("f3.sgy") {
        // It holds seismic amplitudes, half of them negative.
        assert_refused(
            SLAB,
            &[&good, &format!("geometry.map.vp='{}'", path.display())],
            "must be 0, or lie between",
        );
    }
}

#[test]
fn thresholds_split_a_photograph_by_its_brightness() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("photograph.png");
    let colours: Vec<[u8; 3]> = (0..=255).map(|level| [level, 255 - level, level / 2]).collect();
    let mut encoder = png::Encoder::new(File::create(&path).unwrap(), 16, 16);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(colours.as_flattened()).unwrap();
    let brightness = |at: usize| {
        colours[at].iter().zip([0.299, 0.587, 0.114]).map(|(&own, share)| f64::from(own) * share).sum()
    };
    let expected: Vec<f64> = (0..256)
        .map(|at| {
            [0.0, 1000.0, 7850.0][[100.0, 130.0].partition_point(|&level: &f64| level <= brightness(at))]
        })
        .collect();
    let keys = "spacing = 5e-4, threshold = [100, 130], labels = { 0 = 'vacuum', 1 = 'water', 2 = 'steel' }";
    for file in [format!("'{}'", path.display()), save(folder.path(), "scan.npy", &[16, 16], brightness)] {
        let image = format!("geometry.image={{ file = {file}, {keys} }}");
        assert_eq!(densities(&case(SLAB, &[&image]), 5e-4).unwrap().0, expected);
        for (key, expected) in [
            ("threshold=[130, 100]", "levels that rise"),
            ("threshold=[0.3, 0.6]", "do not split"),
            ("threshold=120", "labels run from 0 to 1"),
            ("labels={ 0 = 'steel' }", "unmapped: 1, 2"),
        ] {
            assert_refused(SLAB, &[&image, &format!("geometry.image.{key}")], expected);
        }
        assert_refused(
            SLAB,
            &[&format!("geometry.image={{ file = {file}, spacing = 5e-4 }}")],
            "needs thresholds",
        );
    }
    if let Some(path) = sample("gravel.png") {
        let image = format!("geometry.image={{ file = '{}', spacing = 1e-4 }}", path.display());
        assert_refused(SLAB, &[&image], "and 228 more); a photograph needs thresholds");
    }
}
