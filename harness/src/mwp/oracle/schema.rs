//! Compiled schemas: ours for the wire, or the official ones when a release is loaded.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use jsonschema::{Draft, PatternCache, Registry};
use serde_json::{Value, json};
use wirefault_core::json::Json;

use super::Timestamp;

pub(crate) const WIRE: &str = include_str!("../../../../schemas/mwp-wire.schema.json");

const BASE_URI: &str = "urn:wirefault:definitions";

/// Named schemas, each compiled when first used.
pub(crate) struct Schemas(BTreeMap<String, Schema>);

pub(crate) struct Schema {
    name: String,
    definitions: Arc<Definitions>,
    validator: OnceLock<Result<jsonschema::Validator, String>>,
}

/// What the schemas of one set share.
struct Definitions {
    registry: Registry<'static>,
    patterns: PatternCache,
}

/// A definition in `schemas/mwp-wire.schema.json`, such as `websocket-frame`, `error-frame`,
/// `hello-client-init`, `command`, `event` or `error`.
///
/// # Panics
/// If that file has no such definition.
pub(crate) fn wire(name: &str) -> &'static Schema {
    Schemas::embedded()
        .get(name)
        .unwrap_or_else(|| panic!("the wire schema does not define {name}"))
}

impl Schemas {
    pub(crate) fn embedded() -> &'static Schemas {
        static EMBEDDED: LazyLock<Schemas> = LazyLock::new(|| {
            let file: Value = serde_json::from_str(WIRE).expect("the wire schema is JSON");
            Schemas::new(serde_json::from_value(file["$defs"].clone()).expect("it has definitions"))
        });
        &EMBEDDED
    }

    /// Definitions refer to each other as `#/$defs/NAME`, or by their `$id` if they have one.
    pub(crate) fn new(definitions: BTreeMap<String, Value>) -> Schemas {
        let names: Vec<_> = definitions.keys().cloned().collect();
        let whole = Value::from_iter([("$defs", Value::from_iter(definitions))]);
        let registry = Registry::new().draft(Draft::Draft202012).add(BASE_URI, whole);
        let registry = registry.and_then(|registry| registry.prepare());
        let definitions = Arc::new(Definitions {
            registry: registry.expect("the definitions refer only to each other"),
            patterns: PatternCache::new(),
        });
        let schema = |name: &String| Schema {
            name: name.clone(),
            definitions: Arc::clone(&definitions),
            validator: OnceLock::new(),
        };
        Schemas(names.iter().map(|name| (name.clone(), schema(name))).collect())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Schema> {
        self.0.get(name)
    }
}

impl Schema {
    /// The first violation, with its place in the document.
    pub(crate) fn check(&self, document: &Json) -> Result<(), String> {
        self.check_value(&document.to_value())
    }

    pub(crate) fn check_value(&self, document: &Value) -> Result<(), String> {
        let validator = self.validator.get_or_init(|| self.compile()).as_ref()?;
        if validator.is_valid(document) {
            return Ok(());
        }
        validator.validate(document).map_err(|error| match error.instance_path().as_str() {
            // Masked, because a value may be a credential or very long.
            "" => error.masked().to_string(),
            path => format!("{path}: {}", error.masked()),
        })
    }

    /// Faster than asking for the violation.
    pub(crate) fn accepts(&self, document: &Value) -> bool {
        let validator = self.validator.get_or_init(|| self.compile());
        validator.as_ref().is_ok_and(|validator| validator.is_valid(document))
    }

    fn compile(&self) -> Result<jsonschema::Validator, String> {
        jsonschema::draft202012::options()
            .with_registry(&self.definitions.registry)
            .with_pattern_cache(self.definitions.patterns.clone())
            .should_validate_formats(true)
            .with_format("date-time", |text: &str| Timestamp::parse(text).is_some())
            .build(&json!({"$ref": format!("{BASE_URI}#/$defs/{}", self.name)}))
            .map_err(|error| format!("the schema does not compile: {error}"))
    }
}
