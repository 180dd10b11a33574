//! Random concrete. Grains are dropped at random places, largest first, and each stays at the first that is free.

use std::f64::consts::PI;

use fieldsmith_kernel::Axis;
use fieldsmith_study::Diagnostic;
use fieldsmith_study::keys::inapplicable;
use fieldsmith_study::units::{Length, significant};

use super::Line;
use super::grading::Grading;
use super::grain::{Grain, Packing};
use crate::case::{self};
use crate::domain::{Bounds, Domain, UNBOUNDED};
use crate::material::{Label, Palette, VACUUM};

const PATH: &str = "geometry.concrete";
const MOST_GRAINS: f64 = 4e6;
/// The places tried for one grain.
const MOST_TRIES: usize = 20_000;
/// The box counts as full after this many grains of the smallest size have found no place.
const MOST_FAILURES: usize = 10;
/// Or after this many tries, on average, for each grain that is wanted. That keeps the time linear.
const MEAN_TRIES: f64 = 300.0;

/// How stones and pores differ.
#[derive(Debug)]
pub struct Kind {
    pub title: &'static str,
    pub table: &'static str,
    /// The key of their fraction in the summary.
    pub result: &'static str,
    aspect_ratio: f64,
}

const STONES: Kind = Kind {
    title: "Stones",
    table: "geometry.concrete.aggregate",
    result: "aggregate_fraction",
    aspect_ratio: 2.0,
};
const PORES: Kind =
    Kind { title: "Pores", table: "geometry.concrete.pores", result: "pore_fraction", aspect_ratio: 1.0 };

/// The stones, or the pores, as they turned out.
#[derive(Debug)]
pub struct Population {
    pub kind: &'static Kind,
    label: Label,
    pub count: usize,
    pub fraction: f64,
    pub wanted: f64,
    /// The least size in the grading.
    pub narrowest: f64,
}

#[derive(Debug)]
pub struct Concrete {
    /// Unbounded along y in 2-D.
    bounds: Bounds,
    mortar: Option<Label>,
    pub populations: Vec<Population>,
    packing: Packing,
}

/// A population that is being placed.
struct Recipe {
    population: Population,
    grading: Grading,
    aspect_ratio: f64,
    /// The share of the box taken by the grains tried so far, whether or not they found a place.
    tried: f64,
    failures: usize,
}

/// The box, with no size along y in 2-D.
struct Mould {
    bounds: Bounds,
    axes: &'static [Axis],
}

