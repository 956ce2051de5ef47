//! What a column's values show of its decimal mark, or of the order of its days and months.

/// One of the two ways in which a column may be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// A decimal point, or the month first.
    American,
    /// A decimal comma, or the day first.
    European,
}

/// The evidence in one chunk of one column. Places are rows of the chunk.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spelling {
    /// Known beforehand, or shown by a value.
    pub way: Option<Way>,
    /// The value that showed it.
    pub shown_at: Option<usize>,
    /// For a date, the `format` that reads that value.
    pub format: Option<String>,
    /// The first value that reads only the other way.
    pub contradicted_at: Option<usize>,
    /// The first value that had to be read before the way was known. The chunk must then be read again.
    pub guessed_at: Option<usize>,
    /// The first such value for which there is no convention either.
    pub ambiguous_at: Option<usize>,
    /// The row being read.
    pub(super) row: usize,
}

impl Spelling {
    pub fn known(way: Option<Way>) -> Self {
        Self { way, ..Self::default() }
    }

    /// For a chunk of which only the evidence is wanted.
    pub fn surveying() -> Self {
        Self { guessed_at: Some(0), ..Self::default() }
    }

    /// Chooses between a value's two readings, and notes what the value shows. Every convention is for the first.
    pub(super) fn decide<T>(&mut self, american: Option<T>, european: Option<T>, has_convention: bool) -> Option<T> {
        let shown = match (&american, &european) {
            (None, None) => return None,
            (Some(_), None) => Some(Way::American),
            (None, Some(_)) => Some(Way::European),
            (Some(_), Some(_)) => None,
        };
        match (self.way, shown) {
            (None, Some(_)) => (self.way, self.shown_at) = (shown, Some(self.row)),
            (Some(way), Some(shown)) if way != shown => self.contradicted_at = self.contradicted_at.or(Some(self.row)),
            (Some(_), _) => {}
            (None, None) => {
                self.guessed_at = self.guessed_at.or(Some(self.row));
                self.ambiguous_at = self.ambiguous_at.or((!has_convention).then_some(self.row));
            }
        }
        if shown.or(self.way) == Some(Way::European) { european } else { american }
    }
}
