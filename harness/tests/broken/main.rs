//! Broken targets on every transport. Run as `broken saboteur`, `padder` or `hoarder`, this program
//! is such a target.

#[cfg(unix)]
mod capped;
#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod detours;
#[cfg(unix)]
mod every_suite;
#[cfg(unix)]
mod hoarder;
#[cfg(unix)]
mod matrix;
#[cfg(unix)]
mod padder;
#[cfg(unix)]
mod saboteur;
#[cfg(unix)]
mod signals;

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    match &words[..] {
        [role, transport, breakage] if role == "saboteur" => saboteur::run(transport, breakage),
        [role, suite] if role == "padder" => padder::run(suite),
        [role, ..] if role == "hoarder" => hoarder::run(),
        _ => {}
    }
    let mut arguments = libtest_mimic::Arguments::from_args();
    // The trials spend their time waiting.
    arguments.test_threads.get_or_insert(8);
    let trials = [matrix::trials(), every_suite::trials(), detours::trials(), signals::trials()]
        .into_iter()
        .flatten()
        .collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}

#[cfg(not(unix))]
fn main() {}
