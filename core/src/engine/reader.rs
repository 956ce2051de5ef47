//! Reads one text input from its header to its trailer.

use std::sync::Arc;

use super::chunk::{FilePlan, Job};
use super::form::{Form, line_after, typed_mark};
use super::head::Head;
use super::judge::{Draft, Judge};
use super::names::converters;
use super::piece::Piece;
use super::quotation::TextQuotation;
use super::spellings::Spellings;
use super::tail::{Ending, Tail};
use super::walk::{MARGIN, Place, Step, Walk, row_too_long};
use super::{Pieces, Shared};
use crate::convert::{Converter, Spelling, Typing};
use crate::parse::{MAX_ROW_BYTES, Origin};
use crate::source::{Content, Digest, Text};
use crate::spec::Format;
use crate::{Error, Result};

pub(super) struct TextReader {
    name: String,
    text: Text,
    plan: Arc<FilePlan>,
    header: Vec<u8>,
    tail: Tail,
    ending: Ending,
    spellings: Spellings,
    has_looked_ahead: bool,
    /// `None` once all is read.
    walk: Option<Walk>,
    rows: u64,
}

impl TextReader {
    pub fn open(
        shared: &Arc<Shared>,
        name: &str,
        file_name: &str,
        content: Content,
        digest: Digest,
        form: Form,
    ) -> Result<Self> {
        let settings = &shared.settings;
        let spec = &settings.spec;
        let mut file = form.file(&spec.file, settings.mended);
        let (typing, mark) =
            if form == Form::Written { (Typing::None, &b""[..]) } else { (Typing::Unquoted, typed_mark(spec)) };
        let block_bytes = || settings.tuning.largest_chunk * settings.workers.threads().clamp(2, 16);
        let mut text = Text::open(name, content, file.encoding, digest, block_bytes, &settings.control)?;
        let head = Head::read(spec, &file, name, &mut text);
        text.verify()?;
        let Head { mut layout, fields, header, warnings } = head?;
        layout.ascii_only = text.charset().ascii_only;
        file.delimiter = Some(String::from_utf8_lossy(&layout.dialect.delimiter).into_owned());
        // Padding is no part of a fixed-width value.
        file.trim = file.trim.or(Some(file.format == Some(Format::FixedWidth)));

        let columns =
            converters(spec, &fields, |column, _| Converter::new(column, &file, spec.requires(column), typing))?;
        let is_all_text =
            spec.columns.iter().zip(&fields).all(|(column, field)| field.is_none() || column.kind.is_text());
        let doubts_multiline = file.multiline.is_none() && layout.fields > if is_all_text { 2 } else { 1 };
        let judge = Judge::new(shared, file_name, |column| fields[column].is_some())?;
        let line = line_after(&text.window()[..header.end], layout.numbers_rows);
        let place = Place { position: header.end, line, doomed_until: 0 };
        let mut spellings = Spellings::new(name, spec.columns.len());
        spellings.warnings = warnings;
        let mut reader = Self {
            name: name.to_owned(),
            header: [text.charset().bom(), mark.to_vec(), text.charset().restore(&text.window()[header])].concat(),
            plan: Arc::new(FilePlan { layout, charset: text.charset(), columns, judge, doubts_multiline }),
            text,
            tail: Tail::new(spec, &file)?,
            ending: Ending::default(),
            spellings,
            has_looked_ahead: false,
            walk: None,
            rows: 0,
        };
        reader.find_ending(place.position)?;
        reader.walk = Some(reader.walk_from(place, reader.job()));
        Ok(reader)
    }

    pub fn warn(&mut self, warning: Option<String>) {
        self.spellings.warnings.extend(warning);
    }

    fn read_piece(&mut self) -> Result<Option<Piece>> {
        let plan = self.plan.clone();
        let settings = plan.settings();
        while let Some(mut walk) = self.walk.take() {
            settings.control.proceed()?;
            let (chunk, start) = match walk.next(&self.name)? {
                Step::Chunk(chunk, start) => (chunk, start),
                Step::Done => return self.finish().map(Some),
                step => {
                    let place = walk.place;
                    drop(walk);
                    let place = self.widen(place, 2, matches!(step, Step::NeedsAll))?;
                    self.walk = Some(self.walk_from(place, self.job()));
                    continue;
                }
            };
            if self.spellings.learn(&chunk.evidence, start.line, &settings.spec.columns) {
                walk.job = self.job();
            }
            let guessed = Spellings::guessed(&chunk.evidence);
            if !guessed.is_empty() {
                drop(walk);
                let place = self.look_ahead(start, &guessed)?;
                self.walk = Some(self.walk_from(place, self.job()));
                continue;
            }
            self.text.pass(walk.place.position);
            self.rows += chunk.rows;
            self.walk = Some(walk);
            let contradiction = self.spellings.contradiction(&chunk.evidence, start.line, &settings.spec.columns);
            let stray = chunk.stray.map(|origin| (origin, self.stray_quotes(start.line + u64::from(origin.line))));
            let mut piece = chunk.into_piece(&plan, start.line);
            stray.into_iter().chain(contradiction).for_each(|(origin, error)| piece.halt_at(origin, error));
            return Ok(Some(piece));
        }
        Ok(None)
    }

