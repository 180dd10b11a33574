//! Numbers, formulas and files as fields, and the places that their errors name.

use std::fs::File;
use std::path::Path;

use fieldsmith_formats::write_npy;
use fieldsmith_kernel::Axis;
use fieldsmith_study::field::{Allowed, Definitions, FieldValue, Fields, Lattice};
use fieldsmith_study::{CaseFile, Diagnostic};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    k: FieldValue,
    #[serde(default)]
    definitions: Definitions,
}

/// `k` at x = 1, 2, 3 and z = 10, 20, or its error as the terminal shows it.
fn sample_case(file: &CaseFile) -> Result<Vec<f64>, String> {
    let axes = [Axis::X, Axis::Z];
    let lattice = Lattice {
        positions: [vec![1.0, 2.0, 3.0], vec![0.0], vec![10.0, 20.0]],
        axes: axes.into(),
        noun: "cell",
    };
    let sample = || -> Result<_, Diagnostic> {
        let case: Case = file.parse()?;
        Fields::new(file, &axes, &case.definitions)?.sample(&case.k, "k", &lattice, Allowed::NotNegative)
    };
    sample().map(|sampler| sampler.values().to_vec()).map_err(|error| error.render(Some(file), false))
}

fn sample(text: &str, folder: &Path) -> Result<Vec<f64>, String> {
    sample_case(&CaseFile::from_text(text, folder.join("case.toml")).unwrap())
}

#[test]
fn numbers_formulas_and_files_give_values_with_x_fastest() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, shape: &[usize], values: &[f64]| {
        write_npy(File::create(folder.path().join(name)).unwrap(), shape, values).unwrap();
    };
    write("k.npy", &[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    write("wide.npy", &[2, 4], &[9.0, 0.0, 0.0, 1.0, 9.0, 1.0, 0.0, 0.0]);
    write("holed.npy", &[2, 3], &[1.0, 2.0, 3.0, 4.0, f64::NAN, 6.0]);
    for (text, expected) in [
        ("k = 2", [2.0; 6]),
        ("k = 'x + y*z'\ndefinitions = { y = 'two/2', two = 2 }", [11.0, 12.0, 13.0, 21.0, 22.0, 23.0]),
        ("k = 'k.npy'", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]),
        ("k = { file = 'k.npy', flip = ['z'] }", [4.0, 5.0, 6.0, 1.0, 2.0, 3.0]),
        (
            "k = { file = 'wide.npy', crop.x = [1, 4], labels = { 0 = 5, 1 = 7 } }",
            [5.0, 5.0, 7.0, 7.0, 5.0, 5.0],
        ),
    ] {
        assert_eq!(sample(text, folder.path()), Ok(expected.into()), "{text}");
    }
    for (text, cause) in [
        ("k = -1", "`k` is negative"),
        ("k = inf", "a finite number"),
        ("k = '1/(x - 2)^2'", "it is inf at x = 2, z = 10"),
        ("k = 'sqrt(15 - z)'", "it is NaN at x = 1, z = 20"),
        ("k = 'holed.npy'", "entry [1, 1] is NaN"),
        ("k = 'wide.npy'", "expected [2, 3], one value for each cell"),
        ("k = { file = 'k.npy', spacing = '100 cm' }", "along z, a cell is 10 pixels wide"),
        ("k = { file = 'k.npy', spacing = 0 }", "must be positive"),
        ("k = 'none.npy'", "cannot read"),
        ("k = { file = 'k.npy', crop.y = [0, 1] }", "no axis y"),
        ("k = { file = 'k.npy', labels = { 1 = 1 } }", "the label 2"),
        ("k = { file = 'k.npy', lables = {} }", "did you mean `labels`"),
        ("k = 'sigm'\ndefinitions.sigma = 1", "did you mean `sigma`"),
        ("k = 1\ndefinitions.x = 1", "is a variable"),
    ] {
        let error = sample(text, folder.path()).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_bad_formula_is_marked_at_its_character_however_the_string_is_spelled() {
    for (text, place) in [
        ("k = \"x + @\"", "1:10"),
        ("k = 'π * @'", "1:10"),
        ("k = \"\\u03c0\\t* @\"", "1:16"),
        ("k = \"\"\"\nx + \\\n   @\"\"\"", "3:4"),
        ("k = '''x +\n z * @'''", "2:6"),
        ("k = 'x +'", "1:9"),
        ("k = ''", "1:6"),
        ("k = 'a'\n[definitions]\na = 'sin(q)'", "3:10"),
    ] {
        let error = sample(text, Path::new("")).unwrap_err();
        assert!(error.contains(&format!("case.toml:{place}\n")), "{text}: {error}");
    }
    let mut file = CaseFile::from_text("k = 1", "case.toml").unwrap();
    file.set("k=π + @").unwrap();
    assert!(sample_case(&file).unwrap_err().contains("at character 5"));
}
