//! Every check of the suite, in running order.

use wirefault_core::Check;

use super::Need::{self, *};
use super::Way::{self, Fixed, Generated, RunWide, Scenario};
use super::{
    Entry, busy, cli, confirmation, discovery, framing, generated, idempotency, paging, starting,
    waiting,
};
use crate::tenon::control::safety::{CAPACITY, FOCUS, PROMPT, STRIKE, WRITE};
use crate::tenon::wire::error_rules::ids;

// Sections of the errors page.
const CONTROL: &str = "page: Control-plane codes";
const ERRORS: &str = "page: Errors";
const NOT_FOUND: &str = "page: intent_not_found is deliberately ambiguous";
const BUSY: &str = "page: busy is a cap doing its job";
const DOMAIN: &str = "page: Domain errors";
const CANCELLED: &str = "page: user-cancelled is a result";
const LIFECYCLE: &str = "page: Lifecycle failures";
const TIMEOUT: &str = "page: A timeout is not always an error";

// The files that decide what the page leaves out. A check that mixes both kinds of rule cites both.
const SOCKET: &str = "source: Sources/TenonApp/CLISocketServer.swift";
const CODEC: &str = "source: Sources/TenonIntentCore/CLIProtocol.swift";
const PARAMETERS: &str = "source: Sources/TenonIntentCore/CLIAction.swift";
const DISPATCHER: &str = "source: Sources/TenonIntentCore/IntentDispatcher.swift";
const RESULT: &str = "source: Sources/TenonIntentCore/IntentResult.swift";
const VALUES: &str = "source: Sources/TenonIntentCore/IntentValue.swift";
const CONTRACTS: &str = "source: Sources/TenonCore/CoreIntentRules.swift";
const CLI: &str = "source: Sources/TenonCLI/main.swift";
const DESIGN: &str = "source: docs/design-intent-bus.md";

fn core(way: Way, check: Check) -> Entry {
    let check = match way {
        RunWide => check.run_wide(),
        Generated(_) => check.generated(),
        Fixed | Scenario(_) => check,
    };
    Entry { check, needs: &[], way }
}

fn offered(profile: &str, needs: &'static [Need], way: Way, check: Check) -> Entry {
    Entry { needs, ..core(way, check.in_profile(profile)) }
}

