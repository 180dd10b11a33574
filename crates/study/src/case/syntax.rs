//! The text of a case before it is TOML: its encoding, its limits, and the slips that keep it from parsing.

use std::path::Path;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use crate::Diagnostic;
use crate::diagnostic::Place;

/// Room for some 100,000 shapes.
pub(super) const LARGEST_CASE_BYTES: usize = 16_000_000;
/// Words, signs, gaps and line ends. Parsing takes up to 150 bytes for each.
const MOST_TOKENS: usize = 5_000_000;
/// For brackets, and for the parts of a key. It is far deeper than any schema, and shallow enough for recursion.
pub(super) const DEEPEST: usize = 16;

/// UTF-8, or what a byte-order mark says.
pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<String, Diagnostic> {
    let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    let Some(at) = text.find(|c| c == '\0' || is_damaged && c == char::REPLACEMENT_CHARACTER) else {
        return Ok(text.into_owned());
    };
    let line = 1 + with_plain_lines(&text[..at]).matches('\n').count();
    Err(Diagnostic::error(format!("line {line} of {} is not {} text", path.display(), encoding.name()))
        .help("a case is a TOML file; save it with the encoding UTF-8"))
}

pub(super) fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

pub(super) fn ensure_small(bytes: usize, path: &Path) -> Result<(), Diagnostic> {
    if bytes <= LARGEST_CASE_BYTES {
        return Ok(());
    }
    let limit = crate::units::bytes(LARGEST_CASE_BYTES as f64);
    Err(Diagnostic::error(format!("{} is larger than the limit of {limit} for a case file", path.display())))
}

/// Refuses TOML that is too deep or has too many parts, before any of it is built.
pub(super) fn ensure_plain(text: &str) -> Result<(), Diagnostic> {
    let (mut depth, mut dots) = (0_usize, 0);
    for (count, token) in Source::new(text).lex().enumerate() {
        match token.kind() {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth = depth.saturating_sub(1),
            TokenKind::Dot => dots += 1,
            TokenKind::Equals | TokenKind::Comma | TokenKind::Newline => dots = 0,
            _ => {}
        }
        if count > MOST_TOKENS {
            let message = format!("the case is past the limit of {MOST_TOKENS} words, signs and gaps");
            return Err(Diagnostic::error(message).help("put long lists in files of their own"));
        } else if depth > DEEPEST || dots >= DEEPEST {
            let place = Place::Span(token.span().start()..token.span().end());
            let error = Diagnostic::error(format!("the case nests deeper than the limit of {DEEPEST}"));
            return Err(error.labelled(place, ""));
        }
    }
    Ok(())
}

pub(super) fn explain(text: &str, cause: &toml::de::Error) -> Diagnostic {
    let span = cause.span().unwrap_or(0..0);
    let line_start = text.get(..span.start).and_then(|text| text.rfind('\n')).map_or(0, |at| at + 1);
    let help = remedy(text[line_start..].lines().next().unwrap_or_default(), cause.message());
    let error = Diagnostic::error("the case is not valid TOML").labelled(Place::Span(span), cause.message());
    help.into_iter().fold(error, Diagnostic::help)
}

/// What word processors, spreadsheets and other languages leave in a line.
fn remedy(line: &str, cause: &str) -> Option<&'static str> {
    let unquoted = line.split('#').next()?.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join("\"");
    let value = unquoted.split_once('=').map_or("", |(_, value)| value).as_bytes();
    let is_digit = u8::is_ascii_digit;
    let has = |test: &dyn Fn(&u8, u8, &u8) -> bool| {
        (0..value.len()).any(|at| {
            test(
                value.get(at.wrapping_sub(1)).unwrap_or(&b' '),
                value[at],
                value.get(at + 1).unwrap_or(&b' '),
            )
        })
    };
    Some(if line.contains(['“', '”', '„', '‘', '’']) {
        "use straight quotes (\") in place of curly ones"
    } else if cause.contains("escape")
        || cause.contains("unicode")
        || cause.contains("hex") && line.contains('\\')
    {
        "write paths with forward slashes, or in single quotes"
    } else if unquoted
        .contains(|c: char| !c.is_ascii() && c.is_whitespace() || "\u{200b}\u{feff}".contains(c))
    {
        "the line has a non-breaking or invisible space; replace it with a plain one"
    } else if unquoted.contains(['−', '–']) {
        "write a minus as the plain hyphen, `-`"
    } else if !value.contains(&b'[') && has(&|a, sign, b| is_digit(a) && sign == b',' && is_digit(b)) {
        "numbers take a decimal point and no commas"
    } else if has(&|a, sign, b| {
        (is_digit(a) || *a == b'.') && b"dD".contains(&sign) && (is_digit(b) || b"+-".contains(b))
    }) {
        "write an exponent with `e`, as in 1.5e-3"
    } else if has(&|a, sign, b| sign == b'.' && is_digit(a) != is_digit(b)) && cause.contains("invalid") {
        "a decimal point needs a digit on both sides, as in 0.5 and 5.0"
    } else if cause.contains("must be quoted") {
        "names, and numbers with units, go in quotes, as in \"5 MHz\""
    } else {
        return None;
    })
}
