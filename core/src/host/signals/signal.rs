//! One signal, from being sent to being closed.

use serde::{Deserialize, Serialize};

use crate::control::intents::{Refusal, check_intent};
use crate::data::{Emit, Serde, Tape, Value};
use crate::manifest::{Manifest, SIGNAL_ID_PREFIX, SIGNAL_INTENT, TICK_MAX};
use crate::model::{Word, words};
use crate::object;

words! {
    pub(crate) enum SignalState {
        Submitted = "submitted",
        Working = "working",
        Completed = "completed",
        Rejected = "rejected",
        Failed = "failed",
        Canceled = "canceled",
        Expired = "expired",
    }
}

words! {
    /// The sender may cancel, and a recipient may do the rest.
    pub(super) enum SignalUpdate {
        Ack = "ack",
        Decline = "decline",
        Done = "done",
        Fail = "fail",
        Cancel = "cancel",
    }
}

pub(super) fn refused(signal_code: &'static str) -> Refusal {
    Refusal::Signal { signal_code }
}

fn id_of(number: u32) -> String {
    format!("{SIGNAL_ID_PREFIX}_{number}")
}

#[derive(Clone)]
pub(super) struct Signal {
    id: String,
    /// The kind, its params and `to`.
    request: Tape,
    from: usize,
    /// Without those that declined a broadcast.
    recipients: Vec<usize>,
    is_broadcast: bool,
    tick: u64,
    expires: u64,
    state: SignalState,
    /// The recipient that has taken it up.
    by: Option<usize>,
    closed_at: Option<u64>,
}

/// How a signal stands. Observations and views list it laid over the signal's request.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct SignalEntry<'a> {
    #[cfg_attr(test, ts(type = "`sg_${number}`"))]
    id: &'a str,
    from: &'a str,
    to: &'a str,
    tick: u64,
    expires: u64,
    state: SignalState,
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<&'a str>,
}

/// A signal as a snapshot holds it.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedSignal {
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