impl Concrete {
    /// Places all grains, and fills in the defaults of their keys.
    pub fn mix(given: &mut case::Concrete, domain: &Domain, palette: &Palette) -> Result<Self, Diagnostic> {
        let mould = Mould::read(given, domain)?;
        let mortar =
            given.mortar.as_ref().map(|name| palette.find(name, &format!("{PATH}.mortar"))).transpose()?;
        let listed = [(&mut given.aggregate, &STONES), (&mut given.pores, &PORES)].into_iter();
        let recipes =
            listed.filter_map(|(grains, kind)| Some(Recipe::read(grains.as_mut()?, kind, &mould, palette)));
        let mut recipes = recipes.collect::<Result<Vec<_>, _>>()?;
        let Some(smallest) = recipes.iter().map(|recipe| recipe.population.narrowest).reduce(f64::min) else {
            return Err(Diagnostic::error("the concrete needs `aggregate` or `pores`")
                .at_key(PATH, "it has no grains"));
        };
        let Length(gap) = *given.gap.get_or_insert(Length(0.1 * smallest));
        if gap < 0.0 {
            return Err(
                Diagnostic::error("`gap` must not be negative").at(format!("{PATH}.gap"), "this is negative")
            );
        }
        let expected: f64 = recipes.iter().map(|recipe| recipe.expected_count(&mould)).sum();
        if expected > MOST_GRAINS {
            return Err(Diagnostic::error(format!("concrete may have at most {MOST_GRAINS} grains"))
                .at_key(PATH, format!("this would have about {}", significant(expected, 2)))
                .help("raise the smallest size, and count finer grains as mortar"));
        }

        let (mut packing, mut random) =
            (Packing::new(mould.bounds, 0.5 * expected, gap), Random(given.seed.into()));
        // This keeps grains out of the outermost cells, which probes stand on and absorbers continue.
        let cover = gap.max(0.25 * smallest);
        let mut tries_left = (MEAN_TRIES * expected) as usize + 100 * MOST_TRIES;
        loop {
            let sizes = recipes.iter_mut().filter_map(|recipe| Some((recipe.next_size(&mould)?, recipe)));
            let Some((size, recipe)) = sizes.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| tries_left > 0)
            else {
                break;
            };
            let stretch = (1.0 + (recipe.aspect_ratio - 1.0) * random.uniform()).sqrt();
            let (semi_axes, label) = ([0.5 * size * stretch, 0.5 * size / stretch], recipe.population.label);
            let is_placed = (0..MOST_TRIES.min(tries_left)).any(|_| {
                tries_left -= 1;
                mould.drop(semi_axes, label, cover, &mut random).is_some_and(|grain| packing.add(grain))
            });
            recipe.record(mould.share_of(size), is_placed);
        }
        let bounds = mould.bounds.map(|[low, high]| if low < high { [low, high] } else { UNBOUNDED });
        Ok(Self {
            bounds,
            mortar,
            populations: recipes.into_iter().map(|recipe| recipe.population).collect(),
            packing,
        })
    }

    pub fn paint(&self, line: Line, labels: &mut [Label]) {
        if !(1..3).all(|axis| (self.bounds[axis][0]..self.bounds[axis][1]).contains(&line.start[axis])) {
            return;
        }
        if let Some(mortar) = self.mortar {
            let inside = line.within(self.bounds[0], labels.len());
            labels[inside].fill(mortar);
        }
        self.packing.paint(line, labels);
    }

    /// Each material, with the box and the share of a line through it that the material takes on average.
    pub fn shares(&self) -> impl Iterator<Item = (Label, Bounds, f64)> {
        let grains = self.populations.iter().map(|grains| (grains.label, self.bounds, grains.fraction));
        grains.chain(self.mortar.map(|label| (label, self.bounds, 1.0)))
    }
}

impl Recipe {
    fn read(
        given: &mut case::Grains,
        kind: &'static Kind,
        mould: &Mould,
        palette: &Palette,
    ) -> Result<Self, Diagnostic> {
        let path = |key: &str| format!("{}.{key}", kind.table);
        let label = palette.find(&given.material, &path("material"))?;
        if label == VACUUM && kind.title == STONES.title {
            return Err(Diagnostic::error("the stones need a `material`")
                .at(path("material"), "voids go under `pores`"));
        }
        if !(given.fraction > 0.0 && given.fraction < 1.0) {
            let error = Diagnostic::error("`fraction` must lie between 0 and 1");
            return Err(error.at(path("fraction"), "0.4 means 40 %"));
        }
        let is_flat = mould.axes.len() == 2;
        inapplicable(
            given.aspect_ratio.is_some() && !is_flat,
            &path("aspect_ratio"),
            "in 3-D, grains are spheres",
        )?;
        let aspect_ratio = if is_flat { *given.aspect_ratio.get_or_insert(kind.aspect_ratio) } else { 1.0 };
        if !(1.0..=10.0).contains(&aspect_ratio) {
            let error = Diagnostic::error("`aspect_ratio` is out of range");
            return Err(error.at(path("aspect_ratio"), "it must lie between 1 and 10"));
        }
        let grading = Grading::read(given, kind.table)?;
        let (largest, room) = (grading.size_at(1.0), mould.sizes().fold(f64::INFINITY, f64::min));
        if largest >= room {
            return Err(Diagnostic::error(format!(
                "the largest {} do not fit the concrete",
                kind.title.to_lowercase()
            ))
            .at_key(
                kind.table,
                format!("they measure {}, and its narrowest side {}", Length(largest), Length(room)),
            ));
        }
        let (wanted, narrowest) = (given.fraction, grading.size_at(0.0));
        let population = Population { kind, label, count: 0, fraction: 0.0, wanted, narrowest };
        Ok(Self { population, grading, aspect_ratio, tried: 0.0, failures: 0 })
    }

