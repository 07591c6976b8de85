//! The TLS version of a `wss://` server.

use wirefault_core::{Finding, Tally};

use super::Work;
use crate::mwp::server::case::{Case, Hello, Step};
use crate::mwp::server::expect::Expected;
use crate::transport::websocket::Endpoint;

/// The check sends no case, but a file to replay needs one.
pub(super) fn case_to_save() -> Case {
    let hello = Hello { expect: vec![Expected::Accepted], ..Hello::default() };
    Case::with_steps("mwp/tls/version", vec![Step::Hello(hello)])
}

/// A server may offer older versions too; it only has to provide 1.3.
pub(super) fn version(work: Work) -> Tally {
    let Work { server, .. } = work;
    let connect = |version| {
        let endpoint = Endpoint::new(&server.target.ready, &server.settings, &[version])
            .map_err(|error| error.to_string())?;
        endpoint.connect().map(drop)
    };
    let mut tally = Tally::default();
    // Failing twice, around a success with 1.2, shows that the version is the cause.
    match connect(&rustls::version::TLS13) {
        Ok(()) => tally.pass(),
        Err(cause)
            if connect(&rustls::version::TLS12).is_ok()
                && connect(&rustls::version::TLS13).is_err() =>
        {
            let finding = Finding::new(
                "tls-1.3-only",
                "A client that offers only TLS 1.3 cannot connect, and one with TLS 1.2 can.",
                "no TLS 1.3",
            );
            tally.add(
                finding
                    .with_evidence("a TLS 1.3 ClientHello", cause, "a TLS 1.3 connection")
                    .saving(&case_to_save()),
            );
        }
        Err(cause) => return Tally::unproven(cause),
    }
    tally
}
