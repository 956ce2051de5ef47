//! Whether a column holds dates, times or UUIDs: each way to read it is dropped at its first failure.

use std::sync::LazyLock;

use super::cell::{converter, is_moment};
use super::profile::{Values, earliest};
use crate::convert::{Converter, Problem, Spelling, Way};
use crate::parse::{Isa, Tile};
use crate::spec::ColumnType;

const PACKED: &str = "%Y%m%d";
const DATES: [&str; 15] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%m-%d-%Y",
    "%d-%m-%Y",
    "%m.%d.%Y",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%d %B %Y",
    "%B %d, %Y",
    PACKED,
];
const CLOCKS: [&str; 7] =
    [" %H:%M:%S", " %H:%M", " %H:%M:%S%.f", " %I:%M:%S %p", " %I:%M %p", "T%H:%M:%S", "T%H:%M:%S%.f"];
const UUID_LENGTH: usize = 36;

/// One way to read a column.
pub(super) struct Candidate {
    pub kind: ColumnType,
    pub format: Option<String>,
    /// The order of day and month, where it depends on one.
    way: Option<Way>,
    converter: Converter,
}

/// The most exact come first.
static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    let candidate = |kind, format: Option<String>, way| Candidate {
        converter: converter(kind, format.as_deref()),
        kind,
        format,
        way,
    };
    let stated = |kind, format: String| {
        let is_ordered = format.contains("%m") && !format.starts_with("%Y");
        let way = is_ordered.then(|| if format.starts_with("%m") { Way::American } else { Way::European });
        candidate(kind, Some(format), way)
    };
    let dates = DATES.iter().map(|&date| stated(ColumnType::Date, date.into()));
    let timestamps =
        DATES.iter().filter(|&&date| date != PACKED).flat_map(|date| CLOCKS.map(|clock| format!("{date}{clock}")));
    let ways = [None, Some(Way::American), Some(Way::European)];
    let unstated = [ColumnType::Timestamp, ColumnType::TimestampTz]
        .into_iter()
        .flat_map(|kind| ways.map(|way| candidate(kind, None, way)));
    let others = [ColumnType::Time, ColumnType::Uuid].map(|kind| candidate(kind, None, None));
    dates.chain(timestamps.map(|format| stated(ColumnType::Timestamp, format))).chain(unstated).chain(others).collect()
});

impl Candidate {
    /// The first row that cannot be read this way, and why.
    fn first_failure(&self, tile: &Tile) -> Option<(usize, Problem)> {
        let mut builder = self.converter.builder(Spelling::known(self.way), Some(Isa::best()));
        builder.append(tile, 0);
        let converted = builder.finish();
        let Spelling { shown_at, guessed_at, contradicted_at, .. } = converted.spelling;
        let disorder =
            [shown_at, guessed_at, contradicted_at].into_iter().flatten().map(|row| (row, Problem::Unreadable));
        let problem = converted.problems.first().map(|&(row, problem)| (row as usize, problem));
        problem.into_iter().chain(disorder).min_by_key(|&(row, _)| row)
    }

    pub fn is_packed(&self) -> bool {
        self.format.as_deref() == Some(PACKED)
    }
}

/// Whether a date has a time after it.
fn has_clock(text: &str) -> bool {
    text.len() > 10
        && (text.contains(':') || text.ends_with(['m', 'M']) || text.bytes().filter(u8::is_ascii_digit).count() > 8)
}

#[derive(Clone, Default)]
pub(super) struct Moments {
    /// Places in `CANDIDATES`, rising; `None` before the first value.
    left: Option<Vec<usize>>,
    /// The latest line at which a candidate first failed.
    misfit_line: Option<u64>,
    has_short_years: bool,
    has_clock: bool,
}

impl Moments {
    pub fn add(&mut self, values: &Values) {
        let first = values.texts[0];
        let may_be = || first.len() == UUID_LENGTH || is_moment(first);
        let mut left =
            self.left.take().unwrap_or_else(|| if may_be() { (0..CANDIDATES.len()).collect() } else { Vec::new() });
        if left.is_empty() {
            self.misfit_line = self.misfit_line.or(Some(values.lines[0]));
        }
        // Most fail at once, and should not be tried on every row.
        for texts in [&values.texts[..1], &values.texts] {
            if left.is_empty() {
                break;
            }
            let tile = Tile::of_texts(texts.iter().copied().map(Some));
            self.has_clock = self.has_clock || texts.iter().any(|text| has_clock(text));
            let mut reads_in_any_order = None;
            left.retain(|&index| {
                let candidate = &CANDIDATES[index];
                let failure = match (candidate.kind, &candidate.format) {
                    (kind, None) if reads_in_any_order == Some(kind) => None,
                    (ColumnType::Uuid, _) if first.len() != UUID_LENGTH => Some((0, Problem::Unreadable)),
                    _ => candidate.first_failure(&tile),
                };
                match failure {
                    None if candidate.format.is_none() && candidate.way.is_none() => {
                        reads_in_any_order = Some(candidate.kind)
                    }
                    None => {}
                    Some((row, problem)) => {
                        self.misfit_line = self.misfit_line.max(Some(values.lines[row]));
                        self.has_short_years |= problem == Problem::TwoDigitYear && candidate.format.is_none();
                    }
                }
                failure.is_none()
            });
        }
        self.left = Some(left);
    }

    pub fn merge(&mut self, other: Self) {
        self.misfit_line = match (self.misfit_line(), other.misfit_line()) {
            (None, None) => self.misfit_line.max(other.misfit_line),
            (line, other) => earliest(line, other),
        };
        self.has_short_years |= other.has_short_years;
        self.has_clock |= other.has_clock;
        match (&mut self.left, other.left) {
            (Some(left), Some(others)) => left.retain(|index| others.contains(index)),
            (None, others) => self.left = others,
            (Some(_), None) => {}
        }
    }

    /// The line by which no candidate was left.
    pub fn misfit_line(&self) -> Option<u64> {
        self.misfit_line.filter(|_| self.left.as_ref().is_some_and(Vec::is_empty))
    }

    /// The best candidate and its type, or else what speaks against dates, if that is worth saying.
    pub fn best(&self) -> Result<(&'static Candidate, ColumnType), Option<String>> {
        let left: Vec<&Candidate> = self.left.iter().flatten().map(|&index| &CANDIDATES[index]).collect();
        let Some(&best) = left.first() else {
            return Err(self
                .has_short_years
                .then(|| "the years have two digits; state the type and a `format` with %y".into()));
        };
        let is_rival = |other: &&&Candidate| best.way.is_some() && other.way.is_some() && other.way != best.way;
        let kind = if best.kind == ColumnType::Timestamp && !self.has_clock { ColumnType::Date } else { best.kind };
        match (left.iter().find(is_rival), &best.format) {
            (None, _) => Ok((best, kind)),
            (Some(rival), Some(format)) if rival.format.is_some() => Err(Some(format!(
                "no value shows whether the day or the month comes first; state type = \"{kind}\" and format = \"{format}\" or \"{}\"",
                rival.format.as_deref().unwrap_or_default()
            ))),
            (Some(_), _) => {
                Err(Some("no value shows whether the day or the month comes first; state the type and `format`".into()))
            }
        }
    }
}
