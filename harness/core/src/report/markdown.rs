//! `summary.md`, for a CI job summary. A target's words appear only inside code spans and fences.

use std::fmt::Write;

use super::claim::{self, Standing};
use super::{CheckReport, Report, Verdict, terminal};
use crate::support::text::{count, list, plain, shorten};

/// GitHub drops a job summary of more than 1 MiB.
const MOST_EVIDENCE_BYTES: usize = 700_000;

pub fn render(report: &Report) -> String {
    let standing = Standing::of(report);
    let mark = match standing {
        Standing::Proven => "✅",
        Standing::Failing => "❌",
        _ => "⚠️",
    };
    let mut text = format!(
        "## {mark} wirefault {}: {}\n\n{}{}. {}\n\n",
        prose(&report.suite),
        standing.word(),
        code(&report.implementation_name()),
        report
            .revision
            .as_ref()
            .map_or(String::new(), |revision| format!(" at {}", code(revision))),
        prose(&claim::sentence(report)),
    );
    let facts = [
        ("Proven", Some(list(&report.judged_profiles().proven))),
        ("Not proven", Some(list(&report.judged_profiles().not_proven))),
        ("Checks", Some(format!("{}; {}", report.counts(), count(report.cases(), "case")))),
        ("Baseline", terminal::baseline_sentence(report)),
        ("Run", Some(format!("wirefault {}, seed {}", report.wirefault, report.run.seed))),
    ];
    for (name, value) in facts.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))) {
        let _ = writeln!(text, "- **{name}:** {}", prose(value));
    }
    let mismatches = report.mismatches().iter().take(50);
    let mismatches = mismatches.map(|odd| format!("Baseline, {}: {}", odd.check, odd.message));
    let problem = report.problem.iter().flat_map(|problem| problem.lines()).map(String::from);
    text.push_str(&fenced(
        &problem.chain(mismatches).map(|line| plain(&line) + "\n").collect::<String>(),
    ));

    for check in report.troubled() {
        let known = if report.is_known(check) { " (known)" } else { "" };
        let _ = writeln!(text, "\n### {}{known} {}", marked(check.verdict), code(&check.id));
        if text.len() < MOST_EVIDENCE_BYTES {
            text.push_str(&story(check));
        }
    }
    text.push_str("\n<details><summary>Every check</summary>\n\n");
    text.push_str("| Check | Verdict | Profile | Cases | Remark |\n|---|---|---|--:|---|\n");
    for check in &report.checks {
        let _ = writeln!(
            text,
            "| {} | {} | {} | {} | {} |",
            cell(&check.id),
            marked(check.verdict),
            prose(&check.profile),
            check.cases,
            cell(&shorten(&check.cause(), 200)),
        );
    }
    text + "\n</details>\n"
}

fn story(check: &CheckReport) -> String {
    let fix =
        check.general_fix().map_or(String::new(), |fix| format!("\n**Fix:** {}\n", prose(fix)));
    format!(
        "\n**Rule** ({}; {}): {}\n{}{fix}",
        check.level,
        prose(&check.basis.join(", ")),
        prose(&check.rule),
        fenced(terminal::evidence_text(check, false).trim_start_matches('\n')),
    )
}

pub(super) fn marked(verdict: Verdict) -> String {
    let mark = match verdict {
        Verdict::Pass => "✅",
        Verdict::Fail => "❌",
        Verdict::Warn => "⚠️",
        Verdict::Unproven => "❓",
        Verdict::Skipped => "➖",
    };
    format!("{mark} {verdict}")
}

/// More backticks than any run of them in `text`.
fn fence_for(text: &str, at_least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn fenced(lines: &str) -> String {
    let fence = fence_for(lines, 3);
    if lines.is_empty() { String::new() } else { format!("\n{fence}text\n{lines}{fence}\n") }
}

pub(super) fn code(text: &str) -> String {
    let text = plain(text);
    match fence_for(&text, 1) {
        _ if text.trim().is_empty() => String::new(),
        fence if fence.len() == 1 => format!("`{text}`"),
        fence => format!("{fence} {text} {fence}"),
    }
}

/// A table splits at pipes even inside a code span, and renderers disagree about `\\|`.
pub(super) fn cell(text: &str) -> String {
    code(text).replace(r"\|", r"\\u{7c}").replace('|', r"\|")
}

/// For our own sentences, which come from a file when a report is rendered again.
pub(super) fn prose(text: &str) -> String {
    let escaped = |character: char| {
        r"\`*_[]<>&|~$@#".contains(character).then_some('\\').into_iter().chain([character])
    };
    plain(text).chars().flat_map(escaped).collect()
}
