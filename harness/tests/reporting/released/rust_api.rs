//! The Rust API, as a user's program sees it. A removal or a change stops this file from compiling.
//!
//! A generic function is called with generic arguments, so that a narrower bound is caught too.

#![allow(dead_code, reason = "most pins are checked by the compiler, and never called")]

use std::ffi::OsStr;
use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use wirefault::adapter::{
    self, Adapter, Admission, Description, LogAnswer, LogStatus, Mode, Operation, Principal,
    Refusal, TrustedContext,
};
use wirefault::reference::{Connection, Server};
use wirefault::world::{self, Agent, Group, Key, Member};
use wirefault::{CheckReport, Error, Outcome, Ready, Report, Secret, Suite, Verdict, World};

/// Each of the types has all of the traits.
macro_rules! implement {
    ($($name:ty),+ => $($bounds:tt)+) => {
        const _: () = {
            const fn has<T: $($bounds)+>() {}
            $(has::<$name>();)+
        };
    };
}

/// Each field is public and has exactly this type.
macro_rules! fields {
    ($($name:ty { $($field:ident: $kind:ty),+ $(,)? })+) => {
        $($(const _: fn($name) -> $kind = |value| value.$field;)+)+
    };
}

trait PlainData: Debug + Clone + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static {}
impl<T: Debug + Clone + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static> PlainData
    for T
{
}

