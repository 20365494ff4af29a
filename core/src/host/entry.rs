//! A host, which is where a game starts.

use std::sync::Arc;

use crate::control::calls::PracticeRequest;
use crate::control::mail::PollNotifier;
use crate::control::principal::hash_token;
use crate::data::Value;
use crate::host::context::HostContext;
use crate::host::determinism::{self, Divergence};
use crate::host::game::{Game, Setup};
use crate::host::matches::{Match, Practice, PracticeOrigin, SavedMatch, Series, SeriesPlan};
use crate::host::replay::{Checkpoint, Playback, Recording};
use crate::host::series::SeriesRequest;
use crate::host::setup::{HostConfig, MatchConfig};
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode, GameResult, Millis, Seat};
use crate::process::OwnerId;

/// One game's matches. Clones share them.
#[derive(Clone)]
pub struct Host(Arc<HostContext>);

impl Host {
    /// Checks `config` against `manifest`.
    pub fn new(manifest: Arc<Manifest>, config: HostConfig) -> Result<Self, Error> {
        Ok(Self(Arc::new(HostContext::new(manifest, config)?)))
    }

    pub(crate) fn context(&self) -> &Arc<HostContext> {
        &self.0
    }

    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        self.0.manifest()
    }

    /// Says when the host's lobby or one of its matches needs a poll.
    pub fn notifier(&self) -> &Arc<PollNotifier> {
        self.0.notifier()
    }

    /// Takes over the wall clock of this host's matches, which then moves only by this call.
    pub fn set_time(&self, now: Millis) -> Result<(), Error> {
        if !now.is_finite() {
            return Err(ErrorCode::Invalid.because("the time must be finite"));
        }
        self.0.clock().set(now);
        Ok(())
    }

    /// Whether [`Self::set_time`] has taken over the wall clock.
    pub fn time_is_set(&self) -> bool {
        self.0.clock().is_set()
    }

    /// The id of the match that minted `token`. Only [`Match::authenticate`] says whether it still holds.
    pub fn match_of(&self, token: &str) -> Option<Arc<str>> {
        let handle = self.0.tokens().find(&hash_token(token))?;
        Some(Arc::clone(handle.mailbox().match_id()))
    }

    /// Checks `config`, has `create` make the game, and fills the seats.
    pub fn create_match<G: Game>(
        &self,
        config: &MatchConfig,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Match<G>, Error> {
        Match::create_live(&self.0, config, create)
    }

    /// Checks what [`Match::save`] gave and loads its policies, which may take seconds. It needs no game, so any
    /// thread can do it. [`SavedMatch::resume`] then makes the match.
    pub fn open_save(&self, save: &[u8]) -> Result<SavedMatch, Error> {
        SavedMatch::open(&self.0, save)
    }

    /// Sets up a practice run outside any match. The default seat is the first, and the default seed is 1.
    pub fn practice<G: Game>(
        &self,
        request: &PracticeRequest,
        seat: Option<Seat>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Practice<G>, Error> {
        let teams = self.0.default_teams();
        let origin = PracticeOrigin {
            owner: OwnerId::default(),
            seat: seat.unwrap_or(Seat {
                team: teams[0],
                role: 0,
            }),
            mandate: self.0.default_settings().mandate.clone(),
            config: MatchConfig {
                seed: Some(1),
                ..MatchConfig::default()
            },
            active: None,
            author: None,
        };
        Practice::new(&self.0, origin, request, create)
    }

    /// Checks `request` and sets its series up. Stored and published entrants need the host's library.
    pub fn series<G: Game>(&self, request: &SeriesRequest) -> Result<Series<G>, Error> {
        Ok(Series::new(&self.0, SeriesPlan::of(&self.0, request)?))
    }

    /// A series of only the game `number` of `request`, which then has it as [`Series::replayed_game`].
    pub fn series_game<G: Game>(
        &self,
        request: &SeriesRequest,
        number: u64,
    ) -> Result<Series<G>, Error> {
        self.series(request)?.only(number)
    }

    /// Checks `replay` and stands at its beginning, or at `position`, with no entry applied yet.
    pub fn play_back<G: Game>(
        &self,
        replay: Value<'_>,
        position: Option<&mut Checkpoint<G>>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Playback<G>, Error> {
        let recording = Arc::new(Recording::read(self.manifest(), replay)?);
        let origin = position.map(Checkpoint::duplicate).transpose()?;
        Playback::start(self.manifest(), recording, origin, create)
    }

    /// Lets the built-in bots play the match of `config` twice, for at most `ticks`.
    pub fn check_determinism<G: Game>(
        &self,
        config: &MatchConfig,
        ticks: u64,
        create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<Option<Divergence>, Error> {
        determinism::check_match(&self.0, config, ticks, create)
    }

    /// Plays `replay` back twice, which covers what agents, policies and owners did.
    pub fn check_replay_determinism<G: Game>(
        &self,
        replay: Value<'_>,
        create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<Option<Divergence>, Error> {
        determinism::check_replay(self.manifest(), replay, create)
    }
}
