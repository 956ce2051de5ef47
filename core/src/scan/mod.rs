//! A file to a spec: its layout from its first rows, then its columns' types from every row.

mod arrow;
mod cell;
mod dialect;
mod draft;
mod footer;
mod header;
mod layout;
mod moments;
mod names;
mod numbers;
mod profile;
mod sample;
mod survey;
mod verdict;

use self::draft::Draft;
use self::layout::Layout;
use self::profile::Profile;
use self::survey::{Opened, Surveyor};
use crate::source::{Input, locate};
use crate::spec::{Column, FileSpec, Format};
use crate::workers::Workers;
use crate::{Control, Error, Mode, Options, Result, Source, Spec};

/// Infers a spec from all of a source.
pub fn scan(source: impl Into<Source>, control: &Control) -> Result<Scanned> {
    Scan::default().source(source).control(control.clone()).run()
}

/// Counts a source's data rows, valid or not. Without a spec, the layout is found as [`scan`] finds it.
pub fn count(source: impl Into<Source>, spec: Option<&Spec>, control: &Control) -> Result<u64> {
    Scan::default().source(source).control(control.clone()).count(spec)
}

/// A scan or a count, before it is run.
#[derive(Default)]
#[must_use]
pub struct Scan {
    sources: Vec<Source>,
    file: FileSpec,
    options: Options,
    control: Control,
}

/// What a scan found.
pub struct Scanned {
    /// A spec under which the input loads with no value changed.
    pub spec: Spec,
    /// The same spec as TOML, with comments.
    pub text: String,
    /// The lines that the spec skips, and what else should be looked at. They hold no cell.
    pub warnings: Vec<String>,
    /// Streams among them can be read again.
    pub(crate) inputs: Vec<Input>,
}

impl Scan {
    /// Adds an input. Several must have the same columns.
    pub fn source(mut self, source: impl Into<Source>) -> Self {
        self.sources.push(source.into());
        self
    }

    /// States what is known of the layout, such as its `encoding` or `sheet`. The rest is found.
    pub fn file(self, file: FileSpec) -> Self {
        Self { file, ..self }
    }

    /// `table`, `key` and `mode` go into the spec. With a key, the mode is `merge` unless it is set.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Lets another thread watch and stop the call.
    pub fn control(self, control: Control) -> Self {
        Self { control, ..self }
    }

    /// Reads all of the input.
    pub fn run(self) -> Result<Scanned> {
        let options = self.options.clone();
        let (inputs, surveyor) = self.prepare()?;
        let mut warnings = Vec::new();
        let mut whole: Option<(Layout, Vec<Profile>)> = None;
        for input in &inputs {
            let (mut layout, profiles) = match surveyor.open(input)? {
                Opened::Rows(rows) => arrow::describe(&rows.schema())?,
                Opened::Text(text) => {
                    surveyor.survey(input, text, true).map(|(layout, profiles, _)| (layout, profiles))?
                }
            };
            warnings.extend(layout.notes.drain(..).map(|note| format!("{}: {note}", input.name())));
            match &mut whole {
                None => whole = Some((layout, profiles)),
                Some((first, merged)) => {
                    let places = first.absorb(&layout).map_err(|difference| unlike(&inputs[0], input, difference))?;
                    places.into_iter().zip(profiles).for_each(|(place, profile)| merged[place].merge(profile));
                }
            }
        }
        let (layout, profiles) = whole.ok_or_else(|| Error::spec("no input: name a file"))?;
        let mut draft = Draft::new(layout, &profiles);
        draft.spec.table = options.table.or_else(|| Some(names::table_name(inputs[0].file_name())));
        draft.spec.mode = options.mode.unwrap_or(if options.key.is_some() { Mode::Merge } else { Mode::Create });
        draft.spec.key = options.key.unwrap_or_default();
        draft.spec.key = draft.spec.resolve(&Options { table: draft.spec.table.clone(), ..Options::default() })?.key;
        let text = draft.to_toml(&warnings);
        warnings.extend(draft.doubts());
        Ok(Scanned { spec: Spec::from_toml(&text)?, text, warnings, inputs })
    }

    /// Counts the data rows, valid or not.
    pub fn count(mut self, spec: Option<&Spec>) -> Result<u64> {
        self.file = spec.map_or(self.file, |spec| spec.file.clone());
        let (inputs, surveyor) = self.prepare()?;
        let count = |input: &Input| match spec {
            Some(spec) => surveyor.count(input, as_text(spec), input.open()?),
            None => match surveyor.open(input)? {
                Opened::Text(text) => surveyor.survey(input, text, false).map(|(.., rows)| rows),
                Opened::Rows(rows) => arrow::count(rows, &surveyor.control),
            },
        };
        inputs.iter().map(count).sum()
    }

    fn prepare(self) -> Result<(Vec<Input>, Surveyor)> {
        let columns = vec![Column { name: "any".into(), ..Column::default() }];
        let is_fixed = self.file.format == Some(Format::FixedWidth);
        let threads = Options { threads: self.options.threads, ..Options::default() };
        // Resolving decodes and checks the marks that are stated.
        let stated = if is_fixed {
            self.file
        } else {
            Spec { file: self.file, columns, ..Spec::default() }.resolve(&threads)?.file
        };
        let surveyor = Surveyor { stated, workers: Workers::new(threads.threads), control: self.control };
        // A glob passes over what the load itself will write.
        let Options { archive_dir, rejects, to, mended, .. } = self.options;
        Ok((locate(self.sources, &Spec { archive_dir, rejects, target: to, ..Spec::default() }, mended)?, surveyor))
    }
}

/// The spec with only what decides where its rows begin and end.
fn as_text(spec: &Spec) -> Spec {
    let columns = spec.columns.iter().filter(|column| column.value.is_none()).map(|column| Column {
        name: column.name.clone(),
        source: column.source.clone(),
        required: spec.requires(column),
        start: column.start,
        end: column.end,
        ..Column::default()
    });
    Spec { file: spec.file.clone(), columns: columns.collect(), ..Spec::default() }
}

fn unlike(first: &Input, other: &Input, difference: &str) -> Error {
    Error::data(format!(
        "{} and {} differ in their {difference}; scan or import them apart",
        first.name(),
        other.name()
    ))
}
