//! What a run leaves behind.

mod fields;
mod files;
mod pictures;
mod setup;
mod summary;

use fieldsmith_study::{Error, Results};

pub use self::fields::{field, mgrid};
pub use self::setup::describe;
use crate::job::Findings;
use crate::session::Session;

pub fn save(session: &Session, findings: &Findings, results: &mut Results) -> Result<(), Error> {
    summary::record(session, findings, results);
    files::write(findings, results)?;
    pictures::draw(session, findings, results)
}
