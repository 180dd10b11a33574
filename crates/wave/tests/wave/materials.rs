//! Orthotropy, loss at a frequency, and tables of materials.

use std::f64::consts::{LN_10, PI, TAU};
use std::fs;
use std::path::{Path, PathBuf};

use fieldsmith_study::testing::assert_within;
use fieldsmith_wave::verify::{ROUNDING_LIMIT, SPEED_LIMIT, christoffel_error, load, misfit};

use crate::{assert_refused, run, single, warnings};

/// One cell thick and periodic, so that a force sends a plane wave along x.
pub const BAR: &str = r#"
    duration = "16 us"
    signal.frequency = "1 MHz"
    grid = { x = [0, "16 mm"], z = [0, "0.05 mm"], spacing = "0.05 mm" }
    boundaries = { z_min = "periodic", z_max = "periodic" }
    materials.resin = { density = 1200, vp = 2700, vs = 1400 }
    geometry.background = "resin"
    sources = [{ kind = "force", position = ["1 mm", 0], direction = [1, 1] }]
    receivers = [
      { field = "vx", position = ["4 mm", 0] }, { field = "vx", position = ["14 mm", 0] },
      { field = "vz", position = ["4 mm", 0] }, { field = "vz", position = ["14 mm", 0] },
    ]
"#;

const ZINC: &str = "materials.resin={ density = 7100, c11 = 165e9, c33 = 62e9, c13 = 50e9, c55 = 39.6e9 }";

/// A sample file, if those are kept beside the repository.
pub fn sample(name: &str) -> Option<PathBuf> {
    fieldsmith_device::testing::shared(format!("samples/wave/{name}"))
}

#[test]
fn orthotropic_speeds_are_christoffels() {
    for (dimensions, order) in [(2, 2), (2, 4), (3, 2)] {
        let error = christoffel_error(dimensions, order, &single()).unwrap();
        assert_within(&format!("Christoffel, {dimensions}-D, order {order}"), error, SPEED_LIMIT);
    }
}

#[test]
fn isotropic_constants_give_the_isotropic_waves() {
    let block = [
        "grid={ x = [0, 16e-3], z = [0, 4e-3], spacing = 2e-4 }",
        "boundaries={ default = 'free' }",
        "receivers[0].field=pressure",
        "geometry.shapes=[{ shape = 'circle', center = [8e-3, 2e-3], radius = 1e-3, material = 'water' }]",
    ];
    let (p, s) = (1200.0 * 2700_f64.powi(2), 1200.0 * 1400_f64.powi(2));
    let constants = format!(
        "materials.resin={{ density = 1200, c11 = {p}, c33 = {p}, c13 = {}, c55 = {s} }}",
        p - 2.0 * s
    );
    let lossy = "materials.resin.qp=40";
    let orthotropic = run(BAR, &[&block[..], &[&constants, lossy]].concat());
    for (a, b) in orthotropic.columns.iter().zip(run(BAR, &[&block[..], &[lossy]].concat()).columns) {
        assert_within("constants against speeds", misfit(&a.values, &b.values), ROUNDING_LIMIT);
    }
}

#[test]
fn the_stable_limit_of_an_orthotropic_material_is_sharp() {
    // The fastest wave along the diagonal, from Christoffel's equation in 2-D.
    let modulus = 1e9 * (0.5 * (165.0 + 62.0) + 39.6 + (0.5 * (165.0_f64 - 62.0)).hypot(50.0 + 39.6));
    let limit = 2e-4 / (modulus / 7100.0).sqrt();
    let survives = |share: f64| {
        let grid = "grid={ x = [0, 16e-3], z = [0, 4e-3], spacing = 2e-4 }";
        let step = format!("time_step={:e}", share * limit);
        let mut keys = vec![ZINC, grid, &step, "boundaries.default=periodic"];
        keys.extend((share > 1.0).then_some("check_stability=false"));
        load(BAR, &keys, &single()).unwrap().finish(&single()).is_ok()
    };
    assert!(survives(0.995) && !survives(1.005));
}

#[test]
fn only_materials_in_which_a_cpml_grows_get_a_sponge() {
    let cells = |material: &str| load(BAR, &[material], &single()).unwrap().cells();
    let laminate = "materials.resin={ density = 1580, c11 = 70e9, c33 = 14e9, c13 = 6.5e9, c55 = 5e9 }";
    assert_eq!(cells(laminate), 320 + 2 * 12);
    assert!(cells(ZINC) > 800);
}

