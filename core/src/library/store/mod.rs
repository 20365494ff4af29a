//! The one interface to durable storage: records of JSON text, changed by compare-and-set.

mod callbacks;
mod interface;
mod json;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;

pub use self::callbacks::{CallbackStore, StoreMethod};
pub use self::interface::{
    Changes, Expected, Record, RecordKind, Store, StoreError, StoreResult, Write,
};
pub use self::json::JsonStore;
pub use self::memory::MemoryStore;
use crate::host::Error;

/// A store in the PostgreSQL database at `url`, which any number of hosts may share.
pub fn postgres_store(url: &str) -> Result<Box<dyn Store>, Error> {
    #[cfg(feature = "postgres")]
    return Ok(Box::new(postgres::PostgresStore::new(url)?));
    #[cfg(not(feature = "postgres"))]
    Err(without_postgres(url))
}

/// Drops everything that any game has stored in the database at `url`, and creates the schema anew.
pub fn reset_postgres(url: &str) -> Result<(), Error> {
    #[cfg(feature = "postgres")]
    return Ok(postgres::PostgresStore::new(url)?.reset()?);
    #[cfg(not(feature = "postgres"))]
    Err(without_postgres(url))
}

#[cfg(not(feature = "postgres"))]
fn without_postgres(_url: &str) -> Error {
    crate::host::ErrorCode::ModeUnavailable
        .because("this library was built without the feature postgres")
}
