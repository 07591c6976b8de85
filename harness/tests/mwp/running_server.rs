//! A server that wirefault did not start, tested again and again.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Run, run, wirefault};

struct Running {
    folder: TempDir,
    process: Child,
    ready: Value,
}

impl Running {
    fn start(options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        run(&["world", "--out", folder.path().to_str().unwrap()]).assert_exit(0);
        let mut command = wirefault();
        command.args(["serve", "mwp", "--world", "world.json"]).args(options).current_dir(&folder);
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { folder, process, ready: serde_json::from_str(&line).unwrap() }
    }

    fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    fn test(&self, options: &[&str]) -> Run {
        let target = [
            "run",
            "mwp",
            "--url",
            self.ready["url"].as_str().unwrap(),
            "--world",
            &self.file("world.private.json"),
        ];
        run(&[&target, options].concat())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn verdicts(run: &Run) -> Vec<String> {
    run.checks()
        .iter()
        .map(|check| format!("{} {} {}", check["id"], check["verdict"], check["codes"]))
        .collect()
}

#[test]
fn three_runs_agree_whatever_the_jobs() {
    let server = Running::start(&["--defect", "stale-session-as-signature"]);
    let runs = ["1", "2", "8"].map(|jobs| server.test(&["--jobs", jobs, "--cases", "2"]));
    assert!(runs[0].assert_exit(1).with_verdict("fail").contains(&"mwp/fence/session"));
    assert_eq!(runs[0].with_verdict("unproven"), [""; 0]);
    assert_eq!(verdicts(&runs[1]), verdicts(&runs[0]));
    assert_eq!(verdicts(&runs[2]), verdicts(&runs[0]));
}

#[test]
fn without_a_world_only_the_checks_before_authentication_run() {
    let server = Running::start(&[]);
    let run = run(&["run", "mwp", "--url", server.ready["url"].as_str().unwrap()]);
    assert_eq!(
        run.assert_exit(3).with_verdict("pass"),
        ["mwp/handshake/malformed", "mwp/handshake/version", "mwp/handshake/required"]
    );
    run.assert_says("wirefault world");
}

#[test]
fn another_world_proves_nothing_and_fails_nothing() {
    let (server, other) = (Running::start(&[]), Running::start(&[]));
    let run = run(&[
        "run",
        "mwp",
        "--url",
        server.ready["url"].as_str().unwrap(),
        "--world",
        &other.file("world.private.json"),
    ]);
    run.assert_exit(3).assert_says("a valid handshake was refused with AUTH_INVALID_SIGNATURE");
}

#[test]
fn two_runs_in_one_world_never_blame_the_server() {
    let server = Running::start(&[]);
    let options = ["--filter", "mwp/classify/*", "--filter", "mwp/retry/*"];
    let runs = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| server.test(&options))).map(|run| run.join().unwrap())
    });
    for run in runs {
        assert_eq!(run.with_verdict("fail"), [""; 0], "{}", run.output);
    }
}

#[test]
fn what_cannot_be_undone_needs_to_be_allowed() {
    let server = Running::start(&[]);
    std::fs::write(server.file("hook.toml"), format!("control = {}", server.ready["control"]))
        .unwrap();
    let options = [
        "--config",
        &server.file("hook.toml"),
        "--filter",
        "mwp/admission/backdating",
        "--filter",
        "mwp/audit/access",
    ];
    let careful = server.test(&options);
    assert_eq!(
        careful.assert_exit(0).assert_says("--allow revoke-key").with_verdict("pass"),
        ["mwp/audit/access"]
    );
    for _ in 0..2 {
        let allowed = server.test(&[&options[..], &["--allow", "revoke-key"]].concat());
        assert_eq!(allowed.assert_exit(0).check("mwp/admission/backdating")["verdict"], "pass");
    }
}

#[test]
fn revoking_keys_never_wears_a_world_out() {
    let run_often = |variant: &[&str]| {
        let server = Running::start(variant);
        let (config, world) = (server.file("hook.toml"), server.file("world.private.json"));
        std::fs::write(&config, format!("control = {}", server.ready["control"])).unwrap();
        // A world whose spare Agent has one key to revoke, of all that the server was seeded with.
        let mut private: Value = serde_json::from_slice(&std::fs::read(&world).unwrap()).unwrap();
        private["world"]["agents"][0]["keys"].as_array_mut().unwrap().truncate(2);
        std::fs::write(&world, private.to_string()).unwrap();
        let filter = "mwp/{admission/backdating,fence/membership}";
        [(); 2].map(|()| {
            let run =
                server.test(&["--config", &config, "--allow", "revoke-key", "--filter", filter]);
            run.assert_exit(0).check("mwp/admission/backdating")["verdict"].clone()
        })
    };
    assert_eq!(run_often(&[]), ["pass", "pass"]);
    assert_eq!(run_often(&["--variant", "fixed-keys"]), ["pass", "skipped"]);
}

