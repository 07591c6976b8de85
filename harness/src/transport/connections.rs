//! Listens for a reference target that is in another crate, with or without TLS.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use wirefault_core::Error;
use wirefault_core::settings::Ready;
use wirefault_core::support::text::print_line;

use super::tls;

pub(crate) trait Connection: Read + Write {}

impl<T: Read + Write> Connection for T {}

/// For a reference target that speaks HTTP itself: prints `ready` with its address and `path`, and
/// hands each connection to `serve`. It returns only if it cannot listen.
pub(crate) fn serve_connections(
    port: Option<u16>,
    is_tls: bool,
    mut ready: Ready,
    path: &str,
    serve: impl Fn(&mut dyn Connection) + Sync,
) -> Result<(), Error> {
    let cannot_listen = |error| Error::new(format!("cannot listen: {error}"));
    let listener = TcpListener::bind(("127.0.0.1", port.unwrap_or(0))).map_err(cannot_listen)?;
    let tls = is_tls.then(|| {
        let own =
            rcgen::generate_simple_self_signed(["127.0.0.1".into()]).expect("the name is valid");
        ready.ca = Some(own.cert.pem().into());
        let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
        let builder = ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions();
        let config = builder.and_then(|builder| {
            builder.with_no_client_auth().with_single_cert(vec![own.cert.der().clone()], key)
        });
        Arc::new(config.expect("ring supports this key"))
    });
    let (scheme, address) =
        (if is_tls { "https" } else { "http" }, listener.local_addr().map_err(cannot_listen)?);
    ready.url = Some(format!("{scheme}://{address}{path}"));
    print_line(&ready)?;
    std::thread::scope(|scope| {
        for mut tcp in listener.incoming().flatten() {
            let _ = tcp.set_nodelay(true);
            let (tls, serve) = (tls.clone(), &serve);
            scope.spawn(move || match tls.and_then(|config| ServerConnection::new(config).ok()) {
                Some(session) => serve(&mut StreamOwned::new(session, tcp)),
                None => serve(&mut tcp),
            });
        }
    });
    Ok(())
}
