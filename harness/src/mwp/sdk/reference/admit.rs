//! Admission in the reference adapter.

use wirefault_core::json::Json;

use super::Library;
use crate::library::AdmissionLog;
use crate::mwp::oracle::admission::{self, BINDINGS, LogAnswer, LogStatus, Mode, TrustedContext};
use crate::mwp::oracle::{Principal, Rejection, Timestamp, Verified, stages};

impl Library {
    pub(super) fn admitted(
        &self,
        verified: &Verified,
        log: &AdmissionLog,
    ) -> Result<Vec<u8>, Rejection> {
        if self.has("context-before-lookup") && log.mode() == Mode::FirstAdmission {
            log.trusted_context();
        }
        let mut answer = self.look_up(verified, log);
        let is_absent = answer.status == LogStatus::AuthoritativeAbsence;
        if log.mode() == Mode::HistoricalReplay && is_absent {
            let made_up = admission::candidate(verified, &own_context());
            if self.has("replay-backfills") {
                return Ok(made_up.to_bytes());
            } else if self.has("appends-in-replay") {
                self.append(verified, log, &made_up);
            }
        }
        if admission::is_new(log.mode(), &answer)? {
            let candidate = self.prepare(verified, log)?;
            answer = self.append(verified, log, &candidate);
            admission::check_appended(&answer)?;
            if self.has("service-from-context") {
                answer.authenticated_service =
                    candidate.member("acceptedBy").and_then(Principal::from_json);
            }
            if self.has("trusts-candidate") {
                return Ok(candidate.to_bytes());
            }
        } else if self.has("appends-what-it-found") && log.mode() == Mode::FirstAdmission {
            self.append(verified, log, &admission::parse_record(&answer)?);
        }
        self.validated(verified, &answer)
    }

    /// What Admission takes the six stages to have established.
    pub(super) fn as_admitted(&self, mut verified: Verified, document: &[u8]) -> Verified {
        if self.has("organization-from-document")
            && let Ok(document) = Json::parse(document)
            && let Some(own) = document.member("organizationId").and_then(Json::as_str)
        {
            verified.organization_id = own.into();
        }
        if self.has("revocation-hides-expiry") && verified.key.revoked_at.is_some() {
            verified.key.valid_until = None;
        }
        verified
    }

    fn look_up(&self, verified: &Verified, log: &AdmissionLog) -> LogAnswer {
        let hash = match self.has("looks-up-other-hash") {
            true => stages::sha256_id(verified.signing_hash.as_bytes()),
            false => verified.signing_hash.clone(),
        };
        let mut answer = self.with_retry(|| log.lookup(&verified.organization_id, &hash));
        if self.has("outage-as-absence") && answer.status != LogStatus::Found {
            answer.status = LogStatus::AuthoritativeAbsence;
        }
        answer
    }

    fn prepare(&self, verified: &Verified, log: &AdmissionLog) -> Result<Json, Rejection> {
        let mut context = log.trusted_context();
        if let Some(context) = &mut context {
            if self.has("constant-record-id") {
                context.admission_record_id = "urn:wirefault:record".into();
            }
            if let Some(time) = Timestamp::parse(&context.trusted_accepted_at)
                && self.has("respells-accepted-at")
            {
                context.trusted_accepted_at = time.to_string();
            }
            if self.has("appends-before-checking") {
                return Ok(admission::candidate(verified, context));
            }
        }
        admission::prepare(verified, context.as_ref())
    }

    fn append(&self, verified: &Verified, log: &AdmissionLog, candidate: &Json) -> LogAnswer {
        let record = if self.has("appends-empty-record") {
            b"{}".to_vec()
        } else if self.has("indented-candidate") {
            format!("{:#}\n", candidate.to_value()).into()
        } else {
            candidate.to_bytes()
        };
        let organization = match self.has("appends-under-key-id") {
            true => &verified.key.id,
            false => &verified.organization_id,
        };
        self.with_retry(|| log.append(organization, &verified.signing_hash, &record))
    }

    fn with_retry(&self, call: impl Fn() -> LogAnswer) -> LogAnswer {
        match call() {
            LogAnswer { status: LogStatus::Unavailable, .. } if self.has("retries-the-log") => {
                call()
            }
            answer => answer,
        }
    }

    fn validated(&self, verified: &Verified, answer: &LogAnswer) -> Result<Vec<u8>, Rejection> {
        let record = match admission::parse_record(answer) {
            Err(rejection)
                if self.has("record-lengths-unchecked")
                    && rejection.reason.contains("than 512") =>
            {
                stages::parse(answer.record.as_deref().unwrap_or_default())?
            }
            record => record?,
        };
        let mut bindings = BINDINGS.to_vec();
        if self.has("binds-hash-only") {
            bindings = vec!["signingHash"];
        }
        let key_id = record.member("keyId").and_then(Json::as_str).unwrap_or_default();
        if self.has("key-id-in-any-case") && key_id.eq_ignore_ascii_case(&verified.key.id) {
            bindings.retain(|name| *name != "keyId");
        }
        admission::check_bindings(verified, &record, &bindings)?;
        if !self.has("record-authenticates-itself") {
            admission::check_service(answer, &record)?;
        }
        let is_trusted =
            self.has("committed-time-unchecked") && answer.status == LogStatus::Committed;
        if !self.has("allows-backdating") && !is_trusted {
            let misread = self.misread_acceptance(&record);
            admission::check_accepted_at(verified, misread.as_ref().unwrap_or(&record))?;
        }
        Ok(record.to_bytes())
    }
}

fn own_context() -> TrustedContext {
    TrustedContext {
        admission_record_id: "urn:wirefault:record:backfilled".into(),
        trusted_accepted_at: Timestamp::now().to_string(),
        accepted_by: Principal {
            category: "service".into(),
            id: "urn:wirefault:service:replay".into(),
        },
    }
}
