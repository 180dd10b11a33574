//! Checks the keys against a capture's array, and chooses their defaults.

use fieldsmith_formats::capture::{Capture, MOST_SAMPLES};
use fieldsmith_formats::signal::Filter;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Frequency, Length, Speed, Time};
use fieldsmith_study::{Context, Diagnostic, Error, Performance, Stopwatch};

use super::focusing::Focusing;
use super::indications::{self, Indication};
use super::keys::Imaging;
use super::region::{Region, dead_zone, in_sight, span};
use super::surface::Surface;
use super::view::View;

/// Signals are resampled to at least this many samples a period of the band's upper edge, where interpolating
/// along straight lines then loses 3 %. It is not round, so that rounding never decides the rate.
const SAMPLES_PER_PERIOD: f64 = 10.3;
/// In m/s. Anything slower was probably meant in mm/µs.
const SLOWEST_SOUND: f64 = 20.0;
/// After this share of its half length, a pulse is some 50 dB down.
const LOUD_SHARE: f64 = 0.7;
const MOST_VIEWS: usize = 64;

/// What is known of a capture before its traces are, besides its array.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    /// The length of each trace.
    pub samples: usize,
    /// The depth of the back wall below the surface.
    pub thickness: Option<f64>,
    /// The extent of a simulated specimen along x and z.
    pub extent: Option<[[f64; 2]; 2]>,
    /// Whether the array is meant to send shear waves.
    pub sends_shear: bool,
    /// How long the pulse takes to die away after its peak, or 0 if that is not known.
    pub half_pulse: f64,
}

/// Valid keys, with their defaults.
pub struct Plan {
    pub(super) views: Vec<View>,
    pub(super) region: Region,
    pub(super) band: [f64; 2],
    filter: Filter,
    pub(super) thickness: Option<f64>,
    pub(super) dynamic_range: f64,
}

/// One view's amplitude at each pixel.
pub struct Image {
    pub view: String,
    pub amplitudes: Vec<f32>,
    pub indications: Vec<Indication>,
}

