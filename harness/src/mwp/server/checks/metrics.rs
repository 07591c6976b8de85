//! A server's Prometheus metrics: a refused caller must not be able to add series to them.

use std::collections::BTreeMap;

use wirefault_core::{Finding, Tally};

use super::{CASES, Work};
use crate::mwp::oracle::stages;
use crate::mwp::server::case::Case;
use crate::mwp::server::case_runner::CaseRunner;
use crate::mwp::server::frame_rules::strings_by_pointer;
use crate::mwp::server::observation::Request;
use crate::mwp::server::target::Server;
use crate::transport::http::Endpoint;

/// A label may hold only the start of an ID or a hash. This much of one does not match by chance.
const TELLING_LENGTH: usize = 12;

/// More would take too much memory.
const MOST_SERIES: usize = 100_000;

/// Each metric's series, as their text up to the value.
type Series = BTreeMap<String, Vec<String>>;

/// Both checks send the same refusals.
pub(super) fn series_cases() -> Vec<Case> {
    CASES.of("mwp/metrics/labels")
}

fn scrape(server: &Server) -> Result<Series, String> {
    let url = server.options.metrics.as_deref().unwrap_or_default();
    let failed = |cause: &dyn std::fmt::Display| format!("the metrics could not be read: {cause}");
    let endpoint = Endpoint::of_target(url, &server.target.ready, &server.settings)
        .map_err(|error| failed(&error))?;
    let response = endpoint.get("").map_err(|error| failed(&error))?;
    if !response.status.is_success() {
        return Err(failed(&format!("status {}", response.status)));
    }
    let series = parse(&String::from_utf8_lossy(&response.body))
        .ok_or_else(|| failed(&format!("they hold more than {MOST_SERIES} series")))?;
    if series.is_empty() {
        return Err(failed(&"they hold no series in Prometheus text format"));
    }
    Ok(series)
}

/// Exemplars, which follow the value, may hold IDs: they add no series.
fn parse(text: &str) -> Option<Series> {
    const SAMPLE: &str = r#"(?m)^[ \t]*(([a-zA-Z_:][a-zA-Z0-9_:]*)[ \t]*(?:\{(?:[^"}\n]|"(?:[^"\\\n]|\\.)*")*\})?)[ \t]+(?:[-+0-9.]|NaN|Inf)"#;
    let mut series = Series::new();
    let pattern = regex::Regex::new(SAMPLE).expect("it compiles");
    let mut samples = pattern.captures_iter(text);
    for sample in samples.by_ref().take(MOST_SERIES) {
        series.entry(sample[2].into()).or_default().push(sample[1].into());
    }
    for lines in series.values_mut() {
        lines.sort();
        lines.dedup();
    }
    samples.next().is_none().then_some(series)
}

/// Runs every case once. Returns the refused requests, each with the index of its case.
fn refuse_each(runner: &mut CaseRunner, work: &Work, tally: &mut Tally) -> Vec<(usize, Request)> {
    let mut refused = Vec::new();
    for (index, case) in work.cases.iter().enumerate() {
        let Some(result) = runner.run_case(case) else { break };
        // Whether each got the right answer is for other checks to say.
        tally.unproven.extend(result.tally.unproven);
        let seen = result.observation.filter(|seen| seen.answer.code().is_some());
        refused.extend(seen.map(|seen| (index, seen.request)));
    }
    tally.cases += refused.len() as u64;
    refused
}

/// What the sender of `request` chose freely, each with a name for it.
fn chosen_in(request: &Request, server: &Server) -> Vec<(String, String)> {
    // The world's own identifiers are few, so labels may hold them.
    let world = serde_json::json!(server.private_world.world).to_string();
    let profiles =
        request.value["command"]["extensions"].as_object().into_iter().flat_map(|all| all.keys());
    let profiles = profiles.map(|name| ("/command/extensions".to_owned(), name.as_str()));
    let fresh = strings_by_pointer(&request.value).into_iter().chain(profiles).filter_map(
        |(pointer, text)| {
            let (_, random) = text.split_once("urn:uuid:").or(text.split_once(".probe.k"))?;
            (!world.contains(random.get(..TELLING_LENGTH)?))
                .then(|| (format!("`{pointer}`"), random.to_owned()))
        },
    );
    let command = request.json.as_ref().and_then(|frame| frame.member("command"));
    let documents = [
        ("frame's hash", Some(request.bytes.clone())),
        ("signing hash", command.and_then(|command| stages::signing_bytes(command).ok())),
        ("Command's hash", command.map(|command| command.to_lenient_jcs())),
    ];
    let hashes = documents.into_iter().filter_map(|(name, bytes)| {
        Some((name.to_owned(), stages::sha256_id(&bytes?).replace("sha256:", "")))
    });
    let start = |(name, value): (String, String)| {
        Some((name, value.replace('-', "").get(..TELLING_LENGTH)?.to_owned()))
    };
    fresh.chain(hashes).filter_map(start).collect()
}

pub(super) fn labels(work: Work) -> Tally {
    work.around(|runner| {
        let mut tally = Tally::default();
        let refused = refuse_each(runner, &work, &mut tally);
        let series = match scrape(work.server) {
            Ok(series) => series,
            Err(cause) => return Tally::unproven(cause),
        };
        let chosen: Vec<_> = refused
            .iter()
            .flat_map(|(case, request)| {
                chosen_in(request, work.server).into_iter().map(move |one| (*case, one))
            })
            .collect();
        for (metric, lines) in &series {
            let found = lines.iter().find_map(|line| {
                let plain = line.replace(['-', '_'], "").to_lowercase();
                Some((line, chosen.iter().find(|(_, (_, start))| plain.contains(start))?))
            });
            tally.findings.extend(found.map(|(line, (case, (name, _)))| {
                let summary =
                    format!("A series of {metric} holds the {name} of a refused request.");
                let finding = Finding::new(metric, summary, "a label that the caller chose");
                Finding { received: Some(line.clone()), ..finding }.saving(&work.cases[*case])
            }));
        }
        tally
    })
}

/// The first round may add a series for each code. A metric that grows in both later ones has no bound.
pub(super) fn series(work: Work) -> Tally {
    work.around(|runner| {
        let mut tally = Tally::default();
        let round = |_| {
            refuse_each(runner, &work, &mut tally);
            scrape(work.server)
        };
        let rounds: Vec<_> = match (0..3).map(round).collect() {
            Ok(rounds) => rounds,
            Err(cause) => return Tally::unproven(cause),
        };
        for (metric, lines) in &rounds[2] {
            let counts: Vec<_> =
                rounds.iter().map(|series| series.get(metric).map_or(0, Vec::len)).collect();
            if counts.is_sorted_by(|a, b| a < b) {
                let summary = format!(
                    "{metric} gains series each time that the same refusals are repeated: {counts:?}."
                );
                let finding = Finding::new(metric, summary, "series grow with refusals");
                let finding = Finding { received: lines.last().cloned(), ..finding };
                tally.findings.push(work.cases.iter().fold(finding, Finding::saving));
            }
        }
        tally
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_is_its_name_and_labels_without_comments_values_or_exemplars() {
        let text =
            "# HELP a 1\r\na 1\r\nb{x=\"} \\\" 2\",y=\"\"} +Inf 17 # {id=\"z\"} 1\n<p>no 1</p>\n";
        let lines: Vec<_> = parse(text).unwrap().into_values().flatten().collect();
        assert_eq!(lines, ["a", r#"b{x="} \" 2",y=""}"#]);
    }
}
