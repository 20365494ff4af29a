//! The heartbeats of the hosts that share a store, and how long each has been silent.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::library::records::{Commander, Heartbeat, Lease};

struct Heard {
    heartbeat: Heartbeat,
    /// When it last changed, moved on by any time in which this host was not listening.
    at: Instant,
}

pub(in crate::library) struct Heartbeats {
    own_id: String,
    by_host: HashMap<String, Heard>,
    /// When the store was last asked for heartbeats.
    last_poll: Instant,
    /// A host has gone, so its leases are to be ended.
    may_have_orphans: bool,
}

impl Heartbeats {
    pub fn new(own_id: &str, now: Instant) -> Self {
        Self {
            own_id: own_id.into(),
            by_host: HashMap::new(),
            last_poll: now,
            may_have_orphans: false,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.by_host.keys()
    }

    pub fn set(&mut self, host: &str, record: Option<Heartbeat>, now: Instant) {
        let Some(heartbeat) = record else {
            self.by_host.remove(host);
            self.may_have_orphans = true;
            return;
        };
        if self
            .by_host
            .get(host)
            .is_none_or(|known| known.heartbeat != heartbeat)
        {
            self.by_host
                .insert(host.into(), Heard { heartbeat, at: now });
        }
    }

    /// Notes a poll of the store. While the store is slow or out of reach the others cannot renew
    /// either, so a failed poll restarts their silence, and a gap over `longest_gap` is left out of it.
    pub fn note_poll(&mut self, now: Instant, succeeded: bool, longest_gap: Duration) {
        let gap = now - std::mem::replace(&mut self.last_poll, now);
        if succeeded && gap <= longest_gap {
            return;
        }
        for (host, heard) in &mut self.by_host {
            if *host != self.own_id {
                heard.at = if succeeded {
                    (heard.at + gap).min(now)
                } else {
                    now
                };
            }
        }
    }

    /// When this host last renewed its own heartbeat.
    pub fn renewed_at(&self) -> Option<Instant> {
        self.by_host.get(&self.own_id).map(|heard| heard.at)
    }

    /// The other hosts that have been silent for longer than their leases, with their last heartbeats.
    pub fn silent(&self, now: Instant) -> Vec<(String, Heartbeat)> {
        self.by_host
            .iter()
            .filter(|(host, _)| **host != self.own_id)
            .filter(|(_, heard)| now - heard.at > Duration::from_millis(heard.heartbeat.lease_ms))
            .map(|(host, heard)| (host.clone(), heard.heartbeat.clone()))
            .collect()
    }

    /// The commander's leases that another living host holds.
    pub fn leases_elsewhere<'a>(
        &'a self,
        commander: &'a Commander,
    ) -> impl Iterator<Item = &'a Lease> {
        let leases = commander.pending_matches.values();
        leases.filter(|lease| self.is_another_alive(&lease.host))
    }

    /// Whether the host that held a lease has gone.
    pub fn is_orphan(&self, lease: &Lease) -> bool {
        lease.host != self.own_id && !self.by_host.contains_key(&lease.host)
    }

    pub fn is_another_alive(&self, host: &str) -> bool {
        host != self.own_id && self.by_host.contains_key(host)
    }

    pub fn request_orphan_check(&mut self) {
        self.may_have_orphans = true;
    }

    /// Whether leases need checking for hosts that have gone. Each request is given once.
    pub fn take_orphan_check(&mut self) -> bool {
        std::mem::take(&mut self.may_have_orphans)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::records::Format;

    const SECOND: Duration = Duration::from_secs(1);

    fn with_other_host(now: Instant) -> Heartbeats {
        let mut hosts = Heartbeats::new("own", now);
        hosts.set(
            "other",
            Some(Heartbeat {
                format: Format,
                beat: 1,
                lease_ms: 2000,
            }),
            now,
        );
        hosts
    }

    #[test]
    fn a_host_is_silent_after_its_lease() {
        let start = Instant::now();
        let hosts = with_other_host(start);
        assert!(hosts.silent(start + 2 * SECOND).is_empty());
        assert_eq!(hosts.silent(start + 3 * SECOND).len(), 1);
    }

    #[test]
    fn time_without_a_good_poll_is_not_silence() {
        for succeeded in [true, false] {
            let start = Instant::now();
            let mut hosts = with_other_host(start);
            hosts.note_poll(start + 60 * SECOND, succeeded, SECOND);
            assert!(hosts.silent(start + 61 * SECOND).is_empty());
            assert_eq!(hosts.silent(start + 63 * SECOND).len(), 1);
        }
    }
}
