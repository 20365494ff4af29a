//! A series under way: it starts games, has them played, and adds up their results.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::series_game::{GamePlan, SeriesGame};
use crate::host::context::HostContext;
use crate::host::game::{Game, Setup};
use crate::host::played::PlayedGame;
use crate::host::replay::ReplayReader;
use crate::host::series::{
    Caller, Contestant, Fixture, GameEnd, GameQueue, GameRunner, PlayedOut, ReplayedGame,
    ReplayedPolicy, Roster, Schedule, SeriesEnd, SeriesGameRecord, SeriesProgress, SeriesRequest,
    SeriesResult, Setting, Tally,
};
use crate::host::stepwise::SLICE;
use crate::model::{Bounded, Error, GameResult, Seat, check_range};
use crate::process::{Lane, OwnerId, Waker};
use crate::statistics::Margin;

/// Beside a live game, a series plays no more games than this at once, since each holds its policies' memory.
const GAMES_BESIDE_LIVE_ONES: usize = 2;
/// The longest that [`Series::play`] blocks in one call.
const LONGEST_PLAY: Duration = Duration::from_secs(3600);

/// A series whose request has been checked.
pub(crate) struct SeriesPlan {
    pub setting: Setting,
    pub contestants: Vec<Contestant>,
    pub games: u64,
    pub seed: u64,
    pub compare: Option<Margin>,
    /// Whom it is played for, beside the host's live matches. The game's own series has all workers.
    pub guest: Option<OwnerId>,
}

/// What is kept of the games, besides their results.
enum Keeping {
    Nothing,
    /// The only game, whole.
    Replay(Option<ReplayedGame>),
    /// The first game that `entrant` loses, from its seat in `role`.
    FirstLoss {
        entrant: usize,
        role: usize,
        found: Option<Box<PlayedGame>>,
    },
}

/// Many games between entrants, without a clock. [`crate::host::Host::series`] makes it, and dropping it stops it.
pub struct Series<G> {
    host: Arc<HostContext>,
    setting: Setting,
    schedule: Schedule,
    roster: Roster,
    queue: GameQueue<(Fixture, PlayedOut)>,
    runner: GameRunner<SeriesGame<G>, GameEnd>,
    tally: Tally,
    keeping: Keeping,
    status: SeriesEnd,
    total: u64,
    guest: Option<OwnerId>,
    deadline: Option<Instant>,
    began: Instant,
    ended: Option<Instant>,
}

impl SeriesPlan {
    pub fn of(host: &HostContext, request: &SeriesRequest) -> Result<Self, Error> {
        let setting = Setting::of(host, &request.setting)?;
        request.check(setting.sides().len())?;
        let entrants = request.entrants.iter();
        let contestants = entrants.map(|entrant| Contestant::of(host, entrant, setting.allies()));
        Ok(Self {
            contestants: contestants.collect::<Result<_, _>>()?,
            setting,
            games: request.games.get(),
            seed: request.seed,
            compare: request.compare,
            guest: None,
        })
    }
}

impl<G: Game> Series<G> {
    pub(crate) fn new(host: &Arc<HostContext>, plan: SeriesPlan) -> Self {
        let SeriesPlan {
            setting,
            contestants,
            games,
            seed,
            compare,
            guest,
        } = plan;
        let (sides, scenarios) = (setting.sides().len(), setting.scenario_count());
        let schedule = Schedule::new(seed, contestants.len(), sides, scenarios);
        let total = games.next_multiple_of(schedule.games_per_round());
        let names = contestants.iter().map(|each| each.name.clone()).collect();
        let lane = guest.map_or(Lane::Series, |_| Lane::Practice);
        let runner = GameRunner::new(lane, guest.unwrap_or_default());
        runner.note_unfinished();
        Self {
            host: Arc::clone(host),
            roster: Roster::new(contestants, setting.fuel()),
            queue: GameQueue::new(0..total, schedule.games_per_set()),
            tally: Tally::new(setting.names(host, names), compare),
            keeping: Keeping::Nothing,
            status: SeriesEnd::Running,
            deadline: None,
            began: Instant::now(),
            ended: None,
            setting,
            schedule,
            runner,
            total,
            guest,
        }
    }

    /// Has it play only the game `number`, and keep that whole.
    pub(crate) fn only(mut self, number: u64) -> Result<Self, Error> {
        check_range("the game's number", number, 0..=self.total - 1)?;
        self.queue = GameQueue::new(number..number + 1, 1);
        (self.keeping, self.total) = (Keeping::Replay(None), 1);
        Ok(self)
    }

