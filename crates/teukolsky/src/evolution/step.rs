//! The map that advances the fields. An item is one mode, which stays on one core or workgroup for a whole launch.
//!
//! With the source S = S0 + ∂T S1 + ∂T² S2, the equation is
//!
//! ```text
//! ∂T (A Ψ) = P − B Ψ + S1 + ∂T S2        ∂T P = −C Ψ + S0
//! ```
//!
//! It is linear, so a step of the classical Runge-Kutta method is a polynomial in its operator L. Horner's rule
//! gives y + ΔT L(y + ΔT/2 L(y + ΔT/3 L(y + ΔT/4 L y))), which needs no running sums of the stages. `source`
//! supplies the *drives* that make this equal to the classical method with a source, too.

use fieldsmith_device::DeviceArray;
use fieldsmith_kernel::map::{Variable, argument, each, item, repeat, variable, when};
use fieldsmith_kernel::{Complex, Precision, Value, constant, select};

use super::layout::{
    BLOCK, DRIVE_LINES, GHOSTS, MOMENTUM, PSI_LINES, Place, STAGE_MOMENTUM, WEIGHTED_PSI, WINDOW,
};
use super::operator::{Angular, CURVATURE_CENTRE, CURVATURE_WEIGHTS, Factor, Radial, SLOPE_WEIGHTS};

type Number = Complex<Value>;

/// The f64 instructions that [`Stage::sweep`] needs for one l at one node. Loads, indices, ghost nodes and the
/// source are not counted.
pub fn instructions_per_update(precision: Precision) -> usize {
    let (sums, products, products_by_weights, fused) = (62, 34, 14, 44);
    match precision {
        Precision::Dd => 20 * sums + 9 * products + 7 * products_by_weights,
        _ => sums + products + products_by_weights - fused,
    }
}

pub struct Arrays {
    /// The first step of the launch, and the one after its last. Each mode counts them from its own start.
    pub launch: DeviceArray,
    pub places: DeviceArray,
    /// For each mode, the length of each stage.
    pub stage_lengths: DeviceArray,
    pub angular: DeviceArray,
    pub radial: DeviceArray,
    pub factors: DeviceArray,
    pub state: DeviceArray,
    pub psi: DeviceArray,
    /// For each sample of the launch and each series, Ψ at infinity and on the horizon.
    pub samples: DeviceArray,
}

/// What the source leaves for each step of a launch.
pub struct Drives {
    /// For each mode, the first node of its window.
    pub windows: DeviceArray,
    pub values: DeviceArray,
}

impl Drives {
    /// The first of the four lines of a stage.
    pub fn start(step: Value, series: Value, stage: Value, all_series: Value) -> Value {
        ((step * all_series + series) * DRIVE_LINES as i32 + stage * 4) * WINDOW as i32
    }
}

/// `largest` holds the most nodes and degrees of any mode. The scheduler sizes a team by them.
pub fn advance(arrays: &Arrays, drives: Option<&Drives>, largest: [usize; 2]) {
    let each_up_to = |count: Value, most: usize, turn: &dyn Fn(Value)| {
        each(argument(most), |k| when(k.lt(count), || turn(k)));
    };
    let place = Place::from_columns(|column| arrays.places.at(item(), column));
    let mode = Mode { arrays, place };
    let (first, end) =
        (place.start + arrays.launch.at(0, 0), (place.start + arrays.launch.at(0, 1)).min(place.steps));
    repeat(first, end, |step| {
        repeat(0, 4, |stage| {
            let stage = Stage { mode, drives, step: step - first, stage };
            each_up_to(place.degrees * 4, 4 * largest[1], &|turn| stage.extrapolate(turn));
            each_up_to(place.nodes, largest[0], &|node| stage.sweep(node));
        });
        let every = place.steps_per_sample;
        when((step + 1).remainder(every).equals(0), || {
            let slot = step.quotient(every) - first.quotient(every);
            each_up_to(place.degrees, largest[1], &|l| mode.sample(slot, l));
        });
    });
}

/// `l` counts from the mode's lowest throughout.
#[derive(Clone, Copy)]
struct Mode<'a> {
    arrays: &'a Arrays,
    place: Place<Value>,
}

