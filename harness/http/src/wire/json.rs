//! Reads an answer's JSON a level at a time. `serde_json::Value` refuses some valid JSON that an
//! error may echo: a lone surrogate, `1e400`, or more than 128 levels.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// What lies deeper counts as one value.
const DEEPEST_PATH: usize = 12;
/// Of a member's name, in a path.
const LONGEST_NAME: usize = 64;

pub type Object<'a> = BTreeMap<String, &'a RawValue>;

pub fn parse(body: &[u8]) -> Option<&RawValue> {
    serde_json::from_slice(body).ok()
}

pub fn object(value: &RawValue) -> Option<Object<'_>> {
    serde_json::from_str(value.get()).ok()
}

pub fn items(value: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(value.get()).ok()
}

pub fn pointer<'a>(value: &'a RawValue, pointer: &str) -> Option<&'a RawValue> {
    pointer.split('/').skip(1).try_fold(value, |value, step| match object(value) {
        Some(mut members) => members.remove(&step.replace("~1", "/").replace("~0", "~")),
        None => items(value)?.get(step.parse::<usize>().ok()?).copied(),
    })
}

pub fn string(value: &RawValue) -> Option<String> {
    serde_json::from_str(value.get()).ok()
}

/// Calls `visit` with each scalar and its path, in which `*` stands for any index. A body that is
/// not JSON is taken word by word.
pub fn for_each_leaf<'a>(body: &'a [u8], visit: &mut dyn FnMut(&str, &'a [u8])) {
    fn walk<'a>(value: &'a RawValue, path: &str, visit: &mut dyn FnMut(&str, &'a [u8])) {
        let text = value.get();
        let may_descend = path.matches('/').count() < DEEPEST_PATH;
        if may_descend
            && text.starts_with('{')
            && let Some(members) = object(value)
        {
            members
                .iter()
                .for_each(|(name, one)| walk(one, &format!("{path}/{name:.LONGEST_NAME$}"), visit));
        } else if may_descend
            && text.starts_with('[')
            && let Some(items) = items(value)
        {
            let path = format!("{path}/*");
            items.iter().for_each(|item| walk(item, &path, visit));
        } else {
            visit(path, text.as_bytes());
        }
    }
    match parse(body) {
        Some(value) => walk(value, "", visit),
        None => {
            let words = body.split(|byte| byte.is_ascii_whitespace() || b",<>".contains(byte));
            let words = words.filter(|word| !word.is_empty()).zip(1..);
            words.for_each(|(word, number)| visit(&format!(" word {number}"), word));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_found_beside_what_serde_json_would_refuse() {
        let deep = "[".repeat(500) + &"]".repeat(500);
        let body = format!(r#"{{"input":["\ud800",1e400,{deep}],"errors":[{{"a/b":"no"}}]}}"#);
        let code = pointer(parse(body.as_bytes()).unwrap(), "/errors/0/a~1b");
        assert_eq!(code.and_then(string).as_deref(), Some("no"));
    }
}
