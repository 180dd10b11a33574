//! The body of the tracing map: one line, for as many steps as a launch allows.
//!
//! The line obeys dx/ds = ±B/|B|. Everything that a step depends on is kept between launches, so their lengths
//! change no result.

use fieldsmith_kernel::map::{Private, Variable, argument, item, leave, private, repeat, variable, when};
use fieldsmith_kernel::{Value, Vector3, constant, select};

use super::curve::Curve;
use super::layout::{Layout, POSITION, Real, Setting, Status, WHOLE_WAY, WHOLES, Whole};
use super::plan::{End, Plan, Stepping};
use super::tableau::DORMAND_PRINCE_ERRORS;
use crate::field::{Extras, Field, Query, vector};

pub struct Line<'a> {
    pub layout: &'a Layout,
    pub plan: &'a Plan<'a>,
    field: &'a Field,
    reals: Vec<Variable>,
    wholes: Vec<Variable>,
    /// The records of this launch.
    pub stored: Variable,
    /// Each stage's slope less the first. Differences keep rounding out of the error estimates.
    slopes: Private,
}

/// A step that has been tried.
pub struct Trial {
    pub step: Value,
    pub state: Vec<Value>,
    slope: Vec<Value>,
    /// The end that one of its stages ran into, or 0.
    obstacle: Value,
    /// The end to give a line that can go no further.
    stall: Value,
    /// Whether the stages of the dense output were computed.
    pub is_dense: Value,
}

pub fn trace(layout: &Layout, plan: &Plan, field: &Field) {
    let row = layout.active.at(item(), 0);
    let line = Line {
        layout,
        plan,
        field,
        reals: (0..layout.reals.columns()).map(|column| variable(layout.reals.load(row, column))).collect(),
        wholes: (0..WHOLES).map(|column| variable(layout.wholes.load(row, column))).collect(),
        stored: variable(constant(0)),
        slopes: private(layout.reals.ty(), layout.tableau.stages.len() * layout.dimension),
    };
    repeat(0, layout.budget.at(0, 0), |_| {
        let is_full = line.stored.get().gt(argument(layout.capacity - layout.burst));
        leave(row.lt(0) | line.whole(Whole::End).get().gt(0) | is_full);
        line.step();
    });
    line.reals.iter().enumerate().for_each(|(column, value)| layout.reals.store(row, column, value.get()));
    line.wholes.iter().enumerate().for_each(|(column, value)| layout.wholes.store(row, column, value.get()));
    line.report();
}

