//! Starts a client under test with one task, watches it, and reads the outcome that it reports.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdout, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wirefault_core::check::trace::Trace;
use wirefault_core::check::{Direction, TraceLine};
use wirefault_core::launch::process::Process;
use wirefault_core::launch::{Environment, Log, without_bom};
use wirefault_core::settings::{Implementation, Settings};
use wirefault_core::support::{deadline, user_files};

use crate::transport::socket::Meter;

/// The version of the contract: the task file and the outcome line.
pub(crate) const FORMAT: u32 = 1;
const TASK_VARIABLE: &str = "WIREFAULT_TASK";
/// A longer line is a log.
const LONGEST_OUTCOME_LINE: u64 = 64 << 10;
const MOST_CONNECTIONS: usize = 256;
const MOST_MESSAGES: usize = 4096;
/// The memory that a client may cost in one scenario. A right one needs a few dozen KiB.
const MOST_BYTES: usize = 8 << 20;

/// What a client reports to have become of its task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ReportedOutcome {
    /// It was done.
    Succeeded,
    /// It was refused.
    Failed,
    /// No answer settled it.
    Unknown,
    /// A person declined (Tenon).
    Cancelled,
    /// A wait ended before its condition held (Tenon).
    NotMet,
}

/// The last line on a client's stdout that is a JSON object with an `outcome`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct OutcomeLine {
    pub outcome: ReportedOutcome,
    /// After a walk that succeeded: the `id` of every node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<String>>,
    /// Names the client in the report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub implementation: Option<Implementation>,
}

/// The client's half of the contract: reads the task, does it, and prints the outcome line.
#[cfg(feature = "cli")]
pub(crate) fn act_as_client<Task: serde::de::DeserializeOwned>(
    perform: impl FnOnce(Task) -> (ReportedOutcome, Option<Vec<String>>),
) -> Result<(), wirefault_core::Error> {
    let path = std::env::var_os(TASK_VARIABLE).map(std::path::PathBuf::from).ok_or_else(|| {
        wirefault_core::Error::new(
            "no task: this is a client, so start it with `wirefault run SUITE -- …`",
        )
    })?;
    let task = user_files::parse_versioned(&path, &user_files::read_text(&path)?, FORMAT)?;
    let (outcome, items) = perform(task);
    let implementation = Some(Implementation {
        name: "wirefault reference client".into(),
        version: env!("CARGO_PKG_VERSION").into(),
    });
    wirefault_core::support::text::print_line(serde_json::json!(OutcomeLine {
        outcome,
        items,
        implementation
    }))
}

/// What has passed between a client and the scripted server. Clones share it.
#[derive(Clone)]
pub(crate) struct Traffic {
    seen: Arc<Mutex<Seen>>,
    /// The server refuses for ever, so a client that never stops is no surprise.
    is_unending: bool,
}

#[derive(Default)]
struct Seen {
    trace: Trace,
    connections: usize,
    messages: usize,
    bytes: usize,
    last_heard: Option<Instant>,
    requests: usize,
    first_request: Option<Instant>,
    /// The sum of the waits that the server has imposed, and the end of the last.
    imposed: Duration,
    free_at: Option<Instant>,
    objection: Option<String>,
}

impl Traffic {
    pub fn new(is_unending: bool) -> Self {
        Self { seen: Arc::default(), is_unending }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().expect("no panic under the lock")
    }

    pub fn connected(&self) {
        self.seen().connections += 1;
    }

    /// Counts memory that the client has cost, even with a message that it never finishes. False
    /// once that is too much.
    pub fn charge(&self, bytes: usize) -> bool {
        let mut seen = self.seen();
        seen.bytes += bytes;
        seen.bytes <= MOST_BYTES
    }

    pub fn meter(&self) -> Meter {
        let traffic = self.clone();
        Arc::new(move |bytes| traffic.charge(bytes))
    }

    pub fn record(&self, direction: Direction, bytes: &[u8]) {
        let mut seen = self.seen();
        if direction == Direction::Received {
            seen.messages += 1;
            seen.last_heard = Some(Instant::now());
        }
        seen.trace.record(direction, bytes);
    }

    /// Counts a valid try at the task.
    pub fn requested(&self) {
        let mut seen = self.seen();
        seen.requests += 1;
        seen.first_request.get_or_insert_with(Instant::now);
    }

    /// The client has reason to wait this long from now, so that time does not count against it.
    pub fn impose(&self, wait: Duration) {
        let (mut seen, now) = (self.seen(), Instant::now());
        let covered_until = seen.free_at.map_or(now, |free_at| free_at.max(now));
        seen.imposed += (now + wait).saturating_duration_since(covered_until);
        seen.free_at = Some(covered_until.max(now + wait));
    }

    /// Notes why the server refused something that the script did not ask it to refuse.
    pub fn object(&self, reason: &str) {
        let mut seen = self.seen();
        seen.trace.note(&format!("refused: {reason}"));
        seen.objection.get_or_insert(reason.into());
    }

    /// Whether the client has sent all that will be looked at. The server then answers no more.
    pub fn is_full(&self) -> bool {
        let seen = self.seen();
        seen.requests >= if self.is_unending { 12 } else { 32 }
            || seen.connections > MOST_CONNECTIONS
            || seen.messages > MOST_MESSAGES
            || seen.bytes > MOST_BYTES
    }

