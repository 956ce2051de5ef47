//! One input to validated Arrow batches: in parallel, in file order, and just as a serial read would give them.

mod arrow;
mod arrow_quotation;
mod chunk;
mod delimited_head;
mod fixed_head;
mod form;
mod head;
mod judge;
mod names;
mod piece;
mod quotation;
mod reader;
mod spellings;
mod stray_quotes;
mod tail;
mod walk;

use std::sync::Arc;

use arrow_schema::SchemaRef;
use jiff::Timestamp;

pub(crate) use form::line_after;
pub(crate) use head::check_column_count;
pub(crate) use piece::{Fault, Piece, Why};
pub(crate) use tail::without_control_z;

use self::form::Form;
use self::reader::TextReader;
use crate::parse::Isa;
use crate::rules::{self, Check, KeyHasher, Repeats};
use crate::source::{Content, Digest, RenderedSheet, render_sheet, workbook_format};
use crate::workers::Workers;
use crate::{Control, Result, Spec};

/// What a load asks of the engine.
pub(crate) struct Settings {
    /// Resolved.
    pub spec: Arc<Spec>,
    pub workers: Workers,
    pub control: Control,
    pub load_id: String,
    pub started: Timestamp,
    /// The input is a rejects file, which has no title and no trailer.
    pub mended: bool,
    /// What the target can store.
    pub target_checks: Vec<Box<dyn Check>>,
    /// Whether the keys of invalid rows are needed.
    pub invalid_keys: bool,
    pub tuning: Tuning,
}

/// What changes the speed and never the result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// `None` leaves everything to the plain parser and the general readers.
    pub isa: Option<Isa>,
    pub smallest_chunk: usize,
    pub largest_chunk: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { isa: Some(Isa::best()), smallest_chunk: 128 << 10, largest_chunk: 2 << 20 }
    }
}

/// What all files and threads of a load share.
struct Shared {
    settings: Settings,
    schema: SchemaRef,
    checks: Vec<Box<dyn Check>>,
    key_hasher: Option<KeyHasher>,
}

/// One opened input.
pub(crate) trait Pieces: Send {
    /// The next run of rows, which [`Engine::admit`] has yet to see.
    fn next(&mut self) -> Result<Option<Piece>>;

    /// For each column of the spec, whether this input gives it a value.
    fn present(&self) -> Arc<[bool]>;

    /// The bytes with which a rejects file of this input begins.
    fn header(&self) -> Vec<u8>;

    /// Those that have come up since the last call.
    fn take_warnings(&mut self) -> Vec<String>;
}

/// Reads the inputs of one load, one after another.
pub(crate) struct Engine {
    shared: Arc<Shared>,
    repeats: Option<Repeats>,
}

impl Engine {
    pub fn new(settings: Settings) -> Result<Self> {
        let repeats = Repeats::new(&settings.spec);
        let (schema, checks) = (settings.spec.schema(), rules::checks(&settings.spec)?);
        let key_hasher = repeats.as_ref().map(Repeats::hasher);
        Ok(Self { shared: Arc::new(Shared { settings, schema, checks, key_hasher }), repeats })
    }

    /// `name` is for messages, and `file_name` for `${file}` and the extension.
    pub fn open(&self, name: &str, file_name: &str, content: Content, digest: Digest) -> Result<Box<dyn Pieces>> {
        let Settings { spec, mended, control, .. } = &self.shared.settings;
        let workbook = workbook_format(&spec.file, file_name);
        let (content, workbook, form) = match content {
            Content::Arrow(batches) => return Ok(Box::new(arrow::ArrowReader::open(&self.shared, name, batches)?)),
            // A sheet's rejects are text, whatever they are called.
            content if *mended => {
                let (first_bytes, content) = content.peek(Form::FIRST_BYTES, name)?;
                let form = Form::of_mended(&first_bytes);
                (content, workbook.filter(|_| form.is_none()), form.unwrap_or(Form::Written))
            }
            content => (content, workbook, Form::Written),
        };
        let Some(format) = workbook else {
            return Ok(Box::new(TextReader::open(&self.shared, name, file_name, content, digest, form)?));
        };
        self.open_sheet(
            name,
            file_name,
            render_sheet(name, format, spec.file.sheet.as_ref(), content, &digest, control)?,
        )
    }

    pub fn open_sheet(&self, name: &str, file_name: &str, sheet: RenderedSheet) -> Result<Box<dyn Pieces>> {
        let (warning, text) = (sheet.warning(name), Content::File(sheet.text));
        let mut reader = TextReader::open(&self.shared, name, file_name, text, Digest::new(false), Form::Sheet)?;
        reader.warn(warning);
        Ok(Box::new(reader))
    }

    /// Rejects the rows that repeat an earlier key. Pieces must come in order.
    pub fn admit(&mut self, piece: &mut Piece) {
        let (Some(repeats), Some(keys)) = (&mut self.repeats, piece.keys.take()) else { return };
        let mut faults = Vec::new();
        repeats.admit(keys, &mut |row, column, reason| faults.push((row, column, Why::Rule(reason.clone()))));
        piece.reject(faults, &self.shared.settings);
    }
}
