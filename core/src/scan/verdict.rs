//! From a column's profile to its type.

use super::profile::Profile;
use crate::convert::Way;
use crate::spec::ColumnType;

/// A text column gets the first of these that is twice its longest value.
const LENGTHS: [u32; 6] = [50, 100, 255, 500, 1000, 4000];

#[derive(Default)]
pub(super) struct Verdict {
    pub kind: ColumnType,
    pub format: Option<String>,
    /// For numbers that have marks.
    pub way: Option<Way>,
    /// Why the column is text, where it might have been more.
    pub remark: Option<String>,
    /// Whether only the file's owner can settle that.
    pub is_in_doubt: bool,
}

/// How `1.234` and `1,234` are taken where their column shows no more.
#[derive(Clone, Copy)]
pub(super) struct Conventions {
    pub point_is_decimal: bool,
    pub comma_is_thousands: bool,
}

impl Verdict {
    pub fn new(name: &str, profile: &Profile, conventions: Conventions) -> Self {
        let typed = |kind| Self { kind, ..Self::default() };
        let text = |remark: Option<String>, is_in_doubt| {
            let length = LENGTHS.into_iter().find(|&length| 2 * profile.longest <= length as usize);
            Self { remark, is_in_doubt, ..typed(length.map_or(ColumnType::Text, ColumnType::Varchar)) }
        };
        let (numbers, moments) = (&profile.numbers, profile.moments.best());
        let Some(first_line) = profile.first_line else {
            let remark = profile.declared.is_none().then(|| "it has no values".into());
            return Self { remark, ..typed(profile.declared.unwrap_or_default()) };
        };
        let is_packed_date = moments.as_ref().is_ok_and(|(best, _)| best.is_packed()) && is_named_as_date(name);
        if profile.is_boolean() {
            return typed(ColumnType::Boolean);
        }
        if numbers.misfit_line().is_none() && !is_packed_date {
            let is_conventional =
                if numbers.has_commas() { conventions.comma_is_thousands } else { conventions.point_is_decimal };
            let way = numbers.shown_way().or((is_conventional || !numbers.has_marks()).then_some(Way::American));
            return match way.map(|way| numbers.kind(way)) {
                Some(Ok(kind)) => Self { way: way.filter(|_| numbers.has_marks()), ..typed(kind) },
                Some(Err(reason)) => text(Some(reason.into()), false),
                None => text(
                    Some(
                        "no value shows whether the mark is for decimals or thousands; state the type and `decimal`"
                            .into(),
                    ),
                    true,
                ),
            };
        }
        let misfit = |what: &str, line: Option<u64>| {
            line.filter(|&line| line > first_line)
                .map(|line| format!("it begins with {what}, but line {line} does not read like them"))
        };
        match moments {
            Ok((best, kind)) => Self { format: best.format.clone(), ..typed(kind) },
            Err(Some(reason)) => text(Some(reason), true),
            Err(None) => text(
                misfit("numbers", numbers.misfit_line())
                    .or_else(|| misfit("dates or the like", profile.moments.misfit_line())),
                false,
            ),
        }
    }
}

/// Eight digits are as often an id as a date.
fn is_named_as_date(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("date") || ["date", "dob", "_dt", "_on", "day"].iter().any(|ending| name.ends_with(ending))
}
