//! Runs the real binary and reads what it leaves behind.

// Each test target uses its own share of these helpers.
#![allow(dead_code)]

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const WIREFAULT: &str = env!("CARGO_BIN_EXE_wirefault");

/// The binary, with none of the caller's `WIREFAULT_` settings.
pub fn wirefault() -> Command {
    let mut command = Command::new(WIREFAULT);
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("WIREFAULT_"))
    {
        command.env_remove(name);
    }
    command
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A finished command that was run in a folder of its own.
pub struct Run {
    pub folder: TempDir,
    pub exit: i32,
    /// Its stdout, then its stderr.
    pub output: String,
    /// `null` if it wrote none.
    pub report: Value,
}

/// Runs `wirefault ARGS` in a new folder.
pub fn run(args: &[&str]) -> Run {
    run_in(TempDir::new().unwrap(), wirefault().args(args))
}

pub fn run_in(folder: TempDir, command: &mut Command) -> Run {
    let Output { status, stdout, stderr } = command.current_dir(&folder).output().unwrap();
    Run::ended(folder, status, String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned())
}

/// Runs `suite` with `options` against its reference target, which gets `serve_options`.
pub fn run_reference(suite: &str, options: &[&str], serve_options: &[&str]) -> Run {
    let (folder, mut command) = (TempDir::new().unwrap(), wirefault());
    command.args(["run", suite]);
    let mut listen = Vec::new();
    if ["http", "jsonrpc", "mcp"].contains(&suite) {
        let contract = write_contract(suite, folder.path());
        command.args(["--config", "wirefault.toml", "--out", "target/wirefault"]);
        if serve_options.iter().any(|word| *word == "--http" || word.starts_with("http-")) {
            let text = std::fs::read_to_string(&contract).unwrap();
            std::fs::write(contract, format!("port = {{ env = 'PORT' }}\n{text}")).unwrap();
            listen.extend(["--port", "${PORT}"]);
            listen.extend((!serve_options.contains(&"--http")).then_some("--http"));
        }
    }
    command.args(options).args(["--", WIREFAULT, "serve", suite]).args(listen);
    run_in(folder, command.args(serve_options))
}

/// That of the suite's reference target.
pub fn write_contract(suite: &str, folder: &Path) -> PathBuf {
    assert!(wirefault().args(["init", suite]).arg(folder).output().unwrap().status.success());
    folder.join("wirefault.toml")
}

impl Run {
    pub fn ended(folder: TempDir, status: ExitStatus, output: String) -> Self {
        let report = std::fs::read(folder.path().join("target/wirefault/report.json"));
        let report = report.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap());
        Self { exit: status.code().unwrap_or(-1), output, report, folder }
    }

    pub fn out(&self) -> PathBuf {
        self.folder.path().join("target/wirefault")
    }

    pub fn checks(&self) -> &[Value] {
        self.report["checks"].as_array().unwrap_or_else(|| panic!("no report:\n{}", self.output))
    }

    pub fn check(&self, id: &str) -> &Value {
        self.checks()
            .iter()
            .find(|check| check["id"] == id)
            .unwrap_or_else(|| panic!("no check {id}"))
    }

    pub fn with_verdict(&self, verdict: &str) -> Vec<&str> {
        self.checks()
            .iter()
            .filter(|check| check["verdict"] == verdict)
            .map(|check| check["id"].as_str().unwrap())
            .collect()
    }

    #[track_caller]
    pub fn assert_exit(&self, expected: i32) -> &Self {
        assert_eq!(self.exit, expected, "{}", self.output);
        self
    }

    #[track_caller]
    pub fn assert_says(&self, text: &str) -> &Self {
        assert!(self.output.contains(text), "wanted {text:?} in:\n{}", self.output);
        self
    }
}

/// The tab-separated rows that `wirefault ARGS` prints.
pub fn rows(args: &[&str]) -> Vec<Vec<String>> {
    run(args)
        .assert_exit(0)
        .output
        .lines()
        .map(|line| line.split('\t').map(String::from).collect())
        .collect()
}

pub fn suites() -> Vec<String> {
    let checks = rows(&["list"]);
    let mut names: Vec<_> =
        checks.iter().map(|row| row[0].split('/').next().unwrap().to_owned()).collect();
    names.dedup();
    names
}

/// Collects what `problem` finds in each item, a few items at a time.
pub fn in_parallel<T: Sync>(
    items: &[T],
    problem: impl Fn(&T) -> Option<String> + Sync,
) -> Vec<String> {
    let queue = Mutex::new(items.iter());
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..4)
            .map(|_| {
                scope.spawn(|| std::iter::from_fn(next).filter_map(&problem).collect::<Vec<_>>())
            })
            .collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits for the end of each process whose ID is in the file.
#[track_caller]
pub fn assert_ends(pid_file: &Path) {
    let pids = std::fs::read_to_string(pid_file).unwrap().lines().collect::<Vec<_>>().join(",");
    eventually("the processes end", || {
        let states = Command::new("ps").args(["-o", "stat=", "-p", &pids]).output().unwrap().stdout;
        String::from_utf8(states).unwrap().lines().all(|state| state.trim().starts_with('Z'))
    });
}
