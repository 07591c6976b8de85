//! Visiting every value of a tree.

use super::Json;

impl Json {
    /// Whether `test` holds for this value or for one inside it.
    pub fn contains(&self, test: &impl Fn(&Json) -> bool) -> bool {
        test(self) || self.children().any(|child| child.contains(test))
    }

    /// Whether an object in the first `levels` levels repeats a name.
    pub fn has_duplicate_within(&self, levels: usize) -> bool {
        let members = if let Json::Object(members) = self { &members[..] } else { &[] };
        let mut seen = std::collections::HashSet::new();
        levels > 0
            && (!members.iter().all(|(name, _)| seen.insert(name))
                || self.children().any(|child| child.has_duplicate_within(levels - 1)))
    }

    pub fn children(&self) -> impl Iterator<Item = &Json> {
        let members = if let Json::Object(members) = self { &members[..] } else { &[] };
        self.as_array().unwrap_or_default().iter().chain(members.iter().map(|(_, value)| value))
    }

    /// The value with `change` applied to every node, children first.
    pub fn rewritten(&self, change: &impl Fn(Json) -> Json) -> Json {
        change(match self {
            Json::Array(items) => {
                Json::Array(items.iter().map(|item| item.rewritten(change)).collect())
            }
            Json::Object(members) => Json::Object(
                members
                    .iter()
                    .map(|(name, member)| (name.clone(), member.rewritten(change)))
                    .collect(),
            ),
            scalar => scalar.clone(),
        })
    }
}
