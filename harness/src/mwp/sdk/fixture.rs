//! Valid documents with keys and a Registry of our own, and the cases that faults make of them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use ed25519_dalek::SigningKey;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wirefault_core::json::Json;

use crate::library::case::{Case, Expect};
use crate::library::protocol::{Presented, Request};
use crate::library::{Admission, LogAnswer, LogStatus, Mode, Operation, Principal, TrustedContext};
use crate::mwp::faults::{self, Edit, EditError, Fault, FaultContext, Target};
use crate::mwp::oracle::{Kind, Signer, Stage, Timestamp, base64url, stages};

const TIME: &str = "2026-03-01T12:00:00.250000Z";
const ORGANIZATION: &str = "urn:wirefault:organization";
const DAY: i64 = 86_400;

/// Unsigned content, and the context for its faults.
///
/// The Registry's first binding is the signer's and its second an unrelated one. Templates may use
/// `${time}` (the protected time), `${second}` (the same without fraction and zone), either with
/// `+N` or `-N` seconds, `${fraction}`, `${public-key:ROLE}` and `${other-type}`.
pub(super) struct Fixture {
    pub kind: Kind,
    pub content: Json,
    signer: Principal,
    pub time: Timestamp,
    /// By the roles that they list.
    registries: RefCell<HashMap<Vec<&'static str>, Rc<Json>>>,
}

impl Fixture {
    /// `document` is a valid one of this kind; a signature on it is replaced.
    pub fn new(kind: Kind, document: &Json) -> Option<Self> {
        let signer = match kind.signer(document)? {
            Signer::Exactly(principal) => principal,
            Signer::AnyService => principal("service", "registry"),
        };
        let time = Timestamp::parse(document.get(kind.time_pointer())?.as_str()?)?;
        let content = stages::without_signature(document);
        Some(Self { kind, content, signer, time, registries: RefCell::default() })
    }

    /// The `message.post` Command that the catalogue is written for.
    pub fn command() -> Self {
        let conversation = "urn:wirefault:conversation";
        let command = json!({"protocolVersion": "0.1", "actionId": "urn:wirefault:action",
            "actor": principal("agent", "author"), "sessionEpoch": 7, "membershipEpoch": 2,
            "groupId": "urn:wirefault:group", "conversationId": conversation, "kind": "message.post",
            "correlationId": "urn:wirefault:correlation", "issuedAt": TIME,
            "payload": {"messageId": "urn:wirefault:message", "conversationId": conversation, "content": "hello"}});
        Self::new(Kind::Command, &sorted(command)).expect("it is a Command")
    }

    /// A `verify` case, or an `admit` case in historical replay if the fault edits the record.
    pub fn case(&self, fault: &Fault) -> Result<Case, EditError> {
        let (presented, signing_hash) = self.present(&fault.edits)?;
        let (request, success) = if fault.edits.iter().any(|edit| edit.target() == Target::Record) {
            let record = faults::edit_evidence(
                Target::Record,
                &self.record(&signing_hash),
                &fault.edits,
                self,
            )?;
            let lookup = log_answer(LogStatus::Found, Some(record.clone()));
            let admission = Admission {
                mode: Mode::HistoricalReplay,
                trusted_context: None,
                lookup,
                append: None,
            };
            (Request::Admit { presented, admission: admission.into() }, Expect::record(record))
        } else {
            (Request::Verify(presented), Expect::signing_hash(signing_hash))
        };
        let expect =
            if fault.stage == Stage::Complete { success } else { Expect::failing_at(fault.stage) };
        Ok(Case { basis: fault.basis.clone(), ..Case::new(&fault.name, request, expect) })
    }

    /// The edited document and Registry, and the hash of what was signed.
    pub fn present(&self, edits: &[Edit]) -> Result<(Presented, String), EditError> {
        let signed = faults::sign_document(self.kind, &self.content, edits, self)?;
        let registry = faults::edit_evidence(Target::Registry, &self.registry(edits), edits, self)?;
        let signing_hash =
            stages::sha256_id(&stages::without_signature(&signed.tree).to_lenient_jcs());
        Ok((Presented { kind: self.kind, document: signed.bytes, registry }, signing_hash))
    }

    /// Accepts the document a minute after it was signed.
    pub fn trusted_context(&self) -> TrustedContext {
        TrustedContext {
            admission_record_id: "urn:wirefault:record".into(),
            trusted_accepted_at: self.time.plus_seconds(60).to_string(),
            accepted_by: principal("service", "admission"),
        }
    }

    /// The First-Admission Record that goes with [`Self::trusted_context`].
    pub fn record(&self, signing_hash: &str) -> Json {
        let context = self.trusted_context();
        sorted(json!({"protocolVersion": "0.1", "admissionRecordId": context.admission_record_id,
            "organizationId": self.organization(), "documentKind": self.kind, "signingHash": signing_hash,
            "keyId": key_id("valid"), "principal": self.signer,
            "trustedAcceptedAt": context.trusted_accepted_at, "acceptedBy": context.accepted_by}))
    }

