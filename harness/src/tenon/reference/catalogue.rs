//! The reference target's contracts: the core intents that the suite calls, and three of a made-up plugin.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use serde_json::{Value, json};

use super::Behaviour;
use super::unserved::UNSERVED;
use crate::tenon::wire::codes::{CORE_PREFIX, CORE_PROVIDER};
use crate::tenon::wire::{GET_SECRET, HIDDEN, STATE, TOAST, WAIT};

const PLUGIN: &str = "dev.example.notes";
pub(super) const ADD_NOTE: &str = "dev.example.notes.add.v1";
pub(super) const PICK_NOTE: &str = "dev.example.notes.pick.v1";
pub(super) const ERASE_NOTES: &str = "dev.example.notes.erase.v1";

pub(super) struct Contract {
    pub name: &'static str,
    /// Plugins may call it, and the CLI principal may not.
    pub is_hidden: bool,
    pub is_keyed: bool,
    pub has_provider: bool,
    pub confirmation: &'static str,
    pub domain_errors: Vec<String>,
    kind: &'static str,
    input_schema: Value,
    validator: OnceLock<jsonschema::Validator>,
}

impl Contract {
    fn read(name: &'static str, properties: Value, required: &[&str], errors: &[&str]) -> Self {
        Self {
            name,
            is_hidden: false,
            is_keyed: false,
            has_provider: true,
            confirmation: "never",
            domain_errors: errors.iter().map(|code| format!("{CORE_PREFIX}{code}")).collect(),
            kind: "read",
            input_schema: json!({
                "type": "object", "properties": properties, "required": required, "additionalProperties": false,
            }),
            validator: OnceLock::new(),
        }
    }

    fn writing(self, confirmation: &'static str) -> Self {
        Self { kind: "write", confirmation, ..self }
    }

    fn hidden(self) -> Self {
        Self { is_hidden: true, ..self }
    }

    /// Whether its effect leaves the app.
    fn is_external(&self) -> bool {
        let families = ["file.", "network.", "process.", "terminal.", "url."];
        self.confirmation == "policy" && families.iter().any(|family| self.name.starts_with(family))
    }

    pub fn provider(&self) -> &'static str {
        if self.name.starts_with(PLUGIN) { PLUGIN } else { CORE_PROVIDER }
    }

    pub fn issues(&self, input: &Value) -> Vec<Value> {
        let compile = || jsonschema::draft202012::new(&self.input_schema).expect("a valid schema");
        let mut issues = Vec::new();
        for error in self.validator.get_or_init(compile).iter_errors(input) {
            let (path, schema_path) = (error.instance_path(), error.schema_path().to_string());
            let mut add = |path: &str, keyword: Option<&str>| {
                issues.push(json!({"location": "input", "path": path, "keyword": keyword, "schemaPath": schema_path}));
            };
            match error.kind() {
                // The app blames each member, for failing the schema `false`.
                ValidationErrorKind::AdditionalProperties { unexpected } => {
                    unexpected
                        .iter()
                        .for_each(|name| add(path.join(name).as_str(), Some("boolean")));
                }
                _ => add(path.as_str(), schema_path.rsplit('/').next()),
            }
        }
        issues.sort_by_cached_key(|issue| {
            (issue["path"].to_string(), issue["schemaPath"].to_string())
        });
        issues.truncate(16);
        issues
    }

    pub fn summary(&self) -> Value {
        json!({
            "name": self.name, "title": self.name, "description": self.name, "deprecated": false,
            "providers": [self.provider()],
            "effects": {
                "kind": self.kind, "confirmation": self.confirmation, "external": self.is_external(),
                "idempotency": if self.is_keyed { "keyed" } else { "none" },
                "retentionMs": self.is_keyed.then_some(60_000),
            },
        })
    }

    pub fn description(&self) -> Value {
        let mut description = self.summary();
        let is_open = matches!(self.name, "file.open.v1" | "url.open.v1");
        description["class"] = if is_open { "open" } else { "sealed" }.into();
        description["owner"] = match self.provider() {
            PLUGIN => json!({"kind": "plugin", "pluginID": PLUGIN}),
            _ => json!({"kind": "core"}),
        };
        description["audiences"] = json!(["agent", "cli", "plugin"]);
        description["inputSchema"] = self.input_schema.clone();
        description["outputSchema"] = json!({});
        description["domainErrors"] = self.domain_errors.clone().into();
        description
    }
}

