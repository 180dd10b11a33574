//! `--set KEY=VALUE`.

use toml::de::DeValue;
use toml::{Table, Value};

use super::key_path::{self, Step};
use super::syntax::{self, DEEPEST};
use crate::Diagnostic;

/// A change that was made to the case, remembered so that diagnostics can name it.
#[derive(Clone, Debug)]
pub(super) struct Override {
    pub(super) path: Vec<Step>,
    pub(super) assignment: String,
    /// The value starts as a list or a table does, but is not TOML, and was taken as text.
    pub(super) is_broken: bool,
}

pub(super) fn apply(root: &mut Value, assignment: &str, keeps_digits: bool) -> Result<Override, Diagnostic> {
    let refuse = |cause: String| Diagnostic::error(format!("cannot apply `--set {assignment}`: {cause}"));
    let (mut path, rest) = key_path::parse(assignment.trim_start());
    let Some(text) = rest.trim_start().strip_prefix('=').filter(|_| (1..=DEEPEST).contains(&path.len()))
    else {
        return Err(refuse("expected KEY=VALUE".to_owned())
            .help("write, for example, --set 'signal.frequency=5 MHz' or --set 'probes[0].width=3 mm'"));
    };
    let text = text.trim();
    let parsed = syntax::ensure_plain(text).ok().and_then(|()| text.parse::<Value>().ok());
    let is_broken = parsed.is_none() && text.starts_with(['[', '{']);
    let mut new_value = parsed.filter(|value| !value.is_datetime()).unwrap_or_else(|| text.into());
    if keeps_digits
        && !new_value.is_str()
        && let Ok(spelled) = DeValue::parse(text)
    {
        super::decimal::keep_digits(&mut new_value, spelled.get_ref());
    }

    let mut place = root;
    for depth in 0..path.len() {
        let parent = key_path::format(&path[..depth]);
        if let (Value::Array(_), Step::Key(key)) = (&place, &path[depth])
            && let Ok(index) = key.parse()
        {
            path[depth] = Step::Index(index);
        }
        let vacancy = match path.get(depth + 1) {
            Some(Step::Index(_)) => Value::Array(Vec::new()),
            _ => Value::Table(Table::new()),
        };
        place = match (place, &path[depth]) {
            (Value::Table(table), Step::Key(key)) => table.entry(key).or_insert(vacancy),
            (Value::Array(items), &Step::Index(index)) => {
                let length = items.len();
                if index == length {
                    items.push(vacancy);
                }
                items.get_mut(index).ok_or_else(|| {
                    refuse(format!("the length of `{parent}` is {length}"))
                        .help(format!("entries count from 0, and `{parent}[{length}]` adds one"))
                })?
            }
            (Value::Array(_), Step::Key(key)) => {
                return Err(refuse(format!("`{parent}` is a list"))
                    .help(format!("pick an entry, as in `{parent}[0].{key}`")));
            }
            (_, Step::Key(_)) => return Err(refuse(format!("`{parent}` is not a table"))),
            (_, Step::Index(_)) => return Err(refuse(format!("`{parent}` is not a list"))),
        };
    }
    *place = new_value;
    Ok(Override { path, assignment: assignment.to_owned(), is_broken })
}
