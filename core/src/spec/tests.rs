use std::path::Path;

use serde_json::json;

use super::*;
use crate::{ErrorKind, Options};

const ID: &str = "[[columns]]\nname = 'id'\ntype = 'int'\n";

fn with_vars(vars: &[(&str, &str)]) -> Options {
    Options { vars: vars.iter().map(|&(name, value)| (name.into(), value.into())).collect(), ..Options::default() }
}

fn resolved(text: &str, options: &Options) -> crate::Result<Spec> {
    Spec::from_toml(text)?.resolve(options)
}

#[test]
fn faults_name_their_line_and_cause() {
    let top = |keys: &str| format!("{keys}\n{ID}");
    let file = |keys: &str| format!("[file]\n{keys}\n{ID}");
    let column = |keys: &str| format!("{ID}{keys}");
    let typed = |kind: &str, keys: &str| format!("[[columns]]\nname = 'c'\ntype = '{kind}'\n{keys}");
    for (text, line, cause) in [
        (top("tabel = 'a'"), 1, "did you mean `table`?"),
        (top("mode = 'apend'"), 1, "did you mean `append`?"),
        (top("mode = 'merge'"), 1, "merge needs `key`"),
        (top("max_invalid_rows = -1"), 1, "a whole number"),
        (top("max_invalid_rows = 1.5"), 1, "a whole number"),
        (top("key = 'idd'"), 1, "did you mean `id`?"),
        (top("key = ['id', 'ID']"), 1, "listed twice"),
        (top("min_rows = 2\nmax_rows = 1"), 1, "above `max_rows`"),
        (top("batch_rows = 0"), 1, "1 or more"),
        (top("table = '${no_such_variable}'"), 1, "unset or empty"),
        (top("table = '${open'"), 1, "after `${`"),
        (top("notify = 'mail'"), 1, "https URL"),
        (top("\ntable = "), 2, "quoted"),
        (file("skip_foter = 1"), 2, "`skip_footer`"),
        (file("delimiter = ''"), 2, "cannot be empty"),
        (file("delimiter = '\"'"), 2, "holds the quote"),
        (file("delimiter = 'U+000A'"), 2, "ends a row"),
        (file("delimiter = '|'\nrow_terminator = '|'"), 2, "ends a row"),
        (file("quote = '«'"), 2, "one ASCII character"),
        (file("encoding = 'klingon'"), 2, "unknown encoding"),
        (file("trailer = '('"), 2, "unclosed group"),
        (file("decimal = ','\nthousands = ','"), 3, "same as the decimal mark"),
        (file("sheet = 0"), 2, "from 1"),
        (file("format = 'fixed_width'"), 3, "needs `start` and `end`"),
        (column("requird = true"), 4, "column `id`, requird: unknown key `requird`; did you mean `required`?"),
        (column("pattern = 'a'"), 4, "only to text"),
        (column("format = '%Y'"), 4, "only to dates"),
        (column("start = 1\nend = 2"), 4, "fixed_width"),
        (column("min = [1]"), 4, "one value"),
        (column("[[columns]]\nname = 'ID'\ntype = 'int'"), 5, "same name"),
        (column("[[columns]]\nname = 'b'"), 4, "`type` is missing"),
        (typed("bigitn", ""), 3, "`bigint`"),
        (typed("decimal(39,2)", ""), 3, "1 to 38"),
        (typed("varchar", ""), 3, "a length"),
        (typed("date", "format = 'MM/dd/yyyy'"), 4, "strftime"),
        (typed("timestamptz", "timezone = 'Mars/Base'"), 4, "unknown zone"),
        ("{\n\"columns\": [\n{\"name\": \"a\",\n\"typ\": 1}]}".into(), 4, "did you mean `type`?"),
        ("{\"table\": \"a\",\n\"table\": \"b\"}".into(), 2, "duplicate key"),
        ("{\"table\":\n}".into(), 2, "expected value"),
    ] {
        let error = Spec::stored("t", &text).and_then(|spec| spec.resolve(&Options::default())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Spec);
        assert!(error.message().starts_with(&format!("t:{line}: ")) && error.message().contains(cause), "{error}");
        assert_eq!(error.location().unwrap().excerpt.text, text.lines().nth(line - 1).unwrap());
    }
}

#[test]
fn a_password_is_never_repeated() {
    for line in ["taget = 'mssql://sa:hunter2@db'", "audit = 'Server=db;Pwd=hunter2'", "target = 'x://a:hunter2@db"] {
        let error = Spec::from_toml(&format!("{line}\n{ID}")).unwrap_err();
        assert!(error.message().starts_with("spec:1: ") && !error.message().contains("hunter2"), "{error}");
        assert_eq!(error.location(), None);
    }
}

