//! `wirefault serve mwp`: the reference server on a loopback socket, with its control hook.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use serde_json::json;

use super::Core;
use super::commands::RATE_LIMIT;
use super::session::Conversation;
use crate::engine::ServeOptions;
use crate::mwp::authority::FRESHNESS_SECONDS;
use crate::transport::listener::Listener;
use crate::transport::{http_server, tls};
use crate::{Error, Ready, World};

pub(super) fn serve(options: &ServeOptions) -> Result<(), Error> {
    let no_world = || {
        Error::new(
            "no world: start this with `wirefault run mwp -- …`, or write one with `wirefault world` and give --world",
        )
    };
    let world = World::from_file(options.world.as_ref().ok_or_else(no_world)?)?;
    let core = Core::new(world, options)?;
    let cannot_listen = |error| Error::new(format!("cannot listen: {error}"));

    let version =
        if core.has("tls-1.2-only") { &rustls::version::TLS12 } else { &rustls::version::TLS13 };
    let (tls, certificate) =
        (options.tls || core.has("tls-1.2-only")).then(|| self_signed(version)).unzip();
    let shared = Arc::clone(&core);
    let listener = Listener::websocket(options.port.unwrap_or(0), tls, move || {
        Conversation::new(Arc::clone(&shared))
    })
    .map_err(cannot_listen)?;
    let hook = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(cannot_listen)?;

    let scheme = if certificate.is_some() { "wss" } else { "ws" };
    let mut ready = Ready::url(format!("{scheme}://{}/ws", listener.address))
        .implementation("wirefault reference server", env!("CARGO_PKG_VERSION"))
        .with("ca", certificate)
        .with("freshness", FRESHNESS_SECONDS);
    if !core.has("core-only") {
        ready = ready
            .with("offers", ["work"])
            .with("control", format!("http://{}/", hook.local_addr().map_err(cannot_listen)?));
    }
    if core.has("rate-limit") || core.has("limit-needs-approval") {
        ready = ready.with(
            "rateLimit",
            json!({"messages": RATE_LIMIT.0, "seconds": RATE_LIMIT.1.as_secs()}),
        );
    }
    println!("{ready}");
    http_server::serve(&hook, &|authorization, body| core.answer_hook(authorization, body));
    Ok(())
}

/// A configuration, and its certificate in PEM.
fn self_signed(
    version: &'static rustls::SupportedProtocolVersion,
) -> (Arc<rustls::ServerConfig>, String) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into(), "localhost".into()])
        .expect("the names are valid");
    let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
    let config = rustls::ServerConfig::builder_with_provider(tls::provider())
        .with_protocol_versions(&[version])
        .and_then(|builder| {
            builder.with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key)
        })
        .expect("ring supports both versions and this key");
    (Arc::new(config), made.cert.pem())
}
