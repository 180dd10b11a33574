//! Cuts the grid into columns that run along z, and finds what each stretch of a column touches.

use std::collections::BTreeMap;
use std::ops::Range;

use fieldsmith_kernel::Axis;

use crate::census::Census;
use crate::layout::{Layout, PAGE, Run};
use crate::specialise::{Class, Feature};
use crate::tiles::{Tile, volume};
use crate::windows::{Halo, Windows};

/// One bit for each of the first features of a pass; any beyond are taken to be everywhere.
type Marks = u64;

/// How stretches are grouped into classes.
pub(crate) struct Grouping<'a> {
    /// Each class is a kernel to compile and launch.
    pub most_classes: usize,
    /// Whether every tile is taken to meet the edges, so that they cut no column into stretches.
    pub ignores_edges: bool,
    /// The least that a further class must save.
    pub launch_cost: f64,
    /// The relative time that a cell of a class takes.
    pub cost: &'a dyn Fn(&Class) -> f64,
}

pub(crate) struct Columns<'a> {
    layout: &'a Layout,
    /// How far beyond a tile anything is read, and anything computed.
    reach: Halo,
    computed: Halo,
    features: Vec<Feature>,
    x: Vec<Range<i32>>,
    y: Vec<Range<i32>>,
    /// What each column meets in each plane of the layout's span, as `[y, x, z]`.
    marks: Vec<Marks>,
}

impl<'a> Columns<'a> {
    pub fn new(
        layout: &'a Layout,
        census: &Census,
        windows: &Windows,
        features: &Class,
        [x, y]: [Vec<Range<i32>>; 2],
    ) -> Self {
        let marks = vec![0; x.len() * y.len() * layout.span(Axis::Z).len()];
        let (reach, computed) = (windows.reach(), windows.halo_of(&windows.computed));
        let mut columns =
            Self { layout, reach, computed, features: features.iter().copied().collect(), x, y, marks };
        for (bit, &feature) in features.iter().enumerate().take(Marks::BITS as usize) {
            match feature {
                Feature::Edge(_) => {}
                Feature::Region(region) => {
                    for run in census.region(region) {
                        columns.touched(run).for_each(|place| columns.marks[place] |= 1 << bit);
                    }
                }
                Feature::Varying(field) => match census.index(field) {
                    Some(runs) => columns.mark_varying(runs, 1 << bit),
                    None => columns.marks.iter_mut().for_each(|marks| *marks |= 1 << bit),
                },
            }
        }
        columns
    }

    /// The stretches of every class in some planes, the costliest class first. Stretches begin a multiple of `band` from
    /// the first plane.
    pub fn classes(
        &self,
        planes: Range<i32>,
        band: usize,
        grouping: &Grouping<'_>,
    ) -> Vec<(Class, Vec<Tile>)> {
        let bands: Vec<_> =
            planes.clone().step_by(band).map(|z| z..(z + band as i32).min(planes.end)).collect();
        let pieces = || {
            let columns = self.y.iter().flat_map(|y| self.x.iter().map(move |x| (x, y))).enumerate();
            columns.flat_map(|(column, (x, y))| {
                bands.iter().map(move |z| {
                    let tile = [x.clone(), y.clone(), z.clone()];
                    (self.marks_of(column, &tile, grouping.ignores_edges), tile)
                })
            })
        };
        let mut cells: BTreeMap<Marks, f64> = BTreeMap::new();
        pieces().for_each(|(marks, tile)| *cells.entry(marks).or_default() += volume(&tile) as f64);
        let merged = self.merge(&cells, grouping);
        let mut stretches: BTreeMap<Marks, Vec<Tile>> = BTreeMap::new();
        for (marks, tile) in pieces() {
            let class = stretches.entry(merged[&marks]).or_default();
            match class.last_mut() {
                Some(last) if last[..2] == tile[..2] && last[2].end == tile[2].start => {
                    last[2].end = tile[2].end
                }
                _ => class.push(tile),
            }
        }
        let mut classes: Vec<_> =
            stretches.into_iter().map(|(marks, tiles)| (self.class(marks), tiles)).collect();
        classes.sort_by_cached_key(|(class, _)| std::cmp::Reverse((grouping.cost)(class).to_bits()));
        classes
    }

