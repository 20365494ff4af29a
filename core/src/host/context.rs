//! What all the matches of one host share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};

use crate::control::events::PollWarning;
use crate::control::mail::PollNotifier;
use crate::control::policy::{Base, BuiltPolicy, Fetch, PolicyPool, PolicySource, Publisher};
use crate::control::settings::SeatSettings;
use crate::guide::Guide;
use crate::host::auth::TokenRegistry;
use crate::host::library_link::LibraryLink;
use crate::host::played::{RecentlyPlayed, Reviewer};
use crate::host::setup::{Assignment, HostConfig, chosen_teams, merge_match_options};
use crate::limits::{PolicyLimits, Runtime};
use crate::manifest::Manifest;
use crate::model::{Clock, Error, ErrorCode};
use crate::process::{Task, stack};

pub(crate) struct HostContext {
    manifest: Arc<Manifest>,
    config: HostConfig,
    default_teams: Vec<usize>,
    default_settings: SeatSettings,
    policy_period: u64,
    all_sections: Vec<usize>,
    clock: Arc<Clock>,
    notifier: Arc<PollNotifier>,
    library: OnceLock<Box<dyn LibraryLink>>,
    guide: OnceLock<Guide>,
    has_gateway: AtomicBool,
    tokens: TokenRegistry,
    poll_warning: PollWarning,
    live_matches: AtomicUsize,
    played: RecentlyPlayed,
}

/// Counts a match against [`HostConfig::max_matches`] for as long as it exists.
pub(crate) struct MatchSlot(Arc<HostContext>);

impl Drop for MatchSlot {
    fn drop(&mut self) {
        self.0.live_matches.fetch_sub(1, Relaxed);
    }
}

impl HostContext {
    pub fn new(manifest: Arc<Manifest>, config: HostConfig) -> Result<Self, Error> {
        merge_match_options(
            manifest.match_options.as_ref(),
            config.match_options.as_ref(),
            None,
        )?;
        crate::limits::check_fuel(config.fuel)
            .map_err(|reason| ErrorCode::Invalid.because(reason))?;
        let takes_js = |limits: &PolicyLimits| limits.runtimes.contains(&Runtime::Js);
        if config.fuel.is_some() && manifest.control.policy.as_ref().is_some_and(takes_js) {
            crate::sandbox::expect_fuel();
        }
        Ok(Self {
            default_teams: chosen_teams(&manifest, config.teams.as_deref())?,
            default_settings: SeatSettings::default_for(&manifest)?,
            policy_period: manifest.policy_period(),
            all_sections: (0..manifest.observation_sections().len()).collect(),
            clock: Arc::new(Clock::system()),
            notifier: Arc::default(),
            library: OnceLock::new(),
            guide: OnceLock::new(),
            has_gateway: AtomicBool::new(false),
            tokens: TokenRegistry::default(),
            poll_warning: PollWarning::default(),
            live_matches: AtomicUsize::new(0),
            played: RecentlyPlayed::default(),
            manifest,
            config,
        })
    }

    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    pub fn config(&self) -> &HostConfig {
        &self.config
    }

    pub fn default_teams(&self) -> &[usize] {
        &self.default_teams
    }

    pub fn default_settings(&self) -> &SeatSettings {
        &self.default_settings
    }

    /// The ticks from one round to the next.
    pub fn policy_period(&self) -> u64 {
        self.policy_period
    }

    /// The detail that bots observe with.
    pub fn all_sections(&self) -> &[usize] {
        &self.all_sections
    }

    pub fn clock(&self) -> &Arc<Clock> {
        &self.clock
    }

    pub fn notifier(&self) -> &Arc<PollNotifier> {
        &self.notifier
    }

    pub fn tokens(&self) -> &TokenRegistry {
        &self.tokens
    }

    pub fn poll_warning(&self) -> &PollWarning {
        &self.poll_warning
    }

    pub fn played(&self) -> &RecentlyPlayed {
        &self.played
    }

    /// `source`, with the files that `reviewer` last practised with if those are its base.
    pub fn with_practised_files(
        &self,
        source: &PolicySource,
        reviewer: &Reviewer,
    ) -> Result<PolicySource, Error> {
        match source.base() {
            Some(Base::Practice) => source.over(&self.manifest, self.played.modules(reviewer)),
            _ => Ok(source.clone()),
        }
    }

    /// Whether agents may be calling tools.
    pub fn has_gateway(&self) -> bool {
        self.has_gateway.load(Relaxed)
    }

    pub fn note_gateway(&self) {
        self.has_gateway.store(true, Relaxed);
    }

    /// It is generated when it is first needed.
    pub fn guide(&self) -> Result<&Guide, Error> {
        if let Some(guide) = self.guide.get() {
            return Ok(guide);
        }
        stack::run(|| {
            self.guide
                .get_or_init(|| Guide::with_fuel(&self.manifest, self.config.fuel))
        })
        .map_err(|error| ErrorCode::Internal.because(error))
    }

    pub fn set_library(&self, library: Box<dyn LibraryLink>) -> Result<(), Error> {
        self.library
            .set(library)
            .map_err(|_| ErrorCode::Invalid.because("the host has a library already"))
    }

    /// If one has been opened for the host.
    pub fn library(&self) -> Option<&dyn LibraryLink> {
        self.library.get().map(|library| &**library)
    }

    pub fn require_library(&self) -> Result<&dyn LibraryLink, Error> {
        self.library()
            .ok_or_else(|| ErrorCode::Invalid.because("the host has no library"))
    }

    /// Checks `assignments`, and gives the settings of each one's commander.
    pub fn check_assignments(
        &self,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<SeatSettings>>, Error> {
        assignments.iter().try_for_each(Assignment::check)?;
        if assignments
            .iter()
            .all(|given| given.commander.is_none() && given.policy.is_none())
        {
            return Ok(vec![None; assignments.len()]);
        }
        self.require_library()?
            .check_assignments(match_id, assignments)
    }

    pub fn has_live_matches(&self) -> bool {
        self.live_matches.load(Relaxed) > 0
    }

    /// It is `busy` at the host's limit.
    pub fn take_slot(self: &Arc<Self>) -> Result<MatchSlot, Error> {
        let max = self.config.max_matches.unwrap_or(usize::MAX);
        match self
            .live_matches
            .fetch_update(Relaxed, Relaxed, |count| (count < max).then(|| count + 1))
        {
            Ok(_) => Ok(MatchSlot(Arc::clone(self))),
            Err(_) => {
                Err(ErrorCode::Busy
                    .because(format_args!("the host has its limit of {max} matches")))
            }
        }
    }
}

impl PolicyPool for HostContext {
    fn draft(&self, policy_id: &str) -> Result<Fetch, Error> {
        Ok(self.require_library()?.draft(policy_id))
    }

    fn publish(
        &self,
        publisher: &Publisher,
        role: usize,
        source: BuiltPolicy,
    ) -> Result<Task<Result<String, Error>>, Error> {
        Ok(self.require_library()?.publish(publisher, role, source))
    }
}
