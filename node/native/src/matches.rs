//! A running match.

use std::sync::Arc;

use napi::bindgen_prelude::{BufferSlice, PromiseRaw, Uint8Array};
use napi::{Either, Env};
use napi_derive::napi;
use playerthree::data::Tape;
use playerthree::host::{self, Exclusive, Method, Principal, Reply};
use playerthree::wire;

use crate::arguments::{read_optional_value, read_tick, read_value};
use crate::decode;
use crate::failure::{Failure, Result};
use crate::game::JsGame;
use crate::headless::Checkpoint;
use crate::json::{events_json, json_or_ticket, to_json};
use crate::promise::promise_of_wake;
use crate::replays::ReplayReader;

/// Calls return their result as JSON, or the ticket of a result that will come as an event.
#[napi]
pub struct Match(Exclusive<host::Match<JsGame>>);

impl Match {
    pub fn new(inner: host::Match<JsGame>) -> Self {
        Self(Exclusive::new(inner))
    }
}

#[napi]
impl Match {
    #[napi(catch_unwind)]
    pub fn tick(&self) -> Result<f64> {
        Ok(self.0.enter()?.tick() as f64)
    }

    /// Returns whether the step is ready to finish.
    #[napi(catch_unwind)]
    pub fn begin_step(&self, is_on_clock: bool) -> Result<bool> {
        let mut inner = self.0.enter()?;
        inner.set_realtime(is_on_clock);
        inner.begin_step()?;
        Ok(inner.step_is_ready())
    }

    #[napi(catch_unwind)]
    pub fn step_is_ready(&self) -> Result<bool> {
        Ok(self.0.enter()?.step_is_ready())
    }

