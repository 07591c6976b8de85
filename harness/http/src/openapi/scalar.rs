//! Makes up strings and numbers that fit a schema.

use serde_json::Value;

use super::description::Description;
use super::pattern;
use super::schema::Schema;

/// Which of three different values to make for one schema.
#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    /// For the request that works.
    Working,
    /// For another user's resource, or a changed body.
    Other,
    /// For a resource that does not exist.
    Missing,
}

impl Variant {
    fn pick<T: Copy>(self, values: [T; 3]) -> T {
        values[self as usize]
    }
}

pub fn number(schema: &Schema, variant: Variant) -> Value {
    let numbers = |keyword| schema.all(keyword).filter_map(Value::as_f64);
    let is_integer = schema.type_name() == Some("integer");
    let multiple = numbers("multipleOf").find(|multiple| *multiple > 0.0);
    let step = multiple.filter(|multiple| !is_integer || multiple.fract() == 0.0).unwrap_or(1.0);
    let low =
        numbers("minimum").chain(numbers("exclusiveMinimum")).fold(f64::NEG_INFINITY, f64::max);
    let high = numbers("maximum").chain(numbers("exclusiveMaximum")).fold(f64::INFINITY, f64::min);
    // An exclusive bound is a flag in OpenAPI 3.0, and a number in 3.1.
    let excludes =
        |keyword, bound| schema.is(keyword) || numbers(keyword).any(|number| number == bound);
    let first = if excludes("exclusiveMinimum", low) {
        (low / step).floor() + 1.0
    } else {
        (low / step).ceil()
    };
    let last = if excludes("exclusiveMaximum", high) {
        (high / step).ceil() - 1.0
    } else {
        (high / step).floor()
    };
    let number = if first <= last {
        (first.max(1.0) + variant.pick([0.0, 1.0, 999_998.0])).min(last) * step
    } else {
        low.midpoint(high)
    };
    // The conversion saturates, and so stays within TOML's integers.
    if number.fract() == 0.0 { Value::from(number as i64) } else { Value::from(number) }
}

/// `None` if no string was found that matches the schema's `pattern`.
pub fn string(
    description: &Description,
    schema: &Schema,
    name: &str,
    variant: Variant,
) -> Result<Option<String>, String> {
    let (shortest, longest) = (schema.at_least("minLength"), schema.at_most("maxLength"));
    description.count_bytes(shortest)?;
    let usual = usual_string(schema.text("format").unwrap_or(&format_implied_by(name)), variant);
    let length = usual.len().min(longest).max(shortest);
    let fitted: String = usual.chars().chain(std::iter::repeat('x')).take(length).collect();
    match schema.text("pattern") {
        Some(pattern) => {
            pattern::matching(description, pattern, fitted, shortest..=longest, variant)
        }
        None => Ok(Some(fitted)),
    }
}

/// Many descriptions give a member such as `contact_email` no `format`, though the server checks it.
fn format_implied_by(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    ["email", "password", "uuid", "url", "uri"]
        .into_iter()
        .find(|it| name.ends_with(it))
        .unwrap_or_default()
        .into()
}

/// Hosts and addresses are those reserved for documentation, as a server may try to reach them.
fn usual_string(format: &str, variant: Variant) -> &'static str {
    variant.pick(match format {
        "date" => ["2030-01-01", "2030-01-02", "2030-01-03"],
        "date-time" => ["2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z", "2030-01-03T00:00:00Z"],
        "time" => ["12:00:00Z", "13:00:00Z", "14:00:00Z"],
        "duration" => ["P1D", "P2D", "P3D"],
        "email" | "idn-email" => ["ada@example.com", "ben@example.com", "nobody@example.com"],
        "hostname" | "idn-hostname" => ["example.com", "example.org", "example.net"],
        "ipv4" => ["192.0.2.1", "192.0.2.2", "192.0.2.3"],
        "ipv6" => ["2001:db8::1", "2001:db8::2", "2001:db8::3"],
        "uri" | "url" | "iri" | "uri-reference" => {
            ["https://example.com/", "https://example.org/", "https://example.net/"]
        }
        "uuid" | "uuid4" => [
            "00000000-0000-4000-8000-000000000001",
            "00000000-0000-4000-8000-000000000002",
            "00000000-0000-4000-8000-000000999999",
        ],
        "byte" => ["dGVzdA==", "b3RoZXI=", "bWlzc2luZw=="],
        "decimal" | "int32" | "int64" | "uint64" => ["1", "2", "999999"],
        "password" => ["Test-password-1", "Other-password-2", "Wrong-password-3"],
        _ => ["test", "other", "missing"],
    })
}
