//! Reads `WWW-Authenticate`, by the grammar of RFC 9110 section 11.

use std::sync::LazyLock;

use regex::Regex;

pub(super) const TOKEN: &str = r"[!#$%&'*+.^_`|~0-9A-Za-z-]+";

#[derive(Debug, Default, PartialEq)]
pub(super) struct Challenge {
    /// In lower case, as are the names of the parameters.
    pub scheme: String,
    /// Each value as it is written, without the quotes around it.
    pub parameters: Vec<(String, String)>,
}

impl Challenge {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

/// `None` if the header is malformed, or holds no challenge.
pub(super) fn parse(header: &str) -> Option<Vec<Challenge>> {
    // One element of the list: a scheme, a parameter, both, or a scheme and a token68.
    static ELEMENT: LazyLock<Regex> = LazyLock::new(|| {
        let parameter = format!(
            r#"(?<name>{TOKEN})[ \t]*=[ \t]*(?:(?<bare>{TOKEN})|"(?<quoted>(?:[^"\\]|\\.)*)")"#
        );
        let element = format!(
            r"(?:(?<scheme>{TOKEN}) +)?{parameter}|(?<alone>{TOKEN})(?: +[0-9A-Za-z._~+/-]+=*)?"
        );
        Regex::new(&format!(r"^[ \t,]*(?:{element})[ \t]*(?:,[ \t,]*|$)")).expect("valid")
    });
    let (mut challenges, mut rest) = (Vec::<Challenge>::new(), header);
    while !rest.is_empty() {
        let found = ELEMENT.captures(rest)?;
        if let Some(scheme) = found.name("scheme").or(found.name("alone")) {
            challenges.push(Challenge {
                scheme: scheme.as_str().to_ascii_lowercase(),
                parameters: Vec::new(),
            });
        }
        if let Some((name, value)) =
            found.name("name").zip(found.name("bare").or(found.name("quoted")))
        {
            challenges
                .last_mut()?
                .parameters
                .push((name.as_str().to_ascii_lowercase(), value.as_str().into()));
        }
        rest = &rest[found[0].len()..];
    }
    (!challenges.is_empty()).then_some(challenges)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_may_hold_several_challenges() {
        let header =
            r#"Negotiate YWJj==, Basic realm="a, \"b\"",, BEARER Realm = x, error="no", DPoP"#;
        let found = parse(header).unwrap();
        let schemes: Vec<_> = found.iter().map(|challenge| challenge.scheme.as_str()).collect();
        assert_eq!(schemes, ["negotiate", "basic", "bearer", "dpop"]);
        assert_eq!((found[2].get("realm"), found[2].get("error")), (Some("x"), Some("no")));
    }

    #[test]
    fn anything_else_is_malformed() {
        for header in [
            "",
            r#"realm="api""#,
            r#"Bearer realm="a" error="b""#,
            r#"Bearer error="a"#,
            "Please log in",
        ] {
            assert_eq!(parse(header), None, "{header}");
        }
    }
}
