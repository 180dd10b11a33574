//! How a probe or an array meets the specimen: in contact, on a wedge, or within a fluid.

use std::f64::consts::FRAC_PI_2;

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::{inapplicable, positive};
use fieldsmith_study::units::{Angle, Length, Speed};

use super::holder::Holder;
use super::surroundings::Surface;
use super::vector::{between, dot, leaning, moved, nearest_axis, normalised, scaled, unit};
use super::{Aperture, Reader, Role, Sense, Sheet, Transducer};
use crate::case::{Apodisation, DriveKind, WaveKind, Wedge};
use crate::domain::Point;
use crate::material::Material;

/// The keys that probes and arrays share. Those that a table lacks are `None`.
pub struct Keys<'a> {
    pub role: Role,
    pub wave: &'a mut Option<WaveKind>,
    pub drive: &'a mut Option<DriveKind>,
    pub backing: Option<&'a str>,
    pub wedge: Option<&'a mut Wedge>,
    pub direction: Option<&'a [f64]>,
    pub angle: Option<Angle>,
    pub polarisation: Option<&'a [f64]>,
    pub focal_length: Option<Length>,
    pub apodisation: Apodisation,
}

/// A probe or a whole array, in its place.
pub struct Mounting {
    pub centre: Point,
    pub sheet: Sheet,
    pub wave: WaveKind,
    pub holder: Option<Holder>,
    /// Whether it is a uniform pressure on a free surface, which needs no sheet.
    is_plain: bool,
}

impl WaveKind {
    pub fn speed(self, material: &Material) -> f64 {
        if self == Self::Shear { material.vs } else { material.vp }
    }

    pub fn name(self) -> &'static str {
        ["longitudinal", "shear"][self as usize]
    }
}

impl Mounting {
    /// A transducer that neither sends nor listens yet.
    pub fn transducer(&self, role: Role, path: &str, aperture: Aperture) -> Transducer {
        // The sense of a sheet only tells the forecast whether it sends shear waves.
        let sense = match self.wave {
            WaveKind::Shear => Sense::Velocity(self.sheet.polarisation.unwrap_or(self.sheet.axis)),
            WaveKind::Longitudinal => Sense::Surface,
        };
        Transducer {
            sheet: (!self.is_plain).then_some(self.sheet),
            holder: self.holder.clone(),
            ..Transducer::new(role, path.to_owned(), self.centre, sense, aperture)
        }
    }
}

/// The angle in the first medium that refracts to one in the second, or the other way with the speeds swapped.
pub fn snell(angle: f64, speed: f64, other_speed: f64) -> Option<f64> {
    let sine = angle.sin() * other_speed / speed;
    (sine.abs() <= 1.0).then(|| sine.asin())
}

pub fn no_shear_in(material: &Material, table: &str) -> Diagnostic {
    Diagnostic::error(format!("{} carries no shear waves", material.name))
        .at(format!("{table}.wave"), "make this \"longitudinal\"")
}

/// Refuses an angle from the normal that does not point into the specimen.
pub fn inward_angle(Angle(angle): Angle, path: &str) -> Result<f64, Diagnostic> {
    if angle.abs() <= FRAC_PI_2 {
        return Ok(angle);
    }
    Err(Diagnostic::error("this angle is past critical")
        .at(path, "it is measured from the normal, up to ±90°"))
}

/// Why no angle of incidence gives some refracted angle.
pub fn unreachable_angle(wave: WaveKind, [outside, inside]: [&Material; 2], path: &str) -> Diagnostic {
    let widest = Angle((wave.speed(inside) / outside.vp).asin());
    Diagnostic::error("this refracted angle is past critical")
        .at(path, format!("{} waves in {} reach at most {widest}", wave.name(), inside.name))
        .note(format!(
            "they travel at {}, and sound in {} at {}",
            Speed(wave.speed(inside)),
            outside.name,
            Speed(outside.vp)
        ))
}

