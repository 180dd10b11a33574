//! The pictures of the report.

use std::f64::consts::{FRAC_PI_2, TAU};

use fieldsmith_formats::plot::{Axis, ColourScale, FieldMap, LinePlot, Plane, ScatterPlot, Symbol};
use fieldsmith_kernel::{Complex, DoubleDouble, Precision};
use fieldsmith_study::{Error, Results};

use super::summary::label;
use crate::evolution::Signal;
use crate::findings::{Findings, rounded};
use crate::setup::{Batch, Excitation, Member};
use crate::team::Waves;
use crate::worldline::Worldline;

const SHOWN_SIGNALS: usize = 4;
const PIXELS: usize = 360;

/// Draws one member of a batch.
pub struct Painter<'a> {
    pub batch: &'a Batch,
    pub case: usize,
}

fn length(name: &str) -> Axis {
    Axis::plain(name, "M")
}

/// r, θ and φ̃ at some times.
fn positions(worldline: &Worldline, times: impl Iterator<Item = f64>) -> Vec<[f64; 3]> {
    let mut follower = worldline.follower(Precision::F64);
    times.map(|time| follower(time.into()).position.map(DoubleDouble::to_f64)).collect()
}

fn from_above([r, theta, phi]: [f64; 3]) -> [f64; 2] {
    [r * theta.sin() * phi.cos(), r * theta.sin() * phi.sin()]
}

