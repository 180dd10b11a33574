//! The subcommands.

pub mod devices;
pub mod new;
pub mod run;
pub mod schema;
pub mod verify;
