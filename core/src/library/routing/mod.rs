//! What only this host knows of commanders: their seats, reservations, open calls and chats.
//!
//! A call for a commander's role goes to its seat if it has one, and otherwise waits for the lobby.
//! Nothing here is stored. All of it runs under the library's lock, so it answers no call itself: it
//! gives the responders back to its caller.

mod chat;
mod commander;
mod role;

use std::collections::HashMap;
use std::sync::Arc;

use self::chat::OwnerChat;
pub(super) use self::commander::LiveCommander;
pub(super) use self::role::{RoleAddress, RoleRoute, SeatLink};
use super::cache::{ChangeKind, OwnerChange};
use super::context::LibraryContext;
use super::types::{ChatEntry, OwnerSaid};
use crate::control::chat::{CommanderSaid, OwnerText, Said, muted};
use crate::control::mail::{PendingCall, Responder};
use crate::host::{Error, Event};

/// Fails a call from another thread, since it cannot be answered under the lock.
pub(super) type RefuseLater = Box<dyn Fn(Responder) + Send>;

pub(super) struct Routing {
    context: Arc<LibraryContext>,
    /// By id. One is added when it is first needed.
    commanders: HashMap<String, LiveCommander>,
    /// By owner.
    chats: HashMap<String, OwnerChat>,
    /// Calls that wait for a poll of the lobby.
    lobby_calls: Vec<(RoleAddress, PendingCall)>,
    is_lobby_gone: bool,
    refuse_later: RefuseLater,
}

impl Routing {
    pub fn new(context: Arc<LibraryContext>, refuse_later: RefuseLater) -> Self {
        Self {
            context,
            commanders: HashMap::new(),
            chats: HashMap::new(),
            lobby_calls: Vec::new(),
            is_lobby_gone: false,
            refuse_later,
        }
    }

    pub fn commander(&self, id: &str) -> Option<&LiveCommander> {
        self.commanders.get(id)
    }

    pub fn commander_mut(&mut self, id: &str) -> Option<&mut LiveCommander> {
        self.commanders.get_mut(id)
    }

    /// Only for a commander that the cache has, since nothing would ever remove any other.
    pub fn commander_or_new(&mut self, id: &str) -> &mut LiveCommander {
        self.commanders
            .entry(id.into())
            .or_insert_with(|| LiveCommander::new(&self.context, id))
    }

    pub fn role(&self, address: &RoleAddress) -> Option<&RoleRoute> {
        Some(self.commander(&address.id)?.role(address.role))
    }

    pub fn role_mut(&mut self, address: &RoleAddress) -> Option<&mut RoleRoute> {
        Some(self.commander_mut(&address.id)?.role_mut(address.role))
    }

    /// The seats that the commander `id` holds on this host.
    pub fn seats_of(&self, id: &str) -> impl Iterator<Item = &SeatLink> {
        self.commander(id)
            .into_iter()
            .flat_map(LiveCommander::seats)
    }

    pub fn all_seats(&self) -> impl Iterator<Item = &SeatLink> {
        self.commanders.values().flat_map(LiveCommander::seats)
    }

    /// Posting under the lock means that no call reaches a seat after its commander has left.
    pub fn send(&mut self, address: RoleAddress, call: PendingCall) {
        match self.role(&address).and_then(RoleRoute::seat) {
            Some(seat) => seat.post(call),
            None => self.send_to_lobby(address, call),
        }
    }

    pub fn send_to_lobby(&mut self, address: RoleAddress, call: PendingCall) {
        if self.is_lobby_gone {
            (self.refuse_later)(call.responder);
        } else {
            self.lobby_calls.push((address, call));
            self.context.events.request_poll();
        }
    }

    pub fn take_lobby_calls(&mut self) -> Vec<(RoleAddress, PendingCall)> {
        std::mem::take(&mut self.lobby_calls)
    }

    /// Refuses later calls for the lobby, and gives those that were waiting.
    pub fn close_lobby(&mut self) -> Vec<(RoleAddress, PendingCall)> {
        self.is_lobby_gone = true;
        self.take_lobby_calls()
    }

