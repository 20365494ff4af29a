//! Practice in the lobby, on the host's default teams and options.

use std::sync::Arc;

use super::caller::Caller;
use super::deploy::CreateGame;
use crate::control::calls::{
    ComparisonRequest, PracticeEnd, PracticePlayed, PracticePolicy, PracticeRequest, PracticeResult,
};
use crate::control::policy::{Fetch, VersionStore};
use crate::host::{
    BuiltPolicy, CallResult, Error, Event, Game, Host, MatchConfig, PRACTICE_SLICE, Practice,
    PracticeAuthor, PracticeOrigin, PracticeRuns, Seat, SeriesRuns, admit_practice,
    conclude_comparison, fetched_policy, start_comparison,
};
use crate::library::records::Json;
use crate::library::state::SharedState;
use crate::library::transactions::StoreQueue;
use crate::library::types::PracticeRecord;

/// Who a run is for, and what its record needs besides the result.
struct StartedRun {
    caller: Arc<Caller>,
    opponent: usize,
    allies: usize,
}

/// A run that waits for the code of the active version.
struct LoadingRun {
    caller: Arc<Caller>,
    request: PracticeRequest,
    version: u32,
    fetch: Fetch,
}

pub(super) struct LobbyPractice<G> {
    host: Host,
    state: Arc<SharedState>,
    queue: StoreQueue,
    loading: Vec<LoadingRun>,
    running: PracticeRuns<Practice<G>, StartedRun>,
    comparisons: SeriesRuns<G, Arc<Caller>>,
}

impl<G> LobbyPractice<G> {
    pub fn new(host: Host, state: Arc<SharedState>, queue: StoreQueue) -> Self {
        Self {
            host,
            state,
            queue,
            loading: Vec::new(),
            running: PracticeRuns::default(),
            comparisons: SeriesRuns::default(),
        }
    }

    pub fn callers(&self) -> impl Iterator<Item = &Arc<Caller>> {
        let loading = self.loading.iter().map(|run| &run.caller);
        let running = self.running.callers().map(|run| &run.caller);
        loading.chain(running).chain(self.comparisons.callers())
    }
}

impl<G: Game> LobbyPractice<G> {
    pub fn use_workers(&mut self)
    where
        G: Send + 'static,
    {
        self.running.use_workers();
        self.comparisons.use_workers();
    }

    /// Refuses one more run for a caller that has too many.
    pub fn admit(&self, caller: &Caller) -> Result<(), Error> {
        let under_way = self.callers().filter(|other| {
            other.address.id == caller.address.id
                && other.call.from_agent == caller.call.from_agent
                && other.is_open()
        });
        admit_practice(self.host.manifest(), under_way.count())
    }

    /// Begins a run of the code in the request, or else of the active version.
    pub fn add(
        &mut self,
        caller: &Arc<Caller>,
        request: &PracticeRequest,
        create: CreateGame<'_, G>,
    ) -> Result<(), Error> {
        let context = self.state.context();
        let has_own_code = !matches!(request.policy, PracticePolicy::Active);
        match caller.versions.active() {
            Some(version) if !has_own_code => {
                let fetch = caller.versions.fetch(version);
                fetch.on_ready(context.events.waker());
                self.loading.push(LoadingRun {
                    caller: Arc::clone(caller),
                    request: request.clone(),
                    version,
                    fetch,
                });
                Ok(())
            }
            _ => self.start(caller, request, None, create),
        }
    }

    pub fn add_comparison(
        &mut self,
        caller: &Arc<Caller>,
        request: &ComparisonRequest,
    ) -> Result<(), Error> {
        let series = start_comparison(self.host.context(), &self.origin_of(caller, None), request)?;
        let waker = self.state.context().events.waker();
        self.comparisons.add(Arc::clone(caller), series, waker);
        Ok(())
    }

    fn origin_of(&self, caller: &Caller, active: Option<(u32, BuiltPolicy)>) -> PracticeOrigin {
        let teams = self.host.context().default_teams();
        PracticeOrigin {
            owner: caller.owner_id(),
            seat: Seat {
                team: teams[0],
                role: caller.address.role,
            },
            mandate: caller.settings.mandate.clone(),
            config: MatchConfig {
                teams: Some(teams.into()),
                ..MatchConfig::default()
            },
            active,
            author: Some(PracticeAuthor {
                reviewer: caller.reviewer(),
                versions: Arc::new(caller.versions.clone()),
            }),
        }
    }

    fn start(
        &mut self,
        caller: &Arc<Caller>,
        request: &PracticeRequest,
        active: Option<(u32, BuiltPolicy)>,
        create: CreateGame<'_, G>,
    ) -> Result<(), Error> {
        let origin = self.origin_of(caller, active);
        let practice = Practice::new(self.host.context(), origin, request, create)?;
        let run = StartedRun {
            caller: Arc::clone(caller),
            opponent: request.opponent,
            allies: request.allies.unwrap_or(request.opponent),
        };
        self.running
            .start(run, practice, self.state.context().events.waker());
        Ok(())
    }

    fn advance_comparisons(&mut self, create: CreateGame<'_, G>) {
        let waker = || self.state.context().events.waker();
        self.comparisons.keep_wanted(|caller| caller.is_open());
        for (caller, series) in self.comparisons.advance(PRACTICE_SLICE, waker, create) {
            let result = series
                .map(|series| conclude_comparison(self.host.context(), series, &caller.reviewer()));
            caller.answer(result.map(CallResult::from));
        }
    }

    pub fn advance(&mut self, create: CreateGame<'_, G>) {
        self.advance_comparisons(create);
        let loaded: Vec<_> = self
            .loading
            .extract_if(.., |run| run.fetch.is_ready())
            .collect();
        for LoadingRun {
            caller,
            request,
            version,
            fetch,
        } in loaded
        {
            let started = fetched_policy(fetch)
                .and_then(|source| self.start(&caller, &request, Some((version, source)), create));
            if let Err(error) = started {
                caller.answer(Err(error));
            }
        }
        let events = &self.state.context().events;
        self.running.keep_wanted(|run| run.caller.is_open());
        for ended in self.running.advance(PRACTICE_SLICE, || events.waker()) {
            for fault in ended.faults {
                events.emit(Event::Trace(fault));
            }
            let run = ended.caller;
            if let Ok(result) = &ended.result
                && let PracticeEnd::Played(played) = &result.end
            {
                self.record(&run, result, played);
                // The answer queues behind the record, so that a status read afterwards shows the run.
                self.queue.then(
                    |_| Ok(()),
                    move |_| run.caller.answer(ended.result.map(CallResult::from)),
                );
            } else {
                run.caller.answer(ended.result.map(CallResult::from));
            }
        }
    }

    /// Saves a finished run as the commander's last.
    fn record(&self, run: &StartedRun, result: &PracticeResult, played: &PracticePlayed) {
        let context = self.state.context();
        let caller = &run.caller;
        let version = result.policy.version;
        // Code that came with the request runs as version 0.
        if version > 0
            && let Ok(route) = self.state.lock().route_of(&caller.address)
        {
            route.set_stats(result.policy.clone());
        }
        let last = Json::of(&PracticeRecord {
            at: context.now(),
            role: context.manifest.roles[caller.address.role].clone(),
            opponent: context.manifest.opponents[run.opponent].clone(),
            allies: context.manifest.opponents[run.allies].clone(),
            ticks: played.ticks,
            seed: result.seed,
            version,
            outcome: played.outcome,
            report: played.report.clone(),
        });
        self.queue
            .edit_commander_in_background(&caller.address, move |commander| {
                commander.last_practice = Some(last.clone())
            });
    }
}
