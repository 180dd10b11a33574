//! Follows each page from top to bottom in a folder of its own, as a reader would.
//!
//! A block that comes after "`NAME`:" is saved as that file. Then it is treated by its language, and one that this
//! file does not know is a fault, so that no example goes untried.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use fieldsmith_device::testing::shared;
use fieldsmith_formats::write_npy;
use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use rayon::prelude::*;

use super::cases::Cases;
use super::commands::{self, Effort};
use super::{Page, assert_none, source};
use crate::Workspace;

#[test]
fn every_case_passes_check_and_every_command_parses() {
    follow_all(Effort::Parse);
}

#[test]
#[ignore = "runs every solver and benchmark; .ci/run includes it"]
fn every_command_runs() {
    follow_all(Effort::Run);
}

fn follow_all(effort: Effort) {
    assert_none(
        Page::all().par_iter().with_max_len(1).flat_map_iter(|page| follow(page, effort)).collect::<Vec<_>>(),
    );
}

fn follow(page: &Page, effort: Effort) -> Vec<String> {
    let (workspace, mut cases, mut faults) = (Workspace::new(), Cases::of(page), Vec::new());
    symlink(source("examples"), workspace.path("examples")).unwrap();
    let mut events = page.events();
    while let Some((event, span)) = events.next() {
        let outcome = match event {
            Event::Code(text) => commands::mention(&workspace, &text),
            Event::Start(Tag::CodeBlock(kind)) => {
                let inside = events.by_ref().take_while(|(event, _)| *event != Event::End(TagEnd::CodeBlock));
                let text: String = inside.map(|(_, span)| &page.text[span]).collect();
                let language = if let CodeBlockKind::Fenced(language) = &kind { language } else { "sh" };
                let name = file_name(&page.text[..span.start]);
                if let Some(name) = name {
                    fs::write(workspace.path(name), &text).unwrap();
                }
                // Only a real run leaves results for a later block to read.
                if !provide_inputs(&workspace, &text)
                    || effort == Effort::Parse && text.contains("\"results/")
                {
                    continue;
                }
                match language {
                    "toml" => cases.check(&workspace, &text),
                    "sh" | "bash" => commands::script(&workspace, &text, effort),
                    "console" => commands::transcript(&workspace, &text),
                    "rust" if include_str!("rust.rs").contains(&text) => Ok(()),
                    "rust" => {
                        Err("copy this block to tests/command/manual/rust.rs, and test it there".into())
                    }
                    // python/tests/test_manual.py runs these.
                    "python" => Ok(()),
                    // Equations and diagrams, and files that later blocks read.
                    _ if language == "text" || name.is_some() => Ok(()),
                    _ => Err(format!("nothing runs blocks of `{language}`")),
                }
            }
            _ => Ok(()),
        };
        faults.extend(outcome.err().map(|fault| format!("{}: {fault}", page.place(span.start))));
    }
    faults
}

fn file_name(before: &str) -> Option<&str> {
    let name = before.trim_end().strip_suffix("`:")?.rsplit('`').next()?;
    (name.contains('.') && !name.contains(['/', ' '])).then_some(name)
}

/// The files that the manual supposes its reader to have, and the real ones among the samples that stand for them.
const SAMPLES: [(&str, &str); 5] = [
    ("block.mat", "samples/wave/contact_notch_aluminium.mat"),
    ("bracket.msh", "reference/solid/bracket_v41.msh"),
    ("coils.w7x", "samples/fieldlines/coils.w7x"),
    ("sandstone.tif", "samples/poisson/berea_200.tif"),
    ("SCR1_FOLDER", "samples/fieldlines/scr1"),
];

/// Makes the reader's files that a block names. It gives false, with a note, if one is a sample that is absent.
fn provide_inputs(workspace: &Workspace, text: &str) -> bool {
    let wanted = |name: &str| Some(workspace.path(name)).filter(|path| text.contains(name) && !path.exists());
    if let Some(path) = wanted("section.png") {
        fs::copy(source("examples/weld.png"), path).unwrap();
    }
    if let Some(path) = wanted("scan.raw") {
        File::create(path).unwrap().set_len(512 + 2 * 90 * 88 * 120).unwrap();
    }
    if let Some(path) = wanted("vp.npy") {
        write_npy(File::create(path).unwrap(), &[100, 100], &vec![4.0_f64; 100 * 100]).unwrap();
    }
    let mut samples = SAMPLES.iter().filter_map(|(name, sample)| Some((wanted(name)?, sample)));
    samples.all(|(path, sample)| shared(sample).map(|sample| symlink(sample, path).unwrap()).is_some())
}
