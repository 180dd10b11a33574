//! Delay laws, from straight rays that refract at one flat interface.

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Angle, Length};

use super::mounting::{Mounting, inward_angle, snell, unreachable_angle};
use super::surroundings::{Surface, Surroundings};
use super::vector::{between, dot, leaning, length, moved, nearest_axis};
use crate::case::{self, CaptureKind, Sector, WaveKind};
use crate::domain::Point;
use crate::material::{Label, Palette};
use crate::shots::MOST_SHOTS;

/// How the elements of an array fire in one shot, and are summed on receiving.
#[derive(Clone, Debug)]
pub struct Law {
    /// After the middle of the array, so some are negative.
    pub delays: Vec<f64>,
    pub weights: Vec<f64>,
    /// The middle of its beam, if it is steered by an angle.
    pub ray: Option<Ray>,
}

/// A ray from the middle of an array, where it enters the specimen.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub angle: f64,
    pub entry: Point,
    pub direction: Point,
    /// How long it takes to get there.
    pub time: f64,
}

/// What lies between an array and the inside of the specimen.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    centre: Point,
    axis: Point,
    /// Angles are measured from the first of these towards the second.
    frame: [Point; 2],
    /// The far side of a wedge or a water path.
    pub interface: Option<Surface>,
    /// How far the real surface departs from that plane, where the beam meets it.
    pub unevenness: f64,
    wave: WaveKind,
    /// Around the elements, and in the specimen. Without an interface they are the same.
    pub materials: [Label; 2],
    pub speeds: [f64; 2],
}

impl Path {
    /// `sizes` are those of the whole array.
    pub fn new(
        mounting: &Mounting,
        sizes: [f64; 2],
        is_ring: bool,
        frequency: Option<f64>,
        around: Surroundings,
    ) -> Self {
        let Mounting { centre, sheet, wave, holder, .. } = mounting;
        let starts = around.spread(*centre, [sheet.axis, sheet.along], sizes);
        let ahead = around.entered(&starts, sheet.axis, None);
        let (own, found) = match holder {
            Some(wedge) if wedge.couplant.is_some() => (wedge.material, Some((wedge.surface, 0.0))),
            _ if around.palette[ahead].is_solid() => (around.entered(&starts, sheet.axis, frequency), None),
            _ if is_ring || !around.palette[ahead].is_matter() => (ahead, None),
            _ => (ahead, around.interface(*centre, sheet, sizes, frequency)),
        };
        let (interface, unevenness) = found.unzip();
        let materials = [own, interface.map_or(own, |surface| surface.material)];
        let inside = wave.speed(&around.palette[materials[1]]);
        Self {
            centre: *centre,
            axis: sheet.axis,
            frame: interface.map_or([sheet.axis, sheet.along], |surface| [surface.inward, surface.along]),
            interface,
            unevenness: unevenness.unwrap_or(0.0),
            wave: *wave,
            materials,
            speeds: [if interface.is_some() { around.palette[own].vp } else { inside }, inside],
        }
    }

    /// Whether the row, and the normal of its surface, run along x and z rather than y.
    pub fn is_in_xz_plane(&self) -> bool {
        self.frame.iter().all(|&direction| nearest_axis(direction) != Axis::Y)
    }

    /// Such as "z = 8 mm".
    pub fn describe_interface(&self) -> Option<String> {
        // The search leaves a rounding error, which would show where the surface is at 0.
        let level = |surface: Surface| (surface.point[surface.normal.index()] * 1e9).round() / 1e9 + 0.0;
        self.interface.map(|surface| format!("{} = {:.4}", surface.normal, Length(level(surface))))
    }

    /// The speeds and the interface that laws are worked out for.
    pub fn describe(&self, palette: &Palette) -> String {
        let [outside, inside] = [0, 1]
            .map(|side| format!("{:.0} m/s in {}", self.speeds[side], palette[self.materials[side]].name));
        match self.describe_interface() {
            Some(plane) => format!("{} at {inside}, refracted at {plane} from {outside}", self.wave.name()),
            None => format!("{} at {inside}, not refracted", self.wave.name()),
        }
    }

