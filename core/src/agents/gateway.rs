//! Finds the agent that holds a token, and keeps what is remembered of it between calls.

use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;

use super::agent::Agent;
use super::token_holder::TokenHolder;
use crate::control::events::{Event, SignIn};
use crate::control::principal::{TokenHash, hash_token};
use crate::guide::Guide;
use crate::host::{Error, ErrorCode, Millis};
use crate::library::Library;

const SWEEP_MS: Millis = 60_000.0;

/// The way in for one host's agents. Clones share it.
#[derive(Clone)]
pub struct Gateway {
    library: Library,
    known: Arc<Mutex<KnownAgents>>,
}

#[derive(Default)]
struct KnownAgents {
    agents: HashMap<TokenHash, Agent>,
    swept_at: Millis,
}

impl Gateway {
    /// Generates the game's guide, and checks that clients will take its tools.
    pub fn new(library: &Library) -> Result<Self, Error> {
        library
            .host
            .context()
            .guide()?
            .check_tool_budget()
            .map_err(|fault| ErrorCode::Invalid.because(fault))?;
        library.host.context().note_gateway();
        Ok(Self {
            library: library.clone(),
            known: Arc::default(),
        })
    }

    /// The manifest's `id`.
    pub fn game_id(&self) -> &str {
        &self.library.host.manifest().id
    }

    /// The manifest's `title`.
    pub fn game_title(&self) -> &str {
        &self.library.host.manifest().title
    }

    /// The manifest's `version`.
    pub fn game_version(&self) -> &str {
        &self.library.host.manifest().version
    }

    /// The tools, topics and skills.
    pub fn guide(&self) -> &Guide {
        self.library
            .host
            .context()
            .guide()
            .expect("the gateway has generated it")
    }

    /// Warns the game, once, that a call has waited for a long time without being read.
    pub fn warn_of_unread_call(&self) {
        self.library.host.context().poll_warning().raise();
    }

    /// Prints that warning, for a game that has not even called the library to hear it.
    pub fn print_unheard_warning(&self) {
        if let Some(warning) = self.library.host.context().poll_warning().take() {
            _ = writeln!(
                std::io::stderr(),
                "playerthree: {}",
                warning.message(self.library.host.manifest())
            );
        }
    }

    /// Whether the host has lost touch with its store for so long that it trusts no commander's token.
    pub fn cannot_verify_commanders(&self) -> bool {
        self.library.cannot_verify_tokens()
    }

    /// Asks the game for the commander of a player who has signed in with its identity provider.
    pub fn ask_for_commander(&self, sign_in: SignIn) {
        self.library.emit(Event::SignIn(sign_in));
    }

    /// The agent that would hold a commander's token. It is `None` while the host trusts no such token.
    pub fn commander(&self, owner: &str, id: &str) -> Result<Option<Agent>, Error> {
        Ok(self.authenticate(&self.library.commanders().token(owner, id)?))
    }

    /// The holder of a seat's or a commander's token. This does not claim it.
    pub fn authenticate(&self, token: &str) -> Option<Agent> {
        let (token, host) = (hash_token(token), self.library.host.context());
        let (mut known, now) = (self.known.lock(), host.clock().now());
        if (now - known.swept_at).abs() >= SWEEP_MS {
            known.agents.retain(|_, agent| {
                agent.drop_old_pages(now);
                agent.is_valid()
            });
            known.swept_at = now;
        }
        let agent = match known.agents.get(&token) {
            Some(agent) => agent.clone(),
            None => Agent::new(&self.library, TokenHolder::new(&self.library, token)),
        };
        agent
            .is_valid()
            .then(|| known.agents.entry(token).or_insert(agent).clone())
    }
}
