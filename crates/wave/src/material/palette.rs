//! The materials of a case: its own, those of its table, the built-in ones, and the levels of its map.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, Range};

use fieldsmith_kernel::Axis;
use fieldsmith_study::units::Frequency;
use fieldsmith_study::{CaseFile, Diagnostic, quote_key};

use super::{Loss, Material, table};
use crate::case::Case;

/// A material's number in its [`Palette`].
pub type Label = u16;

/// Nothing at all. Its faces with any material are free surfaces.
pub const VACUUM: Label = 0;

/// What lies beyond an absorber: a body too heavy to move, along which materials slide.
pub const WALL: Label = 1;

/// With names. The rest of the labels are left for a map.
const MOST: usize = 60_000;

/// Name, density in kg/m³, and P and S speeds in m/s, at room temperature.
/// docs/wave.md gives the sources.
const LIBRARY: [(&str, f64, f64, f64); 14] = [
    ("acrylic", 1180.0, 2730.0, 1430.0),
    ("air", 1.2, 343.0, 0.0),
    ("aluminium", 2700.0, 6320.0, 3130.0),
    ("brass", 8100.0, 4370.0, 2100.0),
    ("copper", 8900.0, 4700.0, 2260.0),
    ("fused_quartz", 2200.0, 5930.0, 3750.0),
    ("glycerine", 1260.0, 1920.0, 0.0),
    ("inconel", 8250.0, 5720.0, 3020.0),
    ("lead", 11400.0, 2160.0, 700.0),
    ("nickel", 8800.0, 5630.0, 2960.0),
    ("stainless_steel", 7910.0, 5790.0, 3100.0),
    ("steel", 7850.0, 5900.0, 3230.0),
    ("titanium", 4540.0, 6240.0, 3215.0),
    ("water", 1000.0, 1480.0, 0.0),
];

/// Loss that waits for the frequency of the signal.
#[derive(Clone, Debug)]
struct PendingLoss {
    loss: Loss,
    labels: Range<usize>,
    /// Its line in the table of materials, if it comes from there.
    line: Option<usize>,
}

/// The materials of a case, by label.
#[derive(Clone, Debug)]
pub struct Palette {
    materials: Vec<Material>,
    labels: BTreeMap<String, Label>,
    pending: Vec<PendingLoss>,
    /// The first label that is a level of the map. Cases cannot name those.
    first_level: usize,
    /// The first label of each band of levels that share a name.
    bands: Vec<Label>,
    pub doubts: Vec<Diagnostic>,
}

impl Palette {
    /// The case's own materials hide those of its table, which hide the built-in ones.
    pub fn new(case: &Case, file: &CaseFile) -> Result<Self, Diagnostic> {
        let listed = case.material_table.as_ref().map(|given| table::read(&file.resolve(&given.file)));
        let table::Table { entries, doubts } = listed.transpose()?.unwrap_or_default();
        let count = case.materials.len() + entries.len();
        if count > MOST {
            let error = Diagnostic::error(format!("a case may have at most {MOST} materials"));
            return Err(error.at_key("materials", format!("there are {count}")));
        }
        let vacuum = Material { name: "vacuum".into(), ..Material::default() };
        let labels = BTreeMap::from([(vacuum.name.clone(), VACUUM)]);
        let materials = vec![vacuum, Material { density: f64::INFINITY, ..Material::default() }];
        let mut palette = Self {
            materials,
            labels,
            pending: Vec::new(),
            first_level: usize::MAX,
            bands: Vec::new(),
            doubts,
        };
        for (name, given) in &case.materials {
            palette.add(Material::read(name, given, &table_of(name))?, None);
        }
        for table::Entry { name, line, material } in entries {
            let read = Material::read(&name, &material, table::COLUMN);
            palette.add(read.map_err(|error| table::on_line(line, &error))?, Some(line));
        }
        for (name, density, vp, vs) in LIBRARY {
            palette.add((Material { name: name.into(), density, vp, vs, ..Material::default() }, None), None);
        }
        Ok(palette)
    }

    fn add(&mut self, (material, loss): (Material, Option<Loss>), line: Option<usize>) {
        let label = self.materials.len();
        if !self.labels.contains_key(&material.name) {
            self.pending.extend(loss.map(|loss| PendingLoss { loss, labels: label..label + 1, line }));
            self.labels.insert(material.name.clone(), label as Label);
            self.materials.push(material);
        }
    }

    /// How many levels a map may have.
    pub fn room(&self) -> usize {
        usize::from(Label::MAX) - self.materials.len()
    }

