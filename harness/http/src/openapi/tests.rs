use serde_json::{Value, json};

use wirefault_core::contract::ConfigFile;

use super::{Draft, draft};
use crate::contract::Contract;

const NOTES: &str = include_str!("notes.yaml");

fn description(mut root: Value) -> String {
    root["openapi"] = "3.1.0".into();
    root.to_string()
}

fn drafted(root: Value) -> Draft {
    draft(&description(root)).unwrap()
}

fn parsed(contract: &str) -> Value {
    toml::from_str(contract).unwrap_or_else(|error| panic!("{error}\n{contract}"))
}

/// With `command` and `port` as the target. Prose starts with a capital letter, and no suggestion does.
fn uncommented(contract: &str) -> String {
    let is_suggestion =
        |text: &&str| !text.starts_with(char::is_uppercase) && !text.starts_with("url = ");
    contract
        .lines()
        .flat_map(|line| [line.strip_prefix("# ").filter(is_suggestion).unwrap_or(line), "\n"])
        .collect()
}

/// The draft's settings, and then those with every suggestion uncommented.
fn settings(draft: &Draft) -> [Value; 2] {
    [draft.contract.clone(), uncommented(&draft.contract)].map(|text| {
        let read = Contract::read(&ConfigFile::new("draft", &text))
            .and_then(|contract| contract.at_run_time("{}"));
        read.unwrap_or_else(|error| panic!("{error}\n{text}"));
        parsed(&text)
    })
}

fn json_content(schema: Value) -> Value {
    json!({ "content": { "application/json": { "schema": schema } } })
}

fn posting(schema: Value) -> Value {
    json!({ "post": { "requestBody": json_content(schema) } })
}

fn reference(name: impl std::fmt::Display) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

fn body_for(schema: Value, schemas: Value) -> Value {
    let draft = drafted(
        json!({ "paths": { "/a": posting(schema) }, "components": { "schemas": schemas } }),
    );
    settings(&draft)[0]["POST /a"]["json"].clone()
}

fn route_for(path: &str, operation: Value) -> [Value; 2] {
    let draft = drafted(json!({ "paths": { path: { "post": operation } } }));
    settings(&draft).map(|settings| settings[format!("POST {path}")].clone())
}

fn settings_for(responses: Value) -> [Value; 2] {
    settings(&drafted(json!({ "paths": { "/a": { "get": { "responses": responses } } } })))
}

#[test]
fn drafts_a_small_api() {
    let draft = draft(NOTES).unwrap();
    assert_eq!(draft.contract, include_str!("notes.toml"));
    assert_eq!(draft.routes, 6);
    assert_eq!(
        draft.left_out,
        ["PUT /notes/{id}/image: its body is image/png, not JSON or a form"]
    );
    let [_, all] = settings(&draft);
    assert_eq!(all["GET /notes/{id}"]["alike"]["404"], json!([{ "id": 2 }, { "id": 999_999 }]));
}

