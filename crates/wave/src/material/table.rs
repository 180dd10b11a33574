//! Tables of isotropic materials, one to a row. A header names each column, and may add its unit.

use std::collections::HashMap;
use std::path::Path;

use fieldsmith_formats::{Record, Records};
use fieldsmith_study::Diagnostic;
use fieldsmith_study::units::{Density, Frequency, Speed, Viscosity};

use crate::case::{self, Attenuation};

const PATH: &str = "material_table";

/// What stands for a material's table in the faults of a row.
pub const COLUMN: &str = "column";

/// Spellings without their signs, in lower case, each with its value in SI.
type Units = &'static [(&'static str, f64)];

const PLAIN: Units = &[("", 1.0)];
const DENSITY: Units = &[("", 1.0), ("kgm3", 1.0), ("gcm3", 1e3), ("gcc", 1e3)];
const SPEED: Units = &[("", 1.0), ("ms", 1.0), ("kms", 1e3), ("mmus", 1e3), ("cmus", 1e4), ("inus", 25400.0)];
const VISCOSITY: Units = &[("", 1.0), ("pas", 1.0)];
const FREQUENCY: Units = &[("", 1.0), ("hz", 1.0), ("khz", 1e3), ("mhz", 1e6)];
const DECIBEL: f64 = Attenuation::DECIBEL;
const ATTENUATION: Units =
    &[("dbmm", 1e3 * DECIBEL), ("dbcm", 1e2 * DECIBEL), ("dbm", DECIBEL), ("npm", 1.0)];

/// The names that each column goes by. The first four are required.
const COLUMNS: [(&[&str], Units); 11] = [
    (&["name", "material"], PLAIN),
    (&["density", "rho"], DENSITY),
    (&["vp", "vl", "cp", "cl"], SPEED),
    (&["vs", "vt", "cs", "ct"], SPEED),
    (&["etalambda"], VISCOSITY),
    (&["etamu"], VISCOSITY),
    (&["qp"], PLAIN),
    (&["qs"], PLAIN),
    (&["attenuationp"], ATTENUATION),
    (&["attenuations"], ATTENUATION),
    (&["lossfrequency"], FREQUENCY),
];

#[derive(Default)]
pub struct Table {
    pub entries: Vec<Entry>,
    pub doubts: Vec<Diagnostic>,
}

pub struct Entry {
    pub name: String,
    pub line: usize,
    pub material: case::Material,
}

/// The field that holds each of [`COLUMNS`], and its unit.
type Layout = [Option<(usize, f64)>; COLUMNS.len()];

pub fn read(path: &Path) -> Result<Table, Diagnostic> {
    let is_header = |fields: &[String]| fields.iter().any(|field| matches!(column_of(field), Some((0, _))));
    let Records { header, rows } = Records::read(path, "a column `name`", is_header)
        .map_err(|cause| Diagnostic::error(cause.to_string()).at(PATH, ""))?;
    let refuse =
        |cause: String| Diagnostic::error(format!("cannot read {}: {cause}", path.display())).at(PATH, "");
    let (mut layout, mut table): (Layout, _) = ([None; COLUMNS.len()], Table::default());
    for (field, title) in header.fields.iter().enumerate() {
        if let Some((column, unit)) = column_of(title) {
            if layout[column].replace((field, unit)).is_some() {
                return Err(refuse(header.field_fault(field, "repeats an earlier column")));
            }
        } else if !title.is_empty() && rows.iter().any(|row| matches!(row.number(field), Ok(Some(_)))) {
            let warning = Diagnostic::warning("a column of numbers in the table of materials is not used");
            table.doubts.push(warning.at(PATH, header.field_fault(field, "is no known column and unit")));
        }
    }
    if let Some(missing) = layout[..4].iter().position(Option::is_none) {
        let error = refuse(format!("line {}: no column is `{}`", header.line, COLUMNS[missing].0[0]));
        return Err(error.help("a header reads, say, `name,density (g/cm^3),vp (m/s),vs (m/s)`"));
    }
    let mut lines = HashMap::new();
    for row in &rows {
        let entry = read_row(row, &layout).map_err(refuse)?;
        if let Some(first) = lines.insert(entry.name.clone(), entry.line) {
            return Err(refuse(format!("line {}: line {first} has the same name", entry.line)));
        }
        table.entries.push(entry);
    }
    if table.entries.is_empty() { Err(refuse("it lists no material".into())) } else { Ok(table) }
}

/// Which of [`COLUMNS`] a title such as `Density [g/cm³]` or `vp_m_s` names, and in what unit.
fn column_of(title: &str) -> Option<(usize, f64)> {
    let mut title = title.to_lowercase().replace('³', "3").replace(['µ', 'μ'], "u");
    title.retain(char::is_alphanumeric);
    COLUMNS.iter().enumerate().find_map(|(column, (names, units))| {
        let mut rests = names.iter().filter_map(|name| title.strip_prefix(name));
        rests.find_map(|rest| units.iter().find(|unit| unit.0 == rest)).map(|unit| (column, unit.1))
    })
}

fn read_row(row: &Record, layout: &Layout) -> Result<Entry, String> {
    let mut numbers = [None; COLUMNS.len()];
    for (number, place) in numbers.iter_mut().zip(layout).skip(1) {
        if let &Some((field, unit)) = place {
            *number = row.number(field)?.map(|value| value * unit);
        }
    }
    let [_, density, vp, vs, eta_lambda, eta_mu, qp, qs, attenuation_p, attenuation_s, frequency] = numbers;
    let lacks = |what: &str| format!("line {}: the material has no {what}", row.line);
    let name = layout[0].map(|(field, _)| row.fields[field].clone()).filter(|name| !name.is_empty());
    // A fluid's row is usually filled up with zeros.
    let is_solid = vs.is_some_and(|vs| vs != 0.0);
    let material = case::Material {
        density: Density(density.ok_or_else(|| lacks("density"))?),
        vp: Some(Speed(vp.ok_or_else(|| lacks("vp"))?)),
        vs: vs.map(Speed),
        eta_lambda: eta_lambda.filter(|&value| value != 0.0).map(Viscosity),
        eta_mu: eta_mu.filter(|&value| value != 0.0).map(Viscosity),
        qp,
        qs: qs.filter(|_| is_solid),
        attenuation_p: attenuation_p.map(Attenuation),
        attenuation_s: attenuation_s.filter(|_| is_solid).map(Attenuation),
        loss_frequency: frequency
            .filter(|_| qp.or(qs).or(attenuation_p).or(attenuation_s).is_some())
            .map(Frequency),
        ..case::Material::default()
    };
    Ok(Entry { name: name.ok_or_else(|| lacks("name"))?, line: row.line, material })
}

/// Moves the fault of a material from keys that the case does not have to its line in the table.
pub fn on_line(line: usize, error: &Diagnostic) -> Diagnostic {
    let cause = error.to_string().replace(&format!("({COLUMN}."), &format!("({COLUMN} "));
    Diagnostic::error(format!("line {line} of the table of materials: {cause}")).at(PATH, "")
}
