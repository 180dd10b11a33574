//! Reads the mesh of an Abaqus or CalculiX deck.
//!
//! The parser turns the lines of the deck and of the files that it includes into a [`deck::Deck`]. The
//! assembly then places each instance of a part, and looks up the members of sets.

mod assembly;
mod data;
mod deck;
mod keyword;
mod parser;
mod sets;

use std::path::Path;

use super::{Mesh, MeshError};

pub(super) fn read(path: &Path, bytes: &[u8]) -> Result<Mesh, MeshError> {
    let draft = assembly::assemble(&parser::parse(path, bytes)?)?;
    draft.finish().map_err(|cause| MeshError::in_file(path, cause))
}
