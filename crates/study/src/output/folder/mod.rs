//! The result folder: claimed by one run, and filled with whole files only.

mod resume;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;

pub(crate) use self::resume::KeptFile;
use crate::{Diagnostic, Error};

/// Lists the files that a run wrote, so that `--force` can tell them from the user's even after a crash.
/// The run holds a lock on it.
const MANIFEST: &str = ".fieldsmith";

/// The file being written, until it is whole.
const PARTIAL: &str = ".fieldsmith-partial";

/// The latest checkpoint. The manifest does not list it, since no user's file has such a name.
pub(crate) const CHECKPOINT: &str = "checkpoint.fieldsmith";

/// Where results go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// A new folder: this path with `-001`, `-002` and so on after it.
    Numbered(PathBuf),
    /// This folder, which must be new or empty.
    Fresh(PathBuf),
    /// This folder, in place of the files that an earlier run wrote there.
    Replace(PathBuf),
    /// This folder, going on from where an earlier run of the same case stopped. It may also be new or empty.
    Resume(PathBuf),
    /// The last of the [`Numbered`](Self::Numbered) folders that holds the same case, resumed; or else a new one.
    Latest(PathBuf),
}

impl Destination {
    /// The default: `results/<name>-001` and so on, under the working directory.
    pub fn for_name(name: &str) -> Self {
        // A case called `...toml` has the name `..`.
        let name = Some(name.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("case");
        Self::Numbered(Path::new("results").join(name))
    }

    /// The same place, but going on from an earlier run of the case, as `--resume` does.
    #[must_use]
    pub fn resuming(self) -> Self {
        match self {
            Self::Numbered(stem) | Self::Latest(stem) => Self::Latest(stem),
            Self::Fresh(path) | Self::Replace(path) | Self::Resume(path) => Self::Resume(path),
        }
    }

    /// Refuses a folder that is in use, without touching it, so that the user hears before a long set-up.
    pub(crate) fn ensure_available(&self) -> Result<(), Error> {
        let (Self::Fresh(path) | Self::Replace(path) | Self::Resume(path)) = self else { return Ok(()) };
        match fs::read_dir(path).map(|mut entries| entries.next().is_some()) {
            Ok(true) if matches!(self, Self::Fresh(_)) => Err(not_empty(path)),
            Ok(true) if matches!(self, Self::Resume(_)) && !path.join(MANIFEST).exists() => {
                Err(Diagnostic::error(format!("{} is not empty, and holds no run to resume", path.display()))
                    .help(format!(
                        "name a new folder with --out; a copy of a run's folder needs its {MANIFEST} too"
                    ))
                    .into())
            }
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
    files: IndexSet<String>,
    /// The folders made for this one, innermost first.
    created: Vec<PathBuf>,
    /// The files that may not have reached the disk.
    unsynced: HashSet<String>,
    /// The files that are changed in place, each with its hash up to the last checkpoint.
    amended: HashMap<String, blake3::Hasher>,
}

impl Folder {
    /// Takes a folder for one run. `certain` names the files that the run is sure to write.
    pub(crate) fn claim(destination: &Destination, certain: &[&str]) -> Result<Self, Error> {
        destination.ensure_available()?;
        let (Destination::Numbered(path)
        | Destination::Latest(path)
        | Destination::Fresh(path)
        | Destination::Replace(path)
        | Destination::Resume(path)) = destination;
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let mut created: Vec<PathBuf> =
            path.ancestors().skip(1).take_while(is_missing).map(Into::into).collect();
        let cannot_create = |cause| Error::failed(format!("cannot create {}: {cause}", path.display()));
        let (path, is_new) = match destination {
            Destination::Numbered(_) | Destination::Latest(_) => {
                (create_numbered(path).map_err(cannot_create)?, true)
            }
            _ if path.is_dir() => (path.clone(), false),
            _ => (fs::create_dir_all(path).map(|()| path.clone()).map_err(cannot_create)?, true),
        };
        if is_new {
            created.insert(0, path.clone());
        }

        let may_be_used = matches!(destination, Destination::Replace(_) | Destination::Resume(_));
        let mut options = File::options();
        options.read(true).write(true).create(true).create_new(!may_be_used);
        let manifest = options.open(path.join(MANIFEST)).map_err(|cause| match cause.kind() {
            io::ErrorKind::AlreadyExists => not_empty(&path),
            _ => Error::failed(format!("cannot write in {}: {cause}", path.display())),
        })?;
        // Some network file systems have no locks; a run there goes ahead without one.
        if let Err(TryLockError::WouldBlock) = manifest.try_lock() {
            return Err(Diagnostic::error(format!("another run is writing to {}", path.display())).into());
        }
        let (files, unsynced, amended) = Default::default();
        let mut folder = Self { path, manifest, files, created, unsynced, amended };
        if may_be_used {
            folder.adopt_earlier_run(certain)?;
        }
        if matches!(destination, Destination::Replace(_)) {
            folder
                .clear()
                .map_err(|cause| Error::failed(format!("cannot clear {}: {cause}", folder.path.display())))?;
        }
        Ok(folder)
    }

    fn adopt_earlier_run(&mut self, certain: &[&str]) -> Result<(), Error> {
        let path = self.path.join(MANIFEST);
        let listing = self
            .listing()
            .map_err(|cause| Error::failed(format!("cannot read {}: {cause}", path.display())))?;
        self.files = listing.lines().filter(|name| stays_inside(name)).map(str::to_owned).collect();
        if let Some(name) = certain.iter().find(|name| self.is_foreign(name)) {
            if listing.is_empty() {
                let _ = fs::remove_file(path);
            }
            return Err(self.in_the_way(name).into());
        }
        Ok(())
    }

    /// The whole lines of the manifest.
    fn listing(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.manifest.rewind()?;
        self.manifest.read_to_end(&mut bytes)?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
        String::from_utf8(bytes).map_err(io::Error::other)
    }

    fn cut_manifest(&mut self, length: usize) -> io::Result<()> {
        self.manifest.set_len(length as u64)?;
        self.manifest.seek(SeekFrom::Start(length as u64)).map(drop)
    }

    fn clear(&mut self) -> io::Result<()> {
        remove_if_present(&self.path.join(CHECKPOINT))?;
        self.remove_files(|_| true)?;
        self.cut_manifest(0)
    }

    /// The latest go first, so that a summary never outlives what it lists.
    fn remove_files(&mut self, is_unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
        for name in self.files.iter().rev().filter(|name| is_unwanted(name)) {
            remove_if_present(&self.path.join(name))?;
            if let Some((subfolder, _)) = name.rsplit_once('/') {
                // This fails, as it should, until the subfolder is empty.
                let _ = fs::remove_dir(self.path.join(subfolder));
            }
        }
        self.files.retain(|name| !is_unwanted(name));
        Ok(())
    }

    fn is_foreign(&self, name: &str) -> bool {
        !self.files.contains(name) && self.path.join(name).symlink_metadata().is_ok()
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

    pub(crate) fn files(&self) -> Vec<String> {
        self.files.iter().cloned().collect()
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
            self.cannot_write(name, cause)
        })
    }

    /// Opens a file of this run, to read it or to change it in place.
    pub(crate) fn reopen(&mut self, name: &str, to_amend: bool) -> Result<File, Error> {
        let path = self.path.join(name);
        if !self.files.contains(name) {
            return Err(Error::failed(format!("this run has not written {}", path.display())));
        }
        if to_amend {
            self.unsynced.insert(name.to_owned());
            self.amended.entry(name.to_owned()).or_default();
        }
        let opened = File::options().read(true).write(to_amend).open(&path);
        opened.map_err(|cause| Error::failed(format!("cannot open {}: {cause}", path.display())))
    }

    pub(crate) fn cannot_write(&self, name: &str, cause: io::Error) -> Error {
        Error::failed(format!("cannot write {}: {cause}", self.path.join(name).display()))
    }

    fn list(&mut self, name: &str) -> io::Result<()> {
        let length = self.manifest.stream_position()?;
        // A full disk can take half a line.
        self.manifest.write_all(format!("{name}\n").as_bytes()).inspect_err(|_| {
            let _ = self.cut_manifest(length as usize);
        })?;
        // After a crash of the machine, a file that is not listed would stand in the way of resuming.
        if self.has_checkpoint() { self.manifest.sync_data() } else { Ok(()) }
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
        let is_new = !self.files.contains(name);
        if is_new {
            self.list(name)?;
        }
        fs::rename(partial, target)?;
        self.unsynced.insert(name.to_owned());
        self.amended.remove(name);
        self.files.extend(is_new.then(|| name.to_owned()));
        Ok(())
    }

    /// Takes back all that this run made, as far as the disk allows.
    pub(crate) fn discard(mut self) {
        let _ = self.remove_files(|_| true);
        let _ = fs::remove_file(self.path.join(MANIFEST));
        let _ = self.created.iter().try_for_each(fs::remove_dir);
    }
}

/// Numbers rise past the highest in use, so that the last folder in a listing is the latest run.
fn create_numbered(stem: &Path) -> io::Result<PathBuf> {
    let (parent, prefix) = split_stem(stem);
    fs::create_dir_all(parent)?;
    let mut number = numbered_folders(stem)?.last().map_or(0, |&(number, _)| u64::from(number));
    loop {
        number += 1;
        let path = parent.join(format!("{prefix}{number:03}"));
        match fs::create_dir(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            outcome => return outcome.map(|()| path),
        }
    }
}

/// The folders of a stem, by rising number.
fn numbered_folders(stem: &Path) -> io::Result<Vec<(u32, PathBuf)>> {
    let (parent, prefix) = split_stem(stem);
    let names = fs::read_dir(Path::new(".").join(parent))?.filter_map(|entry| Some(entry.ok()?.file_name()));
    let mut folders: Vec<_> = names
        .filter_map(|name| Some((name.to_str()?.strip_prefix(&prefix)?.parse().ok()?, parent.join(name))))
        .collect();
    folders.sort_unstable();
    Ok(folders)
}

fn split_stem(stem: &Path) -> (&Path, String) {
    let name = stem.file_name().unwrap_or_default().to_string_lossy();
    (stem.parent().unwrap_or(Path::new("")), format!("{name}-"))
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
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
        .help("`fieldsmith run --resume` goes on with a run that stopped")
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
