//! Edits of a tree and of its bytes.

use std::borrow::Cow;

use wirefault_core::json::{Json, Spelling};

use super::context::reading;
use super::{Edit, EditError, FaultContext, Target, expand, expand_text};

/// A WebSocket message.
#[derive(Clone, Debug)]
pub(crate) struct WireFrame {
    pub(crate) bytes: Vec<u8>,
    pub(crate) binary: bool,
}

/// Applies the `frame` edits, and the byte-level edits of the document, to any frame.
pub(crate) fn edit_frame(
    frame: &Json,
    edits: &[Edit],
    context: &dyn FaultContext,
) -> Result<WireFrame, EditError> {
    let hits_frame = |edit: &&Edit| match edit.target() {
        Target::Frame => true,
        Target::Content | Target::Signed => edit.is_byte_level(),
        Target::Registry | Target::Record => false,
    };
    let bytes = edit_and_write(frame, edits.iter().filter(hits_frame), context)?;
    Ok(WireFrame { bytes, binary: edits.contains(&Edit::Binary) })
}

/// Applies the edits of `target`, a Registry or a First-Admission Record.
pub(crate) fn edit_evidence(
    target: Target,
    evidence: &Json,
    edits: &[Edit],
    context: &dyn FaultContext,
) -> Result<Vec<u8>, EditError> {
    edit_and_write(evidence, edits.iter().filter(|edit| edit.target() == target), context)
}

fn edit_and_write<'a>(
    original: &Json,
    edits: impl Iterator<Item = &'a Edit> + Clone,
    context: &dyn FaultContext,
) -> Result<Vec<u8>, EditError> {
    let mut tree = Cow::Borrowed(original);
    for edit in edits.clone() {
        if matches!(edit, Edit::Time { .. }) {
            return Err(EditError::new("`time` applies only on `content` or `signed`"));
        }
        edit_tree(tree.to_mut(), edit, context)?;
    }
    let context = reading(original, context);
    edit_bytes(spelling(edits.clone()).write(&tree), edits, &context)
}

/// Applies `set`, `remove` and `repeat`, and passes over the rest.
pub(super) fn edit_tree(
    tree: &mut Json,
    edit: &Edit,
    context: &dyn FaultContext,
) -> Result<(), EditError> {
    let text = |template: &str, tree: &Json| expand_text(template, &reading(tree, context));
    let json = |template: &str, tree: &Json| {
        expand(template, &reading(tree, context))
            .map(|bytes| Json::parse(&bytes).unwrap_or(Json::Raw(bytes)))
    };
    match edit {
        Edit::Set { path, value, .. } => Ok(tree.set(&text(path, tree)?, json(value, tree)?)?),
        Edit::Remove { path, .. } => Ok(tree.remove(&text(path, tree)?).map(drop)?),
        Edit::Repeat { path, name, value, .. } => {
            let name = name.as_deref().map(|name| json(name, tree)).transpose()?;
            let value = value.as_deref().map(|value| json(value, tree)).transpose()?;
            let (members, index) = tree.siblings_mut(&text(path, tree)?)?;
            let name = match name {
                None => members[index].0.clone(),
                Some(Json::String(name)) => name,
                Some(_) => {
                    return Err(EditError::new("the `name` of `repeat` is not a JSON string"));
                }
            };
            members.insert(index, (name, value.unwrap_or_else(|| members[index].1.clone())));
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The last spelling asked for.
pub(super) fn spelling<'a>(edits: impl Iterator<Item = &'a Edit>) -> Spelling {
    edits.fold(Spelling::default(), |current, edit| match edit {
        Edit::Spell { spelling, .. } => *spelling,
        _ => current,
    })
}

/// Applies the byte-level edits, and passes over the rest.
pub(super) fn edit_bytes<'a>(
    mut bytes: Vec<u8>,
    edits: impl Iterator<Item = &'a Edit>,
    context: &dyn FaultContext,
) -> Result<Vec<u8>, EditError> {
    for edit in edits {
        match edit {
            Edit::Prepend { value, .. } => bytes = [expand(value, context)?, bytes].concat(),
            Edit::Append { value, .. } => bytes.extend(expand(value, context)?),
            Edit::Truncate { bytes: count, .. } => {
                bytes.truncate(bytes.len().saturating_sub(*count))
            }
            Edit::Replace { find: None, value, .. } => bytes = expand(value, context)?,
            Edit::Replace { find: Some(find), value, .. } => {
                let needle = expand(find, context)?;
                let start = (0..bytes.len())
                    .find(|&start| bytes[start..].starts_with(&needle))
                    .ok_or_else(|| EditError::new(format!("the bytes do not hold `{find}`")))?;
                bytes.splice(start..start + needle.len(), expand(value, context)?);
            }
            _ => {}
        }
    }
    Ok(bytes)
}
