//! From tallies to verdicts, and from verdicts to the result and the claim.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::secrets::Secrets;
use super::{Check, Level, SuiteDef, Tally, generate, vectors};
use crate::report::{CheckReport, Outcome, Profiles, Skip, Verdict};

/// The most characters of one piece of evidence that a report keeps.
const LONGEST_EVIDENCE: usize = 2000;

pub(super) fn verdict(
    check: &Check,
    mut tally: Tally,
    secrets: Option<&Secrets>,
    took: Duration,
) -> CheckReport {
    // Redacting comes first, or clipping could leave half a secret unrecognised.
    let safe =
        |text: &str| clip(secrets.map_or_else(|| text.to_owned(), |secrets| secrets.redact(text)));
    for finding in &mut tally.findings {
        finding.texts_mut().for_each(|text| *text = safe(text));
        if !finding.pinned.is_empty() && !generate::is_generator(check.id) {
            let digest = Sha256::digest(serde_json::json!(finding.pinned).to_string());
            finding.observed += &format!(" #{}", hex::encode(&digest[..4]));
        }
        if check.level == Level::Should {
            finding.verdict = Verdict::Warn;
        }
    }
    tally.findings.sort_by_key(|finding| finding.verdict != Verdict::Fail);

    let and_more = |first: &str, count: usize| match count {
        1 => safe(first),
        _ => format!("{} (and {} more)", safe(first), count - 1),
    };
    let (verdict, message) = match (tally.findings.first(), tally.unproven.first()) {
        (Some(finding), unproven) if finding.verdict == Verdict::Fail || unproven.is_none() => {
            (finding.verdict, and_more(&finding.summary, tally.findings.len()))
        }
        (_, Some(reason)) => (Verdict::Unproven, and_more(reason, tally.unproven.len())),
        _ if tally.cases > 0 => (Verdict::Pass, String::new()),
        _ => match tally.ruled_out {
            Some(reason) => return skipped(check, Skip::RuledOut, reason),
            None => (Verdict::Unproven, "no case ran".into()),
        },
    };
    CheckReport {
        cases: tally.cases,
        unproven: tally.unproven.iter().map(|reason| safe(reason)).collect(),
        // Which codes a generator meets depends on the seed; `spread` has them.
        codes: tally
            .codes
            .iter()
            .filter(|_| !generate::is_generator(check.id))
            .map(|code| safe(code))
            .collect(),
        generated: tally.generated,
        spread: tally.spread,
        notes: tally.notes.iter().chain(&tally.ruled_out).map(|note| safe(note)).collect(),
        samples: tally.samples,
        findings: tally.findings,
        milliseconds: took.as_millis() as u64,
        ..bare(check, verdict, message)
    }
}

pub(super) fn skipped(check: &Check, skip: Skip, reason: String) -> CheckReport {
    CheckReport { skip: Some(skip), ..bare(check, Verdict::Skipped, reason) }
}

fn bare(check: &Check, verdict: Verdict, message: String) -> CheckReport {
    CheckReport {
        id: check.id.into(),
        verdict,
        level: check.level,
        profile: check.profile.into(),
        basis: check.basis.iter().map(|&clause| clause.into()).collect(),
        cases: 0,
        message,
        rule: check.rule.into(),
        fix: check.fix.into(),
        skip: None,
        unproven: Vec::new(),
        codes: Vec::new(),
        generated: None,
        spread: Default::default(),
        notes: Vec::new(),
        samples: Default::default(),
        findings: Vec::new(),
        milliseconds: 0,
    }
}

fn clip(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(LONGEST_EVIDENCE) {
        let more = text.len() - end;
        text.replace_range(end.., &format!("… ({more} more bytes)"));
    }
    text
}

/// `cut_short` is whether the target never came up or the run ended early.
pub(crate) fn result_of(checks: &[CheckReport], strict: bool, cut_short: bool) -> Outcome {
    let any = |verdict| checks.iter().any(|check| check.verdict == verdict);
    if any(Verdict::Fail) || strict && any(Verdict::Warn) {
        Outcome::Fail
    } else if cut_short || any(Verdict::Unproven) || !(any(Verdict::Pass) || any(Verdict::Warn)) {
        Outcome::Incomplete
    } else {
        Outcome::Pass
    }
}

/// Whether a case showed what the check is about, and no `must` rule was broken.
fn held(check: &CheckReport) -> bool {
    check.verdict == Verdict::Pass || check.verdict == Verdict::Warn && check.cases > 0
}

/// The warnings that keep `profile` from being proven: all of its own, if no `must` check of it
/// applies. Its `should` rules are then all that it claims.
pub(crate) fn disproving_warnings<'a>(
    checks: &'a [CheckReport],
    profile: &str,
) -> Vec<&'a CheckReport> {
    let own = checks.iter().filter(|check| check.profile == profile);
    let mut musts = own.clone().filter(|check| check.level == Level::Must);
    let has_only_shoulds = musts.all(|check| check.skip == Some(Skip::RuledOut));
    own.filter(|check| has_only_shoulds && check.verdict == Verdict::Warn).collect()
}

