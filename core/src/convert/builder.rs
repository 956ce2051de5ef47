//! The loop that every type of fixed size shares: NULLs, then fast paths, then the general reader for what is left.

use arrow_array::ArrayRef;
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer};

use super::{Converted, Converter, Problem, Spelling, Typing, Way};
use crate::parse::{Cell, Cells, GROUP, Isa, Kernel, Simd, Tile, ones};
use crate::spec::ColumnType;

/// One column of one chunk, growing a tile at a time.
pub(crate) trait Builder {
    fn append(&mut self, tile: &Tile, field: usize);

    /// Makes room for this many times the rows so far.
    fn reserve(&mut self, factor: f32);

    fn finish(self: Box<Self>) -> Converted;
}

/// Reads the values of one type.
pub(super) trait Reader {
    type Value: ArrowNativeType;

    /// Decides what a text means. It has no spaces around it, and is not empty.
    fn read(&self, text: &[u8], spelling: &mut Spelling) -> Result<Self::Value, Problem>;

    /// Reads those of the `wanted` cells that are commonly spelled, and returns the rest. It may write any of `values`.
    /// With no `way` it must leave each value that shows one or needs one.
    fn read_fast<S: Simd>(
        &self,
        simd: S,
        cells: &Cells,
        wanted: u64,
        way: Option<Way>,
        values: &mut [Self::Value; GROUP],
    ) -> u64;

    /// Whether a text plainly shows no way, and has a convention. It spares the general reader while looking ahead.
    fn is_conventional(&self, _text: &[u8]) -> bool {
        false
    }

    fn array(&self, values: Vec<Self::Value>, nulls: Option<NullBuffer>, kind: ColumnType) -> ArrayRef;
}

/// Runs a fast path on each wanted cell, and returns those that it declines.
#[inline(always)]
pub(super) fn read_each<V>(
    cells: &Cells,
    wanted: u64,
    values: &mut [V; GROUP],
    read: impl Fn(Cell) -> Option<V>,
) -> u64 {
    each(
        wanted,
        values,
        #[inline(always)]
        |index| read(cells.get(index)),
    )
}

/// As `read_each`, by the cells' places in their group.
#[inline(always)]
pub(super) fn each<V>(wanted: u64, values: &mut [V; GROUP], read: impl Fn(usize) -> Option<V>) -> u64 {
    let mut declined = 0;
    for index in ones(wanted) {
        match read(index) {
            Some(value) => values[index] = value,
            None => declined |= 1 << index,
        }
    }
    declined
}

/// What every builder keeps beside its values.
#[derive(Default)]
pub(super) struct Outcomes {
    /// A bit for each row, set unless it is NULL. The last word is never full.
    valid: Vec<u64>,
    has_nulls: bool,
    pub rows: usize,
    pub problems: Vec<(u32, Problem)>,
}

impl Outcomes {
    pub fn note(&mut self, index: usize, problem: Problem) {
        self.problems.push(((self.rows + index) as u32, problem));
    }

    /// Ends a group, in which the `faulty` cells have had their problems noted.
    #[inline(always)]
    pub fn end_group(&mut self, column: &Converter, cells: &Cells, nulls: u64, faulty: u64) {
        if column.rejects_null {
            ones(nulls).for_each(|index| self.note(index, Problem::Missing));
        }
        let valid = cells.all() & !(nulls | faulty);
        self.has_nulls |= valid != cells.all();
        let bits = u128::from(self.valid.pop().unwrap_or(0)) | u128::from(valid) << (self.rows % 64);
        self.valid.push(bits as u64);
        if self.rows % 64 + cells.count >= 64 {
            self.valid.push((bits >> 64) as u64);
        }
        self.rows += cells.count;
    }

    pub fn finish(
        mut self,
        column: &Converter,
        spelling: Spelling,
        array: impl FnOnce(Option<NullBuffer>) -> ArrayRef,
    ) -> Converted {
        self.problems.sort_by_key(|&(row, _)| row);
        self.valid.iter_mut().for_each(|word| *word = word.to_le());
        let nulls =
            self.has_nulls.then(|| NullBuffer::new(BooleanBuffer::new(Buffer::from_vec(self.valid), 0, self.rows)));
        Converted { values: column.fill_nulls(array(nulls)), problems: self.problems, spelling }
    }
}