    /// Once it has made a request, each message earns the client one more `timeout`, up to a few in all.
    fn deadline(&self, timeout: Duration) -> Option<Instant> {
        let Seen { first_request, imposed, free_at, last_heard, .. } = *self.seen();
        let in_all = imposed + timeout * if self.is_unending { 1 } else { 3 };
        let quiet_since = free_at.max(last_heard)?;
        Some((quiet_since + timeout).min(first_request? + in_all))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(ExitStatus),
    /// We stopped it when its time ran out.
    OutOfTime,
    /// We stopped it because it would not stop sending.
    Persisted,
}

/// One start of a client, once it and all its children have ended.
#[derive(Debug, Clone)]
pub(crate) struct ClientRun {
    pub ending: Ending,
    /// `Err` if its outcome line breaks the contract.
    pub line: Option<Result<OutcomeLine, String>>,
    /// The end of its stderr and of the rest of its stdout.
    pub output: String,
    pub was_unending: bool,
    pub connections: usize,
    pub requests: usize,
    pub objection: Option<String>,
    pub trace: Vec<TraceLine>,
}

impl ClientRun {
    pub fn outcome(&self) -> Option<&OutcomeLine> {
        self.line.as_ref()?.as_ref().ok()
    }

    pub fn reported_outcome(&self) -> Option<ReportedOutcome> {
        self.outcome().map(|line| line.outcome)
    }
}

/// Runs the client to its end. `drain` must wait until the server has read all that it sent.
pub(crate) fn client_run(
    settings: &Settings,
    task: &impl Serialize,
    mut environment: Environment,
    traffic: &Traffic,
    drain: impl FnOnce(),
) -> Result<ClientRun, String> {
    let folder = tempfile::tempdir().map_err(|error| format!("no temporary folder: {error}"))?;
    let path = std::path::absolute(folder.path().join("task.json"));
    let path = path.map_err(|error| format!("no temporary folder: {error}"))?;
    user_files::write_private(&path, user_files::pretty_json(task))
        .map_err(|error| error.to_string())?;
    environment.push((TASK_VARIABLE, path.into()));
    let (process, _, stdout) = Process::launch(settings, &environment)?;
    let log = process.log.clone();
    let last_line = Arc::new(Mutex::new(None));
    let reader = thread::spawn({
        let (log, last_line) = (log.clone(), Arc::clone(&last_line));
        move || keep_outcome_line(stdout, log, &last_line)
    });
    let line_so_far = || last_line.lock().expect("no panic under the lock").clone();

    let mut ending = await_end(&process, traffic, settings);
    let mut line = line_so_far();
    if matches!(ending, Ending::Exited(status) if !status.success()) {
        process.settle();
    }
    drop(process);
    // What it prints because we stop it is not its outcome.
    if let Ending::Exited(_) = ending {
        // A descendant that left the process group can hold the pipe open for ever.
        let patience = if line.is_some() { Duration::from_secs(1) } else { settings.timeout() };
        deadline::poll(Instant::now() + patience, || reader.is_finished().then_some(()));
        line = line_so_far();
    }
    drain();
    if traffic.is_full() {
        (ending, line) = (Ending::Persisted, None);
    }
    let seen = traffic.seen();
    Ok(ClientRun {
        ending,
        line: line
            .map(|line| serde_json::from_value(line).map_err(|error| user_files::explain(&error))),
        output: log.tail(&settings.secrets),
        was_unending: traffic.is_unending,
        connections: seen.connections,
        requests: seen.requests,
        objection: seen.objection.clone(),
        trace: seen.trace.lines(),
    })
}

fn await_end(process: &Process, traffic: &Traffic, settings: &Settings) -> Ending {
    // The usual 60 s by default. A client starts once per scenario, so a short `timeout` shortens it.
    let to_start = settings.startup_timeout.map_or(settings.timeout() * 6, Duration::from_secs_f64);
    let started_by = Instant::now() + to_start;
    let due = || traffic.deadline(settings.timeout()).unwrap_or(started_by);
    let ended = || match process.exit_status() {
        Some(status) => Some(Ending::Exited(status)),
        None if traffic.is_full() => Some(Ending::Persisted),
        None => (Instant::now() > due()).then_some(Ending::OutOfTime),
    };
    deadline::poll(started_by + settings.timeout() * 4 + Duration::from_secs(60), ended)
        .unwrap_or(Ending::OutOfTime)
}

/// All of stdout goes to `log` too, so that a line that was meant as the outcome can be seen.
fn keep_outcome_line(
    stdout: ChildStdout,
    mut log: Log,
    last_line: &Mutex<Option<Value>>,
) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    let mut line = Vec::new();
    while stdout.by_ref().take(LONGEST_OUTCOME_LINE).read_until(b'\n', &mut line)? > 0 {
        if let Ok(value) = serde_json::from_slice::<Value>(without_bom(&line))
            && value.get("outcome").is_some()
        {
            *last_line.lock().expect("no panic under the lock") = Some(value);
        }
        log.write_all(&line)?;
        line.clear();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_that_the_server_imposes_is_not_the_clients_time() {
        let (timeout, wait) = (Duration::from_secs(1), Duration::from_secs(100));
        let (traffic, started) = (Traffic::new(false), Instant::now());
        traffic.requested();
        // Two waits that overlap are one, and a shorter one does not end it.
        [wait, wait, Duration::ZERO].into_iter().for_each(|wait| traffic.impose(wait));
        let deadline = traffic.deadline(timeout).unwrap();
        assert!((started + wait + timeout..=Instant::now() + wait + timeout).contains(&deadline));
        assert!(traffic.seen().imposed <= wait + started.elapsed());
    }
}