impl Plan {
    /// Fills in the keys, and puts the speeds and `time_zero` that they give in the capture, whose samples it ignores.
    pub fn new(
        keys: &mut Imaging,
        capture: &mut Capture,
        setting: Setting,
        context: &Context,
    ) -> Result<Self, Diagnostic> {
        for (given, speed, key) in
            [(keys.vp, &mut capture.vp, "imaging.vp"), (keys.vs, &mut capture.vs, "imaging.vs")]
        {
            *speed = given.map(|given| positive(given.0, key)).transpose()?.or(*speed);
        }
        if let Some(vp) = capture.vp.filter(|&vp| vp < SLOWEST_SOUND) {
            let warning = Diagnostic::warning("the speed of sound is implausibly low")
                .at("imaging.vp", format!("this is {}", Speed(vp)));
            context.warn(warning.help("a bare number, here or in a file, is in m/s"));
        }
        capture.time_zero = keys.time_zero.get_or_insert(Time(capture.time_zero)).0;
        let surface = Surface::of(capture);
        let given = keys.thickness.map(|thickness| positive(thickness.0, "imaging.thickness")).transpose()?;
        let thickness = given.or(setting.thickness);
        // Past the first critical angle, a wedge's beam enters as shear alone.
        let sine = surface.local_vector(capture.elements[0].normal)[0].abs();
        let is_steep =
            capture.coupling.zip(capture.vp).is_some_and(|(coupling, vp)| sine * vp >= coupling.speed);
        let usual = if is_steep || setting.sends_shear { "T-T" } else { "L-L" };
        let views = read_views(
            keys.views.get_or_insert_with(|| vec![usual.to_owned()]),
            capture,
            &surface,
            thickness,
        )?;
        let uses = |leg: char| views.iter().any(|view| view.name.contains(leg));
        keys.vp = keys.vp.or(capture.vp.filter(|_| uses('L')).map(Speed));
        keys.vs = keys.vs.or(capture.vs.filter(|_| uses('T')).map(Speed));
        keys.thickness = thickness.map(Length);

        let band = read_band(keys, capture, setting.samples)?;
        let highest = band[1].min(0.5 / capture.interval);
        let filter = Filter::new(setting.samples, capture.interval, Some(band))
            .resampling(1.0 / (SAMPLES_PER_PERIOD * highest));
        if filter.samples().saturating_mul(capture.pairs.len()) > MOST_SAMPLES {
            let error = Diagnostic::error("the capture is too large to image")
                .at("imaging.band", "a lower band needs fewer samples");
            return Err(error.note(format!(
                "its {} traces need {} samples each; the limit is 2²⁹",
                capture.pairs.len(),
                filter.samples()
            )));
        }

        let wavelength = span(views.iter().map(View::slowest_speed))[0] / (0.5 * (band[0] + highest));
        let record = capture.start_time - capture.time_zero + (setting.samples - 1) as f64 * capture.interval;
        let element_depth = surface.local(capture.centre())[2];
        let in_coupling = capture.coupling.map_or(0.0, |coupling| -2.0 * element_depth / coupling.speed);
        let heard = (0.5 * (record - in_coupling) * views[0].slowest_speed()).max(0.0);
        // The surface and the back wall would outshine any flaw.
        let speed = views[0].slowest_speed();
        let pulse = wavelength.max(0.5 * speed * LOUD_SHARE * setting.half_pulse);
        let clear =
            [dead_zone(capture, &surface, speed, pulse), thickness.map_or(heard, |wall| wall - pulse)];
        let deepest = heard.min(clear[1].max(0.5 * thickness.unwrap_or(0.0)));
        let top = clear[0].clamp(0.15 * deepest, 0.75 * deepest);
        let is_crowded = surface.is_flat && keys.z.is_none() && (top < clear[0] || deepest > clear[1]);
        let mut default = in_sight(capture, &surface, [top, deepest], speed, wavelength);
        for (span, limits) in default.iter_mut().zip(setting.extent.into_iter().flatten()) {
            *span = span.map(|end| end.clamp(limits[0], limits[1]));
        }
        let y = keys.y.map_or(capture.centre()[1], |y| y.0);
        let region = Region::new(keys, default, y, wavelength)?;

        let dynamic_range = *keys.dynamic_range.get_or_insert(40.0);
        if !(1.0..=200.0).contains(&dynamic_range) {
            let error = Diagnostic::error("`dynamic_range` is out of range");
            return Err(error.at("imaging.dynamic_range", "it must lie between 1 and 200 decibels"));
        }
        let plan = Self { views, region, band, filter, thickness, dynamic_range };
        plan.check_reach(capture, &surface, record, context)?;
        if is_crowded {
            let warning =
                Diagnostic::warning("the image cannot leave out the echoes of the surface and the back wall");
            let label =
                format!("each reaches about {pulse:.2} into it, and may be its peak", pulse = Length(pulse));
            context.warn(warning.at_key("imaging", label).help("set `imaging.z`, or use a shorter pulse"));
        }
        if region.spacing > 0.25 * wavelength {
            let warning = Diagnostic::warning("the image's pixels are coarse enough to miss a peak");
            let label =
                format!("this is {}, and a wavelength is {}", Length(region.spacing), Length(wavelength));
            context.warn(warning.at("imaging.spacing", label));
        }
        Ok(plan)
    }

    /// Refuses a speed that no view uses.
    pub fn refuse_idle_speeds(&self, keys: &Imaging) -> Result<(), Diagnostic> {
        [('L', keys.vp, "imaging.vp"), ('T', keys.vs, "imaging.vs")].into_iter().try_for_each(
            |(leg, speed, key)| {
                let is_idle = speed.is_some() && !self.views.iter().any(|view| view.name.contains(leg));
                inapplicable(is_idle, key, &format!("no view has a leg `{leg}`"))
            },
        )
    }

