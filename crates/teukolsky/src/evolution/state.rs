//! One mode between two steps, apart from any layout: what a checkpoint holds, and what passes between ranks.

use fieldsmith_kernel::{Complex, DoubleDouble, Precision};
use fieldsmith_study::Error;

use super::layout::{BLOCK, PSI_LINES, Place, STATE_COLUMNS};
use super::{Evolution, Signal};
use crate::setup::Batch;

/// Ψ, A Ψ and P, each complex.
const PER_NODE: usize = 6;
/// Ψ at infinity and on the horizon.
const PER_SAMPLE: usize = 4;

pub struct ModeState {
    /// For each l and node.
    fields: Vec<[DoubleDouble; PER_NODE]>,
    pub signals: Vec<Signal>,
}

/// The sizes of a mode's state at some step.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub batch: &'a Batch,
    pub mode: usize,
    pub step: usize,
    pub precision: Precision,
}

fn words(precision: Precision) -> usize {
    if precision == Precision::Dd { 2 } else { 1 }
}

impl Shape<'_> {
    /// Its degrees, nodes and samples.
    fn counts(self) -> [usize; 3] {
        let mode = &self.batch.modes[self.mode];
        let member = &self.batch.members[mode.member];
        [mode.harmonics.count(), member.intervals + 1, self.step / member.clock.steps_per_sample + 1]
    }

    /// The length of [`ModeState::to_words`].
    pub fn words(self) -> usize {
        let [degrees, nodes, samples] = self.counts();
        degrees * (nodes * PER_NODE + samples * PER_SAMPLE) * words(self.precision)
    }
}

impl ModeState {
    /// The fields as `[l, node, 6]`, and then the samples as `[l, sample, 4]`. A double-double takes two words.
    pub fn to_words(&self, precision: Precision) -> Vec<f64> {
        let ends = self.signals.iter().flat_map(|signal| signal.infinity.iter().zip(&signal.horizon));
        let samples = ends.flat_map(|(far, near)| [far.re, far.im, near.re, near.im]);
        let numbers = self.fields.as_flattened().iter().copied().chain(samples);
        numbers.flat_map(|number| [number.hi, number.lo].into_iter().take(words(precision))).collect()
    }

    /// `stored` has the length of its shape.
    pub fn from_words(stored: &[f64], shape: Shape) -> Self {
        let ([degrees, nodes, samples], harmonics) =
            (shape.counts(), shape.batch.modes[shape.mode].harmonics);
        let mut numbers = stored.chunks(words(shape.precision));
        let mut next = || {
            let words = numbers.next().expect("the shape counts them");
            DoubleDouble { hi: words[0], lo: words.get(1).copied().unwrap_or(0.0) }
        };
        let fields = (0..degrees * nodes).map(|_| std::array::from_fn(|_| next())).collect();
        let signal = |l| {
            let ends = (0..samples).map(|_| (Complex::new(next(), next()), Complex::new(next(), next())));
            let (infinity, horizon) = ends.unzip();
            Signal { l, m: harmonics.m, infinity, horizon }
        };
        Self { fields, signals: harmonics.degrees().map(signal).collect() }
    }

    /// Ψ for each l and node.
    pub fn psi(&self) -> Vec<Vec<Complex<f64>>> {
        let lines = self.fields.chunks(self.fields.len() / self.signals.len());
        lines.map(|line| line.iter().map(|[re, im, ..]| Complex::new(re.hi, im.hi)).collect()).collect()
    }
}

impl Evolution<'_> {
    /// The step that one of its parts has reached.
    pub(crate) fn step_of(&self, part: usize) -> usize {
        let Place { start, steps, .. } = self.layout.places[part];
        steps.min(start + self.steps_taken)
    }

    pub(crate) fn state(&self, part: usize) -> Result<ModeState, Error> {
        Ok(ModeState { fields: self.fields(part)?, signals: self.signals[part].clone() })
    }

    /// The same without a copy of the signals, once the evolution is over.
    pub(crate) fn take_state(&mut self, part: usize) -> Result<ModeState, Error> {
        Ok(ModeState { fields: self.fields(part)?, signals: std::mem::take(&mut self.signals[part]) })
    }

    /// Ghost nodes, the second buffer of Ψ and P of the stages are all written before they are read.
    fn fields(&self, part: usize) -> Result<Vec<[DoubleDouble; PER_NODE]>, Error> {
        let Place { psi, pitch, nodes, degrees, first_block, blocks, .. } = self.layout.places[part];
        let lines = self.arrays.psi.read_rows::<DoubleDouble>(psi..psi + degrees * PSI_LINES * pitch)?;
        let rows = first_block * BLOCK..(first_block + degrees * blocks) * BLOCK;
        let rows = self.arrays.state.read_rows::<DoubleDouble>(rows)?;
        let at = |l: usize, node: usize| {
            let (line, row) =
                (&lines[l * PSI_LINES * pitch..], &rows[(l * blocks * BLOCK + node) * STATE_COLUMNS..]);
            [line[node], line[pitch + node], row[0], row[1], row[2], row[3]]
        };
        Ok((0..degrees * nodes).map(|index| at(index / nodes, index % nodes)).collect())
    }

    /// Gives a part the state of its first step, after [`prepare`](Self::prepare).
    pub(crate) fn set_state(&mut self, part: usize, state: ModeState) -> Result<(), Error> {
        let Place { psi, pitch, nodes, degrees, first_block, blocks, .. } = self.layout.places[part];
        let mut lines = vec![DoubleDouble::ZERO; degrees * PSI_LINES * pitch];
        let mut rows = vec![[DoubleDouble::ZERO; STATE_COLUMNS]; degrees * blocks * BLOCK];
        for (index, [re, im, rest @ ..]) in state.fields.into_iter().enumerate() {
            let (l, node) = (index / nodes, index % nodes);
            let entry = l * PSI_LINES * pitch + node;
            (lines[entry], lines[entry + pitch]) = (re, im);
            rows[l * blocks * BLOCK + node][..rest.len()].copy_from_slice(&rest);
        }
        self.arrays.psi.write_rows(psi, &lines)?;
        self.arrays.state.write_rows(first_block * BLOCK, rows.as_flattened())?;
        self.signals[part] = state.signals;
        Ok(())
    }
}
