//! Curves and labelled points against two axes.

use super::Axis;
use super::canvas::{Anchor, Area, Canvas, Pen, Point, Text};
use super::colour::{INK, Rgb, SERIES};
use super::frame::{ABOVE, BELOW, Frame, Legend, PNG_DENSITY, SMALL_TEXT, Swatch, Symbol, WIDTH};

/// Curves and labelled points. Each name gets a colour and an entry in the legend; an empty name gets no entry.
///
/// ```
/// use fieldsmith_formats::plot::{Axis, LinePlot};
///
/// let png = LinePlot::new("A-scan", Axis::si("Time", "s"), Axis::si("Velocity", "m/s"))
///     .line("probe", &[0.0, 1e-6, 2e-6], &[0.0, 3e-9, -1e-9])
///     .png();
/// assert!(png.starts_with(b"\x89PNG"));
/// ```
#[derive(Clone, Debug)]
pub struct LinePlot {
    title: String,
    across: Axis,
    up: Axis,
    curves: Vec<Curve>,
    groups: Vec<Group>,
}

#[derive(Clone, Debug)]
struct Curve {
    name: String,
    pen: Pen,
    points: Vec<[f64; 2]>,
}

#[derive(Clone, Debug)]
struct Group {
    name: String,
    colour: Rgb,
    symbol: Symbol,
    points: Vec<([f64; 2], String)>,
}

impl LinePlot {
    /// An empty plot.
    pub fn new(title: &str, across: Axis, up: Axis) -> Self {
        Self { title: title.to_owned(), across, up, curves: Vec::new(), groups: Vec::new() }
    }

    /// Adds a curve. Values that are not finite leave a gap.
    pub fn line(self, name: &str, xs: &[f64], ys: &[f64]) -> Self {
        self.curve(name, xs, ys, false)
    }

    /// Adds a dashed curve, as for a limit or an exact answer.
    pub fn dashed(self, name: &str, xs: &[f64], ys: &[f64]) -> Self {
        self.curve(name, xs, ys, true)
    }

    fn curve(mut self, name: &str, xs: &[f64], ys: &[f64], is_dashed: bool) -> Self {
        let pen = Pen { colour: self.next_colour(), width: 1.5, is_dashed };
        let points = xs.iter().zip(ys).map(|(&x, &y)| [x, y]).collect();
        self.curves.push(Curve { name: name.to_owned(), pen, points });
        self
    }

    /// Marks a point and writes `label` beside it. Points of one `name` share a symbol and a colour.
    pub fn point(mut self, name: &str, position: [f64; 2], label: &str) -> Self {
        let index = self.groups.iter().position(|group| group.name == name).unwrap_or(self.groups.len());
        if index == self.groups.len() {
            let symbol = [Symbol::Circle, Symbol::Square, Symbol::Triangle, Symbol::Star][index % 4];
            self.groups.push(Group {
                name: name.to_owned(),
                colour: self.next_colour(),
                symbol,
                points: Vec::new(),
            });
        }
        self.groups[index].points.push((position, label.to_owned()));
        self
    }

    fn next_colour(&self) -> Rgb {
        SERIES[(self.curves.len() + self.groups.len()) % SERIES.len()]
    }

    /// Draws the plot as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        let frame = self.frame();
        let curves = self.curves.iter().map(|curve| (curve.name.as_str(), Swatch::Line(curve.pen)));
        let groups =
            self.groups.iter().map(|group| (group.name.as_str(), Swatch::Marker(group.symbol, group.colour)));
        let legend = Legend::new(curves.chain(groups));

        let mut canvas = Canvas::white([WIDTH, frame.area.bottom + BELOW + legend.height()], PNG_DENSITY);
        frame.draw_grid(&mut canvas);
        canvas.clipped(frame.area, |canvas| {
            for curve in &self.curves {
                canvas.line(&thinned(curve.points.iter().map(|&point| frame.position(point))), curve.pen);
            }
        });
        frame.draw_axes(&mut canvas);
        self.draw_points(&mut canvas, &frame);
        frame.draw_title(&mut canvas, &self.title, 0.0);
        legend.draw(&mut canvas, frame.area);
        canvas.png()
    }

    fn frame(&self) -> Frame {
        let marked = self.groups.iter().flat_map(|group| &group.points).map(|(position, _)| position);
        let points = self.curves.iter().flat_map(|curve| &curve.points).chain(marked);
        let (side_margin, height) = if self.groups.is_empty() { (0.0, 300.0) } else { (0.05, 420.0) };
        let across = self.across.span(points.clone().map(|point| point[0]), side_margin);
        let up = self.up.span(points.map(|point| point[1]), 0.06);
        let area = Area::new([84.0, ABOVE], [WIDTH - 112.0, height]);
        Frame {
            area,
            across: self.across.ruler(across, [area.left, area.right], 85.0),
            up: self.up.ruler(up, [area.bottom, area.top], 50.0),
        }
    }

    fn draw_points(&self, canvas: &mut Canvas, frame: &Frame) {
        let mut taken = Vec::new();
        let mut labels = Vec::new();
        for group in &self.groups {
            for (position, label) in &group.points {
                let [x, y] = frame.position(*position);
                if frame.area.contains([x, y]) {
                    group.symbol.draw(canvas, [x, y], group.colour);
                    taken.push(Area::new([x - 5.0, y - 5.0], [10.0; 2]));
                    labels.extend(
                        (!label.is_empty()).then(|| ([x, y], Text::within(label, SMALL_TEXT, 260.0))),
                    );
                }
            }
        }
        for (point, text) in labels {
            let room = room_for_label(point, text.width, frame.area, &taken);
            canvas.haloed_text(&text, room.centre(), Anchor::Middle, INK);
            taken.push(room);
        }
    }
}

/// The first place around a point that lies in the plot and covers least of what is already there.
fn room_for_label([x, y]: Point, width: f32, plot: Area, taken: &[Area]) -> Area {
    let (right, left, centred) = (x + 9.0, x - 9.0 - width, x - width / 2.0);
    let offsets =
        [(right, 0.0), (left, 0.0), (centred, 15.0), (centred, -15.0), (right, 14.0), (right, -14.0)];
    let places = offsets.map(|(left, down)| Area::new([left, y + down - 7.0], [width, 14.0]));
    let cost = |place: &Area| {
        let sticks_out = !place.corners().into_iter().all(|corner| plot.contains(corner));
        (sticks_out, taken.iter().filter(|other| other.overlaps(*place)).count())
    };
    places.into_iter().min_by_key(cost).unwrap_or(places[0])
}

/// Keeps the ends and extremes of each run of points in one column of pixels: the picture is the same, and a
/// million samples draw as fast as a thousand.
fn thinned(points: impl Iterator<Item = Point>) -> Vec<Point> {
    let points: Vec<Point> = points.collect();
    let column = |point: &Point| if point[1].is_nan() { f32::NAN } else { (point[0] * PNG_DENSITY).floor() };
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| column(a) == column(b)) {
        let by_height = |&a: &usize, &b: &usize| run[a][1].total_cmp(&run[b][1]);
        let extremes = [(0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height)];
        let mut indices: Vec<usize> = extremes.into_iter().flatten().chain([0, run.len() - 1]).collect();
        indices.sort_unstable();
        indices.dedup();
        kept.extend(indices.into_iter().map(|index| run[index]));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_lone_spike() {
        let height = |index| if index == 54_321 { 9.0 } else { 0.0 };
        let kept = thinned((0..100_000).map(|index| [index as f32 / 1000.0, height(index)]));
        assert!(kept.len() < 1000 && kept.iter().any(|point| point[1] == 9.0));
    }
}
