//! Planes that are broken in ways that only this protocol has. `tests/broken` has the others.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::thread;

use tempfile::TempDir;

use crate::common::{Run, run, run_reference};

/// Runs the suite against a target that gives one `reply` to everything.
fn always(timeout: &str, reply: String) -> Run {
    let folder = TempDir::new().unwrap();
    let socket = folder.path().join("socket");
    let listener = UnixListener::bind(&socket).unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = BufReader::new(&stream).read_until(b'\n', &mut Vec::new());
            let _ = stream.write_all(reply.as_bytes());
        }
    });
    run(&["run", "tenon", "--socket", socket.to_str().unwrap(), "--timeout", timeout])
}

#[track_caller]
fn assert_names(run: &Run, exit: i32, cause: &str) {
    assert!(run.assert_exit(exit).report.to_string().contains(cause), "{}", run.output);
}

#[test]
fn no_socket() {
    let folder = TempDir::new().unwrap();
    let run = run(&["run", "tenon", "--socket", folder.path().join("socket").to_str().unwrap()]);
    assert_names(&run, 3, "cannot connect");
}

#[test]
fn never_ready() {
    let reply = r#"{"v":3,"id":null,"ok":false,"error":{"source":"control","code":"not_ready","message":"m"}}"#;
    assert_names(&always("2", format!("{reply}\n")), 3, "still answered not_ready");
}

#[test]
fn one_answer_for_everything_passes_no_negative_check() {
    let reply = r#"{"v":3,"id":null,"ok":false,"error":{"source":"control","code":"malformed_json","message":"m"}}"#;
    let run = always("10", format!("{reply}\n"));
    assert_eq!(run.assert_exit(1).check("tenon/decode/malformed")["verdict"], "unproven");
}

#[test]
fn a_crash_mid_run_fails_the_case_that_caused_it() {
    let run = run_reference("tenon", &[], &["--defect", "dies-on-invalid-utf8"]);
    assert_names(&run, 1, "exit status: 70");
    assert_eq!(run.with_verdict("fail"), ["tenon/decode/odd-input"]);
    assert_eq!(run.check("tenon/decode/order")["verdict"], "pass");
}