pub(super) fn reserve<T>(values: &mut Vec<T>, factor: f32) {
    values.reserve_exact((values.len() as f32 * (factor - 1.0)) as usize + 2 * GROUP);
}

/// Readies the memory for the next `count` values. With a stream for each column, the processor cannot foresee it.
#[inline(always)]
pub(super) fn prefetch_after<T>(simd: impl Simd, values: &[T], count: usize) {
    for offset in (0..count * size_of::<T>()).step_by(64) {
        simd.prefetch(values.as_ptr_range().end.cast::<u8>().wrapping_add(offset + 64));
    }
}

/// A cell of a column that is not text, where spaces mean nothing. `None` is NULL.
pub(super) fn bare_text<'a>(column: &Converter, cell: Cell<'a>) -> Option<&'a [u8]> {
    let mut text = cell.bytes().trim_ascii();
    while let [0xC2, 0xA0, rest @ ..] | [rest @ .., 0xC2, 0xA0] = text {
        text = rest.trim_ascii();
    }
    (!text.is_empty() && !column.is_null_text(text) && !column.is_null_text(cell.bytes())).then_some(text)
}

pub(super) struct ValueBuilder<'a, R: Reader> {
    column: &'a Converter,
    as_written: R,
    typed: R,
    /// `None` where no fast path may run.
    isa: Option<Isa>,
    /// Whether a fast path could take a text that means NULL, such as `-999`, for a value.
    nulls_look_like_values: bool,
    /// Fast paths decline a quoted cell, so most columns need not look for quotes until they meet one.
    expects_quotes: bool,
    values: Vec<R::Value>,
    outcomes: Outcomes,
    spelling: Spelling,
}

impl<'a, R: Reader> ValueBuilder<'a, R> {
    pub fn new(column: &'a Converter, as_written: R, typed: R, spelling: Spelling, isa: Option<Isa>) -> Self {
        let nulls_look_like_values = column.null_texts.iter().any(|text| {
            matches!(column.kind, ColumnType::Boolean | ColumnType::Uuid)
                || text.bytes().any(|byte| byte.is_ascii_digit())
        });
        let (values, outcomes) = Default::default();
        let expects_quotes = column.trim || column.typing != Typing::None || nulls_look_like_values;
        Self { column, as_written, typed, isa, nulls_look_like_values, expects_quotes, values, outcomes, spelling }
    }

    #[inline(always)]
    fn append_group<S: Simd>(&mut self, simd: S, cells: &mut Cells) {
        let start = self.values.len();
        self.values.extend_from_slice(&[R::Value::default(); GROUP]);
        prefetch_after(simd, &self.values, GROUP);
        if self.expects_quotes {
            cells.unquote(simd);
        }
        if self.column.trim {
            cells.trim();
        }
        let mut nulls = cells.with_length(simd, |length| length == 0);
        if self.nulls_look_like_values {
            nulls |= self.column.null_cells(simd, cells);
        }
        let typed = match self.column.typing {
            Typing::None => 0,
            Typing::Unquoted => !cells.quoted,
            Typing::All => u64::MAX,
        };
        let (reader, suited) = if typed == 0 { (&self.as_written, u64::MAX) } else { (&self.typed, typed) };
        let filled = cells.all() & !nulls;
        let wanted = if self.isa.is_some() { filled & suited } else { 0 };
        let values = self.values.last_chunk_mut().expect("a group was just added");
        let left = filled & !wanted | reader.read_fast(simd, cells, wanted, self.spelling.way, values);
        if left != 0 && !self.expects_quotes {
            cells.unquote(simd);
            self.expects_quotes = cells.quoted != 0;
        }
        let (more_nulls, faulty) = if left == 0 { (0, 0) } else { self.read_slowly(cells, left, typed) };
        self.values.truncate(start + cells.count);
        self.outcomes.end_group(self.column, cells, nulls | more_nulls, faulty);
    }

