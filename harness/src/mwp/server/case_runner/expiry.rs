//! Waiting for an offer or a lease to run out. The server need not have granted the time that we asked for.

use std::time::{Duration, Instant};

use serde_json::Value;
use wirefault_core::support::deadline;

use super::{CaseRunner, Stop};
use crate::mwp::frames::text;
use crate::mwp::oracle::Timestamp;
use crate::mwp::server::frame_rules::strings_by_pointer;
use crate::mwp::server::observation::Answer;
use crate::mwp::server::options::PayloadKind;

const MARGIN: Duration = Duration::from_millis(150);
/// We wait this long even under a shorter `--timeout`.
const ALWAYS_AWAITED: Duration = Duration::from_secs(3);
/// Each kind that grants something for a time, and the word by which receipts name that.
const GRANTS: [(PayloadKind, &str); 3] = [
    (PayloadKind::Offer, "offer"),
    (PayloadKind::Accept, "ownership"),
    (PayloadKind::Start, "execution"),
];
const UNTOLD: &str = "no receipt tells when the offer or lease ends, so it may have lasted longer than we asked; declare `shortestLease`";

#[derive(Clone, Copy)]
pub(super) struct Expiry {
    granted: Instant,
    lasts: Duration,
    /// Neither the receipt nor the server's options tell it.
    is_assumed: bool,
}

impl CaseRunner<'_> {
    /// When what `events` granted just now runs out, if we asked for so many `seconds`.
    pub(super) fn expiry_of(&self, kind: PayloadKind, events: &[&Value], seconds: &str) -> Expiry {
        let told = events.iter().filter_map(|event| seconds_granted(kind, event)).reduce(f64::max);
        let declared = self.recorder.server.options.shortest_lease;
        let seconds = told.unwrap_or(seconds.parse().unwrap_or(0.0)).max(declared.unwrap_or(0.0));
        Expiry {
            granted: Instant::now(),
            lasts: Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
            is_assumed: told.or(declared).is_none(),
        }
    }

    pub(super) fn await_expiry(&mut self, label: &str) -> Result<(), Stop> {
        let Expiry { granted, lasts, is_assumed } = *self
            .expiries
            .get(label)
            .ok_or_else(|| format!("no earlier accepted step has the label `{label}`"))?;
        if lasts > self.recorder.server.endpoint.timeout.max(ALWAYS_AWAITED) {
            return Err(Stop::RuledOut(format!(
                "the server grants an offer or lease of {:.0} s, which is too long to wait for; a longer --timeout lets those cases run",
                lasts.as_secs_f64()
            )));
        }
        self.while_waiting(|_| deadline::sleep((lasts + MARGIN).saturating_sub(granted.elapsed())));
        self.has_assumed_expiry |= is_assumed;
        Ok(())
    }

    /// What a longer grant would explain is not the server's fault.
    pub(super) fn doubt_assumed_expiry(&mut self, outcome: Result<(), Stop>) -> Result<(), Stop> {
        // Only the first Command after the wait depends on its length.
        if !std::mem::take(&mut self.has_assumed_expiry) {
            return outcome;
        }
        let answer = self.result.observation.as_ref().map(|seen| &seen.answer);
        match outcome {
            Err(Stop::SetupRefused(reason)) => Err(format!("{reason}; {UNTOLD}").into()),
            Err(Stop::Derailed) if matches!(answer, Some(Answer::Accepted(_))) => {
                Err(format!("it was accepted, but {UNTOLD}").into())
            }
            _ => outcome,
        }
    }
}

/// From the Event's own time to the latest expiry that it gives for this grant, so that clocks may differ.
fn seconds_granted(kind: PayloadKind, event: &Value) -> Option<f64> {
    let (_, word) = GRANTS.iter().find(|(granting, _)| *granting == kind)?;
    let occurred = Timestamp::parse(text(&event["occurredAt"]))?;
    let expiry = |(pointer, time): (String, &str)| {
        let pointer = pointer.to_lowercase().replace(['_', '-'], "");
        let name = pointer.rsplit('/').next()?;
        ["expir", "startby", "until"].iter().find(|part| name.contains(**part))?;
        // Whole seconds may have been rounded down.
        let cut_off = if time.contains('.') { 0.0 } else { 1.0 };
        Some((pointer, Timestamp::parse(time)?.seconds_since(&occurred) + cut_off))
    };
    let expiries: Vec<_> =
        strings_by_pointer(&event["payload"]).into_iter().filter_map(expiry).collect();
    let latest = |is_ours: &dyn Fn(&str) -> bool| {
        expiries
            .iter()
            .filter(|(pointer, _)| is_ours(pointer))
            .map(|(_, seconds)| *seconds)
            .reduce(f64::max)
    };
    latest(&|pointer| pointer.contains(word))
        .or_else(|| latest(&|pointer| GRANTS.iter().all(|(_, word)| !pointer.contains(word))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_grant_is_read_from_its_own_member() {
        let granted = |kind, payload| {
            seconds_granted(
                kind,
                &json!({"occurredAt": "2030-01-01T00:00:00.5Z", "payload": payload}),
            )
        };
        let [soon, late] = ["2030-01-01T00:00:02.5Z", "2030-01-01T01:10:00.5+01:00"];
        let both = json!({"ownership": {"start_by": late}, "executionLeaseExpiresAt": soon, "deadline": late});
        assert_eq!(granted(PayloadKind::Start, both.clone()), Some(2.0));
        assert_eq!(granted(PayloadKind::Accept, both.clone()), Some(600.0));
        assert_eq!(granted(PayloadKind::Offer, both), None);
        let whole_seconds = json!({"lease": {"expiresAt": "2030-01-01T00:00:01Z"}});
        assert_eq!(granted(PayloadKind::Start, whole_seconds), Some(1.5));
    }
}
