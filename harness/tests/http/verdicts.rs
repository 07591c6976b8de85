//! Verdicts on servers that the reference API does not resemble.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::scripted::{Scripted, answer, error};
use crate::workspace::Workspace;

#[test]
fn refusals_prove_nothing_where_the_routes_own_request_does_not_work() {
    let server = Scripted::new(|_| error(404, "not_found"));
    let declared = "path.id = 1\nalike.404 = [{ id = 2 }, { id = 3 }]\nfails.403 = { id = 4 }\n";
    let run =
        server.run(&format!("['GET /a/{{id}}']\n{declared}['DELETE /a/{{id}}']\n{declared}"), &[]);
    run.assert_exit(3).assert_says("wirefault.toml:1: GET /a/{id} must work, and got 404");
    assert_eq!(run.with_verdict("unproven").len(), 6, "{}", run.output);
}

#[test]
fn a_token_that_expires_during_a_comparison_fails_nothing() {
    let calls = AtomicU32::new(0);
    let server = Scripted::new(move |request| match calls.fetch_add(1, Ordering::Relaxed) {
        7.. => error(403, "expired"),
        _ if request.line == "GET /a/1" => answer(200, "", "{}"),
        _ => error(404, "not_found"),
    });
    let run = server.run(
        "['GET /a/{id}']\npath.id = 1\nalike.404 = [{ id = 2 }, { id = 3 }]",
        &["--filter", "*/alike/*"],
    );
    run.assert_exit(3).assert_says("worked, and now gets 403");
}

#[test]
fn a_route_without_a_path_rests_on_another() {
    let server = Scripted::new(|request| {
        if request.line == "GET /a" { answer(200, "", "[]") } else { error(404, "no") }
    });
    let route = "['GET /a/{id}']\nalike.404 = [{ id = 2 }, { id = 3 }]\n";
    server.run(route, &[]).assert_exit(3).assert_says("no other route works");
    server.run(&format!("{route}['GET /a']"), &[]).assert_exit(0);
}

#[test]
fn a_routers_page_for_a_slot_of_another_type_only_warns() {
    let page = || b"HTTP/1.1 404 Not Found\r\nContent-Type: text/html\r\n\r\n<h1>No</h1>".to_vec();
    let contract = "code = '/code'\n['GET /a/{id}']\npath.id = 1";
    let router =
        Scripted::new(
            move |request| if request.line == "GET /a/1" { answer(200, "", "{}") } else { page() },
        );
    assert_eq!(
        router.run(contract, &[]).assert_exit(0).with_verdict("warn"),
        ["http/errors/unknown-route"]
    );
    let handler = Scripted::new(move |request| match request.line.as_str() {
        "GET /a/1" => answer(200, "", "{}"),
        line if line.starts_with("GET /a/") => page(),
        _ => error(404, "no"),
    });
    assert_eq!(handler.run(contract, &[]).with_verdict("fail"), ["http/errors/envelope"]);
}

