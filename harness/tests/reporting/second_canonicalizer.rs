//! The answers to generated JCS cases come from serde_jcs. A mistake of that crate would pass for the
//! right answer, so they are held against a canonicalizer that shares no code with it.

use crate::common::{repository, run};

#[test]
#[ignore = "needs python3 and its rfc8785 package"]
fn pythons_rfc8785_agrees_with_the_generated_answers() {
    let adapter = repository().join("examples/adapters/jcs_python.py");
    let (check, cases) = ("jcs/generated/values", "10000");
    let options = ["--filter", check, "--cases", cases, "--strict"];
    let run =
        run(&[&["run", "jcs"], &options[..], &["--", "python3", adapter.to_str().unwrap()]]
            .concat());
    assert_eq!(run.assert_exit(0).report["implementation"]["name"], "rfc8785");
    assert_eq!(run.check(check)["generated"]["ran"].to_string(), cases);
}
