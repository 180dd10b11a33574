//! Points in a plane with the same scale on both axes, as for a Poincaré section.

use super::Axis;
use super::canvas::{Area, Canvas, Pen, Point};
use super::colour::{INK, MUTED, Rgb, SERIES};
use super::frame::{ABOVE, BELOW, Frame, Legend, PNG_DENSITY, Swatch, Symbol, WIDTH};

const OUTLINE: Pen = Pen::solid(MUTED, 1.5);
const TALLEST: f64 = 620.0;
/// With more changes of colour than this, neighbouring surfaces would blend to grey.
const MOST_BANDS: usize = 64;

/// Sets of points, each in the next colour, with markers and an outline. Millions of points are fine;
/// past 64 sets, neighbours share a colour.
///
/// ```
/// use fieldsmith_formats::plot::{Axis, ScatterPlot, Symbol};
///
/// let png = ScatterPlot::new("φ = 0°", Axis::si("R", "m"), Axis::si("Z", "m"))
///     .points([[1.1, 0.0], [1.0, 0.2], [0.9, 0.0]])
///     .marker("axis", Symbol::Star, [1.0, 0.0])
///     .png();
/// assert!(png.starts_with(b"\x89PNG"));
/// ```
#[derive(Clone, Debug)]
pub struct ScatterPlot {
    title: String,
    across: Axis,
    up: Axis,
    sets: Vec<Vec<[f64; 2]>>,
    markers: Vec<(String, Symbol, [f64; 2])>,
    outline: (String, Vec<[[f64; 2]; 2]>),
}

impl ScatterPlot {
    /// An empty plot. The range of an axis grows where equal scales need it.
    pub fn new(title: &str, across: Axis, up: Axis) -> Self {
        let (sets, markers, outline) = Default::default();
        Self { title: title.to_owned(), across, up, sets, markers, outline }
    }

    /// Adds the points of one line. An empty set takes a colour too, so a line keeps its own in every plot.
    pub fn points(mut self, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        self.sets.push(points.into_iter().collect());
        self
    }

    /// Marks a point: by custom a star for the axis, a circle for an O-point and a cross for an X-point.
    /// Markers of one `name` share an entry in the legend.
    pub fn marker(mut self, name: &str, symbol: Symbol, position: [f64; 2]) -> Self {
        self.markers.push((name.to_owned(), symbol, position));
        self
    }

    /// Draws separate segments, such as [`Wall::outline`](crate::wall::Wall::outline) gives.
    pub fn outline(self, name: &str, segments: &[[[f64; 2]; 2]]) -> Self {
        Self { outline: (name.to_owned(), segments.to_vec()), ..self }
    }

    /// Draws the plot as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        let (frame, legend) = (self.frame(), self.legend());
        let mut canvas = Canvas::white([WIDTH, frame.area.bottom + BELOW + legend.height()], PNG_DENSITY);
        frame.draw_grid(&mut canvas);
        self.draw_points(&mut canvas, &frame);
        let gap = [f32::NAN; 2];
        let outline: Vec<Point> =
            self.outline.1.iter().flat_map(|&[a, b]| [frame.position(a), frame.position(b), gap]).collect();
        canvas.clipped(frame.area, |canvas| canvas.line(&outline, OUTLINE));
        frame.draw_axes(&mut canvas);
        for &(_, symbol, position) in &self.markers {
            if frame.area.contains(frame.position(position)) {
                symbol.draw(&mut canvas, frame.position(position), INK);
            }
        }
        frame.draw_title(&mut canvas, &self.title, 0.0);
        legend.draw(&mut canvas, frame.area);
        canvas.png()
    }

    fn legend(&self) -> Legend {
        let mut entries: Vec<(&str, Swatch)> = Vec::new();
        for (name, symbol, _) in &self.markers {
            if entries.iter().all(|(known, _)| known != name) {
                entries.push((name, Swatch::Marker(*symbol, INK)));
            }
        }
        let (name, segments) = &self.outline;
        entries.extend((!segments.is_empty()).then_some((name.as_str(), Swatch::Line(OUTLINE))));
        Legend::new(entries.into_iter())
    }

    fn frame(&self) -> Frame {
        let marked = self.markers.iter().map(|(.., position)| position);
        let points = self.sets.iter().flatten().chain(self.outline.1.as_flattened()).chain(marked);
        let across = self.across.span(points.clone().map(|point| point[0]), 0.04);
        let up = self.up.span(points.map(|point| point[1]), 0.04);
        let widest = f64::from(WIDTH - 112.0);
        let [wide, tall] = [across, up].map(|[low, high]| high - low);
        let unit = (wide / widest).max(tall / TALLEST);
        // Whole points, so that the area is whole pixels.
        let [width, height] = [(wide / unit).max(360.0), (tall / unit).max(240.0)].map(f64::round);
        let grown = |[low, high]: [f64; 2], length: f64| {
            [-0.5, 0.5].map(|side| (low + high) / 2.0 + side * length * unit)
        };
        let left = 84.0 + ((widest - width) / 2.0).round();
        let area = Area::new([left as f32, ABOVE], [width as f32, height as f32]);
        let ranges = [grown(across, width), grown(up, height)];
        let [across, up] = Axis::with_one_prefix([&self.across, &self.up], ranges);
        Frame {
            area,
            across: across.ruler(ranges[0], [area.left, area.right], 70.0),
            up: up.ruler(ranges[1], [area.bottom, area.top], 70.0),
        }
    }

    /// Dots go straight into the pixels, since a path for each would take seconds. They shrink as they crowd.
    fn draw_points(&self, canvas: &mut Canvas, frame: &Frame) {
        let count: usize = self.sets.iter().map(Vec::len).sum();
        let radius = (9.0 / (count.max(1) as f32).powf(0.18)).clamp(0.7, 2.8);
        let ([left, top], [columns, rows]) = canvas.pixels_in(frame.area);
        let stride = canvas.pixmap.width() as usize;
        let pixels = canvas.pixmap.data_mut().as_chunks_mut::<4>().0;
        let reach = |centre: f32, first: usize, count: usize| {
            ((centre - radius) as usize).max(first)..((centre + radius) as usize + 1).min(first + count)
        };
        for (index, set) in self.sets.iter().enumerate() {
            let colour = SERIES[index / self.sets.len().div_ceil(MOST_BANDS) % SERIES.len()];
            for point in set.iter().map(|&point| frame.position(point)) {
                let [x, y] = point.map(|points| points * PNG_DENSITY);
                for row in reach(y, top, rows) {
                    for column in reach(x, left, columns) {
                        let [across, down] = [column as f32 + 0.5 - x, row as f32 + 0.5 - y];
                        let cover = radius + 0.5 - (across * across + down * down).sqrt();
                        blend(&mut pixels[row * stride + column], colour, cover.clamp(0.0, 1.0));
                    }
                }
            }
        }
    }
}

fn blend(pixel: &mut [u8; 4], colour: Rgb, cover: f32) {
    for (channel, wanted) in pixel.iter_mut().zip(colour) {
        *channel = (f32::from(*channel) * (1.0 - cover) + f32::from(wanted) * cover + 0.5) as u8;
    }
}
