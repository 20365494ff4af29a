//! What an agent reaches with its commander's token.

use std::sync::Arc;

use crate::control::mail::{Debrief, MatchPosition, PendingCall};
use crate::control::principal::{TokenHash, bad_token};
use crate::host::{Error, ErrorCode};
use crate::library::routing::RoleAddress;
use crate::library::state::SharedState;
use crate::library::transactions::StoreQueue;
use crate::library::types::CommanderPrincipal;
use crate::model::{ArgPath, RoleName};

/// An agent may leave out the role if its commander `holds` only one.
fn choose_role(asked: Option<usize>, holds: &[usize]) -> Result<usize, Error> {
    match (asked, holds) {
        (Some(role), _) if holds.contains(&role) => Ok(role),
        (None, [only]) => Ok(*only),
        (None, [_, ..]) => Err(ArgPath::argument("role").missing("one of your roles")),
        _ => Err(ErrorCode::Forbidden.because("the commander does not have this role")),
    }
}

pub(in crate::library) struct AgentAccess {
    state: Arc<SharedState>,
    queue: StoreQueue,
}

impl AgentAccess {
    pub fn new(state: Arc<SharedState>, queue: StoreQueue) -> Self {
        Self { state, queue }
    }

    pub fn trusts_tokens(&self) -> bool {
        self.state
            .lock()
            .cache()
            .owners()
            .trusts_tokens(&self.state.context().timer)
    }

    pub fn knows_token(&self, token: &TokenHash) -> bool {
        let locked = self.state.lock();
        let cache = locked.cache();
        cache.require_ready().is_ok()
            && cache.owners().trusts_tokens(&self.state.context().timer)
            && cache.owners().holder_of(token).is_some()
    }

    pub fn describe_token(&self, token: &TokenHash) -> Option<CommanderPrincipal> {
        let context = self.state.context();
        let locked = self.state.lock();
        let cache = locked.cache();
        if !cache.owners().trusts_tokens(&context.timer) {
            return None;
        }
        let (owner, id) = cache.owners().holder_of(token)?;
        let roles = context.roles_of(cache.commander(owner, id).ok()?);
        let roles: Vec<_> = roles
            .into_iter()
            .map(|role| RoleName::of(&context.manifest, role))
            .collect();
        Some(CommanderPrincipal {
            owner: owner.into(),
            id: id.into(),
            roles,
        })
    }

    /// Each role of the token's commander, with its seat on this host if it has one.
    pub fn roles(&self, token: &TokenHash) -> Option<Vec<(usize, Option<MatchPosition>)>> {
        let state = self.state.lock();
        let (owner, id) = state.cache().owners().holder_of(token)?;
        let roles = self
            .state
            .context()
            .roles_of(state.cache().commander(owner, id).ok()?);
        let live = state.routing().commander(id);
        let position = |role| live?.role(role).position();
        Some(
            roles
                .into_iter()
                .map(|role| (role, position(role)))
                .collect(),
        )
    }

    /// What the role's last match left for its agent.
    pub fn debrief(&self, token: &TokenHash, role: usize) -> Option<Debrief> {
        let state = self.state.lock();
        let (_, id) = state.cache().owners().holder_of(token)?;
        state.routing().commander(id)?.role(role).debrief().cloned()
    }

    /// Sends a call to the seat of `role`, or else to the lobby, and notes that the agent is there.
    pub fn send(
        &self,
        token: &TokenHash,
        role: Option<usize>,
        call: PendingCall,
    ) -> Result<(), Error> {
        let context = self.state.context();
        let mut state = self.state.lock();
        let now = context.clock.now();
        state.cache().require_ready().map_err(Error::for_agent)?;
        let (owner, id) = state
            .cache()
            .owners()
            .holder_of(token)
            .ok_or_else(bad_token)?;
        if !state.cache().owners().trusts_tokens(&context.timer) {
            return Err(ErrorCode::Internal
                .because("the host cannot check tokens until it reaches its store again"));
        }
        let role = choose_role(role, &context.roles_of(state.cache().commander(owner, id)?))?;
        let address = RoleAddress::new(owner, id, role);

        let live = state.routing_mut().commander_or_new(&address.id);
        let was_connected = live.is_connected(now);
        live.add_call(call.responder.clone(), now)?;
        let must_save_presence = live.take_seen_save(now);
        if !was_connected {
            address.announce(context);
        }
        state.routing_mut().send(address.clone(), call);
        drop(state);

        if must_save_presence {
            self.queue
                .edit_commander_in_background(&address, move |commander| {
                    commander.last_seen_at = commander.last_seen_at.max(Some(now as u64));
                });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_role_may_be_left_out_only_if_there_is_one() {
        assert_eq!(choose_role(None, &[1]), Ok(1));
        assert_eq!(
            choose_role(Some(0), &[1]).unwrap_err().code,
            ErrorCode::Forbidden
        );
        assert_eq!(
            choose_role(None, &[0, 1]).unwrap_err().code,
            ErrorCode::Invalid
        );
    }
}
