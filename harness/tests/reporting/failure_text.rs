//! What a person reads of a failure.

use crate::common::{Run, repository, run_reference};
use crate::workspace::Workspace;

fn lines_after<'a>(run: &'a Run, start: &str) -> Vec<&'a str> {
    run.output.lines().map(str::trim).skip_while(|line| !line.starts_with(start)).collect()
}

#[test]
fn the_change_comes_first_and_whole_frames_only_on_request() {
    for (suite, check, defect, change) in [
        ("mwp", "mwp/classify/parse", "byte-order-mark-skipped", "before the text"),
        ("mwp-sdk", "mwp-sdk/verify/identifiers", "formats-as-annotations", "/correlationId: "),
    ] {
        let options = ["--filter", check, "--verbose"];
        let brief = run_reference(suite, &options[..2], &["--defect", defect]);
        let lines = lines_after(brief.assert_exit(1), "changed ");
        assert!(lines[0].contains(change) && lines[0].len() < 100, "{}", brief.output);
        assert!(lines[1].starts_with("received ") && lines[2].starts_with("wanted "));
        assert!(!brief.output.contains("sessionEpoch"), "{}", brief.output);

        let whole = run_reference(suite, &options, &["--defect", defect]);
        whole.assert_says("sessionEpoch");
        assert!(!whole.output.contains("replyToNonce"), "{}", whole.output);
    }
}

#[test]
fn the_gate_and_the_matrix_name_the_case() {
    let user = Workspace::new();
    let run = user.jcs(&["--filter", "jcs/order/*"], &["code-point-order"]);
    let checks = run.assert_exit(1).report["checks"].as_array().unwrap().iter();
    let case = checks.filter_map(|check| check["findings"][0]["case"].as_str()).next().unwrap();
    let out = "target/wirefault";
    user.run(&["verify", out]).assert_says(&format!(": {case}: "));
    user.run(&["report", out, out, "--format", "markdown"]).assert_says(&format!("{case}: "));
}

#[test]
fn the_readmes_failure_is_a_real_one() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let options = ["--filter", "*/alike/not_found/*"];
    let run = run_reference("http", &options, &["--defect", "other-words-for-others"]);
    shown.lines().for_each(|line| assert!(run.output.contains(line), "{line}\n{}", run.output));
}
