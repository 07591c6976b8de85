//! No report outlives a command that should have replaced it.

use std::fs;

use crate::common::WIREFAULT;
use crate::workspace::{FILES, Workspace};

#[track_caller]
fn assert_holds_report(user: &Workspace, out: &str, holds: bool, after: &str) {
    for name in FILES {
        assert_eq!(user.path(out).join(name).exists(), holds, "{after}: {name}");
    }
}

#[test]
fn a_run_that_is_refused_at_its_start_leaves_no_earlier_badge() {
    let user = Workspace::new();
    user.jcs(&["--filter", "jcs/order/*", "--out", "earlier"], &[]).assert_exit(0);
    user.write("filter.toml", "suite = 'jcs'\nout = 'site'\nfilter = ['nothing']");
    for (command, out, is_kept) in [
        ("run mwp-sdk --release missing -- ./missing", "target/wirefault", false),
        ("run jcs --baseline missing -- ./missing", "target/wirefault", false),
        ("run jcs --vectors missing -- ./missing", "target/wirefault", false),
        ("run jcs --filter nothing --out site -- ./missing", "site", false),
        ("run jcs --sed 1 --out=site -- ./missing", "site", false),
        ("run jcs --seed x -- ./missing --out site", "site", true),
        ("run --sed 1 --config filter.toml", "site", false),
        ("run --config filter.toml", "site", false),
        ("report missing --out site", "site", false),
        ("report site --baseline missing --out site/../other", "site", true),
        ("doctor --config filter.toml", "site", true),
        ("replay missing.json -- ./missing", "target/wirefault", true),
    ] {
        user.run(&["report", "earlier", "--out", out]).assert_exit(0);
        user.run(&command.split(' ').collect::<Vec<_>>()).assert_exit(2);
        assert_holds_report(&user, out, is_kept, command);
    }
}

#[test]
fn a_spoilt_configuration_still_removes_the_report_that_it_made_and_no_other() {
    let user = Workspace::new();
    let config =
        format!("suite = 'jcs'\ncommand = ['{WIREFAULT}', 'serve', 'jcs']\nout = 'kept'\n");
    user.write("wirefault.toml", &config);
    user.run(&["run"]).assert_exit(0);
    for copy in ["published", "target/wirefault"] {
        user.run(&["report", "kept", "--out", copy]).assert_exit(0);
    }
    let spoilt = [
        Some(format!("filter = [\n{config}").into_bytes()),
        Some(format!("<<<<<<< ours\nout = 'published'\n=======\n{config}>>>>>>> theirs").into()),
        Some(config.replace("out =", "Out =").into()),
        Some(config.replace("'kept'", "['kept']").into()),
        Some(format!("\u{feff}{config}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        Some(Vec::new()),
        None,
    ];
    for bytes in spoilt {
        user.run(&["report", "published", "--out", "kept"]).assert_exit(0);
        let path = user.path("wirefault.toml");
        bytes.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
        let refused = user.run(&["run"]);
        assert_holds_report(&user, "kept", false, &refused.assert_exit(2).output);
        assert_holds_report(&user, "target/wirefault", true, &refused.output);
        user.run(&["verify", "kept"]).assert_exit(2);
    }
    user.run(&["verify", "published"]).assert_exit(0);
}

#[test]
fn a_spoilt_configuration_does_the_same_for_a_run_from_rust() {
    let user = Workspace::new();
    let suite = || {
        let suite = wirefault::Suite::jcs().launch([WIREFAULT, "serve", "jcs"]).cases(1);
        suite.config(user.path("own.toml"))
    };
    user.write("own.toml", "out = 'kept'");
    suite().run().unwrap();
    user.write("own.toml", "[\nout = 'kept'");
    suite().filter("jcs/order/*").run().unwrap_err();
    assert_holds_report(&user, "kept", true, "a filtered run");
    suite().run().unwrap_err();
    assert_holds_report(&user, "kept", false, "a whole run");
}

#[test]
fn a_failed_rendering_leaves_its_input_and_no_badge_or_comparison() {
    let user = Workspace::new();
    user.jcs(&["--filter", "jcs/order/*", "--out", "site"], &[]);
    user.run(&["report", "site", "site", "--out", "site"]).assert_exit(0);
    user.run(&["report", "site", "missing", "--out", "site"]).assert_exit(2);
    assert!(!user.path("site/matrix.md").exists() && !user.path("site/matrix.html").exists());
    assert_holds_report(&user, "site", true, "a comparison");

    user.edit("site/report.json", |report| report["format"] = 2.into());
    user.run(&["report", "site", "--out", "site"]).assert_exit(2);
    assert!(user.path("site/report.json").exists() && !user.path("site/badge.svg").exists());
}

#[cfg(unix)]
#[test]
fn an_interrupted_demo_leaves_no_badge_of_the_suites_that_it_never_reached() {
    use std::io::{BufRead, BufReader};

    use rustix::process::{Pid, Signal, kill_process};

    let user = Workspace::new();
    user.jcs(&["--filter", "jcs/order/*", "--out", "demo/jcs"], &[]).assert_exit(0);
    let mut demo = user.command(&["demo", "--out", "demo"]);
    let mut demo = demo.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines();
    // The heading comes once a signal is listened for, and before the first suite.
    lines.next().unwrap().unwrap();
    kill_process(Pid::from_child(&demo), Signal::INT).unwrap();
    lines.for_each(drop);
    assert_eq!(demo.wait().unwrap().code(), Some(3));
    assert_holds_report(&user, "demo/jcs", false, "an interrupt");
}
