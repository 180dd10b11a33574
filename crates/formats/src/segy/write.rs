//! Writes SEG-Y of revision 2: big-endian IEEE singles under an EBCDIC text header.

use std::io::{self, Write};

use super::{HEADER_BYTES, TEXT_BYTES, TRACE_HEADER_BYTES, field, trace_field};
use crate::element::misuse;

/// What to tell the user unless [`Layout::has_whole_microseconds`].
pub const INTERVAL_WARNING: &str = "SEG-Y's usual sample interval is a whole number of microseconds. The true \
    one is in revision 2's double at bytes 3273-3280, which older readers ignore: they show a wrong time axis";

/// The size and time axis of a file.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// How many shots there are.
    pub shots: usize,
    /// The traces of each shot.
    pub receivers: usize,
    /// The length of each trace.
    pub samples: usize,
    /// The time of the first sample, in seconds. Only the text header can hold it.
    pub start_time: f64,
    /// The time between samples, in seconds.
    pub interval: f64,
}

impl Layout {
    /// Whether readers older than revision 2 find the right interval.
    pub fn has_whole_microseconds(&self) -> bool {
        (f64::from(self.microseconds()) / (self.interval * 1e6) - 1.0).abs() < 1e-9
    }

    /// Never 0, which old readers refuse or divide by.
    fn microseconds(&self) -> i16 {
        ((self.interval * 1e6).round() as i16).max(1)
    }

    /// 0 where only revision 2's longer field can hold them.
    fn short_samples(&self) -> u16 {
        self.samples.try_into().unwrap_or(0)
    }
}

/// Where a trace was sent and received: `[x, y, z]` in metres, with z as depth. SEG-Y keeps them to 0.1 mm.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraceHeader {
    /// The centre of the source.
    pub source: [f64; 3],
    /// The centre of the receiver.
    pub receiver: [f64; 3],
}

/// Writes traces one at a time, shot after shot.
pub struct Writer<W> {
    out: W,
    layout: Layout,
    written: usize,
}

impl<W: Write> Writer<W> {
    /// Writes the file's headers.
    pub fn new(mut out: W, layout: Layout) -> io::Result<Self> {
        let mut header = text_header(&layout);
        header.resize(HEADER_BYTES, 0);
        let mut put = |at: usize, bytes: &[u8]| header[at - 1..][..bytes.len()].copy_from_slice(bytes);
        put(field::TRACES_PER_ENSEMBLE, &i16::try_from(layout.receivers).unwrap_or(0).to_be_bytes());
        put(field::INTERVAL, &layout.microseconds().to_be_bytes());
        put(field::SAMPLES, &layout.short_samples().to_be_bytes());
        put(field::FORMAT, &5_u16.to_be_bytes());
        put(field::MEASUREMENT_SYSTEM, &1_u16.to_be_bytes());
        put(field::EXTENDED_SAMPLES, &(layout.samples as u32).to_be_bytes());
        put(field::EXTENDED_INTERVAL, &(layout.interval * 1e6).to_be_bytes());
        put(field::BYTE_ORDER, &[1, 2, 3, 4]);
        put(field::REVISION, &[2, 0]);
        put(field::FIXED_LENGTH, &1_u16.to_be_bytes());
        put(field::TRACES, &((layout.shots * layout.receivers) as u64).to_be_bytes());
        put(field::FIRST_TRACE, &(HEADER_BYTES as u64).to_be_bytes());
        out.write_all(&header)?;
        Ok(Self { out, layout, written: 0 })
    }

    /// Appends the next trace.
    pub fn write(&mut self, header: &TraceHeader, samples: &[f32]) -> io::Result<()> {
        let layout = self.layout;
        if samples.len() != layout.samples || self.written == layout.shots * layout.receivers {
            return Err(misuse("a trace disagrees with the layout of its SEG-Y file"));
        }
        let mut trace = vec![0; TRACE_HEADER_BYTES];
        let mut put = |at: usize, bytes: &[u8]| trace[at - 1..][..bytes.len()].copy_from_slice(bytes);
        for (at, index) in [
            (trace_field::NUMBER_IN_LINE, self.written),
            (trace_field::NUMBER_IN_FILE, self.written),
            (trace_field::SHOT, self.written / layout.receivers),
            (trace_field::RECEIVER, self.written % layout.receivers),
        ] {
            put(at, &(index as u32 + 1).to_be_bytes());
        }
        for (at, metres) in [
            (trace_field::SOURCE_X, header.source[0]),
            (trace_field::SOURCE_Y, header.source[1]),
            (trace_field::SOURCE_DEPTH, header.source[2]),
            (trace_field::RECEIVER_X, header.receiver[0]),
            (trace_field::RECEIVER_Y, header.receiver[1]),
            (trace_field::RECEIVER_ELEVATION, -header.receiver[2]),
        ] {
            put(at, &((metres * 1e4).round() as i32).to_be_bytes());
        }
        for (at, value) in [
            (trace_field::KIND, 1),
            (trace_field::ELEVATION_SCALE, -10_000),
            (trace_field::COORDINATE_SCALE, -10_000),
            (trace_field::COORDINATE_UNITS, 1),
            (trace_field::INTERVAL, layout.microseconds()),
        ] {
            put(at, &value.to_be_bytes());
        }
        put(trace_field::SAMPLES, &layout.short_samples().to_be_bytes());
        trace.extend(samples.iter().flat_map(|sample| sample.to_be_bytes()));
        self.written += 1;
        self.out.write_all(&trace)
    }

    /// Confirms that every trace is there.
    pub fn finish(mut self) -> io::Result<()> {
        if self.written < self.layout.shots * self.layout.receivers {
            return Err(misuse("fewer traces than the layout of a SEG-Y file holds"));
        }
        self.out.flush()
    }
}

fn text_header(layout: &Layout) -> Vec<u8> {
    let mut lines = vec![
        "TRACES FROM FIELDSMITH, IN SI UNITS".to_owned(),
        format!("{} SHOTS OF {} TRACES OF {} SAMPLES", layout.shots, layout.receivers, layout.samples),
        format!("FIRST SAMPLE AT {:E} S", layout.start_time),
        format!("SAMPLE INTERVAL {:E} S", layout.interval),
        "THE EXACT INTERVAL IS THE DOUBLE AT BYTES 3273-3280, IN MICROSECONDS".to_owned(),
        "SHOT AT TRACE BYTES 9-12, RECEIVER AT 13-16".to_owned(),
    ];
    lines.resize(TEXT_BYTES / 80 - 2, String::new());
    lines.extend(["SEG-Y_REV2.0".to_owned(), "END TEXTUAL HEADER".to_owned()]);
    let cards: String = (1..).zip(lines).map(|(number, line)| format!("C{number:2} {line:76}")).collect();
    cards.bytes().map(ebcdic).collect()
}

fn ebcdic(ascii: u8) -> u8 {
    match ascii {
        b'A'..=b'I' => 0xc1 + (ascii - b'A'),
        b'J'..=b'R' => 0xd1 + (ascii - b'J'),
        b'S'..=b'Z' => 0xe2 + (ascii - b'S'),
        b'0'..=b'9' => 0xf0 + (ascii - b'0'),
        b'.' => 0x4b,
        b'-' => 0x60,
        b',' => 0x6b,
        b'_' => 0x6d,
        _ => 0x40,
    }
}
