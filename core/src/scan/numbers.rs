//! Whether a column holds numbers, and what type keeps them all.

use std::net::Ipv4Addr;

use super::profile::{Values, earliest};
use crate::convert::{FLOAT_DIGITS, Measure, Ruler, Way, without_float_noise};
use crate::spec::ColumnType;

const WAYS: [Way; 2] = [Way::American, Way::European];
/// With more decimals than these, a number is taken for a measurement and not for an amount.
const MOST_AMOUNT_DECIMALS: usize = 6;
const BIGINT_DIGITS: usize = 18;
const DECIMAL_DIGITS: usize = 38;

// What a column's numbers are written with.
const POINT: u16 = 1;
const COMMA: u16 = 1 << 1;
const LEADING_ZERO: u16 = 1 << 2;
const PLUS: u16 = 1 << 3;
const MINUS: u16 = 1 << 4;
/// Inner spaces, brackets or a sign at the end: as likely a phone number's as an amount's.
const PUNCTUATION: u16 = 1 << 5;
const EXPONENT: u16 = 1 << 6;
const SIGNED_EXPONENT: u16 = 1 << 7;
const CURRENCIES: [(char, u16); 3] = [('$', 1 << 8), ('€', 1 << 9), ('£', 1 << 10)];
const CURRENCY: u16 = 0b111 << 8;
/// Anything but an address such as `192.168.100.200`.
const NO_ADDRESS: u16 = 1 << 11;

#[derive(Clone)]
pub(super) struct Numbers {
    is_sheet: bool,
    features: u16,
    /// For each of `WAYS`, the most that any number needs, and the first line that is no number that way.
    ways: [(Measure, Option<u64>); 2],
}

impl Numbers {
    pub fn new(is_sheet: bool) -> Self {
        Self { is_sheet, features: 0, ways: Default::default() }
    }

