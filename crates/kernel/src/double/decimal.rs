//! Decimal text. Rust reads and prints each f64 exactly, so only the sum of the two words is needed here.

use std::fmt;
use std::str::FromStr;

use super::host::DoubleDouble;

/// Printed where no shorter text reads back to the same number, which is then off by under 10⁻³⁵ of itself.
const MOST_DIGITS: usize = 36;

/// No f64 has more significant digits than this.
const EXACT_DIGITS: usize = 767;

/// Text that is not a decimal number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a decimal number")]
pub struct ParseDoubleDoubleError;

/// An exact decimal number: 0.d₀d₁d₂… × 10^`point`. The first and last digits are not zero.
#[derive(Clone)]
struct Digits {
    is_negative: bool,
    digits: Vec<i8>,
    point: i64,
}

impl Digits {
    fn new(is_negative: bool, digits: &[i8], point: i64) -> Self {
        let end = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
        let zeros = digits[..end].iter().take_while(|&&digit| digit == 0).count();
        Self {
            is_negative,
            digits: digits[zeros..end].to_vec(),
            point: if end == 0 { 1 } else { point - zeros as i64 },
        }
    }

    /// From text that reads as a finite f64.
    fn read(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.trim_start_matches(['+', '-']);
        let digits: Vec<i8> =
            unsigned.bytes().filter(u8::is_ascii_digit).map(|byte| (byte - b'0') as i8).collect();
        let point =
            exponent.parse::<i64>().ok()?.checked_add(unsigned.find('.').unwrap_or(unsigned.len()) as i64)?;
        Some(Self::new(mantissa.starts_with('-'), &digits, point))
    }

    fn of_word(word: f64) -> Self {
        Self::read(&format!("{word:.EXACT_DIGITS$e}")).expect("a finite number prints as digits")
    }

    fn of(number: DoubleDouble) -> Self {
        Self::of_word(number.hi).plus(&Self::of_word(number.lo))
    }

    /// The digit that stands for 10^`place`.
    fn at(&self, place: i64) -> i8 {
        usize::try_from(self.point - 1 - place)
            .ok()
            .and_then(|index| self.digits.get(index).copied())
            .unwrap_or(0)
    }

    fn last_place(&self) -> i64 {
        self.point - self.digits.len() as i64
    }

    fn plus(&self, other: &Self) -> Self {
        if other.digits.is_empty() {
            return self.clone();
        }
        if self.digits.is_empty() || (self.point, &self.digits) < (other.point, &other.digits) {
            return other.plus(self);
        }
        let sign = if self.is_negative == other.is_negative { 1 } else { -1 };
        let (mut digits, mut carry) = (Vec::new(), 0);
        for place in self.last_place().min(other.last_place())..=self.point {
            let total = self.at(place) + sign * other.at(place) + carry;
            digits.push(total.rem_euclid(10));
            carry = total.div_euclid(10);
        }
        digits.reverse();
        Self::new(self.is_negative, &digits, self.point + 1)
    }

    /// The nearest multiple of 10^`place`; halves go to the even one.
    fn rounded_at(&self, place: i64) -> Self {
        let kept = (self.point - place).clamp(0, self.digits.len() as i64) as usize;
        let cut = Self::new(self.is_negative, &self.digits[..kept], self.point);
        let is_past_half = self.last_place() < place - 1 || self.at(place) % 2 == 1;
        if self.at(place - 1) + i8::from(is_past_half) > 5 {
            return cut.plus(&Self::new(self.is_negative, &[1], place + 1));
        }
        cut
    }

    /// The digits for the places from `first` down to `last`.
    fn text(&self, first: i64, last: i64) -> String {
        (last..=first).rev().map(|place| char::from(b'0' + self.at(place) as u8)).collect()
    }

    /// Without the sign, in units of 10^`unit`.
    fn positional(&self, unit: i64, decimals: Option<usize>) -> String {
        let last = decimals.map_or(self.last_place(), |decimals| unit - decimals as i64);
        let whole = self.text(unit.max(self.point - 1), unit);
        if last < unit { format!("{whole}.{}", self.text(unit - 1, last)) } else { whole }
    }

    fn nearest_word(&self) -> f64 {
        let sign = if self.is_negative { "-" } else { "" };
        let text = format!("{sign}0.{}0e{}", self.text(self.point - 1, self.last_place()), self.point);
        text.parse().expect("digits read as a number")
    }

    fn nearest(&self) -> DoubleDouble {
        let hi = self.nearest_word();
        let lo = if hi.is_finite() { self.plus(&Self::of_word(-hi)).nearest_word() } else { 0.0 };
        // The low word may have rounded up to half a unit of the high one.
        if lo == 0.0 { hi.into() } else { DoubleDouble::new(hi, lo) }
    }

    /// The number with the digits after the point that were asked for, or else with few that read back.
    fn printed(number: DoubleDouble, decimals: Option<usize>, is_scientific: bool) -> Self {
        let exact = Self::of(number);
        if let Some(decimals) = decimals {
            return exact.rounded_at(if is_scientific { exact.point - 1 } else { 0 } - decimals as i64);
        }
        // Any text of up to 31 digits comes back from rounding to 31.
        let rounded = |digits: usize| exact.rounded_at(exact.point - digits as i64);
        (31..MOST_DIGITS)
            .map(rounded)
            .find(|short| short.nearest() == number)
            .unwrap_or_else(|| rounded(MOST_DIGITS))
    }
}

/// Reads what [`f64`] reads. Each word is the nearest to what remains of the exact decimal value.
impl FromStr for DoubleDouble {
    type Err = ParseDoubleDoubleError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hi: f64 = text.parse().map_err(|_| ParseDoubleDoubleError)?;
        if hi == 0.0 || !hi.is_finite() {
            return Ok(hi.into());
        }
        Ok(Digits::read(text).ok_or(ParseDoubleDoubleError)?.nearest())
    }
}

/// With a precision, the exact value correctly rounded. Without one, as few digits as read back, up to 36.
impl fmt::Display for DoubleDouble {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !(self.hi + self.lo).is_finite() {
            return fmt::Display::fmt(&(self.hi + self.lo), formatter);
        }
        let text = Digits::printed(*self, formatter.precision(), false).positional(0, formatter.precision());
        formatter.pad_integral(self.hi.is_sign_positive(), "", &text)
    }
}

/// As [`Display`](fmt::Display), with an exponent.
impl fmt::LowerExp for DoubleDouble {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !(self.hi + self.lo).is_finite() {
            return fmt::LowerExp::fmt(&(self.hi + self.lo), formatter);
        }
        let digits = Digits::printed(*self, formatter.precision(), true);
        let exponent = digits.point - 1;
        let text = format!("{}e{exponent}", digits.positional(exponent, formatter.precision()));
        formatter.pad_integral(self.hi.is_sign_positive(), "", &text)
    }
}

/// As for f64: with an exponent if it is very large or small, and otherwise with a point.
impl fmt::Debug for DoubleDouble {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match formatter.precision() {
            None if self.hi != 0.0 && !(1e-4..1e16).contains(&self.hi.abs()) => {
                fmt::LowerExp::fmt(self, formatter)
            }
            None if *self == self.floor() => write!(formatter, "{self:.1}"),
            _ => fmt::Display::fmt(self, formatter),
        }
    }
}