impl Signal {
    pub fn new(
        number: u32,
        request: Value<'_>,
        from: usize,
        recipients: Vec<usize>,
        tick: u64,
        ttl_ticks: u32,
    ) -> Self {
        Self {
            id: id_of(number),
            request: request.to_tape(),
            from,
            is_broadcast: recipients.len() > 1,
            recipients,
            tick,
            expires: (tick + u64::from(ttl_ticks)).min(TICK_MAX.into()),
            state: SignalState::Submitted,
            by: None,
            closed_at: None,
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn is_from(&self, role: usize) -> bool {
        self.from == role
    }

    pub fn is_to(&self, role: usize) -> bool {
        self.recipients.contains(&role)
    }

    pub fn closed_at(&self) -> Option<u64> {
        self.closed_at
    }

    /// Its recipients and its sender.
    pub fn roles_concerned(&self) -> impl Iterator<Item = usize> {
        self.recipients.iter().copied().chain([self.from])
    }

    /// Says whether it has expired just now.
    pub fn expire_if_due(&mut self, tick: u64) -> bool {
        let is_due = self.closed_at.is_none() && tick >= self.expires;
        if is_due {
            self.state = SignalState::Expired;
            self.closed_at = Some(tick);
        }
        is_due
    }

    /// Says whether its state has changed.
    pub fn update(
        &mut self,
        role: usize,
        update: SignalUpdate,
        tick: u64,
    ) -> Result<bool, Refusal> {
        if !self.is_from(role) && !self.is_to(role) {
            return Err(refused("not_recipient"));
        }
        if self.closed_at.is_some() {
            return Err(refused("closed"));
        }
        let may_update = match update {
            SignalUpdate::Cancel => self.is_from(role),
            _ => !self.is_from(role) && self.by.is_none_or(|by| by == role),
        };
        if !may_update {
            return Err(refused("not_recipient"));
        }
        // A broadcast stays open until its last recipient has declined.
        if update == SignalUpdate::Decline
            && self.state == SignalState::Submitted
            && self.is_broadcast
        {
            self.recipients.retain(|recipient| *recipient != role);
            if !self.recipients.is_empty() {
                return Ok(false);
            }
        }
        let state = match update {
            SignalUpdate::Ack => SignalState::Working,
            SignalUpdate::Decline => SignalState::Rejected,
            SignalUpdate::Done => SignalState::Completed,
            SignalUpdate::Fail => SignalState::Failed,
            SignalUpdate::Cancel => SignalState::Canceled,
        };
        if state == self.state {
            return Ok(false);
        }
        self.state = state;
        if update != SignalUpdate::Cancel {
            self.by = Some(role);
        }
        if state != SignalState::Working {
            self.closed_at = Some(tick);
        }
        Ok(true)
    }

    /// As observations and views list it: its request, with how it stands.
    pub fn describe(&self, manifest: &Manifest) -> Tape {
        let request = self.request.root();
        let added = SignalEntry {
            id: &self.id,
            from: &manifest.roles[self.from],
            // The request has passed its schema, which requires `to`.
            to: request
                .get("to")
                .and_then(Value::as_str)
                .unwrap_or_default(),
            tick: self.tick,
            expires: self.expires,
            state: self.state,
            by: self.by.map(|by| manifest.roles[by].as_str()),
        };
        Tape::overlay(request, Serde(added).to_tape().root())
    }

    pub fn save(&self) -> SavedSignal {
        SavedSignal {
            id: self.id.clone(),
            request: self.request.root().to_json(),
            from: self.from,
            recipients: self.recipients.clone(),
            is_broadcast: self.is_broadcast,
            tick: self.tick,
            expires: self.expires,
            state: self.state.as_str().into(),
            by: self.by,
            closed_at: self.closed_at,
        }
    }

    /// A snapshot is untrusted, so this is `None` for anything that the match could not have saved.
    pub fn from_saved(manifest: &Manifest, saved: &SavedSignal) -> Option<Self> {
        let number = saved
            .id
            .strip_prefix(SIGNAL_ID_PREFIX)?
            .strip_prefix('_')?
            .parse()
            .ok()?;
        let request =
            Tape::parse_to_depth(saved.request.as_bytes(), crate::sandbox::OUTPUT_MAX_DEPTH)
                .ok()?;
        let intent = object! { "kind" => SIGNAL_INTENT, "signal" => request };
        check_intent(manifest, saved.from, intent.root()).ok()?;
        let mut roles = saved.recipients.iter().chain(&saved.by);
        let mut ticks = [saved.tick, saved.expires]
            .into_iter()
            .chain(saved.closed_at);
        if roles.any(|role| *role >= manifest.roles.len())
            || ticks.any(|tick| tick > TICK_MAX.into())
        {
            return None;
        }
        Some(Self {
            id: id_of(number),
            request,
            from: saved.from,
            recipients: saved.recipients.clone(),
            is_broadcast: saved.is_broadcast,
            tick: saved.tick,
            expires: saved.expires,
            state: SignalState::named(&saved.state)?,
            by: saved.by,
            closed_at: saved.closed_at,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn broadcast() -> Signal {
        Signal::new(1, object! {}.root(), 0, vec![1, 2], 0, 10)
    }

    #[test]
    fn every_update_that_the_schema_allows_is_known() {
        let known: Vec<_> = SignalUpdate::ALL
            .iter()
            .map(|update| update.as_str())
            .collect();
        assert_eq!(known, crate::manifest::SIGNAL_UPDATES);
    }

    #[test]
    fn a_broadcast_is_rejected_only_by_its_last_recipient() {
        let mut signal = broadcast();
        assert_eq!(
            [1, 2].map(|role| signal.update(role, SignalUpdate::Decline, 3)),
            [Ok(false), Ok(true)]
        );
        assert_eq!(
            (signal.state, signal.closed_at()),
            (SignalState::Rejected, Some(3))
        );
    }

    #[test]
    fn only_the_recipient_that_took_it_up_may_finish_it() {
        let mut signal = broadcast();
        signal.update(1, SignalUpdate::Ack, 1).unwrap();
        let done_by = [0, 2, 1, 1].map(|role| signal.update(role, SignalUpdate::Done, 2));
        assert_eq!(
            done_by,
            [
                Err(refused("not_recipient")),
                Err(refused("not_recipient")),
                Ok(true),
                Err(refused("closed"))
            ]
        );
    }
}
