//! The ways to make a spec, and errors that point back at where it came from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::{Document, Spec};
use crate::{Error, Result};

/// What errors call a spec that has no name.
const UNNAMED: &str = "spec";

/// Where a spec came from.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    document: Option<Arc<Document>>,
    name: Option<String>,
    pub(super) default_table: Option<String>,
    /// What its relative paths start from, if not the working folder.
    pub(super) folder: Option<PathBuf>,
    pub(super) is_stored: bool,
    /// `archive_dir`, filled in but not anchored to `folder`.
    pub(super) remote_archive_dir: Option<String>,
}

impl Spec {
    /// Reads a TOML or JSON file. Relative paths in it are relative to that file.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let origin = Origin {
            name: Some(path.display().to_string()),
            default_table: path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
            folder: std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned())),
            ..Origin::default()
        };
        Self::from_document(Document::read(path)?, origin)
    }

    /// Parses TOML text.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::from_document(Document::from_toml(UNNAMED, text)?, Origin::default())
    }

    /// Parses JSON text.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_document(Document::from_json(UNNAMED, text)?, Origin::default())
    }

    /// Takes a value of the same shape as a JSON spec.
    pub fn from_value(value: Value) -> Result<Self> {
        Self::from_document(Document::from_value(UNNAMED, value)?, Origin::default())
    }

    /// Parses a spec kept in a database. Its author is not whoever runs it, so of the environment it can read
    /// only `FASTLOAD_VAR_name`.
    pub fn stored(key: &str, text: &str) -> Result<Self> {
        let origin =
            Origin { name: Some(key.into()), default_table: Some(key.into()), is_stored: true, ..Origin::default() };
        Self::from_document(Document::from_text(key, text)?, origin)
    }

    fn from_document(document: Document, origin: Origin) -> Result<Self> {
        let mut spec: Self = document.parse()?;
        spec.origin = Origin { document: Some(Arc::new(document)), ..origin };
        spec.clone().settle()?;
        Ok(spec)
    }

    /// The path or key that the spec was read from.
    pub fn name(&self) -> Option<&str> {
        self.origin.name.as_deref()
    }

    /// The text that the spec was read from.
    pub(crate) fn text(&self) -> Option<&str> {
        Some(&self.origin.document.as_ref()?.text)
    }

    /// What its relative paths start from, if not the working folder.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.origin.folder.as_deref()
    }

    pub(crate) fn relative_to(mut self, folder: Option<PathBuf>) -> Self {
        self.origin.folder = folder;
        self
    }

    /// A resolved spec's archive. A relative one is beside the spec for a local file, and beside a remote file itself.
    pub(crate) fn archive_dir_for(&self, is_local: bool) -> Option<&str> {
        if is_local { self.archive_dir.as_deref() } else { self.origin.remote_archive_dir.as_deref() }
    }

    /// The JSON Schema of a spec, for editors.
    pub fn json_schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }

    /// A spec error that points at a key, given as `columns.2.min` or `file.trailer`.
    pub(crate) fn error_at(&self, key: &str, message: &str) -> Error {
        match &self.origin.document {
            Some(document) => document.error_at(key, message),
            None => Error::spec(format!("{key}: {message}")),
        }
    }
}
