//! The nine Signed Documents, and who must sign each (MWP-SDV-001).

use wirefault_core::json::Json;

use super::{Kind, Principal};

/// Whose key may sign a document.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Signer {
    Exactly(Principal),
    AnyService,
}

impl Kind {
    /// Where the protected signed time is.
    pub(crate) fn time_pointer(self) -> &'static str {
        match self {
            Kind::AgentCard | Kind::Command => "/issuedAt",
            Kind::Approval | Kind::Event => "/occurredAt",
            Kind::Artifact | Kind::Evidence | Kind::GroupSnapshot => "/createdAt",
            Kind::ContextPackage => "/generatedAt",
            Kind::ExtensionProfile => "/approvedAt",
        }
    }

    pub(crate) fn signer(self, document: &Json) -> Option<Signer> {
        let member = match self {
            Kind::AgentCard => return Some(Signer::AnyService),
            Kind::Artifact => {
                let id = document.get("/producer/agentId")?.as_str()?.to_owned();
                return Some(Signer::Exactly(Principal { category: "agent".to_owned(), id }));
            }
            Kind::Approval => "approver",
            Kind::Command => "actor",
            Kind::ContextPackage | Kind::Evidence => "generatedBy",
            Kind::Event => "acceptedBy",
            Kind::ExtensionProfile => "approvedBy",
            Kind::GroupSnapshot => "createdBy",
        };
        Principal::from_json(document.member(member)?).map(Signer::Exactly)
    }
}

impl Principal {
    pub(crate) fn from_json(actor: &Json) -> Option<Principal> {
        let text = |name| Some(actor.member(name)?.as_str()?.to_owned());
        Some(Principal { category: text("type")?, id: text("id")? })
    }
}

impl Signer {
    pub(crate) fn admits(&self, principal: &Principal) -> bool {
        match self {
            Signer::Exactly(expected) => expected == principal,
            Signer::AnyService => principal.category == "service",
        }
    }
}
