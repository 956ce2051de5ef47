//! Names that every target takes.

use foldhash::{HashMap, HashSet};

use crate::source::split_extensions;

/// PostgreSQL keeps 63 bytes of a name, and a repeat needs room for its number.
const LONGEST_NAME: usize = 63;
const LONGEST_STEM: usize = 57;

/// Each heading on one line, with a name of its own if it is blank or repeats an earlier one.
pub(super) fn column_names(headings: &[String]) -> Vec<String> {
    let tidy = |(index, heading): (usize, &String)| {
        let lines =
            heading.split(|c: char| c.is_control() || c == '\u{FEFF}').map(str::trim).filter(|line| !line.is_empty());
        let name = lines.collect::<Vec<_>>().join(" ");
        if name.is_empty() { format!("column_{}", index + 1) } else { cut(&name, LONGEST_NAME).to_owned() }
    };
    let mut names: Vec<_> = headings.iter().enumerate().map(tidy).collect();
    let mut taken: HashSet<_> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut uses = HashMap::<String, usize>::default();
    for name in &mut names {
        let number = uses.entry(name.to_lowercase()).and_modify(|number| *number += 1).or_insert(1);
        while *number > 1 {
            let numbered = format!("{}_{number}", cut(name, LONGEST_STEM));
            if taken.insert(numbered.to_lowercase()) {
                *name = numbered;
                break;
            }
            *number += 1;
        }
    }
    names
}

/// The file's stem, less the marks that would name a schema, a variable or a quoted part.
pub(super) fn table_name(file_name: &str) -> String {
    let (stem, _) = split_extensions(file_name);
    let name = stem.trim_matches(['<', '>', ' ']).replace(|c: char| !c.is_alphanumeric() && c != '-' && c != ' ', "_");
    if name.is_empty() { "data".into() } else { cut(&name, LONGEST_NAME).into() }
}

fn cut(name: &str, bytes: usize) -> &str {
    name[..name.floor_char_boundary(bytes)].trim_end()
}
