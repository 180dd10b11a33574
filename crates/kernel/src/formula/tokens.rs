//! Cuts a formula into numbers, names and symbols, with one spelling for each symbol.

use std::ops::Range;

use super::LONGEST_FORMULA;
use super::error::{FormulaError, quoted};
use super::sheet::MOST_TOKENS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind<'a> {
    Number(f64),
    Name(&'a str),
    Symbol(&'static str),
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind<'a>,
    pub span: Range<usize>,
}

/// Other spellings of symbols: Python's, C's, Maple's and a typesetter's.
const SYNONYMS: [(&str, &str); 18] = [
    ("**", "^"),
    ("&&", "&"),
    ("||", "|"),
    ("<>", "!="),
    ("==", "="),
    ("~", "!"),
    ("−", "-"),
    ("–", "-"),
    ("×", "*"),
    ("·", "*"),
    ("⋅", "*"),
    ("∗", "*"),
    ("÷", "/"),
    ("≤", "<="),
    ("≥", ">="),
    ("≠", "!="),
    ("(double)", "+"),
    ("(float)", "+"),
];

/// Longer ones come before those that they begin with.
const SYMBOLS: [&str; 26] = [
    ":=", "->", "<=", ">=", "!=", "<", ">", "=", "+", "-", "*", "/", "%", "^", "&", "|", "!", "?", ":", "(",
    ")", "[", "]", ",", "$", ";",
];

/// What code printers put before the names of functions and constants.
const MODULES: [&str; 9] =
    ["math.", "cmath.", "mpmath.", "numpy.", "np.", "sympy.", "sp.", "scipy.special.", "std::"];

/// The tokens of a text, the last of which is `End`.
pub(super) fn tokenise(text: &str) -> Result<Vec<Token<'_>>, FormulaError> {
    if text.len() > LONGEST_FORMULA {
        let message = format!("the formula has {} bytes, and the limit is {LONGEST_FORMULA}", text.len());
        return Err(FormulaError::new(message, 0..0));
    }
    tokenise_with(text, name_length)
}

/// The same for a text of any length, in which a name may have subscripts: `a[1]`, `g[t,r]`.
pub(super) fn tokenise_sheet(text: &str) -> Result<Vec<Token<'_>>, FormulaError> {
    tokenise_with(text, |rest| {
        let mut length = name_length(rest);
        while length > 0
            && let Some(more) = subscript_length(&rest[length..])
        {
            length += more;
        }
        length
    })
}

/// The length of the subscript that a text begins with, brackets included.
pub(super) fn subscript_length(text: &str) -> Option<usize> {
    let within = text.strip_prefix('[')?;
    let end = within.find(|c: char| !(c.is_alphanumeric() || "_,- ".contains(c)))?;
    (end > 0 && within[end..].starts_with(']')).then_some(end + 2)
}

fn tokenise_with(text: &str, name_length: fn(&str) -> usize) -> Result<Vec<Token<'_>>, FormulaError> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        if let Some(after) = MODULES.iter().find_map(|module| rest.strip_prefix(module)) {
            rest = after.trim_start();
            continue;
        }
        let start = text.len() - rest.len();
        let (kind, length) = if let Some((number, length)) = number(rest) {
            let is_lost =
                number == 0.0 && rest[..length].trim_start_matches(['0', '.']).starts_with(is_digit);
            if is_lost || !number.is_finite() {
                let size = if is_lost { "small" } else { "large" };
                let message = format!("{} is too {size} a number", quoted(&rest[..length]));
                return Err(FormulaError::new(message, start..start + length));
            }
            (Kind::Number(number), length)
        } else if let name @ [_, ..] = &rest.as_bytes()[..name_length(rest)] {
            (word(&rest[..name.len()]), name.len())
        } else {
            let spellings = SYNONYMS.into_iter().chain(SYMBOLS.map(|symbol| (symbol, symbol)));
            let Some((spelling, symbol)) = spellings.into_iter().find(|pair| rest.starts_with(pair.0)) else {
                let message = format!("`{}` has no meaning in a formula", first.escape_debug());
                let error = FormulaError::new(message, start..start + first.len_utf8());
                return Err(if SUPERSCRIPTS.contains(first) {
                    error.help("write powers as `x^2`")
                } else {
                    error
                });
            };
            (Kind::Symbol(symbol), spelling.len())
        };
        if tokens.len() == MOST_TOKENS {
            let message = format!("the limit on numbers, names and signs is {MOST_TOKENS}");
            return Err(FormulaError::new(message, start..start + length));
        }
        tokens.push(Token { kind, span: start..start + length });
        rest = rest[length..].trim_start();
    }
    // A statement of C or Maple ends so.
    tokens.pop_if(|token| token.kind == Kind::Symbol(";"));
    let end = tokens.last().map_or(0, |token| token.span.end);
    tokens.push(Token { kind: Kind::End, span: end..end });
    Ok(tokens)
}

const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// Whether a comma with a digit on either side stands at a place.
pub(super) fn is_like_decimal_comma(text: &str, at: usize) -> bool {
    text[..at].ends_with(is_digit)
        && text[at..].strip_prefix(',').is_some_and(|rest| rest.starts_with(is_digit))
}

/// Whether a formula could refer to something by this text.
pub(super) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len() && matches!(word(text), Kind::Name(_))
}

fn name_length(text: &str) -> usize {
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return 0;
    }
    text.find(|c: char| !(c.is_alphanumeric() || c == '_') || SUPERSCRIPTS.contains(c)).unwrap_or(text.len())
}

fn word(text: &str) -> Kind<'_> {
    match text {
        "and" => Kind::Symbol("&"),
        "or" => Kind::Symbol("|"),
        "not" => Kind::Symbol("not"),
        name => Kind::Name(name),
    }
}

/// The number that a text begins with, and its length: `2`, `2.`, `.5e-3`, Fortran's `1d0` or C's `0.5f`.
fn number(text: &str) -> Option<(f64, usize)> {
    let bytes = text.as_bytes();
    let digits = |from: usize| from + bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_one_of = |at: usize, set: &[u8]| bytes.get(at).is_some_and(|byte| set.contains(byte));
    let whole = digits(0);
    let mut end = if is_one_of(whole, b".") { digits(whole + 1) } else { whole };
    if end == 0 || &text[..end] == "." {
        return None;
    }
    if is_one_of(end, b"eEdD") {
        let first_digit = end + 1 + usize::from(is_one_of(end + 1, b"+-"));
        if digits(first_digit) > first_digit {
            end = digits(first_digit);
        }
    }
    let value = text[..end].replace(['d', 'D'], "e").parse().ok()?;
    // C has no `2f`, which is more likely a product without its `*`.
    let has_suffix = end > whole && is_one_of(end, b"fFlL") && name_length(&text[end..]) == 1;
    Some((value, end + usize::from(has_suffix)))
}
