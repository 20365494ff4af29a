//! Practice in the lobby, on the host's default teams and options.

use std::sync::Arc;

use super::{Caller, Create, Lobby};
use crate::data::{Emit, Tape, Value};
use crate::host::control::Answer;
use crate::host::deploy::stale;
use crate::host::practice::Origin;
use crate::host::shelf::{Fetch, Shelf};
use crate::host::sparring::Sparring;
use crate::host::{
    Error, ErrorCode, Event, Game, MatchConfig, Method, PolicySource, Practice, Responder, Seat,
};
use crate::library::records::Json;
use crate::object;

/// A run, with its seed.
pub(super) type Run<G> = Sparring<G, (Arc<Caller>, u64)>;

/// A run that waits for the code of the active version.
pub(super) struct Warming {
    pub caller: Arc<Caller>,
    version: u32,
    fetch: Fetch,
}

impl<G: Game> Lobby<G> {
    pub(super) fn practice(&mut self, caller: &Arc<Caller>, create: Create<'_, G>) -> Answer {
        let callers = self
            .warming
            .iter()
            .map(|warming| &warming.caller)
            .chain(self.runs.iter().map(|run| &run.caller.0));
        let own = callers.filter(|other| {
            other.address.id == caller.address.id
                && other.letter.from_agent == caller.letter.from_agent
        });
        Run::<G>::admit(
            &self.library.core.manifest,
            own.filter(|other| other.letter.responder.is_open()).count(),
        )?;
        let is_inline = caller
            .letter
            .args()
            .and_then(|args| args.get("artifact"))
            .is_some();
        match caller.shelf.active().filter(|_| !is_inline) {
            None => self.start_run(caller, None, create)?,
            Some(version) => {
                let fetch = caller.shelf.fetch(version);
                fetch.on_ready(self.waker());
                self.warming.push(Warming {
                    caller: Arc::clone(caller),
                    version,
                    fetch,
                });
            }
        }
        Ok(None)
    }

    fn start_run(
        &mut self,
        caller: &Arc<Caller>,
        active: Option<(u32, PolicySource)>,
        create: Create<'_, G>,
    ) -> Result<(), Error> {
        let (host, teams) = (&self.library.host, self.library.host.default_teams());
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
            host,
            origin,
            &Method::Practice.args(caller.letter.args()),
            create,
        )?;
        self.runs.push_back(Sparring::start(
            (Arc::clone(caller), practice.seed()),
            practice,
            self.waker(),
        ));
        Ok(())
    }

    pub(super) fn advance_practice(&mut self, create: Create<'_, G>) {
        let warmed: Vec<_> = self
            .warming
            .extract_if(.., |warming| warming.fetch.is_ready())
            .collect();
        for Warming {
            caller,
            version,
            fetch,
        } in warmed
        {
            let source = fetch.wait().and_then(|source| source.ok_or_else(stale));
            let source = source.map_err(|error| {
                if error.is_policy_fault() {
                    ErrorCode::Invalid.because(error.message)
                } else {
                    error
                }
            });
            if let Err(error) =
                source.and_then(|source| self.start_run(&caller, Some((version, source)), create))
            {
                caller.answer(Err(error));
            }
        }
        let mut runs = std::mem::take(&mut self.runs);
        runs.retain(|run| run.caller.0.letter.responder.is_open());
        for (run, result) in Sparring::advance_all(&mut runs, || self.waker()) {
            run.take_faults()
                .into_iter()
                .for_each(|fault| self.library.core.emit(Event::Trace(fault)));
            match result {
                Ok(result) if result.root().get("outcome").is_some() => {
                    self.record_run(&run.caller.0, run.caller.1, result)
                }
                result => run.caller.0.answer(result),
            }
        }
        self.runs = runs;
    }

    /// The answer follows the write, so that a status read after it shows the run.
    fn record_run(&self, caller: &Arc<Caller>, seed: u64, result: Tape) {
        let (core, address, ran) = (&self.library.core, &caller.address, result.root());
        let asked = |key| caller.letter.args().and_then(|args| args.get(key));
        let stats = ran.get("policy");
        let version = stats
            .and_then(|stats| stats.get("version"))
            .and_then(Value::as_f64)
            .unwrap_or(0.0) as u32;
        if let (Some(stats), Ok(lane)) = (
            stats.filter(|_| version > 0),
            core.lane(&mut core.state.lock(), address),
        ) {
            lane.stats = Some((version, stats.to_tape()));
        }
        let last = Json::of(&object! {
            "at" => core.now(),
            "role" => core.manifest.roles[address.role],
            "opponent" => asked("opponent"),
            "allies" => asked("allies").or(asked("opponent")),
            "ticks" => ran.get("ticks"),
            "seed" => seed,
            "version" => version,
            "outcome" => ran.get("outcome"),
            "report" => ran.get("report"),
        });
        core.note(&address.owner, &address.id, move |commander| {
            commander.last_practice = Some(last.clone())
        });
        let caller = Arc::clone(caller);
        core.answer(Responder::new(move |_| caller.answer(Ok(result))), |_| {
            Ok(object! {})
        });
    }
}
