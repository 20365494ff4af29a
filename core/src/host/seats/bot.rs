//! The built-in bot of a seat, which the game runs.

use crate::control::events::Channel;
use crate::data::Tape;
use crate::host::game::{Game, Guard};
use crate::host::setup::BotSeat;
use crate::model::Error;

pub(crate) struct Bot {
    config: BotSeat,
    /// Its previous round, or its creation. `None` while the game has no bot for the seat.
    since_tick: Option<u64>,
}

impl Bot {
    pub(super) fn new(config: BotSeat) -> Self {
        Self {
            config,
            since_tick: None,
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

    pub(super) fn go_back_to(&mut self, tick: u64) {
        self.since_tick = self.since_tick.map(|since| since.min(tick));
    }
}
