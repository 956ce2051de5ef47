//! From a URL to a session.

use std::error::Error as _;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, crypto::CryptoProvider};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::SERVER;
use crate::db::Address;
use crate::db::net::{CONNECT_TIMEOUT, Runtime};
use crate::db::wire::tls::{TlsMode, TlsOptions, is_loopback, unreachable};
use crate::tls::{Trust, tls_config};
use crate::{Error, Result};

pub(super) fn connect(address: &Address, runtime: &Runtime) -> Result<Client> {
    let (tls, url) = TlsOptions::extract(address.expose())?;
    let mut config = parse(&url)?;
    let mode = tls.mode(is_local(&config));
    config.ssl_mode(match mode {
        TlsMode::Off => SslMode::Disable,
        TlsMode::Preferred => SslMode::Prefer,
        TlsMode::Required => SslMode::Require,
    });
    let connector = MakeRustlsConnect::new(client_config(&tls, mode)?);
    let patience = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
    runtime.wait(async {
        let connected = tokio::time::timeout(patience, config.connect(connector)).await;
        let connected = connected.map_err(|_| unreachable(SERVER, "it did not answer in time"))?;
        let (client, connection) = connected.map_err(|error| unreachable(SERVER, &cause(&error)))?;
        tokio::spawn(connection);
        Ok(client)
    })?
}

/// The driver's own text is only a heading.
pub(super) fn cause(error: &tokio_postgres::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"))
}

fn parse(url: &str) -> Result<Config> {
    let (_, rest) = url.split_once("://").unwrap_or_default();
    let mut config: Config = format!("postgres://{rest}").parse().map_err(|_| {
        Error::spec(
            "the target must be postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded; \
             its options include sslmode, sslrootcert, sslcert, sslkey, host, options and connect_timeout",
        )
    })?;
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        config.host("localhost");
    }
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("fastload");
    }
    Ok(config)
}

fn is_local(config: &Config) -> bool {
    config.get_hostaddrs().iter().all(|address| address.is_loopback())
        && config.get_hosts().iter().all(|host| !matches!(host, Host::Tcp(name) if !is_loopback(name)))
}

fn client_config(tls: &TlsOptions, mode: TlsMode) -> Result<ClientConfig> {
    let mut config = tls_config(match &tls.authority {
        _ if mode == TlsMode::Off || !tls.verifies() => Trust::Anyone,
        Some(path) => Trust::File(path),
        None => Trust::System,
    })?;
    if let Some((certificate, key)) = &tls.identity {
        let identity = read_identity(certificate, key, config.crypto_provider())
            .map_err(|error| Error::target(format!("cannot use sslcert and sslkey: {error}")))?;
        config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    }
    Ok(config)
}

fn read_identity(
    certificate: &Path,
    key: &Path,
    provider: &CryptoProvider,
) -> Result<CertifiedKey, Box<dyn std::error::Error>> {
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    Ok(CertifiedKey::from_der(chain, PrivateKeyDer::from_pem_file(key)?, provider)?)
}
