//! The rules that hold for every answer, whichever check asked for it.

mod challenge;
mod envelope;
mod headers;
mod leaks;
mod list;
mod problem_details;

use wirefault_core::{Finding, Secrets};

pub use self::envelope::is_outside;
pub use self::headers::{allowed_methods, bearer_on_refusal};
pub use self::leaks::find_leaks;
pub use self::list::Rule;
use crate::contract::Contract;
use crate::wire::{Answer, Request};

/// An error, and what the rules need to know of its request.
pub struct Seen<'a> {
    pub contract: &'a Contract,
    pub request: &'a Request,
    pub answer: &'a Answer,
    /// The request reached no route: its path or its method is not one of the API's.
    pub is_unrouted: bool,
}

/// Each rule that applies to an answer, and how the answer breaks it.
#[derive(Default)]
pub struct Judged(pub Vec<(Rule, Vec<Finding>)>);

impl Judged {
    pub fn add(&mut self, rule: Rule, findings: impl IntoIterator<Item = Finding>) {
        self.0.push((rule, findings.into_iter().collect()));
    }
}

/// A finding that is named after its wrong answer, so that one cause is one finding on any route.
pub fn broken(observed: impl Into<String>, summary: impl Into<String>) -> Finding {
    let observed = observed.into();
    Finding::new(&observed, summary, &observed)
}

impl Seen<'_> {
    pub fn leaks(&self, secrets: &Secrets) -> Vec<Finding> {
        find_leaks(self.request, self.answer, secrets)
    }

    /// The rules on an error's form.
    pub fn judge_form(&self, judged: &mut Judged) {
        headers::judge(self, judged);
        // The answer to HEAD has no body.
        if self.request.method != "HEAD" {
            envelope::judge(self, judged);
            problem_details::judge(self, judged);
        }
    }
}
