//! Keeping passwords out of tables that others can read.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Error, Result, Spec};

const IN_LOGIN: &str = r"://[^/:\s]*:(\S*)@";
const IN_SETTING: &str = r"(?i)\b[\w-]*(?:password|pwd|secret|token|signature|\bsig|account ?key|api[_-]?key|connection_string)\s*=\s*([^;&\s]*)";

static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(IN_LOGIN).expect("a valid regex"));
static SETTING: LazyLock<Regex> = LazyLock::new(|| Regex::new(IN_SETTING).expect("a valid regex"));
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^["'{]?\$\{[^}]*\}["'}]*$"#).expect("a valid regex"));

/// Refuses a spec that spells out a password, in a setting or in a comment.
pub(super) fn refuse_literal(spec: &Spec) -> Result<()> {
    let settings =
        [("target", &spec.target), ("path", &spec.path), ("archive_dir", &spec.archive_dir), ("notify", &spec.notify)];
    let in_setting = settings.iter().find(|(_, text)| text.as_deref().is_some_and(holds_literal)).map(|(key, _)| *key);
    let mut comments = spec.text().unwrap_or_default().lines().filter_map(|line| line.split_once('#'));
    match in_setting.or_else(|| comments.any(|(_, comment)| holds_literal(comment)).then_some("a comment")) {
        None => Ok(()),
        Some(place) => Err(Error::spec(format!(
            "{place} holds a literal password or token, so the spec is not stored; \
             write ${{name}} in its place, and set FASTLOAD_VAR_name where loads run"
        ))),
    }
}

/// Whether a URL or a connection string has a secret that is not a `${variable}`.
pub(super) fn holds_literal(text: &str) -> bool {
    let mut secrets = LOGIN.captures_iter(text).chain(SETTING.captures_iter(text));
    secrets.any(|found| !found[1].is_empty() && !VARIABLE.is_match(&found[1]))
}

#[cfg(test)]
mod tests {
    use super::holds_literal;

    #[test]
    fn only_spelled_out_secrets_count() {
        for text in [
            "postgres://ann:pw@db/x",
            "postgres://ann:a/b@c@db/x",
            "postgres://ann:pw${rest}@db/x",
            "postgres://ann:it's@db/x",
            "mysql://db/x?password=pw",
            "Server=db;PWD = {a;b}",
            "mssql://db/x?access_token=t",
            "https://host/a.csv?X-Amz-Signature=s",
            "https://host/a.csv?sv=1&sig=s",
        ] {
            assert!(holds_literal(text), "{text}");
        }
        for text in [
            "postgres://ann:${pw}@db:5432/x",
            "sftp://ann@host:22/in/*.csv?key=/k",
            "Server=db;Password=${pw};Database=x",
            "Server=db;Password='${pw}'",
            "in/passwords/*.csv",
        ] {
            assert!(!holds_literal(text), "{text}");
        }
    }
}
