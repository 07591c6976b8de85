//! The reference servers behind a shell script that spoils them.

use crate::common::{Run, WIREFAULT, run};

/// `$0` is wirefault.
fn run_script(suite: &str, options: &[&str], script: &str) -> Run {
    run(&[&["run", suite], options, &["--", "sh", "-c", script, WIREFAULT]].concat())
}

#[test]
fn a_json_log_on_stdout_is_not_taken_for_a_response() {
    let log =
        r#"echo '{"level":"error","error":"no cache","msg":"starting"}'; exec "$0" serve mcp"#;
    let run = run_script("mcp", &[], log);
    assert_eq!(run.assert_exit(1).with_verdict("fail"), ["mcp/stdio/only-messages"]);
    run.assert_says("Send logs and banners to stderr");
}

#[test]
fn a_server_that_hangs_or_floods_once_it_is_up_gets_a_report_that_says_so() {
    let first_answer = r#"head -n 1 | "$0" serve jsonrpc"#;
    let notification = r#"'{"jsonrpc":"2.0","method":"tick"}'"#;
    for (then, cause) in [
        ("exec sleep 300".into(), "stopped answering"),
        (format!("exec yes {notification}"), "floods stdout"),
    ] {
        let timeout = if cause == "floods stdout" { "30" } else { "0.5" };
        let run =
            run_script("jsonrpc", &["--timeout", timeout], &format!("{first_answer}; {then}"));
        assert!(
            run.assert_exit(3).report["problem"].as_str().unwrap().contains(cause),
            "{}",
            run.output
        );
    }
}

#[test]
fn a_server_that_says_nothing_to_an_unknown_method_fails() {
    let script = r#"while read -r line; do case $line in '[') echo "$line" | "$0" serve jsonrpc;; esac; done"#;
    let run = run_script("jsonrpc", &["--startup-timeout", "1"], script);
    assert_eq!(run.assert_exit(1).with_verdict("fail"), ["jsonrpc/responses/answered"]);
}

#[test]
fn a_late_response_to_a_notification_is_seen() {
    let late = r#""$0" serve jsonrpc; echo '{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"no"}}'"#;
    let run = run_script("jsonrpc", &["--filter", "*/notifications/*"], late);
    assert_eq!(run.assert_exit(1).with_verdict("fail"), ["jsonrpc/notifications/unanswered"]);
}

#[test]
fn a_revision_that_the_suite_does_not_grade_is_named() {
    let answer = r#"'{"jsonrpc":"2.0","id":101,"result":{"protocolVersion":"2024-11-05"}}'"#;
    run_script("mcp", &[], &format!("read -r _; echo {answer}; cat > /dev/null"))
        .assert_exit(3)
        .assert_says("offered the revision 2024-11-05");
}

#[test]
fn every_positional_parameter_is_changed() {
    let user = crate::workspace::Workspace::new();
    user.write("wirefault.toml", "suite = 'jsonrpc'\n[methods.divide]\nparams = [6, 3]");
    let script = r#"tee -a requests | sed -u 's/"params":.6,3./"params":{"title":"first"}/; s/"divide"/"read_note"/' | "$0" serve jsonrpc"#;
    let options =
        ["run", "--config", "wirefault.toml", "--filter", "*/still-works/*", "--cases", "1"];
    user.run(&[&options[..], &["--", "sh", "-c", script, WIREFAULT]].concat());
    let requests =
        String::from_utf8_lossy(&std::fs::read(user.path("requests")).unwrap()).into_owned();
    assert!(
        requests.contains(r#""params":[6,null]"#) && requests.contains(r#""params":[null,3]"#),
        "{requests}"
    );
}

#[test]
fn a_free_port_fills_the_url() {
    let user = crate::workspace::Workspace::new();
    let serve = format!("[{WIREFAULT:?}, 'serve', 'mcp', '--http', '--port', '${{PORT}}']");
    user.write(
        "wirefault.toml",
        format!("suite = 'mcp'\ncommand = {serve}\nurl = 'http://127.0.0.1:${{PORT}}/mcp'\nport = {{ env = 'PORT' }}"),
    );
    user.run(&["run", "--filter", "mcp/http/get"]).assert_exit(0);
}
