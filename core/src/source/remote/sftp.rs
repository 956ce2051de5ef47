//! SFTP, with the host's key checked before any login.

use std::path::PathBuf;
use std::sync::Arc;
use std::{env, io};

use bytes::BytesMut;
use jiff::Timestamp;
use russh::client::{self, Handle};
use russh::keys::known_hosts::known_host_keys_path;
use russh::keys::{self, HashAlg, PrivateKeyWithHashAlg, PublicKey, PublicKeyOrCertificate};
use russh_sftp::client::error::Error as SftpError;
use russh_sftp::client::{Config, SftpSession};
use russh_sftp::protocol::{FileAttributes, StatusCode};
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::runtime::Runtime;

use super::address::Address;
use super::{Consumer, Entry, Fault, Place, folders_above, runtime};
use crate::source::Stamp;

const PIECE_BYTES: usize = 256 << 10;
const USUAL_KEYS: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];

pub(super) struct Sftp {
    session: SftpSession,
    _connection: Handle<HostCheck>,
    runtime: Runtime,
}

pub(super) fn connect(address: &Address) -> Result<Sftp, Fault> {
    let check = HostCheck::new(address)?;
    let mut config = client::Config::default();
    config.nodelay = true;
    // A host has several keys: ask for a kind that is on record.
    config.preferred.key.to_mut().sort_by_key(|kind| !check.known.iter().any(|key| same_kind(&key.algorithm(), kind)));

    let open = async {
        let mut connection = client::connect(Arc::new(config), (address.host(), port(address)), check).await?;
        log_in(&mut connection, address).await?;
        let channel = connection.channel_open_session().await?;
        channel.request_subsystem(true, "sftp").await?;
        let config = Config { request_timeout_secs: address.timeout.as_secs().max(1), ..Config::default() };
        Ok::<_, Fault>((SftpSession::new_with_config(channel.into_stream(), config).await?, connection))
    };
    let runtime = runtime()?;
    let opened = runtime.block_on(async { tokio::time::timeout(address.timeout, open).await });
    let (session, _connection) = opened.map_err(|_| Fault::stalled())??;
    Ok(Sftp { session, _connection, runtime })
}

fn port(address: &Address) -> u16 {
    address.url.port().unwrap_or(22)
}

fn same_kind(a: &keys::Algorithm, b: &keys::Algorithm) -> bool {
    a == b || a.clone().is_rsa() && b.clone().is_rsa()
}

fn in_ssh_folder(name: &str) -> PathBuf {
    env::home_dir().unwrap_or_default().join(".ssh").join(name)
}

async fn log_in(connection: &mut Handle<HostCheck>, address: &Address) -> Result<(), Fault> {
    let user = address.user().ok_or_else(|| Fault::lasting("the URL names no user; write sftp://user@host/path"))?;
    let password = address.password();
    let keys = match address.setting_or("key", "FASTLOAD_SSH_KEY") {
        Some(path) => vec![
            keys::load_secret_key(&path, password.as_deref())
                .map_err(|error| Fault::Lasting(format!("cannot use the key {path}: {error}")))?,
        ],
        None if password.is_some() => Vec::new(),
        None => USUAL_KEYS.iter().filter_map(|name| keys::load_secret_key(in_ssh_folder(name), None).ok()).collect(),
    };
    let mut is_passphrase = false;
    for key in keys {
        let hash = connection.best_supported_rsa_hash().await?.flatten();
        if connection.authenticate_publickey(&user, PrivateKeyWithHashAlg::new(Arc::new(key), hash)).await?.success() {
            return Ok(());
        }
        is_passphrase = true;
    }
    if let Some(password) = password.filter(|_| !is_passphrase)
        && connection.authenticate_password(&user, password).await?.success()
    {
        return Ok(());
    }
    Err(Fault::Lasting(format!("the server refused the login of {user}; check the password or the key")))
}

struct HostCheck {
    known_hosts: PathBuf,
    known: Vec<PublicKey>,
    /// Stands in for the file.
    fingerprint: Option<String>,
}

