//! Reads an energy that is typed into the case, and checks it at rest.

use fieldsmith_study::field::{Definitions, Expression, Formulas};
use fieldsmith_study::units::significant;
use fieldsmith_study::{Diagnostic, quote_key};

use super::laws::{CLEARANCE, INVARIANTS, TypedEnergy};
use super::{Kind, Law, Material};
use crate::case::MaterialCase;
use crate::formulas::Constants;

/// Second derivatives of a longer formula take minutes to compile.
const MOST_OPERATIONS: usize = 1000;

/// The strain at which differences measure the moduli. They are then good to about its square.
const PROBE: f64 = 1e-4;

pub fn read(
    text: &str,
    case: &MaterialCase,
    path: &str,
    constants: &mut Constants,
) -> Result<Material, Diagnostic> {
    if let Some(key) = case.given_parameters().find(|key| !matches!(*key, "K" | "parameters")) {
        return Err(Diagnostic::error(format!("`{key}` has no meaning beside `energy`"))
            .at_key(format!("{path}.{key}"), "")
            .help(format!("name it in a table, as in parameters = {{ {key} = 1 }}")));
    }
    let bulk_path = format!("{path}.K");
    let added = case.bulk.as_ref().map(|bulk| constants.number(bulk, &bulk_path)).transpose()?;
    if added.is_some_and(|bulk| bulk <= 0.0) {
        let error = Diagnostic::error(format!("`{bulk_path}` is impossible"));
        return Err(error.at(bulk_path, "it must be positive"));
    }
    let (energy, parameters) = parse(text, case, path, constants)?;
    let refuse =
        |message: &str, label: String| Diagnostic::error(message).at(format!("{path}.energy"), label);
    if energy.formula.expression().0.nodes().count() > MOST_OPERATIONS {
        return Err(refuse("the energy is too long", format!("the limit is {MOST_OPERATIONS} operations")));
    }

    let at =
        |logarithms: [f64; 3]| energy.formula.evaluate(&[&invariants(logarithms), &parameters[..]].concat());
    let at_rest = at([0.0; 3]);
    let [swollen, shrunk] = [PROBE, -PROBE].map(|strain| at([strain / 3.0; 3]));
    let stress = (swollen - shrunk) / (2.0 * PROBE);
    let bulk_modulus = (swollen + shrunk - 2.0 * at_rest) / (PROBE * PROBE) + added.unwrap_or(0.0);
    let shear_modulus = (at([PROBE, -PROBE, 0.0]) - at_rest) / (2.0 * PROBE * PROBE);
    if !(stress + bulk_modulus + shear_modulus).is_finite() {
        return Err(refuse("the energy is not a number at rest", "it must be finite near J = 1".into()));
    }
    if stress.abs() > 1e-6 * (bulk_modulus.abs() + shear_modulus.abs()) {
        let label = format!("it gives a tension of {} in all directions", significant(stress, 4));
        return Err(refuse("the energy leaves a stress at rest", label)
            .help("use the isochoric I1bar and I2bar, or add a term in log(J) that balances it"));
    }
    if shear_modulus <= 1e-9 * bulk_modulus.abs() {
        let label = format!("its shear modulus at rest is {}", significant(shear_modulus, 4));
        return Err(refuse("the energy does not resist shear", label));
    }
    if bulk_modulus <= 1e-5 * shear_modulus {
        return Err(refuse("the energy does not resist a change of volume", String::new())
            .help("add a bulk modulus `K` beside `energy`"));
    }
    Ok(Material {
        kind: Kind {
            law: Law::Typed(Box::new(energy)),
            has_bulk_term: added.is_some(),
            mean_dilatation: false,
        },
        numbers: [vec![added.unwrap_or(0.0), at_rest], parameters].concat(),
        shear_modulus,
        bulk_modulus,
    })
}

/// Parameters that are numbers become variables of the formula, so that a new value compiles nothing. Those
/// that use the invariants stay abbreviations.
fn parse(
    text: &str,
    case: &MaterialCase,
    path: &str,
    constants: &Constants,
) -> Result<(TypedEnergy, Vec<f64>), Diagnostic> {
    let (table, energy_path) = (format!("{path}.parameters"), format!("{path}.energy"));
    let shared = constants.definitions().filter(|(name, _)| !INVARIANTS.contains(name));
    let mut names: Definitions =
        shared.map(|(name, value)| (name.into(), Expression::Number(value))).collect();
    names.extend(case.parameters.clone());
    let mut formulas = Formulas::in_table(&table, &INVARIANTS, &names)?;
    let (mut variables, mut values, mut abbreviations) =
        (INVARIANTS.to_vec(), Vec::new(), Definitions::new());
    for (name, definition) in &names {
        let path = format!("{table}.{}", quote_key(name));
        let formula = formulas.parse(name, &path)?;
        if (0..INVARIANTS.len()).any(|invariant| formula.depends_on(invariant)) {
            abbreviations.insert(name.clone(), definition.clone());
        } else {
            variables.push(name);
            values.push(formula.evaluate(&[0.0; INVARIANTS.len()]));
        }
    }
    let formula = Formulas::in_table(&table, &variables, &abbreviations)?.parse(text, &energy_path)?;
    let source = variables.iter().chain([&text]).map(|&text| text.to_owned());
    let source = source.chain(abbreviations.iter().map(|(name, text)| format!("{name} = {text}")));
    Ok((TypedEnergy { formula, source: source.collect() }, values))
}

/// From the logarithms of the principal stretches.
fn invariants(logarithms: [f64; 3]) -> [f64; 6] {
    let [a, b, c] = logarithms.map(|logarithm| (2.0 * logarithm).exp());
    let (first, second, third) = (a + b + c, a * b + b * c + c * a, a * b * c);
    [
        first,
        second,
        third,
        first / third.cbrt() + CLEARANCE,
        second / third.cbrt().powi(2) + CLEARANCE,
        third.sqrt(),
    ]
}
