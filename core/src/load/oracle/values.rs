//! Random values, most of them nearly right.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::string::string_regex;

use super::*;

const NUMBERS: [&str; 9] = [
    "-?[0-9]{0,9}",
    "-?[0-9]{15,21}",
    "-?[0-9]{0,6}\\.[0-9]{2}",
    "-?[0-9]{0,4}\\.[0-9]{0,19}",
    "-?[0-9]{0,5},[0-9]{0,4}",
    "-?[0-9]{1,3}(,[0-9]{3}){0,4}(\\.[0-9]{1,2})?",
    "-?[0-9]{1,3}([. ][0-9]{3}){0,4}(,[0-9]{1,2})?",
    "[-+]?[0-9]{0,2}\\.?[0-9]{0,3}(e-?[0-9]{0,3})?",
    "[-+.,0-9 e/:]{0,9}|NA|nan|-inf|25[56]|-3276[89]|214748364[78]|-922337203685477580[89]",
];

const CLOCK: &str = "([0-2]?[0-9]:[0-6][0-9](:[0-6][09](\\.[0-9]{0,7})?)?(Z| [AP]M|[-+][0-2][0-9]:[036]0)?)";

fn moments() -> Vec<String> {
    let dates = [
        "[0-29][09][0-2][04]-[01][0-3]-[0-3][019]",
        "20[0-2][04]/[01]?[0-3]/[0-3]?[019]",
        "[02]0[0-2][04][01][0-3][0-3][019]",
        "(0?[1-3]|1[0-2])/[0-3]?[019]/[02]0[0-2][04]?",
        "[0-3]?[019][.-](0?[1-3]|1[0-2])[.-]20[0-2][04]",
    ];
    let others = [CLOCK, "(?i:true|false|yes|no|[tfyn01])[ex]?", "[0-9a-f]{31,32}"].map(String::from);
    let full_clock = "[ T_][0-2][03-4][:.][0-6]9:[0-6]0Z?";
    dates
        .iter()
        .flat_map(|date| [date.to_string(), format!("{date}[ T]{CLOCK}"), format!("{date}{full_clock}")])
        .chain(others)
        .collect()
}

/// Values of one pattern, as a column has them.
fn column_of(patterns: Vec<String>) -> impl Strategy<Value = String> {
    let strategies: Vec<_> =
        patterns.iter().map(|pattern| vec(string_regex(pattern).unwrap(), 1..30).boxed()).collect();
    proptest::strategy::Union::new(strategies).prop_map(|values| values.join("\n"))
}

fn read_all(kind: &str, texts: &[String]) -> RecordBatch {
    let spec = json!({ "file": { "header": false, "decimal": "." }, "columns": [{ "name": "value", "type": kind }] });
    assert_all_agree(&Spec::from_value(spec).unwrap(), texts.join("\n").as_bytes(), 1 << 20, 1, false).unwrap().0
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn numbers_read_alike(mut choices: [u8; 6], values in column_of(NUMBERS.map(String::from).into())) {
        choices[0] = 0;
        compare_values(&choices, values.as_bytes());
    }

    #[test]
    fn moments_and_words_read_alike(mut choices: [u8; 6], family in select(&[3, 3, 3, 6]), values in column_of(moments())) {
        choices[0] = family;
        compare_values(&choices, values.as_bytes());
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn floats_are_those_of_the_standard_library(numbers in vec((any::<i64>(), 0..63u32, 0..20usize), 300)) {
        // Few set bits put many of them exactly halfway between two floats.
        let texts: Vec<_> = numbers.iter().flat_map(|&(bits, shift, decimals)| {
            [bits >> shift, (1 << shift) + (bits & 0x701)].map(|digits| {
                let padded = format!("{digits:+0width$}", width = decimals + 2);
                let (whole, fraction) = padded.split_at(padded.len() - decimals * usize::from(digits == bits >> shift));
                format!("{}.{fraction}", whole.trim_start_matches('+'))
            })
        }).collect();
        let (doubles, reals) = (read_all("double", &texts), read_all("real", &texts));
        for (row, text) in texts.iter().enumerate() {
            prop_assert_eq!(doubles.column(0).as_primitive::<Float64Type>().value(row), text.parse::<f64>().unwrap());
            prop_assert_eq!(reals.column(0).as_primitive::<Float32Type>().value(row), text.parse::<f32>().unwrap());
        }
    }

    #[test]
    fn decimals_come_back(numbers in vec((any::<i128>(), prop_oneof![2..127u32, 100..127u32]), 200)) {
        let cents: Vec<_> = numbers.iter().map(|(bits, shift)| bits >> shift).collect();
        let texts: Vec<_> = cents.iter().map(|cents| format!("{}{}.{:02}", if *cents < 0 { "-" } else { "" }, cents.abs() / 100, cents.abs() % 100)).collect();
        let rows = read_all("decimal(38,2)", &texts);
        prop_assert_eq!(&rows.column(0).as_primitive::<Decimal128Type>().values()[..], &cents[..]);
    }
}
