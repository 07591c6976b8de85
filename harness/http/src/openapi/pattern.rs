//! Makes up a string that matches a schema's `pattern`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::description::Description;
use super::scalar::Variant;

const STEPS_TO_COMPILE: usize = 500;
const MAX_COMPILED_BYTES: usize = 1 << 18;

/// The patterns compiled so far. One with look-around or a backreference is `None`.
#[derive(Default)]
pub struct Patterns(RefCell<HashMap<String, Option<(Hir, Regex)>>>);

/// `preferred` if it matches, or else a string derived from the pattern. `None` if none was found.
pub fn matching(
    description: &Description,
    pattern: &str,
    preferred: String,
    lengths: RangeInclusive<usize>,
    variant: Variant,
) -> Result<Option<String>, String> {
    description.count_bytes(pattern.len())?;
    let mut compiled = description.patterns.0.borrow_mut();
    if !compiled.contains_key(pattern) {
        description.count_steps(STEPS_TO_COMPILE + pattern.len())?;
        // In ECMA-262, which JSON Schema follows, `\d` and `\w` are ASCII. But `\p{L}` needs Unicode.
        compiled
            .insert(pattern.to_owned(), compile(pattern, false).or_else(|| compile(pattern, true)));
    }
    let Some((hir, regex)) = &compiled[pattern] else { return Ok(None) };
    let derived = [1, *lengths.start()].into_iter().filter_map(|repeats| {
        let mut bytes = Vec::new();
        push_match(description, hir, variant, repeats, &mut bytes).ok()?;
        String::from_utf8(bytes).ok()
    });
    let fits =
        |text: &String| lengths.contains(&text.chars().count()) && regex.is_match(text.as_bytes());
    Ok(std::iter::once(preferred).chain(derived).find(fits))
}

fn compile(pattern: &str, unicode: bool) -> Option<(Hir, Regex)> {
    let hir = ParserBuilder::new().unicode(unicode).utf8(false).build().parse(pattern).ok()?;
    Some((
        hir,
        RegexBuilder::new(pattern).unicode(unicode).size_limit(MAX_COMPILED_BYTES).build().ok()?,
    ))
}

/// Appends a match of `hir`, in which each repetition comes as near to `repeats` as it may.
fn push_match(
    description: &Description,
    hir: &Hir,
    variant: Variant,
    repeats: usize,
    bytes: &mut Vec<u8>,
) -> Result<(), String> {
    description.count_steps(1)?;
    let mut push = |hir| push_match(description, hir, variant, repeats, bytes);
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Capture(capture) => push(&capture.sub)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(push)?,
        HirKind::Alternation(branches) => branches.iter().take(1).try_for_each(push)?,
        HirKind::Repetition(repetition) => {
            let most = repetition.max.map_or(usize::MAX, |most| most as usize);
            (0..repeats.min(most).max(repetition.min as usize))
                .try_for_each(|_| push(&repetition.sub))?;
        }
        HirKind::Literal(literal) => {
            description.count_bytes(literal.0.len())?;
            bytes.extend_from_slice(&literal.0);
        }
        HirKind::Class(class) => {
            let has = |byte: &u8| match class {
                Class::Bytes(class) => {
                    class.iter().any(|range| (range.start()..=range.end()).contains(byte))
                }
                Class::Unicode(class) => {
                    class.iter().any(|it| (it.start()..=it.end()).contains(&char::from(*byte)))
                }
            };
            let preferred = (b'a'..=b'z').chain(b'1'..=b'9').chain(b' '..=b'~');
            bytes.extend(preferred.filter(has).take(variant as usize + 1).last());
        }
    }
    Ok(())
}
