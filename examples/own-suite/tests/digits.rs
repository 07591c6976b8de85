// tests/conformance.rs
use wirefault_core::{Check, Finding, Suite, Tally};

fn main() -> std::process::ExitCode {
    let rule = "A word is refused as a number.";
    let check = Check::must("digits/parse/word", &["DIGITS-1"], rule, "Accept only 0 to 9.");
    Suite::new("digits", "1.0", |_secrets| Ok(str::parse::<u8>))
        .check(check, |parse, _job| {
            let accepted = parse("ten").ok();
            Tally::of(accepted.map(|_| Finding::new("ten", "It took a word.", "accepted")))
        })
        .main()
}
