//! What a file's name says about it, here or on a server.

use std::path::{Path, PathBuf};

use glob::MatchOptions;
use jiff::Timestamp;

pub(super) const COMPANION_SUFFIX: &str = ".errors.jsonl";
const TEMPORARY_SUFFIXES: [&str; 9] =
    [".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".swp", "~"];
const COMPRESSED_SUFFIXES: [&str; 3] = [".gz", ".zst", ".zip"];

/// The characters that make a path a glob.
pub(super) const WILDCARD_MARKS: [char; 3] = ['*', '?', '['];

/// As in a shell: `*` stays within a folder, and passes over hidden ones, such as a share's `.snapshot`.
pub(super) const WILDCARDS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// The file that lists the reasons for a rejects file's rows.
pub(crate) fn companion(rejects: &Path) -> PathBuf {
    let mut path = rejects.as_os_str().to_owned();
    path.push(COMPANION_SUFFIX);
    path.into()
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit(std::path::is_separator).next().unwrap_or(path)
}

/// Whether a name that is not there looks like one file's, rather than a folder's or a glob.
pub(super) fn is_plain_file(name: &str) -> bool {
    name.contains('.') && !name.contains(WILDCARD_MARKS)
}

pub(super) fn is_companion(name: &str) -> bool {
    name.ends_with(COMPANION_SUFFIX)
}

/// Whether the name is hidden, or of the kind that uploads and editors use until a file is whole.
pub(super) fn is_temporary(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.starts_with(['.', '~']) || TEMPORARY_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// `rows.csv.gz` is `rows` and `.csv.gz`.
pub(crate) fn split_extensions(name: &str) -> (&str, &str) {
    let lowercase = name.to_ascii_lowercase();
    let plain = COMPRESSED_SUFFIXES.iter().find_map(|suffix| lowercase.strip_suffix(suffix)).unwrap_or(&lowercase);
    name.split_at(plain.rfind('.').filter(|&dot| dot > 0).unwrap_or(plain.len()))
}

/// The names to try in an archive: `payments_2025-01-15T14-30-00.txt`, then the same with `_2`, `_3` and so on.
pub(crate) fn archived(name: &str, at: Timestamp) -> impl Iterator<Item = String> {
    let (stem, extension) = split_extensions(name);
    let time = at.strftime("%Y-%m-%dT%H-%M-%S").to_string();
    (1..=10_000).map(move |attempt| match attempt {
        1 => format!("{stem}_{time}{extension}"),
        _ => format!("{stem}_{time}_{attempt}{extension}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_goes_before_the_extensions() {
        let at = "2025-01-15T14:30:00Z".parse().unwrap();
        for (name, expected) in [
            ("payments.txt", "payments_2025-01-15T14-30-00.txt"),
            ("a.b.CSV.GZ", "a.b_2025-01-15T14-30-00.CSV.GZ"),
            ("rows.zip", "rows_2025-01-15T14-30-00.zip"),
            ("README", "README_2025-01-15T14-30-00"),
        ] {
            assert_eq!(archived(name, at).next().unwrap(), expected);
        }
        assert_eq!(archived("a.csv", at).nth(1).unwrap(), "a_2025-01-15T14-30-00_2.csv");
    }
}
