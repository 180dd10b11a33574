//! Maps of speed and density. Each different set of values becomes a material, or *level*. Where there are more
//! than labels can name, close ones are merged into their mean.

use std::collections::HashMap;
use std::path::Path;

use fieldsmith_formats::{Raster, ReadError, segy};
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::{Density, Quantity, Speed};
use fieldsmith_study::{CaseFile, Diagnostic};
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::image::{LabelImage, Placement};
use crate::case::{self, Map, MapFile, Mapped};
use crate::domain::{Bounds, UNBOUNDED};
use crate::material::{HIGHEST_SPEED_RATIO, Label, Loss, Material, Palette, USABLE, VACUUM};

const PATH: &str = "geometry.map";
const KEYS: [&str; 3] = ["vp", "vs", "density"];
/// In each file: 4 GB on the host.
const MOST_VALUES: usize = 1 << 30;
/// Pictures and messages tell this many ranges of levels apart.
const BANDS: usize = 8;
const NOWHERE: Bounds = [[UNBOUNDED[1], UNBOUNDED[0]]; 3];

/// In the order of [`KEYS`].
type Values = [f32; 3];

/// One property: a value for each pixel, or a single one without a shape.
struct Layer {
    shape: Option<Vec<usize>>,
    values: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Level {
    mean: [f64; 3],
    count: f64,
    bounds: Bounds,
}

/// Reads the files, and adds their levels to the palette. Also returns the largest relative change of a value.
pub fn read(
    given: &mut Map,
    file: &CaseFile,
    palette: &mut Palette,
) -> Result<(LabelImage, f64), Diagnostic> {
    let &mut Map { qp, qs, attenuation_p, attenuation_s, loss_frequency, .. } = given;
    let loss = case::Material { qp, qs, attenuation_p, attenuation_s, loss_frequency, ..Default::default() };
    let loss = Loss::read(&loss, PATH)?;
    let placement = Placement::new(given.spacing, &mut given.origin, given.crop, &given.flip, PATH)?;
    let vs = given.vs.get_or_insert(Mapped::Uniform(Speed(0.0)));
    let layers =
        [Layer::read(&given.vp, 0, file)?, Layer::read(vs, 1, file)?, Layer::read(&given.density, 2, file)?];
    let shape = common_shape(&layers)?;
    let mut image = placement.place(shape, vec![VACUUM; shape.iter().product()])?;
    // Adding zero turns -0 into 0.
    let at =
        |pixel: usize| layers.each_ref().map(|layer| layer.values[pixel.min(layer.values.len() - 1)] + 0.0);
    let kept = image.kept_rows().flat_map(|(_, row)| row);
    kept.clone().try_for_each(|pixel| check(at(pixel), pixel, shape))?;

    let room = palette.room();
    let mut levels = (0..f32::MANTISSA_DIGITS)
        .find_map(|dropped| sort(&mut image, &at, dropped, room))
        .ok_or_else(|| {
            Diagnostic::error("the map has too many different values")
                .at_key(PATH, "define fewer other materials")
        })?;
    if let Some(key) = loss.as_ref().and_then(Loss::shear_key) {
        let is_fluid = levels.iter().all(|level| level.mean[1] == 0.0);
        inapplicable(is_fluid, &format!("{PATH}.{key}"), "a fluid carries no S waves")?;
    }
    let change = |pixel: usize| {
        let Some(level) = usize::from(image.labels[pixel]).checked_sub(1) else { return 0.0 };
        let pairs = levels[level].mean.into_iter().zip(at(pixel).map(f64::from));
        pairs.map(|(mean, own)| (mean / own - 1.0).abs()).fold(0.0, f64::max)
    };
    let rounding = kept.map(change).fold(0.0, f64::max);

    widen_to_slower_levels(&mut levels);
    let (order, names) = bands(&levels);
    let materials = order.iter().zip(names).map(|(&level, name)| {
        let [vp, vs, density] = levels[level].mean;
        Material { name, density, vp, vs, ..Material::default() }
    });
    let mut labels = vec![VACUUM; levels.len() + 1];
    for (&level, label) in order.iter().zip(palette.add_levels(materials, loss)..) {
        labels[level + 1] = label;
        image.materials.insert(label, levels[level].bounds);
    }
    if image.kept_rows().any(|(_, row)| image.labels[row].contains(&VACUUM)) {
        image.materials.insert(VACUUM, [UNBOUNDED; 3]);
    }
    image.labels.iter_mut().for_each(|label| *label = labels[usize::from(*label)]);
    Ok((image, rounding))
}

impl Layer {
    fn read<Q: Quantity + DeserializeOwned>(
        given: &Mapped<Q>,
        key: usize,
        case: &CaseFile,
    ) -> Result<Self, Diagnostic> {
        let MapFile { file, unit } = match given {
            Mapped::Uniform(value) => return Ok(Self { shape: None, values: vec![value.si() as f32] }),
            Mapped::File(file) => file,
        };
        let path = format!("{PATH}.{}", KEYS[key]);
        let scale = unit.as_ref().map_or(Ok(1.0), |unit| {
            let one: Result<Q, value::Error> = Q::deserialize(format!("1 {unit}").into_deserializer());
            one.map(Q::si).map_err(|_| {
                let example = if key == 2 { "g/cm^3" } else { "km/s" };
                let error = Diagnostic::error(format!("this is no unit of `{}`", KEYS[key]));
                error.at(format!("{path}.unit"), format!("expected one such as \"{example}\""))
            })
        })?;
        Self::load(&case.resolve(file), scale).map_err(|cause| Diagnostic::error(cause).at(path, ""))
    }

