//! Plain text for a terminal or a failed test: rule, evidence, next step.

use std::fmt::Write;
use std::path::Path;

use super::{CheckReport, Finding, Report, claim};
use crate::support::text::{count, list, plain, shell_word, shorten};

/// Findings of one check that get their full evidence; the rest get a line each.
const SHOWN_IN_FULL: usize = 2;
const LISTED: usize = 12;
const TRACE_LINES: usize = 8;
const TRACE_WIDTH: usize = 160;
const EVIDENCE_WIDTH: usize = 300;

/// Where saved failures lie, and how to reach the same target again.
pub struct ReplayHint<'a> {
    pub out: &'a Path,
    /// Empty if no command line reaches it.
    pub target: &'a str,
    /// Shows whole frames and the whole trace.
    pub is_verbose: bool,
}

impl<'a> ReplayHint<'a> {
    pub fn new(out: &'a Path, target: &'a str) -> Self {
        Self { out, target, is_verbose: false }
    }
}

/// The whole story of a check that did not pass, with how to replay it.
pub fn check_text(check: &CheckReport, replay: &ReplayHint) -> String {
    let heading = format!(
        "{} {}   {}   {}",
        check.verdict.to_string().to_uppercase(),
        check.id,
        check.level,
        check.basis.join(", ")
    );
    let evidence = evidence_text(check, replay.is_verbose);
    let mut text = format!("{}\n  {}\n{evidence}", plain(&heading), plain(&check.rule));
    if !check.findings.is_empty() {
        text.push('\n');
    }
    if let Some(fix) = check.general_fix() {
        let _ = writeln!(text, "  {}", plain(fix));
    }
    if let Some(saved) = in_telling_order(check).iter().find_map(|found| found.saved.as_ref()) {
        let file = plain(&shell_word(&replay.out.join(saved).to_string_lossy()));
        let _ = match replay.target {
            "" => writeln!(text, "  saved case: {file}"),
            target => writeln!(text, "  replay: wirefault replay {file} {}", plain(target)),
        };
    }
    text + "\n"
}

/// Findings that the baseline does not list come first.
pub(super) fn in_telling_order(check: &CheckReport) -> Vec<&Finding> {
    let mut findings: Vec<_> = check.findings.iter().collect();
    findings.sort_by_key(|finding| finding.known);
    findings
}

pub(super) fn evidence_text(check: &CheckReport, is_verbose: bool) -> String {
    let mut text = String::new();
    if let Some(reason) = check.doubt() {
        let _ = writeln!(text, "  Not proven: {}", plain(reason));
    }
    let findings = in_telling_order(check);
    let in_full = if is_verbose { LISTED } else { SHOWN_IN_FULL };
    for finding in findings.iter().take(in_full) {
        text.push_str(&finding_text(finding, is_verbose));
    }
    if findings.len() > in_full {
        text.push('\n');
    }
    for finding in findings.iter().take(LISTED).skip(in_full) {
        text.push_str(&finding_line(finding));
    }
    if findings.len() > LISTED {
        let _ = writeln!(text, "  and {} more in report.json", findings.len() - LISTED);
    }
    text
}

fn finding_line(finding: &Finding) -> String {
    let mut line = finding.headline();
    if finding.similar > 0 {
        let _ = write!(line, " (and {})", count(finding.similar, "similar case"));
    }
    format!("  {}{}\n", plain(&line), if finding.known { " [known]" } else { "" })
}

