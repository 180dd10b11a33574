//! What can go wrong with a mesh.

use std::fmt::{self, Display};
use std::path::Path;

use crate::text::shortened;

/// Why a mesh could not be read or built. The message names the file, and the line or byte.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct MeshError(pub(super) String);

impl MeshError {
    pub(super) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self(format!("cannot read {}: {cause}", path.display()))
    }

    pub(super) fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::in_file(path, format_args!("line {line}: {cause}"))
    }
}

/// A name that fits no group of a mesh, or several.
#[derive(Debug, thiserror::Error)]
pub struct UnknownGroup {
    /// The name that was asked for.
    pub name: String,
    /// The names that there are.
    pub known: Vec<String>,
}

impl Display for UnknownGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = if self.known.is_empty() { "none".to_owned() } else { listing(&self.known) };
        write!(f, "the mesh has no group `{}`; it has {known}", self.name)
    }
}

/// Names between commas, cut short if there are very many.
pub(super) fn listing(names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let shown =
        names.by_ref().take(60).map(|name| shortened(name.to_string(), 100)).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
