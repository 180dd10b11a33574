//! What a line meets within a step: the wall, the edge of its torus, planes, and the points of its path.

use std::f64::consts::TAU;

use fieldsmith_kernel::map::{Variable, argument, item, leave, repeat, variable, when};
use fieldsmith_kernel::{Value, Vector3, constant, select};

use super::curve::Curve;
use super::kernel::{Line, Trial, set_all, values, variables};
use super::layout::{Real, Setting, Whole};
use super::plan::{End, Recording};
use crate::field::vector;

/// A step is searched at so many points for its way out of the torus.
const TORUS_SAMPLES: i32 = 32;

impl Line<'_> {
    /// Adaptive lines share one kernel whatever they record. Fixed steps that record nothing get a leaner one.
    fn may_record(&self) -> bool {
        self.is_adaptive() || !matches!(self.plan.recording, Recording::Nothing)
    }

    pub fn plane_count(&self) -> Value {
        argument(if let Recording::Crossings(planes) = self.plan.recording {
            planes.angles().len()
        } else {
            0
        })
    }

    pub fn short_of_a_quarter_turn(&self, step: Value) -> Value {
        if !self.may_record() {
            return step;
        }
        let longest = (0.5 * radius(self.position())).max(self.layout.setting(Setting::ShortestStep));
        select(self.plane_count().gt(0), step.min(longest), step)
    }

    /// Positive outside the torus.
    pub fn beyond_torus(&self, point: Vector3) -> Value {
        let (across, up) = (radius(point) - self.layout.setting(Setting::MajorRadius), point.0[2]);
        (across * across + up * up).sqrt() - self.layout.setting(Setting::MinorRadius)
    }

    /// The normal of the next plane, pointing onwards, and its radial direction.
    fn next_plane(&self) -> (Vector3, Vector3) {
        let (count, sense) = (self.plane_count(), self.real(Real::Sense).get());
        let row = self.whole(Whole::Records).get().remainder(count.max(1)) + select(sense.gt(0.0), 0, count);
        let [cos, sin] = [0, 1].map(|column| self.layout.planes.at(row, column));
        (Vector3([-sin * sense, cos * sense, constant(0.0)]), Vector3([cos, sin, constant(0.0)]))
    }

    /// How far ahead the next point of the path lies.
    fn next_point(&self) -> Value {
        let number = (self.whole(Whole::Records).get() + 1).convert(self.layout.reals.ty());
        number * self.layout.setting(Setting::Spacing) - self.real(Real::Length).get()
    }

    /// Whether a step that ends at `end` needs its dense output.
    pub fn has_event(&self, end: Vector3, step: Value) -> Value {
        if self.plan.wall.is_some() {
            return step.gt(0.0);
        }
        let is_across = self.plane_count().gt(0) & self.next_plane().0.dot(end).ge(0.0);
        is_across | is_within(self.next_point(), step) | self.may_have_left(end, step)
    }

    /// An adaptive step is long enough to leave the torus and come back.
    fn may_have_left(&self, end: Vector3, step: Value) -> Value {
        self.beyond_torus(end).gt(if self.is_adaptive() { -step } else { constant(0.0) })
    }

    /// Deals with the events of a good step in order. Returns the state where the step stops, and the share
    /// of it that was taken.
    pub fn meet_events(&self, trial: &Trial) -> (Vec<Value>, Value) {
        let (state, stop) = (variables(&trial.state), variable(constant(1.0)));
        if self.may_record() || self.plan.wall.is_some() {
            when(trial.is_dense, || {
                let curve = self.curve(trial);
                let cut = |t: Value, end: End| {
                    set_all(&state[..3], &curve.point(t).0);
                    stop.set(t);
                    self.whole(Whole::End).set(constant(end as i32));
                };
                if let Some(wall) = self.plan.wall {
                    let is_first = self.whole(Whole::Steps).get().equals(0);
                    let (face, t) =
                        wall.first_hit(&curve, trial.step, is_first, self.layout.setting(Setting::Size));
                    self.whole(Whole::Face).set(face);
                    when(face.ge(0), || cut(t, End::Wall));
                }
                if self.is_adaptive() {
                    when(self.may_have_left(vector(&values(&state)), trial.step), || {
                        let part = stop.get() / f64::from(TORUS_SAMPLES);
                        repeat(0, TORUS_SAMPLES, |sample| {
                            let [from, to] =
                                [sample, sample + 1].map(|at| at.convert(self.layout.reals.ty()) * part);
                            let is_outside = self.beyond_torus(curve.point(to)).gt(0.0);
                            when(is_outside, || {
                                cut(curve.meet(|point| self.beyond_torus(point), from, to), End::Outside)
                            });
                            leave(is_outside);
                        });
                    });
                }
                if self.may_record() {
                    self.record_all(&curve, trial.step, vector(&values(&state)), &stop, |t| {
                        cut(t, End::Limit)
                    });
                }
            });
        }
        // As in BS-SOLCTRA, fixed steps end at their first point outside.
        let state = values(&state);
        self.end_if(self.beyond_torus(vector(&state)).gt(0.0), End::Outside);
        (state, stop.get())
    }

    fn record_all(&self, curve: &Curve, step: Value, end: Vector3, stop: &Variable, finish: impl Fn(Value)) {
        let (records, has_planes, last) = (self.whole(Whole::Records), self.plane_count().gt(0), stop.get());
        repeat(0, argument(self.layout.burst), |_| {
            let ((normal, outward), ahead) = (self.next_plane(), self.next_point());
            leave(!(has_planes & normal.dot(end).ge(0.0) | is_within(ahead, last * step)));
            let found = variable(ahead / step);
            when(has_planes, || found.set(curve.meet(|point| normal.dot(point), constant(0.0), last)));
            let t = found.get();

            let mut record = curve.point(t).0.to_vec();
            record.extend([self.real(Real::Length).get() + t * step, self.real(Real::Winding).get()]);
            for first in (3..self.layout.dimension).step_by(3) {
                // The neighbouring line reaches the plane a little sooner or later.
                let (tangent, velocity) = (curve.vector(first, t), curve.velocity(t));
                let in_plane = tangent - velocity * (normal.dot(tangent) / normal.dot(velocity));
                record.extend([outward.dot(in_plane), in_plane.0[2]]);
            }
            let row = item() * argument(self.layout.capacity) + self.stored.get();
            record
                .into_iter()
                .enumerate()
                .for_each(|(column, value)| self.layout.records.store(row, column, value));
            self.stored.set(self.stored.get() + 1);
            records.set(records.get() + 1);

            let is_last = records.get().ge(argument(self.plan.records));
            when(is_last, || finish(t));
            leave(is_last);
        });
    }

    /// Follows the angle of a line about the axis, which changes by much less than π in a step.
    pub fn wind(&self, point: Vector3) {
        if !self.may_record() {
            return;
        }
        let (axis, count) = (&self.layout.axis, argument(self.plan.axis.map_or(0, <[_]>::len)));
        when(count.gt(0), || {
            let along = (point.0[1].atan2(point.0[0]) / TAU + 1.0) * count.convert(axis.ty());
            let (before, share) = (along.floor().to_integer().max(0), along - along.floor());
            let [r, z] = [0, 1].map(|column| {
                let [from, to] = [before, before + 1].map(|row| axis.at(row.remainder(count.max(1)), column));
                from + share * (to - from)
            });
            let (angle, winding) = ((point.0[2] - z).atan2(radius(point) - r), self.real(Real::Winding));
            winding.set(angle + TAU * ((winding.get() - angle) / TAU + 0.5).floor());
        });
    }
}

fn radius(Vector3([x, y, _]): Vector3) -> Value {
    (x * x + y * y).sqrt()
}

/// A point of the path that rounding puts just beyond a step still belongs to it.
fn is_within(distance: Value, step: Value) -> Value {
    distance.le(step * (1.0 + 1e-6))
}
