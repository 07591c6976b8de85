//! `badge.svg`, and the same badge as shields.io endpoint JSON.

use super::claim::{self, Standing};
use super::{Report, Verdict};
use crate::support::text::{count, plain};
use crate::support::user_files;

struct Badge {
    label: String,
    message: String,
    /// Dark enough for white text to be read on it.
    colour: &'static str,
}

impl Badge {
    fn of(report: &Report) -> Self {
        let standing = Standing::of(report);
        let (message, colour) = match standing {
            Standing::Proven => (proven(report), "1a7f37"),
            Standing::KnownFailures => (claim::known_failures(report), "9a6700"),
            Standing::Failing => (format!("{} failing", claim::failing(report)), "cf222e"),
            Standing::Incomplete => (standing.word().into(), "9a6700"),
            Standing::Partial | Standing::OtherChecks | Standing::Invalid => {
                (standing.word().into(), "6e7781")
            }
        };
        let label = format!("wirefault {}", report.suite);
        Self { label: plain(&label), message: plain(&message), colour }
    }
}

fn proven(report: &Report) -> String {
    let mut others = report.judged_profiles().proven;
    others.retain(|name| name != "core");
    let profiles = match &others[..] {
        [] => "core".into(),
        [other] => format!("core, {other}"),
        _ => format!("core + {} profiles", others.len()),
    };
    let profiles = match &report.protocol_revisions[..] {
        [] => profiles,
        [only] => format!("{profiles}, {only}"),
        [older @ .., newest] => format!("{profiles}, {newest} + {} older", older.len()),
    };
    match report.count(Verdict::Warn) {
        0 => format!("pass: {profiles}"),
        warnings => format!("pass: {profiles} ({})", count(warnings as u64, "warning")),
    }
}

pub fn endpoint(report: &Report) -> String {
    let Badge { label, message, colour } = Badge::of(report);
    user_files::pretty_json(&serde_json::json!({
        "schemaVersion": 1, "label": label, "message": message, "color": colour,
    }))
}

pub fn svg(report: &Report) -> String {
    const PADDING: usize = 6;
    let Badge { label, message, colour } = Badge::of(report);
    let (label_width, message_width) = (text_width(&label), text_width(&message));
    let (left, right) = (label_width + 2 * PADDING, message_width + 2 * PADDING);
    let (width, message_at) = (left + right, left + PADDING);
    let (label, message) = (escape(&label), escape(&message));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{label}: {message}">
  <title>{label}: {message}</title>
  <clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath>
  <g clip-path="url(#round)">
    <rect width="{left}" height="20" fill="#444d56"/>
    <rect x="{left}" width="{right}" height="20" fill="#{colour}"/>
  </g>
  <g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-rendering="geometricPrecision">
    <text x="{PADDING}" y="14" textLength="{label_width}">{label}</text>
    <text x="{message_at}" y="14" textLength="{message_width}">{message}</text>
  </g>
</svg>
"##
    )
}

/// Close to 11-pixel Verdana; `textLength` takes up the difference.
fn text_width(text: &str) -> usize {
    let tenths = |character| match character {
        'i' | 'l' | 'j' => 31,
        ' ' | 'f' | 't' | ',' | ':' => 41,
        'r' | '-' | '(' | ')' => 48,
        'c' | 's' => 57,
        'm' | 'w' | '+' => 98,
        _ => 68,
    };
    text.chars().map(tenths).sum::<usize>().div_ceil(10)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
