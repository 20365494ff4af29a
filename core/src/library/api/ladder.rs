//! The ladder, on which the pool's entries play each other.

use std::sync::Arc;

use crate::host::Host;
use crate::host::series::Setting;
use crate::library::ladder::Rules;
use crate::library::parts::Parts;
use crate::library::pending::Pending;
use crate::library::types::{
    LadderActivity, LadderConfig, LadderMatches, Leaderboard, LeaderboardRow, PageLimit,
};
use crate::model::{Bounded, Error, check_range};
use crate::process::Lane;

/// Each role has a ladder of its own. Every method is `mode_unavailable` unless the manifest has `control.ladder`.
#[derive(Clone, Copy)]
pub struct LadderHandle<'a> {
    parts: &'a Arc<Parts>,
    host: &'a Host,
}

impl<'a> LadderHandle<'a> {
    pub(in crate::library) fn new(parts: &'a Arc<Parts>, host: &'a Host) -> Self {
        Self { parts, host }
    }

    /// Has this host play matches in the polls of its lobby, until [`Self::stop`]. A second call changes how.
    pub fn start(self, config: LadderConfig) -> Result<(), Error> {
        self.parts.rankings.require_offered()?;
        // The one more is played while another is being saved.
        let usual_at_once = Lane::Practice.workers() + 1;
        self.parts.claims.start(Rules {
            setting: Setting::of(self.host.context(), &config.setting)?,
            matches_at_once: config
                .matches_at_once
                .map_or(usual_at_once, |count| count.get() as usize),
            interval: config
                .matches_per_minute
                .map_or(0.0, |rate| 60_000.0 / rate.get()),
        });
        Ok(())
    }

    /// Starts no more matches, and ends once those under way have been counted. It needs the game.
    pub fn stop(self) -> Result<Pending<()>, Error> {
        self.parts.rankings.require_offered()?;
        let (pending, responder) = Pending::with_responder();
        self.parts.claims.stop(responder);
        Ok(pending)
    }

    /// What this host is doing for it.
    pub fn activity(self) -> Result<LadderActivity, Error> {
        self.parts.rankings.require_offered()?;
        Ok(self.parts.claims.activity())
    }

    /// Up to `limit` entries of `role`, after the `offset` best.
    pub fn leaderboard(
        self,
        role: usize,
        offset: u64,
        limit: PageLimit,
    ) -> Result<Leaderboard, Error> {
        check_range("role", role, 0..=self.host.manifest().roles.len() - 1)?;
        self.parts
            .rankings
            .leaderboard(role, offset as usize, limit.get() as usize)
    }

    /// The place of the pool's entry `id`.
    pub fn entry(self, id: &str) -> Result<LeaderboardRow, Error> {
        self.parts.rankings.row(id)
    }

    /// A page of the entry's last 100 matches. `before` is the `next` of the page before it.
    pub fn matches(
        self,
        id: &str,
        before: Option<u64>,
        limit: PageLimit,
    ) -> Pending<LadderMatches> {
        let id = id.to_owned();
        self.parts
            .on_store(move |parts, tx| parts.rankings.matches(tx, &id, before, limit.get()))
    }
}
