//! Seeded damage to the input of parsers, for their tests.
//!
//! ```text
//! #[global_allocator]
//! static ALLOCATOR: Metered = Metered;
//!
//! Fuzzer::new("lists", &["[1, 2]", "[[0.5]]"]).words(&["null", ","]).run(|bytes| parse(bytes).is_ok());
//! ```
//!
//! A test runs a few hundred rounds, the same each time. `FIELDSMITH_FUZZ_SECONDS` makes it search for that long from
//! a fresh seed, which it prints, and `FIELDSMITH_FUZZ_SEED` repeats a search.

mod damage;
mod memory;
mod random;

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, process};

pub use memory::{Metered, peak_memory};
pub use random::Random;

/// A parsed value may be this many times as large as its text.
const MEMORY_PER_BYTE: usize = 256;
/// Accepted inputs are damaged further, which reaches what no single fault does.
const MOST_SURVIVORS: usize = 64;

/// Feeds a parser damaged copies of some samples. It must neither panic nor take much memory.
pub struct Fuzzer {
    name: String,
    samples: Vec<Vec<u8>>,
    words: Vec<Vec<u8>>,
    rounds: usize,
    memory: usize,
}

impl Fuzzer {
    /// The parser must accept each sample. `name` is also the name of the file that holds the input.
    pub fn new(name: &str, samples: &[impl AsRef<[u8]>]) -> Self {
        assert!(!samples.is_empty(), "{name} has no samples");
        Self { name: name.into(), samples: owned(samples), words: Vec::new(), rounds: 300, memory: 16 << 20 }
    }

    /// Keywords and signs of the format, to be put in anywhere.
    pub fn words(self, words: &[impl AsRef<[u8]>]) -> Self {
        Self { words: owned(words), ..self }
    }

    /// The rounds of a routine test, in place of 300.
    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    /// The bytes that a round may take besides those that its input's size explains, in place of 16 MiB.
    /// Only a test whose allocator is [`Metered`] is held to it.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// `parse` says whether it accepted the bytes, and asserts whatever must then hold.
    pub fn run(self, mut parse: impl FnMut(&[u8]) -> bool) {
        self.search(|bytes, _| parse(bytes));
    }

    /// As [`Self::run`], for a parser that takes a file. That is alone in its folder.
    pub fn run_on_file(self, mut parse: impl FnMut(&Path) -> bool) {
        self.search(|_, path| parse(path));
    }

    fn search(self, mut parse: impl FnMut(&[u8], &Path) -> bool) {
        let seconds: Option<f64> = setting("FIELDSMITH_FUZZ_SECONDS");
        let fresh = || seconds.map(|_| RandomState::new().hash_one(0));
        let seed = setting("FIELDSMITH_FUZZ_SEED").or_else(fresh).unwrap_or(0);
        let mut input = Input::create(&self.name).expect("the temporary folder can be written");
        let place = format!("{}: seed {seed}, input in {}", self.name, input.path.display());
        // Past the test harness, which loses what it has captured if the process aborts.
        let announce = |text: &str| seconds.map(|_| writeln!(io::stderr(), "{text}"));
        announce(&place);
        let mut accepts = |bytes: &[u8]| {
            input.hold(bytes).expect("the temporary folder can be written");
            let round = AssertUnwindSafe(|| parse(bytes, &input.path));
            let (outcome, memory) = peak_memory(|| panic::catch_unwind(round));
            // The panic comes first, because printing its backtrace takes tens of megabytes.
            let is_accepted = outcome.unwrap_or_else(|_| panic!("{place}: it caused the panic above"));
            let allowed = self.memory + MEMORY_PER_BYTE * bytes.len();
            assert!(memory <= allowed, "{place}: its {} bytes took {memory} of memory", bytes.len());
            is_accepted
        };
        for sample in &self.samples {
            assert!(accepts(sample), "{place}: this sample was refused");
        }

        let (mut random, start) = (Random::new(seed), Instant::now());
        let (mut survivors, mut rounds, mut accepted) = (Vec::<Vec<u8>>::new(), 0, 0);
        while seconds.map_or(rounds < self.rounds, |seconds| start.elapsed().as_secs_f64() < seconds) {
            let from = if survivors.is_empty() || random.chance(0.6) { &self.samples } else { &survivors };
            let mut bytes = random.pick(from).clone();
            let size = bytes.len();
            for _ in 0..*random.pick(&[1, 1, 1, 2, 2, 4]) {
                damage::apply(&mut bytes, &self.samples, &self.words, &mut random);
            }
            rounds += 1;
            if accepts(&bytes) {
                accepted += 1;
                if bytes.len() < size + 256 {
                    survivors.push(bytes);
                }
                if survivors.len() > MOST_SURVIVORS {
                    survivors.swap_remove(random.below(MOST_SURVIVORS));
                }
            }
        }
        let elapsed = start.elapsed().as_secs_f64();
        announce(&format!("{}: {rounds} rounds in {elapsed:.0} s, {accepted} accepted", self.name));
        input.remove().expect("the temporary folder can be removed");
    }
}