/// Sorted by name.
pub(super) fn contracts(behaviour: &Behaviour) -> Vec<Contract> {
    let text = |longest: u32| json!({"type": "string", "maxLength": longest});
    let count = |most: u32| json!({"type": "integer", "minimum": 1, "maximum": most});
    let path = json!({"type": "string", "minLength": 1, "maxLength": 16_384});
    let uuid = json!({
        "type": "string", "minLength": 36, "maxLength": 36,
        "pattern": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
    });
    let condition = json!({"type": "string", "enum": ["exit", "tui-idle", "command-finished"]});
    let toast =
        json!({"message": text(4096), "kind": {"enum": ["info", "success", "warning", "error"]}});
    // The page promises these codes where the app gives others.
    let page_only = |code| if behaviour.has("app") { vec![] } else { vec![code] };
    let files =
        |more: Vec<&'static str>| [vec!["filesystem-failed", "path-not-found"], more].concat();
    let tabs =
        |more: Vec<&'static str>| [vec!["tab-not-found", "workspace-unavailable"], more].concat();
    let none = || json!({});
    let read = Contract::read;
    let in_a_workspace =
        |name| read(name, none(), &[], &tabs(page_only("workspace-not-found"))).writing("never");

    let mut contracts = vec![
        read(
            STATE,
            json!({"limit": count(256), "cursor": text(512)}),
            &[],
            &["cursor-invalidated", "workspace-unavailable"],
        ),
        read(
            "workspace.pane.owner.v1",
            json!({"paneID": uuid}),
            &["paneID"],
            &["workspace-unavailable"],
        ),
        in_a_workspace("workspace.tab.create.v1"),
        in_a_workspace("workspace.tab.next.v1"),
        in_a_workspace("workspace.tab.previous.v1"),
        read("workspace.pane.focus-next.v1", none(), &[], &tabs(page_only("pane-not-found")))
            .writing("never"),
        read("terminal.process.read.v1", none(), &[], &["terminal-unavailable"]),
        read(
            WAIT,
            json!({"condition": condition, "timeoutMs": count(55_000)}),
            &["condition"],
            &["terminal-unavailable"],
        ),
        read("filesystem.path.exists.v1", json!({"path": path}), &["path"], &["filesystem-failed"]),
        read(
            "filesystem.file.read.v1",
            json!({"path": path, "cursor": text(96)}),
            &["path"],
            &files(vec!["content-not-text"]),
        ),
        read(
            "filesystem.directory.list.v2",
            json!({"path": path, "cursor": text(512), "limit": count(256)}),
            &["path"],
            &files(page_only("cursor-invalidated")),
        ),
        read(
            "filesystem.directory.create.v1",
            json!({"path": path}),
            &["path"],
            &files(vec!["path-already-exists"]),
        )
        .writing("policy"),
        read(TOAST, toast, &["message", "kind"], &[]).writing("never").hidden(),
        read("ui.confirm.v1", json!({"title": text(256)}), &["title"], &[]).hidden(),
        read(GET_SECRET, json!({"key": text(256)}), &["key"], &["secret-store-failed"]).hidden(),
        Contract {
            is_keyed: true,
            ..read(ADD_NOTE, json!({"text": text(256)}), &["text"], &[]).writing("never")
        },
        read(PICK_NOTE, none(), &[], &page_only("user-cancelled")),
        read(ERASE_NOTES, none(), &[], &[]).writing("always"),
    ];
    if behaviour.has("app") {
        contracts.extend(UNSERVED.iter().map(|&(name, kind, confirmation, errors)| Contract {
            kind,
            confirmation,
            has_provider: false,
            input_schema: json!({"type": "object"}),
            ..read(name, none(), &[], errors)
        }));
        let is_new = |name: &&str| contracts.iter().all(|contract| contract.name != *name);
        let hidden: Vec<_> = HIDDEN.into_iter().filter(is_new).collect();
        contracts.extend(hidden.into_iter().map(|name| Contract {
            has_provider: false,
            input_schema: json!({"type": "object", "minProperties": 1}),
            ..read(name, none(), &[], &[]).hidden()
        }));
    }
    for contract in &mut contracts {
        let codes = &mut contract.domain_errors;
        codes.retain(|code| {
            !(behaviour.has("undeclared-domain-code") && code.ends_with("cursor-invalidated"))
        });
        if behaviour.has("bare-domain-codes") {
            codes.iter_mut().for_each(|code| *code = code.replace(CORE_PREFIX, ""));
        }
        codes.sort();
    }
    contracts.sort_by_key(|contract| contract.name);
    contracts
}
