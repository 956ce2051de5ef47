//! How numbers are written: signs, currency, marks and exponents. This is the general reader for every number type.

use std::borrow::Cow;

use super::digits::{FastMarks, NO_MARK};
use super::{Problem, Spelling, Way};
use crate::spec::{Column, ColumnType, FileSpec};

/// Thousands marks that cannot be taken for a decimal mark. The first three count as one.
const SPACES: [&str; 3] = [" ", "\u{A0}", "\u{202F}"];
const APOSTROPHES: [&str; 2] = ["'", "\u{2019}"];
const CURRENCIES: [&str; 3] = ["$", "€", "£"];
const MINUSES: [&str; 2] = ["-", "\u{2212}"];

pub(super) struct NumberMarks {
    stated: Option<Way>,
    /// `None`: any of the usual ones.
    thousands: Option<Cow<'static, str>>,
    /// Whether `1,234` may be taken for a thousand when nothing else tells.
    comma_convention: bool,
    /// Whether the point in `1.234` may then be taken for the decimal mark.
    point_convention: bool,
}

/// A number taken apart.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    pub is_negative: bool,
    /// With its thousands marks.
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl Number<'_> {
    /// In ASCII.
    pub fn digits(&self) -> impl Iterator<Item = u8> + Clone {
        self.whole.iter().chain(self.fraction).copied().filter(u8::is_ascii_digit)
    }

    /// The number is its digits times ten to this power.
    pub fn power(&self) -> i64 {
        self.exponent - self.fraction.len() as i64
    }
}

impl NumberMarks {
    pub const TYPED: Self = Self {
        stated: Some(Way::American),
        thousands: Some(Cow::Borrowed("")),
        comma_convention: false,
        point_convention: false,
    };

    pub fn new(column: &Column, file: &FileSpec) -> Self {
        // A column's own mark sets aside a mark of the file's that would be the same character.
        let inherit = |own: &Option<String>, files: &Option<String>, other: &Option<String>| {
            own.clone().or_else(|| files.clone().filter(|_| files != other))
        };
        let decimal = inherit(&column.decimal, &file.decimal, &column.thousands);
        let thousands = inherit(&column.thousands, &file.thousands, &column.decimal);
        let stated = match (decimal.as_deref(), thousands.as_deref()) {
            (Some("."), _) | (None, Some(",")) => Some(Way::American),
            (Some(_), _) | (None, Some(".")) => Some(Way::European),
            (None, _) => None,
        };
        let has_conventions = file.delimiter.as_deref() != Some(";");
        let has_few_decimals =
            column.kind.is_integer() || matches!(column.kind, ColumnType::Decimal { scale: ..3, .. });
        Self {
            stated,
            thousands: thousands.map(Cow::Owned),
            comma_convention: has_conventions && has_few_decimals,
            point_convention: has_conventions && !column.kind.is_integer(),
        }
    }

    #[inline(always)]
    pub fn fast(&self, settled: Option<Way>) -> FastMarks {
        let (point, usual) = self.stated.or(settled).map_or((NO_MARK, NO_MARK), marks_of);
        let thousands = match self.thousands.as_deref().map(str::as_bytes) {
            None => usual,
            Some(&[mark]) => mark,
            Some(_) => NO_MARK,
        };
        FastMarks { point, thousands }
    }

    pub fn is_conventional(&self, text: &[u8]) -> bool {
        let [b'1'..=b'9', whole @ .., mark, b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] =
            text.strip_prefix(b"-").unwrap_or(text)
        else {
            return false;
        };
        whole.len() < 3 && whole.iter().all(u8::is_ascii_digit) && self.has_convention(*mark)
    }

    fn has_convention(&self, mark: u8) -> bool {
        mark == b',' && self.comma_convention || mark == b'.' && self.point_convention
    }