    pub(crate) fn keeping_first_loss(mut self, entrant: usize, role: usize) -> Self {
        self.keeping = Keeping::FirstLoss {
            entrant,
            role,
            found: None,
        };
        self
    }

    /// Has it cancel itself after `longest`.
    pub(crate) fn within(mut self, longest: Duration) -> Self {
        self.deadline = Some(self.began + longest);
        self
    }

    /// Declares that the game's instances share nothing, so that whole games may leave the caller's thread.
    pub fn run_on_workers(&mut self)
    where
        G: Send + 'static,
    {
        self.runner.use_workers();
    }

    /// Plays to the end, with games from `create`.
    pub fn run(
        &mut self,
        mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<SeriesResult, Error> {
        while !self.is_over() {
            self.play(Duration::from_millis(100), &mut create)?;
        }
        Ok(self.result())
    }

    /// Plays for about `longest`, or to the end, with this thread helping. Gives the games that have come to count.
    ///
    /// An error is the game's or the host's, and ends the series. The games so far still have their result.
    pub fn play(
        &mut self,
        longest: Duration,
        mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<Vec<SeriesGameRecord>, Error> {
        let deadline = Instant::now() + longest.min(LONGEST_PLAY);
        self.advance(Caller::Blocks, deadline, &mut create)
    }

    /// As [`Self::play`], for an event loop: it takes a short slice, and never waits for a policy.
    pub fn poll(
        &mut self,
        mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<Vec<SeriesGameRecord>, Error> {
        self.advance(Caller::Polls, Instant::now() + SLICE, &mut create)
    }

    /// Whether [`Self::poll`] has something to do.
    pub fn is_due(&self) -> bool {
        self.runner.is_due()
    }

    /// Calls `waker` when [`Self::poll`] has something to do. It takes the place of any earlier one.
    pub fn on_progress(&self, waker: Waker) {
        self.runner.wake_on_progress(waker);
    }

    /// Stops the games under way. Those that count already stay in the result.
    pub fn cancel(&mut self) {
        self.stop(SeriesEnd::Cancelled);
    }

    /// Whether it has nothing more to play.
    pub fn is_over(&self) -> bool {
        self.status != SeriesEnd::Running
    }

    /// How far it has come.
    pub fn progress(&self) -> SeriesProgress {
        SeriesProgress {
            played: self.tally.games(),
            total: self.total,
        }
    }

    /// The result of the games so far.
    pub fn result(&self) -> SeriesResult {
        let took = self.ended.unwrap_or_else(Instant::now) - self.began;
        SeriesResult {
            seed: self.schedule.seed(),
            replayed: self.queue.repeats(),
            wall_ms: 1000.0 * took.as_secs_f64(),
            ..self.tally.result(self.status)
        }
    }

    /// The game of [`crate::host::Host::series_game`], once it has been played.
    pub fn replayed_game(&self) -> Option<&ReplayedGame> {
        match &self.keeping {
            Keeping::Replay(game) => game.as_ref(),
            _ => None,
        }
    }

    /// For each entrant, what it has taken from all others: 1 for each win, and a half for each draw.
    pub(crate) fn points(&self) -> Vec<f64> {
        let rows = self.tally.points().into_iter();
        rows.map(|row| row.iter().sum()).collect()
    }

    pub(crate) fn take_first_loss(&mut self) -> Option<PlayedGame> {
        match &mut self.keeping {
            Keeping::FirstLoss { found, .. } => found.take().map(|found| *found),
            _ => None,
        }
    }

    fn stop(&mut self, status: SeriesEnd) {
        if !self.is_over() {
            (self.status, self.ended) = (status, Some(Instant::now()));
            self.runner.clear();
        }
    }

    pub(super) fn advance(
        &mut self,
        caller: Caller,
        deadline: Instant,
        create: &mut dyn FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<Vec<SeriesGameRecord>, Error> {
        let mut records = Vec::new();
        while !self.is_over() {
            self.runner.begin_look(caller);
            let looked = self.look(deadline, create, &mut records);
            let has_played = looked.inspect_err(|_| self.stop(SeriesEnd::Failed))?;
            if !has_played && !self.runner.help_or_wait(caller, deadline) {
                self.runner.note_idle();
                break;
            }
            if Instant::now() >= deadline {
                self.runner.note_unfinished();
                break;
            }
        }
        Ok(records)
    }

    /// Does what can be done without waiting, and says whether there was any.
    fn look(
        &mut self,
        deadline: Instant,
        create: &mut dyn FnMut(Setup<'_>) -> GameResult<G>,
        records: &mut Vec<SeriesGameRecord>,
    ) -> Result<bool, Error> {
        for work in self.roster.advance(&self.host)? {
            self.runner.add_work(work);
        }
        if !self.roster.is_ready() {
            return Ok(false);
        }
        let has_started = self.start_game(create)?;
        let mut ended = Vec::new();
        let has_played = self.runner.play_each(deadline, &mut ended) || !ended.is_empty();
        let mut others = self.runner.len() + ended.len();
        for (number, end) in ended {
            others -= 1;
            let fixture = self.schedule.fixture(number);
            match end.map_err(|error| in_game(&fixture, error))? {
                GameEnd::Played(played) => self.queue.end(number, (fixture, *played)),
                GameEnd::HostFault(_) if self.queue.put_back(number, others) => {}
                GameEnd::HostFault(fault) => return Err(in_game(&fixture, fault.into())),
                GameEnd::OutOfTime => self.cancel(),
            }
        }
        self.count_sets(records)?;
        Ok(has_started || has_played)
    }

    /// Starts one at most, so that making games takes no more than its share of a slice.
    fn start_game(
        &mut self,
        create: &mut dyn FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<bool, Error> {
        let capacity = match self.guest {
            Some(_) => self.runner.capacity().min(GAMES_BESIDE_LIVE_ONES),
            None => self.runner.capacity(),
        };
        let Some(number) = self.queue.start(self.runner.len(), capacity) else {
            return Ok(false);
        };
        let fixture = self.schedule.fixture(number);
        let game = SeriesGame::new(&self.host, &self.plan_of(&fixture), create);
        self.runner
            .start(number, game.map_err(|error| in_game(&fixture, error))?);
        Ok(true)
    }

    fn plan_of(&self, fixture: &Fixture) -> GamePlan {
        let sides = self.setting.sides().zip(&fixture.lineup);
        let sides: Vec<_> = sides.collect();
        let reviewed = match self.keeping {
            Keeping::FirstLoss {
                entrant,
                role,
                found: None,
            } => sides
                .iter()
                .find(|(_, seated)| **seated == entrant)
                .map(|(teams, _)| Seat {
                    team: teams[0],
                    role,
                }),
            _ => None,
        };
        let players = |(teams, entrant): (&Vec<usize>, &usize)| {
            (teams.clone(), self.roster.players_of(*entrant))
        };
        GamePlan {
            config: self.setting.config_of(fixture),
            sides: sides.into_iter().map(players).collect(),
            max_ticks: self.setting.max_ticks(),
            deadline: self.deadline,
            owner: self.guest.unwrap_or_default(),
            is_between_strangers: self.guest.is_some(),
            keeps_replay: reviewed.is_some() || matches!(self.keeping, Keeping::Replay(_)),
            reviewed,
        }
    }

    fn count_sets(&mut self, records: &mut Vec<SeriesGameRecord>) -> Result<(), Error> {
        while !self.is_over()
            && let Some(set) = self.queue.take_set()
        {
            self.tally.add_set(&set)?;
            for (fixture, played) in set {
                let record = self.tally.names().record(&fixture, &played);
                self.keep(&record, played)?;
                records.push(record);
            }
            // Within a round, the scenarios so far may all favour one entrant.
            let is_between_rounds = self
                .tally
                .games()
                .is_multiple_of(self.schedule.games_per_round());
            if self.queue.is_done() || (is_between_rounds && self.tally.is_decided()) {
                self.stop(SeriesEnd::Complete);
            }
        }
        Ok(())
    }

    fn keep(&mut self, record: &SeriesGameRecord, played: PlayedOut) -> Result<(), Error> {
        match (&mut self.keeping, played.replay) {
            (
                Keeping::FirstLoss {
                    found: found @ None,
                    ..
                },
                _,
            ) => *found = played.review.map(Box::new),
            (Keeping::Replay(kept), Some(replay)) => {
                let mut policies = Vec::new();
                for (end, side) in played.sides.into_iter().zip(&record.sides) {
                    policies.extend(
                        end.policies
                            .into_iter()
                            .map(|(seat, stats)| ReplayedPolicy {
                                seat: seat.with_names(self.host.manifest()),
                                entrant: side.entrant.clone(),
                                stats,
                            }),
                    );
                }
                *kept = Some(ReplayedGame {
                    game: record.clone(),
                    policies,
                    replay: ReplayReader::new(Arc::unwrap_or_clone(replay)).into_tape()?,
                });
            }
            _ => {}
        }
        Ok(())
    }
}

fn in_game(Fixture { number, seed, .. }: &Fixture, error: Error) -> Error {
    error.within(format_args!(
        "game {number} of the series, with the seed {seed}"
    ))
}
