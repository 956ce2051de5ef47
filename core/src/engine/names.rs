//! Matches a spec's columns to the names in a header.

use foldhash::{HashMap, HashSet};

use crate::convert::Converter;
use crate::spec::{Column, ExtraColumns, MissingColumns, loose};
use crate::{Error, Result, Spec};

/// The names that a spec looks for.
pub(super) struct Wanted<'a> {
    spec: &'a Spec,
    /// How many columns each loose name would match.
    loose_names: HashMap<String, usize>,
    /// The columns that are read from the file.
    pub count: usize,
}

/// For each column of the spec, its field in the file.
pub(super) type Fields = Vec<Option<usize>>;

/// For each column of the spec that is read, its field and what `converter` makes of the column and that field.
pub(super) fn converters(
    spec: &Spec,
    fields: &Fields,
    converter: impl Fn(&Column, usize) -> Result<Converter, (&'static str, String)>,
) -> Result<Vec<Option<(usize, Converter)>>> {
    let columns = spec.columns.iter().zip(fields).enumerate().map(|(index, (column, field))| {
        let read = field.map(|field| Ok((field, converter(column, field)?))).transpose();
        read.map_err(|(key, reason): (&str, String)| spec.error_at(&format!("columns.{index}.{key}"), &reason))
    });
    columns.collect()
}

fn header_text(column: &Column) -> &str {
    column.source.as_deref().unwrap_or(&column.name)
}

impl<'a> Wanted<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let mut wanted = Self { spec, loose_names: HashMap::default(), count: 0 };
        for column in wanted.columns() {
            *wanted.loose_names.entry(loose(header_text(column))).or_default() += 1;
            wanted.count += 1;
        }
        wanted
    }

    /// Those that are read from the file.
    pub fn columns(&self) -> impl Iterator<Item = &'a Column> + use<'a> {
        self.spec.columns.iter().filter(|column| column.value.is_none())
    }

    /// How many columns a row with these names would match.
    pub fn score(&self, names: &[String]) -> usize {
        let distinct: HashSet<_> = names.iter().map(|name| loose(name)).collect();
        distinct.iter().filter_map(|name| self.loose_names.get(name)).sum()
    }

    /// The first few, for a message.
    pub fn list(&self) -> String {
        list(self.columns().map(header_text))
    }

    /// Matches by name, and applies the rules on missing and extra columns.
    pub fn assign(&self, file: &str, names: &[String], warnings: &mut Vec<String>) -> Result<Fields> {
        let fields = self.find(file, names)?;
        let missing =
            self.spec.columns.iter().zip(&fields).filter(|(column, field)| column.value.is_none() && field.is_none());
        let missing: Vec<_> = missing.map(|(column, _)| column).collect();
        let taken: HashSet<_> = fields.iter().flatten().collect();
        let extra = names.iter().enumerate().filter(|(field, _)| !taken.contains(field));
        let extra: Vec<_> = extra
            .map(|(field, name)| if name.trim().is_empty() { format!("column {}", field + 1) } else { name.clone() })
            .collect();
        let missing_list = list(missing.iter().copied().map(header_text));
        // A row that matches so little may be data, and cells stay out of messages.
        let may_be_data = 2 * missing.len() > self.count;
        let extra_names = list(extra.iter().map(String::as_str));
        let extra_list = if may_be_data { format!("{} other columns", extra.len()) } else { extra_names.clone() };
        let refuse = |message: String| {
            let error = Error::data(message);
            Err(if may_be_data && !extra.is_empty() { error.with_detail(extra_names.clone()) } else { error })
        };
        let rules = &self.spec.file;
        let required: Vec<_> = missing.iter().copied().filter(|column| self.spec.requires(column)).collect();
        if !missing.is_empty() && names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            return refuse(format!(
                "the header of {file} lacks {missing_list}, and has bytes that are not valid text; state the file's `encoding`"
            ));
        }
        let is_settled = rules.missing_columns.is_some() && required.is_empty();
        if !missing.is_empty() && !extra.is_empty() && !is_settled {
            let allow = if required.is_empty() {
                ", or set `missing_columns = \"null\"` and `extra_columns = \"ignore\"`"
            } else {
                ""
            };
            return refuse(format!(
                "{file} lacks {missing_list} and has {extra_list}, which looks like a rename; give the header's text as the column's `source`{allow}"
            ));
        }
        if !required.is_empty() {
            let required = list(required.into_iter().map(header_text));
            return refuse(format!("{file} lacks {required}, which the spec has as `required`"));
        }
        if !missing.is_empty() && rules.missing_columns == Some(MissingColumns::Error) {
            return refuse(format!("{file} lacks {missing_list}, and `missing_columns` is \"error\""));
        }
        if !extra.is_empty() && rules.extra_columns == Some(ExtraColumns::Error) {
            return refuse(format!(
                "{file} has {extra_list}, which the spec does not, and `extra_columns` is \"error\""
            ));
        }
        if !missing.is_empty() && rules.missing_columns.is_none() {
            warnings.push(format!("{file} lacks {missing_list}, for which no values are read"));
        }
        if !extra.is_empty() && rules.extra_columns.is_none() {
            warnings.push(format!("{file} has {extra_list}, which the spec does not read"));
        }
        Ok(fields)
    }

    /// Gives the first `count` fields to the columns that are read, in order.
    pub fn by_position(&self, file: &str, count: usize) -> Result<Fields> {
        if let Some(column) = self.columns().skip(count).find(|column| self.spec.requires(column)) {
            return Err(Error::data(format!("{file} lacks `{}`, which the spec has as `required`", column.name)));
        }
        let mut fields = 0..count;
        Ok(self.spec.columns.iter().map(|column| if column.value.is_none() { fields.next() } else { None }).collect())
    }

    fn find(&self, file: &str, names: &[String]) -> Result<Fields> {
        let exact_names: HashSet<_> = self.columns().map(header_text).collect();
        let (mut exact, mut loosely) =
            (HashMap::<&str, Vec<usize>>::default(), HashMap::<String, Vec<usize>>::default());
        for (field, name) in names.iter().enumerate() {
            match exact_names.get(name.as_str()) {
                Some(name) => exact.entry(name).or_default().push(field),
                None => loosely.entry(loose(name)).or_default().push(field),
            }
        }
        let field_of = |column: &Column| {
            let name = header_text(column);
            match exact
                .get(name)
                .or_else(|| loosely.get(&loose(name)))
                .filter(|_| column.value.is_none())
                .map(Vec::as_slice)
            {
                Some(&[first, second, ..]) => Err(Error::data(format!(
                    "columns {} and {} of {file} both match `{name}`; give the exact header text as the column's `source`, or rename one",
                    first + 1,
                    second + 1
                ))),
                found => Ok(found.map(|fields| fields[0])),
            }
        };
        self.spec.columns.iter().map(field_of).collect()
    }
}

fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    const LONGEST: usize = 130;
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| format!("`{name:.LONGEST$}`")).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
