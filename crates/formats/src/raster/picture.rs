//! PNG and BMP, which hold one plane each.

use std::fs::File;
use std::io::BufReader;

use zune_bmp::BmpDecoder;
use zune_bmp::zune_core::bytestream::ZCursor;
use zune_bmp::zune_core::options::DecoderOptions;

use super::{Cause, MOST_PIXELS_IN_A_PLANE, Pixel, PixelSink, Source, ensure_within_limits};

pub(super) struct Picture {
    shape: [usize; 2],
    channels: usize,
    /// 1, or 2 with the high byte first.
    sample_bytes: usize,
    data: Vec<u8>,
}

pub(super) fn read_png(file: File) -> Result<Picture, Cause> {
    let damaged = |cause: png::DecodingError| format!("the PNG is damaged or cut short ({cause})");
    let mut decoder = png::Decoder::new(BufReader::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(damaged)?;
    let shape = [header.height as usize, header.width as usize];
    ensure_within_limits(&shape)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut data = vec![0; reader.output_buffer_size().ok_or("it is too large for this machine")?];
    let frame = reader.next_frame(&mut data).map_err(damaged)?;
    Ok(Picture {
        shape,
        channels: frame.color_type.samples(),
        sample_bytes: frame.bit_depth as usize / 8,
        data,
    })
}

pub(super) fn read_bmp(mut file: File) -> Result<Picture, Cause> {
    let damaged = |cause| format!("the BMP is damaged or cut short ({})", format!("{cause:?}").trim());
    // Four bytes a pixel, and room for the headers.
    if file.metadata()?.len() > 5 * MOST_PIXELS_IN_A_PLANE as u64 {
        return Err("it is past the limit of 16384² pixels".into());
    }
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut file, &mut bytes)?;
    let options =
        DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = BmpDecoder::new_with_options(ZCursor::new(&bytes), options);
    decoder.decode_headers().map_err(damaged)?;
    let (columns, rows) = decoder.dimensions().unwrap_or_default();
    ensure_within_limits(&[rows, columns])?;
    let mut data = decoder.decode().map_err(damaged)?;
    let channels = data.len() / (rows * columns);
    // Many programs leave the fourth byte of a 32-bit BMP at zero without meaning transparency.
    if channels == 4 && data.iter().skip(3).step_by(4).all(|&alpha| alpha == 0) {
        data.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = u8::MAX);
    }
    Ok(Picture { shape: [rows, columns], channels, sample_bytes: 1, data })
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
