//! Reads the numbers in a struct of a MAT file: level 5 or 7 in either byte order, or 7.3, which is HDF5.

use std::io::Read;
use std::path::Path;

use flate2::read::ZlibDecoder;

use super::{HEADER_BYTES, class, data};
use crate::hdf5::{MOST_VALUES, Node, Values};
use crate::input::{self, Cause};

const CUT_SHORT: &str = "it is damaged or cut short: a part of it claims more bytes than it holds";
const DAMAGED: &str = "it is damaged: the header of a variable makes no sense";
const MOST_BYTES: u64 = 8 << 30;
const COMPLEX_FLAG: u32 = 0x800;

/// Whether a file that starts with these bytes is one of MATLAB's.
pub fn is_mat(start: &[u8]) -> bool {
    matches!(start.get(HEADER_BYTES - 4..HEADER_BYTES), Some([0, 1 | 2, b'I', b'M'] | [1 | 2, 0, b'M', b'I']))
}

/// A variable that is a struct.
pub enum Struct {
    Level5 { matrix: Vec<u8>, is_big_endian: bool },
    Hdf5(Node),
}

impl Struct {
    /// `start` is what passed [`is_mat`].
    pub fn open(path: &Path, start: &[u8], name: &str) -> Result<Self, Cause> {
        if start[HEADER_BYTES - 4..HEADER_BYTES - 2].contains(&2) {
            return Self::in_hdf5(&Node::open(path)?, name);
        }
        let (file, is_big_endian) = (input::load(path, MOST_BYTES)?, start[HEADER_BYTES - 2] == b'M');
        let mut rest = Parts { bytes: file.get(HEADER_BYTES..).ok_or(CUT_SHORT)?, is_big_endian };
        while !rest.bytes.is_empty() {
            let (kind, part) = rest.next()?;
            // A variable's name comes early, so the others need not be unpacked.
            let unpack =
                |most| if kind == data::COMPRESSED { part.inflate(most) } else { Ok(part.first(most)) };
            let head = Matrix::new(Parts { bytes: &unpack(1024)?, is_big_endian })
                .map(|head| head.name == name.as_bytes());
            if head.unwrap_or(false) {
                return Ok(Self::Level5 { matrix: unpack(usize::MAX)?, is_big_endian });
            }
        }
        Err(format!("it has no variable `{name}`").into())
    }

    pub fn in_hdf5(root: &Node, name: &str) -> Result<Self, Cause> {
        if !root.groups()?.iter().any(|group| group == name) {
            return Err(format!("it has no struct `{name}`").into());
        }
        root.group(name).map(Self::Hdf5)
    }

    /// The numbers at a path such as `array.el_xc`, unless they are absent or empty. The shape is MATLAB's
    /// in reverse, so that its last axis is the fastest.
    pub fn numbers(&self, path: &str) -> Result<Option<Values<f64>>, Cause> {
        let found = match self {
            Self::Level5 { matrix, is_big_endian } => {
                let mut matrix = Some(Matrix::new(Parts { bytes: matrix, is_big_endian: *is_big_endian })?);
                for name in path.split('.') {
                    matrix = matrix.map(|matrix| matrix.field(name, path)).transpose()?.flatten();
                }
                matrix.map(|matrix| matrix.numbers(path)).transpose()?
            }
            Self::Hdf5(node) => in_group(node, path)?,
        };
        Ok(found.filter(|numbers| !numbers.values.is_empty()))
    }
}

fn in_group(node: &Node, path: &str) -> Result<Option<Values<f64>>, Cause> {
    match path.split_once('.') {
        Some((name, rest)) if node.groups()?.iter().any(|group| group == name) => {
            in_group(&node.group(name)?, rest)
        }
        // MATLAB stores an empty array as a list of its extents, and all others with at least two axes.
        None if node.has_dataset(path)? => {
            Ok(Some(node.numbers(path)?).filter(|numbers| numbers.shape != [2] || numbers.values != [0.0; 2]))
        }
        _ => Ok(None),
    }
}

