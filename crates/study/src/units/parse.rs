//! Reads text such as `2.7 g/cm^3` into an SI value and its dimension.

/// Powers of metre, kilogram, second, radian and ampere.
pub(super) type Dimension = [i32; 5];

/// `factor × 10^decade` in SI. The power of ten stays apart so that `0.05 mm` is exactly `5e-5`.
#[derive(Clone, Copy)]
struct Unit {
    factor: f64,
    decade: i32,
    dimension: Dimension,
}

const fn unit(factor: f64, decade: i32, dimension: Dimension) -> Unit {
    Unit { factor, decade, dimension }
}

const TAKE_PREFIXES: [(&str, Unit); 10] = [
    ("m", unit(1.0, 0, [1, 0, 0, 0, 0])),
    ("g", unit(1.0, -3, [0, 1, 0, 0, 0])),
    ("s", unit(1.0, 0, [0, 0, 1, 0, 0])),
    ("Hz", unit(1.0, 0, [0, 0, -1, 0, 0])),
    ("N", unit(1.0, 0, [1, 1, -2, 0, 0])),
    ("Pa", unit(1.0, 0, [-1, 1, -2, 0, 0])),
    ("bar", unit(1.0, 5, [-1, 1, -2, 0, 0])),
    ("P", unit(1.0, -1, [-1, 1, -1, 0, 0])),
    ("rad", unit(1.0, 0, [0, 0, 0, 1, 0])),
    ("A", unit(1.0, 0, [0, 0, 0, 0, 1])),
];

const DEGREE: Unit = unit(std::f64::consts::PI / 180.0, 0, [0, 0, 0, 1, 0]);

const STAND_ALONE: [(&str, Unit); 6] = [
    ("in", unit(254.0, -4, [1, 0, 0, 0, 0])),
    ("ft", unit(3048.0, -4, [1, 0, 0, 0, 0])),
    ("cc", unit(1.0, -6, [3, 0, 0, 0, 0])),
    ("min", unit(60.0, 0, [0, 0, 1, 0, 0])),
    ("deg", DEGREE),
    ("°", DEGREE),
];

/// The micro sign and the Greek letter look alike, and keyboards give either.
const PREFIXES: [(&str, i32); 11] = [
    ("", 0),
    ("G", 9),
    ("M", 6),
    ("k", 3),
    ("c", -2),
    ("m", -3),
    ("u", -6),
    ("\u{b5}", -6),
    ("\u{3bc}", -6),
    ("n", -9),
    ("p", -12),
];

fn known_units() -> impl Iterator<Item = (String, Unit)> {
    let prefixed = PREFIXES.into_iter().flat_map(|(prefix, decade)| {
        TAKE_PREFIXES
            .map(|(name, unit)| (format!("{prefix}{name}"), Unit { decade: unit.decade + decade, ..unit }))
    });
    STAND_ALONE.into_iter().map(|(name, unit)| (name.to_owned(), unit)).chain(prefixed)
}

fn look_up(symbol: &str) -> Result<Unit, String> {
    if let Some((_, unit)) = known_units().find(|(name, _)| name == symbol) {
        return Ok(unit);
    }
    let alike =
        known_units().map(|(name, _)| name).filter(|name| name.to_lowercase() == symbol.to_lowercase());
    Err(match &alike.collect::<Vec<_>>()[..] {
        [] => format!("`{symbol}` is not a known unit"),
        [name] => format!("`{symbol}` is not a known unit, but `{name}` is"),
        names => format!("`{symbol}` is not a known unit, but `{}` are", names.join("` and `")),
    })
}

/// Splits `cm^3`, `cm3` or `cm³` into the unit and its power.
fn factor(text: &str) -> Result<(Unit, i32), String> {
    let end = text.find(|c: char| !c.is_alphabetic() && c != '°').filter(|&end| end > 0);
    let (symbol, power) = text.split_at(end.unwrap_or(text.len()));
    let lowered = |c: char| {
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁻".chars().zip("0123456789-".chars()).find(|pair| pair.0 == c).map_or(c, |pair| pair.1)
    };
    let power = match power.chars().map(lowered).collect::<String>().as_str() {
        "" => 1,
        power => (power.strip_prefix('^').unwrap_or(power).parse::<i8>())
            .map_err(|_| format!("`{text}` is not a unit with a whole power"))?,
    };
    Ok((look_up(symbol)?, power.into()))
}

/// Everything after a slash divides, so `kg/m s` is kg/(m s).
fn compound(text: &str) -> Result<Unit, String> {
    // As Python writes powers.
    let (text, mut product) = (text.replace("**", "^"), unit(1.0, 0, [0; 5]));
    for (index, part) in text.split('/').enumerate() {
        let is_separator = |c: char| c.is_whitespace() || "*·⋅.".contains(c);
        let mut factors = part.split(is_separator).filter(|text| !text.is_empty()).peekable();
        if index > 0 && factors.peek().is_none() {
            return Err("a unit must follow the slash".to_owned());
        }
        for text in factors {
            let (unit, power) = factor(text)?;
            let power = if index == 0 { power } else { -power };
            product.factor *= unit.factor.powi(power);
            product.decade += unit.decade * power;
            for (total, own) in product.dimension.iter_mut().zip(unit.dimension) {
                *total += own * power;
            }
        }
    }
    Ok(product)
}

/// No unit starts with an E, so that letter can only begin an exponent. So does Fortran's D, unless it is of `deg`.
fn number_length(text: &str) -> usize {
    let is_part = |&(at, c): &(usize, char)| {
        c.is_ascii_digit()
            || "+-.eE".contains(c)
            || "dD".contains(c)
                && text[at + 1..].starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
    };
    text.char_indices().find(|part| !is_part(part)).map_or(text.len(), |(at, _)| at)
}

/// The SI value and dimension of a number with a unit, or what is wrong with it.
pub(super) fn quantity(text: &str) -> Result<(f64, Dimension), String> {
    const LONGEST: usize = 100;
    if text.len() > LONGEST {
        return Err(format!("it is longer than {LONGEST} characters"));
    }
    let text = text.trim().replace(['−', '–'], "-");
    let (number, symbols) = text.split_at(number_length(&text));
    if symbols.starts_with(',') {
        return Err("numbers take a decimal point and no commas".to_owned());
    } else if symbols
        .trim_start_matches([' ', '\u{a0}', '\u{202f}', '\'', '_'])
        .starts_with(|c: char| c.is_ascii_digit())
    {
        return Err("the digits of a number cannot be grouped".to_owned());
    }
    let (mantissa, exponent) = number.split_once(['e', 'E', 'd', 'D']).unwrap_or((number, "0"));
    let (Ok(_), Ok(exponent)) = (mantissa.parse::<f64>(), exponent.parse::<i16>()) else {
        return Err("it does not start with a number".to_owned());
    };
    if symbols.is_empty() {
        return Err("a number in quotes needs a unit".to_owned());
    }
    let unit = compound(symbols)?;
    let scaled = format!("{mantissa}e{}", i32::from(exponent) + unit.decade).parse::<f64>();
    match scaled.map(|value| value * unit.factor) {
        Ok(0.0) if mantissa.contains(|c| ('1'..='9').contains(&c)) => Err("it is too small".to_owned()),
        Ok(value) if value.is_finite() => Ok((value, unit.dimension)),
        _ => Err("it is too large".to_owned()),
    }
}
