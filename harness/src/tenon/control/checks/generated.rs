//! Generated requests. Each gets its expected answer from the faults that built it.

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;
use proptest::{option, prop_oneof};
use serde_json::{Value, json};
use wirefault_core::generation::{Budget, Generated, generate_within};
use wirefault_core::{Job, Tally};

use super::Run;
use super::fixed::Runner;
use crate::tenon::control::case::{Case, Echo, Expect};
use crate::tenon::control::reply::OK;
use crate::tenon::wire::{self, STATE, WAIT};

const BUDGET: Budget =
    Budget { cases: 200, shrink_steps: 200, shrink_time: Duration::from_secs(5) };

#[derive(Debug, Clone)]
struct Built {
    case: Case,
    faults: BTreeSet<String>,
}

impl Generated for Built {
    fn traits(&self) -> BTreeSet<String> {
        self.faults.clone()
    }
}

impl Built {
    fn new(faults: Vec<String>, request: Value, expect: Expect) -> Self {
        let name = if faults.is_empty() { "no fault".into() } else { faults.join(", ") };
        Self { case: Case::new(name, request, expect), faults: faults.into_iter().collect() }
    }
}

fn run_strategy(run: &Run, job: &Job, strategy: impl Strategy<Value = Built>) -> Tally {
    let mut runner = Runner::new(run);
    generate_within(job, BUDGET, &strategy, |built| {
        let mut tally = runner.run(&built.case)?;
        tally.spread = tally.codes.iter().map(|code| (code.clone(), 1)).collect();
        Some(tally)
    })
}

/// A member's value, or `None` to leave it out.
type Member = Option<Value>;

/// One in `odds + 1` is faulty, which the flag tells.
fn sometimes(
    odds: u32,
    valid: impl Strategy<Value = Member> + 'static,
    faulty: impl Strategy<Value = Member> + 'static,
) -> BoxedStrategy<(Member, bool)> {
    prop_oneof![odds => valid.prop_map(|value| (value, false)), 1 => faulty.prop_map(|value| (value, true))].boxed()
}

fn text(pattern: &'static str) -> BoxedStrategy<Member> {
    pattern.prop_map(|text| Some(json!(text))).boxed()
}

fn among(values: Value) -> BoxedStrategy<Member> {
    select(values.as_array().cloned().unwrap_or_default()).prop_map(Some).boxed()
}

fn no_string() -> BoxedStrategy<Member> {
    among(json!([null, true, 7, 2.5, [], ["a"], {}, {"a": "b"}]))
}

fn no_object() -> BoxedStrategy<Member> {
    among(json!([null, false, 0, "", "{}", [], [{}]]))
}

fn no_short_string() -> BoxedStrategy<Member> {
    prop_oneof![Just(None), no_string(), text("|[a-c]{129,140}|é{65,70}")].boxed()
}

