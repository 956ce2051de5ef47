//! The settings in a URL or an ADO.NET connection string.
//!
//! The driver's own parser passes over the keys that it does not know, so a misspelt `Database` would load into
//! `master`. No error here repeats any of the text: a stray `;` or `/` turns part of a password into a key or a host.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::db::unquote::split_ado_value;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Server,
    Port,
    Instance,
    Database,
    User,
    Password,
    AccessToken,
    Authentication,
    IntegratedSecurity,
    Encrypt,
    TrustServerCertificate,
    TrustServerCertificateCa,
    HostNameInCertificate,
    ConnectTimeout,
    PacketSize,
    ApplicationName,
    WorkstationId,
    MultiSubnetFailover,
    /// Tunes another client, and means nothing to a load.
    Ignored,
}

/// Every spelling of each key, in lower case and without spaces or underscores.
const SPELLINGS: &[(Key, &str)] = &[
    (Key::Server, "server datasource address addr networkaddress"),
    (Key::Port, "port"),
    (Key::Instance, "instance instancename"),
    (Key::Database, "database initialcatalog databasename"),
    (Key::User, "userid user uid username"),
    (Key::Password, "password pwd"),
    (Key::AccessToken, "accesstoken"),
    (Key::Authentication, "authentication"),
    (Key::IntegratedSecurity, "integratedsecurity trustedconnection"),
    (Key::Encrypt, "encrypt"),
    (Key::TrustServerCertificate, "trustservercertificate trustcert"),
    (Key::TrustServerCertificateCa, "trustservercertificateca"),
    (Key::HostNameInCertificate, "hostnameincertificate"),
    (Key::ConnectTimeout, "connecttimeout connectiontimeout timeout logintimeout"),
    (Key::PacketSize, "packetsize"),
    (Key::ApplicationName, "applicationname app"),
    (Key::WorkstationId, "workstationid wsid"),
    (Key::MultiSubnetFailover, "multisubnetfailover"),
    (Key::Ignored, "driver provider persistsecurityinfo multipleactiveresultsets marsconnection applicationintent"),
    (Key::Ignored, "pooling minpoolsize maxpoolsize connectionlifetime loadbalancetimeout enlist commandtimeout"),
    (Key::Ignored, "connectretrycount connectretryinterval"),
];

/// A connection's settings. It holds secrets, so it is not `Debug`.
#[derive(Default)]
pub(super) struct Settings(HashMap<Key, String>);

impl Settings {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut settings = Self::default();
        match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
            // JDBC and Prisma write `sqlserver://host:1433;database=sales`.
            Some((_, rest)) if is_server_then_pairs(rest) => settings.read_pairs(&format!("server={rest}"))?,
            Some(_) => settings.read_url(text)?,
            None => settings.read_pairs(text)?,
        }
        Ok(settings)
    }

    pub(super) fn get(&self, key: Key) -> Option<&str> {
        self.0.get(&key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn flag(&self, key: Key) -> Result<bool> {
        match self.get(key).map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "1" | "sspi") => Ok(true),
            Some("false" | "no" | "0") | None => Ok(false),
            Some(_) => Err(malformed(&format!("{key:?} must be true or false"))),
        }
    }

    pub(super) fn number(&self, key: Key) -> Result<Option<u16>> {
        let number = self.get(key).map(str::parse).transpose();
        number.map_err(|_| malformed(&format!("{key:?} must be a number from 0 to 65535")))
    }

    fn read_url(&mut self, text: &str) -> Result<()> {
        let url = Url::parse(&text.replace('\\', "%5C")).ok();
        let Some(url) = url.filter(|url| !url.path().contains('@') && url.fragment().is_none()) else {
            return Err(malformed("expected mssql://user:password@host:port/database, with / ? # percent-encoded"));
        };
        for (name, value) in url.query().unwrap_or("").split('&').filter(|pair| !pair.is_empty()).map(split_pair) {
            self.set(&decode(name)?, decode(value)?)?;
        }
        // go-mssqldb writes `sqlserver://host/instance?database=sales`.
        let path_key = if self.0.contains_key(&Key::Database) { Key::Instance } else { Key::Database };
        let port = url.port().map(|port| port.to_string());
        let parts = [
            (Key::Server, url.host_str()),
            (Key::Port, port.as_deref()),
            (Key::User, Some(url.username())),
            (Key::Password, url.password()),
            (path_key, url.path().strip_prefix('/')),
        ];
        for (key, part) in parts {
            self.0.entry(key).or_insert(decode(part.unwrap_or(""))?);
        }
        Ok(())
    }

    fn read_pairs(&mut self, mut text: &str) -> Result<()> {
        loop {
            text = text.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
            if text.is_empty() {
                return Ok(());
            }
            let (name, rest) = split_pair(text);
            let (value, rest) = split_value(rest)?;
            self.set(name, value)?;
            text = rest;
        }
    }

    fn set(&mut self, name: &str, value: String) -> Result<()> {
        let name = name.to_ascii_lowercase().replace([' ', '_', '-'], "");
        let known = || SPELLINGS.iter().flat_map(|&(key, names)| names.split(' ').map(move |name| (key, name)));
        let Some((key, _)) = known().find(|&(_, spelling)| spelling == name) else {
            return Err(malformed(&match known().find(|(_, spelling)| strsim::jaro(spelling, &name) > 0.85) {
                Some((_, near)) => format!("a setting is unknown; did you mean `{near}`?"),
                None => "a setting is unknown; a password with ; or & in it must be quoted or percent-encoded".into(),
            }));
        };
        self.0.insert(key, value);
        Ok(())
    }
}

pub(super) fn malformed(why: &str) -> Error {
    Error::spec(format!("the SQL Server target is not valid: {why}"))
}

fn is_server_then_pairs(text: &str) -> bool {
    // `user:pass;word@host` also has a `;`, but there an `@` comes before any `=`.
    text.split_once('=').is_some_and(|(start, _)| start.contains(';') && !start.contains(['@', '/']))
}

fn split_pair(text: &str) -> (&str, &str) {
    text.split_once('=').unwrap_or((text, ""))
}

fn decode(text: &str) -> Result<String> {
    Ok(percent_decode_str(text).decode_utf8().map_err(|_| malformed("a percent-encoded part is not UTF-8"))?.into())
}

fn split_value(text: &str) -> Result<(String, &str)> {
    split_ado_value(text)
        .filter(|(_, rest)| rest.trim_start().chars().next().is_none_or(|next| next == ';'))
        .ok_or_else(|| malformed("a quoted value must end at its closing mark; double that mark inside the value"))
}
