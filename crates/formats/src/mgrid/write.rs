//! Writes an mgrid file with the dimensions and variables of MAKEGRID's.

use std::cell::RefCell;
use std::io::{self, Cursor, Seek, SeekFrom, Write};
use std::rc::Rc;

use netcdf3::{DataSet, DataType, FileWriter, InvalidDataSet, Version, WriteError};

use super::{FIELD, Mgrid, Mode, POTENTIAL, variable_name};
use crate::element::misuse;

const NAME_BYTES: usize = 30;

enum Values<'a> {
    Count(usize),
    Text(&'a [u8]),
    Numbers(&'a [f64]),
}

type Variable<'a> = (String, &'static [&'static str], Values<'a>);

impl Mgrid {
    /// Writes NetCDF-3 with 64-bit offsets. Tables that do not fit the grid or are not finite are refused.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let has_potential = self.groups.iter().any(|group| group.potential.is_some());
        self.grid.check(self.groups.len(), has_potential).map_err(|cause| misuse(&cause))?;
        let names: Vec<u8> = self.groups.iter().flat_map(|group| padded(&group.name)).collect();
        let currents: Vec<f64> = self.groups.iter().map(|group| group.raw_current).collect();
        let variables = self.variables(&names, &currents);
        for (name, dimensions, values) in &variables {
            if let Values::Numbers(numbers) = values {
                let fits = dimensions.len() < 3 || numbers.len() == self.grid.nodes();
                if !fits || !numbers.iter().all(|number| number.is_finite()) {
                    return Err(misuse(&format!("`{name}` does not fit the grid or is not finite")));
                }
            }
        }
        let definition = self.definition(&variables).map_err(|cause| misuse(&format!("{cause:?}")))?;
        let file = encode(&definition, &variables).map_err(|cause| misuse(&format!("{cause:?}")))?;
        out.write_all(&file)?;
        out.flush()
    }

    fn variables<'a>(&'a self, names: &'a [u8], currents: &'a [f64]) -> Vec<Variable<'a>> {
        let grid = &self.grid;
        let mode = match self.mode {
            Mode::Raw => b"R",
            Mode::Scaled => b"S",
            Mode::Unspecified => b"N",
        };
        let head: [(&str, &[&str], Values<'a>); 12] = [
            ("ir", &[], Values::Count(grid.r_nodes)),
            ("jz", &[], Values::Count(grid.z_nodes)),
            ("kp", &[], Values::Count(grid.planes)),
            ("nfp", &[], Values::Count(grid.periods)),
            ("nextcur", &[], Values::Count(self.groups.len())),
            ("rmin", &[], Values::Numbers(&grid.r_range[..1])),
            ("zmin", &[], Values::Numbers(&grid.z_range[..1])),
            ("rmax", &[], Values::Numbers(&grid.r_range[1..])),
            ("zmax", &[], Values::Numbers(&grid.z_range[1..])),
            ("coil_group", &["external_coil_groups", "stringsize"], Values::Text(names)),
            ("mgrid_mode", &["dim_00001"], Values::Text(mode)),
            ("raw_coil_cur", &["external_coils"], Values::Numbers(currents)),
        ];
        let mut variables =
            Vec::from(head.map(|(name, dimensions, values)| (name.to_owned(), dimensions, values)));
        for (index, group) in self.groups.iter().enumerate() {
            let potential = POTENTIAL.iter().zip(group.potential.iter().flatten());
            for (component, table) in FIELD.iter().zip(&group.field).chain(potential) {
                variables.push((
                    variable_name(component, index),
                    &["phi", "zee", "rad"],
                    Values::Numbers(table),
                ));
            }
        }
        variables
    }

    fn definition(&self, variables: &[Variable<'_>]) -> Result<DataSet, InvalidDataSet> {
        let mut definition = DataSet::new();
        for (name, size) in [
            ("stringsize", NAME_BYTES),
            ("external_coil_groups", self.groups.len()),
            ("dim_00001", 1),
            ("external_coils", self.groups.len()),
            ("rad", self.grid.r_nodes),
            ("zee", self.grid.z_nodes),
            ("phi", self.grid.planes),
        ] {
            definition.add_fixed_dim(name, size)?;
        }
        for (name, dimensions, values) in variables {
            let kind = match values {
                Values::Count(_) => DataType::I32,
                Values::Text(_) => DataType::U8,
                Values::Numbers(_) => DataType::F64,
            };
            definition.add_var(name, dimensions, kind)?;
        }
        Ok(definition)
    }
}

/// Blanks pad a name, which is cut between characters.
fn padded(name: &str) -> Vec<u8> {
    let end = (0..=NAME_BYTES).rfind(|&end| name.is_char_boundary(end)).unwrap_or(0);
    name[..end].bytes().chain([b' '; NAME_BYTES]).take(NAME_BYTES).collect()
}

fn encode(definition: &DataSet, variables: &[Variable<'_>]) -> Result<Vec<u8>, WriteError> {
    let file = SharedFile::default();
    let mut writer = FileWriter::open_seek_write("", Box::new(file.clone()))?;
    writer.set_def(definition, Version::Offset64Bit, 0)?;
    for (name, _, values) in variables {
        match *values {
            Values::Count(count) => writer.write_var_i32(name, &[count as i32])?,
            Values::Text(bytes) => writer.write_var_u8(name, bytes)?,
            Values::Numbers(numbers) => writer.write_var_f64(name, numbers)?,
        }
    }
    writer.close()?;
    Ok(file.0.take().into_inner())
}

/// The NetCDF library must own what it writes to, and seek in it.
#[derive(Clone, Default)]
struct SharedFile(Rc<RefCell<Cursor<Vec<u8>>>>);

impl Write for SharedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.borrow_mut().seek(position)
    }
}
