//! Any JSON value in any spelling, through `canonicalize`.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::Run;
use crate::engine::Tally;
use crate::engine::generate::Generated;
use crate::json::{Json, Spelling};
use crate::json_cases::shrink::significant_digits;
use crate::json_cases::strategies::spelling;
use crate::mwp::oracle::Stage;
use crate::mwp::sdk::case::{Case, Expect, Success};
use crate::mwp::sdk::protocol::Request;
use crate::mwp::strategies::{self, Audience::Library, name_of_value, stage_of_value};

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

pub(in crate::mwp::sdk) fn canonical_for_rfc(run: Run) -> Tally {
    canonicalize(run, 1000, Library.values().any(), is_beyond_i_json)
}

pub(in crate::mwp::sdk) fn outside_data_model(run: Run) -> Tally {
    let values = Library.values();
    canonicalize(run, 300, values.around(values.outside_data_model()), is_beyond_i_json)
}

/// MWP makes a duty of rounding every number, and of refusing malformed text and duplicates.
pub(in crate::mwp::sdk) fn canonical_for_mwp(run: Run) -> Tally {
    let values = Library.values();
    let faulty = prop_oneof![
        values.outside_data_model(),
        values.duplicate(),
        strategies::faulty_values(Library)
    ];
    canonicalize(run, 1000, prop_oneof![2 => values.any(), 1 => values.around(faulty)], |_| false)
}

fn canonicalize(
    run: Run,
    cases: usize,
    value: impl Strategy<Value = Json>,
    may_be_refused: fn(&Json) -> bool,
) -> Tally {
    let spelled = (value, spelling()).prop_map(|(value, spelling)| Spelled(value, spelling));
    run.generate(cases, &spelled.no_shrink(), |Spelled(value, spelling)| {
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
        Ok(Case::new(name, Request::Canonicalize { document }, expect))
    })
}

/// I-JSON advises against an integer that binary64 may not hold exactly, a number that it loses,
/// and far more digits than it can use.
pub(in crate::mwp::sdk) fn is_beyond_i_json(node: &Json) -> bool {
    let (Json::Number(text), Some(number)) = (node, node.as_f64()) else { return false };
    let digits = significant_digits(text);
    let is_exact_integer = !text.contains(['.', 'e', 'E']) || digits > 17;
    number.abs() >= 2f64.powi(53) && is_exact_integer || number == 0.0 && digits > 0 || digits > 64
}
