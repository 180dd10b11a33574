//! The MATLAB struct `exp_data`, which Bristol's BRAIN saves and arim loads.

use std::io::{self, Write};

use super::{ArrayElement, Capture, Coupling, MOST_ELEMENTS, minus};
use crate::hdf5::Values;
use crate::input::Cause;
use crate::mat::{self, Struct, Value};

pub(super) const VARIABLE: &str = "exp_data";
/// For each axis, the fields that hold the centres of elements and two points on their edges.
const CENTRE: [&str; 3] = ["el_xc", "el_yc", "el_zc"];
const SIDE: [&str; 3] = ["el_x1", "el_y1", "el_z1"];
const END: [&str; 3] = ["el_x2", "el_y2", "el_z2"];

/// Writes a MAT file that holds `exp_data`. A coupling goes in a field of that name, which other readers ignore.
pub fn write_mat(out: impl Write, capture: &Capture) -> io::Result<()> {
    let points = |names: [&'static str; 3], offset: fn(&ArrayElement) -> [f64; 3]| {
        [0, 1, 2].map(|axis| {
            let along = capture.elements.iter().map(|element| element.centre[axis] + offset(element)[axis]);
            (names[axis], Value::row(along))
        })
    };
    let [centres, sides, ends] = [
        points(CENTRE, |_| [0.0; 3]),
        points(SIDE, ArrayElement::half_width),
        points(END, |element| [0.0, 0.5 * element.length, 0.0]),
    ];
    let frequency = ("centre_freq", Value::scalar(capture.centre_frequency.unwrap_or(0.0)));
    let (samples, start) = (capture.samples_per_trace(), capture.start_time - capture.time_zero);
    let elements = |end: usize| Value::row(capture.pairs.iter().map(|pair| (pair[end] + 1) as f64));
    let speed = |speed: Option<f64>| Value::scalar(speed.unwrap_or(0.0));
    let mut fields = vec![
        ("time_data", Value::Singles(vec![samples, capture.pairs.len()], capture.samples[..].into())),
        ("time", Value::column((0..samples).map(|sample| start + sample as f64 * capture.interval))),
        ("tx", elements(0)),
        ("rx", elements(1)),
        ("array", Value::Struct(centres.into_iter().chain(sides).chain(ends).chain([frequency]).collect())),
        // Older readers want the first, and newer ones the second.
        ("ph_velocity", speed(capture.vp)),
        ("material", Value::Struct(vec![("vel_spherical_harmonic_coeffs", speed(capture.vp))])),
    ];
    fields.extend(capture.vs.map(|vs| ("material_T_velocity", Value::scalar(vs))));
    fields.extend(capture.coupling.map(|Coupling { speed, point, normal }| {
        let parts =
            [("speed", Value::scalar(speed)), ("point", Value::row(point)), ("normal", Value::row(normal))];
        ("coupling", Value::Struct(parts.into()))
    }));
    mat::write(out, &[(VARIABLE, Value::Struct(fields))])
}

pub(super) fn read(data: &Struct) -> Result<Capture, Cause> {
    let elements = read_elements(data)?;
    let (senders, receivers) = (element_numbers(data, "tx")?, element_numbers(data, "rx")?);
    if senders.len() != receivers.len() {
        return Err(format!("`tx` lists {} traces, but `rx` lists {}", senders.len(), receivers.len()).into());
    }
    let times = required(data, "time")?.values;
    let samples = read_traces(required(data, "time_data")?, senders.len(), times.len())?;
    let interval = (times[times.len() - 1] - times[0]) / (times.len() - 1).max(1) as f64;
    // A tenth of a step allows for times that were kept as singles or as text.
    let is_off = |(step, time): (usize, &f64)| {
        !time.is_finite() || (time - times[0] - step as f64 * interval).abs() > 0.1 * interval.abs()
    };
    if let Some(sample) = times.iter().enumerate().position(is_off) {
        return Err(format!("`time` does not go in even steps at sample {}", sample + 1).into());
    }
    let known = |paths: &[&str]| -> Result<Option<f64>, Cause> {
        let found: Vec<_> = paths.iter().map(|path| data.numbers(path)).collect::<Result<_, _>>()?;
        let mut scalars = found.into_iter().flatten().filter(|numbers| numbers.values.len() == 1);
        Ok(scalars.find_map(|numbers| super::known(numbers.values[0])))
    };
    let vector = |path: &str| -> Result<[f64; 3], Cause> {
        required(data, path)?
            .values
            .try_into()
            .map_err(|_| format!("`{path}` must hold three numbers").into())
    };
    let coupling = |speed| -> Result<Coupling, Cause> {
        let normal = super::unit(vector("coupling.normal")?).ok_or("`coupling.normal` has no direction")?;
        Ok(Coupling { speed, point: vector("coupling.point")?, normal })
    };
    Ok(Capture {
        elements,
        pairs: senders.into_iter().zip(receivers).map(Into::into).collect(),
        start_time: times[0],
        interval,
        samples,
        time_zero: 0.0,
        centre_frequency: known(&["array.centre_freq"])?,
        vp: known(&["material_L_velocity", "material.vel_spherical_harmonic_coeffs", "ph_velocity"])?,
        vs: known(&["material_T_velocity"])?,
        coupling: known(&["coupling.speed"])?.map(coupling).transpose()?,
    })
}

