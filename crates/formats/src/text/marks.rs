//! Decides whether `1.200` and `1,200` are a little over one, or may be over a thousand.
//!
//! Such a number is believed if no number of the file surely has the other decimal mark, and if some number surely
//! has this one or the separator of the fields suggests it: a comma between semicolons, and else a point.

use std::cell::{Cell, OnceCell};

use super::Row;

const POINT: usize = 0;
const COMMA: usize = 1;

/// Whether a number surely had a decimal point, and whether one surely had a decimal comma.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Seen([bool; 2]);

/// The decimal marks of a file's numbers.
#[derive(Default)]
pub(crate) struct Marks {
    pub(crate) seen: Cell<Seen>,
    /// For each mark, the first number that may mean two things.
    doubts: [OnceCell<Doubt>; 2],
}

struct Doubt {
    message: String,
    is_suggested: bool,
}

impl Marks {
    pub(crate) fn having(seen: Seen) -> Self {
        Self { seen: seen.into(), ..Self::default() }
    }

    /// Takes note of a field that is a number.
    pub(super) fn note(&self, row: &Row<'_>, index: usize) {
        let word = row.fields[index];
        let Some(at) = word.bytes().position(|byte| byte == b'.' || byte == b',') else { return };
        let mark = if word.as_bytes()[at] == b'.' { POINT } else { COMMA };
        let (before, after) = (word[..at].trim_start_matches(['+', '-', '−']), &word.as_bytes()[at + 1..]);
        let may_part_thousands = after.len() == 3
            && after.iter().all(u8::is_ascii_digit)
            && (1..=3).contains(&before.len())
            && !before.starts_with('0');
        if !may_part_thousands {
            let Seen(mut seen) = self.seen.get();
            seen[mark] = true;
            self.seen.set(Seen(seen));
            return;
        }
        self.doubts[mark].get_or_init(|| {
            let thousands = word.replace(['.', ','], "");
            let cause =
                format!("may have a decimal mark or a thousands separator; write `{word}0` or `{thousands}`");
            Doubt {
                message: row.field_fault(index, cause),
                is_suggested: (mark == COMMA) == (row.separator == ';'),
            }
        });
    }

    pub(crate) fn ensure_clear(&self) -> Result<(), String> {
        let Seen(seen) = self.seen.get();
        for (mark, other, others) in [(POINT, COMMA, "commas"), (COMMA, POINT, "points")] {
            match self.doubts[mark].get() {
                Some(Doubt { message, .. }) if seen[other] => {
                    return Err(format!("{message}. Other numbers of the file have decimal {others}"));
                }
                Some(Doubt { message, is_suggested: false }) if !seen[mark] => {
                    return Err(format!("{message}. No other number of the file shows which"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
