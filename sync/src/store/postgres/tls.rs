//! Checking a database's certificate, as far as its URL asks.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use spor_engine::{Error, Result, refuse};
use tokio_postgres_rustls::MakeRustlsConnect;

/// Whose certificate will do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    Anyone,
    /// One that the certificates in this file vouch for.
    AnyHost(String),
    ThisHost(Roots),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Roots {
    System,
    File(String),
}

impl Trust {
    pub fn connector(&self) -> Result<MakeRustlsConnect> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let unusable = |error| Error::Refused(format!("TLS cannot be set up ({error}); try sslrootcert=FILE"));
        let own = |trusted, checks_host| {
            Arc::new(Verifier { trusted, checks_host, algorithms: provider.signature_verification_algorithms })
        };
        let verifier: Arc<dyn ServerCertVerifier> = match self {
            Self::Anyone => own(None, false),
            Self::AnyHost(path) => own(Some(certificates_in(path)?), false),
            Self::ThisHost(Roots::File(path)) => own(Some(certificates_in(path)?), true),
            Self::ThisHost(Roots::System) => {
                Arc::new(rustls_platform_verifier::Verifier::new(provider.clone()).map_err(unusable)?)
            }
        };
        let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.map_err(unusable)?.dangerous().with_custom_certificate_verifier(verifier);
        Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
    }
}

fn certificates_in(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => refuse!("sslrootcert {path} holds no certificate in PEM form"),
        Ok(certificates) => Ok(certificates),
        Err(error) => refuse!("sslrootcert {path} cannot be read ({error})"),
    }
}

#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate.
    trusted: Option<Vec<CertificateDer<'static>>>,
    checks_host: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(certificate)?;
        // OpenSSL marks a self-signed certificate as an authority's, which the check of a chain would refuse.
        if !trusted.iter().any(|trusted| trusted.as_ref() == certificate.as_ref()) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, self.algorithms.all)?;
        }
        if self.checks_host {
            verify_server_name(&parsed, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
