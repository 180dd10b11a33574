//! A field map in motion, as a GIF.
//!
//! The palette begins with the colour scale's levels, so that a frame's values become palette indices
//! directly. Everything else in the picture is drawn and matched to the palette once.

use std::borrow::Cow;
use std::collections::HashMap;

use super::canvas::{Anchor, Area, Canvas, Text};
use super::colour::{INK, LEVELS, Rgb};
use super::frame::{ABOVE, WIDTH};
use super::map::MARKS;
use super::{ColourScale, FieldMap, Plane};

const HUNDREDTHS_PER_FRAME: u16 = 7;
const CAPTION_WIDTH: f32 = 150.0;
const IN_MEMORY: &str = "writing to memory cannot fail";

/// Frames of one field on one map. Each is compressed as it arrives, so memory grows only as the file does.
pub struct Animation {
    encoder: gif::Encoder<Vec<u8>>,
    palette: Palette,
    scale: ColourScale,
    is_depth_down: bool,
    /// The current picture, as palette indices.
    picture: Vec<u8>,
    /// The first column and row of the field, and its size.
    field: ([usize; 2], [usize; 2]),
    /// The pixels of the field that something covers, and the premultiplied colour of the cover.
    overlay: Vec<(usize, [u8; 4])>,
    caption: Area,
}

impl Animation {
    /// An animation with no frames yet.
    pub fn new(title: &str, map: &FieldMap, scale: &ColourScale) -> Self {
        let frame = map.frame();
        let mut palette = Palette::new(scale);
        let mut canvas = map.backdrop(scale, 1.0);
        map.draw_overlays(&mut canvas);
        frame.draw_title(&mut canvas, title, CAPTION_WIDTH + 8.0);
        let picture = pixels(&canvas).iter().map(|&pixel| palette.nearest(pixel)).collect();

        let (width, height) = (canvas.pixmap.width(), canvas.pixmap.height());
        let field @ ([left, top], [columns, rows]) = canvas.pixels_in(frame.area);
        let mut cover = Canvas::transparent([width as f32, height as f32], 1.0);
        map.draw_overlays(&mut cover);
        let places =
            (top..top + rows).flat_map(|row| (left..left + columns).map(move |x| row * width as usize + x));
        let overlay = places.map(|at| (at, pixels(&cover)[at])).filter(|(_, colour)| colour[3] > 0).collect();

        let mut encoder =
            gif::Encoder::new(Vec::new(), width as u16, height as u16, palette.colours.as_flattened())
                .expect(IN_MEMORY);
        encoder.set_repeat(gif::Repeat::Infinite).expect(IN_MEMORY);
        let caption = Area::new([WIDTH - 16.0 - CAPTION_WIDTH, ABOVE / 2.0 - 10.0], [CAPTION_WIDTH, 20.0]);
        let (scale, is_depth_down) = (scale.clone(), map.is_depth_down);
        Self { encoder, palette, scale, is_depth_down, picture, field, overlay, caption }
    }

    /// Adds a frame, with a short caption such as its time in the top right corner.
    pub fn frame(&mut self, caption: &str, values: Plane<'_, f32>) {
        let width = WIDTH as usize;
        let ([left, top], size) = self.field;
        let mut levels = self.scale.levels(&values.smooth(size, self.is_depth_down));
        // Every third level looks the same in motion, and makes a much smaller file.
        levels
            .iter_mut()
            .filter(|level| usize::from(**level) < LEVELS)
            .for_each(|level| *level = (*level + 1) / 3 * 3);
        self.paste(&levels, [left, top], size[0]);
        for &(at, cover) in &self.overlay {
            let beneath = self.palette.colours[usize::from(self.picture[at])];
            let shows_through = u16::from(u8::MAX - cover[3]);
            let blend =
                |channel: usize| cover[channel] + (u16::from(beneath[channel]) * shows_through / 255) as u8;
            self.picture[at] = self.palette.nearest([blend(0), blend(1), blend(2), u8::MAX]);
        }

        let Area { left, top, right, bottom } = self.caption;
        let mut strip = Canvas::white([right - left, bottom - top], 1.0);
        strip.text(
            &Text::within(caption, 14.0, CAPTION_WIDTH),
            [0.0, (bottom - top) / 2.0],
            Anchor::Start,
            INK,
        );
        let strip: Vec<u8> = pixels(&strip).iter().map(|&pixel| self.palette.nearest(pixel)).collect();
        self.paste(&strip, [left as usize, top as usize], CAPTION_WIDTH as usize);

        let frame = gif::Frame {
            width: width as u16,
            height: (self.picture.len() / width) as u16,
            delay: HUNDREDTHS_PER_FRAME,
            buffer: Cow::Borrowed(&self.picture),
            ..gif::Frame::default()
        };
        self.encoder.write_frame(&frame).expect(IN_MEMORY);
    }

    fn paste(&mut self, patch: &[u8], [left, top]: [usize; 2], columns: usize) {
        for (row, source) in self.picture.chunks_mut(WIDTH as usize).skip(top).zip(patch.chunks(columns)) {
            row[left..left + columns].copy_from_slice(source);
        }
    }

    /// The GIF file.
    pub fn finish(self) -> Vec<u8> {
        self.encoder.into_inner().expect(IN_MEMORY)
    }
}

fn pixels(canvas: &Canvas) -> &[[u8; 4]] {
    canvas.pixmap.data().as_chunks().0
}

struct Palette {
    colours: Vec<Rgb>,
    matches: HashMap<[u8; 4], u8>,
}

impl Palette {
    /// The scale's levels, then greys for text, then the marks' colours with tints for their edges.
    fn new(scale: &ColourScale) -> Self {
        let tint = |colour: Rgb, step: u16, steps: u16| {
            colour.map(|own| own + (u16::from(!own) * step / steps) as u8)
        };
        let greys = (0..=29).map(|step| tint(INK, step, 29));
        let marks = MARKS.into_iter().flat_map(|colour| (0..8).map(move |step| tint(colour, step, 8)));
        Self {
            colours: scale.palette().into_iter().chain(greys).chain(marks).collect(),
            matches: HashMap::new(),
        }
    }

    fn nearest(&mut self, pixel: [u8; 4]) -> u8 {
        let distance =
            |colour: &Rgb| (0..3).map(|at| u32::from(colour[at].abs_diff(pixel[at])).pow(2)).sum::<u32>();
        let search = || (0..=u8::MAX).zip(&self.colours).min_by_key(|(_, colour)| distance(colour));
        *self.matches.entry(pixel).or_insert_with(|| search().map_or(0, |(index, _)| index))
    }
}
