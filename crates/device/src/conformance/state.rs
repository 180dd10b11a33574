//! Everything that a program stores, taken from a machine or the interpreter and compared bit for bit.

use fieldsmith_kernel::{DoubleDouble, Field, Interpreter, Number, Program, Scalar, Table, Type};

use super::case::{Case, cell_at};
use crate::Machine;
use crate::error::Result;

/// What a machine and the interpreter both do.
pub trait Engine {
    fn set_field<T: Number>(
        &mut self,
        field: Field,
        fill: impl Fn([usize; 2], &mut [T]) + Sync,
    ) -> Result<()>;
    fn set_table<T: Number>(&mut self, table: Table, entries: &[T]) -> Result<()>;
    fn plane<T: Number>(&self, field: Field, z: usize) -> Result<Vec<T>>;
    fn table<T: Number>(&self, table: Table) -> Result<Vec<T>>;
}

impl Engine for Machine {
    fn set_field<T: Number>(
        &mut self,
        field: Field,
        fill: impl Fn([usize; 2], &mut [T]) + Sync,
    ) -> Result<()> {
        self.fill_field(field, fill)
    }

    fn set_table<T: Number>(&mut self, table: Table, entries: &[T]) -> Result<()> {
        self.write_table(table, entries)
    }

    fn plane<T: Number>(&self, field: Field, z: usize) -> Result<Vec<T>> {
        self.read_plane(field, z)
    }

    fn table<T: Number>(&self, table: Table) -> Result<Vec<T>> {
        self.read_table(table)
    }
}

impl Engine for Interpreter<'_> {
    fn set_field<T: Number>(
        &mut self,
        field: Field,
        fill: impl Fn([usize; 2], &mut [T]) + Sync,
    ) -> Result<()> {
        self.fill_field(field, fill);
        Ok(())
    }

    fn set_table<T: Number>(&mut self, table: Table, entries: &[T]) -> Result<()> {
        self.write_table(table, entries);
        Ok(())
    }

    fn plane<T: Number>(&self, field: Field, z: usize) -> Result<Vec<T>> {
        Ok(self.read_plane(field, z))
    }

    fn table<T: Number>(&self, table: Table) -> Result<Vec<T>> {
        Ok(self.read_table(table))
    }
}

/// Gives an engine the case's data. All reals pass exactly through double-double, and all integers through `i64`.
pub fn load(engine: &mut impl Engine, case: &Case) -> Result<()> {
    load_as::<DoubleDouble>(engine, case, Type::is_real)?;
    load_as::<i64>(engine, case, Type::is_integer)
}

fn load_as<T: Number>(engine: &mut impl Engine, case: &Case, wanted: fn(Type) -> bool) -> Result<()> {
    let numbers = |values: &[Scalar]| values.iter().copied().map(T::from_scalar).collect::<Vec<T>>();
    for (field, values) in case.fields.iter().filter(|(_, values)| wanted(values[0].ty())) {
        let (values, [width, height, _]) = (numbers(values), case.program.grid_of(*field).extents());
        engine.set_field(*field, |[y, z], row| {
            row.copy_from_slice(&values[(z * height + y) * width..][..width])
        })?;
    }
    let mut tables = case.tables.iter().filter(|(_, entries)| wanted(entries[0].ty()));
    tables.try_for_each(|(table, entries)| engine.set_table(*table, &numbers(entries)))
}

/// Every field and table, in the order of declaration.
pub struct State {
    fields: Vec<Vec<Scalar>>,
    tables: Vec<Vec<Scalar>>,
}

impl State {
    pub fn of(engine: &impl Engine, program: &Program) -> Result<Self> {
        let field = |field: Field| {
            let (ty, mut values) = (program[field].element.value_type(), Vec::new());
            for z in 0..program.grid_of(field).extents()[2] {
                values.extend(scalars(ty, || engine.plane(field, z), || engine.plane(field, z))?);
            }
            Ok(values)
        };
        let table = |table: Table| scalars(program[table].ty, || engine.table(table), || engine.table(table));
        Ok(Self {
            fields: program.fields().map(field).collect::<Result<_>>()?,
            tables: program.tables().map(table).collect::<Result<_>>()?,
        })
    }

