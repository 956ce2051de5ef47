//! A workbook's sheet as comma-delimited text, so that it goes through the same engine as any other file.
//!
//! The text has one row for each of the sheet's, all equally wide. Text cells are quoted. Typed cells are bare and in
//! ISO spelling, and error cells are bare and begin with `#`.

#[cfg(feature = "sheets")]
mod cell;
#[cfg(feature = "sheets")]
mod grid;
#[cfg(feature = "sheets")]
mod limits;
#[cfg(feature = "sheets")]
mod workbook;

use std::fs::File;
use std::path::Path;

#[cfg(feature = "sheets")]
pub(crate) use workbook::render_sheet;

use crate::spec::{FileSpec, Format};

pub(crate) struct RenderedSheet {
    /// A temporary file that has no name.
    pub text: File,
    /// The sheet that was chosen, if there were others and the spec named none.
    pub chosen: Option<String>,
}

impl RenderedSheet {
    pub fn warning(&self, name: &str) -> Option<String> {
        let sheet = self.chosen.as_ref()?;
        Some(format!("{name} has several sheets, and only {sheet:?} is read; state `sheet` to choose"))
    }
}

/// The kind of workbook that an input is, if it is one.
pub(crate) fn workbook_format(file: &FileSpec, file_name: &str) -> Option<Format> {
    let by_extension = || match Path::new(file_name).extension()?.to_ascii_lowercase().to_str()? {
        "xlsx" | "xlsm" => Some(Format::Xlsx),
        "xls" => Some(Format::Xls),
        "ods" => Some(Format::Ods),
        _ => None,
    };
    file.format.or_else(by_extension).filter(|format| format.is_workbook())
}

#[cfg(not(feature = "sheets"))]
pub(crate) fn render_sheet(
    name: &str,
    _: Format,
    _: Option<&crate::spec::Sheet>,
    _: super::Content,
    _: &super::Digest,
    _: &crate::Control,
) -> crate::Result<RenderedSheet> {
    Err(crate::Error::spec(format!("{name} is a workbook, and this build lacks the feature `sheets`")))
}
