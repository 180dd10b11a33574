//! The result folder: claimed by one run, and filled with whole files only.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use crate::{Diagnostic, Error};

/// Lists the files that a run wrote, so that `--force` can tell them from the user's even after a crash.
/// The run holds a lock on it.
const MANIFEST: &str = ".fieldsmith";

/// The file being written, until it is whole.
const PARTIAL: &str = ".fieldsmith-partial";

/// Where results go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A new folder: this path with `-001`, `-002` and so on after it.
    Numbered(PathBuf),
    /// This folder, which must be new or empty.
    Fresh(PathBuf),
    /// This folder, in place of the files that an earlier run wrote there.
    Replace(PathBuf),
}

impl Destination {
    /// The default: `results/<name>-001` and so on, under the working directory.
    pub fn for_name(name: &str) -> Self {
        // A case called `...toml` has the name `..`.
        let name = Some(name.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("case");
        Self::Numbered(Path::new("results").join(name))
    }

    /// Refuses a folder that is in use, without touching it, so that the user hears before a long set-up.
    pub(crate) fn ensure_available(&self) -> Result<(), Error> {
        let (Self::Fresh(path) | Self::Replace(path)) = self else { return Ok(()) };
        match fs::read_dir(path).map(|mut entries| entries.next().is_some()) {
            Ok(true) if matches!(self, Self::Fresh(_)) => Err(not_empty(path)),
            Err(cause) if cause.kind() == io::ErrorKind::NotADirectory => {
                Err(Diagnostic::error(format!("{} is not a folder", path.display())).into())
            }
            _ => Ok(()),
        }
    }
}

pub(crate) struct Folder {
    path: PathBuf,
    manifest: File,
    files: Vec<String>,
    /// The folders made for this one, innermost first.
    created: Vec<PathBuf>,
}

impl Folder {
    /// Takes a folder for one run. `certain` names the files that the run is sure to write.
    pub(crate) fn claim(destination: &Destination, certain: &[&str]) -> Result<Self, Error> {
        destination.ensure_available()?;
        let (Destination::Numbered(path) | Destination::Fresh(path) | Destination::Replace(path)) =
            destination;
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let mut created: Vec<PathBuf> =
            path.ancestors().skip(1).take_while(is_missing).map(Into::into).collect();
        let cannot_create = |cause| Error::failed(format!("cannot create {}: {cause}", path.display()));
        let (path, is_new) = match destination {
            Destination::Numbered(_) => (create_numbered(path).map_err(cannot_create)?, true),
            _ if path.is_dir() => (path.clone(), false),
            _ => (fs::create_dir_all(path).map(|()| path.clone()).map_err(cannot_create)?, true),
        };
        if is_new {
            created.insert(0, path.clone());
        }

        let replaces = matches!(destination, Destination::Replace(_));
        let mut options = File::options();
        options.read(true).write(true).create(true).create_new(!replaces);
        let manifest = options.open(path.join(MANIFEST)).map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => not_empty(&path),
            _ => Error::failed(format!("cannot write in {}: {cause}", path.display())),
        })?;
        // Some network file systems have no locks; a run there goes ahead without one.
        if let Err(TryLockError::WouldBlock) = manifest.try_lock() {
            return Err(Diagnostic::error(format!("another run is writing to {}", path.display())).into());
        }
        let mut folder = Self { path, manifest, files: Vec::new(), created };
        if replaces {
            folder.clear_earlier_run(certain)?;
        }
        Ok(folder)
    }

    fn clear_earlier_run(&mut self, certain: &[&str]) -> Result<(), Error> {
        let mut listing = String::new();
        let cannot_clear =
            |path: &Path, cause| Error::failed(format!("cannot clear {}: {cause}", path.display()));
        self.manifest.read_to_string(&mut listing).map_err(|cause| cannot_clear(&self.path, cause))?;
        self.files = listing.lines().filter(|name| stays_inside(name)).map(str::to_owned).collect();
        if let Some(name) = certain.iter().find(|name| self.is_foreign(name)) {
            if listing.is_empty() {
                let _ = fs::remove_file(self.path.join(MANIFEST));
            }
            return Err(self.in_the_way(name).into());
        }
        self.remove_files().map_err(|cause| cannot_clear(&self.path, cause))
    }

    fn remove_files(&mut self) -> io::Result<()> {
        for name in self.files.drain(..) {
            match fs::remove_file(self.path.join(&name)) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
            if let Some((subfolder, _)) = name.rsplit_once('/') {
                // This fails, as it should, until the subfolder is empty.
                let _ = fs::remove_dir(self.path.join(subfolder));
            }
        }
        self.manifest.set_len(0)?;
        self.manifest.rewind()
    }

    fn is_foreign(&self, name: &str) -> bool {
        !self.files.iter().any(|own| own == name) && self.path.join(name).symlink_metadata().is_ok()
    }

    fn in_the_way(&self, name: &str) -> Diagnostic {
        Diagnostic::error(format!(
            "{} exists and was not written by an earlier run",
            self.path.join(name).display()
        ))
        .help("move it away, or name another folder with --out")
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn files(&self) -> &[String] {
        &self.files
    }

    pub(crate) fn write(
        &mut self,
        name: &str,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        if !stays_inside(name) {
            return Err(Error::failed(format!("{name:?} cannot name a file in the result folder")));
        }
        if self.is_foreign(name) {
            return Err(Error::failure(self.in_the_way(name)));
        }
        self.publish(name, contents).map_err(|cause| {
            let _ = fs::remove_file(self.path.join(PARTIAL));
            Error::failed(format!("cannot write {}: {cause}", self.path.join(name).display()))
        })
    }

    fn publish(
        &mut self,
        name: &str,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let (partial, target) = (self.path.join(PARTIAL), self.path.join(name));
        let mut writer = BufWriter::with_capacity(1 << 16, File::create(&partial)?);
        contents(&mut writer)?;
        writer.flush()?;
        fs::create_dir_all(target.parent().unwrap_or(&self.path))?;
        let is_new = !self.files.iter().any(|own| own == name);
        if is_new {
            self.manifest.write_all(format!("{name}\n").as_bytes())?;
        }
        fs::rename(partial, target)?;
        self.files.extend(is_new.then(|| name.to_owned()));
        Ok(())
    }

    /// Takes back all that this run made, as far as the disk allows.
    pub(crate) fn discard(mut self) {
        let _ = self.remove_files();
        let _ = fs::remove_file(self.path.join(MANIFEST));
        let _ = self.created.iter().try_for_each(fs::remove_dir);
    }
}

