//! What a number needs of a type, for a caller who has yet to choose one.

use super::number::NumberMarks;
use super::{Spelling, Way};
use crate::spec::{Column, FileSpec};

/// So many digits always survive a trip through a 64-bit float, and spreadsheets show no more.
pub(crate) const FLOAT_DIGITS: usize = 15;

/// A number's digits, as it would be written without an exponent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Measure {
    pub whole_digits: usize,
    pub decimals: usize,
    /// Whether a 64-bit float would print as other digits.
    pub outgrows_double: bool,
}

/// Reads numbers that are written one way.
pub(crate) struct Ruler(NumberMarks);

impl Ruler {
    pub fn new(way: Way) -> Self {
        Self(NumberMarks::new(
            &Column { decimal: Some(way.decimal_mark().into()), ..Column::default() },
            &FileSpec::default(),
        ))
    }

    pub fn measure(&self, text: &[u8]) -> Option<Measure> {
        let number = self.0.read(text, &mut Spelling::default()).ok()?;
        let digits = || number.digits().skip_while(|&digit| digit == b'0');
        let (count, power) = (digits().count(), number.power());
        let magnitude = count as i64 + power;
        let is_plainly_safe = count == 0 || count <= FLOAT_DIGITS && magnitude.abs() < 300;
        Some(Measure {
            whole_digits: if count == 0 { 0 } else { magnitude.max(0) as usize },
            decimals: (-power).max(0) as usize,
            outgrows_double: !is_plainly_safe && (count > 40 || !is_printed_double(digits(), count, power)),
        })
    }
}

impl Way {
    pub fn decimal_mark(self) -> &'static str {
        if self == Self::American { "." } else { "," }
    }
}

fn is_printed_double(digits: impl Iterator<Item = u8>, count: usize, power: i64) -> bool {
    let mut text = Vec::with_capacity(count + 8);
    text.extend(digits.chain([b'e']).chain(itoa::Buffer::new().format(power).bytes()));
    let Ok(value) = fast_float2::parse::<f64, _>(&text) else { return false };
    let is_same = |printed: String| {
        let printed = printed.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit);
        printed.chain(std::iter::repeat(b'0')).take(count).eq(text[..count].iter().copied())
    };
    is_same(format!("{value:e}")) || is_same(format!("{value:.*e}", count - 1))
}

/// A sheet's number as the sheet shows it, if that is shorter: sums such as 0.1 + 0.2 are off in their last digit.
pub(crate) fn without_float_noise(text: &[u8]) -> Option<String> {
    let value: f64 = fast_float2::parse(text).ok().filter(|_| text.len() > FLOAT_DIGITS && text.contains(&b'.'))?;
    let shown: f64 = format!("{value:.*e}", FLOAT_DIGITS - 1).parse().ok()?;
    (shown != value).then(|| shown.to_string())
}
