//! Practice in the lobby, on the host's default teams and options.

use std::collections::VecDeque;
use std::sync::Arc;

use super::caller::Caller;
use super::deploy::CreateGame;
use crate::data::{Emit, Tape, Value};
use crate::host::deploy::stale;
use crate::host::practice::Origin;
use crate::host::shelf::{Fetch, Shelf};
use crate::host::sparring::Sparring;
use crate::host::{
    Error, ErrorCode, Event, Game, Host, MatchConfig, Method, PolicySource, Practice, Seat,
};
use crate::library::records::Json;
use crate::library::state::SharedState;
use crate::library::transactions::StoreQueue;
use crate::object;

/// Who a run is for, and the seed that it got.
struct RunRequest {
    caller: Arc<Caller>,
    seed: u64,
}

/// A run that waits for the code of the active version.
struct LoadingRun {
    caller: Arc<Caller>,
    version: u32,
    fetch: Fetch,
}

pub(super) struct PracticeRuns<G> {
    host: Host,
    state: Arc<SharedState>,
    queue: StoreQueue,
    loading: Vec<LoadingRun>,
    running: VecDeque<Sparring<G, RunRequest>>,
}

impl<G> PracticeRuns<G> {
    pub fn new(host: Host, state: Arc<SharedState>, queue: StoreQueue) -> Self {
        Self {
            host,
            state,
            queue,
            loading: Vec::new(),
            running: VecDeque::new(),
        }
    }

    pub fn callers(&self) -> impl Iterator<Item = &Arc<Caller>> {
        let loading = self.loading.iter().map(|run| &run.caller);
        loading.chain(self.running.iter().map(|run| &run.caller.caller))
    }
}

impl<G: Game> PracticeRuns<G> {
    /// Begins a run of the code in the caller's request, or else of the active version.
    pub fn add(&mut self, caller: &Arc<Caller>, create: CreateGame<'_, G>) -> Result<(), Error> {
        let context = self.state.context();
        let under_way = self.callers().filter(|other| {
            other.address.id == caller.address.id
                && other.letter.from_agent == caller.letter.from_agent
                && other.is_open()
        });
        Sparring::<G, RunRequest>::admit(&context.manifest, under_way.count())?;
        let has_own_code = caller
            .letter
            .args()
            .is_some_and(|args| args.get("artifact").is_some());
        match caller.versions.active() {
            Some(version) if !has_own_code => {
                let fetch = caller.versions.fetch(version);
                fetch.on_ready(context.events.waker());
                self.loading.push(LoadingRun {
                    caller: Arc::clone(caller),
                    version,
                    fetch,
                });
                Ok(())
            }
            _ => self.start(caller, None, create),
        }
    }

    fn start(
        &mut self,
        caller: &Arc<Caller>,
        active: Option<(u32, PolicySource)>,
        create: CreateGame<'_, G>,
    ) -> Result<(), Error> {
        let teams = self.host.default_teams();
        let origin = Origin {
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
        };
        let practice = Practice::new(
            &self.host,
            origin,
            &Method::Practice.args(caller.letter.args()),
            create,
        )?;
        let request = RunRequest {
            caller: Arc::clone(caller),
            seed: practice.seed(),
        };
        self.running.push_back(Sparring::start(
            request,
            practice,
            self.state.context().events.waker(),
        ));
        Ok(())
    }

    pub fn advance(&mut self, create: CreateGame<'_, G>) {
        let loaded: Vec<_> = self
            .loading
            .extract_if(.., |run| run.fetch.is_ready())
            .collect();
        for LoadingRun {
            caller,
            version,
            fetch,
        } in loaded
        {
            let started = source_of(fetch)
                .and_then(|source| self.start(&caller, Some((version, source)), create));
            if let Err(error) = started {
                caller.answer(Err(error));
            }
        }
        let events = &self.state.context().events;
        self.running.retain(|run| run.caller.caller.is_open());
        for (run, result) in Sparring::advance_all(&mut self.running, || events.waker()) {
            for fault in run.take_faults() {
                events.emit(Event::Trace(fault));
            }
            match result {
                Ok(result) if result.root().get("outcome").is_some() => {
                    self.record(&run.caller, result)
                }
                result => run.caller.caller.answer(result),
            }
        }
    }

    /// Saves a finished run as the commander's last, and then answers, so that a status read afterwards shows it.
    fn record(&self, request: &RunRequest, result: Tape) {
        let context = self.state.context();
        let caller = Arc::clone(&request.caller);
        let ran = result.root();
        let asked = |key| caller.letter.args().and_then(|args| args.get(key));
        let stats = ran.get("policy");
        let version = stats
            .and_then(|stats| stats.get("version"))
            .and_then(Value::as_f64)
            .unwrap_or(0.0) as u32;
        // Code that came with the request runs as version 0.
        if version > 0
            && let Some(stats) = stats
            && let Ok(route) = self.state.lock().route_of(&caller.address)
        {
            route.set_stats(version, stats.to_tape());
        }
        let last = Json::of(&object! {
            "at" => context.now(),
            "role" => context.manifest.roles[caller.address.role],
            "opponent" => asked("opponent"),
            "allies" => asked("allies").or(asked("opponent")),
            "ticks" => ran.get("ticks"),
            "seed" => request.seed,
            "version" => version,
            "outcome" => ran.get("outcome"),
            "report" => ran.get("report"),
        });
        self.queue
            .edit_commander_in_background(&caller.address, move |commander| {
                commander.last_practice = Some(last.clone())
            });
        self.queue
            .then(|_| Ok(()), move |_| caller.answer(Ok(result)));
    }
}

/// The fetched code. A version that is stale or damaged makes the request invalid.
fn source_of(fetch: Fetch) -> Result<PolicySource, Error> {
    match fetch.wait().and_then(|source| source.ok_or_else(stale)) {
        Err(error) if error.is_policy_fault() => Err(ErrorCode::Invalid.because(error.message)),
        source => source,
    }
}