    /// Adds the levels of a map, and returns the label of the first.
    pub fn add_levels(&mut self, levels: impl Iterator<Item = Material>, loss: Option<Loss>) -> Label {
        self.first_level = self.materials.len();
        self.materials.extend(levels);
        let labels = self.first_level..self.materials.len();
        let starts_band = |&label: &usize| self.materials[label].name != self.materials[label - 1].name;
        self.bands = labels.clone().filter(starts_band).map(|label| label as Label).collect();
        self.pending.extend(loss.map(|loss| PendingLoss { loss, labels, line: None }));
        self.first_level as Label
    }

    pub fn is_level(&self, label: Label) -> bool {
        usize::from(label) >= self.first_level
    }

    /// The one of median speed among those that are matter. That is the commonest, if any is in the majority.
    pub fn typical(&self, labels: impl Iterator<Item = Label>) -> Option<Label> {
        let mut matter: Vec<Label> = labels.filter(|&label| self[label].is_matter()).collect();
        matter.sort_by(|&a, &b| self[a].vp.total_cmp(&self[b].vp).then(a.cmp(&b)));
        matter.get(matter.len() / 2).copied()
    }

    /// The label that stands for one in pictures, which cannot tell thousands of levels apart.
    pub fn shown_as(&self, label: Label) -> Label {
        self.bands.iter().rev().copied().find(|&first| first <= label).unwrap_or(label)
    }

    /// Keeps orthotropic materials to the waves that a case with these axes has.
    pub fn confine(&mut self, axes: &[Axis]) -> Result<(), Diagnostic> {
        for material in &mut self.materials {
            if let Some(orthotropy) = &mut material.orthotropy {
                orthotropy.confine(axes, &material.name, &table_of(&material.name))?;
                material.take_speeds_from_stiffness();
            }
        }
        Ok(())
    }

    /// Turns quality factors and attenuations into viscosities, given the centre frequency of each sender.
    pub fn apply_losses(&mut self, case: &mut Case, frequencies: &[f64]) -> Result<(), Diagnostic> {
        let common = frequencies.first().copied().filter(|first| frequencies.iter().all(|own| own == first));
        for PendingLoss { loss, labels, line } in std::mem::take(&mut self.pending) {
            let placed = |error: Diagnostic| line.map_or(error.clone(), |line| table::on_line(line, &error));
            let frequency = loss.frequency.or(common).ok_or_else(|| {
                let error = Diagnostic::error("this loss needs a `loss_frequency`");
                placed(error.at_key(&loss.table, "the signals of the case differ in frequency"))
            })?;
            for material in &mut self.materials[labels.clone()] {
                loss.apply(material, frequency).map_err(placed)?;
            }
            let key = match labels.start >= self.first_level {
                true => case.geometry.map.as_mut().map(|map| &mut map.loss_frequency),
                false => case
                    .materials
                    .get_mut(&self.materials[labels.start].name)
                    .map(|own| &mut own.loss_frequency),
            };
            key.into_iter().for_each(|key| *key = Some(Frequency(frequency)));
        }
        Ok(())
    }

    /// Writes into the case the named materials that fill a cell, so that it needs no library to run again.
    pub fn fill_in(&self, case: &mut Case, present: &BTreeSet<Label>) {
        let named = present.iter().filter(|&&label| !self.is_level(label)).map(|&label| &self[label]);
        for material in named.filter(|material| material.is_matter()) {
            let given = case.materials.entry(material.name.clone()).or_insert_with(|| material.into());
            if given.loss_frequency.is_none() && material.orthotropy.is_none() {
                *given = material.into();
            }
        }
    }

    /// The label of the material that the case names at `path`.
    pub fn find(&self, name: &str, path: &str) -> Result<Label, Diagnostic> {
        self.labels.get(name).copied().ok_or_else(|| {
            Diagnostic::error(format!("there is no material `{name}`"))
                .at(path, "neither built in nor defined under `materials`")
                .suggest(name, self.labels.keys().map(String::as_str))
        })
    }
}

fn table_of(name: &str) -> String {
    format!("materials.{}", quote_key(name))
}

impl Index<Label> for Palette {
    type Output = Material;

    fn index(&self, label: Label) -> &Material {
        &self.materials[usize::from(label)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_materials_have_plausible_poisson_ratios() {
        for (name, _, vp, vs) in LIBRARY.into_iter().filter(|entry| entry.3 > 0.0) {
            let poisson = (0.5 * vp * vp - vs * vs) / (vp * vp - vs * vs);
            // Fused quartz, at 0.17, and lead, at 0.44, are the extremes among common solids.
            assert!((0.15..0.45).contains(&poisson), "{name}: {poisson}");
        }
    }
}