impl Mode<'_> {
    /// Where the real line of a buffer of Ψ starts.
    fn line(self, buffer: Value, l: Value) -> Value {
        self.place.psi + buffer * 2 * self.place.pitch + l * (self.place.pitch * PSI_LINES as i32)
    }

    /// The constant comes last, so that a whole stencil shares one address.
    fn psi(self, buffer: Value, l: Value, node: Value, offset: i32) -> Number {
        let entry = self.line(buffer, l) + node;
        Complex::new(entry, entry + self.place.pitch).map(|entry| self.arrays.psi.load(entry + offset, 0))
    }

    fn set_psi(self, buffer: Value, l: Value, node: Value, value: Number) {
        let entry = self.line(buffer, l) + node;
        self.arrays.psi.store(entry, 0, value.re);
        self.arrays.psi.store(entry + self.place.pitch, 0, value.im);
    }

    /// Of the state and the factors.
    fn row(self, l: Value, node: Value) -> Value {
        (self.place.first_block + l * self.place.blocks) * BLOCK as i32 + node
    }

    fn state(self, row: Value, column: Value) -> Number {
        Complex::new(column, column + 1).map(|column| self.arrays.state.load(row, column))
    }

    fn set_state(self, row: Value, column: Value, value: Number) {
        self.arrays.state.store(row, column, value.re);
        self.arrays.state.store(row, column + 1, value.im);
    }

    fn factor(self, row: Value) -> Factor<Value> {
        Factor::from_columns(|column| self.arrays.factors.at(row, column))
    }

    fn sample(self, slot: Value, l: Value) {
        let row = slot * self.arrays.angular.row_count() + self.place.first_series + l;
        for (end, node) in [constant(0), self.place.nodes - 1].into_iter().enumerate() {
            let psi = self.psi(constant(0), l, node, 0);
            self.arrays.samples.store(row, 2 * end, psi.re);
            self.arrays.samples.store(row, 2 * end + 1, psi.im);
        }
    }
}

#[derive(Clone, Copy)]
struct Stage<'a> {
    mode: Mode<'a>,
    drives: Option<&'a Drives>,
    /// From the start of the launch.
    step: Value,
    stage: Value,
}

