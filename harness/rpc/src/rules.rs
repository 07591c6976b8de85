//! The checks that need no configuration. Each has one finding for a cause, and lists there the
//! revisions of MCP that show it.

use wirefault_core::Check;

use crate::protocol::Protocol;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Answered,
    Form,
    Id,
    Notifications,
    UnknownMethod,
    MalformedAnswered,
    MalformedCode,
    Survives,
    Batches,
    ReservedCodes,
    OnlyMessages,
    Leaks,
    InvalidParams,
    RetiredCodes,
    Logs,
    UnknownVersion,
    RequiredMeta,
    UnknownTool,
    ToolArguments,
    AbsentResource,
    UnknownPrompt,
    BadCursor,
    BadLevel,
    Cancellation,
    HttpNotification,
    HttpOrigin,
    HttpVersion,
    HttpSession,
    HttpGet,
    HttpUnknownMethod,
    HttpHeaders,
    HttpToken,
}

struct Row {
    rule: Rule,
    /// Its ID, after the suite's name.
    name: &'static str,
    /// Whether it can fail under JSON-RPC and under MCP. `None` if that suite has no such check.
    is_must: [Option<bool>; 2],
    basis: &'static [&'static str],
    text: &'static str,
    fix: &'static str,
    /// Why a run may see no case of it; empty if every run does.
    without_a_case: &'static str,
}

const MUST: [Option<bool>; 2] = [Some(true); 2];
const SHOULD: [Option<bool>; 2] = [Some(false); 2];
const MCP_MUST: [Option<bool>; 2] = [None, Some(true)];
const MCP_SHOULD: [Option<bool>; 2] = [None, Some(false)];
const MODERN: &str = "the server does not speak 2026-07-28";
const MODERN_HTTP: &str = "it is for HTTP in 2026-07-28";
const HTTP: &str = "it is for HTTP";

