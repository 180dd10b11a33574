//! The field at listed points.

use std::time::Instant;

use fieldsmith_device::{Call, DeviceArray};
use fieldsmith_kernel::map::{Order, item};
use fieldsmith_kernel::{Number, Precision, select};
use fieldsmith_study::Error;

use super::{Extras, Field, Query, vector_at};
use crate::engine::{Engine, paced};
use crate::space::Point;

const MOST_POINTS_A_LAUNCH: usize = 1 << 17;

#[derive(Clone, Copy, Debug)]
pub struct Reading<T = f64> {
    pub b: [T; 3],
    /// `[i][j]` is ∂B_i/∂x_j.
    pub gradient: Option<[[T; 3]; 3]>,
    pub potential: Option<[T; 3]>,
    /// On a wire, whose own part is then left out, or outside the table.
    pub is_unsound: bool,
}

impl Field {
    pub fn read<T: Number>(
        &self,
        engine: &Engine,
        points: &[Point],
        extras: Extras,
    ) -> Result<Vec<Reading<T>>, Error> {
        let mut readings = Vec::with_capacity(points.len());
        let point = |index: usize| points[index];
        self.visit(engine, "computing the field", points.len(), point, extras, |_, reading| {
            readings.push(reading)
        })?;
        Ok(readings)
    }

    /// Hands over the readings at `count` points, in order.
    pub fn visit<T: Number>(
        &self,
        engine: &Engine,
        task: &str,
        count: usize,
        point: impl Fn(usize) -> Point,
        extras: Extras,
        mut take: impl FnMut(usize, Reading<T>),
    ) -> Result<(), Error> {
        if count == 0 {
            return Ok(());
        }
        let (most, columns) = (count.min(MOST_POINTS_A_LAUNCH), extras.values());
        let places = engine.maps.reals("places", most, 3, Order::Interleaved)?;
        let readings = engine.maps.reals("readings", most, columns, Order::Interleaved)?;
        let flags = engine.integers("flags", &vec![0; most], 1)?;
        let call = self.call(engine, &places, &readings, &flags, extras)?;

        let (mut done, mut batch) = (0, engine.first_items(self.cost() * columns / 3));
        while done < count {
            engine.progress(task, done as u64, count as u64)?;
            batch = batch.min(most).min(count - done);
            places.write_rows(0, &(done..done + batch).flat_map(&point).collect::<Vec<f64>>())?;
            call.set_items(batch)?;
            engine.compile(&call)?;
            let started = Instant::now();
            call.run()?;
            let (values, flags) = (readings.read_rows::<T>(0..batch)?, flags.read_rows::<i32>(0..batch)?);
            let seconds = started.elapsed().as_secs_f64();
            for (index, (row, flag)) in (done..).zip(values.chunks(columns).zip(flags)) {
                let three = |first: usize, stride: usize| [0, 1, 2].map(|at| row[first + stride * at]);
                let gradient = extras.gradient.then(|| [3, 4, 5].map(|first| three(first, 3)));
                let potential = extras.potential.then(|| three(columns - 3, 1));
                take(index, Reading { b: three(0, 1), gradient, potential, is_unsound: flag != 0 });
            }
            (done, batch) = (done + batch, paced(batch, seconds));
        }
        Ok(())
    }

    fn call(
        &self,
        engine: &Engine,
        places: &DeviceArray,
        readings: &DeviceArray,
        flags: &DeviceArray,
        extras: Extras,
    ) -> Result<Call, Error> {
        let rounding = match engine.context.precision {
            Precision::F32 => f64::from(f32::EPSILON),
            Precision::F64 => f64::EPSILON,
            Precision::Dd => f64::EPSILON * f64::EPSILON,
        };
        Ok(engine.maps.call("field", places.rows(), || {
            let x = vector_at(places, item(), 0);
            let answer = self.at(Query { x, wire_radius: 2.0 * rounding * x.norm(), extras });
            let mut is_unsound = answer.is_unsound;
            for (column, value) in answer.values.into_iter().enumerate() {
                readings.store(item(), column, select(value.is_finite(), value, 0.0));
                is_unsound = is_unsound | !value.is_finite();
            }
            flags.store(item(), 0, select(is_unsound, 1, 0));
        })?)
    }
}
