//! What an owner, or the game for them, asks of commanders on this host. None of it is stored.

use std::sync::Arc;

use crate::control::calls::CallRequest;
use crate::control::chat::OwnerText;
use crate::control::inbox::{ApprovalDecision, no_such_approval};
use crate::control::mail::{Asked, PendingCall, Responder};
use crate::host::{Error, Method};
use crate::library::errors::unknown_commander;
use crate::library::routing::RoleAddress;
use crate::library::state::SharedState;
use crate::library::types::{ChatEntry, Reservation};

pub(in crate::library) struct OwnerAccess {
    state: Arc<SharedState>,
}

impl OwnerAccess {
    pub fn new(state: Arc<SharedState>) -> Self {
        Self { state }
    }

    /// Shows a future seat to the role's agent, or with `None` takes that back.
    pub fn reserve(&self, address: &RoleAddress, offer: Option<Reservation>) -> Result<(), Error> {
        let mut state = self.state.lock();
        state.cache().commander(&address.owner, &address.id)?;
        state
            .routing_mut()
            .commander_or_new(&address.id)
            .reserve(address.role, offer)?;
        address.announce(self.state.context());
        Ok(())
    }

    /// Gives a message to every role of the commanders `ids`.
    pub fn tell(&self, owner: &str, ids: &[String], told: &OwnerText) -> Result<(), Error> {
        let mut state = self.state.lock();
        let record = state.cache().owner(owner)?;
        if ids.iter().any(|id| record.commander(id).is_none()) {
            return Err(unknown_commander());
        }
        let recipients: Vec<_> = record
            .commanders
            .iter()
            .filter(|commander| ids.contains(&commander.id))
            .map(|commander| {
                (
                    commander.id.clone(),
                    self.state.context().roles_of(commander),
                )
            })
            .collect();
        state.routing_mut().tell(owner, &recipients, told)
    }

    /// The last messages to and from the owner's commanders, oldest first.
    pub fn chat(&self, owner: &str) -> Result<Vec<ChatEntry>, Error> {
        let state = self.state.lock();
        state.cache().owner(owner)?;
        Ok(state.routing().chat(owner).cloned().collect())
    }

    /// Makes a seat call as the owner, on the role's seat or else in the lobby.
    pub fn call(
        &self,
        address: RoleAddress,
        request: CallRequest,
        responder: Responder,
    ) -> Result<(), Error> {
        let method = request.method();
        let call = PendingCall {
            asked: Asked::Call(Arc::new(request)),
            from_agent: false,
            responder,
        };
        let mut state = self.state.lock();
        state.cache().commander(&address.owner, &address.id)?;
        // An owner's practice is not that of any match.
        if method == Method::Practice {
            state.routing_mut().send_to_lobby(address, call);
        } else {
            state.routing_mut().send(address, call);
        }
        Ok(())
    }

    /// Sends the owner's decision to whichever role holds the approval.
    pub fn resolve_approval(
        &self,
        owner: &str,
        id: &str,
        decision: &ApprovalDecision,
        responder: Responder,
    ) -> Result<(), Error> {
        let call = PendingCall {
            asked: Asked::Decision(decision.clone()),
            from_agent: false,
            responder,
        };
        let mut state = self.state.lock();
        state.cache().commander(owner, id)?;
        let routes = state.routing_mut().commander_or_new(id).roles();
        let role = routes
            .iter()
            .position(|route| route.inbox().holds_approval(&decision.id));
        let address = RoleAddress::new(owner, id, role.ok_or_else(no_such_approval)?);
        state.routing_mut().send(address, call);
        Ok(())
    }
}
