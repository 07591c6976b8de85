//! The key `port`.

use super::tree::{Node, Parsed};

/// Where a command listens that prints no ready line.
#[derive(Debug)]
pub enum Port {
    Fixed(u16),
    /// Any free one, which the command finds in this variable.
    InVariable(String),
}

impl Port {
    /// What stands for it in a URL.
    pub fn slot(&self) -> Option<String> {
        match self {
            Self::Fixed(_) => None,
            Self::InVariable(name) => Some(format!("${{{name}}}")),
        }
    }

    pub fn parse(root: &Node) -> Parsed<Option<Self>> {
        root.read("port", |node| port(node, root).map(Some))
    }
}

fn port(node: &Node, tree: &Node) -> Parsed<Port> {
    let port = match node.scalar() {
        Some(_) => Ok(Port::Fixed(node.number("`port`", u16::MAX.into())? as u16)),
        None => match node.table_of("`port`", &["env"])? {
            [(_, name)] => Ok(Port::InVariable(name.text("`env`")?.into())),
            _ => Err(node.mistake(r#"`port` must be a number, or { env = "PORT" }"#)),
        },
    }?;
    match tree.get("url").map(|url| url.text("`url`")).transpose()? {
        Some(url) if !port.slot().is_some_and(|slot| url.contains(&slot)) => Err(node.mistake(
            r#"give `port` or `url`; or both, as port = { env = "PORT" } and a URL with ${PORT} in it"#,
        )),
        _ => Ok(port),
    }
}
