//! What is said, saved and drawn of images.

use fieldsmith_formats::capture::Capture;
use fieldsmith_formats::plot::{Axis, ColourScale, FieldMap, Plane};
use fieldsmith_formats::{VtiArray, VtiGrid, VtiWriter, write_npy};
use fieldsmith_study::units::{Frequency, Length, Time};
use fieldsmith_study::{Context, Diagnostic, Error, Results};
use serde_json::{Value, json};

use super::indications::Indication;
use super::plan::{Image, Plan};
use super::region::span;
use super::surface::{Point, Surface};

/// Samples across the drawings of regions.
const OUTLINE_SAMPLES: usize = 900;

/// The materials at one y and z and several x of a simulated specimen, whose outlines are drawn over its images.
pub type Materials<'a> = &'a dyn Fn(f64, f64, &[f64]) -> Vec<u16>;

fn map(extent: [[f64; 2]; 2]) -> FieldMap {
    FieldMap::new(Axis::si("x", "m"), Axis::si("z", "m"), extent).depth_down()
}

fn decibels(ratio: f64) -> f64 {
    20.0 * ratio.log10()
}

impl Plan {
    /// Adds what will be imaged to the set-up.
    pub fn describe(&self, capture: &Capture, results: &mut Results) {
        let names: Vec<&str> = self.views.iter().map(|view| view.name.as_str()).collect();
        let ([across, down], spacing) = (self.region.counts, Length(self.region.spacing));
        results.row("Images", format!("{} on {across} × {down} pixels of {spacing}", names.join(", ")));
        let [low, high] = self.band.map(Frequency);
        let speeds = [('L', capture.vp), ('T', capture.vs)]
            .into_iter()
            .filter(|(leg, _)| names.concat().contains(*leg));
        let mut assumed: Vec<String> =
            speeds.filter_map(|(leg, speed)| Some(format!("{leg} at {:.0} m/s", speed?))).collect();
        let height = Length(-Surface::of(capture).local(capture.centre())[2]);
        assumed.extend(
            capture.coupling.map(|coupling| format!("{height} of coupling at {:.0} m/s", coupling.speed)),
        );
        assumed.extend(self.thickness.map(|thickness| format!("back wall at {}", Length(thickness))));
        assumed.extend([format!("{low} to {high}"), format!("time zero at {}", Time(capture.time_zero))]);
        results.row("Focusing", assumed.join("; "));
    }

    /// Draws where the array, the specimen and the image are taken to be.
    pub(super) fn draw_setup(&self, capture: &Capture, results: &mut Results) -> Result<(), Error> {
        let (surface, edges) = (Surface::of(capture), self.region.edges());
        let wall = surface.global([0.0, 0.0, self.thickness.unwrap_or(0.0)]);
        let points =
            capture.elements.iter().map(|element| element.centre).chain(self.region.corners()).chain([wall]);
        let spans = [0, 2].map(|axis| span(points.clone().map(|point| point[axis])));
        let margin = 0.06 * (spans[0][1] - spans[0][0]).max(spans[1][1] - spans[1][0]);
        let extent = spans.map(|[low, high]| [low - margin, high + margin]);
        let label = |point @ [x, _, z]: Point| match surface.local(point)[2] {
            _ if (edges[0][0]..edges[0][1]).contains(&x) && (edges[1][0]..edges[1][1]).contains(&z) => 2,
            depth if depth < 0.0 && surface.is_flat => 3 * u16::from(capture.coupling.is_some()),
            depth => u16::from(self.thickness.is_none_or(|wall| depth < wall)),
        };
        let labels = self.sampled(extent, &|y, z, xs| xs.iter().map(|&x| label([x, y, z])).collect());
        let with_elements = capture.elements.iter().fold(map(extent), |map, element| {
            let ([x, _, z], [normal_x, _, normal_z]) = (element.centre, element.normal);
            let end = |way: f64| [x + way * element.width * normal_z, z - way * element.width * normal_x];
            map.segment("array", end(-0.5), end(0.5))
        });
        let names =
            &["outside", "specimen", "image", "coupling"][..3 + usize::from(capture.coupling.is_some())];
        let picture =
            with_elements.categories_png("Set-up", Plane::new(&labels, OUTLINE_SAMPLES), names, Some(0));
        results.figure("setup.png", "Where the array and the image are taken to be.", picture)
    }

    fn sampled(&self, extent: [[f64; 2]; 2], labels: Materials<'_>) -> Vec<u16> {
        let along = |[low, high]: [f64; 2]| {
            (0..OUTLINE_SAMPLES)
                .map(move |sample| low + (high - low) * (sample as f64 + 0.5) / OUTLINE_SAMPLES as f64)
        };
        let xs: Vec<f64> = along(extent[0]).collect();
        along(extent[1]).flat_map(|z| labels(self.region.first[1], z, &xs)).collect()
    }

