//! The parts of a series: many games between entrants, without a clock. `matches/series_run.rs` joins them.

mod csv;
mod helpers;
mod places;
mod played;
mod queue;
mod request;
mod result;
mod roster;
mod runner;
mod schedule;
mod setting;
mod tally;

pub use csv::SeriesTable;
pub(crate) use played::{GameEnd, PlayedOut, SideEnd};
pub(crate) use queue::GameQueue;
pub use request::{Entrant, GameCount, GameSetting, Player, Scenario, SeriesRequest, TickLimit};
pub(crate) use request::{MAX_ENTRANTS, MAX_SCENARIOS};
pub use result::{
    Comparison, EntrantStanding, HeadToHead, MetricSummary, ReplayedGame, ReplayedPolicy,
    ScenarioResult, SeriesEnd, SeriesGameRecord, SeriesProgress, SeriesResult, SideRecord,
    SideResult,
};
pub(crate) use roster::{Contestant, RolePlayer, Roster, SeatPlayer};
pub(crate) use runner::{Caller, GameRunner};
pub(crate) use schedule::{Fixture, Schedule};
pub(crate) use setting::Setting;
pub(crate) use tally::Tally;
