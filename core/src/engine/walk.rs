//! Goes through a window chunk by chunk, with the threads reading ahead.
//!
//! A thread can only guess where its chunk's first row begins. A chunk is accepted if it begins just where the last
//! accepted one ended, and what that leaves out is read here, so the result always equals a serial read.

use std::ops::Range;
use std::sync::Arc;

use super::chunk::{Chunk, Job, Stretch};
use crate::parse::{MAX_ROW_BYTES, PlainParser, QuoteEnd, likely_row_start};
use crate::source::Window;
use crate::workers::Ordered;
use crate::{Error, Result};

/// Room past the longest row for its terminator, and a look beyond.
pub(super) const MARGIN: usize = 64;

/// Where a serial read stands in a window.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub position: usize,
    pub line: u64,
    /// As in [`PlainParser::doomed_until`].
    pub doomed_until: usize,
}

pub(super) enum Step {
    /// The next chunk, and where it began.
    Chunk(Box<Chunk>, Place),
    /// The next row is not all in the window.
    NeedsMore,
    /// A quote is open so far on that only the whole rest of the input can tell whether it closes.
    NeedsAll,
    Done,
}

pub(super) struct Walk {
    pub job: Arc<Job>,
    pub place: Place,
    window: Window,
    end: usize,
    is_final: bool,
    chunk_bytes: usize,
    /// Where the next chunk to be handed out begins, before that is moved to a row's start.
    next_cut: usize,
    queue: Ordered<Chunk>,
    /// A chunk that begins further on than the walk has got.
    early: Option<Chunk>,
}

impl Walk {
    /// Reads `window[place.position..end]`, which is final if no data follows it.
    pub fn new(job: Arc<Job>, window: &Window, place: Place, end: usize, is_final: bool) -> Self {
        let settings = job.plan.settings();
        let (length, tuning) = (end - place.position, settings.tuning);
        // One chunk is read before threads would have started.
        let (chunk_bytes, next_cut) = if length <= tuning.largest_chunk {
            (length, end)
        } else {
            (
                (length / (4 * settings.workers.threads())).clamp(tuning.smallest_chunk, tuning.largest_chunk),
                place.position,
            )
        };
        let queue = Ordered::new(&settings.workers);
        Self { job, place, window: window.clone(), end, is_final, chunk_bytes, next_cut, queue, early: None }
    }

    pub fn next(&mut self, name: &str) -> Result<Step> {
        loop {
            let position = self.place.position;
            if position >= self.end {
                return Ok(if self.is_final { Step::Done } else { Step::NeedsMore });
            }
            self.hand_out();
            let chunk = match self.early.take().or_else(|| self.queue.pop()) {
                Some(chunk) if chunk.range.start < position || chunk.range.is_empty() => continue,
                Some(chunk) if chunk.range.start == position => chunk,
                later => {
                    let stop =
                        later.as_ref().map_or(self.end, |chunk| chunk.range.start).min(position + 2 * self.chunk_bytes);
                    self.early = later;
                    self.job.read(&self.stretch(position..stop, position + MAX_ROW_BYTES + MARGIN))
                }
            };
            // A chunk may be read again from its start, and what it learnt of quotes holds only further on.
            let start = self.place;
            self.place.doomed_until = self.place.doomed_until.max(chunk.doomed_until);
            if let (true, Some(quoted_at)) = (chunk.range.is_empty(), chunk.cut) {
                match self.long_row(name, quoted_at)? {
                    Some(step) => return Ok(step),
                    None => continue,
                }
            }
            (self.place.position, self.place.line) = (chunk.range.end, start.line + chunk.lines);
            return Ok(Step::Chunk(Box::new(chunk), start));
        }
    }

    fn hand_out(&mut self) {
        if self.next_cut == self.end {
            return;
        }
        // Past a stretch that no thread could read, chunks would only pile up pages.
        let horizon = self.end.min(self.place.position.saturating_add(self.chunk_bytes * self.queue.capacity()));
        while self.next_cut < horizon && !self.queue.is_full() {
            let is_known_start = self.next_cut <= self.place.position;
            let start = self.next_cut.max(self.place.position);
            // The last chunk is never a sliver.
            self.next_cut =
                if self.end - start < self.chunk_bytes * 3 / 2 { self.end } else { start + self.chunk_bytes };
            // A thread gives up on a long row, in case it is one only by a wrong guess.
            let reach = self.chunk_bytes.max(MARGIN);
            let (job, mut stretch) = (self.job.clone(), self.stretch(start..self.next_cut, self.next_cut + 2 * reach));
            self.queue.push(move || {
                stretch.window.populate(stretch.rows.clone());
                let (text, dialect) = (&stretch.window[..stretch.limit], &job.plan.layout.dialect);
                let guess = |near| likely_row_start(dialect, text, near, reach);
                let start = if is_known_start { start } else { guess(start) };
                stretch.rows = start..guess(stretch.rows.end).max(start);
                job.read(&stretch)
            });
        }
    }

    fn stretch(&self, rows: Range<usize>, limit: usize) -> Stretch {
        let limit = limit.min(self.end);
        let is_final = self.is_final && limit == self.end;
        Stretch { window: self.window.clone(), rows, limit, is_final, doomed_until: self.place.doomed_until }
    }

    /// The next row has no end in sight. Returns `None` if it is now known to be one line with a stray quote.
    fn long_row(&mut self, name: &str, quoted_at: Option<usize>) -> Result<Option<Step>> {
        let Place { position, line, doomed_until } = self.place;
        if self.end - position < MAX_ROW_BYTES + MARGIN {
            return Ok(Some(Step::NeedsMore));
        }
        let dialect = &self.job.plan.layout.dialect;
        let has_line_end = dialect.line_end(&self.window[..position + MAX_ROW_BYTES], position).is_some();
        let Some(mut at) = quoted_at.filter(|&at| has_line_end && at > doomed_until) else {
            return Err(row_too_long(name, line));
        };
        if !self.is_final {
            return Ok(Some(Step::NeedsAll));
        }
        let mut parser = PlainParser::new(dialect);
        loop {
            self.job.plan.settings().control.proceed()?;
            let limit = self.end.min(at + MAX_ROW_BYTES / 2);
            let found = parser.quote_end(&self.window[..limit], at, limit == self.end);
            self.window.release(position..limit);
            match found {
                QuoteEnd::Cut(further) if further > at => at = further,
                QuoteEnd::Followed(reached) | QuoteEnd::Never(reached) => {
                    break self.place.doomed_until = reached.max(at + 1);
                }
                QuoteEnd::Cut(_) | QuoteEnd::Closed { .. } => return Err(row_too_long(name, line)),
            }
        }
        Ok(None)
    }
}

pub(super) fn row_too_long(name: &str, line: u64) -> Error {
    Error::data(format!(
        "the row at line {line} of {name} is longer than 64 MiB, which is the limit; check `row_terminator` and `quote`"
    ))
}
