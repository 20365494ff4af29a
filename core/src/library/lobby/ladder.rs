//! Plays the ladder's matches, each as a short series.

use std::sync::Arc;
use std::time::Duration;

use super::deploy::CreateGame;
use crate::host::series::{Contestant, RolePlayer};
use crate::host::{
    Error, Game, Host, PRACTICE_SLICE, PendingSource, Series, SeriesPlan, SeriesRuns,
};
use crate::library::ladder::{
    Claim, Claims, EntryResult, MatchResult, Matchmaker, Pace, ReadyMatch,
};
use crate::library::ladder_records::Pairing;
use crate::library::state::SharedState;
use crate::model::Millis;
use crate::process::{OwnerId, Task};

/// While the host has live matches, a poll spends no more than this on the ladder, besides one tick of a game.
const SLICE_BESIDE_LIVE_MATCHES: Duration = Duration::from_micros(200);

pub(super) struct LadderGames<G> {
    host: Host,
    state: Arc<SharedState>,
    claims: Arc<Claims>,
    matchmaker: Arc<Matchmaker>,
    asking: Option<Task<Result<Option<ReadyMatch>, Error>>>,
    running: SeriesRuns<G, (Claim, Pairing)>,
    pace: Pace,
}

impl<G> LadderGames<G> {
    pub fn new(
        host: Host,
        state: Arc<SharedState>,
        claims: Arc<Claims>,
        matchmaker: Arc<Matchmaker>,
    ) -> Self {
        Self {
            host,
            state,
            claims,
            matchmaker,
            asking: None,
            running: SeriesRuns::default(),
            pace: Pace::default(),
        }
    }

    /// When it wants a poll, other than for work that wakes the lobby itself.
    pub fn next_at(&self) -> Option<Millis> {
        let is_only_waiting = self.asking.is_none() && self.claims.rules_for_next().is_some();
        is_only_waiting.then_some(self.pace.next_at())
    }

    fn now(&self) -> Millis {
        self.state.context().clock.now()
    }
}

impl<G: Game> LadderGames<G> {
    pub fn use_workers(&mut self)
    where
        G: Send + 'static,
    {
        self.running.use_workers();
    }

    pub fn advance(&mut self, create: CreateGame<'_, G>) {
        match self.asking.take_if(|task| task.is_ready()).map(Task::wait) {
            Some(Ok(Some(ready))) => self.start(ready),
            Some(Ok(None)) => self.pace.note_nothing_to_play(self.now()),
            // The store or the matchmaker has told the game why.
            Some(Err(_)) => self.pace.note_failure(self.now()),
            None => {}
        }
        self.play(create);
        // A match that ends during a search must still be news afterwards.
        if self.asking.is_none()
            && let Some(rules) = self.claims.rules_for_next()
        {
            self.pace.follow(&rules, self.claims.activity().under_way);
            if self.now() >= self.pace.next_at() {
                let asking = self.matchmaker.next_match(rules);
                asking.on_ready(self.state.context().events.waker());
                self.asking = Some(asking);
            }
        }
    }

    fn start(&mut self, ready: ReadyMatch) {
        let ReadyMatch {
            claim,
            pairing,
            rules,
            role,
            policies,
        } = ready;
        let host = self.host.context();
        let mut contestants = Vec::new();
        for (id, policy) in pairing.entries.iter().zip(policies) {
            let player = RolePlayer::Policy {
                source: Box::new(PendingSource::given(Ok(policy.into()))),
                is_private: true,
                mandate: None,
            };
            contestants.push(Contestant::in_one_role(
                host,
                id,
                (role, player),
                rules.setting.allies(),
            ));
        }
        let plan = SeriesPlan {
            setting: rules.setting.clone(),
            contestants,
            games: 1,
            seed: pairing.seed,
            compare: None,
            guest: Some(OwnerId::of(("the ladder", ()))),
        };
        let waker = self.state.context().events.waker();
        self.running
            .add((claim, pairing), Series::new(host, plan), waker);
        self.pace.note_start(self.now());
    }

    fn play(&mut self, create: CreateGame<'_, G>) {
        let slice = if self.host.context().has_live_matches() {
            SLICE_BESIDE_LIVE_MATCHES
        } else {
            PRACTICE_SLICE
        };
        let waker = || self.state.context().events.waker();
        for ((claim, pairing), series) in self.running.advance(slice, waker, create) {
            match series {
                Ok(series) => {
                    let result = result_of(&series, &pairing);
                    self.matchmaker.count(claim, pairing, result);
                    self.pace.note_success();
                }
                Err(error) => {
                    self.matchmaker.drop_match(claim, pairing, &error);
                    self.pace.note_failure(self.now());
                }
            }
        }
    }
}

fn result_of<G: Game>(series: &Series<G>, pairing: &Pairing) -> MatchResult {
    let result = series.result();
    let entry = |(id, points): (&String, f64)| {
        let standing = result
            .standings
            .iter()
            .find(|standing| standing.name == *id);
        let totals = &standing.expect("every entrant has a standing").totals;
        EntryResult {
            points,
            failed: totals.failures > 0,
            error: totals.first_error.as_ref().map(|first| first.error.code),
        }
    };
    MatchResult {
        games: result.games,
        entries: pairing
            .entries
            .iter()
            .zip(series.points())
            .map(entry)
            .collect(),
    }
}
