//! Turns a spec as written, and one call's options, into the spec that the load follows.

use std::path::Path;

use super::suggest::did_you_mean;
use super::target_file::TargetFile;
use super::variables::Variables;
use super::{ColumnType, Literal, Options, Spec, ValuePart, loose};
use crate::{Error, Result};

impl Spec {
    /// Applies the options and variables, anchors relative paths, and checks the result.
    pub(crate) fn resolve(&self, options: &Options) -> Result<Self> {
        if options.threads == Some(0) {
            return Err(Error::spec("threads: expected 1 or more"));
        }
        let environment_prefix = if self.origin.is_stored { "FASTLOAD_VAR_" } else { "" };
        let variables = Variables { given: &options.vars, environment_prefix };
        let folder = self.origin.folder.as_deref().unwrap_or(Path::new(""));
        // What the call overrides is not filled in, so its variables need not be set.
        let setting = |key: &str, given: Option<&str>, stated: Option<&str>, anchor: fn(&Path, String) -> String| match (
            given, stated,
        ) {
            (Some(""), _) => Err(Error::spec(format!("the call's {key} is empty"))),
            (Some(given), _) => Ok(Some(given.to_owned())),
            (None, Some("")) => Err(self.error_at(key, "cannot be empty")),
            (None, Some(stated)) => match variables.fill(stated) {
                Ok(filled) => Ok(Some(anchor(folder, filled))),
                Err(reason) => Err(self.error_at(key, &reason)),
            },
            (None, None) => Ok(None),
        };

        let mut spec = self.clone();
        spec.table = setting("table", options.table.as_deref(), self.table.as_deref(), |_, table| table)?
            .or_else(|| self.origin.default_table.clone());
        spec.target = setting("target", options.to.as_deref(), self.target.as_deref(), anchor_target)?;
        spec.archive_dir = setting("archive_dir", options.archive_dir.as_deref(), self.archive_dir.as_deref(), anchor)?;
        spec.origin.remote_archive_dir =
            setting("archive_dir", options.archive_dir.as_deref(), self.archive_dir.as_deref(), |_, dir| dir)?;
        spec.path = setting("path", None, self.path.as_deref(), anchor_input)?;
        spec.notify = setting("notify", None, self.notify.as_deref(), |_, url| url)?;
        spec.rejects = match &options.rejects {
            Some(given) => Some(given.clone()),
            None => setting("rejects", None, self.rejects.as_deref().and_then(Path::to_str), anchor)?.map(Into::into),
        };
        spec.mode = options.mode.unwrap_or(self.mode);
        spec.max_invalid_rows = options.max_invalid_rows.unwrap_or(self.max_invalid_rows);
        spec.key = options.key.clone().unwrap_or(spec.key);
        for (index, column) in spec.columns.iter_mut().enumerate() {
            let Some(Literal(template)) = &column.value else { continue };
            column.value_parts = variables
                .value_parts(template)
                .map_err(|reason| self.error_at(&format!("columns.{index}.value"), &reason))?;
            if let [ValuePart::Text(constant)] = &column.value_parts[..] {
                column.value = Some(Literal(constant.clone()));
            }
        }

        spec.settle()?;
        if spec.mode.is_keyed() && spec.key.is_empty() {
            return Err(self.error_at("mode", &format!("{} needs `key`: the columns that identify a row", spec.mode)));
        }
        if spec.notify.as_ref().is_some_and(|url| !url.starts_with("http://") && !url.starts_with("https://")) {
            return Err(self.error_at("notify", "expected an http or https URL"));
        }
        Ok(spec)
    }

    /// Brings what has several spellings to one, and checks all that no option can change.
    pub(super) fn settle(&mut self) -> Result<()> {
        let file = &mut self.file;
        for mark in [&mut file.delimiter, &mut file.quote, &mut file.escape, &mut file.row_terminator] {
            *mark = mark.as_deref().map(decode_characters);
        }
        // Doubling always works, so a quote as its own escape says nothing.
        file.escape.take_if(|escape| escape.is_empty() || escape == file.quote.as_deref().unwrap_or("\""));
        self.check()?;
        for column in self.columns.iter_mut().filter(|column| column.kind == ColumnType::TimestampTz) {
            // A written offset wins over `timezone`, also where the format spells it out.
            let format = column.format.as_deref().unwrap_or_default();
            if ["Z", "UTC", "GMT"].iter().any(|utc| format.ends_with(utc)) {
                column.timezone = Some("UTC".into());
            }
        }
        let mut key = Vec::new();
        for name in &self.key {
            let exact = self.key_column(name)?;
            if key.contains(&exact) {
                return Err(self.error_at("key", &format!("`{name}` is listed twice")));
            }
            key.push(exact);
        }
        self.key = key;
        Ok(())
    }

    /// The exact name of the column that `key` means by `name`.
    fn key_column(&self, name: &str) -> Result<String> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        let by_source = || self.columns.iter().find(|column| column.source.as_deref() == Some(name));
        let found = (names().find(|known| *known == name))
            .or_else(|| names().find(|known| loose(known) == loose(name)))
            .or_else(|| Some(&by_source()?.name));
        found.map(str::to_owned).ok_or_else(|| {
            let hint = did_you_mean(name, names()).unwrap_or_default();
            self.error_at("key", &format!("no column is named `{name}`{hint}"))
        })
    }
}

/// Reads `U+0001`, and the `\t`, `\r` and `\n` that bcp takes and TOML's single quotes leave as they are.
fn decode_characters(written: &str) -> String {
    let code_point = |digits: &str| {
        let digits = Some(digits.trim()).filter(|digits| (4..=6).contains(&digits.len()))?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    };
    let upper = written.to_ascii_uppercase();
    let coded = upper.strip_prefix("U+").and_then(|codes| codes.split("U+").map(code_point).collect());
    coded.unwrap_or_else(|| written.replace("\\t", "\t").replace("\\r", "\r").replace("\\n", "\n"))
}

fn anchor(folder: &Path, path: String) -> String {
    if path.contains("://") { path } else { folder.join(path).to_string_lossy().into_owned() }
}

pub(crate) fn anchor_input(folder: &Path, path: String) -> String {
    if path == "-" { path } else { anchor(folder, path) }
}

pub(crate) fn anchor_target(folder: &Path, target: String) -> String {
    match target.strip_prefix("sqlite:///") {
        Some(path) => format!("sqlite:///{}", anchor(folder, path.into())),
        None if TargetFile::of(&target).is_some() && !target.contains(';') => anchor(folder, target),
        None => target,
    }
}