    /// The places in `marks` of the columns whose tiles would read a run.
    fn touched(&self, run: &Run) -> impl Iterator<Item = usize> + use<> {
        let reach = self.reach;
        let near = |columns: &[Range<i32>], axis: usize, cells: Range<i32>| {
            columns.partition_point(|column| column.end + reach.high[axis] <= cells.start)
                ..columns.partition_point(|column| column.start - reach.low[axis] < cells.end)
        };
        let (x, y) = (near(&self.x, 0, run.x.clone()), near(&self.y, 1, run.y..run.y + 1));
        let (span, across) = (self.layout.span(Axis::Z), self.x.len());
        let (planes, plane) = (span.len(), (run.z - span.start) as usize);
        y.flat_map(move |y| x.clone().map(move |x| (y * across + x) * planes + plane))
    }

    fn mark_varying(&mut self, runs: &[(Run, Option<i32>)], mark: Marks) {
        let mut values = vec![None; self.marks.len()];
        for (run, value) in runs {
            for place in self.touched(run) {
                if value.is_none_or(|value| *values[place].get_or_insert(value) != value) {
                    self.marks[place] |= mark;
                }
            }
        }
        let planes = self.layout.span(Axis::Z).len();
        for place in
            (1..values.len()).filter(|place| place % planes != 0 && values[*place] != values[place - 1])
        {
            self.marks[place - 1] |= mark;
            self.marks[place] |= mark;
        }
    }

    fn marks_of(&self, column: usize, tile: &Tile, ignores_edges: bool) -> Marks {
        let (reach, span) = (self.reach, self.layout.span(Axis::Z));
        let planes =
            (tile[2].start - reach.low[2]).max(span.start)..(tile[2].end + reach.high[2]).min(span.end);
        let met = planes.fold(0, |met, z| met | self.marks[column * span.len() + (z - span.start) as usize]);
        let computed = self.computed;
        let edges = self.features.iter().enumerate().filter(|&(_, &feature)| {
            let Feature::Edge(axis) = feature else { return false };
            let (along, extent) = (axis.index(), self.layout.grid.extents()[axis.index()] as i32);
            let ends_within_vector = axis == Axis::X && tile[0].end == extent && extent % PAGE as i32 != 0;
            ignores_edges
                || tile[along].start < computed.low[along]
                || tile[along].end + computed.high[along] > extent
                || ends_within_vector
        });
        edges.fold(met, |met, (bit, _)| met | 1 << bit)
    }

    fn class(&self, marks: Marks) -> Class {
        let present = |bit: usize| bit >= Marks::BITS as usize || marks >> bit & 1 == 1;
        self.features
            .iter()
            .enumerate()
            .filter(|&(bit, _)| present(bit))
            .map(|(_, &feature)| feature)
            .collect()
    }

    /// Joins the two classes whose union wastes least, until there are few enough and each is worth a kernel.
    fn merge(&self, cells: &BTreeMap<Marks, f64>, grouping: &Grouping<'_>) -> BTreeMap<Marks, Marks> {
        const NEGLIGIBLE: f64 = 0.005;
        let mut costs = BTreeMap::new();
        let mut cost = |marks| *costs.entry(marks).or_insert_with(|| (grouping.cost)(&self.class(marks)));
        let total: f64 = cells.iter().map(|(&marks, cells)| cost(marks) * cells).sum();
        let mut merged: BTreeMap<Marks, Marks> = cells.keys().map(|&marks| (marks, marks)).collect();
        let mut classes = cells.clone();
        loop {
            let pairs = classes.iter().flat_map(|a| classes.range(a.0 + 1..).map(move |b| (a, b)));
            let wastes = pairs.map(|((&a, a_cells), (&b, b_cells))| {
                (a_cells * (cost(a | b) - cost(a)) + b_cells * (cost(a | b) - cost(b)), a, b)
            });
            match wastes.min_by(|one, other| one.0.total_cmp(&other.0)) {
                Some((waste, a, b))
                    if classes.len() > grouping.most_classes
                        || waste < NEGLIGIBLE * total + grouping.launch_cost =>
                {
                    let joined: f64 = [a, b].iter().filter_map(|marks| classes.remove(marks)).sum();
                    *classes.entry(a | b).or_default() += joined;
                    merged
                        .values_mut()
                        .filter(|class| [a, b].contains(class))
                        .for_each(|class| *class = a | b);
                }
                _ => return merged,
            }
        }
    }
}
