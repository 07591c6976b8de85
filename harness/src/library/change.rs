//! What sets a request apart from the plain, valid one, for a failure's text.

use wirefault_core::check::trace::abridged;
use wirefault_core::json::changes;

use super::protocol::{Presented, Request};

/// With more, it is another document, and is better shown whole.
const MOST_CHANGES: usize = 5;
/// The length of 64 bytes in base64url, with its quotes.
const SIGNATURE_TEXT: usize = 88;

/// `None` where the request itself says it better.
pub(super) fn between(valid: &Request, given: &Request) -> Option<String> {
    let all = match (valid, given) {
        (Request::Verify(valid), Request::Verify(given)) => of_presented(valid, given),
        (Request::Validate { schema: one, .. }, Request::Validate { schema: other, .. })
            if one == other =>
        {
            changes(valid.document(), given.document())
        }
        (
            Request::Admit { presented: valid, admission: usual },
            Request::Admit { presented: given, admission },
        ) => {
            let (usual_record, record) =
                (usual.lookup.record.as_ref()?, admission.lookup.record.as_ref()?);
            let mut rest = admission.clone();
            rest.lookup.record = Some(usual_record.clone());
            (rest == *usual).then_some(())?;
            [of_presented(valid, given), within("record", changes(usual_record, record))].concat()
        }
        _ => return None,
    };
    (1..=MOST_CHANGES).contains(&all.len()).then(|| abridged(all.join("; ")))
}

fn of_presented(valid: &Presented, given: &Presented) -> Vec<String> {
    let mut all = changes(&valid.document, &given.document);
    // Any other change brings a new signature with it.
    if all.len() > 1 {
        let is_new_signature = |change: &String| {
            change
                .strip_prefix("/signature/value: ")
                .is_some_and(|text| text.len() == SIGNATURE_TEXT)
        };
        all.retain(|change| !is_new_signature(change));
    }
    [all, within("Registry", changes(&valid.registry, &given.registry))].concat()
}

fn within(part: &str, changes: Vec<String>) -> Vec<String> {
    changes.iter().map(|change| format!("in the {part}, {change}")).collect()
}
