//! The one spelling of each value that every database reads: ISO dates and times, and decimals with all their places.

pub(crate) use crate::convert::MICROS_PER_DAY;

pub(crate) fn write_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

pub(crate) fn write_decimal(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale.into()));
    if unscaled < 0 {
        out.push(b'-');
    }
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(scale) - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// Days since 1970, in the years 1 to 9999.
pub(crate) fn write_date(out: &mut Vec<u8>, days: i32) {
    // Counted in quarter days from 1 March of the year 0, so that a leap day comes last in its year and its century.
    let quarters = 4 * (days + 719_468).cast_unsigned() + 3;
    let (century, in_century) = (quarters / 146_097, (quarters % 146_097) | 3);
    let (year, day_of_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
    let (months, day) = ((5 * day_of_year + 2) / 153, (5 * day_of_year + 2) % 153 / 5 + 1);
    let (year, month) = if months < 10 { (year, months + 3) } else { (year + 1, months - 9) };
    let ([y0, y1], [y2, y3], [m0, m1], [d0, d1]) = (pair(year / 100), pair(year % 100), pair(month), pair(day));
    out.extend_from_slice(&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1]);
}

/// Microseconds since midnight. A whole second has no fraction.
pub(crate) fn write_time(out: &mut Vec<u8>, micros: i64) {
    let (seconds, fraction) = ((micros / 1_000_000) as u32, (micros % 1_000_000) as u32);
    let ([h0, h1], [m0, m1], [s0, s1]) = (pair(seconds / 3600), pair(seconds / 60 % 60), pair(seconds % 60));
    out.extend_from_slice(&[h0, h1, b':', m0, m1, b':', s0, s1]);
    if fraction != 0 {
        out.push(b'.');
        out.extend_from_slice(
            [pair(fraction / 10_000), pair(fraction / 100 % 100), pair(fraction % 100)].as_flattened(),
        );
    }
}

pub(crate) fn write_timestamp(out: &mut Vec<u8>, micros: i64) {
    write_date(out, micros.div_euclid(MICROS_PER_DAY) as i32);
    out.push(b' ');
    write_time(out, micros.rem_euclid(MICROS_PER_DAY));
}

pub(crate) fn write_uuid(out: &mut Vec<u8>, bytes: &[u8]) {
    let uuid = uuid::Uuid::from_slice(bytes).expect("a UUID column is 16 bytes wide");
    out.extend_from_slice(uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).as_bytes());
}

#[inline(always)]
fn pair(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_agree_with_jiff_through_the_first_and_last_400_years() {
        for days in (-719_162..-570_000).chain(2_780_000..=2_932_896) {
            let expected = jiff::civil::date(1970, 1, 1) + jiff::SignedDuration::from_hours(24 * i64::from(days));
            let mut text = Vec::new();
            write_date(&mut text, days);
            assert_eq!(text, expected.to_string().as_bytes());
        }
    }
}
