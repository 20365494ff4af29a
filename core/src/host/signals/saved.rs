//! The boards as a snapshot holds them. What comes back is untrusted.

use serde::{Deserialize, Serialize};

use super::{Board, Entry, LAST_ID, SignalBoard, State};
use crate::data::Tape;
use crate::host::Word;
use crate::host::pipeline::check_intent;
use crate::manifest::{Manifest, SIGNAL_ID_PREFIX, SIGNAL_INTENT, TICK_MAX};
use crate::object;

/// By manifest team.
#[derive(Serialize, Deserialize)]
pub(in crate::host) struct SavedBoards(Vec<Option<SavedBoard>>);

#[derive(Serialize, Deserialize)]
struct SavedBoard {
    entries: Vec<SavedEntry>,
    last_id: u32,
    levels: Vec<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
struct SavedEntry {
    id: String,
    request: String,
    from: usize,
    recipients: Vec<usize>,
    is_broadcast: bool,
    tick: u64,
    expires: u64,
    state: String,
    by: Option<usize>,
    closed_at: Option<u64>,
}

impl SignalBoard {
    pub(in crate::host) fn save(&self) -> SavedBoards {
        let save = |board: &Board| SavedBoard {
            entries: board.entries.iter().map(Entry::save).collect(),
            last_id: board.last_id,
            levels: board.buckets.iter().map(|bucket| bucket.level()).collect(),
        };
        SavedBoards(
            self.boards
                .iter()
                .map(|board| board.as_ref().map(save))
                .collect(),
        )
    }

    /// A copy with the saved entries. `None` if they do not fit these teams and this manifest.
    pub(in crate::host) fn with_saved(&self, SavedBoards(saved): &SavedBoards) -> Option<Self> {
        let mut restored = (saved.len() == self.boards.len()).then(|| self.clone())?;
        let most_entries =
            self.limits.map_or(0, |limits| limits.max_open as usize) * self.manifest.roles.len();
        for (board, saved) in restored.boards.iter_mut().zip(saved) {
            (board.is_some() == saved.is_some()).then_some(())?;
            let (Some(board), Some(saved)) = (board, saved) else {
                continue;
            };
            let fits =
                saved.levels.len() == board.buckets.len() && saved.entries.len() <= most_entries;
            fits.then_some(())?;
            board.entries = saved
                .entries
                .iter()
                .map(|entry| entry.read(&self.manifest))
                .collect::<Option<_>>()?;
            board.last_id = saved.last_id.min(LAST_ID);
            board
                .buckets
                .iter_mut()
                .zip(&saved.levels)
                .for_each(|(bucket, level)| bucket.set_level(*level));
            // Versions only rise, so that a waiting agent hears of this change too.
            board.versions.iter_mut().for_each(|version| *version += 1);
        }
        Some(restored)
    }
}

impl Entry {
    fn save(&self) -> SavedEntry {
        let Self {
            from,
            is_broadcast,
            tick,
            expires,
            by,
            closed_at,
            ..
        } = *self;
        let (id, recipients) = (self.id.clone(), self.recipients.clone());
        let (request, state) = (self.request.root().to_json(), self.state.as_str().into());
        SavedEntry {
            id,
            request,
            from,
            recipients,
            is_broadcast,
            tick,
            expires,
            state,
            by,
            closed_at,
        }
    }
}

impl SavedEntry {
    fn read(&self, manifest: &Manifest) -> Option<Entry> {
        let Self {
            from,
            is_broadcast,
            tick,
            expires,
            by,
            closed_at,
            ..
        } = *self;
        let number: u32 = self
            .id
            .strip_prefix(SIGNAL_ID_PREFIX)?
            .strip_prefix('_')?
            .parse()
            .ok()?;
        let request =
            Tape::parse_to_depth(self.request.as_bytes(), crate::sandbox::OUTPUT_MAX_DEPTH).ok()?;
        check_intent(
            manifest,
            from,
            object! { "kind" => SIGNAL_INTENT, "signal" => request }.root(),
        )
        .ok()?;
        let roles_exist = self
            .recipients
            .iter()
            .chain(&by)
            .all(|role| *role < manifest.roles.len());
        (roles_exist && tick.max(expires).max(closed_at.unwrap_or(0)) <= TICK_MAX.into())
            .then_some(())?;
        let (id, recipients) = (
            format!("{SIGNAL_ID_PREFIX}_{number}"),
            self.recipients.clone(),
        );
        let state = State::named(&self.state)?;
        Some(Entry {
            id,
            request,
            from,
            recipients,
            is_broadcast,
            tick,
            expires,
            state,
            by,
            closed_at,
        })
    }
}
