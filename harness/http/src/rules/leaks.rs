//! Hands an error, with its status line and headers, to the leak scanner.

use percent_encoding::percent_decode;
use wirefault_core::{Exchange, Finding, Secrets};

use crate::wire::{Answer, Request};

pub fn find_leaks(request: &Request, answer: &Answer, secrets: &Secrets) -> Vec<Finding> {
    let body = request.body.clone().unwrap_or_default();
    let decoded = |bytes: &[u8]| percent_decode(bytes).collect::<Vec<_>>();
    let mut error = Exchange::error(request.target.as_str(), answer.body.as_slice())
        .also_sent(decoded(request.target.as_bytes()))
        .also_sent(decoded(&body))
        .also_sent(body)
        .with_field("the reason phrase", answer.reason.as_str());
    for header in &request.headers {
        error = error.also_sent(header.value.as_str());
    }
    // An error may issue a cookie, as any answer may, or renew the caller's own.
    let mut cookies = Exchange::success("", "");
    let own_cookies: Vec<_> =
        request.header("cookie").unwrap_or_default().split(';').map(str::trim).collect();
    for (name, value) in &answer.headers {
        let field = format!("the header {name}");
        match name.as_str() {
            "set-cookie"
                if value.split(';').next().is_some_and(|one| own_cookies.contains(&one)) => {}
            "set-cookie" => cookies = cookies.with_field(field, value.as_str()),
            _ => error = error.with_field(field, value.as_str()),
        }
    }
    [error, cookies]
        .iter()
        .flat_map(|exchange| wirefault_core::find_leaks(exchange, secrets))
        .collect()
}
