//! Reads SEG-Y files whose traces have one length, in either byte order.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::{HEADER_BYTES, TEXT_BYTES, TRACE_HEADER_BYTES, field, trace_field};
use crate::ReadError;
use crate::input::{self, Cause};

const MOST_VALUES: u64 = 1 << 30;

/// The traces of a file. In a model each is a column, from the top down.
#[derive(Clone, Debug)]
pub struct Section {
    /// How many traces there are.
    pub traces: usize,
    /// The length of each.
    pub samples: usize,
    /// The traces, one after another. All are finite.
    pub values: Vec<f64>,
    /// The binary header's sample interval: microseconds in a record, and anything in a model.
    pub interval: f64,
    /// How many traces make a line, if their inline and crossline numbers form a grid of several lines.
    pub traces_per_line: Option<usize>,
}

impl Section {
    /// The values with the trace as the fastest axis: `[z, x]`, or `[z, y, x]` where each line is one y.
    pub fn by_depth(&self) -> Vec<f64> {
        (0..self.samples)
            .flat_map(|sample| self.values[sample..].iter().step_by(self.samples))
            .copied()
            .collect()
    }
}

/// Reads a whole file of IBM or IEEE floats, or integers. The binary header gives the traces' length, since their
/// own headers are often wrong.
pub fn read(path: &Path) -> Result<Section, ReadError> {
    read_section(path).map_err(|cause| ReadError::new(path, cause))
}

#[derive(Clone, Copy)]
struct ByteOrder {
    is_big_endian: bool,
}

impl ByteOrder {
    fn bits(self, bytes: &[u8]) -> u64 {
        input::bits(bytes, self.is_big_endian)
    }

    fn field(self, header: &[u8], at: usize, bytes: usize) -> u64 {
        self.bits(&header[at - 1..][..bytes])
    }
}

type Decoder = fn(u64) -> f64;

/// The size of a sample in the format of this code, and how to decode its bits.
fn sample_format(code: u64) -> Option<(usize, Decoder)> {
    Some(match code {
        1 => (4, ibm_float),
        2 => (4, |bits| f64::from(bits as i32)),
        3 => (2, |bits| f64::from(bits as i16)),
        5 => (4, |bits| f32::from_bits(bits as u32).into()),
        6 => (8, f64::from_bits),
        7 => (3, |bits| f64::from((bits as i32) << 8 >> 8)),
        8 => (1, |bits| f64::from(bits as i8)),
        9 => (8, |bits| bits as i64 as f64),
        10 => (4, |bits| bits as f64),
        11 => (2, |bits| bits as f64),
        12 => (8, |bits| bits as f64),
        15 => (3, |bits| bits as f64),
        16 => (1, |bits| bits as f64),
        _ => return None,
    })
}

/// A sign, a power of 16 in excess of 64, and a fraction of 24 bits.
fn ibm_float(bits: u64) -> f64 {
    let magnitude = (bits & 0xff_ffff) as f64 * 16_f64.powi((bits >> 24 & 0x7f) as i32 - 64 - 6);
    if bits >> 31 == 1 { -magnitude } else { magnitude }
}

fn read_section(path: &Path) -> Result<Section, Cause> {
    let mut file = BufReader::new(input::open(path)?);
    let length = file.get_ref().metadata()?.len();
    let mut header = [0; HEADER_BYTES];
    if length < (HEADER_BYTES + TRACE_HEADER_BYTES) as u64 {
        return Err(format!("its {length} bytes are too few for SEG-Y's headers").into());
    }
    file.read_exact(&mut header)?;
    // Format codes are below 256, so the byte that is zero tells the order.
    let order = ByteOrder { is_big_endian: header[field::FORMAT - 1] == 0 };
    let code = order.field(&header, field::FORMAT, 2);
    let (size, decode) = sample_format(code)
        .ok_or_else(|| format!("it is not SEG-Y of floats or integers: its format code is {code}"))?;
    // Earlier revisions leave these fields to anyone.
    let revision = header[field::REVISION - 1];
    let since_revision_2 = |at, bytes| if revision == 2 { order.field(&header, at, bytes) } else { 0 };
    let samples = match since_revision_2(field::EXTENDED_SAMPLES, 4) {
        0 => order.field(&header, field::SAMPLES, 2),
        samples => samples,
    };
    if samples == 0 {
        return Err("its binary header gives no number of samples".into());
    }
    let interval = match since_revision_2(field::EXTENDED_INTERVAL, 8) {
        0 => order.field(&header, field::INTERVAL, 2) as f64,
        bits => f64::from_bits(bits),
    };
    let has_revision = order.field(&header, field::REVISION, 2) != 0;
    let texts = if has_revision { order.field(&header, field::EXTENDED_TEXT_HEADERS, 2) } else { 0 };
    let start = match since_revision_2(field::FIRST_TRACE, 8) {
        0 => HEADER_BYTES as u64 + texts * TEXT_BYTES as u64,
        start => start,
    };
    let end = length.saturating_sub(since_revision_2(field::TRAILERS, 4) * TEXT_BYTES as u64);
    let header_bytes = (1 + since_revision_2(field::EXTRA_TRACE_HEADERS, 4)) * TRACE_HEADER_BYTES as u64;
    let trace_bytes = header_bytes + samples * size as u64;
    let held = end.saturating_sub(start);
    let (traces, promised) = (held / trace_bytes, since_revision_2(field::TRACES, 8));
    if traces == 0 || held % trace_bytes != 0 {
        return Err(format!(
            "it is cut short, or its traces differ in length: {held} bytes follow its headers, and a trace of \
             {samples} samples takes {trace_bytes}"
        )
        .into());
    }
    if promised > traces {
        return Err(
            format!("it is cut short: its header claims {promised} traces, and it holds {traces}").into()
        );
    }
    if traces * samples > MOST_VALUES {
        return Err(
            format!("its {traces} traces of {samples} samples are past the limit of 2³⁰ values").into()
        );
    }

    file.seek(SeekFrom::Start(start))?;
    let (traces, samples) = (traces as usize, samples as usize);
    let (mut values, mut places) = (Vec::with_capacity(traces * samples), Vec::with_capacity(traces));
    let mut trace = vec![0; trace_bytes as usize];
    for _ in 0..traces {
        file.read_exact(&mut trace)?;
        places.push([trace_field::INLINE, trace_field::CROSSLINE].map(|at| order.field(&trace, at, 4)));
        values
            .extend(trace[header_bytes as usize..].chunks_exact(size).map(|bytes| decode(order.bits(bytes))));
    }
    if let Some(index) = values.iter().position(|value| !value.is_finite()) {
        let (trace, sample) = (index / samples + 1, index % samples + 1);
        return Err(format!("sample {sample} of trace {trace} is not a finite number").into());
    }
    Ok(Section { traces, samples, values, interval, traces_per_line: traces_per_line(&places) })
}

/// Along a line one number stays, and the other repeats that of the first line.
fn traces_per_line(places: &[[u64; 2]]) -> Option<usize> {
    [(0, 1), (1, 0)].into_iter().find_map(|(stays, varies)| {
        let count = places.iter().position(|place| place[stays] != places[0][stays])?;
        let is_line = |line: &[[u64; 2]]| {
            line.len() == count
                && (line.iter().zip(places))
                    .all(|(place, first)| place[stays] == line[0][stays] && place[varies] == first[varies])
        };
        (count > 1 && places.chunks(count).all(is_line)).then_some(count)
    })
}
