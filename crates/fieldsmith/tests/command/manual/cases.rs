//! The TOML in the manual. A whole case is checked as it stands, and a fragment as part of its page's base case.

use std::fs;
use std::path::Path;

use toml::{Table, Value};

use super::{Page, source};
use crate::Workspace;

/// A page's base is its first whole case, unless it is listed here.
const BASES: [(&str, &str); 2] =
    [("docs/fieldlines.md", "examples/fieldlines_torsatron.toml"), (TUTORIAL, "examples/weld.toml")];

/// Its fragments are quotations, which must leave their base as it is.
const TUTORIAL: &str = "docs/weld-tutorial.md";

pub struct Cases {
    base: Option<Table>,
    are_quotations: bool,
}

impl Cases {
    pub fn of(page: &Page) -> Self {
        let listed = BASES.iter().find(|(name, _)| page.path == Path::new(name));
        let base = listed.map(|(_, base)| fs::read_to_string(source(base)).unwrap().parse().unwrap());
        Self { base, are_quotations: page.path == Path::new(TUTORIAL) }
    }

    pub fn check(&mut self, workspace: &Workspace, text: &str) -> Result<(), String> {
        let block = text.parse::<Table>().map_err(|error| error.to_string())?;
        let case = if block.contains_key("solver") {
            self.base.get_or_insert(block);
            text.to_owned()
        } else {
            let base =
                self.base.as_ref().ok_or("this fragment needs a base in tests/command/manual/cases.rs")?;
            let case = merged(base.clone(), block);
            if self.are_quotations {
                return (case == *base)
                    .then_some(())
                    .ok_or("this differs from the example that it quotes".into());
            }
            case.to_string()
        };
        fs::write(workspace.path("from_the_page.toml"), case).unwrap();
        let check = workspace.fieldsmith(&["check", "from_the_page.toml", "--device", "cpu", "--quiet"]);
        (check.code == Some(0)).then_some(()).ok_or(check.stderr)
    }
}

/// A table at the top gains the fragment's entries. Everything else is replaced.
fn merged(mut base: Table, fragment: Table) -> Table {
    for (key, value) in fragment {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(table)), Value::Table(entries)) => table.extend(entries),
            (_, value) => drop(base.insert(key, value)),
        }
    }
    base
}
