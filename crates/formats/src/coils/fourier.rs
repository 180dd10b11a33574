//! Tables of Fourier coefficients, as SIMSOPT ships them.

use std::path::Path;

use super::{Coil, CoilSet, FourierCurve, Shape, ensure_within_limits};
use crate::ReadError;
use crate::text::{Text, ensure_no_column_numbers, read_text, rows_of_numbers};

/// Reads the distinct coils of a machine, each a group of its own with a current of 1 A.
///
/// The table holds no currents and no symmetry; [`CoilSet::repeated`] gives the whole machine.
pub fn read_fourier(path: &Path) -> Result<CoilSet, ReadError> {
    read_text(path, parse)
}

fn parse(text: &Text<'_>) -> Result<CoilSet, String> {
    ensure_no_column_numbers(text)?;
    let mut rows = rows_of_numbers(text).peekable();
    let first = rows.peek().ok_or("it holds no numbers")?;
    let columns = first.fields.len();
    if !columns.is_multiple_of(6) {
        return Err(first.fault(format!(
            "{columns} columns, where each coil needs six: sin x, cos x, sin y, cos y, sin z, cos z"
        )));
    }
    let (count, mut last_line) = (columns / 6, first.line);
    ensure_within_limits(count, 0).map_err(|cause| first.fault(cause))?;
    let mut curves = vec![FourierCurve { cos: Vec::new(), sin: Vec::new(), nodes: None }; count];
    for (mode, row) in rows.enumerate() {
        row.ensure_fields(columns, "as in the first row")?;
        ensure_within_limits(count, 2 * count * (mode + 1)).map_err(|cause| row.fault(cause))?;
        for (index, curve) in curves.iter_mut().enumerate() {
            let [sin_x, cos_x, sin_y, cos_y, sin_z, cos_z] = row.numbers(6 * index)?;
            curve.sin.push([sin_x, sin_y, sin_z]);
            curve.cos.push([cos_x, cos_y, cos_z]);
        }
        last_line = row.line;
    }

    let mut set = CoilSet::default();
    if curves.iter().any(|curve| curve.sin[0] != [0.0; 3]) {
        let warning = "the first row of the Fourier table has sine terms, which mode 0 ignores; \
                       check that it starts at mode 0 and that sines come before cosines";
        set.warnings.push(warning.to_owned());
    }
    for (group, curve) in curves.into_iter().enumerate() {
        let name = format!("coil {}", group + 1);
        if !curve.has_length() {
            return Err(format!("line {last_line}: the table ends, and {name} has no mode above 0"));
        }
        set.groups.push(name);
        set.coils.push(Coil { group, current: 1.0, shape: Shape::Fourier(curve) });
    }
    Ok(set)
}
