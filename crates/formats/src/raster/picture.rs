//! PNG and BMP, which hold one plane each.

use std::fs::File;
use std::io::BufReader;

use image::ImageDecoder;
use image::codecs::bmp::BmpDecoder;

use super::{Cause, NOT_UPRIGHT, Pixel, PixelSink, Source, ensure_held, ensure_within_limits, fewest_bytes};
use crate::input::{MOST_DEFLATION, bits};

/// Two bytes of a BMP give a run of at most 255 pixels.
const MOST_BMP_COMPRESSION: u64 = 128;

pub(super) struct Picture {
    shape: [usize; 2],
    channels: usize,
    /// 1, or 2 with the high byte first.
    sample_bytes: usize,
    data: Vec<u8>,
}

pub(super) fn read_png(file: File) -> Result<Picture, Cause> {
    let damaged = |cause: png::DecodingError| format!("the PNG is damaged or cut short ({cause})");
    let held = file.metadata()?.len();
    let mut decoder = png::Decoder::new(BufReader::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let shape = [header.height as usize, header.width as usize];
    ensure_within_limits(&shape)?;
    ensure_held(&shape, fewest_bytes(shape, header.bits_per_pixel() as u64, MOST_DEFLATION), held)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        return Err("it is an animation; save a stack of planes as TIFF or NPY".into());
    }
    if reader.info().exif_metadata.as_deref().and_then(orientation).is_some_and(|orientation| orientation > 1)
    {
        return Err(NOT_UPRIGHT.into());
    }
    let mut data = vec![0; reader.output_buffer_size().ok_or("it is too large for this machine")?];
    let frame = reader.next_frame(&mut data).map_err(damaged)?;
    Ok(Picture {
        shape,
        channels: frame.color_type.samples(),
        sample_bytes: frame.bit_depth as usize / 8,
        data,
    })
}

/// Exif is the start of a TIFF file: a byte order, and the place of a list of tags of twelve bytes each.
fn orientation(exif: &[u8]) -> Option<usize> {
    let number =
        |at: usize, bytes: usize| Some(bits(exif.get(at..at + bytes)?, exif.starts_with(b"MM")) as usize);
    let list = number(4, 4)?;
    let mut tags = (0..number(list, 2)?).map(|tag| list + 2 + 12 * tag);
    number(tags.find(|&tag| number(tag, 2) == Some(0x112))? + 8, 2)
}

pub(super) fn read_bmp(file: File) -> Result<Picture, Cause> {
    let damaged = |cause| format!("the BMP is damaged or cut short ({cause})");
    let held = file.metadata()?.len();
    let decoder = BmpDecoder::new(BufReader::new(file)).map_err(damaged)?;
    let (columns, rows) = decoder.dimensions();
    let shape = [rows as usize, columns as usize];
    ensure_within_limits(&shape)?;
    ensure_held(&shape, fewest_bytes(shape, 8, MOST_BMP_COMPRESSION), held)?;
    let channels = decoder.color_type().channel_count().into();
    let mut data = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut data).map_err(damaged)?;
    Ok(Picture { shape, channels, sample_bytes: 1, data })
}

impl Source for Picture {
    fn shape(&self) -> Vec<usize> {
        self.shape.to_vec()
    }

    fn read_plane(&mut self, _: usize, sink: PixelSink<'_>) -> Result<(), Cause> {
        let full = if self.sample_bytes == 1 { 255.0 } else { 65535.0 };
        let mut channels = vec![0.0; self.channels];
        self.data.chunks_exact(self.channels * self.sample_bytes).try_for_each(|pixel| {
            for (channel, bytes) in channels.iter_mut().zip(pixel.chunks_exact(self.sample_bytes)) {
                *channel = bytes.iter().fold(0.0, |value, &byte| value * 256.0 + f64::from(byte));
            }
            sink(Pixel::from_channels(&channels, full))
        })
    }
}
