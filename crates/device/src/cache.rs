//! Compiled kernels and tuning results, kept on disk between runs.
//!
//! An entry is one file, named by the hash of its key and holding a checksum and then the value.
//! It is written beside its place and renamed, so processes share the folder without locks.
//! Whatever cannot be read, or does not match its checksum, is a miss.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use crate::error::{DeviceError, During, Result};

/// Changes with the layout of an entry.
const FORMAT: &str = "v1";

pub(crate) const ADVICE: &str =
    "Set FIELDSMITH_CACHE to a folder of your own, in which programs may be written and run";

/// A private store of byte strings. Where there is nowhere to write, it stays empty.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    /// The cache in `FIELDSMITH_CACHE`, or else in the user's cache folder.
    pub fn from_environment() -> Self {
        crate::backend::variable("FIELDSMITH_CACHE")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::cache_dir()?.join("fieldsmith")))
            .map_or(Self { folder: None }, |root| Self::under(&root))
    }

    pub(crate) fn under(root: &Path) -> Self {
        let folder = std::path::absolute(root.join(FORMAT)).ok();
        Self { folder: folder.filter(|folder| privacy::claim_folder(folder).is_ok()) }
    }

    /// Where entries are kept, if anywhere.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Why it keeps nothing new, if so, and what to do about that.
    pub fn complaint(&self) -> Option<String> {
        let cause = match self.folder() {
            Some(folder) if NamedTempFile::new_in(folder).is_ok() => return None,
            Some(folder) => format!("{} cannot be written to", folder.display()),
            None => "there is no private folder for them".to_owned(),
        };
        Some(format!("Compiled kernels are not kept, because {cause}. {ADVICE}"))
    }

    /// The value last put under this kind and key, if it is intact.
    pub fn get(&self, kind: &str, key_parts: &[&str]) -> Option<Vec<u8>> {
        let key = hash_key(kind, key_parts);
        let mut file = File::open(self.path(kind, &key)?).ok()?;
        // Entries are run as code, so one that someone else wrote is never trusted.
        if !privacy::is_ours(&file.metadata().ok()?) {
            return None;
        }
        let (mut stored, mut value) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut stored).ok()?;
        file.read_to_end(&mut value).ok()?;
        (checksum(&key, &value) == stored).then_some(value)
    }

    /// Stores a value if it can. A failure only costs the next run some time.
    pub fn put(&self, kind: &str, key_parts: &[&str], value: &[u8]) {
        let key = hash_key(kind, key_parts);
        let (Some(folder), Some(path)) = (self.folder(), self.path(kind, &key)) else { return };
        let _ = NamedTempFile::new_in(folder).and_then(|mut file| {
            file.write_all(checksum(&key, value).as_bytes())?;
            file.write_all(value)?;
            Ok(file.persist(path)?)
        });
    }

    /// Loads a stored value, or else builds, loads and stores one.
    ///
    /// An intact entry can still be refused, by an updated driver for one; it is then replaced.
    pub(crate) fn load_or_build<T>(
        &self,
        kind: &str,
        key_parts: &[&str],
        build: impl FnOnce() -> Result<Vec<u8>>,
        load: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        if let Some(loaded) = self.get(kind, key_parts).and_then(|value| load(&value).ok()) {
            return Ok(loaded);
        }
        let value = build()?;
        let loaded = load(&value)?;
        self.put(kind, key_parts, &value);
        Ok(loaded)
    }

    /// A private folder for a compiler's files, removed when dropped.
    ///
    /// It lies in the cache if possible, because many systems forbid running code from `/tmp`.
    pub(crate) fn workspace(&self) -> Result<TempDir> {
        let inside = self.folder().and_then(|folder| TempDir::new_in(folder).ok());
        let workspace = inside.map_or_else(TempDir::new, Ok).map_err(|cause| {
            DeviceError::Driver(format!("there is nowhere to compile kernels: {cause}. {ADVICE}"))
        })?;
        privacy::claim_folder(workspace.path()).during("making a temporary folder private")?;
        Ok(workspace)
    }

    fn path(&self, kind: &str, key: &blake3::Hash) -> Option<PathBuf> {
        let label: String = kind.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        Some(self.folder()?.join(format!("{label}-{}", key.to_hex())))
    }
}

