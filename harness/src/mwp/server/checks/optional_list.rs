//! The profiles that a server may offer beyond `core`.

use wirefault_core::Check;

use super::core_list::{CLASSIFY, PROTECTED, stops_at};
use super::{Entry, audit, collapse, logs, metrics, refusals, timing, tls};
use crate::mwp::oracle::Stage;

const NOTE: &str = "page: Implementation note";

fn shared(profile: &'static str, check: Check) -> Entry {
    Entry::new(check.in_profile(profile))
}

fn alone(profile: &'static str, check: Check) -> Entry {
    shared(profile, check.alone())
}

/// Some of these end with a wait for late reactions, during which the others run.
fn in_turns(profile: &'static str, check: Check) -> Entry {
    shared(profile, check.in_turns())
}

#[rustfmt::skip]
pub(super) fn entries() -> Vec<Entry> {
    vec![
        shared("tls", Check::must("mwp/tls/version", &["MWP-EVT-008"],
            "The server speaks WebSocket over TLS 1.3.",
            "Enable TLS 1.3 on the listener, or on the proxy in front of it.")).with_cases(|| vec![tls::case_to_save()]).by(tls::version).before_authentication(),
        shared("work", Check::must("mwp/work/forbidden", &["MWP-ADM-014", "MWP-MSN-004", CLASSIFY],
            "A Worker who authorizes or offers work, or changes a Membership, gets AUTH_FORBIDDEN.",
            "Check the actor's role after verification, and refuse with AUTH_FORBIDDEN.")),
        shared("work", Check::must("mwp/work/revision", &["MWP-EVT-007", CLASSIFY],
            "A Command on a WorkItem or Membership is accepted with the right `expectedRevision`, and gets REVISION_CONFLICT with any other.",
            "Compare `expectedRevision` in every Command that changes structured state.")),
        shared("work", Check::must("mwp/work/ownership", &["MWP-WRK-004", "MWP-WRK-013", CLASSIFY],
            "An owner with an old Ownership Epoch gets WORK_STALE_OWNERSHIP, and the loser of an offer cannot take the WorkItem.",
            "Compare the Ownership Epoch on every Command that executes work, and end an offer once it is accepted.")).in_lane(5),
        shared("work", Check::must("mwp/work/lapsed-owner", &["MWP-WRK-004", "MWP-WRK-013", CLASSIFY],
            "An Agent whose ownership ran out cannot act on a WorkItem that another now owns.",
            "Compare the actor with the current owner on every Command that executes work.").unless_ruled_out()).in_lane(0),
        shared("work", Check::must("mwp/work/lease", &["MWP-WRK-013", "MWP-WRK-014", CLASSIFY],
            "A Command under an expired or earlier Execution Lease gets WORK_LEASE_EXPIRED, and a new session revokes the lease.",
            "Compare the Lease ID and its expiry on every Command that cites one, and revoke an Agent's leases when it reconnects.")).in_lane(2),
        shared("work", Check::must("mwp/work/offer", &["MWP-WRK-003", "MWP-WRK-004", "MWP-EXT-004"],
            "Accepting an offer that has expired gets WORK_OFFER_EXPIRED.",
            "Compare the offer's expiry with the time of acceptance.").unless_ruled_out()).in_lane(5),
        shared("work", Check::must("mwp/work/transitions", &["MWP-WRK-003", "MWP-EXT-004"],
            "A Command that the WorkItem's state does not permit gets INVALID_STATE_TRANSITION.",
            "Look every transition up in the table of section 10.2.")),
        shared("work", Check::must("mwp/refusal/work", &["MWP-EVT-004", "MWP-EVT-007"],
            "A refused Command leaves its WorkItem as it was.",
            "Change a WorkItem only after every check has passed, or roll the change back.")).with_cases(refusals::work_cases),
        shared("audit", Check::must("mwp/audit/record", &["MWP-SDV-018", "MWP-SDV-016"],
            "After each failed verification, the audit record holds the first failing stage and a specific reason.",
            "Write the record where verification stops, with the semantic stage rather than the place in your code."))
            .with_faults(|fault| fault.stage != Stage::Complete && !fault.is_long() && stops_at(fault.stage, fault)).by(audit::stages).in_lane(3),
        alone("audit", Check::must("mwp/audit/admission", &["MWP-ADM-012"],
            "A failure in the Admission path is recorded with the stage `admission`.",
            "Use that one stage for everything that fails after the six, and tell the causes apart by reason.")).by(audit::stages),
        shared("audit", Check::must("mwp/audit/access", &["MWP-SDV-018", PROTECTED],
            "An audit record cannot be read without the token.",
            "Refuse every request to the hook that lacks the world's `controlToken`.")).by(audit::access),
        shared("audit", Check::must("mwp/audit/secrets", &["MWP-AUT-002", PROTECTED],
            "An audit record holds no token or private key.",
            "Record identifiers and hashes, never the session or the key itself.")).by(audit::secrets),
        shared("audit", Check::should("mwp/audit/fields", &[NOTE],
            "An audit record names the release, the Action and correlation IDs, the signing hash, and whether state changed.",
            "Add `release`, `actionId`, `correlationId`, `signingHash` and `stateChanged` where they are known.")).by(audit::fields),
        in_turns("admission", Check::must("mwp/admission/log", &["MWP-ADM-003", "MWP-ADM-012", "MWP-SDV-018"],
            "Whatever goes wrong with the Admission Log, the Command fails closed and looks like any refused signature.",
            "Treat every outcome but a validated record as AUTH_INVALID_SIGNATURE.")).by(collapse::signatures).in_lane(0),
        in_turns("admission", Check::must("mwp/admission/registry", &["MWP-SDV-011", "MWP-SDV-018"],
            "With Registry evidence unavailable or incomplete, the Command fails closed and looks like any refused signature.",
            "Fail stage 4, with the same error as for an unknown key.")).by(collapse::signatures).in_lane(3),
        in_turns("admission", Check::must("mwp/admission/recovery", &["MWP-EXT-005"],
            "Once an outage is over, the Command that it stopped succeeds under its original Action ID.",
            "Record nothing under an Action ID until its Command is accepted.").unless_ruled_out()).in_lane(2),
        in_turns("admission", Check::must("mwp/admission/revocation", &["MWP-SDV-014", "MWP-SDV-018"],
            "A key that is revoked during a connection stops working at once, and looks like any refused signature.",
            "Resolve the key against current Registry evidence for every Command.")).by(collapse::revocation).in_lane(1),
        alone("admission", Check::must("mwp/admission/backdating", &["MWP-ADM-010", "MWP-ADM-012"],
            "A Command backdated to before its key was revoked gets AUTH_INVALID_SIGNATURE.",
            "Check the key's interval at the trusted acceptance time as well as at `issuedAt`.")).in_lane(1),
        alone("epochs", Check::must("mwp/epochs/membership", &["MWP-MSN-010", "MWP-EXT-005"],
            "When a Membership Epoch advances during a session, the old one gets MEMBERSHIP_STALE and the new one works.",
            "Read the current epoch for every Command, rather than once for the session.")).in_lane(0),
        in_turns("pressure", Check::must("mwp/pressure/retry", &["MWP-EVT-011", CLASSIFY],
            "BACKPRESSURE and RATE_LIMITED say when to retry, and after that wait the Command succeeds exactly once.",
            "Set `retryable` and `retryAfterMs`, round the wait up, and apply nothing while refusing.")).in_lane(5),
        alone("pressure", Check::should("mwp/pressure/isolation", &["MWP-EVT-011"],
            "While one Group is under backpressure, the same Agent's other Groups keep working.",
            "Apply the limit to the Group, not to the connection or the server.")).in_lane(1),
        shared("observability", Check::should("mwp/observability/logs", &[NOTE],
            "The server's output holds no token, key or whole signed document.",
            "Log stable IDs and hashes instead.").run_wide()).with_cases(refusals::of_each_kind).by(logs::scan),
        alone("metrics", Check::should("mwp/metrics/labels", &[NOTE],
            "No metric's label holds an identifier or hash that a refused caller chose.",
            "Label refusals by their public code, and keep identifiers for logs and exemplars.")).by(metrics::labels),
        alone("metrics", Check::should("mwp/metrics/series", &[NOTE],
            "Repeating the same refusals adds no series to any metric.",
            "Give every label a closed set of values.")).with_cases(metrics::series_cases).by(metrics::series),
        alone("timing", Check::should("mwp/timing/refusals", &["MWP-SDV-018"],
            "No gap in response time is found between refusals whose cause a sender cannot know.",
            "Do the same work on every path, for example by verifying against a decoy key.")).by(timing::compare),
    ]
}
