//! Configuration, world and vector files as people save them, and as they get them wrong.

use std::fs;

use tempfile::TempDir;

use crate::common::{Run, WIREFAULT, run, run_in, wirefault};

const VECTOR: &str = r#"{"format": 1, "suite": "mwp", "check": "mwp/fence/session", "cases": [
  {"name": "mine", "steps": [{"do": "send", "faults": ["key-revoked"], "expect": ["AUTH_INVALID_SIGNATURE"]}]}
]}"#;

const ENTRY: &str = r#"{"check": "mwp/fence/session", "case": "a", "observed": "b"}"#;
const BASELINE: &str = r#"{"format": 1, "suite": "mwp", "failures": [
  {"check": "mwp/fence/session", "case": "a", "observed": "b"}
]}"#;

/// Runs from the parent of a folder with a non-ASCII name, which holds `files`.
fn run_with(files: &[(&str, &[u8])], more_config: &str, save: fn(&str) -> String) -> Run {
    let folder = TempDir::new().unwrap();
    let project = folder.path().join("prøve 試験");
    fs::create_dir_all(project.join("vectors")).unwrap();
    files.iter().for_each(|(name, contents)| fs::write(project.join(name), contents).unwrap());
    let config = format!(
        "suite = 'mwp'\ncommand = ['{WIREFAULT}', 'serve', 'mwp']\nfilter = ['mwp/fence/session']\n{more_config}\n"
    );
    fs::write(project.join("wirefault.toml"), save(&config)).unwrap();
    run_in(folder, wirefault().args(["run", "--config", "prøve 試験/wirefault.toml"]))
}

fn as_on_windows(text: &str) -> String {
    format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n"))
}

fn with_vector(vector: impl AsRef<[u8]>) -> Run {
    run_with(&[("vectors/mine.json", vector.as_ref())], "vectors = ['vectors']", str::to_owned)
}

#[test]
fn files_saved_on_windows_work_like_clean_ones() {
    let world = run(&["world"]);
    let world =
        as_on_windows(&fs::read_to_string(world.folder.path().join("world.private.json")).unwrap());
    let vector = as_on_windows(VECTOR);
    let (baseline, token) =
        (as_on_windows(&BASELINE.replace(ENTRY, "")), as_on_windows("Bearer a-token"));
    let files = [
        ("vectors/mine.json", &vector),
        ("world.json", &world),
        ("known.json", &baseline),
        ("token", &token),
    ];
    let paths = "vectors = ['vectors']\nworld = 'world.json'\nbaseline = 'known.json'\nheaders.Authorization.file = 'token'";
    let windows =
        run_with(&files.map(|(name, text)| (name, text.as_bytes())), paths, as_on_windows);
    assert!(windows.report["baseline"].is_object(), "{}", windows.output);
    let cases =
        |run: &Run| run.assert_exit(0).check("mwp/fence/session")["cases"].as_u64().unwrap();
    assert_eq!(cases(&windows), cases(&with_vector(VECTOR)));
    assert_eq!(cases(&windows), cases(&run_with(&[], "", str::to_owned)) + 1);
}

#[test]
fn a_mistake_in_the_configuration_names_file_line_and_the_nearest_name() {
    for (line, says) in [
        ("timout = 3", "line 4: unknown key `timout`; did you mean `timeout`?"),
        ("timeout = 'soon'", "line 4"),
        ("timeout = -1", "line 4: `timeout` must be more than 0"),
        ("require = ['AUDIT']", "line 4: unknown profile `AUDIT`; did you mean `audit`?"),
        ("allow = ['everything']", "line 4: unknown allowance"),
        ("challenge = 'txt'", "did you mean `text`?"),
        ("payloads = { 'message.pots' = '{}' }", "did you mean `message.post`?"),
        ("implementation = { nmae = 'a' }", "did you mean `name`?"),
        ("format = 2\ntimeout = '10s'", "upgrade wirefault"),
        ("format = 0", "formats start at 1"),
    ] {
        let run = run_with(&[], line, str::to_owned);
        assert!(
            run.assert_exit(2).assert_says("wirefault.toml").assert_says(says).report.is_null()
        );
    }
}

