//! No secret that wirefault was given is in anything that it writes: in any spelling, at any cut.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use wirefault_core::{Check, Exchange, Finding, Suite, Tally, compare_causes};

use crate::common::Run;
use crate::workspace::Workspace;

/// So many characters of a secret count as showing it.
const SHOWN: usize = 10;

/// A random secret, and the way in which a target repeats it.
fn secret_and_spelling() -> impl Strategy<Value = (String, String)> {
    ("[A-Za-z0-9][A-Za-z0-9+/_.~-]{23,60}", 0..6).prop_map(|(secret, way)| {
        let each = |escape: fn(u8) -> String| secret.bytes().map(escape).collect();
        let spelling = match way {
            0 => hex::encode(&secret),
            1 => BASE64_STANDARD.encode(format!("a{secret}")),
            2 => BASE64_URL_SAFE_NO_PAD.encode(&secret),
            3 => each(|byte| format!("%{byte:02X}")),
            4 => each(|byte| format!("\\u{byte:04x}")),
            _ => secret.clone(),
        };
        (secret, spelling)
    })
}

/// Puts a secret across one of the lengths at which some text is cut, or nowhere near one.
fn padding() -> impl Strategy<Value = String> {
    let cut = prop::sample::select(&[0usize, 200, 300, 400, 2000][..]);
    (cut, 0..50usize).prop_map(|(cut, before)| ". ".repeat(cut.saturating_sub(before) / 2))
}

fn files_below(folder: &Path) -> String {
    let read = |entry: std::io::Result<fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => files_below(&path),
        path => fs::read_to_string(path).unwrap(),
    };
    fs::read_dir(folder).into_iter().flatten().map(read).collect()
}

#[track_caller]
fn assert_hidden(workspace: &Workspace, printed: &str, secrets: &[&str]) {
    let written = files_below(&workspace.path("target")) + printed;
    for secret in secrets {
        // An escape is several characters for one, and short runs of them occur by chance.
        let length = if secret.starts_with(['%', '\\']) { 3 * SHOWN } else { SHOWN };
        for part in (length..=secret.len()).map(|end| &secret[end - length..end]) {
            let line = written.lines().find(|line| line.contains(part));
            assert!(line.is_none(), "{part} of {secret} is in {line:?}");
        }
    }
}

/// A Tenon target that puts `text` into its version, and into every part of its errors.
fn tenon_saying(workspace: &Workspace, secret: &str, text: String) -> Run {
    let listener = UnixListener::bind(workspace.path("s")).unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut line = Vec::new();
            let _ = BufReader::new(&stream).read_until(b'\n', &mut line);
            let request: Value = serde_json::from_slice(&line).unwrap_or_default();
            let error =
                json!({"source": "control", "code": text, "message": text, "details": {&text: 1}});
            let reply = match request["action"].as_str().filter(|_| request["v"] == 3) {
                Some("ping") => {
                    json!({"v": 3, "id": request["id"], "ok": true, "result": {"version": text}})
                }
                _ => json!({"v": 3, "id": request["id"], "ok": false, "error": error}),
            };
            let _ = writeln!(stream, "{reply}");
        }
    });
    workspace.write("wirefault.toml", format!("socket = 's'\nsecrets = ['{secret}']"));
    let filter = "tenon/{decode/actions,generated/envelopes,errors/control-codes,leaks/*}";
    workspace.run(&["run", "tenon", "--cases", "3", "--filter", filter])
}

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn whatever_a_check_records((secret, spelling) in secret_and_spelling(), padding in padding(), comes_up: bool) {
        let (workspace, text) = (Workspace::new(), format!("{padding}{spelling}"));
        let (known, said) = (secret.clone(), text.clone());
        let start = move |secrets: &wirefault_core::Secrets| {
            secrets.add("the token", known);
            if comes_up { Ok(said) } else { Err(said) }
        };
        let must = |id| Check::must(id, &[], "", "");
        let suite = Suite::new("s", "1", start)
            .implementation(&text, &text)
            .check(must("s/t/finding"), |text, _| {
                Tally::of(Some(Finding::new(text, text, text).with_evidence(text, text, text)))
            })
            .check(must("s/t/unproven"), |text, _| Tally::unproven(text))
            .check(must("s/t/skipped").in_profile("more"), |text, _| Tally::not_offered(text))
            .check(must("s/t/collapse"), |text, job| {
                let replies = [json!({text: 1, "m": text}), json!({"m": ""})];
                compare_causes(job, &["a", "b"], |cause| Ok(Exchange::error("", replies[cause].to_string())))
            });
        suite.out(workspace.path("target")).run().unwrap();
        assert_hidden(&workspace, "", &[&secret, &spelling]);
    }
}

