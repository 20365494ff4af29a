//! The handles through which a game uses its library. They check arguments, and pass on to the parts.

mod commanders;
mod history;
mod ladder;
mod pool;
mod role;

pub use commanders::CommandersHandle;
pub(crate) use commanders::check_owner_id;
pub use history::HistoryHandle;
pub use ladder::LadderHandle;
pub use pool::PoolHandle;
pub use role::CommanderRole;