#[test]
fn values_fit_their_schemas() {
    for (schema, expected) in [
        (json!({ "type": "string", "example": "a", "default": "b" }), json!("a")),
        (json!({ "type": "string", "example": 5, "default": "b" }), json!("b")),
        (json!({ "enum": [null, "x", "y"], "example": "z" }), json!("x")),
        (json!({ "const": 7 }), json!(7)),
        (json!({ "type": ["null", "boolean"] }), json!(true)),
        (json!({ "anyOf": [{ "type": "null" }, { "type": "integer" }] }), json!(1)),
        (
            json!({ "oneOf": [{ "type": "integer" }, { "type": "string" }], "examples": ["a"] }),
            json!("a"),
        ),
        (json!({ "oneOf": [{ "type": "integer" }, { "$ref": "other.json" }] }), json!(1)),
        (json!({ "type": "integer", "minimum": 3, "exclusiveMinimum": true }), json!(4)),
        (json!({ "type": "integer", "exclusiveMinimum": 10, "multipleOf": 5 }), json!(15)),
        (json!({ "type": "integer", "exclusiveMaximum": -2 }), json!(-3)),
        (json!({ "type": "integer", "example": u64::MAX }), json!(1)),
        (json!({ "type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1 }), json!(0.5)),
        (json!({ "type": "string", "minLength": 6 }), json!("testxx")),
        (json!({ "type": "string", "maxLength": 2 }), json!("te")),
        (json!({ "type": "string", "format": "date" }), json!("2030-01-01")),
        (json!({ "type": "string", "pattern": r"^[A-Z]{2}-\d+$" }), json!("AA-1")),
        (json!({ "type": "string", "pattern": r"^\d+$", "minLength": 3 }), json!("111")),
        (json!({ "type": "string", "pattern": r"^(?=a)" }), json!("replace-me")),
        (
            json!({ "items": { "type": "integer" }, "minItems": 2, "uniqueItems": true }),
            json!([1, 2]),
        ),
        (
            json!({ "type": "array", "prefixItems": [{ "const": 1 }, { "const": 2 }], "minItems": 2 }),
            json!([1, 2]),
        ),
        (
            json!({ "properties": { "a": { "const": 1 }, "b": {} }, "minProperties": 1 }),
            json!({ "a": 1 }),
        ),
        (json!({ "example": { "a": null, "b": [null, 1.5e300] } }), json!({ "b": [1.5e300] })),
    ] {
        let body = body_for(json!({ "required": ["x"], "properties": { "x": schema } }), json!({}));
        assert_eq!(body["x"], expected, "{schema}");
    }
}

#[test]
fn a_body_has_only_the_required_members_that_a_client_writes() {
    let schemas = json!({
        "Base": { "required": ["id", "size"], "properties": { "id": { "readOnly": true }, "size": { "minimum": 2 } } },
    });
    let own = json!({ "required": ["none"], "properties": { "size": { "minimum": 5 }, "none": { "type": "null" }, "x": {} } });
    assert_eq!(
        body_for(json!({ "allOf": [reference("Base"), own] }), schemas.clone()),
        json!({ "size": 5 })
    );
    let with_example = json!({ "allOf": [reference("Base")], "example": { "id": 1, "size": 9 } });
    assert_eq!(body_for(with_example, schemas), json!({ "size": 9 }));
}

#[test]
fn recursive_schemas_end() {
    let schemas = json!({
        "Tree": { "required": ["children"], "properties": { "children": { "items": reference("Tree") } } },
        "Self": { "allOf": [reference("Self"), { "type": "integer" }] },
        "Pet": { "oneOf": [reference("Cat"), reference("Dog")], "discriminator": { "propertyName": "kind" } },
        "Cat": { "allOf": [reference("Pet")], "required": ["lives"] },
        "Dog": { "allOf": [reference("Pet")], "required": ["bark"] },
    });
    for (name, expected) in [
        ("Tree", json!({ "children": [] })),
        ("Self", json!(1)),
        ("Pet", json!({ "kind": "Cat", "lives": "test" })),
        ("Dog", json!({ "kind": "Dog", "bark": "test" })),
    ] {
        assert_eq!(body_for(reference(name), schemas.clone()), expected);
    }
}

#[test]
fn parameters_follow_their_styles() {
    let list = json!({ "example": [1, 2] });
    let [route, _] = route_for(
        "/a/{x}.{undeclared}",
        json!({ "parameters": [
            { "in": "path", "name": "x", "schema": list },
            { "in": "query", "name": "optional", "schema": list },
            { "in": "query", "name": "each", "required": true, "schema": list },
            { "in": "query", "name": "pipe", "required": true, "style": "pipeDelimited", "schema": list },
            { "in": "query", "name": "deep", "required": true, "style": "deepObject", "example": { "a": { "b": 1 } } },
            { "in": "header", "name": "X-Version", "required": true, "example": 2 },
            { "in": "header", "name": "Authorization", "required": true },
            { "in": "header", "name": "Idempotency-Key", "required": true },
            { "in": "cookie", "name": "theme", "required": true, "example": "dark" },
        ], "requestBody": { "content": { "application/merge-patch+json": {} } } }),
    );
    let expected = json!({
        "path": { "x": "1,2", "undeclared": "test" },
        "query": { "each": [1, 2], "pipe": "1|2", "deep[a][b]": 1 },
        "headers": { "X-Version": "2", "Cookie": "theme=dark", "Content-Type": "application/merge-patch+json" },
        "json": {},
        "idempotency": { "header": "Idempotency-Key" },
    });
    assert_eq!(route, expected);
}

#[test]
fn a_form_has_only_scalars_and_lists_of_them() {
    let example = json!({ "list": [{ "a": 1 }], "object": { "a": 1 }, "deep": { "a": [1] } });
    let form = json!({ "example": example, "encoding": { "deep": { "style": "deepObject" } } });
    let [route, _] = route_for(
        "/a",
        json!({ "requestBody": { "content": { "application/x-www-form-urlencoded": form } } }),
    );
    assert_eq!(
        route["form"],
        json!({ "list": [r#"{"a":1}"#], "object": r#"{"a":1}"#, "deep[a][0]": 1 })
    );
}

#[test]
fn a_suggestion_uses_the_long_form_for_a_reserved_or_repeated_name() {
    let [_, route] =
        route_for("/a/{email}", posting(json!({ "required": ["email"] }))["post"].clone());
    assert_eq!(route["idempotency"]["changed"], json!({ "json": { "email": "ben@example.com" } }));
    assert_eq!(route["unique"], Value::Null);
    let [_, route] = route_for("/a", posting(json!({ "required": ["user"] }))["post"].clone());
    assert_eq!(route["idempotency"]["changed"], json!({ "json": { "user": "other" } }));
}

#[test]
fn base_is_the_path_of_the_server_and_its_host_is_dropped() {
    for (url, base) in [
        ("https://elsewhere.invalid/api/{version}/", json!("/api/v2")),
        ("//elsewhere.invalid/api", json!("/api")),
        ("elsewhere.invalid:80/api", json!("/api")),
        ("https://elsewhere.invalid", Value::Null),
        ("/api", json!("/api")),
        ("./api", json!("/api")),
    ] {
        let servers = json!([{ "url": url, "variables": { "version": { "default": "v2" } } }]);
        let draft = drafted(json!({ "servers": servers, "paths": { "/a": { "get": {} } } }));
        assert_eq!(settings(&draft)[0]["base"], base, "{url}");
        assert!(!draft.contract.contains("elsewhere"));
    }
    let route_keys = |paths| {
        let [settings, _] =
            settings(&drafted(json!({ "servers": [{ "url": "/v1" }], "paths": paths })));
        settings
            .as_object()
            .unwrap()
            .keys()
            .filter(|key| key.contains(' '))
            .cloned()
            .collect::<Vec<_>>()
    };
    let paths = json!({ "/a": { "get": {} }, "/b": { "get": { "servers": [{ "url": "/v2" }] } } });
    assert_eq!(route_keys(paths), ["GET /v1/a", "GET /v2/b"]);
    assert_eq!(route_keys(json!({ "/v1/a": { "get": {} } })), ["GET /v1/v1/a"]);
}

#[test]
fn users_send_what_most_operations_accept() {
    let schemes = json!({
        "key": { "type": "apiKey", "in": "header", "name": "X-Key" },
        "cookie": { "type": "apiKey", "in": "cookie", "name": "sid" },
        "basic": { "type": "http", "scheme": "Basic" },
        "oauth": { "type": "oauth2" },
    });
    let draft_for = |security| {
        let paths = json!({
            "/a": { "get": {}, "put": {} },
            "/oauth": { "get": { "security": [{ "oauth": [] }] } },
            "/optional": { "get": { "security": [{}] } },
        });
        drafted(
            json!({ "security": security, "paths": paths, "components": { "securitySchemes": schemes } }),
        )
    };
    let both = json!({ "headers": { "X-Key": { "env": "ADA_X_KEY" }, "Cookie": { "env": "ADA_COOKIE" } } });
    for (security, user) in [
        (json!([{ "cookie": [] }, { "basic": [] }]), json!({ "basic": { "env": "ADA_LOGIN" } })),
        (json!([{ "key": [], "cookie": [] }]), both),
    ] {
        let draft = draft_for(security);
        let [settings, _] = settings(&draft);
        assert_eq!(settings["users"], json!({ "ada": user }));
        assert_eq!(settings["packs"], Value::Null);
        assert_eq!(
            (&settings["GET /a"], &settings["GET /optional"]),
            (&json!({}), &json!({ "public": true }))
        );
        assert_eq!(
            draft.left_out,
            ["GET /oauth: it needs `oauth`, and the users have other credentials"]
        );
    }
}

#[test]
fn what_the_errors_do_not_all_show_is_only_suggested() {
    let error =
        |code| json_content(json!({ "required": ["code"], "properties": { "code": code } }));
    let closed = error(json!({ "enum": ["a", 7] }));
    let optional = json_content(json!({ "properties": { "code": { "enum": ["a"] } } }));
    let mut contradicted = closed.clone();
    contradicted["content"]["application/json"]["example"] = json!({ "code": "b" });
    for (responses, expected) in [
        (json!({ "400": closed, "404": closed }), &["code", "codes", "members"][..]),
        (
            json!({ "400": closed, "404": error(json!({ "type": "string", "example": "b" })) }),
            &["code", "members"],
        ),
        (json!({ "400": closed, "404": contradicted }), &["code", "members"]),
        (json!({ "200": {}, "default": closed }), &["code", "members"]),
        (
            json!({ "400": closed, "404": error(json!({ "type": "string", "nullable": true })) }),
            &["members"],
        ),
        (json!({ "400": closed, "404": optional }), &[]),
        (json!({ "400": closed, "404": { "description": "no body is described" } }), &[]),
        (json!({ "422": closed }), &[]),
    ] {
        let [shown, all] = settings_for(responses.clone());
        let keys: Vec<_> = ["code", "codes", "members"]
            .into_iter()
            .filter(|key| shown.get(key).is_some())
            .collect();
        assert_eq!(keys, expected, "{responses}");
        assert_eq!((&all["code"], &all["members"]), (&json!("/code"), &json!(["code"])));
    }
    let unlisted_422 = json!({ "requestBody": json_content(json!({})), "responses": { "404": closed, "409": closed } });
    assert_eq!(
        settings(&drafted(json!({ "paths": { "/a": { "post": unlisted_422 } } })))[0]["codes"],
        Value::Null
    );
}

#[test]
fn a_member_that_may_be_a_sentence_is_the_code_only_with_an_enum() {
    for (schema, code) in
        [(json!({ "type": "string" }), Value::Null), (json!({ "enum": ["a"] }), json!("/error"))]
    {
        let error =
            json_content(json!({ "required": ["error"], "properties": { "error": schema } }));
        assert_eq!(settings_for(json!({ "400": error, "404": error }))[0]["code"], code);
    }
}

#[test]
fn problem_details_is_on_only_if_every_error_is_one() {
    let problem = json!({ "content": { "application/problem+json": {} } });
    assert_eq!(settings_for(json!({ "4XX": problem }))[0]["packs"], json!(["problem-details"]));
    let [shown, all] = settings(&drafted(json!({
        "security": [{ "oauth": [] }],
        "components": { "securitySchemes": { "oauth": { "type": "oauth2" } } },
        "paths": { "/a": { "get": { "responses": { "400": problem, "404": {} } } } },
    })));
    assert_eq!(
        (&shown["packs"], &all["packs"]),
        (&json!(["bearer"]), &json!(["bearer", "problem-details"]))
    );
}

#[test]
fn operations_that_a_contract_cannot_express_are_named() {
    let header = json!([{ "in": "header", "name": "X", "required": true, "example": "a\r\nb" }]);
    let draft = drafted(json!({
        "components": { "schemas": { "Loop": { "required": ["a"], "properties": { "a": reference("Loop") } } } },
        "paths": {
            "/a/:x": { "get": {}, "trace": {} },
            "/a/{x}": { "get": {} },
            "/b#c": { "get": {} },
            "/b/%2E%2e": { "get": {} },
            "/cycle": { "$ref": "#/paths/~1cycle" },
            "/dangling": posting(reference("None")),
            "/endless": posting(reference("Loop")),
            "/file": posting(json!({ "required": ["a"], "properties": { "a": { "format": "binary" } } })),
            "/header": { "get": { "parameters": header } },
            "/large": posting(json!({ "type": "string", "minLength": (1 << 20) + 1 })),
            "/remote": posting(json!({ "$ref": "https://elsewhere.invalid/a" })),
        },
    }));
    assert_eq!(draft.routes, 1);
    let expected = [
        "TRACE /a/:x: a route cannot have this method",
        "GET /b#c: a route cannot have this path",
        "GET /b/%2E%2e: a route cannot have this path",
        "/cycle: a `$ref` leads back to itself",
        "GET /a/{x}: another operation has the same route",
        "POST /dangling: `#/components/schemas/None` points to nothing",
        "POST /endless: it requires a value that is null or has no end",
        "POST /file: it needs a file",
        "GET /header: HTTP does not allow the name or value of its header `X`",
        "POST /large: its body is larger than the limit of 1 MiB",
        "POST /remote: `https://elsewhere.invalid/a` is in another file; bundle the description into one",
    ];
    assert_eq!(draft.left_out, expected);
}

#[test]
fn text_from_the_description_stays_text() {
    let text = "\"'''\\\ncommand = [\"x\"]\r\u{0}\u{1b}\u{7f} é_id";
    let error = json_content(json!({ "properties": { text: {}, "code": { "enum": [text] } } }));
    let mut operation = posting(json!({ "example": { text: text, "long": "x".repeat(100) } }));
    operation["post"]["responses"] = json!({ "400": error });
    let draft = drafted(json!({ "paths": { "/a\"]": operation, text: { "get": {} } } }));
    let [shown, all] = settings(&draft);
    assert_eq!(
        shown.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["POST /a\"]", "format", "out", "suite"]
    );
    assert_eq!(shown["POST /a\"]"]["json"][text], text);
    assert_eq!((&all["members"][0], &all["codes"]["400"][0]), (&json!(text), &json!(text)));
    assert!(!draft.left_out[0].contains(char::is_control));
}

#[test]
fn yaml_keeps_unquoted_text_and_follows_aliases() {
    let yaml = "openapi: 3.0\r\nx-hash: 12e45678\r\nx-body: &body {content: {application/json: {example: [NO, 2030-01-01, 0189, 0, 0.5]}}}\r\n\
                paths: {/a: {post: {requestBody: {<<: *body}}}}\r\n";
    assert_eq!(
        settings(&draft(yaml).unwrap())[0]["POST /a"]["json"],
        json!(["NO", "2030-01-01", "0189", 0, 0.5])
    );
}

fn many_paths(count: usize, path_item: &Value) -> Value {
    (0..count).map(|index| (format!("/{index}"), path_item.clone())).collect()
}

#[test]
fn a_refusal_names_its_cause() {
    for (text, cause) in [
        (r#"{"swagger": "2.0"}"#.to_owned(), "Swagger 2.0"),
        ("openapi: 4.0.0".to_owned(), "OpenAPI 4.0.0 is not supported"),
        (String::new(), "no `openapi` key"),
        ("<html></html>".to_owned(), "no `openapi` key"),
        ("openapi: 3.1.0".to_owned(), "no operations"),
        ("{\n\"openapi\": \"3.1.0\",\n}".to_owned(), "line 3"),
        ("openapi: 3.1.0\npaths: {}\na: b: c\n".to_owned(), "line 3"),
        (format!("a: {}", "[".repeat(10_000)), "line 1"),
        (" ".repeat((32 << 20) + 1), "32 MiB"),
        (description(json!({ "paths": many_paths(2_001, &json!({ "get": {} })) })), "2000 routes"),
        (description(json!({ "paths": { "/a": { "$ref": "a.yaml" } } })), "bundle"),
    ] {
        let error = draft(&text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(drafted(json!({ "paths": many_paths(2_000, &json!({ "get": {} })) })).routes, 2_000);
}

#[test]
fn exponential_aliases_are_refused() {
    let levels: String = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for leaf in ["x".to_owned(), "x".repeat(100_000)] {
        let error = draft(&format!("openapi: 3.1.0\na0: &a0 {leaf}\n{levels}")).unwrap_err();
        assert!(error.contains("past a limit on nesting or alias expansion at line"), "{error}");
    }
}

#[test]
fn exponential_references_end() {
    let nested = |level: fn(Value) -> Value, leaf: Value, paths: usize| {
        let levels = (0..12).map(|n| (n.to_string(), level(reference(n + 1))));
        let schemas: Value = levels.chain([("12".to_owned(), leaf)]).collect();
        let paths = many_paths(paths, &posting(reference(0)));
        draft(&description(json!({ "paths": paths, "components": { "schemas": schemas } })))
    };
    let members = |it| json!({ "required": ["a", "b", "c", "d"], "properties": { "a": it, "b": it, "c": it, "d": it } });
    assert!(
        nested(members, json!({}), 1).unwrap_err().contains("POST /0: it expands past the limit")
    );
    assert!(
        nested(members, json!({}), 2_000).unwrap_err().contains("references expand past the limit")
    );
    let choices = |it| json!({ "oneOf": vec![it; 9] });
    assert!(
        nested(choices, json!({ "type": "null" }), 1)
            .unwrap_err()
            .contains("expands past the limit")
    );
    assert_eq!(nested(|it| json!({ "allOf": vec![it; 9] }), json!({}), 1).unwrap().routes, 1);
}
