//! Smooth lines, shapes and text, placed in points from the top left corner.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, OutlineCurve};
use tiny_skia::{
    FillRule, LineCap, LineJoin, Mask, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, StrokeDash, Transform,
};

use super::colour::{Rgb, WHITE};

pub(super) type Point = [f32; 2];

static FONT: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans::regular()).expect("the embedded font is valid"));

/// A rectangle, in points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Area {
    pub(super) left: f32,
    pub(super) top: f32,
    pub(super) right: f32,
    pub(super) bottom: f32,
}

impl Area {
    pub(super) fn new([left, top]: Point, [width, height]: [f32; 2]) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub(super) fn centre(self) -> Point {
        [(self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0]
    }

    pub(super) fn corners(self) -> [Point; 4] {
        [[self.left, self.top], [self.right, self.top], [self.right, self.bottom], [self.left, self.bottom]]
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    pub(super) fn contains(self, [x, y]: Point) -> bool {
        (self.left - 0.5..=self.right + 0.5).contains(&x) && (self.top - 0.5..=self.bottom + 0.5).contains(&y)
    }
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pen {
    pub(super) colour: Rgb,
    pub(super) width: f32,
    pub(super) is_dashed: bool,
}

impl Pen {
    pub(super) const fn solid(colour: Rgb, width: f32) -> Self {
        Self { colour, width, is_dashed: false }
    }
}

/// Which part of a text lies at its position. Vertically it is always the middle.
#[derive(Clone, Copy, Debug)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that reads upwards.
    Upright,
}

/// A line of text, laid out as outlines.
pub(super) struct Text {
    outline: Option<Path>,
    pub(super) width: f32,
}

impl Text {
    pub(super) fn new(text: &str, size: f32) -> Self {
        Self::within(text, size, 760.0)
    }

    /// Ends the text with an ellipsis if it would grow wider than `limit`.
    pub(super) fn within(text: &str, size: f32, limit: f32) -> Self {
        let scale = size / FONT.units_per_em().unwrap_or(2048.0);
        let mut builder = PathBuilder::new();
        let mut width = 0.0;
        let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c }).peekable();
        let mut previous = None;
        while let Some(character) = characters.next() {
            let is_cut = width + 2.0 * size > limit && characters.peek().is_some();
            let glyph = FONT.glyph_id(if is_cut { '…' } else { character });
            width +=
                previous.replace(glyph).map_or(0.0, |previous| FONT.kern_unscaled(previous, glyph)) * scale;
            // Capitals are 0.73 em tall, so this baseline centres them.
            let place = |point: ab_glyph::Point| (width + point.x * scale, 0.365 * size - point.y * scale);
            append_outline(
                &mut builder,
                FONT.outline(glyph).map(|outline| outline.curves).unwrap_or_default(),
                place,
            );
            width += FONT.h_advance_unscaled(glyph) * scale;
            if is_cut {
                break;
            }
        }
        Self { outline: builder.finish(), width }
    }
}

fn append_outline(
    builder: &mut PathBuilder,
    curves: Vec<OutlineCurve>,
    place: impl Fn(ab_glyph::Point) -> (f32, f32),
) {
    let mut pen = None;
    for curve in curves {
        // TrueType outlines have no cubic curves.
        let (start, control, end) = match curve {
            OutlineCurve::Line(start, end) => (start, start, end),
            OutlineCurve::Quad(start, control, end) | OutlineCurve::Cubic(start, control, _, end) => {
                (start, control, end)
            }
        };
        if pen.replace(end) != Some(start) {
            builder.move_to(place(start).0, place(start).1);
        }
        builder.quad_to(place(control).0, place(control).1, place(end).0, place(end).1);
    }
}

#[derive(Clone)]
pub(super) struct Canvas {
    pub(super) pixmap: Pixmap,
    /// Pixels to the point.
    pub(super) density: f32,
    clip: Option<Mask>,
}

impl Canvas {
    pub(super) fn transparent(size: [f32; 2], density: f32) -> Self {
        let [width, height] = size.map(|points| (points * density).ceil().max(1.0) as u32);
        Self { pixmap: Pixmap::new(width, height).expect("pictures are small"), density, clip: None }
    }

    pub(super) fn white(size: [f32; 2], density: f32) -> Self {
        let mut canvas = Self::transparent(size, density);
        canvas.pixmap.fill(tiny_skia::Color::WHITE);
        canvas
    }

    fn transform(&self) -> Transform {
        Transform::from_scale(self.density, self.density)
    }

