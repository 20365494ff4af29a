//! Joins the record cache and the routing under the library's one lock.
//!
//! One lock means that no call is routed between a change of a record and what follows from it.
//! No responder runs while it is held.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use super::cache::{CachedRecord, Heartbeats, OwnerChange, RecentMatches, RecordCache};
use super::context::LibraryContext;
use super::errors::host_disposed;
use super::routing::{RefuseLater, RoleAddress, RoleRoute, Routing};
use crate::control::calls::{LobbySeat, LobbyState, PreviousMatch};
use crate::control::chat::Said;
use crate::control::mail::Responder;
use crate::control::principal::bad_token;
use crate::host::{Error, Event, Seat};

pub(super) struct SharedState {
    context: Arc<LibraryContext>,
    locked: Mutex<LockedState>,
}

/// Other parts cannot put records into the cache, so the routing hears of every change.
pub(super) struct LockedState {
    cache: RecordCache,
    routing: Routing,
}

impl SharedState {
    pub fn new(context: Arc<LibraryContext>, refuse_later: RefuseLater) -> Self {
        let locked = LockedState {
            cache: RecordCache::new(&context.manifest, &context.host_id, context.timer.now()),
            routing: Routing::new(Arc::clone(&context), refuse_later),
        };
        Self {
            context,
            locked: Mutex::new(locked),
        }
    }

    pub fn context(&self) -> &LibraryContext {
        &self.context
    }

    pub fn lock(&self) -> MutexGuard<'_, LockedState> {
        self.locked.lock()
    }

    pub fn require_ready(&self) -> Result<(), Error> {
        self.lock().cache.require_ready()
    }

    /// Caches a record as its store has it now, and has the routing follow.
    pub fn put<R: CachedRecord>(&self, key: &str, record: Option<R>) {
        let mut locked = self.lock();
        if let Some(change) = R::put(&mut locked.cache, key, record, self.context.timer.now()) {
            self.follow(locked, &[change]);
        }
    }

    pub fn set_token_key(&self, key: [u8; 32]) {
        let mut locked = self.lock();
        let changes = locked.cache.set_token_key(key);
        self.follow(locked, &changes);
    }

    fn follow(&self, mut locked: MutexGuard<'_, LockedState>, changes: &[OwnerChange]) {
        let mut revoked = Vec::new();
        for change in changes {
            revoked.extend(locked.routing.follow(change));
            // What a store holds when it opens is no change to the game.
            if !locked.cache.is_opening() {
                for commander in &change.commanders {
                    self.context.events.emit(Event::CommanderStatus(
                        change.owner.clone(),
                        commander.id.clone(),
                        None,
                    ));
                }
            }
        }
        drop(locked);
        fail_all(&revoked, bad_token);
    }

    /// Ends every call that is still open, and refuses what comes later.
    pub fn close(&self) {
        let mut locked = self.lock();
        locked.cache.set_opened(Err(host_disposed()));
        let unserved = locked.routing.take_lobby_calls();
        let of_agents = locked.routing.take_agent_calls();
        drop(locked);
        fail_all(&of_agents, bad_token);
        fail_all(
            unserved.iter().map(|(_, call)| &call.responder),
            host_disposed,
        );
    }

    /// Ends the calls that wait for the lobby, and refuses later ones.
    pub fn close_lobby(&self) {
        let unserved = self.lock().routing.close_lobby();
        fail_all(
            unserved.iter().map(|(_, call)| &call.responder),
            host_disposed,
        );
    }
}

fn fail_all<'a>(calls: impl IntoIterator<Item = &'a Responder>, error: fn() -> Error) {
    for responder in calls {
        responder.respond(Err(error()));
    }
}

impl LockedState {
    pub fn cache(&self) -> &RecordCache {
        &self.cache
    }

    pub fn routing(&self) -> &Routing {
        &self.routing
    }

    pub fn routing_mut(&mut self) -> &mut Routing {
        &mut self.routing
    }

    /// No route depends on the hosts' heartbeats.
    pub fn hosts_mut(&mut self) -> &mut Heartbeats {
        self.cache.hosts_mut()
    }

    /// No route depends on the recent matches.
    pub fn recent_mut(&mut self) -> &mut RecentMatches {
        self.cache.recent_mut()
    }

    /// No route depends on the ladder.
    pub fn take_changed_entry(&mut self) -> Option<String> {
        self.cache.ladder_mut().take_changed()
    }

    pub fn set_opened(&mut self, result: Result<(), Error>) {
        self.cache.set_opened(result);
    }

    pub fn trust_tokens_until(&mut self, until: Instant) {
        self.cache.trust_tokens_until(until);
    }

    /// The route of a role. It fails unless the commander exists.
    pub fn route_of(&mut self, address: &RoleAddress) -> Result<&mut RoleRoute, Error> {
        self.cache.commander(&address.owner, &address.id)?;
        Ok(self
            .routing
            .commander_or_new(&address.id)
            .role_mut(address.role))
    }

    /// Passes what an agent has said on to its owner, unless that has been removed.
    pub fn add_said(&mut self, address: &RoleAddress, said: Said) {
        if self.cache.owners().get(&address.owner).is_some() {
            self.routing.add_said(address, said);
        }
    }

    /// What an agent without a seat observes.
    pub fn describe_lobby(&self, context: &LibraryContext, address: &RoleAddress) -> LobbyState {
        let route = self.routing.role(address);
        let offer = route.and_then(RoleRoute::offer);
        let is_ready = route.is_some_and(RoleRoute::is_ready);
        let seat = offer.map(|offer| {
            let seat = Seat {
                team: offer.team,
                role: address.role,
            };
            LobbySeat::new(seat, offer.preview.clone(), is_ready, offer.start)
        });
        LobbyState::new(
            &context.manifest,
            seat,
            self.previous_match(context, address),
            context.clock.now(),
        )
    }

    /// The receipt of the role's last match, until it is too old.
    fn previous_match(
        &self,
        context: &LibraryContext,
        address: &RoleAddress,
    ) -> Option<PreviousMatch> {
        let commander = self.cache.commander(&address.owner, &address.id).ok()?;
        let stored = commander.results.get(&context.manifest.roles[address.role]);
        let unsaved = self.routing.role(address).and_then(RoleRoute::receipt);
        let newest = [stored, unsaved]
            .into_iter()
            .flatten()
            .max_by_key(|receipt| receipt.at)?;
        let age_ms = context.now().saturating_sub(newest.at);
        (age_ms < context.receipt_ms).then(|| newest.clone().into())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;
    use crate::host::ErrorCode;
    use crate::library::fixtures::{OWNER, commander, context, owner};

    #[test]
    fn a_revoked_call_is_answered_outside_the_lock() {
        let state = Arc::new(SharedState::new(context(), Box::new(drop)));
        state.put(OWNER, Some(owner(&[commander("ada")])));
        let (answer, answered) = channel();
        let observed = Arc::clone(&state);
        let call = Responder::new(move |result| {
            answer
                .send((result.unwrap_err().code, observed.locked.is_locked()))
                .unwrap();
        });
        state
            .lock()
            .routing
            .commander_or_new("ada")
            .add_call(call, 0.0)
            .unwrap();

        state.put(OWNER, Some(owner(&[])));
        assert_eq!(answered.try_recv(), Ok((ErrorCode::BadToken, false)));
    }
}
