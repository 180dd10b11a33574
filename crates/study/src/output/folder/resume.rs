//! What lets a later run go on in a folder: the mark of its case, the checkpoint's place, and the way back to the
//! files as they were at that checkpoint. Being killed at any point of this leaves a folder that can be resumed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{CHECKPOINT, Destination, Folder, MANIFEST, PARTIAL, numbered_folders, remove_if_present};
use crate::checkpoint::Identity;
use crate::{Context, Diagnostic, Error};

/// Starts the manifest's first line, which says whose results the folder holds.
const CASE_MARK: &str = ".case ";

/// The manifest's last line once the run is complete. Its files are then never rolled back, whatever befalls the summary.
const SEAL: &str = ".complete\n";

/// An amendment may change so many bytes at the start of a file, and otherwise only adds to its end.
const HEAD_BYTES: u64 = 4096;

/// A result file that was there at a checkpoint.
#[derive(Serialize, Deserialize)]
pub(crate) struct KeptFile {
    name: String,
    amended: Option<Amended>,
}

/// The state of a file that is changed in place.
#[derive(Serialize, Deserialize)]
struct Amended {
    head: Vec<u8>,
    /// The length and hash of the rest.
    body_bytes: u64,
    body_hash: [u8; blake3::OUT_LEN],
}

fn case_of(folder: &Path) -> Option<Identity> {
    let mut line = String::new();
    BufReader::new(File::open(folder.join(MANIFEST)).ok()?).read_line(&mut line).ok()?;
    serde_json::from_str(line.strip_prefix(CASE_MARK)?).ok()
}

impl Destination {
    /// Where this leads for a run of one case: never [`Destination::Latest`].
    pub(crate) fn settled(&self, identity: &Identity, context: &Context) -> Self {
        let Self::Latest(stem) = self else { return self.clone() };
        let folders = numbered_folders(stem).unwrap_or_default();
        let latest_first = || folders.iter().rev().map(|(_, path)| path);
        if let Some(own) =
            latest_first().find(|path| case_of(path).is_some_and(|case| case.is_same(identity)))
        {
            return Self::Resume(own.clone());
        }
        if let Some(other) = latest_first().find(|path| path.join(CHECKPOINT).exists()) {
            let other = other.display();
            context.note(&format!("Starting anew: the checkpoint in {other} is of another case; --out {other} says how it differs"));
        }
        Self::Numbered(stem.clone())
    }
}

impl Folder {
    /// Marks the folder as that of one case, or refuses it if it is another's. Says whether it had the mark already.
    pub(crate) fn dedicate(&mut self, identity: &Identity) -> Result<bool, Error> {
        if let Some(earlier) = case_of(&self.path) {
            earlier.ensure_same(identity, &self.path)?;
            return Ok(true);
        } else if !self.files.is_empty() {
            let message = format!("{} holds no run that can be resumed", self.path.display());
            return Err(Diagnostic::error(message)
                .help("name another folder with --out, or pass --force in place of --resume")
                .into());
        }
        let line = format!("{CASE_MARK}{}\n", serde_json::to_string(identity).map_err(Error::failed)?);
        let marked = self.cut_manifest(0).and_then(|()| self.manifest.write_all(line.as_bytes()));
        marked.map(|()| false).map_err(|cause| self.cannot_write(MANIFEST, cause))
    }

    pub(crate) fn has_checkpoint(&self) -> bool {
        self.path.join(CHECKPOINT).exists()
    }

    /// Puts what `contents` writes in the checkpoint's place, once it and the files that it lists are on the disk.
    pub(crate) fn replace_checkpoint<T>(
        &mut self,
        contents: impl FnOnce(&mut dyn Write, Vec<KeptFile>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.sync_files()?;
        let (files, partial) = (self.kept_files()?, self.path.join(PARTIAL));
        let failed = |cause| self.cannot_write(CHECKPOINT, cause);
        let saved = File::create(&partial).map_err(failed).and_then(|file| {
            let mut out = BufWriter::with_capacity(1 << 20, &file);
            let outcome = contents(&mut out, files)?;
            out.flush().and_then(|()| file.sync_all()).map_err(failed)?;
            fs::rename(&partial, self.path.join(CHECKPOINT)).map_err(failed)?;
            Ok(outcome)
        });
        if saved.is_err() {
            let _ = fs::remove_file(&partial);
        }
        sync_folder(&self.path);
        saved
    }

    /// For a complete run, whose results must reach the disk before the checkpoint leaves it.
    pub(crate) fn seal(&mut self) -> Result<(), Error> {
        if self.has_checkpoint() {
            self.sync_files()?;
        }
        [PARTIAL, CHECKPOINT].into_iter().try_for_each(|name| {
            remove_if_present(&self.path.join(name)).map_err(|cause| self.cannot_write(name, cause))
        })?;
        let listing = self.listing().map_err(|cause| self.cannot_write(MANIFEST, cause))?;
        if !self.is_sealed() {
            // The results are whole even if the disk has no room for this.
            let _ = self.cut_manifest(listing.len()).and_then(|()| self.manifest.write_all(SEAL.as_bytes()));
        }
        Ok(())
    }

    pub(crate) fn is_sealed(&mut self) -> bool {
        self.listing().is_ok_and(|listing| listing.lines().last() == Some(SEAL.trim_end()))
    }

    /// The files of the run that have been taken away.
    pub(crate) fn missing_files(&self) -> Vec<String> {
        self.files.iter().filter(|name| !self.path.join(name).is_file()).cloned().collect()
    }

    fn sync_files(&mut self) -> Result<(), Error> {
        let mut folders = HashSet::new();
        for name in std::mem::take(&mut self.unsynced) {
            let path = self.path.join(&name);
            match File::open(&path).and_then(|file| file.sync_all()) {
                // The user is free to take snapshots away from a running job.
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                    return Err(self.cannot_write(&name, cause));
                }
                _ => folders.extend(path.parent().map(Path::to_owned)),
            }
        }
        folders.iter().for_each(|folder| sync_folder(folder));
        self.manifest.sync_all().map_err(|cause| self.cannot_write(MANIFEST, cause))
    }

