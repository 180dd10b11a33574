//! `report.html`: one page that needs no other file.

use std::fmt::{self, Display, Formatter, Write};

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;

use super::{Figure, Row, Section};
use crate::diagnostic::{Label, Place};
use crate::{Diagnostic, Severity};

pub(crate) struct Report<'a> {
    pub(crate) title: &'a str,
    pub(crate) status: &'a str,
    pub(crate) subtitle: &'a str,
    pub(crate) diagnostics: &'a [Diagnostic],
    pub(crate) sections: &'a [(&'a str, &'a Section)],
    pub(crate) files: &'a [String],
    pub(crate) case: &'a str,
}

/// Text that stays text inside elements and quoted attributes.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ if c.is_control() && !matches!(c, '\n' | '\t') => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (title, status, subtitle) = (Text(self.title), self.status, Text(self.subtitle));
        writeln!(
            f,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{}</style>\n</head>\n<body>\n\
             <header><h1>{title}</h1><p><span class=\"status {status}\">{status}</span> {subtitle}</p></header>",
            include_str!("report.css"),
        )?;
        self.diagnostics.iter().try_for_each(|diagnostic| write_diagnostic(f, diagnostic))?;
        self.sections.iter().try_for_each(|(heading, section)| write_section(f, heading, section))?;
        write_files(f, self.files)?;
        writeln!(
            f,
            "<details><summary>The case, with all defaults filled in</summary><pre>{}</pre></details>\n\
             <footer>fieldsmith {}</footer>\n</body>\n</html>",
            Text(self.case),
            env!("CARGO_PKG_VERSION"),
        )
    }
}

fn write_diagnostic(f: &mut Formatter<'_>, diagnostic: &Diagnostic) -> fmt::Result {
    let (class, heading) = match diagnostic.severity {
        Severity::Error => ("error", "Stopped"),
        Severity::Warning => ("warning", "Warning"),
    };
    write!(f, "<div class=\"{class}\"><p><strong>{heading}: {}</strong></p>", Text(&diagnostic.message))?;
    for Label { place, text } in &diagnostic.labels {
        if let Place::Value(path) | Place::Key(path) = place {
            write!(f, "<p><code>{}</code> {}</p>", Text(path), Text(text))?;
        }
    }
    diagnostic.notes.iter().try_for_each(|note| write!(f, "<p>Note: {}</p>", Text(note)))?;
    diagnostic.helps.iter().try_for_each(|help| write!(f, "<p>Help: {}</p>", Text(help)))?;
    writeln!(f, "</div>")
}

fn write_section(f: &mut Formatter<'_>, heading: &str, section: &Section) -> fmt::Result {
    if section.rows.is_empty() && section.figures.is_empty() {
        return Ok(());
    }
    writeln!(f, "<h2>{heading}</h2>\n<table>")?;
    for Row { label, value } in &section.rows {
        writeln!(f, "<tr><th scope=\"row\">{}</th><td>{}</td></tr>", Text(label), Text(value))?;
    }
    writeln!(f, "</table>")?;
    for Figure { file, caption, image } in &section.figures {
        let format = if file.ends_with(".gif") { "gif" } else { "png" };
        let (caption, data) = (Text(caption), Base64Display::new(image, &STANDARD));
        writeln!(
            f,
            "<figure><img alt=\"{caption}\" src=\"data:image/{format};base64,{data}\">\
             <figcaption>{caption}</figcaption></figure>"
        )?;
    }
    Ok(())
}

/// A subfolder stands for its files, which can number thousands.
fn write_files(f: &mut Formatter<'_>, files: &[String]) -> fmt::Result {
    let mut entries: Vec<&str> = files.iter().filter_map(|file| file.split_inclusive('/').next()).collect();
    entries.sort_unstable();
    entries.dedup();
    writeln!(f, "<h2>Files</h2>\n<ul>")?;
    entries.iter().try_for_each(|name| writeln!(f, "<li><a href=\"./{0}\">{0}</a></li>", Text(name)))?;
    writeln!(f, "</ul>")
}
