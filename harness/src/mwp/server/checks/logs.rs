//! What a launched server writes to its stdout and stderr.

use std::time::Duration;

use wirefault_core::check::trace::readable;
use wirefault_core::support::deadline;
use wirefault_core::{Finding, Tally};

use super::Work;
use crate::mwp::frames::text;
use crate::mwp::server::case::Case;
use crate::mwp::server::case_runner::CaseRunner;
use crate::mwp::server::frame_rules::strings_in;

/// A pipe has no barrier, so the last lines get a moment to arrive.
const SETTLING: Duration = Duration::from_millis(100);

pub(super) fn scan(work: Work) -> Tally {
    let Work { server, lane, cases, .. } = &work;
    let own = CaseRunner::run_all(server, *lane, cases);
    deadline::sleep(SETTLING);
    let log =
        server.target.process.as_ref().map(|process| process.log.contents()).unwrap_or_default();

    let mut tally = Tally { cases: own.cases, unproven: own.unproven, ..Tally::default() };
    let mut report = |what: &str, line: &[u8], causes: &[Case]| {
        if tally.findings.iter().all(|finding| finding.case != what) {
            let finding = Finding {
                received: Some(readable(line)),
                ..Finding::new(what, format!("The server's output holds {what}."), "logged")
            };
            tally.findings.push(causes.iter().fold(finding, |finding, case| finding.saving(case)));
        }
    };
    for line in log.split(|byte| *byte == b'\n') {
        server.secrets_in_record(line).into_iter().for_each(|what| report(what, line, cases));
    }
    let whole = String::from_utf8_lossy(&log);
    for (command, case) in server.sent_commands.all() {
        // Its signature and its payload together: either alone may be a mere reference.
        let signature = text(&command["signature"]["value"]);
        let payload = strings_in(&command["payload"]);
        // A payload may be no more than an ID that is logged anyway, so all the rest must be there too.
        let parts = if payload.len() > 2 { payload } else { strings_in(&command) };
        if let Some(line) = whole.lines().find(|line| line.contains(signature))
            && parts.iter().all(|part| whole.contains(part))
        {
            report("a whole signed document", line.as_bytes(), &[case]);
        }
    }
    tally
}
