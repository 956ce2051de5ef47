//! A file that is written beside its destination, and takes its place by one rename.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Dropping it removes what was written.
pub(super) struct Aside {
    draft: NamedTempFile,
    destination: PathBuf,
}

impl Aside {
    const PREFIX: &str = ".fastload-draft-";

    pub fn new(destination: &Path) -> io::Result<Self> {
        // A link stays a link: it is the file behind it that is replaced.
        let destination = fs::canonicalize(destination).or_else(|_| std::path::absolute(destination))?;
        let folder = folder_of(&destination);
        Self::remove_abandoned(folder);
        let draft = tempfile::Builder::new().prefix(Self::PREFIX).make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&destination) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        // The lock marks the draft as in use. Where the file system has no locks, no draft counts as abandoned.
        let _ = draft.as_file().lock();
        // The first write covers this byte, which says that the lock has been taken.
        draft.as_file().set_len(1)?;
        Ok(Self { draft, destination })
    }

    /// Removes the drafts of killed loads. An empty one may be a moment old, and not yet locked.
    fn remove_abandoned(folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(Self::PREFIX.as_bytes())
                && entry.metadata().is_ok_and(|draft| draft.is_file() && draft.len() > 0)
                && File::open(entry.path()).is_ok_and(|draft| draft.try_lock().is_ok())
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    pub fn file(&self) -> &File {
        self.draft.as_file()
    }

    /// Has the disk start on what is written so far, so that `publish` has less to wait for.
    pub fn start_writeback(&self) {
        #[cfg(target_os = "linux")]
        // SAFETY: the descriptor is open, and the call touches no memory. `publish` reports any failure to write.
        unsafe {
            libc::sync_file_range(std::os::fd::AsRawFd::as_raw_fd(self.file()), 0, 0, libc::SYNC_FILE_RANGE_WRITE);
        }
    }

    /// Syncs the draft, and renames it into place.
    pub fn publish(self, overwrite: bool) -> io::Result<()> {
        let Self { draft, destination } = self;
        draft.as_file().sync_all()?;
        if overwrite { draft.persist(&destination) } else { draft.persist_noclobber(&destination) }?;
        // The file is in place, so a folder that cannot be synced (none can, on Windows) fails nothing.
        let _ = File::open(folder_of(&destination)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