impl Line<'_> {
    pub fn real(&self, which: Real) -> &Variable {
        &self.reals[which as usize]
    }

    pub fn whole(&self, which: Whole) -> &Variable {
        &self.wholes[which as usize]
    }

    /// The position and tangents.
    pub fn state(&self) -> &[Variable] {
        &self.reals[POSITION..POSITION + self.layout.dimension]
    }

    fn slope(&self) -> &[Variable] {
        &self.reals[POSITION + self.layout.dimension..]
    }

    pub fn position(&self) -> Vector3 {
        vector(&values(&self.state()[..3]))
    }

    pub fn is_adaptive(&self) -> bool {
        matches!(self.plan.stepping, Stepping::Adaptive(_))
    }

    /// Ends the line where the condition holds, unless it has ended already.
    pub fn end_if(&self, condition: Value, end: End) {
        let so_far = self.whole(Whole::End);
        so_far.set(select(condition & so_far.get().equals(0), end as i32, so_far.get()));
    }

    fn step(&self) {
        let setting = |which| self.layout.setting(which);
        let remaining = setting(Setting::Limit) - self.real(Real::Length).get();
        let step = self.real(Real::Step).get().min(setting(Setting::LongestStep));
        let step = self.short_of_a_quarter_turn(step).min(remaining);
        // A step of no length finds the first slope, which spares the kernel a second copy of the field.
        let is_fresh = self.whole(Whole::Steps).get().lt(0);
        let trial = self.try_step(select(is_fresh, 0.0, step));
        let mut is_good = trial.obstacle.equals(0);
        let mut is_hopeless = !is_good;
        if self.is_adaptive() {
            let error = self.error(&trial);
            let factor = select(is_good, (0.9 / error.sqrt().sqrt().sqrt()).max(0.2), 0.5);
            is_good = is_good & error.le(1.0);
            is_hopeless = !is_good & (is_fresh | step.le(setting(Setting::ShortestStep)));
            let next = step * factor.min(self.real(Real::MostGrowth).get());
            self.real(Real::Step).set(next.max(setting(Setting::ShortestStep)));
            self.real(Real::MostGrowth).set(select(is_good, 5.0, 1.0));
        }
        self.whole(Whole::End).set(select(
            is_hopeless,
            select(trial.obstacle.gt(0), trial.obstacle, trial.stall),
            0,
        ));
        when(is_good & is_fresh, || self.set_out(&trial));
        when(is_good & !is_fresh, || {
            self.advance(&trial);
            let is_last = step.ge(remaining) | self.whole(Whole::Steps).get().ge(argument(self.plan.steps));
            self.end_if(is_last, End::Limit);
        });
    }

    fn try_step(&self, step: Value) -> Trial {
        let Layout { tableau, dimension, stages, .. } = self.layout;
        let (start, first) = (values(self.state()), values(self.slope()));
        let (state, slope) = (variables(&start), variables(&first));
        let [obstacle, stall, is_dense] = [0; 3].map(|zero| variable(constant(zero)));
        let slot = |stage: Value, component: usize| stage * *dimension as i32 + component as i32;
        repeat(1, tableau.stages.len() as i32, |stage| {
            let means: Vec<_> = first.iter().map(|&first| variable(stages.at(stage, 0) * first)).collect();
            repeat(1, stage, |earlier| {
                for (component, mean) in means.iter().enumerate() {
                    mean.set(
                        mean.get() + stages.at(stage, earlier) * self.slopes.get(slot(earlier, component)),
                    );
                }
            });
            let here: Vec<Value> =
                start.iter().zip(&means).map(|(&start, mean)| start + step * mean.get()).collect();
            let (rates, met, if_stalled) = self.rates(&here, vector(&first));
            for component in 0..*dimension {
                self.slopes.set(slot(stage, component), rates[component] - first[component]);
            }
            obstacle.set(met);
            let is_last = stage.equals(tableau.last as i32);
            when(is_last, || {
                set_all(&state, &here);
                set_all(&slope, &rates);
                stall.set(if_stalled);
                is_dense.set(select(self.has_event(vector(&here), step), 1, 0));
            });
            leave(met.gt(0) | is_last & is_dense.get().equals(0));
        });
        let (state, slope, is_dense) = (values(&state), values(&slope), is_dense.get().gt(0));
        Trial { step, state, slope, obstacle: obstacle.get(), stall: stall.get(), is_dense }
    }

    /// The slopes of a state, the end that it runs into or 0, and the end for a line that stalls there.
    fn rates(&self, state: &[Value], heading: Vector3) -> (Vec<Value>, Value, Value) {
        let extras = Extras { gradient: self.plan.tangents, potential: false };
        let wire_radius = self.layout.setting(Setting::WireRadius);
        let answer = self.field.at(Query { x: vector(state), wire_radius, extras });
        let (b, sign) = (vector(&answer.values), self.real(Real::Sign).get());
        let (strength, inverse) = (b.norm(), sign / b.norm());
        let direction = b * inverse;
        let mut rates = direction.0.to_vec();
        for tangent in state[3..].chunks(3) {
            let by = |axis: usize| vector(&answer.values[3 + 3 * axis..]) * tangent[axis];
            let change = by(0) + by(1) + by(2);
            rates.extend(((change - direction * direction.dot(change)) * inverse).0);
        }
        // Only at a null or a wire does the direction reverse within a step, however short.
        let is_weak = strength.lt(self.layout.setting(Setting::WeakField)) | strength.equals(0.0);
        let stall = select(is_weak, End::ZeroField as i32, End::NearWire as i32);
        let unsound = if matches!(self.field, Field::Table(_)) { End::LeftGrid } else { End::NearWire };
        let is_steady = direction.dot(heading).ge(0.0) & inverse.is_finite();
        (rates, select(answer.is_unsound, unsound as i32, select(is_steady, 0, stall)), stall)
    }

    /// A sum of the stages' slopes, with weights that add up to zero.
    fn combined(&self, weights: &[f64], component: usize) -> Value {
        let terms = weights.iter().enumerate().skip(1).filter(|(_, weight)| **weight != 0.0);
        terms
            .map(|(stage, &weight)| {
                weight * self.slopes.get((stage * self.layout.dimension + component) as i32)
            })
            .sum()
    }

    /// Hairer's estimate, over the tolerance. Tangents count as displacements of a tenth of the machine's size,
    /// or, once they have grown, relative to themselves.
    fn error(&self, trial: &Trial) -> Value {
        let setting = |which| self.layout.setting(which);
        let [fifth, third] = DORMAND_PRINCE_ERRORS.map(|weights| {
            let square = |component: usize| {
                let mut scale = trial.step / setting(Setting::Tolerance);
                if component >= 3 {
                    scale = scale * 0.1 * setting(Setting::Size)
                        / vector(&trial.state[component / 3 * 3..]).norm().max(1.0);
                }
                let part = self.combined(weights, component) * scale;
                part * part
            };
            (0..self.layout.dimension).map(square).sum::<Value>()
        });
        fifth / (fifth + 0.01 * third + 1e-30).sqrt()
    }

    /// Chooses between B and −B at the start.
    fn set_out(&self, trial: &Trial) {
        let heading = self.layout.setting(Setting::Heading);
        let is_falling = toroidal(vector(&trial.state), vector(&trial.slope)).lt(0.0);
        let sign = select(is_falling & self.layout.setting(Setting::IsToroidal).gt(0.0), -heading, heading);
        self.real(Real::Sign).set(sign);
        self.real(Real::Sense).set(select(is_falling, -sign, sign));
        self.slope().iter().zip(&trial.slope).for_each(|(kept, &slope)| kept.set(sign * slope));
        self.whole(Whole::Steps).set(constant(0));
        self.wind(vector(&trial.state));
        self.end_if(self.beyond_torus(vector(&trial.state)).gt(0.0), End::Outside);
    }

    fn advance(&self, trial: &Trial) {
        let (state, share) = self.meet_events(trial);
        let (length, lost) = (self.real(Real::Length), self.real(Real::LostLength));
        let (before, gain) = (length.get(), share * trial.step + lost.get());
        length.set(before + gain);
        lost.set(gain - (length.get() - before));
        set_all(self.state(), &state);
        set_all(self.slope(), &trial.slope);
        self.whole(Whole::Steps).set(self.whole(Whole::Steps).get() + 1);
        self.wind(vector(&state));
        let is_turning =
            (self.real(Real::Sense).get() * toroidal(vector(&state), vector(&trial.slope))).le(0.0);
        self.end_if(is_turning & self.plane_count().gt(0), End::TurnedBack);
    }

    /// The dense output of a step, before the line has advanced.
    pub fn curve(&self, trial: &Trial) -> Curve {
        let (start, first, step) = (values(self.state()), values(self.slope()), trial.step);
        let of = |component: usize| {
            let (change, first, last) =
                (trial.state[component] - start[component], first[component], trial.slope[component]);
            let hermite = [change, step * first - change, 2.0 * change - step * (first + last)];
            let higher =
                self.layout.tableau.dense.iter().map(|weights| step * self.combined(weights, component));
            hermite.into_iter().chain(higher).collect()
        };
        Curve { coefficients: (0..self.layout.dimension).map(of).collect(), start }
    }

    fn report(&self) {
        let real = self.layout.reals.ty();
        let share =
            |which, limit: usize| self.whole(which).get().convert(real) / argument(limit).convert(real);
        let counted = share(Whole::Steps, self.plan.steps).max(share(Whole::Records, self.plan.records));
        let progress = counted.max(self.real(Real::Length).get() / self.layout.setting(Setting::Limit));
        for (column, value) in [
            (Status::End, self.whole(Whole::End).get()),
            (Status::Stored, self.stored.get()),
            (Status::IsRising, select(self.real(Real::Sense).get().gt(0.0), 1, 0)),
            (Status::Progress, (progress * WHOLE_WAY).to_integer()),
        ] {
            self.layout.statuses.store(item(), column as usize, value);
        }
    }
}

/// R times the φ component.
fn toroidal(Vector3([x, y, _]): Vector3, direction: Vector3) -> Value {
    x * direction.0[1] - y * direction.0[0]
}

pub fn values(variables: &[Variable]) -> Vec<Value> {
    variables.iter().map(|variable| variable.get()).collect()
}

pub fn variables(values: &[Value]) -> Vec<Variable> {
    values.iter().map(|&value| variable(value)).collect()
}

pub fn set_all(variables: &[Variable], values: &[Value]) {
    variables.iter().zip(values).for_each(|(variable, &value)| variable.set(value));
}
