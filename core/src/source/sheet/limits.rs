//! Refuses a workbook that would take far more memory than its size suggests, before any of it is parsed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use quick_xml::events::{BytesStart, Event};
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
        return if is_large { Err(past_limit("is larger than 256 MiB")) } else { check_xls_area(workbook) };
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
    if format == Format::Ods { check_repeats(BufReader::new(archive.by_name("content.xml")?)) } else { Ok(()) }
}

/// The library holds each sheet of an xls file as a whole rectangle, however few of its cells have values.
fn check_xls_area(workbook: &File) -> io::Result<()> {
    const END_OF_SHEET: u16 = 0x000A;
    const PASSWORD: u16 = 0x002F;
    const RUN_OF_NUMBERS: u16 = 0x00BD;
    const ONE_CELL: [u16; 7] = [0x0006, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E];
    let mut file = cfb::CompoundFile::open(workbook)?;
    let mut stream = Vec::new();
    file.open_stream(if file.exists("Workbook") { "Workbook" } else { "Book" })?.read_to_end(&mut stream)?;
    let word = |at: usize| stream.get(at..)?.first_chunk().map(|bytes| u16::from_le_bytes(*bytes));
    let (mut at, mut earlier_sheets_cells, mut rows, mut columns) = (0, 0, 0, 0);
    while let (Some(kind), Some(length)) = (word(at), word(at + 2)) {
        let (body, end) = (at + 4, at + 4 + usize::from(length));
        let count = |last: Option<u16>| last.map_or(0, |last| u64::from(last) + 1);
        match kind {
            PASSWORD => break,
            END_OF_SHEET => (earlier_sheets_cells, rows, columns) = (earlier_sheets_cells + rows * columns, 0, 0),
            _ if kind == RUN_OF_NUMBERS || ONE_CELL.contains(&kind) => {
                rows = rows.max(count(word(body)));
                columns = columns.max(count(word(if kind == RUN_OF_NUMBERS { end - 2 } else { body + 2 })));
            }
            _ => {}
        }
        if earlier_sheets_cells + rows * columns > MAX_HELD_CELLS {
            return Err(past_limit("spans more than 5 million cells"));
        }
        at = end;
    }
    Ok(())
}

/// What an ods file comes to once its repeated rows, cells and spaces are written out.
#[derive(Default)]
struct Expansion {
    earlier_sheets_cells: u64,
    sheet_cells: u64,
    width: u64,
    /// Up to the end of the current row, and of the current cell.
    rows: u64,
    columns: u64,
    row_repeats: u64,
    cell_repeats: u64,
    bytes: u64,
}

impl Expansion {
    fn open(&mut self, tag: &BytesStart) {
        let count = |name: &str| {
            let stated = tag.try_get_attribute(name).ok().flatten().and_then(|count| count.value.parse::<u64>().ok());
            stated.unwrap_or(1).clamp(1, MAX_ROWS as u64)
        };
        match tag.name().0 {
            "table:table" => {
                let earlier_sheets_cells = self.earlier_sheets_cells + self.sheet_cells;
                *self = Self { earlier_sheets_cells, bytes: self.bytes, ..Self::default() };
            }
            "table:table-row" => {
                self.row_repeats = count("table:number-rows-repeated");
                (self.rows, self.columns) = (self.rows + self.row_repeats, 0);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.cell_repeats = count("table:number-columns-repeated");
                self.columns += self.cell_repeats;
                if tag.contains("office:") || tag.contains("table:formula") || tag.contains("value-type") {
                    self.width = self.width.max(self.columns);
                    self.sheet_cells = self.rows.saturating_mul(self.width);
                    self.add_text(tag.len() as u64 / 4);
                }
            }
            "text:s" => self.add_text(count("text:c")),
            _ => {}
        }
    }

    fn add_text(&mut self, bytes: u64) {
        self.bytes = self.bytes.saturating_add(bytes.saturating_mul(self.row_repeats * self.cell_repeats));
    }
}

fn check_repeats(content: impl BufRead) -> io::Result<()> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    let mut expansion = Expansion::default();
    loop {
        match reader.read_event_into(&mut buffer).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))? {
            Event::Start(tag) | Event::Empty(tag) => expansion.open(&tag),
            Event::Text(text) if !text.trim_ascii().is_empty() => expansion.add_text(text.len() as u64),
            Event::Eof => return Ok(()),
            _ => {}
        }
        if expansion.earlier_sheets_cells.saturating_add(expansion.sheet_cells) > MAX_HELD_CELLS {
            return Err(past_limit("spans more than 5 million cells"));
        } else if expansion.bytes > MAX_HELD_BYTES {
            return Err(past_limit("has more than 256 MiB of text in its cells"));
        }
        buffer.clear();
    }
}