#[rustfmt::skip]
const ROWS: &[Row] = &[
    Row { rule: Rule::Answered, name: "responses/answered", is_must: MUST, basis: &["JSON-RPC 5"], without_a_case: "",
        text: "Every request gets a response.",
        fix: "Answer from one place, also for an unknown method and when a handler throws." },
    Row { rule: Rule::Form, name: "responses/form", is_must: MUST, basis: &["JSON-RPC 5", "JSON-RPC 5.1"], without_a_case: "",
        text: "A response has `\"jsonrpc\": \"2.0\"` and either `result` or `error`, whose `code` is an integer and whose `message` is a string.",
        fix: "Build every response in one function, and leave out the member that is not used." },
    Row { rule: Rule::Id, name: "responses/id", is_must: MUST, basis: &["JSON-RPC 5"], without_a_case: "",
        text: "A request gets one response, with its own `id`, or with null if that could not be read.",
        fix: "Copy the `id` as it came, with its type. 0 and \"\" are IDs too." },
    Row { rule: Rule::Notifications, name: "notifications/unanswered", is_must: MUST, basis: &["JSON-RPC 4.1"], without_a_case: "",
        text: "A notification gets no response, even if it fails.",
        fix: "Look for the `id` before sending any error, also that for an unknown method." },
    Row { rule: Rule::UnknownMethod, name: "codes/unknown-method", is_must: SHOULD, basis: &["JSON-RPC 5.1"], without_a_case: "",
        text: "An unknown method gets -32601.",
        fix: "Look the method up before validating its parameters." },
    Row { rule: Rule::InvalidParams, name: "codes/invalid-params", is_must: SHOULD, basis: &["JSON-RPC 5.1"],
        without_a_case: "no call with wrong parameters was refused",
        text: "Wrong parameters get -32602, and not the -32603 of a server's own fault.",
        fix: "Validate the parameters before the handler runs, and map that error to -32602." },
    // Under MCP a client may not send such input, and no official SDK answers all of it.
    Row { rule: Rule::MalformedAnswered, name: "malformed/answered", is_must: [Some(true), Some(false)], basis: &["JSON-RPC 5", "JSON-RPC 6"], without_a_case: "",
        text: "Input that is not JSON, or not a request, gets one JSON-RPC error.",
        fix: "Catch the parser's error, and answer it with -32700 or -32600 and a null `id`." },
    Row { rule: Rule::MalformedCode, name: "codes/malformed", is_must: SHOULD, basis: &["JSON-RPC 5.1"],
        without_a_case: "no malformed input was answered",
        text: "Input that is not JSON gets -32700, and JSON that is not a request gets -32600.",
        fix: "Parse first and validate second, each with its own code." },
    Row { rule: Rule::Survives, name: "malformed/survives", is_must: SHOULD, basis: &["advice"], without_a_case: "",
        text: "The server still answers after malformed input.",
        fix: "Catch errors for each message, inside the loop that reads them." },
    Row { rule: Rule::Batches, name: "batches/answered", is_must: MUST, basis: &["JSON-RPC 6"],
        without_a_case: "only 2025-03-26 has batches",
        text: "A batch gets a response for each of its requests, and never an empty array.",
        fix: "Handle each item by itself, drop the notifications, and send nothing if no response is left." },
    Row { rule: Rule::ReservedCodes, name: "codes/reserved", is_must: SHOULD, basis: &["JSON-RPC 5.1"],
        without_a_case: "no error had a code",
        text: "From -32768 to -32100, only the five codes of JSON-RPC are used.",
        fix: "Take your own codes from outside -32768 to -32000." },
    Row { rule: Rule::RetiredCodes, name: "codes/retired", is_must: MCP_MUST, basis: &["MCP 2026-07-28 basic/index#error-codes"], without_a_case: MODERN,
        text: "In 2026-07-28, no error has the code -32002, or one from -32099 to -32023.",
        fix: "Use -32602 for an absent resource, and take your own codes from outside -32768 to -32000." },
    // JSON-RPC defines no transport.
    Row { rule: Rule::OnlyMessages, name: "stdio/only-messages", is_must: [Some(false), Some(true)], basis: &["MCP 2025-11-25 basic/transports#stdio"],
        without_a_case: "it is for stdio",
        text: "Stdout carries only JSON-RPC messages, one on each line.",
        fix: "Send logs and banners to stderr, also those of libraries, and do not indent JSON." },
    Row { rule: Rule::Leaks, name: "leaks/errors", is_must: MUST, basis: &["advice"], without_a_case: "no request got an error",
        text: "No error holds a secret, a credential, exception text, a database's error or a path on the server. This is wirefault's policy: neither specification forbids it.",
        fix: "Log the detail, and answer with fixed words. Test with the settings of production: NODE_ENV changes this verdict." },
    Row { rule: Rule::Logs, name: "leaks/logs", is_must: MCP_MUST, basis: &["MCP 2025-11-25 server/utilities/logging#security"],
        without_a_case: "the server sent no log message",
        text: "A log message to the client holds no secret, and no detail of the server that would help an attack.",
        fix: "Keep such detail in the server's own log." },
    Row { rule: Rule::UnknownVersion, name: "version/unknown", is_must: MCP_MUST,
        basis: &["MCP 2025-11-25 basic/lifecycle#version-negotiation", "MCP 2026-07-28 basic/versioning#protocol-version-negotiation"], without_a_case: "",
        text: "The server never agrees to a revision that does not exist. In 2026-07-28 it answers -32022, and lists those that it supports.",
        fix: "Compare the revision with your own list, in `initialize` and in each request that names one." },
    Row { rule: Rule::RequiredMeta, name: "meta/required", is_must: MCP_MUST, basis: &["MCP 2026-07-28 basic/index#meta"], without_a_case: MODERN,
        text: "A request that lacks a required field of `_meta` gets -32602, and over HTTP the status 400.",
        fix: "Check `_meta` in every request, and not only in the first." },
    Row { rule: Rule::UnknownTool, name: "tools/unknown", is_must: MCP_SHOULD, basis: &["MCP 2025-11-25 server/tools#error-handling"],
        without_a_case: "the server has no tools",
        text: "A call of an unknown tool, or one that names none, gets a JSON-RPC error, and not a result.",
        fix: "Answer with -32602. `isError` is for a tool that exists and fails." },
    Row { rule: Rule::ToolArguments, name: "tools/arguments", is_must: MCP_MUST, basis: &["MCP 2025-11-25 server/tools#security-considerations"],
        without_a_case: "it needs a call under `[tools.NAME]` in the configuration, of a tool whose schema constrains an argument",
        text: "A tool refuses a call that lacks a required argument, or has one that no conversion could fit to its `inputSchema`.",
        fix: "Validate the arguments against the schema before the tool runs." },
    Row { rule: Rule::AbsentResource, name: "resources/absent", is_must: MCP_MUST,
        basis: &["MCP 2026-07-28 server/resources#error-handling", "MCP 2025-11-25 server/resources#error-handling"], without_a_case: "the server has no resources",
        text: "A resource that does not exist gets -32602 in 2026-07-28. Before that it should get -32002.",
        fix: "Answer with the code of the request's revision, and never with empty `contents`." },
    Row { rule: Rule::UnknownPrompt, name: "prompts/unknown", is_must: MCP_SHOULD, basis: &["MCP 2025-11-25 server/prompts#error-handling"],
        without_a_case: "the server has no prompts",
        text: "An unknown prompt, or one without a required argument, gets -32602.",
        fix: "Look the prompt up and check its arguments before rendering it." },
    Row { rule: Rule::BadCursor, name: "lists/cursor", is_must: MCP_SHOULD, basis: &["MCP 2025-11-25 server/utilities/pagination#error-handling"],
        without_a_case: "the server has nothing to list",
        text: "A cursor that the server never gave gets -32602.",
        fix: "Refuse a cursor that you cannot read, also in a list with one page." },
    Row { rule: Rule::BadLevel, name: "logging/level", is_must: MCP_SHOULD, basis: &["MCP 2025-11-25 server/utilities/logging#error-handling"],
        without_a_case: "the server has no `logging/setLevel`",
        text: "An unknown log level gets -32602.",
        fix: "Map the validator's error to -32602." },
    Row { rule: Rule::Cancellation, name: "cancellation/ignored", is_must: MCP_SHOULD, basis: &["MCP 2025-11-25 basic/utilities/cancellation#error-handling"],
        without_a_case: "2026-07-28 has no cancellation by a message over HTTP",
        text: "The cancellation of an unknown or a finished request is ignored.",
        fix: "Do nothing if the request is not in progress." },
    Row { rule: Rule::HttpNotification, name: "http/notification", is_must: MCP_MUST, basis: &["MCP 2025-11-25 basic/transports#sending-messages-to-the-server"], without_a_case: HTTP,
        text: "A notification gets 202 with no body, or an error status.",
        fix: "Answer 202, and write nothing." },
    Row { rule: Rule::HttpOrigin, name: "http/origin", is_must: MCP_MUST, basis: &["MCP 2025-11-25 basic/transports#security-warning"], without_a_case: HTTP,
        text: "A foreign Origin is refused, from 2025-11-25 with 403. To accept one only warns, as a server may mean to.",
        fix: "Compare Origin with a list of your own, and answer 403. Without that, any web page can reach a local server." },
    Row { rule: Rule::HttpVersion, name: "http/version-header", is_must: MCP_MUST, basis: &["MCP 2025-11-25 basic/transports#protocol-version-header"],
        without_a_case: "it is for HTTP from 2025-06-18",
        text: "An unsupported MCP-Protocol-Version gets 400.",
        fix: "Check the header in every request after `initialize`." },
    Row { rule: Rule::HttpSession, name: "http/session", is_must: MCP_MUST, basis: &["MCP 2025-11-25 basic/transports#session-management"],
        without_a_case: "the server gives no session over HTTP",
        text: "A session that has ended gets 404. A request that lacks a session which the server needs should get 400.",
        fix: "Answer an unknown Mcp-Session-Id with 404: only that makes a client start a new session." },
    Row { rule: Rule::HttpGet, name: "http/get", is_must: MCP_MUST, basis: &["MCP 2025-11-25 basic/transports#listening-for-messages-from-the-server"],
        without_a_case: "it is for HTTP before 2026-07-28",
        text: "A GET gets an event stream, or 405.",
        fix: "If the server sends nothing unasked, answer GET with 405." },
    Row { rule: Rule::HttpUnknownMethod, name: "http/unknown-method", is_must: MCP_MUST, basis: &["MCP 2026-07-28 basic/transports/streamable-http#protocol-version-header"], without_a_case: MODERN_HTTP,
        text: "An unknown method gets the status 404 with the code -32601.",
        fix: "Send both: clients tell a modern server by them." },
    Row { rule: Rule::HttpHeaders, name: "http/headers", is_must: MCP_MUST, basis: &["MCP 2026-07-28 basic/transports/streamable-http#server-validation"], without_a_case: MODERN_HTTP,
        text: "A missing Mcp-Method or Mcp-Name, or one that differs from the body, gets 400 with -32020.",
        fix: "Compare the headers with the body before dispatching: a proxy routes by the one, and you act on the other." },
    Row { rule: Rule::HttpToken, name: "http/token", is_must: MCP_MUST, basis: &["MCP 2025-11-25 basic/authorization#token-handling"],
        without_a_case: "the server was reached without a bearer token, or needs none",
        text: "Where a bearer token is needed, a wrong one gets 401.",
        fix: "Verify the whole token in every request, and answer 401." },
];