/// A run of tagged data elements.
#[derive(Clone, Copy)]
struct Parts<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl Parts<'_> {
    fn bits(&self, bytes: &[u8]) -> u64 {
        input::bits(bytes, self.is_big_endian)
    }

    fn words(&self) -> impl Iterator<Item = u32> {
        self.bytes.chunks_exact(4).map(|word| self.bits(word) as u32)
    }

    fn first(&self, most: usize) -> Vec<u8> {
        self.bytes[..most.min(self.bytes.len())].to_vec()
    }

    /// The type and contents of the next element.
    fn next(&mut self) -> Result<(u32, Self), Cause> {
        let tag: Vec<u32> = self.words().take(2).collect();
        let &[kind, length] = &tag[..] else { return Err(CUT_SHORT.into()) };
        let (kind, start, length) =
            if kind >> 16 == 0 { (kind, 8, length) } else { (kind & 0xffff, 4, kind >> 16) };
        let end = start + length as usize;
        let bytes = self.bytes.get(start..end).ok_or(CUT_SHORT)?;
        let next = if kind == data::COMPRESSED { end } else { end.next_multiple_of(8) };
        self.bytes = self.bytes.get(next..).unwrap_or_default();
        Ok((kind, Self { bytes, ..*self }))
    }

    /// The contents of the element that these bytes are the compressed form of. Memory grows only as they come.
    fn inflate(&self, most: usize) -> Result<Vec<u8>, Cause> {
        let fault = |error| format!("its compressed data is damaged or cut short: {error}");
        let (mut decoder, mut tag, mut bytes) = (ZlibDecoder::new(self.bytes), [0; 8], Vec::new());
        decoder.read_exact(&mut tag).map_err(fault)?;
        // Asking for one byte more makes the decoder reach its checksum.
        decoder.take((self.bits(&tag[4..]) + 1).min(most as u64)).read_to_end(&mut bytes).map_err(fault)?;
        Ok(bytes)
    }
}

struct Matrix<'a> {
    flags: u32,
    shape: Vec<usize>,
    name: &'a [u8],
    contents: Parts<'a>,
}

impl<'a> Matrix<'a> {
    fn new(mut parts: Parts<'a>) -> Result<Self, Cause> {
        let flags = parts.next()?.1.words().next().ok_or(DAMAGED)?;
        let mut shape: Vec<usize> = parts.next()?.1.words().map(|extent| extent as usize).collect();
        shape.reverse();
        Ok(Self { flags, shape, name: parts.next()?.1.bytes, contents: parts })
    }

    fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
    }

    fn field(mut self, name: &str, path: &str) -> Result<Option<Self>, Cause> {
        if self.flags & 0xff != class::STRUCT || self.count() == 0 {
            return Ok(None);
        }
        if self.count() > 1 {
            return Err(
                format!("`{path}` lies in an array of {} structs; save one alone", self.count()).into()
            );
        }
        let name_bytes = self.contents.next()?.1.words().next().filter(|&bytes| bytes > 0).ok_or(DAMAGED)?;
        for padded in self.contents.next()?.1.bytes.chunks(name_bytes as usize) {
            let (_, field) = self.contents.next()?;
            if padded.split(|&byte| byte == 0).next() == Some(name.as_bytes()) && !field.bytes.is_empty() {
                return Self::new(field).map(Some);
            }
        }
        Ok(None)
    }

    /// MATLAB stores numbers in the narrowest type that holds them, whatever their class.
    fn numbers(mut self, path: &str) -> Result<Values<f64>, Cause> {
        if !(class::DOUBLE..=class::UINT64).contains(&(self.flags & 0xff)) || self.flags & COMPLEX_FLAG != 0 {
            return Err(format!("`{path}` is not an array of real numbers").into());
        }
        let (kind, part) = self.contents.next()?;
        let (size, decode): (usize, fn(u64) -> f64) = match kind {
            data::INT8 => (1, |bits| f64::from(bits as i8)),
            data::UINT8 => (1, |bits| bits as f64),
            data::INT16 => (2, |bits| f64::from(bits as i16)),
            data::UINT16 => (2, |bits| bits as f64),
            data::INT32 => (4, |bits| f64::from(bits as i32)),
            data::UINT32 => (4, |bits| bits as f64),
            data::SINGLE => (4, |bits| f32::from_bits(bits as u32).into()),
            data::DOUBLE => (8, f64::from_bits),
            data::INT64 => (8, |bits| bits as i64 as f64),
            data::UINT64 => (8, |bits| bits as f64),
            _ => return Err(DAMAGED.into()),
        };
        let (claimed, held) = (self.count(), part.bytes.len() / size);
        if claimed != held {
            return Err(format!("`{path}` claims {claimed} values, and holds {held}").into());
        }
        if held as u64 > MOST_VALUES {
            return Err(format!("the {held} values of `{path}` are past the limit of 2²⁹").into());
        }
        let values = part.bytes.chunks_exact(size).map(|bytes| decode(part.bits(bytes))).collect();
        Ok(Values { shape: self.shape, values })
    }
}
