//! Shots under way, in a checkpoint.
//!
//! Each has a section of samples, and one with every plane of every field that a step changes: its length in eight
//! bytes, and then its cells. Neither depends on batches or ranks. They pass through rank 0 a block at a time.

use std::ops::Range;

use fieldsmith_study::{Checkpoint, CheckpointWriter, Error, SectionReader};

use super::round::{Round, share_of};
use crate::simulation::Simulation;

/// The cells that travel in one message, unless a plane has more.
const BLOCK_CELLS: usize = 1 << 20;
/// So many bytes are read from the disk at once.
const READ_BYTES: usize = 1 << 20;
const LENGTH_BYTES: usize = size_of::<u64>();

fn sections(shot: usize) -> [String; 2] {
    ["samples", "fields"].map(|part| format!("{part} of shot {shot}"))
}

/// Where one shot is held.
struct Holders {
    /// The rank with its samples, and its copy in that rank's batch.
    recorder: usize,
    copy: usize,
    /// The rank and the planes of each block, in order.
    blocks: Vec<(usize, Range<usize>)>,
}

impl Round<'_> {
    fn holders(&self, simulation: &Simulation, place: usize) -> Holders {
        let [width, height, depth] = simulation.model.mesh.grid.extents();
        let each = share_of(self.shots.len(), 0, self.ranks.count()).len();
        let (recorder, copy) = (place / each, place % each);
        let parts = match &simulation.slabs {
            Some(slabs) => {
                (0..self.ranks.count()).map(|rank| (rank, slabs.decomposition.planes(rank))).collect()
            }
            None => vec![(recorder, 0..depth)],
        };
        let most = (BLOCK_CELLS / (width * height)).max(1);
        let blocks = parts.into_iter().flat_map(|(rank, planes)| {
            planes.clone().step_by(most).map(move |first| (rank, first..planes.end.min(first + most)))
        });
        Holders { recorder, copy, blocks: blocks.collect() }
    }

    /// Collective. Only rank 0 has a writer.
    pub fn save(&mut self, mut out: Option<&mut CheckpointWriter>) -> Result<(), Error> {
        self.simulation.iter_mut().for_each(|simulation| _ = simulation.catch_up());
        let Some(simulation @ Simulation { model, machine, recorder: samples, .. }) = &self.simulation else {
            return Ok(());
        };
        for (place, &shot) in self.shots.iter().enumerate() {
            let (Holders { recorder, copy, blocks }, names) =
                (self.holders(simulation, place), sections(shot));
            let own = || Ok::<_, Error>(samples.save(simulation.sensors_of(copy)));
            if let Some((samples, out)) = self.ranks.relay([recorder, 0], own)?.zip(out.as_mut()) {
                out.numbers(&names[0], &samples)?;
                out.begin(&names[1]);
            }
            for field in machine.changed_fields(simulation.step_chain()) {
                for (rank, planes) in &blocks {
                    let block = self.ranks.relay([*rank, 0], || {
                        let first = model.batch.cell(copy, [0, 0, planes.start])[2];
                        machine.save_planes(field, first..first + planes.len()).map(|planes| encode(&planes))
                    })?;
                    block.zip(out.as_mut()).map_or(Ok(()), |(block, out)| out.append(&block))?;
                }
            }
        }
        Ok(())
    }

    /// Collective: brings shots that have just been loaded to the round's step. Only rank 0 has the checkpoint.
    pub fn restore(&mut self, checkpoint: Option<&Checkpoint>) -> Result<(), Error> {
        let Some(mut simulation) = self.simulation.take() else { return Ok(()) };
        for (place, &shot) in self.shots.iter().enumerate() {
            let (Holders { recorder, copy, blocks }, names) =
                (self.holders(&simulation, place), sections(shot));
            let sensors = simulation.sensors_of(copy);
            let samples = self.ranks.relay([0, recorder], || {
                let Some(checkpoint) = checkpoint else { return Ok(Vec::new()) };
                let samples: Vec<f64> = checkpoint.numbers(&names[0])?;
                let fits = samples.len() == sensors.len() * (self.step + 1);
                if fits { Ok(samples) } else { Err(checkpoint.misfit(&names[0], "has another length")) }
            })?;
            if let Some(samples) = samples {
                simulation.recorder.restore(sensors, &samples, self.step);
            }

            let section = checkpoint.map(|checkpoint| checkpoint.section(&names[1])).transpose()?;
            let mut reader = section.map(|section| PlaneReader { section, unread: Vec::new() });
            for field in simulation.machine.changed_fields(simulation.step_chain()) {
                for (rank, planes) in &blocks {
                    let read = || reader.as_mut().map_or(Ok(Vec::new()), |reader| reader.take(planes.len()));
                    if let Some(block) = self.ranks.relay([0, *rank], read)? {
                        let first = simulation.model.batch.cell(copy, [0, 0, planes.start])[2];
                        simulation.machine.restore_planes(field, first, &decode(&block))?;
                    }
                }
            }
            if let Some((checkpoint, reader)) = checkpoint.zip(reader) {
                reader.section.finish()?;
                reader
                    .unread
                    .is_empty()
                    .then_some(())
                    .ok_or_else(|| checkpoint.misfit(&names[1], "is too long"))?;
            }
        }
        self.simulation.insert(simulation).resume(self.step)
    }
}

/// Copies a shot that has not been taken up again from one checkpoint to the next.
pub fn carry_over(shot: usize, checkpoint: &Checkpoint, out: &mut CheckpointWriter) -> Result<(), Error> {
    for name in sections(shot) {
        let mut section = checkpoint.section(&name)?;
        out.begin(&name);
        while section.remaining::<u8>() > 0 {
            out.append(&section.take::<u8>(section.remaining::<u8>().min(READ_BYTES))?)?;
        }
    }
    Ok(())
}

fn encode(planes: &[Vec<u8>]) -> Vec<u8> {
    let mut block = Vec::with_capacity(planes.iter().map(|plane| LENGTH_BYTES + plane.len()).sum());
    for plane in planes {
        block.extend((plane.len() as u64).to_le_bytes());
        block.extend(plane);
    }
    block
}

fn decode(mut block: &[u8]) -> Vec<Vec<u8>> {
    let next = || {
        let (length, rest) = block.split_first_chunk()?;
        let plane;
        (plane, block) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        Some(plane.to_vec())
    };
    std::iter::from_fn(next).collect()
}

/// Cuts a section of planes into blocks.
struct PlaneReader<'a> {
    section: SectionReader<'a>,
    unread: Vec<u8>,
}

impl PlaneReader<'_> {
    fn take(&mut self, planes: usize) -> Result<Vec<u8>, Error> {
        let mut end = 0;
        for _ in 0..planes {
            self.read_up_to(end + LENGTH_BYTES)?;
            let length = u64::from_le_bytes(std::array::from_fn(|byte| self.unread[end + byte]));
            end = (end + LENGTH_BYTES).saturating_add(length as usize);
            self.read_up_to(end)?;
        }
        let rest = self.unread.split_off(end);
        Ok(std::mem::replace(&mut self.unread, rest))
    }

    fn read_up_to(&mut self, end: usize) -> Result<(), Error> {
        if let Some(missing @ 1..) = end.checked_sub(self.unread.len()) {
            let count = missing.max(self.section.remaining::<u8>().min(READ_BYTES));
            self.unread.extend(self.section.take::<u8>(count)?);
        }
        Ok(())
    }
}
