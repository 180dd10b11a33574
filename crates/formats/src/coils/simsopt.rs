//! SIMSOPT's JSON: a graph of named objects.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::path::Path;
use std::slice;

use serde_json::Value;

use super::{Coil, CoilSet, FourierCurve, Shape, ensure_within_limits};
use crate::ReadError;
use crate::input;
use crate::text::number::LARGEST;
use crate::text::{Text, quoted};

/// Parsed JSON takes up to forty times the memory of its text.
const MOST_BYTES: u64 = 64 << 20;
/// How long a chain of curves or currents may be.
const MOST_DEPTH: usize = 200;

/// Reads a saved `BiotSavart`, `Coil` or list of coils. Coils that scale the same current form a group.
pub fn read_simsopt(path: &Path) -> Result<CoilSet, ReadError> {
    let set = input::load(path, MOST_BYTES).and_then(|bytes| Text::parse(&bytes, |text| parse(text)));
    set.map_err(|cause| ReadError::new(path, cause))
}

fn parse(text: &str) -> Result<CoilSet, String> {
    let document: Value = serde_json::from_str(&strict_json(text)).map_err(|cause| {
        format!("{}: {cause}", if cause.is_eof() { "the JSON is cut short" } else { "it is not valid JSON" })
    })?;
    let (Some(root), Some(objects)) = (document.get("graph"), document.get("simsopt_objs")) else {
        return Err("it has no `graph` and `simsopt_objs`, as a file that SIMSOPT saved does".to_owned());
    };
    let mut graph = Graph { objects, currents: HashMap::new() };
    let (mut set, mut places, mut size) = (CoilSet::default(), HashMap::new(), 0);
    for coil in graph.coils(root)? {
        let coil = graph.object(coil)?;
        if !["Coil", "RegularizedCoil"].contains(&coil.class) {
            return Err(coil.unknown("a Coil"));
        }
        let (shape, direction) = graph.curve(coil.get("curve")?, &mut Vec::new())?;
        let (current, source) = graph.current(coil.get("current")?, &mut Vec::new())?;
        size += shape.size();
        ensure_within_limits(set.coils.len() + 1, size).map_err(|cause| coil.fault(&cause))?;
        let group = *places.entry(source).or_insert_with(|| {
            set.groups.push(source.chars().take(100).collect());
            set.groups.len() - 1
        });
        set.coils.push(Coil { group, current: direction * current, shape });
    }
    if set.coils.is_empty() { Err("it holds no coils".to_owned()) } else { Ok(set) }
}

/// Python writes `Infinity` and `NaN`, which JSON lacks. They become `null`, which no number accepts.
fn strict_json(text: &str) -> String {
    let mut strict = String::with_capacity(text.len());
    let (mut rest, mut is_in_string, mut is_escaped) = (text, false, false);
    while let Some(next) = rest.chars().next() {
        let word = ["-Infinity", "Infinity", "NaN"].into_iter().find(|word| rest.starts_with(word));
        if let Some(word) = word.filter(|_| !is_in_string) {
            // Padded, so that later errors keep their column.
            strict.push_str(&"null     "[..word.len().max(4)]);
            rest = &rest[word.len()..];
            continue;
        }
        is_in_string ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        rest = &rest[next.len_utf8()..];
        strict.push(if next == '\r' && !rest.starts_with('\n') { '\n' } else { next });
    }
    strict
}

#[derive(Clone, Copy)]
struct Object<'a> {
    name: &'a str,
    class: &'a str,
    value: &'a Value,
}

impl<'a> Object<'a> {
    fn fault(self, cause: &str) -> String {
        format!("object {}: {cause}", quoted(self.name))
    }

    fn unknown(self, expected: &str) -> String {
        self.fault(&format!("the class {} is not supported; expected {expected}", quoted(self.class)))
    }

    fn get(self, key: &str) -> Result<&'a Value, String> {
        self.value.get(key).ok_or_else(|| self.fault(&format!("`{key}` is missing")))
    }

    fn number(self, key: &str) -> Result<f64, String> {
        finite(self.get(key)?).ok_or_else(|| self.fault(&format!("`{key}` is not a finite number")))
    }

    /// A list, or a NumPy array.
    fn numbers(self, key: &str) -> Result<Vec<f64>, String> {
        let value = self.get(key)?;
        let numbers =
            value.get("data").unwrap_or(value).as_array().and_then(|all| all.iter().map(finite).collect());
        numbers.ok_or_else(|| self.fault(&format!("`{key}` is not a list of finite numbers")))
    }

    /// Adds this object to the chain of those that led to it.
    fn enter(self, chain: &mut Vec<&'a str>) -> Result<(), String> {
        if chain.contains(&self.name) {
            return Err(self.fault("its references lead back to itself"));
        }
        if chain.len() == MOST_DEPTH {
            return Err(self.fault(&format!("references are nested past the limit of {MOST_DEPTH}")));
        }
        chain.push(self.name);
        Ok(())
    }
}

fn finite(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.abs() <= LARGEST)
}

