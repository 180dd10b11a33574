//! Follows the keywords of a deck through its files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::data::Data;
use super::deck::{Deck, Entry, Instance, Kind, Members, Part, Place, Purpose, SetDefinition};
use super::keyword::Keyword;
use crate::mesh::error::listing;
use crate::mesh::{MeshError, text};
use crate::text::byte_lines;

const MOST_FILES: usize = 1000;
const DEEPEST_INCLUDE: usize = 16;

/// Ignoring these would give another mesh than the deck means.
const GENERATORS: [&str; 7] = ["NGEN", "NFILL", "NCOPY", "NMAP", "ELGEN", "ELCOPY", "IMPORT"];

#[derive(Default)]
struct Parser {
    deck: Deck,
    place: Place,
    /// The keywords that await their `*END`, outermost first.
    open: Vec<String>,
    data: Data,
    ignored: BTreeSet<String>,
    bytes_read: u64,
}

pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Deck, MeshError> {
    let mut parser = Parser::default();
    parser.read_file(path, bytes, 0)?;
    let Parser { mut deck, place, open, data, ignored, .. } = parser;
    let unclosed = |name| Err(format!("the file ends before *END {name}; it was cut short"));
    data.ensure_complete()
        .and(open.last().map_or(Ok(()), unclosed))
        .map_err(|cause| deck.error(place, cause))?;
    if !ignored.is_empty() {
        let notice =
            format!("Only the mesh and its sets are read from the deck; ignored: {}.", listing(ignored));
        deck.notices.insert(notice);
    }
    if deck.instances.is_empty() {
        let as_it_is = |(part, Part { name, .. }): (usize, &Part)| Instance {
            part,
            own: Part { name: name.clone(), ..Part::default() },
            ..Instance::default()
        };
        deck.instances = deck.parts.iter().enumerate().map(as_it_is).collect();
    }
    Ok(deck)
}