#[rustfmt::skip]
pub(super) fn entries() -> Vec<Entry> {
    vec![
        core(Fixed, Check::must(
            "tenon/layers/source", &[ERRORS, CODEC],
            "Each failure comes from its own layer, and `source` names it.",
            "Keep control errors and intent errors apart; never fold one into the other.")),
        core(Fixed, Check::must(
            "tenon/framing/lines", &[SOCKET],
            "A request ends at its first LF, or at the end of input, however its bytes arrive.",
            "Buffer until LF or the end of input, and decode what came before it.")),
        core(Scenario(framing::one_reply), Check::must(
            "tenon/framing/one-reply", &[SOCKET],
            "Each connection gets exactly one reply, and is then closed.",
            "Write one line and close; tenon-cli reads until the end.")),
        core(Fixed, Check::must(
            "tenon/decode/malformed", &[CONTROL, CODEC],
            "A request that does not decode gets malformed_json.",
            "Answer before closing, and check the envelope's members and their types.")),
        core(Fixed, Check::must(
            "tenon/decode/order", &[CODEC],
            "Of several faults, the first in decode order decides the code.",
            "Check size, JSON, members, `v`, `id`, `action`, `params`, the action's name, then its parameters.")),
        core(Fixed, Check::must(
            "tenon/decode/id-echo", &[CODEC],
            "A reply echoes the request's `id` once that has been read, and has a null one before.",
            "Carry the `id` into every refusal after the JSON has been parsed.")),
        core(Fixed, Check::must(
            "tenon/decode/actions", &[CONTROL],
            "Anything but the five actions gets unknown_action.",
            "Compare the action's name exactly.")),
        core(Fixed, Check::must(
            "tenon/decode/odd-input", &[CODEC],
            "Input on which JSON decoders differ gets some proper answer.",
            "Accept it or answer malformed_json, but do not crash or drop the connection.")),
        core(Fixed, Check::must(
            "tenon/version/skew", &[CONTROL, CODEC],
            "An older or newer client gets unsupported_version.",
            "Compare `v` for equality with 3.")),
        core(Fixed, Check::must(
            "tenon/params/invalid", &[CONTROL, PARAMETERS],
            "A bad, missing or extra parameter gets invalid_params.",
            "Validate every parameter before the intent is looked up; null never means omitted.")),
        core(Fixed, Check::must(
            "tenon/bounds/bytes", &[CODEC],
            "A request of 1 MiB is served, and a longer one gets payload_too_large.",
            "Count the bytes before the LF; the bound is inclusive.")),
        core(Fixed, Check::must(
            "tenon/bounds/structure", &[CODEC],
            "Depth, values, members and keys are accepted up to their bounds and refused above them.",
            "The root is at depth 1, containers count as values, and every bound is inclusive.")),
        core(Fixed, Check::must(
            "tenon/bounds/fields", &[CODEC, PARAMETERS],
            "Each field is accepted up to its bound and refused above it.",
            "Count bytes, not characters, and refuse instead of clamping.")),
        core(Fixed, Check::must(
            "tenon/bounds/input", &[VALUES],
            "An intent's input is refused for its size only above 65,536 bytes.",
            "Measure the compact encoding; the bound is inclusive.")),
        core(Fixed, Check::must(
            "tenon/bounds/reply", &[ERRORS, CODEC],
            "A refused request gets its error even if its `id` is too long to echo.",
            "Answer with a null `id` when the echo would make the reply too large to send.")),
        core(Scenario(discovery::describe_collapses), Check::must(
            "tenon/hidden/describe", &[NOT_FOUND],
            "Describing a hidden intent looks exactly like describing an absent one.",
            "Look the name up in the caller's own projection, and give one answer when it is not there.")),
        core(Scenario(discovery::list_agrees), Check::must(
            "tenon/hidden/list", &[NOT_FOUND],
            "An intent can be described exactly if intent.list has it.",
            "Serve both actions from the same projection.")),
        core(Fixed, Check::must(
            "tenon/lifecycle/before-provider", &[LIFECYCLE, DISPATCHER],
            "A call that fails at the boundary gets the kernel's code, and no provider runs.",
            "Check lookup, schema, authorisation, key and provider before execution, and keep `details`.")),
        core(Fixed, Check::must(
            "tenon/domain/errors", &[DOMAIN, DISPATCHER],
            "A provider's failure arrives as a domain code, with its reason and provider.",
            "Pass the provider's error on whole, with `details` and `providerID`.")),
        core(Scenario(discovery::namespaces), Check::must(
            "tenon/domain/namespaces", &[DOMAIN],
            "Every declared domain code is namespaced, the core ones under dev.tenon.core.",
            "Prefix each of a contract's `domainErrors` with its owner's ID.")),
        core(Fixed, Check::must(
            "tenon/cursor/invalid", &[DOMAIN, DISPATCHER],
            "A workspace cursor that is not current gets cursor-invalidated.",
            "Refuse the cursor, so that the caller restarts its walk.")),
        core(Generated(generated::envelopes), Check::must(
            "tenon/generated/envelopes", &[CODEC],
            "Any mix of faults in an envelope gets the code and `id` of the first.",
            "Compare the saved case with the decode order.")),
        core(Generated(generated::params), Check::must(
            "tenon/generated/params", &[PARAMETERS],
            "A call gets invalid_params exactly if one of its parameters is wrong.",
            "Compare the saved case with the rules for that parameter.")),
        offered("terminal", &[Terminal], Scenario(waiting::not_met), Check::must(
            "tenon/wait/not-met", &[TIMEOUT],
            "A wait that expires succeeds with `met`: false.",
            "Settle normally when the condition is not reached in time.")),
        offered("terminal", &[Terminal], Scenario(waiting::deadline_covers_execution), Check::must(
            "tenon/deadline/execution", &[LIFECYCLE, RESULT],
            "A call that outlasts its deadline gets tenon.deadline-exceeded.",
            "Let `timeoutMs` cover the provider's execution too.")),
        offered("startup", &[SlowStart], Scenario(starting::not_ready), Check::must(
            "tenon/startup/not-ready", &[CONTROL],
            "Until it can serve an action, a target answers it with not_ready. An empty intent.list is a warning.",
            "Answer not_ready, with the request's `id`, until the handler is attached and the core intents are loaded.")),
        offered("cli", &[Cli], Scenario(cli::failures), Check::must(
            "tenon/cli/failures", &[ERRORS, CLI],
            "tenon-cli prints the target's error whole, and does not exit 0.",
            "Print the reply's `error` as JSON on stdout, and exit 1.")),
        offered("cli", &[Cli], Scenario(cli::relay), Check::must(
            "tenon/cli/relay", &[ERRORS, CLI],
            "tenon-cli relays refusals, retry delays and version skew as failures.",
            "Keep every member of the error, and exit 1.")),
        offered("capacity", &[Allowance(CAPACITY)], Scenario(busy::refused), Check::must(
            "tenon/busy/refused", &[BUSY, SOCKET],
            "Past its cap, a target answers busy instead of queueing.",
            "Hold a slot from the connection until its reply, and answer busy when none is free.")),
        offered("capacity", &[Allowance(CAPACITY)], Scenario(busy::one_reply), Check::must(
            "tenon/busy/one-reply", &[BUSY, SOCKET],
            "At the cap, each request gets exactly one reply.",
            "Close the connection after busy, without serving its request.")),
        offered("capacity", &[Allowance(CAPACITY)], Scenario(busy::recovers), Check::must(
            "tenon/busy/recovers", &[BUSY],
            "Once the slots are free, a target serves again.",
            "Give a slot back whenever its connection ends.")),
        offered("capacity", &[Allowance(CAPACITY)], Scenario(busy::retry_delay), Check::must(
            "tenon/busy/retry-delay", &[BUSY],
            "busy says when to retry. A missing delay is a warning, and a malformed one a failure.",
            "Add `retryAfterMs`, a whole number, to the error.")),
        offered("focus", &[Allowance(FOCUS)], Fixed, Check::must(
            "tenon/params/focus", &[CONTROL, PARAMETERS],
            "app.focus with a parameter gets invalid_params.",
            "Validate the parameters before taking focus.")),
        offered("hidden", &[Allowance(PROMPT)], Fixed, Check::must(
            "tenon/lifecycle/audience", &[LIFECYCLE, DISPATCHER],
            "A hidden intent is refused before its provider runs.",
            "Check the caller's audience on every send.")),
        offered("hidden", &[HiddenIntent], Scenario(discovery::send_collapses), Check::should(
            "tenon/hidden/send", &[NOT_FOUND],
            "Sending a hidden intent looks exactly like sending an absent one.",
            "Look the name up in the caller's own projection before validating its input.")),
        offered("policy", &[Allowance(PROMPT), Allowance(WRITE), Prompts], Scenario(confirmation::expires), Check::must(
            "tenon/confirmation/expires", &[LIFECYCLE, DISPATCHER],
            "A policy operation that nobody confirms expires, and runs nothing.",
            "Fail closed at the deadline, and give CLI callers no standing consent.")),
        offered("dialogs", &[Allowance(PROMPT), Declined], Scenario(confirmation::declined), Check::must(
            "tenon/confirmation/declined", &[CANCELLED],
            "A question that is declined is an answer, and is not retryable.",
            "Give user-cancelled, tenon.denied or an empty choice, with `retryable`: false.")),
        offered("dialogs", &[Allowance(PROMPT), Unanswered], Scenario(confirmation::deadline_covers_confirmation), Check::must(
            "tenon/deadline/confirmation", &[LIFECYCLE],
            "The deadline covers a dialog too. Waiting past it is a warning.",
            "Dismiss the dialog at the deadline, and answer tenon.deadline-exceeded.")),
        offered("write", &[Allowance(WRITE)], Scenario(paging::files), Check::must(
            "tenon/domain/files", &[DOMAIN, DISPATCHER],
            "A file that is missing or is not text gets its own domain code.",
            "Map each failure to the code that the contract declares for it.")),
        offered("write", &[Allowance(WRITE)], Scenario(paging::stale_cursors), Check::must(
            "tenon/cursor/stale", &[DOMAIN, CONTRACTS],
            "A cursor from before a change is refused or flagged, as its contract says.",
            "Tie each cursor to the version that it was made from.")),
        offered("keyed", &[Allowance(WRITE), Keyed], Scenario(idempotency::keys), Check::must(
            "tenon/idempotency/keys", &[DISPATCHER],
            "A keyed intent needs a key, replays its result, and refuses the key with other input or another `target`.",
            "Store the input, the `target` and the result under the caller, the intent and the key.")),
        offered("strike", &[Allowance(STRIKE), Allowance(WRITE)], Fixed, Check::must(
            "tenon/domain/vanished-pane", &[DOMAIN],
            "A call scoped to a pane or workspace that is gone gets a declared code. tenon.handler-failed is a warning.",
            "Return pane-not-found or workspace-not-found, and declare it: the kernel counts an undeclared code as a strike.")),
        offered("strike", &[Allowance(STRIKE)], Generated(generated::inputs), Check::must(
            "tenon/generated/inputs", &[DISPATCHER, CONTRACTS],
            "Input that breaks an intent's schema gets tenon.invalid-input.",
            "Validate the input against `inputSchema` before the provider runs.")),
        core(RunWide, Check::must(
            ids::ENVELOPE, &[ERRORS, CODEC],
            "Every reply is one well-formed envelope, and every error has `source`, `code` and `message`.",
            "Build all replies in one place, from typed values.")),
        core(RunWide, Check::must(
            ids::CONTROL_CODES, &[CONTROL],
            "Every control error has one of the nine codes.",
            "Map the failure to one of the nine, or report it as an intent error.")),
        core(RunWide, Check::must(
            ids::INTENT_STRUCTURE, &[CODEC, DISPATCHER],
            "Every intent error has `retryable`, `outcome` and `requestID`, with the values that its code fixes.",
            "Keep the kernel's diagnostics when you put them on the wire.")),
        core(RunWide, Check::must(
            ids::INTENT_CODES, &[DOMAIN, RESULT],
            "Every intent error has a kernel code, or a domain code that its intent declares.",
            "Add the code to the contract's `domainErrors`, or return one of those.")),
        core(RunWide, Check::must(
            ids::NO_INTERNAL_ERROR, &[CONTROL],
            "No request gets internal_error.",
            "It marks a defect: replay the saved request and see what went wrong.")),
        core(RunWide, Check::should(
            ids::RETRY_DELAY_NAME, &[ERRORS],
            "A retry delay is named `retryAfterMs`.",
            "Rename it: tenon-cli drops `retryAfterMilliseconds`.").unless_ruled_out()),
        core(RunWide, Check::must(
            ids::DUMPS, &[ERRORS, DESIGN],
            "An error holds structured diagnostics, and no exception text, database's error, private key or path of the target's own.",
            "Log the exception, and send a code and a reason.")),
        offered("secrets", &[Secrets], RunWide, Check::must(
            ids::SECRETS, &[DESIGN],
            "No error holds a declared secret, in any encoding.",
            "Build `details` from named fields only.")),
    ]
}
