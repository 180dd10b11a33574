//! NumPy arrays of plain numbers, in either byte order and either axis order.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use super::{Cause, Pixel, PixelSink, Source, ensure_within_limits, planes_and_pixels};
use crate::input;

/// NumPy's own limit; a header of plain numbers takes about a hundred bytes.
const LONGEST_HEADER: u64 = 10_000;
const DAMAGED: &str = "its NPY header is damaged";

pub(super) struct NpyFile {
    file: File,
    data_start: u64,
    shape: Vec<usize>,
    dtype: Dtype,
    /// All the data of a Fortran-order file, whose planes are scattered through it.
    fortran_data: Option<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub(super) struct Dtype {
    is_big_endian: bool,
    kind: u8,
    pub(super) bytes: usize,
}

impl Dtype {
    pub(super) fn parse(descr: &str) -> Option<Self> {
        let &[order, kind, digit] = descr.as_bytes() else { return None };
        let is_known = matches!(
            (kind, digit),
            (b'b', b'1') | (b'u' | b'i', b'1' | b'2' | b'4' | b'8') | (b'f', b'4' | b'8')
        );
        (is_known && b"<>|=".contains(&order)).then(|| Self {
            is_big_endian: order == b'>',
            kind,
            bytes: usize::from(digit - b'0'),
        })
    }

    fn decode(self, bytes: &[u8]) -> Pixel {
        let bits = input::bits(bytes, self.is_big_endian);
        let unused = 64 - 8 * self.bytes;
        Pixel::Number(match (self.kind, self.bytes) {
            (b'f', 4) => f32::from_bits(bits as u32).into(),
            (b'f', _) => f64::from_bits(bits),
            (b'i', _) => ((bits << unused) as i64 >> unused) as f64,
            _ => bits as f64,
        })
    }
}

/// What follows `'key':` in the Python dictionary that a header is.
fn entry<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    Some(header.split_once(&format!("'{key}'"))?.1.trim_start().strip_prefix(':')?.trim_start())
}

fn parse_shape(header: &str) -> Option<Vec<usize>> {
    let extents = entry(header, "shape")?.strip_prefix('(')?.split_once(')')?.0;
    // Python 2 wrote an L after each number.
    extents
        .split([',', ' ', 'L'])
        .filter(|extent| !extent.is_empty())
        .map(|extent| extent.parse().ok())
        .collect()
}

fn read_header(file: &mut File) -> Option<String> {
    let mut magic_and_version = [0; 8];
    file.read_exact(&mut magic_and_version).ok()?;
    let mut length = [0; 8];
    file.read_exact(&mut length[..if magic_and_version[6] == 1 { 2 } else { 4 }]).ok()?;
    let length = Some(u64::from_le_bytes(length)).filter(|&length| length <= LONGEST_HEADER)?;
    let mut header = String::new();
    file.take(length).read_to_string(&mut header).ok()?;
    Some(header.replace('"', "'"))
}

impl NpyFile {
    /// An array in C order that something else than a header describes.
    pub(super) fn bare(file: File, data_start: u64, shape: Vec<usize>, dtype: Dtype) -> Self {
        Self { file, data_start, shape, dtype, fortran_data: None }
    }

    pub(super) fn open(mut file: File) -> Result<Self, Cause> {
        let header = read_header(&mut file).ok_or(DAMAGED)?;
        let descr = entry(&header, "descr").ok_or(DAMAGED)?;
        let dtype = (descr.strip_prefix('\'').and_then(|rest| Dtype::parse(rest.split_once('\'')?.0)))
            .ok_or("its dtype is not bool, an integer type, float32 or float64")?;
        let shape = parse_shape(&header).ok_or(DAMAGED)?;
        if !(1..=3).contains(&shape.len()) {
            return Err(format!("it has {} axes, where 1 to 3 are allowed", shape.len()).into());
        }
        ensure_within_limits(&shape)?;

        let data_start = file.stream_position()?;
        let claimed = shape.iter().product::<usize>() * dtype.bytes;
        let held = file.metadata()?.len().saturating_sub(data_start);
        if held < claimed as u64 {
            return Err(
                format!("it is cut short: its header claims {claimed} bytes, and it holds {held}").into()
            );
        }
        let fortran_data = match entry(&header, "fortran_order") {
            Some(order) if order.starts_with("False") => None,
            Some(order) if order.starts_with("True") => {
                let mut data = Vec::new();
                data.try_reserve_exact(claimed)
                    .map_err(|_| "it does not fit in memory; save it in C order")?;
                if file.by_ref().take(claimed as u64).read_to_end(&mut data)? < claimed {
                    return Err("it was cut short while it was read".into());
                }
                Some(data)
            }
            _ => return Err(DAMAGED.into()),
        };
        Ok(Self { file, data_start, shape, dtype, fortran_data })
    }
}

impl Source for NpyFile {
    fn shape(&self) -> Vec<usize> {
        self.shape.clone()
    }

    fn read_plane(&mut self, index: usize, sink: PixelSink<'_>) -> Result<(), Cause> {
        let (planes, pixels) = planes_and_pixels(&self.shape);
        let size = self.dtype.bytes;
        if let Some(data) = &self.fortran_data {
            let columns = self.shape[self.shape.len() - 1];
            let rows = pixels / columns;
            return (0..pixels).try_for_each(|pixel| {
                let position = index + planes * (pixel / columns + rows * (pixel % columns));
                sink(self.dtype.decode(&data[position * size..][..size]))
            });
        }
        let mut data = vec![0; pixels * size];
        self.file.seek(SeekFrom::Start(self.data_start + (index * data.len()) as u64))?;
        self.file.read_exact(&mut data)?;
        data.chunks_exact(size).try_for_each(|bytes| sink(self.dtype.decode(bytes)))
    }
}
