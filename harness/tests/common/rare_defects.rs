//! Runs against a reference target that has all the defects that only generators catch.

use std::fs;

use serde_json::Value;

use crate::common::{Run, WIREFAULT, rows, run, run_reference};

pub struct RareDefects {
    suite: &'static str,
    serve_options: Vec<String>,
    pub run: Run,
}

impl RareDefects {
    /// Holds that every fixed vector passes, and then runs the generators.
    pub fn run(suite: &'static str, at_least: usize, options: &[&str]) -> Self {
        // A report lists every check, even if the target never comes up.
        let listing = run(&["run", suite, "--", "false"]);
        let is_generated = |id: &str| listing.check(id)["isGenerated"] == true;
        let is_rare = |row: &Vec<String>| row[0] == "defect" && row[2].split(' ').all(is_generated);
        let rare: Vec<_> = rows(&["serve", suite, "--list"]).into_iter().filter(is_rare).collect();
        assert!(rare.len() >= at_least, "only {} defects", rare.len());
        let serve_options: Vec<_> = rare.iter().flat_map(|row| ["--defect", &row[1]]).collect();
        let ids = listing.checks().iter().map(|check| check["id"].as_str().unwrap());
        let fixed = ids.filter(|id| !is_generated(id));
        let filters: Vec<_> = fixed.flat_map(|id| ["--filter", id]).chain(["--strict"]).collect();
        run_reference(suite, &filters, &serve_options).assert_exit(0);

        let run = run_reference(
            suite,
            &[options, &["--filter", "*/generated/*"]].concat(),
            &serve_options,
        );
        run.assert_exit(1);
        assert_eq!(run.with_verdict("unproven"), [""; 0], "{}", run.output);

        Self { suite, serve_options: serve_options.into_iter().map(String::from).collect(), run }
    }

    fn findings(&self, name: &str) -> &[Value] {
        let check = self.run.check(&format!("{}/generated/{name}", self.suite));
        check["findings"].as_array().unwrap_or_else(|| panic!("{name} found nothing"))
    }

    /// Holds that the check has one finding for each of `shrunk`, a pattern for its whole case.
    #[track_caller]
    pub fn assert_shrunk(&self, name: &str, shrunk: &[&str]) {
        let cases: Vec<_> =
            self.findings(name).iter().map(|found| found["case"].as_str().unwrap()).collect();
        assert_eq!(cases.len(), shrunk.len(), "{name}: {cases:?}");
        for pattern in shrunk {
            let whole = regex::Regex::new(&format!("^({pattern})$")).unwrap();
            assert!(cases.iter().any(|case| whole.is_match(case)), "{pattern} in {cases:?}");
        }
        for finding in self.findings(name) {
            let saved = fs::read(self.run.out().join(finding["saved"].as_str().unwrap())).unwrap();
            let saved: Value = serde_json::from_slice(&saved).unwrap();
            assert!(saved["cases"][0]["steps"].as_array().map_or(1, Vec::len) <= 3, "{saved}");
        }
    }

    /// Holds that the check's first saved case needs no seed, both in `replay` and in `--vectors`.
    pub fn assert_saved_case_stands_alone(&self, name: &str) {
        let (finding, id) = (&self.findings(name)[0], format!("{}/generated/{name}", self.suite));
        let saved = self.run.out().join(finding["saved"].as_str().unwrap());
        let defects: Vec<_> = self.serve_options.iter().map(String::as_str).collect();
        let replay = ["replay", saved.to_str().unwrap(), "--", WIREFAULT, "serve", self.suite];
        let again = run(&[&replay[..], &defects].concat());
        again.assert_exit(1).assert_says(finding["case"].as_str().unwrap());
        run(&replay).assert_exit(0);

        let folder = tempfile::tempdir().unwrap();
        fs::copy(&saved, folder.path().join("regression.json")).unwrap();
        let vectors = folder.path().to_str().unwrap();
        let options = ["--filter", &id, "--vectors", vectors, "--seed", "99", "--cases", "1"];
        let regression = run_reference(self.suite, &options, &defects);
        assert_eq!(regression.assert_exit(1).check(&id)["findings"][0]["case"], finding["case"]);
        assert_eq!(run_reference(self.suite, &options, &[]).assert_exit(0).check(&id)["cases"], 2);
    }
}
