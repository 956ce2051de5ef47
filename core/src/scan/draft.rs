//! Puts the findings together as a spec, and writes that as commented TOML.

use std::fmt::Write;

use serde::Serialize;
use serde_json::Value;

use super::cell::NULL_MARKERS;
use super::layout::Layout;
use super::profile::Profile;
use super::verdict::{Conventions, Verdict};
use crate::Spec;
use crate::convert::Way;
use crate::printable::is_unprintable;

/// The bits of `NULL` and `\N`, which databases write in text columns too.
const EXPORT_MARKERS: u16 = 0b11;

pub(super) struct Draft {
    pub spec: Spec,
    verdicts: Vec<Verdict>,
}

impl Draft {
    pub fn new(layout: Layout, profiles: &[Profile]) -> Self {
        let mut spec = layout.spec();
        let delimiter = spec.file.delimiter.as_deref();
        let shows = |way| profiles.iter().any(|profile| profile.numbers.shown_way() == Some(way));
        let point_is_decimal = (layout.is_sheet || delimiter.is_some_and(|mark| mark != ";")) && !shows(Way::European);
        let comma_is_thousands =
            point_is_decimal && (delimiter == Some(",") || !layout.is_sheet && shows(Way::American));
        let conventions = Conventions { point_is_decimal, comma_is_thousands };
        let verdicts: Vec<_> = spec
            .columns
            .iter()
            .zip(profiles)
            .map(|(column, profile)| Verdict::new(&column.name, profile, conventions))
            .collect();

        let markers =
            |(profile, verdict): (&Profile, &Verdict)| if verdict.kind.is_text() { 0 } else { profile.markers };
        let markers: Vec<_> = profiles.iter().zip(&verdicts).map(markers).collect();
        let shared_markers = markers.iter().fold(0, |all, markers| all | markers) & EXPORT_MARKERS;
        let shared_way = verdicts.iter().find_map(|verdict| verdict.way);
        let stated_nulls = spec.file.null.clone().unwrap_or_else(|| vec![String::new()]);
        let nulls = |markers: u16| {
            let found = NULL_MARKERS.iter().enumerate().filter(|(bit, _)| markers >> bit & 1 == 1);
            stated_nulls.iter().cloned().chain(found.map(|(_, &marker)| marker.into())).collect()
        };
        for ((column, verdict), markers) in spec.columns.iter_mut().zip(&verdicts).zip(markers) {
            column.kind = verdict.kind;
            column.format = verdict.format.clone();
            column.decimal = verdict.way.filter(|&way| Some(way) != shared_way).map(|way| way.decimal_mark().into());
            column.null = (markers & !shared_markers != 0).then(|| nulls(markers | shared_markers));
        }
        spec.file.decimal = shared_way.map(|way| way.decimal_mark().into());
        spec.file.null = (shared_markers != 0).then(|| nulls(shared_markers)).or(spec.file.null);
        Self { spec, verdicts }
    }

    /// A warning for each column that stays text for want of a word from the file's owner.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let in_doubt = self.spec.columns.iter().zip(&self.verdicts).filter(|(_, verdict)| verdict.is_in_doubt);
        in_doubt
            .filter_map(|(column, verdict)| Some(format!("`{}` stays text: {}", column.name, verdict.remark.as_ref()?)))
    }

    pub fn to_toml(&self, notes: &[String]) -> String {
        let mut text: String = notes.iter().map(|note| format!("# {}\n", escape_controls(note))).collect();
        text += &keys(&self.spec);
        let file = keys(&self.spec.file);
        if !file.is_empty() {
            let _ = write!(text, "\n[file]\n{file}");
        }
        for (column, verdict) in self.spec.columns.iter().zip(&self.verdicts) {
            let remark = verdict.remark.as_ref().map(|remark| format!("# Text, as {remark}.\n"));
            let _ = write!(text, "\n[[columns]]\n{}{}", keys(column), remark.unwrap_or_default());
        }
        text
    }
}

/// A line for each key that is no section. TOML spells these values as JSON does.
fn keys(section: &impl Serialize) -> String {
    let Ok(Value::Object(keys)) = serde_json::to_value(section) else { return String::new() };
    let line = |(key, value): (&String, &Value)| {
        let value = match value {
            Value::Array(items) => format!("[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")),
            single => single.to_string(),
        };
        format!("{key} = {}\n", escape_controls(&value))
    };
    keys.iter().filter(|(key, _)| *key != "file" && *key != "columns").map(line).collect()
}

fn escape_controls(text: &str) -> String {
    text.chars().map(|c| if is_unprintable(c) { format!("\\u{:04X}", u32::from(c)) } else { c.into() }).collect()
}