impl Painter<'_> {
    fn member(&self) -> &Member {
        &self.batch.members[self.case]
    }

    fn title(&self, text: &str) -> String {
        label(self.batch, self.case, text)
    }

    fn save(&self, name: &str, caption: &str, image: Vec<u8>, results: &mut Results) -> Result<(), Error> {
        let number = if self.batch.members.len() == 1 { String::new() } else { format!("_{}", self.case) };
        results.figure(&format!("{name}{number}.png"), caption, image)
    }

    fn times(&self, samples: impl Iterator<Item = usize>) -> Vec<f64> {
        samples.map(|sample| self.member().clock.time(sample).to_f64()).collect()
    }

    pub fn setup(&self, results: &mut Results) -> Result<(), Error> {
        let member = self.member();
        let worldline = match &member.excitation {
            Excitation::Particle(worldline) => worldline,
            Excitation::Pulse(pulse) => {
                let nodes = (0..=member.intervals).map(|node| member.spacing() * node as f64);
                let (places, values): (Vec<_>, Vec<_>) =
                    nodes.map(|at| (at.to_f64(), pulse.at(at).to_f64())).unzip();
                let plot = LinePlot::new(
                    &self.title("Initial pulse"),
                    Axis::plain("1/r", "1/M"),
                    Axis::plain("P", ""),
                );
                let caption = "The momentum at the nodes, from null infinity on the left to the horizon.";
                return self.save("pulse", caption, plot.line("", &places, &values).png(), results);
            }
        };
        let extent = worldline.extent();
        let period = TAU * extent.greatest_radius.powf(1.5);
        let end = member.clock.end().min(if worldline.is_geodesic() { 4.0 * period } else { f64::INFINITY });
        let path = positions(worldline, (0..=20_000).map(|point| end * f64::from(point) / 2e4));
        let on_horizon =
            |step: i32| from_above([member.hole.horizon().to_f64(), FRAC_PI_2, TAU * f64::from(step) / 90.0]);
        let horizon: Vec<_> = (0..90).map(|step| [on_horizon(step), on_horizon(step + 1)]).collect();
        let mut view = |name: &str, title: &str, axes: [&str; 2], project: fn([f64; 3]) -> [f64; 2]| {
            let plot = ScatterPlot::new(&self.title(title), length(axes[0]), length(axes[1]))
                .points(path.iter().copied().map(project))
                .outline("horizon", &horizon)
                .marker("start", Symbol::Circle, project(path[0]));
            self.save(name, &format!("The particle up to T = {end:.0}."), plot.png(), results)
        };
        view("orbit", "Orbit from above", ["x", "y"], from_above)?;
        if extent.is_equatorial {
            return Ok(());
        }
        view("orbit_side", "Orbit in its meridian", ["r sin θ", "z"], |[r, theta, _]| {
            [r * theta.sin(), r * theta.cos()]
        })
    }

    pub fn results(&self, waves: &Waves, findings: &Findings, results: &mut Results) -> Result<(), Error> {
        self.signals(waves, results)?;
        if let Some(strain) = &findings.polarisations {
            let times = self.times((findings.first_sample..).take(strain.len()));
            let (plus, cross): (Vec<_>, Vec<_>) = strain.iter().map(|strain| (strain.re, -strain.im)).unzip();
            let unit = if self.batch.has_particles() { "μ" } else { "" };
            let plot = LinePlot::new(&self.title("Polarisations"), length("T"), Axis::plain("r h", unit));
            let plot = plot.line("h+", &times, &plus).line("h×", &times, &cross);
            let caption = format!(
                "The strain at {} from the axis.",
                self.batch.case.observer.theta.unwrap_or_default()
            );
            self.save("polarisations", &caption, plot.png(), results)?;
        }
        if let Some(flux) = findings.flux.as_ref().filter(|flux| flux.energy > 0.0) {
            let degrees = 2..=self.member().l_max;
            let shares =
                degrees.clone().map(|l| findings.energy_where(|multipole| multipole.l == l) / flux.energy);
            let up = Axis::plain("Share of the flux", "").logarithmic();
            let plot = LinePlot::new(&self.title("Energy flux"), Axis::whole("l"), up);
            let plot = degrees
                .zip(shares)
                .filter(|&(_, share)| share > 0.0)
                .fold(plot, |plot, (l, share)| plot.point("", [l.into(), share], ""));
            self.save(
                "fluxes",
                "The flux at null infinity in each l, from the modes that were evolved.",
                plot.png(),
                results,
            )?;
        }
        self.field(waves, results)
    }

    fn signals(&self, waves: &Waves, results: &mut Results) -> Result<(), Error> {
        let modes = self.batch.modes_of(self.case).filter(|&mode| self.batch.modes[mode].is_listed);
        let size = |signal: &Signal| {
            signal.infinity.iter().map(|psi| psi.map(DoubleDouble::to_f64).norm_sqr()).sum::<f64>()
        };
        let mut signals: Vec<_> =
            modes.flat_map(|mode| &waves.signals[mode]).map(|signal| (size(signal), signal)).collect();
        signals.sort_by(|a, b| b.0.total_cmp(&a.0));

        let is_steady = self.batch.has_particles();
        let up =
            if is_steady { Axis::plain("Re Ψ", "μ/M²") } else { Axis::plain("|Ψ|", "").logarithmic() };
        let mut plot = LinePlot::new(&self.title("Waves at null infinity"), length("T"), up);
        let times = self.times(0..=self.member().clock.samples);
        for (_, signal) in signals.into_iter().take(SHOWN_SIGNALS).filter(|&(size, _)| size > 0.0) {
            let shown = |psi: crate::analysis::Number| if is_steady { psi.re } else { psi.norm() };
            let values: Vec<f64> = rounded(&signal.infinity).into_iter().map(shown).collect();
            plot = plot.line(&format!("l = {}, m = {}", signal.l, signal.m), &times[1..], &values[1..]);
        }
        self.save("psi", "The strongest modes.", plot.png(), results)
    }

    /// Re Ψ in the equatorial plane at the end.
    fn field(&self, waves: &Waves, results: &mut Results) -> Result<(), Error> {
        let member = self.member();
        let mut profiles = Vec::new();
        for mode in self.batch.modes_of(self.case) {
            let (harmonics, field) = (self.batch.modes[mode].harmonics, &waves.fields[mode]);
            let on_equator = harmonics.values(FRAC_PI_2);
            let at = |node: usize| field.iter().zip(&on_equator).map(|(line, &y)| line[node] * y).sum();
            profiles.push((
                f64::from(harmonics.m),
                (0..=member.intervals).map(at).collect::<Vec<Complex<f64>>>(),
            ));
        }
        let reach = member.worldline().map_or(12.0, |worldline| 2.0 * worldline.extent().greatest_radius);
        let spacing = member.spacing().to_f64();
        let value = |pixel: usize| {
            let [x, y] = [pixel % PIXELS, pixel / PIXELS]
                .map(|cell| reach * ((2 * cell + 1) as f64 / PIXELS as f64 - 1.0));
            let place = 1.0 / (x.hypot(y) * spacing);
            if place >= member.intervals as f64 {
                return f32::NAN;
            }
            let (node, share) = (place as usize, place.fract());
            let term = |(m, profile): &(f64, Vec<Complex<f64>>)| {
                ((profile[node] * (1.0 - share) + profile[node + 1] * share) * Complex::cis(m * y.atan2(x)))
                    .re
            };
            profiles.iter().map(term).sum::<f64>() as f32
        };
        let values: Vec<f32> = (0..PIXELS * PIXELS).map(value).collect();
        // The field is singular at the particle, which must not set the scale.
        let mut sizes: Vec<f32> =
            values.iter().filter(|value| value.is_finite()).map(|value| value.abs()).collect();
        sizes.sort_by(f32::total_cmp);
        let limit = f64::from(sizes.get(sizes.len() * 17 / 20).copied().unwrap_or(0.0)) * 2.0;

        let mut map = FieldMap::new(length("x"), length("y"), [[-reach, reach]; 2]);
        if let Some(worldline) = member.worldline() {
            let (end, span) = (member.clock.end(), 2.0 * worldline.extent().greatest_radius.powf(1.5));
            let times = (0..=100).rev().map(|back| (end - span * f64::from(back) / 100.0).max(0.0));
            let path: Vec<_> = positions(worldline, times).into_iter().map(from_above).collect();
            map = path.windows(2).fold(map, |map, ends| map.segment("its last path", ends[0], ends[1]));
            map = map.marker("particle", Symbol::Circle, path[100]);
        }
        let scale = ColourScale::diverging(Axis::plain("Re Ψ", ""), limit);
        let image =
            map.field_png(&self.title("Field in the equatorial plane"), Plane::new(&values, PIXELS), &scale);
        self.save(
            "field",
            "The sum of the modes that were evolved, at the end of the run. The hole is grey.",
            image,
            results,
        )
    }
}