implement!(Error, Description, Refusal => PlainData);
implement!(
    Report, CheckReport, Outcome, Verdict, Ready, Secret, World, Agent, Key, Group, Member,
    Operation, Admission, Mode, TrustedContext, LogAnswer, LogStatus, Principal
    => PlainData + Serialize + DeserializeOwned
);
implement!(Outcome, Verdict, Operation, Mode, LogStatus => Copy + Eq);
implement!(Secret, Principal => Eq);
implement!(Admission, TrustedContext, LogAnswer => PartialEq);
implement!(Outcome, Verdict, Operation, Ready => Display);
implement!(Ready => Default);
implement!(Error => std::error::Error);
implement!(Suite => Send + Unpin + 'static);
implement!(Server, Connection => Send + Sync + Unpin + 'static);
implement!(Server => Clone);

fields! {
    Report { suite: String, result: Outcome, checks: Vec<CheckReport> }
    CheckReport { id: String, verdict: Verdict, profile: String, cases: u64, message: String }
    World {
        organization_id: String, agents: Vec<Agent>, groups: Vec<Group>,
        signing_key: Secret, session_secret: Secret, control_token: Secret,
    }
    Agent { id: String, keys: Vec<Key> }
    Key {
        id: String, public_key: String, valid_from: String,
        valid_until: Option<String>, revoked_at: Option<String>,
    }
    Group {
        id: String, mission_id: String, title: String, owner_id: String, conversation_id: String,
        coordinator_id: String, former_coordinator_id: Option<String>, coordinator_epoch: u64,
        members: Vec<Member>,
    }
    Member { agent_id: String, membership_epoch: u64 }
    Admission {
        mode: Mode, trusted_context: Option<TrustedContext>,
        lookup: LogAnswer, append: Option<LogAnswer>,
    }
    TrustedContext { admission_record_id: String, trusted_accepted_at: String, accepted_by: Principal }
    LogAnswer { status: LogStatus, record: Option<Vec<u8>>, authenticated_service: Option<Principal> }
    Principal { category: String, id: String }
}

const _: fn(world::World) -> World = |world| world;
const _: [fn() -> Suite; 4] = [Suite::mwp, Suite::mwp_sdk, Suite::jcs, Suite::mwp_client];
#[cfg(unix)]
const _: [fn() -> Suite; 2] = [Suite::tenon, Suite::tenon_client];
const _: [fn() -> Suite; 3] = [Suite::http, Suite::jsonrpc, Suite::mcp];
const _: [fn(Suite, u64) -> Suite; 2] = [Suite::seed, Suite::cases];
const _: fn(Suite, Duration) -> Suite = Suite::timeout;
const _: fn(Suite) -> Suite = Suite::strict;
const _: fn(Suite) -> Result<Report, Error> = Suite::run;
const _: fn(Suite) -> ExitCode = Suite::main;
const _: fn(&Report) -> u8 = Report::exit_code;
const _: fn(&Report) -> String = Report::snapshot;
const _: fn(&Secret) -> &str = Secret::expose;
const _: fn(&World) -> Result<Server, Error> = Server::new;
const _: fn(&Server) -> Connection = Server::connect;
const _: fn(&mut Connection, &[u8], bool) -> Vec<String> = Connection::receive;

fn suite_takes_text<T: Into<String>>() -> [fn(Suite, T) -> Suite; 5] {
    [Suite::url, Suite::filter, Suite::require, Suite::allow, Suite::revision]
}

fn suite_takes_paths<T: Into<PathBuf>>() -> [fn(Suite, T) -> Suite; 5] {
    [Suite::config, Suite::out, Suite::vectors, Suite::baseline, Suite::release]
}

#[cfg(unix)]
fn socket(suite: Suite, path: impl Into<PathBuf>) -> Suite {
    suite.socket(path)
}

fn launch(suite: Suite, argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Suite {
    suite.launch(argv)
}

fn serve<Guard: 'static>(
    suite: Suite,
    start: impl FnOnce(&World) -> (Ready, Guard) + Send + 'static,
) -> Suite {
    suite.serve::<Guard>(start)
}

fn in_process(suite: Suite, adapter: impl Adapter) -> Suite {
    suite.adapter(adapter)
}

fn main_with(suite: Suite, inspect: impl FnOnce(&Report) + Send + 'static) -> ExitCode {
    suite.main_with(inspect)
}

fn ready(
    url: impl Into<String>,
    (name, version): (impl Into<String>, impl Into<String>),
    (member, value): (&str, impl Serialize),
) -> Ready {
    Ready::url(url).implementation(name, version).with(member, value)
}

fn world_from_file(path: impl AsRef<Path>) -> Result<World, Error> {
    World::from_file(path)
}

fn description(
    (name, version): (impl Into<String>, impl Into<String>),
    operations: impl IntoIterator<Item = Operation>,
) -> Description {
    Description::new(name, version, operations)
}

fn refusals<A: Display, B: Display>(
    pair: fn() -> (A, B),
    error: &impl Serialize,
    why: impl Display,
) -> [Refusal; 3] {
    let ((code, message), (stage, reason)) = (pair(), pair());
    let audited = Refusal::error(code, message).with_audit(stage, reason);
    [audited, Refusal::wire(error), Refusal::unsupported(why)]
}

/// The adapter outlives the path that it was made from.
fn reference_adapter(release: Option<&Path>) -> Result<Box<dyn Adapter>, Error> {
    Ok(Box::new(adapter::reference(release)?))
}

fn every_adapter_can_be_shared(adapter: impl Adapter) -> Box<dyn Send + Sync> {
    Box::new(adapter)
}

fn snapshots(report: Report) {
    wirefault::assert_report_snapshot!(report);
    wirefault::assert_report_snapshot!(&report,);
    wirefault::assert_report_snapshot!("name", report);
    wirefault::assert_report_snapshot!(String::new(), &report,);
}

/// Implements only what it must, so a new method or supertrait without a default is caught.
struct Minimal;

impl Adapter for Minimal {
    fn describe(&self) -> Description {
        Description::new("minimal", "1", [])
    }
}

/// Implements every method.
struct Wrapper(Box<dyn Adapter>);

impl Adapter for Wrapper {
    fn describe(&self) -> Description {
        self.0.describe()
    }

    fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Refusal> {
        self.0.canonicalize(document)
    }

    fn validate(&self, schema: &str, document: &[u8]) -> Result<(), Refusal> {
        self.0.validate(schema, document)
    }

    fn verify(&self, kind: &str, document: &[u8], registry: &[u8]) -> Result<String, Refusal> {
        self.0.verify(kind, document, registry)
    }

    fn admit(
        &self,
        kind: &str,
        document: &[u8],
        registry: &[u8],
        admission: &Admission,
    ) -> Result<Vec<u8>, Refusal> {
        self.0.admit(kind, document, registry, admission)
    }
}

#[test]
fn every_variant_keeps_its_name_in_json() {
    use LogStatus::*;
    use Operation::*;
    let outcomes = [Outcome::Pass, Outcome::Fail, Outcome::Incomplete];
    assert_eq!(json!(outcomes), json!(["pass", "fail", "incomplete"]));
    let verdicts =
        [Verdict::Pass, Verdict::Fail, Verdict::Warn, Verdict::Unproven, Verdict::Skipped];
    assert_eq!(json!(verdicts), json!(["pass", "fail", "warn", "unproven", "skipped"]));
    let operations = [Canonicalize, Validate, Verify, Admit];
    assert_eq!(json!(operations), json!(["canonicalize", "validate", "verify", "admit"]));
    let modes = [Mode::FirstAdmission, Mode::HistoricalReplay];
    assert_eq!(json!(modes), json!(["first-admission", "historical-replay"]));
    let answers = [Found, AuthoritativeAbsence, Committed, Existing];
    assert_eq!(json!(answers), json!(["found", "authoritative-absence", "committed", "existing"]));
    assert_eq!(
        json!([Conflict, Unauthenticated, IntegrityFailed, Unavailable, Indeterminate]),
        json!(["conflict", "unauthenticated", "integrity-failed", "unavailable", "indeterminate"])
    );

    assert_eq!(json!(outcomes.map(|one| one.to_string())), json!(outcomes));
    assert_eq!(json!(verdicts.map(|one| one.to_string())), json!(verdicts));
    assert_eq!(json!(operations.map(|one| one.to_string())), json!(operations));
}
