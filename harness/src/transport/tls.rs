//! TLS client settings. The provider is always passed, never installed for the whole process.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme, SupportedProtocolVersion};
use rustls_platform_verifier::Verifier;

use crate::{Error, user_files};

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but keeps a user's test build light"
)]
pub(crate) fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub(crate) fn is_pem_text(ca: &Path) -> bool {
    ca.to_string_lossy().contains("-----BEGIN")
}

/// Trusts the system's roots and the certificates in `ca`, which is a PEM file or PEM text.
pub(crate) fn client_config(
    ca: Option<&Path>,
    versions: &[&'static SupportedProtocolVersion],
) -> Result<ClientConfig, Error> {
    let provider = provider();
    let given = ca.map(certificates).transpose()?.unwrap_or_default();
    let unusable = |error: rustls::Error| Error::new(format!("cannot set up TLS: {error}"));
    let by_chain =
        Verifier::new_with_extra_roots(given.clone(), Arc::clone(&provider)).map_err(unusable)?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(versions)
        .map_err(unusable)?;
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(GivenOrChained { given, by_chain }))
        .with_no_client_auth())
}

fn certificates(ca: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let (pem, source) = match is_pem_text(ca) {
        true => (ca.to_string_lossy().into_owned(), Path::new("ca")),
        false => (user_files::read_text(ca)?, ca),
    };
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    found
        .ok()
        .filter(|found| !found.is_empty())
        .ok_or_else(|| Error::in_file(source, "holds no PEM certificate").about(ca))
}

/// Accepts the very certificate that the user gave. `openssl req -x509` marks a self-signed
/// certificate as a CA, and chain building refuses a CA as the server's own certificate.
#[derive(Debug)]
struct GivenOrChained {
    given: Vec<CertificateDer<'static>>,
    by_chain: Verifier,
}

impl ServerCertVerifier for GivenOrChained {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.given.iter().any(|given| given == own) {
            return Ok(ServerCertVerified::assertion());
        }
        self.by_chain.verify_server_cert(own, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_chain.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_chain.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_chain.supported_verify_schemes()
    }
}