fn finding_text(finding: &Finding, is_verbose: bool) -> String {
    let at_most = |limit| if is_verbose { usize::MAX } else { limit };
    // The change says all that sets the request apart. The rest of it would only hide that.
    let shows_frames = is_verbose || finding.changed.is_none();
    let mut text = format!("\n{}", finding_line(finding));
    for (label, block) in finding.evidence().filter(|(label, _)| shows_frames || *label != "sent") {
        let shown = shorten(&plain(&block), at_most(EVIDENCE_WIDTH));
        let _ = writeln!(text, "    {label:<9}{shown}");
    }
    let (rows, more) = finding.table.split_at(finding.table.len().min(LISTED));
    text.push_str(&table_text(rows, "    "));
    if !more.is_empty() {
        let _ = writeln!(text, "    and {} more in report.json", more.len());
    }
    for command in &finding.commands {
        let _ = writeln!(text, "    $ {}", plain(command));
    }
    let trace_lines = if shows_frames { at_most(TRACE_LINES) } else { 0 };
    for line in &finding.trace[finding.trace.len().saturating_sub(trace_lines)..] {
        let shown = shorten(&plain(&line.text), at_most(TRACE_WIDTH));
        let _ =
            writeln!(text, "    {:>6} ms {} {shown}", line.milliseconds, line.direction.arrow());
    }
    text
}

pub(super) fn table_text(table: &[Vec<String>], indent: &str) -> String {
    let rows: Vec<Vec<_>> = table
        .iter()
        .map(|row| row.iter().map(|cell| shorten(&plain(cell), 80)).collect())
        .collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
    };
    let line = |row: &Vec<String>| {
        let padded = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:<0$}", width(column).unwrap_or(0)));
        format!("{indent}{}\n", padded.collect::<Vec<_>>().join("   ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// Every check that needs attention, then the summary. Known failures get no more than their count.
pub fn render(report: &Report, replay: &ReplayHint) -> String {
    let unknown = report.troubled().into_iter().filter(|check| !report.is_known(check));
    unknown.map(|check| check_text(check, replay)).collect::<String>()
        + &summary(report, replay.out)
}

/// The closing lines: counts, result and what was proven.
pub(crate) fn summary(report: &Report, out: &Path) -> String {
    let problem = report.problem.iter().flat_map(|problem| problem.lines());
    let mut lines: Vec<_> = problem.map(|line| format!("| {line}")).collect();
    let mismatches = report.mismatches();
    lines.extend(mismatches.iter().map(|odd| format!("BASELINE {}: {}", odd.check, odd.message)));
    lines.push(format!(
        "{}: {} ({}; {}; seed {})",
        report.suite,
        report.result,
        report.counts(),
        count(report.cases(), "case"),
        report.run.seed
    ));
    lines.push(format!(
        "  proven: {}; not proven: {}",
        list(&report.judged_profiles().proven),
        list(&report.judged_profiles().not_proven)
    ));
    lines.extend(claim::extent(report).iter().map(|(label, text)| format!("  {label}: {text}")));
    lines.extend(claim::unmet_requirements(report).iter().map(|reason| format!("  {reason}")));
    let (others, unmet) = (report.judged_profiles().not_proven, report.unmet_profiles());
    lines.extend(others.iter().filter(|profile| !unmet.contains(profile)).filter_map(|profile| {
        Some(format!("  {profile} is not proven: {}", claim::disproof(report, profile)?))
    }));
    lines.extend(baseline_sentence(report).map(|sentence| format!("  baseline: {sentence}")));
    lines.extend(claim::objections(report).iter().map(|reason| format!("  no claim: {reason}")));
    let page = out.join("report.html");
    lines.push(format!("  report: {}", out.join("report.json").display()));
    lines.extend(page.exists().then(|| format!("  page: {}", page.display())));
    lines.iter().map(|line| plain(line) + "\n").collect()
}

pub(super) fn baseline_sentence(report: &Report) -> Option<String> {
    let mismatches = report.baseline.as_ref()?.mismatches.len() as u64;
    let known = claim::known_failures(report);
    Some(match (mismatches, report.exit_code()) {
        (0, 0) => format!("matches, with {known}"),
        (0, _) => format!("{known}, but a baseline does not excuse what is unproven"),
        _ => format!("{}, and {known}", count(mismatches, "difference")),
    })
}
