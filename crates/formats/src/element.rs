//! The number types that binary files are written in.

use std::io::{self, Write};

const _: () = assert!(cfg!(target_endian = "little"), "files are written from memory as little-endian");

/// A number type that NumPy and VTK both know.
pub trait Element: bytemuck::Pod {
    /// NumPy's name for it.
    const NUMPY: &'static str;
    /// VTK's name for it.
    const VTK: &'static str;
}

macro_rules! elements {
    ($($type:ty: $numpy:literal, $vtk:literal;)*) => {$(
        impl Element for $type {
            const NUMPY: &'static str = $numpy;
            const VTK: &'static str = $vtk;
        }
    )*};
}

elements! {
    u8: "|u1", "UInt8";
    u16: "<u2", "UInt16";
    u32: "<u4", "UInt32";
    u64: "<u8", "UInt64";
    f32: "<f4", "Float32";
    f64: "<f8", "Float64";
}

pub(crate) fn write_values<T: Element>(out: &mut impl Write, values: &[T]) -> io::Result<()> {
    out.write_all(bytemuck::cast_slice(values))
}

/// A writer was given data that disagrees with what it was told to expect.
pub(crate) fn misuse(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}
