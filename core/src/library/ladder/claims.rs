//! Whether this host plays the ladder, and which pairings it has in hand.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::control::mail::Responder;
use crate::host::series::Setting;
use crate::library::state::SharedState;
use crate::library::types::LadderActivity;
use crate::model::Millis;

/// A checked `LadderConfig`.
pub(in crate::library) struct Rules {
    pub setting: Setting,
    pub matches_at_once: usize,
    /// The least time from the start of one match to that of the next.
    pub interval: Millis,
}

pub(in crate::library) struct Claims {
    state: Arc<SharedState>,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    /// `None` while it starts no matches.
    rules: Option<Arc<Rules>>,
    /// The keys of the pairings in hand.
    keys: HashSet<String>,
    counted: u64,
    /// They are answered once no pairing is in hand.
    stopping: Vec<Responder<()>>,
}

/// One pairing's key, from before that is stored until its match is counted. It is given back on drop.
pub(in crate::library) struct Claim {
    claims: Arc<Claims>,
    key: String,
}

impl Claims {
    pub fn new(state: Arc<SharedState>) -> Self {
        Self {
            state,
            inner: Mutex::default(),
        }
    }

    /// Matches under way keep the rules that they began with.
    pub fn start(&self, rules: Rules) {
        let mut inner = self.inner.lock();
        inner.rules = Some(Arc::new(rules));
        // With new matches coming, they would wait for ever.
        let stopping = std::mem::take(&mut inner.stopping);
        drop(inner);
        stopping
            .iter()
            .for_each(|responder| responder.respond(Ok(())));
        self.state.context().events.request_poll();
    }

    /// `responder` is answered once the matches under way have been counted.
    pub fn stop(&self, responder: Responder<()>) {
        let mut inner = self.inner.lock();
        inner.rules = None;
        if inner.keys.is_empty() {
            drop(inner);
            return responder.respond(Ok(()));
        }
        inner.stopping.push(responder);
    }

    pub fn activity(&self) -> LadderActivity {
        let inner = self.inner.lock();
        LadderActivity {
            playing: inner.rules.is_some(),
            under_way: inner.keys.len() as u64,
            counted: inner.counted,
        }
    }

    /// The rules, if one more match may start.
    pub fn rules_for_next(&self) -> Option<Arc<Rules>> {
        let inner = self.inner.lock();
        inner
            .rules
            .clone()
            .filter(|rules| inner.keys.len() < rules.matches_at_once)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.inner.lock().keys.contains(key)
    }

    /// `None` if the host has been told to stop.
    pub(super) fn claim(self: &Arc<Self>, key: String) -> Option<Claim> {
        let mut inner = self.inner.lock();
        inner.rules.as_ref()?;
        inner.keys.insert(key.clone());
        Some(Claim {
            claims: Arc::clone(self),
            key,
        })
    }
}

impl Claim {
    pub(super) fn key(&self) -> &str {
        &self.key
    }

    pub(super) fn note_counted(&self) {
        self.claims.inner.lock().counted += 1;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut inner = self.claims.inner.lock();
        inner.keys.remove(&self.key);
        let stopped = if inner.keys.is_empty() {
            std::mem::take(&mut inner.stopping)
        } else {
            Vec::new()
        };
        drop(inner);
        stopped
            .iter()
            .for_each(|responder| responder.respond(Ok(())));
        self.claims.state.context().events.request_poll();
    }
}
