//! The summaries and replays of disposed matches, within the history's limits.

use std::collections::VecDeque;

use super::cache::State;
use super::handle::Core;
use super::identity::to_json;
use super::ledger::Ledger;
use super::records::{Format, PastMatch};
use super::{Expected, Kind};
use crate::data::{Emit, Tape};
use crate::host::Error;
use crate::host::keeper::Finished;
use crate::object;

fn replay_json((frame, entries): &(Tape, VecDeque<Box<str>>)) -> String {
    let members = frame.root().as_object().into_iter().flat_map(|members| members.iter());
    let member = |(key, value): (crate::data::Text<'_>, _)| match key.as_str() {
        "entries" => {
            format!(r#""entries":[{}]"#, entries.iter().map(|entry| &**entry).collect::<Vec<_>>().join(","))
        }
        key => format!(r#""{key}":{value:?}"#),
    };
    format!("{{{}}}", members.map(member).collect::<Vec<_>>().join(","))
}

impl Core {
    pub fn archive(&self, Finished { id, summary, replay }: Finished) {
        let Some(limits) = self.history_limits else { return };
        let bytes: usize = replay.iter().flat_map(|(_, entries)| entries).map(|entry| entry.len()).sum();
        let (replay, disposed_at) = (replay.filter(|_| bytes as u64 <= limits.max_bytes), self.now());
        self.chore("", replay.as_ref().map_or(0, |_| bytes), move |ledger| {
            let json = replay.as_ref().map(replay_json).filter(|json| json.len() as u64 <= limits.max_bytes);
            let replay_bytes = json.as_ref().map_or(0, |json| json.len() as u64);
            // Matches that are disposed within one millisecond must keep their order.
            let newest = ledger.core.state.lock().history.values().map(|past| past.sequence).max();
            let past = PastMatch { format: Format, sequence: newest.unwrap_or(0) + 1, disposed_at, replay_bytes, summary: to_json(&summary) };
            let described = ledger.core.describe_match(&id, &past);
            ledger.update(&id, |_, record, attachments| {
                if let Some(json) = &json {
                    let session = format!(r#"{{"format":"playerthree.session","version":1,"record":{described:?},"replay":{json}}}"#);
                    attachments.put(Kind::Replay, id.to_string(), session, Expected::Anything);
                }
                *record = Some(past.clone());
                Ok(())
            })?;
            // The next beat tries this again, without writing the match again.
            _ = ledger.trim_history();
            Ok(())
        });
    }

    fn describe_match(&self, id: &str, past: &PastMatch) -> Tape {
        let own = object! { "id" => id, "game" => self.manifest.id, "disposedAt" => past.disposed_at, "replayBytes" => past.replay_bytes };
        Tape::overlay(own.root(), Tape::of(&past.summary).root())
    }

    /// Every match, newest first, and how many of them are within the limits.
    fn past_matches<'a>(&self, state: &'a State) -> (Vec<(&'a String, &'a PastMatch)>, usize) {
        let mut matches: Vec<_> = state.history.iter().collect();
        matches.sort_unstable_by_key(|(id, past)| std::cmp::Reverse((past.disposed_at, past.sequence, *id)));
        // A host without a history leaves that of others alone.
        let Some(limits) = self.history_limits else { return (Vec::new(), 0) };
        let mut bytes = 0u64;
        let fits = |(_, past): &&(_, &PastMatch)| {
            bytes = bytes.saturating_add(past.replay_bytes);
            bytes <= limits.max_bytes && self.now().saturating_sub(past.disposed_at) < limits.max_age_ms
        };
        let kept = matches.iter().take(limits.max_matches as usize).take_while(fits).count();
        (matches, kept)
    }

    /// With `only`, at most that match.
    pub fn history(&self, only: Option<&str>) -> Result<Vec<Tape>, Error> {
        let state = self.state.lock();
        state.require_ready()?;
        let (matches, kept) = self.past_matches(&state);
        let wanted = matches[..kept].iter().filter(|(id, _)| only.is_none_or(|only| only == *id));
        Ok(wanted.map(|(id, past)| self.describe_match(id, past)).collect())
    }
}

impl Ledger {
    pub fn trim_history(&mut self) -> Result<(), Error> {
        let state = self.core.state.lock();
        let (matches, kept) = self.core.past_matches(&state);
        let surplus: Vec<String> = matches[kept..].iter().map(|(id, _)| (*id).clone()).collect();
        drop(state);
        surplus.iter().try_for_each(|id| self.forget_match(id).map(drop))
    }

    /// Says whether there was such a match.
    pub fn forget_match(&mut self, id: &str) -> Result<Tape, Error> {
        // Only a known id may become a path.
        if !self.core.state.lock().history.contains_key(id) {
            return Ok(false.to_tape());
        }
        self.update(id, |_, record: &mut Option<PastMatch>, attachments| {
            attachments.delete(Kind::Replay, id.into());
            Ok(record.take().is_some().to_tape())
        })
    }

    /// `null` if none is kept.
    pub fn replay(&mut self, id: &str) -> Result<Tape, Error> {
        let is_kept = !self.core.history(Some(id))?.is_empty();
        let Some(text) = is_kept.then(|| self.text(Kind::Replay, id)).transpose()?.flatten() else {
            return Ok(().to_tape());
        };
        let session = Tape::parse(text.trim_start_matches('\u{feff}')).ok();
        let replay = session.as_ref().and_then(|session| session.root().get("replay"));
        Ok(replay.ok_or_else(|| self.fault(Kind::Replay, id, "is damaged"))?.to_tape())
    }
}
