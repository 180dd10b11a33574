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
use crate::diagnostic::Place;
use crate::{Diagnostic, Error};

/// Room for some 100,000 shapes.
const LARGEST_CASE_BYTES: usize = 16_000_000;

/// Keys that every case may have, and that solvers' schemas therefore leave out.
const COMMON_KEYS: [&str; 3] = ["solver", "title", "precision"];

/// A case as the user wrote it, with any overrides.
#[derive(Clone, Debug)]
pub struct CaseFile {
    /// What messages call the file.
    origin: String,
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
        refuse_if_too_large(bytes.len(), path)?;
        let text = std::str::from_utf8(&bytes).map_err(|cause| {
            let line = 1 + bytes[..cause.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
            Diagnostic::error(format!("line {line} of {} is not UTF-8 text", path.display()))
                .help("a case is a TOML file; save it with the encoding UTF-8")
        })?;
        Self::from_text(text, path)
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
        refuse_if_too_large(text.len(), path)?;
        let mut case = Self {
            origin: path.display().to_string(),
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"),
            root: Value::Table(Table::new()),
            overrides: Vec::new(),
        };
        match case.text.parse::<Table>() {
            Ok(table) => case.root = Value::Table(table),
            Err(cause) => {
                let diagnostic = case.explain_syntax(&cause);
                return Err(Error::from(diagnostic).in_case(&case));
            }
        }
        Ok(case)
    }

    fn explain_syntax(&self, cause: &toml::de::Error) -> Diagnostic {
        let span = cause.span().unwrap_or(0..0);
        let line_start = self.text.get(..span.start).and_then(|text| text.rfind('\n')).map_or(0, |at| at + 1);
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        let diagnostic =
            Diagnostic::error("the case is not valid TOML").labelled(Place::Span(span), cause.message());
        if line.contains(['“', '”', '‘', '’']) {
            diagnostic.help("use straight quotes (\") in place of curly ones")
        } else if cause.message().contains("escape") {
            diagnostic.help("write paths with forward slashes, or in single quotes")
        } else if cause.message().contains("must be quoted") {
            diagnostic.help("names, and numbers with units, go in quotes, as in \"5 MHz\"")
        } else {
            diagnostic
        }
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
        let mut root = Value::Table(self.text.parse().map_err(|cause| self.explain_syntax(&cause))?);
        let spelled = DeTable::parse(&self.text).map_err(|cause| self.explain_syntax(&cause))?;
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

    /// The file's name without its extension.
    pub fn name(&self) -> &str {
        Path::new(&self.origin).file_stem().and_then(|stem| stem.to_str()).unwrap_or("case")
    }

    /// The case's `title`, or else its name.
    pub fn title(&self) -> &str {
        self.common("title").ok().flatten().unwrap_or(self.name())
    }

    /// Where a file that the case names is to be found. Backslashes separate folders on every system, so
    /// that cases travel.
    pub fn resolve(&self, file: impl AsRef<Path>) -> PathBuf {
        self.folder.join(file.as_ref().to_string_lossy().replace('\\', "/"))
    }
}

fn refuse_if_too_large(bytes: usize, path: &Path) -> Result<(), Diagnostic> {
    if bytes <= LARGEST_CASE_BYTES {
        return Ok(());
    }
    let limit = crate::units::bytes(LARGEST_CASE_BYTES as f64);
    Err(Diagnostic::error(format!("{} is larger than the limit of {limit} for a case file", path.display())))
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