    pub fn add(&mut self, values: &Values) {
        let rulers = WAYS.map(Ruler::new);
        for (&text, &line) in values.texts.iter().zip(&values.lines) {
            if self.misfit_line().is_some() {
                return;
            }
            let shown = if self.is_sheet { without_float_noise(text.as_bytes()) } else { None };
            let shown = shown
                .filter(|shown| shown.split('.').nth(1).is_none_or(|decimals| decimals.len() <= MOST_AMOUNT_DECIMALS));
            let text = shown.as_deref().unwrap_or(text);
            let plain = measure_plain(text.as_bytes());
            self.features |= plain.map_or_else(|| features(text), |(_, features)| features);
            for (index, (most, misfit)) in self.ways.iter_mut().enumerate().filter(|(_, way)| way.1.is_none()) {
                let plain = plain.filter(|(_, features)| index == 0 || features & POINT == 0);
                match plain.map(|(measure, _)| measure).or_else(|| rulers[index].measure(text.as_bytes())) {
                    Some(measure) => *most = widest(*most, measure),
                    None => *misfit = Some(line),
                }
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.features |= other.features;
        for (way, other) in self.ways.iter_mut().zip(other.ways) {
            *way = (widest(way.0, other.0), earliest(way.1, other.1));
        }
    }

    /// The line by which the column has turned out not to hold numbers.
    pub fn misfit_line(&self) -> Option<u64> {
        Some(self.ways[0].1?.max(self.ways[1].1?))
    }

    /// The one way in which all the numbers read.
    pub fn shown_way(&self) -> Option<Way> {
        match self.ways.map(|(_, misfit)| misfit.is_none()) {
            [true, false] => Some(Way::American),
            [false, true] => Some(Way::European),
            _ => None,
        }
    }

    pub fn has_marks(&self) -> bool {
        self.features & (POINT | COMMA) != 0
    }

    pub fn has_commas(&self) -> bool {
        self.features & COMMA != 0
    }

    /// The type, with room for greater numbers, or else why there is none.
    pub fn kind(&self, way: Way) -> Result<ColumnType, &'static str> {
        let Measure { whole_digits, decimals, outgrows_double } = self.ways[usize::from(way == Way::European)].0;
        let has = |features: u16| self.features & features != 0;
        let is_bare = !has(POINT | COMMA | CURRENCY | SIGNED_EXPONENT);
        let scale = if has(CURRENCY) || decimals > 0 { decimals.max(2) } else { 0 };
        let decimal = [BIGINT_DIGITS, DECIMAL_DIGITS]
            .into_iter()
            .find(|&precision| {
                whole_digits + scale + 2 <= precision
                    || whole_digits + scale <= precision && precision == DECIMAL_DIGITS
            })
            .map(|precision| ColumnType::Decimal { precision: precision as u8, scale: scale as u8 });
        let is_measurement = has(EXPONENT) || decimals > MOST_AMOUNT_DECIMALS && !has(CURRENCY);
        match () {
            () if has(LEADING_ZERO) => Err("a number would lose the leading zeros"),
            () if !has(NO_ADDRESS) => Err("the values may be IP addresses"),
            () if has(PLUS) && is_bare && (!has(MINUS) || whole_digits > 6) => Err("a number would lose the +"),
            () if has(PUNCTUATION) && is_bare => Err("digits with spaces, brackets or a last dash may be codes"),
            () if has(EXPONENT) && is_bare => Err("values such as 1e5 may be codes"),
            () if (self.features & CURRENCY).count_ones() > 1 => Err("the amounts are in several currencies"),
            () if is_measurement && !outgrows_double => Ok(ColumnType::Double),
            () if scale > 0 => decimal.ok_or("no type of number keeps so many digits"),
            () if whole_digits > BIGINT_DIGITS => Err("so many digits are likelier a code than a number"),
            () => Ok(if whole_digits > 8 { ColumnType::BigInt } else { ColumnType::Int }),
        }
    }
}

fn widest(a: Measure, b: Measure) -> Measure {
    Measure {
        whole_digits: a.whole_digits.max(b.whole_digits),
        decimals: a.decimals.max(b.decimals),
        outgrows_double: a.outgrows_double | b.outgrows_double,
    }
}

/// The fast path, for digits that a double keeps, with at most a minus and a point.
#[inline]
fn measure_plain(text: &[u8]) -> Option<(Measure, u16)> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let whole_digits = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (decimals, point) = match &unsigned[whole_digits..] {
        [] => (0, 0),
        [b'.', decimals @ ..] if decimals.iter().all(u8::is_ascii_digit) => (decimals.len(), POINT),
        _ => return None,
    };
    let is_plain = whole_digits == 1 || whole_digits > 1 && unsigned[0] != b'0';
    let features = NO_ADDRESS | point | if unsigned.len() < text.len() { MINUS } else { 0 };
    (is_plain && (whole_digits + decimals <= FLOAT_DIGITS || point != 0 && is_shortest_double(text)))
        .then_some((Measure { whole_digits, decimals, outgrows_double: false }, features))
}

fn is_shortest_double(text: &[u8]) -> bool {
    fast_float2::parse(text).is_ok_and(|value: f64| zmij::Buffer::new().format(value).as_bytes() == text)
}

fn features(text: &str) -> u16 {
    let digits = text.trim_start_matches(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
    let mut features = if matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..]) { LEADING_ZERO } else { 0 };
    features |= if text.parse::<Ipv4Addr>().is_ok() { 0 } else { NO_ADDRESS };
    let (mut previous, mut has_digits) = (' ', false);
    for character in text.chars() {
        features |= match character {
            '0'..='9' => 0,
            '.' => POINT,
            ',' => COMMA,
            'e' | 'E' => EXPONENT,
            '+' | '-' if matches!(previous, 'e' | 'E') => SIGNED_EXPONENT,
            '+' if !has_digits => PLUS,
            '-' | '\u{2212}' if !has_digits => MINUS,
            '\'' | '\u{2019}' => 0,
            other => CURRENCIES.iter().find(|(sign, _)| *sign == other).map_or(PUNCTUATION, |&(_, bit)| bit),
        };
        (previous, has_digits) = (character, has_digits || character.is_ascii_digit());
    }
    features
}
