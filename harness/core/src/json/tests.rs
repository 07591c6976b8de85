use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use serde_json::json;

use super::parse::{MAX_DEPTH, MAX_VALUES};
use super::spelling::{Escapes, Numbers, Order, Whitespace};
use super::{Json, Spelling, differential};
use crate::generation::seeded_runner;

fn parse(text: &str) -> Json {
    Json::parse(text.as_bytes()).unwrap()
}

#[test]
fn keeps_what_serde_json_loses() {
    let text = r#"{"a":1e400,"\u0061":"\uD800\/","b":[-0.0,7.0]}"#;
    assert_eq!(parse(text).to_bytes(), text.as_bytes());
    assert_eq!(parse(text).find_duplicate().unwrap().spelling(), "\\u0061");
    assert!(parse(r#"{"\ud800":1,"\ud801":2}"#).find_duplicate().is_none());
}

#[test]
fn finds_a_duplicate_among_few_or_many_members() {
    for count in [2, 100] {
        let members: String = (0..count).map(|name| format!(r#""{name}":0,"#)).collect();
        assert!(parse(&format!(r#"{{{members}"a":0}}"#)).find_duplicate().is_none());
        assert!(parse(&format!(r#"{{{members}"\u0030":0}}"#)).find_duplicate().is_some());
    }
}

#[test]
fn a_number_overflows_exactly_when_it_rounds_to_infinity() {
    let long = "9".repeat(309);
    for text in ["1.8e308", "-1E+309", "0.001e312", "1e99999", &long] {
        assert!(parse(text).overflows(), "{text}");
    }
    for text in ["1.7e308", "0e99999", "1e-99999", "0.001e311", &long[1..], &format!("{long}e-1")] {
        assert!(!parse(text).overflows(), "{text}");
    }
}

#[test]
fn refuses_what_is_not_json() {
    let texts = [
        "",
        " ",
        "\u{feff}1",
        "1 1",
        "01",
        "1.",
        ".1",
        "+1",
        "1e",
        "1e+-1",
        "-",
        "NaN",
        "[1,]",
        "[,1]",
        "[1 1]",
        "{\"a\":1,}",
        "{a:1}",
        "{\"a\"}",
        "\"\n\"",
        "\"\\x\"",
        "\"\\u+123\"",
        "\"a",
        "\u{c}1",
    ];
    for text in texts {
        assert!(Json::parse(text.as_bytes()).is_err(), "{text:?}");
    }
    assert!(Json::parse(b"\"\xed\xa0\x80\"").is_err());
}

#[test]
fn limits_depth() {
    let nested = |depth| Json::parse(("[".repeat(depth) + &"]".repeat(depth)).as_bytes());
    assert!(nested(MAX_DEPTH).unwrap().to_jcs().is_ok());
    assert!(nested(MAX_DEPTH + 1).unwrap_err().to_string().contains(&MAX_DEPTH.to_string()));
}

#[test]
fn limits_values() {
    let zeros = |count| Json::parse(format!("[{}0]", "0,".repeat(count - 1)).as_bytes());
    assert!(zeros(MAX_VALUES - 1).is_ok());
    assert!(zeros(MAX_VALUES).unwrap_err().to_string().contains(&MAX_VALUES.to_string()));
}

#[test]
fn agrees_with_serde_json_on_documents_and_on_their_mutations() {
    const STRING: &str =
        r#""([a-c é😀]|\\["\\/bfnrt]|\\u00[0-7][0-9a-fA-F]|\\ud83d\\ude00|\\ud[8c]00){0,3}""#;
    let number = r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?([eE][+-]?[0-9]{1,3})?";
    let document =
        prop_oneof!["null|true|false", number, STRING].prop_recursive(4, 12, 3, |value| {
            let item =
                ("[ \t\r\n]?", value).prop_map(|(space, value)| format!("{space}{value}{space}"));
            let member = (STRING, item.clone()).prop_map(|(name, value)| format!("{name}:{value}"));
            prop_oneof![
                prop::collection::vec(item, 0..3)
                    .prop_map(|items| format!("[{}]", items.join(","))),
                prop::collection::vec(member, 0..3)
                    .prop_map(|members| format!("{{{}}}", members.join(","))),
            ]
        });
    let byte = prop::sample::select(&b"{}[],:\"\\u019-+.eE \n\x00\x0c\x7f\xc3\xff"[..]);
    let strategy =
        (document, prop::collection::vec((any::<Index>(), 0..2usize, prop::option::of(byte)), 4));
    let (mut runner, mut refused) = (seeded_runner(1), 0);
    for _ in 0..1000 {
        let (document, edits) = strategy.new_tree(&mut runner).unwrap().current();
        parse(&document);
        differential::check(document.as_bytes());
        for (place, removed, inserted) in edits {
            let (mut bytes, place) = (document.clone().into_bytes(), place.index(document.len()));
            bytes.splice(place..place + removed, inserted);
            differential::check(&bytes);
            refused += usize::from(Json::parse(&bytes).is_err());
        }
    }
    assert!((1000..3500).contains(&refused), "{refused} of 4000 mutations were refused");
}

#[test]
fn canonicalizes_only_the_data_model() {
    let value = parse(r#"{"\ufb33":1e21,"😀":-0.0,"a":9007199254740993}"#);
    assert_eq!(
        value.to_jcs().unwrap(),
        "{\"a\":9007199254740992,\"😀\":0,\"\u{fb33}\":1e+21}".as_bytes()
    );
    for text in ["[1e400]", r#"["\udc00"]"#, r#"{"\ud800":1}"#, r#"{"a":1,"a":1}"#] {
        assert!(parse(text).to_jcs().is_err(), "{text}");
    }
    let careless = parse(r#"{"b":1,"a":["\uD800",1e400],"b":2.0}"#).to_lenient_jcs();
    assert_eq!(careless, br#"{"a":["\ud800",null],"b":2}"#);
}

#[test]
fn projection_keeps_bounds_and_names_apart() {
    assert_eq!(parse("[7.0,-1e400]").to_value(), json!([7, f64::MIN]));
    assert_eq!(parse(r#"{"\ud800":1,"\ud801":2}"#).to_value().as_object().unwrap().len(), 2);
}

#[test]
fn pointers_get_set_and_remove() {
    let mut value = parse(r#"{"a/b":[1],"c":2}"#);
    value.set("/a~1b/-", Json::Null).unwrap();
    value.set("/d/e", "x".into()).unwrap();
    assert_eq!(value.remove("/c").unwrap().as_f64(), Some(2.0));
    assert_eq!(value.get("/d/e").and_then(Json::as_str), Some("x"));
    assert_eq!(value.to_bytes(), br#"{"a/b":[1,null],"d":{"e":"x"}}"#);
    assert!(value.remove("/c").is_err() && value.set("/d/e/f", Json::Null).is_err());
}

#[test]
fn no_spelling_changes_the_value() {
    let value = parse(r#"{"b/":["é😀\n\"",0,-0.0,7,0.05,1.5e300,5e-324],"a":{"y":{},"x":[]}}"#);
    for seed in 0..200 {
        let spelling = Spelling {
            order: Order::Shuffled,
            whitespace: Whitespace::Mixed,
            escapes: Escapes::Mixed,
            numbers: Numbers::Mixed,
            seed,
        };
        let bytes = spelling.write(&value);
        assert_ne!(bytes, value.to_bytes());
        let parsed = Json::parse(&bytes).unwrap();
        assert_eq!(
            [parsed.to_jcs().unwrap(), parsed.to_lenient_jcs()],
            [value.to_jcs().unwrap(), value.to_jcs().unwrap()]
        );
    }
}
