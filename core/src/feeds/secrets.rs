//! Keeping passwords out of tables that others can read.

use std::sync::LazyLock;

use regex::Regex;

use crate::{Error, Result, Spec};

const IN_LOGIN: &str = r"://[^/:\s]*:(\S*)@";
/// Over HTTP, a user with no password is a token.
const AS_USER: &str = r"(?i)https?://([^/:?#@\s]*):?@";
const IN_SETTING: &str = r"(?i)\b[\w-]*(?:password|pwd|secret|token|signature|\bsig|account ?key|api[_-]?key|connection_string)\s*=\s*([^;&\s]*)";
/// A comment, or a string and any words that make a secret of it.
const IN_SQL: &str = r"(?isx) (?<comment> --[^\n]* | /\*.*?\*/ )
    | (?<sign> (?: password | secret | identified \s+ (?:with \s+ \S+ \s+)? by ) [\s=(]* [en]? )?
      '(?<string> (?:[^']|'')* )'";

static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(IN_LOGIN).expect("a valid regex"));
static USER: LazyLock<Regex> = LazyLock::new(|| Regex::new(AS_USER).expect("a valid regex"));
static SQL: LazyLock<Regex> = LazyLock::new(|| Regex::new(IN_SQL).expect("a valid regex"));
static SETTING: LazyLock<Regex> = LazyLock::new(|| Regex::new(IN_SETTING).expect("a valid regex"));
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^["'{]?\$\{[^}]*\}["'}]*$"#).expect("a valid regex"));

/// Refuses a spec that spells out a password, in a setting, a hook or a comment.
pub(super) fn refuse_literal(spec: &Spec) -> Result<()> {
    for (key, statements) in [("pre_sql", &spec.pre_sql), ("post_sql", &spec.post_sql)] {
        if statements.iter().any(|sql| sql_holds_literal(sql)) {
            return Err(Error::spec(format!(
                "{key} holds a literal password or token, so the spec is not stored; \
                 keep it in the database, as in a procedure that the hook calls"
            )));
        }
    }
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
    let mut secrets = [&LOGIN, &USER, &SETTING].into_iter().flat_map(|form| form.captures_iter(text));
    secrets.any(|found| !found[1].is_empty() && !VARIABLE.is_match(&found[1]))
}

/// A column may be called `password`, so only strings and comments count. A string may itself be SQL.
fn sql_holds_literal(sql: &str) -> bool {
    SQL.captures_iter(sql).any(|found| match found.name("string").map(|string| string.as_str()) {
        Some("") => false,
        Some(string) => {
            found.name("sign").is_some() || holds_literal(string) || sql_holds_literal(&string.replace("''", "'"))
        }
        None => holds_literal(&found["comment"]),
    })
}

#[cfg(test)]
mod tests {
    use super::{holds_literal, sql_holds_literal};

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
            "https://t0ken@host/a.csv",
            "HTTP://t0ken:@host",
            "https://host/a.csv?sv=1&sig=s",
        ] {
            assert!(holds_literal(text), "{text}");
        }
        for text in [
            "postgres://ann:${pw}@db:5432/x",
            "sftp://ann@host:22/in/*.csv?key=/k",
            "Server=db;Password=${pw};Database=x",
            "Server=db;Password='${pw}'",
            "https://${token}@host/a.csv",
            "https://ann:${pw}@host/a.csv",
            "https://host/ann@example.com",
            "in/passwords/*.csv",
        ] {
            assert!(!holds_literal(text), "{text}");
        }
    }

    #[test]
    fn in_sql_only_strings_and_comments_count() {
        for sql in [
            "ALTER ROLE ann PASSWORD 'pw'",
            "OPEN MASTER KEY DECRYPTION BY PASSWORD = N'pw'",
            "CREATE CREDENTIAL c WITH IDENTITY = 'ann', SECRET = 'pw'",
            "SELECT dblink_connect('host=db password=pw')",
            "SELECT dblink_connect('postgres://ann:pw@db/x')",
            "EXECUTE IMMEDIATE 'CREATE USER ann IDENTIFIED BY ''pw'''",
            "-- it's new\nCREATE USER ann IDENTIFIED WITH sha256_password BY 'pw'",
            "SELECT 1 /* was password=pw */",
        ] {
            assert!(sql_holds_literal(sql), "{sql}");
        }
        for sql in [
            "UPDATE users SET password = NULL, token = s.token",
            "DELETE FROM users WHERE password = ''",
            "DELETE FROM resets WHERE kind = 'password' AND state = 'used'",
        ] {
            assert!(!sql_holds_literal(sql), "{sql}");
        }
    }
}
