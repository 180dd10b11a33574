//! What the values of an image stand for.

use std::collections::{BTreeMap, BTreeSet};

use fieldsmith_formats::Label;
use fieldsmith_study::{Diagnostic, OneOrMany, quote_key};

use super::case::{Image, LabelName};
use super::specimen::{Phase, conductivity};

/// A voxel's phase is a `u16`.
const MOST_LABELS: usize = 1 << 16;

/// The labels that a case lists, in order, and the phase of each.
pub struct Legend {
    labels: Vec<Label>,
    pub phases: Vec<Phase>,
}

impl Legend {
    /// None if the values are conductivities. Fills in the default of `pore_labels`.
    pub fn new(given: &mut Image) -> Result<Option<Self>, Diagnostic> {
        let Some(listed) = &given.labels else { return Ok(None) };
        if listed.len() > MOST_LABELS {
            return Err(Diagnostic::error(format!("there are more than {MOST_LABELS} labels"))
                .at_key("image.labels", ""));
        }
        let mut conductivities = BTreeMap::new();
        for (key, &value) in listed {
            let path = format!("image.labels.{}", quote_key(key));
            let label: Label =
                key.parse().map_err(|cause: String| Diagnostic::error(cause).at_key(&path, ""))?;
            if conductivities.insert(label, conductivity(value, &path)?).is_some() {
                let error = Diagnostic::error(format!("the label {label} is listed twice"));
                return Err(error.at_key(path, "a grey colour is the same label as its level"));
            }
        }
        let conducting =
            || conductivities.iter().filter(|(_, value)| **value > 0.0).map(|(&label, _)| label).collect();
        let pores: BTreeSet<Label> = pore_labels(given)?.unwrap_or_else(conducting);
        if let Some(stray) = pores.iter().find(|label| !conductivities.contains_key(label)) {
            let error = Diagnostic::error(format!("the pore label {stray} is not among the labels"));
            return Err(error.at("image.pore_labels", "").help("give it a conductivity in `labels`"));
        }
        let name = |&label: &Label| match label {
            Label::Value(number) => LabelName::Number(number),
            _ => LabelName::Text(label.to_string()),
        };
        given.pore_labels = Some(OneOrMany(pores.iter().map(name).collect()));
        let phase = |(label, &conductivity): (&Label, &f64)| Phase {
            name: format!("label {label}"),
            conductivity,
            is_pore: pores.contains(label),
        };
        Ok(Some(Self {
            phases: conductivities.iter().map(phase).collect(),
            labels: conductivities.into_keys().collect(),
        }))
    }

    /// The place of a label's phase.
    pub fn find(&self, label: Label) -> Option<u16> {
        self.labels.binary_search(&label).ok().map(|place| place as u16)
    }
}

pub fn pore_labels(given: &Image) -> Result<Option<BTreeSet<Label>>, Diagnostic> {
    let parse = |name: &LabelName| match name {
        LabelName::Number(number) => Ok(Label::Value(*number)),
        LabelName::Text(text) => {
            text.parse().map_err(|cause: String| Diagnostic::error(cause).at("image.pore_labels", ""))
        }
    };
    given.pore_labels.as_ref().map(|names| names.0.iter().map(parse).collect()).transpose()
}

/// The grey levels that segment the image, if any.
pub fn thresholds(given: &Image) -> Result<Option<&[f64]>, Diagnostic> {
    let Some(levels) = given.threshold.as_ref().map(|levels| &levels.0[..]) else { return Ok(None) };
    if levels.is_empty() || !levels.is_sorted_by(|low, high| low < high) {
        return Err(Diagnostic::error("`threshold` must be one grey level, or several that rise")
            .at("image.threshold", ""));
    }
    if given.labels.is_none() {
        return Err(Diagnostic::error("`threshold` needs `labels`, to say which side conducts")
            .at("image.threshold", "darker voxels get the label 0, and the others 1")
            .help("for dark pores, add `labels = { 0 = 1, 1 = 0 }`"));
    }
    Ok(Some(levels))
}

/// The first few labels that were met and are not in the legend.
#[derive(Default)]
pub struct Unmapped(BTreeSet<Label>);

impl Unmapped {
    const LISTED: usize = 8;

    pub fn note(&mut self, label: Label) {
        if !self.is_full() {
            self.0.insert(label);
        }
    }

    /// Whether reading on could add nothing to the error.
    pub fn is_full(&self) -> bool {
        self.0.len() > Self::LISTED
    }

    pub fn refuse(&self) -> Result<(), Diagnostic> {
        let listed: Vec<String> = self.0.iter().take(Self::LISTED).map(ToString::to_string).collect();
        let Some(first) = listed.first() else { return Ok(()) };
        let (more, help) = match self.is_full() {
            true => (" and more", "segment a grey image with `threshold`".to_owned()),
            false => ("", format!("add, say, `{} = 0`", quote_key(first))),
        };
        Err(Diagnostic::error("the image has labels without a conductivity")
            .at("image.labels", format!("unmapped: {}{more}", listed.join(", ")))
            .help(help))
    }
}