fn required(data: &Struct, path: &str) -> Result<Values<f64>, Cause> {
    data.numbers(path)?.ok_or_else(|| format!("`{VARIABLE}.{path}` is missing or empty").into())
}

fn element_numbers(data: &Struct, path: &str) -> Result<Vec<usize>, Cause> {
    required(data, path)?.values.iter().map(|&number| super::index_of(number, path)).collect()
}

/// MATLAB's layout has a trace in each column. The other is taken too where the sizes leave no doubt.
fn read_traces(data: Values<f64>, traces: usize, samples: usize) -> Result<Vec<f32>, Cause> {
    let Values { mut shape, values } = data;
    if shape == [traces, samples] {
        return Ok(values.iter().map(|&value| value as f32).collect());
    }
    if shape == [samples, traces] {
        let trace = |trace: usize| values[trace..].iter().step_by(traces).map(|&value| value as f32);
        return Ok((0..traces).flat_map(trace).collect());
    }
    shape.reverse();
    let shape: Vec<String> = shape.iter().map(usize::to_string).collect();
    Err(format!(
        "`time_data` is {}, but `time` has {samples} samples and `tx` lists {traces} traces",
        shape.join(" × ")
    )
    .into())
}

fn read_elements(data: &Struct) -> Result<Vec<ArrayElement>, Cause> {
    let count = required(data, "array.el_xc")?.values.len();
    if count > MOST_ELEMENTS {
        return Err(format!("its array has {count} elements, where 1 to {MOST_ELEMENTS} are allowed").into());
    }
    let points = |names: [&str; 3], defaults: &[[f64; 3]]| -> Result<Vec<[f64; 3]>, Cause> {
        let mut points = defaults.to_vec();
        for (axis, name) in names.into_iter().enumerate() {
            let Some(Values { values, .. }) = data.numbers(&format!("array.{name}"))? else { continue };
            if values.len() != count {
                return Err(format!(
                    "`array.el_xc` has {count} elements, but `array.{name}` has {}",
                    values.len()
                )
                .into());
            }
            points.iter_mut().zip(values).for_each(|(point, value)| point[axis] = value);
        }
        Ok(points)
    };
    let centres = points(CENTRE, &vec![[0.0; 3]; count])?;
    let (sides, ends) = (points(SIDE, &centres)?, points(END, &centres)?);
    // Measured arrays lie in the plane z = 0, and put their first point on either side.
    let is_on_top = centres.iter().chain(&sides).all(|point| point[2] == 0.0);
    let element = |index: usize| {
        let centre = centres[index];
        let [side, end] = [sides[index], ends[index]].map(|point| minus(point, centre));
        let normal = super::unit([-side[2], 0.0, side[0]]).filter(|_| !is_on_top);
        ArrayElement {
            centre,
            normal: normal.unwrap_or([0.0, 0.0, 1.0]),
            width: 2.0 * side[0].hypot(side[2]).max(end[0].hypot(end[2])),
            length: 2.0 * side[1].abs().max(end[1].abs()),
        }
    };
    Ok((0..count).map(element).collect())
}
