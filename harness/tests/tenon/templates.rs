//! A Tenon vector takes the same `${…}` placeholders as an MWP one.

use serde_json::json;

use crate::common::{Run, run};
use crate::target::Target;

fn ping_with_id(target: &Target, id: &str) -> Run {
    let check = "tenon/bounds/fields";
    let request = json!({"v": 3, "id": id, "action": "ping"});
    let case = json!({"name": "mine", "request": request, "expect": {"codes": ["ok"]}});
    let file = target.folder.path().join("case.json");
    let vectors = json!({"format": 1, "suite": "tenon", "check": check, "cases": [case]});
    std::fs::write(&file, vectors.to_string()).unwrap();
    run(&["replay", file.to_str().unwrap(), "--socket", target.socket()])
}

#[test]
fn both_spellings_of_a_repetition_are_expanded_and_an_unknown_one_is_refused() {
    let target = Target::start(&[]);
    ping_with_id(&target, "${repeat:ab:3}-${c*2}").assert_exit(0);
    assert!(target.requests().iter().any(|request| request.contains(r#""ababab-cc""#)));
    ping_with_id(&target, "${agentId}").assert_exit(2).assert_says("`${agentId}` has no value");
}
