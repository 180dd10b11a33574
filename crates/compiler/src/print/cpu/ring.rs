//! The planes in which a CPU keeps its windows. They are handed out like registers: a plane is given back
//! after its last reader, and the next stage takes the one given back last, which is still in cache.

use std::collections::BTreeMap;

use crate::layout::PAGE;
use crate::print::writer::{Writer, emit};
use crate::print::{Sweep, signed};

/// When a stage's window moves on.
struct Life {
    writer: usize,
    /// The last group that reads its oldest plane.
    last_reader: usize,
    /// Whether that group reads it only at the cell itself, and so may overwrite it as it goes.
    is_overwritable: bool,
}

pub(super) struct Ring<'a> {
    sweep: Sweep<'a>,
    lives: BTreeMap<usize, Life>,
    /// Cells from one row of a plane to the next.
    pub pitch: usize,
    /// Cells before the tile's first, along x and y.
    margin: [usize; 2],
    cell_bytes: usize,
    /// Planes taken since the march's step began, and the most that ever were.
    taken: isize,
    most_taken: isize,
}

impl<'a> Ring<'a> {
    pub fn new(sweep: Sweep<'a>, groups: &[Vec<usize>]) -> Self {
        let Sweep { pass, windows, shape, .. } = sweep;
        let members = || {
            groups
                .iter()
                .enumerate()
                .flat_map(|(group, stages)| stages.iter().map(move |&stage| (stage, group)))
        };
        let writers: BTreeMap<usize, usize> = members().collect();
        let (mut lives, mut farthest) = (BTreeMap::new(), [0; 2]);
        for (reader, group) in members() {
            for (stage, [dx, dy, dz]) in pass.reads(reader) {
                let Some(&writer) = writers.get(&stage) else { continue };
                farthest = [
                    farthest[0].max(dx.unsigned_abs() as usize),
                    farthest[1].max(dy.unsigned_abs() as usize),
                ];
                let delay = windows[reader].lag - dz;
                if group == writer && delay == windows[stage].lag {
                    continue;
                }
                let life =
                    lives.entry(stage).or_insert(Life { writer, last_reader: writer, is_overwritable: true });
                if delay == windows[stage].oldest {
                    life.is_overwritable =
                        (dx, dy) == (0, 0) && (life.is_overwritable || life.last_reader != group);
                    life.last_reader = group;
                }
            }
        }
        let sizes = || lives.keys().map(|&stage| pass.stages[stage].element.bytes());
        let cell_bytes = sizes().max().unwrap_or(0);
        if sizes().any(|bytes| bytes != cell_bytes) {
            lives.values_mut().for_each(|life| life.is_overwritable = false);
        }
        let halo = windows.halo_of(&windows.computed).widest();
        let margin =
            [(halo[0].next_multiple_of(PAGE) + farthest[0]).next_multiple_of(PAGE), halo[1] + farthest[1]];
        Self {
            sweep,
            lives,
            pitch: shape.owned[0] + 2 * margin[0],
            margin,
            cell_bytes,
            taken: 0,
            most_taken: 0,
        }
    }

    /// Whether a stage is needed after the loop that computes it.
    pub fn keeps(&self, stage: usize) -> bool {
        self.lives.contains_key(&stage)
    }

    /// The variable that points to the tile's first cell in one plane of a window.
    pub fn plane(&self, stage: usize, delay: i32) -> String {
        format!("{}_d{}", self.sweep.name(stage), signed(delay))
    }

    pub fn begin_group(&mut self, group: usize, out: &mut Writer) {
        self.give_back(group, true, out);
        for (&stage, _) in self.lives.iter().filter(|(_, life)| life.writer == group) {
            emit!(out, "char* const {} = *--spare;", self.plane(stage, self.sweep.windows[stage].lag));
            self.taken += 1;
        }
        self.most_taken = self.most_taken.max(self.taken);
    }

    pub fn end_group(&mut self, group: usize, out: &mut Writer) {
        self.give_back(group, false, out);
    }

    fn give_back(&mut self, group: usize, is_overwritable: bool, out: &mut Writer) {
        for (&stage, life) in &self.lives {
            if (life.last_reader, life.is_overwritable) == (group, is_overwritable) {
                emit!(out, "*spare++ = {};", self.plane(stage, self.sweep.windows[stage].oldest));
                self.taken -= 1;
            }
        }
    }

    /// Prints the planes that the march starts with. Returns their size, and the shifts that end each of its steps.
    pub fn finish(self, out: &mut Writer) -> (usize, Writer) {
        let (mut carried, mut shifts, mut count) =
            (Writer::default(), Writer::default(), self.most_taken as usize);
        for &stage in self.lives.keys() {
            for delay in self.sweep.windows[stage].delays().skip(1).collect::<Vec<_>>().into_iter().rev() {
                emit!(carried, "char* {} = *--spare;", self.plane(stage, delay));
                emit!(shifts, "{} = {};", self.plane(stage, delay), self.plane(stage, delay - 1));
                count += 1;
            }
        }
        if count == 0 {
            return (0, shifts);
        }
        // An odd number of cache lines spreads the planes over the sets of the cache.
        let rows = self.sweep.shape.owned[1] + 2 * self.margin[1];
        let bytes = 64 * (self.pitch * rows * self.cell_bytes).div_ceil(64).next_multiple_of(2) + 64;
        let first_cell = (self.margin[1] * self.pitch + self.margin[0]) * self.cell_bytes;
        emit!(out, "char *planes[{count}], **spare = planes;");
        emit!(
            out,
            "for (long long i = 0; i < {count}; i++) *spare++ = (char*)scratch + i * {bytes} + {first_cell};"
        );
        out.append(carried);
        (count * bytes, shifts)
    }
}
