//! Phrases that the rows of many reports share.

use std::fmt::Display;

/// Such as `63 × 57 × 39`.
pub fn by(sizes: impl IntoIterator<Item = impl Display>) -> String {
    sizes.into_iter().map(|size| size.to_string()).collect::<Vec<_>>().join(" × ")
}

/// Such as `1 step` or `4 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
