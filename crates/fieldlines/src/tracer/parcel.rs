//! Lines between two launches, apart from any device: what passes between ranks, and what a checkpoint holds.
//!
//! A parcel is a list of doubles. After the plan's limit on records, each line has its number, its progress, its reals
//! and whole numbers as the `layout` orders them, the length of its log, and the log.

use fieldsmith_study::Error;

use super::Bundle;
use super::layout::{WHOLE_WAY, WHOLES, Whole};

/// Rows that are nearer than this cross to the host together, with those between them.
const WIDEST_GAP: usize = 256;

/// What the host makes of one line's records. It travels with the line.
pub trait Log: Sized {
    /// How many words [`pack`](Self::pack) adds.
    fn words(&self) -> usize;

    fn pack(&self, words: &mut Vec<f64>);

    /// Overwrites a log of the same line. `None` if the words are of another kind.
    fn unpack(&mut self, words: &[f64]) -> Option<()>;
}

struct Packed<'a> {
    line: usize,
    progress: f64,
    reals: &'a [f64],
    wholes: &'a [f64],
}

impl Bundle<'_> {
    /// The words of a line, without its log.
    pub fn words_in_a_line(&self) -> usize {
        2 + self.layout.reals.columns() + WHOLES + 1
    }

    pub fn pack(&self, mut lines: Vec<usize>, logs: &[impl Log]) -> Result<Vec<f64>, Error> {
        lines.sort_unstable();
        let length: usize = lines.iter().map(|&line| self.words_in_a_line() + logs[line].words()).sum();
        let (mut parcel, columns) = (Vec::with_capacity(1 + length), self.layout.reals.columns());
        parcel.push(self.most_records as f64);
        for run in lines.chunk_by(|one, next| next - one < WIDEST_GAP) {
            let rows = run[0]..run[run.len() - 1] + 1;
            let reals = self.layout.reals.read_rows::<f64>(rows.clone())?;
            let wholes = self.layout.wholes.read_rows::<i32>(rows)?;
            for &line in run {
                parcel.extend([line as f64, self.progress[line] as f64]);
                parcel.extend(&reals[(line - run[0]) * columns..][..columns]);
                parcel.extend(
                    wholes[(line - run[0]) * WHOLES..][..WHOLES].iter().map(|&whole| f64::from(whole)),
                );
                parcel.push(logs[line].words() as f64);
                logs[line].pack(&mut parcel);
            }
        }
        Ok(parcel)
    }

    /// Overwrites lines that are not waiting here, and lists those of them that have not ended. `None` if the parcel is
    /// of another plan.
    pub fn unpack(&mut self, parcel: &[f64], logs: &mut [impl Log]) -> Result<Option<Vec<usize>>, Error> {
        let Some(lines) = self.split(parcel, logs) else { return Ok(None) };
        let (columns, mut going) = (self.layout.reals.columns(), Vec::new());
        for run in lines.chunk_by(|one, next| next.line - one.line < WIDEST_GAP) {
            let rows = run[0].line..run[run.len() - 1].line + 1;
            let mut reals = self.layout.reals.read_rows::<f64>(rows.clone())?;
            let mut wholes = self.layout.wholes.read_rows::<i32>(rows.clone())?;
            for packed in run {
                let (line, row) = (packed.line, packed.line - rows.start);
                reals[row * columns..][..columns].copy_from_slice(packed.reals);
                let own = &mut wholes[row * WHOLES..][..WHOLES];
                own.iter_mut().zip(packed.wholes).for_each(|(whole, &word)| *whole = word as i32);
                self.counts[line] = own[Whole::Records as usize] as usize;
                self.progress[line] = packed.progress.min(WHOLE_WAY) as u64;
                going.extend((own[Whole::End as usize] == 0).then_some(line));
            }
            self.layout.reals.write_rows(rows.start, &reals)?;
            self.layout.wholes.write_rows(rows.start, &wholes)?;
        }
        Ok(Some(going))
    }

    fn split<'p>(&self, parcel: &'p [f64], logs: &mut [impl Log]) -> Option<Vec<Packed<'p>>> {
        let (_, mut rest) =
            parcel.split_first().filter(|(records, _)| **records == self.most_records as f64)?;
        let mut lines: Vec<Packed> = Vec::new();
        while !rest.is_empty() {
            let (head, tail) = rest.split_at_checked(self.words_in_a_line())?;
            let &[line, progress, ref state @ .., length] = head else { return None };
            let (line, log) = (line as usize, tail.get(..length as usize)?);
            if lines.last().is_some_and(|last| last.line >= line) {
                return None;
            }
            logs.get_mut(line)?.unpack(log)?;
            let (reals, wholes) = state.split_at(state.len() - WHOLES);
            lines.push(Packed { line, progress, reals, wholes });
            rest = &tail[log.len()..];
        }
        Some(lines)
    }
}
