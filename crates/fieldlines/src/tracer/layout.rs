//! The arrays that the tracing kernel and its host share.

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::Order;
use fieldsmith_kernel::{Type, Value};
use fieldsmith_study::Error;

use super::plan::{Plan, Recording, Scales, Stepping};
use super::tableau::{CLASSICAL, DORMAND_PRINCE, Tableau};
use crate::case::Direction;
use crate::engine::Engine;
use crate::space::Point;

/// The columns of the one row of real settings.
#[derive(Clone, Copy)]
pub enum Setting {
    /// The largest error of a step, in metres.
    Tolerance,
    Size,
    ShortestStep,
    LongestStep,
    Limit,
    WireRadius,
    WeakField,
    MajorRadius,
    MinorRadius,
    Spacing,
    /// 1 along B or towards rising φ, else −1.
    Heading,
    /// 1 if the heading is in φ.
    IsToroidal,
}

/// The columns of a line's reals. Its position and tangents follow, and then their slopes.
#[derive(Clone, Copy)]
pub enum Real {
    Length,
    /// What rounding has taken from the length.
    LostLength,
    Step,
    MostGrowth,
    /// 1 along B, −1 against it.
    Sign,
    /// 1 towards rising φ, else −1.
    Sense,
    Winding,
}

pub const POSITION: usize = Real::Winding as usize + 1;

/// The columns of a line's whole numbers.
#[derive(Clone, Copy)]
pub enum Whole {
    End,
    /// −1 until the slope at the start is known.
    Steps,
    Records,
    Face,
}

pub const WHOLES: usize = Whole::Face as usize + 1;

/// The columns of what each item says after a launch.
#[derive(Clone, Copy)]
pub enum Status {
    End,
    Stored,
    IsRising,
    /// In parts of [`WHOLE_WAY`].
    Progress,
}

pub const STATUSES: usize = Status::Progress as usize + 1;
pub const WHOLE_WAY: f64 = 1e6;

/// The most that φ changes in a step of at most R / 2.
const WIDEST_TURN: f64 = 0.7;
const MOST_POINTS_A_STEP: f64 = 64.0;
const MOST_ITEMS: usize = 1 << 18;

pub struct Layout {
    pub tableau: &'static Tableau,
    /// The numbers that are integrated: a position, and perhaps two tangents.
    pub dimension: usize,
    /// The most records of one step, and the room of an item.
    pub burst: usize,
    pub capacity: usize,
    /// The most lines in one launch.
    pub items: usize,
    pub settings: DeviceArray,
    /// Each stage's time within the step, and then its weights on the later slopes.
    pub stages: DeviceArray,
    /// Cosine and sine, in the order that rising lines meet them, and then falling ones.
    pub planes: DeviceArray,
    pub axis: DeviceArray,
    /// The steps that each line may try in this launch.
    pub budget: DeviceArray,
    /// The line of each item, or −1.
    pub active: DeviceArray,
    pub reals: DeviceArray,
    pub wholes: DeviceArray,
    pub statuses: DeviceArray,
    /// Point, length, winding, and perhaps the tangent map by columns.
    pub records: DeviceArray,
}

