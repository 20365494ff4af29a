//! What an owner, or the game for them, asks of commanders on this host. None of it is stored.

use std::sync::Arc;

use crate::data::Tape;
use crate::host::chat::Telling;
use crate::host::desk::no_such_approval;
use crate::host::mailbox::Letter;
use crate::host::{Error, Method, Responder};
use crate::library::routing::{RoleAddress, SeatOffer};
use crate::library::state::SharedState;
use crate::object;

pub(in crate::library) struct OwnerAccess {
    state: Arc<SharedState>,
}

impl OwnerAccess {
    pub fn new(state: Arc<SharedState>) -> Self {
        Self { state }
    }

    /// Shows a future seat to the role's agent, or with `None` takes that back.
    pub fn reserve(&self, address: &RoleAddress, offer: Option<SeatOffer>) -> Result<(), Error> {
        let mut state = self.state.lock();
        state.cache.commander(&address.owner, &address.id)?;
        state
            .routing
            .commander_or_new(&address.id)
            .reserve(address.role, offer)?;
        address.announce(self.state.context());
        Ok(())
    }

    /// Gives a message to every role of the commanders `ids`.
    pub fn tell(&self, owner: &str, ids: &[String], told: &Telling) -> Result<(), Error> {
        let mut state = self.state.lock();
        let commanders = state.cache.owner(owner)?.commanders.iter();
        let recipients: Vec<_> = commanders
            .filter(|commander| ids.contains(&commander.id))
            .map(|commander| {
                (
                    commander.id.clone(),
                    self.state.context().roles_of(commander),
                )
            })
            .collect();
        state.routing.tell(owner, &recipients, told)
    }

    /// The last messages to and from the owner's commanders, oldest first.
    pub fn chat(&self, owner: &str) -> Result<Vec<Tape>, Error> {
        let state = self.state.lock();
        state.cache.owner(owner)?;
        Ok(state.routing.chat(owner).cloned().collect())
    }

    /// Makes a seat call as the owner, on the role's seat or else in the lobby.
    pub fn call(
        &self,
        address: RoleAddress,
        method: Method,
        args: Option<Tape>,
        responder: Responder,
    ) -> Result<(), Error> {
        let letter = Letter {
            method: Some(method),
            args: args.map(Arc::new),
            from_agent: false,
            responder,
        };
        let mut state = self.state.lock();
        state.cache.commander(&address.owner, &address.id)?;
        // An owner's practice is not that of any match.
        if method == Method::Practice {
            state.routing.send_to_lobby(address, letter);
        } else {
            state.routing.send(address, letter);
        }
        Ok(())
    }

    /// Sends the owner's decision to whichever role holds the approval.
    pub fn resolve_approval(
        &self,
        owner: &str,
        id: &str,
        approval_id: &str,
        approve: bool,
        responder: Responder,
    ) -> Result<(), Error> {
        let args = object! { "id" => approval_id, "approve" => approve };
        let letter = Letter {
            method: None,
            args: Some(Arc::new(args)),
            from_agent: false,
            responder,
        };
        let mut state = self.state.lock();
        state.cache.commander(owner, id)?;
        let routes = state.routing.commander_or_new(id).roles();
        let role = routes
            .iter()
            .position(|route| route.desk().holds_approval(approval_id));
        let address = RoleAddress::new(owner, id, role.ok_or_else(no_such_approval)?);
        state.routing.send(address, letter);
        Ok(())
    }
}
