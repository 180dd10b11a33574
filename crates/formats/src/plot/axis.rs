//! Axes: their range, ticks and engineering prefix.

/// What an axis measures.
#[derive(Clone, Debug)]
pub struct Axis {
    name: String,
    unit: String,
    takes_prefix: bool,
    is_whole: bool,
    pub(super) is_logarithmic: bool,
    range: Option<[f64; 2]>,
    /// The power of ten in the title, where it does not follow the range.
    decade: Option<i32>,
}

impl Axis {
    /// An axis in an SI unit, which gains a prefix to suit the range: `Axis::si("Time", "s")` may read "Time (µs)".
    pub fn si(name: &str, unit: &str) -> Self {
        Self { takes_prefix: !unit.is_empty(), ..Self::plain(name, unit) }
    }

    /// An axis whose unit stays as it is, such as `dB`, `Gcell/s` or none.
    pub fn plain(name: &str, unit: &str) -> Self {
        Self {
            name: name.to_owned(),
            unit: unit.to_owned(),
            takes_prefix: false,
            is_whole: false,
            is_logarithmic: false,
            range: None,
            decade: None,
        }
    }

    /// An axis that counts, such as iterations or lines. Its ticks are whole numbers.
    pub fn whole(name: &str) -> Self {
        Self { is_whole: true, ..Self::plain(name, "") }
    }

    /// Gives each decade the same length. For line plots only.
    pub fn logarithmic(self) -> Self {
        Self { is_logarithmic: true, takes_prefix: false, ..self }
    }

    /// Fixes the range, which otherwise follows the data.
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    pub(super) fn has_unit_of(&self, other: &Self) -> bool {
        self.unit == other.unit
    }

    /// Gives two axes of one unit the larger of their prefixes, so that their ticks can be compared.
    pub(super) fn with_one_prefix([a, b]: [&Self; 2], ranges: [[f64; 2]; 2]) -> [Self; 2] {
        let decade = a.has_unit_of(b).then(|| a.common_decade(ranges[0]).max(b.common_decade(ranges[1])));
        [a, b].map(|axis| Self { decade, ..axis.clone() })
    }

    fn warp(&self, value: f64) -> f64 {
        if self.is_logarithmic { value.log10() } else { value }
    }

    /// A range that is never empty, in decades if the axis is logarithmic. `margin` is the share added at each end.
    pub(super) fn span(&self, values: impl Iterator<Item = f64>, margin: f64) -> [f64; 2] {
        let widen = |[low, high]: [f64; 2], value: f64| match self.warp(value) {
            value if value.abs() < 1e300 => [low.min(value), high.max(value)],
            _ => [low, high],
        };
        let nothing = [f64::INFINITY, f64::NEG_INFINITY];
        let ([low, high], margin) = match self.range {
            Some(range) => (range.into_iter().fold(nothing, widen), 0.0),
            None => (values.fold(nothing, widen), margin),
        };
        let size = low.abs().max(high.abs());
        if !(1e-300..1e300).contains(&size) {
            [-1.0, 1.0]
        } else if high - low < 1e-12 * size {
            [low - 0.1 * size, high + 0.1 * size]
        } else if self.range.is_none() && !self.is_logarithmic && (0.0..0.01 * high).contains(&low) {
            // A trace whose first sample comes half a step late should still show its zero.
            [-margin * high, high + margin * high]
        } else {
            [low - margin * (high - low), high + margin * (high - low)]
        }
    }

    /// The given range, unless it is empty.
    pub(super) fn exact_span(&self, [low, high]: [f64; 2]) -> [f64; 2] {
        self.clone().range(low, high).span(std::iter::empty(), 0.0)
    }

    /// Lays a range from [`span`](Self::span) between two positions, with ticks about `spacing` points apart.
    pub(super) fn ruler(&self, range: [f64; 2], ends: [f32; 2], spacing: f32) -> Ruler {
        let wanted = f64::from(((ends[1] - ends[0]).abs() / spacing).max(1.5));
        let decade = self.decade.unwrap_or_else(|| self.common_decade(range));
        let ticks = if self.is_logarithmic {
            logarithmic_ticks(range, wanted)
        } else {
            linear_ticks(range, if self.is_whole { wanted.min(range[1] - range[0]) } else { wanted }, decade)
        };
        Ruler { axis: self.clone(), range, ends, ticks, title: self.title(decade) }
    }

    /// The power of ten that moves from the tick labels into the title.
    fn common_decade(&self, [low, high]: [f64; 2]) -> i32 {
        let magnitude = low.abs().max(high.abs()).log10() + 1e-9;
        let is_readable = self.is_logarithmic || !self.takes_prefix && (-3.0..5.0).contains(&magnitude);
        if is_readable { 0 } else { (magnitude / 3.0).floor() as i32 * 3 }
    }

    fn title(&self, decade: i32) -> String {
        const PREFIXES: [&str; 10] = ["f", "p", "n", "µ", "m", "", "k", "M", "G", "T"];
        let prefix = usize::try_from(decade / 3 + 5).ok().and_then(|index| PREFIXES.get(index));
        let unit = match prefix {
            Some(prefix) if self.takes_prefix || decade == 0 => format!("{prefix}{}", self.unit),
            _ => format!("{} {}", power_of_ten(decade), self.unit),
        };
        if unit.is_empty() { self.name.clone() } else { format!("{} ({})", self.name, unit.trim_end()) }
    }
}