impl Layout {
    pub fn new(engine: &Engine, plan: &Plan, scales: &Scales, starts: &[Point]) -> Result<Self, Error> {
        let (tableau, longest) = match (plan.stepping, plan.recording) {
            (Stepping::Fixed(step), _) => (&CLASSICAL, step),
            (_, Recording::Every(spacing)) => {
                (&DORMAND_PRINCE, scales.length.min(MOST_POINTS_A_STEP * spacing))
            }
            _ => (&DORMAND_PRINCE, scales.length),
        };
        let (burst, planes) = match plan.recording {
            Recording::Nothing => (0, Vec::new()),
            Recording::Every(spacing) => ((longest / spacing) as usize + 2, Vec::new()),
            Recording::Crossings(planes) => {
                let count = planes.angles().len();
                let order =
                    [true, false].map(|is_rising| (0..count).map(move |at| planes.crossed(at, is_rising)));
                let angles = order.into_iter().flatten().map(|plane| planes.angles()[plane]);
                (
                    planes.most_within(WIDEST_TURN),
                    angles.flat_map(|angle| [angle.cos(), angle.sin()]).collect(),
                )
            }
        };
        // The whole buffer crosses to the host after each launch.
        let spare = ((1 << 19) / starts.len()).clamp(4, 1024).min(plan.records);
        let capacity = if burst == 0 { 0 } else { burst + spare };
        let items = starts.len().min(MOST_ITEMS).min(((1 << 22) / capacity.max(1)).max(1));

        let dimension = if plan.tangents { 9 } else { 3 };
        let first_step =
            if plan.stepping == Stepping::Fixed(longest) { longest } else { 0.01 * scales.length };
        let reals: Vec<f64> =
            starts.iter().flat_map(|start| first_reals(*start, first_step, dimension)).collect();
        let stages = tableau.stages.iter().flat_map(|weights| {
            let later = (1..tableau.stages.len()).map(|stage| weights.get(stage).copied().unwrap_or(0.0));
            std::iter::once(weights.iter().sum()).chain(later)
        });
        let rows = |name, values: &[f64], columns| engine.reals(name, values, columns, Order::Rows);
        let settings = settings(engine, plan, scales, longest);
        Ok(Self {
            tableau,
            dimension,
            burst,
            capacity,
            items,
            settings: rows("settings", &settings, settings.len())?,
            stages: rows("stages", &stages.collect::<Vec<_>>(), tableau.stages.len())?,
            planes: rows("planes", &planes, 2)?,
            axis: rows("axis", plan.axis.unwrap_or_default().as_flattened(), 2)?,
            budget: engine.integers("budget", &[1], 1)?,
            active: engine.integers("active", &vec![-1; items], 1)?,
            reals: rows("reals", &reals, POSITION + 2 * dimension)?,
            wholes: engine.integers("wholes", &[0, -1, 0, 0].repeat(starts.len()), WHOLES)?,
            statuses: engine.maps.array("statuses", Type::I32, items, STATUSES, Order::Rows)?,
            records: engine.maps.reals(
                "records",
                (items * capacity).max(1),
                5 + 4 * usize::from(plan.tangents),
                Order::Rows,
            )?,
        })
    }

    pub fn setting(&self, setting: Setting) -> Value {
        self.settings.at(0, setting as usize)
    }
}

fn first_reals(start: Point, step: f64, dimension: usize) -> Vec<f64> {
    let mut row = vec![0.0; POSITION + 2 * dimension];
    row[Real::Step as usize] = step;
    row[Real::MostGrowth as usize] = 1.0;
    row[Real::Sign as usize] = 1.0;
    let along_r_and_z = [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]];
    let state = [start, along_r_and_z[0], along_r_and_z[1]];
    row[POSITION..POSITION + dimension].copy_from_slice(&state.as_flattened()[..dimension]);
    row
}

/// In the order of [`Setting`].
fn settings(engine: &Engine, plan: &Plan, scales: &Scales, longest: f64) -> [f64; 12] {
    let tolerance = if let Stepping::Adaptive(tolerance) = plan.stepping { tolerance } else { 0.0 };
    let shortest = if engine.is_single() { 1e-5 } else { 1e-8 };
    let [major, minor] = plan.torus.unwrap_or([0.0, 1e18]);
    let spacing = if let Recording::Every(spacing) = plan.recording { spacing } else { 1e30 };
    let (heading, is_toroidal) = match plan.direction {
        Direction::AlongB => (1.0, 0.0),
        Direction::AgainstB => (-1.0, 0.0),
        Direction::RisingPhi => (1.0, 1.0),
        Direction::FallingPhi => (-1.0, 1.0),
    };
    let size = scales.length;
    [
        tolerance * size,
        size,
        shortest * size,
        longest,
        plan.length,
        scales.wire_radius,
        scales.field,
        major,
        minor,
        spacing,
        heading,
        is_toroidal,
    ]
}
