//! What the library knows of a commander by its token, for the gateway above it.

use super::Library;
use crate::data::Tape;
use crate::host::mailbox::{Letter, Whereabouts};
use crate::host::tokens::Hash;
use crate::host::{Error, Event};
use crate::object;

impl Library {
    pub(crate) fn knows_token(&self, token: &Hash) -> bool {
        let state = self.core.state.lock();
        state.require_ready().is_ok() && state.trusts_tokens() && state.tokens.contains_key(token)
    }

    pub(crate) fn cannot_verify_tokens(&self) -> bool {
        !self.core.state.lock().trusts_tokens()
    }

    /// `{kind: "commander", owner, id, roles}`.
    pub(crate) fn describe_token(&self, token: &Hash) -> Option<Tape> {
        let state = self.core.state.lock();
        let (owner, id) = state.tokens.get(token).filter(|_| state.trusts_tokens())?;
        let roles = self.core.roles_of(state.commander(owner, id).ok()?);
        let roles: Vec<_> = roles
            .into_iter()
            .map(|role| &self.core.manifest.roles[role])
            .collect();
        Some(object! { "kind" => "commander", "owner" => owner, "id" => id, "roles" => roles })
    }

    /// Each of its roles, with its seat on this host if it has one.
    pub(crate) fn lanes_of(&self, token: &Hash) -> Vec<(usize, Option<Whereabouts>)> {
        let state = self.core.state.lock();
        let Some(commander) = state
            .tokens
            .get(token)
            .and_then(|(owner, id)| state.commander(owner, id).ok())
        else {
            return Vec::new();
        };
        let live = state.live.get(&commander.id);
        self.core
            .roles_of(commander)
            .into_iter()
            .map(|role| (role, live.and_then(|live| live.lanes[role].whereabouts())))
            .collect()
    }

    pub(crate) fn debrief(&self, token: &Hash, role: usize) -> Option<Tape> {
        let state = self.core.state.lock();
        state.live.get(&state.tokens.get(token)?.1)?.lanes[role]
            .debrief
            .clone()
    }

    pub(crate) fn send(
        &self,
        token: &Hash,
        role: Option<usize>,
        letter: Letter,
    ) -> Result<(), Error> {
        self.core.send_as_agent(token, role, letter)
    }

    pub(crate) fn emit(&self, event: Event) {
        self.core.emit(event);
    }
}
