//! What a user sees of a run against the reference servers.

use crate::common::{WIREFAULT, in_parallel, repository, rows, run, run_reference};
use crate::workspace::{Workspace, assert_conforms};

#[test]
fn every_variant_passes_without_a_warning() {
    let mut all = Vec::new();
    for suite in ["jsonrpc", "mcp"] {
        let variants =
            rows(&["serve", suite, "--list"]).into_iter().filter(|row| row[0] == "variant");
        all.extend(variants.map(|row| (suite, vec!["--variant".to_owned(), row[1].clone()])));
        all.extend(
            [vec!["--http".to_owned()], vec!["--http".into(), "--variant".into(), "noisy".into()]]
                .map(|words| (suite, words)),
        );
    }
    let flagged = in_parallel(&all, |(suite, words)| {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let run = run_reference(suite, &["--strict", "--cases", "5", "--timeout", "5"], &words);
        (run.exit != 0).then(|| format!("{suite} {words:?}:\n{}", run.output))
    });
    assert!(all.len() > 15 && flagged.is_empty(), "{}", flagged.join("\n"));
}

#[test]
fn without_a_configuration_nothing_real_is_called() {
    for suite in ["jsonrpc", "mcp"] {
        let script = format!(r#"tee -a requests | "$0" serve {suite}"#);
        let run = run(&["run", suite, "--strict", "--", "sh", "-c", &script, WIREFAULT]);
        assert!(!run.assert_exit(0).output.contains("selected checks"), "{}", run.output);
        let requests =
            String::from_utf8_lossy(&std::fs::read(run.folder.path().join("requests")).unwrap())
                .into_owned();
        assert!(requests.lines().count() > 30);
        for real in ["read_note", "summarize", "notes://", r#""level":"info""#] {
            assert!(!requests.contains(real), "{real}");
        }
    }
}

#[test]
fn the_claim_names_the_revisions_and_the_configuration_can_demand_one() {
    let user = Workspace::new();
    let run = |options: &[&str], variant| {
        user.run(
            &[
                &["run", "mcp", "--timeout", "5"],
                options,
                &["--", WIREFAULT, "serve", "mcp", "--variant", variant],
            ]
            .concat(),
        )
    };
    run(&[], "noisy").assert_exit(0);
    assert_eq!(user.badge(), "pass: core, 2026-07-28 + 3 older");
    let revisions = "2025-03-26, 2025-06-18, 2025-11-25, 2026-07-28, over stdio";
    user.write("plain.toml", "suite = 'mcp'\ncommand = ['server']");
    user.run(&["verify", "target/wirefault", "--config", "plain.toml"])
        .assert_exit(0)
        .assert_says(revisions);
    assert!(user.text("target/wirefault/report.html").contains(revisions));
    user.write("both.toml", "suite = 'mcp'\nrevisions = ['2025-11-25', '2026-07-28']");
    user.run(&["verify", "target/wirefault", "--config", "both.toml"])
        .assert_exit(3)
        .assert_says("another contract");
    run(&["--config", "both.toml"], "modern-only")
        .assert_exit(3)
        .assert_says("does not speak 2025-11-25");
}

#[test]
fn what_every_sdk_does_warns_once_and_says_so() {
    let run =
        run_reference("mcp", &["--filter", "mcp/lists/cursor"], &["--defect", "ignores-cursor"]);
    run.assert_exit(0).assert_says("The official Python and TypeScript SDKs do this too");
    let findings = run.check("mcp/lists/cursor")["findings"].as_array().unwrap();
    assert_eq!((findings.len(), findings[0]["places"].as_array().unwrap().len()), (1, 4));
}

#[test]
fn each_kind_of_saved_failure_replays() {
    let cases = [
        ("mcp", "stack-trace"),
        ("mcp", "names-hidden-things"),
        ("mcp", "path-on-nul"),
        ("jsonrpc", "empty-batch-reply"),
    ];
    let wrong = in_parallel(&cases, |&(suite, defect)| {
        let user = Workspace::new();
        user.run(&["init", suite]).assert_exit(0);
        let target = ["--config", "wirefault.toml", "--", WIREFAULT, "serve", suite];
        let run = user.run(
            &[&["run", "--out", "target/wirefault"], &target[..], &["--defect", defect]].concat(),
        );
        let saved =
            run.checks().iter().find_map(|check| check["findings"][0]["saved"].as_str()).unwrap();
        let replay = |quirk: &[&str]| {
            user.run(
                &[&["replay", &format!("target/wirefault/{saved}")], &target[..], quirk].concat(),
            )
        };
        let (broken, mended) = (replay(&["--defect", defect]), replay(&[]));
        (broken.exit != 1 || mended.exit != 0)
            .then(|| format!("{defect}:\n{}{}", broken.output, mended.output))
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_manuals_configuration_is_valid_and_a_call_that_does_not_work_proves_nothing() {
    let manual = std::fs::read_to_string(repository().join("docs/rpc.md")).unwrap();
    let (user, sample) =
        (Workspace::new(), manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap());
    assert_conforms(&toml::from_str(sample).unwrap(), "config");
    let run = |text: &str| {
        user.write("wirefault.toml", text);
        let mut command = user.command(&[
            "run",
            "--config",
            "wirefault.toml",
            "--cases",
            "3",
            "--",
            WIREFAULT,
            "serve",
            "mcp",
        ]);
        command.env("API_KEY", "planted-mailer-key-51c2e07a").output().unwrap()
    };
    let output = run(sample);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(
        run(&sample.replace("[tools.read_note]", "[tools.read_notes]")).status.code(),
        Some(3)
    );
}

#[test]
fn a_server_that_wants_a_token_is_unproven_without_it() {
    let user = Workspace::new();
    user.write("wirefault.toml", "suite = 'mcp'\nport = { env = 'PORT' }");
    let server =
        [WIREFAULT, "serve", "mcp", "--http", "--port", "${PORT}", "--variant", "http-token"];
    let run = user.run(&[&["run", "--config", "wirefault.toml", "--"], &server[..]].concat());
    run.assert_exit(3).assert_says("give its credentials under `[headers]`");
}