    #[napi(catch_unwind)]
    pub fn step_progress<'env>(&self, env: &'env Env) -> Result<PromiseRaw<'env, ()>> {
        let inner = self.0.enter()?;
        promise_of_wake(env, |waker| inner.on_step_progress(waker))
    }

    /// The milliseconds for which the step still waits for its policies, if it has a deadline.
    #[napi(catch_unwind)]
    pub fn step_time_left(&self) -> Result<Option<f64>> {
        let left = self.0.enter()?.step_time_left();
        Ok(left.map(|left| left.as_secs_f64() * 1000.0))
    }

    #[napi(catch_unwind)]
    pub fn step_goes_on(&self) -> Result<bool> {
        Ok(self.0.enter()?.step_goes_on())
    }

    /// It is false while the match is in use, and once it is disposed.
    #[napi(catch_unwind)]
    pub fn can_tick(&self) -> bool {
        self.0.enter().is_ok_and(|inner| inner.can_tick())
    }

    /// Returns the new tick.
    #[napi(catch_unwind)]
    pub fn finish_step(&self, another_follows: bool) -> Result<f64> {
        let mut inner = self.0.enter()?;
        inner.finish_step(another_follows)?;
        Ok(inner.tick() as f64)
    }

    #[napi(catch_unwind)]
    pub fn resolve_waits(&self) -> Result<()> {
        self.0.enter()?.resolve_waits();
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn poll(&self) -> Result<()> {
        self.0.enter()?.poll();
        Ok(())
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
        Ok(self.0.enter()?.is_loading())
    }

    #[napi(catch_unwind)]
    pub fn command(&self, name: String, args: &[u8]) -> Result<Either<String, f64>> {
        let args = read_value("the arguments", args)?;
        let reply = wire::match_command(&mut *self.0.enter()?, &name, Some(args.root()))?;
        Ok(json_or_ticket(reply))
    }

    /// `caller` is `{team, role, principal?}`. Without a principal, the game calls as
    /// the seat's owner.
    #[napi(catch_unwind)]
    pub fn call(
        &self,
        caller: &[u8],
        method: String,
        args: Option<&[u8]>,
    ) -> Result<Either<String, f64>> {
        let caller = read_value("the caller", caller)?;
        // The real cause is left out, because it could repeat what an agent sent.
        let args = read_optional_value("", args)
            .map_err(|_| Failure::invalid("the arguments are not JSON data within the limits"))?;
        let mut inner = self.0.enter()?;
        let seat = wire::seat(inner.manifest(), caller.root())?;
        let principal = match caller.root().get("principal") {
            Some(principal) => wire::read_principal(&inner, principal)?,
            None => Principal::owner(seat.team),
        };
        let method = Method::read(&method)?;
        let reply = wire::seat_call(
            &mut inner,
            principal,
            seat,
            method,
            args.as_ref().map(Tape::root),
        )?;
        Ok(json_or_ticket(reply))
    }

    #[napi(catch_unwind)]
    pub fn handle_message(&self, principal: &[u8], message: &[u8]) -> Result<Either<String, f64>> {
        let principal = read_value("the principal", principal)?;
        // A message that is unreadable or too long becomes `None`, which the core refuses.
        let message = decode::tape(message).ok();
        let message = message
            .as_ref()
            .map(Tape::root)
            .filter(|message| message.to_json_within(wire::MESSAGE_MAX_BYTES).is_some());
        let reply = match self.0.enter() {
            Ok(mut inner) => {
                let caller = wire::read_principal(&inner, principal.root())?;
                wire::handle_message(&mut inner, caller, message)
            }
            // A client's message may arrive after the match is disposed, and still gets an answer.
            Err(error) if self.0.is_closed() => Reply::Now(wire::refuse_message(message, error)),
            Err(error) => return Err(error.into()),
        };
        Ok(json_or_ticket(reply))
    }

    #[napi(catch_unwind)]
    pub fn authenticate(&self, token: String) -> Result<Option<String>> {
        let inner = self.0.enter()?;
        let principal = inner.authenticate(&token);
        Ok(principal.map(|principal| to_json(&wire::describe_principal(&inner, principal))))
    }

    #[napi(catch_unwind)]
    pub fn checkpoint(&self, tick: Option<f64>) -> Result<Checkpoint> {
        let tick = tick.map(read_tick).transpose()?;
        let checkpoint = self.0.enter()?.checkpoint(tick)?;
        Ok(Checkpoint(Exclusive::new(checkpoint)))
    }

    #[napi(catch_unwind)]
    pub fn replay_reader(&self) -> Result<ReplayReader> {
        Ok(self.0.enter()?.replay_reader()?.into())
    }

    #[napi(catch_unwind)]
    pub fn snapshot_policies(&self, env: &Env) -> Result<BufferSlice<'_>> {
        let snapshot = self.0.enter()?.snapshot_policies()?;
        Ok(BufferSlice::copy_from(env, snapshot)?)
    }

    #[napi(catch_unwind)]
    pub fn save(&self, env: &Env) -> Result<BufferSlice<'_>> {
        let save = self.0.enter()?.save()?;
        Ok(BufferSlice::copy_from(env, save)?)
    }

    #[napi(catch_unwind)]
    pub fn restore_policies(&self, snapshot: Uint8Array) -> Result<()> {
        // Restoring calls the game's `tick`, which could change the caller's bytes.
        let snapshot = snapshot.to_vec();
        Ok(self.0.enter()?.restore_policies(&snapshot)?)
    }

    /// The events as JSON. It is `null` if there are none, or if the match is in use or disposed.
    #[napi(catch_unwind)]
    pub fn take_events(&self) -> Option<String> {
        let mut inner = self.0.enter().ok()?;
        events_json(inner.take_events(), inner.manifest())
    }

    /// Frees the match, and returns its last events.
    #[napi(catch_unwind)]
    pub fn dispose(&self) -> Result<Option<String>> {
        let events = self.0.close(|inner| {
            let manifest = Arc::clone(inner.manifest());
            events_json(inner.dispose(), &manifest)
        })?;
        Ok(events.flatten())
    }
}
