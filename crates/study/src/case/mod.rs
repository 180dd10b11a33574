//! Case files: loading, overriding, and reading into a solver's schema.

mod decimal;
mod deserializer;
mod file_ref;
mod filled;
mod key_path;
mod list_or;
mod literal;
mod one_or_many;
mod overrides;
mod render;
mod schema;
mod syntax;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

pub use self::decimal::Decimal;
use self::deserializer::Node;
pub use self::file_ref::{FileRef, PlainFile};
use self::key_path::Step;
pub use self::key_path::quote_key;
pub use self::list_or::ListOr;
pub use self::one_or_many::OneOrMany;
use self::overrides::Override;
pub use self::schema::json_schema;
use self::syntax::LARGEST_CASE_BYTES;
use crate::{Diagnostic, Error};

/// A folder's name has room for so many bytes of the case's, and for what follows them.
const LONGEST_NAME: usize = 200;

/// What a backslash and a letter become between double quotes, as in `"scans\new.png"`.
const ESCAPES: [(char, &str); 7] = [
    ('\\', "/"),
    ('\u{8}', "/b"),
    ('\u{1b}', "/e"),
    ('\u{c}', "/f"),
    ('\n', "/n"),
    ('\r', "/r"),
    ('\t', "/t"),
];

/// Keys that every case may have, and that solvers' schemas therefore leave out.
const COMMON_KEYS: [&str; 3] = ["solver", "title", "precision"];

/// A case as the user wrote it, with any overrides.
#[derive(Clone, Debug)]
pub struct CaseFile {
    /// What messages call the file.
    origin: String,
    name: String,
    folder: PathBuf,
    text: String,
    root: Value,
    overrides: Vec<Override>,
}

impl CaseFile {
    /// Reads a case from a file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(LARGEST_CASE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| Diagnostic::error(format!("cannot read {}: {cause}", path.display())))?;
        syntax::ensure_small(bytes.len(), path)?;
        Self::from_text(&syntax::decode(&bytes, path)?, path)
    }

    /// Reads a case from a file, and applies each `KEY=VALUE` as [`set`](Self::set) does.
    pub fn load_with(path: &Path, assignments: &[String]) -> Result<Self, Error> {
        let mut case = Self::load(path)?;
        assignments.iter().try_for_each(|assignment| case.set(assignment))?;
        Ok(case)
    }

    /// Reads a case from text, and applies each `KEY=VALUE` as [`set`](Self::set) does.
    pub fn from_text_with(text: &str, path: impl AsRef<Path>, assignments: &[&str]) -> Result<Self, Error> {
        let mut case = Self::from_text(text, path)?;
        assignments.iter().try_for_each(|assignment| case.set(assignment))?;
        Ok(case)
    }

    /// Reads a case from text. `path` need not exist: it names the case, and anchors the paths in it.
    pub fn from_text(text: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        syntax::ensure_small(text.len(), path)?;
        let mut case = Self::unparsed(path, syntax::with_plain_lines(text));
        match syntax::ensure_plain(&case.text).and_then(|()| case.table()) {
            Ok(root) => case.root = root,
            Err(refusal) => return Err(Error::from(refusal).in_case(&case)),
        }
        Ok(case)
    }

    fn unparsed(path: &Path, text: String) -> Self {
        let mut name =
            path.file_stem().unwrap_or("case".as_ref()).to_string_lossy().replace(char::is_control, "_");
        while name.len() > LONGEST_NAME {
            name.pop();
        }
        let (origin, folder) =
            (path.display().to_string(), path.parent().unwrap_or(Path::new("")).to_owned());
        Self { origin, name, folder, text, root: Table::new().into(), overrides: Vec::new() }
    }

    fn table(&self) -> Result<Value, Diagnostic> {
        self.text.parse().map(Value::Table).map_err(|cause| syntax::explain(&self.text, &cause))
    }

    /// Applies `KEY=VALUE`, where KEY is a path such as `probes[0].width`. A VALUE that is not TOML is a string.
    pub fn set(&mut self, assignment: &str) -> Result<(), Diagnostic> {
        let mut root = self.root.clone();
        self.overrides.push(overrides::apply(&mut root, assignment, false)?);
        self.root = root;
        Ok(())
    }

    /// Reads everything but `solver`, `title` and `precision` into a solver's schema.
    ///
    /// Give each struct and tagged enum `#[serde(deny_unknown_fields)]`. Avoid `flatten` and `untagged`,
    /// which hide the cause of an error. NaN is refused wherever it stands.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        Self::read(self.root.clone())
    }

    /// [`parse`](Self::parse) for a schema that holds [`Decimal`]s, which then get every digit that was written.
    pub fn parse_exactly<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        // The root keeps only the nearest f64 of each number, so this goes back to the text.
        let mut root = self.table()?;
        let spelled = DeTable::parse(&self.text).map_err(|cause| syntax::explain(&self.text, &cause))?;
        decimal::keep_digits(&mut root, &DeValue::Table(spelled.into_inner()));
        for change in &self.overrides {
            overrides::apply(&mut root, &change.assignment, true)?;
        }
        Self::read(root)
    }

    fn read<T: DeserializeOwned>(mut root: Value) -> Result<T, Diagnostic> {
        if let Value::Table(table) = &mut root {
            table.retain(|key, _| !COMMON_KEYS.contains(&key));
        }
        if let Some(path) = find(&root, &|value| value.as_float().is_some_and(f64::is_nan)) {
            let path = key_path::format(&path);
            return Err(
                Diagnostic::error(format!("`{path}` is not a number")).at(path, "NaN is never a valid value")
            );
        }
        T::deserialize(Node(&root)).map_err(|mismatch| mismatch.explain(&root))
    }

    /// The text under one of the keys that all cases share.
    pub(crate) fn common(&self, key: &str) -> Result<Option<&str>, Diagnostic> {
        let refuse = || {
            Diagnostic::error(format!("`{key}` has an unsuitable value")).at(key, "expected text in quotes")
        };
        self.root.get(key).map(|value| value.as_str().ok_or_else(refuse)).transpose()
    }

    /// The file's name without its extension, made fit to name a folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The case's `title`, or else its name.
    pub fn title(&self) -> &str {
        self.common("title").ok().flatten().unwrap_or(self.name())
    }

    /// Where a file that the case names is to be found. Unless one has that very name, backslashes separate folders,
    /// so that cases travel from Windows.
    pub fn resolve(&self, file: impl AsRef<Path>) -> PathBuf {
        let (written, name) = (self.folder.join(&file), file.as_ref().to_string_lossy().into_owned());
        if written.exists() {
            return written;
        }
        self.folder.join(ESCAPES.iter().fold(name, |name, &(escape, meant)| name.replace(escape, meant)))
    }
}

fn child<'a>(value: &'a Value, step: &Step) -> Option<&'a Value> {
    match step {
        Step::Key(key) => value.get(key),
        Step::Index(index) => value.get(index),
    }
}

/// The path to the first value, `value` itself included, that passes `test`.
fn find(value: &Value, test: &dyn Fn(&Value) -> bool) -> Option<Vec<Step>> {
    if test(value) {
        return Some(Vec::new());
    }
    let (step, mut path) = match value {
        Value::Table(table) => {
            table.iter().find_map(|(key, inner)| find(inner, test).map(|path| (Step::Key(key.clone()), path)))
        }
        Value::Array(items) => (0..)
            .zip(items)
            .find_map(|(index, inner)| find(inner, test).map(|path| (Step::Index(index), path))),
        _ => None,
    }?;
    path.insert(0, step);
    Some(path)
}