    fn load(path: &Path, scale: f64) -> Result<Self, String> {
        let (scaled, told) = (|value: f64| (scale * value) as f32, |cause: ReadError| cause.to_string());
        let mut raster = match Raster::open(path) {
            // SEG-Y has no mark by which to know it.
            Err(cause) if cause.is_unknown_format() => {
                let section =
                    segy::read(path).map_err(|cause| format!("{cause}; a map is NPY, TIFF or SEG-Y"))?;
                let shape = match section.traces_per_line {
                    Some(width) => vec![section.samples, section.traces / width, width],
                    None => vec![section.samples, section.traces],
                };
                return Ok(Self {
                    shape: Some(shape),
                    values: section.by_depth().into_iter().map(scaled).collect(),
                });
            }
            opened => opened.map_err(told)?,
        };
        if raster.shape().iter().product::<usize>() > MOST_VALUES {
            return Err(format!("{} is past the limit of {MOST_VALUES} values", path.display()));
        }
        let mut values = Vec::new();
        for plane in 0..raster.planes() {
            values.extend(raster.read_plane(plane).map_err(told)?.into_iter().map(scaled));
        }
        Ok(Self { shape: Some(raster.shape().to_vec()), values })
    }
}

fn common_shape(layers: &[Layer; 3]) -> Result<&[usize], Diagnostic> {
    let mut shapes = KEYS.iter().zip(layers).filter_map(|(key, layer)| Some((key, layer.shape.as_deref()?)));
    let (first_key, first) = shapes.next().ok_or_else(|| {
        Diagnostic::error("the map names no file").at_key(PATH, "for uniform values, define a material")
    })?;
    shapes.find(|(_, shape)| *shape != first).map_or(Ok(first), |(key, shape)| {
        let error = Diagnostic::error("the files of the map differ in shape");
        Err(error.at(format!("{PATH}.{key}"), format!("this has {shape:?}, and `{first_key}` has {first:?}")))
    })
}

fn is_vacuum([vp, _, density]: Values) -> bool {
    vp == 0.0 || density == 0.0
}

fn check(values: Values, pixel: usize, shape: &[usize]) -> Result<(), Diagnostic> {
    let [vp, vs, _] = values.map(f64::from);
    let (key, cause) = match values.iter().position(|&value| value != 0.0 && !USABLE.contains(&value.into()))
    {
        Some(key) => (key, "it must be 0, or lie between 1e-6 and 1e6 in SI units".to_owned()),
        None if is_vacuum(values) || vs < HIGHEST_SPEED_RATIO * vp => return Ok(()),
        None => (1, format!("it must be below {}, which is √3/2 of `vp`", Speed(HIGHEST_SPEED_RATIO * vp))),
    };
    let index =
        (0..shape.len()).map(|axis| pixel / shape[axis + 1..].iter().product::<usize>() % shape[axis]);
    let error = Diagnostic::error(format!(
        "`{}` of the map is {} at {:?}",
        KEYS[key],
        values[key],
        Vec::from_iter(index)
    ));
    Err(error.at(format!("{PATH}.{}", KEYS[key]), cause))
}

/// Sorts the kept pixels into levels by their values without some last bits, unless that makes too many.
/// Each pixel's label becomes 1 more than its level.
fn sort(
    image: &mut LabelImage,
    at: &impl Fn(usize) -> Values,
    dropped: u32,
    room: usize,
) -> Option<Vec<Level>> {
    let (mut levels, mut known, mut previous) = (Vec::new(), HashMap::new(), None);
    for (y_z, row) in image.kept_rows() {
        for (x, pixel) in row.enumerate().filter(|&(_, pixel)| !is_vacuum(at(pixel))) {
            let key = at(pixel).map(|value| value.to_bits() >> dropped);
            let number = match previous {
                Some((neighbour, number)) if neighbour == key => number,
                _ => *known.entry(key).or_insert(levels.len()),
            };
            if number == room {
                return None;
            } else if number == levels.len() {
                levels.push(Level { mean: [0.0; 3], count: 0.0, bounds: NOWHERE });
            }
            let Level { mean, count, bounds } = &mut levels[number];
            *count += 1.0;
            mean.iter_mut().zip(at(pixel)).for_each(|(mean, own)| *mean += (f64::from(own) - *mean) / *count);
            *bounds = around(*bounds, image.pixel_bounds(y_z, x));
            (image.labels[pixel], previous) = (number as Label + 1, Some((key, number)));
        }
    }
    Some(levels)
}

fn around(a: Bounds, b: Bounds) -> Bounds {
    [0, 1, 2].map(|axis| [a[axis][0].min(b[axis][0]), a[axis][1].max(b[axis][1])])
}

/// A level may have a single pixel, but a wave lags at least as much in every slower one.
fn widen_to_slower_levels(levels: &mut [Level]) {
    let (solids, fluids): (Vec<_>, Vec<_>) = levels.iter_mut().partition(|level| level.mean[1] > 0.0);
    for (mut levels, speed) in [(fluids, 0), (solids, 1)] {
        levels.sort_by(|a, b| a.mean[speed].total_cmp(&b.mean[speed]));
        let mut bounds = NOWHERE;
        for level in levels {
            bounds = around(bounds, level.bounds);
            level.bounds = bounds;
        }
    }
}

/// The levels in the order of the first property that varies, and for each the name of its range of that property.
fn bands(levels: &[Level]) -> (Vec<usize>, Vec<String>) {
    let key =
        (0..3).find(|&key| levels.iter().any(|level| level.mean[key] != levels[0].mean[key])).unwrap_or(0);
    let value = |level: usize| levels[level].mean[key];
    let mut order: Vec<usize> = (0..levels.len()).collect();
    order.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
    let [low, high] = [order.first(), order.last()].map(|end| end.map_or(0.0, |&level| value(level)));
    let band = |level: usize| (((value(level) - low) / (high - low) * BANDS as f64) as usize).min(BANDS - 1);
    let names = order.chunk_by(|&a, &b| band(a) == band(b)).flat_map(|members| {
        let [from, to] = [members[0], members[members.len() - 1]].map(|level| {
            if key == 2 { Density(value(level)).to_string() } else { Speed(value(level)).to_string() }
        });
        let range =
            if from == to { to } else { format!("{} to {to}", from.split(' ').next().unwrap_or_default()) };
        std::iter::repeat_n(format!("the map ({} {range})", KEYS[key]), members.len())
    });
    let names = names.collect();
    (order, names)
}
