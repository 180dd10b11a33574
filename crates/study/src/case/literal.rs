//! Finds a part of a string's value in the text that spells it, quotes and escapes and all.

use std::ops::Range;

/// Where the bytes `span` of a TOML string's value lie in `literal`, which is valid. An empty span becomes the
/// character after it, which at the end is the closing quote.
pub(super) fn locate(literal: &str, span: &Range<usize>) -> Option<Range<usize>> {
    let quotes = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| literal.starts_with(quotes))?;
    let offset = |wanted: usize, is_start: bool| {
        let mut rest = &literal[quotes.len()..];
        if quotes.len() == 3 {
            rest = rest.strip_prefix('\n').unwrap_or(rest);
        }
        let mut passed = 0;
        loop {
            let (spelled, meant) = next(rest, quotes.starts_with('"'))?;
            if passed >= wanted && (meant > 0 || !is_start) {
                return Some((literal.len() - rest.len(), spelled));
            }
            (rest, passed) = (&rest[spelled..], passed + meant);
        }
    };
    let (start, length) = offset(span.start, true)?;
    Some(start..if span.is_empty() { start + length } else { offset(span.end, false)?.0 })
}

/// The length in bytes of the first character or escape, and that of what it stands for.
fn next(text: &str, has_escapes: bool) -> Option<(usize, usize)> {
    let first = text.chars().next()?;
    if first != '\\' || !has_escapes {
        return Some((first.len_utf8(), first.len_utf8()));
    }
    let digits = match text[1..].chars().next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        // A backslash at the end of a line swallows the space that follows.
        ' ' | '\t' | '\n' => {
            return Some((text.len() - text[1..].trim_start_matches([' ', '\t', '\n']).len(), 0));
        }
        _ => return Some((2, 1)),
    };
    let code = u32::from_str_radix(text.get(2..2 + digits)?, 16).ok()?;
    Some((2 + digits, char::from_u32(code)?.len_utf8()))
}
