//! The newest summaries, which a host keeps in memory so that it can list them at once.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::index::{Index, Position, Scope};
use crate::data::Tape;
use crate::host::Error;
use crate::library::handle::Core;
use crate::library::ledger::Ledger;
use crate::library::records::PastMatch;

const KEPT: usize = 1000;

#[derive(Default)]
pub(in crate::library) struct RecentMatches {
    matches: BTreeMap<Position, PastMatch>,
    positions: HashMap<String, Position>,
    /// The store holds matches that are too old to be here.
    has_older: bool,
    /// It is to be read from the store again.
    is_outdated: bool,
}

impl RecentMatches {
    /// Takes in a summary as its store has it now.
    pub fn set(&mut self, id: &str, past: Option<PastMatch>) {
        if let Some(position) = self.positions.remove(id) {
            self.matches.remove(&position);
            self.is_outdated |= past.is_none() && self.has_older;
        }
        let Some(past) = past else { return };
        self.positions.insert(id.into(), Position::of(id, &past));
        self.matches.insert(Position::of(id, &past), past);
        if self.matches.len() > KEPT
            && let Some((oldest, _)) = self.matches.pop_first()
        {
            self.positions.remove(oldest.id());
            self.has_older = true;
        }
    }

    pub fn mark_outdated(&mut self) {
        self.is_outdated = true;
    }

    /// Matches that are disposed within one millisecond keep their order by this.
    pub(super) fn next_sequence(&self) -> u64 {
        self.matches
            .values()
            .map(|past| past.sequence)
            .max()
            .unwrap_or(0)
            + 1
    }

    fn keep_only(&mut self, wanted: &HashSet<&Position>) {
        self.matches.retain(|position, _| wanted.contains(position));
        self.positions
            .retain(|_, position| wanted.contains(position));
    }
}

impl Core {
    /// The newest matches that are within the limits, newest first.
    pub fn recent_matches(&self) -> Result<Vec<Tape>, Error> {
        let state = self.state.lock();
        state.require_ready()?;
        let Some(limits) = self.history_limits else {
            return Ok(Vec::new());
        };
        let newest = state
            .history
            .matches
            .iter()
            .rev()
            .take(limits.max_matches.map_or(KEPT, |most| most as usize));
        let shown = newest.take_while(|(_, past)| !self.has_expired(past.disposed_at));
        Ok(shown
            .map(|(position, past)| self.describe_match(position.id(), past))
            .collect())
    }

    /// The match `id`, if it is among the newest.
    pub fn recent_match(&self, id: &str) -> Result<Option<Tape>, Error> {
        let state = self.state.lock();
        state.require_ready()?;
        let past = state
            .history
            .positions
            .get(id)
            .map(|position| &state.history.matches[position]);
        let shown = past
            .filter(|past| self.history_limits.is_some() && !self.has_expired(past.disposed_at));
        Ok(shown.map(|past| self.describe_match(id, past)))
    }
}

impl Ledger {
    /// Brings the newest summaries into the cache, if it may lack some.
    pub fn load_recent_matches(&mut self) -> Result<(), Error> {
        // A host without a history leaves that of others alone.
        if self.core.history_limits.is_none() || !self.core.state.lock().history.is_outdated {
            return Ok(());
        }
        let (newest, has_older) = match Index::read(self, &Scope::All) {
            Ok(index) if !index.exists() => self.index_first_time()?,
            _ => self.with_indexes(Self::read_newest)?,
        };
        let recent = &mut self.core.state.lock().history;
        recent.keep_only(&newest.iter().map(|(position, _)| position).collect());
        for (position, past) in newest {
            recent.set(position.id(), Some(past));
        }
        (recent.has_older, recent.is_outdated) = (has_older, false);
        Ok(())
    }

    fn read_newest(&mut self) -> Result<(Vec<(Position, PastMatch)>, bool), Error> {
        let (newest, next) = self.read_page(&Scope::All, None, KEPT)?;
        Ok((newest, next.is_some()))
    }

    /// For a store that an earlier release has written, or an empty one.
    fn index_first_time(&mut self) -> Result<(Vec<(Position, PastMatch)>, bool), Error> {
        let summaries = self.read_all_summaries()?;
        // A store that cannot be written now can still be read, and the next use of an index tries again.
        if let Err(error) = self.build_indexes(&summaries) {
            self.report(&error);
        }
        let has_older = summaries.len() > KEPT;
        let sorted: BTreeMap<_, _> = summaries
            .into_iter()
            .map(|(id, past)| (Position::of(&id, &past), past))
            .collect();
        Ok((sorted.into_iter().rev().take(KEPT).collect(), has_older))
    }
}
