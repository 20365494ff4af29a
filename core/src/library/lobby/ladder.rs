//! Plays the ladder's matches, each as a short series.

use std::sync::Arc;
use std::time::Duration;

use super::deploy::CreateGame;
use crate::host::series::{Contestant, RolePlayer};
use crate::host::{
    Error, Game, Host, PRACTICE_SLICE, PendingSource, Series, SeriesPlan, SeriesRuns,
};
use crate::library::ladder::{
    Claim, Claims, EntryResult, MatchResult, Matchmaker, ReadyMatch, Rules,
};
use crate::library::ladder_records::Pairing;
use crate::library::state::SharedState;
use crate::model::Millis;
use crate::process::{OwnerId, Task};

/// While the host has live matches, a poll spends no more than this on the ladder, besides one tick of a game.
const SLICE_BESIDE_LIVE_MATCHES: Duration = Duration::from_micros(200);
/// With nothing to play, it looks again after this long.
const IDLE_MS: Millis = 250.0;
/// After a failure it pauses, twice as long for each one in a row.
const FIRST_PAUSE_MS: Millis = 50.0;
const LONGEST_PAUSE_MS: Millis = 30_000.0;

pub(super) struct LadderGames<G> {
    host: Host,
    state: Arc<SharedState>,
    claims: Arc<Claims>,
    matchmaker: Arc<Matchmaker>,
    asking: Option<Task<Result<Option<ReadyMatch>, Error>>>,
    running: SeriesRuns<G, (Claim, Pairing)>,
    /// No match is asked for before this time.
    next_at: Millis,
    pause: Millis,
    /// The rules under which those two were set.
    paced_for: Option<Arc<Rules>>,
    /// With nothing to play it waits until then, or until the number of matches `under_way` changes.
    idle_until: Millis,
    under_way: u64,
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
            next_at: f64::MIN,
            pause: FIRST_PAUSE_MS,
            paced_for: None,
            idle_until: f64::MIN,
            under_way: 0,
        }
    }

    /// When it wants a poll, other than for work that wakes the lobby itself.
    pub fn next_at(&self) -> Option<Millis> {
        let is_only_waiting = self.asking.is_none() && self.claims.rules_for_next().is_some();
        is_only_waiting.then_some(self.next_at.max(self.idle_until))
    }

    fn wait(&mut self, delay: Millis) {
        self.next_at = self.next_at.max(self.state.context().clock.now() + delay);
    }

    /// A new start does not wait for the pace of the last one.
    fn follow_new_rules(&mut self) {
        let Some(rules) = self.claims.rules_for_next() else {
            return;
        };
        if !self
            .paced_for
            .as_ref()
            .is_some_and(|known| Arc::ptr_eq(known, &rules))
        {
            (self.next_at, self.pause) = (f64::MIN, FIRST_PAUSE_MS);
            self.idle_until = f64::MIN;
            self.paced_for = Some(rules);
        }
    }

    fn follow_ended_matches(&mut self) {
        // A match that ends during a search must still be news afterwards.
        if self.asking.is_none() {
            let under_way = self.claims.activity().under_way;
            if under_way != std::mem::replace(&mut self.under_way, under_way) {
                self.idle_until = f64::MIN;
            }
        }
    }

    fn wait_after_failure(&mut self) {
        self.wait(self.pause);
        self.pause = LONGEST_PAUSE_MS.min(2.0 * self.pause);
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
            Some(Ok(None)) => self.idle_until = self.state.context().clock.now() + IDLE_MS,
            // The store or the matchmaker has told the game why.
            Some(Err(_)) => self.wait_after_failure(),
            None => {}
        }
        self.play(create);
        self.follow_new_rules();
        self.follow_ended_matches();
        let context = self.state.context();
        if self.asking.is_none()
            && let Some(rules) = self.claims.rules_for_next()
            && context.clock.now() >= self.next_at.max(self.idle_until)
        {
            let asking = self.matchmaker.next_match(rules);
            asking.on_ready(context.events.waker());
            self.asking = Some(asking);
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
        self.wait(rules.interval);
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
                    self.pause = FIRST_PAUSE_MS;
                }
                Err(error) => {
                    self.matchmaker.drop_match(claim, pairing, &error);
                    self.wait_after_failure();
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
