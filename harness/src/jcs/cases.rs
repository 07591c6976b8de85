//! The suite's cases: vectors, and generated values.

use wirefault_core::generation::json::shrink::significant_digits;
use wirefault_core::json::Json;
use wirefault_core::{Job, Tally};

use crate::library::case::{Case, Expect};
use crate::library::generate::values;
use crate::library::tester::Tester;
use crate::library::values::canonicalize;
use crate::library::vectors::of;

/// The check's own file of vectors.
pub(super) fn vectors(tester: &mut Tester, job: &Job) -> Tally {
    tester.run_all(&job.cases(|| of(&job.check.id)))
}

/// Input that RFC 8785 does not oblige a library to refuse, with any result or error as right.
pub(super) fn outside_i_json(tester: &mut Tester, job: &Job) -> Tally {
    let open = |case| Case { expect: Expect::Any, basis: Vec::new(), ..case };
    let cases = [of("jcs/reject/i-json"), of("mwp-sdk/canonicalize/refuse")].concat();
    tester.run_all(&job.cases(|| cases.into_iter().map(open).collect()))
}

pub(super) fn any_value(tester: &mut Tester, job: &Job) -> Tally {
    canonicalize(tester, job, 1000, values().any(), is_beyond_i_json)
}

pub(super) fn outside_data_model(tester: &mut Tester, job: &Job) -> Tally {
    let values = values();
    canonicalize(tester, job, 300, values.around(values.outside_data_model()), is_beyond_i_json)
}

/// I-JSON advises against an integer that binary64 may not hold exactly, a number that it loses,
/// and far more digits than it can use.
pub(super) fn is_beyond_i_json(node: &Json) -> bool {
    let (Json::Number(text), Some(number)) = (node, node.as_f64()) else { return false };
    let digits = significant_digits(text);
    let is_exact_integer = !text.contains(['.', 'e', 'E']) || digits > 17;
    number.abs() >= 2f64.powi(53) && is_exact_integer || number == 0.0 && digits > 0 || digits > 64
}
