//! Series: which of some bots is the strongest, and how sure that is.
//!
//! [`Host::series`](crate::host::Host::series) starts one, and [`Series::run`] plays it to its end.

pub use crate::control::calls::{ErrorInGame, PolicyCost, PolicyTotals, WinCounts};
pub use crate::host::Series;
pub use crate::host::series::{
    Comparison, Entrant, EntrantStanding, GameCount, GameSetting, HeadToHead, MetricSummary,
    Player, ReplayedGame, ReplayedPolicy, Scenario, ScenarioResult, SeriesEnd, SeriesGameRecord,
    SeriesProgress, SeriesRequest, SeriesResult, SeriesTable, SideRecord, SideResult, TickLimit,
};
pub use crate::statistics::{Interval, Margin, Verdict};
