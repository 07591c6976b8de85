//! The figures of docs/performance.md and development.md: `cargo bench --bench speed [-- NAME...]`. Linux only, as it reads /proc.

#[path = "../../tests/common/mod.rs"]
mod common;
mod floor;
mod measure;

use std::collections::BTreeSet;
use std::env;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use measure::{Cost, against_reference, median_of};
use serde_json::json;

// The binary's, so that the floor is measured alike.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A name, and a benchmark that fails with the variable that it lacks.
type Benchmark = (&'static str, fn() -> Result<(), &'static str>);

const BENCHMARKS: &[Benchmark] = &[
    ("official", official_evaluations),
    ("signed", signed_cases),
    ("live", live_cases),
    ("gateway", gateway),
    ("default", default_runs),
    ("failing", failing_runs),
    ("scale", ten_times_the_cases),
];

fn main() {
    let names: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in BENCHMARKS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            run().unwrap_or_else(|variable| println!("  not run: it needs {variable}"));
        }
    }
}

fn variable(name: &'static str) -> Result<String, &'static str> {
    env::var(name).map_err(|_| name)
}

fn shell(command: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).stdout(Stdio::null());
    shell
}

fn official_evaluations() -> Result<(), &'static str> {
    let release = variable("WIREFAULT_RELEASE")?;
    let filter = "mwp-sdk/release/{structural,cryptography,canonicalization,admission}";
    let ours =
        median_of(|| against_reference("mwp-sdk", &["--release", &release, "--filter", filter]));
    println!("  {} evaluations in {:.3} s", ours.cases, ours.wall);
    let runners = variable("OFFICIAL_RUNNERS")?;
    let theirs = median_of(|| Cost::of(&mut shell(&runners), 0)).wall;
    println!("  the official runners: {theirs:.2} s, {:.1} times as long", theirs / ours.wall);
    Ok(())
}

fn signed_cases() -> Result<(), &'static str> {
    let options = ["--filter", "mwp-sdk/generated/valid", "--cases", "10000"];
    let ours = median_of(|| against_reference("mwp-sdk", &options));
    let our_rate = ours.cases as f64 / ours.wall;
    println!("  {our_rate:.0} generated signed cases a second");

    const REQUESTS: usize = 2000;
    let (release, adapter) = (variable("WIREFAULT_RELEASE")?, variable("RUST_SDK_ADAPTER")?);
    let read = |path| {
        STANDARD.encode(std::fs::read(Path::new(&release).join("cryptography").join(path)).unwrap())
    };
    let request = json!({"id": 1, "op": "verify", "kind": "command",
        "document": read("vectors/signed-documents/valid/command.json"), "registry": read("keys/registry-valid.json")});
    let mut requests = tempfile::NamedTempFile::new().unwrap();
    requests.write_all(format!("{request}\n").repeat(REQUESTS).as_bytes()).unwrap();
    // Counting the hashes shows that it verified each one.
    let all_verified = format!("test $({adapter} | grep -c signingHash) = {REQUESTS}");
    let theirs = median_of(|| Cost::of(shell(&all_verified).stdin(requests.reopen().unwrap()), 0));
    let their_rate = REQUESTS as f64 / theirs.wall;
    println!(
        "  the Rust SDK: {their_rate:.0} golden Commands a second; ours is {:.1} times that",
        our_rate / their_rate
    );
    Ok(())
}

fn live_cases() -> Result<(), &'static str> {
    for check in ["mwp/generated/valid", "mwp/generated/faults"] {
        // In turns, as a shared machine's speed drifts.
        let mut pairs = [(); 3].map(|()| {
            let ours = against_reference("mwp", &["--filter", check, "--cases", "5000"]);
            [ours.cpu / ours.cases as f64, floor::cpu_seconds_per_case()]
                .map(|seconds| seconds * 1e6)
        });
        pairs.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
        let [each, floor] = pairs[1];
        println!(
            "  {check}: {each:.0} µs of our CPU a case, {:.1} times the floor of {floor:.0} µs",
            each / floor
        );
    }
    Ok(())
}

fn gateway() -> Result<(), &'static str> {
    variable("PYTHON_GATEWAY")?;
    let config = common::repository().join("examples/mwp-python/wirefault.toml");
    let Cost { wall, cpu, .. } =
        measure::wirefault(&["run", "--config", config.to_str().unwrap()], 1);
    println!("  {wall:.0} s, of which {cpu:.2} s ({:.1}%) is our CPU", 100.0 * cpu / wall);
    Ok(())
}

fn default_runs() -> Result<(), &'static str> {
    // The checks of `http` come from a contract, and `init` writes that of the reference API.
    let project = tempfile::tempdir().unwrap();
    Cost::of(
        common::wirefault().args(["init", "http"]).current_dir(&project).stdout(Stdio::null()),
        0,
    );
    let contract = project.path().join("wirefault.toml");
    let of_http = ["--config", contract.to_str().unwrap()];
    let suites: BTreeSet<_> = common::suites().into_iter().chain(["http".into()]).collect();
    for suite in suites {
        let options = if suite == "http" { &of_http[..] } else { &[] };
        let Cost { wall, cases, .. } = median_of(|| against_reference(&suite, options));
        println!("  {suite}: {wall:.2} s for {cases} cases");
    }
    Ok(())
}

fn failing_runs() -> Result<(), &'static str> {
    let clean = median_of(|| against_reference("mwp", &[])).wall;
    let each = ["retry-gets-new-receipt", "retry-unanswered", "no-replay"];
    for defects in each.chunks(1).chain([&each[..]]) {
        let mut args = vec!["run", "mwp", "--", common::WIREFAULT, "serve", "mwp"];
        args.extend(defects.iter().flat_map(|defect| ["--defect", defect]));
        let wall = measure::wirefault(&args, 1).wall;
        println!("  {}: {wall:.1} s, {:.1} times a clean run", defects.join(" + "), wall / clean);
    }
    Ok(())
}

fn ten_times_the_cases() -> Result<(), &'static str> {
    for (suite, few) in [("mwp", 300), ("mwp-sdk", 1000), ("jcs", 10_000), ("tenon", 1000)] {
        let [small, large] = [few, 10 * few].map(|cases| {
            against_reference(suite, &["--filter", "*/generated/*", "--cases", &cases.to_string()])
        });
        println!(
            "  {suite}, {} to {} cases: {:.1} times the time, {:.2} times the memory ({:.0} MiB)",
            small.cases,
            large.cases,
            large.wall / small.wall,
            large.mebibytes / small.mebibytes,
            large.mebibytes
        );
    }
    Ok(())
}
