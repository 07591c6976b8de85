//! RFC 9457's rules on the members of a problem.

use super::{Judged, Rule, Seen, broken};
use crate::wire::json;

pub(super) fn judge(seen: &Seen, judged: &mut Judged) {
    let Seen { contract, answer, .. } = seen;
    let members = json::parse(&answer.body).and_then(json::object);
    let is_problem = answer.media_type().is_some_and(|name| name == "application/problem+json");
    let Some(members) = members.filter(|_| contract.envelope.is_problem_details && is_problem)
    else {
        return;
    };

    let status = members.get("status").map(|status| status.get().parse::<f64>());
    if let Some(Ok(stated)) = status {
        let actual = answer.status;
        let summary = format!("The problem says {stated}, and the response's status is {actual}.");
        let differs = stated != f64::from(actual);
        judged.add(
            Rule::ProblemStatus,
            differs.then(|| broken(format!("{stated} in a {actual}"), summary)),
        );
    }
    // A reader must ignore a member of another type, so it is as good as missing.
    let is_mistyped =
        |name: &&str| members.get(*name).is_some_and(|value| !value.get().starts_with('"'));
    let texts = ["type", "title", "detail", "instance"].into_iter().filter(is_mistyped);
    let mistyped = texts
        .map(|name| (name, "a string"))
        .chain(status.filter(Result::is_err).map(|_| ("status", "a number")));
    let finding = |(name, wanted)| {
        broken(
            format!("`{name}` is not {wanted}"),
            format!("A problem's `{name}` is not {wanted}, so clients must ignore it."),
        )
    };
    judged.add(Rule::ProblemMembers, mistyped.map(finding));
}
