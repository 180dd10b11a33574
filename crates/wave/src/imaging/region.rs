//! The pixels of an image.

use fieldsmith_formats::capture::Capture;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::positive;
use fieldsmith_study::units::{Length, significant};

use super::keys::Imaging;
use super::surface::{Point, Surface};

const MOST_PIXELS: f64 = (1 << 24) as f64;
/// The default spacing grows rather than pass this.
const USUAL_PIXELS: f64 = 1e6;
/// With these, the peak of a point's image is found within a hundredth of a wavelength.
const PIXELS_PER_WAVELENGTH: f64 = 16.0;

/// Points in a plane of constant y, stored `[z, x]`.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The centre of the first.
    pub first: Point,
    pub spacing: f64,
    /// Along x and z.
    pub counts: [usize; 2],
}

impl Region {
    /// `default` is the extent along x and z where the keys give none. They are filled in.
    pub fn new(
        keys: &mut Imaging,
        default: [[f64; 2]; 2],
        y: f64,
        wavelength: f64,
    ) -> Result<Self, Diagnostic> {
        let mut extent = default;
        for ((key, given), span) in
            [("imaging.x", &mut keys.x), ("imaging.z", &mut keys.z)].into_iter().zip(&mut extent)
        {
            let is_given = given.is_some();
            *span = given.get_or_insert(span.map(Length)).map(|end| end.0);
            if span[0] >= span[1] || !(span[1] - span[0]).is_finite() {
                let error = Diagnostic::error("the image's extent is empty");
                return Err(match is_given {
                    true => error.at(key, "expected [low, high]"),
                    false => {
                        error.at(key, "the traces end too soon to show anything").help(format!("set `{key}`"))
                    }
                });
            }
        }
        let sizes = extent.map(|[low, high]| high - low);
        let coarsest = (sizes[0] * sizes[1] / USUAL_PIXELS).sqrt();
        let automatic =
            round_down((wavelength / PIXELS_PER_WAVELENGTH).max(2.5 * coarsest).min(sizes[0].min(sizes[1])));
        let spacing = positive(keys.spacing.get_or_insert(Length(automatic)).0, "imaging.spacing")?;
        let counts = sizes.map(|size| (size / spacing + 1e-6).floor() + 1.0);
        if counts[0] * counts[1] > MOST_PIXELS || counts.contains(&1.0) {
            let [across, down] = counts.map(|count| significant(count, 8));
            return Err(Diagnostic::error(format!("the image would have {across} × {down} pixels"))
                .at("imaging.spacing", format!("this is {}", Length(spacing)))
                .note(format!("its extent is {} × {}", Length(sizes[0]), Length(sizes[1])))
                .help("an image has at least 2 pixels each way, and at most 2²⁴ in all"));
        }
        Ok(Self {
            first: [extent[0][0], y, extent[1][0]],
            spacing,
            counts: counts.map(|count| count as usize),
        })
    }

    pub fn pixels(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    pub fn point(&self, pixel: usize) -> Point {
        let [x, z] =
            self.position([pixel % self.counts[0], pixel / self.counts[0]].map(|index| index as f64));
        [x, self.first[1], z]
    }

    /// `[x, z]` of a column and a row, which need not be whole.
    pub fn position(&self, [column, row]: [f64; 2]) -> [f64; 2] {
        [self.first[0] + column * self.spacing, self.first[2] + row * self.spacing]
    }

    /// The outer edges of the pixels, along x and z.
    pub fn edges(&self) -> [[f64; 2]; 2] {
        let (low, high) =
            (self.position([-0.5; 2]), self.position(self.counts.map(|count| count as f64 - 0.5)));
        [0, 1].map(|axis| [low[axis], high[axis]])
    }

    pub fn corners(&self) -> [Point; 4] {
        [0, self.counts[0] - 1, self.pixels() - self.counts[0], self.pixels() - 1]
            .map(|pixel| self.point(pixel))
    }
}

/// To 1, 2 or 5 times a power of ten.
fn round_down(value: f64) -> f64 {
    let exponent = (value * (1.0 + 1e-9)).log10().floor() as i32;
    let round = [5.0, 2.0, 1.0].map(|digit| digit / 10_f64.powi(-exponent));
    round.into_iter().find(|&round| round <= value * (1.0 + 1e-9)).unwrap_or(value)
}

/// The least and the greatest of some values.
pub fn span(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
}

/// How deep the echo of the surface reaches into an image, for a `pulse` of some length in depth. Over a wedge or
/// a fluid it comes later to elements that are farther apart.
pub fn dead_zone(capture: &Capture, surface: &Surface, speed: f64, pulse: f64) -> f64 {
    let Some(coupling) = capture.coupling else { return pulse };
    if surface.local_vector(capture.elements[0].normal)[0].abs() > 0.25 {
        // It glances away from a tilted array.
        return pulse;
    }
    let [left, right] = span(capture.elements.iter().map(|element| surface.local(element.centre)[0]));
    let height = -surface.local(capture.centre())[2];
    // Pairs that are more than half the array apart are few.
    let detour = height.hypot(0.25 * (right - left)) - height;
    pulse + (detour * speed / coupling.speed).min(0.5 * pulse)
}

/// The extent along x and z of what an array sees well between two depths, with waves of some speed and length.
pub fn in_sight(
    capture: &Capture,
    surface: &Surface,
    depths: [f64; 2],
    speed: f64,
    wavelength: f64,
) -> [[f64; 2]; 2] {
    let deepest = depths[1];
    let centres = || capture.elements.iter().map(|element| element.centre);
    if !surface.is_flat {
        // The square inside a ring.
        let spans = [0, 2].map(|axis| span(centres().map(|centre| centre[axis])));
        return spans.map(|[low, high]| [0.85 * low + 0.15 * high, 0.15 * low + 0.85 * high]);
    }
    let [left, right] = span(centres().map(|centre| surface.local(centre)[0]));
    let (middle, lean) = (capture.centre(), surface.local_vector(capture.elements[0].normal));
    // A tilted array looks to one side: from where its axis enters, out to about 60 degrees.
    let ahead = if lean[0].abs() < 0.01 { 0.0 } else { 1.5 * deepest * lean[0].signum() };
    let entry = -surface.local(middle)[2] * lean[0] / lean[2].max(0.1);
    let mut along =
        [left + entry - 0.25 * deepest + ahead.min(0.0), right + entry + 0.25 * deepest + ahead.max(0.0)];
    // Under a steep beam's own array lie only ghosts of the back wall, from waves that went straight down.
    if capture.coupling.is_some_and(|coupling| lean[0].abs() * speed / coupling.speed > 0.5) {
        along[usize::from(lean[0] < 0.0)] = entry + wavelength.min(0.5 * deepest) * lean[0].signum();
    }
    let corners = along.into_iter().flat_map(|along| depths.map(|depth| [along, 0.0, depth]));
    [0, 2].map(|axis| span(corners.clone().map(|corner| surface.global(corner)[axis])))
}
