//! Moves double-double fields and tables, which a device holds as two words of f64.

use std::collections::HashMap;

use fieldsmith_kernel::{DoubleDouble, Field, Number, Program, Table, Type};

use super::Loaded;
use super::transfer::{check_rows, convert};
use crate::error::Result;

/// How a program that has double-double numbers differs from the one that is loaded.
pub(super) struct Words {
    /// The program as it was traced.
    pub program: Program,
    pub low_words: HashMap<Field, Field>,
}

impl Words {
    pub fn splits_field(&self, field: Field) -> bool {
        self.low_words.contains_key(&field)
    }

    pub fn splits_table(&self, table: Table) -> bool {
        self.program[table].ty == Type::Dd
    }

    pub fn fill_field<T: Number>(
        &self,
        loaded: &Loaded,
        field: Field,
        fill: impl Fn([usize; 2], &mut [T]) + Sync,
    ) -> Result<()> {
        for (word, field) in [field, self.low_words[&field]].into_iter().enumerate() {
            loaded.fill_field(field, |position, row: &mut [f64]| {
                let mut values = vec![T::default(); row.len()];
                fill(position, &mut values);
                for (cell, value) in row.iter_mut().zip(values) {
                    let DoubleDouble { hi, lo } = convert(value);
                    *cell = [hi, lo][word];
                }
            })?;
        }
        Ok(())
    }

    pub fn read_plane<T: Number>(&self, loaded: &Loaded, field: Field, z: usize) -> Result<Vec<T>> {
        let (high, low) = (loaded.read_plane(field, z)?, loaded.read_plane(self.low_words[&field], z)?);
        Ok(high.into_iter().zip(low).map(|(hi, lo)| convert(DoubleDouble { hi, lo })).collect())
    }

    pub fn write_table<T: Number>(&self, loaded: &Loaded, table: Table, entries: &[T]) -> Result<()> {
        check_rows(&self.program[table], entries.len())?;
        let numbers: Vec<DoubleDouble> = entries.iter().copied().map(convert).collect();
        loaded.write_table::<f64>(table, bytemuck::cast_slice(&numbers))
    }

    pub fn read_table<T: Number>(&self, loaded: &Loaded, table: Table) -> Result<Vec<T>> {
        let words: Vec<f64> = loaded.read_table(table)?;
        Ok(words.chunks(2).map(|pair| convert(DoubleDouble { hi: pair[0], lo: pair[1] })).collect())
    }
}
