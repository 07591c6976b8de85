//! The mistakes that the reference API can make, and the other ways in which it can be right.

const NO_5XX: &[&str] = &["http/errors/no-5xx"];
const CODES: &[&str] = &["http/errors/codes"];
const LEAKS: &[&str] = &["http/leaks/errors"];
const BASIC: &[&str] = &["http/credentials/basic"];
const ALIKE: &[&str] = &["http/alike/CLASS/ROUTE"];
const CHANGED_BODY: &[&str] = &["http/idempotency/changed-body/ROUTE"];
const AFTER_REFUSAL: &[&str] = &["http/idempotency/after-refusal/ROUTE"];
const RATE_LIMIT: &[&str] = &["http/rate-limit/ROUTE"];
const GENERATED: &[&str] = &["http/generated/values"];

/// Each with the checks that must catch it, and what it does.
#[rustfmt::skip]
pub const DEFECTS: &[(&str, &[&str], &str)] = &[
    ("crash-on-malformed-json", NO_5XX, "Answers a body that it cannot parse with 500."),
    ("hangs-up-on-deep-json", NO_5XX, "Closes the connection on deeply nested JSON."),
    ("html-for-parser-errors", &["http/errors/envelope"], "Leaves malformed JSON to the framework's HTML page."),
    ("unlisted-code", CODES, "Has a code of its own for a wrong media type."),
    ("code-under-another-status", CODES, "Sends `invalid` with 400."),
    ("alternating-code", &["http/errors/stable"], "Answers a wrong type with one of two codes in turn."),
    ("saves-before-validating", &["http/errors/state"], "Stores a note and then refuses its text."),
    ("framework-404", &["http/errors/unknown-route"], "Answers an unknown route with the framework's HTML page."),
    ("stack-trace", LEAKS, "Puts a traceback in the detail of a parser's error."),
    ("secret-in-header", LEAKS, "Sends a declared secret in a debug header."),
    ("secret-in-gzip", LEAKS, "Sends a declared secret as base64, in a compressed body."),
    ("echoes-token", LEAKS, "Repeats the caller's Authorization header in a validation error."),
    ("open-search", &["http/credentials/missing"], "Serves a search without credentials."),
    ("token-prefix", &["http/credentials/wrong"], "Compares only the first eight characters of a token."),
    ("basic-names-user", BASIC, "With Basic logins, says whether the user exists."),
    ("basic-locks-real-accounts", BASIC, "With Basic logins, locks only accounts that exist."),
    ("no-challenge", &["http/headers/challenge"], "Sends 401 without WWW-Authenticate."),
    ("no-allow", &["http/headers/allow"], "Sends 405 without Allow."),
    ("fractional-retry-after", &["http/headers/retry-after"], "Sends Retry-After: 0.9."),
    ("no-content-type", &["http/headers/content-type"], "Sends its 405 without Content-Type."),
    ("stale-problem-status", &["http/problem-details/status"], "Says 400 in the body of a 422."),
    ("null-detail", &["http/problem-details/members"], "Sends `detail` as null."),
    ("bare-bearer", &["http/bearer/challenge"], "Sends the challenge `Bearer` with no parameter."),
    ("no-invalid-token", &["http/bearer/error"], "Does not say that a token was invalid."),
    ("takes-duplicate-title", &["http/fails/CLASS/ROUTE"], "Accepts a title that is taken."),
    ("forbidden-for-others", ALIKE, "Answers another user's note with 401, and nobody's with 404."),
    ("other-words-for-others", ALIKE, "Words the 404 for another user's note differently."),
    ("header-for-others", ALIKE, "Adds a header to every second 404 for another user's note."),
    ("order-for-others", ALIKE, "Orders the members of the 404 for another user's note differently."),
    ("locks-real-accounts", ALIKE, "Locks only accounts that exist, after five failed logins."),
    ("slow-real-accounts", &["http/timing/CLASS/ROUTE"], "Hashes the password only for accounts that exist."),
    ("ignores-key", &["http/idempotency/replay/ROUTE"], "Carries out every request, whatever its key."),
    ("late-key", &["http/idempotency/race/ROUTE"], "Stores a key only after the work is done."),
    ("key-with-body", CHANGED_BODY, "Takes a known key with another body for a new one."),
    ("replays-any-body", CHANGED_BODY, "Gives another body the first answer."),
    ("shared-keys", &["http/idempotency/other-user/ROUTE"], "Keeps the keys of all users together."),
    ("stuck-key", AFTER_REFUSAL, "Leaves the key of a refused request in progress."),
    ("spent-key", AFTER_REFUSAL, "No longer stores a key once a request with it was refused."),
    ("broken-by-bad-json", &["http/still-works/ROUTE"], "Can create no note once it has been sent a body that is not UTF-8."),
    ("no-limit", RATE_LIMIT, "Never sends 429."),
    ("no-retry-after", RATE_LIMIT, "Sends 429 without Retry-After."),
    ("short-retry-after", RATE_LIMIT, "Says Retry-After: 1, and refuses for two seconds."),
    ("crash-on-nul", GENERATED, "Answers text that holds a NUL with 500."),
    ("crash-on-huge-id", GENERATED, "Answers an ID beyond 32 bits with 500."),
    ("crash-on-long-password", &["http/generated/logins"], "Answers a password of over 72 bytes with 500."),
];

#[rustfmt::skip]
pub const VARIANTS: &[(&str, &str)] = &[
    ("noisy", "Adds request IDs, clocks, cookies and counters to its errors and its state."),
    ("echoes", "Repeats the ID, the name and the path in its errors, with an ETag that follows them."),
    ("gzip", "Compresses every body, and sends it in chunks."),
    ("one-refusal", "Answers malformed JSON and a wrong media type with 422 too."),
    ("lenient", "Takes any type for text, and any media type."),
    ("validates-first", "Reads a body before it looks at the credentials."),
    ("hides-methods", "Answers a wrong method with 404."),
    ("waits-for-duplicate", "Lets a request wait for another with its key."),
    ("replays-refusals", "Stores a refusal under its key too."),
    ("refuses-duplicates", "Answers any known key with 422."),
    ("locks-any-name", "Locks a name after five failed logins, whether or not it exists."),
    ("retry-after-date", "Gives Retry-After as an HTTP date."),
    ("basic", "Takes Basic logins, and says so in its ready line."),
    ("run-time-ids", "Numbers its notes from 101, and says so in its ready line."),
];
