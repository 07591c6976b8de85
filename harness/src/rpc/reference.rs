//! `wirefault serve jsonrpc` and `wirefault serve mcp`.

use wirefault_core::Error;
use wirefault_core::settings::Ready;
use wirefault_rpc::reference::{
    JSON_RPC_DEFECTS, JSON_RPC_VARIANTS, MCP_DEFECTS, MCP_VARIANTS, Server,
};

use crate::common::reference::{Defect, Reference, ServeOptions, defects};
use crate::transport::connections::serve_connections;

const OF_JSON_RPC: [Defect; JSON_RPC_DEFECTS.len()] = defects(JSON_RPC_DEFECTS);
const OF_MCP: [Defect; MCP_DEFECTS.len()] = defects(MCP_DEFECTS);

pub(super) const JSON_RPC: Reference = Reference {
    serve: |options| serve(false, options),
    defects: &OF_JSON_RPC,
    variants: JSON_RPC_VARIANTS,
};
pub(super) const MCP: Reference =
    Reference { serve: |options| serve(true, options), defects: &OF_MCP, variants: MCP_VARIANTS };

fn serve(is_mcp: bool, options: &ServeOptions) -> Result<(), Error> {
    let server = Server::new(is_mcp, [&options.defects[..], &options.variants].concat());
    match options.http || options.tls {
        true => serve_connections(options.port, options.tls, Ready::default(), "/", |connection| {
            server.serve_http(connection)
        }),
        false => server.serve_stdio().map_err(|error| Error::new(error.to_string())),
    }
}
