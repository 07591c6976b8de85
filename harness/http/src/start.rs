//! Starts or reaches the API, and reads the secrets that its contract names.

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use wirefault_core::contract::{Launcher, StartError};
use wirefault_core::{Error, Secrets};

use crate::address::choose_address;
use crate::contract::change::as_text;
use crate::contract::source::{self, Source, names_a_credential};
use crate::contract::{Contract, Scheme};
use crate::profiles::WRITES;
use crate::tester::{Api, unknown_route};
use crate::wire::{Client, Header, NoAnswer, Request};

pub fn start(written: &Contract, launcher: &mut Launcher) -> Result<Api, StartError> {
    let secrets = launcher.secrets().clone();
    // Early, so that the output of a command that fails is redacted. `setup` may still write a file.
    read_sources(written, &secrets, false)?;
    launcher.url().map(Client::parse_url).transpose()?;
    choose_address(written.port.as_ref(), launcher)?;
    let server = launcher.server(&["http", "https"])?;
    let contract = Arc::new(written.at_run_time(server.ready_line())?);
    let sources = read_sources(&contract, &secrets, true)?;

    let timeout = launcher.timeout();
    let client = Client::new(server.url(), &server.tls(), timeout)?;
    let headers = Header::of_settings(launcher)?;
    // Any answer will do. An open port will not: a container's is open before its server listens.
    let get = |target: &str| {
        client.send(&Request {
            method: "GET",
            target: target.into(),
            headers: headers.clone(),
            body: None,
        })
    };
    let mut untrusted = None;
    server.await_answer(|| match get(&unknown_route(&contract).template) {
        Ok(_) | Err(NoAnswer::Unreadable(_)) => Ok(()),
        Err(NoAnswer::Unreachable(cause)) if cause.contains("certificate") => {
            untrusted = Some(cause);
            Ok(())
        }
        Err(NoAnswer::Broken(_)) if get(&format!("{}/", contract.base)).is_ok() => Ok(()),
        Err(failure) => Err(format!("{}: {failure}", server.url())),
    })?;
    if let Some(cause) = untrusted {
        return Err(StartError::Down(format!("{}: {cause}", server.url())));
    }
    let may_write = server.is_disposable() || launcher.allows(WRITES);
    Ok(Api { contract, server, client, secrets, sources, headers, may_write, timeout })
}

/// Adds each to `secrets`. Until `is_final`, a file may be missing and nothing is warned of.
fn read_sources(
    contract: &Contract,
    secrets: &Secrets,
    is_final: bool,
) -> Result<HashMap<Source, String>, Error> {
    let mut texts = HashMap::new();
    let of_headers: Vec<_> = contract.header_sources().collect();
    for (source, at) in
        contract.sources().chain(of_headers.iter().map(|(source, at)| (source, *at)))
    {
        match source.read(&contract.file) {
            Ok(text) => drop(texts.insert(source.clone(), text)),
            Err(_) if !is_final && matches!(source, Source::File { .. }) => {}
            Err(problem) => return Err(contract.mistake(at, problem)),
        }
    }
    let forbid = |name: &'static str, secret: &str, at: Option<usize>| {
        let place = at.map_or("the ready line".into(), |offset| contract.file.place(offset));
        if is_final {
            source::forbid(secrets, name, secret, &place)
        } else {
            secrets.hide(name, secret)
        }
    };
    for (source, at) in &contract.secrets {
        texts.get(source).into_iter().for_each(|text| forbid("a declared secret", text, *at));
    }
    for (user, credential) in
        contract.users.iter().flat_map(|user| user.credentials.iter().map(move |one| (user, one)))
    {
        let Some(text) = texts.get(&credential.source) else { continue };
        let mistake = |problem: &str| {
            contract.mistake(user.at, format!("the credentials of `{}` {problem}", user.name))
        };
        match (credential.scheme, text.split_once(':')) {
            _ if text.contains(char::is_control) => {
                return Err(mistake("hold a line break or another control character"));
            }
            (Scheme::Bearer, _) if text.to_ascii_lowercase().starts_with("bearer ") => {
                return Err(mistake("start with `Bearer`; give the token alone"));
            }
            (Scheme::Basic, None) => return Err(mistake("must be `name:password`")),
            (Scheme::Basic, Some((name, password))) => {
                secrets.forbid("a user's login", BASE64_STANDARD.encode(text));
                forbid(
                    "a user's password",
                    if password.len() > 1 { password } else { name },
                    user.at,
                );
            }
            (Scheme::Other, _) if credential.header == "cookie" => {
                let values =
                    text.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1.trim()));
                forbid(
                    "a user's cookie",
                    values.clone().max_by_key(|value| value.len()).unwrap_or(text),
                    user.at,
                );
                values
                    .filter(|value| value.len() > 6)
                    .for_each(|value| secrets.hide("a user's cookie", value));
            }
            // Such a header may also name a tenant, which an error is free to repeat.
            (Scheme::Other, _)
                if user.credentials.len() > 1 && !may_hold_a_secret(&credential.header) =>
            {
                secrets.hide("a user's header", text);
            }
            _ => forbid("a user's token", text.rsplit(' ').next().unwrap_or(text), user.at),
        }
    }
    of_headers
        .iter()
        .filter_map(|(source, _)| texts.get(source))
        .for_each(|text| secrets.hide("a header's credential", text));
    for route in &contract.routes {
        let credentials = route
            .working
            .places()
            .into_iter()
            .filter(|(place, value)| value.is_string() && names_a_credential(&place.pointer));
        credentials.for_each(|(_, value)| secrets.hide("a request's credential", as_text(value)));
    }
    Ok(texts)
}

fn may_hold_a_secret(header: &str) -> bool {
    names_a_credential(header)
        || ["key", "auth", "session", "sig"].iter().any(|word| header.contains(word))
}