#[test]
fn aiming_into_an_orthotropic_material_draws_a_warning() {
    let block = [
        ZINC,
        "grid={ x = [0, 16e-3], z = [0, 4e-3], spacing = 1e-4 }",
        "boundaries={ default = 'free' }",
        "array={ position = [8e-3, 0], elements = 8, pitch = 5e-4, steering = '20 deg' }",
    ];
    assert!(warnings(BAR, &block).contains("resin is orthotropic"));
    assert!(!warnings(BAR, &block[1..]).contains("orthotropic"));
}

/// The decay of P and of S waves between the receivers, in dB/mm at a frequency.
fn attenuations(assignments: &[&str], frequency: f64) -> [f64; 2] {
    let traces = run(BAR, assignments);
    let level = |column: usize| {
        let terms = traces.times.iter().zip(&traces.columns[column].values);
        let sum =
            |wave: fn(f64) -> f64| terms.clone().map(|(t, v)| v * wave(TAU * frequency * t)).sum::<f64>();
        20.0 * sum(f64::cos).hypot(sum(f64::sin)).log10()
    };
    [0, 2].map(|near| (level(near) - level(near + 1)) / 10.0)
}

#[test]
fn loss_is_recovered_within_three_per_cent() {
    // A wave loses pi / Q nepers in a wavelength.
    let of_q = |q: f64, speed: f64| 20.0 / LN_10 * PI * 1e6 / (q * speed) / 1e3;
    // Its speeds along x, where they are measured, are those along z, where its attenuations are given.
    let cubic = "materials.resin={ density = 1580, c11 = 14e9, c33 = 14e9, c13 = 1e9, c55 = 5e9 }";
    let [p, s] = ["materials.resin.attenuation_p=0.4 dB/mm", "materials.resin.attenuation_s=12 dB/cm"];
    for (keys, frequency, expected) in [
        (&[p, s][..], 1e6, [0.4, 1.2]),
        (&[p, s, "materials.resin.loss_frequency=0.6 MHz"], 0.6e6, [0.4, 1.2]),
        (&[p, s, "grid.order=4"], 1e6, [0.4, 1.2]),
        (&[cubic, p, s], 1e6, [0.4, 1.2]),
        (&["materials.resin.qp=50", "materials.resin.qs=30"], 1e6, [of_q(50.0, 2700.0), of_q(30.0, 1400.0)]),
        (&["materials.resin.qs=40"], 1e6, [of_q(40.0, 2700.0), of_q(40.0, 1400.0)]),
    ] {
        for (found, expected) in attenuations(keys, frequency).into_iter().zip(expected) {
            assert_within(&format!("{keys:?}"), (found / expected - 1.0).abs(), 0.03);
        }
    }
}

#[test]
fn impossible_stiffness_and_loss_are_refused_with_the_cause() {
    let solid = "materials.resin={ density = 1, c11 = 9e9, c22 = 9e9, c33 = 9e9, c12 = 8e9, c13 = 8e9, c23 = -8e9, \
                 c44 = 1e9, c55 = 1e9, c66 = 1e9 }";
    let mut tilted = [[0.0; 6]; 6];
    (0..6).for_each(|row| tilted[row][row] = 1e10);
    (tilted[0][4], tilted[4][0]) = (1e9, 1e9);
    let tilted = format!("materials.resin={{ density = 1, stiffness = {tilted:?} }}");
    let second_signal = "sources[1]={ kind = 'explosion', position = [0, 0], signal.frequency = 2e6 }";
    for (keys, expected) in [
        (
            &[ZINC, "materials.resin.c13=102e9"][..],
            "not positive definite (materials.resin.c13: the size of c13 must be below √(c11 c33), or 101.1 GPa",
        ),
        (&[ZINC, "materials.resin.c55=0"], "c55 must be positive"),
        (&[solid], "determinant"),
        (&[&tilted], "c15 must be zero"),
        (&[&tilted, "materials.resin.stiffness[0][4]=0"], "not symmetric"),
        (
            &["materials.resin={ density = 1, c11 = 165, c33 = 62, c13 = 50, c55 = 39 }"],
            "a bare number is in Pa",
        ),
        (&["materials.resin={ density = 1, c11 = 9e9, c33 = 9e9, c13 = 0, c44 = 1e9 }"], "lacks `c55`"),
        (&[ZINC, "grid.y=[0, 1e-3]"], "lacks `c22`"),
        (&[ZINC, "materials.resin.vp=3000"], "the stiffness sets the speeds"),
        (&["materials.resin={ density = 1 }"], "needs `vp`"),
        (&["materials.resin.attenuation_p=0.4"], "with its unit"),
        (&["materials.resin.attenuation_p=-1 dB/m"], "negative"),
        (&["materials.resin.attenuation_p=40 dB/mm"], "the most is 7.15 dB/mm"),
        (&["materials.resin.qp=0"], "zero"),
        (&["materials.resin.qp=500", "materials.resin.qs=10"], "must not exceed 27.9"),
        (&["materials.resin.qp=50", "materials.resin.eta_mu=1"], "gives the loss already"),
        (&["materials.resin.qs=50", "materials.resin.vs=0"], "no S waves"),
        (&["materials.resin.loss_frequency=1e6"], "does not apply"),
        (&["materials.resin.qp=50", second_signal], "needs a `loss_frequency`"),
    ] {
        assert_refused(BAR, keys, expected);
    }
}