    /// Reads on from `place`, keeping nothing, until the `needed` columns are settled. Gives `place` as it then is.
    fn look_ahead(&mut self, mut place: Place, needed: &[usize]) -> Result<Place> {
        let plan = self.plan.clone();
        let (control, columns) = (&plan.settings().control, &plan.settings().spec.columns);
        let is_settled = |spellings: &Spellings| needed.iter().all(|&column| spellings.way(column).is_some());
        if is_settled(&self.spellings) {
            return Ok(place);
        }
        // A second look takes in every column, so that no file is gone through once for each.
        let may_show = |column: usize| columns[column].kind.is_number() || columns[column].kind.is_temporal();
        let is_surveyed = |column| needed.contains(&column) || self.has_looked_ahead && may_show(column);
        let surveyed: Vec<_> =
            (0..columns.len()).filter(|&column| is_surveyed(column) && self.spellings.way(column).is_none()).collect();
        self.has_looked_ahead = true;
        let spellings = (0..columns.len())
            .map(|column| surveyed.binary_search(&column).is_ok().then(Spelling::surveying))
            .collect();
        let job = Arc::new(Job { plan: plan.clone(), spellings, is_survey: true });
        let mut walk = self.walk_from(place, job.clone());
        while !is_settled(&self.spellings) {
            control.proceed()?;
            match walk.next(&self.name)? {
                Step::Chunk(chunk, start) => {
                    self.spellings.learn(&chunk.evidence, start.line, columns);
                    self.text.window().release(chunk.range.clone());
                }
                Step::Done => self.spellings.conclude(&surveyed, columns)?,
                Step::NeedsMore | Step::NeedsAll => {
                    drop(walk);
                    place = self.widen(place, 4, self.text.window().len() - place.position > MAX_ROW_BYTES / 8)?;
                    walk = self.walk_from(place, job.clone());
                }
            }
        }
        Ok(place)
    }

    /// Moves the window to begin at `place`, and makes it `growth` times as long, or takes in `all` the rest.
    fn widen(&mut self, place: Place, growth: usize, all: bool) -> Result<Place> {
        let window = self.text.window();
        let kept = window.len() - place.position;
        if !all && kept <= MAX_ROW_BYTES + MARGIN {
            self.text.extend(place.position, (growth * kept).min(MAX_ROW_BYTES + MARGIN))?;
        } else if window.len() - self.plan.layout.dialect.last_line_start(window) > MAX_ROW_BYTES {
            return Err(row_too_long(&self.name, place.line));
        } else {
            self.text.spool(place.position)?;
        }
        self.find_ending(0)?;
        Ok(Place { position: 0, line: place.line, doomed_until: place.doomed_until.saturating_sub(place.position) })
    }

    fn find_ending(&mut self, start: usize) -> Result<()> {
        self.ending = self.tail.find(&self.plan.layout, &self.text.window()[start..], self.text.is_whole());
        self.ending.data_end += start;
        if self.text.is_whole() { self.tail.check(&self.name, &self.ending, None) } else { Ok(()) }
    }

    fn walk_from(&self, place: Place, job: Arc<Job>) -> Walk {
        Walk::new(job, self.text.window(), place, self.ending.data_end, self.text.is_whole())
    }

    fn job(&self) -> Arc<Job> {
        let spellings =
            (0..self.plan.columns.len()).map(|column| Some(Spelling::known(self.spellings.way(column)))).collect();
        Arc::new(Job { plan: self.plan.clone(), spellings, is_survey: false })
    }

    /// The last piece has only the blank rows that follow the data.
    fn finish(&mut self) -> Result<Piece> {
        self.text.pass(self.text.window().len());
        self.tail.check(&self.name, &self.ending, Some(self.rows))?;
        let blank = vec![Origin { offset: 0, line: 0 }; self.ending.blank_rows];
        let draft = Draft { columns: self.plan.columns.iter().map(|_| None).collect(), blank, ..Draft::default() };
        let quotation = TextQuotation { plan: self.plan.clone(), window: self.text.window().clone(), range: 0..0 };
        Ok(self.plan.judge.piece(draft, 0, Box::new(quotation)))
    }

    fn stray_quotes(&self, line: u64) -> Error {
        Error::data(format!(
            "the quote on line {line} of {} closes on a later line, with what look like whole rows in between; \
             set `multiline = true` if that is one value, or `multiline = false` if the quotes are stray",
            self.name
        ))
    }
}

impl Pieces for TextReader {
    fn next(&mut self) -> Result<Option<Piece>> {
        let piece = self.read_piece();
        // What a changing file seems to hold is no news, be it rows or a fault.
        self.text.verify()?;
        piece
    }

    fn present(&self) -> Arc<[bool]> {
        self.plan.judge.present.clone()
    }

    fn header(&self) -> Vec<u8> {
        self.header.clone()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.spellings.warnings)
    }
}
