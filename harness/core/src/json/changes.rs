//! How one JSON text differs from another, for a reader.

use super::Json;

/// How many bytes that are the same stand on each side of those that differ.
const CONTEXT: usize = 12;

/// Each place where `given` departs from `usual`, such as `/correlationId: "x:"`.
///
/// Where no value differs, or `given` is no JSON, it is the bytes that differ.
pub fn changes(usual: &[u8], given: &[u8]) -> Vec<String> {
    let mut found = Vec::new();
    if let (Ok(usual), Ok(given)) = (Json::parse(usual), Json::parse(given)) {
        compare("", &usual, &given, &mut found);
    }
    if found.is_empty() && usual != given {
        let start = usual.iter().zip(given).take_while(|(one, other)| one == other).count();
        let from_the_end = usual[start..].iter().rev().zip(given[start..].iter().rev());
        let end = given.len() - from_the_end.take_while(|(one, other)| one == other).count();
        let shown = &given[start.saturating_sub(CONTEXT)..given.len().min(end + CONTEXT)];
        found.push(
            format!("the text from byte {start}: {}", shown.escape_ascii()).replace("\\\"", "\""),
        );
    }
    found
}

fn compare(pointer: &str, usual: &Json, given: &Json, found: &mut Vec<String>) {
    let set = |pointer: &str, value: &Json| {
        let place = if pointer.is_empty() { "the whole" } else { pointer };
        format!("{place}: {}", String::from_utf8_lossy(&value.to_bytes()))
    };
    let (Some(before), Some(after)) = (named(usual), named(given)) else {
        return found.extend((usual.to_bytes() != given.to_bytes()).then(|| set(pointer, given)));
    };
    if usual.as_array().is_some() != given.as_array().is_some() {
        return found.push(set(pointer, given));
    }
    let mut seen = std::collections::HashSet::new();
    for (name, value) in &after {
        let inner = format!("{pointer}/{name}");
        match before.iter().find(|(known, _)| known == name) {
            _ if !seen.insert(name) => found.push(format!("{inner} twice")),
            Some((_, known)) => compare(&inner, known, value, found),
            None => found.push(set(&inner, value)),
        }
    }
    let gone = before.iter().filter(|(name, _)| !seen.contains(name));
    found.extend(gone.map(|(name, _)| format!("no {pointer}/{name}")));
}

/// The members of an object or the items of an array.
fn named(value: &Json) -> Option<Vec<(String, &Json)>> {
    match value {
        Json::Array(items) => {
            Some(items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect())
        }
        Json::Object(members) => {
            Some(members.iter().map(|(name, value)| (name.with_substitutes(), value)).collect())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::changes;

    #[test]
    fn a_change_is_named_by_its_place_or_else_by_its_bytes() {
        let usual = br#"{"a":{"b":1,"c":[1]},"d":"x"}"#;
        for (given, wanted) in [
            (&br#"{"d":"x","a":{"b":1.0,"c":[1,2]}}"#[..], "/a/b: 1.0; /a/c/1: 2"),
            (br#"{"a":{"b":1,"b":1,"c":{}}}"#, "/a/b twice; /a/c: {}; no /d"),
            (b"[]", "the whole: []"),
            (
                b"{\"a\":{\"b\":1,\"c\":[1]},\"d\":\"\xff\"}",
                r#"the text from byte 26: ":[1]},"d":"\xff"}"#,
            ),
            (usual, ""),
        ] {
            assert_eq!(changes(usual, given).join("; "), wanted);
        }
    }
}
