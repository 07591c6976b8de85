//! Identifies what a run tested with, so that a report made with other checks is not taken for it.

use hmac_sha256::Hash as Sha256;
use serde_json::json;

use super::vectors::UserCases;
use super::{CheckReport, Definition, Report, judge};
use crate::check::Verdict;
use crate::json::Json;

/// What the report's `checks_digest` must be. It needs nothing but the report.
pub(crate) fn digest_of_report(report: &Report) -> String {
    digest(report, &report.checks, &report.vectors_digest)
}

impl Report {
    /// Takes the claim from a report that bears the name of `suite`, but was made with other checks
    /// or vectors, or with another contract.
    #[doc(hidden)]
    pub fn hold_to(&mut self, suite: &Definition) {
        if suite.awaits_contract() {
            let is_unknown = |check: &CheckReport| suite.kind_of(&check.id).is_none();
            self.has_other_checks =
                self.contract_digest.is_none() || self.checks.iter().any(is_unknown);
            return;
        }
        self.has_other_contract = self.contract_digest != of_contract(suite);
        let unrun = |check| judge::without_evidence(check, Verdict::Skipped, String::new());
        let checks: Vec<_> = suite.checks.iter().map(unrun).collect();
        self.has_other_checks = digest(self, &checks, &of_vectors(suite)) != self.checks_digest;
    }
}

pub(super) fn of_contract(suite: &Definition) -> Option<String> {
    suite.terms().map(|terms| sha256([terms.identity().as_bytes()]))
}

pub(super) fn of_vectors(suite: &Definition) -> String {
    sha256(suite.vectors.iter().copied())
}

/// How the files were named or spaced plays no part.
pub(super) fn of_user_vectors(cases: &UserCases) -> Option<String> {
    (!cases.is_empty()).then(|| sha256([&Json::from(json!(cases)).to_lenient_jcs()[..]]))
}

fn digest(report: &Report, checks: &[CheckReport], vectors: &str) -> String {
    let identity = |check: &CheckReport| {
        let CheckReport { id, level, profile, basis, is_generated, can_be_ruled_out, .. } = check;
        json!([id, level, profile, basis, is_generated, can_be_ruled_out])
    };
    let mut checks: Vec<_> = checks.iter().map(identity).collect();
    let Report { suite, suite_version, user_vectors_digest, contract_digest, .. } = report;
    // The order of a contract's routes is no part of it.
    if contract_digest.is_some() {
        checks.sort_by_cached_key(ToString::to_string);
    }
    let all = json!([suite, suite_version, checks, vectors, user_vectors_digest]).to_string();
    sha256(std::iter::once(&all).chain(contract_digest).map(String::as_bytes))
}

fn sha256<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    parts.into_iter().flat_map(|part| [part, &[0]]).for_each(|bytes| hash.update(bytes));
    format!("sha256:{}", hex::encode(hash.finalize()))
}
