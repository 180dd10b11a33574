//! Reads an mgrid file.

use std::fs::File;
use std::path::Path;

use netcdf3::{DataVector, FileReader};

use super::{CylindricalGrid, FIELD, GroupTable, Mgrid, Mode, POTENTIAL, header, variable_name};
use crate::ReadError;
use crate::input;
use crate::text::number::LARGEST;
use crate::text::quoted;

impl Mgrid {
    /// Reads a NetCDF-3 file, classic or with 64-bit offsets. Every value that it returns is finite.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let file = input::open(path).map_err(|cause| ReadError::new(path, cause))?;
        Variables::open(file).and_then(Variables::mgrid).map_err(|cause| ReadError::new(path, cause))
    }
}

struct Variables(FileReader);

impl Variables {
    fn open(mut file: File) -> Result<Self, String> {
        header::check(&mut file)?;
        let reader = FileReader::open_seek_read("", Box::new(file));
        reader.map(Self).map_err(|_| "its NetCDF header is damaged".to_owned())
    }

    fn mgrid(mut self) -> Result<Mgrid, String> {
        let grid = CylindricalGrid {
            r_nodes: self.count("ir")?,
            z_nodes: self.count("jz")?,
            planes: self.count("kp")?,
            periods: self.count("nfp")?,
            r_range: [self.number("rmin")?, self.number("rmax")?],
            z_range: [self.number("zmin")?, self.number("zmax")?],
        };
        let count = self.count("nextcur")?;
        grid.check(count, self.has("ar_001"))?;
        let mode = self.mode()?;
        let has_currents = self.has("raw_coil_cur") || mode == Mode::Scaled;
        let currents = if has_currents { self.numbers("raw_coil_cur")? } else { vec![1.0; count] };
        if currents.len() < count {
            return Err(format!("`raw_coil_cur` has {} entries for {count} groups", currents.len()));
        }
        let mut names = self.texts("coil_group")?.into_iter();
        let mut groups = Vec::new();
        for (group, &raw_current) in currents[..count].iter().enumerate() {
            let name = names.next().filter(|name| !name.is_empty()).unwrap_or(format!("group {}", group + 1));
            let field = self.vector(FIELD, group, &grid)?;
            let has_potential = self.has(&variable_name(POTENTIAL[0], group));
            let potential = has_potential.then(|| self.vector(POTENTIAL, group, &grid)).transpose()?;
            groups.push(GroupTable { name, raw_current, field, potential });
        }
        Ok(Mgrid { grid, mode, groups })
    }

    fn mode(&mut self) -> Result<Mode, String> {
        match self.texts("mgrid_mode")?.concat().to_uppercase().as_str() {
            "R" => Ok(Mode::Raw),
            "S" => Ok(Mode::Scaled),
            "N" | "" => Ok(Mode::Unspecified),
            other => Err(format!("`mgrid_mode` is {}, not R, S or N", quoted(other))),
        }
    }

    fn vector(
        &mut self,
        names: [&str; 3],
        group: usize,
        grid: &CylindricalGrid,
    ) -> Result<[Vec<f64>; 3], String> {
        let mut table = |component| {
            let name = variable_name(component, group);
            let (found, expected) = (self.shape(&name)?, [grid.planes, grid.z_nodes, grid.r_nodes]);
            if found != expected {
                return Err(format!(
                    "`{name}` has the shape {found:?}, where kp, jz and ir are {expected:?}"
                ));
            }
            self.numbers(&name)
        };
        Ok([table(names[0])?, table(names[1])?, table(names[2])?])
    }

    fn has(&self, name: &str) -> bool {
        self.0.data_set().has_var(name)
    }

    fn shape(&self, name: &str) -> Result<Vec<usize>, String> {
        let variable = self.0.data_set().get_var(name);
        let variable = variable.ok_or(format!("it lacks the variable `{name}` of an mgrid file"))?;
        Ok(variable.get_dims().iter().map(|dimension| dimension.size()).collect())
    }

    fn values(&mut self, name: &str) -> Result<DataVector, String> {
        self.shape(name)?;
        self.0.read_var(name).map_err(|_| format!("the values of `{name}` cannot be read"))
    }

    fn numbers(&mut self, name: &str) -> Result<Vec<f64>, String> {
        let numbers: Vec<f64> = match self.values(name)? {
            DataVector::F64(values) => values,
            DataVector::F32(values) => values.into_iter().map(f64::from).collect(),
            DataVector::I32(values) => values.into_iter().map(f64::from).collect(),
            DataVector::I16(values) => values.into_iter().map(f64::from).collect(),
            DataVector::I8(_) | DataVector::U8(_) => return Err(format!("`{name}` does not hold numbers")),
        };
        // The limit also catches NetCDF's mark for a value that was never written.
        match numbers.iter().position(|number| number.is_nan() || number.abs() > LARGEST) {
            Some(index) => Err(format!(
                "entry {index} of `{name}` is {:e}, not a number within ±{LARGEST:e}",
                numbers[index]
            )),
            None => Ok(numbers),
        }
    }

    fn number(&mut self, name: &str) -> Result<f64, String> {
        match self.numbers(name)?[..] {
            [number] => Ok(number),
            _ => Err(format!("`{name}` is not a single number")),
        }
    }

    fn count(&mut self, name: &str) -> Result<usize, String> {
        match self.number(name)? {
            number if number >= 0.0 && number.fract() == 0.0 => Ok(number as usize),
            number => Err(format!("`{name}` is {number}, which is not a count")),
        }
    }

    /// The padded strings along a variable's last dimension; none if the variable is absent.
    fn texts(&mut self, name: &str) -> Result<Vec<String>, String> {
        let Ok(shape) = self.shape(name) else { return Ok(Vec::new()) };
        let DataVector::U8(bytes) = self.values(name)? else { return Err(format!("`{name}` is not text")) };
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(&bytes[..bytes.len().min(100)])
                .replace(char::is_control, " ")
                .trim()
                .to_owned()
        };
        Ok(bytes
            .chunks(shape.last().map_or(1, |&width| width.max(1)))
            .take(super::MOST_GROUPS)
            .map(text)
            .collect())
    }
}
