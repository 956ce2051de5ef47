//! Files on this machine: finding them, opening them, and moving them.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use glob::Pattern;
use tempfile::{NamedTempFile, TempPath};

use super::names::{self, WILDCARDS};
use super::stamp::{Stamp, changed};
use crate::{Error, Result};

/// A regular file, as it was when it was found.
#[derive(Clone)]
pub(super) struct LocalFile {
    pub path: PathBuf,
    pub stamp: Stamp,
}

impl LocalFile {
    pub fn new(path: PathBuf, metadata: &Metadata) -> Self {
        Self { path, stamp: metadata.into() }
    }

    pub fn open(&self) -> Result<File> {
        let file = File::open(&self.path).map_err(|error| Error::unreadable(self.path.display(), error))?;
        self.confirm(file.metadata())?;
        Ok(file)
    }

    /// Whether a list of reasons lies beside it, which marks it as a rejects file.
    pub fn has_companion(&self) -> bool {
        names::companion(&self.path).exists()
    }

    pub fn is_in(&self, dir: &Path) -> bool {
        let folder = Path::new(".").join(&self.path).parent().and_then(|folder| folder.canonicalize().ok());
        folder.is_some() && folder == dir.canonicalize().ok()
    }

    /// Moves the file into `dir`, under the first of `names` that is free.
    pub fn move_into(&self, dir: &Path, names: impl Iterator<Item = String>) -> Result<PathBuf> {
        let failed =
            |error| Error::source(format!("cannot move {} to {}: {error}", self.path.display(), dir.display()));
        self.confirm(fs::metadata(&self.path))?;
        fs::create_dir_all(dir).map_err(failed)?;
        let mut targets = names.map(|name| dir.join(name));

        // A moved link could point elsewhere, so what it points at is copied.
        if !self.path.is_symlink() {
            let mut original = TempPath::try_from_path(&self.path).map_err(failed)?;
            original.disable_cleanup(true);
            match rename_to_free(original, &mut targets) {
                Err((taken, error)) if error.kind() == ErrorKind::CrossesDevices => {
                    return self.copy_and_remove(dir, taken.into_iter().chain(targets), failed);
                }
                moved => return moved.map_err(|(_, error)| failed(error)),
            }
        }
        self.copy_and_remove(dir, targets, failed)
    }

    fn copy_and_remove(
        &self,
        dir: &Path,
        mut targets: impl Iterator<Item = PathBuf>,
        failed: impl Fn(io::Error) -> Error,
    ) -> Result<PathBuf> {
        let copy = durable_copy(self.open()?, dir).map_err(&failed)?;
        self.confirm(fs::metadata(&self.path))?;
        let target = rename_to_free(copy, &mut targets).map_err(|(_, error)| failed(error))?;
        if let Err(error) = fs::remove_file(&self.path) {
            // Each later run would add one more copy.
            fs::remove_file(&target).ok();
            return Err(failed(error));
        }
        Ok(target)
    }

    fn confirm(&self, now: io::Result<Metadata>) -> Result<()> {
        let now = now.map_err(|error| Error::unreadable(self.path.display(), error))?;
        if Stamp::from(&now) == self.stamp { Ok(()) } else { Err(changed(self.path.display())) }
    }
}

fn durable_copy(mut original: File, dir: &Path) -> io::Result<TempPath> {
    let metadata = original.metadata()?;
    let mut copy = NamedTempFile::new_in(dir)?;
    io::copy(&mut original, copy.as_file_mut())?;
    // Some shares keep neither.
    copy.as_file().set_modified(metadata.modified()?).ok();
    copy.as_file().set_permissions(metadata.permissions()).ok();
    copy.as_file().sync_all()?;
    Ok(copy.into_temp_path())
}

/// Renames without overwriting. A failure gives back the target that was being tried.
fn rename_to_free(
    mut file: TempPath,
    targets: &mut impl Iterator<Item = PathBuf>,
) -> Result<PathBuf, (Option<PathBuf>, io::Error)> {
    for target in targets {
        match file.persist_noclobber(&target) {
            Ok(()) => return Ok(target),
            Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => file = refused.path,
            Err(refused) => return Err((Some(target), refused.error)),
        }
    }
    Err((None, ErrorKind::AlreadyExists.into()))
}

/// Splits a path into the part that exists, which is literal, and the glob after it. A folder stands for its files.
pub(crate) fn split_glob(path: &Path) -> (&Path, &Path) {
    let base = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new(""));
    let rest = path.strip_prefix(base).unwrap_or(path);
    (base, if base == path && path.is_dir() { Path::new("*") } else { rest })
}

/// The regular files in a folder, or that match a glob, sorted by path.
pub(super) fn matching(path: &Path) -> Result<Vec<LocalFile>> {
    let (base, glob) = split_glob(path);
    let pattern = Path::new(&Pattern::escape(&base.to_string_lossy())).join(glob);
    let found = glob::glob_with(&pattern.to_string_lossy(), WILDCARDS).map_err(|error| {
        Error::source(format!("{} is neither a file nor a valid glob: {}", path.display(), error.msg))
    })?;
    let mut files = Vec::new();
    for entry in found {
        let entry = entry.map_err(|error| Error::unreadable(error.path().display(), error.error()))?;
        match fs::metadata(&entry) {
            Ok(metadata) if metadata.is_file() => files.push(LocalFile::new(entry, &metadata)),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(Error::unreadable(entry.display(), error)),
            _ => {}
        }
    }
    Ok(files)
}