    /// The angle at which the array's own axis enters the specimen, unless that is past critical.
    fn natural_angle(&self) -> Option<f64> {
        snell(
            dot(self.axis, self.frame[1]).atan2(dot(self.axis, self.frame[0])),
            self.speeds[0],
            self.speeds[1],
        )
    }

    /// The ray that has an angle in the specimen, and its direction before it gets there.
    fn ray(&self, angle: f64) -> Option<(Ray, Point)> {
        let [normal, along] = self.frame;
        let incident = leaning(normal, along, snell(angle, self.speeds[1], self.speeds[0])?);
        let height = self.interface.map_or(0.0, |surface| dot(between(self.centre, surface.point), normal));
        let distance = height / dot(incident, normal);
        let (entry, direction) = (moved(self.centre, incident, distance), leaning(normal, along, angle));
        Some((Ray { angle, entry, direction, time: distance / self.speeds[0] }, incident))
    }

    /// The least time from a point of the array to a target, by Fermat's principle.
    fn time(&self, start: Point, target: Point) -> f64 {
        let (whole, [outside, inside]) = (between(start, target), self.speeds);
        let depth_of = |surface: Surface, point| dot(between(surface.point, point), surface.inward);
        let Some(surface) = self.interface.filter(|&surface| depth_of(surface, target) > 0.0) else {
            return length(whole) / outside;
        };
        let (height, depth) = (-depth_of(surface, start), depth_of(surface, target));
        let offset = length(moved(whole, surface.inward, -height - depth));
        let legs = |entry: f64| [entry.hypot(height), (offset - entry).hypot(depth)];
        let (mut near, mut far) = (0.0, offset);
        for _ in 0..50 {
            let entry = 0.5 * (near + far);
            let [first, second] = legs(entry);
            let is_short = entry * second * inside < (offset - entry) * first * outside;
            *(if is_short { &mut near } else { &mut far }) = entry;
        }
        let [first, second] = legs(near);
        first / outside + second / inside
    }

    fn focused(&self, elements: &[Point], target: Point) -> Vec<f64> {
        elements.iter().map(|&element| self.time(self.centre, target) - self.time(element, target)).collect()
    }

    /// Reads the law of each shot, and fills in their defaults.
    pub fn laws(
        &self,
        given: &mut case::Array,
        elements: &[Point],
        around: Surroundings,
    ) -> Result<Vec<Law>, Diagnostic> {
        refuse_conflicts(given)?;
        if given.capture == CaptureKind::FullMatrix {
            return Ok(Vec::new());
        }
        if self.speeds.contains(&0.0) {
            let error = Diagnostic::error("the array is off the specimen");
            return Err(error.at("array.position", "there is no material in front of it"));
        }
        let (window, count) = (*given.apodisation.get_or_insert_default(), elements.len());
        let weights = (0..count).map(|element| window.weight((2 * element + 1) as f64 / count as f64 - 1.0));
        let law = |delays, ray| Law { delays, weights: weights.clone().collect(), ray };
        if let Some(delays) = &given.delays {
            if delays.len() != count {
                let error = Diagnostic::error("`delays` needs one time for each element");
                return Err(error.at("array.delays", format!("found {}, for {count} elements", delays.len())));
            }
            return Ok(vec![law(delays.iter().map(|delay| delay.0).collect(), None)]);
        }
        if let Some(focus) = &given.focus {
            return Ok(vec![law(self.focused(elements, around.domain.point(focus, "array.focus")?), None)]);
        }
        let distance =
            given.focal_distance.map(|distance| positive(distance.0, "array.focal_distance")).transpose()?;
        let (angles, key) = match (&mut given.sector, given.steering) {
            (Some(sector), _) => (read_sector(sector)?, "array.sector"),
            (_, Some(angle)) => (vec![inward_angle(angle, "array.steering")?], "array.steering"),
            _ if distance.is_none() => return Ok(vec![law(vec![0.0; count], None)]),
            _ => {
                let error = Diagnostic::error("the array's own angle is past critical")
                    .at("array.focal_distance", "no beam enters the specimen to be focused");
                (vec![self.natural_angle().ok_or(error.help("add `steering`"))?], "array.focal_distance")
            }
        };
        let steered = |angle: f64| {
            let materials = self.materials.map(|label| &around.palette[label]);
            let (ray, incident) =
                self.ray(angle).ok_or_else(|| unreachable_angle(self.wave, materials, key))?;
            let plane = |&element: &Point| dot(between(self.centre, element), incident) / self.speeds[0];
            let delays = match distance {
                Some(distance) => self.focused(elements, moved(ray.entry, ray.direction, distance)),
                None => elements.iter().map(plane).collect(),
            };
            Ok(law(delays, Some(ray)))
        };
        angles.into_iter().map(steered).collect()
    }
}

