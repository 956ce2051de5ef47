use std::sync::Arc;

use arrow_array::*;

use super::*;
use crate::rules::plain_text::MICROS_PER_DAY;
use crate::rules::{Charset, Length, Tick};
use crate::spec::ColumnType::*;

/// What the table gets for each value, as text, with `!` for an invalid row.
fn fitted(values: impl Array + 'static, from: ColumnType, capacity: Capacity) -> Vec<String> {
    let values: ArrayRef = Arc::new(values);
    let fit = Fit::new(0, from, &capacity, "test", true).unwrap();
    let texts = text::spell(&fit.convert(&values), fit.to);
    let mut shown: Vec<_> = texts.iter().map(|text| text.unwrap_or("NULL").to_owned()).collect();
    fit.check(&values, &mut |row, _| shown[row] = "!".to_owned());
    shown
}

fn cents(values: &[i128]) -> Decimal128Array {
    Decimal128Array::from(values.to_vec()).with_precision_and_scale(38, 2).unwrap()
}

const CENTS: ColumnType = Decimal { precision: 38, scale: 2 };

#[test]
fn exact_numbers_convert_unless_a_digit_would_go() {
    let values = || cents(&[100, -5, 150, 3_276_800, 0]);
    assert_eq!(fitted(values(), CENTS, Capacity::of(SmallInt)), ["1", "!", "!", "!", "0"]);
    assert_eq!(fitted(values(), CENTS, Capacity::of(Boolean)), ["true", "!", "!", "!", "false"]);
    assert_eq!(fitted(values(), CENTS, Capacity::of(Varchar(5))), ["1.00", "-0.05", "1.50", "!", "0.00"]);
    let tenths = Capacity::of(Decimal { precision: 5, scale: 1 });
    assert_eq!(fitted(values(), CENTS, tenths), ["1.0", "!", "1.5", "!", "0.0"]);
    let wide = Capacity { takes: Takes::WideDecimal { whole_digits: 4, scale: 60 }, ..Capacity::default() };
    assert_eq!(fitted(values(), CENTS, wide), ["1.00", "-0.05", "1.50", "!", "0.00"]);
}

#[test]
fn floats_must_read_back_as_the_same_number() {
    let integers = Int64Array::from(vec![1 << 53, (1 << 53) + 1, i64::MIN, i64::MAX]);
    assert_eq!(
        fitted(integers, BigInt, Capacity::of(Double)),
        ["9007199254740992.0", "!", "-9.223372036854776e18", "!"]
    );
    let doubles = || Float64Array::from(vec![0.1, 0.123456789, 1e300, 1e-300, f64::NAN, -2.0]);
    assert_eq!(fitted(doubles(), Double, Capacity::of(Real)), ["0.1", "!", "!", "!", "NaN", "-2.0"]);
    assert_eq!(fitted(doubles(), Double, Capacity::of(CENTS)), ["0.10", "!", "!", "!", "!", "-2.00"]);
    let finite = Capacity { refuses_nan: true, refuses_infinity: true, ..Capacity::of(Double) };
    let reals = Float32Array::from(vec![0.1, f32::MAX, f32::NAN, f32::INFINITY]);
    assert_eq!(fitted(reals, Real, finite), ["0.1", "3.4028235e38", "!", "!"]);
}

#[test]
fn times_keep_every_microsecond() {
    let times = || TimestampMicrosecondArray::from(vec![-MICROS_PER_DAY, -3000, 1]);
    assert_eq!(fitted(times(), Timestamp, Capacity::of(Date)), ["1969-12-31", "!", "!"]);
    let datetime = Capacity { tick: Some(Tick::ThreeHundredths), ..Capacity::of(Timestamp) };
    assert_eq!(fitted(times(), Timestamp, datetime), ["1969-12-31 00:00:00", "1969-12-31 23:59:59.997000", "!"]);
    let days = Date32Array::from(vec![-719_162, 2_932_896]);
    assert_eq!(fitted(days, Date, Capacity::of(Timestamp)), ["0001-01-01 00:00:00", "9999-12-31 00:00:00"]);
}

#[test]
fn text_is_measured_as_the_column_measures_it() {
    let texts = || StringArray::from(vec!["ab", "éé", "a😀", "a\0"]);
    let units = Capacity { length: Some(Length::Utf16Units(2)), refuses_nul: true, ..Capacity::of(Text) };
    assert_eq!(fitted(texts(), Text, units), ["ab", "éé", "!", "!"]);
    let bytes = Capacity { length: Some(Length::Bytes(2)), ..Capacity::of(Text) };
    assert_eq!(fitted(texts(), Text, bytes.clone()), ["ab", "!", "!", "a\0"]);
    let latin = Capacity { charset: Some(Charset::CodePage(encoding_rs::WINDOWS_1252)), ..bytes };
    assert_eq!(fitted(texts(), Text, latin), ["ab", "éé", "!", "a\0"]);
}

#[test]
fn types_without_equal_values_are_refused() {
    for (from, to) in [(Text, Int), (TimestampTz, Timestamp), (Timestamp, TimestampTz), (Binary, Text), (Int, Date)] {
        assert!(Fit::new(0, from, &Capacity::of(to), "test", true).is_none(), "{from} to {to}");
    }
}
