//! One thing to read, wherever it is.

use std::path::Path;

use jiff::Timestamp;

use super::content::SharedBytes;
use super::local::LocalFile;
use super::once::Once;
#[cfg(feature = "remote")]
use super::remote::RemoteFile;
use super::stamp::Stamp;
use super::{Content, names};
use crate::{Control, Error, Result};

/// A file or a stream that has been found, but not opened.
#[derive(Clone)]
pub(crate) struct Input {
    name: String,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Local(LocalFile),
    #[cfg(feature = "remote")]
    Remote(RemoteFile),
    Memory(SharedBytes),
    Stream(Once),
}

impl Input {
    pub(super) fn local(file: LocalFile) -> Self {
        Self { name: file.path.display().to_string(), origin: Origin::Local(file) }
    }

    #[cfg(feature = "remote")]
    pub(super) fn remote(file: RemoteFile) -> Self {
        Self { name: file.name(), origin: Origin::Remote(file) }
    }

    pub(super) fn memory(bytes: SharedBytes) -> Self {
        Self { name: "<bytes>".to_owned(), origin: Origin::Memory(bytes) }
    }

    pub(super) fn stream(name: impl Into<String>, open: impl FnOnce() -> Result<Content> + Send + 'static) -> Self {
        Self { name: name.into(), origin: Origin::Stream(Once::new(open)) }
    }

    /// What reports call it. It holds no secret.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The last part of its name.
    pub fn file_name(&self) -> &str {
        names::last_part(&self.name)
    }

    /// Its path, if it is a regular file on this machine.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::Local(file) => Some(&file.path),
            _ => None,
        }
    }

    /// The same for all the paths that lead to one file.
    pub fn identity(&self) -> Option<String> {
        let resolved = self.path().and_then(|path| path.canonicalize().ok());
        self.stamp().map(|_| resolved.map_or_else(|| self.name.clone(), |path| path.display().to_string()))
    }

    /// Which version of the file was found.
    pub fn stamp(&self) -> Option<&Stamp> {
        match &self.origin {
            Origin::Local(file) => Some(&file.stamp),
            #[cfg(feature = "remote")]
            Origin::Remote(file) => Some(&file.stamp),
            Origin::Memory(_) | Origin::Stream(_) => None,
        }
    }

    pub fn size(&self) -> Option<u64> {
        match &self.origin {
            Origin::Memory(bytes) => Some((**bytes).as_ref().len() as u64),
            _ => self.stamp()?.size,
        }
    }

    /// Whether it came as a stream, and so has no identity and cannot be archived. Spooling does not change that.
    pub fn is_stream(&self) -> bool {
        matches!(self.origin, Origin::Stream(_))
    }

    /// Opens it at its start. A file must still be the one that was found; a stream opens once.
    pub fn open(&self) -> Result<Content> {
        match &self.origin {
            Origin::Local(file) => file.open().map(Content::File),
            #[cfg(feature = "remote")]
            Origin::Remote(file) => file.open().map(Content::Stream),
            Origin::Memory(bytes) => Ok(Content::Memory(bytes.clone())),
            Origin::Stream(stream) => stream.open(&self.name),
        }
    }

    /// Lets this input and its clones be opened again and again, by copying a stream to a temporary file.
    pub fn make_repeatable(&self, control: &Control) -> Result<()> {
        match &self.origin {
            Origin::Stream(stream) => stream.spool(&self.name, control),
            _ => Ok(()),
        }
    }

    /// Moves the file into `dir` under a name that tells the time, if it is still the one that was read.
    pub fn archive(&self, dir: &str, at: Timestamp) -> Result<String> {
        let names = names::archived(self.file_name(), at);
        match &self.origin {
            Origin::Local(_) if super::is_url(dir) => {
                Err(Error::source(format!("{} is on this machine, so archive_dir must be a folder here", self.name)))
            }
            Origin::Local(file) => Ok(file.move_into(Path::new(dir), names)?.display().to_string()),
            #[cfg(feature = "remote")]
            Origin::Remote(file) => file.move_into(dir, names),
            Origin::Memory(_) | Origin::Stream(_) => Err(Error::source(format!("{} is not a file", self.name))),
        }
    }

    /// Whether it lies where [`Input::archive`] puts files.
    pub(super) fn is_archived_in(&self, dir: &str) -> bool {
        match &self.origin {
            Origin::Local(file) => file.is_in(Path::new(dir)),
            #[cfg(feature = "remote")]
            Origin::Remote(file) => file.is_archived_in(dir),
            Origin::Memory(_) | Origin::Stream(_) => false,
        }
    }

    /// Whether a list of reasons lies beside it, which marks it as a rejects file.
    pub(super) fn is_rejects(&self) -> bool {
        match &self.origin {
            Origin::Local(file) => file.has_companion(),
            #[cfg(feature = "remote")]
            Origin::Remote(file) => file.has_companion,
            Origin::Memory(_) | Origin::Stream(_) => false,
        }
    }
}