#[test]
fn a_client_certificate_comes_from_one_file_or_two() {
    let server = Running::start(&["--variant", "client-certificate"]);
    let pem = |member: &str| server.ready[member].as_str().unwrap().to_owned();
    for (name, text) in [
        ("ca", pem("ca")),
        ("cert", pem("cert")),
        ("key", pem("key")),
        ("both", pem("key") + &pem("cert")),
    ] {
        std::fs::write(server.file(name), text).unwrap();
    }
    let [ca, cert, key, both] = ["ca", "cert", "key", "both"].map(|name| server.file(name));
    let test = |options: &[&str]| {
        server.test(&[&["--filter", "mwp/tls/*", "--ca", &ca], options].concat())
    };
    test(&[]).assert_exit(3).assert_says("CertificateRequired");
    test(&["--cert", &cert, "--key", &key]).assert_exit(0);
    test(&["--cert", &both]).assert_exit(0);
    test(&["--cert", &cert]).assert_exit(2).assert_says("holds no PEM private key");
    test(&["--cert", &ca, "--key", &key]).assert_exit(2).assert_says("does not fit");
}

#[test]
fn a_certificate_is_trusted_only_when_given() {
    let server = Running::start(&["--tls"]);
    let url = server.ready["url"].as_str().unwrap();
    // An adapter is reached by another client, which fails before it could see that this is none.
    for (suite, url) in [("mwp", url), ("jcs", &url.replace("wss:", "https:"))] {
        run(&["run", suite, "--url", url]).assert_exit(3).assert_says("with --ca");
        let doctor = run(&["doctor", suite, "--url", url]);
        doctor.assert_exit(3).assert_says("Likely cause: the target listens, but");
    }
    std::fs::write(server.file("ca.pem"), server.ready["ca"].as_str().unwrap()).unwrap();
    server.test(&["--filter", "mwp/tls/*", "--ca", &server.file("ca.pem")]).assert_exit(0);
}

#[test]
fn a_ready_file_says_all_that_the_ready_line_did() {
    let server = Running::start(&["--tls"]);
    let [ready, world, config] =
        ["ready.json", "world.private.json", "wirefault.toml"].map(|name| server.file(name));
    std::fs::write(&ready, server.ready.to_string()).unwrap();
    std::fs::write(&config, "ready = 'ready.json'\nworld = 'world.private.json'").unwrap();
    // These need its `ca` and its `control`.
    let filter = "mwp/{tls/*,audit/access}";
    for target in [&["--ready", &ready, "--world", &world][..], &["--config", &config]] {
        let run = run(&[&["run", "mwp", "--filter", filter], target].concat());
        assert_eq!(run.assert_exit(0).with_verdict("pass").len(), 2, "{}", run.output);
        assert_eq!(run.report["implementation"], server.ready["implementation"]);
    }
    let suite = wirefault::Suite::mwp().config(&config).ready_file(&ready).out(server.file("out"));
    assert_eq!(suite.filter(filter).run().unwrap().exit_code(), 0);
    run(&["doctor", "mwp", "--ready", &ready, "--world", &world])
        .assert_exit(0)
        .assert_says("wirefault run mwp --ready");
    std::fs::remove_file(&ready).unwrap();
    run(&["run", "mwp", "--config", &config]).assert_exit(2).assert_says("line 1: ");
}

#[cfg(unix)]
#[test]
fn the_private_world_is_for_its_owner_and_is_never_replaced_by_accident() {
    use std::os::unix::fs::PermissionsExt;
    let server = Running::start(&[]);
    assert_eq!(
        std::fs::metadata(server.file("world.private.json")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    run(&["world", "--out", &server.file("")]).assert_exit(2).assert_says("--force");
    run(&["run", "mwp", "--url", "ws://127.0.0.1:1", "--world", &server.file("world.json")])
        .assert_exit(2)
        .assert_says("is the public world");
}
