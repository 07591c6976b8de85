//! The checks that judge every route. Each has one finding for a cause, and lists its routes there.

use wirefault_core::Check;

use crate::contract::Contract;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rule {
    ServerError,
    Envelope,
    Codes,
    Stable,
    State,
    UnknownRoute,
    Leaks,
    MissingCredentials,
    WrongCredentials,
    BasicLogin,
    Challenge,
    Allow,
    RetryAfter,
    ContentType,
    ProblemStatus,
    ProblemMembers,
    BearerChallenge,
    BearerError,
}

/// What is known of a rule before a run.
pub struct About {
    pub id: &'static str,
    pub is_must: bool,
    basis: &'static [&'static str],
    pub rule: &'static str,
    fix: &'static str,
    /// The top-level key of the contract that asks for it.
    pub keys: &'static [&'static str],
    /// Why a run may see no case of it; empty if every run does.
    pub without_a_case: &'static str,
}

const MUST: About = About {
    id: "",
    is_must: true,
    basis: &["contract"],
    rule: "",
    fix: "",
    keys: &[],
    without_a_case: "",
};
const SHOULD: About = About { is_must: false, ..MUST };
const NO_ERROR: &str = "no route gave an error with a body";
const NO_USER: &str = "no route was tested that needs a user's credentials";

impl Rule {
    pub const ALL: [Self; 18] = [
        Self::ServerError,
        Self::Envelope,
        Self::Codes,
        Self::Stable,
        Self::State,
        Self::UnknownRoute,
        Self::Leaks,
        Self::MissingCredentials,
        Self::WrongCredentials,
        Self::BasicLogin,
        Self::Challenge,
        Self::Allow,
        Self::RetryAfter,
        Self::ContentType,
        Self::ProblemStatus,
        Self::ProblemMembers,
        Self::BearerChallenge,
        Self::BearerError,
    ];

    pub fn applies_to(self, contract: &Contract) -> bool {
        let envelope = &contract.envelope;
        match self {
            Self::Envelope => envelope.is_json(),
            Self::Codes => envelope.codes.is_some(),
            Self::UnknownRoute => envelope.is_json() || envelope.codes.is_some(),
            Self::State => !contract.state.is_empty(),
            Self::ProblemStatus | Self::ProblemMembers => envelope.is_problem_details,
            Self::BearerChallenge | Self::BearerError => contract.has_bearer_pack,
            _ => true,
        }
    }

    pub fn sends_wrong_credentials(self) -> bool {
        matches!(self, Self::WrongCredentials | Self::BasicLogin)
    }

    pub fn check(self) -> Check {
        let About { id, is_must, basis, rule, fix, without_a_case, .. } = self.about();
        let check = if is_must { Check::must } else { Check::should }(id, basis, rule, fix);
        let check = check.run_wide().with_any_filter();
        let check = if without_a_case.is_empty() { check } else { check.unless_ruled_out() };
        if self.sends_wrong_credentials() {
            check.in_profile(crate::profiles::WRITES)
        } else {
            check
        }
    }

