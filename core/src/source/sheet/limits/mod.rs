//! Refuses a workbook that would take far more memory or disk than its size suggests, before it takes them.

mod ods;
mod xls;

use std::fs::File;
use std::io::{self, BufReader};

use zip::ZipArchive;

use crate::spec::Format;

pub(super) const MAX_ROWS: usize = 1 << 20;
pub(super) const MAX_CELLS: usize = 100_000_000;
pub(super) const MAX_INFLATED_BYTES: u64 = 2 << 30;
/// For what is held in memory: all of an xls or ods file, and an xlsx file's shared strings and styles.
const MAX_HELD_BYTES: u64 = 256 << 20;
const MAX_HELD_CELLS: u64 = 5_000_000;
/// Real sheets inflate 5 to 50 times. Small parts may inflate as they like.
const MAX_RATIO: u64 = 200;
const SMALL_PART_BYTES: u64 = 32 << 20;

pub(super) fn past_limit(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, what)
}

pub(super) fn check_size(workbook: &File, format: Format) -> io::Result<()> {
    if format == Format::Xls {
        let is_large = workbook.metadata()?.len() > MAX_HELD_BYTES;
        return if is_large { Err(past_limit("is larger than 256 MiB")) } else { xls::check(workbook) };
    }
    // The library inflates no part past the size that the archive states for it.
    let mut archive = ZipArchive::new(BufReader::new(workbook))?;
    let mut total = 0u64;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index)?;
        let is_streamed = format == Format::Xlsx && part.name_raw().starts_with(b"xl/worksheets/sheet");
        total = total.saturating_add(part.size());
        if total > MAX_INFLATED_BYTES {
            return Err(past_limit("inflates to more than 2 GiB"));
        } else if part.size() > SMALL_PART_BYTES && part.size() / MAX_RATIO > part.compressed_size() {
            return Err(past_limit("has a part that inflates more than 200 times"));
        } else if part.size() > MAX_HELD_BYTES && !is_streamed {
            return Err(past_limit("has a part that inflates to more than 256 MiB"));
        }
    }
    if format == Format::Ods { ods::check(BufReader::new(archive.by_name("content.xml")?)) } else { Ok(()) }
}

/// For the cells of all sheets, where the library holds them all.
fn check_held(cells: u64, bytes: u64) -> io::Result<()> {
    if cells > MAX_HELD_CELLS {
        Err(past_limit("spans more than 5 million cells"))
    } else if bytes > MAX_HELD_BYTES {
        Err(past_limit("has more than 256 MiB of text in its cells"))
    } else {
        Ok(())
    }
}

/// For the text of the sheet that is read.
pub(super) fn check_text(bytes: u64) -> io::Result<()> {
    if bytes > MAX_INFLATED_BYTES { Err(past_limit("has more than 2 GiB of text in its cells")) } else { Ok(()) }
}

/// The text that the cells of an xlsx sheet take from its shared strings.
#[derive(Default)]
pub(super) struct SharedText {
    cells: u64,
    bytes: u64,
    /// Whether it has been so much more than the sheet itself holds, that counting it costs little beside writing it.
    pub is_swollen: bool,
}

impl SharedText {
    pub fn add(&mut self, text: &str) -> io::Result<()> {
        const USUAL_CELL_BYTES: u64 = 200;
        (self.cells, self.bytes) = (self.cells + 1, self.bytes + text.len() as u64);
        self.is_swollen |= self.bytes > SMALL_PART_BYTES + USUAL_CELL_BYTES * self.cells;
        check_text(self.bytes)
    }
}
