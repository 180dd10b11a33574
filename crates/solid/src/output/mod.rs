//! What a run leaves: `fields` as VTU, the `history` of the steps, and `pictures`.

pub mod fields;
pub mod history;
pub mod pictures;