#[test]
fn an_address_path_or_header_that_cannot_be_used_is_named_with_its_line() {
    let mistakes = [
        ("mwp", "url = 'localhost:1'", "is not a ws://"),
        ("mwp", "socket = 'socket'", "not --socket"),
        ("mwp", "control = 'localhost:1'", "is not an http://"),
        ("mwp", "world = 'absent'", "absent"),
        ("mwp", "baseline = 'absent'", "absent"),
        ("mwp", "vectors = ['absent']", "absent"),
        ("mwp", "out = 'wirefault.toml/out'", "out"),
        ("mwp", "ca = 'absent'\nurl = 'wss://127.0.0.1:1'", "absent"),
        ("mwp", "ca = 'wirefault.toml'\nurl = 'wss://127.0.0.1:1'", "no PEM certificate"),
        ("mwp", "headers.Authorization.file = 'absent'", "absent"),
        ("mwp", "headers.Authorization.env = 'WIREFAULT_ABSENT'", "is not set"),
        ("mwp-sdk", "release = 'absent'", "holds no MWP release"),
        ("jcs", "url = 'ws://127.0.0.1:1'", "is not an http://"),
        ("tenon", "url = 'ws://127.0.0.1:1'", "--socket"),
        ("tenon", "cli = 'absent'", "is not a file"),
        ("mwp-client", "url = 'ws://127.0.0.1:1'", "no address"),
    ];
    for (suite, mistake, says) in mistakes {
        let folder = TempDir::new().unwrap();
        let command = format!("command = ['{WIREFAULT}', 'serve', '{suite}']");
        // With a command, `ca` may be still to write.
        let target = if mistake.starts_with("ca") { "" } else { &command };
        let config = format!("suite = '{suite}'\n{target}\n{mistake}");
        fs::write(folder.path().join("wirefault.toml"), config).unwrap();
        let mut command = wirefault();
        command.env_remove("WIREFAULT_RELEASE").args(["run", "--config", "wirefault.toml"]);
        let run = run_in(folder, &mut command);
        run.assert_exit(2).assert_says("wirefault.toml: line 3: ").assert_says(says);
    }
}

