//! Curves in space, seen from a distance with z upwards.

use super::canvas::{Anchor, Area, Canvas, Pen, Point, Text};
use super::colour::{INK, MUTED, Rgb, SERIES};
use super::frame::{ABOVE, BELOW, Legend, PNG_DENSITY, RULE, SMALL_TEXT, Swatch, WIDTH};

/// Curves are thinned to about this many segments in all, at most.
const MOST_SEGMENTS: usize = 400_000;
/// Curves are cut into pieces of about this length, in points, which are drawn from the back to the front.
const PIECE: f32 = 10.0;

/// Coils and field lines in metres, nearer parts covering farther ones.
///
/// ```
/// use fieldsmith_formats::plot::CurveView;
///
/// let png = CurveView::new("Coils and a field line")
///     .thick("coil", &[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 0.0, 1.0], [1.0, 0.0, 0.0]])
///     .thin("field line", &[[1.7, -1.0, 0.3], [1.7, 1.0, 0.3]])
///     .png();
/// assert!(png.starts_with(b"\x89PNG"));
/// ```
#[derive(Clone, Debug)]
pub struct CurveView {
    title: String,
    azimuth: f64,
    elevation: f64,
    /// Each name with its pen.
    kinds: Vec<(String, Pen)>,
    curves: Vec<(Pen, Vec<[f64; 3]>)>,
}

/// A short stretch of a curve on the page.
struct Piece {
    pen: Pen,
    nearness: f64,
    points: Vec<Point>,
}

impl CurveView {
    /// An empty view, from 32° above the plane z = 0.
    pub fn new(title: &str) -> Self {
        let [azimuth, elevation] = [-60.0, 32.0].map(f64::to_radians);
        Self { title: title.to_owned(), azimuth, elevation, kinds: Vec::new(), curves: Vec::new() }
    }

    /// Looks from the toroidal angle `azimuth`, and `elevation` above the plane z = 0, both in radians.
    pub fn seen_from(self, azimuth: f64, elevation: f64) -> Self {
        Self { azimuth, elevation, ..self }
    }

    /// Adds a coil. Curves of one `name` share a colour and an entry in the legend.
    pub fn thick(self, name: &str, points: &[[f64; 3]]) -> Self {
        let colours = self.kinds.iter().filter(|(_, pen)| pen.colour != INK).count();
        let is_darker = colours / SERIES.len() % 2 == 1;
        let colour =
            SERIES[colours % SERIES.len()].map(|channel| if is_darker { channel / 2 } else { channel });
        self.curve(name, points, Pen::solid(colour, 2.6))
    }

    /// Adds a field line, in black.
    pub fn thin(self, name: &str, points: &[[f64; 3]]) -> Self {
        self.curve(name, points, Pen::solid(INK, 0.7))
    }

    fn curve(mut self, name: &str, points: &[[f64; 3]], new_pen: Pen) -> Self {
        let known = self.kinds.iter().find(|(known, pen)| known == name && pen.width == new_pen.width);
        let pen = known.map(|&(_, pen)| pen).unwrap_or_else(|| {
            self.kinds.push((name.to_owned(), new_pen));
            new_pen
        });
        let is_usable = |point: &[f64; 3]| point.iter().all(|value| value.abs() < 1e100);
        self.curves.extend(points.split(|point| !is_usable(point)).map(|run| (pen, run.to_vec())));
        self
    }

    /// Draws the view as a PNG file.
    pub fn png(&self) -> Vec<u8> {
        let legend = Legend::new(self.kinds.iter().map(|(name, pen)| (name.as_str(), Swatch::Line(*pen))));
        let [across, up, depth] = self.bounds();
        let [wide, tall] = [across, up].map(|[low, high]| high - low);
        let width = WIDTH - 64.0;
        let unit =
            Some((wide / f64::from(width)).max(tall / 560.0)).filter(|&unit| unit > 1e-100).unwrap_or(1.0);
        let area = Area::new([32.0, ABOVE], [width, (tall / unit).max(160.0) as f32 + 16.0]);
        let [x, y] = area.centre();
        let place = |[right, high, _]: [f64; 3]| {
            let from_middle =
                |value: f64, [low, high]: [f64; 2]| ((value - (low + high) / 2.0) / unit) as f32;
            [x + from_middle(right, across), y - from_middle(high, up)]
        };

        let mut canvas = Canvas::white([WIDTH, area.bottom + BELOW + legend.height()], PNG_DENSITY);
        let mut pieces =
            self.pieces(place, [across, up].map(|[low, high]| [low - 6.0 * unit, high + 6.0 * unit]));
        pieces.sort_by(|a, b| a.nearness.total_cmp(&b.nearness));
        for Piece { pen, nearness, points } in pieces {
            let distance = ((depth[1] - nearness) / (depth[1] - depth[0]).max(unit)).clamp(0.0, 1.0);
            canvas.line(&points, Pen { colour: faded(pen.colour, 0.6 * distance), ..pen });
        }
        self.draw_directions(&mut canvas, [area.left + 24.0, area.bottom + 28.0]);
        draw_scale(&mut canvas, [area.right, area.bottom + 36.0], unit);
        canvas.text(&Text::new(&self.title, 15.0), [area.left, ABOVE / 2.0], Anchor::Start, INK);
        legend.draw(&mut canvas, area);
        canvas.png()
    }

    /// From space to distances rightwards, upwards and towards the eye.
    fn projection(&self) -> impl Fn(&[f64; 3]) -> [f64; 3] + Copy {
        let ((sin, cos), (rise, level)) = (self.azimuth.sin_cos(), self.elevation.sin_cos());
        move |&[x, y, z]| {
            let outwards = x * cos + y * sin;
            [y * cos - x * sin, z * level - outwards * rise, z * rise + outwards * level]
        }
    }

