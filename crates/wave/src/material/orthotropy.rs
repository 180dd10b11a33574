//! Materials given by their stiffness constants.

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::Pressure;

use super::moduli::{Moduli, Survey};
use crate::case::{self};

/// Each constant's key, and its row and column in Voigt's matrix. The first four act in 2-D.
const CONSTANTS: [(&str, usize, usize); 9] = [
    ("c11", 0, 0),
    ("c33", 2, 2),
    ("c13", 0, 2),
    ("c55", 4, 4),
    ("c22", 1, 1),
    ("c12", 0, 1),
    ("c23", 1, 2),
    ("c44", 3, 3),
    ("c66", 5, 5),
];

/// No solid is softer, in Pa. A stiffness below it was meant in GPa or MPa.
const SOFTEST: f64 = 1e6;

#[derive(Clone, Debug, PartialEq)]
pub struct Orthotropy {
    pub elastic: Moduli,
    pub viscous: Moduli,
    pub survey: Survey,
    /// Whether the constants that involve y are known.
    pub has_y: bool,
}

impl Orthotropy {
    /// Reads the constants of the material at `table`, if it has any.
    pub fn read(name: &str, given: &case::Material, table: &str) -> Result<Option<Self>, Diagnostic> {
        let &case::Material { c11, c22, c33, c12, c13, c23, c44, c55, c66, .. } = given;
        let mut listed = [c11, c33, c13, c55, c22, c12, c23, c44, c66];
        if let Some(matrix) = &given.stiffness {
            for ((key, ..), constant) in CONSTANTS.iter().zip(listed) {
                inapplicable(constant.is_some(), &format!("{table}.{key}"), "`stiffness` holds it already")?;
            }
            refuse_other_symmetries(matrix, table)?;
            listed = CONSTANTS.map(|(_, row, column)| Some(matrix[row][column]));
        }
        if listed.iter().all(Option::is_none) {
            return Ok(None);
        }
        let has_y = listed[4..].iter().any(Option::is_some);
        let mut elastic = Moduli::default();
        for (&(key, row, column), constant) in CONSTANTS.iter().zip(listed).take(if has_y { 9 } else { 4 }) {
            let Pressure(value) = constant.ok_or_else(|| lacking(name, table, key))?;
            match row.checked_sub(3) {
                Some(plane) => elastic.shear[plane] = value,
                None => (elastic.normal[row][column], elastic.normal[column][row]) = (value, value),
            }
        }
        let path =
            |key: &str| format!("{table}.{}", if given.stiffness.is_some() { "stiffness" } else { key });
        if let Some((key, cause)) = indefiniteness(&elastic, has_y) {
            return Err(Diagnostic::error(format!("the stiffness of {name} is not positive definite"))
                .at(path(key), cause)
                .note(
                    "some strain would store no energy or release it, and waves would grow without bound",
                ));
        }
        if elastic.normal[0][0].max(elastic.normal[2][2]) < SOFTEST {
            return Err(Diagnostic::error(format!("the stiffness of {name} is too low for a solid"))
                .at(path("c11"), format!("c11 is {}", Pressure(elastic.normal[0][0])))
                .help("a bare number is in Pa; write, say, \"160 GPa\""));
        }
        let survey = Survey::of(&elastic, if has_y { 3 } else { 2 });
        Ok(Some(Self { elastic, viscous: Moduli::default(), survey, has_y }))
    }

    /// Keeps to the waves that a case with these axes has.
    pub fn confine(&mut self, axes: &[Axis], name: &str, table: &str) -> Result<(), Diagnostic> {
        match (axes.len(), self.has_y) {
            (3, false) => return Err(lacking(name, table, "c22")),
            (2, true) => self.survey = Survey::of(&self.elastic, 2),
            _ => {}
        }
        Ok(())
    }
}

fn lacking(name: &str, table: &str, key: &str) -> Diagnostic {
    Diagnostic::error(format!("the stiffness of {name} lacks `{key}`"))
        .at_key(table, "give c11, c13, c33 and c55 for 2-D, or all nine constants")
        .note("1, 2 and 3 are x, y and z, so a 2-D case shears by c55; 3-D adds c22, c12, c23, c44 and c66")
}

fn refuse_other_symmetries(matrix: &[[Pressure; 6]; 6], table: &str) -> Result<(), Diagnostic> {
    // A matrix that a program has turned by right angles keeps some rounding.
    let slack = 1e-9 * matrix.as_flattened().iter().map(|entry| entry.0.abs()).fold(0.0, f64::max);
    for (row, column) in (0..6).flat_map(|row| (0..6).map(move |column| (row, column))) {
        let (entry, mirrored) = (matrix[row][column], matrix[column][row]);
        let (path, key) =
            (format!("{table}.stiffness[{row}][{column}]"), format!("c{}{}", row + 1, column + 1));
        if (entry.0 - mirrored.0).abs() > slack {
            let error = Diagnostic::error("the stiffness matrix is not symmetric");
            return Err(error.at(path, format!("{key} is {entry:.6}, and its mirror image {mirrored:.6}")));
        }
        if row != column && row.max(column) >= 3 && entry.0.abs() > slack {
            return Err(Diagnostic::error("the stiffness is not orthotropic along the axes of the grid")
                .at(path, format!("{key} must be zero"))
                .help("turn the specimen so that the material's axes are x, y and z"));
        }
    }
    Ok(())
}

/// The constant to blame and why, by Sylvester's criterion.
fn indefiniteness(moduli: &Moduli, has_y: bool) -> Option<(&'static str, String)> {
    let c = &moduli.normal;
    let constants = &CONSTANTS[..if has_y { 9 } else { 4 }];
    for &(key, row, _) in constants.iter().filter(|(_, row, column)| row == column) {
        if (if row < 3 { c[row][row] } else { moduli.shear[row - 3] }) <= 0.0 {
            return Some((key, format!("{key} must be positive")));
        }
    }
    for &(key, row, column) in constants.iter().filter(|(_, row, column)| row != column) {
        let (largest, [i, j]) = (Pressure((c[row][row] * c[column][column]).sqrt()), [row + 1, column + 1]);
        if c[row][column].abs() >= largest.0 {
            return Some((
                key,
                format!("the size of {key} must be below √(c{i}{i} c{j}{j}), or {largest:.4}"),
            ));
        }
    }
    let determinant = c[0][0] * c[1][1] * c[2][2] + 2.0 * c[0][1] * c[0][2] * c[1][2]
        - (0..3).map(|i| c[i][i] * c[(i + 1) % 3][(i + 2) % 3].powi(2)).sum::<f64>();
    let cause = "c12, c13 and c23 do not suit each other: the determinant of c11 to c33 must be positive";
    (has_y && determinant <= 0.0).then(|| ("c12", cause.to_owned()))
}