/// A profile is proven if each of its checks held or was ruled out by the protocol, and no warning
/// disproves it.
pub(crate) fn profiles_of(checks: &[CheckReport]) -> Profiles {
    let is_proven = |name: &String| {
        let mut own = checks.iter().filter(|check| check.profile == *name);
        own.clone().any(held)
            && own.all(|check| held(check) || check.skip == Some(Skip::RuledOut))
            && disproving_warnings(checks, name).is_empty()
    };
    let names: BTreeSet<_> = checks.iter().map(|check| check.profile.clone()).collect();
    let (proven, not_proven) = names.into_iter().partition(is_proven);
    Profiles { proven, not_proven }
}

/// Identifies a suite's checks and vectors, so that a report made with others is not taken for current.
pub(crate) fn checks_digest(suite: &SuiteDef) -> String {
    // Every rendering of a report asks, and the vectors are megabytes.
    static KNOWN: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().expect("no panic under the lock");
    known.entry(suite.name).or_insert_with(|| digest_of(suite)).clone()
}

fn digest_of(suite: &SuiteDef) -> String {
    let mut hash = Sha256::new();
    for check in (suite.checks)() {
        hash.update(format!(
            "{}\0{}\0{}\0{}\0",
            check.id,
            check.level,
            check.profile,
            check.basis.join(" ")
        ));
    }
    for file in suite.vector_folders.iter().flat_map(|folder| vectors::embedded_files(folder)) {
        hash.update(file.contents());
        hash.update([0]);
    }
    format!("sha256:{}", hex::encode(hash.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Finding;

    const MUST: Check = Check::must("s/t/must", &[], "", "");
    const SHOULD: Check = Check::should("s/t/should", &[], "", "").in_profile("extra");

    fn judged(check: &Check, tally: Tally) -> CheckReport {
        verdict(check, tally, None, Duration::ZERO)
    }

    fn with(finding: Finding, mut tally: Tally) -> Tally {
        tally.add(finding);
        tally
    }

    #[test]
    fn a_check_that_saw_nothing_never_passes() {
        assert_eq!(judged(&MUST, Tally::default()).verdict, Verdict::Unproven);
        assert_eq!(
            judged(&MUST, Tally { cases: 9, ..Tally::unproven("one timed out") }).verdict,
            Verdict::Unproven
        );
    }

    #[test]
    fn a_failure_outranks_doubt_and_doubt_outranks_a_warning() {
        let finding = Finding::new("case", "summary", "observed");
        assert_eq!(
            judged(&MUST, with(finding.clone(), Tally::unproven("?"))).verdict,
            Verdict::Fail
        );
        assert_eq!(
            judged(&MUST, with(finding.clone().warning(), Tally::unproven("?"))).verdict,
            Verdict::Unproven
        );
        assert_eq!(judged(&SHOULD, with(finding, Tally::default())).verdict, Verdict::Warn);
    }

    #[test]
    fn a_run_of_skips_is_incomplete_and_proves_no_profile() {
        let checks = [skipped(&MUST, Skip::RuledOut, String::new())];
        assert_eq!(result_of(&checks, false, false), Outcome::Incomplete);
        assert_eq!(profiles_of(&checks).not_proven, ["core"]);
    }

    #[test]
    fn a_warning_proves_a_profile_only_beside_a_must_rule_that_held() {
        let (must, passing) = (MUST.in_profile("extra"), || Tally { cases: 1, ..Tally::default() });
        let warned = |check| {
            judged(check, with(Finding::new("case", "summary", "observed").warning(), passing()))
        };
        let is_proven =
            |checks: &[CheckReport]| profiles_of(checks).proven.contains(&"extra".into());
        assert!(is_proven(&[judged(&SHOULD, passing())]));
        assert!(is_proven(&[warned(&SHOULD), judged(&must, passing())]));
        assert!(is_proven(&[warned(&must)]));

        assert!(!is_proven(&[warned(&SHOULD)]));
        assert!(!is_proven(&[warned(&SHOULD), judged(&SHOULD, passing())]));
        assert!(!is_proven(&[warned(&SHOULD), judged(&MUST, passing())]));
        assert!(!is_proven(&[warned(&SHOULD), skipped(&must, Skip::RuledOut, String::new())]));
    }

    #[test]
    fn only_strict_runs_fail_on_a_warning() {
        let checks =
            [judged(&SHOULD, with(Finding::new("case", "summary", "observed"), Tally::default()))];
        assert_eq!(result_of(&checks, false, false), Outcome::Pass);
        assert_eq!(result_of(&checks, true, false), Outcome::Fail);
    }
}
