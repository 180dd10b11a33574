//! Shows a diagnostic beside the lines of the case that it is about.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use toml::de::{DeTable, DeValue};

use super::CaseFile;
use super::key_path::{self, Step};
use super::overrides::Override;
use crate::diagnostic::{Label, Place};
use crate::{Diagnostic, Error, Severity};

/// The characters of a line of a message. The names that it quotes can be of any length.
const LONGEST_LINE: usize = 600;
const BROKEN_VALUE: &str =
    "the value is not TOML; within a list or a table, text needs quotes, as in [\"2 mm\", 0]";

enum Location<'a> {
    Text(Range<usize>),
    Flag(&'a Override),
    Nowhere,
}

impl Diagnostic {
    /// Bad input at some bytes of a file that is not a case.
    pub fn in_text(self, path: &Path, text: &str, span: Range<usize>) -> Error {
        Error::from(self.labelled(Place::Span(span), "")).in_case(&CaseFile::unparsed(path, text.to_owned()))
    }

    /// [`Diagnostic::render`], pointing at some bytes of a file that is not a case.
    pub fn render_in_text(self, path: &Path, text: &str, span: Range<usize>, colour: bool) -> String {
        self.labelled(Place::Span(span), "").render(Some(&CaseFile::unparsed(path, text.to_owned())), colour)
    }

    /// The diagnostic as a terminal shows it, with the lines of `case` that it points at, if there is a case.
    pub fn render(&self, case: Option<&CaseFile>, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut annotations = Vec::new();
        let (mut notes, mut helps) = (Vec::new(), self.helps.clone());
        for (index, Label { place, text }) in self.labels.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let subject = match (case.map_or(Location::Nowhere, |case| case.locate(place)), place) {
                (Location::Text(span), _) => {
                    annotations
                        .push(kind.span(span).label(Some(printable(text)).filter(|text| !text.is_empty())));
                    continue;
                }
                (Location::Flag(Override { assignment, .. }), Place::Within { character, .. }) => {
                    format!("in `--set {assignment}`, at character {character} of the formula")
                }
                (_, Place::Within { character, .. }) => format!("at character {character}"),
                (Location::Flag(Override { assignment, is_broken, .. }), _) => {
                    helps.extend((*is_broken && index == 0).then(|| BROKEN_VALUE.to_owned()));
                    format!("in `--set {assignment}`")
                }
                (_, Place::Value(path) | Place::Key(path)) if !path.is_empty() => format!("`{path}`"),
                _ => format!("in {}", case.map_or("the case", |case| &case.origin)),
            };
            notes.push(if text.is_empty() { subject } else { format!("{subject}: {text}") });
        }

        let title = printable(&self.message);
        // The renderer makes ASCII's controls visible. The others take two bytes, and so must what stands for them.
        let shown = case.filter(|_| !annotations.is_empty()).map(|case| {
            (case.text.replace(|c| ('\u{80}'..='\u{9f}').contains(&c), "¿"), printable(&case.origin))
        });
        let snippet =
            shown.as_ref().map(|(text, path)| Snippet::source(text).path(path).annotations(annotations));
        let group = Group::with_title(level.primary_title(&title))
            .elements(snippet)
            .elements(notes.iter().chain(&self.notes).map(|text| Level::NOTE.message(printable(text))))
            .elements(helps.iter().map(|text| Level::HELP.message(printable(text))));
        let rendered = if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group]);
        // Without lines to show, the margin that would lead from them to the notes leads from nothing.
        let margin = shown.is_none().then(|| title.split('\n').count());
        let lines = rendered.split('\n').enumerate().filter(|&(number, _)| Some(number) != margin);
        lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n")
    }
}

/// Messages quote names from the case, which must neither drive the terminal nor flood it.
fn printable(text: &str) -> String {
    let shown = |line: &str| {
        let line = line.replace(char::is_control, "\u{fffd}");
        let mut starts = line.char_indices().map(|(at, _)| at);
        match (starts.nth(LONGEST_LINE / 2), starts.nth_back(LONGEST_LINE / 2)) {
            (Some(head), Some(tail)) => format!("{}…{}", &line[..head], &line[tail..]),
            _ => line,
        }
    };
    text.split('\n').map(shown).collect::<Vec<_>>().join("\n")
}

impl CaseFile {
    fn locate(&self, place: &Place) -> Location<'_> {
        let (path, is_key) = match place {
            Place::Span(span) => return Location::Text(span.clone()),
            Place::Value(path) | Place::Within { path, .. } => (key_path::parse(path).0, false),
            Place::Key(path) => (key_path::parse(path).0, true),
        };
        let mut latest_first = self.overrides.iter().rev();
        if let Some(change) = latest_first.clone().find(|change| path.starts_with(&change.path)) {
            return Location::Flag(change);
        }
        let (span, is_exact) = self.span_of(&path, is_key);
        let change_within = latest_first.find(|change| !path.is_empty() && change.path.starts_with(&path));
        match (span, change_within) {
            (_, Some(change))
                if !is_exact || change.path.len() == path.len() + 1 && is_entry(&change.path) =>
            {
                Location::Flag(change)
            }
            (Some(span), _) => {
                let part = match place {
                    Place::Within { span: part, .. } => {
                        super::literal::locate(&self.text[span.clone()], part)
                    }
                    _ => None,
                };
                Location::Text(
                    part.map_or(span.clone(), |part| span.start + part.start..span.start + part.end),
                )
            }
            (None, _) => Location::Nowhere,
        }
    }

    /// Where `path` stands in the text, or else the nearest key around it; and which of the two it is.
    fn span_of(&self, path: &[Step], is_key: bool) -> (Option<Range<usize>>, bool) {
        let Ok(root) = DeTable::parse(&self.text) else { return (None, false) };
        let root = DeValue::Table(root.into_inner());
        let (mut node, mut key_span, mut value_span) = (&root, None, None);
        for step in path {
            let found = match (node, step) {
                (DeValue::Table(table), Step::Key(name)) => table
                    .iter()
                    .find(|(key, _)| key.get_ref() == name)
                    .map(|(key, value)| (key.span(), value)),
                (DeValue::Array(items), Step::Index(index)) => {
                    items.get(*index).map(|item| (item.span(), item))
                }
                _ => None,
            };
            let Some((span, value)) = found else { return (key_span, false) };
            (node, key_span, value_span) = (value.get_ref(), Some(span), Some(value.span()));
        }
        (if is_key { key_span } else { value_span }, true)
    }
}

/// A changed entry of a list, such as one coordinate of a position, changes the list as a whole.
fn is_entry(path: &[Step]) -> bool {
    matches!(path.last(), Some(Step::Index(_)))
}
