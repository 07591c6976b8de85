//! A request holds its slot while it runs, and gives it back however its caller leaves.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::busy::{MOST_HELD, await_service};
use super::waiting::wait_for_exit;
use crate::tenon::control::caller::{Caller, Pending, Stop};
use crate::tenon::control::case::{Delivery, Probe};
use crate::tenon::control::reply::Reply;
use crate::tenon::wire::{self, LONGEST_LINE};
use wirefault_core::Tally;

/// How long the requests run. The second length is for a machine too slow for the first.
const RUNNING_TIMES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];

/// Starts more and more waits on `terminal`, until the target refuses one of them or a ping.
pub(super) fn held_while_running(
    caller: Caller,
    terminal: &Value,
    tally: &mut Tally,
) -> Result<(), Stop> {
    for time in RUNNING_TIMES {
        let wait = Probe::new("a wait that fills a slot", &wait_for_exit(terminal, time, time * 2));
        let mut running = Vec::new();
        let last_ping = start_until_refused(caller, &wait, &mut running)?;
        let is_refused = last_ping.defers();
        let pinged = Instant::now();
        // The replies are awaited in any case, so that later checks find the slots free.
        let (mut any_refused, mut all_were_running) = (is_refused, true);
        for (started, mut pending) in running {
            let reply = pending.reply_by(started + time * 2 + caller.target.timeout)?;
            any_refused |= reply.as_ref().is_some_and(Reply::defers);
            all_were_running &= pinged < started + time
                && reply.is_some_and(|reply| reply.result()["met"] == false);
        }
        if any_refused {
            tally.pass();
            return Ok(());
        } else if all_were_running {
            let observed = format!("it still served with {MOST_HELD} requests running");
            return Err(last_ping.wrong(observed, "busy").into());
        }
    }
    Err(Stop::Unproven(format!("{MOST_HELD} waits could not be kept running at once")))
}

/// Returns the reply to the last ping.
fn start_until_refused<'a>(
    caller: Caller<'a>,
    wait: &Probe,
    running: &mut Vec<(Instant, Pending<'a>)>,
) -> Result<Reply, Stop> {
    loop {
        running.push((Instant::now(), caller.open(wait)?));
        let reply = caller.send_once(&Probe::new("ping beside running requests", &wire::ping()))?;
        if reply.defers() || running.len() == MOST_HELD {
            return Ok(reply);
        }
    }
}

/// Leaves `cap` times in each way, which uses up every slot if that way keeps one.
pub(super) fn freed_on_leaving(caller: Caller, cap: usize) -> Result<(), Stop> {
    let requests = [
        ("sent nothing", json!(""), Delivery::Eof),
        ("sent half a request", json!(r#"{"v":3,"#), Delivery::Eof),
        ("did not read a success", wire::ping(), Delivery::Line),
        ("did not read an error", wire::request("nope", json!({})), Delivery::Line),
        ("sent too much", json!(format!("${{pad:{}}}", LONGEST_LINE + 1)), Delivery::Line),
    ];
    for (way, request, delivery) in requests {
        let name = format!("ping after callers that {way}");
        for _ in 0..cap {
            drop(caller.open(&Probe { delivery, ..Probe::new(way, &request) })?);
            await_service(caller, &name, || ())?;
        }
    }
    Ok(())
}
