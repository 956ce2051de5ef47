//! Telling one version of a file from another without reading it.

use std::fmt::Display;
use std::fs::Metadata;

use jiff::Timestamp;

use crate::Error;

/// What changes when a file is written to or replaced.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub size: Option<u64>,
    pub modified: Option<Timestamp>,
    /// An inode's number or an ETag.
    pub tag: Option<String>,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let tag = Some(std::os::unix::fs::MetadataExt::ino(metadata).to_string());
        #[cfg(not(unix))]
        let tag = None;
        Self { size: Some(metadata.len()), modified: metadata.modified().ok().and_then(|at| at.try_into().ok()), tag }
    }
}

pub(super) fn changed(name: impl Display) -> Error {
    Error::source(format!("{name} changed while it was being loaded"))
}
