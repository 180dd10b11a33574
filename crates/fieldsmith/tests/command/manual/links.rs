//! What the manual points at exists, and so does what points at the manual.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{Page, anchor, assert_none, files_under, source};

fn anchors(page: &Page) -> Vec<String> {
    let headings = page.events().filter(|(event, _)| matches!(event, Event::End(TagEnd::Heading(_))));
    headings.map(|(_, span)| anchor(page.text[span].trim_start_matches('#').trim())).collect()
}

/// The place and destination of each link and picture within the repository.
fn links(page: &Page) -> impl Iterator<Item = (String, String)> {
    page.events().filter_map(|(event, span)| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
            if !dest_url.contains("://") =>
        {
            Some((page.place(span.start), dest_url.to_string()))
        }
        _ => None,
    })
}

/// Whether a destination exists, as seen from a file.
fn resolves(from: &Path, destination: &str) -> bool {
    let (file, heading) = destination.split_once('#').unwrap_or((destination, ""));
    let path = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    source(&path).exists()
        && (heading.is_empty() || anchors(&Page::read(path)).iter().any(|own| own == heading))
}

#[test]
fn every_link_and_anchor_resolves() {
    assert_none(Page::all().iter().flat_map(|page| {
        let broken = links(page).filter(|(_, destination)| !resolves(&page.path, destination));
        broken.map(|(place, destination)| format!("{place}: there is no {destination}"))
    }));
}

#[test]
fn the_readme_lists_every_page_and_every_picture_is_shown() {
    let (readme, pages) = (Page::read("README.md"), Page::all());
    let listed: Vec<String> = links(&readme).map(|(_, destination)| destination).collect();
    let unlisted = files_under(Path::new("docs"), "md")
        .into_iter()
        .filter(|page| !listed.iter().any(|own| page == Path::new(own)));
    let unused = files_under(Path::new("docs"), "png").into_iter().filter(|picture| {
        !pages.iter().flat_map(links).any(|(_, destination)| picture.ends_with(destination))
    });
    assert_none(unlisted.chain(unused).map(|path| format!("nothing leads to {}", path.display())));
}

#[test]
fn the_pages_that_comments_and_messages_name_exist() {
    let kinds = [("crates", "rs"), ("examples", "toml"), ("python/fieldsmith", "py"), ("benches", "py")];
    let mut faults = Vec::new();
    for file in kinds.iter().flat_map(|(folder, extension)| files_under(Path::new(folder), extension)) {
        let text = fs::read_to_string(source(&file)).unwrap();
        let words = text.split(|letter: char| !letter.is_alphanumeric() && !"/.#-_".contains(letter));
        let names = words
            .map(|word| word.trim_end_matches('.'))
            .filter(|word| word.starts_with("docs/") && word.contains(".md"));
        let broken = names.filter(|name| !resolves(Path::new("README.md"), name));
        faults.extend(broken.map(|name| format!("{}: there is no {name}", file.display())));
    }
    assert_none(faults);
}

/// The last cell of a row names its tests as filters of `cargo test` do: by a part of `module::function`.
#[test]
fn the_tests_that_the_validation_page_names_exist() {
    let mut tests = Vec::new();
    for file in files_under(Path::new("crates"), "rs") {
        let (text, module) =
            (fs::read_to_string(source(&file)).unwrap(), file.file_stem().unwrap().display());
        let functions =
            text.split("#[test]").skip(1).filter_map(|rest| rest.split_once("fn ")?.1.split('(').next());
        tests.extend(functions.map(|function| format!("{module}::{function}")));
    }
    let page = Page::read("docs/validation.md");
    let last_cells = page.text.lines().filter_map(|row| row.strip_suffix('|')?.rsplit('|').next());
    let filters: Vec<&str> = last_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert!(filters.contains(&"verify"));
    let unknown = filters.iter().filter(|&filter| !tests.iter().any(|test| test.contains(filter)));
    assert_none(unknown.map(|filter| format!("no test matches `{filter}`")));
}
