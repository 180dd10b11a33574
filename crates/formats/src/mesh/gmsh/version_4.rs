//! The sections of format 4.1, where nodes and elements come in blocks, one for each entity of the geometry.

use super::Reader;
use super::kinds::Kind;
use crate::mesh::draft::ensure_within_limit;

/// Each element is copied into every group of its entity.
const MOST_GROUPS_OF_AN_ENTITY: usize = 1000;

impl Reader<'_> {
    pub(super) fn read_entities(&mut self, is_partitioned: bool) -> Result<(), String> {
        self.scanner.begin_record();
        if is_partitioned {
            let _partitions = self.scanner.id()?;
            self.scanner.begin_record();
            for _ in 0..2 * self.scanner.count("ghost entities", 2)? {
                self.scanner.begin_record();
                self.scanner.tag()?;
            }
            self.scanner.begin_record();
        }
        let counts = [(); 4].map(|()| self.scanner.count("entities", 5));
        for (dimension, count) in (0..).zip(counts) {
            for _ in 0..count? {
                self.read_entity(dimension, is_partitioned)?;
            }
        }
        Ok(())
    }

    fn read_entity(&mut self, dimension: u64, is_partitioned: bool) -> Result<(), String> {
        self.scanner.begin_record();
        let (tag, mut parent_dimension) = (self.scanner.tag()?, dimension);
        if is_partitioned {
            parent_dimension = self.scanner.tag()?;
            let _parent = self.scanner.tag()?;
            let _partitions = self.read_tags()?;
        }
        self.scanner.skip_reals(if dimension == 0 { 3 } else { 6 })?;
        let mut physical = self.read_tags()?;
        if physical.len() > MOST_GROUPS_OF_AN_ENTITY {
            return Err(format!("an entity is past the limit of {MOST_GROUPS_OF_AN_ENTITY} groups"));
        }
        if dimension > 0 {
            let _boundary = self.read_tags()?;
        }
        // A seam between partitions carries the tags of what it cuts, which mean other groups in its dimension.
        if parent_dimension != dimension {
            physical.clear();
        }
        self.entities.insert((dimension, tag), physical);
        self.scanner.end_record()
    }

    fn read_tags(&mut self) -> Result<Vec<u64>, String> {
        (0..self.scanner.count("tags", 1)?).map(|_| self.scanner.tag()).collect()
    }

    /// Reads blocks of `things` with `read_block`, which returns how many it found.
    fn read_blocks(
        &mut self,
        things: &str,
        numbers: usize,
        read_block: impl Fn(&mut Self) -> Result<usize, String>,
    ) -> Result<(), String> {
        self.scanner.begin_record();
        let (blocks, promised) = (self.scanner.count("blocks", 4)?, self.scanner.count(things, numbers)?);
        ensure_within_limit(promised)?;
        let _range_of_ids = (self.scanner.id()?, self.scanner.id()?);
        self.scanner.end_record()?;
        let mut found = 0;
        for _ in 0..blocks {
            self.scanner.begin_record();
            found += read_block(self)?;
        }
        if found != promised {
            return Err(format!("the header promised {promised} {things}, and its blocks hold {found}"));
        }
        Ok(())
    }

    pub(super) fn read_node_blocks(&mut self) -> Result<(), String> {
        self.read_blocks("nodes", 4, |reader| {
            let scanner = &mut reader.scanner;
            let (dimension, _entity, is_parametric) = (scanner.tag()?, scanner.tag()?, scanner.tag()? != 0);
            let count = scanner.count("nodes", 4)?;
            let read_id = |_| {
                scanner.begin_record();
                scanner.id()
            };
            let ids: Vec<u64> = (0..count).map(read_id).collect::<Result<_, _>>()?;
            scanner.end_record()?;
            for id in ids {
                reader.scanner.begin_record();
                reader.read_node(id)?;
                reader.scanner.skip_reals(if is_parametric { dimension } else { 0 })?;
                reader.scanner.end_record()?;
            }
            Ok(count)
        })
    }

    pub(super) fn read_element_blocks(&mut self) -> Result<(), String> {
        self.read_blocks("elements", 2, |reader| {
            let entity = (reader.scanner.tag()?, reader.scanner.tag()?);
            let kind = Kind::numbered(reader.scanner.tag()?)?;
            let count = reader.scanner.count("elements", 1 + kind.nodes())?;
            reader.scanner.end_record()?;
            let physical = reader.entities.get(&entity).cloned().unwrap_or_default();
            for _ in 0..count {
                reader.scanner.begin_record();
                let id = reader.scanner.id()?;
                reader.read_element(id, kind, &physical)?;
            }
            Ok(count)
        })
    }
}
