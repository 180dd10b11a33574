//! The colours of plots.

use colorous::Gradient;

use super::Axis;

pub(super) type Rgb = [u8; 3];

pub(super) const WHITE: Rgb = [255; 3];
pub(super) const INK: Rgb = [38; 3];
pub(super) const MUTED: Rgb = [96; 3];
pub(super) const GRID: Rgb = [228; 3];
/// Where there is no value.
pub(super) const BLANK: Rgb = [190; 3];

pub(super) const SERIES: [Rgb; 8] = [
    [31, 95, 168],
    [221, 107, 32],
    [34, 139, 94],
    [192, 48, 72],
    [122, 81, 170],
    [24, 160, 184],
    [176, 138, 0],
    [110, 110, 110],
];

/// Soft colours, which lines and markers show up against.
pub(super) fn category(index: usize) -> Rgb {
    const FIRST: [Rgb; 10] = [
        [176, 196, 216],
        [232, 200, 150],
        [166, 206, 170],
        [222, 164, 164],
        [192, 174, 216],
        [150, 208, 212],
        [226, 220, 144],
        [190, 162, 140],
        [232, 186, 214],
        [140, 156, 172],
    ];
    // Steps of the golden ratio keep any number of further hues apart.
    let further = || colorous::SINEBOW.eval_continuous((index as f64 * 0.618_034).fract()).as_array();
    FIRST.get(index).copied().unwrap_or_else(|| further().map(|channel| channel / 2 + 100))
}

/// Odd, so that zero has a level of its own, and few enough to leave a GIF's palette room for the rest.
pub(super) const LEVELS: usize = 193;

/// How values become colours, and what the colour bar says.
#[derive(Clone, Debug)]
pub struct ColourScale {
    pub(super) axis: Axis,
    gradient: Gradient,
    is_reversed: bool,
    pub(super) range: [f64; 2],
}

impl ColourScale {
    /// For signed values: blue at `-limit`, white at zero and red at `limit`.
    pub fn diverging(axis: Axis, limit: f64) -> Self {
        Self { gradient: colorous::RED_BLUE, is_reversed: true, ..Self::sequential(axis, -limit, limit) }
    }

    /// For magnitudes and decibels: dark at `low` and bright at `high`.
    pub fn sequential(axis: Axis, low: f64, high: f64) -> Self {
        let range = axis.exact_span([low, high]);
        Self { axis, gradient: colorous::VIRIDIS, is_reversed: false, range }
    }

    /// The colour of each level, and then that of NaN.
    pub(super) fn palette(&self) -> Vec<Rgb> {
        let position =
            |level| if self.is_reversed { LEVELS - 1 - level } else { level } as f64 / (LEVELS - 1) as f64;
        (0..LEVELS)
            .map(|level| self.gradient.eval_continuous(position(level)).as_array())
            .chain([BLANK])
            .collect()
    }

    /// Each value's place in the palette.
    pub(super) fn levels(&self, values: &[f32]) -> Vec<u8> {
        values.iter().map(|&value| self.level(value)).collect()
    }

    pub(super) fn level(&self, value: f32) -> u8 {
        let [low, high] = self.range;
        let (top, gain) = ((LEVELS - 1) as f64, (LEVELS - 1) as f64 / (high - low));
        if value.is_nan() { LEVELS as u8 } else { ((f64::from(value) - low) * gain + 0.5).min(top) as u8 }
    }
}
