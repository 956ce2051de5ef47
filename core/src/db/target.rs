//! Where a load goes, and how to show that without its secrets.

use std::fmt;
use std::path::PathBuf;

use super::unquote::split_ado_value;
use crate::spec::TargetFile;
use crate::{Error, Result};

const VARIABLE: &str = "FASTLOAD_TARGET";
const EMBEDDED: &str = "./fastload.db";

/// A database or a file. `Display` never shows a password or a token.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Target {
    Sqlite(PathBuf),
    Postgres(Address),
    MySql(Address),
    SqlServer(Address),
    Parquet(PathBuf),
    Arrow(PathBuf),
}

impl Target {
    /// The target that the call or the spec states, else the environment's.
    pub fn named(stated: Option<&str>) -> Result<Option<Self>> {
        let from_environment = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty());
        stated.or(from_environment.as_deref()).map(Self::parse).transpose()
    }

    /// The named target, else the embedded one. Unattended work must name it, so that a lost variable cannot divert it.
    pub fn choose(stated: Option<&str>, unattended: bool) -> Result<Self> {
        match Self::named(stated)? {
            Some(target) => Ok(target),
            None if unattended => Err(Error::spec(format!(
                "unattended work (archive_dir, watch, queue work) must name its target; give --to, `target` or {VARIABLE}"
            ))),
            None => Ok(Self::Sqlite(EMBEDDED.into())),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let address = || Address(text.to_owned());
        let target = match split_scheme(text) {
            Some((scheme, rest)) => match scheme.to_ascii_lowercase().as_str() {
                "postgres" | "postgresql" => Some(Self::Postgres(address())),
                "mysql" | "mariadb" => Some(Self::MySql(address())),
                "mssql" | "sqlserver" => Some(Self::SqlServer(address())),
                "sqlite" => rest.strip_prefix('/').and_then(Self::sqlite),
                _ => None,
            },
            None if ado_value(text, SERVER_KEYS).is_some() => Some(Self::SqlServer(address())),
            None => Self::file(text),
        };
        // The text is left out: what does not parse may have its password anywhere.
        target.ok_or_else(|| {
            Error::spec(
                "the target is not understood; give mssql://, postgres://, mysql://, sqlite:///PATH, an ADO.NET string \
                 with Server=, or a path ending .db, .sqlite, .parquet or .arrow",
            )
        })
    }

    pub fn is_database(&self) -> bool {
        !matches!(self, Self::Parquet(_) | Self::Arrow(_))
    }

    /// A database in memory would report rows as loaded and then lose them.
    fn sqlite(path: &str) -> Option<Self> {
        (!path.is_empty() && path != ":memory:" && !path.contains('?')).then(|| Self::Sqlite(path.into()))
    }

    fn file(path: &str) -> Option<Self> {
        if path.contains("://") || ado_value(path, &["password", "pwd"]).is_some() {
            return None;
        }
        Some(match TargetFile::of(path)? {
            TargetFile::Sqlite => Self::Sqlite(path.into()),
            TargetFile::Parquet => Self::Parquet(path.into()),
            TargetFile::Arrow => Self::Arrow(path.into()),
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => write!(f, "sqlite:///{}", path.display()),
            Self::Parquet(path) | Self::Arrow(path) => path.display().fmt(f),
            Self::Postgres(address) | Self::MySql(address) | Self::SqlServer(address) => address.fmt(f),
        }
    }
}

/// A server's URL or ADO.NET string. `Display` shows only the parts known to be harmless.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Address(String);

impl Address {
    /// The text as given, secrets and all. A parser's error may quote it, so that must not be passed on.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((scheme, rest)) = split_scheme(&self.0) {
            return write!(f, "{scheme}://{}", harmless_url(rest).as_deref().unwrap_or("…"));
        }
        write!(f, "Server={}", plain_start(&ado_value(&self.0, SERVER_KEYS).unwrap_or_default(), ":,\\()"))?;
        match ado_value(&self.0, &["database", "initial catalog"]) {
            Some(database) => write!(f, ";Database={}", plain_start(&database, "")),
            None => Ok(()),
        }
    }
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    text.split_once("://").filter(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// `user@host:port/database`, or `None` where an unescaped password might be taken for one of these.
fn harmless_url(rest: &str) -> Option<String> {
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#', ';', '&', ' ']).unwrap_or(rest.len()));
    let (login, place) = authority.rsplit_once('@').unwrap_or(("", authority));
    let port = place.rsplit_once(':').map_or("", |(_, port)| port);
    if tail.contains('@') || !(port.ends_with(']') || port.bytes().all(|byte| byte.is_ascii_digit())) {
        return None;
    }
    let user = plain_start(login, "");
    let at = if user.is_empty() { "" } else { "@" };
    Some(format!("{user}{at}{}{}", plain_start(place, ":[]\\"), plain_start(tail, "/")))
}

/// The start of `text` that looks like a name.
fn plain_start<'a>(text: &'a str, also: &str) -> &'a str {
    let is_plain = |c: char| c.is_alphanumeric() || "._-$".contains(c) || also.contains(c);
    &text[..text.find(|c| !is_plain(c)).unwrap_or(text.len())]
}

const SERVER_KEYS: &[&str] = &["server", "data source", "address", "addr", "network address"];

/// The value of one of `keys` in an ADO.NET string. What stands in another value's quotes is not a key.
fn ado_value(mut text: &str, keys: &[&str]) -> Option<String> {
    loop {
        let (key, rest) = text.split_once('=')?;
        let (value, after) = split_ado_value(rest)?;
        let key = key.rsplit(';').next()?.trim();
        if keys.iter().any(|known| known.eq_ignore_ascii_case(key)) {
            return Some(value);
        }
        text = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_show_where_they_lead() {
        for (text, shown) in [
            ("postgres://ann:pw@db.example:5432/sales?sslmode=require", "postgres://ann@db.example:5432/sales"),
            ("mysql://[::1]/sales", "mysql://[::1]/sales"),
            ("Data Source=tcp:db,1433; Pwd='a;b'; Initial Catalog=sales", "Server=tcp:db,1433;Database=sales"),
            ("sqlite:////var/x", "sqlite:////var/x"),
            ("out/X.DB", "sqlite:///out/X.DB"),
            ("day=1/x.parquet", "day=1/x.parquet"),
        ] {
            assert_eq!(Target::parse(text).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn no_secret_shows_wherever_it_stands() {
        for text in [
            "postgres://u:SECRET@h/d",
            "postgres://u:a@SECRET@h/d",
            "postgres://u:1/SECRET@h/d",
            "postgres://u:a@SECRET#x@h/d",
            "postgres://u:SECRET",
            "postgres://u%3ASECRET@h",
            "postgres://h/d?password=a@SECRET",
            "mysql://h/d&password=SECRET",
            "sqlserver://h;password=SECRET",
            "mssql://h/d?access_token=SECRET",
            "Server=h;Password=SECRET",
            "Server=h Password=SECRET",
            "Password=\"a\"\";Server=SECRET\";Server=h",
            "Password={;Database=SECRET};Server=h",
            "Sever=h;Password=SECRET.db",
            "oracle://u:SECRET@h/x.db",
            "jdbc:postgresql://u:SECRET@h/x.db",
            "host=h password=SECRET",
        ] {
            let shown = Target::parse(text).map_or_else(|error| error.to_string(), |target| target.to_string());
            assert!(!shown.contains("SECRET"), "{text} shows as {shown}");
        }
    }
}
