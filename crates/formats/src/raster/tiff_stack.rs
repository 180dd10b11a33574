//! TIFF: one page is an image, and several are the planes of a volume.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, CompressionMethod, PhotometricInterpretation as Photometric, Tag};
use tiff::{ColorType, TiffError, TiffResult};

use super::{
    Cause, MOST_PIXELS_IN_A_PLANE, NOT_UPRIGHT, Pixel, PixelSink, Source, ensure_held, ensure_within_limits,
    fewest_bytes,
};

/// LZW's longest word has fewer bytes, and Deflate and PackBits shrink less.
const MOST_COMPRESSION: u64 = 4096;
/// A fax spends one bit on a row like the last.
const MOST_FAX_COMPRESSION: u64 = 1 << 16;

pub(super) struct TiffStack {
    decoder: Decoder<Disguised>,
    is_big_tiff: bool,
    pages: usize,
    rows: usize,
    columns: usize,
}

/// The decoder refuses palette pages. This reader shows it one as grey levels, which are then the indices.
struct Disguised {
    file: BufReader<File>,
    position: u64,
    /// Where the low byte of a page's photometric interpretation lies.
    disguise_at: Option<u64>,
}

impl Read for Disguised {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let offset = self.disguise_at.and_then(|at| at.checked_sub(self.position));
        if let Some(byte) = offset.and_then(|offset| buffer[..count].get_mut(offset as usize)) {
            *byte = Photometric::BlackIsZero.to_u16() as u8;
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Disguised {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }
}

impl TiffStack {
    pub(super) fn open(file: File, is_big_tiff: bool) -> Result<Self, Cause> {
        let (held, mut limits) = (file.metadata()?.len(), Limits::default());
        // These bound what the count of a tag may claim. The file holds at least a byte for each value.
        limits.intermediate_buffer_size = usize::try_from(held)?;
        limits.decoding_buffer_size = limits.intermediate_buffer_size.saturating_mul(size_of::<Value>());
        let reader = Disguised { file: BufReader::new(file), position: 0, disguise_at: None };
        let mut decoder = Decoder::new(reader).map_err(explain)?.with_limits(limits);
        let size = decoder.dimensions()?;
        let (columns, rows) = (size.0 as usize, size.1 as usize);
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();

        let (mut pages, mut fewest) = (1, 0_u64);
        loop {
            let shape = &[pages, rows, columns][usize::from(pages == 1)..];
            ensure_within_limits(shape)?;
            fewest = fewest.saturating_add(fewest_bytes_of_page(&mut decoder).map_err(explain)?);
            ensure_held(shape, fewest, held)?;
            if !decoder.more_images() {
                break;
            }
            decoder.next_image().map_err(explain)?;
            pages += 1;
            if decoder.dimensions()? != size {
                return Err(format!("page {pages} differs in size from the first").into());
            }
        }
        ensure_plain_stack(&description, pages)?;
        Ok(Self { decoder, is_big_tiff, pages, rows, columns })
    }

