//! A deploy outside any match, whose probe gets a game of its own.

use crate::host::deploy::{Deploy, Done};
use crate::host::mandate::Mandate;
use crate::host::{Error, Event, Game, GameResult, Host, Match, Setup};
use crate::library::context::EventQueue;

/// Makes a game for a probe or a practice run.
pub(super) type CreateGame<'a, G> = &'a mut dyn FnMut(Setup<'_>) -> GameResult<G>;

pub(super) struct LobbyDeploy<G> {
    deploy: Deploy,
    role: usize,
    mandate: Mandate,
    /// The throwaway match of its probe, and the seat's place in it. It is made when first needed.
    probe_match: Option<(Match<G>, usize)>,
}

impl<G: Game> LobbyDeploy<G> {
    pub fn new(deploy: Deploy, role: usize, mandate: Mandate) -> Self {
        Self {
            deploy,
            role,
            mandate,
            probe_match: None,
        }
    }

    /// Whether [`Self::advance`] would not have to wait.
    pub fn is_ready(&self) -> bool {
        self.deploy.is_ready()
    }

    /// Whether the store has been asked, after which it goes through even if its caller has gone.
    pub fn is_committed(&self) -> bool {
        self.deploy.is_committed()
    }

    pub fn into_deploy(self) -> Deploy {
        self.deploy
    }

    /// Takes it to its next stage, and gives its end if it has come to that.
    pub fn advance(
        &mut self,
        host: &Host,
        events: &EventQueue,
        create: CreateGame<'_, G>,
    ) -> Option<Result<Done, Error>> {
        let lend_match = || {
            let slot = &mut self.probe_match;
            let made = match slot.take() {
                Some(made) => made,
                None => host.proving_ground(self.role, self.mandate.clone(), create)?,
            };
            let (played, place) = slot.insert(made);
            Ok((played, *place))
        };
        let ended = self.deploy.advance(lend_match, events.waker())?;
        if let Some((mut played, _)) = self.probe_match.take() {
            for event in played.take_events() {
                if matches!(event, Event::Trace(_)) {
                    events.emit(event);
                }
            }
        }
        Some(ended)
    }
}
