//! The arrays that maps read and write.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{Access, Place, Statement};
use crate::declare::identifier;
use crate::graph::{NodeId, Op};
use crate::trace::{Recorded, Recording, record_statement, record_value};
use crate::types::{Number, Type};
use crate::value::{Operand, Value};

/// How the entries of an array lie in memory. The host always sees `[row, column]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Row after row: for arrays that are gathered, and flat ones of a single column.
    Rows,
    /// 32 rows side by side in each column: for arrays whose row is the item, or the counter of a `sum` or `each`.
    Interleaved,
}

/// Rows and columns of numbers. Clones are the same array. The number of rows never appears in generated source.
#[derive(Clone)]
pub struct Array(Arc<Declared>);

struct Declared {
    name: String,
    ty: Type,
    shape: [usize; 2],
    order: Order,
    storage: Box<dyn Any + Send + Sync>,
}

/// A column: a number, or a traced `I32`, of which any beyond the range stands for the last column.
#[derive(Clone, Copy, Debug)]
pub struct Column(Operand);

impl From<usize> for Column {
    fn from(column: usize) -> Self {
        Self(Operand::Integer(column as i64))
    }
}

impl From<Value> for Column {
    fn from(column: Value) -> Self {
        Self(column.into())
    }
}

impl Column {
    /// Its node, and its number if that is known.
    pub(super) fn resolve(
        self,
        recording: &mut Recording,
        columns: usize,
    ) -> Recorded<(NodeId, Option<usize>)> {
        let node = recording.typed(self.0, Type::I32)?;
        match recording.chain.graph.as_constant(node).map(i64::from_scalar) {
            Some(known) if !(0..columns as i64).contains(&known) => {
                Err(format!("there is no column {known} among {columns}"))
            }
            known => Ok((node, known.map(|column| column as usize))),
        }
    }
}

impl Array {
    /// An array of `[rows, columns]`. `storage` is whatever holds its entries on a device.
    pub fn new(
        name: &str,
        ty: Type,
        shape: [usize; 2],
        order: Order,
        storage: impl Any + Send + Sync,
    ) -> Self {
        Self(Arc::new(Declared { name: identifier(name), ty, shape, order, storage: Box::new(storage) }))
    }

    /// Its name, as an identifier.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The type of every entry.
    pub fn ty(&self) -> Type {
        self.0.ty
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.shape[0]
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.0.shape[1]
    }

    /// How it lies in memory.
    pub fn order(&self) -> Order {
        self.0.order
    }

    /// What was given to [`Array::new`], if it has this type.
    pub fn storage<T: Any>(&self) -> Option<&T> {
        self.0.storage.downcast_ref()
    }

    /// The number of rows, as an `I32` that is passed at launch.
    #[track_caller]
    pub fn row_count(&self) -> Value {
        super::argument(self.rows())
    }

    /// An entry of an array that this map never stores to. Rows that it lacks read as zero.
    pub fn at(&self, row: impl Into<Operand>, column: impl Into<Column>) -> Value {
        let (row, column) = (row.into(), column.into());
        record_value(|recording| {
            let access = self.access(recording, row, column)?;
            Ok(recording.chain.graph.add(Op::Entry(access), self.ty()))
        })
    }

    /// An entry as it is now. No other item may store to it, nor another turn of the same `each`.
    pub fn load(&self, row: impl Into<Operand>, column: impl Into<Column>) -> Value {
        let (row, column) = (row.into(), column.into());
        record_value(|recording| {
            let access = self.access(recording, row, column)?;
            recording.load(access, self.ty())
        })
    }

    /// Sets an entry, unless the array lacks the row. No other item may touch that entry, nor another turn of the
    /// same `each`.
    pub fn store(&self, row: impl Into<Operand>, column: impl Into<Column>, value: impl Into<Operand>) {
        let (row, column, value) = (row.into(), column.into(), value.into());
        record_statement(|recording| {
            let (access, value) = (self.access(recording, row, column)?, recording.typed(value, self.ty())?);
            if recording.body()?.is_in_sum() {
                return Err(format!("the term of a sum stores to `{}`", self.name()));
            }
            recording.push(Statement::Store(access, value))
        });
    }

    fn access(&self, recording: &mut Recording, row: Operand, column: Column) -> Recorded<Access> {
        let named = |error| format!("array `{}`: {error}", self.name());
        let row = recording.typed(row, Type::I32).map_err(named)?;
        let (column, _) = column.resolve(recording, self.columns()).map_err(named)?;
        let places = &mut recording.body()?.places;
        let known = places.iter().position(|place| matches!(place, Place::Array(other) if other == self));
        let place = known.unwrap_or_else(|| {
            places.push(Place::Array(self.clone()));
            places.len() - 1
        });
        Ok(Access { place: place as u32, row, column })
    }
}

impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {} × {} {}", self.name(), self.rows(), self.columns(), self.ty())
    }
}
