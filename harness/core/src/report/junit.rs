//! `junit.xml`: one test case for each check.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::claim::{self, Standing};
use super::terminal::{self, ReplayHint};
use super::{CheckReport, Report, Verdict};
use crate::support::text::{list, plain};

type Xml = Writer<Vec<u8>>;

/// All of its text has been through [`plain`], which leaves no character that XML forbids.
struct Case {
    name: String,
    milliseconds: u64,
    /// The element that says how it ended: `failure`, `error`, `skipped`, or `system-out` for a warning.
    element: Option<&'static str>,
    attributes: Vec<(&'static str, String)>,
    text: String,
}

pub fn render(report: &Report) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 4);
    write(report, &mut xml).expect("writing to memory cannot fail");
    String::from_utf8(xml.into_inner()).expect("it was given text") + "\n"
}

fn write(report: &Report, xml: &mut Xml) -> io::Result<()> {
    let checks = report.checks.iter().map(|check| case_of(report, check));
    let cases: Vec<_> = checks.chain(about_the_run(report)).collect();
    let count = |name| cases.iter().filter(|case| case.element == Some(name)).count().to_string();
    let totals = [
        ("tests", cases.len().to_string()),
        ("skipped", count("skipped")),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("time", seconds(report.run.milliseconds)),
    ];
    let suite = plain(&report.suite);
    let named = |name| [("name", name)].into_iter().chain(borrowed(&totals));

    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = xml.create_element("testsuites").with_attributes(named("wirefault"));
    all.write_inner_content(|xml| {
        let one = xml.create_element("testsuite").with_attributes(named(&suite));
        one.write_inner_content(|xml| {
            xml.create_element("properties").write_inner_content(|xml| properties(report, xml))?;
            cases.iter().try_for_each(|case| case.write(&suite, xml))
        })?;
        Ok(())
    })?;
    Ok(())
}

fn properties(report: &Report, xml: &mut Xml) -> io::Result<()> {
    let properties = [
        ("implementation", report.implementation_name()),
        ("revision", report.revision.clone().unwrap_or_default()),
        ("result", report.result.to_string()),
        ("claim", claim::sentence(report)),
        ("proven", list(&report.judged_profiles().proven)),
        ("notProven", list(&report.judged_profiles().not_proven)),
        ("seed", report.run.seed.to_string()),
        ("wirefault", report.wirefault.clone()),
    ];
    for (name, value) in properties {
        let attributes = [("name", name), ("value", &plain(&value))];
        xml.create_element("property").with_attributes(attributes).write_empty()?;
    }
    Ok(())
}

fn case_of(report: &Report, check: &CheckReport) -> Case {
    let mut message = plain(&check.cause());
    let element = match check.verdict {
        Verdict::Unproven => Some("error"),
        Verdict::Skipped => Some("skipped"),
        _ if report.is_known(check) => {
            message.insert_str(0, "known failure: ");
            Some("skipped")
        }
        verdict if report.fails_on(verdict) => Some("failure"),
        verdict => (verdict == Verdict::Warn).then_some("system-out"),
    };
    let story = || {
        let text = terminal::check_text(check, &ReplayHint::new(Path::new(""), ""));
        text.lines().map(|line| plain(line) + "\n").collect()
    };
    let (attributes, text) = match element {
        None => Default::default(),
        Some("system-out") => (Vec::new(), story()),
        _ if check.verdict == Verdict::Skipped => (vec![("message", message)], String::new()),
        _ => (vec![("message", message), ("type", check.verdict.to_string())], story()),
    };
    Case { name: plain(&check.id), milliseconds: check.milliseconds, element, attributes, text }
}

/// A reader of this file alone must see whatever makes the run exit with an error.
fn about_the_run(report: &Report) -> impl Iterator<Item = Case> {
    let problem = report.problem.iter().flat_map(|problem| problem.lines().map(String::from));
    let mismatches = report.mismatches().iter();
    let mismatches = mismatches.map(|odd| format!("{}: {}", odd.check, odd.message));
    let troubles: [(_, _, Vec<_>); 3] = [
        ("run", "error", problem.collect()),
        match Standing::of(report) {
            Standing::Invalid => ("report", "error", vec![claim::sentence(report)]),
            _ => ("required profiles", "error", claim::unmet_requirements(report)),
        },
        ("baseline", "failure", mismatches.collect()),
    ];
    troubles.into_iter().filter_map(|(name, element, lines)| {
        let lines: Vec<_> = lines.iter().map(|line| plain(line)).collect();
        Some(Case {
            name: name.into(),
            milliseconds: 0,
            element: Some(element),
            attributes: vec![("message", lines.first()?.clone())],
            text: lines.join("\n"),
        })
    })
}

impl Case {
    fn write(&self, suite: &str, xml: &mut Xml) -> io::Result<()> {
        let time = seconds(self.milliseconds);
        let attributes = [("name", &*self.name), ("classname", suite), ("time", &time)];
        let case = xml.create_element("testcase").with_attributes(attributes);
        let Some(element) = self.element else { return case.write_empty().map(drop) };
        case.write_inner_content(|xml| {
            let outcome = xml.create_element(element).with_attributes(borrowed(&self.attributes));
            outcome.write_text_content(BytesText::new(&self.text)).map(drop)
        })?;
        Ok(())
    }
}

fn borrowed<'a>(pairs: &'a [(&str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().map(|(name, value)| (*name, value.as_str()))
}

fn seconds(milliseconds: u64) -> String {
    format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000)
}
