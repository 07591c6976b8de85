//! TLS client settings. The provider is always passed, never installed for the whole process.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme, SupportedProtocolVersion};
use rustls_platform_verifier::Verifier;
use wirefault_core::Error;
use wirefault_core::contract::{Pem, Tls};

const HOW_TO_TRUST: &str = "give the server's certificate, or its issuer's, with --ca";

/// The cryptography behind every connection.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but keeps a user's test build light"
)]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Trusts the system's roots and `ca`, and presents `cert` if there is one.
pub fn client_config(
    files: &Tls,
    versions: &[&'static SupportedProtocolVersion],
) -> Result<ClientConfig, Error> {
    let provider = provider();
    let trusted = files.ca.as_ref().map(|ca| read_pem(ca, "certificate"));
    let given = trusted.transpose()?.unwrap_or_default();
    let unusable = |error: rustls::Error| Error::new(format!("cannot set up TLS: {error}"));
    // It fails on a machine without any trusted root, as a slim container is.
    let by_chain = Verifier::new_with_extra_roots(given.clone(), Arc::clone(&provider))
        .map_err(|error| Error::new(format!("{}; {HOW_TO_TRUST}", unusable(error))))?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_protocol_versions(versions)
        .map_err(unusable)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(GivenOrChained { given, by_chain }));
    match (&files.cert, &files.key) {
        (None, None) => Ok(builder.with_no_client_auth()),
        (None, Some(key)) => Err(key.mistake("`key` needs its certificate as `cert`")),
        (Some(cert), key) => {
            let (chain, key) = (read_pem(cert, "certificate")?, key.as_ref().unwrap_or(cert));
            let private = read_pem(key, "private key without a passphrase")?.remove(0);
            let config = builder.with_client_auth_cert(chain, private);
            config.map_err(|error| {
                key.mistake(format!("the private key does not fit `cert`: {error}"))
            })
        }
    }
}

/// reqwest wants TLS settings even for plain HTTP, which must work on a machine without roots.
pub fn for_scheme(scheme: &str, files: &Tls) -> Result<ClientConfig, Error> {
    if scheme == "https" {
        return client_config(files, rustls::DEFAULT_VERSIONS);
    }
    let builder =
        ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    Ok(builder
        .expect("ring supports them")
        .with_root_certificates(rustls::RootCertStore::empty())
        .with_no_client_auth())
}

/// Every `what` in it; at least one.
fn read_pem<Item: PemObject>(pem: &Pem, what: &str) -> Result<Vec<Item>, Error> {
    let found: Result<Vec<_>, _> = Item::pem_slice_iter(pem.read()?.as_bytes()).collect();
    found
        .ok()
        .filter(|found| !found.is_empty())
        .ok_or_else(|| pem.mistake(format!("holds no PEM {what}")))
}

/// An expired certificate, or one for another name, has a message that says enough.
fn with_advice(error: rustls::Error) -> rustls::Error {
    use rustls::CertificateError::{BadSignature, Other, UnknownIssuer};
    match error {
        rustls::Error::InvalidCertificate(cause @ (UnknownIssuer | BadSignature | Other(_))) => {
            let advice = format!("untrusted peer certificate ({cause}); {HOW_TO_TRUST}");
            rustls::OtherError(Arc::new(std::io::Error::other(advice))).into()
        }
        other => other,
    }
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
        self.by_chain.verify_server_cert(own, intermediates, name, ocsp, now).map_err(with_advice)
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
