//! Settles each column's decimal mark or date order from the evidence of chunks, taken in file order.

use crate::convert::{Converted, Spelling, Way};
use crate::parse::Origin;
use crate::spec::Column;
use crate::{Error, Result};

/// A column's [`Spelling`] in one chunk, with its places as origins.
pub(super) struct Evidence {
    column: usize,
    shown: Option<(Way, Origin)>,
    format: Option<String>,
    contradicted: Option<Origin>,
    guessed: bool,
    ambiguous: Option<Origin>,
}

impl Evidence {
    /// Of the columns that have any.
    pub fn gather(columns: &[Option<Converted>], origins: &[Origin]) -> Vec<Self> {
        let origin = |row: Option<usize>| row.map(|row| origins[row]);
        let evidence = columns.iter().enumerate().filter_map(|(column, converted)| {
            let Spelling { way, shown_at, format, contradicted_at, guessed_at, ambiguous_at, .. } =
                &converted.as_ref()?.spelling;
            shown_at.or(*contradicted_at).or(*guessed_at).map(|_| Self {
                column,
                shown: way.zip(origin(*shown_at)),
                format: format.clone(),
                contradicted: origin(*contradicted_at),
                guessed: guessed_at.is_some(),
                ambiguous: origin(*ambiguous_at),
            })
        });
        evidence.collect()
    }
}

#[derive(Clone, Default)]
struct Known {
    /// With the line that showed it, or 0 for a convention.
    way: Option<(Way, u64)>,
    /// The line of the first value that only a settled way can read.
    ambiguous_line: Option<u64>,
}

/// What one input has shown so far.
pub(super) struct Spellings {
    name: String,
    known: Vec<Known>,
    pub warnings: Vec<String>,
}

impl Spellings {
    pub fn new(name: &str, columns: usize) -> Self {
        Self { name: name.to_owned(), known: vec![Known::default(); columns], warnings: Vec::new() }
    }

    pub fn way(&self, column: usize) -> Option<Way> {
        self.known[column].way.map(|(way, _)| way)
    }

    /// The columns that were read on a guess, for which the chunk must be read again.
    pub fn guessed(evidence: &[Evidence]) -> Vec<usize> {
        evidence.iter().filter(|evidence| evidence.guessed).map(|evidence| evidence.column).collect()
    }

    /// Takes in the next chunk's evidence. Returns whether that settled a column.
    pub fn learn(&mut self, evidence: &[Evidence], first_line: u64, columns: &[Column]) -> bool {
        let line = |origin: Origin| first_line + u64::from(origin.line);
        let mut has_settled = false;
        for evidence in evidence {
            let known = &mut self.known[evidence.column];
            known.ambiguous_line = known.ambiguous_line.or(evidence.ambiguous.map(line));
            let (None, Some((way, origin))) = (known.way, evidence.shown) else { continue };
            known.way = Some((way, line(origin)));
            has_settled = true;
            if let Some(format) = &evidence.format {
                let (name, column, line) = (&self.name, &columns[evidence.column].name, line(origin));
                let order = describe(way, &columns[evidence.column]);
                self.warnings.push(format!("{name}: `{column}` is read with {order}, as line {line} shows; state `format = \"{format}\"` to be sure"));
            }
        }
        has_settled
    }

    /// The first value in a chunk, already learnt from, that reads only the other way.
    pub fn contradiction(&self, evidence: &[Evidence], first_line: u64, columns: &[Column]) -> Option<(Origin, Error)> {
        let contradictions = evidence.iter().filter_map(|evidence| {
            let (way, line) = self.known[evidence.column].way?;
            let against = evidence.shown.filter(|&(shown, _)| shown != way).map(|(_, origin)| origin);
            Some((against.or(evidence.contradicted)?, &columns[evidence.column], way, line))
        });
        let (origin, column, way, line) = contradictions.min_by_key(|&(origin, ..)| origin)?;
        let other = if way == Way::American { Way::European } else { Way::American };
        let message = format!(
            "`{}` in {} has {} on line {line} and {} on line {}; {}",
            column.name,
            self.name,
            describe(way, column),
            describe(other, column),
            first_line + u64::from(origin.line),
            remedy(column),
        );
        Some((origin, Error::data(message)))
    }

    /// No more evidence will come for these columns: each is left to its convention, or the input is refused.
    pub fn conclude(&mut self, surveyed: &[usize], columns: &[Column]) -> Result<()> {
        let open = surveyed.iter().copied().filter(|&column| self.known[column].way.is_none());
        if let Some((line, column)) = open.filter_map(|column| Some((self.known[column].ambiguous_line?, column))).min()
        {
            let column = &columns[column];
            let (first, second) = (describe(Way::American, column), describe(Way::European, column));
            return Err(Error::data(format!(
                "`{}` in {} could have {first} or {second} (line {line}), and no value shows which; {}",
                column.name,
                self.name,
                remedy(column)
            )));
        }
        for &column in surveyed {
            self.known[column].way.get_or_insert((Way::American, 0));
        }
        Ok(())
    }
}

fn describe(way: Way, column: &Column) -> &'static str {
    match (column.kind.is_temporal(), way) {
        (true, Way::American) => "the month first",
        (true, Way::European) => "the day first",
        (false, Way::American) => "a decimal point",
        (false, Way::European) => "a decimal comma",
    }
}

fn remedy(column: &Column) -> &'static str {
    if column.kind.is_temporal() {
        "state its `format`, such as \"%m/%d/%Y\" or \"%d/%m/%Y\""
    } else {
        "state `decimal = \".\"` or `decimal = \",\"`"
    }
}
