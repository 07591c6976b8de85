//! The claim binds the contract.

use crate::reference::project;

#[test]
fn the_gate_refuses_a_report_of_another_contract() {
    let user = project();
    user.run(&["run"]).assert_exit(0);
    assert_eq!(user.badge(), "pass: core, writes");
    let contract = user.text("wirefault.toml");
    let verify = |text: String| {
        user.write("other.toml", text);
        user.run(&["verify", "target/wirefault", "--config", "other.toml"])
    };
    user.run(&["verify", "target/wirefault"])
        .assert_exit(0)
        .assert_says("contract was not compared");
    let (start, routes) = contract.split_once("[\"GET /notes\"]").unwrap();
    let elsewhere =
        contract.replace("test-token", "real-token").replace("command = ", "url = 'https://a'\n# ");
    for same in [elsewhere, format!("{start}{routes}\n[\"GET /notes\"]\n")] {
        verify(same).assert_exit(0).assert_says("its contract is that of the configuration");
    }
    for (old, new) in
        [("422 = [", "422 = [\"more\", "), ("state = ", "# state = "), ("id = 9999999", "id = 3")]
    {
        verify(contract.replace(old, new)).assert_exit(3).assert_says("made with another contract");
    }
    verify("suite = 'jcs'".into()).assert_exit(3).assert_says("it is for the suite http, not jcs");

    user.edit("target/wirefault/report.json", |report| {
        report["contractDigest"] = "sha256:0".into()
    });
    user.run(&["verify", "target/wirefault"]).assert_exit(3).assert_says("contradicts itself");
}
