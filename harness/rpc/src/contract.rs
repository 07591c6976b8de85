//! What a configuration may add: real calls that work, and changes to them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wirefault_core::Error;
use wirefault_core::contract::ConfigFile;
use wirefault_http::shared::{
    self, Edit, Node, Parsed, Part, Place, Port, Source, Values, explain, masked, parse_changes,
};

use crate::protocol::{Protocol, REVISIONS, Revision};

pub const JSON_RPC_KEYS: &[&str] = &["methods", "port", "secrets"];
pub const MCP_KEYS: &[&str] = &["port", "prompts", "resources", "revisions", "secrets", "tools"];
const MOST_CALLS: usize = 2000;

/// What can be called, and the words that its table and its request use.
#[derive(Debug, PartialEq, Eq)]
pub struct Callable {
    pub table: &'static str,
    /// The key with which a change calls another of its kind.
    pub name_key: &'static str,
    /// Empty if it takes no arguments.
    pub arguments_key: &'static str,
}

pub const METHOD: Callable =
    Callable { table: "methods", name_key: "method", arguments_key: "params" };
pub const TOOL: Callable =
    Callable { table: "tools", name_key: "tool", arguments_key: "arguments" };
pub const PROMPT: Callable =
    Callable { table: "prompts", name_key: "prompt", arguments_key: "arguments" };
pub const RESOURCE: Callable = Callable { table: "resources", name_key: "uri", arguments_key: "" };

#[derive(Default)]
pub struct Contract {
    pub file: Option<ConfigFile>,
    pub secrets: Vec<(Source, Option<usize>)>,
    pub port: Option<Port>,
    /// Those that the server must speak. If there are any, no other is tried.
    pub revisions: Vec<Revision>,
    pub calls: Vec<Call>,
    pub identity: String,
}

/// One call that works.
pub struct Call {
    pub of: &'static Callable,
    pub name: String,
    pub at: Option<usize>,
    /// As the part `json`.
    pub arguments: Values,
    pub fails: Vec<Declared>,
    pub alike: Vec<Declared>,
}

pub struct Declared {
    /// A code, `isError` or `result`.
    pub class: String,
    pub at: Option<usize>,
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    /// Another method, tool, prompt or resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub arguments: shared::Change,
}

impl Contract {
    pub fn read(file: Option<&ConfigFile>, protocol: Protocol) -> Result<Self, Error> {
        let Some(file) = file else { return Ok(Self::default()) };
        let read = Node::of_toml(file.text()).and_then(|tree| Self::parse(&tree, protocol));
        Ok(Self { file: Some(file.clone()), ..read.map_err(|mistake| explain(file, mistake))? })
    }

    fn parse(tree: &Node, protocol: Protocol) -> Parsed<Self> {
        let callables: &[_] =
            if protocol == Protocol::Mcp { &[&TOOL, &PROMPT, &RESOURCE] } else { &[&METHOD] };
        let secrets = Source::parse_secrets(tree)?;
        let literals = secrets.iter().filter_map(|(source, _)| {
            if let Source::Text(text) = source { Some(&**text) } else { None }
        });
        let literals: Vec<_> = literals.collect();
        let (mut calls, mut terms) = (Vec::new(), Map::new());
        for of in callables {
            let Some(table) = tree.get(of.table) else { continue };
            for (name, node) in table.table(&format!("`{}`", of.table))? {
                if calls.len() == MOST_CALLS {
                    return Err(node.mistake(format!("there are more than {MOST_CALLS} calls")));
                }
                calls.push(Call::parse(of, name, node)?);
            }
            terms.insert(of.table.into(), masked(table.to_json(), &literals));
        }
        let mut revisions = tree.read("revisions", |node| {
            let revision = |(name, node): (&str, &Node)| {
                node.known("revision", name, REVISIONS)?;
                Ok(REVISIONS.into_iter().find(|own| *own == name).expect("it is known"))
            };
            node.texts("`revisions`")?.into_iter().map(revision).collect::<Parsed<Vec<_>>>()
        })?;
        revisions.sort_unstable();
        revisions.dedup();
        // A file that only names the target asks for what no file asks for.
        let is_default = terms.is_empty() && secrets.is_empty() && revisions.is_empty();
        let mut terms = json!([terms, secrets.len(), revisions]);
        terms.sort_all_objects();
        let identity = if is_default { String::new() } else { terms.to_string() };
        Ok(Self { file: None, port: Port::parse(tree)?, secrets, revisions, calls, identity })
    }

    pub fn lines(&self, at: Option<usize>) -> Vec<String> {
        Vec::from_iter(self.file.as_ref().zip(at).map(|(file, offset)| file.place(offset)))
    }
}

impl Call {
    fn parse(of: &'static Callable, name: &str, node: &Node) -> Parsed<Self> {
        let keys: Vec<_> = ["fails", "alike", of.arguments_key]
            .into_iter()
            .filter(|key| !key.is_empty())
            .collect();
        node.table_of(&format!("`{name}`"), &keys)?;
        let mut call = Self {
            of,
            name: name.into(),
            at: node.at,
            arguments: Values::default(),
            fails: Vec::new(),
            alike: Vec::new(),
        };
        if let Some(node) = node.get(of.arguments_key) {
            match node.to_json() {
                value if value.is_object() || value.is_array() && *of == METHOD => {
                    call.arguments.set(&Place::whole_body(), value)
                }
                _ => return Err(node.mistake(format!("`{}` must be a table", of.arguments_key))),
            }
        }
        let declared = |key: &str, fewest: usize| {
            node.read(key, |table| {
                let each = table.table(&format!("`{key}`"))?.iter().map(|(class, node)| {
                    let words = ["isError"]
                        .into_iter()
                        .filter(|_| *of == TOOL)
                        .chain((key == "alike").then_some("result"));
                    if class.parse::<i64>().map(|code| code.to_string()).as_ref() != Ok(class)
                        && !words.clone().any(|word| word == class)
                    {
                        let words: String = words.map(|word| format!(", or {word}")).collect();
                        return Err(node.mistake(format!(
                            "`{class}` is no class; give a code such as -32602{words}"
                        )));
                    }
                    Ok(Declared {
                        class: class.clone(),
                        at: node.at,
                        changes: parse_changes(node, fewest, &|node| call.change(node))?,
                    })
                });
                each.collect::<Parsed<Vec<_>>>()
            })
        };
        (call.fails, call.alike) = (declared("fails", 1)?, declared("alike", 2)?);
        Ok(call)
    }

