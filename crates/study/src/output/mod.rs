//! What a job leaves behind: files, values for `summary.json`, and the rows and figures of the report.

mod folder;
mod performance;
pub(crate) mod report;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};

use fieldsmith_formats::write_pvd;
use serde_json::{Map, Value};

pub use self::folder::Destination;
pub(crate) use self::folder::{CHECKPOINT, Folder, KeptFile};
pub use self::performance::{Performance, Stopwatch};
use crate::Error;
use crate::checkpoint::Checkpoints;

pub(crate) const SUMMARY: &str = "summary.json";

/// Collects a job's output. Rows and figures join the report's set-up during [`Job::describe`](crate::Job),
/// and its results afterwards. On other ranks than the first, all that would write does nothing.
pub struct Results {
    pub(crate) folder: Option<Folder>,
    pub(crate) values: Value,
    pub(crate) performance: Performance,
    pub(crate) section: Section,
    pub(crate) checkpoints: Checkpoints,
}

/// One line of a table for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// What it is.
    pub label: String,
    /// Its value, with the unit.
    pub value: String,
}

#[derive(Default)]
pub(crate) struct Section {
    pub(crate) rows: Vec<Row>,
    pub(crate) figures: Vec<Figure>,
}

pub(crate) struct Figure {
    file: String,
    caption: String,
    image: Vec<u8>,
}

impl Results {
    pub(crate) fn new(folder: Option<Folder>) -> Self {
        let values = Value::Object(Map::new());
        let (performance, section, checkpoints) = Default::default();
        Self { folder, values, performance, section, checkpoints }
    }

    /// Puts a value under `results` in the summary. Dots nest, as in `imaging.peak`; NaN and infinity become null.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let place = key.split('.').fold(&mut self.values, |parent, key| &mut parent[key]);
        *place = value.into();
    }

    /// Adds a line to the table in the terminal and the report.
    pub fn row(&mut self, label: impl Display, value: impl Display) {
        self.section.rows.push(Row { label: label.to_string(), value: value.to_string() });
    }

    /// Saves a PNG or GIF image as `file`, and shows it in the report.
    pub fn figure(&mut self, file: &str, caption: impl Display, image: Vec<u8>) -> Result<(), Error> {
        self.write(file, |out| out.write_all(&image))?;
        self.section.figures.push(Figure { file: file.to_owned(), caption: caption.to_string(), image });
        Ok(())
    }

    /// Writes a file, which appears only once it is whole. `file` may lie in a subfolder, as
    /// `snapshots/0001.vti` does, and should hold no text from the case.
    pub fn write(
        &mut self,
        file: &str,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.folder.as_mut().map_or(Ok(()), |folder| folder.write(file, contents))
    }

    /// Writes a PVD file, which lists the time and file of each state. The user may have taken some away from a
    /// running or stopped job, and ParaView fails on a missing one, so those are left out.
    pub fn series(
        &mut self,
        file: &str,
        states: impl IntoIterator<Item = (f64, String)>,
    ) -> Result<(), Error> {
        let Some(folder) = &mut self.folder else { return Ok(()) };
        let kept: Vec<_> = states.into_iter().filter(|(_, name)| folder.path().join(name).exists()).collect();
        folder.write(file, |out| write_pvd(out, &kept))
    }

    /// Changes a file that [`write`](Self::write) made, in place. `change` must keep it readable at every moment.
    ///
    /// It may rewrite the first 4096 bytes and add to the end. Resuming then undoes the changes since the
    /// checkpoint, provided that the file was amended at least once before that.
    pub fn amend(
        &mut self,
        file: &str,
        change: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), Error> {
        let Some(folder) = &mut self.folder else { return Ok(()) };
        change(&mut folder.reopen(file, true)?).map_err(|cause| folder.cannot_write(file, cause))
    }

    /// Opens a file that this run wrote, or the run that it resumes, so that a checkpoint need not repeat it.
    pub fn read(&mut self, file: &str) -> Result<File, Error> {
        let folder =
            self.folder.as_mut().ok_or_else(|| Error::failed(format!("only rank 0 can read {file}")))?;
        folder.reopen(file, false)
    }

    /// Records the run's timings and rate.
    pub fn performance(&mut self, performance: Performance) {
        self.performance = performance;
    }
}
