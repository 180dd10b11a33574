//! What surrounds the data in every plot: title, axes and legend.

use std::f32::consts::TAU;

use super::axis::Ruler;
use super::canvas::{Anchor, Area, Canvas, Pen, Point, Text};
use super::colour::{ColourScale, GRID, INK, LEVELS, MUTED, Rgb, WHITE};

pub(super) const WIDTH: f32 = 800.0;
pub(super) const PNG_DENSITY: f32 = 2.0;
/// Room above the data for the title, and below it for the axis.
pub(super) const ABOVE: f32 = 44.0;
pub(super) const BELOW: f32 = 56.0;
pub(super) const SMALL_TEXT: f32 = 12.0;
pub(super) const RULE: Pen = Pen::solid(MUTED, 1.0);

const AXIS_TEXT: f32 = 13.0;
const TICK: f32 = 4.0;

/// The shape of a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A disc.
    Circle,
    /// A square.
    Square,
    /// A triangle on its point: by custom, a receiver.
    Triangle,
    /// A star: by custom, a source.
    Star,
    /// A diagonal cross: by custom, an X-point.
    Cross,
}

impl Symbol {
    pub(super) fn draw(self, canvas: &mut Canvas, [x, y]: Point, colour: Rgb) {
        let (corners, turn, radii) = match self {
            Self::Circle => (24, 0.0, [4.5; 2]),
            Self::Square => (4, 0.125, [5.6; 2]),
            Self::Triangle => (3, 0.25, [6.2; 2]),
            Self::Star => (10, 0.75, [8.0, 3.6]),
            Self::Cross => {
                let strokes = [-4.5, 4.5].map(|rise| [[x - 4.5, y + rise], [x + 4.5, y - rise]]);
                for pen in [Pen::solid(WHITE, 4.0), Pen::solid(colour, 2.0)] {
                    strokes.iter().for_each(|stroke| canvas.line(stroke, pen));
                }
                return;
            }
        };
        let corner = |index: usize| {
            let (sin, cos) = (TAU * (turn + index as f32 / corners as f32)).sin_cos();
            [x + radii[index % 2] * cos, y + radii[index % 2] * sin]
        };
        let outline: Vec<Point> = (0..corners).map(corner).collect();
        canvas.border(&outline, Pen::solid(WHITE, 2.0));
        canvas.polygon(&outline, colour);
    }
}

/// The area that holds the data, with its axes.
pub(super) struct Frame {
    pub(super) area: Area,
    pub(super) across: Ruler,
    pub(super) up: Ruler,
}

impl Frame {
    pub(super) fn position(&self, [x, y]: [f64; 2]) -> Point {
        [self.across.position(x), self.up.position(y)]
    }

    pub(super) fn draw_grid(&self, canvas: &mut Canvas) {
        let Area { left, top, right, bottom } = self.area;
        let labelled = |ruler: &Ruler| -> Vec<f32> {
            ruler.ticks.iter().filter(|tick| !tick.1.is_empty()).map(|tick| ruler.position(tick.0)).collect()
        };
        let pen = Pen::solid(GRID, 1.0);
        labelled(&self.across).into_iter().for_each(|x| canvas.line(&[[x, top], [x, bottom]], pen));
        labelled(&self.up).into_iter().for_each(|y| canvas.line(&[[left, y], [right, y]], pen));
    }

    pub(super) fn draw_axes(&self, canvas: &mut Canvas) {
        let (area, bottom) = (self.area, self.area.bottom);
        canvas.border(&area.corners(), RULE);
        for (value, label) in &self.across.ticks {
            let x = self.across.position(*value);
            canvas.line(&[[x, bottom], [x, bottom + tick_length(label)]], RULE);
            canvas.text(&Text::new(label, SMALL_TEXT), [x, bottom + 15.0], Anchor::Middle, INK);
        }
        canvas.text(
            &Text::new(&self.across.title, AXIS_TEXT),
            [area.centre()[0], bottom + 37.0],
            Anchor::Middle,
            INK,
        );
        draw_upright_axis(canvas, &self.up, area, Side::Left);
    }

    /// Starts the title over the data, or further left if it is too long for that, and keeps `reserve`
    /// points free at the right.
    pub(super) fn draw_title(&self, canvas: &mut Canvas, title: &str, reserve: f32) {
        let text = Text::within(title, 15.0, WIDTH - 32.0 - reserve);
        let left = self.area.left.min(WIDTH - 16.0 - reserve - text.width);
        canvas.text(&text, [left, ABOVE / 2.0], Anchor::Start, INK);
    }
}

