use wirefault_core::contract::ConfigFile;

use super::change::{Part, Place};
use super::*;

const HEAD: &str = "code = '/code'\ncodes = { 404 = ['not_found'], 422 = ['invalid'] }\nusers.ada.bearer = 'a-token'\n";
const NOTE: &str = "['PUT /notes/{id}']\npath.id = 1\njson = { title = 'a', user = 'b' }\n";

fn read(text: &str) -> Result<Contract, String> {
    Contract::read(&ConfigFile::new("c.toml", text)).map_err(|error| error.to_string())
}

fn at_run_time(route: &str, ready_line: &str) -> Result<Contract, String> {
    read(&format!("{HEAD}{route}"))?.at_run_time(ready_line).map_err(|error| error.to_string())
}

#[test]
fn a_mistake_in_a_route_is_refused_with_its_line_and_the_nearest_name() {
    for (line, problem) in [
        ("fail.invalid = {}", "unknown key `fail`; did you mean `fails`?"),
        ("fails.not_fuond = { id = 2 }", "unknown code `not_fuond`; did you mean `not_found`?"),
        ("fails.invalid = { titel = '' }", "unknown name `titel`; did you mean `title`?"),
        ("fails.invalid = { path.di = 2 }", "unknown slot `di`; did you mean `id`?"),
        ("fails.invalid = { without = ['titel'] }", "did you mean `title`?"),
        ("fails.invalid = { without = ['id'] }", "cannot be without its slot"),
        ("fails.invalid = { user = 'adam' }", "unknown user `adam`; did you mean `ada`?"),
        ("fails.invalid = { id = '..' }", "would lead to another path"),
        ("fails.invalid = { form.a = 1 }", "`json` or `form`, and not both"),
        ("fails.409 = { id = 2 }", "the status 409 is not in `[codes]`"),
        ("fails.200 = { id = 2 }", "200 is a success"),
        ("alike.not_found = [{ id = 2 }]", "a list of 2 to 32 changes"),
        ("alike.not_found = [{ id = 2 }, { path.id = 2 }]", "stands twice"),
        ("idempotency = { haeder = 'K' }", "did you mean `header`?"),
        ("rate_limit = '5'", "must be a whole number"),
        ("public = 'yes'", "must be true or false"),
        ("headers.Content-Length = 1", "wirefault sets Content-Length itself"),
        ("query.n = nan", "JSON has no such number"),
        ("['POTS /notes']", "unknown method `POTS`; did you mean `POST`?"),
        ("['GET /notes?a=1']", "takes its parameters as `query`"),
        ("['GET /notes/{id']", "write a slot as `{name}`"),
        ("['GET @example.com/']", "a path starts with `/`"),
        ("['PUT /notes/:id']", "are the same route"),
    ] {
        let error = at_run_time(&format!("{NOTE}{line}"), "{}").unwrap_err();
        assert!(
            error.starts_with("c.toml: line 7: ") && error.contains(problem),
            "{line}: {error}"
        );
    }
}

#[test]
fn a_mistake_in_a_key_of_the_api_is_refused_and_no_credential_is_quoted() {
    for (line, problem) in [
        ("packs = ['problem_details']", "did you mean `problem-details`?"),
        ("code = 'code'", r#"such as "/code""#),
        ("codes.404 = ['gone']", "say where codes stand"),
        ("codes.200 = []", "not a status from 400 to 599"),
        ("users.ada.baerer = 'hunter2'", "did you mean `bearer`?"),
        ("users.ada = 'hunter2'", "must be a table"),
        ("secrets = 'hunter2'", "must be a list"),
        ("state = ['/notes/{id}']", "no slots"),
        ("base = 'api'", "starts with `/`"),
    ] {
        let error = read(&format!("{line}\n['GET /']")).unwrap_err();
        assert!(
            error.contains("line 1: ") && error.contains(problem) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn a_bare_name_must_stand_in_one_place() {
    let error =
        at_run_time(&format!("{NOTE}query.title = 'q'\nfails.invalid = {{ title = '' }}"), "{}");
    assert!(error.unwrap_err().contains("write query.title or json.title"));
    let changes = "fails.invalid = [{ id = 2, json.user = 'c', without = ['title', 'Authorization'], user = 'ada' }]";
    let contract = at_run_time(&format!("{NOTE}{changes}"), "{}").unwrap();
    let shown = r#"path.id = 2, json.user = "c", no json.title, no headers.authorization, as ada"#;
    assert_eq!(contract.routes[0].fails[0].changes[0].to_string(), shown);
}

#[test]
fn past_a_limit_the_contract_is_refused() {
    let routes: String = (0..=MOST_ROUTES).map(|number| format!("['GET /{number}']\n")).collect();
    assert!(read(&routes).unwrap_err().contains("line 2001: there are more than 2000 routes"));
    let body = format!("['POST /']\njson.a = '{}'", "a".repeat(1 << 20));
    assert!(read(&body).unwrap_err().contains("over the limit of 1 MiB"));
}

#[test]
fn base_stands_before_a_path_once() {
    let contract =
        read("base = '/api/'\n['GET /notes']\n['GET /api/tags']\n['GET /apiary']").unwrap();
    let templates: Vec<_> = contract.routes.iter().map(|route| &route.template).collect();
    assert_eq!(templates, ["/api/notes", "/api/tags", "/api/apiary"]);
}

#[test]
fn a_ready_line_gives_values_in_its_own_order_and_nothing_else() {
    let line = r#"{"users": {"zoe": {"bearer": "z"}, "ben": {"bearer": "b"}}, "routes": {"PUT /notes/{id}": {"path": {"id": 7}}}}"#;
    let contract = at_run_time(NOTE, line).unwrap();
    assert_eq!(
        contract.users.iter().map(|user| &user.name).collect::<Vec<_>>(),
        ["ada", "zoe", "ben"]
    );
    assert_eq!(contract.routes[0].working.get(&Place::of(Part::Path, "id")), Some(&7.into()));
    for (line, problem) in [
        (r#"{"users": {"ada": {"bearer": {"file": "/etc/passwd"}}}}"#, "must be text"),
        (r#"{"routes": {"PUT /notes/{id}": {"public": true}}}"#, "unknown key `public`"),
        (r#"{"routes": {"PUT /notes/{id}": {"fails": {"invalid": {}}}}}"#, "more under `fails`"),
        (r#"{"routes": {"GET /other": {}}}"#, "unknown route"),
    ] {
        let error = at_run_time(NOTE, line).unwrap_err();
        assert!(error.starts_with("the ready line is wrong") && error.contains(problem), "{error}");
    }
}

#[test]
fn the_identity_follows_what_is_expected_and_no_secret_or_address() {
    let text = format!(
        "url = 'http://a'\nsecrets = ['planted-key-0123']\n{HEAD}{NOTE}query = {{ password = 'pw', k = 'planted-key-0123' }}\n"
    );
    let identity = |text: &str| read(text).unwrap().identity();
    let same = [
        ("http://a", "http://b"),
        ("a-token", "other"),
        ("planted-key-0123", "another-key-4567"),
        ("'pw'", "'other'"),
        ("\n", " # note\r\n"),
    ];
    for (old, new) in same {
        assert_eq!(identity(&text), identity(&text.replace(old, new)), "{old}");
    }
    let other = [
        ("'invalid'", "'invalid', 'x'"),
        ("path.id = 1", "path.id = 2"),
        ("path.id", "public = true\npath.id"),
        ("secrets = ['planted-key-0123']", ""),
    ];
    for (old, new) in other {
        assert_ne!(identity(&text), identity(&text.replace(old, new)), "{old}");
    }
}
