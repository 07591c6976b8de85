//! From tallies to verdicts, and from verdicts to the result and the claim.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use hmac_sha256::Hash as Sha256;

use super::{CheckReport, Outcome, Profiles, Skip};
use crate::analysis::{LONGEST_EVIDENCE, Secrets};
use crate::check::{Check, Level, Tally, Verdict};

pub(super) fn verdict(
    check: &Check,
    mut tally: Tally,
    secrets: &Secrets,
    took: Duration,
) -> CheckReport {
    let safe = |text: &str| secrets.excerpt(text, LONGEST_EVIDENCE);
    for finding in &mut tally.findings {
        secrets.redact_finding(finding);
        if !finding.pinned.is_empty() && !check.is_generated {
            let digest = Sha256::hash(serde_json::json!(finding.pinned).to_string().as_bytes());
            finding.observed += &format!(" #{}", hex::encode(&digest[..4]));
        }
        if check.level == Level::Should {
            finding.verdict = Verdict::Warn;
        }
    }
    tally.findings.sort_by_key(|finding| finding.verdict != Verdict::Fail);

    let and_more = |first: String, count: usize| match count {
        1 => first,
        _ => format!("{first} (and {} more)", count - 1),
    };
    let (verdict, message) = match (tally.findings.first(), tally.unproven.first()) {
        (Some(finding), unproven) if finding.verdict == Verdict::Fail || unproven.is_none() => {
            (finding.verdict, and_more(finding.summary.clone(), tally.findings.len()))
        }
        (_, Some(reason)) => (Verdict::Unproven, and_more(safe(reason), tally.unproven.len())),
        _ if tally.cases > 0 => (Verdict::Pass, String::new()),
        _ => match tally.ruled_out {
            Some(reason) => return skipped(check, Skip::RuledOut, safe(&reason)),
            None => (Verdict::Unproven, "no case ran".into()),
        },
    };
    let mut spread = BTreeMap::new();
    for (bucket, count) in &tally.spread {
        *spread.entry(safe(bucket)).or_default() += count;
    }
    CheckReport {
        cases: tally.cases,
        unproven: tally.unproven.iter().map(|reason| safe(reason)).collect(),
        // Which codes a generator meets depends on the seed; `spread` has them.
        codes: tally.codes.iter().filter(|_| !check.is_generated).map(|code| safe(code)).collect(),
        generated: tally.generated,
        spread,
        notes: tally.notes.iter().chain(&tally.ruled_out).map(|note| safe(note)).collect(),
        samples: tally.samples.into_iter().map(|(name, times)| (safe(&name), times)).collect(),
        findings: tally.findings,
        milliseconds: took.as_millis() as u64,
        ..without_evidence(check, verdict, message)
    }
}

pub(super) fn skipped(check: &Check, skip: Skip, reason: String) -> CheckReport {
    CheckReport { skip: Some(skip), ..without_evidence(check, Verdict::Skipped, reason) }
}

pub(super) fn without_evidence(check: &Check, verdict: Verdict, message: String) -> CheckReport {
    CheckReport {
        id: check.id.clone(),
        verdict,
        level: check.level,
        profile: check.profile.clone(),
        basis: check.basis.clone(),
        is_generated: check.is_generated,
        can_be_ruled_out: check.can_be_ruled_out,
        cases: 0,
        message,
        rule: check.rule.clone(),
        fix: check.fix.clone(),
        skip: None,
        is_turned_off: false,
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

/// `cut_short` is whether the target never came up or the run ended early.
pub(crate) fn result_of(
    checks: &[CheckReport],
    require: &[String],
    strict: bool,
    cut_short: bool,
) -> Outcome {
    let any = |verdict| checks.iter().any(|check| check.verdict == verdict);
    if any(Verdict::Fail) || strict && any(Verdict::Warn) {
        Outcome::Fail
    } else if cut_short
        || any(Verdict::Unproven)
        || !(any(Verdict::Pass) || any(Verdict::Warn))
        || !unmet_profiles(checks, require).is_empty()
    {
        Outcome::Incomplete
    } else {
        Outcome::Pass
    }
}

/// Those of `core` and `require` that are not proven, unless a filter may be the only reason.
pub(crate) fn unmet_profiles(checks: &[CheckReport], require: &[String]) -> Vec<String> {
    let mut names = profiles_of(checks).not_proven;
    names.retain(|name| {
        let mut own = checks.iter().filter(|check| check.profile == *name);
        let is_whole = own.all(|check| check.skip != Some(Skip::Filtered));
        (name == "core" || require.contains(name))
            && (is_whole || !disproving_warnings(checks, name).is_empty())
    });
    names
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

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;
    use crate::check::Finding;

    static MUST: LazyLock<Check> = LazyLock::new(|| Check::must("s/t/must", &[], "", ""));
    static SHOULD: LazyLock<Check> =
        LazyLock::new(|| Check::should("s/t/should", &[], "", "").in_profile("extra"));

    fn judged(check: &Check, tally: Tally) -> CheckReport {
        verdict(check, tally, &Secrets::default(), Duration::ZERO)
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
        assert_eq!(result_of(&checks, &[], false, false), Outcome::Incomplete);
        assert_eq!(profiles_of(&checks).not_proven, ["core"]);
    }

    #[test]
    fn a_warning_proves_a_profile_only_beside_a_must_rule_that_held() {
        let (must, passing) =
            (MUST.clone().in_profile("extra"), || Tally { cases: 1, ..Tally::default() });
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
    fn a_required_profile_that_is_not_proven_leaves_the_run_incomplete() {
        let extra = MUST.clone().in_profile("extra");
        let warned = judged(&SHOULD, Tally::of(Some(Finding::new("case", "summary", "observed"))));
        for (check, result) in [
            (warned, Outcome::Incomplete),
            (skipped(&extra, Skip::RuledOut, String::new()), Outcome::Incomplete),
            (skipped(&extra, Skip::Filtered, String::new()), Outcome::Pass),
        ] {
            let checks = [judged(&MUST, Tally::of(None)), check];
            assert_eq!(result_of(&checks, &[], false, false), Outcome::Pass);
            assert_eq!(result_of(&checks, &["extra".into()], false, false), result);
        }
    }

    #[test]
    fn only_strict_runs_fail_on_a_warning() {
        let checks =
            [judged(&SHOULD, Tally::of(Some(Finding::new("case", "summary", "observed"))))];
        assert_eq!(result_of(&checks, &[], false, false), Outcome::Pass);
        assert_eq!(result_of(&checks, &[], true, false), Outcome::Fail);
    }
}
