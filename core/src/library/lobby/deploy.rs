//! A deploy outside any match, whose probe gets a game of its own.

use crate::control::deploy::{Changed, Deploy, ProbeTarget};
use crate::control::policy::ProbeInput;
use crate::control::settings::Mandate;
use crate::host::{Error, Event, Game, GameResult, Host, ProbeGame, Setup};
use crate::library::context::LibraryEvents;
use crate::sandbox::LoadOptions;

/// Makes a game for a probe or a practice run.
pub(super) type CreateGame<'a, G> = &'a mut dyn FnMut(Setup<'_>) -> GameResult<G>;

pub(super) struct LobbyDeploy<G> {
    deploy: Deploy,
    role: usize,
    mandate: Mandate,
    /// It is made when it is first needed.
    probe_game: Option<ProbeGame<G>>,
}

impl<G: Game> LobbyDeploy<G> {
    pub fn new(deploy: Deploy, role: usize, mandate: Mandate) -> Self {
        Self {
            deploy,
            role,
            mandate,
            probe_game: None,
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
        events: &LibraryEvents,
        create: CreateGame<'_, G>,
    ) -> Option<Result<Changed, Error>> {
        let mut target = LazyProbeGame {
            host,
            role: self.role,
            mandate: &self.mandate,
            game: &mut self.probe_game,
            create,
        };
        let ended = self.deploy.advance(&mut target, events.waker())?;
        if let Some(game) = self.probe_game.take() {
            for trace in game.into_traces() {
                events.emit(Event::Trace(trace));
            }
        }
        Some(ended)
    }
}

/// Makes its game only when a probe asks for it, since a publication needs none.
struct LazyProbeGame<'a, G> {
    host: &'a Host,
    role: usize,
    mandate: &'a Mandate,
    game: &'a mut Option<ProbeGame<G>>,
    create: CreateGame<'a, G>,
}

impl<G: Game> LazyProbeGame<'_, G> {
    fn game(&mut self) -> Result<&mut ProbeGame<G>, Error> {
        let game = match self.game.take() {
            Some(game) => game,
            None => ProbeGame::for_lobby(
                self.host.context(),
                self.role,
                self.mandate.clone(),
                &mut *self.create,
            )?,
        };
        Ok(self.game.insert(game))
    }
}

impl<G: Game> ProbeTarget for LazyProbeGame<'_, G> {
    fn load_options(&mut self) -> Result<LoadOptions, Error> {
        self.game()?.load_options()
    }

    fn observe(&mut self, detail: &[usize]) -> Result<Option<ProbeInput>, Error> {
        self.game()?.observe(detail)
    }
}
