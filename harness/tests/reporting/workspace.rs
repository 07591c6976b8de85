//! A user's folder, in which several commands run one after another.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Run, WIREFAULT, wirefault};

pub const REPORT: &str = "target/wirefault/report.json";
pub const FILES: [&str; 6] =
    ["report.json", "report.html", "junit.xml", "summary.md", "badge.svg", "badge.json"];

pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("Prüfung ✓ ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = wirefault();
        command.args(args).current_dir(&self.0);
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        let output = self.command(args).output().unwrap();
        Run {
            folder: TempDir::new().unwrap(),
            exit: output.status.code().unwrap(),
            output: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            report: if self.path(REPORT).exists() { self.json(REPORT) } else { Value::Null },
        }
    }

    /// Like [`Self::whole_jcs`], with too few generated cases for a claim, which is much quicker.
    pub fn jcs(&self, options: &[&str], defects: &[&str]) -> Run {
        self.whole_jcs(&[options, &["--cases", "5"]].concat(), defects)
    }

    /// Runs the `jcs` suite against its reference target with these defects.
    pub fn whole_jcs(&self, options: &[&str], defects: &[&str]) -> Run {
        let defects: Vec<_> = defects.iter().flat_map(|name| ["--defect", name]).collect();
        self.run(&[&["run", "jcs"], options, &["--", WIREFAULT, "serve", "jcs"], &defects].concat())
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl ToString) {
        fs::write(self.path(name), contents.to_string()).unwrap();
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.json(name);
        change(&mut value);
        self.write(name, value);
    }

    /// The message of the latest run's badge.
    pub fn badge(&self) -> String {
        self.json("target/wirefault/badge.json")["message"].as_str().unwrap().into()
    }
}

#[track_caller]
pub fn assert_conforms(document: &Value, schema: &str) {
    let path = crate::common::repository().join(format!("schemas/{schema}.schema.json"));
    let schema: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    jsonschema::validate(&schema, document).unwrap();
}