    fn organization(&self) -> &str {
        self.content.member("organizationId").and_then(Json::as_str).unwrap_or(ORGANIZATION)
    }

    /// A key that is not valid is listed only if it is used, which keeps vectors small.
    fn registry(&self, edits: &[Edit]) -> Rc<Json> {
        let days = |count: i64| self.time.plus_seconds(count * DAY).to_string();
        let binding = |role: &str| {
            let ending = |boundary: &str| json!([{"sequence": 1, "recordedAt": days(-2), boundary: days(-1)}]);
            let history = match role {
                "expired" => ending("validUntil"),
                "revoked" => ending("revokedAt"),
                _ => json!([]),
            };
            let owner = if role == "other-agent" {
                principal("agent", "other")
            } else {
                self.signer.clone()
            };
            json!({"keyId": key_id(role), "principal": owner, "algorithm": "Ed25519",
                "publicKey": base64url::encode(signing_key(role).verifying_key()),
                "validFrom": days(if role == "not-yet-valid" { 1 } else { -30 }), "validityHistory": history})
        };
        let is_used = |wanted: &&str| {
            edits.iter().any(|edit| matches!(edit, Edit::Key { role, claim } if claim.as_ref().unwrap_or(role) == wanted))
        };
        let roles = ["valid", "other-agent"]
            .into_iter()
            .chain(["expired", "revoked", "not-yet-valid"].into_iter().filter(is_used));
        let mut registries = self.registries.borrow_mut();
        Rc::clone(registries.entry(roles.collect()).or_insert_with_key(|roles| {
            let bindings: Vec<_> = roles.iter().copied().map(binding).collect();
            sorted(json!({"organizationId": self.organization(), "bindings": bindings})).into()
        }))
    }
}

impl FaultContext for Fixture {
    fn variable(&self, name: &str) -> Option<String> {
        let shifted = |prefix| match name.strip_prefix(prefix)? {
            "" => Some(self.time.clone()),
            seconds => Some(self.time.plus_seconds(seconds.parse().ok()?)),
        };
        match name.split_once(':') {
            Some(("public-key", role)) => {
                Some(base64url::encode(signing_key(role).verifying_key()))
            }
            _ if name == "fraction" => Some(self.time.fraction()),
            _ if name == "other-type" => {
                Some(if self.signer.category == "human" { "agent" } else { "human" }.into())
            }
            _ => shifted("time").map(|time| time.to_string()).or_else(|| {
                shifted("second").map(|time| format!("{}T{}", time.date(), time.clock()))
            }),
        }
    }

    fn key(&self, role: &str) -> Option<(String, SigningKey)> {
        Some((key_id(role), signing_key(role)))
    }
}

/// An answer whose record, if it has one, was written by the service of the trusted context.
pub(super) fn log_answer(status: LogStatus, record: Option<Vec<u8>>) -> LogAnswer {
    LogAnswer {
        status,
        authenticated_service: record.as_ref().map(|_| principal("service", "admission")),
        record,
    }
}

/// The catalogue's long values, as `verify` cases.
pub(super) fn long_values() -> Vec<Case> {
    let fits = |fault: &&Fault| {
        fault.is_long() && fault.edits.iter().all(|edit| edit.target() != Target::Frame)
    };
    let command = Fixture::command();
    let case = |fault| command.case(fault).expect("the catalogue is written for this Command");
    faults::catalogue().iter().filter(fits).map(case).collect()
}

/// The plainest request of an operation, which any working library accepts.
pub(super) fn valid_case(operation: Operation) -> Case {
    let edits = match operation {
        Operation::Admit => vec![Edit::Spell { on: Target::Record, spelling: Default::default() }],
        _ => Vec::new(),
    };
    let plain = Fault {
        name: "plain".into(),
        stage: Stage::Complete,
        basis: Vec::new(),
        edits,
        live: false,
    };
    let case = Fixture::command().case(&plain).expect("it edits nothing");
    let (request, expect) = match operation {
        Operation::Verify | Operation::Admit => return case,
        Operation::Validate => {
            let document = case.request.document().to_vec();
            (Request::Validate { schema: "command".into(), document }, Expect::validity(true))
        }
        Operation::Canonicalize => return Case::plain_canonicalize(),
    };
    Case::new(case.name, request, expect)
}

pub(super) fn principal(category: &str, name: &str) -> Principal {
    Principal { category: category.into(), id: format!("urn:wirefault:{category}:{name}") }
}

/// In the same order whether or not a user's build turns on serde_json's `preserve_order`.
pub(super) fn sorted(mut value: Value) -> Json {
    value.sort_all_objects();
    value.into()
}

fn key_id(role: &str) -> String {
    format!("urn:wirefault:key:{role}")
}

/// Public by design: these keys sign nothing but test vectors.
fn signing_key(role: &str) -> SigningKey {
    thread_local!(static DERIVED: RefCell<HashMap<String, SigningKey>> = RefCell::default());
    let derive = || SigningKey::from_bytes(&Sha256::digest(key_id(role)).into());
    DERIVED.with_borrow_mut(|keys| keys.entry(role.into()).or_insert_with(derive).clone())
}
