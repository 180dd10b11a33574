//! Lines of source, indented by their braces.

/// Appends a formatted line to a [`Writer`].
macro_rules! emit {
    ($out:expr, $($format:tt)*) => { $out.push(format!($($format)*)) };
}
pub(crate) use emit;

#[derive(Clone, Debug, Default)]
pub(crate) struct Writer {
    lines: Vec<String>,
}

impl Writer {
    pub fn push(&mut self, text: impl AsRef<str>) {
        self.lines.extend(text.as_ref().split('\n').map(|line| line.trim().to_owned()));
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    pub fn insert(&mut self, position: usize, other: Self) {
        self.lines.splice(position..position, other.lines);
    }

    /// The position of the next line.
    pub fn position(&self) -> usize {
        self.lines.len()
    }

    pub fn finish(&self) -> String {
        let (mut text, mut depth) = (String::new(), 0);
        for line in &self.lines {
            depth -= usize::from(line.starts_with(['}', ')']));
            if !line.is_empty() && !line.starts_with('#') {
                text += &"  ".repeat(depth);
            }
            text += line;
            text.push('\n');
            depth += usize::from(line.ends_with(['{', '(']));
        }
        text
    }
}
