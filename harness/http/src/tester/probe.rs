//! One request that a check wants sent, and what came of it.

use serde::{Deserialize, Serialize};

use crate::compose::Nonce;
use crate::contract::change::{Change, Place};
use crate::contract::{Class, Contract, Route};
use crate::wire::{Answer, Request};

#[derive(Clone)]
pub struct Probe<'a> {
    pub route: &'a Route,
    pub change: Change,
    /// What kind of change it is, such as "malformed JSON". One kind with one wrong answer is one cause.
    pub kind: &'static str,
    /// The offset in the contract of what asked for it.
    pub at: Option<usize>,
    /// `None` for a fresh one at each sending.
    pub nonce: Option<Nonce>,
    /// The places that get a fresh value, unless the change sets them.
    pub varied: Vec<Place>,
    /// What the contract says that it gets.
    pub class: Option<&'a Class>,
    /// Whether a 429 is waited out, and the request sent again.
    pub waits: bool,
    /// It shows what it shows only among the other requests of its check.
    pub needs_its_check: bool,
}

impl<'a> Probe<'a> {
    pub fn new(route: &'a Route, change: Change, kind: &'static str) -> Self {
        Self {
            route,
            change,
            kind,
            at: route.at,
            nonce: None,
            varied: Vec::new(),
            class: None,
            waits: true,
            needs_its_check: false,
        }
    }

    pub fn working(route: &'a Route) -> Self {
        Self { needs_its_check: true, ..Self::new(route, Change::default(), "the working request") }
    }

    pub fn case(&self) -> Case {
        Case::Change { route: self.route.key.clone(), change: self.change.clone() }
    }

    pub fn declared(
        route: &'a Route,
        change: &Change,
        class: &'a Class,
        at: Option<usize>,
    ) -> Self {
        let probe = Self::new(route, change.clone(), "a declared change");
        Self { class: Some(class), at: at.or(route.at), needs_its_check: true, ..probe }
    }
}

impl std::fmt::Display for Probe<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (key, change) = (&self.route.key, &self.change);
        match *change == (Change { user: change.user.clone(), ..Change::default() }) {
            true if change.user.is_none() => formatter.write_str(key),
            true => write!(formatter, "{key} {change}"),
            false => write!(formatter, "{key} with {change}"),
        }
    }
}

#[derive(Clone)]
pub struct Reply {
    pub request: Request,
    pub answer: Answer,
    /// Such as `404 not_found`, or the status alone if there is no code.
    pub class: String,
    pub code: Option<String>,
}

impl Reply {
    pub fn new(contract: &Contract, request: Request, answer: Answer) -> Self {
        let pointer = contract.envelope.code.as_ref().filter(|_| answer.is_error());
        let code = pointer.and_then(|pointer| answer.code(pointer));
        let class = format!("{} {}", answer.status, code.as_deref().unwrap_or_default());
        Self { request, answer, class: class.trim_end().into(), code }
    }

    /// A redirect after a form or to a login page is an answer of the route. One that says that the
    /// route has moved is not.
    pub fn works(&self) -> bool {
        self.answer.is_success() || matches!(self.answer.status, 302..=304)
    }

    pub fn is_of(&self, class: &Class, contract: &Contract) -> bool {
        match class {
            Class::Status(status) => self.answer.status == *status,
            // Without a body, the status is all that there is.
            Class::Code(code) if self.request.method == "HEAD" => match contract.envelope.codes {
                Some(_) => contract.envelope.statuses_of(code).contains(&self.answer.status),
                None => self.answer.is_error(),
            },
            Class::Code(code) => self.code.as_ref() == Some(code),
        }
    }
}

/// A case of a saved failure or of a user's vector file. It holds no request, only its difference
/// from the contract's, so it holds no credential.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"a case is {"check": ID}, or {"route": "POST /notes", "change": {…}}"#)]
pub enum Case {
    /// All requests of that check.
    Check { check: String },
    Change {
        route: String,
        #[serde(default)]
        change: Change,
    },
}