    fn kept_files(&mut self) -> Result<Vec<KeptFile>, Error> {
        let kept = |name: &String| {
            let path = self.path.join(name);
            let amended = self.amended.get_mut(name).map(|body| Amended::new(&path, body)).transpose();
            let amended =
                amended.map_err(|cause| Error::failed(format!("cannot read {}: {cause}", path.display())))?;
            Ok(KeptFile { name: name.clone(), amended })
        };
        self.files.iter().map(kept).collect()
    }

    /// Undoes all that was written after the files were `kept`, and returns the names of those that are gone.
    pub(crate) fn roll_back(&mut self, kept: &[KeptFile]) -> Result<Vec<String>, Error> {
        let listed = &self.files;
        let is_there = |file: &&KeptFile| listed.contains(&file.name) && self.path.join(&file.name).is_file();
        let (found, lost): (Vec<_>, Vec<_>) = kept.iter().partition(is_there);
        let amended = || kept.iter().filter_map(|file| Some((&file.name, file.amended.as_ref()?)));
        for (name, state) in amended() {
            let path = self.path.join(name);
            let Some(body) = listed.contains(name).then(|| state.check(&path)).flatten() else {
                let message =
                    format!("{} is damaged or missing, and the checkpoint needs it", path.display());
                return Err(Diagnostic::error(message)
                    .help("put it back as it was, or pass --force in place of --resume to start again")
                    .into());
            };
            self.amended.insert(name.clone(), body);
        }

        let names: HashSet<&str> = found.iter().map(|file| &*file.name).collect();
        self.remove_files(|name| !names.contains(name))
            .and_then(|()| remove_if_present(&self.path.join(PARTIAL)))
            .map_err(|cause| Error::failed(format!("cannot clear {}: {cause}", self.path.display())))?;
        for (name, state) in amended() {
            state.restore(&self.path.join(name)).map_err(|cause| self.cannot_write(name, cause))?;
        }
        // The manifest cannot be replaced, since it bears the lock. Cutting it is as safe.
        let listing = self.listing().map_err(|cause| self.cannot_write(MANIFEST, cause))?;
        let (mut length, mut end) = (0, 0);
        for line in listing.split_inclusive('\n') {
            end += line.len();
            if line.starts_with(CASE_MARK) || names.contains(line.trim_end_matches('\n')) {
                length = end;
            }
        }
        self.cut_manifest(length).map_err(|cause| self.cannot_write(MANIFEST, cause))?;
        self.files = found.iter().map(|file| file.name.clone()).collect();
        Ok(lost.iter().map(|file| file.name.clone()).collect())
    }
}

impl Amended {
    /// `body` has hashed the file so far, and is brought up to date.
    fn new(path: &Path, body: &mut blake3::Hasher) -> io::Result<Self> {
        let (mut file, mut head) = (File::open(path)?, Vec::new());
        (&file).take(HEAD_BYTES).read_to_end(&mut head)?;
        file.seek(SeekFrom::Start(HEAD_BYTES + body.count()))?;
        body.update_reader(file)?;
        Ok(Self { head, body_bytes: body.count(), body_hash: body.finalize().into() })
    }

    /// The hasher of the body, if the file still starts with it.
    fn check(&self, path: &Path) -> Option<blake3::Hasher> {
        let (mut file, mut body) = (File::open(path).ok()?, blake3::Hasher::new());
        file.seek(SeekFrom::Start(HEAD_BYTES)).ok()?;
        body.update_reader(file.take(self.body_bytes)).ok()?;
        (body.finalize() == self.body_hash).then_some(body)
    }

    fn restore(&self, path: &Path) -> io::Result<()> {
        let mut file = File::options().write(true).open(path)?;
        file.write_all(&self.head)?;
        file.set_len(self.head.len() as u64 + self.body_bytes)
    }
}

/// Makes its entries durable, on the file systems that can.
fn sync_folder(path: &Path) {
    let _ = File::open(path).and_then(|folder| folder.sync_all());
}
