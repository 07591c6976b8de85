//! The stand-in's contracts: the core intents that the suite calls, and three of a made-up plugin.

use std::sync::OnceLock;

use serde_json::{Value, json};

use super::Behaviour;
use crate::tenon::wire::codes::{CORE_PREFIX, CORE_PROVIDER};
use crate::tenon::wire::{STATE, WAIT};

const PLUGIN: &str = "dev.example.notes";
pub(super) const ADD_NOTE: &str = "dev.example.notes.add.v1";
pub(super) const PICK_NOTE: &str = "dev.example.notes.pick.v1";
pub(super) const ERASE_NOTES: &str = "dev.example.notes.erase.v1";

pub(super) struct Contract {
    pub name: &'static str,
    /// Plugins may call it, and the CLI principal may not.
    pub is_hidden: bool,
    pub is_keyed: bool,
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

    pub fn provider(&self) -> &'static str {
        if self.name.starts_with(PLUGIN) { PLUGIN } else { CORE_PROVIDER }
    }

    pub fn issues(&self, input: &Value) -> Vec<Value> {
        let compile = || jsonschema::draft202012::new(&self.input_schema).expect("a valid schema");
        let issue = |error: jsonschema::ValidationError| {
            let schema_path = error.schema_path().to_string();
            json!({
                "location": "input", "path": error.instance_path().as_str(),
                "keyword": schema_path.rsplit('/').next(), "schemaPath": schema_path,
            })
        };
        self.validator.get_or_init(compile).iter_errors(input).take(16).map(issue).collect()
    }

    pub fn summary(&self) -> Value {
        json!({
            "name": self.name, "title": self.name, "description": null, "deprecated": false,
            "providers": [self.provider()],
            "effects": {
                "kind": self.kind, "confirmation": self.confirmation, "external": false,
                "idempotency": if self.is_keyed { "keyed" } else { "none" },
                "retentionMs": self.is_keyed.then_some(60_000),
            },
        })
    }

    pub fn description(&self) -> Value {
        let mut description = self.summary();
        description["class"] = "sealed".into();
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
    let uuid = json!({"type": "string", "pattern": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"});
    let condition = json!({"enum": ["exit", "tui-idle", "command-finished"]});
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
        read("workspace.tab.create.v1", none(), &[], &tabs(vec![])).writing("never"),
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
        read("ui.toast.v1", toast, &["message", "kind"], &[]).writing("never").hidden(),
        read("ui.confirm.v1", json!({"title": text(256)}), &["title"], &[]).hidden(),
        read("secrets.get.v1", json!({"key": text(256)}), &["key"], &["secret-store-failed"])
            .hidden(),
        Contract {
            is_keyed: true,
            ..read(ADD_NOTE, json!({"text": text(256)}), &["text"], &[]).writing("never")
        },
        read(PICK_NOTE, none(), &[], &page_only("user-cancelled")),
        read(ERASE_NOTES, none(), &[], &[]).writing("always"),
    ];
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