impl Rule {
    fn row(self) -> &'static Row {
        ROWS.iter().find(|row| row.rule == self).expect("every rule has a row")
    }

    pub fn all(protocol: Protocol) -> impl Iterator<Item = Self> {
        ROWS.iter().filter(move |row| row.is_must[protocol as usize].is_some()).map(|row| row.rule)
    }

    pub fn id(self, protocol: Protocol) -> String {
        format!("{}/{}", protocol.name(), self.row().name)
    }

    pub fn is_must(self, protocol: Protocol) -> bool {
        self.row().is_must[protocol as usize] == Some(true)
    }

    /// Whether it judges the answers to other checks' requests, and has none of its own.
    pub fn judges_all(self) -> bool {
        use Rule::*;
        matches!(
            self,
            Answered
                | Form
                | ReservedCodes
                | RetiredCodes
                | OnlyMessages
                | Leaks
                | Logs
                | InvalidParams
                | ToolArguments
        )
    }

    pub fn without_a_case(self, protocol: Protocol) -> &'static str {
        if self == Self::Batches && protocol == Protocol::JsonRpc {
            ""
        } else {
            self.row().without_a_case
        }
    }

    pub fn check(self, protocol: Protocol) -> Check {
        let Row { basis, text, fix, .. } = self.row();
        let basis = if self == Self::OnlyMessages && protocol == Protocol::JsonRpc {
            &["advice"][..]
        } else {
            basis
        };
        let check = if self.is_must(protocol) { Check::must } else { Check::should }(
            &self.id(protocol),
            basis,
            text,
            fix,
        )
        .run_wide();
        let check = if self.judges_all() { check.with_any_filter() } else { check };
        if self.without_a_case(protocol).is_empty() { check } else { check.unless_ruled_out() }
    }
}
