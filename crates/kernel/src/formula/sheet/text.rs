//! The text of a sheet without what only serves its layout, and the way back to the original for messages.

use std::ops::Range;

use crate::formula::tokens::subscript_length;

pub(super) struct CleanText {
    pub text: String,
    /// Where something was left out: the place in the clean text, and the bytes left out up to there.
    cuts: Vec<(usize, usize)>,
}

impl CleanText {
    pub fn new(original: &str) -> Self {
        let mut clean = Self { text: String::with_capacity(original.len()), cuts: Vec::new() };
        let (mut at, mut subscript_end) = (0, 0);
        // The open brackets, and whether the line that opened the first of them began with a prompt.
        let (mut depth, mut is_prompted) = (0_usize, false);
        while let Some(first) = original[at..].chars().next() {
            let rest = &original[at..];
            let follows_name = || clean.text.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == ']');
            let starts_line = at == 0 || original[..at].ends_with(['\n', '\r', '\u{feff}']);
            if starts_line && depth == 0 {
                is_prompted = first == '>';
            }
            let left_out = match first {
                '>' if starts_line && is_prompted && !rest.starts_with(">=") => {
                    1 + usize::from(rest.starts_with("> "))
                }
                '#' => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                // Maple breaks a line anywhere, even within a number.
                '\\' if rest[1..].trim_start_matches([' ', '\t']).starts_with(['\n', '\r']) => {
                    rest.len() - rest[1..].trim_start().len()
                }
                // Maple marks a name on which it has assumptions.
                '~' if follows_name() => 1,
                '\u{feff}' => first.len_utf8(),
                // `A[0, 1]` and `A[0,1]` are one name.
                ' ' if at < subscript_end => 1,
                '[' if follows_name() => {
                    subscript_end = at + subscript_length(rest).unwrap_or(0);
                    0
                }
                _ => 0,
            };
            if left_out == 0 {
                depth = (depth + usize::from("([".contains(first)))
                    .saturating_sub(usize::from(")]".contains(first)));
                clean.text.push(first);
                at += first.len_utf8();
            } else {
                at += left_out;
                clean.cuts.push((clean.text.len(), at - clean.text.len()));
            }
        }
        clean
    }

    /// The bytes of the original that some clean ones came from.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        let left_out = |cuts: usize| cuts.checked_sub(1).map_or(0, |last| self.cuts[last].1);
        let end = span.end + left_out(self.cuts.partition_point(|cut| cut.0 < span.end));
        let start = span.start + left_out(self.cuts.partition_point(|cut| cut.0 <= span.start));
        start.min(end)..end
    }
}
