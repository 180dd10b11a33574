//! Writes MAT files of level 5, which every MATLAB, Octave and SciPy reads.

use std::borrow::Cow;
use std::io::{self, Write};

use super::{HEADER_BYTES, class, data};
use crate::element::misuse;

/// What a struct's header keeps for the name of each field, its final zero included.
const FIELD_NAME_BYTES: usize = 32;

/// A MATLAB variable.
///
/// Shapes are MATLAB's, whose first axis is the fastest: traces stored `[shot, receiver, sample]` have the shape
/// `[samples, receivers, shots]`. A shape with one axis is a column.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// A shape and its doubles.
    Doubles(Vec<usize>, Cow<'a, [f64]>),
    /// A shape and its singles.
    Singles(Vec<usize>, Cow<'a, [f32]>),
    /// A row of characters.
    Text(&'a str),
    /// A cell array of one row.
    Cells(Vec<Value<'a>>),
    /// A struct, by its fields.
    Struct(Vec<(&'a str, Value<'a>)>),
}

impl Value<'_> {
    /// One double.
    pub fn scalar(value: f64) -> Self {
        Self::row([value])
    }

    /// A row of doubles.
    pub fn row(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        Self::Doubles(vec![1, values.len()], values.into())
    }

    /// A column of doubles.
    pub fn column(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        Self::Doubles(vec![values.len(), 1], values.into())
    }
}

/// Writes named variables, each of less than 2 GiB. Names must be MATLAB's identifiers.
pub fn write(mut out: impl Write, variables: &[(&str, Value<'_>)]) -> io::Result<()> {
    let elements: Vec<_> =
        variables.iter().map(|(name, value)| matrix(name, value)).collect::<Result<_, _>>()?;
    if elements.iter().any(|element| element.bytes() > i32::MAX as usize) {
        return Err(misuse("a variable of a MAT file cannot hold 2 GiB or more"));
    }
    write!(out, "{:1$}", "MATLAB 5.0 MAT-file, written by fieldsmith", HEADER_BYTES - 12)?;
    out.write_all(b"\0\0\0\0\0\0\0\0\0\x01IM")?;
    elements.iter().try_for_each(|element| element.write(&mut out))?;
    out.flush()
}

/// A tagged part of the file. Each starts with its length, so the whole tree is laid out before any is written.
enum DataElement<'a> {
    Plain(u32, Cow<'a, [u8]>),
    Matrix(Vec<DataElement<'a>>),
}

impl DataElement<'_> {
    fn words(kind: u32, words: &[u32]) -> Self {
        Self::Plain(kind, bytemuck::cast_slice(words).to_vec().into())
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Plain(_, bytes) if (1..=4).contains(&bytes.len()) => 8,
            Self::Plain(_, bytes) => 8 + bytes.len().next_multiple_of(8),
            Self::Matrix(parts) => 8 + parts.iter().map(Self::bytes).sum::<usize>(),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Plain(kind, bytes) => {
                let length = bytes.len() as u32;
                // MATLAB insists that a struct's length of names shares a word with its tag.
                let tag: &[u32] =
                    if self.bytes() == 8 && length > 0 { &[kind | length << 16] } else { &[*kind, length] };
                out.write_all(bytemuck::cast_slice(tag))?;
                out.write_all(bytes)?;
                out.write_all(&[0; 8][..self.bytes() - size_of_val(tag) - bytes.len()])
            }
            Self::Matrix(parts) => {
                out.write_all(bytemuck::cast_slice(&[data::MATRIX, self.bytes() as u32 - 8]))?;
                parts.iter().try_for_each(|part| part.write(out))
            }
        }
    }
}

fn matrix<'a>(name: &'a str, value: &'a Value<'_>) -> io::Result<DataElement<'a>> {
    let numbers = |kind, shape: &[usize], count: usize, bytes: &'a [u8]| {
        let fits = shape.iter().product::<usize>() == count;
        (fits.then(|| vec![DataElement::Plain(kind, bytes.into())]))
            .ok_or_else(|| misuse("an array's values disagree with its shape"))
    };
    let (class, mut shape, contents) = match value {
        Value::Doubles(shape, values) => {
            let contents = numbers(data::DOUBLE, shape, values.len(), bytemuck::cast_slice(values))?;
            (class::DOUBLE, shape.clone(), contents)
        }
        Value::Singles(shape, values) => {
            let contents = numbers(data::SINGLE, shape, values.len(), bytemuck::cast_slice(values))?;
            (class::SINGLE, shape.clone(), contents)
        }
        Value::Text(text) => {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let kind = if text.is_ascii() { data::UINT16 } else { data::UTF16 };
            (class::CHAR, vec![1, text.chars().count()], vec![DataElement::Plain(kind, bytes.into())])
        }
        Value::Cells(cells) => {
            let contents = cells.iter().map(|cell| matrix("", cell)).collect::<Result<_, _>>()?;
            (class::CELL, vec![1, cells.len()], contents)
        }
        Value::Struct(fields) => (class::STRUCT, vec![1, 1], struct_contents(fields)?),
    };
    shape.resize(shape.len().max(2), 1);
    let shape: Vec<u32> = shape.iter().map(|&extent| extent as u32).collect();
    let head = [
        DataElement::words(data::UINT32, &[class, 0]),
        DataElement::words(data::INT32, &shape),
        DataElement::Plain(data::INT8, name.as_bytes().into()),
    ];
    Ok(DataElement::Matrix(head.into_iter().chain(contents).collect()))
}

fn struct_contents<'a>(fields: &'a [(&str, Value<'_>)]) -> io::Result<Vec<DataElement<'a>>> {
    if fields.iter().any(|(name, _)| !name.is_ascii() || name.len() >= FIELD_NAME_BYTES) {
        return Err(misuse("the name of a struct's field must be at most 31 ASCII characters"));
    }
    let names: String = fields.iter().map(|(name, _)| format!("{name:\0<FIELD_NAME_BYTES$}")).collect();
    let head = [
        DataElement::words(data::INT32, &[FIELD_NAME_BYTES as u32]),
        DataElement::Plain(data::INT8, names.into_bytes().into()),
    ];
    head.into_iter().map(Ok).chain(fields.iter().map(|(_, value)| matrix("", value))).collect()
}
