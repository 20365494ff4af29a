//! What every part of a library may rely on: the game, the options, the clocks and the way out for events.

mod events;
mod settings;
mod surface;
mod timer;

use std::sync::Arc;
use std::time::Duration;

pub(super) use self::events::{LibraryEvents, Wakeups};
pub(crate) use self::settings::SettingsChange;
use self::settings::SettingsRules;
use self::surface::Surfaces;
pub use self::surface::policy_surface_hash;
pub(super) use self::timer::Timer;
use super::records::Commander;
use super::storage::{HistoryLimits, Storage};
use crate::host::{Error, ErrorCode, Host};
use crate::manifest::Manifest;
use crate::model::Bounded;
use crate::model::{Clock, random_bytes};
use crate::process::stack;

/// Shared by all parts. Its fields are fixed when the library opens, and need no lock of the caller's.
pub(super) struct LibraryContext {
    pub manifest: Arc<Manifest>,
    pub settings: SettingsRules,
    pub surfaces: Surfaces,
    /// This host's name in leases.
    pub host_id: String,
    /// `None` if this host keeps no history.
    pub history_limits: Option<HistoryLimits>,
    pub receipt_ms: u64,
    pub lease: Duration,
    /// The wall clock, which the game may set.
    pub clock: Arc<Clock>,
    pub timer: Timer,
    pub events: LibraryEvents,
    pub wakeups: Wakeups,
}

impl LibraryContext {
    pub fn new(host: &Host, storage: &Storage) -> Result<Self, Error> {
        Ok(Self {
            manifest: Arc::clone(host.manifest()),
            settings: SettingsRules::new(
                Arc::clone(host.manifest()),
                host.context().default_settings().clone(),
            ),
            surfaces: stack::run(|| Surfaces::new(host.manifest()))
                .map_err(|error| ErrorCode::Internal.because(error))?,
            host_id: format!("h_{:016x}", u64::from_le_bytes(random_bytes()?)),
            history_limits: storage.limits_of_history(),
            receipt_ms: storage.receipt_ms,
            lease: Duration::from_secs_f64(storage.lease.get()),
            clock: Arc::clone(host.context().clock()),
            timer: Timer::new(),
            events: LibraryEvents::new(Arc::clone(host.notifier())),
            wakeups: Wakeups::default(),
        })
    }

    /// The wall clock in whole milliseconds, as records hold it.
    pub fn now(&self) -> u64 {
        self.clock.now() as u64
    }

    /// The commander's roles that the manifest still has, in the commander's order.
    pub fn roles_of(&self, commander: &Commander) -> Vec<usize> {
        let names = commander.identity.roles.iter();
        names
            .filter_map(|role| self.manifest.roles.get_index_of(role))
            .collect()
    }
}
