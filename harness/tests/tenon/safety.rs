//! What a run may send to a working desktop, and what it may write about one.

use serde_json::{Value, json};

use crate::common::{Run, run, run_reference};
use crate::target::Target;

/// Written apart from the suite's own rule, from the list of safe probes.
fn is_safe(text: &str) -> bool {
    let Ok(request) = serde_json::from_str::<Value>(text) else {
        // The log keeps only the start of a long request, and a call's name comes after its input.
        let is_oversized_input = text.contains(r#""input":{"limit":"aaaa"#);
        return is_oversized_input || !text.contains("send") && !text.contains("focus");
    };
    let (name, input) = (request["params"]["name"].as_str(), &request["params"]["input"]);
    match (request["action"].as_str(), name) {
        (Some("app.focus"), _) => false,
        (Some("intent.send"), Some("workspace.state.v1")) => {
            input["cursor"].is_null() || input["cursor"] == "x"
        }
        (Some("intent.send"), Some("filesystem.file.read.v1")) => {
            input["cursor"].is_null()
                && !std::path::Path::new(input["path"].as_str().unwrap()).exists()
        }
        (Some("intent.send"), Some("secrets.get.v1")) => *input == json!({}),
        (Some("intent.send"), Some(name)) => {
            let safe = [
                "workspace.pane.owner.v1",
                "filesystem.path.exists.v1",
                "terminal.process.read.v1",
                "terminal.wait.v1",
            ];
            safe.contains(&name) || name.contains("wirefault")
        }
        _ => true,
    }
}

#[test]
fn a_default_run_sends_only_safe_probes() {
    let target = Target::start(&["--variant", "app"]);
    let run = run(&["run", "tenon", "--socket", target.socket()]);
    assert_eq!(run.with_verdict("fail"), ["tenon/bounds/reply"]);
    assert_eq!(run.with_verdict("warn"), ["tenon/hidden/send"]);
    assert_eq!(run.with_verdict("unproven"), [""; 0]);
    let requests = target.requests();
    assert!(requests.len() > 1000);
    assert_eq!(requests.iter().find(|text| !is_safe(text)), None);
    assert!(
        run.check("tenon/busy/refused")["message"].as_str().unwrap().contains("--allow capacity")
    );
}

#[test]
fn starting_the_target_does_not_make_it_disposable() {
    let options = ["--filter", "tenon/{busy/refused,params/focus}", "--allow", "capacity"];
    let run = run_reference("tenon", &options, &["--variant", "desktop"]);
    assert_eq!(run.assert_exit(0).with_verdict("pass"), ["tenon/busy/refused"]);
}

fn run_vector(target: &Target, name: &str, code: &str, options: &[&str]) -> Run {
    let params = json!({"name": name, "input": {}, "scope": {}});
    let request = json!({"v": 3, "id": "a", "action": "intent.send", "params": params});
    let cases = json!([{"name": "mine", "request": request, "expect": {"codes": [code]}}]);
    let file = target.folder.path().join("mine.json");
    std::fs::write(
        &file,
        json!({"format": 1, "suite": "tenon", "check": "tenon/layers/source", "cases": cases})
            .to_string(),
    )
    .unwrap();
    run(&[&["replay", file.to_str().unwrap(), "--socket", target.socket()], options].concat())
}

#[test]
fn a_users_vector_needs_the_same_allowances() {
    let target = Target::start(&[]);
    let was_sent = || target.requests().iter().any(|text| text.contains("workspace.tab.create"));
    run_vector(&target, "workspace.tab.create.v1", "ok", &[]).assert_exit(3).assert_says("--allow");
    assert!(!was_sent());
    run_vector(
        &target,
        "workspace.tab.create.v1",
        "ok",
        &["--allow", "write", "--allow", "strike"],
    )
    .assert_exit(0);
    assert!(was_sent());
    run_vector(&target, "workspace.state.v1", "bussy", &[])
        .assert_exit(2)
        .assert_says("did you mean `busy`");
}

#[test]
fn results_and_secrets_stay_out_of_reports() {
    let defects = ["--defect", "bad-cursor-restarts", "--defect", "secret-in-details"];
    let run =
        run_reference("tenon", &["--filter", "tenon/{cursor/invalid,leaks/secrets}"], &defects);
    run.assert_exit(1).assert_says("[withheld]").assert_says("[redacted: a declared secret]");
    let files = [run.out(), run.out().join("failures")]
        .into_iter()
        .flat_map(|folder| folder.read_dir().unwrap());
    let texts = files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    for text in texts.chain([run.output.clone()]) {
        assert!(
            !text.contains("private-project") && !text.contains("7374616e642d696e2d736563726574")
        );
    }
}

#[test]
fn it_has_no_default_socket() {
    let target = Target::start(&[]);
    let mut command = crate::common::wirefault();
    command.args(["run", "tenon"]).env("TENON_SOCKET_PATH", &target.socket);
    crate::common::run_in(tempfile::TempDir::new().unwrap(), &mut command).assert_exit(2);
    assert_eq!(target.requests(), [""; 0]);
}
