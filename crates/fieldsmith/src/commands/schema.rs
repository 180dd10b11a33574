//! `fieldsmith schema`.

use fieldsmith_study::{Error, json_schema};

use crate::solvers::SOLVERS;
use crate::terminal::print;

pub fn schema() -> Result<(), Error> {
    print(format!("{:#}", json_schema(SOLVERS)))
}