impl Stage<'_> {
    /// The buffer of Ψ that it reads.
    fn input(self) -> Value {
        self.stage & 1
    }

    /// Continues one end of one line by the polynomial through its last nine nodes. On these ghost nodes the
    /// centred stencils equal the one-sided ones, so that the sweep treats all nodes alike.
    fn extrapolate(self, turn: Value) {
        let Mode { arrays, place } = self.mode;
        let line = self.mode.line(self.input(), turn.quotient(4)) + (turn & 1) * place.pitch;
        let is_horizon = (turn & 2).equals(2);
        let (end, inward) = (line + select(is_horizon, place.nodes - 1, 0), select(is_horizon, -1, 1));
        let mut f: Vec<Value> = (0..9).map(|node| arrays.psi.load(end + inward * node, 0)).collect();
        for ghost in 1..=GHOSTS as i32 {
            let next = f[8] + 9.0 * (f[0] - f[7]) - 36.0 * (f[1] - f[6]) + 84.0 * (f[2] - f[5])
                - 126.0 * (f[3] - f[4]);
            arrays.psi.store(end - inward * ghost, 0, next);
            f.insert(0, next);
        }
    }

    /// The whole stage at one node: up through l for the right-hand sides and the forward substitution, and down
    /// for the backward one.
    fn sweep(self, node: Value) {
        let Self { mode, stage, .. } = self;
        let Mode { arrays, place } = mode;
        let (is_first, is_last, highest) = (stage.equals(0), stage.equals(3), place.degrees - 1);
        let (input, output) = (self.input(), 1 - self.input());
        let length = arrays.stage_lengths.at(item(), stage);
        let radial_row = place.first_radial_block * BLOCK as i32 + node;
        let radial = Radial::from_columns(|column| arrays.radial.at(radial_row, column));

        let (below, earlier) = (Pending::zero(), [Pending::zero(), Pending::zero()]);
        repeat(0, place.degrees, |l| {
            let angular = Angular::from_columns(|column| arrays.angular.at(place.first_series + l, column));
            let (psi, slope, curvature) = differences(|offset| mode.psi(input, l, node, offset));
            let (above, row) = (mode.psi(input, (l + 1).min(highest), node, 0), mode.row(l, node));
            let momentum = mode.state(row, select(is_first, MOMENTUM, STAGE_MOMENTUM));
            let restoring = curvature * radial.c2
                + slope * radial.c1_re
                + slope.times_i() * radial.c1_im
                + psi * (radial.c0_re + angular.eigenvalue)
                + psi.times_i() * radial.c0_im;
            let [momentum, restoring] = self.driven(l, node, [momentum, restoring]);
            let rate = momentum
                - slope * radial.b1
                - psi * radial.b0_re
                - psi.times_i() * (radial.b0_im + angular.same)
                - below.get().times_i() * angular.below
                - above.times_i() * angular.above;
            below.set(psi);

            let weighted = mode.state(row, constant(WEIGHTED_PSI)) + rate * length;
            let momentum = mode.state(row, constant(MOMENTUM)) - restoring * length;
            mode.set_state(row, select(is_last, MOMENTUM, STAGE_MOMENTUM), momentum);
            when(is_last, || mode.set_state(row, constant(WEIGHTED_PSI), weighted));

            let factor = mode.factor(row);
            let forward = weighted - earlier[1].get() * factor.far - earlier[0].get() * factor.near;
            earlier[1].set(earlier[0].get());
            earlier[0].set(forward);
            mode.set_psi(output, l, node, forward);
        });

        // What the rows above take off the next two.
        let owed = [Pending::zero(), Pending::zero()];
        repeat(0, place.degrees, |turn| {
            let (l, factor) = (highest - turn, mode.factor(mode.row(highest - turn, node)));
            let psi = mode.psi(output, l, node, 0) * factor.inverse_diagonal - owed[0].get();
            owed[0].set(owed[1].get() + psi * factor.near);
            owed[1].set(psi * factor.far);
            mode.set_psi(output, l, node, psi);
        });
    }

    /// P and C Ψ, with the source where the particle is near.
    fn driven(self, l: Value, node: Value, terms: [Number; 2]) -> [Number; 2] {
        let Some(drives) = self.drives else { return terms };
        let Mode { arrays, place } = self.mode;
        let offset = node - drives.windows.at(self.step * arrays.places.row_count() + item(), 0);
        let start =
            Drives::start(self.step, place.first_series + l, self.stage, argument(arrays.angular.rows()));
        let [momentum, restoring] = terms.map(Pending::new);
        when(offset.ge(0) & offset.lt(WINDOW as i32), || {
            let drive = |line: i32| drives.values.at(start + line * WINDOW as i32 + offset, 0);
            momentum.set(momentum.get() + Complex::new(0, 1).map(drive));
            restoring.set(restoring.get() - Complex::new(2, 3).map(drive));
        });
        [momentum.get(), restoring.get()]
    }
}

/// A value, and its first and second differences.
fn differences(at: impl Fn(i32) -> Number) -> (Number, Number, Number) {
    let (centre, pairs) = (at(0), [1, 2, 3, 4].map(|offset| (at(offset), at(-offset))));
    // The third weight of each stencil is 1.
    let combine = |terms: [Number; 4], weights: [f64; 4]| {
        terms[2] + terms[3] * weights[3] + terms[1] * weights[1] + terms[0] * weights[0]
    };
    let slope = combine(pairs.map(|(ahead, behind)| ahead - behind), SLOPE_WEIGHTS);
    let curvature = combine(pairs.map(|(ahead, behind)| ahead + behind), CURVATURE_WEIGHTS);
    (centre, slope, curvature + centre * CURVATURE_CENTRE)
}

/// A complex variable.
#[derive(Clone, Copy)]
struct Pending(Complex<Variable>);

impl Pending {
    fn new(initial: Number) -> Self {
        Self(initial.map(variable))
    }

    fn zero() -> Self {
        Self::new(Complex::real(constant(0.0)))
    }

    fn get(self) -> Number {
        self.0.map(Variable::get)
    }

    fn set(self, value: Number) {
        self.0.re.set(value.re);
        self.0.im.set(value.im);
    }
}
