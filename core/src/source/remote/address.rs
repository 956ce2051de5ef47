//! A source's URL, taken apart.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::{Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    S3,
    Azure,
    Http,
    Sftp,
    Ftp,
}

impl Protocol {
    /// What a URL's query may set. An HTTP query is the server's business.
    fn settings(self) -> Option<&'static [&'static str]> {
        match self {
            Self::S3 => Some(&["region", "endpoint", "role_arn", "external_id", "credentials"]),
            Self::Azure => Some(&["connection_string", "credentials"]),
            Self::Sftp => Some(&["key", "known_hosts", "fingerprint"]),
            Self::Ftp => Some(&[]),
            Self::Http => None,
        }
    }
}

pub(super) struct Address {
    pub protocol: Protocol,
    /// With its secrets. Only HTTP keeps the path in here.
    pub url: Url,
    /// The file, folder or glob, with no `/` at its end.
    pub path: String,
    /// How long the server may stay silent.
    pub timeout: Duration,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let protocol = match scheme.to_ascii_lowercase().as_str() {
            "s3" => Protocol::S3,
            "az" => Protocol::Azure,
            "http" | "https" => Protocol::Http,
            "sftp" => Protocol::Sftp,
            "ftp" | "ftps" => Protocol::Ftp,
            _ => return Err(Error::spec(format!("cannot read {scheme}://; use s3, az, https, sftp, ftps or ftp"))),
        };
        let (place, query) = split_query(rest);
        let (authority, path) = place.split_at(place.find('/').unwrap_or(place.len()));
        let url = match protocol {
            Protocol::Http => Url::parse(text),
            _ => Url::parse(&format!("{scheme}://{authority}{query}")),
        };
        let url = url.and_then(|url| if url.has_host() { Ok(url) } else { Err(url::ParseError::EmptyHost) });
        let url = url.map_err(|error| {
            Error::spec(format!("the {scheme}:// URL is not valid: {error}; percent-encode / ? # in a password"))
        })?;
        if let Some(known) = protocol.settings()
            && url.query_pairs().any(|(name, _)| !known.contains(&&*name))
        {
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(Error::spec(format!("the {scheme}:// URL has an unknown setting; it takes {known}")));
        }
        let path = match protocol {
            Protocol::Http => decoded(url.path()),
            // As the clouds' own tools do, take an object's name literally.
            Protocol::S3 | Protocol::Azure => path.to_owned(),
            Protocol::Sftp | Protocol::Ftp => decoded(path),
        };
        Ok(Self { protocol, url, path: path.trim_end_matches('/').to_owned(), timeout: timeout()? })
    }

    /// The URL of a path on this server, without login or query.
    pub fn name(&self, path: &str) -> String {
        format!("{}://{}{path}", self.url.scheme(), &self.url[Position::BeforeHost..Position::AfterPort])
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub fn user(&self) -> Option<String> {
        Some(decoded(self.url.username())).filter(|user| !user.is_empty())
    }

    pub fn password(&self) -> Option<String> {
        self.url.password().map(decoded)
    }

    /// A value from the query. A `+` stays, since keys and fingerprints are in Base64.
    pub fn setting(&self, name: &str) -> Option<String> {
        self.url.query()?.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).map(decoded)
    }

    /// A value from the query, or else from the environment.
    pub fn setting_or(&self, name: &str, variable_name: &str) -> Option<String> {
        self.setting(name).or_else(|| variable(variable_name))
    }
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn timeout() -> Result<Duration> {
    variable("FASTLOAD_REMOTE_TIMEOUT").map_or(Ok(DEFAULT_TIMEOUT), |seconds| {
        let seconds = seconds.parse::<f64>().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
        seconds
            .map(Duration::from_secs_f64)
            .ok_or_else(|| Error::spec("FASTLOAD_REMOTE_TIMEOUT must be seconds above 0"))
    })
}

/// A `?` starts the query only before `name=`. Anywhere else it is a glob's wildcard.
fn split_query(text: &str) -> (&str, &str) {
    let starts_query = |&at: &usize| {
        let name = text[at + 1..].split_once('=').map_or("", |(name, _)| name);
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphabetic() || "_-".contains(letter))
    };
    text.split_at(text.match_indices('?').map(|(at, _)| at).find(starts_query).unwrap_or(text.len()))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_no_login_and_no_query() {
        for (url, name) in [
            ("s3://id:se%2Fcret@bucket/in/a%20b#1.csv?region=x", "s3://bucket/in/a%20b#1.csv"),
            ("sftp://me:secret@host:2222/in/day_??.csv?key=/k", "sftp://host:2222/in/day_??.csv"),
            ("ftp://host/in/a%20b/", "ftp://host/in/a b"),
            ("https://me:secret@host/a.csv?token#part", "https://host/a.csv"),
        ] {
            let address = Address::parse(url).unwrap();
            assert_eq!(address.name(&address.path), name);
        }
    }

    #[test]
    fn a_refused_url_is_not_quoted() {
        for url in ["ftp://me:sec/ret@host/a", "s3://bucket/a?secret=1", "gopher://me:secret@host/a", "s3:///a"] {
            assert!(!Address::parse(url).err().unwrap().message().contains("sec"), "{url}");
        }
    }
}