    /// Marks the samples on both sides of each change of material, unless they would hide the image.
    fn outlines(&self, materials: Materials<'_>) -> Option<Vec<u8>> {
        let labels = self.sampled(self.region.edges(), materials);
        let mut marks = vec![0; labels.len()];
        for at in 0..labels.len() - OUTLINE_SAMPLES {
            let across = ((at + 1) % OUTLINE_SAMPLES > 0).then_some(at + 1);
            for next in
                across.into_iter().chain([at + OUTLINE_SAMPLES]).filter(|&next| labels[next] != labels[at])
            {
                (marks[at], marks[next]) = (1, 1);
            }
        }
        (marks.iter().filter(|&&mark| mark == 1).count() < marks.len() / 16).then_some(marks)
    }

    /// Puts the images in the summary, the report and the folder.
    pub fn save(
        &self,
        images: &[Image],
        materials: Option<Materials<'_>>,
        context: &Context,
        results: &mut Results,
    ) -> Result<(), Error> {
        results.set("imaging.peak", json!(images[0].indications.first().map(|peak| peak.position)));
        results.set("imaging.views", images.iter().map(summarise).collect::<Vec<_>>());
        let mut map = map(self.region.edges());
        if let Some(outlines) = materials.and_then(|materials| self.outlines(materials)) {
            // As a hollow they are drawn light, which shows on a dark image.
            map = map.regions(Plane::new(&outlines, OUTLINE_SAMPLES), Some(1));
        }
        for image in images {
            list_indications(image, context, results);
            self.draw(image, &map, results)?;
        }
        self.write_arrays(images, results)
    }

    fn draw(&self, image: &Image, map: &FieldMap, results: &mut Results) -> Result<(), Error> {
        let (view, peak) = (&image.view, image.indications.first().map_or(1.0, |peak| peak.amplitude));
        let level = |&amplitude: &f32| decibels(f64::from(amplitude) / peak).max(-self.dynamic_range) as f32;
        let levels: Vec<f32> = image.amplitudes.iter().map(level).collect();
        let scale =
            ColourScale::sequential(Axis::plain("Relative to the peak", "dB"), -self.dynamic_range, 0.0);
        let picture = map.field_png(
            &format!("Total focusing, {view}"),
            Plane::new(&levels, self.region.counts[0]),
            &scale,
        );
        results.figure(&format!("image_{view}.png"), format!("The envelope of the view {view}."), picture)
    }

    fn write_arrays(&self, images: &[Image], results: &mut Results) -> Result<(), Error> {
        let region = self.region;
        let [columns, rows] = region.counts;
        for (axis, name) in ["image_x.npy", "image_z.npy"].into_iter().enumerate() {
            let places: Vec<f64> =
                (0..region.counts[axis]).map(|index| region.position([index as f64; 2])[axis]).collect();
            results.write(name, |out| write_npy(out, &[places.len()], &places))?;
        }
        for Image { view, amplitudes, .. } in images {
            results
                .write(&format!("image_{view}.npy"), |out| write_npy(out, &[rows, columns], amplitudes))?;
        }
        results.write("image.vti", |out| {
            let origin = region.edges().map(|[low, _]| low);
            let grid = VtiGrid { cells: &region.counts, origin: &origin, spacing: &[region.spacing; 2] };
            let arrays: Vec<_> = images.iter().map(|image| VtiArray::new::<f32>(&image.view, 1)).collect();
            let mut writer = VtiWriter::new(out, grid, &arrays)?;
            images.iter().try_for_each(|image| writer.write(&image.amplitudes))?;
            writer.finish()
        })
    }
}

fn summarise(Image { view, indications, .. }: &Image) -> Value {
    let peak = indications.first();
    let describe = |at: &Indication| json!({ "position": at.position, "level": decibels(at.amplitude / indications[0].amplitude), "size": at.size });
    json!({
        "name": view,
        "peak": peak.map(|peak| peak.position),
        "amplitude": peak.map_or(0.0, |peak| peak.amplitude),
        "indications": indications.iter().map(describe).collect::<Vec<_>>(),
    })
}

fn list_indications(Image { view, indications, .. }: &Image, context: &Context, results: &mut Results) {
    let Some(peak) = indications.first() else {
        let warning = Diagnostic::warning(format!("the image of `{view}` is blank"));
        return context.warn(warning.at("imaging", "the traces hold nothing from this region"));
    };
    for (rank, Indication { position, amplitude, size, is_on_edge }) in indications.iter().enumerate() {
        let ([x, z], [wide, deep]) = (position.map(Length), size.map(Length));
        let (label, level) = match rank {
            0 => (format!("Peak of {view}"), String::new()),
            _ => (format!("Also in {view}"), format!("{:.1} dB at ", decibels(amplitude / peak.amplitude))),
        };
        let edge = if *is_on_edge { ", on the image's edge" } else { "" };
        results.row(label, format!("{level}x = {x}, z = {z}; {wide:.2} × {deep:.2} within 6 dB{edge}"));
    }
}
