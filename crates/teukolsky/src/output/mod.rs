//! What a run leaves in its folder.

pub mod files;
pub mod pictures;
pub mod summary;
