//! How the stores are read and changed.
//!
//! Only the store's thread has a [`Transactions`], so the cache follows the stores in order. Other
//! threads send it work through a [`StoreQueue`].

mod attachments;
mod backlog;
mod failures;
mod queue;
mod stores;
mod sync;
mod update;

pub(super) use self::attachments::Attachments;
pub(super) use self::backlog::Backlog;
pub(super) use self::queue::{QueuedJob, StoreJob, StoreQueue};
pub(super) use self::stores::Stores;
pub(super) use self::sync::POLL_PERIOD;
pub(super) use self::update::Transactions;
