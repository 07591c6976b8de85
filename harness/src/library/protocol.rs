//! The messages of the adapter protocol (`schemas/adapter.schema.json`).

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wirefault_core::check::trace::abridged;
use wirefault_core::json::{Json, payload};
use wirefault_core::launch::without_bom;

use super::kind::Kind;
use super::{Adapter, Admission, AdmissionLog, Description, Operation};

/// A request of the adapter protocol, without its `id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "op", rename_all = "lowercase")]
pub(crate) enum Request {
    Canonicalize {
        #[serde(with = "payload")]
        #[cfg_attr(test, schemars(with = "payload::Payload"))]
        document: Vec<u8>,
    },
    Validate {
        schema: String,
        #[serde(with = "payload")]
        #[cfg_attr(test, schemars(with = "payload::Payload"))]
        document: Vec<u8>,
    },
    Verify(Presented),
    Admit {
        #[serde(flatten)]
        presented: Presented,
        #[serde(flatten)]
        admission: Box<Admission>,
    },
}

/// A Signed Document with the Registry evidence to verify it by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Presented {
    pub kind: Kind,
    #[serde(with = "payload")]
    #[cfg_attr(test, schemars(with = "payload::Payload"))]
    pub document: Vec<u8>,
    #[serde(with = "payload")]
    #[cfg_attr(test, schemars(with = "payload::Payload"))]
    pub registry: Vec<u8>,
}

impl Request {
    /// As the adapter gets it.
    pub fn line(&self, id: u64) -> Vec<u8> {
        #[derive(Serialize)]
        struct Numbered<'a> {
            id: u64,
            #[serde(flatten)]
            request: &'a Request,
        }
        serde_json::to_vec(&Numbered { id, request: self }).expect("a request serializes")
    }

    pub fn operation(&self) -> Operation {
        match self {
            Self::Canonicalize { .. } => Operation::Canonicalize,
            Self::Validate { .. } => Operation::Validate,
            Self::Verify(_) => Operation::Verify,
            Self::Admit { .. } => Operation::Admit,
        }
    }

    pub fn document(&self) -> &[u8] {
        match self {
            Self::Canonicalize { document } | Self::Validate { document, .. } => document,
            Self::Verify(presented) | Self::Admit { presented, .. } => &presented.document,
        }
    }
}

/// A well-formed reply.
#[derive(Clone, Debug)]
pub(crate) enum Reply {
    /// The whole reply.
    Accepted(Json),
    Rejected {
        error: Json,
        /// Of the protected diagnostic.
        stage: Option<String>,
        reason: Option<String>,
        calls: Option<Json>,
    },
    Crashed(String),
    Unsupported(String),
}

impl Reply {
    /// The error says why `line` is no reply to request `id`.
    pub fn parse(line: &[u8], id: u64) -> Result<Self, String> {
        let reply =
            Json::parse(without_bom(line)).map_err(|error| format!("is not JSON ({error})"))?;
        if reply.member("id").and_then(Json::as_f64) != Some(id as f64) {
            return Err("does not echo the request's `id`".into());
        }
        // Serializers that write every member give `null` for the unused ones.
        let given = |pointer| reply.get(pointer).filter(|value| **value != Json::Null);
        let text = |pointer| given(pointer).map(plain_text).map(abridged);
        match (reply.member("ok"), text("/crash"), text("/unsupported"), given("/error")) {
            (Some(Json::Bool(true)), None, None, None) => Ok(Self::Accepted(reply)),
            (Some(Json::Bool(true)), ..) => Err("has `ok` true beside a failure".into()),
            (Some(Json::Bool(false)), Some(crash), ..) => Ok(Self::Crashed(crash)),
            (Some(Json::Bool(false)), _, Some(why), _) => Ok(Self::Unsupported(why)),
            (Some(Json::Bool(false)), _, _, Some(_)) => Ok(Self::Rejected {
                stage: text("/audit/stage"),
                reason: text("/audit/reason").filter(|reason| !reason.is_empty()),
                calls: given("/calls").cloned(),
                error: reply.into_member("error").expect("it is given"),
            }),
            (Some(Json::Bool(false)), ..) => {
                Err("has none of `error`, `crash` and `unsupported`".into())
            }
            _ => Err("has no boolean `ok`".into()),
        }
    }

    /// About how many bytes its JSON takes. Its other texts are abridged.
    pub fn footprint(&self) -> usize {
        match self {
            Self::Accepted(reply) => reply.footprint(),
            Self::Rejected { error, calls, .. } => {
                error.footprint() + calls.as_ref().map_or(0, Json::footprint)
            }
            Self::Crashed(_) | Self::Unsupported(_) => 0,
        }
    }

