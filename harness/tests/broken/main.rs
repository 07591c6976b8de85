//! Broken targets on every transport. Run as `broken saboteur ...`, this program is such a target.

#[path = "../common/mod.rs"]
mod common;
#[cfg(unix)]
mod detours;
#[cfg(unix)]
mod matrix;
#[cfg(unix)]
mod saboteur;
#[cfg(unix)]
mod signals;

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if let [role, transport, breakage] = &words[..]
        && role == "saboteur"
    {
        saboteur::run(transport, breakage);
    }
    let mut arguments = libtest_mimic::Arguments::from_args();
    // The trials spend their time waiting.
    arguments.test_threads.get_or_insert(8);
    let trials =
        [matrix::trials(), detours::trials(), signals::trials()].into_iter().flatten().collect();
    libtest_mimic::run(&arguments, trials).exit_code()
}

#[cfg(not(unix))]
fn main() {}
