//! What the library's methods take and give. Each result is written as the JSON of its command.
//!
//! Results name teams and roles with plain strings where they come from a store, since the manifest
//! may have lost a name since it was saved.

mod commander;
mod history;
mod identity;
mod ladder;
mod pool;
mod requests;
mod stored;

pub use commander::{
    ChatEntry, CommanderPolicies, CommanderPrincipal, CommanderSeating, CommanderSettings,
    CommanderStatus, OwnerSaid, PolicyVersion, PracticeRecord, ReservationStatus, Revalidated,
    RevalidatedPolicy, RoleApproval, Score, StoredSource,
};
pub use history::{
    HistoryPage, HistoryQuery, PageLimit, PastMatch, PastSeat, PastSummary, PastUncounted,
};
pub use identity::{CommanderIdentity, CommanderKind, CommanderMetadata, Isolation, Label};
pub use ladder::{
    LadderActivity, LadderConfig, LadderMatch, LadderMatchEntry, LadderMatches, Leaderboard,
    LeaderboardRow, MatchesAtOnce, MatchesPerMinute,
};
pub use pool::{PoolEntry, PoolEntryDetails, PoolPublisher};
pub use requests::{MandatePatch, Reservation, SettingsPatch};
pub use stored::Stored;
