//! Collects one seat's observation and intents while one tick is played back.

use crate::control::calls::{ReviewRow, ReviewedIntent};
use crate::control::intents::{Ack, Refusal};
use crate::data::{Emit, Serde, Tape};
use crate::guide::select_fields;
use crate::host::game::{Game, Guard};
use crate::host::played::PlayedGame;
use crate::host::replay::{Moment, PlayWatcher};
use crate::model::{Error, Seat, Source};

/// The observation that a row is to have.
pub(super) struct Wanted<'a> {
    /// It comes after so many of the tick's entries. With `None` it comes before the seat first acts.
    pub entries: Option<u64>,
    pub since_tick: u64,
    pub detail: Vec<usize>,
    pub fields: Option<&'a [String]>,
}

pub(super) struct RowBuilder<'a> {
    played: &'a PlayedGame,
    wanted: Option<Wanted<'a>>,
    /// How many entries of the tick have been played.
    entries: u64,
    /// The seat has gone to someone else.
    has_left: bool,
    /// Each with the number of the tick's entries before it.
    intents: Vec<(u64, ReviewedIntent)>,
    observation: Result<Option<Tape>, Error>,
}

impl<'a> RowBuilder<'a> {
    pub fn new(played: &'a PlayedGame, wanted: Option<Wanted<'a>>) -> Self {
        Self {
            played,
            wanted,
            entries: 0,
            has_left: false,
            intents: Vec::new(),
            observation: Ok(None),
        }
    }

    fn observe<G: Game>(&mut self, guard: &mut Guard<G>) {
        let Some(wanted) = self.wanted.take() else {
            return;
        };
        let select = |whole: Tape| match wanted.fields {
            Some(fields) => {
                let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
                select_fields(whole.root(), &fields)
            }
            None => whole,
        };
        let whole = guard.observe(self.played.seat, wanted.since_tick, &wanted.detail);
        self.observation = whole.map(select).map(Some);
    }

    /// The tick has been played. The row has its observation, and every intent of the occupant.
    pub fn finish<G: Game>(mut self, guard: &mut Guard<G>) -> Result<ReviewRow, Error> {
        self.observe(guard);
        let (tick, journal) = (guard.tick(), &self.played.journal);
        let mut intents = journal.refused_at(tick)?;
        intents.extend(self.intents);
        // The sort is stable, so a refused intent comes before the entry that followed it.
        intents.sort_by_key(|(entries, _)| *entries);
        intents.retain(|&(entries, _)| Moment { tick, entries } >= journal.start());
        Ok(ReviewRow {
            tick,
            observation: self.observation?,
            intents: intents.into_iter().map(|(_, intent)| intent).collect(),
            ..ReviewRow::default()
        })
    }
}

impl<G: Game> PlayWatcher<G> for RowBuilder<'_> {
    fn before_entry(&mut self, guard: &mut Guard<G>, actor: Option<Seat>) {
        let is_due = |wanted: &Wanted<'_>| match wanted.entries {
            Some(entries) => entries <= self.entries,
            None => actor == Some(self.played.seat),
        };
        let now = Moment {
            tick: guard.tick(),
            entries: self.entries,
        };
        self.has_left = self.played.journal.has_ended_by(now);
        if self.has_left || self.wanted.as_ref().is_some_and(is_due) {
            self.observe(guard);
        }
        self.entries += 1;
    }

    fn after_intent(
        &mut self,
        seat: Seat,
        intent: &Tape,
        source: Option<Source>,
        game_code: Option<&str>,
    ) {
        if seat != self.played.seat || self.has_left {
            return;
        }
        let refusal = game_code.map(|code| Refusal::Game {
            game_code: code.into(),
        });
        let reviewed = ReviewedIntent {
            intent: intent.clone(),
            source: source.filter(|source| *source != Source::Policy),
            ack: Serde(Ack::from(refusal.map_or(Ok(()), Err))).to_tape(),
        };
        self.intents.push((self.entries - 1, reviewed));
    }
}
