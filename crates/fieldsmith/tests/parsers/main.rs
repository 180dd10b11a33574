//! Damaged and random input for the parsers of cases, formulas and flags. See `fieldsmith_fuzz` for longer searches.

mod cases;
mod flags;
mod formulas;
mod units;

#[global_allocator]
static ALLOCATOR: fieldsmith_fuzz::Metered = fieldsmith_fuzz::Metered;

/// A message says something, and neither drives the terminal nor floods it.
#[track_caller]
fn assert_fit_to_show(message: &str) {
    let is_plain = !message.contains(|c: char| c.is_control() && c != '\n');
    assert!(message.starts_with("error: ") && is_plain && message.len() < 20_000, "{message}");
}
