//! What the network drivers share: a runtime to block on, and TLS settings.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::{Control, Error, Result};

/// How long a server has to accept a connection and its login.
pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// How long a statement waits for a lock that another session holds. Drivers set it on each connection.
pub(super) const STATEMENT_LOCK_TIMEOUT: Duration = Duration::from_secs(600);

const CANCEL_POLL: Duration = Duration::from_millis(100);

/// The async runtime of one connection. A shared one would not survive `fork`.
///
/// It has one thread of its own, so spawned tasks keep the socket busy while the caller waits for rows.
pub(super) struct Runtime {
    tokio: tokio::runtime::Runtime,
    control: Control,
}

impl Runtime {
    pub fn new(control: &Control) -> Result<Self> {
        let tokio = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let tokio = tokio.map_err(|error| Error::target(format!("cannot start a network thread: {error}")))?;
        Ok(Self { tokio, control: control.clone() })
    }

    /// Waits for `work`, or gives it up when the call is cancelled.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.tokio.block_on(async {
            tokio::select! {
                biased;
                error = self.cancelled() => Err(error),
                value = work => Ok(value),
            }
        })
    }

    /// Waits for work that must not be given up halfway, such as a commit.
    pub fn finish<T>(&self, work: impl Future<Output = T>) -> T {
        self.tokio.block_on(work)
    }

    async fn cancelled(&self) -> Error {
        loop {
            if let Err(error) = self.control.proceed() {
                return error;
            }
            tokio::time::sleep(CANCEL_POLL).await;
        }
    }
}

/// Which server certificates are accepted.
#[derive(Clone, Copy)]
pub(super) enum Trust<'a> {
    /// Those that the system's authorities signed for the host.
    System,
    /// Those that an authority in this PEM file signed for the host.
    File(&'a Path),
    /// All: the user asked for encryption without verification.
    Anyone,
}

pub(super) fn tls_config(trust: Trust<'_>) -> Result<ClientConfig> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("the provider supports the default versions");
    let authorities = match trust {
        Trust::System => rustls_native_certs::load_native_certs().certs,
        Trust::File(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| Error::target(format!("cannot read the certificates in {}: {error}", path.display())))?,
        Trust::Anyone => {
            let verifier = Arc::new(AnyCertificate(algorithms));
            return Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth());
        }
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities);
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
