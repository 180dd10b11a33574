//! The sections of format 2.2: plain lists, in which an element's first tag is its physical group.

use super::Reader;
use super::kinds::Kind;

impl Reader<'_> {
    fn read_length(&mut self, things: &str) -> Result<usize, String> {
        self.scanner.as_text(|scanner| {
            scanner.begin_record();
            let count = scanner.count(things, 4)?;
            scanner.end_record().map(|()| count)
        })
    }

    pub(super) fn read_node_list(&mut self, is_parametric: bool) -> Result<(), String> {
        for _ in 0..self.read_length("nodes")? {
            self.scanner.begin_record();
            let id = self.scanner.id()?;
            self.read_node(id)?;
            if is_parametric {
                let (dimension, _entity) = (self.scanner.tag()?, self.scanner.tag()?);
                self.scanner.skip_reals(if dimension < 3 { dimension } else { 0 })?;
            }
            self.scanner.end_record()?;
        }
        Ok(())
    }

    pub(super) fn read_element_list(&mut self) -> Result<(), String> {
        let mut left = self.read_length("elements")?;
        while left > 0 {
            self.scanner.begin_record();
            if self.scanner.binary.is_none() {
                let (id, kind) = (self.scanner.id()?, Kind::numbered(self.scanner.id()?)?);
                let tags = self.scanner.count("tags", 1)?;
                self.read_tagged_element(id, kind, tags)?;
                left -= 1;
                continue;
            }
            let kind = Kind::numbered(self.scanner.id()?)?;
            let (count, tags) = (self.scanner.count("elements", 2)?, self.scanner.count("tags", 1)?);
            left = left.checked_sub(count).ok_or("there are more elements than the header promised")?;
            for _ in 0..count {
                let id = self.scanner.id()?;
                self.read_tagged_element(id, kind, tags)?;
            }
        }
        Ok(())
    }

    fn read_tagged_element(&mut self, id: u64, kind: Kind, tags: usize) -> Result<(), String> {
        let physical = if tags > 0 { self.scanner.tag()? } else { 0 };
        (1..tags).try_for_each(|_| self.scanner.tag().map(drop))?;
        self.read_element(id, kind, (physical != 0).then_some(physical).as_slice())
    }
}
