//! Reads images and volumes: PNG, BMP, TIFF (one page or a stack), NumPy arrays and raw voxels.
//!
//! Pixels are never resampled or converted. A colour with equal channels is that grey level, and a palette
//! entry is the colour that it shows, so one picture gives the same pixels however it was saved.

mod labels;
mod npy;
mod picture;
mod raw;
mod tiff_stack;

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

pub use self::labels::{Label, Labels};
pub use self::raw::RawLayout;
use crate::input::{self, Cause, ReadError};

/// 16384 × 16384.
const MOST_PIXELS_IN_A_PLANE: usize = 1 << 28;
/// 2048 × 2048 × 2048.
const MOST_PIXELS: usize = 1 << 33;
/// Some programs show such a picture turned, and others as it is stored.
const NOT_UPRIGHT: &str = "it is stored rotated or mirrored; save it upright";

impl ReadError {
    /// Whether the file starts like none of the formats that describe themselves.
    pub fn is_unknown_format(&self) -> bool {
        self.cause.is::<UnknownFormat>()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("it is not a PNG, BMP, TIFF or NPY file")]
struct UnknownFormat;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pixel {
    Number(f64),
    Colour([u8; 3]),
    Transparent,
}

impl Pixel {
    /// From grey, grey and alpha, RGB or RGBA. `full` is the largest value that a channel can hold.
    fn from_channels(channels: &[f64], full: f64) -> Self {
        match *channels {
            [_, 0.0] | [_, _, _, 0.0] => Self::Transparent,
            [red, green, blue, ..] => {
                match [red, green, blue].map(|channel| (channel * 255.0 / full).round() as u8) {
                    // No colour's name has equal channels, even if sixteen bits tell them apart.
                    [first, second, third] if first == second && second == third => Self::Number(red),
                    colour => Self::Colour(colour),
                }
            }
            _ => Self::Number(channels[0]),
        }
    }
}

type PixelSink<'a> = &'a mut dyn FnMut(Pixel) -> Result<(), Cause>;

trait Source {
    fn shape(&self) -> Vec<usize>;
    /// Passes on the pixels of one plane, row by row.
    fn read_plane(&mut self, index: usize, sink: PixelSink<'_>) -> Result<(), Cause>;
}

/// An open image or volume, read a plane at a time.
pub struct Raster {
    path: PathBuf,
    shape: Vec<usize>,
    source: Box<dyn Source>,
}

impl Raster {
    /// Reads a file's header. Its contents tell the format, not its name.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let source = open_source(path).map_err(|cause| ReadError::new(path, cause))?;
        Ok(Self { path: path.to_owned(), shape: source.shape(), source })
    }

    /// Opens a file of bare numbers, whose length must be just what the layout says.
    pub fn open_raw(path: &Path, layout: &RawLayout) -> Result<Self, ReadError> {
        let source = layout.open(path).map_err(|cause| ReadError::new(path, cause))?;
        Ok(Self { path: path.to_owned(), shape: source.shape(), source: Box::new(source) })
    }

    /// `[rows, columns]` or `[planes, rows, columns]`; a NumPy array may also have one axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// How many planes there are: one, unless this is a volume.
    pub fn planes(&self) -> usize {
        planes_and_pixels(&self.shape).0
    }

    /// The numbers in one plane, row by row. Colours and transparent pixels are errors.
    pub fn read_plane(&mut self, index: usize) -> Result<Vec<f64>, ReadError> {
        let mut values = Vec::new();
        self.for_each_pixel(index, |pixel| match pixel {
            Pixel::Number(value) => {
                values.push(value);
                Ok(())
            }
            _ => Err("is coloured or transparent, where a number is needed".to_owned()),
        })?;
        Ok(values)
    }

    /// `visit` refuses a pixel with words that follow "the pixel at …".
    fn for_each_pixel(
        &mut self,
        plane: usize,
        mut visit: impl FnMut(Pixel) -> Result<(), String>,
    ) -> Result<(), ReadError> {
        assert!(plane < self.planes(), "plane {plane} lies outside a shape of {:?}", self.shape);
        let columns = self.shape[self.shape.len() - 1];
        let of_plane = if self.shape.len() == 3 { format!("plane {plane}, ") } else { String::new() };
        let mut count = 0;
        let outcome = self.source.read_plane(plane, &mut |pixel| {
            visit(pixel).map_err(|fault| {
                format!("the pixel at {of_plane}row {}, column {} {fault}", count / columns, count % columns)
            })?;
            count += 1;
            Ok(())
        });
        let is_whole = count == planes_and_pixels(&self.shape).1;
        outcome
            .and_then(|()| if is_whole { Ok(()) } else { Err("its pixels disagree with its header".into()) })
            .map_err(|cause| ReadError::new(&self.path, cause))
    }
}

fn open_source(path: &Path) -> Result<Box<dyn Source>, Cause> {
    let mut file = input::open(path)?;
    let mut magic = Vec::new();
    file.by_ref().take(8).read_to_end(&mut magic)?;
    file.rewind()?;
    Ok(match magic[..] {
        [] => return Err("it is empty".into()),
        [0x89, b'P', b'N', b'G', ..] => Box::new(picture::read_png(file)?),
        [b'B', b'M', ..] => Box::new(picture::read_bmp(file)?),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
            Box::new(tiff_stack::TiffStack::open(file, magic[2..4].contains(&43))?)
        }
        [0xff, 0xd8, ..] => {
            return Err("it is a JPEG, whose compression invents values; save the original as PNG".into());
        }
        [b'P', b'K', 3, 4, ..] => {
            return Err(
                "it is a ZIP archive, such as NPZ; unpack it, or save one array with `numpy.save`".into()
            );
        }
        _ if magic.starts_with(crate::npy::MAGIC) => Box::new(npy::NpyFile::open(file)?),
        _ => return Err(UnknownFormat.into()),
    })
}

fn planes_and_pixels(shape: &[usize]) -> (usize, usize) {
    let (planes, plane) = shape.split_at(shape.len().saturating_sub(2));
    let product =
        |extents: &[usize]| extents.iter().fold(1, |product: usize, &next| product.saturating_mul(next));
    (product(planes), product(plane))
}

/// The fewest bytes that can hold a plane, if they are compressed at most so many times.
fn fewest_bytes([rows, columns]: [usize; 2], bits_per_pixel: u64, compression: u64) -> u64 {
    ((rows * columns) as u64).saturating_mul(bits_per_pixel) / 8 / compression
}

fn ensure_held(shape: &[usize], fewest_bytes: u64, held: u64) -> Result<(), Cause> {
    if fewest_bytes > held {
        return Err(
            format!("it is damaged or cut short: {held} bytes cannot hold the shape {shape:?}").into()
        );
    }
    Ok(())
}

/// Every reader calls this before it allocates what a header claims.
fn ensure_within_limits(shape: &[usize]) -> Result<(), Cause> {
    let (planes, pixels) = planes_and_pixels(shape);
    if planes == 0 || pixels == 0 {
        return Err("it holds no values".into());
    }
    if pixels > MOST_PIXELS_IN_A_PLANE || planes.saturating_mul(pixels) > MOST_PIXELS {
        return Err(format!(
            "its shape, {shape:?}, is past the limit of 16384² values a plane and 2048³ in all"
        )
        .into());
    }
    Ok(())
}
