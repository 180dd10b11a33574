//! Planes of a field as bytes that do not depend on the device, the schedule or the slab: for checkpoints.

use std::ops::Range;

use fieldsmith_compiler::{Layout, PAGE, Run};
use fieldsmith_kernel::{Axis, Field};

use super::Loaded;
use super::memory::ENTRY_BYTES;
use crate::error::{DeviceError, Result};

/// Where a field keeps some whole pages' worth of its layout's elements.
struct Window {
    first_element: usize,
    /// For a confined field, their entries in its directory.
    entries: Option<Vec<[u32; 2]>>,
    cell_bytes: usize,
    /// In the field's buffer.
    bytes: Range<usize>,
}

impl Window {
    /// Visits each stretch of a run that the field stores, by its place in the window's bytes.
    fn visit(&self, layout: &Layout, run: &Run, mut visit: impl FnMut(Range<usize>)) {
        let start = layout.element([run.x.start, run.y, run.z]);
        let (end, mut element) = (start + run.x.len(), start);
        let mut stretch = |place: usize, cells: usize| {
            let first = place * self.cell_bytes - self.bytes.start;
            visit(first..first + cells * self.cell_bytes);
        };
        let Some(entries) = &self.entries else { return stretch(start, run.x.len()) };
        while element < end {
            let ([page, members], lane) = (entries[(element - self.first_element) / PAGE], element % PAGE);
            let (rest, most) = (members >> lane, (PAGE - lane).min(end - element));
            let cells = (rest.trailing_ones() as usize).min(most);
            if cells > 0 {
                stretch(page as usize * PAGE + lane, cells);
            }
            element += cells + (rest.trailing_zeros() as usize).min(most);
        }
    }
}

impl Loaded {
    fn window(&self, field: Field, elements: Range<usize>) -> Result<Window> {
        let (cell_bytes, pages) =
            (self.program[field].element.bytes(), elements.start / PAGE..elements.end.div_ceil(PAGE));
        let (mut stored, mut entries) = (pages.clone(), None);
        if let Some(region) = self.program[field].region {
            let (directory, all) =
                (&self.memory.directories[region.index()], entries.insert(vec![[0_u32; 2]; pages.len()]));
            self.device.read(directory, pages.start * ENTRY_BYTES, bytemuck::cast_slice_mut(all))?;
            // Pages are numbered in the order of memory.
            let used = all.iter().map(|&[page, _]| page as usize).filter(|&page| page != 0);
            stored = used.clone().next().map_or(0..0, |first| first..first + used.count());
        }
        let bytes = stored.start * PAGE * cell_bytes..stored.end * PAGE * cell_bytes;
        Ok(Window { first_element: pages.start * PAGE, entries, cell_bytes, bytes })
    }

    fn fetch(&self, field: Field, planes: Range<i32>) -> Result<(Window, Vec<u8>)> {
        let window = self.window(field, self.layouts[self.program[field].space].planes(planes))?;
        let mut bytes = vec![0; window.bytes.len()];
        self.device.read(self.memory.field(field), window.bytes.start, &mut bytes)?;
        Ok((window, bytes))
    }

    /// Where some planes of a slab lie in a field's buffers, with their halos and nothing of other planes.
    pub fn bytes_of_planes(&self, field: Field, planes: Range<usize>) -> Result<Range<usize>> {
        let layout = &self.layouts[self.program[field].space];
        Ok(self.window(field, layout.planes(planes.start as i32..planes.end as i32))?.bytes)
    }

    pub fn save_planes(&self, field: Field, planes: Range<usize>) -> Result<Vec<Vec<u8>>> {
        let (layout, planes) =
            (&self.layouts[self.program[field].space], planes.start as i32..planes.end as i32);
        let ([width, height, _], (window, bytes)) =
            (layout.grid.extents(), self.fetch(field, planes.clone())?);
        let plane = |z| {
            let mut cells = Vec::new();
            for y in 0..height as i32 {
                let row = Run { x: 0..width as i32, y, z };
                window.visit(layout, &row, |stretch| cells.extend_from_slice(&bytes[stretch]));
            }
            cells
        };
        Ok(planes.map(plane).collect())
    }

    pub fn restore_planes(&self, field: Field, first: usize, planes: &[Vec<u8>]) -> Result<()> {
        self.read_ahead.forget();
        let layout = &self.layouts[self.program[field].space];
        let (span, depth) = (layout.span(Axis::Z), layout.grid.extents()[2] as i32);
        let turns = (depth - 1 - span.start) / depth;
        for image in (-turns..=turns).map(|turn| first as i32 + turn * depth) {
            let held = image.max(span.start)..(image + planes.len() as i32).min(span.end);
            if held.is_empty() {
                continue;
            }
            let (window, mut bytes) = self.fetch(field, held.clone())?;
            for z in held {
                unpack(layout, &window, z, &planes[(z - image) as usize], &mut bytes).ok_or_else(|| {
                    DeviceError::Invalid(format!(
                        "a saved plane does not fit field `{}`",
                        self.program[field].name
                    ))
                })?;
            }
            self.device.write(self.memory.field(field), window.bytes.start, &bytes)?;
        }
        Ok(())
    }
}

/// Puts the saved cells of a plane, and their periodic images within it, into a window's bytes.
fn unpack(layout: &Layout, window: &Window, z: i32, saved: &[u8], bytes: &mut [u8]) -> Option<()> {
    let ([width, height, _], mut used) = (layout.grid.extents().map(|extent| extent as i32), 0);
    for y in 0..height {
        window.visit(layout, &Run { x: 0..width, y, z }, |stretch| {
            if let Some(cells) = saved.get(used..used + stretch.len()) {
                bytes[stretch.clone()].copy_from_slice(cells);
            }
            used += stretch.len();
        });
    }
    let across = layout.span(Axis::X);
    for y in layout.span(Axis::Y) {
        let inside = if (0..height).contains(&y) { 0..width } else { 0..0 };
        for x in (across.start..inside.start).chain(inside.end..across.end) {
            let place = |x: i32, y: i32| {
                let mut found = None;
                window.visit(layout, &Run { x: x..x + 1, y, z }, |stretch| found = Some(stretch));
                found
            };
            if let Some((from, to)) = place(x.rem_euclid(width), y.rem_euclid(height)).zip(place(x, y)) {
                bytes.copy_within(from, to.start);
            }
        }
    }
    (used == saved.len()).then_some(())
}
