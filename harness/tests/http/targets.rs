//! Reaching a server, and what a server that is not disposable is spared.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::common::{WIREFAULT, wirefault};
use crate::reference::project;
use crate::scripted::{Request, Scripted, answer, error};
use crate::workspace::Workspace;

const ONE_ROUTE: [&str; 4] = ["--filter", "*/still-works/GET/notes", "--cases", "1"];
const USERS: &str = "users.ada.bearer = 'a-token-of-some-length'\n";

#[test]
fn a_server_that_is_not_disposable_gets_only_reads_with_right_or_no_credentials() {
    let server = Scripted::new(|request| match request.headers.contains("authorization") {
        true => answer(200, "", "{}"),
        false => answer(401, "WWW-Authenticate: Bearer realm=\"a\"\r\n", "{}"),
    });
    let routes = "['GET /a/{id}']\npath.id = 1\n['DELETE /a/{id}']\npath.id = 1\n['POST /a']\njson.a = 1\nidempotency = {}\n\
        ['GET /login']\nquery.password = 'right'\nfails.401 = { password = 'wrong' }";
    let run = server.run_read_only(&format!("{USERS}{routes}"), &[]);
    run.assert_exit(0)
        .assert_says("not proven: writes")
        .assert_says("left out: wrong credentials, wrong methods, and the 3 of 4 routes");
    assert!(server.requests().len() > 20);
    for Request { line, headers, .. } in server.requests() {
        let has_right_or_none = !headers.contains("authorization")
            || headers.contains("bearer a-token-of-some-length\r");
        assert!(
            line.starts_with("GET ") && !line.contains("/login") && has_right_or_none,
            "{line}\n{headers}"
        );
    }
    server.run_read_only(&format!("{USERS}{routes}"), &["--require", "writes"]).assert_exit(3);
    server.run_read_only("['POST /a']", &[]).assert_exit(3).assert_says("no route could be tested");
}

#[test]
fn no_request_goes_to_another_host() {
    let other = Scripted::new(|_| answer(200, "", "{}"));
    let url = other.url.clone();
    let server = Scripted::new(move |request| match request.line.as_str() {
        "GET /a" => answer(302, &format!("Location: {url}/\r\n"), ""),
        _ => answer(404, "", format!(r#"{{"type":"{url}/problem"}}"#)),
    });
    let user = Workspace::new();
    user.write("wirefault.toml", "['GET /a']");
    let mut command = user.command(&["run", "http", "--url", &server.url]);
    assert!(
        command
            .env("HTTP_PROXY", &other.url)
            .env("http_proxy", &other.url)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(other.requests().is_empty());
}

#[test]
fn a_delete_is_sent_once_and_last_and_no_wrong_method_is_a_declared_one() {
    let server = Scripted::new(|request| match request.line.split_once(' ').unwrap() {
        ("GET" | "DELETE" | "PATCH", "/a/1") => answer(200, "", "{}"),
        _ => error(404, "no"),
    });
    let routes = "['DELETE /a/{id}']\npath.id = 1\nfails.404 = { id = 2 }\n['GET /a/{id}']\npath.id = 1\n['PATCH /a/{other}']";
    server.run(routes, &[]).assert_exit(0);
    let lines: Vec<_> = server.requests().into_iter().map(|request| request.line).collect();
    let deletes = |line: &&String| {
        line.starts_with("DELETE") && !line.ends_with("/2") && !line.ends_with("no-such-thing")
    };
    assert_eq!(lines.iter().filter(deletes).collect::<Vec<_>>(), ["DELETE /a/1"]);
    assert_eq!(lines.last().unwrap(), "DELETE /a/1");
    assert!(lines.contains(&"POST /a/1".into()) && !lines.contains(&"PATCH /a/1".into()));
}

#[test]
fn a_private_ca_is_trusted_only_when_it_is_given() {
    let mut server =
        wirefault().args(["serve", "http", "--tls"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (ready, user): (serde_json::Value, _) = (serde_json::from_str(&line).unwrap(), project());
    user.write("ca.pem", ready["ca"].as_str().unwrap());
    let run = |options: &[&str]| {
        user.run(
            &[&["run", "http", "--url", ready["url"].as_str().unwrap()], &ONE_ROUTE[..], options]
                .concat(),
        )
    };
    let (untrusted, trusted) = (run(&[]), run(&["--ca", "ca.pem"]));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(untrusted.exit > 1 && untrusted.output.contains("--ca"), "{}", untrusted.output);
    assert_eq!(trusted.assert_exit(0).report["transport"], "https");
}

#[cfg(unix)]
#[test]
fn a_command_without_a_ready_line_gets_its_port_from_a_variable_or_an_argument() {
    let user = project();
    user.write(
        "wirefault.toml",
        format!("port = {{ env = 'PORT' }}\n{}", user.text("wirefault.toml")),
    );
    for port in ["$PORT", "'${PORT}'"] {
        let script = format!("exec \"$0\" serve http --port {port} > /dev/null");
        user.run(
            &[&["run", "http"], &ONE_ROUTE[..], &["--", "sh", "-c", &script, WIREFAULT]].concat(),
        )
        .assert_exit(0);
    }
}

#[test]
fn another_server_on_the_commands_port_is_not_taken_for_it() {
    let (other, user) = (Scripted::new(|_| answer(200, "", "{}")), Workspace::new());
    user.write(
        "wirefault.toml",
        format!("port = {}\n['POST /a']", other.url.rsplit(':').next().unwrap()),
    );
    user.run(&["run", "http", "--", WIREFAULT, "serve", "http"])
        .assert_exit(2)
        .assert_says("before the command has started");
    assert!(other.requests().is_empty());
}

#[test]
fn a_credential_that_cannot_be_used_is_refused_before_any_request_and_a_short_secret_is_warned_of()
{
    let server = Scripted::new(|_| answer(200, "", "{}"));
    for (line, problem) in [
        (
            "users.ada.bearer = { env = 'NO_SUCH_VARIABLE' }",
            "line 1: the variable NO_SUCH_VARIABLE is not set",
        ),
        ("users.ada.bearer = 'Bearer abc'", "give the token alone"),
        ("users.ada.basic = 'ada'", "must be `name:password`"),
        ("secrets = [{ file = 'missing' }]", "missing"),
        ("stat = ['/a']", "did you mean `state`?"),
    ] {
        server.run(&format!("{line}\n['GET /a']"), &[]).assert_exit(2).assert_says(problem);
    }
    assert!(server.requests().is_empty());
    server
        .run("secrets = ['short']\n['GET /a']", &[])
        .assert_exit(0)
        .assert_says("wirefault.toml:1: a declared secret is under 12 bytes");
}

#[test]
fn doctor_names_each_route_that_does_not_work() {
    let user = project();
    user.write(
        "wirefault.toml",
        user.text("wirefault.toml").replace("query = { q =", "query = { words ="),
    );
    user.run(&["doctor"]).assert_exit(3).assert_says("GET /search must work, and got 422");
}