fn tick_length(label: &str) -> f32 {
    if label.is_empty() { TICK / 2.0 } else { TICK }
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Left,
    Right,
}

pub(super) fn draw_upright_axis(canvas: &mut Canvas, ruler: &Ruler, area: Area, side: Side) {
    let (edge, outward, anchor) = match side {
        Side::Left => (area.left, -1.0, Anchor::End),
        Side::Right => (area.right, 1.0, Anchor::Start),
    };
    let mut widest: f32 = 0.0;
    for (value, label) in &ruler.ticks {
        let (y, text) = (ruler.position(*value), Text::new(label, SMALL_TEXT));
        canvas.line(&[[edge, y], [edge + outward * tick_length(label), y]], RULE);
        canvas.text(&text, [edge + outward * (TICK + 4.0), y], anchor, INK);
        widest = widest.max(text.width);
    }
    let x = (edge + outward * (widest + 24.0)).clamp(9.0, WIDTH - 9.0);
    canvas.text(&Text::new(&ruler.title, AXIS_TEXT), [x, area.centre()[1]], Anchor::Upright, INK);
}

/// Draws the bar to the right of `data`.
pub(super) fn draw_colour_bar(canvas: &mut Canvas, scale: &ColourScale, data: Area) {
    let bar = Area { left: data.right + 18.0, right: data.right + 32.0, ..data };
    let (rows, palette) = (canvas.pixels_in(bar).1[1], scale.palette());
    canvas.paint_pixels(bar, |_, row| Some(palette[(rows - 1 - row) * LEVELS / rows]));
    canvas.border(&bar.corners(), RULE);
    let ruler = scale.axis.ruler(scale.range, [bar.bottom, bar.top], 60.0);
    draw_upright_axis(canvas, &ruler, bar, Side::Right);
}

/// The sample beside a name in a legend.
#[derive(Clone, Copy)]
pub(super) enum Swatch {
    Line(Pen),
    Marker(Symbol, Rgb),
    Patch(Rgb),
    None,
}

/// Names in centred rows beneath the axis, where they never cover data.
pub(super) struct Legend {
    rows: Vec<Vec<(Swatch, Text)>>,
}

impl Legend {
    const MOST_ENTRIES: usize = 24;
    const ROW: f32 = 20.0;
    const SWATCH: f32 = 26.0;
    const GAP: f32 = 20.0;

    /// Entries without a name are left out.
    pub(super) fn new<'a>(entries: impl Iterator<Item = (&'a str, Swatch)>) -> Self {
        let mut named = entries.filter(|(name, _)| !name.is_empty());
        let shown = named.by_ref().take(Self::MOST_ENTRIES);
        let mut entries: Vec<_> =
            shown.map(|(name, swatch)| (swatch, Text::within(name, SMALL_TEXT, 320.0))).collect();
        if let more @ 1.. = named.count() {
            entries.push((Swatch::None, Text::new(&format!("and {more} more"), SMALL_TEXT)));
        }
        let mut rows: Vec<Vec<_>> = Vec::new();
        for entry in entries {
            match rows.last_mut() {
                Some(row) if Self::width(row) + Self::SWATCH + entry.1.width < WIDTH - 80.0 => {
                    row.push(entry)
                }
                _ => rows.push(vec![entry]),
            }
        }
        Self { rows }
    }

    fn width(row: &[(Swatch, Text)]) -> f32 {
        row.iter().map(|(_, text)| Self::SWATCH + text.width + Self::GAP).sum::<f32>() - Self::GAP
    }

    pub(super) fn height(&self) -> f32 {
        if self.rows.is_empty() { 0.0 } else { self.rows.len() as f32 * Self::ROW + 8.0 }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, data: Area) {
        for (index, row) in self.rows.iter().enumerate() {
            let y = data.bottom + BELOW + (index as f32 + 0.5) * Self::ROW;
            let mut x = (data.centre()[0] - Self::width(row) / 2.0).max(8.0);
            for (swatch, text) in row {
                match *swatch {
                    Swatch::Line(pen) => canvas.line(&[[x + 2.0, y], [x + 18.0, y]], pen),
                    Swatch::Marker(symbol, colour) => symbol.draw(canvas, [x + 13.0, y], colour),
                    Swatch::Patch(colour) => {
                        let corners = Area::new([x + 6.0, y - 6.5], [13.0; 2]).corners();
                        canvas.polygon(&corners, colour);
                        canvas.border(&corners, Pen::solid(MUTED, 0.75));
                    }
                    Swatch::None => {}
                }
                canvas.text(text, [x + Self::SWATCH, y], Anchor::Start, INK);
                x += Self::SWATCH + text.width + Self::GAP;
            }
        }
    }
}
