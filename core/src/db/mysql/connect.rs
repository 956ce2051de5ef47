//! From a URL to a session.

use mysql_async::{ClientIdentity, Conn, DriverError, Opts, OptsBuilder, SslOpts};

use super::{SERVER, cause};
use crate::db::Address;
use crate::db::net::{CONNECT_TIMEOUT, Runtime};
use crate::db::wire::tls::{TlsMode, TlsOptions, is_loopback, unreachable};
use crate::{Error, Result};

pub(super) fn connect(address: &Address, runtime: &Runtime) -> Result<Conn> {
    let (tls, url) = TlsOptions::extract(address.expose())?;
    let stated = parse(&url)?;
    let mode = tls.mode(stated.socket().is_some() || is_loopback(stated.ip_or_hostname()));
    let encryption = stated.ssl_opts().cloned().or_else(|| (mode != TlsMode::Off).then(|| ssl_opts(&tls)));
    let password = stated.pass().map(str::to_owned).or_else(|| std::env::var("MYSQL_PWD").ok());
    // The driver would otherwise leave for whatever socket the server names, which may be another server's.
    let opts = OptsBuilder::from_opts(stated).pass(password).prefer_socket(false).client_found_rows(true);
    let login = async {
        match Conn::new(opts.clone().ssl_opts(encryption)).await {
            Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer)) if mode == TlsMode::Preferred => {
                Conn::new(opts).await
            }
            outcome => outcome,
        }
    };
    let connected = runtime.wait(async { tokio::time::timeout(CONNECT_TIMEOUT, login).await })?;
    let connected = connected.map_err(|_| unreachable(SERVER, "it did not answer in time"))?;
    connected.map_err(|error| unreachable(SERVER, &cause(&error)))
}

fn parse(url: &str) -> Result<Opts> {
    let (_, rest) = url.split_once("://").unwrap_or_default();
    // An `@` after the host means that an unescaped password has spilled into parts which errors quote.
    let has_spilled = rest.find(['/', '?', '#']).is_some_and(|host_end| rest[host_end..].contains('@'));
    Opts::from_url(&format!("mysql://{rest}")).ok().filter(|_| !has_spilled).ok_or_else(|| {
        Error::spec(
            "the target must be mysql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded; \
             its options include ssl-mode, ssl-ca, ssl-cert, ssl-key and socket",
        )
    })
}

fn ssl_opts(tls: &TlsOptions) -> SslOpts {
    let identity = tls.identity.clone().map(|(certificate, key)| ClientIdentity::new(certificate.into(), key.into()));
    let opts = SslOpts::default().with_client_identity(identity);
    let authorities = match &tls.authority {
        _ if !tls.verifies() => return opts.with_danger_accept_invalid_certs(true),
        Some(path) => vec![path.clone().into()],
        None => rustls_native_certs::load_native_certs().certs.iter().map(|der| der.to_vec().into()).collect(),
    };
    opts.with_root_certs(authorities).with_disable_built_in_roots(true)
}