    fn change(&self, node: &Node) -> Parsed<Change> {
        let Callable { name_key, arguments_key, .. } = *self.of;
        let names: Vec<String> = match self.arguments.part(Part::Json) {
            Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
            _ => self.arguments.members(Part::Json).map(|(name, _)| name.clone()).collect(),
        };
        let names = names.iter().map(String::as_str);
        let mut change = Change::default();
        let edit = |name: &str, node: &Node| Edit {
            place: Place::of(Part::Json, name),
            value: node.to_json(),
        };
        for (key, node) in node.table("a change")? {
            let keys =
                [name_key, arguments_key, "without"].into_iter().filter(|key| !key.is_empty());
            node.known("name", key, names.clone().chain(keys))?;
            if key == name_key {
                change.name = Some(node.text(&format!("`{key}`"))?.into());
            } else if key == "without" {
                for (name, node) in node.texts("`without`")? {
                    node.known("name", name, names.clone())?;
                    change.arguments.without.push(Place::of(Part::Json, name));
                }
            } else if key != arguments_key {
                change.arguments.set.push(edit(key, node));
            } else if let Ok(entries) = node.table("") {
                change.arguments.set.extend(entries.iter().map(|(name, node)| edit(name, node)));
            } else {
                change
                    .arguments
                    .set
                    .push(Edit { place: Place::whole_body(), value: node.to_json() });
            }
        }
        Ok(change)
    }

    /// How check IDs and saved cases name it, such as `tools/echo`. It holds nothing that a filter would read.
    pub fn id(&self) -> String {
        let name = self.name.replace(|c: char| c.is_whitespace() || "*?[]{},\\".contains(c), "-");
        format!("{}/{name}", self.of.table)
    }

    /// The method and the parameters of its request.
    pub fn request(&self, change: &Change) -> (String, Option<Value>) {
        let name = change.name.as_ref().unwrap_or(&self.name);
        let arguments = self.arguments.changed(&change.arguments).part(Part::Json).cloned();
        let named =
            || Some(json!({"name": name, "arguments": arguments.clone().unwrap_or(json!({}))}));
        match *self.of {
            TOOL => ("tools/call".into(), named()),
            PROMPT => ("prompts/get".into(), named()),
            RESOURCE => ("resources/read".into(), Some(json!({"uri": name}))),
            _ => (name.clone(), arguments),
        }
    }

    /// Such as `text = 7`, in the words of the file.
    pub fn describe(&self, change: &Change) -> String {
        let place =
            |place: &Place| format!("{}{}", self.of.arguments_key, place.pointer.replace('/', "."));
        let parts: Vec<_> =
            (change.name.iter().map(|name| format!("{} = {name:?}", self.of.name_key)))
                .chain(
                    change
                        .arguments
                        .set
                        .iter()
                        .map(|edit| format!("{} = {}", place(&edit.place), edit.value)),
                )
                .chain(change.arguments.without.iter().map(|one| format!("no {}", place(one))))
                .collect();
        if parts.is_empty() { "no change".into() } else { parts.join(", ") }
    }
}

impl From<shared::Change> for Change {
    fn from(arguments: shared::Change) -> Self {
        Self { name: None, arguments }
    }
}

/// A case of a saved failure or of a user's vector file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"a case is {"check": ID}, or {"call": "tools/NAME", "change": {…}}"#)]
pub enum Case {
    /// All requests of that check.
    Check {
        check: String,
    },
    Change {
        call: String,
        change: Change,
    },
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Contract, String> {
        Contract::read(Some(&ConfigFile::new("c.toml", text)), Protocol::Mcp)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_mistake_is_refused_with_its_line_and_the_nearest_name() {
        for (line, problem) in [
            ("fail.isError = {}", "did you mean `fails`?"),
            ("fails.isError = { txet = 1 }", "did you mean `text`?"),
            ("fails.isError = { without = ['txet'] }", "did you mean `text`?"),
            ("fails.result = { text = 1 }", "give a code such as -32602, or isError"),
            ("alike.-32602 = [{ tool = 'a' }]", "a list of 2 to 32 changes"),
        ] {
            let error = read(&format!("[tools.echo]\narguments.text = 'a'\n{line}")).err().unwrap();
            assert!(error.contains("line 3: ") && error.contains(problem), "{error}");
        }
        assert!(
            read("revisions = ['2025-11-05']")
                .err()
                .unwrap()
                .contains("did you mean `2025-11-25`?")
        );
    }

    #[test]
    fn a_change_replaces_the_name_or_arguments() {
        let text = "[tools.echo]\narguments = { a = 1, b = 2 }\nfails.1 = { tool = 'x', a = 3, arguments.c = 4, without = ['b'] }";
        let call = read(text).unwrap().calls.remove(0);
        let params = json!({"name": "x", "arguments": {"a": 3, "c": 4}});
        assert_eq!(call.request(&call.fails[0].changes[0]), ("tools/call".into(), Some(params)));
    }
}
