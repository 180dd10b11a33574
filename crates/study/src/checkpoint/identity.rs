//! What makes two runs the same: the filled case, the precision, and the contents of the input files. The title, the
//! spelling of the case and the places of its files do not count.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::{CaseFile, Context, Diagnostic, Error, Job, quote_key};

/// A longer value is kept as its hash.
const LONGEST_VALUE: usize = 48;
/// Stands for what [`Job::fingerprint`] covers.
const FURTHER_INPUT: &str = "";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// The version of the program.
    pub(crate) release: String,
    /// By key path, so that a refusal can say what differs. A list is one value.
    values: BTreeMap<String, String>,
    /// The hash of the file that each key names.
    files: BTreeMap<String, String>,
}

fn short(hasher: &blake3::Hasher) -> String {
    format!("#{}", &hasher.finalize().to_hex()[..32])
}

fn path_to(parent: &str, key: &str) -> String {
    if parent.is_empty() { quote_key(key) } else { format!("{parent}.{}", quote_key(key)) }
}

/// Unlike TOML's own, this spelling stays the same from release to release.
fn spell(value: &Value) -> String {
    match value {
        Value::String(text) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) if *number == 0.0 || (1e-3..1e7).contains(&number.abs()) => number.to_string(),
        Value::Float(number) => format!("{number:e}"),
        Value::Boolean(truth) => truth.to_string(),
        Value::Datetime(time) => time.to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(spell).collect::<Vec<_>>().join(", ")),
        Value::Table(table) => {
            let mut entries: Vec<_> =
                table.iter().map(|(key, value)| format!("{} = {}", quote_key(key), spell(value))).collect();
            entries.sort_unstable();
            format!("{{ {} }}", entries.join(", "))
        }
    }
}

impl Identity {
    pub(crate) fn new(
        case: &CaseFile,
        solver: &str,
        job: &dyn Job,
        context: &Context,
    ) -> Result<Self, Error> {
        let (mut identity, mut table) = (Self::default(), job.filled_case()?.0);
        identity.release = env!("CARGO_PKG_VERSION").to_owned();
        table.insert("solver".to_owned(), solver.into());
        table.insert("precision".to_owned(), context.precision.to_string().into());
        identity.add_files(case, "", &mut table)?;
        identity.add_values("", &table);
        let mut hasher = blake3::Hasher::new();
        job.fingerprint(&mut |bytes| _ = hasher.update(bytes));
        identity.files.extend((hasher.count() > 0).then(|| (FURTHER_INPUT.to_owned(), short(&hasher))));
        Ok(identity)
    }

    /// Also blanks their paths. Users name keys too, so a `file` counts as a path only if it leads somewhere.
    fn add_files(&mut self, case: &CaseFile, parent: &str, table: &mut Table) -> Result<(), Error> {
        for (key, value) in table {
            match value {
                Value::String(name) if key == "file" && case.resolve(&*name).exists() => {
                    let file = case.resolve(std::mem::take(name));
                    let hash = hash_of(&file)
                        .map_err(|cause| Error::failed(format!("cannot read {}: {cause}", file.display())))?;
                    self.files.insert(path_to(parent, key), hash);
                }
                Value::Table(inner) => self.add_files(case, &path_to(parent, key), inner)?,
                Value::Array(items) => {
                    for (index, item) in items.iter_mut().enumerate() {
                        if let Value::Table(inner) = item {
                            self.add_files(case, &format!("{}[{index}]", path_to(parent, key)), inner)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_values(&mut self, parent: &str, table: &Table) {
        for (key, value) in table {
            match value {
                Value::Table(inner) if !inner.is_empty() => self.add_values(&path_to(parent, key), inner),
                _ => {
                    let text = spell(value);
                    let is_long = text.len() > LONGEST_VALUE;
                    let text =
                        if is_long { short(blake3::Hasher::new().update(text.as_bytes())) } else { text };
                    self.values.insert(path_to(parent, key), text);
                }
            }
        }
    }

    /// A later release may fill in keys that an earlier one did not have.
    fn changed_keys<'a>(&'a self, present: &'a Self) -> Vec<&'a str> {
        let mut keys = differing(&self.values, &present.values);
        keys.retain(|&key| self.release == present.release || self.values.contains_key(key));
        keys
    }

    pub(crate) fn is_same(&self, present: &Self) -> bool {
        self.files == present.files && self.changed_keys(present).is_empty()
    }

    /// Refuses `owner`, which was made for this case, if the `present` case is another.
    pub(crate) fn ensure_same(&self, present: &Self, owner: &Path) -> Result<(), Diagnostic> {
        let error = Diagnostic::error(format!("{} is from another case", owner.display())).help(
            "resume with the case as it was, or name another folder with --out; --force in place of --resume starts again",
        );
        self.ensure_same_or(present, error)
    }

    /// Adds the differences to an error, if there are any.
    pub(crate) fn ensure_same_or(&self, present: &Self, error: Diagnostic) -> Result<(), Diagnostic> {
        /// So many differences are named.
        const MOST_NOTES: usize = 4;
        if self.is_same(present) {
            return Ok(());
        }
        // A changed file, solver or precision changes the defaults that follow from it, so these come first.
        let mut keys = self.changed_keys(present);
        keys.sort_by_key(|&key| (key != "solver", key != "precision"));
        let values = keys.iter().map(|&key| {
            let [before, now] =
                [self, present].map(|case| case.values.get(key).map_or("not set", |text| text));
            match before.starts_with('#') || now.starts_with('#') {
                true => format!("`{key}` has changed"),
                false => format!("`{key}` was {before}, and is now {now}"),
            }
        });
        let files = differing(&self.files, &present.files).into_iter().map(|key| match key {
            FURTHER_INPUT => "the contents of the input files have changed".to_owned(),
            _ => format!("the contents of the file at `{key}` have changed"),
        });
        let notes: Vec<_> = match keys.first() {
            Some(&"solver") => values.take(1).collect(),
            _ => files.take(MOST_NOTES / 2).chain(values).take(MOST_NOTES).collect(),
        };
        let releases = (self.release != present.release)
            .then(|| format!("it is from fieldsmith {}, whose defaults may differ", self.release));
        Err(notes.into_iter().chain(releases).fold(error, Diagnostic::note))
    }
}

fn differing<'a>(before: &'a BTreeMap<String, String>, now: &'a BTreeMap<String, String>) -> Vec<&'a str> {
    let keys = before.keys().chain(now.keys().filter(|key| !before.contains_key(*key)));
    keys.filter(|key| before.get(*key) != now.get(*key)).map(String::as_str).collect()
}

/// A folder may hold much else, and a pipe cannot be read twice. Those are left to [`Job::fingerprint`].
fn hash_of(path: &Path) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    if path.is_file() {
        hasher.update_reader(File::open(path)?)?;
    }
    Ok(short(&hasher))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(release: &str, values: &[(&str, &str)]) -> Identity {
        let values = values.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        Identity { release: release.to_owned(), values, files: BTreeMap::new() }
    }

    #[test]
    fn only_another_release_may_add_keys_and_none_may_change_them() {
        let (old, grown) = (identity("0.1.0", &[("step", "1")]), [("step", "1"), ("loss", "0")]);
        assert!(old.is_same(&identity("0.2.0", &grown)) && !old.is_same(&identity("0.1.0", &grown)));
        let refusal = old.ensure_same(&identity("0.2.0", &[("step", "2")]), Path::new("run")).unwrap_err();
        let text = refusal.render(None, false);
        assert!(text.contains("`step` was 1") && text.contains("from fieldsmith 0.1.0"), "{text}");
    }
}