impl Parser {
    fn read_file(&mut self, path: &Path, bytes: &[u8], depth: usize) -> Result<(), MeshError> {
        let file = self.deck.files.len() as u32;
        self.deck.files.push(path.to_owned());
        self.bytes_read += bytes.len() as u64;
        if self.bytes_read > text::MOST_BYTES {
            return Err(MeshError::in_file(
                path,
                "with it, the files of the deck are past the limit of 8 GiB",
            ));
        }
        let mut lines = byte_lines(bytes)
            .map(|(number, line)| (number, line.trim_ascii()))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with(b"**"))
            .peekable();
        while let Some((number, line)) = lines.next() {
            self.place = Place { file, line: number as u32 };
            let error = |cause| MeshError::at_line(path, number, cause);
            if !line.starts_with(b"*") {
                self.read_data(line).map_err(error)?;
                continue;
            }
            let mut line = line.to_vec();
            while let Some((_, more)) =
                lines.next_if(|(_, next)| line.ends_with(b",") && Keyword::is_continued_by(next))
            {
                line.extend(more);
            }
            let keyword = Keyword::new(&line);
            if keyword.name != "INCLUDE" {
                self.begin(&keyword).map_err(error)?;
            }
            if keyword.name == "INCLUDE"
                || keyword.get("INPUT").is_some() && !matches!(self.data, Data::Ignored)
            {
                let path = self.locate(&keyword, path, depth).map_err(error)?;
                let bytes = text::load(&path).map_err(|cause| error(cause.to_string()))?;
                self.read_file(&path, &bytes, depth + 1)?;
            }
        }
        // Nothing else shows that a deck lost its end, and half an id is still an id.
        let is_open_ended = bytes.last().is_some_and(|byte| byte.is_ascii_digit());
        if is_open_ended && !matches!(self.data, Data::Ignored) {
            let notice =
                format!("{} stops without ending its last line; it may be cut short.", path.display());
            self.deck.notices.insert(notice);
        }
        Ok(())
    }

    /// An included file lies beside the file that names it, or else beside the deck.
    fn locate(&self, keyword: &Keyword, from: &Path, depth: usize) -> Result<PathBuf, String> {
        if depth >= DEEPEST_INCLUDE || self.deck.files.len() >= MOST_FILES {
            return Err(format!(
                "includes are past the limit of {DEEPEST_INCLUDE} levels or {MOST_FILES} files; does a file include itself?"
            ));
        }
        let name = keyword.require("INPUT")?.replace('\\', "/");
        let [near, far] = [from, &self.deck.files[0]].map(|file| file.parent().unwrap_or(file).join(&name));
        Ok(if !near.exists() && far.exists() { far } else { near })
    }

    fn read_data(&mut self, line: &[u8]) -> Result<(), String> {
        match (&self.data, self.deck.instances.last_mut()) {
            (Data::Placement, Some(instance)) => instance.read_placement(line),
            _ => self.data.read(line, self.place, current_part(&mut self.deck, &self.open)),
        }
    }

    fn begin(&mut self, keyword: &Keyword) -> Result<(), String> {
        self.data.ensure_complete()?;
        self.data = match keyword.name.as_str() {
            "NODE" => {
                keyword.allow_only(&["NSET", "INPUT", "SYSTEM"])?;
                if keyword.get("SYSTEM").is_some_and(|system| !system.eq_ignore_ascii_case("R")) {
                    return Err("only rectangular coordinates, SYSTEM=R, are supported".into());
                }
                Data::Nodes { has_set: self.define_if_named(keyword, "NSET", Members::Nodes)? }
            }
            "ELEMENT" => {
                keyword.allow_only(&["TYPE", "ELSET", "INPUT"])?;
                let set = keyword.get("ELSET").unwrap_or_default();
                let (kind, notice) = Kind::named(&keyword.require("TYPE")?.to_uppercase(), set)?;
                self.deck.notices.extend(notice);
                let has_set = self.define_if_named(keyword, "ELSET", Members::Elements)?;
                Data::Elements { kind, has_set, record: Vec::new() }
            }
            "NSET" | "ELSET" => self.begin_set(keyword)?,
            "SURFACE" => self.begin_surface(keyword)?,
            "PART" | "ASSEMBLY" | "INSTANCE" => self.open_scope(keyword)?,
            name @ ("ENDPART" | "ENDASSEMBLY" | "ENDINSTANCE") => {
                let opened = self.open.pop_if(|open| *open == name["END".len()..]);
                opened.map(|_| Data::Ignored).ok_or_else(|| format!("{} has no beginning", keyword.title))?
            }
            "SYSTEM" => Data::LocalSystem,
            name if GENERATORS.contains(&name) => {
                return Err(format!(
                    "{} is not supported; export the mesh with every node and element",
                    keyword.title
                ));
            }
            "HEADING" | "PREPRINT" | "ENDSTEP" => Data::Ignored,
            _ => {
                self.ignored.insert(keyword.title.clone());
                Data::Ignored
            }
        };
        Ok(())
    }

    fn define(
        &mut self,
        keyword: &Keyword,
        parameter: &str,
        purpose: Purpose,
    ) -> Result<&mut SetDefinition, String> {
        let (name, instance) = (keyword.require_name(parameter)?, keyword.get("INSTANCE").map(str::to_owned));
        let sets = &mut current_part(&mut self.deck, &self.open).sets;
        sets.push(SetDefinition { name, purpose, instance, entries: Vec::new() });
        Ok(sets.last_mut().expect("it was just added"))
    }

    fn define_if_named(
        &mut self,
        keyword: &Keyword,
        parameter: &str,
        members: Members,
    ) -> Result<bool, String> {
        let is_named = keyword.get(parameter).is_some();
        if is_named {
            self.define(keyword, parameter, Purpose::Set(members))?;
        }
        Ok(is_named)
    }

    fn begin_set(&mut self, keyword: &Keyword) -> Result<Data, String> {
        keyword.allow_only(&["NSET", "ELSET", "GENERATE", "INSTANCE", "INTERNAL", "UNSORTED"])?;
        let place = self.place;
        match (keyword.name.as_str(), keyword.get("ELSET")) {
            ("NSET", Some(elements)) => {
                let entry = (Entry::Name(elements.to_owned()), None, place);
                self.define(keyword, "NSET", Purpose::NodesOfElements)?.entries.push(entry);
                self.define(keyword, "NSET", Purpose::Set(Members::Nodes))?
            }
            ("NSET", None) => self.define(keyword, "NSET", Purpose::Set(Members::Nodes))?,
            _ => self.define(keyword, "ELSET", Purpose::Set(Members::Elements))?,
        };
        Ok(if keyword.get("GENERATE").is_some() { Data::Ranges } else { Data::Members })
    }

    fn begin_surface(&mut self, keyword: &Keyword) -> Result<Data, String> {
        let is_derived = keyword.get("COMBINE").or(keyword.get("CROP")).is_some();
        match keyword.get("TYPE").unwrap_or("ELEMENT").to_uppercase().as_str() {
            "ELEMENT" if !is_derived => self.define(keyword, "NAME", Purpose::Surface).map(|_| Data::Sides),
            "NODE" if !is_derived => {
                self.define(keyword, "NAME", Purpose::Set(Members::Nodes)).map(|_| Data::WeightedNodes)
            }
            _ => {
                self.ignored.insert(format!("*SURFACE {}", keyword.require("NAME")?));
                Ok(Data::Ignored)
            }
        }
    }

    fn open_scope(&mut self, keyword: &Keyword) -> Result<Data, String> {
        if let Some(outer) =
            self.open.last().filter(|&outer| outer != "ASSEMBLY" || keyword.name != "INSTANCE")
        {
            return Err(format!("expected *END {outer} before {}", keyword.title));
        }
        self.open.push(keyword.name.clone());
        if keyword.name == "ASSEMBLY" {
            return Ok(Data::Ignored);
        }
        let own = Part { name: keyword.require_name("NAME")?, ..Part::default() };
        if keyword.name == "PART" {
            return self.deck.add_part(own).map(|()| Data::Ignored);
        }
        self.deck.add_instance(own, keyword.require("PART")?).map(|()| Data::Placement)
    }
}

fn current_part<'a>(deck: &'a mut Deck, open: &[String]) -> &'a mut Part {
    match (open.last().map(String::as_str), deck.parts.last_mut(), deck.instances.last_mut()) {
        (Some("PART"), Some(part), _) => part,
        (Some("INSTANCE"), _, Some(instance)) => &mut instance.own,
        _ => &mut deck.root,
    }
}
