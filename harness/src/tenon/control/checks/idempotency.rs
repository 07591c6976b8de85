//! A keyed intent: one key, one execution.

use serde_json::Value;

use super::{ScenarioRun, discovery};
use crate::tenon::control::caller::Stop;
use crate::tenon::control::case::Expect;
use crate::tenon::control::reply::OK;
use crate::tenon::wire;

pub(super) fn keys(scenario: &mut ScenarioRun) -> Result<(), Stop> {
    let call = scenario.run.target.declared.keyed.as_ref().expect("the check needs it");
    scenario.run.discovery.require(&call.name)?;
    if call.input == call.other_input {
        return Err(Stop::Unproven(
            "`keyed` needs an `other_input` that differs from its `input`".into(),
        ));
    }
    let keyed = |input: &Value, key: &str| {
        wire::with(wire::send(&call.name, input.clone()), "idempotencyKey", key)
    };
    let refusal = |code| Expect { not_started: true, ..Expect::one_of(&[code]) };
    let key = wire::uuid();
    let first = scenario.caller.accepted("a keyed call", &keyed(&call.input, &key))?;
    scenario
        .caller
        .accepted("the other input under its own key", &keyed(&call.other_input, &wire::uuid()))?;

    scenario.expect(
        "no key",
        &wire::send(&call.name, call.input.clone()),
        &refusal("tenon.invalid-input"),
    )?;
    scenario.expect(
        "the key with other input",
        &keyed(&call.other_input, &key),
        &refusal("tenon.idempotency-conflict"),
    )?;
    // The first call named no `target`, so any target makes this one differ from it.
    let (contract, _) = discovery::contract(&scenario.caller, &call.name)?;
    if let Some(provider) = contract.result()["providers"][0].as_str() {
        scenario.expect(
            "the key with a `target`",
            &wire::with(keyed(&call.input, &key), "target", provider),
            &refusal("tenon.idempotency-conflict"),
        )?;
    }
    let again = scenario.expect(
        "the same key and input",
        &keyed(&call.input, &key),
        &Expect::one_of(&[OK]),
    )?;
    if again.is_ok() && again.result() != first.result() {
        scenario
            .tally
            .findings
            .push(again.wrong("it gave another result", "the first call's result"));
    }
    Ok(())
}
