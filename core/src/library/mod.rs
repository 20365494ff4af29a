//! What outlives a match: commanders, their policies, the pool, the ladder and the history.
//!
//! A [`Store`] is the authority. Every change is a small transaction on a thread of the library's own,
//! and is acknowledged once it is durable. Reads come from a cache.
//!
//! A [`Library`] may be used from any thread. What needs the store or the game gives a [`Pending`] result,
//! and what needs the game, such as a probe outside a match, waits for [`Lobby::poll`].

// A module imports only from the groups above its own, and from its own group without a cycle.

// What the game gives and gets.
mod pending;
mod types;

// What is stored, and where.
mod errors;
mod ladder_records;
mod records;
mod storage;
mod store;

// What this host keeps in memory.
mod cache;
mod context;
mod routing;
mod state;

// How the stores are read and changed.
mod artifacts;
mod transactions;

// The rules of each feature.
mod commanders;
mod history;
mod ladder;
mod leases;
mod pool;
mod revalidation;
mod seating;
mod sweep;

// The wiring, and the ways in.
mod api;
mod handle;
mod lobby;
mod parts;
mod store_thread;

#[cfg(test)]
mod fixtures;

pub(crate) use api::check_owner_id;
pub use api::{CommanderRole, CommandersHandle, HistoryHandle, LadderHandle, PoolHandle};
pub(crate) use context::SettingsChange;
pub use context::policy_surface_hash;
pub use handle::Library;
pub use lobby::Lobby;
pub use pending::Pending;
pub use storage::{HistoryLimits, LeaseSeconds, Storage};
pub use store::{
    CallbackStore, Changes, Expected, JsonStore, MemoryStore, Record, RecordKind, Store,
    StoreError, StoreMethod, StoreResult, Write, postgres_store, reset_postgres,
};
pub use types::*;