fn table(folder: &Path, bytes: &[u8]) -> String {
    fs::write(folder.join("materials.csv"), bytes).unwrap();
    format!("material_table='{}'", folder.join("materials.csv").display())
}

#[test]
fn tables_read_alike_however_they_were_saved() {
    let folder = tempfile::tempdir().unwrap();
    let brief = ["duration=3e-6", "geometry.background=béton armé"];
    let expected = run(BAR, &[brief[0], "materials.resin={ density = 2500, vp = 4250, vs = 2500, qp = 40 }"]);
    let clean = "name,density_kg_m3,vp_m_s,vs_m_s,qp\nwater,1000,1480,0,\nbéton armé,2500,4250,2500,40\n";
    for bytes in [
        Vec::from(clean),
        "\u{feff}\"Material\",\"Density (g/cm³)\",\"Vp [km/s]\",\"Vs [km/s]\",\"Qp\",\"Note\"\r\n\
         \"béton armé\",2.5,4.25,2.5,40,\"wet, \"\"C30\"\"\r\nor so\"\r\n,,,,,\r\n"
            .into(),
        "sep=;\rName;rho g/cm³;cl;ct;Qp\rbéton armé;2,5;4250;2500,0;40".into(),
        "\u{feff}name\tqp\tvp\tvs\tdensity\nbéton armé\t40\t4250\t2500\t2500"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        "# Measured, by name\n\n# name, density, vp, vs, qp\n béton armé , 2500, 4.25E3, 2500, 40\n# End"
            .into(),
    ] {
        assert_eq!(run(BAR, &[brief[0], brief[1], &table(folder.path(), &bytes)]), expected);
    }
    let hidden = table(folder.path(), b"name,density,vp,vs,impedance\nresin,1,1000,0,7");
    assert_eq!(run(BAR, &[brief[0], &hidden]), run(BAR, &[brief[0]]));
    assert!(warnings(BAR, &[&hidden]).contains("`impedance`"));
    if let Some(path) = sample("materials_simndt.csv") {
        let listed =
            [brief[0], &format!("material_table='{}'", path.display()), "geometry.background=cement paste"];
        let typed = [brief[0], "materials.resin={ density = 2300, vp = 4100, vs = 2296 }"];
        assert_eq!(run(BAR, &listed), run(BAR, &typed));
    }
}

#[test]
fn faulty_tables_are_refused_with_the_line() {
    let folder = tempfile::tempdir().unwrap();
    for (text, expected) in [
        ("a,1000,1480,0", "no header has a column `name`"),
        ("name,density,vp", "no column is `vs`"),
        ("name,density,vp (mph),vs", "no column is `vp`"),
        ("name,density,vp,vs", "lists no material"),
        ("name,density,vp,cl,vs", "repeats"),
        ("name,density,vp,vs\na,1000,#N/A,0", "line 2, field 3"),
        ("name,density,vp,vs\na,1,5,1480,0", "line 2: expected 4 fields"),
        ("name,density,vp,vs\na,1000,1480", "line 2: expected 4 fields"),
        ("name,density,vp,vs\n\"a,1000,1480,0", "never closed"),
        ("name,density,vp,vs\na,1000,1480,0\na,1000,1480,0", "line 3: line 2 has the same name"),
        ("name,density,vp,vs\n\na,1000,1480,1400", "line 3 of the table of materials: `vs` of a is too high"),
    ] {
        assert_refused(BAR, &[&table(folder.path(), text.as_bytes())], expected);
    }
}
