//! What the host knows of where regions lie and where index fields are constant. Tiles are classified by it.

use std::collections::BTreeMap;

use fieldsmith_kernel::{Field, Program, Region, RegionShape};

use crate::layout::{Layout, Layouts, PAGE, Run};

/// Shorter runs of one value would not fill a tile, and keeping them would cost more than the field itself.
const SHORTEST_CONSTANT_RUN: usize = 32;

/// A run of an index field, and its value if it has only one.
pub type IndexRun = (Run, Option<i32>);

/// The runs of all regions and of the index fields whose contents are known, periodic images included.
#[derive(Clone, Debug)]
pub struct Census {
    regions: Vec<Vec<Run>>,
    indices: BTreeMap<Field, Vec<IndexRun>>,
}

/// Where a region's cells are stored. Page 0 belongs to no cell and stays zero.
#[derive(Clone, Debug)]
pub struct Directory {
    /// For every [`PAGE`] elements of the layout: their page, and a bit for each that is in the region.
    pub entries: Vec<[u32; 2]>,
    /// The number of pages.
    pub pages: usize,
}

impl Directory {
    /// Where a confined field keeps an element of the layout, if it does.
    pub fn place(&self, element: usize) -> Option<usize> {
        let [page, members] = self.entries[element / PAGE];
        (members >> (element % PAGE) & 1 == 1).then_some(page as usize * PAGE + element % PAGE)
    }
}

impl Census {
    /// The regions of a program. Until an index field is surveyed it is taken to vary everywhere.
    pub fn new(program: &Program, layouts: &Layouts) -> Self {
        let with_images = |region: Region| {
            let layout = &layouts[program[region].space];
            runs_of(&program[region].shape).iter().flat_map(|run| layout.images(run)).collect()
        };
        Self { regions: program.regions().map(with_images).collect(), indices: BTreeMap::new() }
    }

    /// The runs of one row of an index field.
    pub fn survey_row<T: Copy + PartialEq>(
        layout: &Layout,
        [y, z]: [usize; 2],
        row: &[T],
        value_of: impl Fn(T) -> i32,
    ) -> Vec<IndexRun> {
        let (mut runs, mut start) = (Vec::<IndexRun>::new(), 0);
        for equal in row.chunk_by(|a, b| a == b) {
            let value = (equal.len() >= SHORTEST_CONSTANT_RUN).then(|| value_of(equal[0]));
            let end = start + equal.len() as i32;
            match runs.last_mut() {
                Some((previous, None)) if value.is_none() => previous.x.end = end,
                _ => runs.push((Run { x: start..end, y: y as i32, z: z as i32 }, value)),
            }
            start = end;
        }
        runs.iter().flat_map(|(run, value)| layout.images(run).map(|image| (image, *value))).collect()
    }

    /// Records the runs of every row of an index field.
    pub fn set_index(&mut self, field: Field, runs: Vec<IndexRun>) {
        self.indices.insert(field, runs);
    }

    /// Numbers the pages that a region touches, in the order of memory.
    pub fn directory(&self, layout: &Layout, region: Region) -> Directory {
        let mut entries = vec![[0, 0]; layout.elements / PAGE];
        for run in self.region(region) {
            let start = layout.element([run.x.start, run.y, run.z]);
            for element in start..start + run.x.len() {
                entries[element / PAGE][1] |= 1 << (element % PAGE);
            }
        }
        let mut pages = 1;
        for [page, _] in entries.iter_mut().filter(|[_, members]| *members != 0) {
            *page = pages;
            pages += 1;
        }
        Directory { entries, pages: pages as usize }
    }

    pub(crate) fn region(&self, region: Region) -> &[Run] {
        &self.regions[region.index()]
    }

    pub(crate) fn index(&self, field: Field) -> Option<&[IndexRun]> {
        self.indices.get(&field).map(Vec::as_slice)
    }
}

/// An upper bound on a region's pages, found without listing them.
pub fn most_pages(layout: &Layout, shape: &RegionShape) -> usize {
    let in_grid: usize = match shape {
        RegionShape::Points { cells, .. } => cells.len(),
        RegionShape::Boxes(boxes) => boxes
            .iter()
            .map(|cells| {
                let [x, y, z] = &cells.0;
                (x.end.div_ceil(PAGE) - x.start / PAGE) * y.len() * z.len()
            })
            .sum(),
    };
    let periodic_axes = layout.grid.axes().iter().filter(|&&axis| layout.grid.is_periodic(axis)).count();
    1 + (in_grid << periodic_axes).min(layout.elements / PAGE)
}

fn runs_of(shape: &RegionShape) -> Vec<Run> {
    let run = |x: &std::ops::Range<usize>, y: usize, z: usize| Run {
        x: x.start as i32..x.end as i32,
        y: y as i32,
        z: z as i32,
    };
    match shape {
        RegionShape::Points { cells, .. } => cells.iter().map(|&[x, y, z]| run(&(x..x + 1), y, z)).collect(),
        RegionShape::Boxes(boxes) => boxes
            .iter()
            .flat_map(|cells| {
                let [x, rows, planes] = &cells.0;
                planes.clone().flat_map(move |z| rows.clone().map(move |y| run(x, y, z)))
            })
            .collect(),
    }
}
