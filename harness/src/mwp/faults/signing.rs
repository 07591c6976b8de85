//! From unsigned content and edits to a Signed Document.

use serde_json::json;
use wirefault_core::json::Json;

use super::apply::{edit_bytes, edit_tree, spelling};
use super::context::{Overlay, expand_text, reading};
use super::edit::WhichTime;
use super::{Edit, EditError, FaultContext, Target, forge};
use crate::mwp::oracle::{Kind, Timestamp, stages};

#[derive(Clone, Debug)]
pub(crate) struct Signed {
    pub(crate) tree: Json,
    pub(crate) bytes: Vec<u8>,
}

/// Signs a Command for a live server. Byte-level edits are left to `edit_frame`.
pub(crate) fn sign_command(
    command: &Json,
    edits: &[Edit],
    context: &dyn FaultContext,
) -> Result<Signed, EditError> {
    sign(Kind::Command, command, edits, context)
}

/// Signs a document that stands alone, byte-level edits included.
pub(crate) fn sign_document(
    kind: Kind,
    content: &Json,
    edits: &[Edit],
    context: &dyn FaultContext,
) -> Result<Signed, EditError> {
    let Signed { tree, bytes } = sign(kind, content, edits, context)?;
    let bytes = edit_bytes(bytes, of_document(edits), &reading(&tree, context))?;
    Ok(Signed { tree, bytes })
}

fn of_document(edits: &[Edit]) -> impl Iterator<Item = &Edit> {
    edits.iter().filter(|edit| matches!(edit.target(), Target::Content | Target::Signed))
}

/// Content outside the data model is signed as a careless verifier would canonicalize it, so that
/// such a verifier accepts the document instead of refusing it by luck.
fn sign(
    kind: Kind,
    content: &Json,
    edits: &[Edit],
    context: &dyn FaultContext,
) -> Result<Signed, EditError> {
    let on = |target| edits.iter().filter(move |edit| edit.target() == target);
    let mut draft = Draft::new(kind, content)?;
    let (mut role, mut claim, mut forgery, mut over) = ("valid", None, None, None);
    for edit in on(Target::Content) {
        match edit {
            Edit::Key { role: signer, claim: named } => (role, claim) = (signer, named.as_deref()),
            Edit::Sign { forgery: how, over: what } => {
                (forgery, over) = (how.or(forgery), what.or(over))
            }
            _ => draft.edit(edit, context)?,
        }
    }
    let key =
        |role| context.key(role).ok_or_else(|| EditError::new(format!("there is no `{role}` key")));
    let mut envelope =
        Json::from(json!({"algorithm": "Ed25519", "keyId": key(claim.unwrap_or(role))?.0}));
    envelope.set("/createdAt", draft.created_at.as_str().into())?;
    let message = forge::message(&draft.tree, &envelope, over);
    let value = forge::signature(&key(role)?.1, &message, forgery);
    envelope.set("/value", value.as_str().into())?;
    draft.tree.set("/signature", envelope)?;
    on(Target::Signed).try_for_each(|edit| draft.edit(edit, context))?;
    Ok(Signed { bytes: spelling(of_document(edits)).write(&draft.tree), tree: draft.tree })
}

struct Draft {
    kind: Kind,
    tree: Json,
    /// The protected instant, which outlives an edit that makes its text unreadable.
    time: Timestamp,
    created_at: String,
}

impl Draft {
    fn new(kind: Kind, content: &Json) -> Result<Draft, EditError> {
        let text = content.get(kind.time_pointer()).and_then(Json::as_str).unwrap_or_default();
        let time = Timestamp::parse(text)
            .ok_or_else(|| EditError::new(format!("{} is not a timestamp", kind.time_pointer())))?;
        Ok(Draft {
            kind,
            tree: stages::without_signature(content),
            time,
            created_at: text.to_owned(),
        })
    }

    fn edit(&mut self, edit: &Edit, context: &dyn FaultContext) -> Result<(), EditError> {
        let pointer = self.kind.time_pointer();
        let Edit::Time { on, shift, form, only } = edit else {
            edit_tree(&mut self.tree, edit, context)?;
            // Setting the protected time like any other member is one fault, not two.
            if matches!(edit, Edit::Set { path, .. } if path == pointer)
                && let Some(text) = self.tree.get(pointer).and_then(Json::as_str)
                && let Some(time) = Timestamp::parse(text)
            {
                (self.time, self.created_at) = (time, text.to_owned());
            }
            return Ok(());
        };
        let time = self.time.plus_seconds(*shift);
        let text = match form {
            Some(form) => {
                expand_text(form, &Overlay(context, |name: &str| time_part(&time, name)))?
            }
            None => time.to_string(),
        };
        if *only != Some(WhichTime::Signature) {
            self.tree.set(pointer, text.as_str().into())?;
            self.time = Timestamp::parse(&text).unwrap_or(time);
        }
        if *only != Some(WhichTime::Document) {
            if *on == Target::Signed {
                self.tree.set("/signature/createdAt", text.as_str().into())?;
            }
            self.created_at = text;
        }
        Ok(())
    }
}

fn time_part(time: &Timestamp, name: &str) -> Option<String> {
    match name {
        "date" => Some(time.date()),
        "clock" => Some(time.clock()),
        "fraction" => Some(time.fraction()),
        _ => None,
    }
}
