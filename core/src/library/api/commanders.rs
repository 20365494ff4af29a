//! Owners and their commanders.

use std::sync::Arc;

use super::role::CommanderRole;
use crate::control::calls::CallResult;
use crate::control::chat::OwnerText;
use crate::control::inbox::ApprovalDecision;
use crate::control::policy::ChangeResult;
use crate::library::commanders::Roster;
use crate::library::context::SettingsChange;
use crate::library::errors::unexpected_result;
use crate::library::parts::Parts;
use crate::library::pending::Pending;
use crate::library::records::is_owner_id;
use crate::library::routing::RoleAddress;
use crate::library::transactions::Transactions;
use crate::library::types::{
    ChatEntry, CommanderIdentity, CommanderStatus, Revalidated, SettingsPatch, StoredSource,
};
use crate::model::{ArgPath, Error};
use crate::schema::SchemaCode;

pub(crate) fn check_owner_id(owner: &str) -> Result<(), Error> {
    if is_owner_id(owner) {
        return Ok(());
    }
    Err(ArgPath::argument("owner").fault(
        SchemaCode::Pattern,
        "string (8 to 64 of A-Z, a-z, 0-9, _ and -)",
    ))
}

/// Players' lasting identities. An unknown owner or id is `invalid`.
///
/// What writes ends once the write is durable. What reads is `busy` until the library is ready.
#[derive(Clone, Copy)]
pub struct CommandersHandle<'a> {
    parts: &'a Arc<Parts>,
}

impl<'a> CommandersHandle<'a> {
    pub(in crate::library) fn new(parts: &'a Arc<Parts>) -> Self {
        Self { parts }
    }

    /// Every owner's id.
    pub fn owners(self) -> Result<Vec<String>, Error> {
        self.parts.roster.owner_ids()
    }

    /// Whether the owner exists.
    pub fn has(self, owner: &str) -> Result<bool, Error> {
        self.parts.roster.has_owner(owner)
    }

    /// The ids of the owner's commanders.
    pub fn ids(self, owner: &str) -> Result<Vec<String>, Error> {
        self.parts.roster.commander_ids(owner)
    }

    /// The status of each of the owner's commanders.
    pub fn roster(self, owner: &str) -> Result<Vec<CommanderStatus>, Error> {
        self.parts.roster.statuses(owner)
    }

    /// The status of one commander.
    pub fn status(self, owner: &str, id: &str) -> Result<CommanderStatus, Error> {
        self.parts.roster.status(owner, id)
    }

    /// The commander's roles, as positions in `manifest.roles`.
    pub fn roles(self, owner: &str, id: &str) -> Result<Vec<usize>, Error> {
        self.parts.roster.roles(owner, id)
    }