/// Each of the first keys here settles the law, and leaves nothing for those after it.
fn refuse_conflicts(given: &case::Array) -> Result<(), Diagnostic> {
    let is_full_matrix = given.capture == CaptureKind::FullMatrix;
    let keys = [
        ("delays", given.delays.is_some()),
        ("focus", given.focus.is_some()),
        ("sector", given.sector.is_some()),
        ("steering", given.steering.is_some()),
        ("focal_distance", given.focal_distance.is_some()),
        ("apodisation", given.apodisation.is_some()),
    ];
    for (number, (key, is_given)) in keys.into_iter().enumerate() {
        let path = format!("array.{key}");
        inapplicable(is_given && is_full_matrix, &path, "a full matrix capture fires one element at a time")?;
        let rivals = [0, 1, 2, 3, 2, 0][number];
        if let Some((rival, _)) = keys[..rivals].iter().find(|(_, is_given)| *is_given) {
            inapplicable(is_given, &path, &format!("`{rival}` already sets the law"))?;
        }
    }
    Ok(())
}

fn read_sector(sector: &mut Sector) -> Result<Vec<f64>, Diagnostic> {
    let (from, to) =
        (inward_angle(sector.from, "array.sector.from")?, inward_angle(sector.to, "array.sector.to")?);
    crate::domain::rising([from, to], "array.sector")?;
    let step = positive(sector.step.get_or_insert(Angle(1_f64.to_radians())).0, "array.sector.step")?;
    let shots = ((to - from) / step + 1e-6).floor() + 1.0;
    if !(2.0..=MOST_SHOTS as f64).contains(&shots) {
        let error = Diagnostic::error(format!("a sector has 2 to {MOST_SHOTS} angles"));
        return Err(error.at("array.sector.step", format!("this gives {shots}")));
    }
    Ok((0..shots as usize).map(|shot| from + shot as f64 * step).collect())
}

impl Law {
    /// The weighted mean of the elements' traces, each delayed as it was on sending.
    pub fn sum(&self, elements: &[&[f64]], time_step: f64) -> Vec<f64> {
        let (mut beam, total) = (vec![0.0; elements[0].len()], self.weights.iter().sum::<f64>());
        for ((trace, delay), weight) in elements.iter().zip(&self.delays).zip(&self.weights) {
            let (whole, f) = ((-delay / time_step).floor(), (-delay / time_step).rem_euclid(1.0));
            let cubic = [
                -f * (f - 1.0) * (f - 2.0) / 6.0,
                (f + 1.0) * (f - 1.0) * (f - 2.0) / 2.0,
                -(f + 1.0) * f * (f - 2.0) / 2.0,
                (f + 1.0) * f * (f - 1.0) / 6.0,
            ];
            for (shift, share) in (-1..).map(|tap| whole + f64::from(tap)).zip(cubic) {
                let pairs = beam.iter_mut().skip(-shift as usize).zip(trace.iter().skip(shift as usize));
                pairs.for_each(|(sum, value)| *sum += share * weight / total * value);
            }
        }
        beam
    }
}