#[test]
fn a_mistake_in_a_flag_is_not_laid_to_the_configuration() {
    let folder = TempDir::new().unwrap();
    let config = folder.path().join("wirefault.toml");
    fs::write(&config, "suite = 'mwp'\nurl = 'in-the-file'").unwrap();
    let doctor = ["doctor", "--config", config.to_str().unwrap()];
    run(&doctor).assert_exit(2).assert_says(r#"line 2: "in-the-file""#);
    let flagged = run(&[&doctor[..], &["--url", "in-a-flag"]].concat());
    assert!(!flagged.assert_exit(2).assert_says("in-a-flag").output.contains("line 2"));
}

#[test]
fn a_mistake_in_a_vector_is_refused_before_the_run() {
    for (from, to, says) in [
        ("expect", "expects", "did you mean `expect`?"),
        ("key-revoked", "key-revokd", "did you mean `key-revoked`?"),
        ("key-revoked", "key-revokd", "line 2"),
        (
            "fence/session",
            "fence/sesion",
            "line 1: unknown check `mwp/fence/sesion`; did you mean `mwp/fence/session`?",
        ),
        ("AUTH_INVALID_SIGNATURE", "BAD_SIGNATURE", "line 2"),
        (r#"["AUTH_INVALID_SIGNATURE"]"#, "[]", "`expect` is empty"),
        (
            r#""do": "send", "faults": ["key-revoked"]"#,
            r#""do": "frame", "type": "ping", "then": {"as": "peer", "expect": ["accepted"]}"#,
            "`then` follows a SUBSCRIBE",
        ),
        (
            r#""do": "send", "faults": ["key-revoked"]"#,
            r#""do": "frame", "type": "subscribe", "then": {"as": "peer", "expect": []}"#,
            "`expect` is empty",
        ),
        (r#""format": 1"#, r#""format": 9"#, "upgrade wirefault"),
    ] {
        with_vector(VECTOR.replace(from, to))
            .assert_exit(2)
            .assert_says("mine.json")
            .assert_says(says);
    }
}

#[test]
fn a_vector_file_that_would_run_nothing_is_refused() {
    let empty = r#"{"format": 1, "suite": "mwp", "check": "mwp/fence/session", "cases": []}"#;
    with_vector(empty).assert_exit(2).assert_says("`cases` is empty");
    let catalogue =
        "{\"format\": 1, \"faults\": [{\"name\": \"key-revoked\"},\n{\"name\": \"mine\"}]}";
    with_vector(catalogue)
        .assert_exit(2)
        .assert_says(r#"line 2: the fault "mine" would never run"#);
}

#[test]
fn a_mistake_in_a_world_names_its_line() {
    let written = run(&["world"]);
    let world = fs::read_to_string(written.folder.path().join("world.private.json")).unwrap();
    let line_of = |text: &str| world[..world.find(text).unwrap()].lines().count();
    for (from, to, says) in [
        (
            r#""validUntil": ""#,
            r#""validUntil": "x"#,
            format!("line {}: `x2", line_of("validUntil")),
        ),
        (r#""publicKey": ""#, r#""publicKey": "x"#, format!("line {}: `x", line_of("publicKey"))),
        ("revokedAt", "revokedat", format!("line {}: the Agent `", line_of(":worker-0"))),
        ("    \"format\": 1", "    \"format\": 2", "upgrade wirefault".into()),
    ] {
        let wrong = world.replacen(from, to, 1);
        let run =
            run_with(&[("world.json", wrong.as_bytes())], "world = 'world.json'", str::to_owned);
        run.assert_exit(2).assert_says("world.json").assert_says(&says);
    }
}

#[test]
fn a_variable_that_is_empty_or_overruled_sets_nothing() {
    let mut command = wirefault();
    command.envs(
        ["SEED", "CASES", "OUT", "RELEASE", "REVISION"]
            .map(|name| (format!("WIREFAULT_{name}"), "")),
    );
    command.env("WIREFAULT_CASES", "overruled");
    command.args([
        "run",
        "jcs",
        "--cases",
        "1",
        "--filter",
        "jcs/order/*",
        "--",
        WIREFAULT,
        "serve",
        "jcs",
    ]);
    assert!(
        run_in(TempDir::new().unwrap(), &mut command).assert_exit(0).report["revision"].is_null()
    );
}

#[test]
fn a_mistake_in_a_baseline_names_its_line_and_the_nearest_name() {
    let run = run_with(
        &[("known.json", BASELINE.replace("observed", "observe").as_bytes())],
        "baseline = 'known.json'",
        str::to_owned,
    );
    run.assert_exit(2)
        .assert_says("known.json")
        .assert_says("line 2")
        .assert_says("did you mean `observed`?");
}

#[test]
fn the_output_folder_is_relative_to_the_configuration() {
    let run = run_with(&[], "out = 'ut'", str::to_owned);
    assert!(run.assert_exit(0).folder.path().join("prøve 試験/ut/report.json").is_file());
}

#[cfg(unix)]
#[test]
fn a_link_cannot_lead_out_of_a_vector_folder() {
    for (link, target) in
        [("vectors/mine.json", "../outside/mine.json"), ("vectors/more", "../outside")]
    {
        let folder = TempDir::new().unwrap();
        ["vectors", "outside"]
            .iter()
            .for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
        fs::write(folder.path().join("outside/mine.json"), VECTOR).unwrap();
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
        let args = ["run", "mwp", "--vectors", "vectors", "--", WIREFAULT, "serve", "mwp"];
        run_in(folder, wirefault().args(args)).assert_exit(2).assert_says("could leave its folder");
    }
}

#[test]
fn a_vector_that_the_oracle_contradicts_never_blames_the_server() {
    let run = with_vector(VECTOR.replace("AUTH_INVALID_SIGNATURE", "AUTH_FORBIDDEN"));
    run.assert_exit(3).assert_says("not in the server");
}

#[test]
fn unreadable_oversized_and_over_nested_files_of_every_kind_are_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("mine");
    let file = path.to_str().unwrap();
    let serve = ["--", WIREFAULT, "serve", "mwp"];
    let deep = "[".repeat(100_000);
    let in_json = |member| format!(r#"{{"format": 1, "{member}": {deep}"#);
    for (args, nested) in [
        ([&["run", "mwp", "--config", file][..], &serve].concat(), format!("filter = {deep}")),
        ([&["run", "mwp", "--world", file][..], &serve].concat(), in_json("world")),
        ([&["run", "mwp", "--baseline", file][..], &serve].concat(), in_json("failures")),
        ([&["replay", file][..], &serve].concat(), in_json("cases")),
        (vec!["check-log", "mwp", file], in_json("error")),
    ] {
        let is_refused = |says: &str| {
            let run = run(&args);
            run.assert_exit(2).assert_says("mine").assert_says(says);
            assert!(run.output.len() < 2000, "{args:?} printed {} bytes", run.output.len());
        };
        fs::write(&path, nested).unwrap();
        is_refused("line 1");
        fs::write(&path, b"\xff\xfe{\0}\0").unwrap();
        is_refused("save it as UTF-8");
        fs::File::create(&path).unwrap().set_len((32 << 20) + 1).unwrap();
        is_refused("limit of 32 MiB");
    }
}

#[test]
fn bad_usage_is_exit_2() {
    let serve = ["--", WIREFAULT, "serve", "mwp"];
    run(&[&["run", "mwp", "--filter", "mwp/colapse/*"][..], &serve].concat())
        .assert_exit(2)
        .assert_says("selects no check");
    run(&[&["run", "mwp", "--require", "audits"][..], &serve].concat())
        .assert_exit(2)
        .assert_says("did you mean `audit`?");
    run(&["run", "mpw", "--url", "ws://127.0.0.1:1"]).assert_exit(2).assert_says("unknown suite");
    run(&["run", "mwp", "--url", "http://127.0.0.1:1"]).assert_exit(2).assert_says("ws://");
    run(&["run", "mwp"]).assert_exit(2).assert_says("no target");
    run(&["serve", "mwp", "--defect", "no-idempotence"])
        .assert_exit(2)
        .assert_says("did you mean `no-idempotency`?");
}
