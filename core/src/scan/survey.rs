//! Reads all of an input through the engine, as text columns, and profiles the batches on the workers.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{RecordBatch, RecordBatchReader};
use jiff::Timestamp;

use super::footer::{FOOTER_ROWS, LastRow, settle_footer};
use super::layout::Layout;
use super::profile::Profile;
use super::sample::first_lines;
use crate::engine::{Engine, Piece, Pieces, Settings, Tuning, Why};
use crate::parse::Flaw;
use crate::source::{Content, Digest, Input, RenderedSheet, Text, render_sheet, workbook_format};
use crate::spec::{FileSpec, Format, Sheet};
use crate::workers::{Ordered, Workers};
use crate::{Control, Error, Options, Progress, Result, Spec};

const BLOCK_BYTES: usize = 1 << 20;

pub(super) struct Surveyor {
    pub stated: FileSpec,
    pub workers: Workers,
    pub control: Control,
}

pub(super) enum Opened {
    Text(Start),
    Rows(Box<dyn RecordBatchReader + Send>),
}

/// An input's first lines.
pub(super) struct Start {
    lines: Vec<u8>,
    sheet: Option<(Format, RenderedSheet)>,
}

impl Surveyor {
    pub fn open(&self, input: &Input) -> Result<Opened> {
        let (name, control) = (input.name(), &self.control);
        if self.stated.format == Some(Format::FixedWidth) {
            return Err(Error::spec("the columns of a fixed-width file cannot be inferred; write its spec"));
        }
        input.make_repeatable(control)?;
        let (content, encoding, sheet) = match (input.open()?, workbook_format(&self.stated, input.file_name())) {
            (Content::Arrow(rows), _) => return Ok(Opened::Rows(rows)),
            (content, None) => (content, self.stated.encoding, None),
            (content, Some(format)) => {
                let sheet =
                    render_sheet(name, format, self.stated.sheet.as_ref(), content, &Digest::new(false), control)?;
                let text = sheet.text.try_clone().map_err(|error| Error::unreadable(name, error))?;
                (Content::File(text), None, Some((format, sheet)))
            }
        };
        let mut text = Text::open(name, content, encoding, Digest::new(false), || BLOCK_BYTES, control)?;
        Ok(Opened::Text(Start { lines: first_lines(name, &mut text)?, sheet }))
    }

    /// Gives the layout, each column's profile if that is wanted, and the number of data rows.
    pub fn survey(&self, input: &Input, start: Start, wants_profiles: bool) -> Result<(Layout, Vec<Profile>, u64)> {
        let (name, Start { lines, sheet }) = (input.name(), start);
        let opening = &lines[..lines.len().min(1024)];
        if sheet.is_none() && 8 * opening.iter().filter(|&&byte| byte == 0).count() > opening.len() {
            return Err(Error::data(format!("{name} is not text in this encoding; state its `encoding` or `format`")));
        }
        let mut layout = Layout::find(name, &lines, &self.stated, sheet.as_ref().map(|(format, _)| *format))?;
        if wants_profiles
            && str::from_utf8(&lines).is_err()
            && layout.headings.concat().contains(char::REPLACEMENT_CHARACTER)
        {
            return Err(wrong_encoding(name, "the header"));
        }
        let (spec, digest) = (layout.spec(), Digest::new(false));
        let engine = self.engine(&spec)?;
        let pieces = match sheet {
            None => engine.open(name, input.file_name(), input.open()?, digest.clone())?,
            Some((_, sheet)) => {
                layout.notes.extend(
                    sheet
                        .chosen
                        .as_ref()
                        .map(|chosen| format!("only the sheet {chosen:?} is read; `sheet` chooses another")),
                );
                layout.file.sheet = sheet.chosen.clone().map(Sheet::Name).or(layout.file.sheet);
                engine.open_sheet(name, input.file_name(), sheet)?
            }
        };
        let mut pass = Pass {
            name,
            spec: &spec,
            profiles: if wants_profiles { vec![Profile::new(layout.is_sheet); spec.columns.len()] } else { Vec::new() },
            queue: Ordered::new(&self.workers),
            invalid_rows: 0,
            first_invalid: None,
        };
        // The pieces that hold the last rows wait until it is known which of those are a footer.
        let (mut held, mut held_rows) = (VecDeque::new(), 0);
        let rows = self.read(input, pieces, &digest, |piece| {
            held_rows += row_count(&piece);
            held.extend(Some(piece).filter(|piece| row_count(piece) > 0));
            while let Some(piece) = held.pop_front_if(|oldest| held_rows - row_count(oldest) > 2 * FOOTER_ROWS) {
                held_rows -= row_count(&piece);
                pass.take(&piece, u64::MAX)?;
            }
            Ok(())
        })?;
        let last = last_rows(&held);
        let is_stated = self.stated.skip_footer > 0 || self.stated.trailer.is_some();
        let footer = if is_stated { 0 } else { settle_footer(&mut layout, &last, rows) };
        let end_line = last.get(last.len() - footer).map_or(u64::MAX, |row| row.line);
        held.iter().try_for_each(|piece| pass.take(piece, end_line))?;
        while pass.collect() {}
        if let Some((line, reason)) = pass.first_invalid {
            let count = pass.invalid_rows;
            layout
                .notes
                .push(format!("{count} of {rows} rows are invalid under any types, first on line {line}: {reason}"));
        }
        Ok((layout, pass.profiles, rows - footer as u64))
    }

