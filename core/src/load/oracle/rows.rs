//! Random files, under random dialects, chunk sizes and thread counts.

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;

const MARKS: [&[u8]; 22] = [
    b"a",
    b"bc",
    b"1",
    b"23",
    b",",
    b",",
    b",",
    b"|",
    b"\"",
    b"\"",
    b"\"\"",
    b"'",
    b"\\",
    b" ",
    b"#",
    b"\n",
    b"\n",
    b"\r\n",
    b"\r",
    b"\xC3\xA9",
    b"\xC3",
    b"\x1A",
];

fn noise(most: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(select(&MARKS), 0..most).prop_map(|marks| marks.concat())
}

fn value() -> impl Strategy<Value = String> {
    let parts = vec(
        select(&["a", "é", "🚲", ",", "\"", " ", "\n", "\r\n", "\r", "some forty bytes that cross block edges"]),
        0..6,
    );
    prop_oneof![3 => "[a-c1-3]{0,5}", 2 => parts.prop_map(|parts| parts.concat())]
}

fn written(value: &str, always_quoted: bool) -> String {
    if always_quoted || value.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", value.replace('"', "\"\""))
    } else {
        value.into()
    }
}

/// Mostly regular rows, so that the vector index has runs to take.
fn nearly_regular() -> impl Strategy<Value = Vec<u8>> {
    let row = (vec((value(), any::<bool>()), 3), select(&["\n", "\n", "\r\n", "\r\n", "\r", ",\n"])).prop_map(
        |(fields, end)| {
            (fields.iter().map(|(value, quoted)| written(value, *quoted)).collect::<Vec<_>>().join(",") + end)
                .into_bytes()
        },
    );
    vec(prop_oneof![8 => row, 1 => noise(8)], 0..40).prop_map(|rows| rows.concat())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn noise_reads_alike(choices: [u8; DIALECT_CHOICES], text in noise(120)) {
        compare_parsers(&choices, &text);
    }

    #[test]
    fn nearly_regular_rows_read_alike(choices: [u8; DIALECT_CHOICES], text in nearly_regular()) {
        compare_parsers(&choices, &text);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// This one does not trust the plain parser either.
    #[test]
    fn written_values_and_their_lines_come_back(
        values in prop_oneof![4 => vec(value(), 0..30), 1 => vec(value(), 1500..2500)],
        end in select(&["\n", "\r\n", "\r"]),
        chunk_bytes in select(&[150, 4000, 1 << 20]),
        threads in 1..4usize,
        is_stream: bool,
    ) {
        let (mut text, mut lines) = (format!("id,value{end}"), vec![2]);
        for (id, value) in values.iter().enumerate() {
            text += &format!("{id},{}{end}", written(value, value.is_empty()));
            lines.push(lines[id] + 1 + value.replace("\r\n", "\n").matches(['\n', '\r']).count() as i32);
        }
        let columns = json!([{ "name": "id", "type": "int" }, { "name": "value", "type": "text" }, { "name": "line", "type": "int", "value": "${line}" }]);
        let spec = Spec::from_value(json!({ "file": { "multiline": true }, "columns": columns })).unwrap();
        let (rows, _) = assert_all_agree(&spec, text.as_bytes(), chunk_bytes, threads, is_stream).unwrap();
        prop_assert_eq!(rows.column(1).as_string::<i32>().iter().flatten().collect::<Vec<_>>(), values.iter().collect::<Vec<_>>());
        prop_assert_eq!(&rows.column(2).as_primitive::<Int32Type>().values()[..], &lines[..values.len()]);
    }
}