impl Reader<'_> {
    /// `faces` is a point to face, if the keys give no direction.
    pub(super) fn mount(
        &mut self,
        mut keys: Keys,
        (position, aperture): (Point, Aperture),
        faces: Option<Point>,
        table: &str,
    ) -> Result<Mounting, Diagnostic> {
        let (around, role, path) = (self.around, keys.role, |key: &str| format!("{table}.{key}"));
        let mut sheet = Sheet {
            axis: unit(Axis::Z),
            along: unit(Axis::X),
            polarisation: None,
            focal_length: keys
                .focal_length
                .map(|radius| positive(radius.0, &path("focal_length")))
                .transpose()?,
            apodisation: keys.apodisation,
            drive: *keys.drive.get_or_insert_default(),
            conforms: false,
        };
        if sheet.focal_length.is_some_and(|radius| radius <= 0.5 * aperture.sizes()[0]) {
            let error = Diagnostic::error("the focus is too near for a probe of this size");
            return Err(error.at(path("focal_length"), "it must be more than half the probe's width"));
        }
        inapplicable(
            keys.angle.is_some() && keys.direction.is_some(),
            &path("angle"),
            "`direction` says the same",
        )?;
        let given =
            keys.direction.map(|listed| self.domain.direction(listed, &path("direction"))).transpose()?;
        let given = given.or(keys.angle.map(|angle| leaning(unit(Axis::Z), unit(Axis::X), angle.0)));
        let surface = around.free_surface(position, aperture.sizes(), self.frequency);
        let off_surface = || {
            Diagnostic::error(format!("the {} is not on a free surface", role.noun()))
                .at(
                    path("position"),
                    format!("no material meets vacuum at {}", self.domain.describe_point(position)),
                )
                .help(
                    "put it on a side that `boundaries` makes \"free\", on the face of a void, or in a fluid",
                )
        };

        if let Some(wedge) = keys.wedge.take() {
            for (key, is_given) in [
                ("direction", keys.direction.is_some()),
                ("angle", keys.angle.is_some()),
                ("backing", keys.backing.is_some()),
                ("polarisation", keys.polarisation.is_some()),
                ("focal_length", keys.focal_length.is_some()),
            ] {
                inapplicable(is_given, &path(key), "it stands on a wedge")?;
            }
            let surface = surface.ok_or_else(off_surface)?;
            return self.on_wedge(wedge, keys.wave, (surface, sheet, aperture), table);
        }

        let wave = *keys.wave.get_or_insert_default();
        let is_fluid = |material: &Material| material.is_matter() && !material.is_solid();
        let is_immersed = surface.is_none() && is_fluid(around.material(position));
        let facing = given.or(faces.and_then(|point| normalised(between(position, point))));
        let (mut holder, mut is_plain) = (None, false);
        if let Some(axis) = facing.or(is_immersed.then_some(sheet.axis)) {
            inapplicable(
                keys.backing.is_some(),
                &path("backing"),
                "it is for flat contact, with no `direction`",
            )?;
            let along = normalised([axis[2], 0.0, -axis[0]]).unwrap_or(sheet.along);
            sheet.along = scaled(along, along[nearest_axis(along).index()].signum());
            (sheet.axis, sheet.conforms) = (axis, true);
        } else {
            inapplicable(keys.focal_length.is_some(), &path("focal_length"), "a probe in contact is flat")?;
            is_plain = (wave, sheet.apodisation, sheet.drive, keys.backing) == Default::default();
            match surface {
                Some(surface) => {
                    (sheet.axis, sheet.along) = (surface.inward, surface.along);
                    holder =
                        keys.backing.map(|name| self.backing(name, surface, aperture, table)).transpose()?;
                }
                // The grid may still find a staircase for it.
                None if is_plain && role == Role::Probe => {}
                None => return Err(off_surface()),
            }
        }

        // In a fluid, the shear waves of an array's law are those refracted into the specimen.
        let is_shear = wave == WaveKind::Shear && !(is_immersed && role == Role::Element);
        inapplicable(
            keys.polarisation.is_some() && !is_shear,
            &path("polarisation"),
            "only a shear probe has it",
        )?;
        let listed = keys.polarisation.map(|listed| self.domain.direction(listed, &path("polarisation")));
        sheet.polarisation = listed.transpose()?.or(is_shear.then_some(sheet.along));
        if sheet.polarisation.is_some_and(|push| dot(push, sheet.axis).abs() > 1e-3) {
            let error = Diagnostic::error("a shear probe pushes across its beam");
            return Err(error.at(path("polarisation"), "this has a part along the beam"));
        }
        Ok(Mounting { centre: position, sheet, wave, holder, is_plain })
    }

    fn matter(&self, name: &str, path: &str) -> Result<crate::material::Label, Diagnostic> {
        let label = self.around.palette.find(name, path)?;
        let refusal = || Diagnostic::error("no wave passes through vacuum").at(path, "name a material");
        self.around.palette[label].is_matter().then_some(label).ok_or_else(refusal)
    }

    fn backing(
        &self,
        name: &str,
        surface: Surface,
        aperture: Aperture,
        table: &str,
    ) -> Result<Holder, Diagnostic> {
        let (path, [width, breadth]) = (format!("{table}.backing"), aperture.sizes());
        let (material, span) = (self.matter(name, &path)?, [-0.5 * width, 0.5 * width]);
        Ok(Holder { path, surface, span, breadth, height: 0.1 * width, material, couplant: None })
    }

    fn on_wedge(
        &mut self,
        wedge: &mut Wedge,
        wave: &mut Option<WaveKind>,
        (surface, sheet, aperture): (Surface, Sheet, Aperture),
        table: &str,
    ) -> Result<Mounting, Diagnostic> {
        let path = |key: &str| format!("{table}.wedge.{key}");
        let material =
            self.matter(wedge.material.get_or_insert_with(|| "acrylic".into()), &path("material"))?;
        let couplant =
            self.matter(wedge.couplant.get_or_insert_with(|| "glycerine".into()), &path("couplant"))?;
        let [outside, inside] = [material, surface.material].map(|label| &self.around.palette[label]);
        let kind = wave.unwrap_or(if inside.is_solid() { WaveKind::Shear } else { WaveKind::Longitudinal });
        if kind.speed(inside) == 0.0 {
            return Err(no_shear_in(inside, table));
        }
        let angle = match (wedge.angle, wedge.refracted_angle) {
            (Some(angle), None) => inward_angle(angle, &path("angle"))?,
            (None, Some(refracted)) => {
                snell(inward_angle(refracted, &path("refracted_angle"))?, kind.speed(inside), outside.vp)
                    .ok_or_else(|| unreachable_angle(kind, [outside, inside], &path("refracted_angle")))?
            }
            _ => {
                let error = Diagnostic::error("a wedge needs either `angle` or `refracted_angle`");
                return Err(error.at_key(format!("{table}.wedge"), "give exactly one of them"));
            }
        };
        if angle.abs() > 80_f64.to_radians() {
            let error = Diagnostic::error("the beam would graze the base of the wedge");
            return Err(error.at_key(
                format!("{table}.wedge"),
                format!("it meets it at {}; the limit is 80°", Angle(angle)),
            ));
        }
        if wedge.angle.is_some() && snell(angle, outside.vp, kind.speed(inside)).is_none() {
            let critical = Angle((outside.vp / kind.speed(inside)).asin());
            let error = Diagnostic::error("the wedge's angle is past critical").at(
                path("angle"),
                format!("{} waves enter {} only up to {critical}", kind.name(), inside.name),
            );
            if wave.is_some() {
                return Err(error);
            }
            self.warnings.push(error.into_warning().note("it will send only waves along the surface"));
        } else {
            *wave = Some(kind);
        }

        let unsized_wedge =
            || Diagnostic::error("the case needs a `signal`").at(table, "its wavelength sizes this wedge");
        let frequency = self.frequency.ok_or_else(unsized_wedge)?;
        let ([width, length], wavelength) = (aperture.sizes(), outside.vp / frequency);
        let (drop, footprint) = (0.5 * width * angle.sin().abs(), 0.5 * width / angle.cos());
        let height = positive(wedge.height.get_or_insert(Length(drop + wavelength)).0, &path("height"))?;
        if height <= drop {
            return Err(Diagnostic::error("the probe would reach through the base of its wedge")
                .at(path("height"), format!("it must be more than {}", Length(drop))));
        }
        let front =
            positive(wedge.front.get_or_insert(Length(footprint + 4.0 * wavelength)).0, &path("front"))?;
        let back = height * angle.tan().abs() + 0.5 * width * angle.cos() + wavelength;
        let holder = Holder {
            path: format!("{table}.wedge"),
            surface,
            span: if angle < 0.0 { [-front, back] } else { [-back, front] },
            breadth: length + 2.0 * wavelength,
            height: height + drop + 0.5 * wavelength,
            material,
            couplant: Some(couplant),
        };
        let [axis, along] =
            [angle, angle + FRAC_PI_2].map(|angle| leaning(surface.inward, surface.along, angle));
        let centre = moved(surface.point, axis, -height / angle.cos());
        Ok(Mounting {
            centre,
            sheet: Sheet { axis, along, ..sheet },
            wave: kind,
            holder: Some(holder),
            is_plain: false,
        })
    }
}
