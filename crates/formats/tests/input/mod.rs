//! What all readers share: files as people save them, limits, round trips and damage.

pub mod damage;
mod images;
mod limits;
mod round_trips;
mod spellings;
mod tables;
