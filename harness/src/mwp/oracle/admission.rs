//! First admission and historical replay, against a scripted Admission Log (MWP-ADM-001 to 012).

use serde_json::json;
use wirefault_core::json::Json;

use super::{Principal, Rejection, Stage, Timestamp, Verified, schema, stages};
pub(crate) use crate::library::admission::{Admission, LogAnswer, LogStatus, Mode, TrustedContext};

/// The members that tie a record to what the six stages established.
pub(crate) const BINDINGS: [&str; 5] =
    ["organizationId", "documentKind", "signingHash", "keyId", "principal"];

/// The validated record.
pub(crate) fn admit(verified: &Verified, admission: &Admission) -> Result<Vec<u8>, Rejection> {
    let mut answer = &admission.lookup;
    if is_new(admission.mode, answer)? {
        prepare(verified, admission.trusted_context.as_ref())?;
        answer = admission.append.as_ref().ok_or_else(|| reject("the append was not answered"))?;
        check_appended(answer)?;
    }
    let record = parse_record(answer)?;
    check_bindings(verified, &record, &BINDINGS)?;
    check_service(answer, &record)?;
    check_accepted_at(verified, &record)?;
    Ok(record.to_bytes())
}

/// Whether the lookup's answer calls for a new record, rather than giving one.
pub(crate) fn is_new(mode: Mode, lookup: &LogAnswer) -> Result<bool, Rejection> {
    match (lookup.status, mode) {
        (LogStatus::Found, _) => Ok(false),
        (LogStatus::AuthoritativeAbsence, Mode::FirstAdmission) => Ok(true),
        (LogStatus::AuthoritativeAbsence, Mode::HistoricalReplay) => {
            Err(reject("the record is missing"))
        }
        (status, _) => Err(reject(format!("the lookup ended as {status:?}"))),
    }
}

/// The candidate, if it is fit to be appended.
pub(crate) fn prepare(
    verified: &Verified,
    context: Option<&TrustedContext>,
) -> Result<Json, Rejection> {
    let record = candidate(verified, context.ok_or_else(|| reject("there is no trusted context"))?);
    check_accepted_at(verified, &record)?;
    conforming(record)
}

pub(crate) fn check_appended(answer: &LogAnswer) -> Result<(), Rejection> {
    match answer.status {
        LogStatus::Committed | LogStatus::Existing => Ok(()),
        status => Err(reject(format!("the append ended as {status:?}"))),
    }
}

/// The record that a first admission would append.
pub(crate) fn candidate(verified: &Verified, context: &TrustedContext) -> Json {
    let mut record = bindings(verified);
    record["protocolVersion"] = json!("0.1");
    record["admissionRecordId"] = json!(context.admission_record_id);
    record["trustedAcceptedAt"] = json!(context.trusted_accepted_at);
    record["acceptedBy"] = json!(context.accepted_by);
    record.into()
}

/// An Event offered as its own record (MWP-ADM-011) fails the schema here.
pub(crate) fn parse_record(answer: &LogAnswer) -> Result<Json, Rejection> {
    let record = stages::parse(answer.record.as_deref().unwrap_or_default())
        .map_err(|error| reject(format!("record: {}", error.reason)))?;
    conforming(record)
}

fn conforming(record: Json) -> Result<Json, Rejection> {
    let conforms = schema::wire("first-admission-record").check(&record);
    conforms.map(|()| record).map_err(|violation| reject(format!("record: {violation}")))
}

pub(crate) fn check_bindings(
    verified: &Verified,
    record: &Json,
    names: &[&str],
) -> Result<(), Rejection> {
    let (wanted, record) = (bindings(verified), record.to_value());
    let differing = names.iter().find(|name| wanted[name] != record[name]);
    differing.map_or(Ok(()), |name| Err(reject(format!("the record has another {name}"))))
}

pub(crate) fn check_service(answer: &LogAnswer, record: &Json) -> Result<(), Rejection> {
    match record.member("acceptedBy").and_then(Principal::from_json) {
        service @ Some(_) if service == answer.authenticated_service => Ok(()),
        _ => Err(reject("acceptedBy is not the authenticated service")),
    }
}

pub(crate) fn check_accepted_at(verified: &Verified, record: &Json) -> Result<(), Rejection> {
    let time = record.member("trustedAcceptedAt").and_then(Json::as_str).and_then(Timestamp::parse);
    let time = time.ok_or_else(|| reject("trustedAcceptedAt is not a timestamp"))?;
    verified
        .key
        .check_valid_at(&time)
        .map_err(|problem| reject(format!("at trustedAcceptedAt, {problem}")))
}

fn bindings(verified: &Verified) -> serde_json::Value {
    json!({
        "organizationId": verified.organization_id,
        "documentKind": verified.kind,
        "signingHash": verified.signing_hash,
        "keyId": verified.key.id,
        "principal": verified.key.principal,
    })
}

fn reject(reason: impl std::fmt::Display) -> Rejection {
    Stage::Admission.reject(reason)
}
