//! A running match. A reply is its result as JSON, or the ticket of one that comes as an event.

use napi::bindgen_prelude::{BufferSlice, Object, Uint8Array};
use napi::{Either, Env, Result};
use napi_derive::napi;
use playerthree::data::Tape;
use playerthree::host::{self, Error, Event, Exclusive, Method, Principal, Reply, Seat};
use playerthree::manifest::Manifest;

use crate::decode;
use crate::failure::{Failure, optional_value, throw, to_json, value};
use crate::game::JsGame;
use crate::headless::{Checkpoint, optional_tick};
use crate::promise::when;
use crate::replays::ReplayReader;

type Inner = host::Match<JsGame>;

#[napi]
pub struct Match(Exclusive<Inner>);

/// `None` when there are none.
pub fn events_json(events: Vec<Event>, manifest: &Manifest) -> Option<String> {
    let described: Vec<String> = events
        .iter()
        .map(|event| event.to_tape(manifest).root().to_json())
        .collect();
    (!events.is_empty()).then(|| format!("[{}]", described.join(",")))
}

pub fn reply(reply: Reply) -> Either<String, f64> {
    match reply {
        Reply::Now(result) => Either::A(result.root().to_json()),
        Reply::Later(ticket) => Either::B(ticket.0 as f64),
    }
}

impl Match {
    pub fn new(inner: Inner) -> Self {
        Self(Exclusive::new(inner))
    }

    fn with<T>(&self, call: impl FnOnce(&mut Inner) -> std::result::Result<T, Error>) -> Result<T> {
        throw(self.0.enter().and_then(|mut inner| call(&mut inner)))
    }
}

#[napi]
impl Match {
    #[napi(catch_unwind)]
    pub fn tick(&self) -> Result<f64> {
        self.with(|inner| Ok(inner.tick() as f64))
    }

    /// Whether the step is ready to finish.
    #[napi(catch_unwind)]
    pub fn begin_step(&self, is_on_clock: bool) -> Result<bool> {
        self.with(|inner| {
            inner.set_realtime(is_on_clock);
            inner.begin_step().map(|()| inner.step_is_ready())
        })
    }

    #[napi(catch_unwind)]
    pub fn step_is_ready(&self) -> Result<bool> {
        self.with(|inner| Ok(inner.step_is_ready()))
    }

    #[napi(catch_unwind)]
    pub fn step_progress<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let inner = throw(self.0.enter())?;
        when(env, |waker| inner.on_step_progress(waker))
    }

    /// The new tick.
    #[napi(catch_unwind)]
    pub fn finish_step(&self, another_follows: bool) -> Result<f64> {
        self.with(|inner| {
            inner
                .finish_step(another_follows)
                .map(|()| inner.tick() as f64)
        })
    }

    #[napi(catch_unwind)]
    pub fn resolve_waits(&self) -> Result<()> {
        throw(self.0.enter().map(|mut inner| inner.resolve_waits()))
    }

    #[napi(catch_unwind)]
    pub fn poll(&self) -> Result<()> {
        throw(self.0.enter().map(|mut inner| inner.poll()))
    }

    #[napi(catch_unwind)]
    pub fn next_deadline(&self) -> Option<f64> {
        self.0.enter().ok()?.next_deadline()
    }

    #[napi(catch_unwind)]
    pub fn has_background_work(&self) -> bool {
        self.0
            .enter()
            .is_ok_and(|inner| inner.has_background_work())
    }

    #[napi(catch_unwind)]
    pub fn is_loading(&self) -> Result<bool> {
        self.with(|inner| Ok(inner.is_loading()))
    }

    #[napi(catch_unwind)]
    pub fn command(&self, name: String, args: &[u8]) -> Result<Either<String, f64>> {
        let args = value("the arguments", args)?;
        self.with(|inner| inner.command(&name, Some(args.root())).map(reply))
    }

    /// `caller` is `{team, role, principal?}`. Without a principal, the game calls as the seat's owner.
    #[napi(catch_unwind)]
    pub fn call(
        &self,
        caller: &[u8],
        method: String,
        args: Option<&[u8]>,
    ) -> Result<Either<String, f64>> {
        let caller = value("the caller", caller)?;
        // The cause could repeat what an agent sent.
        let args = optional_value("", args)
            .map_err(|_| Failure::invalid("the arguments are not JSON data within the limits"))?;
        self.with(|inner| {
            let seat = Seat::read(inner.manifest(), caller.root())?;
            let principal = match caller.root().get("principal") {
                Some(principal) => inner.read_principal(principal)?,
                None => Principal::owner(seat.team),
            };
            inner
                .call(
                    principal,
                    seat,
                    Method::read(&method)?,
                    args.as_ref().map(Tape::root),
                )
                .map(reply)
        })
    }

    #[napi(catch_unwind)]
    pub fn handle_message(&self, principal: &[u8], message: &[u8]) -> Result<Either<String, f64>> {
        let (principal, message) = (
            value("the principal", principal)?,
            decode::tape(message).ok(),
        );
        let message = message
            .as_ref()
            .map(Tape::root)
            .filter(|message| message.to_json_within(host::MESSAGE_MAX_BYTES).is_some());
        throw(match self.0.enter() {
            Ok(mut inner) => inner
                .read_principal(principal.root())
                .map(|caller| reply(inner.handle_message(caller, message))),
            Err(error) if self.0.is_closed() => {
                Ok(reply(Reply::Now(host::refuse_message(message, error))))
            }
            Err(error) => Err(error),
        })
    }

    #[napi(catch_unwind)]
    pub fn authenticate(&self, token: String) -> Result<Option<String>> {
        self.with(|inner| {
            Ok(inner
                .authenticate(&token)
                .map(|principal| to_json(&inner.describe_principal(principal))))
        })
    }

    #[napi(catch_unwind)]
    pub fn checkpoint(&self, tick: Option<f64>) -> Result<Checkpoint> {
        let tick = optional_tick(tick)?;
        self.with(|inner| inner.checkpoint(tick).map(Exclusive::new).map(Checkpoint))
    }

    #[napi(catch_unwind)]
    pub fn replay_reader(&self) -> Result<ReplayReader> {
        self.with(|inner| inner.replay_reader().map(ReplayReader::from))
    }

    #[napi(catch_unwind)]
    pub fn snapshot_policies(&self, env: &Env) -> Result<BufferSlice<'_>> {
        BufferSlice::copy_from(env, self.with(Inner::snapshot_policies)?)
    }

    #[napi(catch_unwind)]
    pub fn restore_policies(&self, snapshot: Uint8Array) -> Result<()> {
        // The game's `tick` runs in between, and could change the bytes.
        let snapshot = snapshot.to_vec();
        self.with(|inner| inner.restore_policies(&snapshot))
    }

    /// `null` when there are none, and while the match is in use or disposed.
    #[napi(catch_unwind)]
    pub fn take_events(&self) -> Option<String> {
        let mut inner = self.0.enter().ok()?;
        events_json(inner.take_events(), inner.manifest())
    }

    /// Gives the last events.
    #[napi(catch_unwind)]
    pub fn dispose(&self) -> Result<Option<String>> {
        let halt = |inner: Inner| {
            let manifest = std::sync::Arc::clone(inner.manifest());
            events_json(inner.dispose(), &manifest)
        };
        Ok(throw(self.0.close(halt))?.flatten())
    }
}
