//! A broken server gets a report, and never a pass.

use std::io::Write;
use std::time::Duration;

use crate::scripted::{Scripted, answer};

fn run_where_errors_are(
    script: impl Fn() -> Vec<u8> + Send + Sync + 'static,
) -> crate::common::Run {
    let server = Scripted::new(move |request| match request.line.as_str() {
        line if line.starts_with("GET /a/") && line != "GET /a/1" => script(),
        _ => answer(200, "", "{}"),
    });
    server.run("['GET /a/{id}']\npath.id = 1", &["--timeout", "3", "--cases", "1"])
}

#[test]
fn a_body_past_the_limit_is_unproven_also_when_it_is_compressed() {
    let large = vec![b' '; (4 << 20) + 1];
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&large).unwrap();
    for bytes in [
        answer(404, "", &large),
        answer(404, "Content-Encoding: gzip\r\n", encoder.finish().unwrap()),
    ] {
        run_where_errors_are(move || bytes.clone())
            .assert_exit(3)
            .assert_says("over the limit of 4 MiB");
    }
}

#[test]
fn what_is_not_http_fails() {
    let cut = b"HTTP/1.1 404 X\r\nContent-Length: 9\r\n\r\n{".to_vec();
    for bytes in [
        Vec::new(),
        b"SSH-2.0\r\n\r\n".to_vec(),
        cut,
        answer(404, "Content-Encoding: gzip\r\n", "{}"),
    ] {
        let run = run_where_errors_are(move || bytes.clone());
        assert!(run.assert_exit(1).with_verdict("fail").contains(&"http/errors/no-5xx"));
    }
}

#[test]
fn a_server_that_hangs_is_unproven() {
    let run = run_where_errors_are(|| {
        std::thread::sleep(Duration::from_secs(8));
        Vec::new()
    });
    run.assert_exit(3).assert_says("no answer within 3s");
}

#[test]
fn a_limit_that_outlasts_the_run_is_not_waited_for() {
    let run = run_where_errors_are(|| answer(429, "Retry-After: 86400\r\n", "{}"));
    run.assert_exit(3).assert_says("429 for longer than wirefault waits");
}