/// An axis laid out on a canvas.
pub(super) struct Ruler {
    axis: Axis,
    range: [f64; 2],
    ends: [f32; 2],
    /// Values with their labels, which minor ticks lack.
    pub(super) ticks: Vec<(f64, String)>,
    pub(super) title: String,
}

impl Ruler {
    /// Where a value lies; NaN if the axis has no place for it.
    pub(super) fn position(&self, value: f64) -> f32 {
        let share = (self.axis.warp(value) - self.range[0]) / (self.range[1] - self.range[0]);
        // The rasteriser works in fixed point, so far-off values must not be too far off.
        let share = if share.is_finite() { share.clamp(-20.0, 20.0) } else { f64::NAN };
        self.ends[0] + share as f32 * (self.ends[1] - self.ends[0])
    }
}

fn linear_ticks([low, high]: [f64; 2], wanted: f64, decade: i32) -> Vec<(f64, String)> {
    let rough = (high - low) / wanted;
    let power = 10f64.powf(rough.log10().floor());
    let step =
        power * [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * power * 1.4 >= rough).unwrap_or(10.0);
    let unit = 10f64.powi(decade);
    let decimals = (-(step / unit).log10() - 1e-9).ceil().max(0.0) as usize;
    let tick = |count: i64| {
        let value = count as f64 * step;
        (
            value,
            if count == 0 {
                "0".to_owned()
            } else {
                format!("{:.decimals$}", value / unit).replace('-', "−")
            },
        )
    };
    ((low / step - 1e-6).ceil() as i64..=(high / step + 1e-6).floor() as i64).map(tick).collect()
}

fn logarithmic_ticks([low, high]: [f64; 2], wanted: f64) -> Vec<(f64, String)> {
    let (decades, is_short) = (high - low, low >= -4.0 && high < 6.0);
    if decades < 0.8 {
        let decade = if is_short { 0 } else { low.floor() as i32 };
        let ticks = linear_ticks([low, high].map(|end| 10f64.powf(end - f64::from(decade))), wanted, 0);
        let label = |digits| if is_short { digits } else { format!("{digits}×{}", power_of_ten(decade)) };
        return ticks
            .into_iter()
            .map(|(value, digits)| (value * 10f64.powi(decade), label(digits)))
            .collect();
    }
    let stride = (decades / wanted / 1.5).ceil() as i32;
    let mut ticks = Vec::new();
    for decade in (low.floor() as i32..=high.ceil() as i32).filter(|decade| decade % stride == 0) {
        for multiple in 1..if decades > 8.0 || stride > 1 { 2 } else { 10 } {
            let value = f64::from(multiple) * 10f64.powi(decade);
            let label = match multiple {
                1 | 2 | 5 if is_short && (multiple == 1 || decades < 2.5) => {
                    format!("{value:.*}", (-decade).max(0) as usize)
                }
                1 => power_of_ten(decade),
                2 | 5 if decades < 2.0 => format!("{multiple}×{}", power_of_ten(decade)),
                _ => String::new(),
            };
            ticks.push((value, label));
        }
    }
    ticks.retain(|(value, _)| (low - 1e-9..=high + 1e-9).contains(&value.log10()));
    ticks
}

fn power_of_ten(decade: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    format!("10{}", decade.to_string().chars().map(raise).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lay_out(axis: Axis, values: [f64; 2]) -> String {
        let ruler = axis.ruler(axis.span(values.into_iter(), 0.0), [0.0, 400.0], 100.0);
        let labels: Vec<_> =
            ruler.ticks.into_iter().map(|tick| tick.1).filter(|label| !label.is_empty()).collect();
        format!("{}: {}", ruler.title, labels.join(" "))
    }

    #[test]
    fn the_prefix_follows_the_range() {
        assert_eq!(lay_out(Axis::si("Time", "s"), [0.0, 18e-6]), "Time (µs): 0 5 10 15");
        assert_eq!(lay_out(Axis::si("x", "m"), [-1e-3, 1e-3]), "x (mm): −1.0 −0.5 0 0.5 1.0");
        assert_eq!(lay_out(Axis::si("v", "m/s"), [0.0, 4e-20]), "v (10⁻²¹ m/s): 0 10 20 30 40");
        assert_eq!(lay_out(Axis::plain("Level", "dB"), [-40.0, 0.0]), "Level (dB): −40 −30 −20 −10 0");
    }

    #[test]
    fn an_axis_that_counts_has_whole_ticks() {
        for (values, ticks) in [([2.0, 4.0], "2 3 4"), ([2.0, 2.0], "2"), ([0.0, 40.0], "0 10 20 30 40")] {
            assert_eq!(lay_out(Axis::whole("l"), values), format!("l: {ticks}"));
        }
    }

    #[test]
    fn logarithmic_axes_label_decades() {
        let axis = || Axis::plain("Error", "").logarithmic();
        assert_eq!(lay_out(axis(), [0.05, 200.0]), "Error: 0.1 1 10 100");
        assert_eq!(lay_out(axis(), [1e-12, 1.0]), "Error: 10⁻¹² 10⁻¹⁰ 10⁻⁸ 10⁻⁶ 10⁻⁴ 10⁻² 10⁰");
        assert!(lay_out(axis(), [2e-10, 9e-10]).contains(" 4×10⁻¹⁰ "));
    }
}
