//! The `[file]` section of a spec.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Document;
use super::model::{TextOrList, is_default};

/// A file's layout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileSpec {
    /// The kind of file; by default from its extension, else `delimited`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub format: Option<Format>,
    /// One or more characters, `U+0001` syntax too; by default found among `,` `;` tab `|`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delimiter: Option<String>,
    /// One ASCII character, `"` by default; empty turns quoting off.
    #[serde(default, skip_serializing_if = "is_default")]
    pub quote: Option<String>,
    /// One ASCII character that makes a following quote, delimiter, line end or escape literal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub escape: Option<String>,
    /// What ends a row; by default LF, CRLF and CR all do.
    #[serde(default, skip_serializing_if = "is_default")]
    pub row_terminator: Option<String>,
    /// Whether a quoted field may hold line breaks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub multiline: Option<bool>,
    /// A WHATWG label, `UTF8_BOM`, `UTF16` or `ascii`; UTF-8 by default. A BOM overrides it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>")]
    pub encoding: Option<Encoding>,
    /// True matches columns by name, false by position. True by default, except for fixed width.
    #[serde(default, skip_serializing_if = "is_default")]
    pub header: Option<bool>,
    /// Lines ignored before the header; by default the header is looked for in the first 100 lines.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip_rows: Option<u64>,
    /// Rows ignored at the end.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip_footer: usize,
    /// The prefix of lines that are ignored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    /// A regex that the last row must match; its group `rows` must equal the data rows read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trailer: Option<String>,
    /// All the texts that mean NULL; `[""]` by default.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "TextOrList")]
    pub null: Option<Vec<String>>,
    /// Whether those texts mean NULL in quotes too, in a text column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub quoted_nulls: bool,
    /// Strip spaces around text values, inside and outside their quotes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trim: Option<bool>,
    /// What becomes of a row that omits its last fields.
    #[serde(default, skip_serializing_if = "is_default")]
    pub short_rows: ShortRows,
    /// The decimal mark, `.` or `,`; by default settled from the data.
    #[serde(default, skip_serializing_if = "is_default")]
    pub decimal: Option<String>,
    /// The thousands mark; empty allows none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub thousands: Option<String>,
    /// What becomes of a column that the file lacks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub missing_columns: Option<MissingColumns>,
    /// What becomes of a column that the spec lacks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub extra_columns: Option<ExtraColumns>,
    /// A workbook's sheet: its name, or its number from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sheet: Option<Sheet>,
}

impl FileSpec {
    /// Takes the keys of `[file]` and their values, with the same errors as a spec gives.
    pub fn from_value(value: serde_json::Value) -> crate::Result<Self> {
        Document::from_value("options", value)?.parse()
    }
}

/// The kinds of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Fields separated by a delimiter.
    Delimited,
    /// Fields at fixed character positions.
    FixedWidth,
    /// An Excel workbook.
    Xlsx,
    /// An Excel 97-2003 workbook.
    Xls,
    /// An OpenDocument spreadsheet.
    Ods,
}

impl Format {
    pub(crate) fn is_workbook(self) -> bool {
        matches!(self, Self::Xlsx | Self::Xls | Self::Ods)
    }
}

/// How a file's bytes become text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Encoding {
    /// Seven bits only.
    Ascii,
    /// One of the WHATWG's encodings.
    Standard(&'static encoding_rs::Encoding),
}

impl TryFrom<String> for Encoding {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        let standard = |label: &str| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let bare = label.to_ascii_lowercase().replace(['-', '_', ' '], "");
        let encoding = match bare.as_str() {
            // The WHATWG takes these two for windows-1252.
            "ascii" | "usascii" => return Ok(Self::Ascii),
            "utf8bom" | "utf8sig" => Some(encoding_rs::UTF_8),
            "utf16" | "utf16le" => Some(encoding_rs::UTF_16LE),
            "utf16be" => Some(encoding_rs::UTF_16BE),
            _ => standard(&label).or_else(|| standard(&label.replace('_', "-"))).or_else(|| standard(&bare)),
        };
        let unknown = || format!("unknown encoding `{label}`; expected a label such as utf-8, utf-16 or windows-1252");
        encoding.map(Self::Standard).ok_or_else(unknown)
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        match encoding {
            Encoding::Ascii => "ascii".into(),
            Encoding::Standard(encoding) => encoding.name().to_ascii_lowercase(),
        }
    }
}

/// What becomes of a row that omits its last fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ShortRows {
    /// The row is invalid.
    #[default]
    Invalid,
    /// The missing fields are NULL.
    Null,
}

/// What becomes of a column that the file lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissingColumns {
    /// It is NULL.
    Null,
    /// The load is refused.
    Error,
}

/// What becomes of a column that the spec lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExtraColumns {
    /// It is not read.
    Ignore,
    /// The load is refused.
    Error,
}

/// Which sheet of a workbook is read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a sheet's name, or its number from 1")]
pub enum Sheet {
    /// Its position, from 1.
    Number(usize),
    /// Its name.
    Name(String),
}

impl std::fmt::Display for Sheet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