    /// Reads the reply to `hello`. Operations of later versions are passed over.
    pub fn into_description(self) -> Result<Description, String> {
        let Self::Accepted(reply) = self else { return Err("is not `ok`".into()) };
        let ops = reply.member("ops").and_then(Json::as_array).ok_or("has no `ops` array")?;
        let text = |pointer| reply.get(pointer).map(plain_text).unwrap_or_default();
        let known = ops.iter().filter_map(|op| Operation::deserialize(op.to_value()).ok());
        Ok(Description::new(text("/implementation/name"), text("/implementation/version"), known))
    }
}

/// One thing that a library asked of its Admission Log or its trusted context.
pub(crate) enum Call {
    Lookup(LogKey),
    TrustedContext,
    /// With the record.
    Append(LogKey, Vec<u8>),
}

pub(crate) struct LogKey {
    pub organization_id: String,
    pub signing_hash: String,
}

impl Call {
    /// Reads a reply's `calls`. Those of later versions are passed over. A missing member counts as
    /// empty, since the library may have passed nothing.
    pub fn list(calls: &Json) -> Option<Vec<Self>> {
        let mut list = Vec::new();
        for call in calls.as_array()? {
            let text = |name| call.member(name).and_then(Json::as_str).unwrap_or_default();
            let key = LogKey {
                organization_id: text("organizationId").into(),
                signing_hash: text("signingHash").into(),
            };
            match call.member("call")?.as_str()? {
                "lookup" => list.push(Self::Lookup(key)),
                "trusted-context" => list.push(Self::TrustedContext),
                "append" => list.push(Self::Append(key, payload::decode(text("record"))?)),
                _ => {}
            }
        }
        Some(list)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Lookup(_) => "lookup",
            Self::TrustedContext => "trusted-context",
            Self::Append(..) => "append",
        }
    }

    pub fn is_lookup(&self) -> bool {
        matches!(self, Self::Lookup(_))
    }

    pub fn key(&self) -> Option<&LogKey> {
        match self {
            Self::Lookup(key) | Self::Append(key, _) => Some(key),
            Self::TrustedContext => None,
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())?;
        self.key().map_or(Ok(()), |key| {
            write!(formatter, " {} {}", key.organization_id, key.signing_hash)
        })
    }
}

/// A string without its quotes, and anything else as JSON.
pub(crate) fn plain_text(value: &Json) -> String {
    value
        .as_str()
        .map_or_else(|| String::from_utf8_lossy(&value.to_bytes()).into_owned(), String::from)
}

/// The adapter's side: the reply to one request.
pub(crate) fn answer(adapter: &dyn Adapter, line: &[u8]) -> Vec<u8> {
    let request = serde_json::from_slice(line).unwrap_or(Value::Null);
    let mut reply =
        catch_unwind(AssertUnwindSafe(|| call(adapter, &request))).unwrap_or_else(|panic| {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            json!({"ok": false, "crash": format!("panic: {}", text.unwrap_or("(no message)"))})
        });
    reply["id"] = request["id"].clone();
    reply.to_string().into_bytes()
}

fn call(adapter: &dyn Adapter, request: &Value) -> Value {
    if request["op"] == "hello" {
        let Description { implementation, operations } = adapter.describe();
        return json!({"ok": true, "implementation": implementation, "ops": operations});
    }
    let mut calls = None;
    let outcome = match Request::deserialize(request) {
        Err(error) => return json!({"ok": false, "unsupported": format!("not a request: {error}")}),
        Ok(Request::Canonicalize { document }) => adapter
            .canonicalize(&document)
            .map(|bytes| json!({"canonical": payload::encode(&bytes)})),
        Ok(Request::Validate { schema, document }) => {
            adapter.validate(&schema, &document).map(|()| json!({}))
        }
        Ok(Request::Verify(Presented { kind, document, registry })) => adapter
            .verify(kind.name(), &document, &registry)
            .map(|hash| json!({"signingHash": hash})),
        Ok(Request::Admit { presented: Presented { kind, document, registry }, admission }) => {
            let log = AdmissionLog::new(*admission);
            let outcome = adapter.admit_with_log(kind.name(), &document, &registry, &log);
            calls = log.take_calls();
            outcome.map(|record| json!({"record": payload::encode(&record)}))
        }
    };
    let is_ok = outcome.is_ok();
    let mut reply = outcome.unwrap_or_else(|refusal| refusal.0);
    reply["ok"] = is_ok.into();
    if let Some(calls) = calls {
        reply["calls"] = calls.into();
    }
    reply
}
