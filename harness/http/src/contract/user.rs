//! Who sends the requests.

use super::source::Source;
use super::tree::{Node, Parsed};

const MOST_USERS: usize = 16;

#[derive(Debug)]
pub struct User {
    pub name: String,
    pub at: Option<usize>,
    pub credentials: Vec<Credential>,
}

/// One header that says who is calling.
#[derive(Debug)]
pub struct Credential {
    /// In lower case.
    pub header: String,
    pub scheme: Scheme,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    Bearer,
    /// Its source gives `name:password`.
    Basic,
    /// Its source gives the header's whole value.
    Other,
}

impl User {
    pub fn parse_all(table: &Node) -> Parsed<Vec<Self>> {
        let users = table.table("`users`")?;
        if users.len() > MOST_USERS {
            return Err(table.mistake(format!("there are more than {MOST_USERS} users")));
        }
        users.iter().map(|(name, node)| Self::parse(name, node)).collect()
    }

    fn parse(name: &str, node: &Node) -> Parsed<Self> {
        let what = format!("the user `{name}`");
        let mut credentials = Vec::<Credential>::new();
        for (key, node) in node.table_of(&what, &["bearer", "basic", "headers"])? {
            let (scheme, entries) = match key.as_str() {
                "bearer" => (Scheme::Bearer, vec![("authorization", node)]),
                "basic" => (Scheme::Basic, vec![("authorization", node)]),
                _ => {
                    let headers = node.table("`headers`")?.iter();
                    (Scheme::Other, headers.map(|(name, node)| (name.as_str(), node)).collect())
                }
            };
            for (header, node) in entries {
                let header = reqwest::header::HeaderName::try_from(header)
                    .map_err(|_| node.mistake(format!("`{header}` is not a header's name")))?;
                if credentials.iter().any(|other| other.header == header.as_str()) {
                    return Err(node.mistake(format!("{what} has two values for {header}")));
                }
                let source = Source::parse(node, &format!("`{key}`"))?;
                credentials.push(Credential { header: header.as_str().into(), scheme, source });
            }
        }
        match credentials.is_empty() {
            true => Err(node.mistake(format!("{what} needs `bearer`, `basic` or `headers`"))),
            false => Ok(Self { name: name.into(), at: node.at, credentials }),
        }
    }

    pub fn has(&self, scheme: Scheme) -> bool {
        self.credentials.iter().any(|credential| credential.scheme == scheme)
    }
}
