//! What an ods file comes to once its repeated rows, cells and spaces are written out.

use std::io::{self, BufRead};

use quick_xml::events::{BytesStart, Event};

use super::{MAX_ROWS, check_held};

const CELLS: [&str; 2] = ["table:table-cell", "table:covered-table-cell"];
/// The attributes of a cell that the library keeps as text.
const TEXTS: [&str; 4] = ["office:string-value", "office:date-value", "office:time-value", "table:formula"];

pub(super) fn check(content: impl BufRead) -> io::Result<()> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let mut expansion = Expansion::default();
    loop {
        match reader.read_event_into(&mut buffer).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))? {
            Event::Start(tag) => expansion.open(&tag),
            Event::End(tag) if CELLS.contains(&tag.name().0) => expansion.copies = None,
            Event::Text(text) => expansion.add_text(text.len() as u64),
            Event::GeneralRef(_) => expansion.add_text(char::MAX_LEN_UTF8 as u64),
            Event::Eof => return Ok(()),
            _ => {}
        }
        check_held(expansion.earlier_sheets_cells.saturating_add(expansion.sheet_cells), expansion.bytes)?;
        buffer.clear();
    }
}

#[derive(Default)]
struct Expansion {
    earlier_sheets_cells: u64,
    sheet_cells: u64,
    width: u64,
    /// Up to the end of the current row, and of the current cell.
    rows: u64,
    columns: u64,
    row_repeats: u64,
    /// Inside a cell that has a value: how many cells it stands for.
    copies: Option<u64>,
    bytes: u64,
}

impl Expansion {
    fn open(&mut self, tag: &BytesStart) {
        let attribute = |name: &str| Some(tag.try_get_attribute(name).ok()??.value);
        let count = |name: &str| {
            let stated =
                attribute(name).and_then(|count| quick_xml::escape::unescape(&count).ok()?.parse::<u64>().ok());
            stated.unwrap_or(1).clamp(1, MAX_ROWS as u64)
        };
        match tag.name().0 {
            "text:s" => self.add_text(count("text:c")),
            // A paragraph, a tab or a line break is one character.
            _ if self.copies.is_some() => self.add_text(1),
            "table:table" => {
                let earlier_sheets_cells = self.earlier_sheets_cells + self.sheet_cells;
                *self = Self { earlier_sheets_cells, bytes: self.bytes, ..Self::default() };
            }
            "table:table-row" => {
                self.row_repeats = count("table:number-rows-repeated");
                (self.rows, self.columns) = (self.rows + self.row_repeats, 0);
            }
            name if CELLS.contains(&name) => {
                let repeats = count("table:number-columns-repeated");
                self.columns += repeats;
                if tag.contains("office:") || tag.contains("table:formula") || tag.contains("value-type") {
                    self.width = self.width.max(self.columns);
                    self.sheet_cells = self.rows.saturating_mul(self.width);
                    self.copies = Some(self.row_repeats * repeats);
                    let texts = tag.attributes().flatten().filter(|attribute| TEXTS.contains(&attribute.key.0));
                    self.add_text(texts.map(|attribute| attribute.value.len() as u64).sum());
                }
            }
            _ => {}
        }
    }

    fn add_text(&mut self, bytes: u64) {
        self.bytes = self.bytes.saturating_add(bytes.saturating_mul(self.copies.unwrap_or(0)));
    }
}
