//! What of an answer counts when two causes are compared, and what of a request it may echo.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use wirefault_core::Exchange;

use crate::compose::encode;
use crate::contract::Contract;
use crate::contract::change::{Values, as_text};
use crate::tester::{Probe, Reply};
use crate::wire::json;

pub(super) const LARGEST_BODY_KIB: usize = 32;
pub(super) const STATUS: &str = "the status";
pub(super) const HEADER_ORDER: &str = "the order of headers";
/// They follow from the clock or from the body's length.
pub const NOT_COMPARED: [&str; 5] =
    ["date", "content-length", "content-encoding", "transfer-encoding", "keep-alive"];
/// They follow from the body, so they count only where two bodies are the same.
const DIGESTS: [&str; 5] = ["etag", "digest", "content-digest", "repr-digest", "content-md5"];

pub(super) fn echoes(contract: &Contract, probes: &[Probe]) -> Vec<Vec<String>> {
    let request = |probe: &Probe| {
        let sender = contract.sender(probe.route).map(|user| &user.name);
        let user = probe.change.user.as_ref().or(sender).cloned().unwrap_or_default();
        (user, probe.route.working.changed(&probe.change))
    };
    echoes_of(&probes.iter().map(request).collect::<Vec<_>>())
}

/// For each request, the spellings of what sets it apart from some other: its values, and one name,
/// such as its sender's.
pub fn echoes_of(requests: &[(String, Values)]) -> Vec<Vec<String>> {
    let values_of = |(name, values): &(String, Values)| {
        let mut texts = BTreeSet::from([(String::new(), name.clone())]);
        for (place, value) in values.places() {
            let each = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let scalars = each.iter().filter(|one| !one.is_object() && !one.is_array());
            texts.extend(scalars.map(|one| (place.to_string(), as_text(one))));
        }
        texts
    };
    let each: Vec<_> = requests.iter().map(values_of).collect();
    let own = |values: &BTreeSet<(String, String)>| {
        let apart = values.iter().filter(|value| !each.iter().all(|other| other.contains(value)));
        apart.flat_map(|(_, text)| spellings(text)).collect()
    };
    each.iter().map(own).collect()
}

pub(super) fn spellings(text: &str) -> Vec<String> {
    let html =
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let encoded = encode(text);
    let form = encoded.replace("%20", "+");
    let path = encoded.replace("%40", "@").replace("%3A", ":");
    let mut spellings =
        vec![text.into(), text.to_lowercase(), text.to_uppercase(), encoded, form, path, html];
    // An address is often shown masked, as in `a***@example.com`.
    if let Some((name, domain)) =
        text.split_once('@').filter(|(name, _)| name.is_ascii() && name.len() > 1)
    {
        let (first, last) = (&name[..1], &name[name.len() - 1..]);
        for stars in [3, name.len() - 1, name.len() - 2].map(|count| "*".repeat(count.max(1))) {
            spellings.extend([format!("{first}{stars}"), format!("{first}{stars}{last}")]);
        }
        spellings.push(domain.into());
    }
    spellings
}

/// The first value that each digest had with each body.
#[derive(Default)]
pub(super) struct Digests(BTreeMap<(String, Vec<u8>), String>);

impl Digests {
    /// `is_lockout` says that the answer counts down to some time, which is each cause's own.
    pub fn exchange(
        &mut self,
        Reply { request, answer, class, .. }: &Reply,
        is_lockout: bool,
    ) -> Exchange {
        let sent =
            [request.target.as_bytes(), request.body.as_deref().unwrap_or_default()].join(&b' ');
        let body = if is_lockout {
            without_numbers(&answer.text(), "0").into()
        } else {
            answer.body.clone()
        };
        let mut exchange = Exchange::error(sent, body)
            .with_field(STATUS, format!("{class} {}", answer.reason))
            .with_field("the spacing of the JSON", spacing(&answer.body));
        let mut order = Vec::new();
        for (name, value) in &answer.headers {
            let value = match name.as_str() {
                name if NOT_COMPARED.contains(&name) => continue,
                // A server may add it only to a body that is long enough to compress.
                "vary" => match vary_without_encoding(value) {
                    rest if rest.is_empty() => continue,
                    rest => rest,
                },
                name if DIGESTS.contains(&name) => {
                    let first =
                        self.0.entry((name.into(), answer.body.clone())).or_insert(value.clone());
                    if first == value { "(as the body)".into() } else { value.clone() }
                }
                name if is_lockout || measures_time(name) => without_numbers(value, "(a number)"),
                _ => value.clone(),
            };
            order.push(name.as_str());
            exchange = exchange.with_field(format!("the header {name}"), value);
        }
        exchange.with_field(HEADER_ORDER, order.join(", "))
    }
}

/// Time is for the `timing` profile to judge.
fn measures_time(header: &str) -> bool {
    let ends =
        ["-time", "timing", "runtime", "duration", "latency", "-ms", "-reset", "retry-after"];
    header == "ratelimit" || ends.iter().any(|end| header.ends_with(end))
}

fn without_numbers(text: &str, placeholder: &str) -> String {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[0-9]+(\.[0-9]+)?").expect("valid"));
    NUMBER.replace_all(text, placeholder).into()
}

fn vary_without_encoding(value: &str) -> String {
    let names = value
        .split(',')
        .map(str::trim)
        .filter(|name| !name.eq_ignore_ascii_case("accept-encoding"));
    names.collect::<Vec<_>>().join(", ")
}

/// Two handlers may write the same JSON in two ways.
fn spacing(body: &[u8]) -> String {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""([^"\\]|\\.)*""#).expect("valid"));
    if json::parse(body).is_none() {
        return "none".into();
    }
    let text = String::from_utf8_lossy(body);
    let between = STRING.replace_all(&text, "");
    let styles = [
        ("a space after a colon", between.contains(": ")),
        ("several lines", between.trim_end().contains('\n')),
        ("a final newline", between.ends_with('\n')),
    ];
    let found: Vec<_> = styles.iter().filter(|(_, is)| *is).map(|(style, _)| *style).collect();
    if found.is_empty() { "none".into() } else { found.join(", ") }
}