    /// `record` is the time of the last sample after the pulse.
    fn check_reach(
        &self,
        capture: &Capture,
        surface: &Surface,
        record: f64,
        context: &Context,
    ) -> Result<(), Diagnostic> {
        let element_depths = span(capture.elements.iter().map(|element| surface.local(element.centre)[2]));
        if capture.coupling.is_some() && element_depths[1] > 1e-9 {
            let label = format!("an element lies {} below the surface", Length(element_depths[1]));
            return Err(
                Diagnostic::error("the array reaches into the specimen").at("imaging.coupling", label)
            );
        }
        let [top, bottom] = span(self.region.corners().map(|corner| surface.local(corner)[2]));
        for view in &self.views {
            let [low, high] = [view.out.depths, view.back.depths]
                .into_iter()
                .fold([top, bottom], |a, b| [a[0].max(b[0]), a[1].min(b[1])]);
            if low > high {
                return Err(Diagnostic::error(format!(
                    "the image lies outside the specimen, where `{}` sees nothing",
                    view.name
                ))
                .at("imaging.z", format!("it spans depths from {} to {}", Length(top), Length(bottom))));
            }
            let needed = span([low, high].map(|depth| view.shortest_time(element_depths[1], depth)))[1];
            if surface.is_flat && needed > record * (1.0 + 1e-6) {
                let message = format!("the traces end before `{}` hears from all of the image", view.name);
                let label = format!(
                    "that takes at least {} after the pulse, and they last {}",
                    Time(needed),
                    Time(record)
                );
                context.warn(Diagnostic::warning(message).at("imaging.z", label));
            }
        }
        Ok(())
    }

    /// Forms every view's image, and tells how long that took.
    pub fn images(&self, capture: &Capture, context: &Context) -> Result<(Vec<Image>, Performance), Error> {
        let mut stopwatch = Stopwatch::start();
        let mut focusing = Focusing::new(capture, &self.filter, context)?;
        let setup = stopwatch.lap();
        let mut images = Vec::new();
        for view in &self.views {
            let amplitudes = focusing.image(view, &self.region)?;
            images.push(Image {
                view: view.name.clone(),
                indications: indications::find(&amplitudes, &self.region),
                amplitudes,
            });
        }
        let Focusing { compile_seconds: compile, work, .. } = focusing;
        Ok((images, Performance::new([setup, compile, stopwatch.lap() - compile], work / 1e9, "Gsample/s")))
    }
}

fn read_views(
    names: &[String],
    capture: &Capture,
    surface: &Surface,
    thickness: Option<f64>,
) -> Result<Vec<View>, Diagnostic> {
    if !(1..=MOST_VIEWS).contains(&names.len()) {
        let error = Diagnostic::error(format!("`views` lists {} views", names.len()));
        return Err(error.at("imaging.views", format!("expected 1 to {MOST_VIEWS}")));
    }
    let read = |(index, name): (usize, &String)| {
        let key = format!("imaging.views[{index}]");
        if names[..index].contains(name) {
            return Err(
                Diagnostic::error(format!("the view `{name}` is listed twice")).at(key, "remove this one")
            );
        }
        let view = View::new(name, &key, capture, thickness)?;
        if !surface.is_flat && name.len() > 3 {
            return Err(Diagnostic::error("only a flat array can look by way of a back wall")
                .at(key, "this view skips"));
        }
        Ok(view)
    };
    names.iter().enumerate().map(read).collect()
}

fn read_band(keys: &mut Imaging, capture: &Capture, samples: usize) -> Result<[f64; 2], Diagnostic> {
    let usual = capture.centre_frequency.map(|centre| [0.4 * centre, 1.6 * centre].map(Frequency));
    keys.band = keys.band.or(usual);
    let refuse = |message: &str, label: String| Err(Diagnostic::error(message).at("imaging.band", label));
    let Some(band @ [low, high]) = keys.band.map(|band| band.map(|edge| edge.0)) else {
        return refuse(
            "`imaging` needs a `band`",
            "the capture does not tell its centre frequency".to_owned(),
        );
    };
    if low < 0.0 || low >= high {
        return refuse("the band is empty", "expected [low, high], from 0 up".to_owned());
    }
    let held = [1.0 / (samples as f64 * capture.interval), 0.5 / capture.interval];
    if high < held[0] || low >= held[1] {
        let [from, to, lowest, highest] = [low, high, held[0], held[1]].map(Frequency);
        let label = format!("it spans {from} to {to}, and they hold {lowest} to {highest}");
        return refuse("the band lies outside the frequencies of the traces", label);
    }
    Ok(band)
}
