//! Hides whether an agent holds a seat's token or a commander's.

use std::sync::Arc;

use crate::control::calls::CallRequest;
use crate::control::events::ConsentingAgent;
use crate::control::mail::{Asked, Debrief, MatchPosition, PendingCall, Responder, TokenHandle};
use crate::control::principal::TokenHash;
use crate::library::{CommanderPrincipal, Library};
use crate::model::{Error, Millis};

/// Each role that an agent commands, with its place in a match if it has one.
pub(super) type RolePositions = Vec<(usize, Option<MatchPosition>)>;

pub(super) struct TokenHolder {
    library: Library,
    token: HeldToken,
}

enum HeldToken {
    Seat(Arc<TokenHandle>),
    Commander(TokenHash),
}

impl TokenHolder {
    /// A token that is no seat's is taken for a commander's. [`Self::is_valid`] says whether it is.
    pub fn new(library: &Library, hash: TokenHash) -> Self {
        let token = match library.host.context().tokens().find(&hash) {
            Some(handle) if handle.principal().is_agent() => HeldToken::Seat(handle),
            _ => HeldToken::Commander(hash),
        };
        Self {
            library: library.clone(),
            token,
        }
    }

    fn now(&self) -> Millis {
        self.library.host.context().clock().now()
    }

    pub fn is_seat(&self) -> bool {
        matches!(self.token, HeldToken::Seat(_))
    }

    pub fn is_valid(&self) -> bool {
        match &self.token {
            HeldToken::Seat(handle) => handle.is_live(self.now()),
            HeldToken::Commander(hash) => self.library.knows_token(hash),
        }
    }

    /// Makes a seat token last for its match.
    pub fn claim(&self) {
        if let HeldToken::Seat(handle) = &self.token {
            handle.claim(self.now());
        }
    }

    /// `None` if a commander's token has ended.
    pub fn describe(&self) -> Option<ConsentingAgent> {
        Some(match &self.token {
            HeldToken::Seat(handle) => ConsentingAgent::Seat {
                seat: handle
                    .principal()
                    .seat()?
                    .with_names(self.library.host.manifest()),
                match_id: handle.mailbox().match_id().to_string(),
            },
            HeldToken::Commander(hash) => {
                let CommanderPrincipal { owner, id, roles } = self.library.describe_token(hash)?;
                ConsentingAgent::Commander { owner, id, roles }
            }
        })
    }

    pub fn roles(&self) -> RolePositions {
        match &self.token {
            HeldToken::Seat(handle) => match handle.principal().seat() {
                Some(seat) => vec![(seat.role, Some(handle.mailbox().position(seat.team)))],
                None => Vec::new(),
            },
            HeldToken::Commander(hash) => self.library.roles_of(hash),
        }
    }

    /// What the role's last match left for its agent, if that is over.
    pub fn debrief(&self, role: usize) -> Option<Debrief> {
        match &self.token {
            HeldToken::Seat(handle) => handle.mailbox().debrief(handle.principal().seat()?),
            HeldToken::Commander(hash) => self.library.debrief(hash, role),
        }
    }

    /// Sends a call to the role's seat, or else to the lobby.
    pub fn send(
        &self,
        role: usize,
        request: CallRequest,
        responder: Responder,
    ) -> Result<(), Error> {
        match &self.token {
            HeldToken::Seat(handle) => {
                let call = PendingCall {
                    asked: Asked::Call(Arc::new(request)),
                    from_agent: true,
                    responder,
                };
                handle.post(call, self.now())
            }
            HeldToken::Commander(hash) => self.library.send(hash, Some(role), request, responder),
        }
    }
}
