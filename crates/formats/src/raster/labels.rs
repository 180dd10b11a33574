//! Segmented images and volumes, in which each value or colour names a material.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::{Pixel, Raster, ReadError};

/// What a pixel of a segmented image shows. It reads and prints as `60`, `#ff0000` or `transparent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Label {
    /// A grey level or an array's entry. A grey colour such as `#3c3c3c` is its level, 60.
    Value(i64),
    /// Red, green and blue, not all equal.
    Colour([u8; 3]),
    /// A wholly transparent pixel.
    Transparent,
}

impl Label {
    fn of(pixel: Pixel) -> Result<Self, String> {
        match pixel {
            Pixel::Number(value) if value as i64 as f64 == value => Ok(Self::Value(value as i64)),
            Pixel::Number(value) => Err(format!("is {value}, but labels are whole numbers")),
            Pixel::Colour(colour) => Ok(Self::Colour(colour)),
            Pixel::Transparent => Ok(Self::Transparent),
        }
    }
}

impl FromStr for Label {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_colour = |digits: &&str| digits.len() == 6 && digits.chars().all(|c| c.is_ascii_hexdigit());
        let colour =
            text.strip_prefix('#').filter(is_colour).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        match (colour.map(u32::to_be_bytes), text.parse()) {
            (Some([_, channels @ ..]), _) => Self::of(Pixel::from_channels(&channels.map(f64::from), 255.0)),
            (_, Ok(value)) => Ok(Self::Value(value)),
            _ if text.eq_ignore_ascii_case("transparent") => Ok(Self::Transparent),
            _ => {
                Err(format!("`{text}` is not a whole number, a colour such as \"#ff0000\", or `transparent`"))
            }
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => write!(f, "{value}"),
            Self::Colour([red, green, blue]) => write!(f, "#{red:02x}{green:02x}{blue:02x}"),
            Self::Transparent => f.write_str("transparent"),
        }
    }
}

impl Raster {
    /// The labels in one plane, row by row. Numbers that are not whole are errors.
    pub fn read_labels(&mut self, index: usize) -> Result<Vec<Label>, ReadError> {
        let mut labels = Vec::new();
        self.for_each_pixel(index, |pixel| Label::of(pixel).map(|label| labels.push(label)))?;
        Ok(labels)
    }
}

/// A segmented image or volume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    /// `[rows, columns]` or `[planes, rows, columns]`.
    pub shape: Vec<usize>,
    /// The labels that occur, in order of first appearance.
    pub distinct: Vec<Label>,
    /// For each pixel, its label's place in `distinct`. The top row of a picture comes first.
    pub indices: Vec<u16>,
}

impl Labels {
    /// Reads a PNG, BMP, TIFF or NPY file.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let mut raster = Raster::open(path)?;
        if raster.shape.len() < 2 {
            return Err(ReadError::new(path, "it has one axis, and an image has two"));
        }
        let mut labels = Self { shape: raster.shape.clone(), distinct: Vec::new(), indices: Vec::new() };
        let mut index_of = HashMap::new();
        // Most pixels repeat their neighbour, and skip the look-up.
        let mut previous = None;
        for plane in 0..raster.planes() {
            raster.for_each_pixel(plane, |pixel| {
                let index = match previous {
                    Some((neighbour, index)) if neighbour == pixel => index,
                    _ => labels.intern(Label::of(pixel)?, &mut index_of)?,
                };
                previous = Some((pixel, index));
                labels.indices.push(index);
                Ok(())
            })?;
        }
        Ok(labels)
    }

    fn intern(&mut self, label: Label, index_of: &mut HashMap<Label, u16>) -> Result<u16, String> {
        if let Some(&index) = index_of.get(&label) {
            return Ok(index);
        }
        let index = u16::try_from(self.distinct.len())
            .map_err(|_| "brings more than 65536 different labels; segment the image first")?;
        self.distinct.push(label);
        index_of.insert(label, index);
        Ok(index)
    }
}