/// A short name for a long description.
pub(crate) fn digest(parts: &[&str]) -> String {
    hash_key("digest", parts).to_hex()[..16].to_owned()
}

fn hash_key(kind: &str, parts: &[&str]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for part in std::iter::once(&kind).chain(parts) {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    hasher.finalize()
}

/// Covers the key too, so that a file under the wrong name is a miss.
fn checksum(key: &blake3::Hash, value: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), value)
}

#[cfg(unix)]
mod privacy {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

    use super::{Path, fs, io};

    pub fn is_ours(metadata: &fs::Metadata) -> bool {
        // SAFETY: `geteuid` has no preconditions and cannot fail.
        metadata.uid() == unsafe { libc::geteuid() }
    }

    pub fn claim_folder(folder: &Path) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let metadata = fs::metadata(folder)?;
        if !is_ours(&metadata) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        if metadata.mode() & 0o077 != 0 {
            fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
        }
        Ok(())
    }
}

/// Elsewhere, a user's own folders are private by inheritance.
#[cfg(not(unix))]
mod privacy {
    use super::{Path, fs, io};

    pub fn is_ours(_: &fs::Metadata) -> bool {
        true
    }

    pub fn claim_folder(folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fresh() -> (TempDir, Cache) {
        let root = TempDir::new().unwrap();
        let cache = Cache::under(root.path());
        (root, cache)
    }

    #[test]
    fn keys_differ_by_kind_and_by_where_parts_end() {
        let (_root, cache) = fresh();
        cache.put("tuning", &["ab", "c"], b"value");
        assert_eq!(cache.get("tuning", &["ab", "c"]).unwrap(), b"value");
        assert_eq!(cache.get("tuning", &["a", "bc"]), None);
        assert_eq!(cache.get("../tuning", &["ab", "c"]), None);
    }

    #[test]
    fn a_damaged_entry_is_a_miss_and_can_be_replaced() {
        let (_root, cache) = fresh();
        cache.put("c", &["key"], b"machine code");
        let path = cache.path("c", &hash_key("c", &["key"])).unwrap();
        let intact = fs::read(&path).unwrap();
        let mut flipped = intact.clone();
        flipped[40] ^= 1;
        for damaged in [&flipped, &intact[..intact.len() - 1], &intact[..5], &[]] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(cache.get("c", &["key"]), None);
        }
        cache.put("c", &["key"], b"machine code");
        assert_eq!(cache.get("c", &["key"]).unwrap(), b"machine code");
    }

    #[test]
    fn an_entry_that_does_not_load_is_rebuilt_once() {
        let (_root, cache) = fresh();
        let load =
            |value: &[u8]| if value == b"new" { Ok(()) } else { Err(DeviceError::Driver("old".into())) };
        cache.put("c", &["key"], b"old");
        cache.load_or_build("c", &["key"], || Ok(b"new".to_vec()), load).unwrap();
        cache.load_or_build("c", &["key"], || panic!("built twice"), load).unwrap();
    }

    #[test]
    fn readers_never_see_half_of_a_write() {
        let (root, cache) = fresh();
        cache.put("c", &["key"], &[0; 50_000]);
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let cache = Cache::under(root.path());
                scope.spawn(move || {
                    for _ in 0..50 {
                        cache.put("c", &["key"], &[writer; 50_000]);
                        let value = cache.get("c", &["key"]).unwrap();
                        assert_eq!(value, [value[0]; 50_000]);
                    }
                });
            }
        });
    }

    #[test]
    fn without_a_folder_nothing_is_kept_and_compilers_still_have_room() {
        let file = NamedTempFile::new().unwrap();
        let cache = Cache::under(file.path());
        cache.put("c", &["key"], b"value");
        assert_eq!(cache.get("c", &["key"]), None);
        assert!(cache.workspace().unwrap().path().is_dir());
    }

    #[cfg(unix)]
    #[test]
    fn the_folder_is_made_private() {
        use std::os::unix::fs::PermissionsExt;
        let (root, cache) = fresh();
        let mode = || fs::metadata(cache.folder().unwrap()).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(), 0o700);
        fs::set_permissions(cache.folder().unwrap(), fs::Permissions::from_mode(0o777)).unwrap();
        Cache::under(root.path());
        assert_eq!(mode(), 0o700);
    }
}
