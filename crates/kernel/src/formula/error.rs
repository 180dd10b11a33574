//! What is wrong with a formula, and where.

use std::ops::Range;

/// A mistake in a formula or a definition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FormulaError {
    /// What is wrong.
    pub message: String,
    /// The definition at fault, unless it is the formula that was asked for.
    pub definition: Option<String>,
    /// The bytes at fault in its text; none where the fault is the name of the definition, or a whole sheet.
    pub span: Option<Range<usize>>,
    /// A way out.
    pub help: Option<&'static str>,
    /// For an unknown name, those that could stand in its place.
    pub candidates: Box<[String]>,
}

impl FormulaError {
    pub(super) fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            message: message.into(),
            definition: None,
            span: Some(span),
            help: None,
            candidates: [].into(),
        }
    }

    pub(super) fn without_place(message: impl Into<String>) -> Self {
        Self { span: None, ..Self::new(message, 0..0) }
    }

    pub(super) fn help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }

    pub(super) fn among<'a>(self, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        Self { candidates: candidates.into_iter().map(String::from).collect(), ..self }
    }

    pub(super) fn in_definition(self, name: &str) -> Self {
        Self { definition: Some(name.to_owned()), ..self }
    }
}

/// A user's text for a message: in backticks, and cut short if it is long.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
