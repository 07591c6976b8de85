//! The mistakes that the reference servers can make, and the other ways in which they can be right.

type Defect = (&'static str, &'static [&'static str], &'static str);

/// Each with the checks that must catch it, and what it does. One whose name starts with `http-` needs `--http`.
macro_rules! defects {
    ($suite:literal: $(($name:literal, $check:literal, $mistake:literal),)*) => {
        defects!($suite, [$(($name, $check, $mistake),)*
            ("zero-is-no-id", "responses/answered", "Takes a request with the ID 0 for a notification."),
            ("null-result-beside-error", "responses/form", "Sends `\"result\": null` with every error."),
            ("code-as-text", "responses/form", "Sends each code as a string."),
            ("id-as-text", "responses/id", "Turns an ID of 32 bits or more into a string."),
            ("http-invents-id", "responses/id", "Answers malformed input with the ID \"server-error\"."),
            ("answers-notifications", "notifications/unanswered", "Sends an error for a notification of an unknown method."),
            ("unknown-method-is-invalid", "codes/unknown-method", "Answers an unknown method with -32602."),
            ("internal-for-wrong-params", "codes/invalid-params", "Answers wrong parameters with -32603."),
            ("drops-malformed", "malformed/answered", "Says nothing to what it cannot parse."),
            ("http-bare-text", "malformed/answered", "Answers what it cannot parse with plain text."),
            ("one-code-for-malformed", "codes/malformed", "Answers malformed JSON with -32600."),
            ("exits-on-malformed", "malformed/survives", "Answers bytes that are not UTF-8, and then exits."),
            ("empty-batch-reply", "batches/answered", "Answers a batch of notifications with `[]`."),
            ("reserved-code", "codes/reserved", "Uses -32500 for a note that does not exist."),
            ("banner", "stdio/only-messages", "Prints a banner on stdout."),
            ("stack-trace", "leaks/errors", "Puts a traceback in the `data` of the error for an unknown method."),
            ("secret-in-error", "leaks/errors", "Names a declared secret when a note does not exist."),
            ("serves-any-note", "fails/CLASS/CALL", "Serves a note that does not exist."),
            ("names-hidden-things", "alike/CLASS/CALL", "Says that what is hidden exists."),
            ("broken-by-null", "still-works/CALL", "Fails every call once one has had null for an argument."),
            ("path-on-nul", "generated/arguments", "Shows a path on the server for text that holds a NUL."),
        ])
    };
    ($suite:literal, [$(($name:literal, $check:literal, $mistake:literal),)*]) => {
        &[$(($name, &[concat!($suite, "/", $check)], $mistake),)*]
    };
}

pub const JSON_RPC_DEFECTS: &[Defect] = defects!("jsonrpc":);

pub const MCP_DEFECTS: &[Defect] = defects!("mcp":
    ("old-not-found-code", "codes/retired", "Sends -32002 in 2026-07-28 too."),
    ("secret-in-log", "leaks/logs", "Sends a declared secret in a log message."),
    ("agrees-to-any-version", "version/unknown", "Answers `initialize` with whatever revision it was sent."),
    ("checks-version-once", "version/unknown", "Checks the revision only in a process's first request."),
    ("ignores-meta", "meta/required", "Serves a request without `clientCapabilities`."),
    ("unknown-tool-is-result", "tools/unknown", "Answers an unknown tool with `isError`."),
    ("takes-any-arguments", "tools/arguments", "Runs a tool without validating its arguments."),
    ("empty-contents", "resources/absent", "Answers an absent resource with empty `contents`."),
    ("unknown-prompt-is-internal", "prompts/unknown", "Answers an unknown prompt with -32603."),
    ("ignores-cursor", "lists/cursor", "Lists from the start whatever the cursor."),
    ("takes-any-level", "logging/level", "Accepts any log level."),
    ("exits-on-cancel", "cancellation/ignored", "Exits when an unknown request is cancelled."),
    ("http-200-for-notification", "http/notification", "Answers a notification with 200."),
    ("http-400-for-origin", "http/origin", "Refuses a foreign Origin with 400."),
    ("http-any-version", "http/version-header", "Does not read MCP-Protocol-Version in a session."),
    ("http-400-for-ended-session", "http/session", "Answers a session that has ended with 400."),
    ("http-404-for-get", "http/get", "Has no route for GET."),
    ("http-200-for-unknown-method", "http/unknown-method", "Sends -32601 with the status 200."),
    ("http-ignores-headers", "http/headers", "Does not compare Mcp-Method with the body."),
    ("http-ignores-uri-header", "http/headers", "Does not compare Mcp-Name with a resource's URI."),
    ("http-session-for-token", "http/token", "Asks for the bearer token only in `initialize`."),
    ("http-any-token", "http/token", "Needs a bearer token, and takes any."),
);

const ANY_SERVER: [(&str, &str); 3] = [
    ("overtakes", "Answers malformed input only after the next request."),
    ("noisy", "Adds a trace ID and an echo of the request to its errors, and sends notifications."),
    ("one-process", "Ends at once if another of its processes is running beside the same folder."),
];

pub const JSON_RPC_VARIANTS: &[(&str, &str)] = &ANY_SERVER;

pub const MCP_VARIANTS: &[(&str, &str)] = &[
    ANY_SERVER[0],
    ANY_SERVER[1],
    ANY_SERVER[2],
    ("legacy-only", "Speaks only 2025-06-18, and says nothing to `server/discover`."),
    ("modern-only", "Speaks only 2026-07-28."),
    ("refuses-unknown-version", "Answers `initialize` for an unknown revision with an error."),
    ("omits-null-id", "Leaves out an ID that it could not read."),
    ("pings", "Sends a legacy client a `ping` with the ID of its own request."),
    ("http-event-streams", "Answers in event streams, and offers one for GET."),
    (
        "http-resumes",
        "Closes each event stream early, and sends the response when the client comes back.",
    ),
    ("http-stateless", "Gives no session."),
    ("http-token", "Needs the bearer token of its configuration."),
];