fn owned(texts: &[impl AsRef<[u8]>]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_ref().to_vec()).collect()
}

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} is `{text}`, which is not a number")))
}

/// Each input is on disk before it is parsed, so that it outlives a hang, an abort or a stack overflow.
struct Input {
    folder: PathBuf,
    path: PathBuf,
    file: File,
}

impl Input {
    fn create(name: &str) -> io::Result<Self> {
        let unique = RandomState::new().hash_one(0) as u32;
        let folder = env::temp_dir().join(format!("fieldsmith-fuzz-{}-{unique:08x}", process::id()));
        fs::create_dir(&folder)?;
        let path = folder.join(name.replace(['/', '\\'], "-"));
        Ok(Self { file: File::create(&path)?, folder, path })
    }

    fn hold(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(bytes)?;
        self.file.set_len(bytes.len() as u64)
    }

    fn remove(self) -> io::Result<()> {
        drop(self.file);
        fs::remove_dir_all(self.folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[global_allocator]
    static ALLOCATOR: Metered = Metered;

    /// The message of a search that fails, and the input that it kept.
    fn find(parse: fn(&[u8]) -> bool) -> (String, Vec<u8>) {
        let failure = panic::catch_unwind(|| Fuzzer::new("count", &["items 3\n"]).run(parse)).unwrap_err();
        let message = *failure.downcast::<String>().unwrap();
        let path = Path::new(message.split_once("input in ").unwrap().1.split_once(": ").unwrap().0);
        let input = fs::read(path).unwrap();
        fs::remove_dir_all(path.parent().unwrap()).unwrap();
        (message, input)
    }

    fn count(bytes: &[u8]) -> Option<u32> {
        str::from_utf8(bytes).ok()?.strip_prefix("items ")?.trim().parse().ok()
    }

    #[test]
    fn the_input_that_panics_is_kept() {
        let (message, input) =
            find(|bytes| count(bytes).is_some_and(|count| count.checked_mul(4).unwrap() > 0));
        assert!(message.contains("caused the panic") && count(&input).unwrap() >= 1 << 30, "{message}");
    }

    #[test]
    fn a_panic_is_named_whatever_memory_it_took() {
        let (message, _) = find(|_| panic!("{}", std::hint::black_box(vec![0_u8; 64 << 20]).len()));
        assert!(message.contains("caused the panic"), "{message}");
    }

    #[test]
    fn a_parser_that_believes_a_count_is_caught() {
        let (message, input) = find(|bytes| {
            let room = |count: u32| Vec::<u8>::with_capacity(count.min(1 << 26) as usize);
            count(bytes).map(room).map(std::hint::black_box).is_some()
        });
        assert!(message.contains("of memory") && count(&input).unwrap() > 16 << 20, "{message}");
    }
}
