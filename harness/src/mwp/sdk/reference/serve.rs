//! `wirefault serve mwp-sdk` and `wirefault serve jcs`.

use std::io::{self, BufRead, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::time::Duration;

use super::Library;
use crate::engine::ServeOptions;
use crate::mwp::sdk::api::Operation;
use crate::mwp::sdk::protocol::{self, Request};
use crate::mwp::sdk::release;
use crate::transport::http_server;
use crate::{Error, Ready};

pub(super) fn mwp_sdk(options: &ServeOptions) -> Result<(), Error> {
    let release =
        std::env::var_os(release::VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    serve(&Library::new(release.as_deref(), &quirks(options))?, options)
}

pub(super) fn jcs(options: &ServeOptions) -> Result<(), Error> {
    serve(
        &Library {
            operations: vec![Operation::Canonicalize],
            ..Library::new(None, &quirks(options))?
        },
        options,
    )
}

fn quirks(options: &ServeOptions) -> Vec<String> {
    [&options.defects[..], &options.variants].concat()
}

fn serve(library: &Library, options: &ServeOptions) -> Result<(), Error> {
    if options.tls || options.port.is_some() && !options.http {
        return Err(Error::new(
            "a reference adapter speaks stdio, or plain HTTP with --http and --port",
        ));
    }
    let served = if options.http {
        over_http(library, options.port.unwrap_or(0))
    } else {
        over_stdio(library)
    };
    served.map_err(|error| Error::new(format!("cannot serve: {error}")))
}

fn over_stdio(library: &Library) -> io::Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        io::stdout().write_all(&[respond(library, &line?), vec![b'\n']].concat())?;
    }
    Ok(())
}

fn over_http(library: &Library, port: u16) -> io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    writeln!(io::stdout(), "{}", Ready::url(format!("http://{}/", listener.local_addr()?)))?;
    http_server::serve(&listener, &|_, request| (200, respond(library, request)));
    Ok(())
}

/// The defects that take the whole process down, or its protocol, live here.
fn respond(library: &Library, line: &[u8]) -> Vec<u8> {
    let document_is = |test: fn(&[u8]) -> bool| {
        serde_json::from_slice::<Request>(line).is_ok_and(|request| test(request.document()))
    };
    if library.has("aborts-on-invalid-utf8") && document_is(|bytes| str::from_utf8(bytes).is_err())
    {
        eprintln!("fatal: the input is not UTF-8");
        std::process::exit(70);
    }
    if library.has("hangs-on-empty-input") && document_is(<[u8]>::is_empty) {
        eprintln!("waiting for more input");
        loop {
            std::thread::park();
        }
    }
    if library.has("slow-on-empty-input") && document_is(<[u8]>::is_empty) {
        std::thread::sleep(Duration::from_secs(3));
    }
    if library.has("logs-to-stdout")
        && document_is(|bytes| bytes.starts_with("\u{feff}".as_bytes()))
    {
        return [&b"warning: byte-order mark\n"[..], &protocol::answer(library, line)].concat();
    }
    protocol::answer(library, line)
}
