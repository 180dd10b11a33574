//! Errors and warnings that point at the input, give the numbers and offer a way out.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whether a diagnostic stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    /// The case cannot run.
    Error,
    /// The case runs, but its results deserve a second look.
    Warning,
}

/// A message about a case. [`render`](Self::render) shows it beside the lines it is about.
///
/// ```
/// # use fieldsmith_study::Diagnostic;
/// let diagnostic = Diagnostic::error("the time step is too long to be stable")
///     .at("time_step", "the limit on this grid is 9.78 ns")
///     .help("remove `time_step` to have a stable one chosen");
/// assert!(diagnostic.to_string().contains("time_step"));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) labels: Vec<Label>,
    pub(crate) notes: Vec<String>,
    pub(crate) helps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub(crate) place: Place,
    pub(crate) text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Place {
    /// The value at a key path.
    Value(String),
    /// The last key of a key path itself.
    Key(String),
    /// Bytes of the string at a key path, which begin at a character that counts from 1.
    Within { path: String, span: std::ops::Range<usize>, character: usize },
    /// Bytes of text that could not be parsed, and so has no keys.
    Span(std::ops::Range<usize>),
}

impl Diagnostic {
    /// A reason to refuse the case.
    pub fn error(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, message, labels: Vec::new(), notes: Vec::new(), helps: Vec::new() }
    }

    /// A reason to doubt the results.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// The same message, for a run that goes on.
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Points at the value under a key path such as `sources[0].position`, or, where the case leaves that
    /// out, at the nearest key around it. The first place is the main one. Names that users chose go
    /// through [`quote_key`](crate::quote_key).
    pub fn at(self, path: impl Into<String>, label: impl Into<String>) -> Self {
        self.labelled(Place::Value(path.into()), label)
    }

    /// Like [`at`](Self::at), but points at the key rather than its value.
    pub fn at_key(self, path: impl Into<String>, label: impl Into<String>) -> Self {
        self.labelled(Place::Key(path.into()), label)
    }

    pub(crate) fn labelled(mut self, place: Place, text: impl Into<String>) -> Self {
        self.labels.push(Label { place, text: text.into() });
        self
    }

    /// Adds background: where a limit comes from, say.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Adds a way out.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.helps.push(text.into());
        self
    }

    /// Offers the candidate that `typed` is probably a slip for, or else lists them all.
    pub fn suggest<'a>(self, typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 40;
        let candidates: Vec<&str> = candidates.into_iter().collect();
        match nearest(typed, candidates.iter().copied()) {
            Some(candidate) => self.help(format!("did you mean `{candidate}`?")),
            None if candidates.is_empty() => self,
            None if candidates.len() > MOST_LISTED => {
                let (some, others) = candidates.split_at(MOST_LISTED);
                self.help(format!("the choices are `{}` and {} more", some.join("`, `"), others.len()))
            }
            None => self.help(format!("the choices are `{}`", candidates.join("`, `"))),
        }
    }

    /// Whether this is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The headline alone.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// Everything on one line, for summaries and reports.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for Label { place, text } in &self.labels {
            match place {
                Place::Value(path) | Place::Key(path) if text.is_empty() => write!(f, " ({path})")?,
                Place::Value(path) | Place::Key(path) if !path.is_empty() => write!(f, " ({path}: {text})")?,
                Place::Within { character, .. } => write!(f, " (at character {character}: {text})")?,
                _ => write!(f, " ({text})")?,
            }
        }
        self.notes.iter().chain(&self.helps).try_for_each(|text| write!(f, "; {text}"))
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate most like `typed`, if one is close enough to be what was meant.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let start_of = |name: &str| name.chars().take(64).collect::<String>().to_lowercase();
    let typed = start_of(typed);
    let score = |candidate: &str| {
        let candidate = start_of(candidate);
        let distance = strsim::osa_distance(&typed, &candidate);
        let [given, known] = [&typed, &candidate].map(|name| name.chars().count());
        let is_slip = distance < given && distance <= given.max(known).div_ceil(3);
        let is_abbreviation = typed.len() >= 3 && candidate.contains(&typed);
        (is_slip || is_abbreviation).then_some(distance)
    };
    candidates
        .into_iter()
        .filter_map(|name| Some((score(name)?, name)))
        .min_by_key(|pair| pair.0)
        .map(|pair| pair.1)
}
