//! What a file's first rows settle: its `[file]` and its columns' headings.

use foldhash::{HashMap, HashSet};

use super::dialect::Reading;
use super::header::{Role, Table};
use super::names::column_names;
use crate::engine::check_column_count;
use crate::spec::{Column, FileSpec, Format};
use crate::{Error, Result, Spec};

#[derive(Default)]
pub(super) struct Layout {
    pub file: FileSpec,
    /// Each column's text in the header, which is empty where there is none.
    pub headings: Vec<String>,
    /// Which columns begin with numbers, dates and the like.
    pub typed: Vec<bool>,
    pub is_sheet: bool,
    /// What the reader of the spec should know of this file. They hold no cell.
    pub notes: Vec<String>,
}

impl Layout {
    /// `sheet` is the format of the workbook from which the text was rendered.
    pub fn find(name: &str, text: &[u8], stated: &FileSpec, sheet: Option<Format>) -> Result<Self> {
        let reading = match sheet {
            Some(_) => {
                Reading::new(text, FileSpec { format: sheet, skip_rows: stated.skip_rows, ..FileSpec::default() })
            }
            None => Reading::best(text, stated),
        };
        if reading.rows.is_empty() {
            return Err(Error::data(format!("{name} is empty")));
        }
        let table = Table::new(&reading.rows, reading.width());
        let (index, role) = table.first_row();
        let (index, role) = match stated.header {
            _ if stated.skip_rows.is_some() && index > 0 => {
                (0, if stated.header == Some(false) { Role::Data } else { Role::Header })
            }
            Some(false) if role != Role::Data && index > 0 => (0, Role::Data),
            Some(has_header) => (index, if has_header { Role::Header } else { Role::Data }),
            None => (index, role),
        };
        let (first, has_header) = (&reading.rows[index], role != Role::Data);
        let count = match sheet {
            Some(_) => first.cells.len(),
            None if has_header => first.extent().max(table.extent.min(first.cells.len())),
            None => table.extent,
        };
        check_column_count(name, count)?;
        let mut headings = if has_header { first.cells.clone() } else { Vec::new() };
        headings.resize(count.max(1), String::new());
        let is_spaced = has_header && sheet.is_none() && first.is_spaced();
        for heading in headings.iter_mut().skip(1).filter(|heading| is_spaced && heading.starts_with(' ')) {
            heading.remove(0);
        }

        let mut file = if sheet.is_some() { stated.clone() } else { reading.file.clone() };
        let mut notes = Vec::new();
        if index > 0 {
            if table.has_data_above(index) {
                return Err(Error::data(format!(
                    "{name} seems to hold two tables, one above line {} and one from there; split the file, or state `skip_rows` (--skip-rows)",
                    first.line
                )));
            }
            file.skip_rows = Some(first.line - 1);
            notes.push(format!("what is above line {} is taken for a title, and skipped", first.line));
        }
        match role {
            Role::LikelyHeader if reading.rows.len() > index + 1 => notes.push(format!(
                "line {} is taken for the header, though the rows are text too; if it is data, state `header = false` (--no-header)",
                first.line
            )),
            Role::Data if stated.header.is_none() => notes.push(format!(
                "line {} is taken for data, and the columns are numbered; if it is the header, state `header = true` (--header)",
                first.line
            )),
            _ => {}
        }
        file.header = Some(false).filter(|_| !has_header || !can_match_by_name(&headings));
        if has_header && file.header.is_some() {
            file.skip_rows = Some(first.next_line - 1);
            file.trim = file.trim.or(is_spaced.then_some(true));
            notes.push(format!(
                "the header on line {} has blank or repeated names, so columns are read by position",
                first.line
            ));
        }
        let typed = table.typed_columns(index + usize::from(has_header));
        Ok(Self { file, headings, typed, is_sheet: sheet.is_some(), notes })
    }

    /// A spec that reads each column as text.
    pub fn spec(&self) -> Spec {
        let columns = column_names(&self.headings).into_iter().zip(&self.headings).map(|(name, heading)| {
            let source = (self.file.header.is_none() && heading.trim() != name).then(|| heading.clone());
            Column { name, source, ..Column::default() }
        });
        Spec { file: self.file.clone(), columns: columns.collect(), ..Spec::default() }
    }

    /// Makes this layout fit another file too. Gives the place here of each of its columns, or else what differs.
    pub fn absorb(&mut self, other: &Self) -> Result<Vec<usize>, &'static str> {
        let (file, is_by_name) = (&mut self.file, other.file.header.is_none());
        // The engine finds these for each file, from the columns' names.
        if is_by_name && file.header.is_none() {
            file.skip_rows.take_if(|rows| Some(*rows) != other.file.skip_rows);
            file.delimiter.take_if(|delimiter| Some(&*delimiter) != other.file.delimiter.as_ref());
        }
        let shared = FileSpec { skip_rows: file.skip_rows, delimiter: file.delimiter.clone(), ..other.file.clone() };
        if *file != *if is_by_name { &shared } else { &other.file } {
            return Err("layout");
        }
        let loose = |heading: &String| heading.trim().to_lowercase();
        if self.headings.iter().map(loose).eq(other.headings.iter().map(loose)) {
            return Ok((0..self.headings.len()).collect());
        }
        let mut places: HashMap<_, _> = self.headings.iter().map(loose).zip(0..).collect();
        let found: Option<Vec<_>> = other.headings.iter().map(|heading| places.remove(&loose(heading))).collect();
        found.filter(|found| is_by_name && found.len() == self.headings.len()).ok_or("columns")
    }
}

pub(super) fn can_match_by_name(headings: &[String]) -> bool {
    let distinct: HashSet<_> = headings.iter().map(|heading| heading.trim()).collect();
    distinct.len() == headings.len() && headings.last().is_some_and(|last| !last.trim().is_empty())
}