    fn read_typed(&mut self, text: &[u8]) -> Result<R::Value, Problem> {
        match (self.typed.read(text, &mut self.spelling), self.column.typing) {
            (Err(Problem::SurplusDecimals), Typing::Unquoted) => super::without_float_noise(text)
                .map_or(Err(Problem::SurplusDecimals), |shown| self.typed.read(shown.as_bytes(), &mut self.spelling)),
            (Err(Problem::Unreadable), Typing::Unquoted) if text.starts_with(b"#") => Err(Problem::ErrorCell),
            (outcome, _) => outcome,
        }
    }

    /// Returns the cells that are NULL and those that are faulty.
    #[inline(never)]
    fn read_slowly(&mut self, cells: &Cells, left: u64, typed: u64) -> (u64, u64) {
        let (had_guessed, problems_before) = (self.spelling.guessed_at.is_some(), self.outcomes.problems.len());
        let (mut nulls, mut faulty) = (0, 0);
        let start = self.values.len() - GROUP;
        for index in ones(left) {
            let Some(text) = bare_text(self.column, cells.get(index)) else {
                nulls |= 1 << index;
                continue;
            };
            // After a guess these values will not be used: all that matters is which way they show.
            if had_guessed && (self.spelling.way.is_some() || self.as_written.is_conventional(text)) {
                continue;
            }
            self.spelling.row = self.outcomes.rows + index;
            let as_typed = if typed >> index & 1 == 1 { self.read_typed(text) } else { Err(Problem::Unreadable) };
            let outcome = if as_typed == Err(Problem::Unreadable) {
                self.as_written.read(text, &mut self.spelling)
            } else {
                as_typed
            };
            match outcome {
                Ok(value) => self.values[start + index] = value,
                Err(problem) => {
                    faulty |= 1 << index;
                    self.outcomes.note(
                        index,
                        if problem == Problem::Unreadable { Problem::of_unreadable(text) } else { problem },
                    );
                }
            }
        }
        // A guess that the same group settles is put right here, and spares the chunk a second reading.
        if !had_guessed && self.spelling.guessed_at.is_some() && self.spelling.way.is_some() {
            (self.spelling.guessed_at, self.spelling.ambiguous_at) = (None, None);
            self.outcomes.problems.truncate(problems_before);
            return self.read_slowly(cells, left, typed);
        }
        (nulls, faulty)
    }
}

impl<R: Reader> Builder for ValueBuilder<'_, R> {
    fn append(&mut self, tile: &Tile, field: usize) {
        self.isa.unwrap_or(Isa::PORTABLE).run(Append { builder: self, tile, field });
    }

    fn reserve(&mut self, factor: f32) {
        reserve(&mut self.values, factor);
    }

    fn finish(self: Box<Self>) -> Converted {
        let Self { column, as_written, values, outcomes, spelling, .. } = *self;
        outcomes.finish(column, spelling, |nulls| as_written.array(values, nulls, column.kind))
    }
}

/// A builder's work on one tile, compiled for each instruction set.
pub(super) struct Append<'a, B> {
    pub builder: &'a mut B,
    pub tile: &'a Tile,
    pub field: usize,
}

impl<R: Reader> Kernel for Append<'_, ValueBuilder<'_, R>> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut cells = self.tile.cells(self.field);
        self.builder.values.reserve(self.tile.rows() + GROUP);
        while cells.advance() {
            self.builder.append_group(simd, &mut cells);
        }
    }
}

impl Converter {
    /// The cells that hold one of the texts that mean NULL, the empty one aside.
    #[inline(always)]
    pub(super) fn null_cells<S: Simd>(&self, simd: S, cells: &Cells) -> u64 {
        let mut nulls = 0;
        for null in &self.null_texts {
            let mut start = [0; 8];
            let known = null.len().min(8);
            start[..known].copy_from_slice(&null.as_bytes()[..known]);
            for index in ones(cells.with_length(simd, |length| length == null.len() as u32)) {
                let cell = cells.get(index);
                let starts_alike = (cell.word(0) ^ u64::from_le_bytes(start)) << (64 - 8 * known) == 0;
                nulls |= u64::from(starts_alike && (null.len() <= 8 || cell.bytes() == null.as_bytes())) << index;
            }
        }
        nulls
    }
}
