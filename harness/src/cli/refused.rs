//! A `run` whose command line cannot be parsed must leave no old badge either.

use std::ffi::OsString;
use std::path::PathBuf;

use wirefault_core::Error;
use wirefault_core::report::remove_formats;

use super::run::destination;

/// clap stops at the first mistake, so this looks for the flags that choose the folder by itself.
pub(super) fn remove_old_report(words: &[OsString]) -> Result<(), Error> {
    if words.first().is_none_or(|command| command != "run") {
        return Ok(());
    }
    let flags: Vec<_> = words.iter().take_while(|word| *word != "--").collect();
    let value = |flag: &str| {
        let apart = flags.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].into());
        let mut texts = flags.iter().filter_map(|word| word.to_str());
        let joined = texts.find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
        apart.or(joined.map(PathBuf::from))
    };
    let names_a_target = flags.len() < words.len()
        || ["--url", "--socket", "--ready"].into_iter().any(|flag| value(flag).is_some());
    let out = destination(value("--out"), value("--config"), names_a_target).of_refused_run();
    remove_formats(&out, &[])
}