    /// One of the commander's roles, through which its owner deploys, practises and reserves.
    pub fn role(self, owner: &str, id: &str, role: usize) -> Result<CommanderRole<'a>, Error> {
        if !self.roles(owner, id)?.contains(&role) {
            return Err(
                ArgPath::argument("role").fault(SchemaCode::Enum, "one of the commander's roles")
            );
        }
        Ok(CommanderRole::new(
            self.parts,
            RoleAddress::new(owner, id, role),
        ))
    }

    /// The token for the commander's agent.
    pub fn token(self, owner: &str, id: &str) -> Result<String, Error> {
        self.parts.roster.token(owner, id)
    }

    /// Makes the owner unless it exists, and gives its roster. Its id is 8 to 64 of `A-Z a-z 0-9 _ -`.
    pub fn ensure(self, owner: &str) -> Pending<Vec<CommanderStatus>> {
        self.with_owner(owner, |roster, tx, owner| roster.ensure_owner(tx, owner))
    }

    /// Deletes the owner with its commanders, whose seats go to bots. Its pool entries stay.
    pub fn remove(self, owner: &str) -> Pending<()> {
        self.with_owner(owner, |roster, tx, owner| roster.remove_owner(tx, owner))
    }

    /// Makes a commander. An owner may have 64.
    pub fn create(self, owner: &str, identity: CommanderIdentity) -> Pending<CommanderStatus> {
        self.with_owner(owner, move |roster, tx, owner| {
            let identity = identity.checked(&tx.context().manifest)?;
            roster.create(tx, owner, identity)
        })
    }

    /// Replaces the commander's identity. It is `busy` while the commander is seated.
    pub fn rename(
        self,
        owner: &str,
        id: &str,
        identity: CommanderIdentity,
    ) -> Pending<CommanderStatus> {
        let id = id.to_owned();
        self.with_owner(owner, move |roster, tx, owner| {
            let identity = identity.checked(&tx.context().manifest)?;
            roster.rename(tx, owner, &id, &identity)
        })
    }

    /// Changes the commander's settings. Its live seats follow at once.
    pub fn update(self, owner: &str, id: &str, patch: SettingsPatch) -> Pending<CommanderStatus> {
        self.update_with(
            owner,
            id,
            SettingsChange::checked(&self.parts.context().manifest, patch),
        )
    }

    /// It takes the fault of a bad change too, since an unknown commander is reported before that.
    pub(crate) fn update_with(
        self,
        owner: &str,
        id: &str,
        change: Result<SettingsChange, Error>,
    ) -> Pending<CommanderStatus> {
        let id = id.to_owned();
        self.with_owner(owner, move |roster, tx, owner| match change {
            Ok(change) => roster.update_settings(tx, owner, &id, &change),
            Err(fault) => tx.update_commander(owner, &id, |_, _, _| Err(fault.clone())),
        })
    }

    /// Deletes the commander and its policies. It is `busy` while the commander is seated.
    pub fn delete(self, owner: &str, id: &str) -> Pending<()> {
        let id = id.to_owned();
        self.with_owner(owner, move |roster, tx, owner| {
            roster.delete(tx, owner, &id)
        })
    }

    /// Gives a new token. The old one stops, and its open calls end.
    pub fn rotate(self, owner: &str, id: &str) -> Pending<String> {
        let id = id.to_owned();
        self.with_owner(owner, move |roster, tx, owner| {
            roster.rotate_token(tx, owner, &id)
        })
    }

    /// The code of a version that the commander keeps, stale or not. Show it only to its owner.
    pub fn source(self, owner: &str, id: &str, version: u32) -> Pending<StoredSource> {
        let id = id.to_owned();
        self.with_owner(owner, move |roster, tx, owner| {
            roster.source(tx, owner, &id, version)
        })
    }

    /// Probes stale policies again in the lobby, and keeps those that pass: one commander's, one
    /// owner's, or with neither everyone's and the pool's.
    pub fn revalidate(
        self,
        owner: Option<&str>,
        id: Option<&str>,
    ) -> Result<Pending<Vec<Revalidated>>, Error> {
        let (pending, responder) = Pending::with_responder();
        self.parts.revalidator.request(owner, id, responder)?;
        Ok(pending)
    }

    /// Answers a supervised agent's proposal. A rejection gives `None`. It needs the game.
    pub fn resolve_approval(
        self,
        owner: &str,
        id: &str,
        decision: &ApprovalDecision,
    ) -> Result<Pending<Option<ChangeResult>>, Error> {
        let (pending, responder) = Pending::with_responder();
        self.parts
            .owners
            .resolve_approval(owner, id, decision, responder)?;
        Ok(pending.and_then(|result| match result {
            CallResult::Change(change) => Ok(Some(*change)),
            CallResult::Nothing => Ok(None),
            _ => Err(unexpected_result()),
        }))
    }

    /// Gives a message to every role of the commanders `ids`.
    pub fn tell(self, owner: &str, ids: &[String], text: &OwnerText) -> Result<(), Error> {
        self.parts.owners.tell(owner, ids, text)
    }

    /// The owner's last 100 messages on this host, oldest first.
    pub fn chat(self, owner: &str) -> Result<Vec<ChatEntry>, Error> {
        self.parts.owners.chat(owner)
    }

    pub(crate) fn require_ready(self) -> Result<(), Error> {
        self.parts.state.require_ready()
    }

    /// Runs `work` on the store's thread. The owner's id becomes a key there, so it is checked first.
    fn with_owner<T: Send + 'static>(
        self,
        owner: &str,
        work: impl FnOnce(&Roster, &mut Transactions, &str) -> Result<T, Error> + Send + 'static,
    ) -> Pending<T> {
        let owner = owner.to_owned();
        self.parts.on_store(move |parts, tx| {
            check_owner_id(&owner)?;
            work(&parts.roster, tx, &owner)
        })
    }
}
