//! Opens a workbook, chooses its sheet and reads the cells.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use calamine::{CellErrorType, DataRef, Ods, Reader, SheetType, SheetVisible, Xls, Xlsx};

use super::RenderedSheet;
use super::cell::borrow;
use super::grid::Grid;
use super::limits::{MAX_INFLATED_BYTES, SharedText, check_size, past_limit};
use crate::source::once::COPY_STEP;
use crate::source::stamp::changed;
use crate::source::{Content, Digest, Stamp};
use crate::spec::{Format, Sheet};
use crate::{Control, Error, Result};

/// The digest sees the workbook's own bytes.
pub(crate) fn render_sheet(
    name: &str,
    format: Format,
    sheet: Option<&Sheet>,
    content: Content,
    digest: &Digest,
    control: &Control,
) -> Result<RenderedSheet> {
    let workbook = Workbook { name, sheet, control };
    let mut copy = workbook.copy(content, digest)?;
    check_size(&copy, format).and_then(|()| copy.rewind()).map_err(|error| workbook.failed(&error))?;
    let (copy, mut grid) = (BufReader::new(copy), Grid::new().map_err(|error| workbook.failed(&error))?);
    let chosen = match format {
        Format::Xls => workbook.read_whole::<Xls<_>>(copy, &mut grid),
        Format::Ods => workbook.read_whole::<Ods<_>>(copy, &mut grid),
        _ => workbook.stream_xlsx(copy, &mut grid),
    }?;
    Ok(RenderedSheet { text: grid.finish().map_err(|error| workbook.failed(&error))?, chosen })
}

struct Workbook<'a> {
    name: &'a str,
    sheet: Option<&'a Sheet>,
    control: &'a Control,
}

impl Workbook<'_> {
    /// A workbook is read out of order, and must hold still meanwhile.
    fn copy(&self, content: Content, digest: &Digest) -> Result<File> {
        let unreadable = |error| Error::unreadable(self.name, error);
        let original = if let Content::File(file) = &content { file.try_clone().ok() } else { None };
        let stamp = || Some(Stamp::from(&original.as_ref()?.metadata().ok()?));
        let before = stamp();
        let (mut bytes, mut copy) = (digest.of(content.into_reader()?), tempfile::tempfile().map_err(unreadable)?);
        while io::copy(&mut bytes.by_ref().take(COPY_STEP), &mut copy).map_err(unreadable)? > 0 {
            self.control.proceed()?;
            if digest.bytes() > MAX_INFLATED_BYTES {
                return Err(self.failed(&past_limit("is larger than 2 GiB")));
            }
        }
        match digest.bytes() {
            _ if stamp() != before => Err(changed(self.name)),
            0 => Err(Error::data(format!("{} is empty", self.name))),
            _ => Ok(copy),
        }
    }

    fn stream_xlsx(&self, file: BufReader<File>, grid: &mut Grid) -> Result<Option<String>> {
        let mut workbook = Xlsx::new(file).map_err(|error| self.damaged(error))?;
        let (sheet, is_guess) = self.choose(workbook.sheets_metadata())?;
        let mut shared = SharedText::default();
        self.each_xlsx_cell(&mut workbook, &sheet, |row, column, cell| {
            if let DataRef::SharedString(text) = cell {
                shared.add(text)?;
            }
            if shared.is_swollen { Ok(()) } else { grid.add(row, column, cell) }
        })?;
        // The rest was only counted, so that a sheet past the limit is refused before it is written out.
        if shared.is_swollen {
            *grid = Grid::new().map_err(|error| self.failed(&error))?;
            self.each_xlsx_cell(&mut workbook, &sheet, |row, column, cell| grid.add(row, column, cell))?;
        }
        Ok(is_guess.then_some(sheet))
    }

    fn each_xlsx_cell(
        &self,
        workbook: &mut Xlsx<BufReader<File>>,
        sheet: &str,
        mut take: impl FnMut(usize, usize, &DataRef) -> io::Result<()>,
    ) -> Result<()> {
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(|error| self.damaged(error))?;
        let uncalculated = DataRef::Error(CellErrorType::Other("#NOT_CALCULATED".into()));
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(|error| self.damaged(error))? {
            // A program that writes formulas may leave them for a spreadsheet to work out.
            let value =
                if cell.formula.is_some() && cell.value == DataRef::Empty { &uncalculated } else { &cell.value };
            self.control.proceed()?;
            take(cell.pos.0 as usize, cell.pos.1 as usize, value).map_err(|error| self.failed(&error))?;
        }
        Ok(())
    }

    fn read_whole<R>(&self, file: BufReader<File>, grid: &mut Grid) -> Result<Option<String>>
    where
        R: Reader<BufReader<File>, Error: Display>,
    {
        let mut workbook = R::new(file).map_err(|error| self.damaged(error))?;
        let (sheet, is_guess) = self.choose(workbook.sheets_metadata())?;
        let range = workbook.worksheet_range(&sheet).map_err(|error| self.damaged(error))?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, cell) in range.used_cells() {
            self.control.proceed()?;
            grid.add(top as usize + row, left as usize + column, &borrow(cell)).map_err(|error| self.failed(&error))?;
        }
        Ok(is_guess.then_some(sheet))
    }

    /// The sheet's name, and whether it is only the first of several.
    fn choose(&self, sheets: &[calamine::Sheet]) -> Result<(String, bool)> {
        let mut shown =
            sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
        let loose = |name: &str| name.trim().to_lowercase();
        let found = match self.sheet {
            None => shown.next(),
            Some(Sheet::Number(number)) => sheets.get(number - 1),
            Some(Sheet::Name(name)) => (sheets.iter().find(|sheet| sheet.name == *name))
                .or_else(|| sheets.iter().find(|sheet| loose(&sheet.name) == loose(name))),
        };
        let Some(found) = found else {
            let names: Vec<_> = sheets.iter().take(20).map(|sheet| format!("{:?}", sheet.name)).collect();
            return Err(Error::data(format!("{} has no such `sheet`; it has {}", self.name, names.join(", "))));
        };
        Ok((found.name.clone(), self.sheet.is_none() && shown.next().is_some()))
    }

    fn failed(&self, error: &io::Error) -> Error {
        use io::ErrorKind::{FileTooLarge, InvalidData, InvalidInput, NotFound, UnexpectedEof, Unsupported};
        match error.kind() {
            FileTooLarge => Error::data(format!("{} {error}, which is the limit; save the sheet as CSV", self.name)),
            InvalidData | InvalidInput | NotFound | UnexpectedEof | Unsupported => self.damaged(error),
            _ => Error::source(format!("cannot keep {} in a temporary file: {error}", self.name)),
        }
    }

    /// The library's words may quote a cell.
    fn damaged(&self, error: impl Display) -> Error {
        let message =
            "is damaged, has a password, or is not that kind of workbook; if it is another kind, state its `format`";
        Error::data(format!("{} {message}", self.name)).with_detail(error.to_string())
    }
}
