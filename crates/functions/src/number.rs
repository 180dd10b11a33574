//! Kinds of numbers, and how they are stored.

use std::fmt;

use fieldsmith_compiler::Word;
use fieldsmith_kernel::{DoubleDouble, Precision, Type};

/// A kind of number. Each can stand for those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// True or false.
    Truth,
    /// A 64-bit integer, which wraps.
    Whole,
    /// A real number.
    Real,
    /// A pair of them.
    Complex,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["truth values", "integers", "real numbers", "complex numbers"][*self as usize])
    }
}

/// What an array's entries are. It has a plane for each word of each part: real before imaginary, high before low.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// The kind.
    pub kind: Kind,
    /// The precision, if the kind has one.
    pub precision: Option<Precision>,
}

impl Format {
    /// A kind, at a precision if it has one.
    pub const fn new(kind: Kind, precision: Precision) -> Self {
        Self {
            kind,
            precision: if matches!(kind, Kind::Real | Kind::Complex) { Some(precision) } else { None },
        }
    }

    /// The type of a part. Truth is kept as `f32`, because chains take fields of `i32` for indices that never change.
    pub(crate) fn part(self) -> Type {
        self.precision.map_or(if self.kind == Kind::Whole { Type::I64 } else { Type::F32 }, Precision::real)
    }

    pub(crate) fn parts(self) -> usize {
        1 + usize::from(self.kind == Kind::Complex)
    }

    pub(crate) fn words_of_a_part(self) -> usize {
        1 + usize::from(self.precision == Some(Precision::Dd))
    }

    /// The words of an entry.
    pub fn planes(self) -> usize {
        self.parts() * self.words_of_a_part()
    }

    /// What a plane holds.
    pub(crate) fn word(self) -> Word {
        match self.part() {
            Type::I64 => Word::I64,
            Type::F32 => Word::F32,
            _ => Word::F64,
        }
    }

    /// The word in which other libraries are given it.
    pub fn exported_word(self) -> Word {
        if self.kind == Kind::Truth { Word::U8 } else { self.word() }
    }

    /// The plane of another format that holds what one of these does; none where that is zero.
    pub(crate) fn plane_in(self, plane: usize, other: Self) -> Option<usize> {
        let (part, word) = (plane / self.words_of_a_part(), plane % self.words_of_a_part());
        (part < other.parts() && word < other.words_of_a_part())
            .then(|| part * other.words_of_a_part() + word)
    }
}

/// A plain number. It takes the precision of the function that it is given to.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Number {
    Truth(bool),
    Whole(i64),
    Real(DoubleDouble),
    Complex(DoubleDouble, DoubleDouble),
}

impl Number {
    /// Its kind.
    pub fn kind(self) -> Kind {
        match self {
            Self::Truth(_) => Kind::Truth,
            Self::Whole(_) => Kind::Whole,
            Self::Real(_) => Kind::Real,
            Self::Complex(..) => Kind::Complex,
        }
    }

    pub(crate) fn whole(self) -> Option<i64> {
        match self {
            Self::Truth(truth) => Some(truth.into()),
            Self::Whole(number) => Some(number),
            _ => None,
        }
    }

    /// The bits of its planes in a format of at least its kind. A short word lies in the first bytes.
    pub(crate) fn words(self, format: Format) -> [[u8; 8]; 4] {
        let parts = match self {
            Self::Truth(_) | Self::Whole(_) => [self.whole().unwrap_or(0).into(), 0.0.into()],
            Self::Real(number) => [number, 0.0.into()],
            Self::Complex(re, im) => [re, im],
        };
        let mut words = [[0; 8]; 4];
        for (plane, bytes) in words.iter_mut().enumerate().take(format.planes()) {
            let DoubleDouble { hi, lo } = parts[plane / format.words_of_a_part()];
            match format.word() {
                Word::I64 => *bytes = self.whole().unwrap_or(0).to_ne_bytes(),
                Word::F32 => bytes[..4].copy_from_slice(&(hi as f32).to_ne_bytes()),
                _ => *bytes = [hi, lo][plane % format.words_of_a_part()].to_ne_bytes(),
            }
        }
        words
    }
}
