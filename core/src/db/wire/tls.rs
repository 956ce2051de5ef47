//! The TLS options of a URL, in libpq's spelling or MySQL's.

use std::net::IpAddr;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::db) enum TlsMode {
    Off,
    /// Encrypted if the server offers it.
    Preferred,
    Required,
}

#[derive(Debug, Default)]
pub(in crate::db) struct TlsOptions {
    mode: Option<TlsMode>,
    skips_verification: bool,
    /// A PEM file that is trusted instead of the system's authorities.
    pub authority: Option<PathBuf>,
    /// The client's certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl TlsOptions {
    /// Takes the TLS options out of a URL, and leaves the rest to the driver.
    pub fn extract(url: &str) -> Result<(Self, String)> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut options, mut certificate, mut key, mut others) = (Self::default(), None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = percent_decode_str(value).decode_utf8_lossy().into_owned();
            match plain(name).as_str() {
                "sslmode" => (options.mode, options.skips_verification) = parse_mode(&value)?,
                "sslrootcert" | "sslca" => options.authority = Some(value.into()),
                "sslcert" => certificate = Some(value.into()),
                "sslkey" => key = Some(value.into()),
                _ => others.push(pair),
            }
        }
        if certificate.is_some() != key.is_some() {
            return Err(Error::spec("the target needs both of sslcert and sslkey, or neither"));
        }
        options.identity = certificate.zip(key);
        if options.authority.is_some() || options.identity.is_some() {
            options.mode.get_or_insert(TlsMode::Required);
        }
        options.skips_verification &= options.authority.is_none();
        options.authority.take_if(|path| path.as_os_str() == "system");
        Ok((options, if others.is_empty() { base.to_owned() } else { format!("{base}?{}", others.join("&")) }))
    }

    /// Unstated, TLS is required of any server but one on this machine.
    pub fn mode(&self, is_local: bool) -> TlsMode {
        self.mode.unwrap_or(if is_local { TlsMode::Off } else { TlsMode::Required })
    }

    pub fn verifies(&self) -> bool {
        !self.skips_verification
    }
}

fn parse_mode(value: &str) -> Result<(Option<TlsMode>, bool)> {
    match plain(value).as_str() {
        "disable" | "disabled" => Ok((Some(TlsMode::Off), true)),
        "allow" | "prefer" | "preferred" => Ok((Some(TlsMode::Preferred), true)),
        "require" | "required" => Ok((Some(TlsMode::Required), true)),
        "verifyca" | "verifyfull" | "verifyidentity" => Ok((Some(TlsMode::Required), false)),
        _ => Err(Error::spec("the target's sslmode must be disable, prefer, require or verify-full")),
    }
}

fn plain(word: &str) -> String {
    word.to_ascii_lowercase().replace(['-', '_'], "")
}

pub(in crate::db) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// A failure to connect. No cell has been sent yet, so `cause` may be the server's own words.
pub(in crate::db) fn unreachable(server: &str, cause: &str) -> Error {
    let advice = if cause.contains("certificate") {
        "; name its authority with sslrootcert=FILE, or encrypt without verifying with sslmode=require"
    } else if cause.contains("not support TLS") || cause.contains("asked for SSL") {
        "; to go without encryption, add sslmode=disable"
    } else {
        ""
    };
    Error::target(format!("cannot connect to {server}: {cause}{advice}"))
}

#[cfg(test)]
mod tests {
    use super::TlsMode::{Off, Preferred, Required};
    use super::*;

    #[test]
    fn only_a_stated_mode_weakens_a_remote_connection() {
        for (host, query, mode, verifies) in [
            ("db.example", "", Required, true),
            ("localhost.example", "", Required, true),
            ("10.0.0.1", "", Required, true),
            ("127.0.0.1", "", Off, true),
            ("[::1]", "", Off, true),
            ("localhost", "sslrootcert=ca.pem", Required, true),
            ("db.example", "sslmode=disable", Off, false),
            ("db.example", "ssl-mode=PREFERRED", Preferred, false),
            ("db.example", "sslmode=require", Required, false),
            ("db.example", "sslmode=require&sslrootcert=system", Required, true),
            ("db.example", "ssl_mode=VERIFY_IDENTITY", Required, true),
        ] {
            let (options, rest) = TlsOptions::extract(&format!("x://{host}/d?a=1&{query}")).unwrap();
            assert_eq!((options.mode(is_loopback(host)), options.verifies()), (mode, verifies), "{host} {query}");
            assert_eq!(rest, format!("x://{host}/d?a=1"));
        }
    }
}