struct Graph<'a> {
    objects: &'a Value,
    /// Sums may share their terms, which would otherwise be visited exponentially often.
    currents: HashMap<&'a str, (f64, &'a str)>,
}

impl<'a> Graph<'a> {
    fn object(&self, reference: &'a Value) -> Result<Object<'a>, String> {
        let name = reference["value"].as_str().filter(|_| reference["$type"] == "ref");
        let name = name.ok_or_else(|| format!("{} is not a reference", quoted(reference.to_string())))?;
        let value = self.objects.get(name).ok_or_else(|| format!("object {} is missing", quoted(name)))?;
        Ok(Object { name, class: value["@class"].as_str().unwrap_or_default(), value })
    }

    fn coils(&self, root: &'a Value) -> Result<&'a [Value], String> {
        if let Some(list) = root.as_array() {
            return Ok(list);
        }
        let object = self.object(root)?;
        match object.class {
            "BiotSavart" => object
                .get("coils")?
                .as_array()
                .map(Vec::as_slice)
                .ok_or(object.fault("`coils` is not a list")),
            "Coil" | "RegularizedCoil" => Ok(slice::from_ref(root)),
            _ => Err(object.unknown("a BiotSavart, a Coil or a list of coils")),
        }
    }

    /// The shape, and −1 if it runs against SIMSOPT's curve.
    fn curve(&self, reference: &'a Value, chain: &mut Vec<&'a str>) -> Result<(Shape, f64), String> {
        let curve = self.object(reference)?;
        curve.enter(chain)?;
        match curve.class {
            "CurveXYZFourier" | "JaxCurveXYZFourier" => Ok((Shape::Fourier(self.fourier(curve)?), 1.0)),
            "RotatedCurve" => {
                let (shape, direction) = self.curve(curve.get("curve")?, chain)?;
                let shape = shape.turned(curve.number("phi")?);
                let is_flipped =
                    curve.get("flip")?.as_bool().ok_or(curve.fault("`flip` is not true or false"))?;
                Ok(if is_flipped { (shape.mirrored(), -direction) } else { (shape, direction) })
            }
            _ => Err(curve.unknown("a CurveXYZFourier or a RotatedCurve")),
        }
    }

    fn fourier(&self, curve: Object<'a>) -> Result<FourierCurve, String> {
        let (order, nodes) = (curve.number("order")?, curve.numbers("quadpoints")?);
        let coefficients = self.dofs(curve).unwrap_or_else(|| curve.numbers("x0"))?;
        let for_each_axis = coefficients.len() / 3;
        if coefficients.len() as f64 != 6.0 * order + 3.0 || order.fract() != 0.0 {
            return Err(curve.fault(&format!("{} coefficients do not fit order {order}", coefficients.len())));
        }
        // Each axis has c0, s1, c1, s2, c2, …
        let term = |index: usize| [0, 1, 2].map(|axis| coefficients[axis * for_each_axis + index]);
        let fourier = FourierCurve {
            cos: (0..for_each_axis).step_by(2).map(term).collect(),
            sin: [[0.0; 3]].into_iter().chain((1..for_each_axis).step_by(2).map(term)).collect(),
            nodes: Some(nodes.iter().map(|node| TAU * node).collect()),
        };
        if nodes.is_empty() || !fourier.has_length() {
            return Err(curve.fault("it has no length or no `quadpoints`"));
        }
        Ok(fourier)
    }

    /// An object's degrees of freedom, which override its other entries. Older files have none.
    fn dofs(&self, object: Object<'a>) -> Option<Result<Vec<f64>, String>> {
        let reference = object.value.get("dofs").filter(|dofs| !dofs.is_null())?;
        Some(self.object(reference).and_then(|dofs| dofs.numbers("x")))
    }

    /// The current, and the name of the object of which it is a multiple.
    fn current(&mut self, reference: &'a Value, chain: &mut Vec<&'a str>) -> Result<(f64, &'a str), String> {
        let object = self.object(reference)?;
        if let Some(&known) = self.currents.get(object.name) {
            return Ok(known);
        }
        object.enter(chain)?;
        let (current, source) = match object.class {
            "Current" => match self.dofs(object).transpose()?.as_deref() {
                None => (object.number("current")?, object.name),
                Some(&[current]) => (current, object.name),
                Some(_) => return Err(object.fault("its `dofs` are not one number")),
            },
            "ScaledCurrent" => {
                let (current, source) = self.current(object.get("current_to_scale")?, chain)?;
                (current * object.number("scale")?, source)
            }
            "CurrentSum" => {
                let first = self.current(object.get("current_a")?, chain)?.0;
                (first + self.current(object.get("current_b")?, chain)?.0, object.name)
            }
            _ => return Err(object.unknown("a Current, a ScaledCurrent or a CurrentSum")),
        };
        if current.abs() > LARGEST {
            return Err(object.fault(&format!("its current is past the limit of {LARGEST:e}")));
        }
        chain.pop();
        self.currents.insert(object.name, (current, source));
        Ok((current, source))
    }
}
