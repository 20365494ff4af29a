//! The built-in bot of a seat, which the game runs.

use serde::{Deserialize, Serialize};

use crate::control::events::Channel;
use crate::control::settings::default_bot_level;
use crate::data::{Tape, Writer};
use crate::host::game::{Game, Guard, ResumedBot};
use crate::host::save_file::{SavedValue, saved_position};
use crate::host::setup::BotSeat;
use crate::manifest::{DEFAULT_OPPONENT, Manifest};
use crate::model::{Error, GameError, Seat};

pub(crate) struct Bot {
    config: BotSeat,
    /// Its previous round, or its creation. `None` while the game has no bot for the seat.
    since_tick: Option<u64>,
    /// What a save holds of it, until the resumed game has taken that.
    saved_state: Option<Tape>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedBot {
    level: String,
    options: Option<SavedValue>,
    since_tick: Option<u64>,
    state: Option<SavedValue>,
}

impl Bot {
    pub(super) fn new(config: BotSeat) -> Self {
        Self {
            config,
            since_tick: None,
            saved_state: None,
        }
    }

    /// It applies from the next time that the bot is created.
    pub(super) fn set_level(&mut self, level: usize) {
        self.config.level = level;
    }

    /// Has the bot created anew, at `level`, before it next plays.
    pub fn replace(&mut self, level: usize) {
        self.set_level(level);
        self.since_tick = None;
    }

    pub fn create<G: Game>(&mut self, guard: &mut Guard<G>) -> Result<(), Error> {
        self.since_tick = None;
        let BotSeat {
            seat,
            level,
            options,
        } = &self.config;
        Ok(guard
            .game()
            .create_bot(*seat, *level, options.as_ref().map(Tape::root))?)
    }

    /// Hands it its match data.
    pub fn init<G: Game>(&mut self, guard: &mut Guard<G>) -> Result<(), Error> {
        let match_data = guard.match_data(self.config.seat)?;
        guard.game().init_bot(self.config.seat, match_data.root())?;
        self.since_tick = Some(guard.tick());
        Ok(())
    }

    /// Its observation for this round, after creating it if need be. `None` after a fault, which is traced.
    pub fn observe<G: Game>(&mut self, guard: &mut Guard<G>, sections: &[usize]) -> Option<Tape> {
        if self.since_tick.is_none()
            && let Err(error) = self.create(guard).and_then(|()| self.init(guard))
        {
            guard.trace_error(Channel::Bot, error);
            return None;
        }
        let since_tick = self.since_tick.replace(guard.tick())?;
        guard.observe(self.config.seat, since_tick, sections).ok()
    }

    pub(super) fn save<G: Game>(&self, guard: &mut Guard<G>) -> Result<SavedBot, Error> {
        let mut state = None;
        if self.since_tick.is_some() {
            let mut out = Writer::new();
            guard.game().save_bot(self.config.seat, &mut out)?;
            state = Some(
                out.finish()
                    .map_err(|fault| GameError(format!("a bot's saved state: {fault}")))?,
            );
        }
        Ok(SavedBot {
            level: guard.manifest().opponents[self.config.level].clone(),
            options: self.config.options.clone().map(SavedValue),
            since_tick: self.since_tick,
            state: state.map(SavedValue),
        })
    }

    pub(super) fn from_saved(
        saved: SavedBot,
        seat: Seat,
        manifest: &Manifest,
    ) -> Result<Self, Error> {
        // Nobody chose the level of a game that had none, or depends on that of a bot that has never played.
        let may_change = saved.level == DEFAULT_OPPONENT || saved.since_tick.is_none();
        let level = match saved_position(&manifest.opponents, &saved.level, "opponent") {
            Err(_) if may_change => default_bot_level(manifest),
            found => found?,
        };
        Ok(Self {
            config: BotSeat {
                seat,
                level,
                options: saved.options.map(|options| options.0),
            },
            since_tick: saved.since_tick,
            saved_state: saved.state.map(|state| state.0),
        })
    }

    pub fn options(&self) -> Option<&Tape> {
        self.config.options.as_ref()
    }

    /// Gives a resumed game the bot that the seat had, if it had one.
    pub fn resume<G: Game>(&mut self, guard: &mut Guard<G>) -> Result<(), Error> {
        let Some(state) = self.saved_state.take() else {
            return Ok(());
        };
        let BotSeat {
            seat,
            level,
            options,
        } = &self.config;
        let match_data = guard.match_data(*seat)?;
        let bot = ResumedBot {
            level: *level,
            options: options.as_ref().map(Tape::root),
            match_data: match_data.root(),
            state: state.root(),
        };
        Ok(guard.game().resume_bot(*seat, bot)?)
    }

    pub(super) fn go_back_to(&mut self, tick: u64) {
        self.since_tick = self.since_tick.map(|since| since.min(tick));
    }
}
