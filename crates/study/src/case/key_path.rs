//! Paths into a case, such as `sources[0].position` or `materials."Ti-6Al-4V (aged)".vp`.

use std::fmt::Write;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

/// A name as it stands in a key path: in quotes if it holds anything but letters, digits, `_` and `-`.
pub fn quote_key(name: &str) -> String {
    if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') {
        name.to_owned()
    } else {
        serde_json::Value::from(name).to_string()
    }
}

pub(super) fn format(steps: &[Step]) -> String {
    let mut text = String::new();
    for step in steps {
        let dot = if text.is_empty() { "" } else { "." };
        let _ = match step {
            Step::Key(name) => write!(text, "{dot}{}", quote_key(name)),
            Step::Index(index) => write!(text, "[{index}]"),
        };
    }
    text
}

/// Reads the path at the start of `text`, and returns it with whatever follows.
pub(super) fn parse(mut text: &str) -> (Vec<Step>, &str) {
    let mut steps = Vec::new();
    while let Some((step, rest)) = next_step(text, steps.is_empty()) {
        steps.push(step);
        text = rest;
    }
    (steps, text)
}

fn next_step(text: &str, is_first: bool) -> Option<(Step, &str)> {
    if let Some(inside) = text.strip_prefix('[') {
        let (index, rest) = inside.split_once(']')?;
        return Some((Step::Index(index.parse().ok()?), rest));
    }
    let text = if is_first { text } else { text.strip_prefix('.')? };
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let name = strings.next()?.ok()?;
        return Some((Step::Key(name), &text[strings.byte_offset()..]));
    }
    let (name, rest) = text.split_at(text.find(['.', '[', ']', '=', ' ']).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (Step::Key(name.to_owned()), rest))
}
