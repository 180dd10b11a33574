//! Captures of one point scatterer, whose times of flight come from searching for the quickest path.

use std::f64::consts::TAU;

use fieldsmith_formats::capture::{ArrayElement, Capture, Coupling};
use fieldsmith_study::units::{Frequency, Length};
use fieldsmith_study::{Context, Error};

use crate::imaging::{Imaging, Plan, Setting};

const FREQUENCY: f64 = 4e6;
const ELEMENTS: usize = 16;
const SAMPLES: usize = 1400;

/// Sixteen elements at 4 MHz, and a point in a steel plate that returns a pulse of amplitude 1 in one view.
#[derive(Clone, Copy, Debug)]
pub struct Scatterer {
    /// Such as `TT-T`.
    pub view: &'static str,
    /// The speed in a wedge or in water and the array's tilt in degrees, with its centre 8 mm above the origin.
    pub coupling: Option<[f64; 2]>,
    /// `[x, z]`.
    pub position: [f64; 2],
}

impl Scatterer {
    /// One whose rays are refracted, reflected and converted.
    pub const BEHIND_A_WEDGE: Self =
        Self { view: "LT-T", coupling: Some([2330.0, 25.0]), position: [14e-3, 9e-3] };
    /// The depth of the plate's back wall.
    const THICKNESS: f64 = 15e-3;
    /// 1/80 of the shear wavelength. Across the beam a spot is so flat that the ripple of interpolating moves its
    /// top by micrometres.
    pub const POSITION_LIMIT: f64 = 1e-5;
    /// Interpolating between 26 samples a period loses 0.5 %, and pixels miss the very top by about as much.
    /// Times that scattered by a thirtieth of a period would lose 2 % more.
    pub const AMPLITUDE_LIMIT: f64 = 0.02;

    /// The full matrix.
    pub fn capture(&self) -> Capture {
        let (height, tilt) = self.coupling.map_or((0.0, 0.0), |[_, degrees]| (8e-3, degrees.to_radians()));
        let element = |number: usize| {
            let along = 0.7e-3 * (number as f64 - 0.5 * (ELEMENTS - 1) as f64);
            let centre = [along * tilt.cos(), 0.0, -height - along * tilt.sin()];
            ArrayElement { centre, normal: [tilt.sin(), 0.0, tilt.cos()], width: 0.6e-3, length: 10e-3 }
        };
        let mut capture = Capture {
            elements: (0..ELEMENTS).map(element).collect(),
            pairs: (0..ELEMENTS * ELEMENTS).map(|trace| [trace / ELEMENTS, trace % ELEMENTS]).collect(),
            start_time: 2e-6,
            interval: 30e-9,
            samples: Vec::new(),
            time_zero: 0.7e-6,
            centre_frequency: Some(FREQUENCY),
            vp: Some(5900.0),
            vs: Some(3230.0),
            coupling: self.coupling.map(|[speed, _]| Coupling {
                speed,
                point: [0.0; 3],
                normal: [0.0, 0.0, 1.0],
            }),
        };
        let (out, back) = self.view.split_once('-').expect("a view has a hyphen");
        let [out, back] =
            [out.to_owned(), back.chars().rev().collect()].map(|legs| self.times(&legs, &capture));
        for &[sender, receiver] in &capture.pairs {
            let start = capture.start_time - capture.time_zero - out[sender] - back[receiver];
            let periods = (0..SAMPLES).map(|sample| FREQUENCY * (start + sample as f64 * capture.interval));
            capture
                .samples
                .extend(periods.map(|periods| ((-periods * periods).exp() * (TAU * periods).sin()) as f32));
        }
        capture
    }

    /// From each element to the scatterer.
    fn times(&self, legs: &str, capture: &Capture) -> Vec<f64> {
        let mut stops: Vec<[f64; 2]> = self.coupling.map(|[speed, _]| [0.0, speed]).into_iter().collect();
        for (leg, depth) in legs.chars().zip([Self::THICKNESS, 0.0].into_iter().cycle()) {
            stops.push([
                depth,
                if leg == 'L' { capture.vp } else { capture.vs }.expect("steel has both speeds"),
            ]);
        }
        let start = |element: &ArrayElement| [element.centre[0], element.centre[2]];
        capture.elements.iter().map(|element| quickest(start(element), &stops, self.position)).collect()
    }

    /// How far the peak of its image lies from it, and how far the amplitude there is from 1.
    pub fn errors(&self, context: &Context) -> Result<[f64; 2], Error> {
        let mut capture = self.capture();
        let [x, z] = self.position.map(|centre| Some([centre - 1.513e-3, centre + 1.5e-3].map(Length)));
        let mut keys = Imaging {
            x,
            z,
            spacing: Some(Length(25e-6)),
            views: Some(vec![self.view.to_owned()]),
            band: Some([0.0, 2.5 * FREQUENCY].map(Frequency)),
            ..Imaging::default()
        };
        let setting = Setting { samples: SAMPLES, thickness: Some(Self::THICKNESS), ..Setting::default() };
        let (images, _) = Plan::new(&mut keys, &mut capture, setting, context)?.images(&capture, context)?;
        Ok(images[0].indications.first().map_or([f64::NAN; 2], |peak| {
            let [x, z] = [0, 1].map(|axis| peak.position[axis] - self.position[axis]);
            [x.hypot(z), (peak.amplitude - 1.0).abs()]
        }))
    }
}

/// The least time from one point to another. Each stop is the depth at which a leg ends, and its speed; the last
/// leg ends at `to` instead. The time is convex in where a leg ends, so a golden-section search finds it.
fn quickest(from: [f64; 2], stops: &[[f64; 2]], to: [f64; 2]) -> f64 {
    let [depth, speed] = stops[0];
    let leg = |end: [f64; 2]| (end[0] - from[0]).hypot(end[1] - from[1]) / speed;
    if stops.len() == 1 {
        return leg(to);
    }
    let by_way_of = |x: f64| leg([x, depth]) + quickest([x, depth], &stops[1..], to);
    let golden = 0.5 * (5_f64.sqrt() - 1.0);
    // The inner point lies the golden share of the way from `far` to `near`.
    let (mut far, mut near) = (from[0], to[0]);
    let mut inner = far + golden * (near - far);
    let mut least = by_way_of(inner);
    for _ in 0..24 {
        let other = near + golden * (far - near);
        let time = by_way_of(other);
        if time < least {
            (near, inner, least) = (inner, other, time);
        } else {
            (far, near) = (near, other);
        }
    }
    least
}
