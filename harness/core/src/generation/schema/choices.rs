//! The combinations of an object's members that meet or break its conditions.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use super::explore::{Explored, LISTED};
use super::rules::{BrokenConstraint, CONDITIONAL, Rules, items, members, text};

/// What an object's conditions depend on.
#[derive(Default)]
pub(super) struct Choices {
    /// By pointer.
    values: BTreeMap<String, Vec<Value>>,
    /// Optional members.
    presences: BTreeSet<String>,
}

impl Choices {
    pub fn of(schema: &Value, required: &[&str], inner: &BTreeMap<&str, Explored>) -> Self {
        let mut choices = Self::default();
        CONDITIONAL.iter().for_each(|keyword| choices.read(&schema[keyword], ""));
        choices.presences.retain(|name| !required.contains(&name.as_str()));
        // The member's own values come first, and include those that no condition names.
        for (pointer, named) in &mut choices.values {
            let (name, rest) =
                pointer[1..].split_at(pointer[1..].find('/').unwrap_or(pointer.len() - 1));
            let own = inner.get(name).into_iter().flat_map(|inner| {
                let listed =
                    inner.variants.iter().filter(|one| one.change == LISTED && one.path == rest);
                [&inner.sample].into_iter().chain(listed.map(|one| &one.value))
            });
            let mut seen = HashSet::new();
            let all = own.filter_map(|value| value.pointer(rest).cloned()).chain(named.drain(..));
            *named = all.filter(|value| seen.insert(value.to_string())).collect();
        }
        choices
    }

    fn read(&mut self, condition: &Value, pointer: &str) {
        items(condition).iter().for_each(|branch| self.read(branch, pointer));
        for (keyword, value) in members(condition) {
            let mut add = |values: &[Value]| {
                self.values.entry(pointer.into()).or_default().extend_from_slice(values)
            };
            match keyword.as_str() {
                "const" => add(std::slice::from_ref(value)),
                "enum" => add(items(value)),
                "minimum" => add(&[value.clone(), json!(value.as_i64().unwrap_or(0) - 1)]),
                "required" if pointer.is_empty() => {
                    self.presences.extend(items(value).iter().map(|name| text(name).into()))
                }
                "properties" => members(value).for_each(|(name, inner)| {
                    self.presences.extend(pointer.is_empty().then(|| name.clone()));
                    self.read(inner, &format!("{pointer}/{name}"))
                }),
                keyword if CONDITIONAL.contains(&keyword) => self.read(value, pointer),
                _ => {}
            }
        }
    }

    /// Goes through every combination, and adds enough of them that each choice meets each outcome:
    /// valid, or one condition broken. Returns the valid ones among them, the smallest first.
    pub fn combine(
        &self,
        rules: &Rules,
        schema: &Value,
        smallest: Value,
        sample_of: &dyn Fn(&str) -> Value,
        explored: &mut Explored,
    ) -> Vec<Value> {
        const ANY_CHOICE: (usize, usize) = (usize::MAX, 0);
        let sizes = self.presences.iter().map(|_| 2).chain(self.values.values().map(Vec::len));
        let sizes: Vec<usize> = sizes.collect();
        let (mut valid, mut seen) = (Vec::new(), HashSet::new());
        let mut in_company = HashMap::new();
        for number_of_combination in 0..sizes.iter().product() {
            let mut number: usize = number_of_combination;
            let digit = |size: &usize| {
                let digit = number % size;
                number /= size;
                digit
            };
            let digits: Vec<usize> = sizes.iter().map(digit).collect();
            let (present, chosen) = digits.split_at(self.presences.len());
            let mut object = smallest.clone();
            for (name, _) in self.presences.iter().zip(present).filter(|(_, digit)| **digit == 1) {
                object[name] = sample_of(name);
            }
            for ((pointer, values), &digit) in self.values.iter().zip(chosen) {
                object
                    .pointer_mut(pointer)
                    .into_iter()
                    .for_each(|slot| *slot = values[digit].clone());
            }
            let broken = rules.broken_conditions(schema, &object);
            let outcome = broken.first().map(BrokenConstraint::identity);
            if broken.len() > 1 {
                for one in &broken {
                    in_company
                        .entry(one.identity())
                        .or_insert_with(|| (number_of_combination, one.describe(), object.clone()));
                }
                continue;
            }
            let pairs = digits.iter().copied().enumerate().chain([ANY_CHOICE]);
            if pairs.filter(|pair| seen.insert((outcome, *pair))).count() == 0 {
                continue;
            }
            let change =
                broken.first().map_or("every condition met".into(), BrokenConstraint::describe);
            let is_declared = |name: &String| schema["properties"].get(name).is_some();
            if broken.is_empty() && members(&object).all(|(name, _)| is_declared(name)) {
                valid.push(object.clone());
            }
            explored.add(change, object);
        }
        // Some conditions can be broken only together with another.
        in_company.retain(|constraint, _| !seen.contains(&(Some(*constraint), ANY_CHOICE)));
        let mut rest: Vec<_> = in_company.into_values().collect();
        rest.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        rest.into_iter().for_each(|(_, change, object)| explored.add(change, object));
        valid
    }
}
