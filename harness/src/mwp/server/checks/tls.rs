//! The TLS version of a `wss://` server.

use wirefault_core::{Finding, Tally};

use super::Work;
use crate::mwp::server::case::{Case, Hello, Step};
use crate::mwp::server::expect::Expected;
use crate::transport::websocket::Endpoint;

/// A server may offer older versions too; it only has to provide 1.3.
pub(super) fn version(work: Work) -> Tally {
    let Work { server, job, .. } = work;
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
            // The check takes no cases, but a file to replay needs one.
            let hello = Hello { expect: vec![Expected::Accepted], ..Hello::default() };
            let any_case = Case::with_steps(&job.check.id, vec![Step::Hello(hello)]);
            tally.add(
                finding
                    .with_evidence("a TLS 1.3 ClientHello", cause, "a TLS 1.3 connection")
                    .saving(&any_case),
            );
        }
        Err(cause) => return Tally::unproven(cause),
    }
    tally
}
