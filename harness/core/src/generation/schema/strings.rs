//! The strings on both sides of a string's lengths, pattern and format.

use std::rc::Rc;

use serde_json::{Value, json};

use super::explore::{Explored, Variant};
use super::rules::{Rules, text};

/// How a text differs from the sample, and the text.
type Change = (&'static str, &'static str);

// A library may read each member with another parser, so each gets the texts that parsers get wrong
// most often. The whole grammars have generators of their own.
const RIGHT_URIS: &[Change] = &[
    ("a URI with only a scheme", "x:"),
    ("a port past 65535", "x://h:99999"),
    ("a URI that a URL parser would rewrite", "x://H/../%7e"),
];
const WRONG_URIS: &[Change] = &[
    ("no URI", "a a"),
    ("a relative reference", "//h/a"),
    ("a bad percent escape", "x:a%"),
    ("a long IPv6 group", "x://[00000::1]"),
    ("a URI outside ASCII", "x:é"),
    ("a URI with a final newline", "x:a\n"),
];
const RIGHT_TIMES: &[Change] = &[
    ("the largest offset", "2026-03-01T12:00:00+23:59"),
    ("a lower-case t and z", "2026-03-01t12:00:00z"),
    ("a fraction past nanoseconds", "2026-03-01T12:00:00.123456789012Z"),
];
const WRONG_TIMES: &[Change] = &[
    ("no timestamp", "2026-03-01"),
    ("no zone", "2026-03-01T12:00:00"),
    ("a space for the T", "2026-03-01 12:00:00Z"),
    ("February 30", "2026-02-30T12:00:00Z"),
    ("text after the offset", "2026-03-01T12:00:00+00:37howdy"),
    ("a time with a final newline", "2026-03-01T12:00:00Z\n"),
];
/// RFC 3339 allows them, and a stricter profile may not.
const TIMES_OUTSIDE_PROFILE: &[Change] = &[
    ("the unknown offset", "2026-03-01T12:00:00-00:00"),
    ("a leap second", "2026-06-30T23:59:60Z"),
    ("year zero", "0000-03-01T12:00:00Z"),
];
/// The right texts, and then the wrong ones.
pub const URIS: [&[Change]; 2] = [RIGHT_URIS, WRONG_URIS];
pub const TIMES: [&[Change]; 3] = [RIGHT_TIMES, WRONG_TIMES, TIMES_OUTSIDE_PROFILE];

/// A text that may be valid is long enough that a size limit may refuse it.
const VERY_LONG: usize = 100_000;
/// A text that is wrong anyway is shorter, so that it reaches the pattern behind such a limit.
const LONG: usize = 30_000;

pub(super) fn is_of_format(change: &str) -> bool {
    URIS.iter().chain(&TIMES).copied().flatten().any(|(own, _)| *own == change)
}

pub(super) fn is_outside_profile(change: &str) -> bool {
    TIMES_OUTSIDE_PROFILE.iter().any(|(own, _)| *own == change)
}

pub(super) fn string(rules: &Rules, schema: &Value) -> Explored {
    let shape = Shape { rules, schema };
    let [least, most] =
        ["minLength", "maxLength"].map(|bound| schema[bound].as_u64().map(|n| n as usize));
    let first = shape.samples().next().expect("one of the samples fits each pattern");
    let sample = shape.of_length(first.len().max(least.unwrap_or(0))).unwrap_or_default();
    let mut explored = Explored::of(json!(sample));
    if let Some(least) = least.filter(|least| *least > 0) {
        explored.add(format!("shorter than {least}"), json!(sample[..least - 1]));
        explored.add(format!("exactly {least} long"), json!(sample[..least]));
    }
    if let Some(most) = most {
        let astral = Some("😀".repeat(most)).filter(|text| shape.fits(text));
        let texts = [
            (format!("exactly {most} long"), shape.of_length(most)),
            (format!("longer than {most}"), shape.of_length(most + 1)),
            ("as long as allowed, in astral characters".into(), astral),
        ];
        for (change, text) in texts {
            text.into_iter().for_each(|text| explored.add(&change, json!(text)));
        }
    }
    if schema.get("format").or(schema.get("pattern")).is_none() {
        return explored;
    }
    for (change, text) in shape.near(&sample) {
        explored.add(change, json!(text));
    }
    for LongText { change, text, is_valid } in rules.long_texts(schema, || shape.long(&sample)) {
        let value = json!(if is_valid { &sample } else { " " });
        let (path, change) = (String::new(), change.into());
        explored.variants.push(Variant { value, path, change, long: Some(text) });
    }
    explored
}