    pub fn about(self) -> About {
        match self {
            Self::ServerError => About {
                id: "http/errors/no-5xx",
                basis: &["contract", "RFC 9110 15.5"],
                rule: "No request gets a 5xx or ends without an answer, however wrong it is.",
                fix: "Validate the input before using it, and answer a client's mistake with a 4xx. To see the exception, start the server yourself and replay the case with --url.",
                ..MUST
            },
            Self::Envelope => About {
                id: "http/errors/envelope",
                rule: "A route's error has the declared form: JSON, with its code and its `members`.",
                fix: "Send every error through one handler, also those of the body parser and of authentication.",
                keys: &["code", "members", "packs"],
                without_a_case: NO_ERROR,
                ..MUST
            },
            Self::Codes => About {
                id: "http/errors/codes",
                rule: "An error's code and status are a pair from `[codes]`.",
                fix: "Answer with a listed code under its status, or add this one to `[codes]`.",
                keys: &["codes"],
                without_a_case: NO_ERROR,
                ..MUST
            },
            Self::Stable => About {
                id: "http/errors/stable",
                rule: "A refused request gets the same status and code each time.",
                fix: "Check a request in a fixed order, and let nothing but the request choose the code.",
                without_a_case: "no derived change was refused",
                ..MUST
            },
            Self::State => About {
                id: "http/errors/state",
                rule: "A refused request changes nothing that `state` shows.",
                fix: "Finish all checks before the first write, or roll the transaction back on an error.",
                keys: &["state"],
                without_a_case: "no request was refused",
                ..MUST
            },
            Self::UnknownRoute => About {
                id: "http/errors/unknown-route",
                basis: &["advice"],
                rule: "An unknown route or method is refused in the same envelope, with a listed code.",
                fix: "Add handlers for the framework's own 404 and 405.",
                keys: &["code", "members", "codes", "packs"],
                without_a_case: "no unknown route or method was refused",
                ..SHOULD
            },
            Self::Leaks => About {
                id: "http/leaks/errors",
                rule: "No error holds a secret, a credential, exception text, a database's error or a path on the server.",
                fix: "Log the detail, and answer with fixed words. Test with the settings of production: NODE_ENV and DEBUG change this verdict.",
                keys: &["secrets"],
                without_a_case: "no request got an error",
                ..MUST
            },
            Self::MissingCredentials => About {
                id: "http/credentials/missing",
                rule: "A route that is not `public` does not succeed without credentials.",
                fix: "Put the route behind authentication, or mark it `public = true`.",
                without_a_case: NO_USER,
                ..MUST
            },
            Self::WrongCredentials => About {
                id: "http/credentials/wrong",
                rule: "A route that is not `public` does not succeed with wrong credentials.",
                fix: "Verify the whole token, signature or password, and refuse what cannot be parsed.",
                without_a_case: NO_USER,
                ..MUST
            },
            Self::BasicLogin => About {
                id: "http/credentials/basic",
                rule: "A caller cannot tell an unknown user from a wrong password.",
                fix: "Give both one answer, and count failed logins by the name that was sent.",
                keys: &["users"],
                without_a_case: "no route was tested with a `basic` login",
                ..MUST
            },
            Self::Challenge => About {
                id: "http/headers/challenge",
                basis: &["RFC 9110 15.5.2"],
                rule: "A 401 has a WWW-Authenticate header with at least one challenge.",
                fix: "Add the header, such as `Bearer realm=\"api\"`, or use 403 or 400 where no scheme applies.",
                without_a_case: "no request got a 401",
                ..MUST
            },
            Self::Allow => About {
                id: "http/headers/allow",
                basis: &["RFC 9110 15.5.6"],
                rule: "A 405 has an Allow header that lists the methods of its path.",
                fix: "Send the header with every method of the path, such as `Allow: GET, POST`.",
                without_a_case: "no request got a 405",
                ..MUST
            },
            Self::RetryAfter => About {
                id: "http/headers/retry-after",
                basis: &["RFC 9110 10.2.3"],
                rule: "Retry-After is a whole number of seconds or an HTTP date.",
                fix: "Round the wait up to whole seconds.",
                without_a_case: "no error had a Retry-After",
                ..MUST
            },
            Self::ContentType => About {
                id: "http/headers/content-type",
                basis: &["RFC 9110 8.3"],
                rule: "An error with a body names that body's media type.",
                fix: "Set Content-Type in the error handler.",
                without_a_case: NO_ERROR,
                ..SHOULD
            },
            Self::ProblemStatus => About {
                id: "http/problem-details/status",
                basis: &["RFC 9457 3.1.2"],
                rule: "A problem's `status` is the status of its response.",
                fix: "Take both from one value.",
                keys: &["packs"],
                without_a_case: "no problem had a `status`",
                ..MUST
            },
            Self::ProblemMembers => About {
                id: "http/problem-details/members",
                basis: &["RFC 9457 3.1"],
                rule: "A problem's `type`, `title`, `detail` and `instance` are strings, and its `status` is a number.",
                fix: "Leave out a member that has no value, and put structured detail in a member of your own.",
                keys: &["packs"],
                without_a_case: "no error was a problem",
                ..SHOULD
            },
            Self::BearerChallenge => About {
                id: "http/bearer/challenge",
                basis: &["RFC 6750 3"],
                rule: "A request without a valid token gets a Bearer challenge, with at least one parameter and none twice.",
                fix: "Answer 401 with `WWW-Authenticate: Bearer realm=\"api\"`, and add `error=\"invalid_token\"` if a token was sent.",
                keys: &["packs"],
                without_a_case: "no request without a valid token got a challenge",
                ..MUST
            },
            Self::BearerError => About {
                id: "http/bearer/error",
                basis: &["RFC 6750 3.1"],
                rule: "A wrong token gets 401 with error=\"invalid_token\", and a missing one gets no `error`.",
                fix: "Add the `error` parameter to the challenge only when a token was sent.",
                keys: &["packs"],
                without_a_case: "no request without a valid token got a Bearer challenge",
                ..SHOULD
            },
        }
    }
}