impl HostCheck {
    fn new(address: &Address) -> Result<Self, Fault> {
        let known_hosts = address.setting_or("known_hosts", "FASTLOAD_SSH_KNOWN_HOSTS");
        let known_hosts = known_hosts.map_or_else(|| in_ssh_folder("known_hosts"), PathBuf::from);
        let known = known_host_keys_path(address.host(), port(address), &known_hosts)
            .map_err(|error| Fault::Lasting(format!("cannot read {}: {error}", known_hosts.display())))?;
        let known = known.into_iter().map(|(_line, key)| key).collect();
        Ok(Self { known_hosts, known, fingerprint: address.setting("fingerprint") })
    }
}

impl client::Handler for HostCheck {
    type Error = Fault;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Fault> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = shown else { return Ok(false) };
        let (actual, file) = (key.fingerprint(HashAlg::Sha256).to_string(), self.known_hosts.display());
        let refusal = match &self.fingerprint {
            Some(expected) if *expected == actual => return Ok(true),
            Some(_) => "is not the URL's fingerprint".to_owned(),
            None if self.known.iter().any(|known| known.key_data() == key.key_data()) => return Ok(true),
            None if self.known.is_empty() => {
                format!("is not in {file}; verify it, then add it there or as ?fingerprint=")
            }
            None => format!("differs from the one in {file}; the server has changed, or is an impostor"),
        };
        Err(Fault::Lasting(format!("the host key {actual} {refusal}")))
    }
}

impl Place for Sftp {
    fn stat(&mut self, path: &str) -> Result<Option<Stamp>, Fault> {
        match self.runtime.block_on(self.session.metadata(on_server(path))) {
            Err(SftpError::Status(status)) if status.status_code == StatusCode::NoSuchFile => Ok(None),
            attributes => Ok(stamp(&attributes?)),
        }
    }

    fn list(&mut self, folder: &str) -> Result<Vec<Entry>, Fault> {
        let entries = self.runtime.block_on(self.session.read_dir(on_server(folder)))?;
        Ok(entries.map(|entry| Entry { name: entry.file_name(), stamp: stamp(&entry.metadata()) }).collect())
    }

    fn fetch(&mut self, path: &str, offset: u64, consume: Consumer) -> Result<(), Fault> {
        self.runtime.block_on(async {
            let mut file = self.session.open(on_server(path)).await?;
            file.seek(io::SeekFrom::Start(offset)).await?;
            loop {
                let mut piece = BytesMut::with_capacity(PIECE_BYTES);
                if file.read_buf(&mut piece).await? == 0 {
                    return Ok(file.close().await?);
                }
                consume(piece.freeze())?;
            }
        })
    }

    fn rename(&mut self, from: &str, _: &Stamp, to: &str) -> Result<(), Fault> {
        self.runtime.block_on(async {
            for folder in folders_above(to) {
                // Most exist already. One that cannot be made fails the rename.
                self.session.create_dir(on_server(folder)).await.ok();
            }
            Ok(self.session.rename(on_server(from), on_server(to)).await?)
        })
    }
}

/// Paths start at the root, or after `/~` at the user's home.
fn on_server(path: &str) -> String {
    match path.strip_prefix("/~") {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
        _ if path.is_empty() => "/".to_owned(),
        _ => path.to_owned(),
    }
}

fn stamp(attributes: &FileAttributes) -> Option<Stamp> {
    let modified = attributes.mtime.and_then(|seconds| Timestamp::from_second(seconds.into()).ok());
    attributes.file_type().is_file().then_some(Stamp { size: attributes.size, modified, tag: None })
}

impl From<russh::Error> for Fault {
    fn from(error: russh::Error) -> Self {
        Self::network(&error)
    }
}

impl From<SftpError> for Fault {
    fn from(error: SftpError) -> Self {
        match error {
            SftpError::Status(status) => Self::lasting(status.status_code),
            SftpError::Timeout => Self::stalled(),
            _ => Self::network(&error),
        }
    }
}