    /// The projected ranges of the curves, but for any that dwarfs the others: a wire along the z axis is
    /// often closed by a loop many kilometres away.
    fn bounds(&self) -> [[f64; 2]; 3] {
        let size = |points: &[[f64; 3]]| points.as_flattened().iter().fold(0.0, |size, x| x.abs().max(size));
        let mut sizes: Vec<f64> = self.curves.iter().map(|(_, points)| size(points)).collect();
        sizes.retain(|&size| size > 0.0);
        sizes.sort_by(f64::total_cmp);
        let limit = sizes.get(sizes.len().saturating_sub(1) / 2).map_or(0.0, |median| 100.0 * median);
        let shown = self.curves.iter().filter(|(_, points)| size(points) <= limit);
        let ranges =
            shown.flat_map(|(_, points)| points).map(self.projection()).map(|point| point.map(|x| [x, x]));
        let join = |a: [[f64; 2]; 3], b: [[f64; 2]; 3]| {
            [0, 1, 2].map(|i| [a[i][0].min(b[i][0]), a[i][1].max(b[i][1])])
        };
        ranges.reduce(join).unwrap_or_default()
    }

    fn pieces(&self, place: impl Fn([f64; 3]) -> Point, window: [[f64; 2]; 2]) -> Vec<Piece> {
        let total: usize = self.curves.iter().map(|(_, points)| points.len()).sum();
        // Points closer than this on the page add nothing.
        let least = (total as f32 / MOST_SEGMENTS as f32).clamp(1.0, PIECE);
        let most_cuts = (MOST_SEGMENTS / total.max(1)).clamp(1, 80) as f32;
        let length = |a: Point, b: Point| (a[0] - b[0]).hypot(a[1] - b[1]);
        let mut pieces = Vec::new();
        let runs = self.curves.iter().flat_map(|&(pen, ref points)| {
            let seen: Vec<[f64; 3]> = points.iter().map(self.projection()).collect();
            runs_within(&seen, window).into_iter().map(move |run| (pen, run))
        });
        for (pen, seen) in runs {
            let mut piece = vec![place(seen[0])];
            for (index, ends) in seen.windows(2).enumerate() {
                let cuts =
                    (length(place(ends[0]), place(ends[1])) / PIECE).ceil().clamp(1.0, most_cuts) as u32;
                for cut in 1..=cuts {
                    let point = between(ends, f64::from(cut) / f64::from(cuts));
                    let (at, is_last) = (place(point), cut == cuts && index + 2 == seen.len());
                    if is_last || length(piece[piece.len() - 1], at) >= least {
                        piece.push(at);
                    }
                    if is_last || length(piece[0], piece[piece.len() - 1]) >= PIECE || piece.len() > 32 {
                        let points = std::mem::replace(&mut piece, vec![at]);
                        pieces.push(Piece { pen, nearness: point[2], points });
                    }
                }
            }
        }
        pieces
    }

    fn draw_directions(&self, canvas: &mut Canvas, [x, y]: Point) {
        for (name, direction) in [("x", [1.0, 0.0, 0.0]), ("y", [0.0, 1.0, 0.0]), ("z", [0.0, 0.0, 1.0])] {
            let [right, up, _] = self.projection()(&direction).map(|value| value as f32);
            let at = |length: f32| [x + length * right, y - length * up];
            canvas.line(&[[x, y], at(24.0)], RULE);
            let beyond = 24.0 + 8.0 / right.hypot(up).max(0.1);
            canvas.text(&Text::new(name, SMALL_TEXT), at(beyond), Anchor::Middle, MUTED);
        }
    }
}

fn between(ends: &[[f64; 3]], share: f64) -> [f64; 3] {
    [0, 1, 2].map(|axis| (1.0 - share) * ends[0][axis] + share * ends[1][axis])
}

/// The stretches of a curve whose first two coordinates lie within `window`.
fn runs_within(points: &[[f64; 3]], window: [[f64; 2]; 2]) -> Vec<Vec<[f64; 3]>> {
    let mut runs: Vec<Vec<[f64; 3]>> = Vec::new();
    for ends in points.windows(2) {
        let (mut from, mut to) = (0f64, 1f64);
        for (axis, edges) in window.into_iter().enumerate() {
            let [a, b] = edges.map(|edge| (edge - ends[0][axis]) / (ends[1][axis] - ends[0][axis]));
            (from, to) = (from.max(a.min(b)), to.min(a.max(b)));
        }
        match runs.last_mut() {
            _ if from >= to => {}
            Some(run) if run.last() == Some(&ends[0]) => run.push(between(ends, to)),
            _ => runs.push(vec![between(ends, from), between(ends, to)]),
        }
    }
    runs
}

/// A bar of a round length that ends at a point. `unit` is metres to the point.
fn draw_scale(canvas: &mut Canvas, [x, y]: Point, unit: f64) {
    let longest = 120.0 * unit;
    let decade = longest.log10().floor();
    let power = 10f64.powf(decade);
    let metres = power * [5.0, 2.0].into_iter().find(|multiple| multiple * power <= longest).unwrap_or(1.0);
    let start = x - (metres / unit) as f32;
    canvas.line(&[[start, y - 4.0], [start, y], [x, y], [x, y - 4.0]], RULE);
    let label = format!("{metres:.*} m", (-decade).max(0.0) as usize);
    canvas.text(&Text::new(&label, SMALL_TEXT), [(start + x) / 2.0, y - 11.0], Anchor::Middle, MUTED);
}

fn faded(colour: Rgb, share: f64) -> Rgb {
    colour.map(|channel| channel + (share * f64::from(u8::MAX - channel)) as u8)
}