    pub fn read<'a>(&self, text: &'a [u8], spelling: &mut Spelling) -> Result<Number<'a>, Problem> {
        let (is_negative, unsigned) = strip_sign_and_currency(text).ok_or(Problem::Unreadable)?;
        let (mantissa, exponent) = match unsigned.iter().position(|byte| matches!(byte, b'e' | b'E')) {
            Some(at) => (&unsigned[..at], Some(read_exponent(&unsigned[at + 1..]).ok_or(Problem::Unreadable)?)),
            None => (unsigned, None),
        };
        let split = |way| self.split(mantissa, way, exponent.is_some());
        let mark = mantissa.iter().copied().find(|byte| matches!(byte, b'.' | b','));
        let parts = match (self.stated, mark) {
            (Some(way), _) => split(way),
            (None, None) => split(Way::American),
            (None, Some(mark)) => {
                spelling.decide(split(Way::American), split(Way::European), self.has_convention(mark))
            }
        };
        let (whole, fraction) = parts.ok_or(Problem::Unreadable)?;
        Ok(Number { is_negative, whole, fraction, exponent: exponent.unwrap_or(0) })
    }

    fn split<'a>(&self, mantissa: &'a [u8], way: Way, has_exponent: bool) -> Option<(&'a [u8], &'a [u8])> {
        let (point, usual) = marks_of(way);
        let at = mantissa.iter().position(|&byte| byte == point);
        let (whole, fraction) = at.map_or((mantissa, &[][..]), |at| (&mantissa[..at], &mantissa[at + 1..]));
        let is_plain = |text: &[u8]| text.iter().all(u8::is_ascii_digit);
        // Nobody writes a thousand and some as `1.234e5`.
        let is_grouped = || (at.is_some() || !has_exponent) && self.is_grouped(whole, usual);
        (whole.len() + fraction.len() > 0 && is_plain(fraction) && (is_plain(whole) || is_grouped()))
            .then_some((whole, fraction))
    }

    fn is_grouped(&self, whole: &[u8], usual: u8) -> bool {
        let first = whole.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let groups = &whole[first..];
        let mark = &groups[..groups.iter().take_while(|byte| !byte.is_ascii_digit()).count()];
        let is_any = |marks: &[&str]| marks.iter().any(|known| known.as_bytes() == mark);
        let is_allowed = match self.thousands.as_deref() {
            Some(stated) => stated.as_bytes() == mark || SPACES.contains(&stated) && is_any(&SPACES),
            None => mark == [usual] || is_any(&SPACES) || is_any(&APOSTROPHES),
        };
        let is_group = |group: &[u8]| {
            group.strip_prefix(mark).is_some_and(|digits| digits.len() == 3 && digits.iter().all(u8::is_ascii_digit))
        };
        is_allowed && (1..=3).contains(&first) && whole[0] != b'0' && groups.chunks(mark.len() + 3).all(is_group)
    }
}

/// The decimal mark, and the thousands mark that usually goes with it.
fn marks_of(way: Way) -> (u8, u8) {
    match way {
        Way::American => (b'.', b','),
        Way::European => (b',', b'.'),
    }
}

/// Takes off at most one sign or pair of parentheses and one currency, in any order.
fn strip_sign_and_currency(mut text: &[u8]) -> Option<(bool, &[u8])> {
    let (mut sign, mut has_currency) = (None, false);
    loop {
        if let [b'0'..=b'9', .., b'0'..=b'9'] | [b'0'..=b'9'] = text {
            return Some((sign == Some(true), text));
        }
        let strip = |affixes: &[&str]| {
            affixes
                .iter()
                .find_map(|affix| text.strip_prefix(affix.as_bytes()).or_else(|| text.strip_suffix(affix.as_bytes())))
        };
        let bracketed = text.strip_prefix(b"(").and_then(|inner| inner.strip_suffix(b")"));
        let signed =
            bracketed.or_else(|| strip(&MINUSES)).map(|rest| (true, rest)).or_else(|| Some((false, strip(&["+"])?)));
        text = if let Some((is_negative, rest)) = signed {
            sign.replace(is_negative).is_none().then_some(rest)?
        } else if let Some(rest) = strip(&CURRENCIES) {
            (!std::mem::replace(&mut has_currency, true)).then_some(rest)?
        } else if let Some(rest) = strip(&SPACES) {
            rest
        } else {
            return Some((sign == Some(true), text));
        };
    }
}

fn read_exponent(text: &[u8]) -> Option<i64> {
    // Further than any row is long, so that no run of zeros can make up for it.
    const FAR: i64 = 1 << 32;
    let ([b'+' | b'-', digits @ ..] | digits) = text;
    let append = |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| (sum * 10 + i64::from(digit - b'0')).min(FAR));
    let size = digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())?;
    Some(if text[0] == b'-' { -size } else { size })
}
