//! `wirefault serve mwp-sdk` and `wirefault serve jcs`.

use std::io::{self, BufRead, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use wirefault_core::Error;
use wirefault_core::settings::Ready;
use wirefault_core::support::text::tell;

use crate::common::reference::{Quirks, ServeOptions};
use crate::library::Adapter;
use crate::library::protocol::{self, Request};
use crate::transport::http_server;

pub(crate) fn serve(library: &impl Adapter, options: &ServeOptions) -> Result<(), Error> {
    if options.tls || options.port.is_some() && !options.http {
        return Err(Error::new(
            "a reference adapter speaks stdio, or plain HTTP with --http and --port",
        ));
    }
    let quirks = Quirks::new(options);
    let respond = &|line: &[u8]| respond(library, &quirks, line);
    let served = if options.http {
        over_http(respond, options.port.unwrap_or(0))
    } else {
        over_stdio(respond)
    };
    served.map_err(|error| Error::new(format!("cannot serve: {error}")))
}

fn over_stdio(respond: &impl Fn(&[u8]) -> Vec<u8>) -> io::Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        io::stdout().write_all(&[respond(&line?), vec![b'\n']].concat())?;
    }
    Ok(())
}

fn over_http(respond: &(impl Fn(&[u8]) -> Vec<u8> + Sync), port: u16) -> io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    writeln!(io::stdout(), "{}", Ready::url(format!("http://{}/", listener.local_addr()?)))?;
    http_server::serve(&listener, &|_, request| (200, respond(request)));
    Ok(())
}

/// The defects that take the whole process down, or its protocol, live here.
fn respond(library: &dyn Adapter, quirks: &Quirks, line: &[u8]) -> Vec<u8> {
    let document_is = |test: fn(&[u8]) -> bool| {
        serde_json::from_slice::<Request>(line).is_ok_and(|request| test(request.document()))
    };
    if quirks.has("aborts-on-invalid-utf8") && document_is(|bytes| str::from_utf8(bytes).is_err()) {
        tell("fatal: the input is not UTF-8\n");
        std::process::exit(70);
    }
    if quirks.has("hangs-on-empty-input") && document_is(<[u8]>::is_empty) {
        tell("waiting for more input\n");
        loop {
            std::thread::park();
        }
    }
    if quirks.has("slow-on-empty-input") && document_is(<[u8]>::is_empty) {
        std::thread::sleep(Duration::from_secs(3));
    }
    if quirks.has("logs-to-stdout") && document_is(|bytes| bytes.starts_with("\u{feff}".as_bytes()))
    {
        return [&b"warning: byte-order mark\n"[..], &protocol::answer(library, line)].concat();
    }
    protocol::answer(library, line)
}