#[derive(Clone)]
pub(super) struct LongText {
    change: &'static str,
    text: Rc<str>,
    is_valid: bool,
}

/// What a schema asks of a string, apart from its length.
struct Shape<'a> {
    rules: &'a Rules,
    schema: &'a Value,
}

impl Shape<'_> {
    fn fits(&self, text: &str) -> bool {
        let is_of_shape = |keyword: &str| !keyword.ends_with("Length");
        self.rules.broken(self.schema, &json!(text), is_of_shape).is_empty()
    }

    fn samples(&self) -> impl Iterator<Item = &'static str> {
        self.rules.dialect.samples.iter().copied().filter(|text| self.fits(text))
    }

    /// A sample is stretched by repeating one of its characters.
    fn of_length(&self, length: usize) -> Option<String> {
        let stretched = |text: &'static str| {
            (0..text.len()).rev().map(move |at| match length.checked_sub(text.len()) {
                Some(more) => [&text[..at], &text[at..=at].repeat(more), &text[at..]].concat(),
                None => text[..length].to_owned(),
            })
        };
        self.samples().flat_map(stretched).find(|text| self.fits(text))
    }

    /// Texts that just have the shape, or just miss it.
    fn near(&self, sample: &str) -> Vec<(&'static str, String)> {
        let owned = |changes: &[&[Change]]| {
            changes.concat().into_iter().map(|(change, text)| (change, text.to_owned()))
        };
        match text(&self.schema["format"]) {
            "date-time" => owned(&TIMES).collect(),
            "uri" if self.fits("x:a") => owned(&URIS).collect(),
            "uri" => {
                let (scheme, _) = sample.split_once(':').expect("a URI has a scheme");
                let in_own_scheme = |(change, uri): (_, String)| {
                    let uri = uri.replace("x://", &format!("{scheme}://"));
                    (change, uri.replace("x:", sample))
                };
                owned(&URIS).map(in_own_scheme).chain([("another scheme", "x:a".into())]).collect()
            }
            _ => vec![
                ("a final newline", format!("{sample}\n")),
                ("a leading space", format!(" {sample}")),
                ("only a space", " ".into()),
                ("a letter outside ASCII", format!("{sample}é")),
                ("another case", sample.to_uppercase()),
                ("a cut text", sample[..sample.len() - 1].into()),
            ],
        }
    }

    /// A regex engine may recurse on each character or on each repeated group, and may backtrack
    /// through them all when the end is wrong.
    fn long(&self, sample: &str) -> Vec<LongText> {
        let run = |length: usize| match self.schema["format"] == "date-time" {
            true => sample.replace('Z', &format!(".{}Z", "3".repeat(length))),
            false => self.of_length(length).unwrap_or_else(|| sample.repeat(length / sample.len())),
        };
        let part = ["/%41", ".a", "-a"]
            .into_iter()
            .find(|part| self.fits(&format!("{sample}{}", part.repeat(3))));
        let parts = |length| part.map(|part| sample.to_owned() + &part.repeat(length / part.len()));
        let texts = [
            ("very long", Some(run(VERY_LONG))),
            ("very many parts", parts(VERY_LONG)),
            ("long, and wrong at its end", Some(parts(LONG).unwrap_or_else(|| run(LONG)) + " ")),
        ];
        let judged = |(change, text): (_, Option<String>)| {
            let text = text?;
            let is_valid = self.rules.holds(self.schema, &json!(text));
            Some(LongText { change, text: text.into(), is_valid })
        };
        texts.into_iter().filter_map(judged).collect()
    }
}
