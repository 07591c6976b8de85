//! `wirefault serve http`.

use std::sync::Arc;

use wirefault_core::Error;
use wirefault_core::settings::Ready;
use wirefault_http::reference::{Api, DEFECTS, VARIANTS};

use crate::common::reference::{Defect, Reference, ServeOptions, defects};
use crate::transport::connections::serve_connections;

const OWN_DEFECTS: [Defect; DEFECTS.len()] = defects(DEFECTS);

pub(super) const REFERENCE: Reference =
    Reference { serve, defects: &OWN_DEFECTS, variants: VARIANTS };

fn serve(options: &ServeOptions) -> Result<(), Error> {
    let api = Arc::new(Api::new([&options.defects[..], &options.variants].concat()));
    let ready =
        Ready::default().implementation("wirefault reference API", env!("CARGO_PKG_VERSION"));
    let ready =
        api.ready_members().into_iter().fold(ready, |ready, (name, value)| ready.with(name, value));
    serve_connections(options.port, options.tls, ready, "", move |stream| api.serve(stream))
}
