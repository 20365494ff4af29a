//! The games that can be reviewed, and the files that were last practised with.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::building::Modules;
use crate::host::journal::Journal;
use crate::host::replay::RecordedReplay;
use crate::model::Seat;

/// For each reviewer.
const KEPT_RUNS: usize = 4;
/// For the whole host. The oldest go first.
const MAX_BYTES: usize = 64 << 20;
const MAX_ITEMS: usize = 4096;

/// Who may look at a game.
#[derive(Clone, PartialEq)]
pub(crate) enum Reviewer {
    /// A commander's id, and a role.
    Commander(Arc<str>, usize),
    /// A match's id, a place in it, and the number of that seat's occupant.
    Occupant(Arc<str>, usize, u64),
}

/// One seat's side of a game that has ended.
pub(crate) struct PlayedGame {
    pub run: String,
    pub is_practice: bool,
    pub seat: Seat,
    pub replay: Arc<RecordedReplay>,
    pub journal: Journal,
}

/// What the history keeps of a commander's seat, beside the replay.
#[derive(Serialize, Deserialize)]
pub(crate) struct SeatJournal {
    pub commander: String,
    pub team: String,
    pub role: String,
    pub journal: Journal,
}

enum Item {
    Game(Arc<PlayedGame>),
    Modules(Modules),
}

struct Kept {
    reviewer: Reviewer,
    item: Item,
    bytes: usize,
}

impl Kept {
    fn game(&self, reviewer: &Reviewer) -> Option<&Arc<PlayedGame>> {
        match &self.item {
            Item::Game(game) if self.reviewer == *reviewer => Some(game),
            _ => None,
        }
    }

    fn modules(&self, reviewer: &Reviewer) -> Option<&Modules> {
        match &self.item {
            Item::Modules(modules) if self.reviewer == *reviewer => Some(modules),
            _ => None,
        }
    }
}

/// It is in memory only. The latest is at the back.
#[derive(Default)]
pub(crate) struct RecentlyPlayed(Mutex<VecDeque<Kept>>);

fn add(kept: &mut VecDeque<Kept>, reviewer: &Reviewer, item: Item, bytes: usize) {
    kept.push_back(Kept {
        reviewer: reviewer.clone(),
        item,
        bytes,
    });
    let mut total: usize = kept.iter().map(|each| each.bytes).sum();
    while (total > MAX_BYTES || kept.len() > MAX_ITEMS)
        && let Some(oldest) = kept.pop_front()
    {
        total -= oldest.bytes;
    }
}

impl RecentlyPlayed {
    /// It takes the place of the reviewer's oldest practice run, or of their last match.
    pub fn add_game(&self, reviewer: &Reviewer, game: PlayedGame) {
        let mut kept = self.0.lock();
        let is_alike = |each: &Kept| {
            each.game(reviewer)
                .is_some_and(|other| other.is_practice == game.is_practice)
        };
        let most = if game.is_practice { KEPT_RUNS } else { 1 };
        if kept.iter().filter(|each| is_alike(each)).count() >= most
            && let Some(oldest) = kept.iter().position(is_alike)
        {
            kept.remove(oldest);
        }
        let bytes = game.replay.bytes() + game.journal.bytes();
        // One very long match must not push out everyone else's games. The history has it.
        if bytes <= MAX_BYTES / 4 {
            add(&mut kept, reviewer, Item::Game(Arc::new(game)), bytes);
        }
    }

    /// Without `run`, the reviewer's latest.
    pub fn game(&self, reviewer: &Reviewer, run: Option<&str>) -> Option<Arc<PlayedGame>> {
        let kept = self.0.lock();
        let mut games = kept.iter().rev().filter_map(|each| each.game(reviewer));
        games
            .find(|game| run.is_none_or(|run| game.run == run))
            .cloned()
    }

    pub fn set_modules(&self, reviewer: &Reviewer, modules: Option<&Modules>) {
        let mut kept = self.0.lock();
        kept.retain(|each| each.modules(reviewer).is_none());
        if let Some(modules) = modules {
            add(
                &mut kept,
                reviewer,
                Item::Modules(modules.clone()),
                modules.bytes(),
            );
        }
    }

    pub fn modules(&self, reviewer: &Reviewer) -> Option<Modules> {
        self.0
            .lock()
            .iter()
            .find_map(|each| each.modules(reviewer))
            .cloned()
    }

    /// Frees what only the occupants of a match's seats could ask for.
    pub fn forget_occupants(&self, match_id: &str) {
        let is_of_match =
            |each: &Kept| matches!(&each.reviewer, Reviewer::Occupant(id, ..) if **id == *match_id);
        self.0.lock().retain(|each| !is_of_match(each));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Tape;

    fn run(name: &str, bytes: usize) -> PlayedGame {
        let replay = RecordedReplay {
            head: Tape::of(&()),
            chunks: VecDeque::new(),
            lines: " ".repeat(bytes),
        };
        PlayedGame {
            run: name.into(),
            is_practice: true,
            seat: Seat { team: 0, role: 0 },
            replay: Arc::new(replay),
            journal: Journal::default(),
        }
    }

    #[test]
    fn each_reviewer_has_only_their_own_last_runs() {
        let played = RecentlyPlayed::default();
        let [ada, bob] = ["ada", "bob"].map(|id| Reviewer::Commander(id.into(), 0));
        played.add_game(&bob, run("b", 0));
        for name in ["1", "2", "3", "4", "5"] {
            played.add_game(&ada, run(name, 0));
        }
        let found = |reviewer, name| played.game(reviewer, name).map(|game| game.run.clone());
        assert_eq!(found(&ada, None).as_deref(), Some("5"));
        assert_eq!(found(&ada, Some("2")).as_deref(), Some("2"));
        assert_eq!(
            [found(&ada, Some("1")), found(&ada, Some("b"))],
            [None, None]
        );
        assert_eq!(found(&bob, None).as_deref(), Some("b"));
    }

    #[test]
    fn the_oldest_go_when_the_host_holds_too_much() {
        let played = RecentlyPlayed::default();
        let reviewer = |role| Reviewer::Commander("ada".into(), role);
        for role in 0..6 {
            played.add_game(&reviewer(role), run("1", MAX_BYTES / 5));
        }
        let kept: Vec<_> = (0..6)
            .filter(|role| played.game(&reviewer(*role), None).is_some())
            .collect();
        assert_eq!(kept, [2, 3, 4, 5]);
    }
}
