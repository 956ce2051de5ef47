//! Finding a server and logging in to it.

use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tiberius::error::Error as DriverError;
use tiberius::{AuthMethod, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use super::settings::{Key, Settings, malformed};
use crate::db::Address;
use crate::db::net::CONNECT_TIMEOUT;
use crate::{Error, Result};

pub(super) type Socket = Compat<TcpStream>;
pub(super) type Client = tiberius::Client<Socket>;

/// The largest packet that SQL Server takes on an encrypted connection.
const PACKET_SIZE: u16 = 16_383;
/// Probes keep a quiet connection open through gateways, and end a wait on a server that has gone.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new().with_time(Duration::from_secs(30));
/// An Azure gateway may send a client to another gateway, which sends it to the database.
const REDIRECTS: usize = 3;

pub(super) async fn connect(address: &Address) -> Result<Client> {
    let Login { config, server, timeout } = Login::parse(address.expose())?;
    let why = match tokio::time::timeout(timeout, server.follow_redirects(&config)).await {
        Ok(Ok(client)) => return Ok(client),
        Ok(Err(DriverError::Server(refusal))) => format!("{} (error {})", refusal.message(), refusal.code()),
        // The driver goes on to advise its own callers.
        Ok(Err(DriverError::Tls(message))) if message.contains("certificate") => format!(
            "{}; name its authority's certificate in TrustServerCertificateCA, \
             or skip the check with TrustServerCertificate=true",
            message.split(". To connect").next().unwrap_or_default()
        ),
        Ok(Err(DriverError::Io { message, .. })) => message,
        Ok(Err(other)) => other.to_string(),
        Err(_) => format!("no answer in {} seconds", timeout.as_secs()),
    };
    Err(Error::target(format!("cannot connect to {address}: {why}")))
}

struct Login {
    /// Everything but the server, which a redirect replaces.
    config: Config,
    server: Server,
    timeout: Duration,
}

impl Login {
    fn parse(text: &str) -> Result<Self> {
        let settings = Settings::parse(text)?;
        let mut server = Server::parse(settings.get(Key::Server).ok_or_else(|| malformed("it names no server"))?)?;
        server.instance = server.instance.or(settings.get(Key::Instance).map(String::from));
        server.port = server.port.or(settings.number(Key::Port)?);
        let timeout = match settings.number(Key::ConnectTimeout)? {
            None => CONNECT_TIMEOUT,
            Some(0) => Duration::MAX,
            Some(seconds) => Duration::from_secs(seconds.into()),
        };
        Ok(Self { config: config(&settings)?, server, timeout })
    }
}

struct Server {
    host: String,
    instance: Option<String>,
    port: Option<u16>,
}

impl Server {
    /// Reads `[tcp:]host[\instance][,port]`; the port may also follow a colon.
    fn parse(text: &str) -> Result<Self> {
        let text = text.get(..4).filter(|start| start.eq_ignore_ascii_case("tcp:")).map_or(text, |_| &text[4..]);
        let port_mark = if text.matches(':').count() == 1 { [',', ':'] } else { [','; 2] };
        let (name, port) = text.split_once(port_mark).map_or((text, None), |(name, port)| (name, Some(port.trim())));
        let (host, instance) = name.split_once('\\').map_or((name, None), |(host, instance)| (host, Some(instance)));
        let host = if matches!(host, "." | "(local)") { "localhost" } else { host.trim().trim_matches(['[', ']']) };
        let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "._-:$#".contains(c));
        match port.map(str::parse).transpose() {
            Ok(port) if is_name(host) && instance.is_none_or(is_name) => {
                Ok(Self { host: host.into(), instance: instance.map(String::from), port })
            }
            _ => Err(malformed(r"the server must be host, host,port or host\instance, reached over TCP")),
        }
    }

    async fn follow_redirects(&self, config: &Config) -> Result<Client, DriverError> {
        let mut outcome = self.log_in(config.clone()).await;
        for _ in 0..REDIRECTS {
            let Err(DriverError::Routing { host, port }) = outcome else { break };
            let host = host.split('\\').next().unwrap_or_default().into();
            outcome = Self { host, instance: None, port: Some(port) }.log_in(config.clone()).await;
        }
        outcome
    }

    async fn log_in(&self, mut config: Config) -> Result<Client, DriverError> {
        config.host(&self.host);
        // A port wins over an instance, as in Microsoft's clients; the driver would take it for SQL Browser's.
        match (self.port, &self.instance) {
            (Some(port), _) => config.port(port),
            (None, Some(instance)) => config.instance_name(instance),
            (None, None) => {}
        }
        let socket = TcpStream::connect_named(&config).await?;
        SockRef::from(&socket).set_tcp_keepalive(&KEEPALIVE)?;
        Client::connect(config, socket.compat_write()).await
    }
}

fn config(settings: &Settings) -> Result<Config> {
    let mut config = Config::new();
    config.authentication(authentication(settings)?);
    config.encryption(encryption(settings)?);
    config.application_name(settings.get(Key::ApplicationName).unwrap_or("fastload"));
    config.multi_subnet_failover(settings.flag(Key::MultiSubnetFailover)?);
    // `connect` bounds the whole login, and a commit or an index build may take hours.
    config.handshake_timeout(None);
    config.command_timeout(None);
    match settings.number(Key::PacketSize)?.unwrap_or(PACKET_SIZE) {
        size @ 512..=32_767 => config.packet_size(size.into()),
        _ => return Err(malformed("PacketSize must be from 512 to 32767")),
    }
    match (settings.flag(Key::TrustServerCertificate)?, settings.get(Key::TrustServerCertificateCa)) {
        (true, Some(_)) => return Err(malformed("give TrustServerCertificate or TrustServerCertificateCA, not both")),
        (true, None) => config.trust_cert(),
        (false, Some(path)) => config.trust_cert_ca(path),
        (false, None) => {}
    }
    settings.get(Key::Database).inspect(|name| config.database(name));
    settings.get(Key::HostNameInCertificate).inspect(|name| config.hostname_in_certificate(name));
    settings.get(Key::WorkstationId).inspect(|name| config.client_name(name));
    Ok(config)
}

