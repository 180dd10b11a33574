//! Views, and the layers that their rays cross.

use fieldsmith_formats::capture::Capture;
use fieldsmith_study::Diagnostic;

const MOST_LEGS: usize = 3;

/// The way from the elements to the pixels and back.
#[derive(Clone, Debug)]
pub struct View {
    pub name: String,
    pub out: Path,
    /// From the element to the pixel too, so that a view which returns as it went has two equal paths.
    pub back: Path,
}

/// A ray's way between an element and a pixel. Unfolded at each reflection, it is a stack of flat layers.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub layers: Vec<Layer>,
    /// The depths at which it can end.
    pub depths: [f64; 2],
}

/// Its thickness is |`fixed` + `per_pixel` × the pixel's depth + `per_element` × the element's depth|.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layer {
    pub speed: f64,
    pub fixed: f64,
    pub per_pixel: f64,
    pub per_element: f64,
}

impl View {
    /// Reads the name at `key`, in which legs come in the order that the wave takes them.
    pub fn new(name: &str, key: &str, capture: &Capture, thickness: Option<f64>) -> Result<Self, Diagnostic> {
        let is_path =
            |legs: &str| (1..=MOST_LEGS).contains(&legs.len()) && legs.chars().all(|leg| "LT".contains(leg));
        let Some((out, back)) = name.split_once('-').filter(|&(out, back)| is_path(out) && is_path(back))
        else {
            return Err(Diagnostic::error(format!("`{name}` is not a view"))
                .at(key, "expected up to three legs, a hyphen, and up to three more")
                .help("a leg is `L` (longitudinal) or `T` (transverse), as in `L-L`, `T-T` or `TT-T`"));
        };
        let needs = |what: &str, other_key: &str| {
            Diagnostic::error(format!("the view `{name}` needs {what}"))
                .at(key, "the capture does not tell it")
                .help(format!("set `imaging.{other_key}`"))
        };
        let speed = |leg: char| match leg {
            'L' => capture.vp.ok_or_else(|| needs("the speed of longitudinal waves", "vp")),
            _ => capture.vs.ok_or_else(|| needs("the speed of shear waves", "vs")),
        };
        let out: Vec<f64> = out.chars().map(speed).collect::<Result<_, _>>()?;
        let back: Vec<f64> = back.chars().rev().map(speed).collect::<Result<_, _>>()?;
        let skips = out.len() + back.len() > 2;
        let wall = if skips {
            thickness.ok_or_else(|| needs("the depth of the back wall", "thickness"))?
        } else {
            0.0
        };
        let coupling = capture.coupling.map(|coupling| coupling.speed);
        let [out, back] = [out, back].map(|legs| Path::new(coupling, &legs, wall));
        Ok(Self { name: name.to_owned(), out, back })
    }

    pub fn reaches(&self, depth: f64) -> bool {
        // A pixel that lies on a wall but for rounding counts as inside.
        [&self.out, &self.back]
            .iter()
            .all(|path| depth > path.depths[0] - 1e-9 && depth < path.depths[1] + 1e-9)
    }

    /// The slower of the two waves at the pixel.
    pub fn slowest_speed(&self) -> f64 {
        let at_pixel = |path: &Path| path.layers[path.layers.len() - 1].speed;
        at_pixel(&self.out).min(at_pixel(&self.back))
    }

    /// The time that it takes to a depth straight below an element, and back.
    pub fn shortest_time(&self, element_depth: f64, depth: f64) -> f64 {
        let time = |layer: &Layer| {
            (layer.fixed + layer.per_pixel * depth + layer.per_element * element_depth).abs() / layer.speed
        };
        self.out.layers.iter().chain(&self.back.layers).map(time).sum()
    }
}

impl Path {
    /// Legs go down to the back wall at `wall` and up again in turn, and the last stops at the pixel.
    fn new(coupling: Option<f64>, legs: &[f64], wall: f64) -> Self {
        let above = coupling.map(|speed| Layer { speed, fixed: 0.0, per_pixel: 0.0, per_element: 1.0 });
        let layer = |(leg, &speed): (usize, &f64)| {
            let (is_last, is_upward) = (leg + 1 == legs.len(), leg % 2 == 1);
            let (fixed, per_pixel) = match (is_last, is_upward) {
                (false, _) => (wall, 0.0),
                (true, false) => (0.0, 1.0),
                (true, true) => (wall, -1.0),
            };
            Layer {
                speed,
                fixed,
                per_pixel,
                per_element: if leg == 0 && above.is_none() { -1.0 } else { 0.0 },
            }
        };
        let depths = match (legs.len(), coupling) {
            (1, None) => [f64::NEG_INFINITY, f64::INFINITY],
            (1, Some(_)) => [0.0, f64::INFINITY],
            _ => [0.0, wall],
        };
        Self { layers: above.into_iter().chain(legs.iter().enumerate().map(layer)).collect(), depths }
    }
}