#[test]
fn literals_keep_their_digits() {
    let digits = "1234567890123456789012345678.0123456789";
    let whole = "99999999999999999999999999999999999999";
    let toml = format!("{ID}values = [0.1, {digits}, {whole}, 1_000, 0x10, 2024-01-31, true]");
    let json = format!(
        r#"{{"columns": [{{"name": "i\"d", "type": "int",
            "values": [0.1, {digits}, {whole}, 1000, 16, "2024-01-31", true]}}]}}"#
    );
    for spec in [Spec::from_toml(&toml), Spec::from_json(&json)] {
        let texts = ["0.1", digits, whole, "1000", "16", "2024-01-31", "true"];
        assert_eq!(spec.unwrap().columns[0].values, Some(texts.map(|text| Literal(text.into())).into()));
    }
}

#[test]
fn types_have_several_spellings() {
    for (spelling, kind) in [
        ("BIT", "boolean"),
        ("Float", "double"),
        ("float(24)", "real"),
        ("money", "decimal(19,4)"),
        ("NUMERIC( 9, 2 )", "decimal(9,2)"),
        ("decimal(9)", "decimal(9,0)"),
        ("char(2)", "varchar(2)"),
        ("nvarchar(MAX)", "text"),
        ("datetime2(7)", "timestamp"),
        ("DateTimeOffset", "timestamptz"),
        ("uniqueidentifier", "uuid"),
        ("varbinary(max)", "binary"),
    ] {
        assert_eq!(spelling.parse::<ColumnType>().unwrap().to_string(), kind);
    }
}

#[test]
fn marks_and_keys_are_brought_to_one_spelling() {
    let text =
        format!("key = 'ID'\n[file]\ndelimiter = 'U+0001u+001f'\nrow_terminator = '\\r\\n'\nescape = '\"'\n{ID}");
    let spec = resolved(&text, &Options::default()).unwrap();
    assert_eq!(spec.key, ["id"]);
    assert_eq!(spec.file.delimiter.unwrap(), "\u{1}\u{1f}");
    assert_eq!(spec.file.row_terminator.unwrap(), "\r\n");
    assert_eq!(spec.file.escape, None);
}

#[test]
fn a_variable_stays_text() {
    let options = with_vars(&[("odd", "${line}"), ("secret", "p@ss/;\"")]);
    let text = format!("table = 't${{odd}}'\n{ID}[[columns]]\nname = 'v'\ntype = 'text'\nvalue = '${{odd}}:${{file}}'");
    let spec = resolved(&text, &options).unwrap();
    assert_eq!(spec.table.unwrap(), "t${line}");
    assert_eq!(spec.columns[1].value_parts, [ValuePart::Text("${line}:".into()), ValuePart::File]);
    for (target, filled) in [
        ("postgres://me:${secret}@db/x", "postgres://me:p%40ss%2F%3B%22@db/x"),
        ("Server=db;Password=${secret};", "Server=db;Password=\"p@ss/;\"\"\";"),
    ] {
        assert_eq!(resolved(&format!("target = '{target}'\n{ID}"), &options).unwrap().target.unwrap(), filled);
    }
}

#[test]
fn a_stored_spec_cannot_read_the_environment() {
    let text = format!("table = '${{PATH}}'\n{ID}");
    assert_eq!(resolved(&text, &Options::default()).unwrap().table, std::env::var("PATH").ok());
    let error = Spec::stored("key", &text).unwrap().resolve(&Options::default()).unwrap_err();
    assert!(error.message().contains("FASTLOAD_VAR_PATH"));
}

#[test]
fn paths_start_at_the_spec_file_and_options_win() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("payments.toml");
    let text = format!("\u{feff}target = 'out.db'\npath = 'in/*.csv'\narchive_dir = '${{unset}}'\n{ID}");
    std::fs::write(&path, text.replace('\n', "\r\n")).unwrap();
    let options = Options { archive_dir: Some("done".into()), ..Options::default() };
    let spec = Spec::from_path(&path).unwrap().resolve(&options).unwrap();
    assert_eq!(spec.table.unwrap(), "payments");
    assert_eq!(Path::new(&spec.target.unwrap()), folder.path().join("out.db"));
    assert_eq!(Path::new(&spec.path.unwrap()), folder.path().join("in/*.csv"));
    assert_eq!(spec.archive_dir.unwrap(), "done");
}

#[test]
fn serializing_leaves_out_defaults() {
    let value = json!({
        "mode": "append_new",
        "pre_sql": ["select 1"],
        "file": { "encoding": "windows-1252", "sheet": 2 },
        "columns": [{ "name": "id", "type": "decimal(9,2)", "min": "0.1" }],
    });
    assert_eq!(serde_json::to_value(Spec::from_value(value.clone()).unwrap()).unwrap(), value);
}

#[test]
fn limits_are_refused() {
    assert!(Spec::from_toml(&"#".repeat((1 << 20) + 1)).unwrap_err().message().contains("1 MiB"));
    let columns: Vec<_> = (0..=MAX_COLUMNS).map(|n| json!({ "name": format!("c{n}"), "type": "int" })).collect();
    assert!(Spec::from_value(json!({ "columns": columns })).unwrap_err().message().contains("16,384"));
}