#[test]
fn what_can_be_created_once_needs_unique_only_for_idempotency() {
    let server = || {
        let (names, keys) = (Mutex::new(HashSet::new()), Mutex::new(HashSet::new()));
        Scripted::new(move |request| {
            let key = request
                .headers
                .lines()
                .find(|line| line.starts_with("idempotency-key"))
                .unwrap_or_default();
            match &request.body {
                _ if request.line != "POST /a" => error(404, "no"),
                _ if !keys.lock().unwrap().insert(key.to_owned()) => error(422, "key_reused"),
                body if !names.lock().unwrap().insert(body.clone()) => error(409, "taken"),
                _ => answer(201, "", format!(r#"{{"id":{}}}"#, names.lock().unwrap().len())),
            }
        })
    };
    let (route, replay) =
        ("['POST /a']\njson.email = 'a@b.c'\nidempotency = {}\n", ["--filter", "*/replay/*"]);
    server().run(route, &["--filter", "*/still-works/*"]).assert_exit(0);
    server().run(route, &replay).assert_exit(3).assert_says("name that value in `unique`");
    server().run(&format!("{route}unique = ['email']"), &replay).assert_exit(0);
}

#[test]
fn without_state_a_second_effect_shows_in_an_id_and_noise_proves_nothing() {
    for (member, exit) in [("id", 1), ("took", 3)] {
        let calls = AtomicU32::new(0);
        let server = Scripted::new(move |_| {
            answer(201, "", format!(r#"{{"{member}":{}}}"#, calls.fetch_add(1, Ordering::Relaxed)))
        });
        server.run("['POST /a']\nidempotency = {}", &["--filter", "*/replay/*"]).assert_exit(exit);
    }
}

#[test]
fn a_refused_delete_that_deletes_fails_and_a_slow_clock_in_the_state_does_not() {
    for (deletes, failed) in [(true, vec!["http/errors/state"]), (false, vec![])] {
        let refusals = AtomicU32::new(0);
        let server = Scripted::new(move |request| {
            match (request.line.as_str(), refusals.load(Ordering::Relaxed)) {
                ("GET /all", 0) => answer(200, "", r#"{"ids":[1,2],"up":"9 minutes"}"#),
                ("GET /all", _) if deletes => answer(200, "", r#"{"ids":[1],"up":"9 minutes"}"#),
                ("GET /all", _) => answer(200, "", r#"{"ids":[2,1],"up":"10 minutes"}"#),
                ("DELETE /a/1", _) => answer(200, "", "{}"),
                (line, _) => {
                    refusals.fetch_add((line == "DELETE /a/2").into(), Ordering::Relaxed);
                    error(404, "no")
                }
            }
        });
        let run = server
            .run("state = ['/all']\n['DELETE /a/{id}']\npath.id = 1\nfails.404 = { id = 2 }", &[]);
        assert_eq!(run.assert_exit(deletes.into()).with_verdict("fail"), failed);
    }
}

#[test]
fn an_etag_or_a_spacing_that_follows_the_cause_is_a_difference() {
    for (headers, body, field) in [
        ("ETag: \"b\"\r\n", r#"{"a":1}"#, "the header etag"),
        ("ETag: \"a\"\r\n", r#"{"a": 1}"#, "the spacing"),
    ] {
        let server = Scripted::new(move |request| match request.line.as_str() {
            "GET /a/1" => answer(200, "", "{}"),
            "GET /a/22" => answer(404, headers, body),
            _ => answer(404, "ETag: \"a\"\r\n", r#"{"a":1}"#),
        });
        let run = server.run(
            "['GET /a/{id}']\npath.id = 1\nalike.404 = [{ id = 22 }, { id = 33 }]",
            &["--filter", "*/alike/*"],
        );
        run.assert_exit(1).assert_says(&format!("tell them apart by {field}"));
    }
}

#[test]
fn a_redirect_to_a_login_page_is_not_a_request_that_works() {
    let server = Scripted::new(|_| answer(302, "Location: /login?next=a\r\n", ""));
    let run = server.run("users.ada.headers.Cookie = 'id=an-expired-session'\n['GET /a']", &[]);
    run.assert_exit(3).assert_says("redirects to one place with and without its credentials");
}

#[test]
fn a_refused_write_shows_even_where_the_working_request_has_stored_the_same_values() {
    let stored = Mutex::new(String::from("{}"));
    let server = Scripted::new(move |request| match request.line.as_str() {
        "GET /all" => answer(200, "", &*stored.lock().unwrap()),
        "PUT /a/2" if request.body.starts_with(r#"{"name":""#) => {
            stored.lock().unwrap().clone_from(&request.body);
            if request.headers.contains("bens-token") {
                answer(200, "", "{}")
            } else {
                error(404, "no")
            }
        }
        "PUT /a/1" => answer(200, "", "{}"),
        _ => error(404, "no"),
    });
    let users = "state = ['/all']\nusers = { ada.bearer = 'adas-token-0123', ben.bearer = 'bens-token-0123' }\n";
    let route = "['PUT /a/{id}']\npath.id = 1\njson.name = 'a'\nworks_for.ben = { id = 2 }\nfails.404 = { id = 2 }";
    assert_eq!(
        server
            .run(&format!("{users}{route}"), &["--filter", "*/PUT/*", "--filter", "*/state"])
            .with_verdict("fail"),
        ["http/errors/state"]
    );
}

#[test]
fn a_masked_address_is_an_echo() {
    let server = Scripted::new(|request| {
        answer(
            202,
            "",
            format!(r#"{{"to":"{}***@b.c"}}"#, request.body.get(10..11).unwrap_or_default()),
        )
    });
    let route = "['POST /a']\njson.email = 'ada@b.c'\nalike.202 = [{ email = 'ben@b.c' }, { email = 'nobody@b.c' }]";
    server.run(route, &["--filter", "*/alike/*"]).assert_exit(0);
}

#[test]
fn a_write_that_breaks_the_state_is_named_and_replayed_with_the_read() {
    for status in [201, 500] {
        let server = || {
            let is_broken = Mutex::new(false);
            Scripted::new(move |request| match request.line.as_str() {
                "GET /a" if *is_broken.lock().unwrap() => error(500, "broken"),
                "GET /a" => answer(200, "", "[]"),
                "POST /a" if request.body.to_lowercase().contains(r"\ud8") => {
                    *is_broken.lock().unwrap() = true;
                    answer(status, "", "{}")
                }
                "POST /a" if request.body == r#"{"text":"t"}"# => answer(201, "", "{}"),
                _ => error(400, "no"),
            })
        };
        let user = Workspace::new();
        user.write("wirefault.toml", "state = ['/a']\n['POST /a']\njson.text = 't'");
        let against_new_server = |words: &[&str]| {
            user.run(&[words, &["--allow", "writes", "--url", &server().url]].concat())
        };
        let run = against_new_server(&["run", "http"]);
        run.assert_exit(1).assert_says("It worked until POST /a with a lone surrogate");
        assert!(run.with_verdict("unproven").contains(&"http/errors/state"), "{}", run.output);
        let mut findings = run.check("http/errors/no-5xx")["findings"].as_array().unwrap().iter();
        let of_read = findings.find(|one| one["case"] == "500 for a read of `state`").unwrap();
        let saved = format!("target/wirefault/{}", of_read["saved"].as_str().unwrap());
        against_new_server(&["replay", &saved]).assert_exit(1).assert_says("a read of `state`");
    }
}

#[test]
fn causes_that_look_alike_in_another_class_point_to_the_contract() {
    let server = Scripted::new(|request| {
        if request.line == "GET /a/1" { answer(200, "", "{}") } else { error(403, "no") }
    });
    let contract = "['GET /a/{id}']\npath.id = 1\nalike.404 = [{ id = 2 }, { id = 3 }]";
    server.run(contract, &[]).assert_exit(1).assert_says("write its class after `alike.`");
}

#[test]
fn a_port_that_nothing_fills_in_is_refused() {
    let user = Workspace::new();
    user.write("wirefault.toml", "suite = 'http'\n['GET /a']");
    user.run(&["doctor"]).assert_exit(2).assert_says("wirefault.toml: no target");
    user.write("wirefault.toml", "suite = 'http'\ncommand = ['api', '${PORT}']\n['GET /a']");
    user.run(&["doctor"]).assert_exit(2).assert_says(r#"needs `port = { env = "PORT" }`"#);
}
