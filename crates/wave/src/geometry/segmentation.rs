//! Pictures and volumes whose values stand for materials, as they are or once thresholds have split them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fieldsmith_formats::{Label as Pixel, Labels, Raster, ReadError};
use fieldsmith_study::{CaseFile, Diagnostic, OneOrMany, quote_key};

use super::image::{LabelImage, Placement};
use crate::case::Image;
use crate::domain::UNBOUNDED;
use crate::material::{Label, Palette, VACUUM};

const PATH: &str = "geometry.image";
const MOST_THRESHOLDS: usize = 1000;
const ADD_THRESHOLD: &str = "a photograph needs thresholds: add, say, `threshold = 120` and \
                             `labels = { 0 = \"mortar\", 1 = \"granite\" }`";

/// Reads the file, and fills in the defaults of its keys.
pub fn read(given: &mut Image, file: &CaseFile, palette: &Palette) -> Result<LabelImage, Diagnostic> {
    let placement = Placement::new(given.spacing, &mut given.origin, given.crop, &given.flip, PATH)?;
    let (path, meanings) = (file.resolve(&given.file), read_meanings(&given.labels, palette)?);
    let unreadable = |cause: ReadError| Diagnostic::error(cause.to_string()).at(format!("{PATH}.file"), "");
    let Labels { shape, distinct, indices } = match &given.threshold {
        None => Labels::read(&path).map_err(|cause| match Raster::open(&path) {
            Ok(raster) if raster.shape().len() > 1 => unreadable(cause).note(ADD_THRESHOLD),
            _ => unreadable(cause),
        })?,
        Some(OneOrMany(thresholds)) => {
            check_thresholds(thresholds, &meanings)?;
            split(&path, thresholds).map_err(unreadable)?
        }
    };
    let mut image = placement.place(&shape, indices)?;

    let mut is_shown = vec![false; distinct.len()];
    for (_, row) in image.kept_rows() {
        image.labels[row].iter().for_each(|&index| is_shown[usize::from(index)] = true);
    }
    let shown = distinct.iter().zip(is_shown).filter_map(|(pixel, is_shown)| is_shown.then_some(pixel));
    if given.threshold.is_some() && shown.clone().count() == 1 {
        return Err(Diagnostic::error("the thresholds do not split the image")
            .at(format!("{PATH}.threshold"), "every pixel gets the same label")
            .note("thresholds are in the file's own values: from 0 to 255 in a picture of 8 bits"));
    }
    let unmapped: BTreeSet<&Pixel> = shown.clone().filter(|pixel| !meanings.contains_key(pixel)).collect();
    if !unmapped.is_empty() {
        return Err(refuse_unmapped(&unmapped, given.threshold.is_some()));
    }
    image.materials = shown.map(|pixel| (meanings[pixel], [UNBOUNDED; 3])).collect();
    let labels: Vec<Label> = distinct.iter().map(|pixel| *meanings.get(pixel).unwrap_or(&VACUUM)).collect();
    image.labels.iter_mut().for_each(|index| *index = labels[usize::from(*index)]);
    Ok(image)
}

fn read_meanings(
    given: &BTreeMap<String, String>,
    palette: &Palette,
) -> Result<BTreeMap<Pixel, Label>, Diagnostic> {
    let mut meanings = BTreeMap::new();
    for (key, material) in given {
        let path = format!("{PATH}.labels.{}", quote_key(key));
        let pixel: Pixel = key.parse().map_err(|cause: String| Diagnostic::error(cause).at_key(&path, ""))?;
        if meanings.insert(pixel, palette.find(material, &path)?).is_some() {
            let error = Diagnostic::error(format!("the label {pixel} is listed twice"));
            return Err(error.at_key(path, "a grey colour is the same label as its level"));
        }
    }
    Ok(meanings)
}

fn check_thresholds(thresholds: &[f64], meanings: &BTreeMap<Pixel, Label>) -> Result<(), Diagnostic> {
    let count = thresholds.len();
    if !(1..=MOST_THRESHOLDS).contains(&count) || !thresholds.is_sorted_by(|low, high| low < high) {
        let error = Diagnostic::error(format!("`threshold` must be 1 to {MOST_THRESHOLDS} levels that rise"));
        return Err(error.at(format!("{PATH}.threshold"), ""));
    }
    let can_occur = |pixel: &&Pixel| match pixel {
        Pixel::Value(value) => (0..=count as i64).contains(value),
        Pixel::Colour(_) => false,
        Pixel::Transparent => true,
    };
    meanings.keys().find(|pixel| !can_occur(pixel)).map_or(Ok(()), |pixel| {
        Err(Diagnostic::error(format!("no pixel can have the label {pixel}"))
            .at(format!("{PATH}.labels"), format!("with `threshold`, labels run from 0 to {count}"))
            .note("a pixel's label is how many of the thresholds it reaches"))
    })
}

/// Labels each pixel by how many thresholds its brightness reaches.
fn split(path: &Path, thresholds: &[f64]) -> Result<Labels, ReadError> {
    let mut raster = Raster::open(path)?;
    let class = |level: f64| thresholds.partition_point(|&threshold| threshold <= level) as u16;
    let mut indices = Vec::new();
    for plane in 0..raster.planes() {
        let Ok(levels) = raster.read_plane(plane) else {
            indices.extend(raster.read_labels(plane)?.into_iter().map(|pixel| {
                match pixel {
                    Pixel::Value(level) => class(level as f64),
                    // The luma of ITU-R BT.601, which is what most programs mean by grey.
                    Pixel::Colour(colour) => class(
                        colour
                            .into_iter()
                            .zip([0.299, 0.587, 0.114])
                            .map(|(own, share)| f64::from(own) * share)
                            .sum(),
                    ),
                    Pixel::Transparent => thresholds.len() as u16 + 1,
                }
            }));
            continue;
        };
        indices.extend(
            levels
                .into_iter()
                .map(|level| if level.is_nan() { thresholds.len() as u16 + 1 } else { class(level) }),
        );
    }
    let distinct = (0..=thresholds.len() as i64).map(Pixel::Value).chain([Pixel::Transparent]).collect();
    Ok(Labels { shape: raster.shape().to_vec(), distinct, indices })
}

fn refuse_unmapped(unmapped: &BTreeSet<&Pixel>, has_thresholds: bool) -> Diagnostic {
    const LISTED: usize = 8;
    let listed: Vec<String> = unmapped.iter().take(LISTED).map(ToString::to_string).collect();
    let more = unmapped.len().saturating_sub(LISTED);
    let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
    let help = match more > 0 && !has_thresholds {
        true => ADD_THRESHOLD.to_owned(),
        false => format!("add, say, `\"{}\" = \"steel\"`", listed[0]),
    };
    Diagnostic::error("the image has labels that stand for no material")
        .at(format!("{PATH}.labels"), format!("unmapped: {}{rest}", listed.join(", ")))
        .help(help)
}
