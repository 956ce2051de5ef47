//! The work of one thread on one chunk: split a tile, convert each of its columns, and so on to the chunk's end.

use std::ops::Range;
use std::sync::Arc;

use super::Settings;
use super::judge::{Draft, Judge};
use super::piece::Piece;
use super::quotation::TextQuotation;
use super::spellings::Evidence;
use super::stray_quotes::StrayQuotes;
use crate::convert::{Builder, Converter, Spelling};
use crate::parse::{Layout, Origin, Splitter};
use crate::source::{Charset, Window};

/// All that is settled about one input before its rows are read.
pub(super) struct FilePlan {
    pub layout: Layout,
    pub charset: Charset,
    /// For each column of the spec that is read, its field in the file and how to convert it.
    pub columns: Vec<Option<(usize, Converter)>>,
    pub judge: Judge,
    /// Whether a row of several lines may be two stray quotes.
    pub doubts_multiline: bool,
}

impl FilePlan {
    pub fn settings(&self) -> &Settings {
        &self.judge.shared.settings
    }
}

/// What is done to each chunk.
pub(super) struct Job {
    pub plan: Arc<FilePlan>,
    /// What is known of each column's spelling. `None` leaves the column unread.
    pub spellings: Vec<Option<Spelling>>,
    /// Only the evidence is wanted.
    pub is_survey: bool,
}

/// A stretch of a window.
pub(super) struct Stretch {
    pub window: Window,
    /// The rows that begin here are read.
    pub rows: Range<usize>,
    /// They may run on to here.
    pub limit: usize,
    /// Whether the data ends at `limit`.
    pub is_final: bool,
    pub doomed_until: usize,
}

pub(super) struct Chunk {
    /// From the first row's start to the last row's end.
    pub range: Range<usize>,
    /// As in [`Splitter::cut`].
    pub cut: Option<Option<usize>>,
    pub doomed_until: usize,
    pub lines: u64,
    /// Data rows, valid or not.
    pub rows: u64,
    pub evidence: Vec<Evidence>,
    /// The first row that is likelier two stray quotes than one value.
    pub stray: Option<Origin>,
    outcome: Outcome,
}

enum Outcome {
    Judged(Piece),
    Waiting(Draft, TextQuotation),
}

impl Chunk {
    pub fn into_piece(self, plan: &FilePlan, first_line: u64) -> Piece {
        match self.outcome {
            Outcome::Judged(piece) => Piece { first_line, ..piece },
            Outcome::Waiting(draft, quotation) => plan.judge.piece(draft, first_line, Box::new(quotation)),
        }
    }
}

impl Job {
    pub fn read(&self, stretch: &Stretch) -> Chunk {
        let plan = &*self.plan;
        let (text, start) = (&stretch.window[..stretch.limit], stretch.rows.start);
        let isa = plan.settings().tuning.isa;
        let mut splitter = Splitter::new(&plan.layout, text, stretch.is_final, stretch.rows.clone(), isa);
        splitter.plain.doomed_until = stretch.doomed_until;
        let mut builders: Vec<Option<(usize, Box<dyn Builder>)>> = (plan.columns.iter().zip(&self.spellings))
            .map(|(column, spelling)| {
                let (field, converter) = column.as_ref()?;
                Some((plan.layout.tile_field(*field), converter.builder(spelling.clone()?, isa)))
            })
            .collect();
        let mut strays = (plan.doubts_multiline && !self.is_survey).then(|| StrayQuotes::new(plan));
        let (mut tile, mut stray, mut is_sized) = (plan.layout.new_tile(), None, false);
        loop {
            let has_rows = splitter.fill(&mut tile);
            if let (Some(strays), None) = (&mut strays, stray) {
                let row =
                    |&(origin, length): &(Origin, u32)| &text[start + origin.offset as usize..][..length as usize];
                stray = splitter
                    .split
                    .multiline_rows
                    .iter()
                    .find(|found| strays.explain_better(row(found)))
                    .map(|found| found.0);
            }
            splitter.split.multiline_rows.clear();
            if !has_rows {
                break;
            }
            builders.iter_mut().flatten().for_each(|(field, builder)| builder.append(&tile, *field));
            // The first tile tells how much room the chunk needs.
            if !std::mem::replace(&mut is_sized, true) && splitter.position < stretch.rows.end {
                let factor = 1.04 * stretch.rows.len() as f32 / (splitter.position - start) as f32;
                builders.iter_mut().flatten().for_each(|(_, builder)| builder.reserve(factor));
                splitter.split.origins.reserve((tile.rows() as f32 * factor) as usize);
            }
        }
        let split = splitter.split;
        let columns: Vec<_> = builders.into_iter().map(|builder| Some(builder?.1.finish())).collect();
        let evidence = Evidence::gather(&columns, &split.origins);
        let rows = (split.origins.len() + split.flawed.len()) as u64;
        let draft = Draft { columns, origins: split.origins, flawed: split.flawed, blank: split.blank };
        let range = start..splitter.position;
        let quotation = TextQuotation { plan: self.plan.clone(), window: stretch.window.clone(), range: range.clone() };
        let outcome = if self.is_survey || plan.judge.needs_lines() {
            Outcome::Waiting(draft, quotation)
        } else {
            Outcome::Judged(plan.judge.piece(draft, 0, Box::new(quotation)))
        };
        let (cut, doomed_until) = (splitter.cut, splitter.plain.doomed_until);
        Chunk { range, cut, doomed_until, lines: split.lines.into(), rows, evidence, stray, outcome }
    }
}