proptest! {
    #![proptest_config(config(10))]

    #[test]
    fn whatever_a_tenon_target_says((secret, spelling) in secret_and_spelling(), padding in padding()) {
        let workspace = Workspace::new();
        let run = tenon_saying(&workspace, &secret, format!("{padding}{spelling}"));
        assert_hidden(&workspace, &run.assert_exit(1).output, &[&secret, &spelling]);
    }

    #[test]
    fn whatever_an_adapter_repeats_of_a_header((secret, spelling) in secret_and_spelling(), padding in padding(), header in 0..3usize) {
        let (workspace, text) = (Workspace::new(), format!("{padding}{spelling}"));
        let (name, value) = &[
            ("Authorization", format!("Bearer {secret}")),
            ("Authorization", format!("Basic {}", BASE64_STANDARD.encode(format!("me:{secret}")))),
            ("Cookie", format!("theme=dark; id={secret}")),
        ][header];
        let hello = json!({"id": 1, "ok": true, "ops": ["canonicalize"], "implementation": {"name": text}});
        workspace.write("said", format!("{hello}\n{text}\n"));
        let command = "command = ['sh', '-c', 'read -r _; cat said; cat said >&2; read -r _']";
        workspace.write("wirefault.toml", format!("{command}\nheaders.{name}.value = '{value}'"));
        let run = workspace.run(&["run", "jcs", "--filter", "jcs/structure/values"]);
        let printed = run.assert_exit(1).output.clone() + &workspace.run(&["doctor", "jcs"]).output;
        assert_hidden(&workspace, &printed, &[&secret, &spelling]);
    }
}

#[test]
fn a_urls_password_is_in_no_message_and_no_hint() {
    let (workspace, password) = (Workspace::new(), "k3J9xQ2mZ7pL0vB5");
    let mut server = crate::common::wirefault();
    server.args(["serve", "jcs", "--http", "--defect", "code-point-order"]);
    let mut server = server.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let ready = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let ready: Value = serde_json::from_str(&ready).unwrap();
    let url = ready["url"].as_str().unwrap().replace("//", &format!("//me:{password}@"));
    let runs = [
        workspace.run(&["doctor", "jcs", "--url", &url]),
        workspace.run(&["doctor", "mwp", "--url", &url]),
        workspace.run(&["doctor", "mwp", "--url", &url.replace("http", "ws")]),
        workspace.run(&["run", "jcs", "--url", &url.replace("http", "htp")]),
        workspace.run(&["run", "jcs", "--filter", "jcs/order/members", "--url", &url]),
    ];
    server.kill().and_then(|()| server.wait()).unwrap();
    runs[0].assert_exit(0).assert_says("can be tested");
    runs[4].assert_exit(1).assert_says("wirefault replay");
    runs.iter().for_each(|run| assert_hidden(&workspace, &run.output, &[password]));
}

#[test]
fn a_credential_in_the_wrong_place_is_not_quoted() {
    let (workspace, token) = (Workspace::new(), "k3J9xQ2mZ7pL0vB5");
    for line in [
        "headers.Authorization = 'Bearer TOKEN'",
        "headers = 'TOKEN'",
        "secrets = 'TOKEN'",
        "Authorization = 'TOKEN",
        "headers.Cookie = TOKEN",
    ] {
        workspace.write("wirefault.toml", line.replace("TOKEN", token));
        let run = workspace.run(&["run", "tenon"]);
        assert_hidden(&workspace, &run.assert_exit(2).assert_says("line 1").output, &[token]);
    }
}
