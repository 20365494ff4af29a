//! Serves reviews, in slices on the game's thread. Their replays are read on the workers.

mod row;
mod window;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::window::Window;
use crate::control::calls::{Review, ReviewRequest};
use crate::host::context::HostContext;
use crate::host::game::{Game, Setup};
use crate::host::played::{PlayedGame, Reviewer};
use crate::host::replay::{Playback, Recording, ReplayReader};
use crate::manifest::Manifest;
use crate::model::{ArgPath, Error, ErrorCode, GameResult};
use crate::process::{Lane, OwnerId, Task, Waker};
use crate::schema::SchemaCode;

/// Each holds a whole replay in memory, so the others wait.
const MAX_ACTIVE: usize = 2;
const MAX_PER_OWNER: usize = 4;

/// Where the game of a review is.
pub(crate) enum ReviewSource {
    InMemory(Arc<PlayedGame>),
    /// A commander's id and role, and a match's id.
    History(Arc<str>, usize, String),
}

impl ReviewSource {
    pub fn find(host: &HostContext, reviewer: &Reviewer, run: Option<&str>) -> Result<Self, Error> {
        match (host.played().game(reviewer, run), reviewer, run) {
            (Some(game), ..) => Ok(Self::InMemory(game)),
            (None, Reviewer::Commander(id, role), Some(run)) => {
                Ok(Self::History(Arc::clone(id), *role, run.into()))
            }
            _ => Err(no_such_game()),
        }
    }

    fn read(&self, host: &HostContext, owner: OwnerId) -> Task<Result<ReadGame, Error>> {
        let manifest = Arc::clone(host.manifest());
        match (self, host.library()) {
            (Self::InMemory(game), _) => {
                let game = Arc::clone(game);
                Task::spawn_for(Lane::Practice, owner, move || ReadGame::of(&manifest, game))
            }
            (Self::History(commander, role, match_id), Some(library)) => {
                let (task, finish) = Task::promised();
                let then = move |found: Result<Option<PlayedGame>, Error>| {
                    let game = found.and_then(|found| found.ok_or_else(no_such_game));
                    finish(game.and_then(|game| ReadGame::of(&manifest, Arc::new(game))));
                };
                library.read_played(commander, *role, match_id, Box::new(then));
                task
            }
            (Self::History(..), None) => Task::ready(Err(no_such_game())),
        }
    }
}

/// It is the same whether the game is another's or there is none.
fn no_such_game() -> Error {
    ArgPath::argument("run").fault(
        SchemaCode::Enum,
        "the run of one of your last 4 practice results, or a finished match of yours that is still kept",
    )
}

struct ReadGame {
    played: Arc<PlayedGame>,
    recording: Arc<Recording>,
}

impl ReadGame {
    fn of(manifest: &Arc<Manifest>, played: Arc<PlayedGame>) -> Result<Self, Error> {
        let replay = ReplayReader::new((*played.replay).clone()).into_tape()?;
        // The fault may quote what other seats sent.
        let recording = Recording::read(manifest, replay.root()).map_err(|_| {
            ErrorCode::Invalid
                .because("the game has changed since this match, so it cannot be reviewed")
        })?;
        Ok(Self {
            played,
            recording: Arc::new(recording),
        })
    }
}

enum Stage<G> {
    Waiting(ReviewSource),
    Reading(Task<Result<ReadGame, Error>>),
    Playing(Box<Window<G>>),
}

/// What a stage has led to.
enum Advanced<G> {
    To(Stage<G>),
    Done(Review),
}

struct OpenReview<G, C> {
    caller: C,
    owner: OwnerId,
    request: ReviewRequest,
    stage: Stage<G>,
}

/// The reviews of a match or of the lobby, each with a caller of the type `C`.
pub(crate) struct Reviews<G, C>(VecDeque<OpenReview<G, C>>);

impl<G, C> Default for Reviews<G, C> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<G, C> Reviews<G, C> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn callers(&self) -> impl Iterator<Item = &C> {
        self.0.iter().map(|open| &open.caller)
    }

    /// Stops the other reviews.
    pub fn keep_wanted(&mut self, is_wanted: impl Fn(&C) -> bool) {
        self.0.retain(|open| is_wanted(&open.caller));
    }

    /// It begins at the next [`Self::advance`].
    pub fn add(
        &mut self,
        caller: C,
        owner: OwnerId,
        source: ReviewSource,
        request: &ReviewRequest,
    ) -> Result<(), Error> {
        if self.0.iter().filter(|open| open.owner == owner).count() >= MAX_PER_OWNER {
            return Err(
                ErrorCode::Busy.because(format_args!("{MAX_PER_OWNER} reviews are under way"))
            );
        }
        self.0.push_back(OpenReview {
            caller,
            owner,
            request: request.clone(),
            stage: Stage::Waiting(source),
        });
        Ok(())
    }
}

impl<G: Game, C> Reviews<G, C> {
    /// Spends `slice` on the reviews, and gives those that ended. A `waker` is called when there is more to do.
    pub fn advance(
        &mut self,
        host: &HostContext,
        slice: Duration,
        waker: impl Fn() -> Waker,
        mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Vec<(C, Result<Review, Error>)> {
        let (mut ended, mut active) = (Vec::new(), Vec::new());
        let share = slice / self.0.len().clamp(1, MAX_ACTIVE) as u32;
        for mut open in std::mem::take(&mut self.0) {
            // An owner has one at a time, so that nobody can take all the room.
            let may_begin = active.len() < MAX_ACTIVE && !active.contains(&open.owner);
            let has_begun = !matches!(open.stage, Stage::Waiting(_));
            if has_begun || may_begin {
                active.push(open.owner);
                let advanced = match open.stage {
                    Stage::Waiting(source) => {
                        let reading = source.read(host, open.owner);
                        reading.on_ready(waker());
                        Ok(Advanced::To(Stage::Reading(reading)))
                    }
                    Stage::Reading(reading) if reading.is_ready() => reading
                        .wait()
                        .and_then(|read| open_window(host, read, &open.request, &mut create))
                        .and_then(|window| play(window, share)),
                    Stage::Playing(window) => play(window, share),
                    reading => Ok(Advanced::To(reading)),
                };
                match advanced {
                    Ok(Advanced::To(stage)) => open.stage = stage,
                    Ok(Advanced::Done(review)) => {
                        ended.push((open.caller, Ok(review)));
                        continue;
                    }
                    Err(error) => {
                        ended.push((open.caller, Err(error)));
                        continue;
                    }
                }
            }
            self.0.push_back(open);
        }
        let is_playing = self
            .0
            .iter()
            .any(|open| matches!(open.stage, Stage::Playing(_)));
        if is_playing || (!ended.is_empty() && !self.0.is_empty()) {
            waker()();
        }
        ended
    }
}

fn open_window<G: Game>(
    host: &HostContext,
    read: ReadGame,
    request: &ReviewRequest,
    create: impl FnOnce(Setup<'_>) -> GameResult<G>,
) -> Result<Box<Window<G>>, Error> {
    let playback = Playback::start(host.manifest(), read.recording, None, create)?;
    Window::new(playback, read.played, request).map(Box::new)
}

/// It plays at least one tick.
fn play<G: Game>(mut window: Box<Window<G>>, time: Duration) -> Result<Advanced<G>, Error> {
    let deadline = Instant::now() + time;
    loop {
        if let Some(review) = window.proceed()? {
            return Ok(Advanced::Done(review));
        } else if Instant::now() >= deadline {
            return Ok(Advanced::To(Stage::Playing(window)));
        }
    }
}
