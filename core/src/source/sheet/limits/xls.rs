//! What an xls file comes to in memory. The records are gone through as the library will go through them.

use std::fs::File;
use std::io::{self, Read};

use super::check_held;

const START: u16 = 0x0809;
const END: u16 = 0x000A;
const CONTINUATION: u16 = 0x003C;
const PASSWORD: u16 = 0x002F;
const SHEET_PLACE: u16 = 0x0085;
const SHARED_STRINGS: u16 = 0x00FC;
const SHARED_STRING_CELL: u16 = 0x00FD;
const RUN_OF_NUMBERS: u16 = 0x00BD;
const ONE_CELL: [u16; 7] = [0x0006, 0x00D6, SHARED_STRING_CELL, 0x0203, 0x0204, 0x0205, 0x027E];
const SHARED_FORMULAS: [u16; 2] = [0x0221, 0x04BC];

pub(super) fn check(workbook: &File) -> io::Result<()> {
    let mut file = cfb::CompoundFile::open(workbook)?;
    let mut stream = Vec::new();
    file.open_stream(if file.exists("Workbook") { "Workbook" } else { "Book" })?.read_to_end(&mut stream)?;

    let (mut records, mut sheets, mut string_sizes) = (Records(&stream), Vec::new(), Vec::new());
    while let Some((kind, body)) = records.next() {
        match kind {
            END => break,
            // The library refuses the file at this record.
            PASSWORD if number::<2>(body, 0) != 0 => return Ok(()),
            SHEET_PLACE => sheets.push(number::<4>(body, 0) as usize),
            SHARED_STRINGS => {
                let mut strings = SharedStrings { part: body.get(8..).unwrap_or_default(), rest: records.clone() };
                string_sizes = std::iter::from_fn(|| strings.next_size()).collect();
            }
            _ => {}
        }
    }
    let mut held = Held::default();
    sheets.into_iter().try_for_each(|at| held.add_sheet(Records(stream.get(at..).unwrap_or_default()), &string_sizes))
}

#[derive(Default)]
struct Held {
    cells: u64,
    bytes: u64,
}

impl Held {
    /// The library holds a whole rectangle, however few of its cells have values, and gives each cell its own copy of a
    /// shared string or formula.
    fn add_sheet(&mut self, records: Records, string_sizes: &[u32]) -> io::Result<()> {
        let (mut rows, mut columns, mut written, mut open_charts) = (0, 0, 0, 0);
        for (index, (kind, body)) in records.enumerate() {
            let word = |at| number::<2>(body, at);
            self.bytes += 4 + body.len() as u64;
            match kind {
                START if index > 0 => open_charts += 1,
                END if open_charts == 0 => break,
                END => open_charts -= 1,
                _ if open_charts > 0 => {}
                _ if kind == RUN_OF_NUMBERS || ONE_CELL.contains(&kind) => {
                    let last_column = word(if kind == RUN_OF_NUMBERS { body.len().saturating_sub(2) } else { 2 });
                    (rows, columns) = (rows.max(word(0) + 1), columns.max(last_column + 1));
                    written += last_column.saturating_sub(word(2)) + 1;
                    if kind == SHARED_STRING_CELL {
                        self.bytes += string_sizes.get(number::<4>(body, 6) as usize).map_or(0, |&size| size.into());
                    }
                }
                _ if SHARED_FORMULAS.contains(&kind) => {
                    let (height, width) =
                        (word(2).abs_diff(word(0)), number::<1>(body, 5).abs_diff(number::<1>(body, 4)));
                    self.bytes += (height + 1) * (width + 1) * body.len() as u64;
                }
                _ => {}
            }
            check_held(self.cells + written.max(rows * columns), self.bytes)?;
        }
        self.cells += written.max(rows * columns);
        Ok(())
    }
}

/// Each record's kind and body.
#[derive(Clone)]
struct Records<'a>(&'a [u8]);

impl<'a> Iterator for Records<'a> {
    type Item = (u16, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let (head, rest) = self.0.split_at_checked(4)?;
        let body;
        (body, self.0) = rest.split_at_checked(number::<2>(head, 2) as usize)?;
        Some((number::<2>(head, 0) as u16, body))
    }
}

/// The table of shared strings, which runs on from record to record, even in the middle of a string.
struct SharedStrings<'a> {
    part: &'a [u8],
    rest: Records<'a>,
}

impl<'a> SharedStrings<'a> {
    /// The bytes that the next string takes as UTF-8.
    fn next_size(&mut self) -> Option<u32> {
        const WIDE: u8 = 1;
        const PHONETIC: u8 = 4;
        const FORMATTED: u8 = 8;
        if self.part.is_empty() {
            self.next_part()?;
            if self.part.is_empty() {
                return Some(0);
            }
        }
        let (mut units, mut flags) = (number::<2>(self.take(2)?, 0) as usize, self.take(1)?[0]);
        let format_bytes = if flags & FORMATTED != 0 { 4 * number::<2>(self.take(2)?, 0) } else { 0 };
        let phonetic_bytes = if flags & PHONETIC != 0 { number::<4>(self.take(4)?, 0) } else { 0 };
        let mut size = 0;
        loop {
            let width = if flags & WIDE != 0 { 2 } else { 1 };
            let here = units.min(self.part.len() / width);
            let characters =
                self.take(here * width)?.chunks(width).map(|unit| char::from_u32(number::<2>(unit, 0) as u32));
            size += characters.map(|character| character.map_or(2, char::len_utf8) as u32).sum::<u32>();
            units -= here;
            if units == 0 {
                break;
            }
            self.next_part()?;
            flags = self.take(1)?[0];
        }
        let mut skipped = (format_bytes + phonetic_bytes) as usize;
        while skipped > self.part.len() {
            skipped -= self.part.len();
            self.next_part()?;
        }
        self.take(skipped).map(|_| size)
    }

    fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.part.split_off(..bytes)
    }

    fn next_part(&mut self) -> Option<()> {
        (_, self.part) = self.rest.next().filter(|&(kind, _)| kind == CONTINUATION)?;
        Some(())
    }
}

/// The little-endian number in `BYTES` bytes. Those that are missing count as zeros.
fn number<const BYTES: usize>(bytes: &[u8], at: usize) -> u64 {
    bytes.iter().skip(at).take(BYTES).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