    /// Runs `draw` with everything outside `area` protected.
    pub(super) fn clipped(&mut self, area: Area, draw: impl FnOnce(&mut Self)) {
        self.clip = Mask::new(self.pixmap.width(), self.pixmap.height());
        let transform = self.transform();
        if let (Some(mask), Some(rect)) =
            (&mut self.clip, Rect::from_ltrb(area.left, area.top, area.right, area.bottom))
        {
            mask.fill_path(&PathBuilder::from_rect(rect), FillRule::Winding, false, transform);
        }
        draw(self);
        self.clip = None;
    }

    pub(super) fn line(&mut self, points: &[Point], pen: Pen) {
        let dash = StrokeDash::new(vec![5.0, 5.0], 0.0).filter(|_| pen.is_dashed);
        if let Some(path) = polyline(points) {
            self.stroke(&path, pen.colour, Stroke { dash, ..round_stroke(pen.width) }, self.transform());
        }
    }

    pub(super) fn polygon(&mut self, corners: &[Point], colour: Rgb) {
        if let Some(path) = polyline(corners) {
            self.pixmap.fill_path(
                &path,
                &paint(colour),
                FillRule::Winding,
                self.transform(),
                self.clip.as_ref(),
            );
        }
    }

    pub(super) fn border(&mut self, corners: &[Point], pen: Pen) {
        self.line(&[corners, &corners[..1]].concat(), pen);
    }

    fn stroke(&mut self, path: &Path, colour: Rgb, stroke: Stroke, transform: Transform) {
        self.pixmap.stroke_path(path, &paint(colour), &stroke, transform, self.clip.as_ref());
    }

    fn placement(&self, text: &Text, [x, y]: Point, anchor: Anchor) -> Transform {
        let at = self.transform().pre_translate(x, y);
        match anchor {
            Anchor::Start => at,
            Anchor::Middle => at.pre_translate(-text.width / 2.0, 0.0),
            Anchor::End => at.pre_translate(-text.width, 0.0),
            Anchor::Upright => at.pre_rotate(-90.0).pre_translate(-text.width / 2.0, 0.0),
        }
    }

    pub(super) fn text(&mut self, text: &Text, at: Point, anchor: Anchor, colour: Rgb) {
        let transform = self.placement(text, at, anchor);
        if let Some(outline) = &text.outline {
            self.pixmap.fill_path(outline, &paint(colour), FillRule::Winding, transform, None);
        }
    }

    /// Text with a white edge, which stays legible over lines.
    pub(super) fn haloed_text(&mut self, text: &Text, at: Point, anchor: Anchor, colour: Rgb) {
        if let Some(outline) = &text.outline {
            self.stroke(outline, WHITE, round_stroke(3.0), self.placement(text, at, anchor));
        }
        self.text(text, at, anchor, colour);
    }

    /// The pixels in `area`, as their first column and row, and their numbers of columns and rows.
    pub(super) fn pixels_in(&self, area: Area) -> ([usize; 2], [usize; 2]) {
        let [left, top, right, bottom] =
            [area.left, area.top, area.right, area.bottom].map(|edge| (edge * self.density).round() as usize);
        ([left, top], [right - left, bottom - top])
    }

    /// Sets each pixel of `area` for which `colour_at` gives a colour, by its column and row in the area.
    pub(super) fn paint_pixels(&mut self, area: Area, colour_at: impl Fn(usize, usize) -> Option<Rgb>) {
        let ([left, top], [columns, rows]) = self.pixels_in(area);
        let stride = self.pixmap.width() as usize;
        let pixels = self.pixmap.data_mut().as_chunks_mut::<4>().0;
        for row in 0..rows {
            for (column, pixel) in pixels[(top + row) * stride + left..][..columns].iter_mut().enumerate() {
                if let Some([red, green, blue]) = colour_at(column, row) {
                    *pixel = [red, green, blue, u8::MAX];
                }
            }
        }
    }

    pub(super) fn png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.pixmap.width(), self.pixmap.height());
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::Up);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(self.pixmap.data()));
        written.expect("writing to memory cannot fail");
        file
    }
}

fn paint([red, green, blue]: Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

fn round_stroke(width: f32) -> Stroke {
    Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() }
}

/// Points that are not finite leave a gap.
fn polyline(points: &[Point]) -> Option<Path> {
    let mut builder = PathBuilder::new();
    for run in points.split(|[x, y]| !x.is_finite() || !y.is_finite()) {
        let Some(([x, y], rest)) = run.split_first() else { continue };
        builder.move_to(*x, *y);
        rest.iter().for_each(|&[x, y]| builder.line_to(x, y));
    }
    builder.finish()
}