    fn expected_count(&self, mould: &Mould) -> f64 {
        const SAMPLES: u16 = 1000;
        let sizes = (0..SAMPLES).map(|sample| self.grading.size_at(f64::from(sample) / f64::from(SAMPLES)));
        sizes.map(|size| self.population.wanted / f64::from(SAMPLES) / mould.share_of(size)).sum()
    }

    /// Sizes run down the grading curve. The smallest then make up for grains that found no place.
    fn next_size(&self, mould: &Mould) -> Option<f64> {
        let Population { fraction, wanted, .. } = self.population;
        let size_after = |share: f64| self.grading.size_at(1.0 - (self.tried + share) / wanted);
        // A grain stands for a stretch of the curve, and takes its size from the middle of that.
        let size = size_after(0.5 * mould.share_of(size_after(0.0)));
        (fraction + 0.5 * mould.share_of(size) < wanted && self.failures < MOST_FAILURES).then_some(size)
    }

    fn record(&mut self, share: f64, is_placed: bool) {
        if is_placed {
            self.population.fraction += share;
            self.population.count += 1;
        } else if self.tried >= self.population.wanted {
            self.failures += 1;
        }
        self.tried += share;
    }
}

impl Mould {
    /// The part of the given box that lies in the extent.
    fn read(given: &case::Concrete, domain: &Domain) -> Result<Self, Diagnostic> {
        let mut bounds = domain.extent;
        for (axis, interval) in Axis::ALL.into_iter().zip([given.x, given.y, given.z]) {
            let (path, ends) = (format!("{PATH}.{axis}"), &mut bounds[axis.index()]);
            let [low, high] = domain.interval(axis, interval, &path)?;
            *ends = [ends[0].max(low), ends[1].min(high)];
            if interval.is_some() && ends[0] >= ends[1] {
                return Err(Diagnostic::error("the concrete lies outside the grid")
                    .at(path, domain.describe_extent(axis)));
            }
        }
        Ok(Self { bounds, axes: domain.axes })
    }

    fn sizes(&self) -> impl Iterator<Item = f64> {
        self.axes.iter().map(|axis| self.bounds[axis.index()]).map(|[low, high]| high - low)
    }

    /// What a grain fills of it. An ellipse has the area of a circle of its size.
    fn share_of(&self, size: f64) -> f64 {
        self.sizes().map(|side| size / side).product::<f64>() * PI / (2 * self.axes.len()) as f64
    }

    /// A grain at a random angle and place, if at that angle it fits at some depth below the faces.
    fn drop(&self, semi_axes: [f64; 2], label: Label, cover: f64, random: &mut Random) -> Option<Grain> {
        let heading = if semi_axes[0] == semi_axes[1] { [1.0, 0.0] } else { random.heading() };
        let mut grain = Grain { center: [0.0; 3], semi_axes, heading, label };
        let reach = grain.reach(cover);
        for axis in self.axes.iter().map(|axis| axis.index()) {
            let [low, high] = self.bounds[axis];
            let play = Some(high - low - 2.0 * reach[axis]).filter(|&play| play >= 0.0)?;
            grain.center[axis] = low + reach[axis] + play * random.uniform();
        }
        Some(grain)
    }
}

/// SplitMix64. A library's generator could change between versions, and with it every seed's specimen.
struct Random(u64);

impl Random {
    /// From 0 up to 1.
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn heading(&mut self) -> [f64; 2] {
        loop {
            let [x, z] = [self.uniform() - 0.5, self.uniform() - 0.5];
            let length = (x * x + z * z).sqrt();
            if (0.01..0.5).contains(&length) {
                return [x / length, z / length];
            }
        }
    }
}