/// Any number of faults in one envelope: the first in decode order decides.
pub(super) fn envelopes(run: &Run, job: &Job) -> Tally {
    let other_version =
        prop_oneof![-2i64..3, 4i64..1 << 31].prop_map(|version| Some(json!(version)));
    let no_integer = prop_oneof![Just(None), among(json!(["3", 3.5, null, [3], {"v": 3}]))];
    let members = (
        option::weighted(0.12, "[x-z][a-c]{0,8}|V|ID|Action|param"),
        sometimes(3, Just(Some(json!(3))), prop_oneof![other_version, no_integer]),
        sometimes(5, text(r#"[a-c0-9 "\\/é中😀-]{1,32}|[a-c]{120,128}"#), no_short_string()),
        sometimes(
            3,
            among(json!(["ping", "intent.list"])),
            prop_oneof![text("x[a-c.]{0,20}"), no_short_string()],
        ),
        sometimes(
            3,
            prop_oneof![Just(None), Just(Some(json!({})))],
            prop_oneof![among(json!([{"x": 1}])), no_object()],
        ),
    );
    let spelling = (
        Just([0, 1, 2, 3, 4]).prop_shuffle(),
        select(&["", " ", "\t "][..]),
        option::weighted(0.08, 0.0..1.0),
    );
    let strategy =
        (members, spelling).prop_map(|((extra, v, id, action, params), (order, space, cut))| {
            let is = |member: &Member, kind: fn(&Value) -> bool| member.as_ref().is_some_and(kind);
            let is_short =
                |value: &Value| value.as_str().is_some_and(|text| (1..=128).contains(&text.len()));
            let any_string = if is(&id.0, Value::is_string) { Echo::Echoed } else { Echo::Null };
            let in_decode_order = [
                (cut.is_some(), "cut short", "malformed_json", Echo::Null),
                (extra.is_some(), "extra member", "malformed_json", any_string),
                (v.1 && !is(&v.0, Value::is_i64), "no integer v", "malformed_json", any_string),
                (
                    v.1 && is(&v.0, Value::is_i64),
                    "another version",
                    "unsupported_version",
                    any_string,
                ),
                (id.1, "bad id", "malformed_json", Echo::Null),
                (
                    action.1 && !is(&action.0, is_short),
                    "bad action",
                    "malformed_json",
                    Echo::Echoed,
                ),
                (
                    params.1 && !is(&params.0, Value::is_object),
                    "params no object",
                    "invalid_params",
                    Echo::Echoed,
                ),
                (
                    action.1 && is(&action.0, is_short),
                    "unknown action",
                    "unknown_action",
                    Echo::Echoed,
                ),
                (
                    params.1 && is(&params.0, Value::is_object),
                    "extra parameter",
                    "invalid_params",
                    Echo::Echoed,
                ),
            ];
            let faults: Vec<_> = in_decode_order.into_iter().filter(|fault| fault.0).collect();
            let (code, echo) =
                faults.first().map_or((OK, Echo::Echoed), |fault| (fault.2, fault.3));

            let extra = (extra.as_deref().unwrap_or_default(), extra.as_ref().map(|_| json!(0)));
            let members =
                [("v", v.0), ("id", id.0), ("action", action.0), ("params", params.0), extra];
            let spell = |index: usize| {
                Some(format!(
                    "\"{}\"{space}:{space}{}",
                    members[index].0,
                    members[index].1.as_ref()?
                ))
            };
            let line = format!(
                "{{{space}{}}}",
                order.into_iter().filter_map(spell).collect::<Vec<_>>().join(",")
            );
            let length = line.chars().count();
            let line: String = line
                .chars()
                .take(cut.map_or(length, |share| (length as f64 * share) as usize))
                .collect();
            let names = faults.iter().map(|fault| fault.1.into()).collect();
            Built::new(names, line.into(), Expect { id: echo, ..Expect::one_of(&[code]) })
        });
    run_strategy(run, job, strategy)
}

/// Calls of an intent that does not exist, so that even a wrongly accepted one reaches no provider.
pub(super) fn params(run: &Run, job: &Job) -> Tally {
    const UUID: &str = "[0-9a-fA-F]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-a[0-9a-f]{3}-[0-9A-F]{12}";
    let absent = || Just(None::<Value>);
    let scoped = |keys: &'static str, id: BoxedStrategy<Member>| {
        (keys, id).prop_map(|(key, id)| Some(json!({key: id})))
    };
    let bad_name = text(
        r"wirefault\.[a-c]{1,5}(\.v0[0-9]?|\.v|\.1|\.v1a|\.v1\.|\.\.v1|-\.v1|[A-C_ é]\.v1)|-wirefault\.v1|wirefault\.a{116,120}\.v1",
    );
    let bad_scope = prop_oneof![
        scoped(
            "workspaceID|tabID|paneID",
            prop_oneof![no_string(), text("[0-9a-f]{0,31}")].boxed()
        ),
        scoped("userGestureID|paneId|x", text(UUID)),
        no_object(),
        absent(),
    ];
    let bad_timeout =
        prop_oneof![-9i64..=0, 60_001i64..1 << 40].prop_map(|millis| Some(json!(millis)));
    let members = [
        sometimes(
            6,
            text(r"wirefault(\.[a-c0-9]([a-c0-9-]{0,6}[a-c0-9])?){0,4}\.v[1-9][0-9]{0,3}"),
            prop_oneof![bad_name, no_string(), absent()],
        ),
        sometimes(12, among(json!([{}, null, 1, "a", [], {"a": [1]}])), absent()),
        sometimes(
            6,
            prop_oneof![among(json!([{}])), scoped("workspaceID|tabID|paneID", text(UUID))],
            bad_scope,
        ),
        sometimes(
            6,
            prop_oneof![absent(), text(r"[a-c]{1,5}(\.[a-c0-9]{1,5}){0,3}")],
            prop_oneof![no_string(), text(r"|a\.|a\.\.b|A\.b|a_b|a-|a{129,135}")],
        ),
        sometimes(
            6,
            prop_oneof![absent(), text("[a-c é]{1,20}|a{505,512}")],
            prop_oneof![no_string(), text("|a{513,520}|é{257,260}")],
        ),
        sometimes(
            6,
            prop_oneof![absent(), (1_000..=60_000).prop_map(|millis| Some(json!(millis)))],
            prop_oneof![bad_timeout, among(json!([null, "200", 1.5, [1]]))],
        ),
        sometimes(12, absent(), among(json!([0, "a", {}]))),
    ];
    let strategy = members.prop_map(|members| {
        let keys = ["name", "input", "scope", "target", "idempotencyKey", "timeoutMs", "extra"];
        let named = || keys.into_iter().zip(&members);
        let faults: Vec<_> =
            named().filter(|(_, member)| member.1).map(|(key, _)| format!("bad `{key}`")).collect();
        let params = named().filter_map(|(key, member)| Some((key, member.0.clone()?))).collect();
        let codes: &[&str] = if faults.is_empty() {
            &["tenon.unknown-intent", "intent_not_found"]
        } else {
            &["invalid_params"]
        };
        Built::new(faults, envelope("intent.send", params), Expect::one_of(codes))
    });
    run_strategy(run, job, strategy)
}

/// Inputs that break a read-only intent's schema. One that reached the provider could be a strike.
pub(super) fn inputs(run: &Run, job: &Job) -> Tally {
    let not_within = |most: i64| {
        let numbers =
            prop_oneof![-9..=0i64, most + 1..1 << 40].prop_map(|number| Some(json!(number)));
        prop_oneof![numbers, among(json!([null, "1", 1.5, true, [1]]))].boxed()
    };
    let required =
        |wrong: BoxedStrategy<Member>| prop_oneof![Just(None), no_string(), wrong].boxed();
    let mut left_out = Tally::default();
    let mut fault =
        |intent: &'static str, valid: Value, key: &'static str, wrong: BoxedStrategy<Member>| {
            let built = wrong.prop_map(move |wrong| {
                let mut input = valid.clone();
                input
                    .as_object_mut()
                    .expect("inputs are objects")
                    .extend(wrong.map(|wrong| (key.into(), wrong)));
                let params = json!({"name": intent, "input": input, "scope": {}});
                let expect =
                    Expect { not_started: true, ..Expect::one_of(&["tenon.invalid-input"]) };
                Built::new(
                    vec![format!("{intent} with a bad `{key}`")],
                    envelope("intent.send", params),
                    expect,
                )
            });
            // A case that is not sent must not be counted.
            (!run.discovery.leaves_out(intent, &mut left_out)).then(|| built.boxed())
        };
    let faults = [
        fault(STATE, json!({}), "limit", not_within(256)),
        fault(STATE, json!({}), "cursor", prop_oneof![no_string(), text("a{513,520}")].boxed()),
        fault(STATE, json!({}), "unknown", no_string()),
        fault("workspace.pane.owner.v1", json!({}), "paneID", required(text("[0-9a-f-]{0,35}"))),
        fault("filesystem.path.exists.v1", json!({}), "path", required(text(""))),
        fault(WAIT, json!({"timeoutMs": 1}), "condition", required(text("|EXIT|exit |[a-c]{1,8}"))),
    ];
    [run_strategy(run, job, Union::new(faults.into_iter().flatten())), left_out]
        .into_iter()
        .collect()
}

/// With a fixed `id`, so that a seed gives the same bytes in every run.
fn envelope(action: &str, params: Value) -> Value {
    json!({"v": wire::VERSION, "id": "generated", "action": action, "params": params})
}
