//! `wirefault serve mwp`: the reference server on a loopback socket, with its control hook and metrics.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use serde_json::json;
use wirefault_core::Error;
use wirefault_core::settings::Ready;
use wirefault_core::support::text::print_line;

use super::Core;
use super::commands::RATE_LIMIT;
use super::handshake::TRANSCRIPT;
use super::session::Conversation;
use super::transitions::OWN_PAYLOAD;
use crate::common::reference::ServeOptions;
use crate::mwp::authority::FRESHNESS_SECONDS;
use crate::mwp::world::World;
use crate::transport::listener::Listener;
use crate::transport::{http_server, tls};

pub(super) fn serve(options: &ServeOptions) -> Result<(), Error> {
    let no_world = || {
        Error::new(
            "no world: start this with `wirefault run mwp -- …`, or write one with `wirefault world` and give --world",
        )
    };
    let world = World::from_file(options.world.as_ref().ok_or_else(no_world)?)?;
    let core = Core::new(world, options)?;
    let cannot_listen = |error| Error::new(format!("cannot listen: {error}"));

    let is_secure = options.tls || core.has("tls-1.2-only") || core.has("client-certificate");
    let (tls, credentials) = is_secure.then(|| self_signed(&core)).unzip();
    let shared = Arc::clone(&core);
    let listener = Listener::websocket(options.port.unwrap_or(0), tls, None, move || {
        Conversation::new(Arc::clone(&shared))
    })
    .map_err(cannot_listen)?;
    let http = || {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        Ok((format!("http://{}/", socket.local_addr()?), socket))
    };
    let (hook_url, hook) = http().map_err(cannot_listen)?;
    let (metrics_url, metrics) = http().map_err(cannot_listen)?;

    let scheme = if is_secure { "wss" } else { "ws" };
    let mut ready = Ready::url(format!("{scheme}://{}/ws", listener.address))
        .implementation("wirefault reference server", env!("CARGO_PKG_VERSION"))
        .with("freshness", FRESHNESS_SECONDS)
        .over(credentials.unwrap_or_default());
    let is_limited = core.has("rate-limit") || core.has("limit-needs-approval");
    let only_receipts_tell_leases = core.has("long-leases") || core.has("rounds-leases-up");
    let declarations = [
        (!core.has("core-only"), "offers", json!(["work"])),
        (!core.has("core-only"), "control", json!(hook_url)),
        (!core.has("core-only"), "metrics", json!(metrics_url)),
        (
            is_limited,
            "rateLimit",
            json!({"messages": RATE_LIMIT.0, "seconds": RATE_LIMIT.1.as_secs()}),
        ),
        (core.has("jcs-transcript"), "challenge", json!({"jcs": TRANSCRIPT})),
        (!only_receipts_tell_leases, "shortestLease", json!(core.shortest_lease())),
        (core.has("own-payload"), "payloads", json!({"message.post": OWN_PAYLOAD})),
    ];
    for (_, member, value) in declarations.into_iter().filter(|(applies, ..)| *applies) {
        ready = ready.with(member, value);
    }
    print_line(&ready)?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            http_server::serve_as("text/plain", &metrics, &|_, _| (200, core.metrics().into()))
        });
        http_server::serve(&hook, &|authorization, body| core.answer_hook(authorization, body));
    });
    Ok(())
}

/// A configuration, and the members of the ready line that a client needs for it.
fn self_signed(core: &Core) -> (Arc<rustls::ServerConfig>, Ready) {
    let generate = || {
        rcgen::generate_simple_self_signed(["127.0.0.1".into(), "localhost".into()])
            .expect("the names are valid")
    };
    let own = generate();
    let mut ready = Ready::default().with("ca", own.cert.pem());
    let mut clients = WebPkiClientVerifier::no_client_auth();
    if core.has("client-certificate") {
        let (client, mut roots) = (generate(), rustls::RootCertStore::empty());
        roots.add(client.cert.der().clone()).expect("we made it");
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), tls::provider());
        clients = verifier.build().expect("it has a root");
        ready =
            ready.with("cert", client.cert.pem()).with("key", client.signing_key.serialize_pem());
    }
    let version =
        if core.has("tls-1.2-only") { &rustls::version::TLS12 } else { &rustls::version::TLS13 };
    let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
    let config = rustls::ServerConfig::builder_with_provider(tls::provider())
        .with_protocol_versions(&[version])
        .and_then(|builder| {
            builder
                .with_client_cert_verifier(clients)
                .with_single_cert(vec![own.cert.der().clone()], key)
        })
        .expect("ring supports both versions and this key");
    (Arc::new(config), ready)
}