    /// Where this first differs from the interpreter's state, and how widely.
    pub fn difference(&self, expected: &Self, program: &Program) -> Option<String> {
        let in_fields = program.fields().find_map(|field| {
            let index = field.index();
            let place = |place| format!("cell {:?}", cell_at(program.grid_of(field), place));
            let difference = difference(&self.fields[index], &expected.fields[index], place)?;
            Some(format!("field {index} (`{}`) {difference}", program[field].name))
        });
        in_fields.or_else(|| {
            program.tables().find_map(|table| {
                let (index, columns) = (table.index(), program[table].columns);
                let place = |place| format!("row {}, column {}", place / columns, place % columns);
                let difference = difference(&self.tables[index], &expected.tables[index], place)?;
                Some(format!("table {index} (`{}`) {difference}", program[table].name))
            })
        })
    }

    /// Why agreeing with this state would prove little, if so.
    pub fn weakness(&self, start: &Self, case: &Case) -> Option<String> {
        let is_ordinary = |value: &Scalar| match *value {
            Scalar::F32(real) => real == 0.0 || real.is_normal(),
            Scalar::F64(real) => real == 0.0 || real.is_normal(),
            Scalar::Dd(real) => [real.hi, real.lo].iter().all(|word| *word == 0.0 || word.is_normal()),
            _ => true,
        };
        if let Some(value) =
            self.fields.iter().chain(&self.tables).flatten().find(|value| !is_ordinary(value))
        {
            return Some(format!("it reaches {value:?}, on which devices need not agree"));
        }
        let program = &case.program;
        let changed = program[case.advance].updates.iter().map(|&(field, _)| field);
        let mut dense_reals = changed.filter(|&field| {
            program[field].region.is_none() && program[field].element.value_type().is_real()
        });
        let is_lively = |field: Field| {
            let (now, before) = (&self.fields[field.index()], &start.fields[field.index()]);
            let moved = now.iter().zip(before).filter(|&(now, before)| now != before && now.bits() != 0);
            10 * moved.count() >= 9 * now.len()
        };
        (!dense_reals.any(is_lively)).then(|| "its fields stay still or go to zero".to_owned())
    }
}

fn scalars(
    ty: Type,
    reals: impl FnOnce() -> Result<Vec<DoubleDouble>>,
    integers: impl FnOnce() -> Result<Vec<i64>>,
) -> Result<Vec<Scalar>> {
    Ok(match ty.is_real() {
        true => reals()?.into_iter().map(|real| Scalar::Dd(real).convert(ty)).collect(),
        false => integers()?.into_iter().map(|integer| Scalar::I64(integer).convert(ty)).collect(),
    })
}

fn difference(found: &[Scalar], expected: &[Scalar], name: impl Fn(usize) -> String) -> Option<String> {
    if found.len() != expected.len() {
        return Some(format!("has {} values, not {}", found.len(), expected.len()));
    }
    let wrong: Vec<usize> = (0..found.len()).filter(|&place| found[place] != expected[place]).collect();
    let (&first, &last) = (wrong.first()?, wrong.last()?);
    Some(format!(
        "has {:?} at {} where the interpreter has {:?}; {} of {} values differ, the last at {}",
        found[first],
        name(first),
        expected[first],
        wrong.len(),
        found.len(),
        name(last)
    ))
}

#[cfg(test)]
mod tests {
    use super::super::Limits;
    use super::*;

    fn start() -> (Case, State, State) {
        let case = Case::generate(0, Limits { has_f64: true, exact_f32_division: true, cells: 500 }).unwrap();
        let mut interpreter = Interpreter::new(&case.program);
        load(&mut interpreter, &case).unwrap();
        let [one, other] = [(); 2].map(|()| State::of(&interpreter, &case.program).unwrap());
        (case, one, other)
    }

    #[test]
    fn even_the_sign_of_a_zero_is_a_difference() {
        let (case, mut found, mut expected) = start();
        assert_eq!(found.difference(&expected, &case.program), None);
        (found.tables[0][4], expected.tables[0][4]) = (Scalar::F32(-0.0), Scalar::F32(0.0));
        assert!(found.difference(&expected, &case.program).unwrap().contains("row 1, column 1"));
        found.fields.last_mut().unwrap()[3] = Scalar::F32(7.0);
        assert!(found.difference(&expected, &case.program).unwrap().contains("F32(7.0) at cell [3, 0, 0]"));
    }

    #[test]
    fn a_state_that_has_not_moved_proves_nothing() {
        let (case, before, after) = start();
        assert!(after.weakness(&before, &case).unwrap().contains("stay still"));
    }
}
