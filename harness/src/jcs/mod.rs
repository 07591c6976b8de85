//! The `jcs` suite: an RFC 8785 library, through an adapter.

mod cases;
mod checks;
mod output;
#[cfg(feature = "cli")]
mod reference;

use std::sync::{Arc, LazyLock};

use wirefault_core::check::Table;
use wirefault_core::runner::{Definition, Driver, Facts, StartError, Step};
use wirefault_core::settings::Settings;
use wirefault_core::{Check, Job, Tally};

use crate::common::BuiltIn;
use crate::common::vectors::contents_of;
use crate::library::case::Case;
use crate::library::target::{TARGET_KEYS, Target};
use crate::library::tester::Tester;
use crate::library::{Adapter, Operation, vectors};

pub(crate) const SUITE: BuiltIn = BuiltIn {
    definition: || Definition {
        vectors: contents_of(&["jcs"]),
        check_vectors: |_, text| vectors::check_file(text, |_| Ok(())),
        target_keys: TARGET_KEYS,
        ..Definition::new("jcs", TABLE.checks())
    },
    start: |settings, _| start(settings, None),
    #[cfg(feature = "cli")]
    link: crate::common::links::of_rfc,
    #[cfg(feature = "cli")]
    reference: reference::REFERENCE,
};

type Method = fn(&mut Tester, &Job) -> Tally;

static TABLE: LazyLock<Table<(Check, Method)>> = LazyLock::new(|| Table::new(checks::entries()));

pub(crate) fn start(
    settings: &Settings,
    in_process: Option<Arc<dyn Adapter>>,
) -> Result<Box<dyn Driver>, StartError> {
    let plain = |_| Case::plain_canonicalize();
    Ok(Box::new(Canonicalizer(Target::start(settings, in_process, Vec::new(), plain)?)))
}

struct Canonicalizer(Target);

impl Driver for Canonicalizer {
    fn facts(&self) -> Facts {
        self.0.facts()
    }

    fn not_offered(&self, _: &Check) -> Option<String> {
        self.0.lacks(Operation::Canonicalize)
    }

    fn run(&self, job: &Job) -> Tally {
        self.0.run(|tester| TABLE.row(job.check).1(tester, job))
    }

    fn gone(&self) -> Option<String> {
        self.0.gone()
    }

    fn diagnose(&self) -> Vec<Step> {
        self.0.diagnose(Operation::Canonicalize, &[])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::case::Success;

    #[test]
    fn every_vector_belongs_to_a_check_and_has_the_canonicalizers_answer() {
        let cases: Vec<_> =
            TABLE.checks().iter().flat_map(|check| vectors::of(&check.id)).collect();
        assert_eq!(cases.len(), vectors::under("jcs/").len());
        for case in cases {
            let answer = Success::of_canonicalize(case.request.document());
            assert_eq!(case.check().and(case.confirm(answer)), Ok(()));
            assert!(!case.basis.is_empty(), "{}", case.name);
        }
    }
}