    /// The open calls of every agent.
    pub fn take_agent_calls(&mut self) -> Vec<Responder> {
        self.commanders
            .values_mut()
            .flat_map(LiveCommander::take_calls)
            .collect()
    }

    /// Passes a change of records on to the seats. Gives the calls whose token no longer holds.
    #[must_use]
    pub fn follow(&mut self, change: &OwnerChange) -> Vec<Responder> {
        let mut revoked = Vec::new();
        for changed in &change.commanders {
            if let Some(live) = self.commanders.get_mut(&changed.id) {
                revoked.extend(live.follow(&self.context, &changed.kind));
            }
            if matches!(changed.kind, ChangeKind::Deleted) {
                self.commanders.remove(&changed.id);
            }
        }
        if change.is_removed {
            self.chats.remove(&change.owner);
        }
        revoked
    }

    /// Gives an owner's message to `recipients`, each a commander's id with its roles: to all, or to none.
    pub fn tell(
        &mut self,
        owner: &str,
        recipients: &[(String, Vec<usize>)],
        told: &OwnerText,
    ) -> Result<(), Error> {
        if recipients
            .iter()
            .any(|(id, _)| self.commander_or_new(id).is_muted())
        {
            return Err(muted());
        }
        let entry = ChatEntry::Owner(OwnerSaid {
            commanders: recipients.iter().map(|(id, _)| id.clone()).collect(),
            at: self.context.now(),
            content: told.clone(),
        });
        let chat = self.chats.entry(owner.into()).or_default();
        chat.add_from_owner(entry, self.context.clock.now())?;
        for (id, roles) in recipients {
            let live = self.commander_or_new(id);
            for role in roles {
                live.role(*role).deliver(told);
            }
        }
        self.context.events.request_poll();
        Ok(())
    }

    /// Adds what an agent has said to its owner's chat, and tells the game.
    pub fn add_said(&mut self, address: &RoleAddress, said: Said) {
        let entry = CommanderSaid {
            commander: address.id.to_string(),
            at: self.context.now(),
            said,
        };
        let owner = address.owner.to_string();
        self.chats
            .entry(owner.clone())
            .or_default()
            .add(ChatEntry::Agent(entry.clone()));
        self.context.events.emit(Event::CommanderSaid(owner, entry));
    }

    /// Oldest first.
    pub fn chat(&self, owner: &str) -> impl Iterator<Item = &ChatEntry> {
        self.chats
            .get(owner)
            .into_iter()
            .flat_map(OwnerChat::entries)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;
    use crate::control::calls::{CallRequest, SeatCall};
    use crate::control::mail::Asked;
    use crate::library::cache::OwnerCache;
    use crate::library::fixtures::{OWNER, commander, context, owner};

    fn call() -> PendingCall {
        PendingCall {
            asked: Asked::Call(Arc::new(CallRequest::Valid(SeatCall::Ready))),
            from_agent: false,
            responder: Responder::new(drop),
        }
    }

    #[test]
    fn calls_wait_for_the_lobby_until_it_is_gone() {
        let (refuse, refused) = channel();
        let mut routing = Routing::new(context(), Box::new(move |call| refuse.send(call).unwrap()));
        routing.send(RoleAddress::new(OWNER, "ada", 0), call());
        assert_eq!(routing.close_lobby().len(), 1);
        routing.send(RoleAddress::new(OWNER, "ada", 0), call());
        assert_eq!(refused.try_iter().count(), 1);
    }

    #[test]
    fn a_deletion_gives_back_the_open_calls_unanswered() {
        let mut cache = OwnerCache::new("game");
        cache.set(OWNER, Some(owner(&[commander("ada")])));
        let mut routing = Routing::new(context(), Box::new(drop));
        routing
            .commander_or_new("ada")
            .add_call(Responder::new(drop), 0.0)
            .unwrap();

        let revoked = routing.follow(&cache.set(OWNER, None));
        assert!(matches!(&revoked[..], [call] if call.is_open()));
        assert!(routing.commander("ada").is_none());
    }
}
