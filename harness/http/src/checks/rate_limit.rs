//! `rate_limit`: enough calls reach 429, and its Retry-After is true.

use std::time::{Duration, Instant};

use wirefault_core::contract::wait;
use wirefault_core::{Finding, Tally};

use crate::contract::Route;
use crate::contract::change::Change;
use crate::tester::{LONGEST_WAIT, Probe, Reply, Tester};

/// For timers, and for a clock that ticks coarsely.
const TOLERANCE: Duration = Duration::from_millis(250);

pub fn run(
    tester: &mut Tester,
    route: &Route,
    limit: u64,
    at: Option<usize>,
) -> Result<Tally, String> {
    if !tester.has_worked(route) {
        tester.confirm(route)?;
    }
    let declared = route.declared().flat_map(|declared| &declared.changes).next().cloned();
    // A DELETE's own request must wait, and a login may count only the calls that fail.
    let changes = match route.method {
        "DELETE" => {
            vec![declared.ok_or("the `rate_limit` of a DELETE needs a `fails` change to send")?]
        }
        _ if route.open_slot(&Change::default()).is_some() => vec![declared.unwrap_or_default()],
        _ => [Some(Change::default()), declared.filter(|_| route.takes_a_password())]
            .into_iter()
            .flatten()
            .collect(),
    };
    // "About that many": a fixed window may end in between, and a bucket may refill.
    let (calls, started) = (3 * limit + 10, Instant::now());
    let mut last = None;
    for change in &changes {
        let probe = Probe {
            change: change.clone(),
            at,
            waits: false,
            kind: "a burst of calls",
            ..Probe::working(route)
        };
        for _ in 0..calls {
            let reply = tester.send(&probe)?;
            if reply.answer.status == 429 {
                return judge_retry_after(tester, &probe, &reply);
            }
            last = Some((probe.clone(), reply));
        }
    }
    let (probe, reply) = last.expect("there was a call");
    // The window is not declared. At this pace, even one of a second would not have filled.
    if started.elapsed().as_secs_f64() * limit as f64 > (calls * changes.len() as u64) as f64 {
        return Err(format!(
            "{calls} calls got no 429, but the server took fewer than {limit} a second"
        ));
    }
    let finding =
        Finding::new("the limit", format!("{calls} calls in a row got no 429."), "no 429");
    Ok(Tally::of(Some(tester.with_evidence(
        finding,
        &probe,
        &reply,
        &format!("429 after about {limit} calls"),
    ))))
}

fn judge_retry_after(tester: &mut Tester, probe: &Probe, refusal: &Reply) -> Result<Tally, String> {
    let wrong = |tester: &Tester, summary: String, observed, reply| {
        let wanted = "a Retry-After, and no 429 once it has passed";
        Ok(Tally::of(Some(tester.with_evidence(
            Finding::new("the limit", summary, observed),
            probe,
            reply,
            wanted,
        ))))
    };
    let stated = refusal.answer.header("retry-after");
    let pause = match (refusal.answer.retry_after(), &stated) {
        (Some(pause), _) => pause,
        (None, Some(_)) => {
            return wrong(
                tester,
                "The 429's Retry-After is malformed.".into(),
                "malformed",
                refusal,
            );
        }
        (None, None) => {
            return wrong(tester, "The 429 has no Retry-After.".into(), "missing", refusal);
        }
    };
    if pause > LONGEST_WAIT.max(tester.api.timeout) {
        let seconds = pause.as_secs();
        return Err(format!(
            "Retry-After is {seconds} s; shorten the window for the test, or raise --timeout to wait for it"
        ));
    }
    wait::sleep(pause + TOLERANCE);
    let retry = tester.send(probe)?;
    match retry.answer.status {
        429 => {
            let summary = format!(
                "It said Retry-After: {}, and after that wait it gave 429 again.",
                stated.unwrap_or_default()
            );
            wrong(tester, summary, "too short", &retry)
        }
        _ => Ok(Tally::answered(&refusal.class)),
    }
}
