//! SEG-Y: traces out, and models or traces in.

mod read;
mod write;

pub use self::read::{Section, read};
pub use self::write::{INTERVAL_WARNING, Layout, TraceHeader, Writer};

const TEXT_BYTES: usize = 3200;
/// The text header and the binary header.
const HEADER_BYTES: usize = 3600;
const TRACE_HEADER_BYTES: usize = 240;

/// Where the fields of the binary header start in the file, counted from 1 as in the standard.
mod field {
    pub const TRACES_PER_ENSEMBLE: usize = 3213;
    pub const INTERVAL: usize = 3217;
    pub const SAMPLES: usize = 3221;
    pub const FORMAT: usize = 3225;
    pub const MEASUREMENT_SYSTEM: usize = 3255;
    pub const EXTENDED_SAMPLES: usize = 3269;
    pub const EXTENDED_INTERVAL: usize = 3273;
    pub const BYTE_ORDER: usize = 3297;
    pub const REVISION: usize = 3501;
    pub const FIXED_LENGTH: usize = 3503;
    pub const EXTENDED_TEXT_HEADERS: usize = 3505;
    pub const EXTRA_TRACE_HEADERS: usize = 3507;
    pub const TRACES: usize = 3513;
    pub const FIRST_TRACE: usize = 3521;
    pub const TRAILERS: usize = 3529;
}

/// The same within a trace's header.
mod trace_field {
    pub const NUMBER_IN_LINE: usize = 1;
    pub const NUMBER_IN_FILE: usize = 5;
    pub const SHOT: usize = 9;
    pub const RECEIVER: usize = 13;
    pub const KIND: usize = 29;
    pub const RECEIVER_ELEVATION: usize = 41;
    pub const SOURCE_DEPTH: usize = 49;
    pub const ELEVATION_SCALE: usize = 69;
    pub const COORDINATE_SCALE: usize = 71;
    pub const SOURCE_X: usize = 73;
    pub const SOURCE_Y: usize = 77;
    pub const RECEIVER_X: usize = 81;
    pub const RECEIVER_Y: usize = 85;
    pub const COORDINATE_UNITS: usize = 89;
    pub const SAMPLES: usize = 115;
    pub const INTERVAL: usize = 117;
    pub const INLINE: usize = 189;
    pub const CROSSLINE: usize = 193;
}
