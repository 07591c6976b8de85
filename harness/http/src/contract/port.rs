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
    pub fn parse(root: &Node) -> Parsed<Option<Self>> {
        root.read("port", |node| port(node, root).map(Some))
    }
}

fn port(node: &Node, tree: &Node) -> Parsed<Port> {
    if tree.get("url").is_some() {
        return Err(node.mistake("give `port` or `url`, and not both"));
    }
    match node.scalar() {
        Some(_) => Ok(Port::Fixed(node.number("`port`", u16::MAX.into())? as u16)),
        None => match node.table_of("`port`", &["env"])? {
            [(_, name)] => Ok(Port::InVariable(name.text("`env`")?.into())),
            _ => Err(node.mistake(r#"`port` must be a number, or { env = "PORT" }"#)),
        },
    }
}