/// Numbers rise past the highest in use, so that the last folder in a listing is the latest run.
fn create_numbered(stem: &Path) -> io::Result<PathBuf> {
    let parent = stem.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(parent)?;
    let prefix = format!("{}-", stem.file_name().unwrap_or_default().to_string_lossy());
    let highest = fs::read_dir(Path::new(".").join(parent))?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.strip_prefix(&prefix)?.parse::<u32>().ok())
        .max();
    let mut number = u64::from(highest.unwrap_or(0));
    loop {
        number += 1;
        let path = parent.join(format!("{prefix}{number:03}"));
        match fs::create_dir(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            outcome => return outcome.map(|()| path),
        }
    }
}

fn stays_inside(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && !name.contains(|c: char| c.is_control() || c == '\\')
        && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn not_empty(path: &Path) -> Error {
    Diagnostic::error(format!("{} is not empty", path.display()))
        .help("name a new folder with --out, or pass --force to replace the files that an earlier run wrote")
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(folder: &mut Folder, name: &str) -> Result<(), Error> {
        folder.write(name, |out| out.write_all(b"run"))
    }

    fn listing(path: &Path) -> Vec<String> {
        let entries = fs::read_dir(path).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[test]
    fn simultaneous_runs_get_folders_of_their_own() {
        let root = tempfile::tempdir().unwrap();
        let destination = Destination::Numbered(root.path().join("results/weld"));
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| Folder::claim(&destination, &[]).map(drop).unwrap());
            }
        });
        let expected: Vec<_> = (1..=8).map(|number| format!("weld-00{number}")).collect();
        assert_eq!(listing(&root.path().join("results")), expected);
    }

    #[test]
    fn replacing_removes_an_earlier_run_and_spares_the_users_files() {
        let root = tempfile::tempdir().unwrap();
        let replace = Destination::Replace(root.path().to_owned());
        let mut first = Folder::claim(&replace, &[]).unwrap();
        put(&mut first, "snapshots/1.vti").unwrap();
        assert!(Folder::claim(&replace, &[]).is_err_and(|error| error.to_string().contains("another run")));
        drop(first);
        fs::write(root.path().join("notes.txt"), "mine").unwrap();

        assert!(Folder::claim(&Destination::Fresh(root.path().to_owned()), &[]).is_err());
        assert!(Folder::claim(&replace, &["notes.txt"]).is_err());
        assert!(root.path().join("snapshots/1.vti").exists());
        let mut second = Folder::claim(&replace, &[]).unwrap();
        assert!(put(&mut second, "notes.txt").is_err());
        assert_eq!(listing(root.path()), [MANIFEST, "notes.txt"]);
        assert_eq!(fs::read(root.path().join("notes.txt")).unwrap(), b"mine");
    }

    #[test]
    fn a_write_that_fails_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let mut folder = Folder::claim(&Destination::Fresh(root.path().join("a/b")), &[]).unwrap();
        let outcome =
            folder.write("traces.csv", |out| out.write_all(b"half").and(Err(io::Error::other("full"))));
        assert!(outcome.is_err_and(|error| error.exit_code() == 1));
        for name in ["../escape", "/escape", "a/../../escape", "two\nlines", MANIFEST] {
            assert!(put(&mut folder, name).is_err(), "{name}");
        }
        assert_eq!(listing(folder.path()), [MANIFEST]);
        folder.discard();
        assert!(listing(root.path()).is_empty());
    }
}