    pub fn count(&self, input: &Input, spec: Spec, content: Content) -> Result<u64> {
        if let Content::Arrow(rows) = content {
            return super::arrow::count(rows, &self.control);
        }
        let digest = Digest::new(false);
        let pieces = self.engine(&spec)?.open(input.name(), input.file_name(), content, digest.clone())?;
        self.read(input, pieces, &digest, |_| Ok(()))
    }

    fn engine(&self, spec: &Spec) -> Result<Engine> {
        let mut spec = spec.resolve(&Options::default())?;
        // Whether quotes are stray is judged by the columns' types, and so is left to the load.
        spec.file.multiline.get_or_insert(true);
        Engine::new(Settings {
            spec: Arc::new(spec),
            workers: self.workers.clone(),
            control: self.control.clone(),
            load_id: String::new(),
            started: Timestamp::now(),
            mended: false,
            target_checks: Vec::new(),
            invalid_keys: false,
            tuning: Tuning::default(),
        })
    }

    /// Returns the number of rows, valid or not.
    fn read(
        &self,
        input: &Input,
        mut pieces: Box<dyn Pieces>,
        digest: &Digest,
        mut take: impl FnMut(Piece) -> Result<()>,
    ) -> Result<u64> {
        let mut rows = 0;
        while let Some(piece) = pieces.next()? {
            rows += row_count(&piece) as u64;
            self.control.report_progress(Progress { rows, bytes: digest.bytes(), total_bytes: input.size() });
            take(piece)?;
        }
        Ok(rows)
    }
}

/// What one input's rows have shown so far.
struct Pass<'a> {
    name: &'a str,
    spec: &'a Spec,
    /// Empty where rows are only counted.
    profiles: Vec<Profile>,
    queue: Ordered<Vec<Profile>>,
    invalid_rows: u64,
    first_invalid: Option<(u64, String)>,
}

impl Pass<'_> {
    /// Takes in the piece's rows that are above `end_line`.
    fn take(&mut self, piece: &Piece, end_line: u64) -> Result<()> {
        if self.profiles.is_empty() {
            return Ok(());
        }
        for faults in piece.invalid_rows().take_while(|faults| piece.line(faults[0].origin) < end_line) {
            let line = piece.line(faults[0].origin);
            if faults[0].why == Why::Row(Flaw::Encoding) {
                return Err(wrong_encoding(self.name, &format!("line {line}")));
            }
            self.invalid_rows += 1;
            self.first_invalid.get_or_insert_with(|| (line, piece.reason(&faults[0], self.spec)));
        }
        let lines: Vec<_> =
            piece.origins.iter().map(|&origin| piece.line(origin)).take_while(|&line| line < end_line).collect();
        while self.queue.is_full() && self.collect() {}
        let (rows, mut profiles): (RecordBatch, _) = (piece.rows.slice(0, lines.len()), self.profiles.clone());
        self.queue.push(move || {
            profiles.iter_mut().zip(rows.columns()).for_each(|(profile, cells)| profile.add(cells.as_string(), &lines));
            profiles
        });
        Ok(())
    }

    /// Waits for the oldest batch, if there is one.
    fn collect(&mut self) -> bool {
        let Some(found) = self.queue.pop() else { return false };
        self.profiles.iter_mut().zip(found).for_each(|(profile, found)| profile.merge(found));
        true
    }
}

fn row_count(piece: &Piece) -> usize {
    piece.rows.num_rows() + piece.invalid_rows().count()
}

fn last_rows(pieces: &VecDeque<Piece>) -> Vec<LastRow> {
    const KEPT: usize = 2 * FOOTER_ROWS;
    let mut rows = Vec::new();
    for piece in pieces {
        let row = |origin, cells, is_valid| {
            let line = piece.line(origin);
            LastRow { line, cells, is_valid, follows_blank: false }
        };
        for (index, &origin) in piece.origins.iter().enumerate().rev().take(KEPT) {
            let cells =
                piece.rows.columns().iter().map(|cells| cells.as_string::<i32>().value(index).trim().to_owned());
            rows.push(row(origin, cells.collect(), true));
        }
        for faults in piece.faults.chunk_by(|a, b| a.origin == b.origin).rev().take(KEPT) {
            let is_misshapen = matches!(faults[0].why, Why::Row(Flaw::FieldCount(_)));
            let text = is_misshapen.then(|| String::from_utf8_lossy(&piece.quotation().raw(faults)).trim().to_owned());
            rows.push(row(faults[0].origin, Vec::from_iter(text), false));
        }
    }
    rows.sort_by_key(|row| row.line);
    rows.drain(..rows.len().saturating_sub(KEPT));
    for index in 1..rows.len() {
        let breaks: usize = rows[index - 1].cells.iter().map(|cell| cell.matches('\n').count()).sum();
        rows[index].follows_blank = rows[index].line > rows[index - 1].line + 1 + breaks as u64;
    }
    rows
}

fn wrong_encoding(name: &str, place: &str) -> Error {
    Error::data(format!(
        "{place} of {name} has bytes that are not text in this encoding; state the file's `encoding` (--encoding), such as windows-1252"
    ))
}
