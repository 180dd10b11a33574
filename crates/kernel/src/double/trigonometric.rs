//! The circular functions and their inverses.

use super::host::DoubleDouble;
use super::pair::Pair;
use super::series::inverse_factorial;
use super::word::Word;

const QUARTER_TURN: [f64; 3] =
    [DoubleDouble::FRAC_PI_2.hi, DoubleDouble::FRAC_PI_2.lo, -1.4973849048591698e-33];

/// Beyond this, f64 cannot count the quarter turns closely enough, and the result is NaN.
const LARGEST_ANGLE: f64 = 1e14;

/// From which tangent on each is used, a tangent, and its angle.
const KNOWN_ANGLES: [(f64, f64, DoubleDouble); 4] = [
    (0.17, 0.25, DoubleDouble { hi: 0.24497866312686414, lo: 1.0698755618734451e-17 }),
    (0.4, 0.5, DoubleDouble { hi: 0.4636476090008061, lo: 2.2698777452961687e-17 }),
    (0.65, 0.75, DoubleDouble { hi: 0.6435011087932844, lo: 1.5834785051444286e-17 }),
    (0.9, 1.0, DoubleDouble::FRAC_PI_4),
];

impl<W: Word> Pair<W> {
    /// The sine of an angle some quarter turns further on.
    fn sine_after(self, quarter_turns: f64) -> Self {
        let (count, rest) = self.reduce(QUARTER_TURN);
        let count = count + count.constant(quarter_turns);
        // From -2 to 2.
        let quadrant = count - count.times(0.25).nearest().times(4.0);
        let is_cosine = quadrant.abs().is(1.0);
        // One series with chosen coefficients costs far less than both.
        let coefficient = |n: usize| {
            let [cosine, sine] = [2, 3].map(|first| self.constant(inverse_factorial(2 * n + first)));
            Self::select(is_cosine, cosine, sine)
        };
        let (square, first) = (-(rest * rest), rest.unless(is_cosine, count.constant(1.0)));
        let result = first + first * (square * square.series(8, 14, coefficient));
        result
            .negate_if(quadrant.is_below(0.0) | quadrant.is(2.0))
            .unless(self.hi.abs().is_above(LARGEST_ANGLE), count.constant(f64::NAN))
    }

    pub fn sin(self) -> Self {
        self.sine_after(0.0)
    }

    pub fn cos(self) -> Self {
        self.sine_after(1.0)
    }

    pub fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The inverse tangent of a number from 0 to 1.
    fn first_octant(self) -> Self {
        let (mut tangent, mut angle) = (self.constant(0.0), self.constant(0.0));
        for (from, known_tangent, known_angle) in KNOWN_ANGLES {
            let is_nearer = self.hi.is_above(from);
            tangent = tangent.unless(is_nearer, self.hi.constant(known_tangent));
            angle = Self::select(is_nearer, self.constant(known_angle), angle);
        }
        let rest = (self - tangent) / (self * tangent).plus(1.0);
        angle + (rest + rest * (-(rest * rest)).arctangent_excess())
    }

    pub fn atan2(self, x: Self) -> Self {
        let (rise, run) = (self.abs(), x.abs());
        let is_steep = run.less(rise);
        let (small, large) = (Self::select(is_steep, run, rise), Self::select(is_steep, rise, run));
        // Division knows no infinities, and 0/0 is the origin.
        let tangent = (small / large)
            .unless((small.hi / large.hi).is(0.0), x.hi.constant(0.0))
            .unless(small.equals(large), x.hi.choose(large.hi.is(0.0), 0.0, 1.0));
        let is_behind = x.hi.has_minus_sign();
        let level = Self::select(is_behind, self.constant(DoubleDouble::PI), self.constant(0.0));
        let axis = Self::select(is_steep, self.constant(DoubleDouble::FRAC_PI_2), level);
        (axis + tangent.first_octant().negate_if(is_steep).negate_if(is_behind))
            .negate_if(self.hi.has_minus_sign())
    }

    pub fn atan(self) -> Self {
        self.atan2(self.constant(1.0))
    }

    /// √(1 - x²), without cancellation near the ends.
    fn other_side(self) -> Self {
        ((-self).plus(1.0) * self.plus(1.0)).sqrt()
    }

    pub fn asin(self) -> Self {
        self.atan2(self.other_side())
    }

    pub fn acos(self) -> Self {
        self.other_side().atan2(self)
    }
}
