//! Readers and writers of other people's formats, and plots.
//!
//! Writers take any [`std::io::Write`], so that their caller decides where a file goes and when it appears.
//! Arrays are stored `[z, y, x]`, with x fastest.

pub mod capture;
pub mod coils;
mod columns;
mod element;
mod hdf5;
mod input;
pub mod mat;
pub mod mesh;
pub mod mgrid;
mod npy;
mod npz;
pub mod plot;
mod polylines;
mod raster;
mod records;
pub mod segy;
mod series;
pub mod signal;
mod space;
mod table;
mod text;
mod thinning;
mod vtk;
pub mod wall;

pub use columns::{NamedRow, read_columns, read_table};
pub use element::Element;
pub use input::ReadError;
pub use npy::{NpyWriter, append_npy, write_npy};
pub use npz::NpzWriter;
pub use polylines::{LineArray, write_polylines};
pub use raster::{Label, Labels, Raster, RawLayout};
pub use records::{Record, Records};
pub use series::{Series, read_series};
pub use table::write_csv;
pub use text::read_text_file;
pub use thinning::Thinning;
pub use vtk::{VtiArray, VtiGrid, VtiWriter, write_pvd};