fn encryption(settings: &Settings) -> Result<EncryptionLevel> {
    match settings.get(Key::Encrypt).map(str::to_ascii_lowercase).as_deref() {
        None | Some("true" | "yes" | "mandatory") => Ok(EncryptionLevel::Required),
        Some("strict") => Ok(EncryptionLevel::Strict),
        Some("false" | "no" | "optional") => Ok(EncryptionLevel::Off),
        Some("disable" | "danger_plaintext") => Ok(EncryptionLevel::NotSupported),
        Some(_) => Err(malformed("Encrypt must be true, strict, false (the login only) or disable")),
    }
}

fn authentication(settings: &Settings) -> Result<AuthMethod> {
    let (user, password) = (settings.get(Key::User), settings.get(Key::Password).unwrap_or(""));
    let method = settings.get(Key::Authentication).map(|name| name.to_ascii_lowercase().replace(' ', ""));
    if let Some(token) = settings.get(Key::AccessToken) {
        Ok(AuthMethod::aad_token(token))
    } else if method.is_some_and(|method| method != "sqlpassword") {
        Err(malformed("for Microsoft Entra ID, obtain a token and give it as AccessToken in place of Authentication"))
    } else if settings.flag(Key::IntegratedSecurity)? {
        windows_login(user, password)
    } else {
        let user = user.ok_or_else(|| malformed("it needs a user, an AccessToken or Integrated Security=true"))?;
        Ok(AuthMethod::sql_server(user, password))
    }
}

#[cfg(windows)]
fn windows_login(user: Option<&str>, password: &str) -> Result<AuthMethod> {
    Ok(user.map_or(AuthMethod::Integrated, |user| AuthMethod::windows(user, password)))
}

#[cfg(not(windows))]
fn windows_login(_user: Option<&str>, _password: &str) -> Result<AuthMethod> {
    Err(malformed("a Windows login works only on Windows; use a SQL login or an AccessToken"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_style_names_the_same_parts() {
        let cases = [
            ("mssql://sa:p@db:1500/sales?encrypt=strict", ("db", None, Some(1500), "sales")),
            (r"mssql://sa:p@db\express/sales", ("db", Some("express"), None, "sales")),
            ("mssql://sa:p@[::1]:1500/my%20sales", ("::1", None, Some(1500), "my sales")),
            ("sqlserver://sa:p@db/express?database=sales", ("db", Some("express"), None, "sales")),
            ("sqlserver://db:1500;databaseName=sales;user=me@db;password=p", ("db", None, Some(1500), "sales")),
            ("Server=tcp:db,1500;Initial Catalog=sales;User ID=sa;Pooling=no;", ("db", None, Some(1500), "sales")),
            (
                r"Data Source=.\express; Database = 'a;b' ;AccessToken=x://y",
                ("localhost", Some("express"), None, "a;b"),
            ),
        ];
        for (text, parts) in cases {
            let (settings, server) = (Settings::parse(text).unwrap(), Login::parse(text).unwrap().server);
            let database = settings.get(Key::Database).unwrap();
            assert_eq!((server.host.as_str(), server.instance.as_deref(), server.port, database), parts);
        }
    }

    #[test]
    fn passwords_keep_every_character() {
        let cases = [
            ("mssql://sa:a%2Fb%40é;+@db", "a/b@é;+"),
            ("mssql://db?user=sa&password=a+b%26", "a+b&"),
            (r#"Server=db;Password="a;""b";User=sa"#, r#"a;"b"#),
            ("Server=db;PWD={ a}};b };User=sa", " a};b "),
            ("Server=db;Password= a=b'c ", "a=b'c"),
        ];
        for (text, password) in cases {
            assert_eq!(Settings::parse(text).unwrap().get(Key::Password), Some(password));
        }
    }

    #[test]
    fn a_refusal_names_the_cause_and_no_part_of_the_password() {
        let cases = [
            ("Server=db;User=sa;Password=x;hunter2=y", "must be quoted"),
            ("Server=db;User=sa;Password='hunter2", "closing mark"),
            ("Server=db Password=hunter2;User=sa", "the server must be"),
            ("Server=db;Databse=sales;Password=hunter2", "did you mean `database`"),
            ("Server=db;User=sa;Authentication=Active Directory Password;Password=hunter2", "AccessToken"),
            ("Server=db;User=sa;TrustServerCertificate=true;TrustServerCertificateCA=ca.pem", "not both"),
            ("mssql://sa:12/hunter2@db/sales", "percent-encoded"),
            ("mssql://sa:12#hunter2@db/sales", "percent-encoded"),
            ("mssql://sa:12?hunter2@db/sales", "percent-encoded"),
            ("mssql://db/sales", "needs a user"),
        ];
        for (text, cause) in cases {
            let message = Login::parse(text).err().unwrap().to_string();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{text}: {message}");
        }
    }
}
