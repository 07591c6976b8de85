//! Any JSON value in any spelling, through `canonicalize`.

use std::collections::BTreeSet;

use proptest::prelude::*;
use wirefault_core::generation::Generated;
use wirefault_core::generation::json::strategies::spelling;
use wirefault_core::json::{Json, Spelling};
use wirefault_core::{Job, Tally};

use super::case::{Case, Expect, Success};
use super::protocol::Request;
use super::stage::Stage;
use super::tester::Tester;

const LONGEST_NAME: usize = 60;

#[derive(Clone, Debug)]
struct Spelled(Json, Spelling);

impl Generated for Spelled {
    fn traits(&self) -> BTreeSet<String> {
        &self.0.traits() | &self.1.traits()
    }

    fn simpler(&self) -> Vec<Self> {
        let plainer = self.1.simpler().into_iter().map(|spelling| Self(self.0.clone(), spelling));
        plainer.chain(self.0.simpler().into_iter().map(|value| Self(value, self.1))).collect()
    }
}

/// `may_be_refused` tells the values that a library need not take.
pub(crate) fn canonicalize(
    tester: &mut Tester,
    job: &Job,
    cases: usize,
    value: impl Strategy<Value = Json>,
    may_be_refused: fn(&Json) -> bool,
) -> Tally {
    let spelled = (value, spelling()).prop_map(|(value, spelling)| Spelled(value, spelling));
    tester.generate(job, None, cases, &spelled.no_shrink(), |Spelled(value, spelling)| {
        let expect = match stage_of_value(value) {
            Stage::Complete => Expect::Accept(Success {
                canonical: Some(
                    value.to_jcs().map_err(|error| format!("a bug in wirefault: {error}"))?,
                ),
                may_reject: value.contains(&may_be_refused),
                ..Success::default()
            }),
            _ => Expect::ANY_ERROR,
        };
        let document = spelling.write(value);
        let name = name_of_value(&Json::Raw(document.clone()));
        let answer = Success::of_canonicalize(&document);
        let case = Case::new(name, Request::Canonicalize { document }, expect);
        case.confirm(answer).map(|()| case)
    })
}

/// The stage that fails because a document holds this value.
pub(crate) fn stage_of_value(value: &Json) -> Stage {
    let is_outside_data_model = |node: &Json| match node {
        Json::Number(_) => node.overflows(),
        Json::String(text) => text.as_str().is_none(),
        Json::Object(members) => members.iter().any(|(name, _)| name.as_str().is_none()),
        _ => false,
    };
    if value.contains(&|node| matches!(node, Json::Raw(_))) || value.find_duplicate().is_some() {
        Stage::Parse
    } else if value.contains(&is_outside_data_model) {
        Stage::Canonicalization
    } else {
        Stage::Complete
    }
}

/// The start of a value's text, with nothing in it that a terminal would hide or obey.
pub(crate) fn name_of_value(value: &Json) -> String {
    let mut name = String::new();
    let bytes = value.to_bytes();
    for character in String::from_utf8_lossy(&bytes[..bytes.len().min(2 * LONGEST_NAME)]).chars() {
        match character {
            _ if name.len() >= LONGEST_NAME => return name + "...",
            ' '..='~' => name.push(character),
            _ => name.extend(character.escape_unicode()),
        }
    }
    name
}
