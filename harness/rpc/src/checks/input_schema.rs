//! What a tool's own `inputSchema` surely forbids. Where it takes a whole validator to tell, as with
//! `anyOf`, nothing is judged.

use serde_json::Value;

use crate::protocol::NO_SUCH_NAME;

/// What is wrong with having `value` at `pointer`, or with leaving that place out.
pub fn violation(schema: &Value, pointer: &str, value: Option<&Value>) -> Option<&'static str> {
    let own = at(schema, pointer);
    let Some(value) = value else {
        let (parent, name) = pointer.rsplit_once('/')?;
        let is_required =
            at(schema, parent)["required"].as_array()?.contains(&unescaped(name).into());
        return (is_required && own.get("default").is_none()).then_some("a missing argument");
    };
    if outside_enum(schema, pointer).as_ref() == Some(value) {
        return Some("a value outside its `enum`");
    }
    // Validators convert between text, numbers and booleans, so only what none could is wrong.
    let cannot_fit = match own["type"].as_str()? {
        "number" | "integer" | "boolean" => value.is_object() || value.is_string(),
        "string" => value.is_object(),
        "object" => value.is_number(),
        _ => false,
    };
    cannot_fit.then_some("an argument of another type")
}

/// A value that the `enum` at `pointer` does not list, if there is an `enum`.
pub fn outside_enum(schema: &Value, pointer: &str) -> Option<Value> {
    at(schema, pointer)["enum"].is_array().then(|| NO_SUCH_NAME.into())
}

/// The schema of the value at `pointer`, or null.
fn at<'a>(root: &'a Value, pointer: &str) -> &'a Value {
    let resolved = |schema: &'a Value| {
        let target = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
        target.and_then(|target| root.pointer(target)).unwrap_or(schema)
    };
    pointer.split('/').skip(1).fold(resolved(root), |schema, step| {
        resolved(match schema["type"] == "array" && schema.get("prefixItems").is_none() {
            true => &schema["items"],
            false => &schema["properties"][unescaped(step)],
        })
    })
}

fn unescaped(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn items_references_and_enums_are_followed_and_what_could_be_converted_is_not_judged() {
        let schema = json!({"type": "object", "required": ["tags", "size"], "properties": {
            "tags": {"type": "array", "items": {"type": "string"}},
            "size": {"type": "integer", "default": 1},
            "either": {"anyOf": [{"type": "string"}, {"type": "object"}]},
            "owner": {"$ref": "#/$defs/Owner"}},
            "$defs": {"Owner": {"required": ["role"], "properties": {"role": {"enum": ["admin"]}}}}});
        for (pointer, value, is_wrong) in [
            ("/tags", None, true),
            ("/tags/0", None, false),
            ("/tags/0", Some(json!({"a": 7})), true),
            ("/tags/0", Some(json!(7)), false),
            ("/size", None, false),
            ("/either", Some(json!(7)), false),
            ("/owner/role", None, true),
            ("/owner/role", outside_enum(&schema, "/owner/role"), true),
        ] {
            assert_eq!(
                violation(&schema, pointer, value.as_ref()).is_some(),
                is_wrong,
                "{pointer} {value:?}"
            );
        }
    }
}
