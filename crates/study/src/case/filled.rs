//! `case.toml`: the case as it ran, which runs again from the result folder.

use fieldsmith_kernel::Precision;
use toml::{Table, Value};

use super::CaseFile;
use crate::FilledCase;

impl CaseFile {
    pub(crate) fn filled_text(&self, solver: &str, precision: Precision, filled: FilledCase) -> String {
        let mut table = Table::new();
        table.insert("solver".to_owned(), solver.into());
        table.insert("title".to_owned(), self.title().into());
        table.insert("precision".to_owned(), precision.to_string().into());
        table.extend(filled.0);
        self.anchor_files(&mut table);
        format!("# The case as it ran, with all defaults filled in.\n{table}")
    }

    /// Users name keys too, so a `file` counts as a path only if it leads somewhere.
    fn anchor_files(&self, table: &mut Table) {
        for (key, value) in table {
            match value {
                Value::String(name) if key == "file" => {
                    if let Ok(path) = self.resolve(&*name).canonicalize() {
                        *name = path.to_string_lossy().into_owned();
                    }
                }
                Value::Table(inner) => self.anchor_files(inner),
                Value::Array(items) => {
                    items
                        .iter_mut()
                        .filter_map(Value::as_table_mut)
                        .for_each(|inner| self.anchor_files(inner));
                }
                _ => {}
            }
        }
    }
}
