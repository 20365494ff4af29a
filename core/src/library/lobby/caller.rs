//! A call that the lobby has taken up.

use std::sync::Arc;

use crate::control::inbox::AgentInbox;
use crate::control::mail::PendingCall;
use crate::control::settings::SeatSettings;
use crate::host::{CallResult, Channel, Error, ErrorCode, Event, Method, Reviewer, Trace};
use crate::library::commanders::RoleVersions;
use crate::library::routing::RoleAddress;
use crate::library::state::SharedState;
use crate::library::transactions::StoreQueue;
use crate::process::OwnerId;

/// The call, and what its role had when the lobby took it up. None of it changes afterwards.
pub(super) struct Caller {
    pub address: RoleAddress,
    pub call: PendingCall,
    pub settings: SeatSettings,
    pub inbox: AgentInbox,
    pub versions: RoleVersions,
    state: Arc<SharedState>,
}

impl Caller {
    /// `None` if the role has been seated since the call was sent, and the call has followed it.
    pub fn admit(
        state: &Arc<SharedState>,
        queue: &StoreQueue,
        address: RoleAddress,
        call: PendingCall,
    ) -> Result<Option<Self>, Error> {
        let mut locked = state.lock();
        let settings = state
            .context()
            .settings
            .of(locked.cache().commander(&address.owner, &address.id)?);
        let route = locked.route_of(&address)?;
        let is_owners_practice = !call.from_agent && call.method() == Some(Method::Practice);
        if route.seat().is_some() && !is_owners_practice {
            locked.routing_mut().send(address, call);
            return Ok(None);
        }
        Ok(Some(Self {
            inbox: route.inbox().clone(),
            versions: RoleVersions::new(Arc::clone(state), queue.clone(), address.clone()),
            state: Arc::clone(state),
            address,
            call,
            settings,
        }))
    }

    pub fn owner_id(&self) -> OwnerId {
        OwnerId::of(&*self.address.owner)
    }

    /// Whether it still waits for its answer.
    pub fn reviewer(&self) -> Reviewer {
        Reviewer::Commander(Arc::clone(&self.address.id), self.address.role)
    }

    pub fn is_open(&self) -> bool {
        self.call.responder.is_open()
    }

    pub fn answer(&self, result: Result<CallResult, Error>) {
        if !self.call.from_agent {
            return self.call.responder.respond(result);
        }
        let context = self.state.context();
        if self.is_open()
            && let Some(live) = self
                .state
                .lock()
                .routing_mut()
                .commander_mut(&self.address.id)
        {
            live.mark_seen(context.clock.now());
        }
        // An agent is not told what went wrong inside the game, so the game's developer is.
        if let Err(error) = &result
            && error.code == ErrorCode::GameFailed
        {
            context.events.emit(Event::Trace(Trace::CallbackFailed {
                channel: Channel::Practice,
                cause: error.message.clone(),
                first: true,
            }));
        }
        self.call
            .responder
            .respond(result.map_err(Error::for_agent));
    }
}
