//! What a launched server writes to its stdout and stderr.

use std::time::Duration;

use super::Work;
use crate::engine::{Finding, Tally};
use crate::mwp::frames::text;
use crate::mwp::server::bench::Bench;
use crate::mwp::server::frame_rules::strings_by_pointer;
use crate::mwp::server::target::FOREIGN_GROUP;
use crate::transport::deadline;
use crate::transport::trace::readable;

/// A pipe has no barrier, so the last lines get a moment to arrive.
const SETTLING: Duration = Duration::from_millis(100);

pub(super) fn scan(work: Work) -> Tally {
    let Work { server, slot, cases, .. } = &work;
    let mut commands = Vec::new();
    let own = Bench::around(server, *slot, |bench| {
        let played: Vec<_> = cases.iter().map_while(|case| bench.play(case)).collect();
        commands.extend(
            played
                .iter()
                .filter_map(|played| played.observation.as_ref())
                .map(|seen| seen.request.value["command"].clone()),
        );
        played.into_iter().map(|played| played.tally).collect()
    });
    deadline::sleep(SETTLING);
    let log =
        server.target.process.as_ref().map(|process| process.log.contents()).unwrap_or_default();
    let lines: Vec<_> = log.split(|byte| *byte == b'\n').collect();

    let mut tally = Tally { cases: own.cases, unproven: own.unproven, ..Tally::default() };
    let mut report = |what: &str, line: &[u8]| {
        if tally.findings.iter().all(|finding| finding.case != what) {
            let finding = Finding {
                received: Some(readable(line)),
                ..Finding::new(what, format!("The server's output holds {what}."), "logged")
            };
            tally.findings.push(cases.iter().fold(finding, |finding, case| finding.saving(case)));
        }
    };
    for line in &lines {
        server
            .secrets
            .find(line)
            .into_iter()
            .filter(|name| !name.ends_with(FOREIGN_GROUP))
            .for_each(|name| report(name, line));
    }
    // Its signature and its payload together: either alone may be a mere reference.
    let whole = String::from_utf8_lossy(&log);
    for command in &commands {
        let signature = text(&command["signature"]["value"]);
        let payload = strings_by_pointer(&command["payload"]);
        let has_payload =
            !payload.is_empty() && payload.iter().all(|(_, text)| whole.contains(text));
        let has_both =
            |line: &&str| has_payload && !signature.is_empty() && line.contains(signature);
        if let Some(line) = whole.lines().find(has_both) {
            report("a whole signed document", line.as_bytes());
        }
    }
    tally
}
