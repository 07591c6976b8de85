//! One view of a JSON Schema that is spread over `$ref`, `allOf`, `oneOf` and `anyOf`.

use std::collections::{BTreeSet, HashSet};
use std::ptr;

use serde_json::Value;

use super::description::{Description, items, members};

const MAX_NESTED_CHOICES: usize = 16;

/// The schema objects that all apply to one value, outermost first.
#[derive(Clone)]
pub struct Schema<'a> {
    description: &'a Description,
    parts: Vec<&'a Value>,
    /// Each `oneOf` or `anyOf` that has been decided, with the branch that was taken.
    taken: Vec<(&'a Value, &'a Value)>,
}

impl<'a> Schema<'a> {
    pub fn new(
        description: &'a Description,
        parts: impl IntoIterator<Item = &'a Value>,
    ) -> Result<Self, String> {
        Self { description, parts: Vec::new(), taken: Vec::new() }.with(parts.into_iter().collect())
    }

    fn with(mut self, mut pending: Vec<&'a Value>) -> Result<Self, String> {
        pending.reverse();
        let mut seen: HashSet<_> = self.parts.iter().map(|part| ptr::from_ref(*part)).collect();
        self.description.count_steps(seen.len() + pending.len())?;
        while let Some(part) = pending.pop() {
            if !part.is_object() || !seen.insert(ptr::from_ref(part)) {
                continue;
            }
            self.parts.push(part);
            self.description.count_steps(items(&part["allOf"]).len())?;
            pending.extend(items(&part["allOf"]).iter().rev());
            if let Some(reference) = part["$ref"].as_str() {
                pending.push(self.description.target(reference)?);
            }
        }
        Ok(self)
    }

    /// The first `oneOf` or `anyOf` that is still undecided.
    fn open_choice(&self) -> Option<&'a Value> {
        let mut choices =
            self.all("oneOf").chain(self.all("anyOf")).filter(|choice| !items(choice).is_empty());
        choices.find(|choice| !self.taken.iter().any(|(taken, _)| ptr::eq(*taken, *choice)))
    }

    /// Calls `visit` with each way to decide every `oneOf` and `anyOf`, until it returns something.
    pub fn find_alternative<T>(
        &self,
        visit: &mut impl FnMut(&Self) -> Result<Option<T>, String>,
    ) -> Result<Option<T>, String> {
        let Some(choice) = self.open_choice() else { return visit(self) };
        if self.taken.len() == MAX_NESTED_CHOICES {
            return Err(format!(
                "a schema combines more than {MAX_NESTED_CHOICES} of `oneOf` and `anyOf`"
            ));
        }
        // A subtype that extends its parent has already decided the parent's list of subtypes.
        let is_included = |branch: &&Value| {
            let target = branch["$ref"]
                .as_str()
                .and_then(|reference| self.description.target(reference).ok());
            target.is_some_and(|target| self.parts.iter().any(|part| ptr::eq(*part, target)))
        };
        let is_parent = self.parts.iter().any(|part| part.get("discriminator").is_some());
        let included = items(choice).iter().filter(|_| is_parent).find(is_included);
        for branch in included.map_or(items(choice), std::slice::from_ref) {
            let mut alternative = self.clone().with(vec![branch])?;
            alternative.taken.push((choice, branch));
            if let Some(found) = alternative.find_alternative(visit)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Tells one place in the description from another, so that recursion can be noticed.
    pub fn location(&self) -> Option<*const Value> {
        self.parts.first().map(|part| ptr::from_ref(*part))
    }

    /// Every value that the parts give a keyword.
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn examples(&self) -> impl Iterator<Item = &'a Value> {
        self.all("example").chain(self.all("examples").flat_map(items))
    }

    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.all(keyword).find_map(Value::as_str)
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.all(keyword).any(|value| value == true)
    }

    /// The tightest of a lower bound such as `minItems`.
    pub fn at_least(&self, keyword: &str) -> usize {
        self.counts(keyword).max().unwrap_or(0)
    }

    /// The tightest of an upper bound such as `maxItems`.
    pub fn at_most(&self, keyword: &str) -> usize {
        self.counts(keyword).min().unwrap_or(usize::MAX)
    }

    fn counts(&self, keyword: &str) -> impl Iterator<Item = usize> {
        self.all(keyword).filter_map(Value::as_f64).map(|count| count as usize)
    }

    fn types(&self) -> impl Iterator<Item = &'a str> {
        self.all("type").flat_map(|it| {
            it.as_str().into_iter().chain(items(it).iter().filter_map(Value::as_str))
        })
    }

    pub fn is_nullable(&self) -> bool {
        self.is("nullable") || self.types().any(|name| name == "null")
    }

    /// The declared type, or the one that other keywords imply. It is `null` only if nothing else is allowed.
    pub fn type_name(&self) -> Option<&'a str> {
        let implied = [
            ("properties", "object"),
            ("required", "object"),
            ("items", "array"),
            ("minimum", "number"),
        ];
        self.types().min_by_key(|name| *name == "null").or_else(|| {
            implied.into_iter().find(|(it, _)| self.all(it).next().is_some()).map(|(_, name)| name)
        })
    }

    /// The only values allowed, if `const` or `enum` lists them.
    pub fn allowed_values(&self) -> Result<Option<&'a [Value]>, String> {
        let lists = self.all("const").map(std::slice::from_ref).chain(self.all("enum").map(items));
        // A subtype narrows its parent's list.
        let shortest = lists.min_by_key(|list| list.len());
        self.description.count_bytes(self.parts.len() + shortest.map_or(0, <[Value]>::len))?;
        Ok(shortest)
    }

    pub fn required(&self) -> Result<BTreeSet<&'a str>, String> {
        self.names(
            self.all("required").flat_map(items).map(|name| name.as_str().unwrap_or_default()),
        )
    }

    pub fn property_names(&self) -> Result<BTreeSet<&'a str>, String> {
        self.names(self.all("properties").flat_map(members).map(|(name, _)| name))
    }

    fn names(&self, names: impl Iterator<Item = &'a str>) -> Result<BTreeSet<&'a str>, String> {
        names.map(|name| self.description.count_bytes(name.len()).map(|()| name)).collect()
    }

    pub fn property(&self, name: &str) -> Result<Self, String> {
        self.description.count_steps(self.parts.len())?;
        Self::new(
            self.description,
            self.all("properties").filter_map(|properties| properties.get(name)),
        )
    }

    pub fn item(&self, index: usize) -> Result<Self, String> {
        self.description.count_steps(self.parts.len())?;
        let part = |part: &&'a Value| part["prefixItems"].get(index).or(part.get("items"));
        Self::new(self.description, self.parts.iter().filter_map(part))
    }

    /// The member that a `discriminator` reads, and the value that selects the branch that was taken.
    pub fn discriminator(&self) -> Option<(&'a str, &'a str)> {
        let discriminator = self.all("discriminator").next()?;
        let reference = self.taken.iter().find_map(|(_, branch)| branch["$ref"].as_str())?;
        let name = reference.rsplit('/').next()?;
        let mapped = members(&discriminator["mapping"])
            .find(|(_, target)| *target == reference || *target == name);
        Some((discriminator["propertyName"].as_str()?, mapped.map_or(name, |(value, _)| value)))
    }
}
