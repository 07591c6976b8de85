//! The checks of `tenon-client`, and the scripts that are their cases.

use wirefault_core::Check;

use super::script::Script;
use crate::clients::RECOVERY;

const HANDLING: &[&str] = &["page: Handling failure"];
const BUSY: &[&str] = &["page: busy is a cap doing its job"];
const WAIT: &str = "Sleep for all of `retryAfterMs`. The app never sends `retryAfterMilliseconds`.";

#[rustfmt::skip]
pub(super) fn rows() -> Vec<(Check, &'static [Script])> {
    vec![
        (Check::must("tenon-client/send/accepted", HANDLING,
            "An intent that succeeds is reported as a success.",
            "Decide by the reply's `ok`, not by what its `result` holds."),
            &[Script::Accepted]),
        (Check::must("tenon-client/send/refused", HANDLING,
            "`ok: false` is never reported as a success, whichever layer it comes from.",
            "Check `ok` on every reply, and take a code that you do not know as a failure."),
            &[Script::ControlError, Script::KernelError, Script::DomainError, Script::NotReady]),
        (Check::must("tenon-client/send/no-reply", HANDLING,
            "A connection that closes without a reply is not reported as a success.",
            "Report success only on `ok: true`."),
            &[Script::NoReply]),
        (Check::must("tenon-client/send/split-reply", HANDLING,
            "A reply that arrives in pieces is read whole.",
            "Read until the line feed. One read may give only a part of the reply."),
            &[Script::SplitReply]),
        (Check::must("tenon-client/send/outcome-unknown", &["page: Errors", "page: Handling failure"],
            "A failure after the provider may have run is not reported as a success. Sending the write again warns.",
            "Send a write again only after `busy`, `not_ready` or `outcome: notStarted`. Otherwise report that the outcome is unknown."),
            &[Script::InternalError, Script::HandlerFailed, Script::DeadlineWhileRunning]),
        (Check::must("tenon-client/cancelled/not-retried", &["page: user-cancelled is a result"],
            "`user-cancelled` is a result: it is reported as such and not retried.",
            "Give `user-cancelled` a branch of its own, which ends the task as `cancelled`."),
            &[Script::UserCancelled]),
        (Check::must("tenon-client/wait/met", &["page: A timeout is not always an error"],
            "A wait is reported as met only on `met: true`, `met: false` is no error, and an error is not `met: false`.",
            "Check `met`, not just `ok`."),
            &[Script::WaitMet, Script::WaitNotMet, Script::WaitDeadline, Script::WaitWithoutTerminal]),
        (Check::must("tenon-client/confirmation/expired", &["page: Lifecycle failures"],
            "An expired confirmation is not retried with a longer timeout.",
            "Report the failure. Nobody answered, and a longer timeout only routes around that."),
            &[Script::ConfirmationExpired]),
        (Check::must("tenon-client/cursor/walk", &["page: Domain errors"],
            "A paged read that is reported as a success holds every page.",
            "Follow `nextCursor` until it is null."),
            &[Script::Walk]),
        (Check::must("tenon-client/busy/unending", BUSY,
            "When `busy` never lifts, every retry waits, and a client that gives up reports no success. Whether the loop ends is recorded.",
            "Wait after every refusal, and report a failure when the retries run out."),
            &[Script::UnendingBusy]),
        (Check::must("tenon-client/busy/jitter", BUSY,
            "Of many waits, none is shorter than the delay that `busy` gives.",
            "Add jitter on top of the delay, and never take it off."),
            &[Script::RepeatedBusy]),
        (Check::must("tenon-client/busy/with-delay", BUSY,
            "`busy` is not retried before the delay that it gives.",
            WAIT).in_profile(RECOVERY),
            &[Script::Busy]),
        (Check::must("tenon-client/busy/without-delay", BUSY,
            "`busy` without a delay, as the app sends it, is handled as a refusal. Retrying it in a tight loop warns.",
            "Back off by a delay of your own when the error gives none.").in_profile(RECOVERY),
            &[Script::BusyWithoutDelay]),
        (Check::must("tenon-client/busy/overloaded", &["page: Errors"],
            "A retryable intent error is handled as a refusal. Retrying it before its delay warns.",
            WAIT).in_profile(RECOVERY),
            &[Script::Overloaded, Script::OverloadedAsInTheApp]),
        (Check::must("tenon-client/cursor/invalidated", &["page: Domain errors"],
            "`cursor-invalidated` restarts the walk.",
            "Drop the cursor and the pages read so far, and begin again.").in_profile(RECOVERY),
            &[Script::CursorInvalidated]),
    ]
}
