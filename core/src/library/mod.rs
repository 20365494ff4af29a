//! What outlives a match: commanders, their policies, the pool and the history.
//!
//! A [`Store`] is the authority. Every change is a small transaction on a thread of the library's own,
//! and is acknowledged once it is durable. Reads come from a cache.
//!
//! [`Library::command`] may be called from any thread. What needs the game, such as a probe outside a
//! match, waits for [`Lobby::poll`].

mod cache;
mod chat;
mod commanders;
mod commands;
mod handle;
mod history;
mod identity;
mod lanes;
mod leases;
mod ledger;
mod lobby;
mod pool;
mod records;
mod revalidation;
mod seating;
mod storage;
mod store;
mod surface;
mod sweep;
mod tokens;
mod versions;
mod worker;

pub use handle::Library;
pub use lobby::Lobby;
pub use storage::{HistoryLimits, Storage};
pub use store::{
    CallbackStore, Changes, Expected, JsonStore, Kind, MemoryStore, Record, Store, StoreError,
    StoreMethod, StoreResult, Write, postgres_store, reset_postgres,
};
pub use surface::policy_surface_hash;
