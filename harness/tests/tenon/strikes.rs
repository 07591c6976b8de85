//! No run leaves a strike standing, or adds the third to those that it found.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;

use serde_json::json;

use crate::common::{run, wirefault};
use crate::target::{Target, exchange};

const CHECK: &str = "tenon/domain/vanished-pane";
const ALLOW: [&str; 4] = ["--allow", "strike", "--allow", "write"];

/// Two more strikes would make three. The call that shows that they did not also clears them.
#[track_caller]
fn assert_no_strike_stands(target: &Target) {
    target.strike();
    target.strike();
    assert_eq!(target.send("workspace.state.v1", json!({}))["ok"], true);
}

#[test]
fn three_strikes_in_a_row_quarantine_the_core_provider() {
    let target = Target::start(&["--variant", "app"]);
    assert_no_strike_stands(&target);
    (0..3).for_each(|_| target.strike());
    assert_eq!(target.send("workspace.state.v1", json!({}))["error"]["code"], "tenon.no-provider");
    run(&["doctor", "tenon", "--socket", target.socket()]).assert_says("quarantined");
}

#[test]
fn a_filtered_run_and_its_replay_clear_their_strikes() {
    let target = Target::start(&["--variant", "app"]);
    let socket = ["--socket", target.socket()];
    let found = run(&[&["run", "tenon", "--filter", CHECK][..], &socket, &ALLOW].concat());
    found.assert_exit(0).assert_says("three in a row turn every core intent off");
    assert_eq!(found.check(CHECK)["findings"].as_array().unwrap().len(), 4);
    assert_no_strike_stands(&target);

    let saved = found.out().join(found.check(CHECK)["findings"][0]["saved"].as_str().unwrap());
    run(&[&["replay", saved.to_str().unwrap()][..], &socket, &ALLOW].concat()).assert_says("WARN");
    assert_no_strike_stands(&target);
}

#[test]
fn inputs_that_slip_past_the_schema_never_add_up() {
    let target = Target::start(&["--defect", "throws-on-invalid-input"]);
    let options =
        ["--filter", "tenon/generated/inputs", "--cases", "20", "--socket", target.socket()];
    run(&[&["run", "tenon"][..], &options, &ALLOW].concat())
        .assert_exit(1)
        .assert_says("That is a strike");
    assert_no_strike_stands(&target);
}

#[test]
fn a_strike_is_cleared_after_ctrl_c() {
    let target = Target::start(&["--variant", "app"]);
    let front = target.folder.path().join("front");
    let (listener, back) = (UnixListener::bind(&front).unwrap(), target.socket.clone());
    let (struck, unanswered) = mpsc::channel();
    // Relays everything but the reply to the strike.
    thread::spawn(move || {
        for mut stream in listener.incoming().take(100).flatten() {
            let mut request = Vec::new();
            let _ = BufReader::new(&stream).read_until(b'\n', &mut request);
            let reply = exchange(&back, &request);
            match String::from_utf8_lossy(&reply).contains("handler-failed") {
                true => drop(struck.send(stream)),
                false => drop(stream.write_all(&reply)),
            }
        }
    });
    let mut command = wirefault();
    command.args(["run", "tenon", "--filter", CHECK, "--socket"]).arg(front).args(ALLOW);
    let mut child = command.current_dir(&target.folder).stdout(Stdio::null()).spawn().unwrap();
    let _held_open = unanswered.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    assert!(
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill -INT {}", child.id()))
            .status()
            .unwrap()
            .success()
    );
    assert!(!child.wait().unwrap().success());
    assert_no_strike_stands(&target);
}
