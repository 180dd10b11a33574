//! The numbers of a Gmsh file, whether written as text or in binary.

use crate::input;
use crate::text::{byte_lines, ends_line, number, quoted, split_line};

const CUT_SHORT: &str = "the file ends in the middle of a section; it was cut short";

#[derive(Clone, Copy)]
pub(super) struct Binary {
    pub(super) is_big_endian: bool,
    /// The bytes in a count or an id.
    pub(super) width: usize,
}

pub(super) struct Scanner<'a> {
    bytes: &'a [u8],
    rest: &'a [u8],
    /// Where the last thing that was read starts.
    mark: usize,
    /// How numbers are stored, unless as text.
    pub(super) binary: Option<Binary>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, rest: bytes, mark: 0, binary: None }
    }

    /// The line or byte of the last thing that was read.
    pub(super) fn place(&self) -> String {
        if self.binary.is_some() {
            return format!("byte {}", self.mark);
        }
        format!("line {}", byte_lines(&self.bytes[..self.bytes.len().min(self.mark + 1)]).count())
    }

    fn set_mark(&mut self) {
        self.mark = self.bytes.len() - self.rest.len();
    }

    /// The next line that is not blank; empty at the end of the file.
    pub(super) fn line(&mut self) -> &'a [u8] {
        self.rest = self.rest.trim_ascii_start();
        self.rest_of_line()
    }

    pub(super) fn rest_of_line(&mut self) -> &'a [u8] {
        self.set_mark();
        let (line, rest) = split_line(self.rest);
        self.rest = rest;
        line.trim_ascii()
    }

    /// Lets the next number of a text come from a later line.
    pub(super) fn begin_record(&mut self) {
        if self.binary.is_none() {
            self.rest = self.rest.trim_ascii_start();
        }
    }

    /// A text must have nothing more on this line, or every later number would be misread.
    pub(super) fn end_record(&mut self) -> Result<(), String> {
        match if self.binary.is_none() { self.rest_of_line() } else { &[] } {
            [] => Ok(()),
            more => Err(format!("expected the line to end, found {}", quoted(more))),
        }
    }

    pub(super) fn end_section(&mut self, name: &str) -> Result<(), String> {
        match self.line() {
            line if line.eq_ignore_ascii_case(format!("$End{name}").as_bytes()) => Ok(()),
            _ if self.rest.is_empty() => Err(CUT_SHORT.into()),
            line => {
                Err(format!("expected $End{name} after what the header promised, found {}", quoted(line)))
            }
        }
    }

    pub(super) fn skip_section(&mut self, name: &[u8]) -> Result<(), String> {
        let end = [b"$End", name].concat();
        let found = self.rest.windows(end.len()).position(|bytes| bytes.eq_ignore_ascii_case(&end));
        self.rest = &self.rest[found.ok_or(CUT_SHORT)? + end.len()..];
        Ok(())
    }

    pub(super) fn word(&mut self) -> Result<&'a [u8], String> {
        let blanks = self.rest.iter().take_while(|&&byte| byte.is_ascii_whitespace() && !ends_line(byte));
        self.rest = &self.rest[blanks.count()..];
        self.set_mark();
        // A whole file has more after each word, so the last word of a cut one is never believed.
        let (word, rest) =
            self.rest.split_at(self.rest.iter().position(u8::is_ascii_whitespace).ok_or(CUT_SHORT)?);
        self.rest = rest;
        match word {
            [] => Err("the line has too few numbers".into()),
            [b'$', ..] => Err(format!("found {} before all that the header promised", quoted(word))),
            _ => Ok(word),
        }
    }

    fn bits(&mut self, width: usize, is_big_endian: bool) -> Result<u64, String> {
        self.set_mark();
        let (bytes, rest) = self.rest.split_at_checked(width).ok_or(CUT_SHORT)?;
        self.rest = rest;
        Ok(input::bits(bytes, is_big_endian))
    }

    /// The size of a signed tag; its sign only tells an orientation.
    pub(super) fn tag(&mut self) -> Result<u64, String> {
        match self.binary {
            Some(binary) => Ok((self.bits(4, binary.is_big_endian)? as i32).unsigned_abs().into()),
            None => self.word().and_then(|word| number::whole(word.strip_prefix(b"-").unwrap_or(word))),
        }
    }

    pub(super) fn id(&mut self) -> Result<u64, String> {
        match self.binary {
            Some(binary) => self.bits(binary.width, binary.is_big_endian),
            None => number::whole(self.word()?),
        }
    }

    /// How many `things` follow, each of at least `numbers` numbers. The file must have room for them.
    pub(super) fn count(&mut self, things: &str, numbers: usize) -> Result<usize, String> {
        let count = self.id()?;
        let room = self.rest.len() / numbers / if self.binary.is_some() { 4 } else { 2 };
        usize::try_from(count).ok().filter(|&count| count <= room).ok_or_else(|| {
            format!(
                "{count} {things} are promised, more than the rest of the file holds; it may be cut short"
            )
        })
    }

    pub(super) fn real(&mut self) -> Result<f64, String> {
        match self.binary {
            Some(binary) => self.bits(8, binary.is_big_endian).map(f64::from_bits),
            None => number::real(self.word()?),
        }
    }

    pub(super) fn skip_reals(&mut self, count: u64) -> Result<(), String> {
        (0..count).try_for_each(|_| self.real().map(drop))
    }

    /// Reads a part that is text in binary files too.
    pub(super) fn as_text<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let binary = self.binary.take();
        let result = read(self);
        self.binary = binary;
        result
    }
}