    /// Turns to a page, and returns its colours if it has a palette.
    fn turn_to(&mut self, page: usize) -> TiffResult<Option<Vec<Pixel>>> {
        self.decoder.inner().disguise_at = None;
        self.decoder.seek_to_image(page)?;
        let photometric = self.decoder.find_tag_unsigned(Tag::PhotometricInterpretation)?;
        if photometric != Some(Photometric::RGBPalette.to_u16()) {
            return Ok(None);
        }
        let (count_bytes, entry_bytes, value_offset) =
            if self.is_big_tiff { (8, 20, 12) } else { (2, 12, 8) };
        let mut entry = self.decoder.ifd_pointer().map_or(0, |directory| directory.0) + count_bytes;
        while {
            self.decoder.goto_offset_u64(entry)?;
            self.decoder.read_short()? != Tag::PhotometricInterpretation.to_u16()
        } {
            entry += entry_bytes;
        }
        let low_byte = u64::from(self.decoder.byte_order() == ByteOrder::BigEndian);
        self.decoder.inner().disguise_at = Some(entry + value_offset + low_byte);
        self.decoder.seek_to_image(page)?;

        // All the reds come first, then the greens, then the blues; their high bytes are the 8-bit colours.
        let map = self.decoder.get_tag_u16_vec(Tag::ColorMap)?;
        // Old programs put them in the low bytes.
        let (count, shift) = (map.len() / 3, if map.iter().all(|&level| level < 256) { 0 } else { 8 });
        let colour = |index| [0, 1, 2].map(|channel| f64::from(map[channel * count + index] >> shift));
        Ok(Some((0..count).map(|index| Pixel::from_channels(&colour(index), 255.0)).collect()))
    }
}

fn explain(error: TiffError) -> String {
    match error {
        TiffError::UnsupportedError(cause) => {
            format!("{cause}; save it uncompressed, or with LZW or Deflate")
        }
        _ => format!("the TIFF is damaged or cut short ({error})"),
    }
}

/// A tile is stored whole, however little of it the page covers.
fn fewest_bytes_of_page(decoder: &mut Decoder<Disguised>) -> TiffResult<u64> {
    let ((columns, rows), (tile_columns, _)) = (decoder.dimensions()?, decoder.chunk_dimensions());
    let mut tag = |tag| {
        Ok::<u64, TiffError>(
            decoder.find_tag_unsigned_vec(tag)?.and_then(|all| all.first().copied()).unwrap_or(1),
        )
    };
    let bits = tag(Tag::BitsPerSample)?.saturating_mul(tag(Tag::SamplesPerPixel)?);
    let compression = match CompressionMethod::from_u16(tag(Tag::Compression)? as u16) {
        Some(CompressionMethod::None) => 1,
        Some(CompressionMethod::Fax4) => MOST_FAX_COMPRESSION,
        _ => MOST_COMPRESSION,
    };
    Ok(fewest_bytes([rows, columns.max(tile_columns)].map(|extent| extent as usize), bits, compression))
}

/// ImageJ leaves pages unlisted in very large stacks. It and OME interleave channels, slices and times as pages.
fn ensure_plain_stack(description: &str, pages: usize) -> Result<(), Cause> {
    let count = |key: &str| {
        let rest = description.split_once(key)?.1.trim_start_matches('"');
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let axes = match description {
        _ if description.starts_with("ImageJ=") => ["\nchannels=", "\nslices=", "\nframes="],
        _ if description.contains("<OME") => [" SizeC=", " SizeZ=", " SizeT="],
        _ => return Ok(()),
    };
    if let Some(images) = count("\nimages=").filter(|&images| images > pages) {
        return Err(format!("it lists only {pages} of its {images} pages; save it as BigTIFF or NPY").into());
    }
    let extents = axes.map(|axis| count(axis).unwrap_or(1));
    // The channels of a colour picture share a page.
    if extents.iter().filter(|&&extent| extent > 1).count() > 1 && !extents.contains(&pages) {
        return Err("its pages mix several channels or times; save one channel of one time alone".into());
    }
    Ok(())
}

impl Source for TiffStack {
    fn shape(&self) -> Vec<usize> {
        if self.pages == 1 {
            vec![self.rows, self.columns]
        } else {
            vec![self.pages, self.rows, self.columns]
        }
    }

    fn read_plane(&mut self, index: usize, sink: PixelSink<'_>) -> Result<(), Cause> {
        let palette = self.turn_to(index).map_err(explain)?;
        if self.decoder.find_tag_unsigned::<u16>(Tag::Orientation)?.is_some_and(|orientation| orientation > 1)
        {
            return Err(NOT_UPRIGHT.into());
        }
        // The decoder would pass over this tag.
        if self.decoder.find_tag_unsigned::<u16>(Tag::FillOrder)?.is_some_and(|order| order > 1) {
            return Err("the bits of its bytes are stored in reverse; save it again, or as PNG".into());
        }
        let (channels, bits) = match self.decoder.colortype()? {
            ColorType::Gray(bits @ (1 | 2 | 4 | 8 | 16 | 32 | 64)) => (1, bits),
            ColorType::Multiband { bit_depth: bits @ (8 | 16), num_samples: 2 } => (2, bits),
            ColorType::RGB(bits @ (8 | 16)) => (3, bits),
            ColorType::RGBA(bits @ (8 | 16)) => (4, bits),
            other => return Err(format!("its pixels are {other:?}; save it as grey levels or RGB").into()),
        };
        let layout = self.decoder.image_buffer_layout().map_err(explain)?;
        let (mut samples, mut limits) = (DecodingResult::U8(Vec::new()), Limits::default());
        limits.decoding_buffer_size = 8 * MOST_PIXELS_IN_A_PLANE;
        samples.resize_to(&layout, &limits).map_err(explain)?;
        self.decoder.read_image_bytes(samples.as_buffer(0).as_bytes_mut()).map_err(explain)?;

        let (bits, pixels) = (usize::from(bits), self.rows * self.columns);
        let full = 2f64.powi(bits as i32) - 1.0;
        let (pixel_stride, channel_stride) = if layout.planes > 1 { (1, pixels) } else { (channels, 1) };
        let mut values = vec![0.0; channels];
        (0..pixels).try_for_each(|pixel| {
            for (channel, value) in values.iter_mut().enumerate() {
                *value = match &samples {
                    DecodingResult::U8(bytes) if bits < 8 => packed_sample(bytes, bits, self.columns, pixel),
                    _ => sample(&samples, pixel * pixel_stride + channel * channel_stride),
                }
                .ok_or("its pixels disagree with its header")?;
            }
            sink(match &palette {
                Some(_) if channels == 2 && values[1] == 0.0 => Pixel::Transparent,
                Some(colours) => *colours.get(values[0] as usize).ok_or("its palette is too short")?,
                // As in a PNG, white is 255 however few bits hold it.
                None if bits < 8 => Pixel::Number(values[0] * 255.0 / full),
                None => Pixel::from_channels(&values, full),
            })
        })
    }
}

/// Samples narrower than a byte fill it from the top, and each row starts a new byte.
fn packed_sample(bytes: &[u8], bits: usize, columns: usize, pixel: usize) -> Option<f64> {
    let bit = pixel / columns * (columns * bits).next_multiple_of(8) + pixel % columns * bits;
    Some(((bytes.get(bit / 8)? << (bit % 8)) >> (8 - bits)).into())
}

fn sample(samples: &DecodingResult, index: usize) -> Option<f64> {
    Some(match samples {
        DecodingResult::U8(values) => (*values.get(index)?).into(),
        DecodingResult::U16(values) => (*values.get(index)?).into(),
        DecodingResult::U32(values) => (*values.get(index)?).into(),
        DecodingResult::U64(values) => *values.get(index)? as f64,
        DecodingResult::I8(values) => (*values.get(index)?).into(),
        DecodingResult::I16(values) => (*values.get(index)?).into(),
        DecodingResult::I32(values) => (*values.get(index)?).into(),
        DecodingResult::I64(values) => *values.get(index)? as f64,
        DecodingResult::F16(values) => (*values.get(index)?).into(),
        DecodingResult::F32(values) => (*values.get(index)?).into(),
        DecodingResult::F64(values) => *values.get(index)?,
    })
}
