//! The JSON Schema of a contract: that of every configuration, with the keys of this suite.

use serde_json::{Value, json};

pub(crate) fn of_contract(mut schema: Value) -> Value {
    let about = |description: &str, mut schema: Value| {
        schema["description"] = description.into();
        schema
    };
    let named = |name: &str| json!({"$ref": format!("#/$defs/{name}")});
    let table_of = |values: Value| json!({"type": "object", "additionalProperties": values});
    let closed = |properties: Value| json!({"type": "object", "properties": properties, "additionalProperties": false});
    let one_key = |key: &str| {
        let mut table = closed(json!({key: {"type": "string"}}));
        table["required"] = json!([key]);
        table
    };
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let scalar = json!({"type": ["string", "number", "boolean"]});
    let parameters = table_of(json!({"anyOf": [scalar, {"type": "array", "items": scalar}]}));
    let changes = |fewest: usize| json!({"type": "array", "items": named("Change"), "minItems": fewest, "maxItems": 32});
    let request = json!({
        "path": about("A value for each slot", table_of(scalar.clone())),
        "query": about("Query parameters", parameters.clone()),
        "headers": about("Headers", table_of(json!({"anyOf": [scalar, named("Source")]}))),
        "json": {"description": "A JSON body"},
        "form": about("A form body", parameters),
    });
    let with_request = |mut own: Value| {
        own.as_object_mut().unwrap().extend(request.as_object().unwrap().clone());
        own
    };
    let route = closed(with_request(json!({
        "public": about("It needs no credentials", json!({"type": "boolean"})),
        "fails": about("By code or status: changes that get it", table_of(json!({"anyOf": [named("Change"), changes(1)]}))),
        "alike": about("By code or status: changes that get it, and look alike", table_of(changes(2))),
        "works_for": about("By user: a change that works for that user", table_of(named("Change"))),
        "idempotency": about("The key's header, and another body that works", closed(json!({"header": {"type": "string"}, "changed": named("Change")}))),
        "rate_limit": about("About that many calls reach 429", json!({"type": "integer", "minimum": 1, "maximum": 10_000})),
        "unique": about("Values that get a fresh suffix in each request", texts.clone()),
    })));
    let change = json!({
        "description": "Any other key replaces the slot, parameter or member of that name",
        "type": "object",
        "properties": with_request(json!({"without": texts, "user": {"type": "string"}})),
    });
    let mut codes = table_of(json!({"type": "array", "items": {"type": ["string", "integer"]}}));
    codes["propertyNames"] = json!({"pattern": "^[45][0-9][0-9]$"});
    let user = closed(
        json!({"bearer": named("Source"), "basic": named("Source"), "headers": table_of(named("Source"))}),
    );
    let own = json!({
        "base": about("A path that stands before each route", json!({"type": "string", "pattern": "^/"})),
        "code": about("A JSON Pointer to an error's code", json!({"type": "string", "pattern": "^/"})),
        "codes": about("The closed list of codes, by status", codes),
        "members": about("Members that every error has", texts.clone()),
        "packs": about("Standards that errors keep to", json!({"type": "array", "items": {"enum": ["problem-details", "bearer"]}})),
        "port": about("Where a command listens that prints no ready line", json!({"anyOf": [{"type": "integer", "minimum": 1, "maximum": 65_535}, one_key("env")]})),
        "secrets": about("What no error may hold", json!({"type": "array", "items": named("Source")})),
        "state": about("GET paths that no refusal may change", texts),
        "users": about("By name. The first sends, and the second is another tenant", table_of(user)),
    });
    schema["properties"].as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    schema["patternProperties"] =
        json!({"^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /": named("Route")});
    schema["$defs"]["Route"] = about("One request that works, and changes to it", route);
    schema["$defs"]["Change"] = change;
    schema["$defs"]["Source"] =
        json!({"anyOf": [{"type": "string"}, one_key("env"), one_key("file"), one_key("value")]});
    schema["description"] = json!("The wirefault.toml of the http suite");
    schema["additionalProperties"] = json!(false);
    schema
}
