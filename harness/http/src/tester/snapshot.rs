//! What the `state` paths answered at one time, and how two such snapshots differ.

use std::collections::{BTreeMap, HashMap};

use crate::wire::json;

const MOST_VALUES: usize = 100_000;
const EXAMPLES: usize = 3;

/// Each answer's name, status and body.
#[derive(Debug, Default, PartialEq)]
pub struct Snapshot(pub Vec<(String, u16, Vec<u8>)>);

/// By the name of a value, such as `GET /notes as ada: /*/title`.
pub type Changes = BTreeMap<String, Delta>;

/// How the values of one name changed. Their order plays no part, as some servers have none.
#[derive(Debug, Default)]
pub struct Delta {
    /// Some of those that went, and of those that came.
    pub examples: [Vec<String>; 2],
    /// By how much a lone number moved, or else how many values came.
    pub size: f64,
}

impl Delta {
    /// Whether nothing but digits changed, as in a clock or a counter.
    pub fn is_in_digits(&self) -> bool {
        let words = |values: &Vec<String>| {
            let mut words: Vec<_> = values
                .iter()
                .map(|value| value.replace(|c: char| c.is_ascii_digit(), ""))
                .collect();
            words.sort();
            words
        };
        words(&self.examples[0]) == words(&self.examples[1])
    }
}

impl Snapshot {
    pub fn changes_to(&self, later: &Self) -> Result<Changes, String> {
        let mut changes = Changes::new();
        for ((name, old_status, old), (_, new_status, new)) in self.0.iter().zip(&later.0) {
            if old_status != new_status {
                let examples =
                    [old_status, new_status].map(|status| vec![format!("status {status}")]);
                changes.insert(name.clone(), Delta { examples, size: 0.0 });
            } else if old != new {
                let found = changes_in([old, new])
                    .ok_or(format!("{name} has over {MOST_VALUES} values"))?;
                changes.extend(
                    found.into_iter().map(|(path, delta)| (format!("{name}: {path}"), delta)),
                );
            }
        }
        Ok(changes)
    }
}

fn changes_in(bodies: [&Vec<u8>; 2]) -> Option<Changes> {
    // How often each value stands under each path, before and after.
    let mut counts = BTreeMap::<String, HashMap<&[u8], [usize; 2]>>::new();
    for (side, body) in bodies.into_iter().enumerate() {
        let mut values = 0;
        json::for_each_leaf(body, &mut |path, value| {
            values += 1;
            if values <= MOST_VALUES {
                counts.entry(path.into()).or_default().entry(value).or_default()[side] += 1;
            }
        });
        if values > MOST_VALUES {
            return None;
        }
    }
    let changed =
        counts.into_iter().filter(|(_, values)| values.values().any(|[old, new]| old != new));
    Some(changed.map(|(path, values)| (path, delta(&values))).collect())
}

fn delta(values: &HashMap<&[u8], [usize; 2]>) -> Delta {
    let examples = [0, 1].map(|side| {
        let mut only: Vec<_> =
            values.iter().filter(|(_, count)| count[side] > count[1 - side]).collect();
        only.sort();
        let texts = only
            .iter()
            .take(EXAMPLES)
            .map(|(value, _)| String::from_utf8_lossy(value).into_owned());
        texts.collect::<Vec<_>>()
    });
    let is_lone = values.values().flatten().sum::<usize>() == 2;
    // Money is often a string.
    let number = |side: usize| examples[side].first()?.trim_matches('"').parse::<f64>().ok();
    let size = match number(0).zip(number(1)) {
        Some((old, new)) if is_lone => new - old,
        _ => values.values().map(|[old, new]| new.saturating_sub(*old)).sum::<usize>() as f64,
    };
    Delta { examples, size }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(old: &str, new: &str) -> Vec<(String, f64)> {
        let [old, new] = [old, new].map(|body| Snapshot(vec![("s".into(), 200, body.into())]));
        old.changes_to(&new).unwrap().into_iter().map(|(name, delta)| (name, delta.size)).collect()
    }

    #[test]
    fn a_change_is_measured_in_values_or_by_a_lone_number() {
        assert_eq!(sizes(r#"[{"id":1},{"id":2}]"#, r#"[{"id":2}, {"id":1}]"#), []);
        assert_eq!(
            sizes(r#"[{"id":1}]"#, r#"[{"id":1},{"id":2},{"id":3}]"#),
            [("s: /*/id".into(), 2.0)]
        );
        assert_eq!(sizes(r#"{"left":"9.5"}"#, r#"{"left":"7"}"#), [("s: /left".into(), -2.5)]);
    }
}
